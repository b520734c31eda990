"""Finds one player's games among logs, and judges each. The judging runs in a worker."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from console.errors import UsageError
from console.mahjong.game.result import standings
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.reader import Log
from console.mahjong.logs.verdicts import MoveReview

JUDGE = "console.mahjong.study.games:judge_game"
MAX_LOGS = 10_000
_ENDINGS = {".xml", ".mjlog", ".json", ".jsonl", ".mjson", ".mjai", ".gz"}


class Mistake(NamedTuple):
    decision: Decision
    verdict: MoveReview
    names: tuple[str, ...]
    rounds: int
    log: str


class Studied(NamedTuple):
    """One game. Where the player is not in it, only `names` is filled."""

    names: tuple[str, ...]
    counts: Counter[str]
    mistakes: list[Mistake]


def log_paths(paths: Iterable[Path]) -> list[Path]:
    """Each file once. In a folder, those that are named as logs are. Raises `UsageError`."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no {path}")
        inside = (x for x in path.rglob("*") if x.suffix.lower() in _ENDINGS and x.is_file())
        before = len(found)
        for each in (x for x in inside if not x.name.startswith(".")) if path.is_dir() else [path]:
            found.setdefault(each.resolve(), each)
            if len(found) > MAX_LOGS:
                raise UsageError(f"that is over {MAX_LOGS:,} logs")
        if not len(found) + before:
            raise UsageError(f"{path} holds no file that ends in {' '.join(sorted(_ENDINGS))}")
    return sorted(found.values())


def count_hands(log: Log, seat: int) -> Counter[str]:
    """The finished hands and what the seat did in them; and its place, if the game was finished."""
    counts = Counter[str]()
    for result in filter(None, (hand.result() for hand in log.hands)):
        own = result.table.seats[seat]
        counts.update(
            hands=1,
            win=any(win.seat == seat for win in result.wins),
            deal_in=any(win.source == seat != win.seat for win in result.wins),
            riichi=own.riichi,
            call=not own.closed,
        )
    last = log.hands[-1].last
    in_last_round = last.round >= log.rounds - (4 - last.players)
    if log.hands[-1].result() and (in_last_round or min(last.scores) < 0):
        counts[f"place {standings(last.scores).index(seat) + 1}"] = 1
    return counts


def names_in(path: Path) -> tuple[str, ...]:
    from console.mahjong.logs.formats import read_log

    return read_log(path).names


def judge_game(path: Path, player: str) -> Studied:
    """Raises `UsageError` for a log that cannot be read, or that has the name twice."""
    from console.mahjong.logs.formats import read_log
    from console.mahjong.logs.review import review_each

    log = read_log(path)
    if player not in log.names:
        return Studied(log.names, Counter(), [])
    if log.names.count(player) > 1:
        raise UsageError(f"{path} has more than one seat named {player}")
    seat, mistakes = log.names.index(player), []
    counts = count_hands(log, seat)
    free = [(x, None) for hand in log.hands for x in decisions(hand, seat) if not x.forced]
    for decision, _, verdict in review_each(free, log.rounds):
        counts["judged"] |= bool(verdict)
        if verdict and verdict.mistake:
            mistakes.append(Mistake(decision, verdict, log.names, log.rounds, path.name))
    return Studied(log.names, counts, mistakes)
