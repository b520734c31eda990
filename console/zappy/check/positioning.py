"""Brings players onto one tile and into one frame of reference.

A spectator, sound and sight may each be at fault, so they only suggest where to go. Two players
have met when the tile under them lists two.
"""

import itertools
from collections.abc import Sequence

from console.zappy.check.raw_client import RawClient, both
from console.zappy.check.raw_spectator import RawSpectator
from console.zappy.check.verdicts import Blocked
from console.zappy.geometry import HEADINGS, NORTH, Point, cone, offset_of
from console.zappy.protocol import Message

_SWEEP_TILES = 400
_words = (f"here{number}" for number in itertools.count())


async def together(client: RawClient) -> bool:
    return await client.count_here("player") > 1


async def direction_heard(listener: RawClient, speaker: RawClient) -> int | None:
    word = next(_words)
    await speaker.say(word)
    return await _direction_of(listener, word)


async def _direction_of(listener: RawClient, word: str) -> int | None:
    heard = await listener.notice(
        lambda event: isinstance(event, Message) and word == event.text.strip()
    )
    return heard.direction if isinstance(heard, Message) else None


async def walk_to_true(client: RawClient, viewer: RawSpectator, target: Point) -> bool:
    """Walks to a tile of the spectator's map, having learnt from two steps how that map lies."""
    places = []
    for commands in ((), ("Forward",), ("Right", "Forward")):
        await client.move(*commands)
        if not (pose := await viewer.locate(client)):
            return False
        places.append(pose[0])
    torus = client.torus
    before, now = torus.offset(places[0], places[1]), torus.offset(places[1], places[2])
    if before not in HEADINGS or now not in HEADINGS:
        return False
    way = torus.offset(places[2], target)
    for own, true in ((HEADINGS[client.facing], now), (HEADINGS[client.facing - 1], before)):
        steps = way[0] * true[0] + way[1] * true[1]
        await client.go(client.plane.shift(client.place, (own[0] * steps, own[1] * steps)))
    return True


async def meet(walker: RawClient, host: RawClient, viewer: RawSpectator | None) -> None:
    if (
        viewer
        and (pose := await viewer.locate(host))
        and await walk_to_true(walker, viewer, pose[0])
        and await together(walker)
    ):
        return
    if not (await _follow_sound(walker, host) or await _sweep(walker)):
        raise Blocked("two players could not find each other")


async def gather(players: Sequence[RawClient], viewer: RawSpectator | None) -> None:
    """Lines all up, and has the first take one step north."""
    await line_up(players, viewer)
    await players[0].move("Forward")


async def line_up(
    players: Sequence[RawClient], viewer: RawSpectator | None, at_corner: bool = False
) -> None:
    """Brings all onto one tile and to one facing, as 0,0 and north of one frame."""
    host, *others = players
    if viewer and at_corner:
        await walk_to_true(host, viewer, (0, 0))
        await host.move("Forward", "Right", "Right")  # The step that all take then leads back.
    pose = await viewer.locate(host) if viewer and others else None
    side = max(host.torus.width, host.torus.height)
    for turn in range(side + 4 + side // 2 + 4):
        if await host.count_here("player") > len(others):
            break
        if viewer and pose and turn < 2:
            await both(*(walk_to_true(other, viewer, pose[0]) for other in others))
        else:
            await host.say(word := next(_words))
            # Where sound has not led them together, the server may number it clockwise.
            await both(*(_step_toward(other, word, turn >= side + 4) for other in others))
    else:
        raise Blocked(f"{len(players)} players could not find each other", "sound")
    await host.move("Forward")
    await both(*map(_follow_by_sight, others))
    if await host.count_here("player") <= len(others):
        await both(*(other.move("Right", "Right", "Forward") for other in others))
        for other in others:
            await _follow_by_trial(other, host)
    for player in players:
        player.place, player.facing = (0, 0), NORTH


async def _step_toward(walker: RawClient, word: str, mirrored: bool) -> None:
    if (direction := await _direction_of(walker, word)) and 0 < direction <= 8:
        direction = (1 - direction) % 8 + 1 if mirrored else direction
        await walker.go(walker.plane.shift(walker.place, offset_of(direction, walker.facing)))


async def _follow_by_sight(client: RawClient) -> None:
    for _ in range(3):
        if any("player" in tile for tile in (await client.look())[2:3]):
            break
        await client.move("Right")
    await client.move("Forward")


async def _follow_by_trial(walker: RawClient, host: RawClient) -> None:
    before = await host.count_here("player")
    for _ in range(4):
        await walker.move("Forward")
        if await host.count_here("player") > before:
            return
        await walker.move("Right", "Right", "Forward", "Right")
    raise Blocked("a player who stepped forward was on no neighbouring tile")


async def align(walker: RawClient, host: RawClient) -> None:
    """The walker, on the host's tile, finds out which way the host faces."""
    start = walker.place
    await host.move("Forward")
    for turn in range(4):
        await walker.go(walker.plane.shift(start, HEADINGS[turn]))
        if await together(walker):
            walker.facing = (walker.facing - turn + host.facing) % 4
            walker.place = host.place
            return
    raise Blocked("a player who stepped forward was on no neighbouring tile")


async def _follow_sound(walker: RawClient, host: RawClient) -> bool:
    torus = walker.torus
    for _ in range(max(torus.width, torus.height) // 2 + 4):
        direction = await direction_heard(walker, host)
        if direction is None or not 0 <= direction <= 8:
            return False
        await walker.go(walker.plane.shift(walker.place, offset_of(direction, walker.facing)))
        if await together(walker):
            return True
    return False


async def _sweep(walker: RawClient) -> bool:
    """Walks lanes three tiles wide, and visits the row ahead whenever a player is in it."""
    torus = walker.torus
    if torus.width * torus.height > _SWEEP_TILES:
        return False
    await walker.face(0)
    for _, step in itertools.product(range(-(-torus.width // 3)), range(torus.height)):
        tiles, start = await walker.look(), walker.place
        if any("player" in tile for tile in tiles[1:4]):
            for offset in cone(1, 0)[1:]:
                await walker.go(walker.plane.shift(start, offset))
                if await together(walker):
                    return True
        elif "food" in tiles[0]:
            await walker.ask("Take food")
        await walker.go(walker.plane.shift(start, (3 if step == torus.height - 1 else 0, -1)))
        await walker.face(0)
    return False
