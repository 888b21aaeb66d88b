"""The programs under examination, and talking to them."""
