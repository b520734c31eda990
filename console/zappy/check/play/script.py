"""Draws a scene of random play from a seed, steered towards what ordinary games seldom reach.

A scene's five players start on one tile, facing one way, and come back there after each part. So
any step can be left out, and the rest is still a scene. Besides the protocol's commands, an action
is one of the lower-case words that `Stage` knows.
"""

import random
from collections.abc import Collection, Iterable
from typing import NamedTuple

from console.zappy.rules import RESOURCES, RITUAL_PLAYERS

CAST = "ABCDE"
VISITOR, NEWCOMER = "visitor", "N"
_TURNS = ("Left", "Right", "")
_SIDES = 4
_SPOILERS = ("theft", "eject")
_LOSSES = ("caster starves", "fellow leaves", "fellow starves", "caster leaves")
_KINDS = {
    "vision": "as players wander",
    "eject": "during ejects",
    "ritual": "in a ritual",
    "visitors": "as connections come and go",
}
_TWISTS = {
    "theft": "in a ritual whose stone is taken",
    "eject": "in a ritual whose players are pushed",
    "again": "in a ritual that is cast twice",
    "latecomer": "in a ritual that somebody walks in on",
    **{loss: f"in a ritual whose {loss.replace('fellow', 'other player')}" for loss in _LOSSES},
}


class Part(NamedTuple):
    """A stretch of a scene that tries one thing."""

    number: int
    kind: str
    twist: str = ""

    def __str__(self) -> str:
        return _TWISTS.get(self.twist) or _KINDS.get(self.kind, "as the players gather")


class Step(NamedTuple):
    part: Part
    beat: int
    """The steps of one beat are taken at once."""
    who: str
    action: str


Script = list[Step]
GATHERING = Part(-1, "")
AT_CORNER = Step(GATHERING, -1, VISITOR, "corner")
"""Has the scene played on the map's corner, if a spectator shows where that is."""


def draw(seed: int, number: int, rules: Collection[str], without: Collection[str] = ()) -> Script:
    """A scene that tries these rules, `without` some kinds of part.

    Up to number 0 a scene is sure to reach each rule. A later one has its parts in a random order,
    and takes its rituals' twists in turn, so that a few scenes have them all.
    """
    rng, thorough = random.Random(f"{seed}/{number}"), number <= 0
    writer = _Writer(rng)
    if thorough:
        parts = [("vision", "", 1), ("eject", "", _SIDES)]
        parts += [("ritual", twist, 0) for twist in ("theft", "again", "latecomer")]
    else:
        twists = (
            _LOSSES[number % len(_LOSSES)],
            _SPOILERS[number % len(_SPOILERS)],
            rng.choice(("again", "latecomer", "")),
        )
        parts = [("vision", "", legs) for legs in (1, 2)]
        parts += [("eject", "", rng.randint(1, 3)) for _ in range(2)]
        parts += [("ritual", twist, 0) for twist in twists]
        rng.shuffle(parts)
        writer.steps += [AT_CORNER] * (number % 2)
    for place, (kind, twist, count) in enumerate([*parts, ("visitors", "", 0)]):
        if kind in without or not any(rule.startswith((kind, "random-play")) for rule in rules):
            continue
        writer.part = Part(place, kind, twist)
        if kind == "ritual":
            writer.ritual(twist, mixed=thorough and twist == "latecomer")
        elif kind == "visitors":
            writer.come_and_go("leave" if thorough else rng.choice(("leave", "quit")))
        else:
            (writer.roam if kind == "vision" else writer.eject)(count)
        writer.all_return()
    return writer.steps


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.steps: Script = []
        self.levels = dict.fromkeys(CAST, 1)
        """The living players, with the levels that they will have if all goes by the rules."""
        self.part, self._beat = GATHERING, 0

    def roam(self, legs: int) -> None:
        """All wander, handle what they find, look and call."""
        for _ in range(legs):
            self._each(self.levels, *_TURNS, "Right")
            self._each(self.levels, "Forward", "Forward", "")
            self._each(self.levels, *_TURNS)
            self._each(self.levels, "Look")
            self._at_once((who, f"Broadcast call{self._beat}{who}") for who in self._some(2))
            self._one(self._some(1)[0], "handle")
            self._one(self._some(1)[0], f"Take {self.rng.choice(RESOURCES)}")
        # Some stay where they can be seen, and one looks each way.
        self.all_return()
        looker, *others = self._some(len(self.levels))
        self._at_once(zip(others, ("Left", "Right", "", "Right"), strict=False))
        self._each(others, "Forward")
        self._each(others[::2], "Left", "Right")
        self._each(others[::2], "Forward")
        for _ in range(4):
            self._one(looker, "Look")
            self._one(looker, "Right")

    def eject(self, pushes: int) -> None:
        """One pushes the others, who all face different ways, round a square."""
        pusher, *others = self._some(len(self.levels))
        self._one(pusher, self.rng.choice(_TURNS))
        self._at_once(zip(others, ("Left", "Right", "Right"), strict=False))
        self._each(others[2:3], "Right")
        self._each(others[3:], "Forward", "")
        turn = self.rng.choice(("Left", "Right"))
        for _ in range(pushes):
            if pushes < _SIDES and self.rng.random() < 0.3:
                self._one(self._some(1)[0], "Fork")
            for action in ("Eject", "Look", "Forward", "Look", turn):
                self._one(pusher, action)

    def ritual(self, twist: str, mixed: bool = False) -> None:
        """Some of one level hold a ritual, the rest of that level wait a step away."""
        counts = list(self.levels.values())
        able = [n for n in (1, 2) if counts.count(n) >= RITUAL_PLAYERS[n]]
        if len(counts) < 3 or not able:
            return
        level = able[0] if mixed else self.rng.choice(able)
        peers = [who for who in self._some(len(counts)) if self.levels[who] == level]
        members = peers[: min(self.rng.choice((2, 3)), len(counts) - 1)]
        caster, fellow = members[0], members[-1]
        away = [who for who in peers if who not in members]
        outsider = self.rng.choice([who for who in self.levels if who not in members])
        victim = caster if twist.startswith("caster") else fellow
        self._each(away, "step aside")
        self._each(members, *_TURNS)
        if twist.endswith("starves"):
            self._one(victim, "starve")
        self._one(caster, "lay")
        self._one(caster, "Incantation")
        if twist in (*_SPOILERS, "latecomer") and outsider in away:
            self._one(outsider, "Forward")
        if twist == "eject":
            self._one(outsider, "Eject")
        elif twist in ("theft", "latecomer"):
            self._one(outsider, "steal" if twist == "theft" else "Look")
        elif twist.endswith("leaves"):
            self._one(victim, "leave")
            self._one(outsider, "Look")
        self._one(fellow, "cast again" if twist == "again" else "Inventory")
        self._one(outsider, f"Broadcast during{self._beat}")
        self._one(caster, "wait")
        if twist in _LOSSES:
            members.remove(victim)
            del self.levels[victim]
        if twist not in _SPOILERS and len(members) >= RITUAL_PLAYERS[level]:
            self.levels.update(dict.fromkeys(members, level + 1))
        self._each(self.levels, "Look")

    def come_and_go(self, exit_by: str) -> None:
        """Viewers, players and a nameless connection come and go while the others are busy."""
        self._one(VISITOR, "watch")
        self._one(NEWCOMER, "join")
        self._one(VISITOR, "linger")
        self._one(self._some(1)[0], "Broadcast welcome")
        self._at_once([*((who, "Right") for who in self.levels), (VISITOR, "close")])
        leaver, *others = self._some(len(self.levels))
        self._at_once([(NEWCOMER, "leave"), (leaver, exit_by), *((who, "Left") for who in others)])
        del self.levels[leaver]
        for _ in range(2):
            self._each(self.levels, "Look")

    def all_return(self) -> None:
        self._each(self.levels, "return")

    def _some(self, count: int) -> list[str]:
        return self.rng.sample(list(self.levels), min(count, len(self.levels)))

    def _one(self, who: str, action: str) -> None:
        self._at_once([(who, action)])

    def _each(self, players: Iterable[str], *choices: str) -> None:
        self._at_once([(who, self.rng.choice(choices)) for who in players])

    def _at_once(self, steps: Iterable[tuple[str, str]]) -> None:
        self.steps += [Step(self.part, self._beat, who, what) for who, what in steps if what]
        self._beat += 1
