"""MJAI's events. Logs and bots speak them, and the table is folded from them."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from console.mahjong.game.tiles import HIDDEN

SeatNumber = Annotated[int, Meta(ge=0, le=3)]
Count = Annotated[int, Meta(ge=0, le=9999)]
Points = Annotated[int, Meta(gt=-(10**8), lt=10**8)]
Scores = Annotated[tuple[Points, ...], Meta(min_length=3, max_length=4)]
_TILE = "[1-9][mps]|5[mps]r|[ESWNPFC]"
Shown = Annotated[str, Meta(pattern=rf"^({_TILE})\Z")]
Held = Annotated[str, Meta(pattern=rf"^({_TILE}|\?)\Z")]
Dealt = Annotated[tuple[Held, ...], Meta(max_length=14)]
Markers = Annotated[tuple[Shown, ...], Meta(max_length=5)]


class _Step(msgspec.Struct, frozen=True, tag_field="type", omit_defaults=True):
    pass


class StartGame(_Step, frozen=True, tag="start_game"):
    names: tuple[str, ...] = ()
    id: SeatNumber | None = None
    kyoku_first: int | None = None
    """4 for an East-only game, and 0 for a hanchan."""
    aka_flag: bool | None = None
    """Whether there are red fives."""
    kuitan: bool = True
    """Whether an open hand may score tanyao."""
    extension: bool = False
    """Ours: whether the game goes on after its last round until a seat has enough."""

    @classmethod
    def of(
        cls, names: Iterable[str], rounds: int, seat: int | None = None, *, reds: bool = True
    ) -> Self:
        return cls(tuple(names), seat, 4 if rounds <= 4 else 0, reds)


class StartKyoku(_Step, frozen=True, tag="start_kyoku"):
    bakaze: Literal["E", "S", "W", "N"]
    kyoku: Annotated[int, Meta(ge=1, le=4)]
    honba: Count
    kyotaku: Count
    oya: SeatNumber
    dora_marker: Shown
    scores: Scores
    tehais: Annotated[tuple[Dealt, ...], Meta(min_length=3, max_length=4)]


class Draw(_Step, frozen=True, tag="tsumo"):
    actor: SeatNumber
    pai: Held


class Dahai(_Step, frozen=True, tag="dahai"):
    actor: SeatNumber
    pai: Shown
    tsumogiri: bool


class Chi(_Step, frozen=True, tag="chi"):
    actor: SeatNumber
    target: SeatNumber
    pai: Shown
    consumed: Annotated[tuple[Shown, ...], Meta(min_length=2, max_length=2)]


class Pon(Chi, frozen=True, tag="pon"):
    pass


class Daiminkan(Chi, frozen=True, tag="daiminkan"):
    consumed: Annotated[tuple[Shown, ...], Meta(min_length=3, max_length=3)]


class Kakan(_Step, frozen=True, tag="kakan"):
    actor: SeatNumber
    pai: Shown
    consumed: Markers


class Ankan(_Step, frozen=True, tag="ankan"):
    actor: SeatNumber
    consumed: Annotated[tuple[Shown, ...], Meta(min_length=4, max_length=4)]


class Nukidora(_Step, frozen=True, tag="nukidora"):
    """In a game of three, a North is set aside as a dora."""

    actor: SeatNumber
    pai: Literal["N"]


class Dora(_Step, frozen=True, tag="dora"):
    dora_marker: Shown


class Reach(_Step, frozen=True, tag="reach"):
    actor: SeatNumber


class ReachAccepted(_Step, frozen=True, tag="reach_accepted"):
    actor: SeatNumber


class Hora(_Step, frozen=True, tag="hora"):
    actor: SeatNumber
    target: SeatNumber
    deltas: Scores
    ura_markers: Markers | None = None
    uradora_markers: Markers | None = None
    """The same, as some programs spell it."""


class Ryukyoku(_Step, frozen=True, tag="ryukyoku"):
    deltas: Scores | None = None
    reason: str = ""


class EndKyoku(_Step, frozen=True, tag="end_kyoku"):
    pass


class EndGame(_Step, frozen=True, tag="end_game"):
    faults: tuple[str, ...] = ()
    """Ours: what went wrong with a bot, after which the built-in AI played its seat."""


Step = (
    StartGame
    | StartKyoku
    | Draw
    | Dahai
    | Chi
    | Pon
    | Daiminkan
    | Kakan
    | Ankan
    | Nukidora
    | Dora
    | Reach
    | ReachAccepted
    | Hora
    | Ryukyoku
    | EndKyoku
    | EndGame
)

_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder(Step)


def to_lines(steps: list[Step]) -> bytes:
    return _ENCODER.encode_lines(steps)


def from_lines(lines: bytes) -> list[Step]:
    return _DECODER.decode_lines(lines)


def masked(step: Step, seat: int) -> Step:
    """The step as `seat` may see it."""
    if isinstance(step, Draw) and step.actor != seat:
        return replace(step, pai=HIDDEN)
    if isinstance(step, StartKyoku):
        hands = enumerate(step.tehais)
        return replace(
            step, tehais=tuple(h if owner == seat else (HIDDEN,) * len(h) for owner, h in hands)
        )
    return step
