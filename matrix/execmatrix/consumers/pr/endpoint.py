"""Where requests go, and the token that goes with them."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from execmatrix.support.errors import ExecmatrixError

DEFAULT_URL = "https://api.github.com/graphql"
_TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")


@dataclass(frozen=True)
class Endpoint:
    """A GraphQL address that may be trusted with the token."""

    url: str
    token: str = field(repr=False)

    def __post_init__(self) -> None:
        # No message quotes the address or the token: either may hold a secret.
        try:
            parts = urlsplit(self.url)
            well_formed = bool(parts.hostname) and parts.port != 0 and parts.username is None
        except ValueError:
            well_formed = False
        if not well_formed or not re.fullmatch(r"https?://[!-\[\]-~]+", self.url, re.IGNORECASE):
            problem = f"GITHUB_GRAPHQL_URL must look like {DEFAULT_URL}, with no user or password"
            raise ExecmatrixError(problem)
        if not self.is_encrypted and not self.is_loopback:
            problem = "GITHUB_GRAPHQL_URL must use https; plain http is allowed on loopback only"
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
