"""The gate: its policy, its baseline and its verdict."""
