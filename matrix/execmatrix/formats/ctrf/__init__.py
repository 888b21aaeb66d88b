"""CTRF, the Common Test Report Format."""
