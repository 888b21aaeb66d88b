"""Cases for validators: valid files, files with one fault, and pairs of files to compare."""

from execfixtures.validator import comparing, everywhere, invalid, valid  # noqa: F401 - add cases
from execfixtures.validator.exploring import explore
from execfixtures.validator.parts import CASES

__all__ = ["CASES", "explore"]
