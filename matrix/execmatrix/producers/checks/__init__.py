"""From what a user asks for to a check that can be run."""
