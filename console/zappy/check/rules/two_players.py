"""Rules that take two players: broadcasts, and what a spectator is told of Eject."""

from console.zappy import protocol
from console.zappy.check import positioning
from console.zappy.check.fixtures import Fixtures
from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.rules.events import expect_numbers
from console.zappy.check.verdicts import Blocked, Fail, Flaw, Skip, Warn
from console.zappy.geometry import HEADINGS
from console.zappy.protocol import Message

_SMALLEST_SIDE = 5
_LONG_TEXT = 700


async def _team_mates(fixtures: Fixtures) -> tuple[RawClient, RawClient]:
    speaker, listener = await fixtures.player(), await fixtures.player("B", 0)
    listener.notices.clear()
    fixtures.context.transcript.clear()
    return speaker, listener


async def _heard(listener: RawClient, start: str) -> str | None:
    event = await listener.notice(lambda e: isinstance(e, Message) and e.text.startswith(start))
    return event.text.strip() if isinstance(event, Message) else None


async def broadcast(fixtures: Fixtures) -> str:
    speaker, listener = await _team_mates(fixtures)
    reply = await speaker.say("hello")
    if reply is None or reply.event != protocol.Verdict(True):
        if reply and reply.event == protocol.Verdict(False):
            raise Fail("'ok' for 'Broadcast hello'", "'ko'")
        seen = repr(reply.text) if reply else "no reply"
        fixtures.context.note(Flaw("'ok' for 'Broadcast hello'", seen))
    if await _heard(listener, "hello") != "hello":
        # One server loses only what is said on the listener's own tile, which `sound` reports.
        await speaker.move("Forward")
        await speaker.say("again")
        if await _heard(listener, "again") != "again":
            seen = repr(listener.notices[-1].text[:60]) if listener.notices else "no such line"
            raise Fail("a team-mate to get 'message K, again'", seen)
    await listener.ask("Inventory")
    if (count := sum("hello" in line.text for line in listener.notices)) > 1:
        raise Flaw("a team-mate to hear a broadcast once", f"it {count} times")
    return "a team-mate hears it"


async def broadcast_echo(fixtures: Fixtures) -> str:
    speaker = await fixtures.player()
    fixtures.context.transcript.clear()
    await speaker.say("echo")
    await speaker.ask("Inventory")
    if any(isinstance(n.event, Message) and n.event.text == "echo" for n in speaker.notices):
        raise Warn("the speaker not to hear itself", "its own message")
    return "the speaker does not hear itself"


async def _say_at_length(speaker: RawClient, listener: RawClient) -> None:
    text = "long".ljust(_LONG_TEXT, "g")
    reply = await speaker.say(text)
    heard, extra = await _heard(listener, "long"), await speaker.flush()
    if reply and extra:
        expected = f"one reply to a Broadcast of {_LONG_TEXT} characters"
        speaker.context.note(Flaw(expected, f"{reply.text[:20]!r}, then {extra[0].text[:20]!r}"))
    elif heard and heard != text:
        speaker.context.note(Warn(f"a text of {_LONG_TEXT} characters to arrive whole", len(heard)))
    speaker.context.transcript.clear()


async def broadcast_spaces(fixtures: Fixtures) -> str:
    speaker, listener = await _team_mates(fixtures)
    await speaker.step_aside()
    if fixtures.has_time:
        await _say_at_length(speaker, listener)
    text = "one, two three"
    reply = await speaker.say(text)
    if reply and reply.event == protocol.Verdict(False):
        raise Warn("text with spaces to be sent", "'ko', as from the reference server")
    if (heard := await _heard(listener, "one")) is None:
        raise Blocked("the listener heard nothing")
    if heard != text:
        raise Warn(repr(text), repr(heard))
    return "text with spaces and commas arrives whole"


async def broadcast_reach(fixtures: Fixtures) -> str:
    if len(set(fixtures.teams)) < 2:
        raise Skip("it takes a second --team")
    speaker, listener = await fixtures.player(), await fixtures.player("D", 0)
    await speaker.step_aside()
    fixtures.context.transcript.clear()
    await speaker.say("everybody")
    if await _heard(listener, "everybody") is None:
        raise Warn("other teams to hear it too, as on the reference server", "only its own")
    return "other teams hear it too"


async def roomy_pair(fixtures: Fixtures, food: int = 7) -> tuple[RawClient, RawClient]:
    host, guest = await fixtures.pair(food)
    if min(host.torus.width, host.torus.height) < _SMALLEST_SIDE:
        raise Skip(f"it takes a map of at least {_SMALLEST_SIDE} a side")
    return host, guest


async def _leave_eggs(fixtures: Fixtures, host: RawClient, guest: RawClient) -> None:
    """Walks clear of eggs. Eject on one crashes some servers, so `eject-egg` tries that late."""
    torus = host.torus
    for _ in range(torus.width):
        if not (fixtures.watching and (pose := await fixtures.watching.locate(host))):
            return
        eggs = fixtures.watching.world.eggs.values()
        if all(max(map(abs, torus.offset(pose[0], egg))) > 1 for egg in eggs):
            return
        onward = host.plane.shift(host.place, HEADINGS[host.facing])
        await both(host.go(onward), guest.go(onward))


async def reported_eject(fixtures: Fixtures) -> str:
    pusher, victim = await roomy_pair(fixtures)
    await _leave_eggs(fixtures, pusher, victim)
    fixtures.aligned = False
    async with fixtures.watched(food=0) as (viewer, _):  # To feed, it would leave its victim.
        since = viewer.count
        with fixtures.context.part():
            await pusher.expect("Eject", "ok")
        with fixtures.context.part():
            report = await viewer.event(since, "pex", "a player ejects")
            if report.numbers[0] == victim.number:
                raise Warn("'pex' to name the pusher", "the victim")
            expect_numbers(report, [pusher.number], "the pusher")
        moved = await viewer.awaits(since, "ppo", about=victim.number)
        if await positioning.together(pusher):
            raise Fail("Eject to move its victim", "it on the pusher's tile", "eject-push")
        if not moved:
            raise Warn("'ppo' unasked for a player who is pushed", "none")
        expect_numbers(moved, (None, *await viewer.place_of(victim)), "where it was pushed to")
        return "'pex' names the pusher, and 'ppo' follows the victim"
