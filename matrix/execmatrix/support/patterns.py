"""Patterns in which only `*` is special, because test ids hold brackets."""


def matches(pattern: str, text: str) -> bool:
    """Whether the whole text fits the pattern. It never backtracks."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        position = text.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return True
