"""A reviewer's verdict on each decision of a log, and the rating that they add up to."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from console.mahjong.advice.values import Advice
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP, from_hand
from console.mahjong.game.record import GameRecord
from console.mahjong.game.tiles import compact, plain, spoken
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.reader import Log
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.protocol import Move

_LEAST_SHARE = 1e-5


class MoveReview(NamedTuple):
    """`closeness` is the played move's share against the advised one's, from 0 to 1."""

    advised: Move
    agrees: bool
    closeness: float
    sentence: str
    counts: bool
    """False with no choice, and for a skip that was advised too."""

    @property
    def loss(self) -> float:
        """How bad a mistake it is; 0 for none."""
        return 0 if self.agrees or not self.counts else 1 - math.log(self.closeness + _LEAST_SHARE)


def _alike(move: Move) -> tuple[str, ...]:
    """A red five is no other choice than a plain one."""
    return move.action, *map(plain, (move.tile, *move.tiles))


def verdict_on(decision: Decision, advice: Advice, reviewers: Move | None = None) -> MoveReview:
    """By the advice or, if it is given, by the move of another reviewer."""
    advised, played = reviewers or advice.move or decision.played, decision.played

    def share(move: Move) -> float:
        return sum(x for each, x in advice.shares.items() if _alike(each) == _alike(move))

    agrees = decision.forced or _alike(advised) == _alike(played)
    closeness = 1.0 if agrees else min(share(played) / max(share(advised), _LEAST_SHARE), 1)
    sentence = f"The reviewer's move is {in_words(reviewers)}." if reviewers else advice.sentence
    counts = not decision.forced and not (agrees and played == SKIP)
    return MoveReview(advised, agrees, closeness, sentence, counts)


def rating(verdicts: Iterable[MoveReview]) -> float | None:
    """The mean closeness of the decisions that count, out of 100."""
    counted = [verdict.closeness for verdict in verdicts if verdict.counts]
    return round(100 * sum(counted) / len(counted), 1) if counted else None


def in_words(move: Move) -> str:
    if move.action == "discard":
        return spoken(move.tile)
    if move.tiles:
        return f"{move.action} with {compact(from_hand(move))}"
    return f"riichi with {spoken(move.tile)}" if move.action == "riichi" else move.action


class BotReviewer:
    """Tells an MJAI bot a log as one seat saw it, and asks what it would have done."""

    def __init__(self, log: Log, bot: MjaiBot) -> None:
        self._log, self._bot, self._record = log, bot, GameRecord()
        self._started = False

    async def move(self, hand: int, decision: Decision) -> Move | None:
        """Decisions must come in order. None if it has no view. Raises `QuarterdeckError`."""
        log, record = self._log, self._record
        if not self._started:
            self._started = True
            await self._bot.start(mjai.StartGame.of(log.names, log.rounds, self._bot.seat))
        for earlier in log.hands[len(record.earlier) : hand]:
            record.earlier.append(mjai.to_lines(earlier.steps))
        record.hands, record.table = hand + 1, decision.table
        record.steps = log.hands[hand].steps[: decision.steps_before]
        if decision.forced:
            return None
        return await self._bot.choose(record, decision.moves, decision.played)

    async def stop(self) -> None:
        await self._bot.stop()
