"""Cases for validators: valid files, files with one fault, and pairs of files to compare."""

from execfixtures.validator import (  # noqa: F401 - add cases
    comparisons,
    exhaustive,
    invalid,
    valid,
)
from execfixtures.validator.builders import CASES
from execfixtures.validator.exploration import explore

__all__ = ["CASES", "explore"]
