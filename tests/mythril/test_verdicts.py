"""The edges of each check: what must just pass, and what must just fail."""

import pytest

from console.errors import UsageError
from console.mythril import pictures, protocol
from console.mythril.agents.answers import read_answer
from console.mythril.agents.loop import Approver, run_agent
from console.mythril.client import Config, MythrilClient
from console.mythril.pictures import BadPicture
from console.mythril.protocol import Command
from console.mythril.scripts.baselines import Baselines
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import parse_script
from console.mythril.text.reader import TextReader
from tests.mythril.games import click, client_of, game, game_saying, opened, png, script, step, uri
from tests.support import run_cli


async def verdicts(runner, *steps):
    steps = parse_script(script(*steps).decode(), "s")
    return [not each.error async for each in runner.run(steps, keep_going=True)]


async def test_a_share_just_over_the_tolerance_fails(tmp_path):
    (tmp_path / "a.png").write_bytes(png("black", (100, 100)))
    changed = png("black", (100, 100), [((0, 0, 10, 10), "white")])
    async with client_of(game_saying(tmp_path, "SCREENSHOT", uri(changed))) as client:
        steps = [step("COMPARE", "a", seconds=0, tolerance=share) for share in (0.99, 1)]
        assert await verdicts(Runner(client, TextReader(), None, Baselines(tmp_path)), *steps) == [
            False,
            True,
        ]


@pytest.mark.parametrize("colour", ["#010000", "#000100", "#000001"])
def test_a_change_in_any_one_colour_counts(colour):
    assert pictures.compare(opened(png("black")), opened(png(colour))).percent == 100


@pytest.mark.parametrize("size", [(81, 48), (80, 49)])
def test_pictures_of_two_sizes_never_match(size):
    with pytest.raises(BadPicture, match="sizes differ"):
        pictures.compare(opened(png()), opened(png(size=size)))


async def test_only_what_the_game_logs_during_the_run_is_expected():
    async with MythrilClient(Config(transport="direct")) as client:
        await client.click("Next Day")
        earlier, ours = (step("EXPECT_LOG", text, seconds=0) for text in ("Gold", "CLICK_BUTTON"))
        assert await verdicts(Runner(client, TextReader()), earlier, click("Shop"), ours) == [
            False,
            True,
            False,
        ]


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
    result = await run_cli(
        "mythril", "run", "-", "--sandbox", "--out", "baselines", stdin=steps, cwd=tmp_path
    )
    assert (result.status, "baselines' folder" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("target", "line", "matches"),
    [
        ("Gold: -1", "Gold: -10", False),
        ("Gold: -1", "Gold: -1.5", False),
        ("Gold: 1", "Gold: 1,000", False),
        ("Gold: 1.", "Gold: 1.5", False),
        ("5 damage", "takes 15 damage", False),
        ("5 damage", "takes 0.5 damage", False),
        ("5", "Gold: -5", False),
        ("Gold: -1", "Gold: -10, then Gold: -1.", True),
        ("5", "rolls 1-5", True),
        ("2", "Casts Fire2, Fire3", True),
        ("old: -", "Gold: -10", True),
        ("a.c", "abc", False),
    ],
)
def test_a_number_at_either_end_matches_whole(target, line, matches):
    assert any(protocol.find_whole(target, line)) == matches


async def test_a_log_line_with_a_longer_number_is_not_the_expected_one():
    async with MythrilClient(Config(transport="direct")) as client:
        steps = [click("Next Day"), click("Next Day"), step("EXPECT_LOG", "Gold: -1", seconds=0)]
        assert await verdicts(Runner(client, TextReader()), *steps) == [True, True, False]


def test_a_button_that_is_nearly_named_is_suggested():
    for typed in ("settings", "SETTINGS", "Setings"):
        assert protocol.refusal_text(f"Button not found: {typed}").endswith(
            "did you mean 'Settings'?"
        )
    assert protocol.refusal_text("Button not found: Nothing") == "Button not found: Nothing"


async def test_a_comparison_looks_again_and_keeps_to_its_region(tmp_path):
    (tmp_path / "a.png").write_bytes(png("black"))
    corner = uri(png("black", patches=[((0, 0, 10, 10), "white")]))
    async with client_of(game_saying(tmp_path, "SCREENSHOT", uri(png()), corner)) as client:
        steps = [
            step("COMPARE", "a", seconds=30, region=[10, 0, 70, 48]),
            step("COMPARE", "a", seconds=0, region=[9, 0, 70, 48]),
            step("COMPARE", "a", seconds=0, region=[0, 0, 20, 10], tolerance=49),
            step("COMPARE", "a", seconds=0, region=[80, 0, 10, 10]),
            step("COMPARE", "a", seconds=0, masks=[[0, 0, 80, 48]]),
        ]
        runner = Runner(client, TextReader(), None, Baselines(tmp_path))
        assert await verdicts(runner, *steps) == [True, False, False, False, False]


async def test_updating_spares_what_matches_and_what_follows_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr("console.mythril.scripts.baselines.STILL_SECONDS", 0)
    near, far = png("#fe0000"), png("blue")
    for name, picture in (("near", near), ("far", far), ("after", far), ("fresh", far)):
        (tmp_path / f"{name}.png").write_bytes(picture)
    body = f"""
        if action == "SCREENSHOT": say({uri(png())!r})
        if target: say("Button not found: " + target)
    """
    steps = [
        step("COMPARE", "near", noise=1),
        *(step("COMPARE", n, seconds=0) for n in ("far", "near")),
    ]
    steps += [
        "RESTART",
        click("Shop"),
        *(step("COMPARE", name, seconds=0) for name in ("after", "new")),
    ]
    steps += ["RESTART", step("COMPARE", "fresh", seconds=0)]
    async with client_of(game(tmp_path, body)) as client:
        passed = await verdicts(
            Runner(client, TextReader(), None, Baselines(tmp_path, True)), *steps
        )
    assert passed == [True, True, False, True, False, False, False, True, True]
    kept = {path.stem: path.read_bytes() for path in tmp_path.glob("*.png")}
    assert kept == {"near": near, "far": png(), "after": far, "fresh": png()}


class Scripted:
    """An agent that gives these answers, and then goes."""

    name, watches = "scripted", False

    def __init__(self, *answers):
        self.answers, self.prompts = list(answers), []

    async def get_commands(self, prompt):
        self.prompts.append(prompt)
        return read_answer(self.answers.pop(0)) if self.answers else None


SHOP, MISSING, EXIT = (script(each).decode() for each in (click("Shop"), click("No"), "EXIT"))
BLIND = "I cannot see the screen, so I could not check."


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([SHOP, "DONE it opened"], "done"),
        ([SHOP, BLIND, "DONE"], "done"),
        ([SHOP + "DONE", "DONE"], "done"),
        ([SHOP, EXIT + "DONE"], "done"),
        ([SHOP, EXIT, "DONE"], "done"),
        ([], "no-verdict"),
        (["DONE"] * 9, "no-verdict"),
        ([SHOP, BLIND, BLIND, "DONE"], "no-verdict"),
        ([MISSING + "DONE"], "no-verdict"),
        ([SHOP, SHOP + "DONE"], "no-verdict"),
        ([SHOP, '{"action": "FLY"}\nDONE'], "no-verdict"),
        ([SHOP, '{"action": "KEY", "target": "a"}\nDONE'], "no-verdict"),
        ([SHOP, EXIT], "no-verdict"),
        ([EXIT, "DONE", "DONE"], "no-verdict"),
        ([MISSING + "DONE", "FAILED it is missing"], "failed"),
        ([SHOP, "DONE the first\nFAILED the second"], "failed"),
        ([SHOP * 3, "DONE"], "done"),
        ([script("PING").decode(), "DONE", "DONE"], "no-verdict"),
        ([SHOP * 4 + "DONE"], "step-limit"),
    ],
)
async def test_success_needs_a_done_after_the_results_were_seen(answers, reason):
    async with MythrilClient(Config(transport="direct")) as client:
        runner = Runner(client, TextReader())
        events = [each async for each in run_agent(Scripted(*answers), runner, "", 3, Approver())]
    assert events[-1].reason == reason
