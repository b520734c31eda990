"""The client's line to one game after another: starting, sending, waiting, and why it ended."""

import contextlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from console.errors import LinkError
from console.mythril import pictures, protocol
from console.mythril.config import Config
from console.mythril.conversation import Conversation, Exchange
from console.mythril.transports import Transport, transport_for
from console.mythril.window.display import BadGesture
from console.mythril.window.gestures import Input
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.waiter import Waiter

EXIT_SECONDS = 1.5
LATE_PICTURE_SECONDS = 1.0
ABORTS = {status for signal in (4, 6, 7, 8, 11) for status in (-signal, 128 + signal)}
"""The statuses of SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, also as a shell passes them on."""
SIGNALLED = (-15, -9)
CUT_SHORT = "the game was stopped first"
SLOW_START = " of starting; --start-timeout allows longer"
SILENT_SOCKET = (
    "; the game's own TCP and pipe classes reply on its stdout, which attaching cannot read. "
    "Give the command that starts it instead, with --transport tcp or pipe"
)


class GameLost(LinkError):
    """The game has stalled, crashed or exited. `lines` is what the last command had heard."""

    stderr: Sequence[str] = ()
    crashed = False

    def __init__(self, message: str, lines: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.lines = lines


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


class GameConnection:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.conversation = Conversation()
        self.transport: Transport | None = None
        self.waiter = Waiter()
        self.stopping = False
        self.start_failure = ""

    async def stop(self, seconds: float = EXIT_SECONDS) -> None:
        """End the game: by EXIT, for which it has `seconds`, and then by signal."""
        transport, self.stopping = self.transport, True
        if transport is None:
            return
        try:
            health = self.conversation.health
            if transport.launched and health in ("ready", "busy"):
                if health == "busy":
                    self.note("failed", CUT_SHORT)
                with contextlib.suppress(LinkError):
                    transport.send(protocol.EXIT.encode(), routine="stopping")
                    await self.waiter.until(lambda: self.conversation.ended, seconds)
        finally:
            await transport.close()

    async def start(self, config: Config, timeout: float) -> None:
        conversation = self.conversation
        transport = self.transport = transport_for(config, self.journal, self._on_frame)
        seconds_allowed = config.start_timeout if transport.launched else timeout
        conversation.on_start()
        self.stopping, self.start_failure = False, ""
        await transport.open(seconds_allowed)
        with contextlib.suppress(LinkError):
            transport.send(protocol.PING.encode(), routine="greeting")
        if not await self.waiter.until(
            lambda: conversation.answers_on or conversation.ended, seconds_allowed
        ):
            advice = SLOW_START if transport.launched else SILENT_SOCKET
            self.note("stalled", f"the game did not answer within {seconds_allowed:g} s{advice}")
        self.check()

    async def write(self, line: bytes, routine: str = "") -> None:
        assert self.transport
        meta = {"routine": routine} if routine else {}
        try:
            self.transport.send(line, **meta)
        except LinkError as error:
            await self.check_soon()
            raise GameLost(f"the game takes no input: {error}") from None

    async def await_answer(self, timeout: float) -> None:
        exchange = self.conversation.exchange
        if exchange is None or exchange.done:
            return
        left = exchange.t + exchange.seconds + timeout - self.journal.now()
        if not await self.waiter.until(lambda: exchange.done, left):
            last = self.conversation.last_change
            cause = last if exchange.action == "PING" and last else exchange.title
            self.note("stalled", f"the game stalled after {cause}: no answer in {timeout:g} s")

    async def run_in_window(self, step: Input, routine: str, timeout: float) -> Result:
        conversation = self.conversation
        facts = {"routine": routine} if routine else {}
        self.note("input", json.dumps(step.as_json()), **facts)
        exchange = conversation.exchange
        assert exchange
        try:
            picture = await self._use_display(step, exchange, timeout)
        except GameLost:
            raise
        except (BadGesture, LinkError) as error:
            if isinstance(error, LinkError) or conversation.ended:
                await self.check_soon()
                raise
            self.note("failed", str(error), unsent=True)
            return Result(error=str(error))
        finally:
            if not conversation.ended:
                self.note("input-done", "")
        if conversation.crashed or (conversation.ended and exchange.error):
            self.check(exchange.lines)
        return Result(exchange.lines, picture=picture)

    async def _use_display(self, step: Input, exchange: Exchange, timeout: float) -> bytes | None:
        assert self.transport and self.transport.display
        conversation, display = self.conversation, self.transport.display
        if step.action == "SCREENSHOT":
            if not conversation.stalled:
                await self.await_drawing(timeout)
            png = await display.grab()
            self.transport.link.record("note", png, kind="picture")
            return png
        if step.action == "WAIT":
            await self.waiter.until(lambda: conversation.ended, exchange.seconds)
            await self.await_drawing(timeout)
            return None
        await display.perform(step)
        if conversation.ended or conversation.paused:
            return None
        # Its PONG shows that the game has survived, or that a fight has been left.
        await self.write(protocol.PING.encode(), "check")
        if conversation.combat:
            await display.frames(5)
            await self.await_drawing(timeout)
        else:
            await self.await_end(exchange, timeout)
        return None

    async def await_end(self, exchange: Exchange, timeout: float) -> None:
        await self.await_answer(timeout)
        ended = self.conversation.ended
        if self.conversation.stalled or (ended and exchange.error == ended):
            self.check(exchange.lines)

    async def await_drawing(self, timeout: float) -> None:
        """Raise `GameLost` unless the game draws its window again, as it does when it is deaf."""
        assert self.transport and self.transport.display
        conversation, frames = self.conversation, 0
        deadline = self.journal.now() + timeout
        while frames < 2 and not (conversation.ended or conversation.stalled):
            if await self.transport.display.frames(1):
                frames += 1
            elif self.journal.now() > deadline and not conversation.ended:
                cause = conversation.last_change
                self.note("stalled", f"the game froze after {cause}: no drawing in {timeout:g} s")
        self.check()

    async def picture_of(self, exchange: Exchange, directory: Path | None) -> bytes:
        """The PNG that answers a SCREENSHOT, inline or in a file. Raises `BadPicture`."""
        await self.waiter.until(lambda: exchange.picture, LATE_PICTURE_SECONDS)
        if exchange.picture is None:
            raise pictures.BadPicture("the game took the command but sent no screenshot")
        if exchange.picture.kind == "picture":
            return await pictures.off_loop(pictures.checked_png, exchange.picture.content)
        named = exchange.picture.content.decode()
        path = await pictures.off_loop(pictures.named_file, named, directory)
        asked = time.time() - (self.journal.now() - exchange.t)
        png = await pictures.off_loop(pictures.read_png, path, asked)
        assert self.transport
        self.transport.link.record("note", png, kind="picture", path=str(path))
        return png

    def check(self, lines: Sequence[str] = ()) -> None:
        """Raise `GameLost` unless the game can take a command."""
        conversation = self.conversation
        if self.transport is None or self.start_failure:
            raise GameLost(self.start_failure or "the game has not been started")
        if conversation.ended or conversation.stalled:
            stderr = [line[:500] for line in self.transport.stderr()]
            tail = ["; its stderr ended:", *stderr] if stderr else []
            lost = GameLost((conversation.ended or conversation.stalled) + "\n".join(tail), lines)
            lost.stderr, lost.crashed = stderr, conversation.crashed
            raise lost

    async def check_soon(self) -> None:
        """Give a dying game time to end, and then `check`: its exit status will say the most."""
        await self.waiter.until(lambda: self.conversation.ended, EXIT_SECONDS)
        self.check()

    def note(self, kind: str, text: str, **facts: str | bool) -> None:
        assert self.transport
        self.transport.link.record("note", text.encode("utf-8", "replace"), kind=kind, **facts)

    def _on_frame(self, frame: Frame) -> None:
        self.conversation.apply(frame)
        self.waiter.notify()
        if frame.kind == "closed" and self.transport and frame.link == self.transport.link.name:
            self._on_closed(frame)

    def _on_closed(self, closed: Frame) -> None:
        assert self.transport
        conversation, exchange = self.conversation, self.conversation.exchange
        asked = exchange is not None and exchange.action == "EXIT" and not closed.meta.get("status")
        unfinished = exchange is not None and not exchange.done and exchange.action != "EXIT"
        expected = self.stopping or asked
        aborted = self.stopping and self.transport.launched and _is_abort(closed)
        if not aborted and (expected or not (closed.meta["failed"] or unfinished or not exchange)):
            if unfinished:
                self.note("failed", CUT_SHORT)
            stopped = "the game was stopped" if self.transport.launched else "detached"
            self.note("ended", stopped if self.stopping else "the game has exited")
            return
        if not conversation.answers_on:
            when = " while starting"
        elif aborted:
            when = " while shutting down"
        elif exchange and unfinished and not exchange.routine:
            when = f" during {exchange.title}"
        else:
            when = f" after {conversation.last_change}" if conversation.last_change else ""
        fate = "crashed" if "status" in closed.meta else "was lost"
        text = f"the game {fate}{when}: {closed.text}"
        if any("DirectoryNotFoundException" in line for line in self.transport.stderr()):
            text += "; --game-dir must name the folder that holds Data and Content"
        conversation.stderr.extend(self.transport.stderr())
        self.note("ended", text, crashed=True)


def _is_abort(closed: Frame) -> bool:
    """Whether a game that was told to end failed, rather than obeyed or fell to our signal."""
    status = closed.meta.get("status")
    return status not in (0, *SIGNALLED) if closed.meta["failed"] else status in ABORTS
