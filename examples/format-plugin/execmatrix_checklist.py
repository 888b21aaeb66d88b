"""A format of lines such as `CHECK good disk space`, closed by `CHECK end`."""

import execmatrix.formats.base as base

STATUSES = base.StatusMap(
    base.Status("good", "pass", base.PASSED),
    base.Status("bad", "fail", base.FAILED),
    base.Status("waived", "skip", base.SKIPPED),
)


def read(source):
    word = None
    for number, line in base.report_lines(source):
        word, _, name = line.removeprefix("CHECK ").partition(" ")
        if word != "end":
            yield source.record(name, STATUSES.meaning(word), word, f"line {number}")
    if word != "end":
        raise source.cut_off("is cut off before `CHECK end`")


def write(records, stream):
    for record in records:
        word = {"passed": "good", "skipped": "waived"}.get(base.appearance(record), "bad")
        stream.write(f"CHECK {word} {' '.join(record.subject.id.split())}\n".encode())
    stream.write(b"CHECK end\n")


FORMAT = base.Format(
    name="checklist",
    title="a checklist",
    kind="test",
    read=read,
    words=STATUSES.words,
    signature=base.Signature(line=r"CHECK \w+", suffixes=(".checklist",)),
    writer=base.Writer(write, ["all that is neither a pass nor a skip reads as `bad`"]),
)
