"""The controller: starts or attaches to a game, runs one command at a time, and watches it."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from console.cli_flags import TIMEOUT_SECONDS
from console.errors import LinkError, UsageError
from console.mythril import pictures, protocol
from console.mythril.config import Config
from console.mythril.conversation import Conversation, Exchange, Health
from console.mythril.protocol import Command
from console.mythril.transports import Transport, transport_for
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.waiter import Waiter

__all__ = ["Client", "Command", "Config", "GameLost", "MythrilClient", "Result"]

HEARTBEAT_SECONDS = 3.0
EXIT_SECONDS = 1.5
LATE_PICTURE_SECONDS = 1.0
LATE_PONG_SECONDS = 0.25
CUT_SHORT = "the game was stopped first"
IN_COMBAT = "in combat the game drops all but Attack and Defend, so this was not sent"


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


class GameLost(LinkError):
    """The game has stalled, crashed or exited. `lines` is what the last command had heard."""

    def __init__(self, message: str, lines: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.lines = lines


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
        self._conversation = Conversation()
        self._transport: Transport | None = None
        self._heartbeat: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()
        self._waiter = Waiter()
        self._log_read = -1
        self._stopping = False
        self._start_failure = ""

    async def __aenter__(self) -> Self:
        await self.restart()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @property
    def health(self) -> Health:
        """One of starting, ready, busy, waiting, combat, stalled, crashed and ended."""
        return self._conversation.health

    @property
    def problem(self) -> str:
        """Why the game takes no commands, unless that is because we are stopping it."""
        return (
            self._start_failure
            if self._stopping
            else self._conversation.ended or self._conversation.stalled
        )

    async def restart(self) -> None:
        """Stop any game, start one or attach again, and wait for its first PONG.

        Raises `LinkError` if it cannot be started or reached, or does not answer.
        """
        await self.stop()
        try:
            async with self._lock:
                await self._start()
        except BaseException as error:
            await self.stop()
            self._start_failure = str(error) or "the start was cut short"
            self._waiter.notify()
            raise
        self._heartbeat = asyncio.create_task(self._send_heartbeats())

    async def stop(self) -> None:
        """End the game, by EXIT and then by signal. One that we attached to is left running."""
        transport, self._stopping = self._transport, True
        if self._heartbeat:
            self._heartbeat.cancel()
        if transport is None:
            return
        try:
            if transport.launched and self.health in ("ready", "busy"):
                if self.health == "busy":
                    self._note("failed", CUT_SHORT)
                with contextlib.suppress(LinkError):
                    transport.send(protocol.EXIT.encode(), routine="stopping")
                    await self.until(lambda: self._conversation.ended, EXIT_SECONDS)
        finally:
            await transport.close()

    async def click(self, label: str) -> Result:
        """Click the button with exactly this label. Returns and raises as `send` does."""
        return await self.send(Command("CLICK_BUTTON", label))

    async def click_at(self, x: int, y: int) -> Result:
        """Click a pixel, counted from the top left. Returns and raises as `send` does."""
        return await self.send(Command("CLICK_COORDS", x=x, y=y))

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
        self, command: Command, *, folder: Path | None = None, routine: str = ""
    ) -> Result:
        """Run a command, and return what the game said. A refusal is a result that is not `ok`.

        `folder` is where a game of ours may write a screenshot's file. `routine` says in a word
        why a command is sent that nobody asked for. Raises `GameLost` if the game stalls or goes.
        """
        if command.action == "SCREENSHOT":
            command = self._completed(command, folder)
        return await self._run(command.encode(), command, routine)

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
            return await self._run(line, None)
        return await self.send(command)

    async def expect(self, text: str, seconds: float) -> str | None:
        """Wait up to `seconds` for a line of the game's that holds `text`; return it, or None.

        Only lines after the last one found count. Raises `GameLost` if the game stalls or crashes.
        """

        def found() -> tuple[int, str] | None:
            said = (entry for entry in self._conversation.log if entry.kind in ("reply", "refusal"))
            matches = (entry for entry in said if entry.seq > self._log_read and text in entry.text)
            return next(((entry.seq, entry.text) for entry in matches), None)

        await self.until(lambda: found() or self._conversation.ended, seconds)
        self._log_read, line = found() or (self._log_read, None)
        if line is None and self.health in ("stalled", "crashed"):
            self._check()
        return line

    def skip_log(self) -> None:
        """Make `expect` pass over all that has been said so far."""
        self._log_read = self._journal.end - 1

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for `condition()`, tried whenever the game speaks. False if `seconds` run out."""
        return await self._waiter.until(condition, seconds)

    async def _start(self) -> None:
        conversation = self._conversation
        transport = self._transport = transport_for(self.config, self._journal, self._received)
        seconds_allowed = self.config.start_timeout if transport.launched else self.timeout
        conversation.on_start()
        self.skip_log()
        self._stopping, self._start_failure = False, ""
        await transport.open(seconds_allowed)
        with contextlib.suppress(LinkError):
            transport.send(protocol.PING.encode(), routine="greeting")
        if not await self.until(
            lambda: conversation.answers_on or conversation.ended, seconds_allowed
        ):
            advice = " of starting; --start-timeout allows longer" if transport.launched else ""
            self._note("stalled", f"the game did not answer within {seconds_allowed:g} s{advice}")
        self._check()

    def _completed(self, command: Command, folder: Path | None) -> Command:
        """The earlier game needs a file name, and writes wherever that points."""
        inline = command.inline
        if inline is None:
            inline = self.config.screenshot_mode == "inline"
        name = pictures.file_name(command.filename)
        if folder and not inline and not self.config.attach_to:
            name = str(folder.absolute() / name)
        return replace(command, filename=name, inline=inline)

    async def _run(self, line: bytes, command: Command | None, routine: str = "") -> Result:
        conversation, action = self._conversation, command.action if command else ""
        async with self._lock:
            # A caller that was cancelled may have left its command running.
            await self._await_answer()
            self._check()
            in_combat = conversation.combat
            if in_combat and action == "EXIT":
                # It would drop an EXIT too.
                await self.stop()
                self._stopping = False
                return Result()
            if in_combat and not (command and command.works_in_combat):
                self._note("failed", IN_COMBAT)
                return Result(error=IN_COMBAT)
            await self._write(line, routine)
            exchange = conversation.exchange
            assert exchange
            if action not in ("PING", "EXIT") and not in_combat:
                await self._write(protocol.PING.encode())
            await self._await_answer()
            if conversation.stalled or (
                conversation.ended and exchange.error and exchange.error == conversation.ended
            ):
                self._check(exchange.lines)
            if conversation.combat and not in_combat:
                await self.until(lambda: not conversation.combat, LATE_PONG_SECONDS)
            return await self._result_of(exchange)

    async def _write(self, line: bytes, routine: str = "") -> None:
        assert self._transport
        meta = {"routine": routine} if routine else {}
        try:
            self._transport.send(line, **meta)
        except LinkError as error:
            # If it is dying, its exit status will say more.
            await self.until(lambda: self._conversation.ended, EXIT_SECONDS)
            self._check()
            raise GameLost(f"the game takes no input: {error}") from None

    async def _await_answer(self) -> None:
        exchange = self._conversation.exchange
        if exchange is None or exchange.done:
            return
        left = exchange.t + exchange.seconds + self.timeout - self._journal.now()
        if not await self.until(lambda: exchange.done, left):
            last = self._conversation.last_change
            cause = last if exchange.action == "PING" and last else exchange.title
            self._note(
                "stalled", f"the game stalled after {cause}: no answer in {self.timeout:g} s"
            )

    async def _result_of(self, exchange: Exchange) -> Result:
        if exchange.error:
            return Result(exchange.lines, exchange.error)
        if exchange.action == "SCREENSHOT":
            try:
                return Result(exchange.lines, picture=await self._picture(exchange))
            except pictures.BadPicture as error:
                self._note("failed", str(error))
                return Result(exchange.lines, str(error))
        # The earlier game answers at once, and waits on the side.
        if (left := exchange.t + exchange.seconds - self._journal.now()) > 0:
            await self.until(lambda: self._conversation.ended, left)
        return Result(exchange.lines)

    async def _picture(self, exchange: Exchange) -> bytes:
        await self.until(lambda: exchange.picture, min(self.timeout, LATE_PICTURE_SECONDS))
        if exchange.picture is None:
            raise pictures.BadPicture("the game took the command but sent no screenshot")
        if exchange.picture.kind == "picture":
            return await pictures.off_loop(pictures.checked_png, exchange.picture.content)
        path = (self.config.directory or Path()) / exchange.picture.content.decode()
        png = await pictures.off_loop(pictures.read_png, path)
        assert self._transport
        self._transport.link.record("note", png, kind="picture", path=str(path))
        return png

    async def _send_heartbeats(self) -> None:
        conversation = self._conversation
        while not conversation.ended:
            exchange = conversation.exchange
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if conversation.exchange is not exchange or self._lock.locked():
                continue
            with contextlib.suppress(GameLost):
                if conversation.combat:
                    # It is dropped, unless somebody has left the fight in the game's window.
                    await self._write(protocol.PING.encode(), "heartbeat")
                else:
                    await self.send(protocol.PING, routine="heartbeat")

    def _check(self, lines: Sequence[str] = ()) -> None:
        conversation = self._conversation
        if self._transport is None or self._start_failure:
            raise GameLost(self._start_failure or "the game has not been started")
        if conversation.ended or conversation.stalled:
            stderr = (
                self._transport.stderr()
                if conversation.crashed or not conversation.answers_on
                else []
            )
            tail = ["; its stderr ended:", *(line[:500] for line in stderr)] if stderr else []
            raise GameLost((conversation.ended or conversation.stalled) + "\n".join(tail), lines)

    def _note(self, kind: str, text: str, **facts: bool) -> None:
        assert self._transport
        self._transport.link.note(kind, text, **facts)

    def _received(self, frame: Frame) -> None:
        self._conversation.apply(frame)
        self._waiter.notify()
        if frame.kind == "closed" and self._transport and frame.link == self._transport.link.name:
            self._on_closed(frame)

    def _on_closed(self, closed: Frame) -> None:
        assert self._transport
        conversation, exchange = self._conversation, self._conversation.exchange
        asked = exchange is not None and exchange.action == "EXIT" and not closed.meta.get("status")
        unfinished = exchange is not None and not exchange.done and exchange.action != "EXIT"
        if self._stopping or asked or not (closed.meta["failed"] or unfinished or not exchange):
            if unfinished:
                self._note("failed", CUT_SHORT)
            stopped = "the game was stopped" if self._transport.launched else "detached"
            self._note("ended", stopped if self._stopping else "the game has exited")
            return
        if not conversation.answers_on:
            when = " while starting"
        elif exchange and unfinished and not exchange.routine:
            when = f" during {exchange.title}"
        else:
            when = f" after {conversation.last_change}" if conversation.last_change else ""
        text = (
            f"the game {'crashed' if 'status' in closed.meta else 'was lost'}{when}: {closed.text}"
        )
        if any("DirectoryNotFoundException" in line for line in self._transport.stderr()):
            text += "; --game-dir must name the folder that holds Data and Content"
        self._note("ended", text, crashed=True)


Client = MythrilClient
