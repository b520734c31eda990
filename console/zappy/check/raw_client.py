"""The check's connections. Unlike the client they send anything and forgive nothing."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from console.errors import LinkError
from console.wire.address import Address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.zappy import protocol
from console.zappy.check.verdicts import Fail, Silence, Skip
from console.zappy.connection import Connection
from console.zappy.geometry import HEADINGS, NORTH, Point, Torus, turns
from console.zappy.protocol import Dead, Ejected, Event, Message
from console.zappy.rules import COSTS
from console.zappy.spectator_client import Spectator
from console.zappy.spectator_protocol import Report, parse_report

_KEPT = 200
_SEARCH_STEPS = 60
_WAYS_AHEAD = (("Forward", "Left", "Forward"), ("Forward",), ("Forward", "Right", "Forward"))
_WAYS_ONWARD = (("Forward", "Forward"), ("Forward", "Forward"), ("Right", "Forward"))
_SHORTEST_FOOD_UNITS = 100


class Line(NamedTuple):
    t: float
    text: str
    event: Event


class CheckContext:
    """What the connections of one check share."""

    def __init__(self, address: Address, journal: Journal, timeout: float) -> None:
        self.address, self.journal, self.timeout = address, journal, timeout
        self.unit = 0.02
        """Seconds in a time unit; a guess until it is measured."""
        self.transcript: deque[str] = deque(maxlen=64)
        self.last_input = ""
        self.strays: deque[str] = deque(maxlen=20)

    def transcribe(self, name: str, frame: Frame) -> None:
        if frame.dir == "tx":
            self.last_input = f"{frame.text!r} from {name}"
        if frame.dir != "note":
            self.transcript.append(f"{name} {'→' if frame.dir == 'tx' else '←'} {frame.text[:160]}")
        elif frame.kind == "closed" and frame.meta["failed"]:
            self.transcript.append(f"{name} ← (closed)")

    def seconds(self, units: float) -> float:
        """Long enough for this many units to have passed, on a busy host too."""
        return 1.3 * units * self.unit + 0.15


class RawClient(Connection):
    """A player. It reckons its place in a frame that `meeting` may share with another."""

    def __init__(self, context: CheckContext, name: str, team: str) -> None:
        super().__init__(context.address, "zappy-check", context.timeout, context.journal)
        self.context, self.name, self.team = context, name, team
        self.replies: deque[Line] = deque(maxlen=_KEPT)
        self.notices: deque[Line] = deque(maxlen=_KEPT)
        self.died: float | None = None
        self.ended: float | None = None
        self.hatched = 0.0
        self.slots = 0
        self.number: int | None = None
        """Its id for spectators."""
        self.torus = Torus(10, 10)
        self.place: Point = (0, 0)
        self.facing = NORTH
        self.joined = False
        self._fed_until = math.inf

    @property
    def alive(self) -> bool:
        return self.died is None and not self.link.closed

    @property
    def starved(self) -> bool:
        """One server hangs up on the starved without a word."""
        return self.died is not None or (self.ended or 0) > self._fed_until

    def on_frame(self, frame: Frame) -> None:
        self.context.transcribe(self.name, frame)
        if frame.kind == "closed" and frame.meta["failed"]:
            self.ended = frame.t
        if frame.dir != "rx":
            return
        line = Line(frame.t, frame.text, protocol.parse(frame.text))
        if isinstance(line.event, Dead):
            self.died = frame.t
        elif isinstance(line.event, Message | Ejected):
            self.notices.append(line)
        elif self.joined and parse_report(line.text):
            self.context.strays.append(line.text)
        else:
            self.replies.append(line)

    async def log_in(self) -> list[Line]:
        """Names its team, and returns the answer: two lines, or fewer for a refusal."""
        await self.greet(self.team, probe=True)
        self.replies.popleft()
        self.hatched = self.context.journal.now()
        if await self.until(lambda: self.replies, self.timeout):
            refused = not isinstance(self.replies[0].event, protocol.Number)
            patience = self.context.seconds(2) if refused else self.timeout
            await self.until(lambda: len(self.replies) > 1, patience)
        answer, self.joined = list(self.replies), True
        self.replies.clear()
        return answer

    def send(self, *commands: str) -> float:
        """One write. Whatever came unasked since the last reply is set aside as stray."""
        self.context.strays.extend(line.text for line in self.replies)
        self.replies.clear()
        try:
            return self.link.send(*(command.encode() for command in commands)).t
        except LinkError:
            raise self._lost(commands[0]) from None

    async def reply(self, command: str, units: float) -> Line:
        patience = self.context.seconds(units) + self.timeout
        if (
            await self.until(lambda: self.replies or self.died is not None, patience)
            and self.replies
        ):
            return self.replies.popleft()
        if not self.alive:
            raise self._lost(command)
        raise Silence(f"a reply to {command!r}", f"none in {patience:.1f} s")

    async def ask(self, command: str) -> Line:
        self.send(command)
        # A server that replies first may still be charging for the command before.
        return await self.reply(command, COSTS["Fork"])

    async def expect(self, command: str, wanted: str) -> Line:
        line = await self.ask(command)
        if line.text.strip() != wanted:
            raise Fail(f"{wanted!r} for {command!r}", repr(line.text))
        return line

    async def gather(self, count: int, units: float) -> list[Line]:
        """Up to `count` replies, for as long as each comes within `units` of the last."""
        lines: list[Line] = []
        while len(lines) < count and await self.until(
            lambda: self.replies, self.context.seconds(units)
        ):
            lines.append(self.replies.popleft())
        return lines

    async def notice(self, wanted: Callable[[Event], object], units: float = 14) -> Event | None:
        def found() -> Event | None:
            return next((line.event for line in self.notices if wanted(line.event)), None)

        await self.until(found, self.context.seconds(units) + self.timeout / 10)
        return found()

    async def say(self, text: str) -> Line | None:
        """Broadcasts, and returns the reply, of which one server sends none."""
        self.send(f"Broadcast {text}")
        patience = self.context.seconds(COSTS["Fork"]) + self.timeout
        self.notices.clear()
        await self.until(lambda: self.replies or self.notices, patience)
        return next(iter(await self.gather(1, 7)), None)

    async def look(self) -> list[list[str]]:
        line = await self.ask("Look")
        if not isinstance(line.event, protocol.Sight):
            raise Skip(f"Look was answered with {line.text[:60]!r}")
        return line.event.tiles

    async def count_here(self, word: str) -> int:
        return (await self.look())[0].count(word)

    async def inventory(self) -> dict[str, int]:
        line = await self.ask("Inventory")
        if not isinstance(line.event, protocol.Inventory):
            raise Skip(f"Inventory was answered with {line.text[:60]!r}")
        food = line.event.counts.get("food", 0)
        self._fed_until = line.t + (food - 1) * _SHORTEST_FOOD_UNITS * self.context.unit
        return line.event.counts

    async def free_slots(self) -> int:
        line = await self.ask("Connect_nbr")
        if not isinstance(line.event, protocol.Number):
            raise Fail("a number for Connect_nbr", repr(line.text))
        return line.event.value

    async def move(self, *commands: str) -> None:
        for command in commands:
            await self.ask(command)
            if command == "Forward":
                self.place = self.torus.shift(self.place, HEADINGS[self.facing])
            else:
                self.facing = (self.facing + (1 if command == "Right" else -1)) % 4

    async def face(self, facing: int) -> None:
        await self.move(*turns(self.facing, facing))

    async def go(self, place: Point) -> None:
        await self.move(*self.torus.route(self.place, self.facing, place))

    async def step_aside(self, *unwanted: str) -> None:
        """Walks to a tile with no other player, and none of these things."""
        for _ in range(_SEARCH_STEPS):
            here = (await self.look())[0]
            if here.count("player") <= 1 and not set(unwanted) & set(here):
                return
            await self.move("Forward")
        raise Skip("no suitable tile was found")

    async def collect_food(self, food: int, linemates: int = 0, deadline: float = math.inf) -> None:
        """Walks until it holds this much. The row ahead, which may be wrong, only steers it."""
        wanted = {"food": food, "linemate": linemates}
        for step in range(_SEARCH_STEPS):
            held = await self.inventory()
            short = {name: n - held.get(name, 0) for name, n in wanted.items()}
            if max(short.values()) <= 0 or self.context.journal.now() > deadline:
                return
            here, *ahead = await self.look()
            for name, count in short.items():
                for _ in range(min(count, here.count(name))):
                    await self.ask(f"Take {name}")
            if self.name != "A" and here.count("player") > 1:  # Two in step would share one meal.
                await self.move("Right", "Forward")
                continue
            yields = [sum(short.get(word, 0) > 0 for word in tile) for tile in ahead[:3]]
            ways = [*zip(yields, _WAYS_AHEAD, strict=False), (0.5, _WAYS_ONWARD[step % 3])]
            await self.move(*max(ways, key=lambda way: (way[0], -len(way[1])))[1])

    def _lost(self, command: str) -> Exception:
        if self.starved:
            return Skip(f"player {self.name} starved")
        return Silence(f"a reply to {command!r}", "the connection close")


class RawSpectator(Spectator):
    """A spectator that keeps its lines, but for the tiles."""

    def __init__(self, context: CheckContext) -> None:
        super().__init__(context.address, min(context.timeout, 1.5), context.journal)
        self.context = context
        self.lines: deque[str] = deque(maxlen=5000)
        self.count = 0
        self.quoted = False
        """Whether its lines go into the transcript."""

    def on_frame(self, frame: Frame) -> None:
        super().on_frame(frame)
        tile = frame.data.startswith(b"bct ")
        if frame.dir == "tx" or (self.quoted and not tile):
            self.context.transcribe("spectator", frame)
        if frame.dir == "rx" and self._named and not (tile and parse_report(frame.text)):
            self.lines.append(frame.text)
            self.count += 1

    def since(self, count: int) -> list[str]:
        return list(self.lines)[len(self.lines) - min(self.count - count, len(self.lines)) :]

    async def awaits(self, since: int, *words: str, about: int | None = None) -> Report | None:
        def found() -> Report | None:
            for report in map(parse_report, self.since(since)):
                if (
                    report
                    and report.word in words
                    and (about is None or report.numbers[:1] in ((about,), ()))
                ):
                    return report
            return None

        await self.until(found, self.context.seconds(10) + self.timeout / 3)
        return found()

    async def catch_up(self) -> None:
        """Waits for all that the server has to say so far."""
        if not self.link.closed:
            since = self.count
            self.ask("msz")
            await self.awaits(since, "msz")

    async def query(self, word: str, number: int) -> Report | None:
        """Asks about a player, in the other id syntax too if the first gets nowhere."""
        for _ in range(3):  # One server may glue the first answer to the line before.
            prefix, since = self.world.id_prefix, self.count
            if self.link.closed:
                break
            self.ask_about(word, number)
            report = await self.awaits(since, word, "sbp", "suc", about=number)
            if report and report.word == word:
                self.world.id_prefix = prefix
                return report
            self.world.id_prefix = "" if prefix else "#"
        return None

    async def locate(self, client: RawClient) -> tuple[Point, int] | None:
        """Its true tile and its facing as the server numbers it."""
        await self.catch_up()  # A late report of its last move would pass for the answer.
        report = None if client.number is None else await self.query("ppo", client.number)
        return ((report.numbers[1], report.numbers[2]), report.numbers[3]) if report else None
