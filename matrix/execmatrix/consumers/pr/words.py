"""What GitHub's words for a check stand for."""

from collections.abc import Sequence

from execmatrix.contract.meaning import INCOMPLETE, UNKNOWN_WORD, Meaning, exactly, one_of
from execmatrix.formats.source import Word

FORMAT_NAME = "github-checks"

_SUCCEEDED = exactly("check-passed", assumptions=("green-job-means-pass",))
# A failed test, a broken install and a lost runner all look like this.
_FAILED = one_of("fail", "tool-error", "timeout", "invocation-error")
_NO_VERDICT = one_of(reason="inconclusive")

# A check run or suite has a status until it is COMPLETED, and a conclusion from then on.
_STATUSES = [
    Word(text, INCOMPLETE, "skip")
    for text in ("REQUESTED", "QUEUED", "PENDING", "WAITING", "IN_PROGRESS")
]
_CONCLUSIONS = [
    Word("SUCCESS", _SUCCEEDED, "pass"),
    Word("FAILURE", _FAILED, "fail"),
    Word("SKIPPED", exactly("disabled"), "pass"),
    Word("NEUTRAL", _NO_VERDICT, "pass"),
    # An Actions job that runs past its timeout-minutes ends as CANCELLED too.
    Word("CANCELLED", one_of("invocation-error", "timeout"), "fail"),
    Word("TIMED_OUT", exactly("deadline-exceeded"), "fail"),
    Word("STARTUP_FAILURE", exactly("spawn-failed"), "fail"),
    Word("ACTION_REQUIRED", _NO_VERDICT, "fail"),
    Word("STALE", INCOMPLETE, "skip"),
]
# A commit status has only a state.
_STATES = [
    Word("PENDING", INCOMPLETE, "skip"),
    Word("EXPECTED", INCOMPLETE, "skip"),
    Word("SUCCESS", _SUCCEEDED, "pass"),
    Word("FAILURE", _FAILED, "fail"),
    Word("ERROR", _FAILED, "fail"),
]
_BY_FIELD = {"status": _STATUSES, "conclusion": _CONCLUSIONS, "state": _STATES}
_MEANINGS = {
    (field, word.text): word.meaning for field, words in _BY_FIELD.items() for word in words
}

WORDS: Sequence[Word] = list({w.text: w for words in _BY_FIELD.values() for w in words}.values())


def meaning_of(field: str, text: str | None) -> Meaning:
    return _MEANINGS.get((field, text or ""), UNKNOWN_WORD)


def words_table() -> str:
    """The table as Markdown, for the manual."""
    lines = ["| Word | Field | Outcome | Reason | Could be |", "|---|---|---|---|---|"]
    for text, meaning, _ in WORDS:
        fields = ", ".join(field for field in _BY_FIELD if (field, text) in _MEANINGS)
        could_be = meaning.candidates
        among = "any" if could_be == UNKNOWN_WORD.candidates else ", ".join(could_be)
        lines.append(f"| `{text}` | {fields} | {meaning.outcome} | {meaning.reason} | {among} |")
    return "\n".join(lines)
