import pytest

from console.mythril import protocol
from console.mythril.client import Config, MythrilClient
from console.mythril.sandbox.game import Game
from console.mythril.sandbox.world import BUTTON_PLACES, close_box
from tests.mythril.games import click, script
from tests.support import run_cli


async def said(game, *lines):
    replies = []
    for line in lines:
        await game.handle(line, replies.append)
    return [reply.decode() for reply in replies]


async def test_every_harmless_button_and_a_point_change_the_picture():
    async with MythrilClient(Config(transport="direct")) as client:
        seen = [(await client.screenshot()).picture]
        for label in protocol.BUTTONS:
            if label not in protocol.TRAPS:
                assert (await client.click(label)).ok
                seen.append((await client.screenshot()).picture)
        await client.click_at(400, 240)
        seen.append((await client.screenshot()).picture)
    assert len(set(seen)) == len(seen) == 10


def test_a_point_reaches_buttons_and_closes_a_dialog():
    world = Game().world
    assert [world.click_at(x + 5, y + 5) for x, y, *_ in BUTTON_PLACES.values()] == list(
        BUTTON_PLACES
    )
    world.open("Shop")
    world.click_at(*close_box(world.panels[0][1])[:2])
    assert not world.panels


async def test_the_seed_decides_the_picture():
    shots = [await said(Game(seed), protocol.SCREENSHOT.encode()) for seed in (1, 1, 2)]
    assert shots[0] == shots[1] != shots[2]


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        (b"{}", "Unknown command: "),
        (b'{"Action":"ping"}\r', "PONG"),
        (b'{"action":"CLICK_BUTTON","target":"collect"}', "Button not found: collect"),
        (b'{"action":"CLICK_BUTTON","target":null}', "CLICK_BUTTON command requires a 'target'"),
        (b'{"action":"WAIT","args":{"seconds":1}}', "Invalid 'seconds' argument for WAIT."),
        (b'{"action":"CLICK_COORDS","args":{"x":1}}', "CLICK_COORDS command requires 'x' and 'y'"),
        (b'{"action":"CLICK_COORDS","args":{"x":1,"y":[]}}', protocol.COORDS_REFUSAL),
        (b'{"action":"WAIT","args":[]}', "Error receiving command: "),
        (b"\xff\xfe", "Error receiving command: "),
        (b"[" * 5000, "Error receiving command: "),
    ],
    ids=range(10),
)
async def test_bad_input_gets_the_real_games_reply(line, reply):
    first, pong = await said(Game(), line, protocol.PING.encode())
    assert (first[: len(reply)], pong) == (reply, "PONG")


@pytest.mark.parametrize(
    "trap",
    [*map(click, protocol.TRAPS), {"action": None}, {"action": "WAIT", "args": {"seconds": -1.0}}],
    ids=str,
)
async def test_it_falls_into_the_real_games_traps(trap):
    assert "PONG" not in await said(Game(), script(trap), protocol.PING.encode())


async def test_on_stdio_it_refuses_an_endless_line_and_ends_with_its_input():
    result = await run_cli("sandbox", "mythril", stdin=b"x" * 2**22 + b"\n" + script("PING"))
    refusal = "Error receiving command: the line is longer than 64 KiB"
    assert (result.status, result.out.splitlines()) == (0, [refusal, "PONG"])
