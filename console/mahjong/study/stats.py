"""`mahjong stats`: one player's results over many logs, and what their mistakes cost."""

import argparse
import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from console.errors import UsageError
from console.grammar import counted
from console.headless.session import Session, warn
from console.headless.table import table_lines
from console.mahjong.logs.verdicts import KINDS
from console.mahjong.study.games import JUDGE, Studied, log_paths
from console.processes.worker import Worker, usable_cores
from console.wire.waiter import run_together

PROGRESS_SECONDS = 3
RATES = ("win", "deal_in", "riichi", "call")
PHOENIX: dict[str, Any] = {
    "mean_place": 2.5,
    "win_rate": 0.21,
    "deal_in_rate": 0.124,
    "riichi_rate": 0.184,
    "call_rate": 0.329,
    "loss": dict(zip(KINDS, (0.037, 0.069, 0.032, 0.02, 0.056), strict=True)),
}
"""Of games of four. `tests/bench/mahjong_value.py` measures them."""


@dataclass
class Totals:
    """Games of one number of players."""

    players: int
    games: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    mistakes: Counter[str] = field(default_factory=Counter)
    loss: dict[str, float] = field(default_factory=lambda: dict.fromkeys(KINDS, 0.0))

    def add(self, game: Studied) -> None:
        self.games += 1
        self.counts += game.counts
        for mistake in game.mistakes:
            self.mistakes[mistake.verdict.kind] += 1
            self.loss[mistake.verdict.kind] += mistake.verdict.loss or 0

    def summary(self) -> dict[str, Any]:
        def share(part: float, whole: int) -> float | None:
            return round(part / whole, 4) if whole else None

        counts, valued = self.counts, self.counts["judged"] * (self.players == 4)
        places = [counts[f"place {place + 1}"] for place in range(self.players)]
        return {
            "players": self.players,
            "games": self.games,
            "judged_games": counts["judged"],
            "hands": counts["hands"],
            "places": places,
            "mean_place": share(sum(n * x for n, x in enumerate(places, 1)), sum(places)),
            **{f"{rate}_rate": share(counts[rate], counts["hands"]) for rate in RATES},
            "mistakes": {kind: self.mistakes[kind] for kind in KINDS},
            "loss": {kind: share(self.loss[kind], valued) for kind in KINDS},
            "phoenix": PHOENIX if self.players == 4 else None,
        }


def _lines(player: str, own: dict[str, Any]) -> Iterator[str]:
    def row(label: str, key: str, form: str, kind: str = "") -> list[str]:
        figures = (x and (x[key][kind] if kind else x[key]) for x in (own, own["phoenix"]))
        return [label, *("-" if x is None else format(x, form) for x in figures)]

    games = counted(own["games"], "game") + (" of three" if own["players"] == 3 else "")
    yield f"{player}: {games}, {counted(own['hands'], 'hand')}"
    cut_short = own["games"] - sum(own["places"])
    yield f"Places, from first: {' '.join(map(str, own['places']))}" + (
        f"; {cut_short} not finished" if cut_short else ""
    )
    rows = [row("mean place", "mean_place", ".2f")]
    rows += [row(f"{rate.replace('_', '-')} rate", f"{rate}_rate", ".1%") for rate in RATES]
    yield from ("", *table_lines(("", "YOU", "PHOENIX"), rows), "")
    rows = [[*row(kind, "loss", ".3f", kind), own["mistakes"][kind]] for kind in KINDS]
    yield from table_lines(("PLACES LOST A GAME", "YOU", "PHOENIX", "MISTAKES"), rows)
    if hidden := own["games"] - own["judged_games"]:
        yield f"In {counted(hidden, 'game')} the log hides this hand, so no move was judged."


class _Study:
    def __init__(self, paths: list[Path], player: str, session: Session) -> None:
        self._waiting, self._count = iter(paths), len(paths)
        self._player, self._session = player, session
        self.totals = {players: Totals(players) for players in (4, 3)}
        self.names, self.unread, self.without = Counter[str](), 0, 0
        self._done, self._told = 0, time.monotonic()

    async def work(self) -> None:
        worker = Worker()
        try:
            for path in self._waiting:
                try:
                    self._add(await worker.call(JUDGE, path, self._player))
                except UsageError as error:
                    self._session.warn(str(error))
                    self.unread += 1
                self._done += 1
                if time.monotonic() - self._told > PROGRESS_SECONDS:
                    self._told = time.monotonic()
                    warn(f"{self._done} of {self._count} logs")
        finally:
            await worker.stop()

    def _add(self, game: Studied) -> None:
        self.names.update(game.names)
        if self._player in game.names:
            self.totals[len(game.names)].add(game)
        else:
            self.without += 1


async def run(args: argparse.Namespace, session: Session) -> int:
    paths = await asyncio.to_thread(log_paths, args.paths)
    study = _Study(paths, args.player, session)
    warn(f"reading {counted(len(paths), 'log')}")
    await run_together(*(study.work() for _ in range(min(usable_cores(), len(paths)))))
    if args.player not in study.names:
        names = ", ".join(name for name, _ in study.names.most_common(6))
        raise UsageError(
            f"no log has {args.player}; they have {names}" if names else "no log could be read"
        )
    if study.without:
        session.warn(f"{args.player} is not in {counted(study.without, 'log')}")
    for summary in (totals.summary() for totals in study.totals.values() if totals.games):
        facts = {"player": args.player, **summary, "unread": study.unread}
        session.emit(facts, "\n".join(_lines(args.player, summary)))
    if study.unread:
        session.warn(
            f"these figures leave out {counted(study.unread, 'log')} that could not be read"
        )
    return int(study.unread > 0)
