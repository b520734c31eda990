"""The autopilot's one-word broadcasts, such as `qd_9f3a_c01d_17_call_2_21.3.1.0.0.2.0_`.

The fields are the team's tag, the sender, its count of signals, its state, its level, its stock,
and for `lay` and `meet` who is to set down which stones. A team under attack adds where the sender
last spoke, and for `meet` the tile and the level to rise to.
"""

import re
import zlib
from typing import NamedTuple

from console.zappy.rules import Stock

FORAGE, READY, CALL, SUMMON, LAY, COMING, HERE, MEET = STATES = (
    "forage",
    "ready",
    "call",
    "summon",
    "lay",
    "coming",
    "here",
    "meet",
)
"""`summon` is a person's call, which goes before an autopilot's."""

GUARD, ESCORT = "y", "z"
"""The first letter of such a player's name, which sorts it after every player who would lead."""

_STOCK = r"[0-9]{1,4}(?:\.[0-9]{1,4}){6}"
_SIGNAL = re.compile(
    rf"qd_(\w{{4}})_(\w{{4}})_([0-9]{{1,9}})_({'|'.join(STATES)})_([1-8])_({_STOCK})"
    r"_((?:[a-z0-9]{4}[0-9]{7}){0,16})"
    r"(?:_([0-9]{1,6}\.[0-9]{1,6})(?:_([0-9]{1,6}\.[0-9]{1,6}\.[1-8]))?)?",
    re.ASCII,
)


class Signal(NamedTuple):
    tag: str
    sender: str
    number: int
    state: str
    level: int
    stock: Stock
    shares: tuple[tuple[str, Stock], ...] = ()
    place: tuple[int, ...] = ()
    meeting: tuple[int, ...] = ()

    @property
    def calls(self) -> bool:
        return self.state in (CALL, SUMMON, LAY)

    @property
    def word(self) -> str:
        stock = ".".join(str(min(count, 9999)) for count in self.stock)
        shares = "".join(name + "".join(map(str, stones)) for name, stones in self.shares)
        fields = ["qd", self.tag, self.sender, self.number, self.state, self.level, stock, shares]
        fields += [".".join(map(str, each)) for each in (self.place, self.meeting) if each]
        return "_".join(map(str, fields))


def is_guard(name: str) -> bool:
    return name.startswith(GUARD)


def is_escort(name: str) -> bool:
    return name.startswith(ESCORT)


def team_tag(team: str) -> str:
    return f"{zlib.crc32(team.encode('utf-8', 'replace')) & 0xFFFF:04x}"


def read_signal(text: str) -> Signal | None:
    found = _SIGNAL.fullmatch(text.strip())
    if not found:
        return None
    tag, sender, number, state, level, stock, shares, place, meeting = found.groups()
    if state == MEET and not (meeting and shares):
        return None
    return Signal(
        tag,
        sender,
        int(number),
        state,
        int(level),
        _numbers(stock),
        tuple(
            (shares[at : at + 4], tuple(map(int, shares[at + 4 : at + 11])))
            for at in range(0, len(shares), 11)
        ),
        _numbers(place),
        _numbers(meeting),
    )


def _numbers(dotted: str | None) -> tuple[int, ...]:
    return tuple(map(int, dotted.split("."))) if dotted else ()
