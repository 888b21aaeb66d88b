"""`python -m execmatrix.cli.action gate|certify`."""

import sys

from execmatrix.cli.action.certify import certify_step
from execmatrix.cli.action.gate import gate_step

if __name__ == "__main__":
    sys.exit({"gate": gate_step, "certify": certify_step}[sys.argv[1]]())
