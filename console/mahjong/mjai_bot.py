"""An external MJAI bot in one seat, as a child process.

With the `mjai` framing (mjai.app) a line is an array of events, and each line gets one reply.
With `mortal` a line is one event, and the bot replies only when it can act.
"""

import asyncio
from collections.abc import Sequence

import msgspec

from console.errors import QuarterdeckError
from console.mahjong import mjai
from console.mahjong.game_record import GameRecord
from console.mahjong.moves import SKIP, WINS, from_hand
from console.mahjong.players import Player
from console.mahjong.protocol import Move
from console.mahjong.table import Table
from console.mahjong.tiles import in_order
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.process import ProcessLink
from console.wire.safe_json import decode_json

MOVE_SECONDS = 5.0
START_FACTOR = 6
"""The first reply may take this many times as long, since a bot may have a model to load."""
MAX_REPLY = 2**16
MAX_UNASKED = 256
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
        self._link = ProcessLink(journal, "mahjong", "mahjong-bot", self._heard)
        self._timeout, self._reply_seconds = timeout, timeout * START_FACTOR
        self._replies: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._hand, self._told = 0, 0
        self._in_hand = self._said_reach = False
        self._unanswered_turns = 0
        """Its own turns that a Mortal bot has been told of and has not answered."""

    async def start(self, names: tuple[str, ...]) -> None:
        await self._link.start([*self.player.command, str(self.seat)], max_line=MAX_REPLY)
        await self._notify([mjai.StartGame(names, self.seat)])

    async def stop(self) -> None:
        await self._link.stop()

    async def finish(self, record: GameRecord) -> None:
        await self._notify([*self._unsent_steps(record, ended=True), mjai.EndGame()])

    async def choose(self, record: GameRecord, moves: Sequence[Move]) -> Move | None:
        """None if it cannot be told this hand, or was asked already. Raises `QuarterdeckError`."""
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
        action = "discard"
        if reply.type == "reach" and any(move.action == "riichi" for move in moves):
            action, self._said_reach = "riichi", True
            reply = await self._ask([mjai.Reach(self.seat)])
        if reply.actor in (None, self.seat):
            for move in moves:
                if _means(reply, move, action):
                    return move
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

    def _send(self, steps: list[mjai.Step]) -> None:
        seen = [mjai.masked(step, self.seat) for step in steps]
        if self.player.role == "mjai":
            self._link.send(msgspec.json.encode(seen))
        else:
            self._unanswered_turns += sum(_starts_turn(step, self.seat) for step in steps)
            self._link.send(*map(msgspec.json.encode, seen))

    async def _notify(self, steps: list[mjai.Step]) -> None:
        if steps:
            self._send(steps)
            if self.player.role == "mjai":
                await self._reply()

    async def _ask(self, steps: list[mjai.Step], offering: Table | None = None) -> Reply:
        """The reply to the last step: an offer on that table, or else the bot's own turn."""
        self._send(steps)
        if self.player.role == "mjai":
            return await self._reply()
        # A Mortal bot also answers the turns and the offers that passed without asking it.
        for _ in range(MAX_UNASKED):
            reply = await self._reply()
            on_offer = reply.type in _CLAIM_TYPES or (
                reply.type == "hora" and reply.target not in (None, self.seat)
            )
            if not self._unanswered_turns:
                if not (on_offer and offering) or _is_about(reply, offering):
                    return reply
            elif not on_offer:
                self._unanswered_turns -= 1
                if not (self._unanswered_turns or offering):
                    return reply
        raise BotFault("never answered its own turn")

    async def _reply(self) -> Reply:
        try:
            async with asyncio.timeout(self._reply_seconds):
                line = await self._replies.get()
        except TimeoutError:
            raise BotFault(f"did not answer in {self._reply_seconds:g} s") from None
        if line is None:
            last_words = f": {self._link.stderr_tail[-1][:80]}" if self._link.stderr_tail else ""
            raise BotFault(f"died ({self._link.reason}{last_words})")
        self._reply_seconds = self._timeout
        try:
            reply: Reply = decode_json(line, Reply)
        except ValueError as error:
            raise BotFault(f"wrote a line that is not MJAI ({error})") from None
        return reply

    def _heard(self, frame: Frame) -> None:
        if frame.kind == "closed":
            self._replies.put_nowait(None)
        elif frame.dir == "rx" and frame.data.strip():
            if self._replies.qsize() < MAX_UNASKED:
                self._replies.put_nowait(frame.data)
            else:
                self._link.close("it wrote far more than it was asked", failed=True)


def _starts_turn(step: mjai.Step, seat: int) -> bool:
    """An open kan does not: the draw after it does."""
    kinds = (mjai.Draw, mjai.Reach, mjai.Chi, mjai.Pon)
    return type(step) in kinds and getattr(step, "actor", None) == seat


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
        case "dahai":
            return move == Move(discard_action, reply.pai)
        case "chi" | "pon" | "daiminkan":
            action = "kan" if reply.type == "daiminkan" else reply.type
            return move.action == action and in_order(from_hand(move)) == in_order(reply.consumed)
        case "ankan" | "kakan":
            tiles = (*reply.consumed, reply.pai) if reply.type == "kakan" else reply.consumed
            return move.action == "kan" and in_order(move.tiles) == in_order(tiles)
    return False
