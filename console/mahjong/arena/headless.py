"""`mahjong arena`: shares a series among the cores, and reports it."""

import argparse
import asyncio
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from console.errors import UsageError
from console.grammar import counted
from console.headless.session import Session, warn
from console.mahjong.arena.results import GameResult, Standing
from console.mahjong.players import AI, SIMPLE, parse_seat, seat_players
from console.mahjong.protocol import MAX_NAME
from console.mahjong.table import SEATS
from console.output_files import check_output, make_folder, write_output
from console.processes.worker import Worker

PROGRESS_SECONDS = 5


class Series:
    """Game `n` has the walls of set `n // 4`, with every player moved on `n % 4` seats."""

    def __init__(self, args: argparse.Namespace, session: Session) -> None:
        self._args, self._session = args, session
        self._players = seat_players(None, args.player)
        for player in self._players:
            if not player.command and player not in (AI, SIMPLE):
                raise UsageError(f"the arena seats ai, simple and bots, but not {player.role}")
        typed = {parse_seat(x.partition("=")[0]): x.partition("=")[2].strip() for x in args.player}
        self.standings = [Standing(f"{seat}={typed.get(seat, 'ai')}") for seat in SEATS]
        self.seed = secrets.randbelow(10**6) if args.seed is None else args.seed
        self.done, self._began, self._told = 0, time.monotonic(), 0.0

    def log_path(self, number: int) -> Path:
        return Path(self._args.save, f"{self.seed}-{number + 1:04}.mjai.jsonl")

    async def work(self, numbers: Iterator[int]) -> None:
        """Play games on one core for as long as there are any."""
        worker = Worker()
        try:
            for number in numbers:
                seated = [(seat - number) % 4 for seat in SEATS]
                result = await worker.call(
                    "console.mahjong.arena.game:play_game",
                    [self._players[each] for each in seated],
                    [self.standings[each].player[:MAX_NAME] for each in seated],
                    f"{self.seed}/{number // 4}",
                    self._args.timeout,
                )
                self._add(number, seated, result)
                if self._args.save:
                    await asyncio.to_thread(write_output, self.log_path(number), result.log)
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
                "seed": self.seed,
                "seats": [self.standings[each].player for each in seated],
                "scores": result.scores,
                "places": result.places,
                "fault_messages": list(result.faults.values()),
            },
            None,
        )
        self.done += 1
        now, games = time.monotonic(), self._args.games
        if now - self._told > PROGRESS_SECONDS and self.done < games:
            self._told, left = now, (now - self._began) / self.done * (games - self.done)
            means = " ".join(f"{each.summary()['mean_place']:.2f}" for each in self.standings)
            warn(f"{self.done} of {games} games, mean places {means}; about {left:.0f} s to go")

    def report(self) -> None:
        self._session.emit(None, f"{counted(self.done, 'game')} with seed {self.seed}")
        self._session.emit(None, "place  95% interval   wins  deals in  faults  player")
        for each in (standing.summary() for standing in self.standings):
            low, high = each["interval"]
            self._session.emit(
                each,
                f"{each['mean_place']:5.2f}  {low:.2f} to {high:.2f}  {each['win_rate']:5.1%}"
                f"  {each['deal_in_rate']:8.1%}  {each['faults']:6}  {each['player']}",
            )


async def run(args: argparse.Namespace, session: Session) -> int:
    series, numbers = Series(args, session), iter(range(args.games))
    if args.save:
        make_folder(args.save)
        check_output(series.log_path(0))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    warn(f"playing {counted(args.games, 'game')} with seed {series.seed}")
    jobs = range(min(args.jobs or cores or 1, args.games))
    tasks = [asyncio.create_task(series.work(numbers)) for _ in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if series.done:
            if series.done < args.games:
                session.warn(f"cut short after {series.done} of {args.games} games")
            series.report()
    return 1 if any(standing.faults for standing in series.standings) else 0
