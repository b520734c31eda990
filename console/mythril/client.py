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
from console.mythril.conversation import Conversation, Health, Step
from console.mythril.protocol import Command
from console.mythril.transports import Transport, transport_for
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.waiter import Waiter

__all__ = ["Client", "Command", "Config", "GameLost", "Result"]

HEARTBEAT_SECONDS = 3.0
EXIT_SECONDS = 1.5
LATE_PICTURE_SECONDS = 1.0
LATE_PONG_SECONDS = 0.25
CUT_SHORT = "the game was stopped first"
IN_COMBAT = "in combat the game drops all but Attack and Defend, so this was not sent"


class Result(NamedTuple):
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


class Client:
    """`async with Client(config) as game:` starts the game, and ends it whatever happens.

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
        self.config = config or Config()
        self.timeout = timeout
        self._journal = journal or Journal(2**16)
        self._talk = Conversation()
        self._transport: Transport | None = None
        self._heartbeat: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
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
        return self._talk.health

    @property
    def problem(self) -> str:
        """Why the game takes no commands, unless that is because we are stopping it."""
        return self._start_failure if self._stopping else self._talk.ended or self._talk.stalled

    async def restart(self) -> None:
        """Stop any game, start one or attach again, and wait for its first PONG."""
        await self.stop()
        try:
            async with self._turn:
                await self._start()
        except BaseException as error:
            await self.stop()
            self._start_failure = str(error) or "the start was cut short"
            self._waiter.notify()
            raise
        self._heartbeat = asyncio.create_task(self._beat())

    async def stop(self) -> None:
        """EXIT, then a signal to the process group. A game that we attached to is left running."""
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
                    await self.until(lambda: self._talk.ended, EXIT_SECONDS)
        finally:
            await transport.close()

    async def click(self, label: str) -> Result:
        return await self.send(Command("CLICK_BUTTON", label))

    async def click_at(self, x: int, y: int) -> Result:
        return await self.send(Command("CLICK_COORDS", x=x, y=y))

    async def wait(self, seconds: float) -> Result:
        return await self.send(Command("WAIT", seconds=seconds))

    async def screenshot(self) -> Result:
        return await self.send(protocol.SCREENSHOT)

    async def ping(self) -> Result:
        return await self.send(protocol.PING)

    async def exit(self) -> Result:
        return await self.send(protocol.EXIT)

    async def send(
        self, command: Command, *, folder: Path | None = None, routine: str = ""
    ) -> Result:
        """`folder` is where a game of ours may write a screenshot's file.

        `routine` says in a word why a command is sent that nobody asked for.
        """
        if command.action == "SCREENSHOT":
            command = self._completed(command, folder)
        return await self._exchange(command.encode(), command, routine)

    async def send_raw(self, line: bytes) -> Result:
        """Send a line that may be no valid command, unless it is known to jam the game."""
        try:
            command = protocol.parse_command(line)
        except UsageError as error:
            if isinstance(error, protocol.WouldJam) or len(line) > protocol.MAX_COMMAND:
                raise
            if b"\n" in line or b"\r" in line:
                raise UsageError("a line break cannot be sent inside a line") from None
            return await self._exchange(line, None)
        return await self.send(command)

    async def expect(self, text: str, seconds: float) -> str | None:
        """The first line that holds `text`, of those after the last one that was expected."""

        def found() -> tuple[int, str] | None:
            said = (entry for entry in self._talk.log if entry.kind in ("reply", "refusal"))
            matches = (entry for entry in said if entry.seq > self._log_read and text in entry.text)
            return next(((entry.seq, entry.text) for entry in matches), None)

        await self.until(lambda: found() or self._talk.ended, seconds)
        self._log_read, line = found() or (self._log_read, None)
        if line is None and self.health in ("stalled", "crashed"):
            self._check()
        return line

    def skip_log(self) -> None:
        """Make `expect` pass over all that has been said so far."""
        self._log_read = self._journal.end - 1

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait for something about the game to be true; False if the time runs out."""
        return await self._waiter.until(condition, seconds)

    async def _start(self) -> None:
        talk = self._talk
        transport = self._transport = transport_for(self.config, self._journal, self._heard)
        patience = self.config.start_timeout if transport.launched else self.timeout
        talk.began()
        self.skip_log()
        self._stopping, self._start_failure = False, ""
        await transport.open(patience)
        with contextlib.suppress(LinkError):
            transport.send(protocol.PING.encode(), routine="greeting")
        if not await self.until(lambda: talk.answers_on or talk.ended, patience):
            advice = " of starting; --start-timeout allows longer" if transport.launched else ""
            self._note("stalled", f"the game did not answer within {patience:g} s{advice}")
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

    async def _exchange(self, line: bytes, command: Command | None, routine: str = "") -> Result:
        talk, action = self._talk, command.action if command else ""
        async with self._turn:
            # A caller that was cancelled may have left its command running.
            await self._settle()
            self._check()
            in_combat = talk.combat
            if in_combat and action == "EXIT":
                # It would drop an EXIT too.
                await self.stop()
                self._stopping = False
                return Result()
            if in_combat and not (command and command.works_in_combat):
                self._note("failed", IN_COMBAT)
                return Result(error=IN_COMBAT)
            await self._write(line, routine)
            step = talk.step
            assert step
            if action not in ("PING", "EXIT") and not in_combat:
                await self._write(protocol.PING.encode())
            await self._settle()
            if talk.stalled or (talk.ended and step.error and step.error == talk.ended):
                self._check(step.lines)
            if talk.combat and not in_combat:
                await self.until(lambda: not talk.combat, LATE_PONG_SECONDS)
            return await self._conclude(step)

    async def _write(self, line: bytes, routine: str = "") -> None:
        assert self._transport
        meta = {"routine": routine} if routine else {}
        try:
            self._transport.send(line, **meta)
        except LinkError as error:
            # If it is dying, its exit status will say more.
            await self.until(lambda: self._talk.ended, EXIT_SECONDS)
            self._check()
            raise GameLost(f"the game takes no input: {error}") from None

    async def _settle(self) -> None:
        step = self._talk.step
        if step is None or step.done:
            return
        left = step.t + step.seconds + self.timeout - self._journal.now()
        if not await self.until(lambda: step.done, left):
            last = self._talk.last_order
            cause = last if step.action == "PING" and last else step.title
            self._note(
                "stalled", f"the game stalled after {cause}: no answer in {self.timeout:g} s"
            )

    async def _conclude(self, step: Step) -> Result:
        if step.error:
            return Result(step.lines, step.error)
        if step.action == "SCREENSHOT":
            try:
                return Result(step.lines, picture=await self._picture(step))
            except pictures.BadPicture as error:
                self._note("failed", str(error))
                return Result(step.lines, str(error))
        # The earlier game answers at once, and waits on the side.
        if (left := step.t + step.seconds - self._journal.now()) > 0:
            await self.until(lambda: self._talk.ended, left)
        return Result(step.lines)

    async def _picture(self, step: Step) -> bytes:
        await self.until(lambda: step.picture, min(self.timeout, LATE_PICTURE_SECONDS))
        if step.picture is None:
            raise pictures.BadPicture("the game took the command but sent no screenshot")
        if step.picture.kind == "picture":
            return await pictures.off_loop(pictures.checked_png, step.picture.content)
        path = (self.config.directory or Path()) / step.picture.content.decode()
        png = await pictures.off_loop(pictures.read_png, path)
        assert self._transport
        self._transport.link.record("note", png, kind="picture", path=str(path))
        return png

    async def _beat(self) -> None:
        talk = self._talk
        while not talk.ended:
            step = talk.step
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if talk.step is not step or self._turn.locked():
                continue
            with contextlib.suppress(GameLost):
                if talk.combat:
                    # It is dropped, unless somebody has left the fight in the game's window.
                    await self._write(protocol.PING.encode(), "heartbeat")
                else:
                    await self.send(protocol.PING, routine="heartbeat")

    def _check(self, lines: Sequence[str] = ()) -> None:
        talk = self._talk
        if self._transport is None or self._start_failure:
            raise GameLost(self._start_failure or "the game has not been started")
        if talk.ended or talk.stalled:
            stderr = self._transport.stderr() if talk.crashed or not talk.answers_on else []
            tail = ["; its stderr ended:", *(line[:500] for line in stderr)] if stderr else []
            raise GameLost((talk.ended or talk.stalled) + "\n".join(tail), lines)

    def _note(self, kind: str, text: str, **facts: bool) -> None:
        assert self._transport
        self._transport.link.note(kind, text, **facts)

    def _heard(self, frame: Frame) -> None:
        self._talk.apply(frame)
        self._waiter.notify()
        if frame.kind == "closed" and self._transport and frame.link == self._transport.link.name:
            self._gone(frame)

    def _gone(self, closed: Frame) -> None:
        assert self._transport
        talk, step = self._talk, self._talk.step
        asked = step is not None and step.action == "EXIT" and not closed.meta.get("status")
        unfinished = step is not None and not step.done and step.action != "EXIT"
        if self._stopping or asked or not (closed.meta["failed"] or unfinished or not step):
            if unfinished:
                self._note("failed", CUT_SHORT)
            stopped = "the game was stopped" if self._transport.launched else "detached"
            self._note("ended", stopped if self._stopping else "the game has exited")
            return
        if not talk.answers_on:
            when = " while starting"
        elif step and unfinished and not step.routine:
            when = f" during {step.title}"
        else:
            when = f" after {talk.last_order}" if talk.last_order else ""
        text = (
            f"the game {'crashed' if 'status' in closed.meta else 'was lost'}{when}: {closed.text}"
        )
        if any("DirectoryNotFoundException" in line for line in self._transport.stderr()):
            text += "; --game-dir must name the folder that holds Data and Content"
        self._note("ended", text, crashed=True)
