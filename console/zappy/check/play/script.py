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
VIEWER, NEWCOMER = "viewer", "N"
_TURNS = ("Left", "Right", "")
_SIDES = 4
_SPOILERS = ("theft", "eject")
_TWISTS = (*_SPOILERS, "leave", "starve", "again", "latecomer", "")


class Step(NamedTuple):
    part: int
    beat: int
    """The steps of one beat are taken at once."""
    who: str
    action: str


Script = list[Step]


def draw(seed: str, rules: Collection[str], thorough: bool) -> Script:
    """A scene that tries these rules. A `thorough` one is sure to reach each of them."""
    writer, everything = _Writer(random.Random(seed)), "random-play" in rules
    rng = writer.rng
    if everything or "vision" in rules:
        writer.roam(1 if thorough else 2)
    if everything or any(rule.startswith("eject") for rule in rules):
        writer.eject(_SIDES if thorough else rng.randint(1, _SIDES))
    if everything or any(rule.startswith("ritual") for rule in rules):
        writer.ritual("theft" if thorough else rng.choice(_TWISTS))
        writer.ritual("again" if thorough else rng.choice(("again", "latecomer", "")))
        writer.ritual("latecomer" if thorough else rng.choice(_TWISTS), mixed=thorough)
    if everything:
        writer.come_and_go("leave" if thorough else rng.choice(("leave", "quit")))
        if not thorough:
            writer.roam(2)
            writer.eject(rng.randint(1, 2))
    return writer.steps


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.steps: Script = []
        self.levels = dict.fromkeys(CAST, 1)
        """The living players, with the levels that they will have if all goes by the rules."""
        self._part = self._beat = 0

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
        self._each(self.levels, "return")
        looker, *others = self._some(len(self.levels))
        self._at_once(zip(others, ("Left", "Right", "", "Right"), strict=False))
        self._each(others, "Forward")
        self._each(others[::2], "Left", "Right")
        self._each(others[::2], "Forward")
        for _ in range(4):
            self._one(looker, "Look")
            self._one(looker, "Right")
        self._end_part()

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
        self._end_part()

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
        victim = self.rng.choice(members)
        self._each(away, "step aside")
        self._each(members, *_TURNS)
        if twist == "starve":
            self._one(victim, "starve")
        self._one(caster, "lay")
        self._one(caster, "Incantation")
        if twist in (*_SPOILERS, "latecomer") and outsider in away:
            self._one(outsider, "Forward")
        if twist == "eject":
            self._one(outsider, "Eject")
        elif twist in ("theft", "latecomer"):
            self._one(outsider, "steal" if twist == "theft" else "Look")
        elif twist == "leave":
            self._one(victim, "leave")
            self._one(outsider, "Look")
        self._one(fellow, "cast again" if twist == "again" else "Inventory")
        self._one(outsider, f"Broadcast during{self._beat}")
        self._one(caster, "wait")
        if twist in ("leave", "starve"):
            members.remove(victim)
            del self.levels[victim]
        if twist not in _SPOILERS and len(members) >= RITUAL_PLAYERS[level]:
            self.levels.update(dict.fromkeys(members, level + 1))
        self._each(self.levels, "Look")
        self._end_part()

    def come_and_go(self, exit_by: str) -> None:
        """A viewer that reads nothing closes, and a player leaves, while the others are busy."""
        self._one(VIEWER, "watch")
        self._one(NEWCOMER, "join")
        self._each(self.levels, "Left", "Right", f"Broadcast welcome{self._beat}")
        self._at_once([*((who, "Right") for who in self.levels), (VIEWER, "close")])
        leaver, *others = self._some(len(self.levels))
        self._at_once([(NEWCOMER, "leave"), (leaver, exit_by), *((who, "Left") for who in others)])
        del self.levels[leaver]
        for _ in range(2):
            self._each(self.levels, "Look")
        self._end_part()

    def _end_part(self) -> None:
        self._each(self.levels, "return")
        self._part += 1

    def _some(self, count: int) -> list[str]:
        return self.rng.sample(list(self.levels), min(count, len(self.levels)))

    def _one(self, who: str, action: str) -> None:
        self._at_once([(who, action)])

    def _each(self, players: Iterable[str], *choices: str) -> None:
        self._at_once([(who, self.rng.choice(choices)) for who in players])

    def _at_once(self, steps: Iterable[tuple[str, str]]) -> None:
        self.steps += [Step(self._part, self._beat, who, what) for who, what in steps if what]
        self._beat += 1
