"""A timing is a verdict only against a threshold, which no benchmark's report holds."""

from execmatrix.contract.meaning import PASSED, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import number
from execmatrix.formats.source import Source

MEASURED = one_of("pass", "fail", reason="inconclusive")

MEAN = Term("mean", "pass", MEASURED, {
    "within the user's threshold": PASSED,
    "above the user's threshold": exactly("threshold-exceeded"),
})  # fmt: skip
_MEANS = Glossary(MEAN)


def measurement(
    source: Source, name: str, seconds: float, locator: str, limitations: tuple[str, ...] = ()
) -> Record:
    threshold, mean = source.options.threshold_ms, number(seconds * 1000)
    if mean is None:
        return source.record(name, MEASURED, None, locator, message="the mean is not a time")
    if threshold is None:
        message = f"the mean is {mean:.6g} ms, and there is no threshold to hold it against"
        return source.record(name, _MEANS.meaning("mean"), None, locator, message=message)
    side = "within" if mean <= threshold else "above"
    return source.record(
        name,
        _MEANS.meaning("mean", f"{side} the user's threshold"),
        locator=locator,
        message=f"the mean of {mean:.6g} ms is {side} the threshold of {threshold:g} ms",
        limitations=limitations,
    )
