"""A URL's query: the secrets in it, which go to its server and are shown nowhere."""

import re
from urllib.parse import unquote

from widgets.safe import SECRET_KEY

MASK = "***"
_KEY = re.compile(r"[?&;#]([^?&;#=]*)=")
_PAIR = re.compile(_KEY.pattern + "([^&]+)")
_QUERY_IN_TEXT = re.compile(r'[?#][^\s"<>\\]+')


def mask_url(url: str) -> str:
    """A URL or a path, with `MASK` for the value of each key that looks secret."""

    def masked(pair: re.Match[str]) -> str:
        # A value may be a URL with a secret of its own, and so be encoded twice.
        keys = _KEY.findall(unquote(unquote(pair[0])))
        secret = any(map(SECRET_KEY.search, keys))
        return f"{pair[0][0]}{pair[1]}={MASK}" if secret else pair[0]

    return _PAIR.sub(masked, url)


def mask_text(text: str) -> str:
    """A message that may quote URLs, with each of them masked."""
    return _QUERY_IN_TEXT.sub(lambda query: mask_url(query[0]), text)


def mask_reply(status: int, body: bytes) -> bytes:
    """A reply's body for its frame. The page of a redirect or an error often quotes the URL."""
    return body if status < 300 else mask_text(body.decode("latin-1")).encode("latin-1")


def with_query(path: str, query: str) -> str:
    """`path` with `query` added to its own, less the pairs of which only a mask is left."""
    path, _, own = path.partition("?")
    pairs = [pair for pair in f"{own}&{query}".split("&") if pair and not pair.endswith(f"={MASK}")]
    return f"{path}?{'&'.join(pairs)}" if pairs else path
