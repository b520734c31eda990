"""The controller: starts or attaches to a game, runs one command at a time, and watches it."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from console.errors import UsageError
from console.headless.flags import TIMEOUT_SECONDS
from console.mythril import pictures, protocol
from console.mythril.config import Config, starts_program
from console.mythril.connection import GameConnection, GameLost, Result
from console.mythril.conversation import Exchange, Health
from console.mythril.protocol import Command
from console.mythril.window.display import BadGesture
from console.mythril.window.gestures import NEEDS_WINDOW, Drag, Input, KeyPress
from console.wire.journal import Journal

__all__ = ["Command", "Config", "GameLost", "MythrilClient", "Result"]

HEARTBEAT_SECONDS = 3.0
SHUTDOWN_SECONDS = 5.0
WATCH = "watch"
"""The `routine` of a screenshot that only watches for motion, for which a grab will do."""
LATE_PONG_SECONDS = 0.25
LEFT_COMBAT_SECONDS = 1.0
FIRST_FRAME = Command("SCREENSHOT", filename="first-frame.png", inline=True)
IN_COMBAT = "in combat the game drops all but Attack and Defend, so this was not sent"
PAUSED = "a paused game takes no commands, so this was not sent; only its window works"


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

    async def check_alive(self) -> None:
        """Raise `GameLost` unless the game answers, or still draws where it cannot answer.

        In combat without a window, the only sign of life is the answer to a Defend.
        """
        if self.config.window and self.health in ("combat", "paused"):
            async with self._lock:
                await self._connection.await_drawing(self.timeout)
        else:
            probe = protocol.DEFEND if self.health == "combat" else protocol.PING
            await self.send(probe, routine="check")

    async def finish(self) -> None:
        """Stop the game, and raise `GameLost` unless it was alive and shut down cleanly."""
        await self.check_alive()
        async with self._lock:
            await self._connection.stop(min(self.timeout, SHUTDOWN_SECONDS))
        if self.conversation.crashed:
            self._connection.check()

    async def hover(self, click: Command) -> None:
        """Rest the pointer where a click will land, if there is a window. Raises `GameLost`."""
        async with self._lock:
            await self._prepare(click)
            # The click itself will say what is wrong.
            with contextlib.suppress(BadGesture):
                if self._connection.transport and self._connection.transport.display:
                    await self._connection.transport.display.perform(click, press=False)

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
            await self._prepare(command, routine)
            if isinstance(command, Command) and not self._belongs_in_window(command, routine):
                if command.action == "SCREENSHOT":
                    command = self._completed(command, folder)
                return await self._run(command.encode(), command, routine)
            return await self._connection.run_in_window(command, routine, self.timeout)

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
        count, and no echo of a command. Raises `GameLost` if the game stalls or crashes.
        """

        def found() -> tuple[int, str] | None:
            unread = self.conversation.said_after(self._log_read)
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
        usual, name = self.config.screenshot_mode == "inline", pictures.file_name(command.filename)
        if usual if command.inline is None else command.inline:
            return replace(command, filename=name, inline=True)
        if self.config.attach_to:
            # It writes in its own folder, where the plain name may be taken.
            return replace(command, filename=f"quarterdeck-{name}", inline=False)
        path = (folder or pictures.RESULTS).absolute() / name
        # The game would follow a link and replace any file, or fail and leave the last run's.
        pictures.make_room(path, empty=True)
        return replace(command, filename=str(path), inline=False)

    async def _prepare(self, command: Input | None, routine: str = "") -> None:
        """Wait until the game is ready for a command, or raise `GameLost`."""
        connection, conversation = self._connection, self.conversation
        action = command.action if command else ""
        # A caller that was cancelled may have left its command running.
        await connection.await_answer(self.timeout)
        # A stalled game may still be looked at, but is no evidence for a check.
        just_looking = action == "SCREENSHOT" and routine not in ("check", WATCH)
        if self.config.window and self.health == "stalled" and just_looking:
            return
        connection.check()
        by_name = action in ("CLICK_BUTTON", "PING")
        fights = isinstance(command, Command) and command.works_in_combat
        if self.config.window and conversation.combat and by_name and not fights:
            # On a slow machine, the news that a fight has been left may still be on its way.
            await connection.write(protocol.PING.encode(), "check")
            await self.until(lambda: not conversation.combat, LEFT_COMBAT_SECONDS)
        clicks = action in ("CLICK_BUTTON", "CLICK_COORDS", "KEY", "DRAG")
        if clicks and not (self._has_drawn or conversation.picture or conversation.combat):
            # The game answers a PING before its first frame, and a click then garbles a dialog.
            self._has_drawn = True
            await connection.write(FIRST_FRAME.encode(), "first frame")
            await connection.write(protocol.PING.encode())
            await connection.await_answer(self.config.start_timeout)
            connection.check()

    def _belongs_in_window(self, command: Command, routine: str) -> bool:
        deaf = self.health in ("combat", "paused", "stalled")
        in_window = ("CLICK_COORDS", "SCREENSHOT", "WAIT") if deaf else ("CLICK_COORDS",)
        return self.config.window and (command.action in in_window or routine == WATCH)

    async def _run(self, line: bytes, command: Command | None, routine: str = "") -> Result:
        connection, conversation = self._connection, self.conversation
        action, in_combat = command.action if command else "", conversation.combat
        if action == "EXIT" and (in_combat or conversation.paused):
            # It would not hear an EXIT either.
            await self.stop()
            connection.stopping = False
            if conversation.crashed:
                connection.check()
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
        await connection.await_end(exchange, self.timeout)
        if conversation.combat and not in_combat:
            await self.until(lambda: not conversation.combat, LATE_PONG_SECONDS)
        return await self._result_of(exchange)

    async def _result_of(self, exchange: Exchange) -> Result:
        if exchange.error:
            return Result(exchange.lines, exchange.error)
        if exchange.action == "SCREENSHOT":
            try:
                png = await self._connection.picture_of(exchange, self.config.directory)
                return Result(exchange.lines, picture=png)
            except pictures.BadPicture as error:
                self._connection.note("failed", str(error))
                return Result(exchange.lines, str(error))
        # The earlier game answers at once, and waits on the side.
        left = exchange.t + exchange.seconds - self._journal.now()
        if left > 0:
            await self.until(lambda: self.conversation.ended, left)
        return Result(exchange.lines)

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
