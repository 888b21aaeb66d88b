"""The GraphQL client: its address and token, errors, rate limits, retries and pages."""

import ipaddress
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from msgspec import Struct

from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.limits import MIB
from execmatrix.support.text import shorten
from execmatrix.version import VERSION

DEFAULT_URL = "https://api.github.com/graphql"
_TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")


Shape = TypeVar("Shape")

# Long enough to wait out one secondary rate limit.
DEFAULT_TIMEOUT_SECONDS = 120

_ATTEMPTS = 4
# GitHub itself gives up on a request after 10 seconds.
_REQUEST_SECONDS = 15
_MAX_ANSWER_BYTES = 128 * MIB
_PERMISSIONS = (
    "the token must read pull requests, contents, checks, statuses and actions,"
    " and for `resolve` write the first two"
)


PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_MAX_PAGES = 1000

Node = TypeVar("Node")


@dataclass(frozen=True)
class Endpoint:
    """An API's address that may be trusted with the token, and the variable that named it."""

    url: str
    token: str = field(repr=False)
    variable: str = "GITHUB_GRAPHQL_URL"

    def __post_init__(self) -> None:
        # No message quotes the address or the token: either may hold a secret.
        try:
            parts = urlsplit(self.url)
            well_formed = bool(parts.hostname) and parts.port != 0 and parts.username is None
        except ValueError:
            well_formed = False
        if not well_formed or not re.fullmatch(r"https?://[!-\[\]-~]+", self.url, re.IGNORECASE):
            problem = f"{self.variable} must look like {DEFAULT_URL}, with no user or password"
            raise ExecmatrixError(problem)
        if not self.is_encrypted and not self.is_loopback:
            problem = f"{self.variable} must use https; plain http is allowed on loopback only"
            raise ExecmatrixError(problem)
        if not re.fullmatch("[!-~]+", self.token):
            raise ExecmatrixError("the GitHub token holds a character that no token has")

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def serves(self, host: str) -> bool:
        """Whether links to this host name this endpoint's repositories.

        A loopback endpoint is a tunnel or a stand-in, whose far end cannot be known.
        """
        site = host.lower().removeprefix("www.").removeprefix("ssh.")
        return self.is_loopback or self.host in (site, f"api.{site}")

    def redact(self, text: str) -> str:
        """The text without the token, which a server may echo."""
        # No real token is this short, and replacing one would garble ordinary words.
        return text if len(self.token) < 8 else text.replace(self.token, "***")


def endpoint_from(environment: Mapping[str, str]) -> Endpoint:
    url = environment.get("GITHUB_GRAPHQL_URL", "").strip() or DEFAULT_URL
    for variable in _TOKEN_VARIABLES:
        if token := environment.get(variable, "").strip():
            return Endpoint(url, token)
    raise ExecmatrixError(
        "no GitHub token: set GH_TOKEN or GITHUB_TOKEN, for example GH_TOKEN=$(gh auth token)"
    )


class _GraphQLError(msgspec.Struct):
    """One entry of a response's `errors`."""

    message: str = ""
    type: str | None = None
    path: list[str | int] | None = None

    @property
    def denies_access(self) -> bool:
        denied = self.type in ("FORBIDDEN", "INSUFFICIENT_SCOPES")
        return denied or self.message.startswith("Resource not accessible")

    @property
    def hides_app(self) -> bool:
        """Whether a private app is all that is withheld. Its checks can be read all the same."""
        return self.denies_access and "app" in (self.path or ())


class _GraphQLResponse(msgspec.Struct):
    """The body of a response."""

    data: dict[str, Any] | None = None
    errors: list[_GraphQLError] | None = None
    # Only in answers that are not GraphQL's.
    message: str = ""


class GitHubError(ExecmatrixError):
    """GitHub gave no whole answer."""

    def __init__(self, problem: str, errors: Sequence[_GraphQLError] = ()) -> None:
        super().__init__(problem)
        self._errors = errors

    def only_withholds(self, field: str) -> bool:
        """Whether all that went wrong is that the token may not read this field."""
        return bool(self._errors) and all(
            error.denies_access or field in (error.path or ()) for error in self._errors
        )


class _TransientError(GitHubError):
    """An error that is worth another attempt after `pause` seconds."""

    def __init__(self, problem: str, pause: float) -> None:
        super().__init__(problem)
        self.pause = pause


class _RateLimitError(_TransientError):
    """A rate limit: GitHub wants no request of any kind for `pause` seconds."""


class Client:
    """A GraphQL client that waits for no retry past `timeout` seconds from now."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self.endpoint = endpoint
        self._deadline = time.monotonic() + timeout
        self._limit: _RateLimitError | None = None
        self._http = connection_pool(endpoint.url)

    def close(self) -> None:
        self._http.clear()

    def query(self, document: str, variables: Mapping[str, object]) -> dict[str, Any]:
        return self._retry(lambda attempt: self._send(document, variables, attempt))

    def _retry(self, send: Callable[[int], Shape]) -> Shape:
        if limit := self._limit:
            self._limit = None
            self._wait_out(limit)
        attempt = 0
        while True:
            try:
                return send(attempt)
            except _TransientError as failure:
                attempt += 1
                if attempt == _ATTEMPTS:
                    raise GitHubError(f"{failure}; gave up after {attempt} attempts") from None
                self._wait_out(failure)

    def mutate(self, document: str, variables: Mapping[str, object]) -> dict[str, Any]:
        """One attempt only: after a failure, the change may have been made all the same."""
        try:
            return self._send(document, variables, 0)
        except _RateLimitError as limit:
            self._limit = limit
            raise

    def wait(self, seconds: float) -> bool:
        """Pause, or return False if there is no time left for it."""
        if time.monotonic() + seconds >= self._deadline:
            return False
        time.sleep(seconds)
        return True

    def _wait_out(self, failure: _TransientError) -> None:
        if not self.wait(failure.pause):
            advice = f"try again in {failure.pause:,.0f} s, or raise --timeout"
            raise GitHubError(f"{failure}; {advice}") from None

    def _send(self, document: str, variables: Mapping[str, object], attempt: int) -> dict[str, Any]:
        request = {"query": document, "variables": variables}
        response, body = self._request(self.endpoint.url, request, attempt)
        status = response.status
        try:
            reply = msgspec.json.decode(self.endpoint.redact(body.decode()), type=_GraphQLResponse)
        except (ValueError, RecursionError):
            advice = "" if status == 429 else "; check GITHUB_GRAPHQL_URL"
            reply = _GraphQLResponse(message=f"the answer is not GraphQL{advice}")
        errors = [error for error in reply.errors or () if not error.hides_app]
        if status == 200 and not errors and reply.data is not None:
            return reply.data
        messages = "; ".join(dict.fromkeys(error.message for error in errors)) or reply.message
        problem = f"GitHub answered HTTP {status}: {shorten(messages or 'no data', 400)}"
        self._raise_if_transient(response, problem, attempt, errors)
        if 300 <= status < 400:
            problem = f"GitHub answered HTTP {status}, a redirect, which is never followed"
        elif status == 401:
            problem += "; check the token in GH_TOKEN or GITHUB_TOKEN"
        elif any(error.denies_access for error in errors):
            problem += f"; {_PERMISSIONS}"
        raise GitHubError(problem, errors)

    @staticmethod
    def _raise_if_transient(
        response: urllib3.BaseHTTPResponse,
        problem: str,
        attempt: int,
        errors: Sequence[_GraphQLError] = (),
    ) -> None:
        status, backoff = response.status, 2.0**attempt
        messages = "; ".join([problem, *(error.message for error in errors)])
        if status in (200, 403, 429) and _is_rate_limit(response, errors, messages):
            pause = _stated_pause(response.headers)
            if pause is None:
                pause = 60 * backoff
            raise _RateLimitError(f"rate limit reached ({problem})", pause)
        if status >= 500:
            raise _TransientError(f"GitHub answered HTTP {status}", backoff)

    def _request(
        self, url: str, request: object, attempt: int
    ) -> tuple[urllib3.BaseHTTPResponse, bytearray]:
        """A POST of the request, or a GET if it is None."""
        try:
            return self._exchange(url, request)
        except urllib3.exceptions.HTTPError as error:
            cause = self.endpoint.redact(str(error)) or type(error).__name__
            raise _TransientError(
                f"no answer from {self.endpoint.host}: {cause}", 2.0**attempt
            ) from None

    def _exchange(self, url: str, request: object) -> tuple[urllib3.BaseHTTPResponse, bytearray]:
        body, cutoff = bytearray(), time.monotonic() + 2 * _REQUEST_SECONDS
        response = self._http.request(
            "GET" if request is None else "POST",
            url,
            json=request,
            headers={
                "Accept-Encoding": "gzip",
                "Authorization": f"bearer {self.endpoint.token}",
                "User-Agent": f"execmatrix/{VERSION}",
            },
            timeout=_REQUEST_SECONDS,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        with response:
            # Unlike `read`, this returns what has come, so an answer that trickles is cut off too.
            while piece := response.read1(MIB, decode_content=True):
                body += piece
                if len(body) > _MAX_ANSWER_BYTES or time.monotonic() > cutoff:
                    raise GitHubError("GitHub's answer does not end")
        return response, body


def connection_pool(url: str) -> urllib3.PoolManager:
    if urlsplit(url).scheme != "https":
        return urllib3.PoolManager()  # A proxy would see the token.
    # With neither, the system's certificates count.
    trusted: dict[str, Any] = {
        "ca_certs": os.environ.get("SSL_CERT_FILE") or None,
        "ca_cert_dir": os.environ.get("SSL_CERT_DIR") or None,
    }
    proxies = getproxies()
    address = proxies.get("https") or proxies.get("all")
    if not address or proxy_bypass(urlsplit(url).netloc):
        return urllib3.PoolManager(**trusted)
    try:
        proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
        login = urllib3.make_headers(
            proxy_basic_auth=unquote(proxy.auth, "latin-1") if proxy.auth else None
        )
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **trusted)
    except ValueError:
        # The address is not quoted: it may hold a password.
        raise ExecmatrixError("HTTPS_PROXY or ALL_PROXY must look like http://host:port") from None


def _is_rate_limit(
    response: urllib3.BaseHTTPResponse, errors: Sequence[_GraphQLError], messages: str
) -> bool:
    return (
        response.status == 429
        or "retry-after" in response.headers
        or response.headers.get("x-ratelimit-remaining") == "0"
        or any(error.type == "RATE_LIMITED" for error in errors)
        or "rate limit" in messages.lower()
        # Older Enterprise Servers' name for a secondary limit.
        or "abuse detection" in messages.lower()
    )


def _stated_pause(headers: Mapping[str, str]) -> float | None:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return float(after)
    if reset.isdecimal() and headers.get("x-ratelimit-remaining") == "0":
        # The reset is stated in whole seconds, and clocks differ.
        return max(float(reset) - time.time(), 0) + 1
    return None


def optional_field(data: object, path: str, shape: type[Shape]) -> Shape | None:
    """The value at a dotted path of an answer, or None if anything on the way is null."""
    try:
        for key in path.split("."):
            if data is None:
                return None
            data = data[key]  # type: ignore[index]
        return None if data is None else msgspec.convert(data, shape)
    except (KeyError, TypeError, msgspec.ValidationError) as error:
        raise GitHubError(f"GitHub's answer is malformed at {path}: {error}") from None


def required_field(data: object, path: str, shape: type[Shape]) -> Shape:
    value = optional_field(data, path, shape)
    if value is None:
        raise GitHubError(f"GitHub's answer lacks {path}")
    return value


class GraphNode(Struct, frozen=True, rename="camel"):
    """An object in GitHub's answer, with the fields that our query asks for."""


class PageInfo(GraphNode, frozen=True):
    """The cursor to a list's next page."""

    has_next_page: bool
    end_cursor: str | None


class Page(GraphNode, Generic[Node], frozen=True):
    """One page of a list."""

    page_info: PageInfo
    nodes: list[Node | None] | None


def paginate(
    read_page: Callable[[str | None], Page[Node] | None],
    first: Page[Node] | None = None,
    *,
    allow_gaps: bool = False,
) -> Iterator[Node]:
    """Every node of a list, given a way to read the page after a cursor.

    A null entry may stand for a failed check or an open thread, even if no error comes with it.
    So only a list that decides nothing may have gaps.
    """
    page = first or read_page(None)
    cursors: set[str] = set()
    while page is not None:
        if page.nodes is None or (None in page.nodes and not allow_gaps):
            raise GitHubError("GitHub sent a partial page, with null for an entry; try again")
        yield from (node for node in page.nodes if node is not None)
        if not page.page_info.has_next_page:
            return
        cursor = page.page_info.end_cursor
        if not cursor or cursor in cursors:
            raise GitHubError("GitHub promised another page, but its cursor does not advance")
        if len(cursors) == _MAX_PAGES:
            raise GitHubError(f"GitHub's list is longer than the limit of {_MAX_PAGES} pages")
        cursors.add(cursor)
        page = read_page(cursor)
        if page is None:
            raise GitHubError("GitHub promised another page, but did not send it")
