"""An event loop that skips its waits. Sockets are real, and a whole game takes only its work."""

import asyncio
import functools
import selectors
import socket
from types import SimpleNamespace
from unittest import mock

_TURN_SECONDS = 1e-5
_LONGEST_SECONDS = 3600


class _Selector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert self.now < _LONGEST_SECONDS, "the test never ended"
        # With no timer to skip to, only a socket can end the wait.
        events = super().select(5 if timeout is None else 0)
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
