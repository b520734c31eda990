"""Who plays each seat, as people write it."""

import shlex
from collections.abc import Iterable
from typing import NamedTuple

from console.errors import UsageError
from console.mahjong.tiles import WIND_NAMES

ROLES = ("person", "ai", "remote")
FRAMINGS = ("mjai", "mortal")
_SEATS = {
    name: seat
    for seat, wind in enumerate(WIND_NAMES)
    for name in (str(seat), wind.lower(), wind[0].lower())
}


class Player(NamedTuple):
    role: str
    """One of `ROLES`, or for a bot one of `FRAMINGS`. A `remote` seat is played from elsewhere."""
    command: tuple[str, ...] = ()


PERSON, AI, REMOTE = map(Player, ROLES)
AUTOPILOT = Player("autopilot")
"""The built-in AI in a person's own seat, which stays theirs."""


def parse_seat(text: str) -> int:
    """A number from 0, or the wind that the seat starts the game with."""
    if (seat := _SEATS.get(text.strip().lower())) is None:
        raise UsageError(f"{text!r} is not a seat; write 0 to 3, or east, south, west or north")
    return seat


def parse_player(text: str) -> Player:
    role, _, command = text.strip().partition(":")
    role = role.strip().lower()
    try:
        words = tuple(shlex.split(command))
    except ValueError as error:
        raise UsageError(f"cannot read the bot's command: {str(error).lower()}") from None
    if role not in (FRAMINGS if words else ROLES):
        raise UsageError(
            f"{text!r} is not a player; write person, ai, remote, mjai:COMMAND or mortal:COMMAND"
        )
    return Player(role, words)


def seat_players(
    person: int | None, assignments: Iterable[str], others: Player = AI
) -> list[Player]:
    """Four players from the person's seat and any number of `SEAT=WHO`."""
    players = [PERSON if seat == person else others for seat in range(4)]
    for assignment in assignments:
        seat, mark, who = assignment.partition("=")
        if not mark:
            raise UsageError(f"{assignment!r} names no seat; write SEAT=WHO, such as 2=ai")
        players[parse_seat(seat)] = parse_player(who)
    return players
