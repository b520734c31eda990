"""HTTP headers as a frame holds them: in order, with the values of credentials masked."""

from collections.abc import Iterable

from console.wire.frame import Frame
from console.wire.queries import MASK, mask_text
from widgets.safe import SECRET_KEY

MAX_VALUE = 2000
_OF_ONE_CONNECTION = {
    *("host", "connection", "keep-alive", "upgrade", "expect", "accept-encoding"),
    *("content-length", "transfer-encoding"),
}
_NOT_SECRET = ("sec-websocket-key", "www-authenticate", "access-control-")


def recorded(headers: Iterable[tuple[bytes, bytes]]) -> list[list[str]]:
    """For a frame's `headers`."""
    pairs = ((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers)
    return [
        [name, MASK if _is_secret(name, value) else mask_text(value)[:MAX_VALUE]]
        for name, value in pairs
    ]


def headers_of(frame: Frame) -> list[tuple[str, str]]:
    stored = frame.meta.get("headers")
    pairs = (each for each in stored if isinstance(each, list)) if isinstance(stored, list) else ()
    return [(str(each[0]), str(each[1])) for each in pairs if len(each) == 2]


def header(frame: Frame, name: str) -> str:
    """The value of a header, which is named in lower case; empty if there is none."""
    return next((value for own, value in headers_of(frame) if own.lower() == name), "")


def to_send_again(frame: Frame) -> list[tuple[str, str]]:
    """Those that belong to the message and not to its connection. A mask is never among them."""
    return [
        (name, value)
        for name, value in headers_of(frame)
        if name.lower() not in _OF_ONE_CONNECTION and MASK not in value
        if (name + value).isprintable()
    ]


def _is_secret(name: str, value: str) -> bool:
    if name.lower().startswith(_NOT_SECRET):
        return False
    # A browser's WebSocket can carry a token only as a subprotocol.
    return bool(SECRET_KEY.search(value if name.lower() == "sec-websocket-protocol" else name))
