"""What a winning hand is worth, by Tenhou's rules."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

from jansou.core import hand as hands
from jansou.core import tiles
from jansou.core.rules import Rules as EngineRules
from jansou.core.rules import preset
from jansou.scoring.context import WinContext
from jansou.scoring.score import LimitTier, ScoreResult, ScoringError, score

from console.mahjong.game.result import Value
from console.mahjong.game.table import Meld, Table
from console.mahjong.game.tiles import INDEX, Tile, is_red, without

ENGINE_TILES = {tile: tiles.Tile(tiles.TileKind(INDEX[tile]), is_red(tile)) for tile in INDEX}
MELD_TYPES = {
    "chi": hands.MeldType.CHII,
    "pon": hands.MeldType.PON,
    "kan": hands.MeldType.DAIMINKAN,
    "added_kan": hands.MeldType.SHOUMINKAN,
    "closed_kan": hands.MeldType.ANKAN,
}
_YAKU_NAMES = {
    "YAKUHAI_HAKU": "White Dragon",
    "YAKUHAI_HATSU": "Green Dragon",
    "YAKUHAI_CHUN": "Red Dragon",
    "YAKUHAI_ROUND": "Round Wind",
    "YAKUHAI_SEAT": "Seat Wind",
}
_YAKUMAN_HAN = 13


@cache
def engine_rules(players: int = 4, open_tanyao: bool = True) -> EngineRules:
    return replace(
        preset("tenhou" if players == 4 else "tenhou-3p"), sudden_death=False, kuitan=open_tanyao
    )


def read_score(result: ScoreResult) -> Value:
    scale = _YAKUMAN_HAN if result.is_yakuman else 1
    yaku = [
        (
            _YAKU_NAMES.get(each.yaku.name, each.yaku.name.replace("_", " ").title()),
            each.value * scale,
        )
        for each in result.yaku
    ]
    dora, paid = result.dora, result.payment
    yaku += [("Dora", dora.dora), ("Red Five", dora.aka), ("Ura Dora", dora.ura)]
    yaku.append(("North Dora", dora.nuki))
    return Value(
        tuple(each for each in yaku if each[1]),
        sum(han for _, han in yaku),
        result.fu.total,
        "" if result.limit is LimitTier.NONE else result.limit.name.lower().replace("_", " "),
        paid.total - paid.honba - paid.sticks,
        paid.ron or paid.tsumo_dealer or paid.tsumo_non_dealer,
        paid.tsumo_non_dealer,
    )


def _engine_meld(meld: Meld) -> hands.Meld:
    held = tuple(ENGINE_TILES[tile] for tile in meld.tiles)
    if meld.source is None:
        return hands.Meld(MELD_TYPES[meld.kind], held)
    added = held[-1] if meld.kind == "added_kan" else None
    return hands.Meld(MELD_TYPES[meld.kind], held, held[0], hands.CallSource.KAMICHA, added)


def _value(
    melds: tuple[Meld, ...], hand: tuple[Tile, ...], tile: Tile, context: WinContext
) -> Value | None:
    try:
        whole = hands.Hand(
            tuple(ENGINE_TILES[each] for each in (*hand, tile)), tuple(map(_engine_meld, melds))
        )
        return read_score(score(whole, ENGINE_TILES[tile], context))
    except (ScoringError, ValueError):
        return None


class _Setting(NamedTuple):
    """What the table adds to any win of one seat."""

    round_wind: int
    seat_wind: int
    indicators: tuple[Tile, ...]
    players: int
    open_tanyao: bool
    norths: int

    @classmethod
    def of(cls, table: Table, seat: int) -> Self:
        rules = (table.players, table.rules.open_tanyao, table.seats[seat].norths)
        return cls(table.round_wind, table.wind(seat), table.indicators, *rules)

    def context(self, **how: Any) -> WinContext:
        return WinContext(
            engine_rules(self.players, self.open_tanyao),
            nuki_count=self.norths,
            round_wind=tiles.Wind(self.round_wind),
            seat_wind=tiles.Wind(self.seat_wind),
            dora_indicators=tuple(ENGINE_TILES[each] for each in self.indicators),
            **how,
        )


@lru_cache(maxsize=256)
def _wait_value(
    setting: _Setting, melds: tuple[Meld, ...], hand: tuple[Tile, ...], wait: Tile, **how: bool
) -> Value | None:
    """Scoring is slow, and a ready hand is asked about turn after turn."""
    return _value(melds, hand, wait, setting.context(**how))


def ron_value(
    table: Table, seat: int, hand: tuple[Tile, ...], wait: Tile, *, riichi: bool = False
) -> Value | None:
    """What a ready hand would be worth on an ordinary discard; None if it has no yaku."""
    own = table.seats[seat]
    return _wait_value(_Setting.of(table, seat), own.melds, hand, wait, riichi=riichi or own.riichi)


def tsumo_value(
    table: Table, seat: int, hand: tuple[Tile, ...], wait: Tile, *, riichi: bool = False
) -> Value | None:
    own, setting = table.seats[seat], _Setting.of(table, seat)
    return _wait_value(setting, own.melds, hand, wait, riichi=riichi or own.riichi, is_tsumo=True)


def win_value(table: Table, seat: int, ura: tuple[Tile, ...] = ()) -> Value | None:
    """What a win now is worth, on the offer or else on the seat's draw; None if it is no win."""
    winner = table.seats[seat]
    tsumo = not table.offer
    tile = table.offer or winner.drawn
    if tile not in INDEX:
        return None
    last = table.left == 0 and not table.after_kan
    first = tsumo and not winner.river and table.first_turns
    context = _Setting.of(table, seat).context(
        is_tsumo=tsumo,
        riichi=winner.riichi and not winner.double_riichi,
        double_riichi=winner.double_riichi,
        ippatsu=winner.ippatsu,
        haitei=last and tsumo,
        houtei=last and not tsumo,
        rinshan=table.after_kan and tsumo,
        chankan=table.after_kan and not tsumo and not table.north_on_offer,
        tenhou=first and seat == table.dealer,
        chiihou=first and seat != table.dealer,
        ura_indicators=tuple(ENGINE_TILES[each] for each in ura),
    )
    return _value(winner.melds, without(winner.hand, tile) if tsumo else winner.hand, tile, context)
