"""Fits the networks to a folder of logs: `python -m console.mahjong.learned.train FOLDER OUT`.

Every tenth game by name is set aside, and the figures at the end are measured on those alone.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO, Protocol, TypeVar

import numpy as np

from console.errors import UsageError
from console.mahjong.learned import position as at
from console.mahjong.learned import threat_features
from console.mahjong.learned.fitting import Examples, fit, logistic
from console.mahjong.learned.hand_features import features
from console.mahjong.learned.network import best_rows
from console.mahjong.learned.networks import Networks, calibration_inputs
from console.mahjong.learned.position import NO_KIND, Array, Positions
from console.mahjong.learned.samples import NO_CHOICE, Samples, read_samples
from console.output_files import FileKind, check_output, open_output

WEIGHTS = FileKind("a file of weights", rb"(?s)PK.{28,60}format\.npy")


HELD_OUT = 10
BANDS = (0, 0.002, 0.01, 0.02, 0.05, 0.1, 1)
T = TypeVar("T")


class Saved(Protocol):
    def save(self, file: IO[bytes]) -> None: ...


def _winners(game: Samples) -> Array:
    return np.frombuffer(b"".join(game.winners), np.uint8).reshape(-1, NO_KIND + 1)


def _played_rows(game: Samples, positions: Positions) -> Array:
    flags: Array = positions.kinds == np.array(game.played)[positions.owners]
    return flags


def _dealt_in(game: Samples) -> Array:
    """For each discard, whether each opponent could have won on it."""
    return _winners(game).reshape(-1, 3, NO_KIND + 1)[np.arange(len(game.played)), :, game.played]


def threat_examples(game: Samples) -> tuple[Examples, Examples]:
    """For `ready`, and for `wait`. One discard is much like the next, so some are left out."""
    positions, winners = Positions(game.discards), _winners(game)
    seats, about = (
        threat_features.opponents(positions),
        threat_features.opponent_features(positions),
    )
    rng = np.random.default_rng(len(winners))
    kept = (seats[:, at.SEAT_FACTS, at.RIICHI] == 0) & (rng.random(len(winners)) < 0.5)
    against, kinds = threat_features.pairings(positions)
    live = (winners[against, NO_KIND] > 0) & (seats[against, at.SAFE, kinds] == 0)
    against, kinds = against[live], kinds[live]
    rows = np.concatenate(
        [threat_features.wait_features(positions, against, kinds), about[against]], 1
    )
    return (
        Examples.single(about[kept], winners[kept, NO_KIND]),
        Examples.single(rows, winners[against, kinds]),
    )


def discard_examples(networks: Networks, game: Samples) -> tuple[Examples, Examples, Examples]:
    """For `discard`, for `riichi`, and for the calibration of danger."""
    positions = Positions(game.discards)
    threats = networks.threats(positions)
    rows, context, _ = features(positions, threats)
    played, free, declared = (
        _played_rows(game, positions),
        np.array(game.free),
        np.array(game.declared),
    )
    sizes, kept = np.bincount(positions.owners), free[positions.owners]
    asked = declared != NO_CHOICE
    possible = threats.if_ready[played] > 0
    return (
        Examples(rows[kept], context[free], sizes[free], played[kept]),
        Examples.single(np.concatenate([rows[played], context], 1)[asked], declared[asked] > 0),
        Examples.single(
            calibration_inputs(positions, threats)[played][possible], _dealt_in(game)[possible]
        ),
    )


def call_examples(networks: Networks, game: Samples) -> Examples:
    positions, marks = Positions(game.answers), np.array(game.marks)
    starts = np.flatnonzero(marks[:, 0] == 0)
    sizes = np.diff(starts, append=len(marks))
    found = features(positions, networks.threats(positions))
    rows = networks.answer_rows(positions, found, marks, starts.repeat(sizes))
    return Examples(rows, rows[starts, :0], sizes, np.array(game.chosen))


def each_in_parallel(work: Callable[..., T], items: Sequence[object], title: str) -> list[T]:
    _say(title)
    with ProcessPoolExecutor() as pool:
        return list(pool.map(work, items, chunksize=16))


def _say(text: str) -> None:
    print(f"{time.strftime('%T')} {text}", file=sys.stderr, flush=True)


def _joined(parts: Sequence[tuple[Examples, ...]]) -> list[Examples]:
    return [Examples.joined(each) for each in zip(*parts, strict=True)]


def train(games: Sequence[Samples], epochs: int) -> Networks:
    """Each network's features use those fitted before it."""
    networks = Networks()
    ready, wait = _joined(each_in_parallel(threat_examples, games, "danger"))
    networks.ready = fit(ready, (48, 24), 3, choice=False, batch=1024)
    networks.wait = fit(wait, (64, 32), 3, choice=False, batch=2048)
    discard, riichi, danger = _joined(
        each_in_parallel(partial(discard_examples, networks), games, "discards")
    )
    networks.calibration = logistic(danger.rows, danger.labels)
    networks.riichi = fit(riichi, (48, 24), 8, choice=False, batch=128)
    _say(f"fitting {len(discard.sizes)} discards")
    networks.discard = fit(discard, (192, 96, 48), epochs, choice=True)
    offered = [game for game in games if game.answers]
    calls = Examples.joined(each_in_parallel(partial(call_examples, networks), offered, "calls"))
    networks.call = fit(calls, (96, 48), 6, choice=True)
    return networks


def _agreement(scores: Array, examples: Examples) -> str:
    picked = examples.labels[best_rows(scores, np.cumsum(examples.sizes) - examples.sizes)]
    return f"{picked.mean():.1%} of {len(picked)}"


def measure(networks: Networks, games: Sequence[Samples]) -> None:
    """Print how the networks alone do on these games."""
    discard, riichi, _ = _joined([discard_examples(networks, game) for game in games])
    scores = networks.discard(discard.rows, discard.context.repeat(discard.sizes, 0))
    print(f"same free discard: {_agreement(scores, discard)}")
    same = (networks.riichi(riichi.rows) > 0) == riichi.labels
    print(f"same choice of riichi: {same.mean():.1%} of {len(same)}")
    calls = Examples.joined([call_examples(networks, game) for game in games if game.answers])
    print(f"same answer to an offer: {_agreement(networks.call(calls.rows), calls)}")
    told = []
    for game in games:
        positions = Positions(game.discards)
        dangers = networks.dangers(positions, networks.threats(positions))
        told.append(1 - (1 - dangers[_played_rows(game, positions)]).prod(1))
    said, real = np.concatenate(told), np.concatenate([_dealt_in(x).any(1) for x in games])
    for low, high in pairwise(BANDS):
        if (band := (said >= low) & (said < high)).any():
            print(
                f"danger {low:.1%} to {high:.1%}: said {said[band].mean():.3%}, "
                f"real {real[band].mean():.3%} ({real[band].sum()} of {band.sum()})"
            )


def run_training(
    parser: argparse.ArgumentParser, fitted: Callable[[list[Path], argparse.Namespace], Saved]
) -> None:
    parser.add_argument("folder", type=Path, help="logs in any form that `review` opens")
    parser.add_argument("out", type=Path, help="the weights to write, as .npz")
    args = parser.parse_args()
    try:
        check_output(args.out, WEIGHTS)
        paths = sorted(path for path in args.folder.rglob("*") if path.is_file())
        if len(paths) < 2:
            raise UsageError(f"{args.folder} holds fewer than two logs")
        networks = fitted(paths, args)
        with open_output(args.out, WEIGHTS) as file:
            networks.save(file)
    except UsageError as error:
        parser.error(str(error))


def _train_and_measure(paths: list[Path], epochs: int) -> Networks:
    games = [game for game in each_in_parallel(read_samples, paths, "reading") if game.discards]
    if len(games) < 2:
        raise UsageError("fewer than two logs show all four hands")
    networks = train([x for n, x in enumerate(games) if n % HELD_OUT], epochs)
    measure(networks, games[::HELD_OUT])
    return networks


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the mahjong player to a folder of logs.")
    parser.add_argument("--epochs", type=int, default=8, help="for discards (default: %(default)s)")
    run_training(parser, lambda paths, args: _train_and_measure(paths, args.epochs))


if __name__ == "__main__":
    main()
