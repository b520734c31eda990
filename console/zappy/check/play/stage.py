"""Acts one script on a server, with every line of its players before the referee."""

import asyncio
import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Callable

from console.errors import LinkError
from console.wire.frame import Frame
from console.zappy import protocol, rules
from console.zappy.check.fixtures import Fixtures, NoSlot
from console.zappy.check.play import casting
from console.zappy.check.play.acted import CRASH, Acted
from console.zappy.check.play.audit import audit
from console.zappy.check.play.script import CAST, GATHERING, NEWCOMER, VISITOR, Script, Step
from console.zappy.check.play.transcript import Transcript
from console.zappy.check.play.visitors import Visitors
from console.zappy.check.raw_client import RawClient, both, server_failure
from console.zappy.check.verdicts import Blocked, Fail, RuleEnded, Silence, Skip, Starved, Unjudged
from console.zappy.check.wrong_lines import LINE_RULES, WrongLines
from console.zappy.geometry import NORTH
from console.zappy.player.conversation import Conversation, Request
from console.zappy.player.state import Player
from console.zappy.referee.model import Referee
from console.zappy.referee.records import Foul
from console.zappy.rules import COSTS, RESOURCES, RITUAL_STONES, RITUAL_UNITS

_RITUALS_IN_A_ROW = 2
_LEAD_UP_LINES = 12
_PLAYER_OR_ARGUMENT = re.compile(rf"\b[{CAST}{NEWCOMER}]\b|(?<=Broadcast ).*")
_WHILE_FROZEN = ("Inventory", "Incantation")


async def act(fixtures: Fixtures, script: Script, is_late: Callable[[], bool] = bool) -> Acted:
    stage, ending = Stage(fixtures), None
    try:
        stage.cast = await casting.assemble(fixtures, script)
        await stage.play(script, is_late)
    except (RuleEnded, LinkError) as error:
        ending = await stage.explain(error)
    finally:
        stage.strike()
    fouls = {foul.rule: foul for foul in reversed(stage.fouls)}
    return Acted(
        script,
        fouls,
        stage.referee.upheld,
        stage.transcript,
        ending,
        stage.untold,
        stage.is_whole and not ending,
        stage.part,
        not fixtures.no_viewer,
    )


class Stage:
    def __init__(self, fixtures: Fixtures) -> None:
        self.fixtures, self.context = fixtures, fixtures.context
        self.cast: dict[str, RawClient] = {}
        self.referee, self.transcript = Referee(), Transcript()
        self.fouls: list[Foul] = []
        self.untold = self.is_whole = False
        self._players: dict[str, Player] = {}
        self._visitors = Visitors(self.context)
        self._starving: set[str] = set()
        self._silence = ""
        """The rule that a missing reply would break just now, if there is one for that."""
        self.part = GATHERING
        self._earlier_lines, self.context.wrong_lines = self.context.wrong_lines, WrongLines()

    async def play(self, script: Script, is_late: Callable[[], bool]) -> None:
        viewer, players = self.fixtures.watching, self.cast.values()
        if viewer:
            await viewer.catch_up()
        since = viewer.count if viewer else 0
        for each in players:
            self._players[each.link.name] = Player(
                "playing", each.team, french=each.french, from_start=True
            )
        teams = {each.link.name: each.team for each in players}
        self.referee = Referee.of_line(next(iter(players)).torus, teams)
        self.context.on_player_frame = self._on_frame
        await self._settle()
        for (self.part, beat), steps in itertools.groupby(script, lambda step: step[:2]):
            self.transcript.begin(beat, self.referee.tick)
            await both(*map(self._take, steps))
            if not (self.referee.known.complete and self._located()):
                break
            if is_late():
                await self._settle()
                raise Unjudged("the check's time was over")
        await self._wait()
        await self._settle()
        await self._settle()
        self.is_whole = self.referee.known.complete and self._located()
        if wrong := self._visitors.wrong_for_nameless():
            self.fouls.append(Foul("nameless", wrong.expected, wrong.seen, (), self.referee.tick))
        if viewer and self.referee.known.complete:
            self.fouls += await audit(viewer, since, self.cast, self.referee, self.transcript)
        starved = {name for name, each in self.cast.items() if each.died is not None}
        unplanned = starved - self._starving
        if unplanned:
            self.fixtures.spare_food += 2
        if 2 * len(unplanned) > len(self.cast):
            raise Starved(min(unplanned))

    async def explain(self, error: Exception) -> RuleEnded | None:
        """Turns an error into a foul if it is one."""
        tick, last_input = self.referee.tick, self.context.last_input
        if not self._players:
            self.transcript.lead_up = tuple(self.context.transcript)[-_LEAD_UP_LINES:]
        if not isinstance(error, Skip | Unjudged) and (state := await server_failure(self.context)):
            seen = "it hang" if state == "hangs" else "it crash"
            if self.context.program and state == "crashed":
                seen += f" (the process {self.context.program.describe_end()})"
            seen += f"; the last input was {last_input}"
            expected = f"the server to go on {self.part}"
            self.fouls.append(Foul(f"{CRASH} {self.part}", expected, seen, (), tick))
        elif isinstance(error, Fail):
            rule = self._silence or _PLAYER_OR_ARGUMENT.sub("", error.expected)
            seen = f"{error.seen}, {self.part}"
            self.fouls.append(Foul(rule, error.expected, seen, (), tick))
        else:
            return error if isinstance(error, RuleEnded) else Blocked(str(error))
        return None

    def strike(self) -> None:
        context = self.context
        for rule, verdict in LINE_RULES.items():
            self.fouls += [
                Foul(rule, wrong.expected, wrong.seen, (), self.referee.tick)
                for wrong in verdict(context.wrong_lines)
                if wrong.result == "fail"
            ]
        self._earlier_lines.add_all(context.wrong_lines)
        context.on_player_frame, context.wrong_lines = None, self._earlier_lines
        self._visitors.close()
        for client in self.cast.values():
            client.drain()

    def _located(self) -> bool:
        return any(body.origins for body in self.referee.known.bodies.values())

    def _on_frame(self, name: str, frame: Frame) -> None:
        if name not in (*self.cast, NEWCOMER):
            return
        player = self._players.setdefault(frame.link, Player())
        outcome = player.apply(frame)[1]
        self.referee.follow(frame, player, outcome)
        self.transcript.add(name, frame, outcome, self.referee.tick)
        while self.referee.fouls:
            self.fouls.append(self.referee.fouls.popleft())
        if outcome and outcome.fault and not any(each.disturbed for each in outcome.skipped):
            rule = "broadcast" if "Broadcast" in outcome.fault else "replies"
            seen = f"{outcome.fault}: {frame.text[:40]!r}"
            foul = Foul(rule, "one reply to each command", seen, (frame.link,), self.referee.tick)
            self.fouls.append(foul)

    def _free(self) -> list[RawClient]:
        return [each for each in self.cast.values() if each.alive and not self._frozen(each)]

    def _frozen(self, client: RawClient) -> bool:
        return self._talk(client).in_ritual

    def _talk(self, client: RawClient) -> Conversation:
        return self._players[client.link.name].conversation

    async def _take(self, step: Step) -> None:
        if step.who == VISITOR:
            self.transcript.tell(await self._visit(step.action), self.referee.tick)
        elif step.action == "join":
            with contextlib.suppress(NoSlot):
                if await self._has_room():
                    self.cast[NEWCOMER] = await self.fixtures.join(NEWCOMER, room_is_made=True)
        elif step.action == "wait":
            await self._wait()
        elif (client := self.cast.get(step.who)) and client.alive:
            await self._do(client, step.action)

    async def _visit(self, action: str) -> str:
        if action == "corner":
            return "their tile is the map's corner" if self.fixtures.watching else ""
        if action == "linger":
            return await self._visitors.linger()
        if action == "watch" and self.fixtures.watching:
            return await self._visitors.watch()
        return self._visitors.close_viewer()

    async def _do(self, client: RawClient, action: str) -> None:
        match action:
            case "return" if client.link.name in self.referee.known.bodies:
                x, y, facing = self.referee.known.bodies[client.link.name].pose
                await self._ask(client, *client.plane.way_to((x, y), facing, (0, 0), NORTH))
            case "step aside":
                await self._ask(client, "Forward", "Right", "Right")
            case "handle":
                for name in sorted(set(await self._underfoot(client)) & set(RESOURCES)):
                    await self._ask(client, f"Take {name}", "Inventory", f"Set {name}", "Look")
            case "lay":
                await self._lay(client)
            case "steal":
                await self._ask(client, *(["Take linemate"] * (await self._count(client))))
            case "starve":
                await self._ask(client, "Inventory", quietly=True)
                self._starving.add(client.name)
                food = self._players[client.link.name].stock[rules.FOOD]
                await self._ask(client, *["Set food"] * (food - 2))
            case "cast again":
                if await client.until(lambda: self._frozen(client), self.context.seconds(5)):
                    await self._ask(client, "Incantation")
                    self.referee.uphold("ritual-twice")
            case "leave" | "quit":
                if action == "quit":  # With commands still to run.
                    client.link.send(*map(client.in_its_language, ("Look", "Right", "Look")))
                    await asyncio.sleep(self.context.unit)
                client.close()
            case command if command[0].isupper():
                await self._ask(client, command)
                if command in ("Eject", "Incantation"):
                    await self._settle()

    async def _ask(self, client: RawClient, *commands: str, quietly: bool = False) -> None:
        """Sends each command once the last is answered. A frozen player only queues one."""
        talk = self._talk(client)
        for asked in commands:
            command = "Look" if asked == "Inventory" and not self.context.has_inventory else asked
            if not client.alive:
                return
            if not talk.in_ritual:
                await self._await_reply(client, self._send(client, command, quietly))
            elif command in _WHILE_FROZEN and not (talk.pending or quietly):
                self._send(client, command)

    def _send(self, client: RawClient, command: str, quietly: bool = False) -> Request:
        self.transcript.quiet = quietly
        client.link.send(client.in_its_language(command))
        self.transcript.quiet = False
        return self._talk(client).pending[-1]

    async def _await_reply(self, client: RawClient, request: Request) -> None:
        talk, context = self._talk(client), self.context

        def over() -> bool:
            return request not in talk.pending or talk.in_ritual or not client.alive

        if request.verb == "Broadcast":  # Some servers never confirm one.
            if not await client.until(over, context.seconds(2 * rules.STEP_UNITS)):
                await self._ask(client, "Inventory", quietly=True)
            return
        await client.until(over, context.patience(request.cost + COSTS["Fork"]))
        if not talk.in_ritual and self._ignored(client, request):
            raise Silence(f"a reply to {request.text!r} from {client.name}", "none")
        if client.ended and not (client.starved or client.name in self._starving):
            raise Silence(f"a reply to {request.text!r}", f"{client.name}'s connection close")

    def _ignored(self, client: RawClient, request: Request) -> bool:
        """Whether a command got no reply, though its player lived long enough for one."""
        end = client.died or client.ended
        waited = end - request.sent > self.context.seconds(RITUAL_UNITS) if end else client.alive
        return waited and request in self._talk(client).pending

    async def _settle(self) -> None:
        """Has everybody who is free get one more reply, which lets the referee judge."""
        await asyncio.sleep(self.context.unit)
        await both(*(self._ask(each, "Inventory", quietly=True) for each in self._free()))

    async def _wait(self) -> None:
        """Waits out the rituals, and then proves that all who took part are free."""
        for _ in range(_RITUALS_IN_A_ROW):
            members = [each for each in self.cast.values() if each.alive and self._frozen(each)]
            levels = [each.level for each in members]
            for client in sorted(members, key=lambda each: not self._talk(each).incantation):
                await self._await_end(client)
            await both(*map(self._probe, members))
            if len(members) > 1 and levels == [each.level for each in members]:
                self.referee.uphold("ritual-release")

    async def _await_end(self, client: RawClient) -> None:
        rituals, context = client.rituals_joined, self.context

        def over() -> bool:
            return not self._frozen(client) or client.rituals_joined > rituals or not client.alive

        if not self._talk(client).incantation:
            # The others hear of the end with the caster, unless it has left.
            orphan = any(each.in_ritual and not each.alive for each in self.cast.values())
            await client.until(over, context.seconds(RITUAL_UNITS if orphan else 10))
        elif not await client.until(over, context.patience(2 * RITUAL_UNITS)):
            raise Silence(f"an end to {client.name}'s ritual", "none")

    async def _probe(self, client: RawClient) -> None:
        talk, seconds = self._talk(client), self.context.patience(2 * RITUAL_UNITS)
        if client.alive:
            request = self._send(client, "Look", quietly=not talk.in_ritual)
            await client.until(lambda: request not in talk.pending, seconds)
            if self._ignored(client, request):
                self._silence = "ritual-release"
                raise Silence(f"{client.name} to be free after a ritual", "no reply to 'Look'")
            self.untold |= client.alive and client.in_ritual and not talk.in_ritual

    async def _underfoot(self, client: RawClient) -> list[str]:
        client.drain()
        if not self._frozen(client):
            await self._ask(client, "Look", quietly=True)
        sights = [line.event for line in client.drain() if isinstance(line.event, protocol.Sight)]
        return sights[-1].tiles[0] if sights else []

    async def _count(self, client: RawClient) -> int:
        return (await self._underfoot(client)).count("linemate")

    async def _lay(self, caster: RawClient) -> None:
        """Whoever holds a stone that the caster's tile lacks brings it there."""
        bodies = self.referee.known.bodies
        stones = Counter(rules.spelled(RITUAL_STONES.get(caster.level, rules.NOTHING)))
        for name in (stones - Counter(await self._underfoot(caster))).elements():
            for holder in self._free():
                body, home = bodies.get(holder.link.name), bodies[caster.link.name].pose[:2]
                if body and body.origins and body.stock and body.stock[RESOURCES.index(name)]:
                    place, facing = body.pose[:2], body.pose[2]
                    await self._ask(holder, *holder.plane.route(place, facing, home), f"Set {name}")
                    back = holder.plane.way_to(home, body.pose[2], place, facing)
                    await self._ask(holder, *back)
                    break
        await self._underfoot(caster)

    async def _has_room(self) -> bool:
        mates = [each for each in self._free() if each.team == self.fixtures.teams[0]]
        if mates:
            await self._ask(mates[0], "Connect_nbr")
            if not self._players[mates[0].link.name].slots:
                await self._ask(mates[0], "Fork", "Look")
        return bool(mates) and not mates[0].french
