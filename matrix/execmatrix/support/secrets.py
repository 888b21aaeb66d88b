"""Masking credentials in text that is about to be stored or shown. Mask before you shorten."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

# In a policy's pattern this fits whatever it replaced.
MASK = "***"
MIN_SECRET_LENGTH = 8

_SECRET_NAME = re.compile("TOKEN|SECRET|PASSWORD|CREDENTIAL|KEY", re.IGNORECASE)
# JSON may escape the slashes.
_SCHEME_END = r"(?:(?<=://)|(?<=:\\/\\/))"
# A port is no password, and a short name such as git is no token.
_USER = r"[^\s/?#:'\"<>]*+:(?!\d{1,5}(?:[\\/?#,;]|\.\.\.|\s|$))"
_TOKEN = r"[^\s/?#:@'\"<>]{8,}+"
_USER_INFO = re.compile(
    # A password may hold a raw @ or /, and a test runner may have cut the URL short inside it.
    rf"{_SCHEME_END}(?:(?:{_USER}[^\s<>@]{{1,1000}}+|{_TOKEN})(?:@[^\s@'\"<>,]*+(?=@))*+(?=@)"
    rf"|{_USER}[^\s<>@'\"]{{1,1000}}?(?=\.\.\.))"
)
# An HTTP client's error or a server's log may show only a URL's path and query.
_URL = re.compile(rf"(?:{_SCHEME_END}|(?=\?))[^\s'\"<>]++")
_PARAMETER = re.compile(
    r"(?i)([?&;#](?:[\w.-]{0,40}?(?:token|secret|passwd|password|credential|signature|key)"
    r"|sig|pwd|pass|auth)=)[^&;#]++"
)
_SETTING = re.compile(r"(-{0,2}[\w.-]+)=(.+)", re.DOTALL)
_OPTION = re.compile(r"--[\w-]+")
_WORD = re.compile(rf"[A-Za-z0-9]{{{MIN_SECRET_LENGTH},}}")
_ELISION = "..."
_MIN_FRAGMENT_LENGTH = 4


def mask_urls(text: str) -> str:
    """The text without the user names, passwords and secret parameters of its URLs."""
    if "://" not in text and ":\\/" not in text and "?" not in text:
        return text
    text = _USER_INFO.sub(MASK, text)
    return _URL.sub(lambda url: _PARAMETER.sub(rf"\1{MASK}", url[0]), text)


class Masker:
    """Masks URLs, and the secrets that an environment and a command line hold.

    Those are the values of variables and options with a name like TOKEN or `--api-key`, and the
    passwords in any variable's URLs.
    """

    def __init__(
        self, command: Sequence[str] = (), environment: Mapping[str, str] | None = None
    ) -> None:
        variables = (os.environ if environment is None else environment).items()
        values = [value for name, value in variables if _SECRET_NAME.search(name)]
        values += (password for _, value in variables for password in _passwords(value))
        values += (value for _, _, value in _secret_arguments(command))
        spellings = {text for value in values for text in _spellings(value)}
        self._secrets = sorted(
            (text for text in spellings if len(text) >= MIN_SECRET_LENGTH), key=len, reverse=True
        )
        self._all_secrets = " ".join(self._secrets)

    def mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if self._secrets:
            text = self._without_fragments(text) if _ELISION in text else text
            text = _WORD.sub(self._unless_part_of_secret, text)
        return mask_urls(text)

    def mask_command(self, command: Sequence[str]) -> list[str]:
        """Here a secret is known by its place, so its length does not matter."""
        words = list(command)
        for position, start, _ in _secret_arguments(command):
            words[position] = start + MASK
        return list(map(self.mask, words))

    def _unless_part_of_secret(self, word: re.Match[str]) -> str:
        """A diff leaves out what two values share. An ordinary word gives nothing away."""
        is_ordinary = word[0].isalpha() and (word[0][1:].islower() or word[0].isupper())
        return MASK if not is_ordinary and word[0] in self._all_secrets else word[0]

    def _without_fragments(self, text: str) -> str:
        """Test runners print a long value as `start...end`."""
        parts = text.split(_ELISION)
        for index in range(len(parts) - 1):
            if start := _overlap(parts[index][::-1], (secret[::-1] for secret in self._secrets)):
                parts[index] = parts[index][:-start] + MASK
            end = _overlap(parts[index + 1], self._secrets)
            if end >= (_MIN_FRAGMENT_LENGTH if start else MIN_SECRET_LENGTH):
                parts[index + 1] = MASK + parts[index + 1][end:]
        return _ELISION.join(parts)


def _passwords(text: str) -> list[str]:
    """Those in the text's URLs."""
    found = _USER_INFO.findall(text) if "://" in text else []
    return [user_info.split(":", 1)[-1] for user_info in found]


def _overlap(text: str, secrets: Iterable[str]) -> int:
    """How much of the text's start is the end of a secret."""
    seed, longest = text[:_MIN_FRAGMENT_LENGTH], 0
    for secret in secrets if len(seed) == _MIN_FRAGMENT_LENGTH else ():
        place = secret.find(seed)
        while place >= 0 and not text.startswith(secret[place:]):
            place = secret.find(seed, place + 1)
        if place >= 0:
            longest = max(longest, len(secret) - place)
    return longest


def _secret_arguments(command: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The position of each, what stands before the secret in that word, and the secret."""
    for position, word in enumerate(command):
        before = command[position - 1] if position else ""
        if (setting := _SETTING.fullmatch(word)) and _SECRET_NAME.search(setting[1]):
            yield position, f"{setting[1]}=", setting[2]
        elif _OPTION.fullmatch(before) and _SECRET_NAME.search(before) and word[:1] != "-":
            yield position, "", word


def _spellings(value: str) -> Iterator[str]:
    """As it is, line by line, and as a string literal or a URL would hold it."""
    yield from (value, *map(str.strip, value.splitlines()))
    yield repr(value)[1:-1]
    yield value.replace("\\", "\\\\").replace('"', '\\"')
    yield quote(value, safe="", errors="replace")
