"""The records and reports in what a command is given."""
