"""The witness: a real tool that journals what happens to it, and judging records by that."""
