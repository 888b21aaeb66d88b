"""Summaries of a run. Each rendering is a module here that defines `render(summary) -> str`."""
