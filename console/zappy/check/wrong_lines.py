"""Lines that are wrong in themselves, whichever rule met them and on whichever server."""

import re
from collections import defaultdict

from console.zappy import protocol
from console.zappy.check.verdicts import Fail, Flaw, Warn
from console.zappy.geometry import SIDES

_KINDS_KEPT = 12
_ASKED_FOR = "players to get no line that answers nothing"
_SPELT = "players' lines in the protocol's words"
_DIRECTED = "a message's direction to be from 0 to 8"
_COLON = "'eject: K', as other servers write it"
_TRUE = "only lines that can be true"
_FORMED = "just the protocol's fields, with '#' before each id"
_MISSPELT = [
    (re.compile(pattern, re.IGNORECASE), proper)
    for pattern, proper in (
        (r"\W*ok\W*", "ok"),
        (r"\W*ko\W*", "ko"),
        (r"\W*dead\W*", "dead"),
        (r"eject[^\w-]*(\d+)\W*", r"eject: \1"),
        (r"message[^\w-]*(\d+)\W? ?(.*)", r"message \1, \2"),
        (r"elevation\W*underway\W*", "Elevation underway"),
        (r"(?:elevation\W*underway\W*)?current\W*level\W*(\d+)\W*", r"Current level: \1"),
    )
]
_COUNT = re.compile(r"\b([a-z]{4,9})[ :=]+(\d{1,9})\b")
_FORMS = {
    word: re.compile(form.replace("N", r"\d+").replace("ID", r"#-?\d+"))
    for words, form in (
        ("msz", "N N"),
        ("bct", "N( N){8}"),
        ("pnw", r"ID N N N N \S.*"),
        ("ppo", "ID N N N"),
        ("plv pdr pgt", "ID N"),
        ("pin", "ID( N){9}"),
        ("pex pfk pdi ebo edi", "ID"),
        ("pbc", "ID .*"),
        ("pic", "N N N( ID)+"),
        ("enw", "ID ID N N"),
        ("sgt sst", "N"),
    )
    for word in words.split()
}


def respelled(line: str) -> str:
    """The protocol's words for what a player's line evidently means, if it is not in them."""
    if len(line) < 200 and isinstance(protocol.parse(line), protocol.Sight | protocol.Unknown):
        if len(counts := _COUNT.findall(line)) > 1 and counts[0][0] == "food":
            return f"[{', '.join(map(' '.join, counts))}]"
        for pattern, proper in _MISSPELT:
            if found := pattern.fullmatch(line):
                return found.expand(proper)
    return ""


class WrongLines:
    """The first line of each kind, under what was expected of it."""

    def __init__(self) -> None:
        self._examples: dict[str, dict[str, str]] = defaultdict(dict)

    def add_stray(self, line: str) -> None:
        self._keep(_ASKED_FOR, line[:3], repr(line[:40]))

    def add_message(self, line: str, direction: int) -> None:
        if not 0 <= direction < len(SIDES):
            self._keep(_DIRECTED, "", repr(line[:40]))

    def add_push(self, line: str) -> None:
        if ":" not in line:
            self._keep(_COLON, "", repr(line[:40]))

    def add_misspelt(self, line: str, proper: str) -> None:
        if not proper.startswith("["):  # `inventory` reports those.
            self._keep(_SPELT, proper[:2], f"{line[:40]!r} for {proper[:40]!r}")

    def add_spectators(self, line: str, violation: str) -> None:
        word, _, rest = line.strip(" \r").partition(" ")
        if violation:
            kind = word[:3] + re.sub(r"[-\d]+", "", violation)
            self._keep(_TRUE, kind, f"{violation}: {line[:60]!r}")
        elif word in _FORMS and not _FORMS[word].fullmatch(" ".join(rest.split())):
            self._keep(_FORMED, word, repr(line[:40]))

    def add_all(self, other: "WrongLines") -> None:
        for expected, examples in other._examples.items():
            for kind, example in examples.items():
                self._keep(expected, kind, example)

    def against_players(self) -> list[Fail]:
        return self._verdict({_ASKED_FOR: Flaw, _SPELT: Flaw, _DIRECTED: Flaw, _COLON: Warn})

    def against_spectators(self) -> list[Fail]:
        return self._verdict({_TRUE: Flaw, _FORMED: Warn})

    def _keep(self, expected: str, kind: str, example: str) -> None:
        if len(self._examples[expected]) < _KINDS_KEPT:
            self._examples[expected].setdefault(kind, example)

    def _verdict(self, verdicts: dict[str, type[Fail]]) -> list[Fail]:
        return [
            verdict(expected, ", ".join(sorted(self._examples[expected].values())))
            for expected, verdict in verdicts.items()
            if self._examples[expected]
        ]


LINE_RULES = {
    "stray-lines": WrongLines.against_players,
    "spectator-lines": WrongLines.against_spectators,
}
"""The rules that also judge the lines which all the others have met."""
