"""Addresses as people type them."""

from typing import NamedTuple
from urllib.parse import urlsplit

from console.errors import UsageError

__all__ = ["Address", "parse_address", "parse_url"]

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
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


def parse_address(text: str, default_port: int) -> Address:
    """Read `host:port`, a bare host or port, `[::1]:port`, or any of them as a URL."""
    text = text.strip()
    try:
        parts = urlsplit(_with_scheme(text))
        host = parts.hostname or LOOPBACK
        if not text or not text.isprintable() or " " in text:
            raise ValueError("it is empty or holds a space or a control character")
        host.encode("idna")
        return Address(host, default_port if parts.port is None else parts.port)
    except ValueError as error:
        shown = without_credentials(text)
        raise UsageError(f"{shown!r} is not an address ({error}); write host:port") from None


def parse_url(text: str, default_port: int) -> str:
    """An HTTP base URL with no trailing slash. `default_port` is for one typed with no scheme."""
    address = parse_address(text, default_port)
    parts = urlsplit(_with_scheme(text.strip()))
    if parts.scheme not in ("http", "https"):
        raise UsageError(f"the URL must start with http:// or https://, not {parts.scheme}://")
    place = str(address)
    if "://" in text and parts.port is None:
        place = place.rpartition(":")[0]
    login = parts.netloc[: parts.netloc.rfind("@") + 1]
    return f"{parts.scheme}://{login}{place}{parts.path.rstrip('/')}"


def without_credentials(url: str) -> str:
    """The form of a URL that may be shown and recorded."""
    scheme, mark, _ = url.partition("://")
    if "@" not in url:
        return url
    return (scheme + mark if mark else "") + url.rpartition("@")[2]
