"""Faults in the text, which a parsed record no longer shows."""

from collections.abc import Iterator

from execfixtures.validator.flaws.flaw import HEX, Flaw

_REPEATED = {
    "status": ('"status"', '"status": "pass", "status"'),
    "equal-values": ('"ran"', '"ran": true, "ran"'),
    "far-apart": ('"origin"', '"ran": true, "origin"'),
    "escaped-letter": ('"status"', r'"st\u0061tus": "fail", "status"'),
    "in-subject": ('"kind"', '"kind": "proof", "kind"'),
    "in-input-digests": ('"inputDigests": {', '"inputDigests": {' + f'"a": "sha256:{HEX}", ' * 2),
    "in-configuration": ('"workers"', '"workers": 2, "workers"'),
    "deep-in-configuration": ('"workers"', '"jobs": [{"os": 1, "os": 2}], "workers"'),
}
_NOT_JSON = {
    "missing-comma": ('"ran": true,', '"ran": true'),
    "trailing-comma": ('"one platform only"', '"one platform only",'),
    "single-quotes": ('"ran"', "'ran'"),
    "comment": ('"ran"', '/* seen */ "ran"'),
    "python-true": ('"ran": true', '"ran": True'),
    "nan": ('"workers": 1', '"workers": NaN'),
    "leading-zero": ('"workers": 1', '"workers": 01'),
    "raw-tab-in-text": ("one platform", "one\tplatform"),
    "bad-escape": ("one platform", r"one\x20platform"),
    "not-utf-8": ("one platform", "one\udce9platform"),
}


def flaws() -> Iterator[Flaw]:
    for rule, table in (("unique-keys", _REPEATED), ("json-syntax", _NOT_JSON)):
        for label, (old, new) in table.items():
            text = f"A record in which {old} is written as {ascii(new)[1:-1]}."
            yield Flaw((rule,), label, text, "assertion-failure", {}, (old, new))
