"""The controller: starts or attaches to a game, runs one command at a time, and watches it."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from console.errors import LinkError, UsageError
from console.headless.flags import TIMEOUT_SECONDS
from console.mythril import pictures, protocol
from console.mythril.config import Config, starts_program
from console.mythril.connection import GameConnection, GameLost
from console.mythril.conversation import Exchange, Health
from console.mythril.protocol import Command
from console.mythril.window.display import BadGesture, Display
from console.mythril.window.gestures import NEEDS_WINDOW, Drag, Input, KeyPress
from console.wire.journal import Journal

__all__ = ["Command", "Config", "GameLost", "MythrilClient", "Result"]

HEARTBEAT_SECONDS = 3.0
LATE_PICTURE_SECONDS = 1.0
LATE_PONG_SECONDS = 0.25
FIRST_FRAME = Command("SCREENSHOT", filename="first-frame.png", inline=True)
IN_COMBAT = "in combat the game drops all but Attack and Defend, so this was not sent"
PAUSED = "a paused game takes no commands, so this was not sent; only its window works"


class Result(NamedTuple):
    """How one command went."""

    lines: Sequence[str] = ()
    """What the game said, without image data or our own PONG."""
    error: str = ""
    picture: bytes | None = None
    """A screenshot, as a PNG file that is known to decode."""

    @property
    def ok(self) -> bool:
        return not self.error


class MythrilClient:
    """A controller for one game.

    `async with MythrilClient(config) as game:` starts the game, and ends it whatever happens.
    A command that the game refuses gives a `Result` that is not `ok`. One that it must not be
    sent raises `UsageError`, and a game that stalls or goes raises `GameLost`.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        journal: Journal | None = None,
    ) -> None:
        """Control the game of `config`, or the sandbox. A reply may take `timeout` seconds."""
        self.config = config or Config()
        self.timeout = timeout
        self._journal = journal or Journal(2**16)
        self._connection = GameConnection(self._journal)
        self.conversation = self._connection.conversation
        self._heartbeat: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()
        self._log_read = -1
        self._has_drawn = False

    async def __aenter__(self) -> Self:
        await self.restart()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @property
    def health(self) -> Health:
        """One of starting, ready, busy, waiting, combat, paused, stalled, crashed and ended."""
        return self.conversation.health

    @property
    def problem(self) -> str:
        """Why the game takes no commands, unless that is because we are stopping it."""
        if self._connection.stopping:
            return self._connection.start_failure
        return self.conversation.ended or self.conversation.stalled

    async def restart(self) -> None:
        """Stop any game, start one or attach again, and wait for its first PONG.

        Raises `LinkError` if it cannot be started or reached, or does not answer.
        """
        await self.stop()
        try:
            async with self._lock:
                self.skip_log()
                self._has_drawn = not starts_program(self.config)
                await self._connection.start(self.config, self.timeout)
        except BaseException as error:
            await self.stop()
            self._connection.start_failure = str(error) or "the start was cut short"
            self._connection.waiter.notify()
            raise
        self._heartbeat = asyncio.create_task(self._send_heartbeats())

    async def stop(self) -> None:
        """End the game, by EXIT and then by signal. One that we attached to is left running."""
        if self._heartbeat:
            self._heartbeat.cancel()
        await self._connection.stop()

    async def click(self, label: str) -> Result:
        """Click the button with exactly this label. Returns and raises as `send` does."""
        return await self.send(Command("CLICK_BUTTON", label))

    async def click_at(self, x: int, y: int) -> Result:
        """Click a pixel, counted from the top left. Returns and raises as `send` does."""
        return await self.send(Command("CLICK_COORDS", x=x, y=y))

    async def press_key(self, name: str) -> Result:
        """Press a key, such as `Escape` or `ctrl+a`, in the window. Otherwise as `send`."""
        return await self.send(KeyPress(name))

    async def drag(self, start: tuple[int, int], end: tuple[int, int]) -> Result:
        """Drag from one pixel of the window to another. Returns and raises as `send` does."""
        return await self.send(Drag(start, end))

    async def wait(self, seconds: float) -> Result:
        """Let the game run for `seconds`. Returns after that, and raises as `send` does."""
        return await self.send(Command("WAIT", seconds=seconds))

    async def screenshot(self) -> Result:
        """Take a screenshot, returned as the result's `picture`. Raises as `send` does."""
        return await self.send(protocol.SCREENSHOT)

    async def ping(self) -> Result:
        """Check that the game answers. Returns and raises as `send` does."""
        return await self.send(protocol.PING)

    async def exit(self) -> Result:
        """Ask the game to end, and wait until it has. Returns and raises as `send` does."""
        return await self.send(protocol.EXIT)

    async def send(
        self, command: Input, *, folder: Path | None = None, routine: str = ""
    ) -> Result:
        """Run a command, and return what the game said. A refusal is a result that is not `ok`.

        `folder`, by default `mythril-results`, is where a game of ours may write a screenshot.
        `routine` says why a command is sent unasked. Raises `GameLost` if the game stalls or goes,
        and `UsageError` for a key or a drag without `Config(window=True)`.
        """
        if not (isinstance(command, Command) or self.config.window):
            raise UsageError(f"{command.action} {NEEDS_WINDOW}")
        async with self._lock:
            await self._prepare(command)
            if isinstance(command, Command) and not self._belongs_in_window(command):
                if command.action == "SCREENSHOT":
                    command = self._completed(command, folder)
                return await self._run(command.encode(), command, routine)
            return await self._run_in_window(command, routine)

    async def send_raw(self, line: bytes) -> Result:
        """Send a line that may be no valid command, and return what the game said.

        Raises `UsageError` for a line that would jam the game, and `GameLost` as `send` does.
        """
        try:
            command = protocol.parse_command(line)
        except UsageError as error:
            if isinstance(error, protocol.WouldJam) or len(line) > protocol.MAX_COMMAND:
                raise
            if b"\n" in line or b"\r" in line:
                raise UsageError("a line break cannot be sent inside a line") from None
            async with self._lock:
                await self._prepare(None)
                return await self._run(line, None)
        return await self.send(command)

    async def expect(self, text: str, seconds: float) -> str | None:
        """Wait up to `seconds` for a line of the game's that holds `text`; return it, or None.

        A number at either end of `text` must match whole. Only lines after the last one found
        count. Raises `GameLost` if the game stalls or crashes.
        """

        def found() -> tuple[int, str] | None:
            said = (entry for entry in self.conversation.log if entry.kind in ("reply", "refusal"))
            unread = (entry for entry in said if entry.seq > self._log_read)
            matches = (entry for entry in unread if any(protocol.find_whole(text, entry.text)))
            return next(((entry.seq, entry.text) for entry in matches), None)

        await self.until(lambda: found() or self.conversation.ended, seconds)
        self._log_read, line = found() or (self._log_read, None)
        if line is None and self.health in ("stalled", "crashed"):
            self._connection.check()
        return line

    def skip_log(self) -> None:
        """Make `expect` pass over all that has been said so far."""
        self._log_read = self._journal.end - 1

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for `condition()`, tried whenever the game speaks. False if `seconds` run out."""
        return await self._connection.waiter.until(condition, seconds)

    def _completed(self, command: Command, folder: Path | None) -> Command:
        """A SCREENSHOT with its mode and a file name. The earlier game writes where that points."""
        inline = command.inline
        if inline is None:
            inline = self.config.screenshot_mode == "inline"
        name = pictures.file_name(command.filename)
        if not inline and not self.config.attach_to:
            path = (folder or pictures.RESULTS).absolute() / name
            # The game would follow a link, and replace any file.
            pictures.make_room(path)
            name = str(path)
        return replace(command, filename=name, inline=inline)

    async def _prepare(self, command: Input | None) -> None:
        """Wait until the game is ready for a command, or raise `GameLost`."""
        connection, conversation = self._connection, self.conversation
        action = command.action if command else ""
        # A caller that was cancelled may have left its command running.
        await connection.await_answer(self.timeout)
        if self.config.window and self.health == "stalled" and action == "SCREENSHOT":
            return
        connection.check()
        clicks = action in ("CLICK_BUTTON", "CLICK_COORDS", "KEY", "DRAG")
        if clicks and not (self._has_drawn or conversation.picture or conversation.combat):
            # The game answers a PING before its first frame, and a click then garbles a dialog.
            self._has_drawn = True
            await connection.write(FIRST_FRAME.encode(), "first frame")
            await connection.write(protocol.PING.encode())
            await connection.await_answer(self.config.start_timeout)
            connection.check()

    def _belongs_in_window(self, command: Command) -> bool:
        deaf = self.health in ("combat", "paused", "stalled")
        return self.config.window and (
            command.action == "CLICK_COORDS" or (deaf and command.action in ("SCREENSHOT", "WAIT"))
        )

    async def _run(self, line: bytes, command: Command | None, routine: str = "") -> Result:
        connection, conversation = self._connection, self.conversation
        action, in_combat = command.action if command else "", conversation.combat
        if action == "EXIT" and (in_combat or conversation.paused):
            # It would not hear an EXIT either.
            await self.stop()
            connection.stopping = False
            return Result()
        if conversation.paused or (in_combat and not (command and command.works_in_combat)):
            why = PAUSED if conversation.paused else IN_COMBAT
            connection.note("failed", why, unsent=True)
            return Result(error=why)
        await connection.write(line, routine)
        exchange = conversation.exchange
        assert exchange
        if action not in ("PING", "EXIT") and not in_combat:
            await connection.write(protocol.PING.encode())
        await self._await_end(exchange)
        if conversation.combat and not in_combat:
            await self.until(lambda: not conversation.combat, LATE_PONG_SECONDS)
        return await self._result_of(exchange)

    async def _run_in_window(self, step: Input, routine: str) -> Result:
        connection, conversation = self._connection, self.conversation
        assert connection.transport and connection.transport.display
        facts = {"routine": routine} if routine else {}
        connection.note("input", json.dumps(step.as_json()), **facts)
        exchange = conversation.exchange
        assert exchange
        try:
            picture = await self._use_display(connection.transport.display, step, exchange)
        except GameLost:
            raise
        except (BadGesture, LinkError) as error:
            if isinstance(error, LinkError) or conversation.ended:
                await connection.check_soon()
                raise
            connection.note("failed", str(error), unsent=True)
            return Result(error=str(error))
        finally:
            if not conversation.ended:
                connection.note("input-done", "")
        if conversation.crashed or (conversation.ended and exchange.error):
            connection.check(exchange.lines)
        return Result(exchange.lines, picture=picture)

    async def _use_display(self, display: Display, step: Input, exchange: Exchange) -> bytes | None:
        connection, conversation = self._connection, self.conversation
        if step.action == "SCREENSHOT":
            await display.frames(2)
            png = await display.grab()
            assert connection.transport
            connection.transport.link.record("note", png, kind="picture")
            return png
        if step.action == "WAIT":
            await self.until(lambda: conversation.ended, exchange.seconds)
            return None
        await display.perform(step)
        if conversation.ended or conversation.paused:
            return None
        # Its PONG shows that the game has survived, or that a fight has been left.
        await connection.write(protocol.PING.encode(), "check")
        if conversation.combat:
            await display.frames(5)
        else:
            await self._await_end(exchange)
        return None

    async def _await_end(self, exchange: Exchange) -> None:
        await self._connection.await_answer(self.timeout)
        ended = self.conversation.ended
        if self.conversation.stalled or (ended and exchange.error == ended):
            self._connection.check(exchange.lines)

    async def _result_of(self, exchange: Exchange) -> Result:
        if exchange.error:
            return Result(exchange.lines, exchange.error)
        if exchange.action == "SCREENSHOT":
            try:
                return Result(exchange.lines, picture=await self._picture(exchange))
            except pictures.BadPicture as error:
                self._connection.note("failed", str(error))
                return Result(exchange.lines, str(error))
        # The earlier game answers at once, and waits on the side.
        left = exchange.t + exchange.seconds - self._journal.now()
        if left > 0:
            await self.until(lambda: self.conversation.ended, left)
        return Result(exchange.lines)

    async def _picture(self, exchange: Exchange) -> bytes:
        await self.until(lambda: exchange.picture, min(self.timeout, LATE_PICTURE_SECONDS))
        if exchange.picture is None:
            raise pictures.BadPicture("the game took the command but sent no screenshot")
        if exchange.picture.kind == "picture":
            return await pictures.off_loop(pictures.checked_png, exchange.picture.content)
        named = exchange.picture.content.decode()
        path = await pictures.off_loop(pictures.named_file, named, self.config.directory)
        png = await pictures.off_loop(pictures.read_png, path)
        assert self._connection.transport
        self._connection.transport.link.record("note", png, kind="picture", path=str(path))
        return png

    async def _send_heartbeats(self) -> None:
        conversation = self.conversation
        while not conversation.ended:
            exchange = conversation.exchange
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if conversation.exchange is not exchange or self._lock.locked() or conversation.paused:
                continue
            with contextlib.suppress(GameLost):
                if conversation.combat:
                    # It is dropped, unless somebody has left the fight in the game's window.
                    await self._connection.write(protocol.PING.encode(), "heartbeat")
                else:
                    await self.send(protocol.PING, routine="heartbeat")
