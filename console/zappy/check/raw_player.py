"""A connection of the check's. Unlike the client it sends anything and forgives nothing."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from console.errors import LinkError
from console.wire.frame import Frame
from console.zappy import protocol, rules
from console.zappy.check.context import CheckContext
from console.zappy.check.verdicts import Blocked, Fail, Flaw, Silence, Starved
from console.zappy.check.wrong_lines import respelled
from console.zappy.connection import ZappyConnection
from console.zappy.protocol import Dead, Ejected, Event, Level, Message, Underway
from console.zappy.rules import COSTS, RESOURCES, RITUAL_UNITS
from console.zappy.spectator.protocol import Report, parse_report

_OK, _KO = protocol.Verdict(True), protocol.Verdict(False)
_FLUSHED_AT_MOST = 30
_KEPT = 200
_SHORTEST_FOOD_UNITS = 100


class Line(NamedTuple):
    t: float
    text: str
    event: Event


class RawPlayer(ZappyConnection):
    """One player's lines, and what they tell of its food, stones and level."""

    def __init__(self, context: CheckContext, name: str, team: str) -> None:
        super().__init__(context.address, "zappy-check", context.timeout, context.journal)
        self.context, self.name, self.team = context, name, team
        self.replies: deque[Line] = deque(maxlen=_KEPT)
        self.notices: deque[Line] = deque(maxlen=_KEPT)
        self.died: float | None = None
        self.ended: float | None = None
        self.hatched = 0.0
        self.slots = 0
        self.handshake: list[Line] = []
        self.announced: Report | None = None
        """The `pnw` that a spectator got for it."""
        self.pipelines = False
        """Whether it may send several commands in one write, to save time."""
        self.level = 1
        self.in_ritual = False
        self.rituals_joined = 0
        self.stones = rules.NOTHING
        self.spent = 0
        """The cost of all that it asked for, which is the least that the server's clock has run."""
        self.joined = False
        self._fed_until = math.inf
        self._food_gained = 0
        self._counted_food: tuple[float, int] | None = None
        """When Inventory last told its food, and that count less what it has gained in all."""

    @property
    def number(self) -> int | None:
        """The player's id for spectators."""
        return self.announced.numbers[0] if self.announced else None

    @property
    def french(self) -> bool:
        return self._french

    @property
    def ritual_over(self) -> bool:
        return any(isinstance(line.event, Level) or line.event == _KO for line in self.replies)

    @property
    def alive(self) -> bool:
        return self.died is None and not self.link.closed

    @property
    def starved(self) -> bool:
        """Whether it died of hunger. One server hangs up on the starved without a word."""
        return self.died is not None or (self.ended or 0) > self._fed_until

    def on_frame(self, frame: Frame) -> None:
        context, text = self.context, frame.text
        context.transcribe(self.name, frame)
        if frame.dir == "rx" and self.joined and (proper := respelled(text)):
            context.wrong_lines.add_misspelt(text, proper)
            frame = replace(frame, data=proper.encode())
        if frame.dir == "rx" and self.joined and (parse_report(text) or not text.strip(" \r\0")):
            context.wrong_lines.add_stray(text)
            return
        if context.on_player_frame:
            context.on_player_frame(self.name, frame)
        if frame.kind == "closed" and frame.meta["failed"]:
            self.ended = frame.t
        if frame.dir != "rx":
            return
        line, context.last_heard = Line(frame.t, text, protocol.parse(frame.text)), frame.t
        if self.joined and not isinstance(line.event, protocol.Unknown):
            context.unanswered = 0
        if isinstance(line.event, Underway):
            self.in_ritual, self.rituals_joined = True, self.rituals_joined + 1
        elif isinstance(line.event, Level):
            self.in_ritual, self.level = False, line.event.level
        elif line.event == _KO:
            self.in_ritual = False
        elif isinstance(line.event, Message):
            context.wrong_lines.add_message(text, line.event.direction)
        elif isinstance(line.event, Ejected):
            context.wrong_lines.add_push(frame.text)
        if isinstance(line.event, Dead):
            self.died = frame.t
        elif isinstance(line.event, Message | Ejected):
            self.notices.append(line)
        else:
            self.replies.append(line)

    async def be_greeted(self) -> bool:
        """Connects, and names no team."""
        await self.link.connect(self.address, self.timeout, probe=True)
        await self.until(lambda: self.replies, self.timeout)
        return bool(self.drain())

    async def log_in(self) -> list[Line]:
        """Names its team, and returns the answer: two lines, or fewer for a refusal."""
        self.hatched = self.context.journal.now()
        await self.greet(self.team, probe=True)
        self.replies.popleft()
        if await self.until(lambda: self.replies, self.timeout):
            refused = not isinstance(self.replies[0].event, protocol.Number)
            patience = self.context.seconds(2) if refused else self.timeout
            await self.until(lambda: len(self.replies) > 1, patience)
        self.handshake, self.joined = self.drain(), True
        return self.handshake

    def in_its_language(self, command: str) -> bytes:
        return self._in_its_language(command).encode()

    def drain(self) -> list[Line]:
        lines = list(self.replies)
        self.replies.clear()
        return lines

    def send(self, *commands: str) -> float:
        """One write. Whatever came unasked since the last reply is set aside as stray."""
        self.context.strays.extend(line.text for line in self.drain())
        self.context.unanswered += 1
        self.spent += sum(COSTS.get(command.partition(" ")[0], 0) for command in commands)
        try:
            return self.link.send(*map(self.in_its_language, commands)).t
        except LinkError:
            raise self._lost(commands[0]) from None

    async def reply(self, command: str, units: float) -> Line:
        patience = self.context.patience(units)
        if (
            await self.until(lambda: self.replies or self.died is not None, patience)
            and self.replies
        ):
            return self.replies.popleft()
        if not self.alive:
            raise self._lost(command)
        raise Silence(f"a reply to {command!r}", f"none in {patience:.1f} s")

    async def ask(self, command: str) -> Line:
        sent = self.send(command)
        # A server that replies first may still be charging for the command before.
        line = await self.reply(command, COSTS["Fork"])
        if COSTS.get(command.partition(" ")[0]) == rules.STEP_UNITS:
            self.context.step_seconds.append(line.t - sent)
        return self._counted(command, line)

    async def ask_each(self, commands: Sequence[str]) -> list[Line]:
        if not (self.pipelines and 1 < len(commands) <= rules.QUEUE_LIMIT):
            return [await self.ask(command) for command in commands]
        self.send(*commands)
        return [self._counted(each, await self.reply(each, COSTS["Fork"])) for each in commands]

    def _counted(self, command: str, line: Line) -> Line:
        verb, _, name = command.partition(" ")
        if verb in ("Take", "Set") and name in RESOURCES[1:] and line.event == _OK:
            gain = 1 if verb == "Take" else -1
            self.stones = rules.changed(self.stones, RESOURCES.index(name), gain)
        elif name == "food" and line.event == _OK:
            self._food_gained += {"Take": 1, "Set": -1}.get(verb, 0)
        return line

    async def flush(self, units: float = COSTS["Fork"]) -> list[Line]:
        """Asks for the inventory, and returns all that came before it."""
        lines, suspect = self.drain(), self.context.last_input
        counts = self.context.has_inventory
        query, shape = ("Inventory", protocol.Inventory) if counts else ("Look", protocol.Sight)
        self.send(query)
        self.context.last_input = suspect
        for _ in range(_FLUSHED_AT_MOST):
            line = await self.reply(query, units)
            if isinstance(line.event, shape):
                return lines
            lines.append(line)
        raise Fail("one reply to each command", f"{lines[-1].text[:40]!r} without end")

    async def ritual_end(self) -> list[Line]:
        """The lines up to a ritual's end; any after that are left to count as stray."""
        await self.until(lambda: self.ritual_over, self.context.patience(2 * RITUAL_UNITS))
        if self.starved:
            raise self.starving()
        lines = []
        while self.replies:
            lines.append(self.replies.popleft())
            if isinstance(lines[-1].event, Level) or lines[-1].event == _KO:
                break
        return lines

    async def expect(self, command: str, wanted: str) -> Line:
        line = await self.ask(command)
        if line.event != protocol.parse(wanted):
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

        if not await self.until(found, self.context.seconds(units)):
            await self.ask("Inventory")  # However late the server is, it has now had its turn.
        return found()

    async def say(self, text: str) -> Line | None:
        """Broadcasts, and returns the reply, of which one server sends none."""
        self.send(f"Broadcast {text}")
        self.notices.clear()
        if await self.until(lambda: self.replies, self.context.seconds(2 * rules.STEP_UNITS)):
            return self.replies.popleft()
        return next(iter(await self.flush()), None)

    async def look(self) -> list[list[str]]:
        line = await self.ask("Look")
        if not isinstance(line.event, protocol.Sight):
            raise Blocked(f"Look was answered with {line.text[:60]!r}")
        return line.event.whole_rows

    async def count_here(self, word: str) -> int:
        return (await self.look())[0].count(word)

    async def inventory(self) -> dict[str, int]:
        line = await self.ask("Inventory")
        if not isinstance(line.event, protocol.Inventory):
            raise Blocked(f"Inventory was answered with {line.text[:60]!r}", "inventory")
        food = line.event.counts.get("food", 0)
        self._counted_food = line.t, food - self._food_gained
        self._fed_until = line.t + (food - 1) * _SHORTEST_FOOD_UNITS * self.context.unit
        return line.event.counts

    async def food(self) -> int:
        """The food that it holds, or should hold if the server's Inventory does not tell."""
        context = self.context
        age = (context.journal.now() - self.hatched) / context.unit
        due = self._food_gained + rules.STARTING_FOOD - math.ceil(age / rules.FOOD_UNITS)
        if context.counts_food:
            is_new = self._counted_food is None and age < rules.FOOD_UNITS
            try:
                held = (await self.inventory()).get("food", 0)
            except Blocked:
                if not (self.alive and self._counted_food is None):
                    raise
                context.has_inventory = False
            else:
                if not is_new or 0 < held <= 2 * rules.STARTING_FOOD:
                    return held
            context.counts_food = False
        return due

    async def free_slots(self) -> int:
        line = await self.ask("Connect_nbr")
        if not isinstance(line.event, protocol.Number):
            raise Fail("a number for Connect_nbr", repr(line.text))
        return line.event.value

    def starving(self, then: Exception | None = None) -> Starved:
        counted, base = self._counted_food or (self.hatched, rules.STARTING_FOOD)
        food, frequency, early = base + self._food_gained, self.context.stated, None
        if self.died is not None and frequency and self.context.counts_food:
            units = (self.died - counted) * frequency
            if units < (food - 2) * rules.FOOD_UNITS / 2:
                seen = f"'dead' {units:.0f} units after it had {food} food, at f={frequency}"
                early = Flaw("a player to live while it holds food", seen)
                early.symptom, early.exchange = (early.expected,), self.context.exchange
        return Starved(self.name, then, early)

    def _lost(self, command: str) -> Exception:
        if self.starved:
            return self.starving()
        return Silence(f"a reply to {command!r}", "the connection close")
