"""What is particular to pytest: the recorder behind `--execmatrix`, and its settings."""
