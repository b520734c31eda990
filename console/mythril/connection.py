"""The client's line to one game after another: starting, writing, waiting, and why it ended."""

import contextlib
from collections.abc import Sequence

from console.errors import LinkError
from console.mythril import protocol
from console.mythril.config import Config
from console.mythril.conversation import Conversation
from console.mythril.transports import Transport, transport_for
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.waiter import Waiter

EXIT_SECONDS = 1.5
CUT_SHORT = "the game was stopped first"
SLOW_START = " of starting; --start-timeout allows longer"
SILENT_SOCKET = (
    "; the game's own TCP and pipe classes reply on its stdout, which attaching cannot read. "
    "Give the command that starts it instead, with --transport tcp or pipe"
)


class GameLost(LinkError):
    """The game has stalled, crashed or exited. `lines` is what the last command had heard."""

    def __init__(self, message: str, lines: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.lines = lines


class GameConnection:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.conversation = Conversation()
        self.transport: Transport | None = None
        self.waiter = Waiter()
        self.stopping = False
        self.start_failure = ""

    async def stop(self) -> None:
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
                    await self.waiter.until(lambda: self.conversation.ended, EXIT_SECONDS)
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

    def check(self, lines: Sequence[str] = ()) -> None:
        """Raise `GameLost` unless the game can take a command."""
        conversation = self.conversation
        if self.transport is None or self.start_failure:
            raise GameLost(self.start_failure or "the game has not been started")
        if conversation.ended or conversation.stalled:
            stderr = (
                self.transport.stderr()
                if conversation.crashed or not conversation.answers_on
                else []
            )
            tail = ["; its stderr ended:", *(line[:500] for line in stderr)] if stderr else []
            raise GameLost((conversation.ended or conversation.stalled) + "\n".join(tail), lines)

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
        if self.stopping or asked or not (closed.meta["failed"] or unfinished or not exchange):
            if unfinished:
                self.note("failed", CUT_SHORT)
            stopped = "the game was stopped" if self.transport.launched else "detached"
            self.note("ended", stopped if self.stopping else "the game has exited")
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
        if any("DirectoryNotFoundException" in line for line in self.transport.stderr()):
            text += "; --game-dir must name the folder that holds Data and Content"
        conversation.stderr.extend(self.transport.stderr())
        self.note("ended", text, crashed=True)
