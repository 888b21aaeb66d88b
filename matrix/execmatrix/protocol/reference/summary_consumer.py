"""The consumer role as a summary shows it, so that the matrix judges what people get to read."""

import html
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from execmatrix.consumers.summary.model import Rendering
from execmatrix.protocol.commands import call
from execmatrix.protocol.consumer_files import ConsumerFiles
from execmatrix.protocol.messages import ClaimAnswer, Consume, ConsumeAnswer
from execmatrix.protocol.reference import consumer, dispatch
from execmatrix.protocol.server import Answerer
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import printable_inline, without_controls


class _Layout(NamedTuple):
    """Patterns for an outcome with its count and a state with its claim, and how ids are shown."""

    outcome: str
    claims_heading: str
    claim: str
    shown: Callable[[str], str]
    unescape: Callable[[str], str] = str


_LAYOUTS: Mapping[Rendering, _Layout] = {
    "terminal": _Layout(
        r"^  ([a-z-]+) +([0-9,]+)(?:  \(.*\))?$",
        "\nClaims\n",
        r"^  (?=[a-z])(.{18}) (.*?)(?: \(not met\))?$",
        printable_inline,
    ),
    "markdown": _Layout(
        r"^\| ([a-z-]+) \| ([0-9,]+) \|",
        "\n### Claims\n",
        r"^\| ([a-z][a-z-]*) \| (.*?) \| ",
        markdown_text,
    ),
    "html": _Layout(
        r"<span>([a-z-]+)</span><b>([0-9,]+)</b>",
        "<h2>Claims</h2>",
        r'^<li class="item" data-state.*?<small>([a-z-]+)</small></div> <div><code>([^<]*)</code>',
        without_controls,
        html.unescape,
    ),
}


def answering_from(rendering: Rendering) -> Answerer:
    return lambda request: (
        _answer(request, rendering) if isinstance(request, Consume) else dispatch.answer(request)
    )


def _answer(request: Consume, rendering: Rendering) -> ConsumeAnswer:
    with tempfile.TemporaryDirectory() as folder:
        files = ConsumerFiles(request, Path(folder))
        claims = [*files.claims, *files.revision] if request.claims else []
        text = call("summary", f"--format={rendering}", *claims, *files.inputs).stdout
    if rendering == "json":
        document = msgspec.json.decode(text)
        counts, states = document["counts"], document["claims"] or []
    else:
        counts, states = _read(text, _LAYOUTS[rendering], [claim.id for claim in request.claims])
    counts = consumer.counted(request, counts)
    return replace(
        consumer.answer(request), counts=counts, claims=msgspec.convert(states, list[ClaimAnswer])
    )


def _read(text: str, layout: _Layout, ids: list[str]) -> tuple[dict[str, int], list[Any]]:
    outcomes, _, claims = text.partition(layout.claims_heading)
    counts = re.findall(layout.outcome, outcomes, re.M)
    waiting = defaultdict(list)
    for claim_id in ids:
        waiting[layout.shown(claim_id)].append(claim_id)
    states = []
    for state, written in re.findall(layout.claim, claims, re.M):
        shown = layout.unescape(written)
        states.append({"id": (waiting[shown] or [shown]).pop(0), "state": state.strip()})
    return {outcome: int(count.replace(",", "")) for outcome, count in counts}, states
