"""`python -m execmatrix`."""

from execmatrix.cli import main

main()
