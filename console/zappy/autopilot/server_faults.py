"""Works out which fault of its server kept the team of `zappy auto` from winning.

A server often has several faults, and the commonest is seldom the one that stops a team. So they
are ranked by how directly they bar a rise, and one that the team has got past is forgotten.
"""

import re
from functools import partial

from msgspec import Struct

from console.grammar import counted
from console.wire.frame import Frame, Mark
from console.zappy import protocol, rules
from console.zappy.client import ZappyClient
from console.zappy.geometry import Torus
from console.zappy.player.conversation import Outcome, Request
from console.zappy.player.state import Player
from console.zappy.referee.model import Referee
from console.zappy.rules import FOOD, FOOD_UNITS, RESOURCES, RITUAL_PLAYERS, RITUAL_STONES

_RANKS = (
    "death", "refusal", "ritual endless", "ritual partial", "ritual", "broadcast", "silence",
    "size", "a nonsense map size", "bare", "sound", "crowd", "no reply", "vision",
)  # fmt: skip
"""How the names of the kinds of fault begin that can stop a team, from the surest to the least."""
_KINDS_KEPT, _KINDS_NAMED = 100, 2
_RITUALS_BY_CHANCE, _REFUSALS_BY_CHANCE, _BARE_LOOKS_BY_CHANCE = 2, 8, 150
_PARTICULARS = re.compile(r"'[^']*'|\d+")
_IN_SHORT = {
    "sound": "it gives broadcasts a wrong direction",
    "broadcast": "it keeps broadcasts from team-mates",
}
"""For the referee's fouls whose own words would quote the autopilot's signals."""


class _Fault(Struct):
    example: str
    by_chance: int
    """How often it may happen on a sound server."""
    count: int = 0


class ServerFaults:
    def __init__(self) -> None:
        self._referee = Referee()
        self._players: dict[str, Player] = {}
        self._faults: dict[str, _Fault] = {}
        self._hang_up = ""
        self._size: Torus | None = None
        self._unanswered: set[str] = set()
        """The links that have timed out, which the client may close itself."""
        self._rituals: dict[str, tuple[int, int, int]] = {}
        """By caster: the level, how many were present, and how many were above that level."""
        self._has_worked: set[str] = set()
        self._failed_at: dict[str, tuple[tuple[int, int], int]] = {}
        """By link: where its ritual has just failed, and how often it had been pushed."""

    def watch(self, client: ZappyClient) -> ZappyClient:
        self._players[client.link.name] = client.player
        client.on_applied = partial(self._take_in, client.player)
        return client

    def summary(self) -> str:
        """The likeliest causes, as the end of a sentence."""
        proved = [kind for kind, fault in self._faults.items() if fault.count > fault.by_chance]
        proved.sort(key=lambda kind: (_rank(kind), -self._faults[kind].count))
        faults = map(self._faults.__getitem__, proved)
        named = [f"{fault.example} ({counted(fault.count, 'time')})" for fault in faults]
        named[:0] = filter(None, [self._hang_up])
        if not named:
            return ""
        is_cause = self._hang_up or _rank(proved[0]) < len(_RANKS)
        lead = "The server's fault" if is_cause else "Perhaps not the cause, but the server's fault"
        return f". {lead}: {'. Also: '.join(named[:_KINDS_NAMED])}"

    def _add(self, kind: str, example: str, by_chance: int = 0) -> None:
        if kind in self._faults or len(self._faults) < _KINDS_KEPT:
            self._faults.setdefault(kind, _Fault(example, by_chance)).count += 1

    def _take_in(
        self, player: Player, frame: Frame, mark: Mark | None, outcome: Outcome | None
    ) -> None:
        self._referee.follow(frame, player, outcome)
        while self._referee.fouls:
            foul = self._referee.fouls.popleft()
            self._add(foul.rule, _IN_SHORT.get(foul.rule, str(foul)))
        if mark and mark.violation and mark.party == "server":
            self._add(_PARTICULARS.sub("", mark.violation), mark.violation)
        if frame.kind == "joined" and player.map.torus != self._size:
            if self._size:
                self._add("size", "it tells the players different sizes of the map")
            self._size = player.map.torus
        elif frame.kind == "timeout" and "window" not in frame.meta:
            self._unanswered.add(frame.link)
            if frame.meta.get("ritual_lost"):
                level = player.level + 1
                self._add("ritual endless", f"it never ends a player's ritual for level {level}")
            else:
                self._add("silence", frame.text)
        elif frame.meta.get("failed") and player.phase == "gone" and player.from_start:
            if not (self._hang_up or frame.link in self._unanswered):
                self._hang_up = f"it hung up on a living player {self._doings()}"
        elif outcome:
            self._received(frame.link, player, outcome, bool(mark and mark.party == "client"))

    def _doings(self) -> str:
        """What the server may have been working on."""
        playing = [each for each in self._players.values() if each.phase in ("playing", "gone")]
        if levels := [each.level + 1 for each in playing if each.conversation.in_ritual]:
            return f"during a ritual for level {max(levels)}"
        verbs = {request.verb for each in playing for request in each.conversation.pending[:1]}
        return f"during {', '.join(sorted(verbs))}" if verbs else "with no command waiting"

    def _received(self, link: str, player: Player, outcome: Outcome, is_mistake: bool) -> None:
        event, request = outcome.event, outcome.request
        if isinstance(event, protocol.Level):
            self._faults.pop(_ritual_kind(event.level - 1, link), None)
        elif isinstance(event, protocol.Dead) and (player.counted or player.spent < FOOD_UNITS):
            meals = (player.spent - player.spent_at_count) // FOOD_UNITS
            quiet = player.clock.units - (player.counted or 0)
            if (food := player.stock[FOOD] - max(meals, int(quiet) // FOOD_UNITS)) > 3:
                self._add("death", f"it said 'dead' to a player with {food} food")
        elif isinstance(event, protocol.Sight):
            self._looked(link, player, event)
        if request and not (request.mistake or is_mistake):
            self._answered(link, player, request, outcome)

    def _answered(self, link: str, player: Player, request: Request, outcome: Outcome) -> None:
        is_refused, level = outcome.event == protocol.Verdict(False), player.level
        command = request.verb if request.verb == "Broadcast" else request.text
        if request.verb != "Incantation":
            if request.cost >= rules.STEP_UNITS:
                self._count_risen(link, player)
            if not is_refused:
                self._has_worked.add(command)
                self._faults.pop(f"refusal {command}", None)
            elif command not in self._has_worked and command != "Eject":
                example = f"it answers every {command!r} with 'ko'"
                self._add(f"refusal {command}", example, _REFUSALS_BY_CHANCE)
        elif isinstance(outcome.event, protocol.Underway):
            self._rituals[link] = level, self._present(player), self._above(level)
        elif is_refused and outcome.ends_ritual:
            self._failed_at[link] = player.map.place, player.pushes
        elif is_refused and self._has_its_players(player):
            example = f"it refuses the ritual for level {level + 1} {_needs_met(player)}"
            self._add(_ritual_kind(level, link), example, _RITUALS_BY_CHANCE)

    def _looked(self, link: str, player: Player, sight: protocol.Sight) -> None:
        seen = {word for tile in sight.tiles for word in tile}
        for name in RESOURCES:
            if name in seen:
                self._faults.pop(f"bare {name}", None)
            else:
                self._add(f"bare {name}", f"Look shows no {name}", _BARE_LOOKS_BY_CHANCE)
        level = player.level
        if self._failed_at.pop(link, None) == (player.map.place, player.pushes):
            lacking = rules.lacking(RITUAL_STONES.get(level, rules.NOTHING), player.map.here.stock)
            if not any(lacking) and self._has_its_players(player):
                example = f"it fails the ritual for level {level + 1} {_needs_met(player)}"
                self._add(_ritual_kind(level, link), example, _RITUALS_BY_CHANCE)

    def _present(self, caster: Player) -> int:
        """How many who can take part surely stand on the caster's tile, by sight and by sound."""
        fit, unfit = 0, 0
        for link, each in self._players.items():
            if each is caster or not each.alive:
                continue
            call = each.last_call
            is_moving = any(request.verb == "Forward" for request in each.conversation.pending)
            if each.level != caster.level or link in self._unanswered:
                unfit += 1
            elif call and not (call.direction or is_moving) and call.place == each.map.place:
                fit += 1
        return 1 + max(0, min(fit, caster.map.here.others - unfit))

    def _has_its_players(self, caster: Player) -> bool:
        return self._present(caster) >= RITUAL_PLAYERS.get(caster.level, 0)

    def _above(self, level: int) -> int:
        return sum(each.level > level for each in self._players.values())

    def _count_risen(self, link: str, caster: Player) -> None:
        """A step after a ritual's end, by when all who rose have been told."""
        if link in self._rituals and not caster.conversation.in_ritual:
            level, present, above = self._rituals.pop(link)
            if caster.level > level and (risen := self._above(level) - above) < present:
                example = (
                    f"it raises {risen} of the {present} players on the tile to level {level + 1}"
                )
                self._add("ritual partial", example)


def _ritual_kind(level: int, link: str) -> str:
    """The first ritual is each player's own, and the later ones are the team's."""
    return f"ritual {link if level == 1 else level}"


def _rank(kind: str) -> int:
    return next((n for n, start in enumerate(_RANKS) if kind.startswith(start)), len(_RANKS))


def _needs_met(player: Player) -> str:
    here = player.map.here
    stones = rules.in_words((0, *here.stock[1:]))
    return f"with {counted(here.others + 1, 'player')} and {stones} on the tile"
