"""Hooks, which see the test runners below a command. docs/hooks.md describes the mechanism."""
