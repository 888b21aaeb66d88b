"""The cases: choosing them, making up more, and their golden files."""
