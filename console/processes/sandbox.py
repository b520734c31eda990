"""Both ends of a sandbox that listens on a port: the console's child, and the child's side."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from console.errors import LinkError, Timeout
from console.headless.session import print_line
from console.processes import stdin
from console.processes.child import own_command
from console.processes.link import ProcessLink
from console.wire.address import Address, parse_address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.lines import MAX_LINE
from console.wire.tcp import os_error_text
from console.wire.waiter import Waiter

BANNER = "listening on "
START_SECONDS = 30
Talk = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class SandboxProcess:
    """A system's sandbox as a child of this process, on a free loopback port."""

    def __init__(self, system: str, *arguments: str) -> None:
        self._argv = own_command("sandbox", system, "--port", "0", "--supervised", *arguments)
        # Starting and steering a sandbox is not the protocol's traffic, so it has its own journal.
        self._link = ProcessLink(Journal(2**14), system, on_frame=self._on_frame)
        self._waiter = Waiter()
        self.addresses: dict[str, Address] = {}
        """Where it listens, by the word that announced each."""

    @property
    def address(self) -> Address:
        return self.addresses.get("listening", Address("", 0))

    @property
    def running(self) -> bool:
        return bool(self.addresses) and not self._link.closed

    async def start(self) -> Address:
        await self._link.start(self._argv)
        return await self.announced("listening")

    async def announced(self, word: str) -> Address:
        """Wait for the line `WORD on HOST:PORT`."""
        if not await self._waiter.until(
            lambda: word in self.addresses or self._link.closed, START_SECONDS
        ):
            raise Timeout(f"the sandbox did not start in {START_SECONDS} s")
        if self._link.closed:
            why = self._link.stderr_tail[-1] if self._link.stderr_tail else self._link.reason
            raise LinkError(f"the sandbox did not start: {why}")
        return self.addresses[word]

    def control(self, line: str) -> None:
        """Send a line to the sandbox's `follow_console` handler."""
        if self.running:
            self._link.send(line.encode())

    async def stop(self) -> None:
        await self._link.stop()

    def _on_frame(self, frame: Frame) -> None:
        if frame.dir == "rx" and (line := re.fullmatch(r"(\w+) on (\S+:\d+)\s*", frame.text)):
            self.addresses[line[1]] = parse_address(line[2], 0)
        self._waiter.notify()


def announce(host: str, port: int, word: str = "listening") -> None:
    """Print a listening sandbox's first line, or with another word a further port's."""
    print_line(f"{word} on {Address(host, port)}")


@contextmanager
def listening(host: str, port: int) -> Iterator[None]:
    """Wrap the call that binds a port, so that its failure is a plain error."""
    try:
        yield
    except OSError as error:
        raise LinkError(f"cannot listen on {Address(host, port)}: {os_error_text(error)}") from None


async def serve_streams(
    stack: ExitStack, host: str, port: int, talk: Talk, word: str | None = "listening"
) -> int:
    """Serve until `stack` closes, and return the port. It is announced unless `word` is None."""
    with listening(host, port):
        server = stack.enter_context(closing(await asyncio.start_server(talk, host, port)))
    bound = Address(*server.sockets[0].getsockname()[:2])
    if word:
        announce(*bound, word)
    return bound.port


async def follow_console(on_line: Callable[[str], None]) -> None:
    """In a sandbox started with `--supervised`: pass on each `SandboxProcess.control` line."""
    async for line in stdin.lines(stdin.chunks(), MAX_LINE):
        on_line(line.decode().strip())
