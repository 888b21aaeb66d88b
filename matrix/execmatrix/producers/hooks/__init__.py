"""Hooks, which see the test runners below a command. docs/new-runner.md describes the mechanism."""
