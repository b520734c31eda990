"""Writes a game in the JSON that Tenhou's viewer and most review tools read."""

import json

from console.mahjong.game import mjai
from console.mahjong.game.result import Result, Win
from console.mahjong.game.tiles import FIRST_HONOUR, INDEX, Tile, is_red, plain, rank
from console.mahjong.logs.reader import Hand, walk

_JUST_DRAWN = 60
_YAKUMAN_HAN = 13
_DRAWS = {
    "nagashi_mangan": "流し満貫",
    "nine_terminals": "九種九牌",
    "four_winds": "四風連打",
    "four_kans": "四槓散了",
    "four_riichi": "四家立直",
    "triple_ron": "三家和了",
}
_LIMITS = {"mangan": "満貫", "haneman": "跳満", "baiman": "倍満", "sanbaiman": "三倍満"}


def dump(steps: list[mjai.Step]) -> str:
    """The hands that were finished."""
    log = walk(steps)
    hands = [_hand(hand, result) for hand in log.hands if (result := hand.result())]
    reds = not any(isinstance(step, mjai.StartGame) and step.aka_flag is False for step in steps)
    kuitan = not any(isinstance(step, mjai.StartGame) and not step.kuitan for step in steps)
    rules = (
        "三" * (len(log.names) == 3),
        "東" if log.rounds == 4 else "南",
        "喰" * kuitan,
        "赤" * reds,
    )
    game = {
        "title": ["", "; ".join(log.faults)],
        "name": (*log.names, "")[:4],
        "rule": {
            "disp": "".join(rules),
            "aka": int(reds),
        },
        "log": hands,
    }
    return json.dumps(game, ensure_ascii=False, separators=(",", ":"))


def _of_four(points: tuple[int, ...]) -> tuple[int, ...]:
    """The format keeps an empty fourth seat in a game of three."""
    return (*points, 0)[:4]


def _code(tile: Tile) -> int:
    if not rank(tile):
        return 41 + INDEX[tile] - FIRST_HONOUR
    suit = "mps".index(tile[1]) + 1
    return 50 + suit if is_red(tile) else 10 * suit + rank(tile)


def _meld(letter: str, place: int, marked: tuple[Tile, ...], others: tuple[Tile, ...]) -> str:
    """The letter's place among the tiles tells whom the tile after it came from."""
    codes = [str(_code(tile)) for tile in others]
    codes.insert(place, letter + "".join(str(_code(tile)) for tile in marked))
    return "".join(codes)


def _hand(hand: Hand, result: Result) -> list[object]:
    taken: list[list[int | str]] = [[], [], [], []]
    given: list[list[int | str]] = [[], [], [], []]
    for table, step in hand.moves:
        match step:
            case mjai.Draw(actor, tile):
                taken[actor].append(_code(tile))
            case mjai.Dahai(actor, tile, just_drawn):
                code = _JUST_DRAWN if just_drawn else _code(tile)
                given[actor].append(f"r{code}" if table.declaring else code)
            case mjai.Daiminkan(actor, target, tile, own):
                taken[actor].append(_meld("m", (0, 0, 1, 3)[(actor - target) % 4], (tile,), own))
                given[actor].append(0)
            case mjai.Chi(actor, target, tile, own):
                letter = "p" if isinstance(step, mjai.Pon) else "c"
                taken[actor].append(_meld(letter, (actor - target) % 4 - 1, (tile,), own))
            case mjai.Nukidora(actor):
                given[actor].append("f44")
            case mjai.Ankan(actor, own):
                given[actor].append(_meld("a", 3, own[:1], own[1:]))
            case mjai.Kakan(actor, tile):
                melds = table.seats[actor].melds
                pon = next(m for m in melds if m.kind == "pon" and plain(m.tiles[0]) == plain(tile))
                place = (actor - (pon.source or 0)) % 4 - 1
                given[actor].append(_meld("k", place, (tile, pon.tiles[0]), pon.tiles[1:]))
    start = hand.start
    ura = next((win.ura for win in result.wins if win.ura), ())
    entry: list[object] = [
        [result.table.round - 1, start.honba, start.kyotaku],
        _of_four(start.scores),
        list(map(_code, result.table.indicators)),
        list(map(_code, ura)),
    ]
    for dealt, draws, discards in zip((*start.tehais, ()), taken, given, strict=False):
        entry += [list(map(_code, dealt)), draws, discards]
    return [*entry, _ending(hand, result)]


def _ending(hand: Hand, result: Result) -> list[object]:
    if not result.wins:
        name = _DRAWS.get(result.reason, "流局")
        return [name, _of_four(result.deltas)] if any(result.deltas) or name == "流局" else [name]
    paid = [step.deltas for _, step in hand.moves if isinstance(step, mjai.Hora)]
    ending: list[object] = ["和了"]
    for win, deltas in zip(result.wins, paid, strict=True):
        yaku = [
            f"{name}({'役満' if han >= _YAKUMAN_HAN and 'Dora' not in name else f'{han}飜'})"
            for name, han in win.value.yaku
        ]
        ending += [_of_four(deltas), [win.seat, win.source, win.seat, _points(win, result), *yaku]]
    return ending


def _points(win: Win, result: Result) -> str:
    value = win.value
    size = _LIMITS.get(value.limit, "役満") if value.limit else f"{value.fu}符{value.han}飜"
    if win.seat != win.source:
        return f"{size}{value.main}点"
    if win.seat == result.table.dealer:
        return f"{size}{value.additional}点∀"
    return f"{size}{value.additional}-{value.main}点"
