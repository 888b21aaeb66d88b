"""The reports that test runners write in formats of their own."""
