"""Checks: their configuration, the tools' profiles, and the plan that is run."""
