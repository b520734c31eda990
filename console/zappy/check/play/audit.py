"""Holds all that the spectator was told during a scene against what the players did."""

from collections import Counter
from collections.abc import Iterator, Mapping

from console.grammar import counted
from console.zappy import rules
from console.zappy.check.play.transcript import Transcript
from console.zappy.check.raw_client import RawClient
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.referee.model import Referee
from console.zappy.referee.records import Foul

_EVENTS = {
    "Take": ("pgt", "spectator-take"),
    "Set": ("pdr", "spectator-set"),
    "Fork": ("pfk", "spectator-fork"),
    "Broadcast": ("pbc", "spectator-broadcast"),
}


async def audit(
    viewer: RawSpectator,
    since: int,
    cast: Mapping[str, RawClient],
    referee: Referee,
    transcript: Transcript,
) -> list[Foul]:
    await viewer.catch_up()
    if viewer.link.closed:
        wrong = [("spectator-several", "the spectator to be kept", "its connection close")]
    elif viewer.mute or any(client.number is None for client in cast.values()):
        return []
    else:
        lingering = {link for link, body in referee.known.bodies.items() if body.lingers}
        wrong = list(_events(viewer, since, cast, transcript, lingering))
        for client in cast.values():
            wrong += await _state(viewer, client, referee)
    return [Foul(*each, (), referee.tick) for each in wrong]


def _events(
    viewer: RawSpectator,
    since: int,
    cast: Mapping[str, RawClient],
    transcript: Transcript,
    lingering: set[str],
) -> Iterator[tuple[str, str, str]]:
    reports = viewer.reports(since, "p")
    told = Counter((report.word, report.numbers[0]) for report in reports)
    for name, client in cast.items():
        number = client.number or 0
        for verb, (word, rule) in _EVENTS.items():
            done = transcript.done[name, verb]
            if client.alive and told[word, number] != done and (done or verb != "Broadcast"):
                yield rule, f"{done} '{word}' for {name}, one a {verb}", str(told[word, number])
        if bool(told["pdi", number]) == client.alive and client.link.name not in lingering:
            fate = "plays on" if client.alive else "starved" if client.died else "left"
            rule = "spectator-death" if client.died else "spectator-leave"
            expected = f"{'no ' * client.alive}'pdi #{number}' for {name}, who {fate}"
            yield rule, expected, "one" if client.alive else "none"
    # A ritual whose caster has left may end with no word.
    begun = sum(transcript.done[name, "Incantation"] for name in cast if cast[name].alive)
    for word, rule in (("pic", "spectator-ritual-start"), ("pie", "spectator-rituals")):
        count = sum(report.word == word for report in reports)
        if count < begun:
            yield rule, f"'{word}' for each of {counted(begun, 'ritual')}", str(count)


async def _state(
    viewer: RawSpectator, client: RawClient, referee: Referee
) -> list[tuple[str, str, str]]:
    body, wrong = referee.known.bodies.get(client.link.name), []
    if not (client.alive and body and body.stock and client.number is not None):
        return []
    level, held = [await viewer.hint(word, client.number) for word in ("plv", "pin")]
    if level and level.numbers[1] != body.level:
        expected = f"'plv' to give {client.name} level {body.level}"
        wrong.append(("spectator-level", expected, str(level.numbers[1])))
    if held and held.numbers[4:10] != body.stock[1:]:
        due, seen = (rules.in_words((0, *each)) for each in (body.stock[1:], held.numbers[4:10]))
        wrong.append(("spectator-inventory", f"'pin' to give {client.name} {due}", seen))
    return wrong
