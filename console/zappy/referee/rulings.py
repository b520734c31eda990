"""Holds one player's line against what the others did meanwhile.

Each ruling yields the name of a rule for a case that it has seen to hold, or a `Foul`. Where a
race or a player out of view could explain the line, it yields nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from math import isqrt
from typing import NamedTuple

from console.grammar import counted
from console.zappy import rules
from console.zappy.geometry import SIDES, Point, cone
from console.zappy.referee.knowledge import Knowledge, sounds
from console.zappy.referee.records import Act, Body, Foul, Rite
from console.zappy.rules import NOTHING, RESOURCES, RITUAL_PLAYERS, RITUAL_STONES

Rulings = Iterator[str | Foul]


class Case(NamedTuple):
    """An act, with where everybody stood during it. A place is None if it is in doubt."""

    known: Knowledge
    act: Act
    actor: Body
    place: Point | None
    facing: int
    others: dict[str, Point | None]

    def foul(self, rule: str, expected: str, seen: str, *links: str) -> Foul:
        return Foul(rule, expected, seen, (self.act.link, *links), self.act.last)

    def on_its_tile(self) -> list[str]:
        return [link for link, at in self.others.items() if at is not None and at == self.place]

    def rites(self, link: str) -> list[Rite]:
        return self.known.bodies[link].rites_in(self.act.first, self.act.last)

    def peers(self) -> list[str]:
        """The players of its level who were surely on its tile, and in no earlier ritual."""
        return [
            link
            for link in self.on_its_tile()
            if self.known.bodies[link].level_at(self.act.first) == self.act.level
            and not any(0 < rite.told < self.act.first for rite in self.rites(link))
        ]

    def possible_peers(self) -> int:
        near = (link for link, at in self.others.items() if at in (None, self.place))
        level, span = self.act.level, (self.act.first, self.act.last)
        return sum(level in map(self.known.bodies[link].level_at, span) for link in near)

    def tiles_are_still(self) -> bool:
        """Whether nobody else can have changed a tile meanwhile."""
        return self.known.complete and not any(
            body.rites_in(self.act.first, self.act.last)
            or (
                body is not self.actor
                and any(c.kind != "move" for c in body.changes_in(self.act.first, self.act.last))
            )
            for body in self.known.bodies.values()
        )


def judge(known: Knowledge, act: Act) -> Rulings:
    actor = known.bodies[act.link]
    if not (actor.origins or known.complete or act.kind == "Broadcast"):
        return
    pushed = actor.pushed and any(c.kind == "push" for c in actor.changes_in(act.first, act.last))
    place, facing = (not pushed and known.where(actor, act.pose)) or (None, 0)
    others = {}
    for link, body in known.bodies.items():
        left = body.gone and body.changes[-1].last < act.first
        if body is not actor and not left:
            pose = (
                body.pose_during(act.first, act.last) if place and act.kind != "Broadcast" else None
            )
            others[link] = (known.where(body, pose) or (None, 0))[0]
    if not (pushed and act.kind == "Broadcast"):
        yield from _RULINGS[act.kind](Case(known, act, actor, place, facing, others))


def _look(case: Case) -> Rulings:
    known, act = case.known, case.act
    if case.place is None:
        return
    standing = Counter(case.others.values())
    standing[case.place] += 1
    still = case.tiles_are_still()
    for index, offset in enumerate(cone(isqrt(len(act.tiles)) - 1, case.facing)):
        place, (players, stock) = known.torus.shift(case.place, offset), act.tiles[index]
        least = standing[place]
        if players < least or (known.complete and players > least + standing[None]):
            there = [link for link, at in case.others.items() if at == place]
            rule = "vision" if index else "eject-push" if known.pusher else "crowd"
            expected = f"Look to show {counted(least, 'player')} on tile {index}"
            after = " after an Eject" if rule == "eject-push" else _or_pushes(case, *there)
            yield case.foul(rule, expected + after, str(players), *there)
            if not (index and known.complete):
                known.forget_places()
            return
        if index and least and not standing[None]:
            yield "vision"
        missing = rules.lacking(known.least.get(place, NOTHING), stock) if still else NOTHING
        if any(missing):
            expected = f"Look to show the {rules.in_words(missing)} that nobody took from tile"
            yield case.foul(
                "vision" if index else "take-tile", f"{expected} {index}", rules.in_words(stock)
            )
        if still and not index:
            known.least[place] = stock
        if known.pusher:  # The victims' places are in doubt until the pusher has found them.
            if known.pusher == act.link and least > 1:
                known.pusher = ""
                yield "eject-push"
            return


def _or_pushes(case: Case, *links: str) -> str:
    bodies = (case.actor, *(case.known.bodies[link] for link in links))
    doubt = not case.known.complete and any(body.pushed for body in bodies)
    return ", if each 'eject: K' was right" if doubt else ""


def _handle(case: Case) -> Rulings:
    least, act = case.known.least, case.act
    if case.place is None or not case.tiles_are_still():
        least.clear()
        return
    stock, resource = least.get(case.place, NOTHING), RESOURCES.index(act.argument)
    if act.ok:
        least[case.place] = rules.changed(stock, resource, -1 if act.kind == "Take" else 1)
    elif act.kind == "Take" and stock[resource]:
        yield case.foul("take-stone", f"'ok' for 'Take {act.argument}', as one lay there", "'ko'")


def _broadcast(case: Case) -> Rulings:
    known, act = case.known, case.act
    for link in case.others:
        listener = known.bodies[link]
        heard = listener.messages(act.argument, act.first)
        if heard is None or listener.heard_to <= act.last or listener.joined >= act.first:
            continue
        if not heard:
            if listener.team == case.actor.team:
                expected = f"a team-mate to hear {act.argument[:40]!r}"
                yield case.foul("broadcast", expected, "no such message", link)
        elif known.pusher or known.fits_sound(case.actor, act.pose, listener, heard):
            yield "sound"
        else:
            expected, ear = (
                "a direction that fits where the two stand",
                known.where(listener, heard[0].poses[0]),
            )
            if case.place and ear:
                due = min(sounds(known.torus, case.place, *ear))
                expected = f"direction {due}, from {SIDES[due]},"
            expected += f" for {act.argument[:40]!r}{_or_pushes(case, link)}"
            yield case.foul("sound", expected, str(heard[0].direction), link)
            if not known.complete:
                known.forget_places()
            return


def _eject(case: Case) -> Rulings:
    """A victim's push is a change of its own, so whoever stood still was not pushed."""
    spared = [link for link in case.on_its_tile() if not case.rites(link)]
    if spared:
        expected = "Eject to push everybody else off the tile, each with 'eject: K'"
        seen = f"{counted(len(spared), 'player')} with no notice"
        yield case.foul("eject-push", expected, seen, *spared)
        case.known.forget_places()


def _cast(case: Case) -> Rulings:
    known, act = case.known, case.act
    if not known.complete or case.place is None or act.level not in RITUAL_PLAYERS:
        return
    needed, peers = RITUAL_PLAYERS[act.level], case.peers()
    lacking = rules.lacking(RITUAL_STONES[act.level], known.least.get(case.place, NOTHING))
    if act.ok and 1 + case.possible_peers() < needed:
        expected = f"'ko' at level {act.level} for fewer than {needed} players of that level"
        yield case.foul("game-players", expected, "the ritual start")
    elif not act.ok and case.tiles_are_still() and len(peers) + 1 >= needed and not any(lacking):
        expected = f"a ritual of level {act.level}, with its stones and {len(peers) + 1} players"
        yield case.foul("ritual", expected, "'ko'", *peers)
    if act.ok:
        known.least.clear()


def _take_part(case: Case) -> Rulings:
    """For a player that is told of a ritual's start, or rises: somebody must have cast it."""
    known, act = case.known, case.act
    if not known.complete:
        return
    known.least.clear()
    tiles = [
        (known.where(body, rite.pose) or (None, 0))[0]
        for body in known.bodies.values()
        for rite in body.rites_in(act.first, act.last)
        if rite.cast and rite.level == act.level
    ]
    here = (known.where(case.actor, act.pose) or (None, 0))[0]
    line = "'Elevation underway'" if act.kind == "drawn-in" else f"'Current level: {act.level + 1}'"
    if not tiles or not (here is None or None in tiles or here in tiles):
        rule = "ritual-twice" if act.argument == "Incantation" else "ritual-levels"
        expected = f"no part for a player of level {act.level}, with no such ritual on its tile"
        yield case.foul(rule, expected, line)
    elif act.kind == "rose" and not act.ok:
        yield case.foul("ritual-end-check", "'ko' for a player who was pushed off the ritual", line)


def _end(case: Case) -> Rulings:
    """For the caster's last reply. The act spans the whole ritual."""
    known, act = case.known, case.act
    if case.place is None or act.level not in RITUAL_PLAYERS:
        return
    if act.ok:
        for link in case.peers():
            if not any(rite.rose for rite in case.rites(link)):
                expected = "everybody of the caster's level on the tile to rise"
                yield case.foul("ritual-bystander", expected, "one with no new level", link)
                return
        if len(case.on_its_tile()) > len(case.peers()):
            yield "ritual-levels"
    if not known.complete:
        return
    changes = [
        (link, change)
        for link in case.others
        for change in known.bodies[link].changes_in(act.first, act.last)
    ]
    left = [
        link
        for link, change in changes
        if change.kind == "leave" and change.last < act.last
        if known.bodies[link].level_at(act.first) == act.level
    ]
    spoilt = any(
        RITUAL_STONES[act.level][change.resource] if change.kind == "take" else case.rites(link)
        for link, change in changes
    )
    rival = any(rite.cast for link in case.others for rite in case.rites(link))
    if act.ok and 1 + case.possible_peers() - len(left) < RITUAL_PLAYERS[act.level]:
        expected = f"'ko' for a ritual of level {act.level} that has too few players left"
        yield case.foul("ritual-end-check", expected, "a new level", *left)
    elif not (act.ok or spoilt or rival):
        yield case.foul("ritual", "a ritual that began, and lost nothing, to succeed", "'ko'")


_RULINGS: dict[str, Callable[[Case], Rulings]] = {
    "Look": _look,
    "Take": _handle,
    "Set": _handle,
    "Broadcast": _broadcast,
    "Eject": _eject,
    "Incantation": _cast,
    "drawn-in": _take_part,
    "rose": _take_part,
    "ended": _end,
}
