"""`tap mythril`: runs the game on stdio, and serves it to one TCP client at a time."""

import argparse
import asyncio
from collections.abc import Callable
from typing import Any

from console.errors import LinkError, UsageError
from console.mythril.config import Config, game_name, load_config
from console.mythril.options import LAUNCH
from console.mythril.protocol import MAX_LINE
from console.mythril.transports import SYSTEM, Stdio
from console.processes.link import ProcessLink
from console.tap.relay import End
from console.tap.server import Tap
from console.wire.address import Address
from console.wire.frame import Direction, Frame
from console.wire.journal import Journal
from console.wire.link import Link
from console.wire.tcp import MAX_UNREAD


def from_flags(args: argparse.Namespace, journal: Journal) -> Tap:
    if args.game_dir and not args.game:
        raise UsageError("--game-dir needs --game")
    options = {option.name: option.default for option in LAUNCH}
    options |= {"game-dir": args.game_dir, "transport": "stdio"}
    config = load_config(args.game or "", options, args.seed)
    if config.attach_to:
        raise UsageError("--game is the command that starts the game; a tap does not attach to one")
    return GameTap(journal, config, args.timeout)


class _GameLink(ProcessLink):
    """The game's process. While it has a client, its lines are frames of that client's link."""

    listener: Callable[[bytes], object] | None = None

    def record(self, direction: Direction, data: bytes, **meta: Any) -> Frame:
        if direction != "rx" or not self.listener:
            return super().record(direction, data, **meta)
        self.listener(data if meta.get("eol") is False else data + b"\n")
        return Frame(0, self.system, self.name, direction)

    def write(self, data: bytes) -> bool:
        """False if the game has stopped reading."""
        assert self._writer
        if not self._writer.is_closing():
            self._writer.write(data)
        return self._writer.get_write_buffer_size() <= MAX_LINE + MAX_UNREAD

    def hold_output(self, held: bool) -> None:
        output = self.transport.get_pipe_transport(1)
        if output and not output.is_closing():
            getattr(output, "pause_reading" if held else "resume_reading")()


class _Game(Stdio):
    link: _GameLink

    def _make_link(self) -> Link:
        return _GameLink(self._journal, SYSTEM, on_frame=self._on_frame)


class _Turn(asyncio.Transport):
    """One client's use of the game, in the place of a socket. The game outlives it."""

    def __init__(self, game: _GameLink, end: End, quiet_seconds: float) -> None:
        super().__init__()
        self._game, self._end, self._quiet_seconds = game, end, quiet_seconds
        self._timer: asyncio.TimerHandle | None = None
        self._mid_line = self._closed = False
        self.finished = asyncio.Event()
        """The client will send no more, so the next may have the game."""
        game.listener = self._on_output
        end.connection_made(self)

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._mid_line = data[-1:] != b"\n"
        if not self._game.write(bytes(data)):
            self._game.close("the game stopped reading", failed=True)

    def can_write_eof(self) -> bool:
        return True

    def write_eof(self) -> None:
        """A client that has only stopped sending still gets its replies, until they cease."""
        self._end_line()
        self.finished.set()
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(self._quiet_seconds, self.close)

    def close(self) -> None:
        if not self._closed:
            self._closed, self._game.listener = True, None
            self._end_line()
            self._game.hold_output(False)
            self.finished.set()
            asyncio.get_running_loop().call_soon(self._end.connection_lost, None)

    def abort(self) -> None:
        self.close()

    def is_closing(self) -> bool:
        return self._closed

    def pause_reading(self) -> None:
        self._game.hold_output(True)

    def resume_reading(self) -> None:
        self._game.hold_output(False)

    def _on_output(self, data: bytes) -> None:
        if self._timer:
            self.write_eof()
        self._end.data_received(data)

    def _end_line(self) -> None:
        # Or the next client's first command would be joined to it.
        if self._mid_line:
            self.write(b"\n")


class GameTap(Tap):
    """The game runs from the start. If it ends, the next client gets a new one."""

    max_line = MAX_LINE

    def __init__(self, journal: Journal, config: Config, timeout: float) -> None:
        super().__init__(journal, SYSTEM, Address("", 0), timeout)
        self.target_name, self._config = game_name(config), config
        self._game: _Game | None = None
        self._turn: _Turn | None = None
        self._queue = asyncio.Lock()

    async def listen(self, address: Address) -> Address:
        async with self._queue:
            bound = await super().listen(address)
            await self._running_game()
        return bound

    def facts(self) -> dict[str, Any]:
        return {"game": True}

    async def dial(self, end: End) -> None:
        try:
            async with asyncio.timeout(self.timeout), self._queue:
                if self._turn:
                    await self._turn.finished.wait()
                    self._turn.close()
                self._turn = _Turn(await self._running_game(), end, self.timeout)
        except TimeoutError:
            raise LinkError(f"another client still had the game after {self.timeout:g} s") from None

    def close(self) -> None:
        super().close()
        if self._game:
            self._game.link.close()

    async def wait_closed(self) -> None:
        if self._game:
            await self._game.close()

    async def _running_game(self) -> _GameLink:
        if not self._game or self._game.link.closed or not self._game.link.pid:
            self._game = _Game(self._config, self.journal, self._on_frame)
            await self._game.open(self._config.start_timeout)
        return self._game.link

    def _on_frame(self, frame: Frame) -> None:
        if frame.kind == "closed" and self._game:
            crashed = frame.meta["failed"]
            text = f"the game crashed: {frame.text}" if crashed else "the game has exited"
            self._game.link.note("ended", text, crashed=crashed)
            if self._turn:
                self._turn.close()
