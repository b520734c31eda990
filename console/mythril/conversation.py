"""Which lines answer which command, and how the game is, folded from frames.

Replies have no id and no end. So each command is followed by a PING: the lines before that PONG
are the command's. The client and the tab's model both fold with this class, so they agree.
"""

import contextlib
from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from console.errors import UsageError
from console.mythril.protocol import SCREENSHOT, Command, Reply, is_echo, parse_command, read_reply
from console.mythril.window.gestures import Input, read_input
from console.wire.frame import Frame, Mark
from console.wire.safe_json import decode_json

MAX_LOG = 400
MAX_EXCHANGE_LINES = 200
STDERR_LINES = 20
MAX_ENTRY = 500
MAX_HISTORY = 2000
STARTS = ("attached", "new game")
PAUSES = {"Game paused: True": True, "Game Over!": True}
PAUSES |= {"Game paused: False": False, "Game Restarted!": False}
"""The lines after which the real game's command queue stands still, or moves again."""

Health = Literal[
    "starting", "ready", "busy", "waiting", "combat", "paused", "stalled", "crashed", "ended"
]


class Entry(NamedTuple):
    seq: int
    kind: str
    """sent, reply, refusal, stderr, trouble, start, or the kind of a script's or agent's note."""
    text: str


@dataclass
class Exchange:
    """One command, and what the game has said to it so far."""

    seq: int
    t: float
    title: str
    command: Input | None
    """What was sent. None for a raw line that is no valid command."""
    routine: bool = False
    """A heartbeat, or a screenshot that nobody asked for."""
    lines: list[str] = field(default_factory=list)
    error: str = ""
    picture: Reply | None = None
    replied: bool = False
    done: bool = False

    @property
    def action(self) -> str:
        return self.command.action if self.command else ""

    @property
    def is_step(self) -> bool:
        """Whether the command belongs in a script of what was done."""
        return not (self.routine or self.error or self.action in ("", "PING", "EXIT"))

    @property
    def seconds(self) -> float:
        return self.command.seconds if isinstance(self.command, Command) else 0


@dataclass
class Conversation:
    """The state of one controller's talk with one game."""

    log: deque[Entry] = field(default_factory=lambda: deque(maxlen=MAX_LOG))
    stderr: deque[str] = field(default_factory=lambda: deque(maxlen=STDERR_LINES))
    exchange: Exchange | None = None
    last_change: str = ""
    """The latest command that could have changed the game."""
    unanswered_pings: int = 0
    """PINGs that have had no PONG yet."""
    answers_on: str = ""
    """The link of the first PONG. Any on another link are copies."""
    json_only: bool = False
    """The game has no word for PONG, and gives one JSON reply to each command."""
    history: list[Input] = field(default_factory=list)
    """What this game has taken, as far as `MAX_HISTORY`."""
    fatal_step: Input | None = None
    """The step during which it stalled or crashed."""
    picture: bytes = b""
    """This game's latest screenshot, for `pictures.png_of`."""
    window: bool = False
    """The game runs on our virtual display, so a pause can be left and is no stall."""
    paused: bool = False
    combat: bool = False
    stalled: str = ""
    ended: str = ""
    crashed: bool = False

    @property
    def health(self) -> Health:
        if self.ended:
            return "crashed" if self.crashed else "ended"
        if self.stalled:
            return "stalled"
        if not self.answers_on:
            return "starting"
        if self.exchange and not self.exchange.done and not self.exchange.routine:
            return "waiting" if self.exchange.action == "WAIT" else "busy"
        if self.paused:
            return "paused"
        return "combat" if self.combat else "ready"

    @property
    def last_seq(self) -> int:
        return self.log[-1].seq if self.log else -1

    def said_after(self, seq: int) -> list[Entry]:
        """The game's own lines since a frame, less its echoes of commands."""
        said = (entry for entry in self.log if entry.kind in ("reply", "refusal"))
        return [entry for entry in said if entry.seq > seq and not is_echo(entry.text)]

    def script(self) -> list[Input]:
        """The steps so far, with the one that stalled or crashed the game, if one did."""
        lost = self.stalled or self.ended
        return [*self.history, self.fatal_step] if lost and self.fatal_step else self.history

    def apply(self, frame: Frame) -> Mark | None:
        if frame.dir == "note":
            return self._on_note(frame)
        if frame.dir == "tx":
            return self._on_sent(frame)
        if "-stderr-" in frame.link:
            self.stderr.append(self._write(frame, "stderr", _start_of(frame)))
            return None
        if frame.meta.get("eol") is False:
            return Mark(violation="the line was cut off")
        return self._on_received(frame)

    def on_start(self) -> None:
        """A new game has started."""
        self.stderr.clear()
        self.exchange, self.unanswered_pings = None, 0
        self.last_change = self.answers_on = self.stalled = self.ended = ""
        self.json_only = self.combat = self.paused = self.crashed = False
        self.history, self.fatal_step, self.picture = [], None, b""

    def on_finish(self, exchange: Exchange) -> None:
        exchange.done = True
        if exchange.error and exchange.error in (self.stalled, self.ended):
            self.fatal_step = None if exchange.routine else exchange.command
        if exchange.command and exchange.is_step and len(self.history) < MAX_HISTORY:
            self.history.append(SCREENSHOT if exchange.action == "SCREENSHOT" else exchange.command)

    def on_picture(self, frame: Frame, content: bytes) -> None:
        """A screenshot has come, not yet decoded."""
        self.picture = content

    def _write(self, frame: Frame, kind: str, text: str) -> str:
        self.log.append(Entry(frame.seq, kind, text[:MAX_ENTRY]))
        return self.log[-1].text

    def _finish(self, error: str = "") -> None:
        if self.exchange and not self.exchange.done:
            self.exchange.error = error or self.exchange.error
            self.on_finish(self.exchange)

    def _on_note(self, frame: Frame) -> Mark | None:
        kind, meta = frame.kind, frame.meta
        if meta.get("repeat") or "-stderr-" in frame.link:
            return None
        if kind == "connected" and meta.get("game"):
            self.on_start()
            self.window = meta.get("window") is True
            self._write(frame, "start", STARTS[bool(meta.get("launched"))])
        elif kind == "input":
            with contextlib.suppress(UsageError, ValueError):
                self._begin(frame, read_input(decode_json(frame.data)))
        elif kind == "input-done":
            self._finish()
            return Mark(routine=True)
        elif kind == "picture":
            self.on_picture(frame, frame.data)
        elif kind in ("stalled", "failed"):
            text = self._write(frame, "trouble", _start_of(frame))
            self.stalled = text if kind == "stalled" else self.stalled
            self._finish(text)
            return Mark(error=text)
        elif kind == "ended":
            self.crashed = meta.get("crashed") is True
            tone = "trouble" if self.crashed else "start"
            self.ended = self._write(frame, tone, _start_of(frame))
            self._finish(self.ended if self.crashed else "")
        return None

    def _on_sent(self, frame: Frame) -> Mark | None:
        command, violation = None, ""
        try:
            command = parse_command(frame.data)
        except UsageError as error:
            violation = str(error)
        if command and command.action == "PING":
            if not self.combat:
                self.unanswered_pings += 1
            if self.exchange and not self.exchange.done and self.exchange.action != "PING":
                return Mark(routine=True)
        exchange = self._begin(frame, command)
        if self.combat and not (command and command.works_in_combat):
            self._finish()
        return Mark(violation=violation, routine=exchange.routine)

    def _begin(self, frame: Frame, command: Input | None) -> Exchange:
        self._finish()
        title = str(command) if command else _start_of(frame)
        self.exchange = Exchange(frame.seq, frame.t, title, command, "routine" in frame.meta)
        if self.exchange.action not in ("PING", "SCREENSHOT"):
            self.last_change = title
        if not self.exchange.routine:
            self._write(frame, "sent", title)
        return self.exchange

    def _on_received(self, frame: Frame) -> Mark | None:
        exchange = self.exchange
        # A picture may trail its PONG, as the earlier game takes it on the next drawing.
        wants_picture = bool(exchange and exchange.action == "SCREENSHOT" and not exchange.picture)
        reply = read_reply(frame.data, wants_picture)
        if reply.kind == "pong" or self._stands_for_pong(reply):
            return self._on_pong(frame, reply)
        if reply.kind == "picture":
            self.on_picture(frame, reply.content)
        is_picture = wants_picture and reply.kind in ("picture", "path")
        if exchange and not is_picture and (exchange.done or exchange.action == "PING"):
            exchange = None
        refusal = reply.text if reply.kind == "refusal" else ""
        is_news = refusal or (reply.kind == "text" and not is_echo(reply.text))
        if reply.text and (is_news or not (exchange and exchange.routine)):
            self._write(frame, "refusal" if refusal else "reply", reply.text)
        if exchange:
            exchange.picture = reply if is_picture else exchange.picture
            self._add_line(exchange, reply)
        if self.window and reply.text in PAUSES:
            self.paused = PAUSES[reply.text]
            if self.paused:
                self._finish()
        if reply.text == "Combat started!":
            self.combat, self.unanswered_pings = True, 0
            self._finish()
        return Mark(
            answers=exchange.seq if exchange else None,
            error=refusal,
            violation="the line is not UTF-8" if "\ufffd" in reply.text else "",
            routine=bool(exchange and exchange.routine and exchange.action == "PING"),
        )

    def _add_line(self, exchange: Exchange, reply: Reply) -> None:
        exchange.replied = exchange.replied or reply.kind != "text"
        if reply.text and len(exchange.lines) < MAX_EXCHANGE_LINES:
            exchange.lines.append(reply.text)
        if reply.kind == "refusal":
            exchange.error = exchange.error or reply.text
        # In combat the game drops PINGs, so these lines end a command instead.
        if not self.unanswered_pings and (
            reply.text.endswith("'s turn.") or reply.kind == "refusal"
        ):
            self._finish()

    def _stands_for_pong(self, reply: Reply) -> bool:
        if reply.kind != "verdict" or not (self.exchange and self.unanswered_pings):
            return False
        if not self.answers_on:
            self.json_only = True
        return self.json_only and (self.exchange.action == "PING" or self.exchange.replied)

    def _on_pong(self, frame: Frame, reply: Reply) -> Mark:
        if self.json_only and reply.kind == "pong":
            # What was taken for the first PONG was a log line, and this is the true one.
            self.json_only = False
            return Mark(routine=True)
        self.answers_on = self.answers_on or frame.link
        exchange = self.exchange
        if frame.link != self.answers_on or exchange is None:
            return Mark(routine=True)
        if self.combat or self.stalled:
            self._write(frame, "start", "answering again")
        unanswered, self.unanswered_pings = self.unanswered_pings, max(self.unanswered_pings - 1, 0)
        self.combat, self.paused, self.stalled = False, False, ""
        asked = exchange.action == "PING" and not exchange.routine
        if asked:
            exchange.lines.append(self._write(frame, "reply", reply.text))
        timed = unanswered == 1 and not exchange.done and exchange.action != "WAIT"
        if unanswered == 1:
            self._finish()
        return Mark(answers=exchange.seq if timed else None, routine=not asked)


def _start_of(frame: Frame) -> str:
    return frame.data[:MAX_ENTRY].decode("utf-8", "replace").removesuffix("\r")
