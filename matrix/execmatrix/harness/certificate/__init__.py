"""Writing and verifying certificates."""
