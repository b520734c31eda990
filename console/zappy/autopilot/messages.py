"""The autopilot's one-word broadcasts, such as `qd_9f3a_c01d_17_call_2_21.3.1.0.0.2.0_`.

The fields are the team's tag, the sender, its count of signals, its state, its level, its stock,
and for `lay` who is to set down which stones.
"""

import re
import zlib
from typing import NamedTuple

from console.zappy.rules import Stock

FORAGE, READY, CALL, SUMMON, LAY, COMING, HERE = STATES = (
    "forage",
    "ready",
    "call",
    "summon",
    "lay",
    "coming",
    "here",
)
"""`summon` is a person's call, which goes before an autopilot's."""

_STOCK = r"[0-9]{1,4}(?:\.[0-9]{1,4}){6}"
_SIGNAL = re.compile(
    rf"qd_(\w{{4}})_(\w{{4}})_([0-9]{{1,9}})_({'|'.join(STATES)})_([1-8])_({_STOCK})"
    r"_((?:[a-z0-9]{4}[0-9]{7}){0,16})",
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

    @property
    def calls(self) -> bool:
        return self.state in (CALL, SUMMON, LAY)

    @property
    def word(self) -> str:
        stock = ".".join(str(min(count, 9999)) for count in self.stock)
        shares = "".join(name + "".join(map(str, stones)) for name, stones in self.shares)
        return (
            f"qd_{self.tag}_{self.sender}_{self.number}_{self.state}_{self.level}_{stock}_{shares}"
        )


def team_tag(team: str) -> str:
    return f"{zlib.crc32(team.encode('utf-8', 'replace')) & 0xFFFF:04x}"


def read_signal(text: str) -> Signal | None:
    found = _SIGNAL.fullmatch(text.strip())
    if not found:
        return None
    tag, sender, number, state, level, stock, shares = found.groups()
    return Signal(
        tag,
        sender,
        int(number),
        state,
        int(level),
        tuple(map(int, stock.split("."))),
        tuple(
            (shares[at : at + 4], tuple(map(int, shares[at + 4 : at + 11])))
            for at in range(0, len(shares), 11)
        ),
    )
