"""A reviewer's verdict on each decision of a log, and the rating that they add up to."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from console.mahjong.advice import lost
from console.mahjong.advice.values import Advice, Estimate
from console.mahjong.game import mjai
from console.mahjong.game.moves import DISCARDS, WINS, from_hand
from console.mahjong.game.record import GameRecord
from console.mahjong.game.tiles import compact, plain, spoken
from console.mahjong.logs.decisions import Decision
from console.mahjong.logs.reader import Log
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.protocol import Move

KINDS = ("efficiency", "defence", "riichi", "calls", "last hand")
_PLACES_A_WEIGHT = 0.02


class MoveReview(NamedTuple):
    """`closeness` is the played move's share against the advised one's, from 0 to 1."""

    advised: Move
    agrees: bool
    closeness: float
    sentence: str
    counts: bool
    """False with no choice, and for a skip or a win that was advised too."""
    played: Estimate | None
    loss: float | None
    """The places given up beside the advised move; None where moves have no value."""
    mistake: str
    """For a mistake, what was lost; else ""."""
    kind: str
    """One of `KINDS`."""

    @property
    def gravity(self) -> float:
        return 1 - self.closeness if self.loss is None else self.loss


def _alike(move: Move) -> tuple[str, ...]:
    """A red five is no other choice than a plain one."""
    return move.action, *map(plain, (move.tile, *move.tiles))


def verdict_on(
    decision: Decision, advice: Advice, reviewers: Move | None = None, rounds: int = 8
) -> MoveReview:
    """By the advice or, if it is given, by the move of another reviewer."""
    advised, played = reviewers or advice.move or decision.played, decision.played

    def share(move: Move) -> float:
        return sum(x for each, x in advice.shares.items() if _alike(each) == _alike(move))

    agrees = decision.forced or _alike(advised) == _alike(played)
    got, best = advice.estimates.get(played), advice.estimates.get(advised)
    loss, mistake = None, ""
    if got and best:
        loss = 0 if agrees else max(got.place - best.place, 0)
    if not agrees and advised.action in WINS:
        mistake = lost.win(decision.table, decision.seat, advised, loss)
    elif not agrees and got and best and (reviewers or best.sure_gain_over(got)):
        mistake = lost.value(got, best)
    elif not agrees and loss is None:
        mistake = lost.speed(advice, played, advised) or ("It differs." if reviewers else "")
    closeness = min(share(played) / share(advised), 1) if share(advised) else float(not mistake)
    sentence = f"The reviewer's move is {in_words(reviewers)}." if reviewers else advice.sentence
    counts = not decision.forced and not (agrees and played.action in ("skip", *WINS))
    kind = "last hand" if decision.table.round >= rounds else _kind(advice, played, advised)
    closeness = 1 if agrees else closeness
    return MoveReview(advised, agrees, closeness, sentence, counts, got, loss, mistake, kind)


def _kind(advice: Advice, played: Move, advised: Move) -> str:
    actions = {played.action, advised.action}
    if not actions.issubset(DISCARDS):
        return "calls"
    if len(actions) == 2:
        return "riichi"
    return "defence" if advice.threats else "efficiency"


def rating(verdicts: Iterable[MoveReview]) -> float | None:
    """The mean closeness of the decisions that count, out of 100. A mistake weighs by its loss."""
    counted = [verdict for verdict in verdicts if verdict.counts]
    weights = [1 + (each.loss or 0) / _PLACES_A_WEIGHT * bool(each.mistake) for each in counted]
    closeness = [each.closeness for each in counted]
    return round(100 * statistics.fmean(closeness, weights), 1) if counted else None


def place_columns(verdicts: Sequence[MoveReview], width: int) -> list[tuple[float, bool]]:
    """One seat's game in at most `width` columns: the expected place, and whether it erred."""
    valued = [(each.played.place, bool(each.mistake)) for each in verdicts if each.played]
    count = min(width, len(valued))
    parts = (
        valued[n * len(valued) // count : (n + 1) * len(valued) // count] for n in range(count)
    )
    return [(part[-1][0], any(wrong for _, wrong in part)) for part in parts]


def in_words(move: Move) -> str:
    if move.action == "discard":
        return spoken(move.tile)
    if move.action == "nukidora":
        return "North set aside"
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
            self._started, rules = True, decision.table.rules
            start = mjai.StartGame.of(log.names, log.rounds, self._bot.seat, reds=rules.reds)
            await self._bot.start(replace(start, kuitan=rules.open_tanyao))
        for earlier in log.hands[len(record.earlier) : hand]:
            record.earlier.append(mjai.to_lines(earlier.steps))
        record.hands, record.table = hand + 1, decision.table
        record.steps = log.hands[hand].steps[: decision.steps_before]
        if decision.forced:
            return None
        return await self._bot.choose(record, decision.moves, decision.played)

    async def stop(self) -> None:
        await self._bot.stop()
