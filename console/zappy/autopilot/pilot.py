"""The autopilot's strategy.

Everybody of one level on a tile rises in one ritual, so six players need the stones of each ritual
only once. Each reaches level 2 alone, for the wider view. Then they forage until the team holds
the stones for all six rituals to come and each has the food to sit through them, gather once on
the leader's sound, and perform the rituals back to back.
"""

import random
from collections import Counter
from collections.abc import Iterator

from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.autopilot.messages import CALL, COMING, FORAGE, HERE, LAY, READY, SUMMON
from console.zappy.autopilot.plans import Plan, Step
from console.zappy.autopilot.team_state import Mate, TeamState
from console.zappy.player import Player
from console.zappy.rules import FOOD, FOOD_UNITS, RITUAL_PLAYERS, RITUAL_STONES, TOP_LEVEL, Stock

_ESCORT = "z"
"""The first letter of an escort's name, which sorts it after every player who would lead."""
_STARVING = 3
_RECOVERED = 8
_ROUND_UNITS = 360
"""A ritual with the laying of its stones."""
_PATIENCE_UNITS = 1200


class Pilot:
    """One player's strategy. An `escort` comes when called, and leads only to catch up."""

    def __init__(self, player: Player, rng: random.Random, escort: bool = False) -> None:
        self.player, self._rng, self._escort = player, rng, escort
        name = f"{rng.getrandbits(16):04x}"
        self.team_state = TeamState(player, _ESCORT + name[1:] if escort else name)
        self._hungry = False
        self._fed = False
        self._foraging_since = 0
        self._failed_calls = 0
        self._counted_at = -FOOD_UNITS

    def play(self) -> Plan:
        """The whole game; it never ends by itself."""
        while True:
            self._update_state()
            if self.player.level == 1 and self._can_rise_alone():
                missing = rules.lacking(RITUAL_STONES[1], self.player.map.here.stock)
                commands = [*plans.setting(missing), "Incantation"]
                yield Step(
                    "Ritual for level 2", "it takes one player and widens the view", commands
                )
            elif not self._hungry and self.team_state.caller():
                yield from self._follow()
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
        return Counter(
            [self.player.level, *(m.signal.level for m in self.team_state.mates.values())]
        )

    @staticmethod
    def _can_rise(level: int, count: int) -> bool:
        return level < TOP_LEVEL and count >= RITUAL_PLAYERS[level]

    def _update_state(self) -> None:
        self.team_state.listen()
        food = self.player.stock[FOOD]
        self._hungry = food < _RECOVERED if self._hungry else food <= _STARVING
        self._fed = food >= self._food_target() - (3 if self._fed else 0)

    def _food_target(self) -> int:
        torus = self.player.map.torus
        rituals = (TOP_LEVEL - max(2, self.player.level)) * _ROUND_UNITS
        return (rituals + 10 * (torus.width + torus.height)) // FOOD_UNITS + _STARVING + 2

    def _stones_wanted(self, until: int = TOP_LEVEL) -> Stock:
        """What this player and those who will rise with it lack to reach a level."""
        level = max(2, self.player.level)
        mates = [
            m.signal for m in self.team_state.mates.values() if max(2, m.signal.level) == level
        ]
        held = rules.total([self.player.stock, *(signal.stock for signal in mates)])
        return rules.lacking(rules.total(RITUAL_STONES[n] for n in range(level, until)), held)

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
        if said is None or (said.state, said.level) != (state, player.level) or quiet > 250:
            return [team_state.say(state)]
        return [team_state.say(state)] if said.stock[1:] != player.stock[1:] and quiet > 60 else []

    def _forage(self) -> Step:
        player, target = self.player, self._food_target()
        stones = self._stones_wanted()
        if player.level == 1:
            stones = tuple(map(max, stones, rules.lacking(RITUAL_STONES[1], player.stock)))
        if self._hungry:
            stones, goal, why = rules.NOTHING, "Find food", "starving comes before all else"
        elif not self._fed:
            goal, why = "Stock up", f"the rituals ahead take {target} food"
        elif any(stones):
            goal, why = "Find stones", f"the team lacks {rules.in_words(stones)}"
        else:
            goal, why = "Wait for the team", self._waiting_for()
        wanted = (max(0, target + 4 - player.stock[FOOD]), *stones[1:])
        news = self._reporting(READY if self._fed else FORAGE)
        return Step(goal, why, [*news, *plans.forage(player, wanted, self._rng), *self._counting()])

    def _waiting_for(self) -> str:
        level = self.player.level
        if level == TOP_LEVEL:
            return "this is the top level"
        if self._escort:
            return "ready to be called"
        absent = RITUAL_PLAYERS[level] - 1 - len(self.team_state.peers())
        return f"needs {absent} more of level {level}" if absent > 0 else "others are not ready"

    def _should_call(self) -> bool:
        player, peers, levels = self.player, self.team_state.peers(), self._levels()
        level = player.level
        if level == 1 or not (self._fed and self._can_rise(level, len(peers) + 1)):
            return False
        if self._escort and level == max(levels):
            return False
        if any(mate.signal.sender < self.team_state.name for mate in peers):
            return False
        if any(self._can_rise(lower, levels[lower]) for lower in range(1, level)):
            return False  # Whoever is left behind cannot catch up alone.
        if player.spent - self._foraging_since > _PATIENCE_UNITS:
            fed = all(mate.signal.stock[FOOD] >= _RECOVERED for mate in peers)
            return fed and not any(self._stones_wanted(level + 1))
        complete = levels.total() >= rules.WINNERS
        ready = all(mate.signal.state == READY for mate in peers)
        return complete and ready and not any(self._stones_wanted())

    def _lead(self) -> Plan:
        while not (yield from self._hold_ritual(CALL)):
            self._failed_calls = 0
            self._update_state()
            level = self.player.level
            caught_up = self._escort and level == max(self._levels())
            if caught_up or not self._can_rise(level, len(self.team_state.peers()) + 1):
                break
        else:
            self._failed_calls += 1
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
                failure = yield from self._lay_and_incant(goal, present)
                if failure or player.level != level:
                    return failure
            if player.spent > deadline + _ROUND_UNITS:
                return "the team did not come"
            why = f"{len(present) + 1} of {max(len(peers) + 1, RITUAL_PLAYERS[level])} are here"
            yield Step("Call the team", why, [team_state.say(call), *self._counting()])
        return None

    def _obstacle(self, call: str, peers: list[Mate]) -> str | None:
        if self.player.stock[FOOD] <= _STARVING:
            return "too little food to sit through it"
        if call == SUMMON:
            return None
        rival = self.team_state.caller()
        if rival and (rival.signal.state != CALL or rival.signal.sender < self.team_state.name):
            return "a team-mate calls too"
        if any(mate.signal.stock[FOOD] <= _STARVING for mate in peers):
            return "a team-mate is starving"
        return None

    def _lay_and_incant(self, goal: str, present: list[Mate]) -> Plan:
        player, team_state = self.player, self.team_state
        needed = RITUAL_STONES[player.level]
        yield Step(goal, "checking the tile", ["Look"])
        team_state.listen()
        if player.map.here.others < len(present):
            return None
        if any(missing := rules.lacking(needed, player.map.here.stock)):
            holders = {mate.signal.sender: mate.signal.stock for mate in present}
            shares, short = _share_out(missing, {team_state.name: player.stock, **holders})
            if any(short):
                return f"the team lacks {rules.in_words(short)}"
            own = plans.setting(shares.pop(team_state.name, rules.NOTHING))
            order = [team_state.say(LAY, tuple(shares.items()))] if shares else []
            yield Step(goal, "laying the stones", [*order, *own])
            for _ in range(max(map(sum, shares.values()), default=0) + 4):
                yield Step(goal, "laying the stones", ["Look"])
                if not any(rules.lacking(needed, player.map.here.stock)):
                    break
            else:
                return None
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


def _share_out(missing: Stock, holders: dict[str, Stock]) -> tuple[dict[str, Stock], Stock]:
    """Spreads the laying over many hands; also returns what nobody holds."""
    shares = dict.fromkeys(holders, rules.NOTHING)
    short = rules.NOTHING
    for stone, count in enumerate(missing):
        for _ in range(count):
            able = [name for name, held in holders.items() if held[stone] > shares[name][stone]]
            if able:
                name = min(able, key=lambda name: sum(shares[name]))
                shares[name] = rules.changed(shares[name], stone, 1)
            else:
                short = rules.changed(short, stone, 1)
    return {name: share for name, share in shares.items() if any(share)}, short
