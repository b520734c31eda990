"""One player as it knows itself, from the lines that it sent and received."""

from collections import deque
from math import ceil, isqrt
from typing import Literal, NamedTuple

from msgspec import Struct, field

from console.wire.frame import Frame, Mark
from console.zappy import french, protocol, rules
from console.zappy.autopilot.messages import read_signal
from console.zappy.geometry import SIDES, Point, Torus, offset_of
from console.zappy.player.clock import GameClock
from console.zappy.player.conversation import Conversation, Outcome, Request
from console.zappy.player.log import Entry, Heard, Tone, add_entry
from console.zappy.player.remembered_map import ASSUMED_SIZE, SIDE_LIMIT, RememberedMap, read_tiles
from console.zappy.protocol import Event, Verdict
from console.zappy.rules import FOOD, FOOD_UNITS, RESOURCES, RITUAL_STONES, TOP_LEVEL, Stock

Phase = Literal["greeting", "naming", "slots", "size", "playing", "refused", "dead", "gone"]
_TEXT_KEPT = 200


class Diagnostics(Struct):
    """What the debugger shows of a link: how often each side erred, and how full the queue ran."""

    mistakes: int = 0
    faults: int = 0
    last_flag: Entry | None = None
    """The latest mistake or fault, which chatter would soon push out of the log."""
    queue_use: list[int] = field(default_factory=lambda: [0] * (rules.QUEUE_LIMIT + 1))
    """How many commands were sent with 0, 1, ... 10 already waiting."""


class Steering(NamedTuple):
    """Who drives a player, such as the autopilot, with its present goal and the reason."""

    driver: str = ""
    goal: str = ""
    why: str = ""


class Player(Struct):
    """A player's state, with the mistakes and faults seen on its link."""

    phase: Phase = "greeting"
    team: str = ""
    server: str = ""
    french: bool = False
    login_answer: str = ""
    """The latest line of the handshake, to quote if it fails."""
    from_check: bool = False
    """Whether a check of the server made this player, which the tab then does not show."""
    from_start: bool = False
    """Whether its handshake was seen; without that, little can be called a fault."""
    slots: int | None = None
    level: int = 1
    stock: Stock = rules.STARTING_STOCK
    starves_at: float = rules.STARTING_FOOD * FOOD_UNITS
    counted: float | None = None
    """When Inventory was last answered."""
    spent: int = 0
    """The nominal cost of all that it did: a clock that needs no measuring."""
    spent_at_count: int = 0
    ritual_began: float = 0.0
    eggs_laid: int = 0
    pushes: int = 0
    rituals_failed: int = 0
    spoke_at: Point = (0, 0)
    """Where, by its steps alone, it stood at its last broadcast."""
    last_refused: str = ""
    """The latest command, if its answer was `ko`."""
    conversation: Conversation = field(default_factory=Conversation)
    map: RememberedMap = field(default_factory=RememberedMap)
    clock: GameClock = field(default_factory=GameClock)
    heard: deque[Heard] = field(default_factory=lambda: deque(maxlen=128))
    heard_count: int = 0
    last_call: Heard | None = None
    """The latest broadcast that was more than an autopilot's report."""
    log: deque[Entry] = field(default_factory=lambda: deque(maxlen=50))
    held: int = 0
    window: int = rules.QUEUE_LIMIT
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    steering: Steering = Steering()

    @property
    def alive(self) -> bool:
        return self.phase == "playing"

    @property
    def over(self) -> bool:
        return self.phase in ("dead", "gone", "refused")

    @property
    def has_won(self) -> bool:
        """Whether it was cut off at the top level, which is all that winners are told."""
        return self.phase == "gone" and self.level == TOP_LEVEL

    def free(self, now: float) -> bool:
        """Alive and in no ritual, or in one whose end the server has evidently left unsaid."""
        overdue = self.clock.at(now) - self.ritual_began > 2 * rules.RITUAL_UNITS
        frozen = self.conversation.incantation or (self.conversation.in_ritual and not overdue)
        return self.alive and not frozen

    def life(self, now: float) -> float:
        """Time units until it starves."""
        return max(0.0, self.starves_at - self.clock.at(now))

    def food(self, now: float) -> int:
        """The last count, less what it must have eaten since."""
        return min(self.stock[FOOD], ceil(self.life(now) / FOOD_UNITS))

    def apply(self, frame: Frame) -> tuple[Mark | None, Outcome | None]:
        if frame.meta.get("eol") is False:
            return Mark(violation="a line that was cut short"), None
        if frame.dir == "tx":
            return self.sent(frame.text, frame.t, frame.seq, "routine" in frame.meta), None
        if frame.dir == "rx":
            return self.received(frame.text, frame.t)
        return self._noted(frame), None

    def sent(self, line: str, t: float, seq: int = 0, routine: bool = False) -> Mark | None:
        if self.phase in ("naming", "refused") or (self.phase == "greeting" and self._names(line)):
            self.team, self.phase = line.strip()[:_TEXT_KEPT], "slots"
            return None
        if self.phase == "greeting":
            self.phase, self.french = "playing", line[:1].islower()
        self.clock.advance(t)
        self.diagnostics.queue_use[min(self.conversation.depth, rules.QUEUE_LIMIT)] += 1
        self.held = max(0, self.held - 1)
        command, mistake = protocol.read_command(line[: protocol.COMMAND_LIMIT], self.french)
        request = self.conversation.send(command, seq, t, mistake)
        request.disturbed |= not self.clock.running
        request.routine = routine
        if request.surplus:
            return self._mistake("an 11th pending command, which the server may drop")
        if request.mistake:
            return self._mistake(request.mistake)
        return Mark(routine=True) if request.routine else None

    def received(self, line: str, t: float) -> tuple[Mark | None, Outcome | None]:
        event = protocol.parse(line)
        if self.phase == "greeting" and not isinstance(event, protocol.Welcome | protocol.Unknown):
            self.phase = "playing"
        if self.phase not in ("playing", "dead", "gone"):
            self.login_answer = line[:_TEXT_KEPT]
            return self._handshake(Verdict(False) if protocol.is_refusal(line) else event, t), None
        self.clock.advance(t)
        outcome = self.conversation.receive(event)
        fault = self._learn(outcome) or (outcome.fault if self.from_start else "")
        if isinstance(event, protocol.Unknown):
            fault = f"{outcome.fault}: {line[:60]!r}"
        request = outcome.request
        error, breach = "", Mark()
        if request and not isinstance(event, protocol.Underway):
            refused = event == Verdict(False)
            self.clock.answered(request, t, in_full=not refused)
            if not outcome.ends_ritual:
                self.spent += 1 if request.verb == "Incantation" else max(1, request.cost)
            self.last_refused = request.text if refused else ""
            if refused:
                error = f"{request.text[:40]} failed"
                breach = self._refused(request, outcome)
        if fault:
            breach = self.note_fault(fault)
        if isinstance(event, protocol.Dead):
            error = "the player starved"
        if not (request or error or breach.violation):
            return None, outcome
        routine = bool(request and request.routine) and not breach.violation
        answers = request.seq if request else None
        return Mark(answers, error, breach.violation, routine, breach.party), outcome

    def _names(self, line: str) -> bool:
        """Whether a line sent ahead of the greeting is a team's name rather than a command."""
        return french.command_in_english(line).partition(" ")[0] not in rules.COSTS

    def _handshake(self, event: Event, t: float) -> Mark | None:
        match self.phase, event:
            case "greeting", protocol.Welcome(in_french):
                self.phase, self.french = "naming", in_french
            case "slots", protocol.Welcome(in_french):
                self.french = in_french
            case "slots", protocol.Number(slots) if slots >= 0:
                self.slots, self.phase = slots, "size"
            case "slots" | "size", Verdict(ok=False) | protocol.Number():
                self.phase = "refused"
                return Mark(error=f"team {self.team} is unknown or full")
            case _, protocol.Message():
                return Mark(violation="a broadcast for somebody who has not joined", party="server")
            case "size", _:
                self.phase, self.from_start = "playing", True
                self.clock.advance(t)
                return self._size(event)
            case _:
                return self.note_fault("a line that does not belong in the handshake")
        return None

    def _size(self, event: Event) -> Mark | None:
        match event:
            case protocol.Size(x, y) if 0 < x <= SIDE_LIMIT and 0 < y <= SIDE_LIMIT:
                self.map.torus = Torus(x, y)
                return None
        side = ASSUMED_SIZE.width
        return self.note_fault(f"a nonsense map size; assuming {side}x{side}")

    def _learn(self, outcome: Outcome) -> str:
        """Takes in a line, and names the server's fault if its content has one."""
        now, request = self.clock.units, outcome.request
        if outcome.ends_ritual:
            self.spent += rules.RITUAL_UNITS
        match outcome.event:
            case Verdict(ok=True) if request and not request.mistake:
                self._done(request)
            case Verdict(ok=False) if outcome.ends_ritual:
                self.map.looked, self.rituals_failed = None, self.rituals_failed + 1
                self._log("info", "The ritual failed.")
            case protocol.Sight(tiles):
                return self._see(tiles)
            case protocol.Inventory() as inventory:
                self.stock, self.counted, self.spent_at_count = inventory.stock, now, self.spent
                # Servers differ on whether the count includes the food being eaten.
                least, most = ((self.stock[FOOD] + more) * FOOD_UNITS for more in (-1, 1))
                self.starves_at = now + min(max(self.starves_at - now, least, 0), most)
            case protocol.Number(slots) if request:
                self.slots = slots
            case protocol.Message(direction, text):
                return self._hear(direction, text)
            case protocol.Ejected(direction):
                known = 0 < direction < len(SIDES)
                self.pushes += 1
                self.map.push(direction if known else 0)
                self._log("info", f"Pushed from {SIDES[direction]}." if known else "Pushed.")
                return "" if known else f"an eject from direction {direction}"
            case protocol.Underway():
                self.ritual_began = now
            case protocol.Level(level):
                return self._rise(level)
            case protocol.Dead():
                self._end("dead")
                self._log("info", "Starved.")
        return ""

    def _done(self, request: Request) -> None:
        if request.verb in ("Forward", "Left", "Right"):
            self.map.move(request.verb)
        elif request.verb in ("Take", "Set"):
            resource, gain = RESOURCES.index(request.argument), 1 if request.verb == "Take" else -1
            self.stock = rules.changed(self.stock, resource, gain)
            self.map.change_here(resource, -gain)
            if resource == FOOD:
                self.starves_at += gain * FOOD_UNITS
        elif request.verb == "Fork":
            self.eggs_laid += 1
            self._log("good", "Laid an egg.")
        elif request.verb == "Broadcast":
            self.spoke_at = self.map.reckoned[0]
        elif request.verb == "Eject":
            self.map.looked = None

    def _refused(self, request: Request, outcome: Outcome) -> Mark:
        """Takes in a `ko`, and names the player's mistake if it could have known."""
        here = self.map.tiles.get(self.map.place)
        if request.verb == "Take" and not request.mistake and here:
            resource = RESOURCES.index(request.argument)
            self.map.change_here(resource, -here.stock[resource])
        elif request.verb == "Set":
            self.counted = None
        elif request.verb == "Incantation" and not outcome.ends_ritual:
            self.map.looked = None
            needed = RITUAL_STONES.get(self.level, rules.NOTHING)
            missing = rules.lacking(needed, here.stock) if here else rules.NOTHING
            if any(missing):
                lack = rules.in_words(missing)
                return self._mistake(f"a ritual without its stones: it lacked {lack}")
            if here and here.others + 1 < rules.RITUAL_PLAYERS.get(self.level, 0):
                return self._mistake("a ritual without enough players")
        if not (outcome.ends_ritual or request.mistake or self.steering.driver):
            self._log("info", f"{request.text}: ko")
        return Mark()

    def _see(self, fields: list[list[str]]) -> str:
        if not self.from_start or self.clock.exact:  # The console's sandbox can set a level.
            self.level = min(max(1, isqrt(len(fields)) - 1), TOP_LEVEL)
        if correction := self.map.see(read_tiles(fields, self.clock.units)):
            self._log("info", correction)
        expected = (self.level + 1) ** 2
        if len(fields) != expected:
            return f"Look has {len(fields)} tiles; level {self.level} sees {expected}"
        return ""

    def _hear(self, direction: int, text: str) -> str:
        if not 0 <= direction < len(SIDES):
            self._log("message", text)
            return f"a message from direction {direction}"
        toward, signal = offset_of(direction, self.map.facing), read_signal(text)
        text = text[:_TEXT_KEPT]
        known, now = self.map, self.clock.units
        self.heard.append(Heard(direction, text, known.place, toward, now, signal, known.reckoned))
        self.heard_count += 1
        if signal is None or signal.calls:
            self.last_call = self.heard[-1]
        if signal is None:
            self._log("message", f"From {SIDES[direction]}: {text}")
        return ""

    def _rise(self, level: int) -> str:
        before = self.level
        self.map.use_up(RITUAL_STONES.get(before, rules.NOTHING))
        if 1 <= level <= TOP_LEVEL:
            self.level = level
            self._log("good", f"Reached level {level}.")
        jumped = self.from_start and level != before + 1
        return f"level {before} was followed by level {level}" if jumped else ""

    def _noted(self, frame: Frame) -> Mark | None:
        facts = frame.meta
        match frame.kind:
            case "connected":
                self.from_check = bool(facts.get("probe"))
                self.server = str(facts.get("target", ""))
            case "joined" if not self.from_start:
                self.phase, self.team = "playing", str(facts["team"])
                self.french = bool(facts.get("french"))
                self._size(protocol.Size(int(facts["width"]), int(facts["height"])))
            case "closed" if not self.over:
                self.clock.advance(frame.t)
                self._end("gone")
            case "clock" if not self.over:
                self.clock.advance(frame.t)
                self.clock.set_exactly(bool(facts["running"]), max(1.0, float(facts["frequency"])))
                for request in self.conversation.pending:
                    request.disturbed = True
                return Mark(routine=True)
            case "held":
                self.held = int(facts["count"])
                return Mark(routine=True)
            case "goal":
                self.steering = Steering(*(str(facts[name]) for name in Steering._fields))
                return Mark(routine=True)
            case "timeout":
                self.window = int(facts.get("window", self.window))
                if facts.get("ritual_lost"):
                    self.conversation.in_ritual, self.conversation.incantation = False, None
                self.note_fault(frame.text)
                return Mark(error=frame.text)
        return None

    def _end(self, phase: Phase) -> None:
        self.phase, self.clock.running, self.held = phase, False, 0
        self.steering = Steering()

    def _mistake(self, text: str) -> Mark:
        self.diagnostics.mistakes += 1
        self._log("mistake", text)
        return Mark(violation=text, party="client")

    def note_fault(self, text: str) -> Mark:
        self.diagnostics.faults += 1
        self._log("fault", text)
        return Mark(violation=text, party="server")

    def _log(self, tone: Tone, text: str) -> None:
        entry = add_entry(self.log, tone, text[:_TEXT_KEPT])
        if tone in ("mistake", "fault"):
            self.diagnostics.last_flag = entry
