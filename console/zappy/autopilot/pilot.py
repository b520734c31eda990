"""The autopilot's strategy.

Everybody of one level on a tile rises in one ritual, so six players need the stones of each ritual
only once. Each reaches level 2 alone, for the wider view. Then they forage until the team holds
the stones for all six rituals to come and each has the food to sit through them, gather once on
the leader's sound, and perform the rituals back to back. If rivals interfere, see `defence`.
"""

import random
from collections import Counter
from collections.abc import Iterator

from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.autopilot.defence import Defence
from console.zappy.autopilot.messages import (
    CALL,
    COMING,
    ESCORT,
    FORAGE,
    GUARD,
    HERE,
    LAY,
    READY,
    SUMMON,
)
from console.zappy.autopilot.plans import Plan, Step
from console.zappy.autopilot.team_state import Mate, TeamState
from console.zappy.player.state import Player
from console.zappy.rules import FOOD, FOOD_UNITS, RITUAL_PLAYERS, RITUAL_STONES, TOP_LEVEL, Stock

_STARVING = 3
_RECOVERED = 8
_NEARLY = 5
_ROUND_UNITS = 315
"""A ritual, with the look round before it."""
_BEACON_UNITS = 20
"""How often a leader under attack speaks, for the others to find their bearings."""
_PATIENCE_UNITS = 1200
_CALL_WAIT_UNITS = 300


class Pilot:
    """One player's strategy. `role` is nothing, `ESCORT` or `GUARD`.

    An escort comes when called, and leads only to catch up. A guard takes part in no ritual.
    """

    def __init__(self, player: Player, rng: random.Random, role: str = "") -> None:
        self.player, self._rng = player, rng
        self._escort, self.guards = role == ESCORT, role == GUARD
        name = f"{rng.getrandbits(16):04x}"
        self.team_state = TeamState(player, role + name[len(role) :])
        self.defence = Defence(player, self.team_state, rng)
        self.failure = ""
        """Why its last call came to nothing."""
        self._hungry = False
        self._fed = False
        self._laid = False
        self._called_at: int | None = None
        self._foraging_since = 0
        self._failed_calls = 0
        self._counted_at = -FOOD_UNITS

    def play(self) -> Plan:
        """The whole game; it never ends by itself."""
        while True:
            self._update_state()
            if order := self.defence.summons():
                yield from self.defence.follow(order)
            elif self.guards:
                yield self._forage()
            elif self.player.level == 1 and self._can_rise_alone():
                missing = rules.lacking(RITUAL_STONES[1], self.player.map.here.stock)
                commands = [*plans.setting(missing), "Incantation"]
                yield Step(
                    "Ritual for level 2", "it takes one player and widens the view", commands
                )
            elif self._answers_call():
                yield from self._follow()
            elif self.defence.active:
                if self._fed and self.defence.may_meet():
                    yield from self.defence.lead()
                else:
                    yield self._forage()
            elif self._should_call():
                yield from self._lead()
            else:
                yield self._forage()

    def summon(self) -> Plan:
        """One ritual where a person stands, with whoever of the team comes."""
        if self.player.level == TOP_LEVEL:
            return "This is the top level."
        self.team_state.listen()
        failure = yield from self._hold_ritual(SUMMON)
        yield Step(
            "Dismiss the team", failure or "the ritual is over", [self.team_state.say(FORAGE)]
        )
        return failure and f"No ritual: {failure}."

    @property
    def stuck(self) -> bool:
        """Whether no level of the team, as far as it is heard, has the players for its ritual."""
        return not any(self._can_rise(level, count) for level, count in self._levels().items())

    def mates_at_top(self) -> set[str]:
        self.team_state.listen()
        return {
            name for name, mate in self.team_state.mates.items() if mate.signal.level == TOP_LEVEL
        }

    def _levels(self) -> Counter[int]:
        return Counter(self.team_state.levels().values())

    @staticmethod
    def _can_rise(level: int, count: int) -> bool:
        return level < TOP_LEVEL and count >= RITUAL_PLAYERS[level]

    def _update_state(self) -> None:
        self.team_state.listen()
        food = self.team_state.food
        self._hungry = food < _RECOVERED if self._hungry else food <= _STARVING
        self._fed = food >= self._food_target() - (2 if self._fed else 0)

    def _food_target(self) -> int:
        torus = self.player.map.torus
        level = self.defence.levels_ahead().start if self.defence.active else self.player.level
        rituals = (TOP_LEVEL - max(2, level)) * _ROUND_UNITS
        # The first to arrive eat while they wait for the last.
        gathering = 10 * (torus.width + torus.height) + FOOD_UNITS
        needed = (rituals + gathering) // FOOD_UNITS + _STARVING
        return max(needed, _RECOVERED + 2)

    def _nearly_fed(self) -> int:
        return max(self._food_target() - _NEARLY, _RECOVERED)

    def _stones_wanted(self, until: int = TOP_LEVEL) -> Stock:
        """What this player and those who will rise with it lack to reach a level."""
        if self.guards or self.defence.active:
            return rules.NOTHING if self.guards else self.defence.stones_wanted()
        level = max(2, self.player.level)
        mates = [
            m.signal for m in self.team_state.mates.values() if max(2, m.signal.level) == level
        ]
        held = rules.total([self.player.stock, *(signal.stock for signal in mates)])
        return rules.lacking(rules.stones_for(range(level, until)), held)

    def _can_rise_alone(self) -> bool:
        known = self.player.map
        has_stone = not any(
            rules.lacking(RITUAL_STONES[1], rules.total([self.player.stock, known.here.stock]))
        )
        alone = known.looked is not None and not known.here.others
        return has_stone and alone and self.player.stock[FOOD] > _STARVING + 2

    def _counting(self) -> list[str]:
        if self.player.spent - self._counted_at < FOOD_UNITS // 2:
            return []
        self._counted_at = self.player.spent
        return ["Inventory"]

    def _reporting(self, state: str) -> list[str]:
        team_state, player = self.team_state, self.player
        said, quiet = team_state.said, player.spent - team_state.said_at
        beacon = self.defence.active and self.defence.leads and quiet > _BEACON_UNITS
        if beacon or (team_state.attacked and not (said and said.place)):
            return [team_state.say(state)]
        if said is None or (said.state, said.level) != (state, player.level) or quiet > 250:
            return [team_state.say(state)]
        nearly_fed = said.stock[FOOD] < self._nearly_fed() <= player.stock[FOOD]
        new_stones = said.stock[1:] != player.stock[1:] and quiet > 100
        return [team_state.say(state)] if nearly_fed or new_stones else []

    def _forage(self) -> Step:
        player, target = self.player, self._food_target()
        stones = self._stones_wanted()
        if player.level == 1 and not self.guards:
            stones = tuple(map(max, stones, rules.lacking(RITUAL_STONES[1], player.stock)))
        if self._hungry:
            stones, goal, why = rules.NOTHING, "Find food", "starving comes before all else"
        elif not self._fed:
            goal, why = "Stock up", f"the rituals ahead take {target} food"
        elif any(stones):
            goal, why = "Find stones", f"the team lacks {rules.in_words(stones)}"
        else:
            goal, why = "Wait for the team", self._waiting_for()
        wanted = (max(0, target + 4 - self.team_state.food), *stones[1:])
        ready = self._fed and (self.defence.oriented or not self.defence.active)
        news = self._reporting(READY if ready else FORAGE)
        return Step(goal, why, [*news, *plans.forage(player, wanted, self._rng), *self._counting()])

    def _waiting_for(self) -> str:
        level = self.player.level
        if level == TOP_LEVEL:
            return "this is the top level"
        if self._escort or self.guards:
            return "ready to be called"
        absent = RITUAL_PLAYERS[level] - 1 - len(self.team_state.peers())
        return f"needs {absent} more of level {level}" if absent > 0 else "others are not ready"

    def _answers_call(self) -> bool:
        """A person's call is answered at once, and an autopilot's when fed or kept waiting."""
        caller = self.team_state.caller()
        if not caller or self._hungry:
            self._called_at = None
            return False
        self._called_at = self._called_at or self.player.spent
        waited = self.player.spent - self._called_at > _CALL_WAIT_UNITS
        fed = self.team_state.food >= self._food_target() - 1
        return fed or waited or self._escort or caller.signal.state != CALL

    def _should_call(self) -> bool:
        player, peers, levels = self.player, self.team_state.peers(), self._levels()
        level = player.level
        if level == 1 or not (self._fed and self._can_rise(level, len(peers) + 1)):
            return False
        if self._escort and level == max(levels):
            return False
        if any(self._can_rise(lower, levels[lower]) for lower in range(1, level)):
            return False  # Whoever is left behind cannot catch up alone.
        if player.spent - self._foraging_since > _PATIENCE_UNITS:
            if any(mate.signal.sender < self.team_state.name for mate in peers):
                return False
            fed = all(mate.signal.stock[FOOD] >= _RECOVERED for mate in peers)
            return fed and not any(self._stones_wanted(level + 1))
        complete = levels.total() >= rules.WINNERS
        # Those who are nearly fed finish while the others gather.
        ready = all(mate.signal.stock[FOOD] >= self._nearly_fed() for mate in peers)
        return complete and ready and not any(self._stones_wanted())

    def _lead(self) -> Plan:
        while not (failure := (yield from self._hold_ritual(CALL))):
            self._failed_calls = 0
            self._update_state()
            level = self.player.level
            caught_up = self._escort and level == max(self._levels())
            if caught_up or not self._can_rise(level, len(self.team_state.peers()) + 1):
                break
        else:
            self._failed_calls, self.failure = self._failed_calls + 1, failure
        self._foraging_since = self.player.spent
        yield Step("Dismiss the team", "no ritual is possible now", [self.team_state.say(FORAGE)])
        return None

    def _hold_ritual(self, call: str) -> Plan:
        player, team_state = self.player, self.team_state
        level, torus = player.level, player.map.torus
        goal = f"Ritual for level {level + 1}"
        deadline = player.spent + 20 * (torus.width + torus.height) + 400
        while player.level == level:
            self._update_state()
            peers = team_state.peers()
            present = [mate for mate in peers if mate.present]
            late = player.spent > deadline
            if failure := self._obstacle(call, peers):
                return failure
            enough = len(present) + 1 >= RITUAL_PLAYERS[level]
            go_without = late and (call == SUMMON or self._failed_calls >= 2)
            if enough and (len(present) == len(peers) or go_without):
                failure = yield from self._lay_and_incant(call, goal, present)
                if failure or player.level != level:
                    return failure
            if player.spent > deadline + _ROUND_UNITS:
                return "the team did not come"
            why = f"{len(present) + 1} of {max(len(peers) + 1, RITUAL_PLAYERS[level])} are here"
            yield Step("Call the team", why, [team_state.say(call), *self._counting()])
        return None

    def _obstacle(self, call: str, peers: list[Mate]) -> str | None:
        # Six who come out of a ritual starving may not all find food in time.
        last = call == SUMMON or self.player.level == TOP_LEVEL - 1
        needed, food = _ROUND_UNITS if last else 2 * _ROUND_UNITS, self.team_state.food
        if food <= _STARVING or food * FOOD_UNITS < needed:
            return "too little food to sit through it"
        if call == SUMMON:
            return None
        if self.defence.active:
            return "rivals disturb it"
        rival = self.team_state.caller()
        if rival and (rival.signal.state != CALL or rival.signal.sender < self.team_state.name):
            return "a team-mate calls too"
        # The last food of a count may be all but eaten.
        now = self.player.clock.units
        lives = ((m.signal.stock[FOOD] - 1) * FOOD_UNITS - (now - m.heard.units) for m in peers)
        if any(life < needed for life in lives):
            return "a team-mate is starving"
        return None

    def _lay_and_incant(self, call: str, goal: str, present: list[Mate]) -> Plan:
        player, team_state = self.player, self.team_state
        needed = RITUAL_STONES[player.level]
        yield Step(goal, "checking the tile", ["Look"])
        team_state.listen()
        if player.map.here.others < len(present):
            return None
        missing = rules.lacking(needed, player.map.here.stock)
        if any(missing):
            holders = {mate.signal.sender: mate.signal.stock for mate in present}
            holders = {team_state.name: player.stock, **holders}
            holders = {name: rules.common(held, (9,) * len(held)) for name, held in holders.items()}
            shares, short = rules.share_out(missing, holders)
            if any(short):
                return f"the team lacks {rules.in_words(short)}"
            # With nobody else about, the stones of all rituals to come are laid at once.
            ahead = rules.stones_for(range(player.level, TOP_LEVEL))
            every, short = rules.share_out(rules.lacking(ahead, player.map.here.stock), holders)
            alone = player.map.here.others == len(present) >= rules.WINNERS - 1
            if alone and call == CALL and not (any(short) or self._laid):
                shares, needed = every, ahead
            self._laid = True
            own = plans.setting(shares.pop(team_state.name, rules.NOTHING))
            order = [team_state.say(LAY, tuple(shares.items()))] if shares else []
            yield Step(goal, "laying the stones", [*order, *own])
            for _ in range(max(map(sum, shares.values()), default=0) + 4):
                yield Step(goal, "laying the stones", ["Look"])
                if not any(rules.lacking(needed, player.map.here.stock)):
                    break
            else:
                team_state.attacked |= player.map.here.others > len(present)
                return None
        team_state.listen()  # Reports that a ritual held back have come in meanwhile.
        if obstacle := self._obstacle(call, team_state.peers()):
            return obstacle
        if player.map.here.others >= len(present):
            yield Step(goal, "players and stones are in place", ["Incantation", "Inventory"])
        return None

    def _follow(self) -> Iterator[Step]:
        player, team_state = self.player, self.team_state
        obeyed: Mate | None = None
        while not self._hungry and (caller := team_state.caller()):
            heard, known = caller.heard, player.map
            goal = f"Join the ritual for level {player.level + 1}"
            route = known.route(known.torus.shift(heard.place, heard.toward))
            share = dict(caller.signal.shares).get(team_state.name)
            if route or heard.direction:
                left = (
                    [team_state.say(COMING)]
                    if team_state.said and team_state.said.state == HERE
                    else []
                )
                step = route[: route.index("Forward") + 1] if route else self._idle_step()
                yield Step(goal, "a team-mate calls", [*left, *step, *self._counting()])
            elif share and caller is not obeyed:
                obeyed = caller
                yield Step(goal, "laying its share of the stones", plans.setting(share))
                yield Step(goal, "laying its share of the stones", [team_state.say(HERE)])
            else:
                unanswered = caller.signal.state != LAY and player.spent - team_state.said_at > 100
                news = [team_state.say(HERE)] if unanswered else self._reporting(HERE)
                yield Step(
                    goal, "waiting on the tile", [*(news or self._idle_step()), *self._counting()]
                )
            self._update_state()
        self._foraging_since = player.spent

    def _idle_step(self) -> list[str]:
        """Spends one step's time without leaving the tile."""
        return ["Take food" if self.player.map.here.stock[FOOD] else "Look"]
