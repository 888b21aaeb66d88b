"""The supervision of one tool's process, its streams and our signals."""
