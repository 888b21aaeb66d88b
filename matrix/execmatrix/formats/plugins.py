"""Format plugins: the formats that other packages add through an entry point."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, BinaryIO, get_args

from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.io.sequence import result_id
from execmatrix.contract.records import ENCODER, RECORD_DECODER, Record
from execmatrix.contract.vocabulary import Kind
from execmatrix.formats.base.source import Format, Source, StatusRow, Writer
from execmatrix.support.errors import ExecmatrixError, InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "execmatrix.formats"


class PluginError(InputError):
    """A fault of a plugin. Like a damaged input, it leaves an unresolved record."""


@cache
def _entry_points() -> list["EntryPoint"]:
    from importlib.metadata import entry_points  # Slow to import.

    with plugin_faults(GROUP, "the installed packages' entry points cannot be listed"):
        return sorted(entry_points(group=GROUP), key=lambda point: point.name)


def plugin_names() -> list[str]:
    return list(dict.fromkeys(point.name for point in _entry_points()))


@cache
def load_plugin(name: str) -> Format:
    """The plugin's format, with its reader and writer guarded. Raises PluginError."""
    point, *others = (point for point in _entry_points() if point.name == name)
    with plugin_faults(point.value, f"the format plugin {name!r} must be repaired or uninstalled"):
        if others:
            raise ValueError(f"{others[0].value} has the same name")
        format: Format = point.load()
        _check(format, name)
        writer = format.writer and format.writer._replace(
            write=partial(_write, format.writer, point)
        )
        return format._replace(read=partial(_read, format), writer=writer)


def _check(format: Format, name: str) -> None:
    if not isinstance(format, Format):
        raise TypeError("its entry point is not a Format")
    if format.name != name or not re.fullmatch("[a-z][a-z0-9-]*", name):
        raise ValueError("the Format and its entry point need one name, of a-z, 0-9 and hyphens")
    if format.kind not in get_args(Kind):
        raise ValueError(f"its kind is not one of {', '.join(get_args(Kind))}")
    if not all(isinstance(row, StatusRow) for row in format.words):
        raise TypeError("its words are not StatusRows")
    s = format.signature
    if any(isinstance(each, str) for each in (s.keys, s.partial_keys, s.schemas, s.suffixes)):
        raise TypeError("its signature has a string in place of a tuple")
    for pattern in (s.root, s.line, s.start, s.element, s.verdict, s.excerpt):
        # Patterns are joined with others, which named groups and global flags do not survive.
        re.compile(f"(?:{pattern})|(?:{pattern})".encode("ascii"))


def _read(format: Format, source: Source) -> Iterator[Record]:
    with plugin_faults(source.name, f"the format plugin {format.name!r} failed"):
        for position, made in enumerate(format.read(source), 1):
            record = RECORD_DECODER.decode(ENCODER.encode(made))
            if any(broken_invariants([record])):
                raise ValueError(f"its record of {record.subject.id!r} is not valid")
            if record.result_id != result_id(source.sequence, position):
                raise ValueError("it must yield each record of `source.record` once, in order")
            yield record


def _write(
    writer: Writer, point: "EntryPoint", records: Iterable[Record], stream: BinaryIO
) -> None:
    rest = iter(records)
    with plugin_faults(point.value, f"the format plugin {point.name!r} failed"):
        writer.write(rest, stream)
        if next(rest, None):
            raise ValueError("its writer stopped before the last record")


@contextmanager
def plugin_faults(name: str, what: str) -> Iterator[None]:
    """Turns a crash into a PluginError, and so too a call of `sys.exit(0)`."""
    try:
        yield
    except (ExecmatrixError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(name, f"{what}: {type(error).__name__}: {error}") from error
