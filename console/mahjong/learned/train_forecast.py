"""Fits the forecast: `python -m console.mahjong.learned.train_forecast FOLDER OUT`.

How one hand ended says little about one discard. So each network is fitted again and again to a
blend of what happened and of its own forecast at the seat's next decision, which is far steadier.
The games that `train` sets aside are set aside here too.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP
from console.mahjong.game.places import base_points
from console.mahjong.game.result import Result, standings
from console.mahjong.game.table import is_known
from console.mahjong.game.tiles import INDEX
from console.mahjong.learned import endings
from console.mahjong.learned.fitting import Examples, fit, logistic
from console.mahjong.learned.forecast import THREAT_CLASSES, Forecast, forecast_rows, threat_classes
from console.mahjong.learned.hand_features import features
from console.mahjong.learned.network import Network, row_softmax
from console.mahjong.learned.networks import encode_answer, shipped
from console.mahjong.learned.position import Array, Positions, encode
from console.mahjong.learned.train import HELD_OUT, each_in_parallel, run_training
from console.mahjong.logs.decisions import Decision, decisions
from console.mahjong.logs.formats import read_log
from console.mahjong.logs.reader import Log

MEMBERS, SHARE_OF_GAMES = 5, 0.7
REFITS, REAL_SHARE = 4, 0.6
"""How much of a target comes from what really followed, and not from the next forecast."""


class Played(NamedTuple):
    """One game's discards and skips. Those of one seat in one hand are together and in order."""

    rows: Array
    danger: Array
    ending: Array
    is_last: Array
    dealt_in: Array
    """Whether this very discard was won on."""
    wins: Array
    """A count of the opponents' wins, by their class of threat and their size."""
    rivals: Array
    beaten: Array


def ending_of(result: Result, seat: int) -> int:
    for win in result.wins:
        if win.seat == seat:
            first = endings.TSUMO.start if win.source == seat else endings.RON.start
            return int(first + endings.size_class(base_points(win.value)))
    if not result.wins:
        return endings.DRAW_READY if seat in result.tenpai else endings.DRAW_NOT_READY
    win = result.wins[0]
    if win.source == seat:
        return endings.DEAL_IN
    return endings.OTHERS_TSUMO if win.source == win.seat else endings.OTHERS_RON


def _encoded(decision: Decision, rounds: int) -> bytes:
    table, seat, played = decision.table, decision.seat, decision.played
    if played == SKIP:
        return encode_answer(table, seat, SKIP, rounds)[0]
    return encode(table, seat, [played.tile], rounds)


def read_played(path: Path) -> Played | None:
    log, made, facts, won = read_log(path), [], [], []
    for hand in log.hands:
        result = hand.result()
        if not result or result.table.players != 4 or not all(map(is_known, hand.last.seats)):
            continue
        last_discard = [step for _, step in hand.moves if isinstance(step, mjai.Dahai)][-1:]
        chosen = [x for x in decisions(hand) if x.played.action in ("discard", "riichi", "skip")]
        for seat in range(4):
            own, ending = [x for x in chosen if x.seat == seat], ending_of(result, seat)
            for each in own:
                last = each is own[-1]
                dealt = last and ending == endings.DEAL_IN and each.played != SKIP
                facts.append((ending, last, dealt and last_discard[0].actor == seat))
            made += own
            for win in (win for win in result.wins if own and win.seat != seat):
                size = endings.size_class(base_points(win.value))
                won.append((len(made) - 1, (win.seat - seat) % 4 - 1, size))
    if not made:
        return None
    positions = Positions([_encoded(each, log.rounds) for each in made])
    assert positions.kinds.tolist() == [INDEX[x.played.tile or x.table.offer] for x in made]
    threats, skips = shipped().threats(positions), np.array([x.played == SKIP for x in made])
    declares = np.array([each.played.action == "riichi" for each in made])
    away = np.array([(x.seat - x.table.turn - 1) % 4 for x in made])
    rows = forecast_rows(
        positions, features(positions, threats), np.arange(len(made)), declares, away
    )
    danger = np.where(skips, 0, 1 - (1 - shipped().dangers(positions, threats)).prod(1))
    wins, classes = np.zeros((THREAT_CLASSES, len(endings.SIZES))), threat_classes(positions)
    for row, opponent, size in won:
        wins[classes[row, opponent], size] += 1
    ending_classes, is_last, dealt_in = np.array(facts).T
    return Played(rows, danger, ending_classes, is_last > 0, dealt_in > 0, wins, *_rivals(log))


def _rivals(log: Log) -> tuple[Array, Array]:
    """At each deal, the facts about each pair of seats, and whether the rival ended higher."""
    deals = [hand.moves[0][0] for hand in log.hands if hand.moves]
    scores, order = np.array([x.scores for x in deals]), standings(log.hands[-1].last.scores)
    to_play = np.array([max(log.rounds - each.round, 0) + 1 for each in deals])
    dealers = np.array([each.dealer for each in deals])
    facts = [endings.rivalry(scores, to_play, dealers, seat) for seat in range(4)]
    higher = [
        [order.index(rival) < order.index(seat) for rival in range(4) if rival != seat] * len(deals)
        for seat in range(4)
    ]
    return np.concatenate(facts).reshape(-1, facts[0].shape[2]), np.concatenate(higher)


def _targets(played: Played, network: Network | None) -> Array:
    real = np.eye(endings.CLASSES, dtype=np.float32)[played.ending]
    if network is None:
        return real
    parts = np.array_split(played.rows, len(played.rows) // 50_000 + 1)
    forecast = np.concatenate([row_softmax(network.layers(part)[-1]) for part in parts])
    forecast *= 1 - played.danger[:, None]
    forecast[:, endings.DEAL_IN] += played.danger
    ends = np.flatnonzero(played.is_last)
    to_go = ends.repeat(np.diff(ends, prepend=-1)) - np.arange(len(real))
    for steps in range(1, to_go.max() + 1):
        now = np.flatnonzero(to_go == steps)
        real[now] = REAL_SHARE * real[now + 1] + (1 - REAL_SHARE) * forecast[now + 1]
    return real


def fit_member(games: Sequence[Played], seed: int) -> Network:
    kept = np.random.default_rng(seed).permutation(len(games))[: round(len(games) * SHARE_OF_GAMES)]
    played = Played(*map(np.concatenate, zip(*(games[each] for each in kept), strict=True)))
    network, survived = None, ~played.dealt_in
    for refit in range(REFITS + 1):
        examples = Examples.single(played.rows[survived], _targets(played, network)[survived])
        epochs = 1 + (refit > 0) + 2 * (refit == REFITS)
        network = fit(examples, (96, 48), epochs, choice=False, batch=512, seed=seed)
    assert network
    return network


def fit_forecast(games: Sequence[Played]) -> Forecast:
    wins = np.sum([game.wins for game in games], 0) + 0.1
    rivals, beaten = (np.concatenate(x) for x in zip(*(game[-2:] for game in games), strict=True))
    members = [fit_member(games, seed) for seed in range(MEMBERS)]
    return Forecast(members, wins / wins.sum(1, keepdims=True), logistic(rivals, beaten))


def _train(paths: Sequence[Path]) -> Forecast:
    kept = [path for number, path in enumerate(paths) if number % HELD_OUT]
    return fit_forecast(list(filter(None, each_in_parallel(read_played, kept, "reading"))))


if __name__ == "__main__":
    ABOUT = "Fit the forecast of a hand's end to a folder of logs."
    run_training(argparse.ArgumentParser(description=ABOUT), lambda paths, _: _train(paths))
