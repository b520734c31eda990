"""An external MJAI bot in one seat, as a child process.

With the `mjai` framing (mjai.app) a line is an array of events, and each line gets one reply.
With `mortal` a line is one event, and the bot replies only when it can act. akochan speaks
that too, but answers every offer unless `can_act` is false, and with an array that holds the
discard after its riichi or call as well.

When its seat must move, the bot is told the steps of the record that it has not had, with other
seats' tiles masked. Its reply is matched against the moves that are open. A bot that crashes, is
late or names another move raises `QuarterdeckError`, and the caller decides who plays on.
"""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from console.errors import LinkError, QuarterdeckError
from console.mahjong.game import mjai
from console.mahjong.game.moves import NUKIDORA, SKIP, WINS, from_hand
from console.mahjong.game.record import GameRecord
from console.mahjong.game.table import Table
from console.mahjong.game.tiles import in_order
from console.mahjong.players.seats import Player
from console.mahjong.protocol import Move
from console.processes.link import ProcessLink
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.safe_json import decode_json

MOVE_SECONDS = 5.0
START_FACTOR = 6
"""The first reply may take this many times as long, since a bot may have a model to load."""
LAST_SECONDS = 0.3
MAX_REPLY = 2**16
MAX_UNASKED = 256
LAST_LINES, LAST_CHARACTERS = 12, 400
_CLAIM_TYPES = ("none", "chi", "pon", "daiminkan")


class BotFault(QuarterdeckError):
    """The bot is slow, dead or wrong."""


class Reply(msgspec.Struct):
    type: str
    actor: int | None = None
    target: int | None = None
    pai: str = ""
    consumed: tuple[str, ...] = ()


class MjaiBot:
    def __init__(self, journal: Journal, seat: int, player: Player, timeout: float) -> None:
        self.seat, self.player = seat, player
        self._link = ProcessLink(journal, "mahjong", "mahjong-bot", self._on_frame)
        self._timeout, self._reply_seconds = timeout, timeout * START_FACTOR
        self._replies: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._slowest = 0.0
        """The longest wait for a reply, but the first."""
        self._hand, self._told = 0, 0
        self._in_hand = self._said_reach = False
        self._last: Reply | None = None
        self._planned: Reply | None = None
        """The second part of the bot's last reply."""
        self._plans_ahead = False
        """The bot replies with arrays, and so never to its own riichi or call."""
        self._unanswered_turns: deque[mjai.Step] = deque()
        """The turns of its own that a Mortal bot has been told of and has not answered."""

    async def start(self, game: mjai.StartGame) -> None:
        await self._link.start([*self.player.command, str(self.seat)], max_line=MAX_REPLY)
        await self._notify([game])

    async def stop(self) -> None:
        await self._link.stop()

    async def finish(self, record: GameRecord) -> None:
        """Tells it of the game's end, which it may answer by exiting with status 0."""
        try:
            await self._notify([*self._unsent_steps(record, ended=True), mjai.EndGame()])
            if self.player.role == "mortal":
                await self._outlast()
        except BotFault:
            if self._link.status != 0:
                raise

    async def _outlast(self) -> None:
        """In Mortal's framing nothing answers the last events, so only time shows a crash."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_SECONDS + 2 * self._slowest):
                while await self._replies.get() is not None:
                    pass
            raise self._fault(f"died ({self._link.reason})")

    async def choose(
        self, record: GameRecord, moves: Sequence[Move], played: Move | None = None
    ) -> Move | None:
        """The bot's move; None if it cannot be asked this one. Raises `QuarterdeckError`.

        In a review, `played` is what will follow whatever it says.
        """
        news = self._unsent_steps(record)
        if not news or not record.steps:
            await self._notify(news)
            return None
        if isinstance(news[-1], mjai.Dora):
            # MyMahjong shows a kan's dora last, and a bot answers only the last event.
            news.insert(-1, news.pop())
        ends = [index for index, step in enumerate(news) if isinstance(step, mjai.EndKyoku)]
        split = ends[-1] + 1 if ends else 0
        await self._notify(news[:split])
        reply = await self._ask(news[split:], record.table if SKIP in moves else None)
        action, riichi = "discard", [move for move in moves if move.action == "riichi"]
        if reply and reply.type == "reach" and riichi:
            if played and played.action != "riichi" and not self._planned:
                # Asking for its tile would leave it in a riichi that never was.
                return next((move for move in riichi if move.tile == played.tile), riichi[0])
            action, reply = "riichi", self._planned
            if not reply:
                self._said_reach = True
                reply = await self._ask([mjai.Reach(self.seat)])
        if not reply or (played and reply.type == "ryukyoku"):
            return None
        if reply.actor in (None, self.seat):
            for move in moves:
                if _means(reply, move, action):
                    return move
        if played and reply.type in ("hora", "ankan", "kakan"):
            # Its rules may allow one that ours do not.
            return None
        said = " ".join((reply.type, reply.pai, *reply.consumed)).strip()[:60]
        raise BotFault(f"answered `{said}`, which is not legal now")

    def _unsent_steps(self, record: GameRecord, *, ended: bool = False) -> list[mjai.Step]:
        news: list[mjai.Step] = []
        if record.hands != self._hand:
            back = record.hands - self._hand
            if self._in_hand:
                whole = record.earlier[-back] if 0 < back <= len(record.earlier) else b""
                news = mjai.from_lines(whole)[self._told :] or [mjai.EndKyoku()]
            self._hand, self._told, self._in_hand = record.hands, 0, False
        news += record.steps[self._told :]
        self._told = max(self._told, len(record.steps))
        self._in_hand |= bool(record.steps)
        if self._said_reach and (own := mjai.Reach(self.seat)) in news:
            news.remove(own)
        self._said_reach = False
        return [*news, mjai.EndKyoku()] if ended and self._in_hand else news

    def _send(self, steps: list[mjai.Step], *, asking: bool = False) -> None:
        seen = [mjai.masked(step, self.seat) for step in steps]
        if self.player.role == "mjai":
            self._write(seen)
            return
        self._unanswered_turns += filter(self._starts_turn, steps)
        events = msgspec.to_builtins(seen)
        for event in events[:-1] if asking else events:
            if event["type"] in ("dahai", "kakan"):
                event["can_act"] = False
        self._write(*events)

    def _write(self, *lines: object) -> None:
        # The wait for a dead bot's reply says more: how it ended, and its last words.
        with suppress(LinkError):
            self._link.send(*map(msgspec.json.encode, lines))

    def _starts_turn(self, step: mjai.Step) -> bool:
        """An open kan does not: the draw after it does."""
        kinds = (mjai.Draw,) if self._plans_ahead else (mjai.Draw, mjai.Reach, mjai.Chi, mjai.Pon)
        return type(step) in kinds and getattr(step, "actor", None) == self.seat

    async def _notify(self, steps: list[mjai.Step]) -> None:
        if steps:
            self._send(steps)
            if self.player.role == "mjai":
                await self._reply()

    async def _ask(self, steps: list[mjai.Step], offering: Table | None = None) -> Reply | None:
        """The reply to the last step: an offer on that table, or else the bot's own turn."""
        self._send(steps, asking=True)
        if self._plans_ahead and isinstance(call := steps[-1], mjai.Chi):
            meant = self._last and in_order(self._last.consumed) == in_order(call.consumed)
            return self._planned if meant else None
        if self.player.role == "mjai":
            return await self._reply()
        # A Mortal bot also answers the turns and the offers that passed without asking it.
        for _ in range(MAX_UNASKED):
            reply, owed = await self._reply(), self._unanswered_turns
            on_offer = reply.type in _CLAIM_TYPES or (
                reply.type == "hora" and reply.target not in (None, self.seat)
            )
            if not owed:
                if not (on_offer and offering) or _is_about(reply, offering):
                    return reply
            elif not on_offer:
                owed.popleft()
                if not (owed or offering):
                    return reply
        raise BotFault("never answered its own turn")

    async def _reply(self) -> Reply:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._reply_seconds):
                line = await self._replies.get()
        except TimeoutError:
            raise self._fault(f"did not answer in {self._reply_seconds:g} s") from None
        if line is None:
            raise self._fault(f"died ({self._link.reason})")
        if self._reply_seconds == self._timeout:
            self._slowest = max(self._slowest, time.monotonic() - began)
        self._reply_seconds = self._timeout
        try:
            said: Reply | list[Reply] = decode_json(line, Reply | list[Reply])
        except ValueError as error:
            raise self._fault(f"wrote a line that is not MJAI ({error})") from None
        if isinstance(said, list) and self.player.role == "mortal" and not self._plans_ahead:
            self._plans_ahead = True
            self._unanswered_turns = deque(filter(self._starts_turn, self._unanswered_turns))
        first, *rest = (said or [Reply("none")]) if isinstance(said, list) else [said]
        self._last, self._planned = first, rest[0] if rest else None
        return first

    def _fault(self, what: str) -> BotFault:
        lines = [line.strip() for line in self._link.stderr_tail if line.strip()][-LAST_LINES:]
        last_words = " | ".join(lines)[-LAST_CHARACTERS:]
        return BotFault(f"{what}; its last words: {last_words}" if lines else what)

    def _on_frame(self, frame: Frame) -> None:
        if frame.kind == "closed":
            self._replies.put_nowait(None)
        elif frame.dir == "rx" and frame.data.strip():
            if self._replies.qsize() < MAX_UNASKED:
                self._replies.put_nowait(frame.data)
            else:
                self._link.close("it wrote far more than it was asked", failed=True)


def _is_about(reply: Reply, table: Table) -> bool:
    return reply.target in (None, table.turn) and reply.pai in ("", table.offer)


def _means(reply: Reply, move: Move, discard_action: str) -> bool:
    match reply.type:
        case "none":
            return move == SKIP
        case "hora":
            return move.action in WINS
        case "ryukyoku":
            return move.action == "nine_terminals"
        case "nukidora" | "kita":
            return move == NUKIDORA
        case "dahai":
            return move == Move(discard_action, reply.pai)
        case "chi" | "pon" | "daiminkan":
            action = "kan" if reply.type == "daiminkan" else reply.type
            return move.action == action and in_order(from_hand(move)) == in_order(reply.consumed)
        case "ankan" | "kakan":
            tiles = (*reply.consumed, reply.pai) if reply.type == "kakan" else reply.consumed
            return move.action == "kan" and in_order(move.tiles) == in_order(tiles)
    return False
