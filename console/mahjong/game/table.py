"""The table at one moment, as an immutable value, and how an MJAI step changes it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from console.mahjong.game import mjai
from console.mahjong.game.tiles import (
    DRAGONS,
    HIDDEN,
    WIND_NAMES,
    WINDS,
    Tile,
    dora_of,
    in_order,
    is_red,
    label,
    plain,
    without,
)

MeldKind = Literal["chi", "pon", "kan", "added_kan", "closed_kan"]

SEATS = range(4)
STICK = 1000
LIVE_WALL, LIVE_WALL_OF_THREE = 70, 55
MAX_HAND = 15
"""One more than the rules allow, which MyMahjong deals after a four-winds draw."""
MAX_RIVER = 40
_CALLS: dict[type, MeldKind] = {mjai.Chi: "chi", mjai.Pon: "pon", mjai.Daiminkan: "kan"}


class Rules(Struct, frozen=True):
    """What may differ from one game to the next. The defaults are the sandbox's."""

    open_tanyao: bool = True
    reds: bool = True
    extension: bool = False
    """After the last round, the game goes on until a seat has 30,000."""


class Discard(Struct, frozen=True):
    tile: Tile
    just_drawn: bool = False
    riichi: bool = False
    called: bool = False


class Meld(Struct, frozen=True):
    """A declared set. Unless it is a closed kan, its first tile was called from `source`."""

    kind: MeldKind
    tiles: tuple[Tile, ...]
    source: int | None = None


class Seat(Struct, frozen=True):
    score: int = 25000
    hand: tuple[Tile, ...] = ()
    """In order, and with the drawn tile."""
    drawn: Tile = ""
    melds: tuple[Meld, ...] = ()
    river: tuple[Discard, ...] = ()
    riichi: bool = False
    double_riichi: bool = False
    ippatsu: bool = False
    passed: tuple[Tile, ...] = ()
    """The kinds it has let go by since its last discard, or since its riichi."""
    norths: int = 0
    """Those set aside as dora, in a game of three."""

    @property
    def closed(self) -> bool:
        return all(meld.kind == "closed_kan" for meld in self.melds)

    @property
    def lying(self) -> tuple[Tile, ...]:
        """The discards that nobody called."""
        return tuple(discard.tile for discard in self.river if not discard.called)

    @property
    def cannot_ron(self) -> set[Tile]:
        """The kinds on which a wait would be furiten."""
        return {plain(discard.tile) for discard in self.river}.union(self.passed)


class Table(Struct, frozen=True, dict=True):
    seats: tuple[Seat, ...]
    dealer: int = 0
    round: int = 1
    """1 to 4 is East, 5 to 8 South."""
    honba: int = 0
    sticks: int = 0
    indicators: tuple[Tile, ...] = ()
    left: int = LIVE_WALL
    turn: int = 0
    """The seat that is to discard, or that gave the offer."""
    offer: Tile = ""
    """The discard or kan tile that may still be claimed."""
    after_kan: bool = False
    declaring: bool = False
    """From the word riichi until its discard has passed."""
    elsewhere: tuple[Tile, ...] = ()
    """Tiles in sight that lie in no river or meld, as for a typed hand."""
    rules: Rules = Rules()

    @property
    def players(self) -> int:
        return len(self.seats)

    @property
    def hand_id(self) -> tuple[int, int]:
        """The round and honba, which rise with every hand of a game."""
        return self.round, self.honba

    @property
    def round_wind(self) -> int:
        return (self.round - 1) // 4 % 4

    @property
    def title(self) -> str:
        return f"{WIND_NAMES[self.round_wind]} {(self.round - 1) % 4 + 1}"

    @property
    def first_turns(self) -> bool:
        """Whether nothing was called or set aside yet."""
        return not any(seat.melds or seat.norths for seat in self.seats)

    @property
    def north_on_offer(self) -> bool:
        """Whether the offer is a North that is being set aside, and not one added to a pon."""
        kans = (meld for meld in self.seats[self.turn].melds if meld.kind == "added_kan")
        return self.after_kan and self.offer == "N" and all(kan.tiles[0] != "N" for kan in kans)

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(seat.score for seat in self.seats)

    @cached_property
    def dora(self) -> tuple[Tile, ...]:
        return tuple(dora_of(tile, self.players) for tile in self.indicators)

    @cached_property
    def progress(self) -> tuple[int, int, int]:
        """A count that rises with every move, so it tells which of two tables is the later."""
        moves = 0
        for seat in self.seats:
            moves += len(seat.hand) + 2 * (len(seat.lying) + seat.norths) + seat.riichi
            moves += sum(2 * len(meld.tiles) for meld in seat.melds)
        return self.round, self.honba, moves

    def wind(self, seat: int) -> int:
        return (seat - self.dealer) % self.players

    def others(self, seat: int) -> list[int]:
        """The other seats, in turn order."""
        return [(seat + step) % self.players for step in range(1, self.players)]

    def value_honours(self, seat: int) -> tuple[Tile, ...]:
        """The kinds whose triplet is a yaku for this seat."""
        return (*DRAGONS, WINDS[self.wind(seat)], WINDS[self.round_wind])

    def bonus(self, tile: Tile) -> int:
        """The han that this tile adds as dora."""
        return self.dora.count(plain(tile)) + is_red(tile)

    def face_up(self) -> Iterator[Tile]:
        yield from self.indicators
        yield from self.elsewhere
        for seat in self.seats:
            yield from seat.lying
            yield from "N" * seat.norths
            for meld in seat.melds:
                yield from meld.tiles

    def with_seat(self, number: int, **changes: Any) -> "Table":
        seats = list(self.seats)
        seats[number] = replace(seats[number], **changes)
        return replace(self, seats=tuple(seats))

    def with_scores(self, scores: tuple[int, ...]) -> "Table":
        pairs = zip(self.seats, scores, strict=True)
        return replace(self, seats=tuple(replace(seat, score=score) for seat, score in pairs))

    def same_tiles(self, other: "Table") -> bool:
        """Whether the two agree in all that both a server's state and its events tell."""
        return self.hand_id == other.hand_id and all(
            (ours.hand, ours.lying, ours.riichi) == (theirs.hand, theirs.lying, theirs.riichi)
            and [in_order(m.tiles) for m in ours.melds] == [in_order(m.tiles) for m in theirs.melds]
            for ours, theirs in zip(self.seats, other.seats, strict=True)
        )


def deal(step: mjai.StartKyoku, rules: Rules | None = None) -> Table:
    if not step.oya < len(step.scores) == len(step.tehais):
        raise ValueError("the dealer, the scores and the hands do not fit one table")
    hands = zip(step.scores, step.tehais, strict=True)
    return Table(
        tuple(Seat(score, in_order(hand)) for score, hand in hands),
        dealer=step.oya,
        round=WINDS.index(step.bakaze) * 4 + step.kyoku,
        honba=step.honba,
        sticks=step.kyotaku,
        indicators=(step.dora_marker,),
        left=LIVE_WALL if len(step.scores) == 4 else LIVE_WALL_OF_THREE,
        turn=step.oya,
        rules=rules or Rules(),
    )


def advance(table: Table, step: mjai.Step) -> Table:
    """The table after a step. Raises `ValueError` if the step cannot happen on this table."""
    if table.players == 3 and 3 in (getattr(step, "actor", 0), getattr(step, "target", 0)):
        raise ValueError("a game of three has no seat 3")
    match step:
        case mjai.StartKyoku():
            return deal(step, table.rules)
        case mjai.Draw(actor, tile):
            hand = table.seats[actor].hand
            if len(hand) >= MAX_HAND:
                raise ValueError("the hand is full")
            table = _let_pass(table).with_seat(actor, hand=in_order((*hand, tile)), drawn=tile)
            return replace(table, turn=actor, left=max(0, table.left - 1))
        case mjai.Dahai():
            return _discard(table, step)
        case mjai.Chi():
            return _call(table, step)
        case mjai.Kakan() | mjai.Ankan():
            return _own_kan(table, step)
        case mjai.Nukidora(actor):
            if table.players == 4:
                raise ValueError("only a game of three sets a North aside")
            own = table.seats[actor]
            table = table.with_seat(
                actor, hand=without(own.hand, "N"), drawn="", norths=own.norths + 1
            )
            return replace(table, turn=actor, offer="N", after_kan=True)
        case mjai.Dora(marker) if len(table.indicators) < 5:
            return replace(table, indicators=(*table.indicators, marker))
        case mjai.Reach():
            return replace(table, declaring=True)
        case mjai.Hora(deltas=deltas):
            return replace(_pay(take_back_stick(table), deltas), sticks=0)
        case mjai.Ryukyoku(deltas) if deltas:
            return _pay(table, deltas)
    return table


def declare_riichi(table: Table) -> Table:
    """Make the discard on offer a riichi."""
    seat = table.seats[table.turn]
    first_turn = len(seat.river) == 1 and table.first_turns
    table = table.with_seat(
        table.turn,
        river=(*seat.river[:-1], replace(seat.river[-1], riichi=True)),
        riichi=True,
        double_riichi=first_turn,
        ippatsu=True,
        score=seat.score - STICK,
    )
    return replace(table, sticks=table.sticks + 1, declaring=True)


def take_back_stick(table: Table) -> Table:
    """A riichi whose own discard is won on costs nothing."""
    if not (table.declaring and table.offer):
        return table
    table = table.with_seat(table.turn, score=table.seats[table.turn].score + STICK)
    return replace(table, sticks=table.sticks - 1, declaring=False)


def _pay(table: Table, deltas: tuple[int, ...]) -> Table:
    return table.with_scores(tuple(map(sum, zip(table.scores, deltas, strict=True))))


def _let_pass(table: Table, *, called: bool = False) -> Table:
    """Nobody won on the offer. A call, or a kan that now stands, also ends every ippatsu."""
    seats = []
    for number, seat in enumerate(table.seats):
        if table.offer and number != table.turn and plain(table.offer) not in seat.passed:
            seat = replace(seat, passed=(*seat.passed, plain(table.offer)))
        seats.append(replace(seat, ippatsu=False) if called or table.after_kan else seat)
    return replace(table, seats=tuple(seats), offer="", declaring=False)


def _discard(table: Table, step: mjai.Dahai) -> Table:
    seat = table.seats[step.actor]
    if len(seat.river) >= MAX_RIVER:
        raise ValueError("the river is full")
    table = table.with_seat(
        step.actor,
        hand=without(seat.hand, step.pai),
        drawn="",
        river=(*seat.river, Discard(step.pai, step.tsumogiri)),
        ippatsu=False,
        passed=seat.passed if seat.riichi else (),
    )
    declaring = table.declaring and not table.offer
    table = replace(table, turn=step.actor, offer=step.pai, after_kan=False, declaring=False)
    return declare_riichi(table) if declaring else table


def _call(table: Table, step: mjai.Chi) -> Table:
    if (table.turn, table.offer) != (step.target, step.pai) or table.after_kan:
        raise ValueError(f"{label(step.pai)} is not the last discard")
    seat, river = table.seats[step.actor], table.seats[step.target].river
    meld = Meld(_CALLS[type(step)], (step.pai, *in_order(step.consumed)), step.target)
    table = _let_pass(table, called=True)
    table = table.with_seat(step.target, river=(*river[:-1], replace(river[-1], called=True)))
    table = table.with_seat(
        step.actor, hand=without(seat.hand, *step.consumed), melds=_add(seat, meld)
    )
    return replace(table, turn=step.actor, after_kan=meld.kind == "kan")


def _own_kan(table: Table, step: mjai.Kakan | mjai.Ankan) -> Table:
    seat = table.seats[step.actor]
    if isinstance(step, mjai.Ankan):
        taken, offer = step.consumed, ""
        melds = _add(seat, Meld("closed_kan", in_order(taken)))
    else:
        taken, offer = (step.pai,), step.pai
        melds = tuple(
            Meld("added_kan", (*meld.tiles, offer), meld.source)
            if meld.kind == "pon" and plain(meld.tiles[0]) == plain(offer)
            else meld
            for meld in seat.melds
        )
        if melds == seat.melds:
            raise ValueError(f"there is no pon of {label(offer)} to add to")
    table = table.with_seat(step.actor, hand=without(seat.hand, *taken), drawn="", melds=melds)
    return replace(table, turn=step.actor, offer=offer, after_kan=True)


def _add(seat: Seat, meld: Meld) -> tuple[Meld, ...]:
    if len(seat.melds) == 4:
        raise ValueError("the hand has four melds already")
    return (*seat.melds, meld)


def is_known(seat: Seat) -> bool:
    """Whether the hand can be analysed: all its tiles are seen, and it has a legal size."""
    return HIDDEN not in seat.hand and len(seat.hand) + 3 * len(seat.melds) in (13, 14)
