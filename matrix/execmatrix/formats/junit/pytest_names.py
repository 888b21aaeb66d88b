"""The subject id that a pytest test gets by way of its JUnit report."""

import re

# pytest spells out what XML cannot hold.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def subject_id(node_id: str, prefix: str | None = None) -> str:
    """`tests/test_a.py::TestB::test_c[1]` is `tests.test_a.TestB::test_c[1]`.

    `prefix` is the value of --junit-prefix.
    """
    path, separator, rest = node_id.partition("::")
    names, bracket, parameters = rest.partition("[")
    parts = [path.replace("/", ".").removesuffix(".py"), *(names.split("::") if separator else ())]
    name = parts.pop() + bracket + parameters
    if not name.isprintable():
        name = _NOT_IN_XML.sub(lambda match: f"#x{ord(match[0]):02X}", name)
    if prefix:
        parts.insert(0, prefix)
    return f"{'.'.join(parts)}::{name}" if parts else name
