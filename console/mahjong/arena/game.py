"""Hanchan of a series, played straight on the engine. They run in a worker."""

import asyncio
import random
from collections.abc import Sequence
from typing import Any

import msgspec

from console.errors import QuarterdeckError
from console.mahjong.advice.values import Question
from console.mahjong.arena.results import ROUNDS, GameResult, Tally
from console.mahjong.engine.match import Match
from console.mahjong.game import mjai
from console.mahjong.game.moves import legal_moves
from console.mahjong.game.record import GameRecord
from console.mahjong.game.result import standings
from console.mahjong.game.table import SEATS
from console.mahjong.learned import player as learned
from console.mahjong.players import simple_ai
from console.mahjong.players.mjai_bot import MjaiBot
from console.mahjong.players.seats import SIMPLE, Player
from console.mahjong.protocol import Event, Move
from console.wire.journal import Journal

_UNREAD_EVENTS = frozenset({"skip", "claims", "claims_closed", "start_game"})


class _Thinker:
    """Has the learnt player answer the questions of several games at once, which is far quicker."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Question, asyncio.Future[Move]]] = []

    async def choose(self, question: Question) -> Move:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        answer: asyncio.Future[Move] = loop.create_future()
        self._waiting.append((question, answer))
        return await answer

    def _answer(self) -> None:
        waiting, self._waiting = self._waiting, []
        try:
            moves = learned.choose_each([question for question, _ in waiting])
        except Exception as error:
            waiting[0][1].set_exception(error)
            return
        for (_, answer), move in zip(waiting, moves, strict=True):
            answer.set_result(move)


class _Game:
    def __init__(
        self, players: Sequence[Player], names: Sequence[str], walls: str, thinker: _Thinker
    ) -> None:
        self._thinker = thinker
        self.players, self.names, self.record = players, tuple(names), GameRecord()
        self.bots: dict[int, MjaiBot] = {}
        self.faults: dict[int, str] = {}
        self.tallies = [Tally() for _ in SEATS]
        self.match = Match(names, ROUNDS, random.Random(walls), self._on_game_event)

    async def play(self, timeout: float) -> None:
        for seat, player in enumerate(self.players):
            if player.command:
                self.bots[seat] = MjaiBot(Journal(2**10), seat, player, timeout)
                try:
                    await self.bots[seat].start(mjai.StartGame.of(self.names, ROUNDS, seat))
                except QuarterdeckError as fault:
                    await self._drop_bot(seat, fault)
        while not self.match.over:
            seat, options = next(iter(self.match.options.items()))
            only = next(iter(options)) if len(options) == 1 else None
            self.match.play(seat, only or await self._choose(seat))
        for seat, bot in list(self.bots.items()):
            try:
                await bot.finish(self.record)
            except QuarterdeckError as fault:
                await self._drop_bot(seat, fault)

    async def _choose(self, seat: int) -> Move:
        table, options = self.record.table, self.match.options[seat]
        assert table
        listed = legal_moves(table, seat, {move.action for move in options}, strict=True)
        moves = tuple(move for move in listed if move in options)
        if bot := self.bots.get(seat):
            try:
                if move := await bot.choose(self.record, moves):
                    return move
                raise QuarterdeckError("it gave no move")
            except QuarterdeckError as fault:
                await self._drop_bot(seat, fault)
        if self.players[seat] == SIMPLE:
            return simple_ai.choose(table, seat, moves)
        return await self._thinker.choose(Question(table, seat, moves, rounds=ROUNDS))

    async def _drop_bot(self, seat: int, fault: QuarterdeckError) -> None:
        table = self.record.table
        where = f"in {table.title}" if table and not self.match.over else "at end_game"
        self.faults[seat] = f"seat {seat}'s bot, {where}: {fault}"
        await self.bots.pop(seat).stop()

    def _on_game_event(self, name: str, payload: dict[str, Any]) -> None:
        if name in _UNREAD_EVENTS:
            return
        record = self.record
        first_win = not record.hand_over
        record.apply(Event(name, msgspec.to_builtins(payload)))
        for seat, tally in enumerate(self.tallies):
            if seat in self.faults:
                continue
            tally.hands += first_win and name in ("ron", "tsumo", "ryukyoku")
            if name in ("ron", "tsumo"):
                win = record.results[-1].wins[-1]
                tally.wins += seat == win.seat
                tally.deal_ins += first_win and seat == win.source != win.seat


async def play_games(
    games: Sequence[tuple[Sequence[Player], Sequence[str], str]], timeout: float
) -> list[GameResult]:
    thinker = _Thinker()
    return await asyncio.gather(*(play_game(*each, timeout, thinker) for each in games))


async def play_game(
    players: Sequence[Player],
    names: Sequence[str],
    walls: str,
    timeout: float,
    thinker: _Thinker | None = None,
) -> GameResult:
    """The same `walls` deal the same tiles. A bot with a fault is placed last."""
    game = _Game(players, names, walls, thinker or _Thinker())
    try:
        await game.play(timeout)
    finally:
        await asyncio.gather(*(bot.stop() for bot in game.bots.values()))
    scores = game.record.final
    assert scores
    order = sorted(standings(scores), key=lambda seat: seat in game.faults)
    places = tuple(order.index(seat) + 1 for seat in SEATS)
    steps = game.record.log(mjai.StartGame.of(names, ROUNDS), tuple(game.faults.values()))
    return GameResult(scores, places, game.tallies, game.faults, mjai.to_lines(steps))
