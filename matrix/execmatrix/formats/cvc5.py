"""The output of cvc5. Its standard error tells the three meanings of its SIGABRT apart."""

from execmatrix.formats.signs import CANCELLED, CRASHED, EXHAUSTED, FAILED, TERMINATED, TIMED_OUT
from execmatrix.formats.smt import Sign, Solver
from execmatrix.formats.solver_text import solver_format

_CVC5 = Solver("cvc5", (
    Sign("`cvc5 interrupted by timeout.`", r"cvc5 interrupted by timeout\.", TIMED_OUT),
    Sign("`cvc5 interrupted by user.`", r"cvc5 interrupted by user\.", CANCELLED),
    Sign("`cvc5 interrupted by SIGTERM.`", r"cvc5 interrupted by SIGTERM\.", TERMINATED),
    Sign("`std::bad_alloc`",
         r"""(?:terminate called after throwing an instance of '|\(error "|what\(\): ++)?"""
         "std::bad_alloc", EXHAUSTED, replaces=EXHAUSTED),
    Sign("`Expected result A but got B`: the script's `:status` was not met",
         "Expected result (?:un)?sat but got (?:un)?sat", FAILED, replaces=CRASHED),
    Sign("`Fatal failure within`, `cvc5 suffered a segfault`, `terminate called`",
         "Fatal failure within |cvc5 suffered a segfault|terminate called ", CRASHED),
))  # fmt: skip

find = _CVC5.find
FORMAT = solver_format("cvc5", "cvc5 output", find, _CVC5.words)
