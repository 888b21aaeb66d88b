"""The output of z3, with or without its standard error."""

from execmatrix.formats.signs import CRASHED, EXHAUSTED, FAILED, TIMED_OUT
from execmatrix.formats.smt import Sign, Solver
from execmatrix.formats.solver_text import solver_format

_Z3 = Solver("z3", (
    Sign("`timeout`", "timeout$", TIMED_OUT),
    Sign('`(error "out of memory")`', r'\(error "(?:line [^:]*+: )?out of memory"', EXHAUSTED),
    Sign("`check annotation that says`: the script's `:status` was not met",
         r'\(error "line [^:]*+: check annotation that says (?:un)?sat"', FAILED),
    Sign("`ASSERTION VIOLATION`", "ASSERTION VIOLATION$", CRASHED),
))  # fmt: skip

find = _Z3.find
FORMAT = solver_format("z3", "z3 output", find, _Z3.words)
