"""The API's JSON as typed values, and back. Fields marked "sandbox" are its extensions."""

from typing import Annotated, Any, Literal, Self, get_args

import msgspec
from msgspec import Meta, Struct

from console.mahjong.game import table
from console.mahjong.game.mjai import Count, Points, Scores, SeatNumber
from console.mahjong.game.tiles import INDEX, KINDS, Tile, in_order, is_red
from console.wire.safe_json import decode_json

Suit = Literal["man", "pin", "sou", "wind", "dragon"]

DEFAULT_PORT = 8000
MAX_ROUNDS = 16
MAX_NAME = 40
NAMES = ("Haru", "Natsu", "Aki", "Fuyu")
FEATURES = (
    "red_fives",
    "strict_rules",
    "numbered_events",
    "seats",
    "end_game",
    "game_over",
    "resume",
    "three_players",
)
"""What the sandbox adds to the API. It announces them in `/health`."""

_SUITS: dict[Suit, range] = dict(
    zip(
        get_args(Suit),
        (range(9), range(9, 18), range(18, 27), range(27, 31), range(31, 34)),
        strict=True,
    )
)


class WireTile(Struct, frozen=True, omit_defaults=True, gc=False):
    suit: Suit
    value: int
    red: bool = False
    """Sandbox."""

    def __post_init__(self) -> None:
        if not 1 <= self.value <= len(_SUITS[self.suit]) or (self.red and self.value != 5):
            raise ValueError(f"there is no {'red ' if self.red else ''}{self.suit} {self.value}")

    @property
    def name(self) -> Tile:
        return KINDS[_SUITS[self.suit][self.value - 1]] + ("r" if self.red else "")


WIRE_TILES = {
    tile: WireTile(suit, span.index(index) + 1, is_red(tile))
    for tile, index in INDEX.items()
    for suit, span in _SUITS.items()
    if index in span
}
Indicators = Annotated[tuple[WireTile, ...], Meta(max_length=5)]
Actions = Annotated[tuple[str, ...], Meta(max_length=16)]
ActionsBySeat = Annotated[tuple[Actions, ...], Meta(min_length=4, max_length=4)]


def names_of(tiles: tuple[WireTile, ...]) -> tuple[Tile, ...]:
    return tuple(tile.name for tile in tiles)


class Meld(Struct, frozen=True):
    tiles: Annotated[tuple[WireTile, ...], Meta(min_length=3, max_length=4)]
    type: table.MeldKind
    called_index: SeatNumber | None = None
    called_from: SeatNumber | None = None
    """The caller's seat less the discarder's, modulo 4."""

    def on_table(self, owner: int) -> table.Meld:
        tiles = list(names_of(self.tiles))
        if self.type == "closed_kan":
            return table.Meld(self.type, in_order(tiles))
        added = [tiles.pop()] if self.type == "added_kan" else []
        called = tiles.pop(min(self.called_index or 0, len(tiles) - 1))
        source = (owner - (self.called_from or 1)) % 4
        return table.Meld(self.type, (called, *in_order(tiles), *added), source)


class Hand(Struct, frozen=True):
    tiles: Annotated[tuple[WireTile, ...], Meta(max_length=table.MAX_HAND)] = ()
    """In no order, but a drawn tile is last."""
    melds: Annotated[tuple[Meld, ...], Meta(max_length=4)] = ()


class Player(Struct, frozen=True):
    name: str = ""
    hand: Hand = Hand()
    score: Points = 25000
    river: Annotated[tuple[WireTile, ...], Meta(max_length=table.MAX_RIVER)] = ()
    riichi: bool = False
    seat_wind: str = ""
    must_tsumogiri: bool = False
    ippatsu_available: bool = False
    norths: Annotated[int, Meta(ge=0, le=4)] | msgspec.UnsetType = msgspec.UNSET
    """Sandbox, in a game of three: how many it has set aside."""


class Wall(Struct, frozen=True):
    tiles: tuple[WireTile, ...] = ()
    dead_wall: tuple[WireTile, ...] = ()
    dora_indicators: Indicators = ()
    ura_dora_indicators: Indicators = ()
    wanpai_size: int = 14


class Seating(Struct, frozen=True):
    """Sandbox: which client holds each seat, and which one drives the seats that none holds."""

    holders: Annotated[tuple[str | None, ...], Meta(min_length=4, max_length=4)]
    driver: str | None = None


class State(Struct, frozen=True):
    players: Annotated[tuple[Player, ...], Meta(min_length=3, max_length=4)]
    id: int | None = None
    wall: Wall | None = None
    dora_indicators: Indicators = ()
    ura_dora_indicators: Indicators = ()
    dead_wall: tuple[WireTile, ...] = ()
    current_player: SeatNumber = 0
    dealer: SeatNumber = 0
    round_number: Count = 1
    max_rounds: int = 8
    honba: Count = 0
    riichi_sticks: Count = 0
    kan_count: int = 0
    seat_winds: tuple[str, ...] = ()
    last_discard: WireTile | None = None
    last_discard_player: SeatNumber | None = None
    waiting_for_claims: tuple[SeatNumber, ...] | None = None
    allowed_actions: ActionsBySeat | None = None
    """Sandbox."""
    seating: Seating | None = None
    """Sandbox."""
    game_over: bool = False
    """Sandbox."""

    def __post_init__(self) -> None:
        of_three = all(player.norths is not msgspec.UNSET for player in self.players)
        seats = (self.current_player, self.dealer, self.last_discard_player)
        if len(self.players) == 3 and (3 in seats or not of_three):
            raise ValueError("the state has only three `players`")

    @property
    def blank(self) -> bool:
        """Whether no seat has a tile: MyMahjong clears the table when a game is over."""
        return not any(player.hand.tiles for player in self.players)

    def on_table(self) -> table.Table:
        """The state as a table. It cannot tell which discards were drawn, called or turned."""
        turn, offer = self.current_player, ""
        holding = len(self.players[turn].hand.tiles) % 3 != 1
        claimable = not holding if self.waiting_for_claims is None else self.waiting_for_claims
        if claimable and self.last_discard and self.last_discard_player is not None:
            turn, offer = self.last_discard_player, self.last_discard.name
        seats = []
        for number, player in enumerate(self.players):
            tiles = names_of(player.hand.tiles)
            melds = tuple(meld.on_table(number) for meld in player.hand.melds)
            just_called = melds and len(melds[-1].tiles) == 3 and not self.last_discard
            drew = tiles and holding and number == turn and not just_called
            river = tuple(map(table.Discard, names_of(player.river)))
            drawn = tiles[-1] if drew else ""
            facts = (player.score, in_order(tiles), drawn, melds, river, player.riichi)
            seats.append(table.Seat(*facts, norths=player.norths or 0))
        return table.Table(
            tuple(seats),
            self.dealer,
            self.round_number,
            self.honba,
            self.riichi_sticks,
            names_of(self.dora_indicators),
            len(self.wall.tiles) if self.wall else table.LIVE_WALL,
            turn,
            offer,
        )


class Move(Struct, frozen=True):
    """One thing that a seat may do, with the tiles that the API wants for it."""

    action: str
    tile: Tile = ""
    tiles: tuple[Tile, ...] = ()
    """Two from the hand for a chi; for a pon or a kan, the whole meld with any offer first."""


class ActionRequest(Struct, frozen=True, omit_defaults=True):
    player_index: int
    action: str
    tile: WireTile | None = None
    tiles: Annotated[tuple[WireTile, ...], Meta(max_length=4)] | None = None
    ai_type: str | None = None

    @classmethod
    def of(cls, seat: int, move: Move) -> Self:
        tiles = tuple(WIRE_TILES[tile] for tile in move.tiles)
        return cls(seat, move.action, WIRE_TILES.get(move.tile), tiles or None)

    @property
    def move(self) -> Move:
        return Move(self.action, self.tile.name if self.tile else "", names_of(self.tiles or ()))


class Health(Struct, frozen=True):
    status: str = "ok"
    features: tuple[str, ...] = ()
    """Sandbox."""


class NextActions(Struct, frozen=True):
    player_index: SeatNumber
    actions: Actions


class Allowed(Struct, frozen=True):
    actions: ActionsBySeat


class Claims(Struct, frozen=True):
    claims: ActionsBySeat


class Cost(Struct, frozen=True):
    main: Points = 0
    additional: Points = 0
    main_bonus: Points = 0
    additional_bonus: Points = 0
    kyoutaku_bonus: Points = 0
    total: Points = 0
    yaku_level: str = ""


class Scoring(Struct, frozen=True):
    """The API's `HandResponse`."""

    han: int | None = None
    fu: int | None = None
    cost: Cost | None = None
    yaku: Annotated[tuple[str, ...], Meta(max_length=32)] | None = None
    fu_details: tuple[dict[str, Any], ...] | None = None
    error: str | None = None
    is_open_hand: bool = False
    yaku_han: tuple[int, ...] = ()
    """Sandbox."""


class StartKyoku(Struct):
    dealer: int = 0
    round: int = 1
    state: State | None = None


class DrawTile(Struct):
    player_index: SeatNumber
    tile: WireTile
    source: str | None = None


class Discarded(Struct):
    player_index: SeatNumber
    tile: WireTile


class Melded(Struct):
    player_index: SeatNumber
    meld: Meld


class Riichi(Struct):
    player_index: SeatNumber


class Nukidora(Struct):
    """Sandbox."""

    player_index: SeatNumber


class NewDora(Struct):
    """Sandbox."""

    indicator: WireTile


class Won(Struct):
    player_index: SeatNumber
    scores: Scores | None = None
    result: Scoring = Scoring()
    win_tile: WireTile | None = None
    ura_dora_indicators: Indicators = ()
    """Sandbox."""


class Ryukyoku(Struct):
    reason: str = "wall_empty"
    tenpai: tuple[bool, ...] = ()
    scores: Scores | None = None


class EndGame(Struct):
    scores: Scores
    reason: str | None = None


class Error(Struct):
    message: str = ""


PAYLOADS: dict[str, type[Struct]] = {
    "start_kyoku": StartKyoku,
    "draw_tile": DrawTile,
    "discard": Discarded,
    "meld": Melded,
    "claims": Claims,
    "riichi": Riichi,
    "nukidora": Nukidora,
    "dora": NewDora,
    "tsumo": Won,
    "ron": Won,
    "ryukyoku": Ryukyoku,
    "end_game": EndGame,
    "error": Error,
    "allowed_actions": Allowed,
    "next_actions": NextActions,
}
UNLISTED_EVENTS = frozenset({"claims", "allowed_actions", "seating"})
"""Sent on the socket, but not kept in a game's history."""


class Event(Struct, frozen=True, omit_defaults=True):
    name: str
    payload: dict[str, Any] | None = None
    seq: int | None = None
    """Sandbox: its place in the history, from 0."""

    def typed(self) -> Struct | None:
        """The payload, checked; None if nothing reads it. Raises `ValueError`."""
        shape = PAYLOADS.get(self.name)
        try:
            return msgspec.convert(self.payload or {}, shape) if shape else None
        except msgspec.ValidationError as error:
            raise ValueError(f"a bad {self.name} event: {error}") from None


class History(Struct):
    events: list[Event]


def error_detail(body: bytes) -> str:
    """The reason in an error reply: a string, a list of faults, or plain text."""
    try:
        detail = decode_json(body)["detail"]
        if isinstance(detail, list):
            detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in detail)
    except (ValueError, LookupError, TypeError):
        detail = body.decode("utf-8", "replace").strip()
    return str(detail)[:300]
