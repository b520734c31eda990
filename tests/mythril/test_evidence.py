"""What a step takes as evidence, on a game whose screen changes with each look at it."""

import json
import os
import random

import pytest

from console.errors import UsageError
from console.mythril import pictures
from console.mythril.client import Config, MythrilClient
from console.mythril.protocol import SCREENSHOT
from console.mythril.scripts import baselines, clicks, screen
from console.mythril.scripts.baselines import Baselines
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import parse_script
from console.mythril.text.labels import Label, Word
from tests.mythril.games import click, client_of, game, opened, png, script, step, uri


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    """Stillness is then a matter of the number of looks alone."""
    for module in (screen, clicks, baselines):
        monkeypatch.setattr(module, "STILL_SECONDS", 0)
    monkeypatch.setattr(screen.looks, "__defaults__", (0,))
    monkeypatch.setattr(screen, "LOOK_AGAIN_SECONDS", 0)
    monkeypatch.setattr(clicks, "GLIMPSE_SECONDS", 0)


class Stage:
    """A game and its text reader. `scene(looks, clicks)` gives the patches and words to show."""

    def __init__(self, scene, says=()):
        self.scene, self.says, self.looks, self.clicks, self.words = scene, says, 0, [], {}

    async def handle(self, line, say):
        command = json.loads(line)
        if command["action"] == "SCREENSHOT":
            patches, self.words = self.scene(self.looks, len(self.clicks))
            self.looks += 1
            say(uri(png("navy", (160, 96), [(box, "white") for box in patches])).encode())
        elif command["action"].startswith("CLICK"):
            self.clicks.append(self.looks)
            for text in (f"Clicking button: {command.get('target')}", *self.says):
                say(text.encode())
        say(b"PONG") if command["action"] == "PING" else None
        return command["action"] != "EXIT"

    async def read(self, picture):
        boxes = {text: (x, 10, 20, 10) for text, x in self.words.items()}
        return [
            Label(text, box, (0,) * 3, (9,) * 3, (Word(text, box),)) for text, box in boxes.items()
        ]

    async def play(self, *steps, folder=None, update=False, **flags):
        Stage.make = lambda: self
        async with MythrilClient(Config(f"{__name__}:Stage.make", transport="direct")) as client:
            runner = Runner(client, self, None, Baselines(folder, update))
            steps = parse_script(script(*steps).decode(), "s")
            return [each async for each in runner.run(steps, **flags)]


def blink(looks):
    return [(120, 70, 130, 80)] * (looks // 3 % 2)


def sprite(looks):
    return [(3 * looks % 150, 70, 3 * looks % 150 + 6, 76)]


def progress(looks):
    return [(0, 70, 6 * looks + 1, 76)]


DIALOG = [(50, 10, 100, 40)]


@pytest.mark.parametrize("animation", [lambda looks: [], blink, sprite, progress])
@pytest.mark.parametrize(
    ("opens", "says", "effect", "passes"),
    [
        (False, [], True, False),
        (False, ['{"status": "ok"}'], True, False),
        (False, [], False, True),
        (False, ["Gold: -5"], True, True),
        (True, [], True, True),
    ],
)
async def test_a_click_needs_an_answer_and_an_animation_is_none(
    animation, opens, says, effect, passes
):
    stage = Stage(lambda looks, n: (animation(looks) + DIALOG * (opens and n), {"Shop": 0}), says)
    (outcome,) = await stage.play(step("CLICK_TEXT", "Shop", seconds=0, effect=effect))
    assert (not outcome.error, len(stage.clicks)) == (passes, 1)


async def test_a_click_waits_for_its_target_to_stand_still():
    sliding = Stage(lambda looks, _: ([], {"Shop": min(10 * looks, 60)}), ["opened"])
    assert not (await sliding.play(step("CLICK_TEXT", "Shop", seconds=30)))[0].error
    assert sliding.clicks[0] > 7
    restless = Stage(lambda looks, _: ([], {"Shop": looks % 2 * 40}))
    (outcome,) = await restless.play(step("CLICK_TEXT", "Shop", seconds=0))
    assert ("keeps moving" in outcome.error, restless.clicks) == (True, [])


@pytest.mark.parametrize(
    ("scene", "why"),
    [
        (lambda looks, _: ([], {"Gold": 0}), ""),
        (lambda looks, _: (DIALOG, {}), ""),
        (lambda looks, _: ([], {}), "blank"),
        (lambda looks, _: ([], {"Log" if looks == 3 else "Lag": 0}), "still on the screen"),
    ],
)
async def test_absent_needs_several_looks_at_a_screen_that_shows_something(scene, why):
    (outcome,) = await Stage(scene).play(step("EXPECT_TEXT", "Log", absent=True, seconds=0))
    assert (bool(outcome.error), why in outcome.error) == (bool(why), True)


async def test_an_echo_is_no_log_line_and_later_steps_wait_for_a_restart():
    steps = [click("Shop"), step("EXPECT_LOG", "Shop", seconds=0), click("Jobs"), "RESTART", "PING"]
    outcomes = await Stage(None).play(*steps)
    assert "".join(each.mark for each in outcomes) == "✓✗–✓✓"
    assert "echo" in outcomes[1].error
    assert "".join(each.mark for each in await Stage(None).play(*steps, keep_going=True)) == "✓✗✓✓✓"


async def test_a_baseline_waits_for_a_slide_and_masks_a_blink(tmp_path):
    def slide(looks, _):
        return [(min(4 * looks, 40), 0, 90, 30)], {}

    compare = step("COMPARE", "a", seconds=30)
    (made,) = await Stage(slide).play(compare, folder=tmp_path, update=True)
    assert "masked" not in made.remark
    assert opened((tmp_path / "a.png").read_bytes()).getpixel((39, 0)) == (0, 0, 128)

    compare = step("COMPARE", "b", seconds=0)
    blinking = Stage(lambda looks, _: (blink(looks), {}))
    (made,) = await blinking.play(compare, folder=tmp_path, update=True)
    assert "masked 1 moving part" in made.remark
    assert not any(each.error for each in await blinking.play(*[compare] * 6, folder=tmp_path))
    changed = Stage(lambda looks, _: ([*blink(looks), (5, 5, 6, 6)], {}))
    assert "differs" in (await changed.play(compare, folder=tmp_path))[0].error

    flashing = Stage(lambda looks, _: ([(0, 0, 160, 96)] * (looks % 2), {}))
    (refused,) = await flashing.play(step("COMPARE", "c", seconds=0), folder=tmp_path, update=True)
    assert ("keeps moving" in refused.error, (tmp_path / "c.png").exists()) == (True, False)


async def test_baselines_in_folders_stay_apart_and_a_flat_one_is_still_found(tmp_path):
    (tmp_path / "open.png").write_bytes(flat := png("navy", (160, 96)))
    shop, jobs = (step("COMPARE", f"{name}/open.png", seconds=0) for name in ("shop", "jobs"))
    other = Stage(lambda *_: (DIALOG, {}))
    assert not (await other.play(jobs, folder=tmp_path, update=True))[0].error
    outcomes = await Stage(lambda *_: ([], {})).play(shop, jobs, folder=tmp_path)
    assert [each.mark for each in outcomes] == ["✓", "✗"]
    assert (tmp_path / "open.png").read_bytes() == flat


def test_no_two_names_share_a_baseline_and_none_leads_out(tmp_path):
    rng, pieces = random.Random(1), ["a", "b", "..", "a:b", "a?b", "x" * 70, "x" * 71, "a ", "CON"]
    names = {"/".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(500)}
    paths = {(tmp_path / pictures.baseline_name(name)).resolve() for name in names}
    assert (len(paths), all(tmp_path in path.parents for path in paths)) == (len(names), True)


async def test_the_sandbox_updates_only_its_own_baselines(tmp_path):
    (tmp_path / "real.png").write_bytes(png())
    own, real = (step("COMPARE", name) for name in ("own", "real"))
    async with MythrilClient(Config(transport="direct")) as client:
        for steps, marks in (([own], "✓"), ([click("Shop"), own, real], "✓✓✗")):
            runner = Runner(client, None, None, Baselines(tmp_path, update=True))
            outcomes = [
                each async for each in runner.run(parse_script(script(*steps).decode(), "s"))
            ]
            assert "".join(each.mark for each in outcomes) == marks
    assert ("updated" in outcomes[1].remark, (tmp_path / "real.png").read_bytes()) == (True, png())


@pytest.mark.parametrize("named", ['args["filename"]', 'here + "/own.png"'])
async def test_a_file_that_the_game_did_not_write_is_no_screenshot(tmp_path, named):
    (tmp_path / "screenshot.png").write_bytes(png())
    (tmp_path / "own.png").write_bytes(png())
    os.utime(tmp_path / "own.png", (1e9, 1e9))
    command = game(tmp_path, f'if action == "SCREENSHOT": say("Screenshot result: " + {named})')
    async with client_of(command, screenshot_mode="path") as client:
        assert not (await client.send(SCREENSHOT, folder=tmp_path)).ok


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ('"arg": {"absent": true}', "did you mean 'args'"),
        ('"options": {"absent": true}', "no key 'options'"),
        ('"traget": "b"', "did you mean 'target'"),
        ('"absnet": true', "did you mean 'absent'"),
        ('"tolerance": 1', "no argument of EXPECT_TEXT"),
        ('"target": "b"', "'target' is there twice"),
        ('"args": {"absent": true, "absent": false}', "'absent' is there twice"),
        ('"comment": "why", "tags": ["smoke"], "name": "x"', ""),
    ],
)
def test_a_key_that_would_be_dropped_is_refused_unless_it_is_a_note(keys, why):
    text = f'{{"action": "EXPECT_TEXT", "target": "a", {keys}}}'
    if why:
        with pytest.raises(UsageError, match=f"line 1: .*{why}"):
            parse_script(text, "s")
    else:
        assert list(map(str, parse_script(text, "s"))) == ["EXPECT_TEXT a"]
