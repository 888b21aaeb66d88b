"""What the author of a format imports."""
