import bz2
import gzip
import io
import lzma
import random
import tarfile
import tempfile
import tracemalloc
import zipfile

import pytest

import execmatrix
from execmatrix.formats.base import rewindable
from execmatrix.formats.inputs import archives
from execmatrix.formats.inputs.walk import Walker

OK = b'<testsuite><testcase name="unit"/></testsuite>'
BAD = b'<testsuite><testcase name="it"><failure/></testcase></testsuite>'
NOISE = random.Random(1).randbytes(3000).hex().encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression=""):
    """A file whose content is a str is a link to there."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
            else:
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def encrypted(data):
    flags = data.index(b"PK\1\2") + 8
    return data[:flags] + b"\1" + data[flags + 1 :]


def read(folder, name, content, **options):
    (folder / "unit.xml").write_bytes(OK)
    (folder / name).write_bytes(content)
    records = execmatrix.adapt(folder, **options)
    return sorted(record.outcome for record in records), " ".join(map(str, records.problems))


FILES = {"job/build.log": NOISE, "job/.out/it.xml": BAD, "job/coverage.xml": b"<coverage/>"}
ARCHIVES = {
    "it.xml.gz": gzip.compress(BAD),
    "it.xml.bz2": bz2.compress(BAD),
    "it.xml.xz": lzma.compress(BAD),
    "never-compressed.xml.gz": BAD,
    "a.zip": zipped(FILES),
    "no-ending": zipped(FILES, zipfile.ZIP_STORED),
    "a.tar": tarred(FILES),
    "a.tgz": tarred(FILES, "gz"),
    "a.tar.bz2": tarred(FILES, "bz2"),
    "a.tar.xz": tarred(FILES, "xz"),
    "results-1.2.tar.gz": tarred({"results-1.2/it.xml": BAD}, "gz"),
    "linked.tar": tarred({"latest.xml": "1/it.xml", "1/it.xml": BAD, "python": "/usr/bin/python"}),
    "nested.zip": zipped({"a.tgz": tarred({"b.zip": zipped({"c.gz": gzip.compress(BAD)})}, "gz")}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_report_in_an_archive_is_read_without_the_disk(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert read(tmp_path, name, ARCHIVES[name]) == (["fail", "pass"], "")
    (tmp_path / "plain").write_bytes(BAD)
    assert list(execmatrix.adapt(tmp_path / name)) == list(execmatrix.adapt(tmp_path / "plain"))


@pytest.mark.parametrize("name", ["it.xml.gz", "a.zip", "a.tgz"])
def test_an_archive_may_come_on_standard_input(cli, name):
    result = cli("gate", "-", input=ARCHIVES[name])
    assert (result.returncode, b"1 fail" in result.stdout) == (1, True)


def test_a_file_keeps_the_route_by_which_it_came(tmp_path):
    (tmp_path / "linux").mkdir()
    (tmp_path / "linux/n.zip").write_bytes(ARCHIVES["nested.zip"])
    [file] = Walker().walk(tmp_path)
    assert file.route == ("linux", "n.zip", "a.tgz", "b.zip", "c")


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: tarred(files, "gz")])
def test_no_cut_of_an_archive_is_green(tmp_path, pack):
    whole = pack({"a.xml": OK, "b.log": NOISE, "c.xml": BAD})
    for size in range(0, len(whole), 128):
        outcomes, problems = read(tmp_path, "a.tar", whole[:size])
        assert problems or "fail" in outcomes, size


TWO = tarred({"a.xml": OK, "b.xml": BAD})
ZSTD = b"\x28\xb5\x2f\xfd" + NOISE
REFUSED = {
    "zeroed-header.tar": (TWO[:1024] + bytes(512) + TWO[1536:], "after its end mark"),
    "joined.tar": (tarred({"a.xml": OK}) + TWO, "after its end mark"),
    "joined.zip": (zipped({"b.xml": BAD}) + zipped({"a.xml": OK}), "does not list"),
    "appended.zip": (zipped({"a.xml": OK}) + BAD, "after its end mark"),
    "changed.zip": (zipped({"a.xml": OK}, zipfile.ZIP_STORED).replace(b'"unit', b'"tinu'), "CRC"),
    "cut.xml.gz": (gzip.compress(OK)[:-4], "cut-off archive"),
    "secret.zip": (encrypted(zipped({"a.xml": OK})), "a.xml: is encrypted"),
    "bzip2.zip": (zipped({"a.xml": OK}, zipfile.ZIP_BZIP2), "than deflate"),
    "a.tar.zst": (ZSTD, "zstd archive"),
    "a.7z": (b"7z\xbc\xaf\x27\x1c" + NOISE, "7z archive"),
    "page.zip": (b"<html>404</html>", "download"),
    "page-inside.zip": (zipped({"junit.xml": b"<html>404</html>"}), "download"),
    "link.tar": (tarred({"test.xml": "/home/ci/.cache/test.xml"}), "is a link"),
    "trx.zip": (zipped({"a.trx": b"<TestLog></TestLog>"}), "trx.zip/a.trx: is a report"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_archive_that_cannot_be_read_whole_blocks_unless_ignored(tmp_path, name):
    content, problem = REFUSED[name]
    assert problem in read(tmp_path, name, content)[1]
    assert read(tmp_path, name, content, ignore=[name]) == (["pass"], "")


HARMLESS = {
    "a.jar": zipped({"samples/it.xml": BAD}),
    "a-1.0-py3-none-any.whl": zipped({"a/it.xml": BAD}),
    "a-1.0.tar.gz": tarred({"a-1.0/tests/it.xml": BAD, "a-1.0/PKG-INFO": b"Name: a"}, "gz"),
    "a-1.0.0.tgz": tarred({"package/it.xml": BAD, "package/package.json": b"{}"}, "gz"),
    "test-utils-1.0.0.tgz": tarred({"package/it.xml": BAD, "package/package.json": b"{}"}, "gz"),
    "trace.zip": zipped({"resources/1.json": b"", "test.trace": b"{}"}),
    "image.tar": tarred({"blobs/sha256/1": tarred({"a.xml": b""}), "oci-layout": b"{}"}),
    "logs.zip": zipped({"1_build.txt": NOISE, "node_modules/a/it.xml": BAD, "._it.xml": b"\0\5"}),
    "empty.zip": zipped({}),
    "app.js.zst": ZSTD,
    "server.log.zst": ZSTD,
    "coverage.xml.gz": gzip.compress(b"<coverage/>"),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_packages_and_archives_without_results_are_passed_over(tmp_path, name):
    assert read(tmp_path, name, HARMLESS[name]) == (["pass"], "")
    assert not execmatrix.gate(execmatrix.adapt(tmp_path / name, tmp_path / "unit.xml")).satisfied


def test_a_package_that_is_named_for_results_is_read(tmp_path):
    assert "fail" in read(tmp_path, "test-results.tar.gz", HARMLESS["a-1.0.tar.gz"])[0]


def test_a_pattern_reaches_into_an_archive(tmp_path):
    assert read(tmp_path, "a.zip", ARCHIVES["a.zip"], ignore=["a.zip/job"]) == (["pass"], "")


def test_bombs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MIN_UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 50)
    text, deep = b"log\n" * (1 << 19), OK
    for _ in range(archives.MAX_DEPTH + 1):
        deep = gzip.compress(deep)
    small = gzip.compress(text[: 1 << 18])
    for bomb, limit in [
        (gzip.compress(text), "limit of 1 MiB"),
        (zipped({"a.log": text}), "limit of 1 MiB"),
        (tarred({"a.png": text}, "xz"), "limit of 1 MiB"),
        (zipped({f"{n}.log.gz": small for n in range(9)}), "limit of 1 MiB"),
        (tarred({f"{n}.log": b"" for n in range(51)}), "limit of 50 files"),
        (deep, "deeper than the limit"),
    ]:
        assert read(tmp_path, "bomb", bomb)[1].count(limit) == 1


def test_a_large_member_is_held_compressed(tmp_path, monkeypatch):
    monkeypatch.setattr(rewindable, "_PLAIN_BYTES", 1 << 19)
    log = b"compiling one more of the many files of this project\n" * 300_000
    content = tarred({"test.log": log + b"1..1\nnot ok 1\n"}, "gz")
    tracemalloc.start()
    try:
        assert read(tmp_path, "a.tgz", content) == (["fail", "pass"], "")
        assert tracemalloc.get_traced_memory()[1] < len(log) / 2
    finally:
        tracemalloc.stop()
    monkeypatch.setattr(rewindable, "MAX_HELD_BYTES", 1 << 18)
    assert "more memory" in read(tmp_path, "a.tgz", content)[1]


def test_records_in_an_archive_are_read_and_must_be_whole(cli, tmp_path):
    lines = cli("adapt", "-", input=b"1..2\nok 1\nnot ok 2\n").stdout.splitlines(keepends=True)
    assert read(tmp_path, "r.gz", gzip.compress(b"".join(lines))) == (["fail", "pass", "pass"], "")
    assert "cut short" in read(tmp_path, "r.gz", gzip.compress(lines[0]))[1]


@pytest.mark.parametrize("name", ["it.xml.xz", "a.zip", "a.tgz", "a.tar.bz2", "nested.zip"])
def test_a_changed_byte_gives_a_problem_or_the_same_failure(tmp_path, name):
    whole, chance = ARCHIVES[name], random.Random(name)
    for _ in range(150):
        spoiled = bytearray(whole)
        at = chance.choice([chance.randrange(len(whole)), -chance.randrange(1, 100)])
        spoiled[at] ^= chance.randrange(1, 256)
        outcomes, problems = read(tmp_path, name, spoiled)
        assert problems or "fail" in outcomes, at
