"""An event loop that skips its waits. Sockets are real, and a whole game takes only its work."""

import asyncio
import functools
import selectors
import socket
import sys
from types import SimpleNamespace
from unittest import mock

from tests.platforms import WINE

_TURN_SECONDS = 1e-5
_LONGEST_SECONDS = 3600
_DELIVERS_AT_ONCE = sys.platform == "linux" or WINE


@functools.cache
def _own_connection():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return socket.create_connection(listener.getsockname()), listener.accept()[0]


def _wait_for_delivery():
    """Loopback keeps order: once these bytes are through, so is a line or a handshake."""
    near, far = _own_connection()
    for sender, receiver in ((near, far), (far, near), (near, far), (far, near)):
        sender.send(b".")
        receiver.recv(1)


class _Selector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert self.now < _LONGEST_SECONDS, "the test never ended"
        # With no timer to skip to, only a socket can end the wait.
        events = super().select(5 if timeout is None else 0)
        if not events and timeout and not _DELIVERS_AT_ONCE:
            _wait_for_delivery()
            events = super().select(0)
        assert events or timeout is not None, "everybody waits for somebody else"
        self.now += _TURN_SECONDS if events else timeout
        return events


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Selector()
        super().__init__(self._clock)
        # Timers come this much early, which on Windows would be 16 ms.
        self._clock_resolution = 1e-9

    def _make_socket_transport(self, sock, *arguments, **named):
        # On Windows asyncio leaves Nagle's algorithm on, and a line held back is late by hours.
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return super()._make_socket_transport(sock, *arguments, **named)

    def time(self):
        return self._clock.now


def hurried(test):
    """Runs an async test, whose servers are all in this process, on that loop."""

    @functools.wraps(test)
    def run(*arguments, **named):
        with asyncio.Runner(loop_factory=_Loop) as runner:
            clock = SimpleNamespace(perf_counter=runner.get_loop().time)
            # On the real clock, a busy machine would cut the same bytes into other slices.
            with (
                mock.patch("console.wire.journal.time", clock),
                mock.patch("console.wire.lines.time", clock),
            ):
                runner.run(test(*arguments, **named))

    return run
