"""Who plays each seat, as people write it."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from console.errors import UsageError
from console.mahjong.game.tiles import WIND_NAMES
from console.mahjong.protocol import MAX_NAME, NAMES
from console.platforms import native

ROLES = ("person", "ai", "simple", "remote", "server")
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
    ai_type: str = ""
    """For a `server` seat: which of the server's own AIs plays it."""

    @property
    def holds_seat(self) -> bool:
        """Whether it keeps its seat from a guest, as an AI does not."""
        return self.role not in ("ai", "simple", "server", "remote")


PERSON, AI, SIMPLE, REMOTE = map(Player, ROLES[:4])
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
    if role == "server":
        return Player(role, ai_type=command.strip() or "simple")
    try:
        words = tuple(native.split_words(command))
    except ValueError as error:
        raise UsageError(f"cannot read the bot's command: {str(error).lower()}") from None
    if role not in (FRAMINGS if words else ROLES):
        raise UsageError(
            f"{text!r} is not a player; write person, ai, simple, remote, server:AI_TYPE, "
            "mjai:COMMAND or mortal:COMMAND"
        )
    return Player(role, words)


def parse_reviewer(text: str) -> Player:
    player = parse_player(text)
    if player != AI and not player.command:
        raise UsageError("a reviewer is ai, mjai:COMMAND or mortal:COMMAND")
    return player


def parse_names(text: str) -> tuple[str, ...]:
    """Four names from up to four with commas between; an empty place keeps its usual name."""
    given = [name.strip() for name in text.split(",")]
    if len(given) > 4 or any(len(x) > MAX_NAME or not x.isprintable() for x in given):
        raise UsageError(
            f"write up to four names of at most {MAX_NAME} characters, as Ann,Bo,Cy,Di"
        )
    return tuple(name or usual for name, usual in zip_longest(given, NAMES))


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
