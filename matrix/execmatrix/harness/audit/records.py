"""Files of records as an audit's input: one record for each preset."""

import json
from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.records import record
from execfixtures.reports.dialect import TIMED, Dialect, SampleEntry, Variant, variant
from execfixtures.reports.expected import ExpectedRecord
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import PRESETS, TYPICAL
from execmatrix.contract.rules.passing import NO_CONVERSION
from execmatrix.formats.registry import RECORDS


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    lines = []
    for sample in samples:
        name, traits = sample.values["name"], sample.said
        written = record(SeededRandom(0, name), subject=name, observed=False, **traits)
        if PRESETS[traits["preset"]].has_process:
            written["durationMs"] = sample.values["ms"]
        lines.append(json.dumps(written) + "\n")
    return "".join(lines)


def _variant(id: str, name: str, artifact: str = "real") -> Variant:
    preset, required = PRESETS[name], name != "expected-failure"
    fields = {
        "reason.code": (preset.reason,),
        "stage": (preset.stage,),
        "required": (required,),
        "artifactStatus": (artifact,),
    }
    expected = ExpectedRecord(preset.outcome, fields)
    says = {"preset": name, "required": required, "artifact": artifact}
    return variant(
        id, NO_CONVERSION.id, says, expected if preset.has_process else expected.untimed()
    )


_VARIANTS = [
    *(_variant(name, name) for name in dict.fromkeys([TYPICAL["pass"], *PRESETS])),
    _variant("synthetic-pass", TYPICAL["pass"], "synthetic")._replace(place="alone"),
]
# Nothing shows that JSON Lines were cut at the end of a line.
DIALECT = Dialect(RECORDS, "records", "test", _write, _VARIANTS, TIMED, end_mark=False)
