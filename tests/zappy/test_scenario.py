"""The arranged sandbox: scenario files, a spectator's lines, pausing and stepping."""

import asyncio

import pytest

from console.errors import UsageError
from console.zappy.client import ZappyClient
from console.zappy.sandbox.scenario import load
from console.zappy.spectator.client import Spectator
from console.zappy.spectator.protocol import parse_report
from tests.support import sandbox
from tests.zappy.clock import hurried
from tests.zappy.servers import answering, netcat, running

SCENARIO = """\
version = 1
width = 7
empty = true
hunger = false
respawn = false

[[tile]]
x = 3
y = 2
stock = { Linemate = 2 }

[[hatch]]
team = "red"
x = 2
y = 2
facing = "East"
level = 2
stock = { food = 1, sibur = 4 }
"""


async def test_a_scenario_file_arranges_the_game_and_a_flag_goes_before_it(tmp_path):
    (file := tmp_path / "s.toml").write_bytes(SCENARIO.replace("\n", "\r\n").encode("utf-8-sig"))
    async with (
        sandbox("zappy", "--scenario", file, "-y", 5, "-f", 10_000) as child,
        ZappyClient(child.address, "red") as client,
    ):
        await asyncio.gather(*(client.request("Fork") for _ in range(10)))
        look, held = [(await client.request(each)).value for each in ("Look", "Inventory")]
    assert look == [["player"], [], ["linemate"] * 2, *[[]] * 6]
    assert (held["food"], held["sibur"]) == (1, 4)
    assert (client.player.map.torus.width, client.player.map.torus.height) == (7, 5)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "", "must say `version = 1`"),
        ("version = 1", "version = 2", "reads version 1, not 2"),
        ("hunger", "hungry", "unknown field `hungry`"),
        ("Linemate", "gold", "'gold'"),
        ("level = 2", "level = 9", r"<= 8 - at `hatch\[0\].level`"),
        ("x = 3", "x = 7", "number 1 is at 7,2, off the 7x10 map"),
        ('"red"', '"green"', "names team 'green'"),
        ("[[hatch]]", '[[player]]\ncommands = ["Dance"]', "unknown command 'Dance'"),
        ("width = 7", "width = ", "line 2"),
        ("width = 7", "width = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(old, new, words, tmp_path):
    (file := tmp_path / "s.toml").write_text(SCENARIO.replace(old, new), "utf-8")
    with pytest.raises(UsageError, match=words):
        load(str(file)).check()


@pytest.mark.parametrize("name", ["~no-such-user/s.toml", "s" * 300])
def test_a_name_that_is_no_file_is_refused(name):
    with pytest.raises(UsageError, match="there is no file"):
        load(name)


@hurried
async def test_the_built_in_scenario_shows_every_event_truly_and_again_for_the_next_viewer():
    scenario = load("every-event")
    async with running(
        **{name: getattr(scenario, name) for name in scenario.__struct_fields__}
    ) as server:
        await asyncio.sleep(100)
        for _ in range(2):
            async with netcat(server.address, "GRAPHIC") as viewer:
                lines = await viewer.hear_until("seg")
            words = (
                "msz bct tna pnw ppo plv pin pex pbc pic pie pfk pdr pgt pdi enw ebo edi sgt sst"
            )
            assert {parse_report(line).word for line in lines} == {
                *words.split(),
                "seg",
                "smg",
                "suc",
                "sbp",
            }
            assert {"pie 7 2 0", "pie 2 1 1", "pdi #2"} <= set(lines)


@hurried
async def test_a_spectator_arranges_pauses_and_steps_the_game_round_an_ai():
    async with running(empty=True, respawn=False) as server:
        viewer = Spectator(server.address)
        await viewer.connect()
        for line in ("pause", "hatch red 4 4 south", "tile 4 5 food 2"):
            await viewer.arrange(line)
        async with netcat(server.address, "red") as ai:
            await ai.hear_until("10 10")
            ai.say("Forward", "Look", "Inventory")
            await asyncio.sleep(100)
            began = round(server.game.now)
            assert await viewer.arrange("step") == f"paused at unit {began + 7}"
            assert await ai.hear() == "ok"
            for line in ("level 0 2", "stock #0 phiras 3", "step 8"):
                await viewer.arrange(line)
            assert await ai.hear() == "[ player food food,,,,,,,, ]"
            assert "phiras 3" in await ai.hear()
            assert await viewer.arrange("place 0 1 1") == "#0 stands at 1,1"
            assert (viewer.world.paused, viewer.world.players[0].place) == (True, (1, 1))
            await viewer.arrange("run")
            assert await ai.hear() == "dead"
        for line in ("tile 10 0", "tile 0 0 gold 1", "level 0 2", "hunger", "step 0", "x", ""):
            with pytest.raises(UsageError):
                await viewer.arrange(line)
        assert not server.stopped
        viewer.close()


@hurried
async def test_another_server_cannot_be_arranged():
    replies = {"msz": ["msz 10 10"], "sandbox pause": ["suc"]}
    async with answering(replies, seat=["msz 10 10"]) as address:
        await (viewer := Spectator(address)).connect()
        with pytest.raises(UsageError, match="only a sandbox can"):
            await viewer.arrange("pause")
        viewer.close()
