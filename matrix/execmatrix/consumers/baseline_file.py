"""The baseline's place in a policy file. All that stands around it is the user's."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from execmatrix.consumers.baseline import Baseline, baseline
from execmatrix.consumers.policy import Toleration, load_policy
from execmatrix.contract.records import Record
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, write_atomically
from execmatrix.support.text import LOG_COMMAND, has_log_command

_BEGIN = "# Begin of what `execmatrix baseline` rewrites. Names are whole: * is no wildcard here."
_END = "# End of the baseline. Your own entries go outside it."
_SECTION = re.compile(rf"^{re.escape(_BEGIN)}\n(.*?)^{re.escape(_END)}$\n?", re.M | re.S)
_STRING = re.compile(r"""(?s:'''.*?''')|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\"""")
# A baseline may be printed to a CI service's log.
_NEEDS_ESCAPE = re.compile(
    rf'["\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|{LOG_COMMAND.pattern}'
)


def baseline_text(found: Baseline) -> str:
    # Dotted keys open no table, so whatever follows the section keeps its meaning.
    lines = [
        _BEGIN,
        "baseline.tolerate = [",
        *_tolerations(found.tolerate),
        "]",
        "baseline.expect-lines = '''",
        *(f"  {name}" for name in found.expect if _fits_a_line(name)),
        "'''",
    ]
    others = [name for name in found.expect if not _fits_a_line(name)]
    for key, names in ("expect", others), ("present", found.present):
        if names:
            lines += [f"baseline.{key} = [", *(f"  {_quoted(name)}," for name in names), "]"]
    return "\n".join([*lines, _END, ""])


def _fits_a_line(name: str) -> bool:
    is_plain = name.isprintable() and name == name.strip() and "'''" not in name
    return is_plain and not name.startswith("::") and not has_log_command(name)


def _tolerations(entries: Iterable[Toleration]) -> Iterator[str]:
    alike = defaultdict(list)
    for entry in entries:
        alike[entry.outcome, entry.reason, entry.expires].append(entry.subject or "")
    for (outcome, reason, expires), subjects in alike.items():
        until = f", expires = {expires}" if expires else ""
        yield f"  {{ outcome = '{outcome}', reason = {_quoted(reason or '')}{until}, subjects = ["
        yield from (f"    {_quoted(subject)}," for subject in subjects)
        yield "  ] },"


def _quoted(text: str) -> str:
    # A literal string is easier on the eye, and tomllib reads it several times as fast.
    if "'" not in text and text.isprintable() and not has_log_command(text):
        return f"'{text}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def write_baseline(records: Iterable[Record], path: StrPath) -> Baseline:
    """Create the policy, or put a new baseline into it. Edited reasons and dates are kept."""
    exists = Path(path).is_file() and Path(path).stat().st_size > 0
    policy = load_policy(path if exists else None)
    saved = Path(path).read_bytes().decode("utf-8-sig") if exists else ""
    before, after = _around_baseline(saved.replace("\r\n", "\n"), str(path))
    found = baseline(records, policy)
    text = before + baseline_text(found) + after
    write_atomically(path, text.replace("\n", "\r\n") if "\r\n" in saved else text)
    return found


def _around_baseline(text: str, name: str) -> tuple[str, str]:
    before, inside, after = "", "", "\n" + text if text else ""
    if section := _SECTION.search(text):
        before, inside, after = text[: section.start()], section[1], text[section.end() :]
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
    return before, after
