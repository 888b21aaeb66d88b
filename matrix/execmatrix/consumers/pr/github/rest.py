"""The REST client, for what GraphQL lacks: workflow runs and their artifacts."""

import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import msgspec
import urllib3

from execmatrix.consumers.pr.github.client import Client, GitHubError, Shape, connection_pool
from execmatrix.support.text import shorten

DEFAULT_API_URL = "https://api.github.com"
_STORAGE_SECONDS = 60


class NotFoundError(GitHubError):
    """What was asked for is not there, or no longer."""


class RestClient(Client):
    """A client whose endpoint is the root of the REST API."""

    def get(self, path: str, shape: type[Shape], **query: object) -> Shape:
        _, body = self._get(f"{path}?{urlencode(query)}" if query else path, 200)
        try:
            return msgspec.json.decode(body, type=shape)
        except (ValueError, RecursionError) as error:
            raise GitHubError(f"GitHub's answer for {path} is malformed: {error}") from None

    def download(self, path: str, target: Path) -> None:
        """Save the file to which the API redirects. Its host gets no token."""
        address = self._get(path, 302)[0].headers.get("location", "")
        # No message quotes the address, which is signed.
        if not address.startswith(("https://", f"{urlsplit(self.endpoint.url).scheme}://")):
            raise GitHubError(f"GitHub redirected {path} to an address without https")
        retries = urllib3.Retry(3, backoff_factor=1, status_forcelist=(500, 502, 503, 504))
        try:
            with connection_pool(address) as http, target.open("xb") as file:
                response = http.request(
                    "GET",
                    address,
                    timeout=_STORAGE_SECONDS,
                    retries=retries,
                    redirect=False,
                    preload_content=False,
                )
                if response.status != 200:
                    raise GitHubError(f"the storage answered HTTP {response.status} for {path}")
                shutil.copyfileobj(response, file)
        except urllib3.exceptions.HTTPError as error:
            raise GitHubError(f"the download of {path} failed: {type(error).__name__}") from None

    def _get(self, path: str, status: int) -> tuple[urllib3.BaseHTTPResponse, bytearray]:
        def send(attempt: int) -> tuple[urllib3.BaseHTTPResponse, bytearray]:
            url = f"{self.endpoint.url.rstrip('/')}/{path}"
            response, body = self._request(url, None, attempt)
            if response.status == status:
                return response, body
            problem = f"GitHub answered HTTP {response.status} for {path}"
            with suppress(ValueError, RecursionError):
                message = msgspec.json.decode(body, type=_Refusal).message
                problem += f": {shorten(self.endpoint.redact(message), 400)}"
            self._raise_if_transient(response, problem, attempt)
            if response.status in (401, 403):
                problem += "; the token needs `actions: read` and `contents: read`"
            raise (NotFoundError if response.status in (404, 410) else GitHubError)(problem)

        return self._retry(send)


class _Refusal(msgspec.Struct):
    """The body of an error."""

    message: str
