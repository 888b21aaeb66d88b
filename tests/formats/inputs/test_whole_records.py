import random

import pytest

import execmatrix
from helpers import make_record, save_records

REPORTS = {
    "a.tap": "1..2\nok 1 - a\nok 2 - b\n",
    "b.xml": '<testsuite><testcase name="c"/></testsuite>',
    "c.tap": "1..3\nok 1 - d\nok 2 - e\nok 3 - f\n",
}


@pytest.fixture
def lines(cli, tmp_path):
    for name, text in REPORTS.items():
        (tmp_path / name).write_text(text)
    return cli("adapt", *REPORTS).stdout.splitlines(keepends=True)


def judge(folder, *parts, beside=(), **options):
    paths = [folder / f"{number}.jsonl" for number in range(len(parts))]
    for path, part in zip(paths, parts, strict=True):
        path.write_text("".join(part))
    return execmatrix.gate(execmatrix.adapt(*beside, *paths, **options))


def test_every_cut_at_a_line_end_blocks_and_says_how_to_go_on(tmp_path, lines):
    assert len(lines) == 6
    for count in range(1, len(lines)):
        [problem] = judge(tmp_path, lines[:count]).problems
        assert "0.jsonl: lacks" in problem
        assert "--filtered" in problem
        assert judge(tmp_path, lines[:count], filtered=True).satisfied


def test_a_lost_line_blocks_wherever_it_stood(tmp_path, lines):
    for index in range(len(lines)):
        assert not judge(tmp_path, lines[:index] + lines[index + 1 :]).satisfied


def test_whole_files_may_be_joined_split_and_reordered(tmp_path, lines):
    shuffled = random.Random(1).sample(lines, len(lines))
    for parts in ([lines], [lines + lines], [shuffled], [shuffled[:3], shuffled[3:]]):
        verdict = judge(tmp_path, *parts)
        assert (verdict.satisfied, verdict.required_passes) == (True, 6)


def test_a_report_counts_once_beside_its_linked_records(tmp_path, lines):
    verdict = judge(tmp_path, lines, beside=[tmp_path / "a.tap"])
    assert (verdict.satisfied, verdict.required_passes) == (True, 6)
    assert len(list(execmatrix.adapt(tmp_path / "0.jsonl", tmp_path / "a.tap"))) == 6


def test_the_function_writes_what_the_command_writes(cli, tmp_path, lines):
    execmatrix.write_records(execmatrix.adapt(*(tmp_path / n for n in REPORTS)), tmp_path / "r")
    assert (tmp_path / "r").read_text() == "".join(lines) == cli("adapt", "r").stdout


def test_records_with_other_ids_are_never_missing(tmp_path):
    path = save_records(tmp_path / "r", make_record(result_id="0123456789abcdef01234567-2"))
    assert execmatrix.gate(execmatrix.adapt(path)).satisfied


@pytest.mark.parametrize(
    "other",
    [
        "1..1\nnot ok 1\n",
        "> test\n1..1\nnot ok 1\n",
        '> test\n<testsuite><testcase name="a"><failure/></testcase></testsuite>\n',
        '{"Action":"fail","Package":"p"}\n',
        "test result: FAILED. 0 passed; 1 failed\n",
        "\0" * 300 + "\n",
    ],
)
def test_a_report_or_a_zeroed_line_beside_records_blocks(tmp_path, lines, other):
    for at in (0, 3, len(lines)):
        assert not judge(tmp_path, [*lines[:at], other, *lines[at:]]).satisfied, at


def test_a_banner_or_utf16_changes_nothing(tmp_path, lines):
    assert judge(tmp_path, ["> shop@1.0.0 results\n\n", *lines]).satisfied
    (tmp_path / "r").write_text("".join(lines), "utf-16")
    assert execmatrix.gate(execmatrix.adapt(tmp_path / "r")).required_passes == 6


def test_the_function_brings_its_problems_along(tmp_path):
    (cut := tmp_path / "cut.xml").write_text('<testsuite><testcase name="a"/><testcase name="b')
    records = execmatrix.adapt(cut)
    assert (iter(records) is records, next(records).outcome) == (True, "pass")
    verdict = execmatrix.gate(records)
    assert (verdict.counts["pass"], str(cut) in verdict.problems[0]) == (0, True)
    assert str(cut) in execmatrix.summarise(execmatrix.adapt(cut)).problems[0]


def test_the_function_takes_every_option_of_the_command():
    from inspect import signature

    from execmatrix.cli.adapt import command

    options = {parameter.name for parameter in command.params} - {"files"}
    assert options == set(signature(execmatrix.adapt).parameters) - {"paths"}
