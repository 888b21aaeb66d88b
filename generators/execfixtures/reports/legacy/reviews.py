"""Security findings and reviews, and benchmark reports and comparisons."""

from collections.abc import Sequence
from functools import partial

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Dialect, SampleEntry, Variant, as_json, entries_of, variant
from execfixtures.reports.legacy.formal import FAILED

_FINDING = t.exactly("findings-reported")
_SECURITY_WORDS = (
    ("confirmed", r.OWN_WORD, _FINDING),
    ("out-of-scope", r.OWN_WORD, t.DECLINED),
    ("candidate", r.AMBIGUOUS, t.UNDECIDED),
    ("needs-human-review", r.AMBIGUOUS, t.UNDECIDED),
    ("waived", r.AMBIGUOUS, t.UNDECIDED),
    ("rejected", r.AMBIGUOUS, t.UNDECIDED),
    ("fixed", r.UNKNOWN_WORD, t.UNKNOWN),
)
_CHECKS = ("p95", "throughput", "errorRate", "peakRss", "p95Cv", "throughputCv", "checksum")
_RATIOS = dict.fromkeys(("p95Ratio", "throughputRatio", "coldStartRatio", "peakRssRatio"), 0.8)


def _listing(schema: str, key: str, usual: Json, samples: Sequence[SampleEntry], run: Json) -> str:
    entries, _ = entries_of(samples, usual)
    return as_json({"schemaVersion": schema, "generatedAt": run["stamp"], key: entries})


def _audits(samples: Sequence[SampleEntry], run: Json) -> str:
    entries, _ = entries_of(samples, {"name": "$name"})
    return as_json({"timestamp": run["stamp"], "audits": {e.pop("name"): e for e in entries}})


def _dialect(kind: str, schema: str, key: str, usual: Json, *variants: Variant) -> Dialect:
    write = partial(_listing, schema, key, usual)
    return Dialect(f"{kind}-summary", key, kind, write, variants, always_timed=True)


def _words(key: str) -> list[Variant]:
    return [variant(w, rule, {key: w}, truth.quoting(w)) for w, rule, truth in _SECURITY_WORDS]


def _candidate(
    id: str, rule: str, overall: str, truth: t.ExpectedRecord, *missed: str, **ratios: None
) -> Variant:
    checks = {check: check not in missed for check in _CHECKS}
    says = {"overall": overall, "checks": checks, "comparison": _RATIOS | ratios}
    return variant(id, rule, says, truth.quoting(overall))


# fmt: off
DIALECTS = (
    _dialect(
        "security", "security-finding/v1", "findings", {"id": "$name", "title": "Unchecked owner"},
        *_words("status"),
        variant("from-a-fixture", r.ARTIFACT,
            {"status": "confirmed", "provenance": {"origin": "fixture"}},
            _FINDING.quoting("confirmed").stating("artifactStatus", "test-only")),
    ),
    _dialect(
        "security", "security-review/v1", "reviews",
        {"findingId": "$name", "gates": {"scope": {"result": "pass"}}, "reviewedAt": "$stamp"},
        *_words("result"),
    ),
    Dialect("security-summary", "audits", "security", _audits, always_timed=True, variants=(
        variant("passed", r.AMBIGUOUS, {"status": "passed"}, t.one_of().quoting("passed")),
        variant("warning", r.AMBIGUOUS, {"status": "warning"}, t.one_of().quoting("warning")),
        variant("failed", r.AMBIGUOUS, {"status": "failed"}, FAILED.quoting("failed")),
    )),
    _dialect(
        "benchmark", "bench-compare/v1", "candidates", {"name": "$name", "metrics": {"p95": "$ms"}},
        _candidate("pass", r.OWN_WORD, "pass", t.PASSED),
        *(_candidate(f"missed-{check}", r.OWN_WORD, "fail", t.exactly("threshold-exceeded"), check)
          for check in _CHECKS[:4]),
        _candidate("noisy", r.MEASUREMENT, "fail", t.UNDECIDED, "p95Cv"),
        _candidate("null-ratio", r.EVIDENCE, "pass", t.UNDECIDED, p95Ratio=None),
        _candidate("pass-but-missed", r.CONTRADICTION, "pass", t.CONTRADICTORY, "p95"),
        _candidate("unknown-overall", r.UNKNOWN_WORD, "faster", t.UNKNOWN),
    ),
    _dialect(
        "benchmark", "benchmark-report/v1", "summary", {"name": "$name", "meanMs": "$ms"},
        variant("measured", r.MEASUREMENT, {"errorRate": 0}, t.UNDECIDED),
    ),
)
