"""Addresses as people type them."""

import re
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from console.errors import UsageError
from console.wire.queries import MASK, mask_url

__all__ = ["Address", "parse_address", "parse_url"]

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    """A host and a port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _with_scheme(text: str) -> str:
    if text.isdecimal():
        return f"http://:{text}"
    if "://" in text:
        return text
    bare_ipv6 = text.count(":") > 1 and not {"[", "@"} & set(text)
    return f"http://[{text}]" if bare_ipv6 else f"http://{text}"


def _split(text: str) -> tuple[SplitResult, int | None]:
    """A URL's parts and port. A `ValueError` quotes none of the text, which may be a password."""
    try:
        parts = urlsplit(_with_scheme(text))
    except ValueError:
        raise ValueError("its host cannot be read") from None
    # What follows the host holds an `@`: the likely cause is a password that ended the host early.
    if re.search("[^/]@", parts.path) or "@" in parts.query + parts.fragment:
        raise ValueError("write / ? # in a password as %2F %3F %23, and @ in a path as %40")
    try:
        return parts, parts.port
    except ValueError:
        raise ValueError("its port is not a number from 0 to 65535") from None


def parse_address(text: str, default_port: int) -> Address:
    """Read `host:port`, a bare host or port, `[::1]:port`, or any of them as a URL.

    Raises `UsageError`, which shows no password.
    """
    text = text.strip()
    try:
        if not text or not text.isprintable() or " " in text:
            raise ValueError("it is empty or holds a space or a control character")
        parts, port = _split(text)
        host = parts.hostname or LOOPBACK
        host.encode("idna")
        return Address(host, default_port if port is None else port)
    except ValueError as error:
        shown = without_credentials(text)
        raise UsageError(f"{shown!r} is not an address ({error}); write host:port") from None


def parse_url(text: str, default_port: int) -> str:
    """An HTTP base URL with no trailing slash. `default_port` is for one typed with no scheme.

    A query is kept. Raises `UsageError`, which shows no password.
    """
    address = parse_address(text, default_port)
    parts, port = _split(text.strip())
    if parts.scheme not in ("http", "https"):
        raise UsageError(f"the URL must start with http:// or https://, not {parts.scheme}://")
    place = str(address)
    if "://" in text and port is None:
        place = place.rpartition(":")[0]
    query = f"?{parts.query}" if parts.query else ""
    return f"{parts.scheme}://{_login(parts)}{place}{parts.path.rstrip('/')}{query}"


def _login(parts: SplitResult) -> str:
    return parts.netloc[: parts.netloc.rfind("@") + 1]


def without_credentials(url: str) -> str:
    """The form of an address that may be shown and recorded: no login, and its secrets masked.

    Of one that cannot be read, everything up to the last `@` is left out.
    """
    if "@" not in url:
        return mask_url(url)
    try:
        return mask_url(url.replace(_login(_split(url)[0]), "", 1))
    except ValueError:
        scheme = re.match(r"\s*(https?|wss?|tcp)://", url, re.IGNORECASE)
        in_a_secret = mask_url(url).count("@") < url.count("@")
        rest = MASK if in_a_secret else mask_url(url.rpartition("@")[2])
        return (scheme[0] if scheme else "") + rest
