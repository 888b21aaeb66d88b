"""The action's step `gate`: one reading gives the log, annotations, summary and comment."""

import glob
import sys
from pathlib import Path

from execmatrix.cli.action.runner import (
    commands_stopped,
    input_flag,
    input_lines,
    input_text,
    publish,
)
from execmatrix.cli.action.service import base_branch, fetch_base, write_comment
from execmatrix.cli.output import COULD_NOT_ANSWER, GOOD, NEGATIVE, complain
from execmatrix.cli.summary import summary_of
from execmatrix.consumers.annotations import annotation, annotations
from execmatrix.consumers.claims.text import describe_claims
from execmatrix.consumers.gate.text import describe
from execmatrix.consumers.summary.model import Summary
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.markup import markdown_text
from execmatrix.support.process import output_of
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import printable, shorten

_RUNS_SHOWN = 3
# Two notes fit into the room that the summary leaves in a comment.
_NOTE_WIDTH = 700


def gate_step() -> int:
    step = _GateStep()
    with commands_stopped():
        status, markdown = step.answer()
    publish(status, markdown)
    if step.comments:
        try:
            print(write_comment(markdown))
        except ExecmatrixError as error:
            # What follows the cause is advice on the options of `pr`.
            cause = str(error).partition("; ")[0]
            advice = "Check for `pull-requests: write`, which a fork's token lacks."
            step.marks.append(annotation("warning", f"No comment: {cause}. {advice}"))
    print("".join(step.marks), end="")
    return GOOD if step.report_only and status == NEGATIVE else status


class _GateStep:
    """One verdict, with the notes above its summary and the annotations after its log."""

    def __init__(self) -> None:
        self.comments = self.report_only = False
        self.marks: list[str] = []
        self._notes: list[str] = []

    def answer(self) -> tuple[int, str]:
        """The exit code and the summary."""
        try:
            self.comments, self.report_only = input_flag("comment"), input_flag("report-only")
            status, summary = self._judge()
            markdown = summary.render("markdown")
        # Whatever went wrong, an earlier green comment must not stay.
        except Exception as error:
            expected = isinstance(error, ExecmatrixError | OSError)
            problem = mask_urls(str(error) if expected else f"internal error: {error!r}")
            problem = problem.removesuffix(", or raise --timeout")
            self._note(problem)
            self.marks.append(annotation("error", problem, title="No verdict"))
            status, markdown = COULD_NOT_ANSWER, "## \N{CROSS MARK} The gate gave no verdict\n"
        title, _, rest = markdown.partition("\n")
        notes = "".join(f"\n> {markdown_text(shorten(n, _NOTE_WIDTH))}\n" for n in self._notes)
        return status, f"{title}\n{notes}{rest}"

    def _note(self, text: str) -> None:
        print(printable(text), flush=True)
        self._notes.append(text)

    def _judge(self) -> tuple[int, Summary]:
        files, revision = _files(), _revision()
        policy, job = input_text("policy"), input_text("job")
        options = {
            "against": self._base(revision),
            "expect_from": input_lines("expect-from"),
            **{name: input_lines(name) for name in ("expect", "allow")},
            "claims": input_text("claims"),
            "policy": policy,
            "job": job,
            "revision": revision,
            "ignore": (),
            "filtered": False,
        }
        # Records, and reports that name a commit, keep their own.
        inputs = Inputs(files, AdaptOptions(revision=revision))
        summary = summary_of(inputs, files, options)
        for remark in inputs.remarks():
            complain(remark)
        sys.stderr.flush()
        print(describe(summary.verdict, files, policy, job))
        if summary.claims is not None:
            print(f"\n{describe_claims(summary.claims)}")
        self.marks.append(annotations(summary.verdict, "warning" if self.report_only else "error"))
        if inputs.unreadable:
            return COULD_NOT_ANSWER, summary
        return GOOD if summary.is_good else NEGATIVE, summary

    def _base(self, revision: str | None) -> tuple[str, ...]:
        against, required = input_lines("against"), input_flag("require-base", default=True)
        if not input_lines("base-artifacts"):
            return against
        if against:
            raise ExecmatrixError("give the input 'against' or 'base-artifacts', not both")
        branch = base_branch()
        run, folder, passed_over = fetch_base(branch, revision)
        more = len(passed_over) - _RUNS_SHOWN
        reasons = "; ".join(passed_over[:_RUNS_SHOWN] + [f"and {more} more"] * (more > 0))
        reasons = reasons and f" Passed over: {reasons}."
        if run:
            self._note(f"The base is {run} of {branch}.{reasons}")
            return (str(folder),)
        problem = f"No base: no push to {branch} has whole results of this workflow.{reasons}"
        if required:
            advice = "Push to that branch or rebase on it, or set 'require-base' to false."
            raise ExecmatrixError(f"{problem} {advice}")
        warning = f"{problem} Tests that vanished since then go unnoticed."
        self._note(warning)
        self.marks.append(annotation("warning", warning, title="No base"))
        return ()


def _files() -> tuple[str, ...]:
    """A glob that matches nothing stays as it is, and is reported as a missing file."""
    files: list[str] = []
    for line in input_lines("files"):
        matches = [] if Path(line).exists() else glob.glob(line, recursive=True)  # noqa: PTH207
        files += sorted(matches) or [line]
    if not files:
        raise ExecmatrixError("the input 'files' is empty")
    return tuple(files)


def _revision() -> str | None:
    if (revision := input_text("revision")) != "HEAD":
        return revision
    if not (commit := output_of(["git", "rev-parse", "--verify", "HEAD"]).decode().strip()):
        raise ExecmatrixError("the input 'revision' is HEAD, but no commit is checked out here")
    return commit
