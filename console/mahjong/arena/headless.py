"""`mahjong arena`: shares a series among the cores, and reports it."""

import argparse
import asyncio
import math
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from console.errors import UsageError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, warn
from console.headless.table import table_lines
from console.mahjong.arena.results import GameResult, Standing
from console.mahjong.game.table import SEATS
from console.mahjong.players.seats import AI, SIMPLE, parse_seat, seat_players
from console.mahjong.protocol import MAX_NAME
from console.output_files import check_output, make_folder, write_output
from console.processes.worker import Worker, usable_cores
from console.wire.waiter import run_together

PROGRESS_SECONDS = 5
TOGETHER = 16
_PLAY = "console.mahjong.arena.game:play_games"
_HEADINGS = (">place", "95% interval", ">wins", ">deals in", ">faults", "player")


class Plan(NamedTuple):
    """What a series is to play. `players` are the `SEAT=WHO` that were typed."""

    players: list[str]
    games: int
    seed: int
    timeout: float
    save: Path | None

    def log_path(self, number: int) -> Path:
        assert self.save
        return self.save / f"{self.seed}-{number + 1:04}.mjai.jsonl"


class Series:
    """Game `n` has the walls of set `n // 4`, with every player moved on `n % 4` seats."""

    def __init__(self, plan: Plan, session: Session, results: Results) -> None:
        self._plan, self._session, self._results = plan, session, results
        self._players = seat_players(None, plan.players)
        for player in self._players:
            if not player.command and player not in (AI, SIMPLE):
                raise UsageError(f"the arena seats ai, simple and bots, but not {player.role}")
        typed = {parse_seat(x.partition("=")[0]): x.partition("=")[2].strip() for x in plan.players}
        self.standings = [Standing(f"{seat}={typed.get(seat, 'ai')}") for seat in SEATS]
        self.done, self._began, self._told = 0, time.monotonic(), 0.0

    def batches(self, jobs: int) -> Iterator[range]:
        """The numbers of the games that one core plays together. A bot's game is played alone."""
        games, alone = self._plan.games, any(player.command for player in self._players)
        size = 1 if alone else math.ceil(games / jobs / math.ceil(games / jobs / TOGETHER))
        return (range(first, min(first + size, games)) for first in range(0, games, size))

    async def work(self, batches: Iterator[range]) -> None:
        """Play games on one core for as long as there are any."""
        worker = Worker()
        try:
            for numbers in batches:
                seatings = [[(seat - number) % 4 for seat in SEATS] for number in numbers]
                games = [
                    (
                        [self._players[each] for each in seated],
                        [self.standings[each].player[:MAX_NAME] for each in seated],
                        f"{self._plan.seed}/{number // 4}",
                    )
                    for number, seated in zip(numbers, seatings, strict=True)
                ]
                results = await worker.call(_PLAY, games, self._plan.timeout)
                for number, seated, result in zip(numbers, seatings, results, strict=True):
                    self._add(number, seated, result)
                    if self._plan.save:
                        path = self._plan.log_path(number)
                        await asyncio.to_thread(write_output, path, result.log)
        finally:
            await worker.stop()

    def _add(self, number: int, seated: list[int], result: GameResult) -> None:
        for seat, each in enumerate(seated):
            self.standings[each].add(number, seat, result)
        for fault in result.faults.values():
            self._session.warn(f"game {number + 1}, {fault}")
        self._session.emit(
            {
                "game": number + 1,
                "seed": self._plan.seed,
                "seats": [self.standings[each].player for each in seated],
                "scores": result.scores,
                "places": result.places,
                "fault_messages": list(result.faults.values()),
            },
            None,
        )
        self._results.add(Case(_name(number), "failure" if result.faults else "passed"))
        self.done += 1
        now, games = time.monotonic(), self._plan.games
        if now - self._told > PROGRESS_SECONDS and self.done < games:
            self._told, left = now, (now - self._began) / self.done * (games - self.done)
            means = " ".join(f"{each.summary()['mean_place']:.2f}" for each in self.standings)
            warn(f"{self.done} of {games} games, mean places {means}; about {left:.0f} s to go")

    def report(self) -> None:
        self._session.emit(None, f"{counted(self.done, 'game')} with seed {self._plan.seed}")
        rows = []
        for each in (standing.summary() for standing in self.standings):
            self._session.emit(each, None)
            place, interval = (
                f"{each['mean_place']:.2f}",
                "{:.2f} to {:.2f}".format(*each["interval"]),
            )
            rates = f"{each['win_rate']:.1%}", f"{each['deal_in_rate']:.1%}"
            rows.append([place, interval, *rates, each["faults"], each["player"]])
        self._session.emit(None, "\n".join(table_lines(_HEADINGS, rows)))


async def run(args: argparse.Namespace, session: Session) -> int:
    seed = secrets.randbelow(10**6) if args.seed is None else args.seed
    plan = Plan(args.player, args.games, seed, args.timeout, args.save)
    results = Results("mahjong arena", planned=map(_name, range(plan.games)))
    series = Series(plan, session, results)
    if plan.save:
        make_folder(plan.save)
        taken = filter(os.path.lexists, map(plan.log_path, range(plan.games)))
        check_output(next(taken, plan.log_path(0)))
    warn(f"playing {counted(plan.games, 'game')} with seed {seed}")
    jobs = min(args.jobs or usable_cores(), plan.games)
    batches = series.batches(jobs)
    with results:
        try:
            await run_together(*(series.work(batches) for _ in range(jobs)))
        finally:
            if series.done:
                if series.done < plan.games:
                    session.warn(f"cut short after {series.done} of {plan.games} games")
                series.report()
    return results.status


def _name(number: int) -> str:
    return f"game {number + 1}"
