"""The programs under test, and talking to them."""
