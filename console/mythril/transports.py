"""The ways to reach a game, behind one interface: stdio, TCP, a named pipe and direct calls."""

import asyncio
import contextlib
import os
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from console.errors import LinkError, Timeout, UsageError
from console.mythril.config import DEFAULT_PORT, Config, pipe_path
from console.mythril.protocol import MAX_LINE
from console.mythril.window.display import Display
from console.platforms import native
from console.processes.child import own_command, split_command
from console.processes.link import ProcessLink
from console.processes.sandbox import BANNER
from console.wire.address import LOOPBACK, Address
from console.wire.frame import Direction, Frame
from console.wire.journal import Journal
from console.wire.link import Link, OnFrame
from console.wire.tcp import LineLink

SYSTEM = "mythril"
SANDBOX_GAME = "console.mythril.sandbox.game:Game"
RETRY_SECONDS = 0.05
# A process that dies closes its socket first, and its exit status says more.
EXIT_STATUS_SECONDS = 1.0
_BANNER = re.compile(re.escape(f"{BANNER}{LOOPBACK}:").encode() + rb"(\d{1,5})\r?")


class Transport:
    """A route to a game. Every line, in either direction, reaches `on_frame` as a frame."""

    launched = True
    """The game is ours to end. False for one that we attached to."""
    link: Link
    """The link that closes when the game has gone."""
    display: Display | None = None

    def __init__(self, config: Config, journal: Journal, on_frame: OnFrame) -> None:
        self._config = config
        self._journal = journal
        self._pass_on = on_frame
        self.link = self._make_link()

    async def open(self, timeout: float) -> None:
        raise NotImplementedError

    def send(self, line: bytes, **meta: Any) -> None:
        raise NotImplementedError

    async def close(self) -> None:
        """End the link, and any process, without asking the game."""
        raise NotImplementedError

    def stderr(self) -> list[str]:
        return []

    def _make_link(self) -> Link:
        raise NotImplementedError


class Stdio(Transport):
    link: ProcessLink

    async def open(self, timeout: float) -> None:
        config = self._config
        seed = [] if config.seed is None else [f"--seed={config.seed}"]
        if config.game:
            argv = split_command(config.game)
            # A program's path means what it meant where it was typed, wherever the game then runs.
            program = Path(os.path.expanduser(argv[0]))  # noqa: PTH111
            if Path(argv[0]).name != argv[0] and program.exists():
                argv[0] = str(program.absolute())
        else:
            argv = own_command("sandbox", SYSTEM, *seed, *self._sandbox_flags())
        env = None
        facts: dict[str, Any] = {"window": True} if config.window else {}
        if config.window:
            self.display = Display()
            env = await self.display.open(timeout)
        await self.link.start(
            [*argv, "--transport", config.transport],
            cwd=config.directory,
            env=env,
            max_line=MAX_LINE,
            game=True,
            launched=True,
            **facts,
        )

    def send(self, line: bytes, **meta: Any) -> None:
        self.link.send(line, **meta)

    async def close(self) -> None:
        try:
            await self.link.stop()
        finally:
            if self.display:
                await self.display.close()

    def stderr(self) -> list[str]:
        return list(self.link.stderr_tail)

    def _make_link(self) -> Link:
        return ProcessLink(self._journal, SYSTEM, on_frame=self._on_frame)

    def _sandbox_flags(self) -> list[str]:
        return []

    def _on_frame(self, frame: Frame) -> None:
        self._pass_on(frame)


class _RetriedLink(LineLink):
    """A link that is tried until the game listens, and so records no refusals."""

    def record(self, direction: Direction, data: bytes, **meta: Any) -> Frame:
        if meta.get("kind") == "unreachable":
            return Frame(0, self.system, self.name, direction)
        return super().record(direction, data, **meta)


class LaunchedSocket(Stdio):
    """A game of ours that listens on a port or pipe. Replies may come there or on its stdout."""

    _socket: LineLink | None = None
    _place: Address | Path | None = None

    async def open(self, timeout: float) -> None:
        config = self._config
        if config.transport == "pipe":
            own = "" if config.game else f"quarterdeck-{os.getpid()}-{id(self):x}"
            self._place = pipe_path(config.pipe_name or own)
        elif config.game or config.tcp_port:
            self._place = Address(LOOPBACK, config.tcp_port or DEFAULT_PORT)
        await super().open(timeout)
        socket = _RetriedLink(self._journal, SYSTEM, f"{SYSTEM}-socket", self._received_on_socket)
        deadline = self._journal.now() + timeout
        while not self.link.closed:
            if self._place:
                with contextlib.suppress(LinkError):
                    await socket.connect(self._place, timeout, max_line=MAX_LINE)
                    self._socket = socket
                    return
            if self._journal.now() > deadline:
                raise Timeout(
                    f"the game did not listen on {self._place or 'a port'} in {timeout:g} s; "
                    "unless it is changed, the real game hears only stdio"
                )
            await asyncio.sleep(RETRY_SECONDS)

    def send(self, line: bytes, **meta: Any) -> None:
        if self._socket is None:
            raise LinkError(self.link.reason)
        self._socket.send(line, **meta)

    async def close(self) -> None:
        await super().close()
        if self._socket:
            self._socket.close()
            if isinstance(self._place, Path):
                # .NET leaves its socket behind.
                native.remove_pipe(self._place)

    def _sandbox_flags(self) -> list[str]:
        if isinstance(self._place, Path):
            return [f"--pipe={self._place}"]
        return [f"--port={self._config.tcp_port}"]

    def _on_frame(self, frame: Frame) -> None:
        # The sandbox says which port it took.
        if not self._socket and frame.dir == "rx" and (port := _BANNER.fullmatch(frame.data)):
            self._place = Address(LOOPBACK, min(int(port[1]), 65535))
        self._pass_on(frame)

    def _received_on_socket(self, frame: Frame) -> None:
        if frame.kind == "closed" and not self.link.closed:
            reason = frame.text
            asyncio.get_running_loop().call_later(
                EXIT_STATUS_SECONDS, lambda: self.link.close(reason, failed=True)
            )
        self._pass_on(frame)


class Attached(Transport):
    launched = False
    link: LineLink

    async def open(self, timeout: float) -> None:
        place = self._config.attach_to
        assert place
        await self.link.connect(place, timeout, max_line=MAX_LINE, game=True)

    def send(self, line: bytes, **meta: Any) -> None:
        self.link.send(line, **meta)

    async def close(self) -> None:
        self.link.close()

    def _make_link(self) -> Link:
        return LineLink(self._journal, SYSTEM, on_frame=self._pass_on)


class DirectGame(Protocol):
    """A game in this process."""

    async def handle(self, line: bytes, say: Callable[[bytes], object]) -> bool:
        """Run one command, giving each reply line to `say`. False once the game has exited."""


class Direct(Transport):
    _playing: asyncio.Task[None] | None = None

    async def open(self, timeout: float) -> None:
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        name = self._config.game or SANDBOX_GAME
        try:
            make = await asyncio.to_thread(pkgutil.resolve_name, name)
            game = make() if self._config.game else make(self._config.seed)
        except Exception as error:
            raise UsageError(f"cannot make a game from {name!r} (module:name): {error}") from None
        self.link.mark_connected(name, game=True, launched=True)
        self._playing = asyncio.create_task(self._play(game))

    def send(self, line: bytes, **meta: Any) -> None:
        self.link.record("tx", line, **meta)
        self._lines.put_nowait(line)

    async def close(self) -> None:
        if self._playing:
            self._playing.cancel()
            self.link.mark_closed("stopped by us", failed=False)

    def _make_link(self) -> Link:
        return Link(self._journal, SYSTEM, f"{SYSTEM}-direct", self._pass_on)

    async def _play(self, game: DirectGame) -> None:
        try:
            while await game.handle(await self._lines.get(), self._say):
                pass
        except Exception as error:
            self.link.mark_closed(f"it raised {error!r}", failed=True)
        self.link.mark_closed("it has exited", failed=False)

    def _say(self, line: bytes) -> None:
        self.link.record("rx", line)


def transport_for(config: Config, journal: Journal, on_frame: OnFrame) -> Transport:
    kinds: dict[str, type[Transport]] = {"stdio": Stdio, "direct": Direct}
    kind = Attached if config.attach_to else kinds.get(config.transport, LaunchedSocket)
    return kind(config, journal, on_frame)
