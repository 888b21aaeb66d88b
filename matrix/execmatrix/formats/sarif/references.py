"""Following the references in a SARIF run: to rules, notifications, files and message strings."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from execmatrix.formats.base.json_report import JsonReport, at, text
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH
from execmatrix.support.limits import MAX_NESTING

_List = Literal["rules", "notifications"]
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,9})\}")
_ABSOLUTE = re.compile(r"/|[A-Za-z][\w+.-]*+:")
_FILE_SCHEME = re.compile(r"\Afile:(?://(?:localhost)?(?=/))?(?:/(?=[A-Za-z]:))?")


class Descriptor(NamedTuple):
    """A rule or a kind of notification. `position` is None if its component does not list it."""

    component: int | None
    position: int | None
    id: str | None
    level: Any = None
    message_strings: Any = None

    @property
    def key(self) -> tuple[int | None, int | str | None]:
        return self.component, self.id if self.position is None else self.position


class References:
    """The lookups of one run. A list is read when something first refers to it."""

    def __init__(self, report: JsonReport, run: Any) -> None:
        self._report, self._run = report, run
        extensions = at(run, "tool", "extensions")
        self._components = [at(run, "tool", "driver"), *report.values(extensions)]
        self._descriptors: dict[tuple[int, _List], dict[tuple[str, Any], Descriptor]] = {}
        self.path = lru_cache(4096)(self._path)

    def descriptor(
        self, listed_in: _List, reference: Any, id: str | None = None, index: Any = None
    ) -> Descriptor:
        """`id` and `index` stand in for those that the reference leaves out."""
        id = text(at(reference, "id")) or id
        component = self._component(at(reference, "toolComponent"))
        if component is None:
            return Descriptor(None, None, id)
        known = self._listed(component, listed_in)
        index = _index(at(reference, "index"), index)
        # An id may have one level more than that of its descriptor.
        keys = ("index", index), _guid(reference), ("id", id), ("id", id and id.rpartition("/")[0])
        found = next((known[key] for key in keys if key in known), None)
        return found or Descriptor(component, None, id)

    def message(self, message: Any, descriptor: Descriptor) -> str | None:
        """The text of a message object, with its arguments filled in."""
        template, arguments = text(at(message, "text")), at(message, "arguments")
        if template is None and (id := text(at(message, "id"))):
            component = self._components[descriptor.component or 0]
            template = text(at(descriptor.message_strings, id, "text")) or text(
                at(component, "globalMessageStrings", id, "text")
            )
            arguments = arguments or []
        # Tools that give no arguments do not double their braces either.
        if template and isinstance(arguments, list):
            return "".join(_filled(template[:MAX_RAW_MESSAGE_LENGTH], arguments))
        return template

    def artifact(self, index: Any) -> tuple[str | None, str | None]:
        """The uri and uriBaseId of one of the run's artifacts."""
        listed = type(index) is int and 0 <= index < len(self._artifacts)
        return self._artifacts[index] if listed else (None, None)

    def _path(self, uri: str, base: str | None) -> str:
        """The file that an address names. A relative one stays relative to its outermost base."""
        for _ in range(MAX_NESTING):
            outer = at(self._run, "originalUriBaseIds", base or "")
            folder, base = text(at(outer, "uri")), text(at(outer, "uriBaseId"))
            if not folder or _ABSOLUTE.match(uri) or _ABSOLUTE.match(folder):
                break
            uri = folder + uri
        return unquote(_FILE_SCHEME.sub("", uri))

    @cached_property
    def _artifacts(self) -> list[tuple[str | None, str | None]]:
        places = (at(each, "location") for each in self._report.values(at(self._run, "artifacts")))
        return [(text(at(place, "uri")), text(at(place, "uriBaseId"))) for place in places]

    @cached_property
    def _positions(self) -> dict[tuple[str, Any], int]:
        positions: dict[tuple[str, Any], int] = {}
        for position, component in enumerate(self._components):
            for key in ("index", position - 1), _guid(component), _name(component):
                positions.setdefault(key, position)
        return positions

    def _component(self, reference: Any) -> int | None:
        """The driver is 0, and its extensions follow."""
        for key in ("index", _index(at(reference, "index"))), _guid(reference):
            if key[1] is not None:
                return self._positions.get(key)
        name = _name(reference)
        return self._positions.get(name, 0) if name[1] else 0

    def _listed(self, component: int, listed_in: _List) -> dict[tuple[str, Any], Descriptor]:
        if (known := self._descriptors.get((component, listed_in))) is None:
            known = self._descriptors[component, listed_in] = {}
            values = self._report.values(at(self._components[component], listed_in))
            for position, value in enumerate(values):
                id, level = text(at(value, "id")), at(value, "defaultConfiguration", "level")
                descriptor = Descriptor(component, position, id, level, at(value, "messageStrings"))
                for key in ("index", position), _guid(value), ("id", id):
                    if key[1] not in (None, ""):
                        known.setdefault(key, descriptor)
        return known


def names_a_listed_descriptor(reference: Any) -> bool:
    """Whether a reference says that there is a descriptor, as one by id alone does not."""
    return _index(at(reference, "index")) is not None or _guid(reference)[1] is not None


def _index(*stated: Any) -> int | None:
    """The first that is an index. SARIF writes -1 for none."""
    return next((index for index in stated if type(index) is int and index >= 0), None)


def _guid(value: Any) -> tuple[str, str | None]:
    guid = text(at(value, "guid"))
    return "guid", guid.lower() if guid else None


def _name(value: Any) -> tuple[str, str | None]:
    return "name", text(at(value, "name"))


def _filled(template: str, arguments: list[Any]) -> Iterator[str]:
    """Stops once no record could hold more, since a short template can stand for a huge text."""
    start = length = 0
    for found in _PLACEHOLDER.finditer(template):
        value = text(at(arguments, int(found[1]))) if found[1] else found[0][0]
        part = template[start : found.start()] + (found[0] if value is None else value)
        yield part
        start, length = found.end(), length + len(part)
        if length > MAX_RAW_MESSAGE_LENGTH:
            return
    yield template[start:]
