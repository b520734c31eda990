"""Rituals while rivals push the players or take the stones.

Calling the team calls the rivals too. So the leader names a distant tile once, and everybody walks
there in silence, to arrive at one moment. Four guards then eject without a pause on the tiles round
it. A step takes as long as an Eject, so nobody gets across.
"""

import math
import random
from collections.abc import Iterator

from console.grammar import counted
from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.autopilot.messages import FORAGE, MEET, READY, Signal, is_escort, is_guard
from console.zappy.autopilot.plans import Plan, Step
from console.zappy.autopilot.shared_frame import LARGEST_MAP, Fit
from console.zappy.autopilot.team_state import TeamState
from console.zappy.geometry import HEADINGS, Point, turns
from console.zappy.player.state import Player
from console.zappy.rules import (
    FOOD_UNITS,
    RITUAL_PLAYERS,
    RITUAL_STONES,
    RITUAL_UNITS,
    STEP_UNITS,
    Stock,
)

GUARDS = len(HEADINGS)
_SMALLEST_SIDE = 5
_SPARE_UNITS = 2 * STEP_UNITS
_PATIENCE_UNITS = 1000
"""How long the leader waits for guards who are not ready."""
_LAYING_LOOKS = 24


class Defence:
    """One player's part in it. `failure` is why its last meeting came to nothing."""

    def __init__(self, player: Player, team_state: TeamState, rng: random.Random) -> None:
        self._player, self._team, self._rng = player, team_state, rng
        self._attended: Signal | None = None
        self._last_meeting = 0.0
        self._ready_since: int | None = None
        self.failure = ""

    @property
    def active(self) -> bool:
        team, torus = self._team, self._player.map.torus
        fits = min(torus.width, torus.height) >= _SMALLEST_SIDE
        fits &= torus.width * torus.height <= LARGEST_MAP
        whole = len(team.levels()) >= rules.WINNERS
        return team.attacked and fits and whole and not is_escort(team.leader)

    @property
    def leads(self) -> bool:
        return self._team.leader == self._team.name

    @property
    def oriented(self) -> bool:
        """Whether it could find a tile that the leader names."""
        return self.leads or self._team.frame.fit is not None

    def levels_ahead(self) -> range:
        """The rituals that the team has the players for, from the lowest that can be held."""
        levels = list(self._team.levels().values())
        able = (n for n, count in RITUAL_PLAYERS.items() if levels.count(n) >= count)
        first = end = next(able, rules.TOP_LEVEL)
        while sum(first <= n <= end for n in levels) >= RITUAL_PLAYERS.get(end, math.inf):
            end += 1
        return range(first, end)

    def stones_wanted(self) -> Stock:
        return rules.lacking(
            rules.stones_for(self.levels_ahead()), rules.total(self._held().values())
        )

    def summons(self) -> Signal | None:
        """A meeting that this player is named for, and has yet to go to."""
        leader = self._team.mates.get(self._team.leader)
        if not leader or leader.signal.state != MEET or leader.signal is self._attended:
            return None
        return leader.signal if self._team.name in dict(leader.signal.shares) else None

    def may_meet(self) -> bool:
        """Whether the leader, who is fed, has heard that all are ready since the last meeting."""
        ready, held = self._ready(), self._held()
        if not (self.leads and held and set(held) <= {self._team.name, *ready}):
            return False
        if any(self.stones_wanted()):
            return False
        self._ready_since = self._ready_since or self._player.spent
        waited = self._player.spent - self._ready_since > _PATIENCE_UNITS
        return waited or sum(map(is_guard, ready)) >= GUARDS

    def lead(self) -> Plan:
        player, team, ahead = self._player, self._team, self.levels_ahead()
        levels, held, torus = team.levels(), self._held(), player.map.torus
        shares, _ = rules.share_out(rules.stones_for(ahead), held)
        # The first that is named holds the rituals.
        names = sorted(held, key=lambda name: (levels[name], name))
        names += sorted(filter(is_guard, self._ready()))[:GUARDS]
        far = [side // 2 + self._rng.randint(-1, 1) for side in (torus.width, torus.height)]
        x, y = torus.plane.shift(player.map.reckoned[0], (far[0], far[1]))
        order = team.say(
            MEET, tuple((n, shares.get(n, rules.NOTHING)) for n in names), (x, y, ahead.stop)
        )
        yield Step("Name a meeting place", "a call would bring the rivals too", [order])
        assert team.said
        yield from self._attend(team.said, Fit(torus.plane, 0, (0, 0)), player.clock.units)
        return None

    def follow(self, order: Signal) -> Plan:
        self._attended = order
        if fit := self._team.frame.fit:
            yield from self._attend(order, fit, self._team.mates[order.sender].heard.units)
        return None

    def _held(self) -> dict[str, Stock]:
        """What each player of the rituals ahead holds, up to the one digit that a share has."""
        team, ahead = self._team, self.levels_ahead()
        stocks = {name: mate.signal.stock for name, mate in team.mates.items()}
        stocks[team.name] = self._player.stock
        names = [name for name, level in team.levels().items() if level in ahead][:10]
        return {name: rules.common(stocks[name], (9,) * len(stocks[name])) for name in names}

    def _ready(self) -> list[str]:
        return [
            name
            for name, mate in self._team.mates.items()
            if mate.signal.state == READY
            and mate.signal.place
            and mate.heard.units > self._last_meeting
        ]

    def _attend(self, order: Signal, fit: Fit, began: float) -> Iterator[Step]:
        player, name, torus = self._player, self._team.name, self._player.map.torus
        x, y, until = order.meeting
        guards = [each for each, _ in order.shares if is_guard(each)]
        members = [each for each, _ in order.shares if not is_guard(each)]
        due = began + STEP_UNITS * ((torus.width + torus.height) // 2 + 6)
        self._last_meeting, self._ready_since = due, None
        if name in guards:
            side = guards.index(name)
            post = fit.tile((x + HEADINGS[side][0], y + HEADINGS[side][1]))
            yield from self._arrive(fit, post, due, (side + fit.turns) % 4)
            yield from self._guard(fit, post, (side + fit.turns) % 4, members, due)
        elif name in members:
            yield from self._arrive(fit, fit.tile((x, y)), due)
            yield from self._take_part(dict(order.shares)[name], members, until, due)
        else:  # A leader of a level that takes no part keeps quiet.
            while self._goes_on(members, due):
                yield Step(
                    "Wait for the others",
                    "they hold rituals",
                    plans.forage(player, plans.only(0, 9), self._rng),
                )
        yield Step("Leave the meeting", self.failure or "it is over", [self._team.say(FORAGE)])

    def _route(self, fit: Fit, target: Point, facing: int | None = None) -> list[str]:
        place, heading = self._player.map.reckoned
        route = fit.torus.route(place, heading, target)
        heading += route.count("Right") - route.count("Left")
        return route if facing is None else [*route, *turns(heading, facing)]

    def _arrive(
        self, fit: Fit, target: Point, due: float, facing: int | None = None
    ) -> Iterator[Step]:
        """Sets out as late as it can, so that whoever follows it is left outside."""
        while (left := due - self._player.clock.units) > 0:
            route = self._route(fit, target, facing)
            if route and left < STEP_UNITS * len(route) + _SPARE_UNITS:
                yield Step("Go to the meeting", "in silence", route[:1])
            else:
                yield Step(
                    "Go to the meeting",
                    "in silence",
                    ["Take food" if left > STEP_UNITS else "Inventory"],
                )

    def _goes_on(self, members: list[str], due: float) -> bool:
        """A meeting is over once any of its players speaks, or it must be."""
        team, player = self._team, self._player
        team.listen(keep=True)
        spoke = any(
            team.mates[n].heard.units > due - _SPARE_UNITS for n in members if n in team.mates
        )
        late = player.clock.units > due + len(RITUAL_STONES) * RITUAL_UNITS * 1.2
        return not (spoke or late or player.starves_at - player.clock.units < 1.5 * FOOD_UNITS)

    def _guard(
        self, fit: Fit, post: Point, facing: int, members: list[str], due: float
    ) -> Iterator[Step]:
        while self._goes_on(members, due):
            if route := self._route(fit, post, facing):
                yield Step("Guard the ritual", "going back to its post", route[:1])
            else:
                yield Step("Guard the ritual", "rivals disturb it", ["Eject"] * 2, overlaps=True)

    def _take_part(
        self, share: Stock, members: list[str], until: int, due: float
    ) -> Iterator[Step]:
        player, goal = self._player, "Rituals behind guards"
        pushes, casts = player.pushes, members[0] == self._team.name
        yield Step(goal, "counting those who came", ["Look"])
        others = player.map.here.others
        if others != len(members) - 1:
            self.failure = f"{counted(others + 1, 'player')} came to a meeting of {len(members)}"
            return
        if any(share):
            yield Step(goal, "laying its share of the stones", plans.setting(share))
        looks = 0
        while self._goes_on(members, due) and player.level < until:
            level = player.level
            if player.pushes != pushes:
                self.failure = "a rival got in and pushed the team"
                return
            yield Step(goal, "waiting on the tile", ["Look"])
            if not casts:
                continue
            # Those who are frozen cannot finish laying, so all stones come before the first ritual.
            missing = rules.lacking(rules.stones_for(range(level, until)), player.map.here.stock)
            looks += any(missing)
            if any(missing) and looks < _LAYING_LOOKS:
                continue
            if not any(rules.lacking(RITUAL_STONES[level], player.map.here.stock)):
                yield Step(goal, "players and stones are in place", ["Incantation"])
            if player.level == level:
                self.failure = "stones were taken" if any(missing) else "the ritual failed"
                return
        self.failure = ""
