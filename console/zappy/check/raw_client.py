"""The check's players, who walk and forage."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Awaitable
from typing import TypeVar, cast

from console.errors import LinkError
from console.zappy import protocol, rules
from console.zappy.check.context import CheckContext
from console.zappy.check.raw_player import RawPlayer
from console.zappy.check.verdicts import Blocked
from console.zappy.geometry import HEADINGS, NORTH, Point, Torus, turns
from console.zappy.rules import RESOURCES

T = TypeVar("T")
_SEARCH_STEPS = 60
_REFUSALS_BORNE = 5
_RECOUNT_UNITS = 100
_WAYS_AHEAD = (("Forward", "Left", "Forward"), ("Forward",), ("Forward", "Right", "Forward"))
_WAYS_ONWARD = (("Forward", "Forward"), ("Forward", "Forward"), ("Right", "Forward"))


class RawClient(RawPlayer):
    """A player that reckons its place, in a frame that `positioning` may share with another."""

    def __init__(self, context: CheckContext, name: str, team: str) -> None:
        super().__init__(context, name, team)
        self._rng = random.Random(name)
        self.torus = Torus(10, 10)
        self.place: Point = (0, 0)
        self.facing = NORTH
        self._refused: Counter[str] = Counter()
        """How often in a row it could not take a thing that it saw under it."""

    @property
    def plane(self) -> Torus:
        return self.torus.plane

    @property
    def untakeable(self) -> list[str]:
        return [name for name, count in self._refused.items() if count >= _REFUSALS_BORNE]

    async def move(self, *commands: str) -> None:
        await self.ask_each(commands)
        for command in commands:
            self.reckon(command)

    async def roam(self, step: int) -> None:
        """One step of a search, which turns now and then so as not to circle a single row."""
        await self.move(*(("Forward",) if step % 8 else ("Right", "Forward")))

    def reckon(self, command: str) -> None:
        if command == "Forward":
            self.place = self.plane.shift(self.place, HEADINGS[self.facing])
        else:
            self.facing = (self.facing + (1 if command == "Right" else -1)) % 4

    async def face(self, facing: int) -> None:
        await self.move(*turns(self.facing, facing))

    async def go(self, place: Point) -> None:
        await self.move(*self.plane.route(self.place, self.facing, place))

    async def step_aside(self, *unwanted: str) -> None:
        """Walks to a tile with no other player, and none of these things."""
        for _ in range(_SEARCH_STEPS):
            here = (await self.look())[0]
            if here.count("player") <= 1 and not set(unwanted) & set(here):
                return
            await self.move(*self._rng.choice(_WAYS_ONWARD))
        raise Blocked("no suitable tile was found")

    async def collect(
        self, food: int, things: Counter[str] | None = None, steps: int = _SEARCH_STEPS
    ) -> int:
        """Walks until it holds this much food and has taken `things`, which it counts down.

        The row ahead, which may be wrong, only steers it. Returns its last count of food.
        """
        things = Counter() if things is None else things
        for _ in range(steps):
            held = await self._rough_food()
            short = things | Counter(food=food - held)
            if not (short := Counter({n: short[n] for n in short if n not in self.untakeable})):
                break
            here, *ahead = await self.look()
            for name in (Counter(here) & short).elements():
                if (await self.ask(f"Take {name}")).event == protocol.Verdict(True):
                    things[name] -= things[name] > 0
                    self._refused[name] = 0
                elif here.count("player") == 1:
                    self._refused[name] += 1
            yields = [sum(word in short for word in tile) for tile in ahead[:3]]
            if here.count("player") > 1:  # Two in step would share one meal.
                yields = []
            ways = [*zip(yields, _WAYS_AHEAD, strict=False), (0.5, self._rng.choice(_WAYS_ONWARD))]
            await self.move(*max(ways, key=lambda way: (way[0], -len(way[1])))[1])
        return held

    async def find(self, stone: str, count: int = 1) -> None:
        missing = Counter({stone: count - self.stones[RESOURCES.index(stone)]})
        await self.collect(5, missing)
        if stone in self.untakeable:
            raise Blocked(f"'Take {stone}' gets 'ko' where Look shows one", "take-stone")
        if missing[stone] > 0:
            raise Blocked(f"no {stone} was found in {_SEARCH_STEPS} looks", "respawn")

    async def _rough_food(self) -> int:
        """Spares the server a count if the last is recent, which matters where replies lag."""
        counted, base = self._counted_food or (-math.inf, 0)
        is_recent = (
            self.context.journal.now() - counted < _RECOUNT_UNITS * self.context.shortest_unit
        )
        if is_recent and self.context.counts_food:
            return base + self._food_gained
        return await self.food()


async def server_failure(context: CheckContext) -> str:
    """`crashed` or `hangs`, or nothing if the server still greets a newcomer."""
    await asyncio.sleep(context.seconds(rules.STEP_UNITS))  # A server may fall on its next tick.
    client, last_input = RawClient(context, "X", ""), context.last_input
    try:
        if await client.be_greeted():
            return ""
    except LinkError:
        return "crashed"
    finally:
        closed = client.link.closed
        client.close()
        context.last_input = last_input
    return "crashed" if closed else "hangs"


async def both(*works: Awaitable[T]) -> list[T]:
    """Runs them side by side, and lets all end before a verdict of one is raised."""
    results = await asyncio.gather(*works, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast(list[T], results)
