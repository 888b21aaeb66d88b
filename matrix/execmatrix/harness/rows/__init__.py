"""The rows of the matrix that call our own commands, and read back what users would see."""
