"""The edges of each check: what must just pass, and what must just fail."""

import pytest

from console.errors import UsageError
from console.mythril import pictures, protocol
from console.mythril.client import Client, Config
from console.mythril.pictures import BadPicture
from console.mythril.protocol import Command
from console.mythril.runner import Runner
from console.mythril.script import parse_script
from tests.mythril.games import click, client_of, game_saying, opened, png, script, uri
from tests.support import run_cli


def step(action, target, **args):
    return {"action": action, "target": target, "args": args}


async def verdicts(runner, *steps):
    return [not each.error async for each in runner.run(parse_script(script(*steps).decode(), "s"))]


async def test_a_share_just_over_the_tolerance_fails(tmp_path):
    (tmp_path / "a.png").write_bytes(png("black", (100, 100)))
    changed = png("black", (100, 100), [((0, 0, 10, 10), "white")])
    async with client_of(game_saying(tmp_path, "SCREENSHOT", uri(changed))) as client:
        steps = [step("COMPARE", "a", tolerance=share) for share in (0.99, 1)]
        assert await verdicts(Runner(client, None, tmp_path), *steps) == [False, True]


@pytest.mark.parametrize("colour", ["#010000", "#000100", "#000001"])
def test_a_change_in_any_one_colour_counts(colour):
    assert pictures.compare(opened(png("black")), opened(png(colour))).percent == 100


@pytest.mark.parametrize("size", [(81, 48), (80, 49)])
def test_pictures_of_two_sizes_never_match(size):
    with pytest.raises(BadPicture, match="sizes differ"):
        pictures.compare(opened(png()), opened(png(size=size)))


async def test_only_what_the_game_logs_during_the_run_is_expected():
    async with Client(Config(transport="direct")) as client:
        await client.click("Next Day")
        earlier, ours = (step("EXPECT_LOG", text, seconds=0) for text in ("Gold", "CLICK_BUTTON"))
        assert await verdicts(Runner(client), earlier, click("Shop"), ours) == [False, True, False]


@pytest.mark.parametrize(
    "reply", [b'{"ok": false}', b'{"success": false}', b'{"error": "x"}', b'{"status": "Failed"}']
)
def test_each_way_of_saying_no_in_json_is_a_refusal(reply):
    assert protocol.read_reply(reply).kind == "refusal"


def test_the_least_negative_wait_is_refused():
    with pytest.raises(UsageError, match="jam"):
        Command("WAIT", seconds=-0.001)


async def test_a_runs_screenshots_never_replace_its_baselines(tmp_path):
    steps = script(step("COMPARE", "a"))
    result = await run_cli("mythril", "run", "-", "--out", "baselines", stdin=steps, cwd=tmp_path)
    assert (result.status, "baselines' folder" in result.err) == (2, True)
