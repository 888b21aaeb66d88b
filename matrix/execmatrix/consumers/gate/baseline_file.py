"""The baseline's block within a policy file, which is rewritten while the rest stays."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from execmatrix.consumers.gate.policy import Policy, load_policy, parse_policy
from execmatrix.consumers.gate.roster import Roster
from execmatrix.consumers.gate.roster_text import CONFLICT_MARKER, quoted, roster_lines
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, write_atomically
from execmatrix.support.limits import MAX_SETTINGS_BYTES, MIB
from execmatrix.support.text import saved_text

_BEGIN = "# Begin of what `execmatrix baseline` rewrites. Names are whole: * is no wildcard here."
_END = "# End of the baseline. Your own entries go outside it."
_SECTION = re.compile(rf"^{re.escape(_BEGIN)}\n(.*?)^{re.escape(_END)}$\n?", re.M | re.S)
_STRING = re.compile(r"""(?s:'''.*?''')|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\"""")


def baseline_text(roster: Roster) -> str:
    # Dotted keys open no table, so whatever follows the section keeps its meaning.
    jobs = [f"  {quoted(job)}," for job in sorted(roster.matrix)]
    matrix = ["baseline.matrix = [", *jobs, "]"] if jobs else []
    tests = ["baseline.tests = '''", *roster_lines(roster), "'''"]
    return "\n".join([_BEGIN, *matrix, *tests, _END, ""])


class PolicyFile(NamedTuple):
    """The text around a baseline, and the policy: one for each side, if the block has conflicts."""

    path: StrPath
    before: str
    after: str
    newline: str
    sides: list[Policy]

    def write(self, roster: Roster) -> None:
        text = (self.before + baseline_text(roster) + self.after).replace("\n", self.newline)
        if len(text.encode()) > MAX_SETTINGS_BYTES:
            problem = f"would be larger than the limit of {MAX_SETTINGS_BYTES // MIB} MiB"
            raise InputError(str(self.path), f"{problem}; use `gate --against` instead")
        write_atomically(self.path, text)


def read_policy_file(path: StrPath) -> PolicyFile:
    """One that is absent or empty has no entries."""
    name, size = str(path), Path(path).stat().st_size if Path(path).is_file() else 0
    if not size:
        return PolicyFile(path, "", "", "\n", [Policy()])
    saved = saved_text(Path(path).read_bytes(), "replace") if size <= MAX_SETTINGS_BYTES else ""
    text = saved.replace("\r\n", "\n")
    before, inside, after = "", "", "\n" + text
    if section := _SECTION.search(text):
        before, inside, after = text[: section.start()], section[1], text[section.end() :]
    blocks = _sides_of(inside)
    if len(blocks) == 1 or "\ufffd" in before + after:
        sides = [load_policy(path)]
    else:
        sides = [parse_policy(before + block + after, name) for block in blocks]
    for block in blocks:
        _check_apart(before, block, after, name)
    return PolicyFile(path, before, after, "\r\n" if "\r\n" in saved else "\n", sides)


def _sides_of(block: str) -> list[str]:
    """Ours and theirs, or the block alone if it has no conflict."""
    ours, theirs, marker = list[str](), list[str](), ""
    for line in block.split("\n"):
        if CONFLICT_MARKER.fullmatch(line):
            marker = line[0]
            continue
        ours += [line] * (marker in ("", "<", ">"))
        theirs += [line] * (marker in ("", "=", ">"))
    return ["\n".join(ours), "\n".join(theirs)] if marker else [block]


def _check_apart(before: str, inside: str, after: str, name: str) -> None:
    try:
        in_place = tomllib.loads(inside).keys() <= {"baseline"}
        alone = tomllib.loads(f"{before}baseline.new = 1\n{after}").get("baseline") == {"new": 1}
    except tomllib.TOMLDecodeError:
        in_place = alone = False
    if not alone:
        problem = "its baseline does not stand between the two comments that mark it"
        raise InputError(name, f"{problem}; restore them, or delete the baseline and try again")
    if not in_place or "#" in _STRING.sub("", inside):
        problem = "the baseline holds comments or entries of your own, which would be lost"
        raise InputError(name, f"{problem}; move them below its end", before.count("\n") + 1)
