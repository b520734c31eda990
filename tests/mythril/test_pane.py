import json
import shutil
import threading

import pytest

from console.mythril import pictures
from console.mythril.scripts.steps import parse_script
from console.mythril.tab.picture_renderer import Rendered
from console.mythril.text.labels import Label, Word
from console.mythril.text.reader import TextReader
from tests.mythril.agents import calls, gemini
from tests.mythril.games import click, game, game_saying, heard, png, script, survivors, uri
from tests.platforms import (
    WINDOWS,
    wrapper,
)
from tests.support import console

QUARTERS = png("red", (800, 480), [((400, 0, 800, 480), "blue"), ((0, 240, 400, 480), "lime")])
GAME = f"""
    if action == "SCREENSHOT":
        say({uri(QUARTERS)!r})
    elif action == "CLICK_COORDS":
        say("Invalid 'x' or 'y' arguments for CLICK_COORDS. Must be integers.")
    elif target == "Shop":
        sys.exit("Unhandled exception: [/] out of ore")
    elif target == "Pause":
        hang()
    elif target:
        say("Clicking button: " + target)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("console.mythril.text.reader.find_spec", lambda name: None)
    monkeypatch.chdir(tmp_path)


def tab(*flags, **size):
    return console("--tab", "mythril", "--graphics", "blocks", "--no-text", *flags, **size)


def picture_cells(person):
    """Where the half blocks are on the screen, with their two colours."""
    cells = {}
    for y, strip in enumerate(person.app.screen._compositor.render_strips()):
        x = 0
        for text, style, _ in strip:
            if "▀" in text:
                colours = style.color.triplet, style.bgcolor.triplet
                cells |= {(x + at, y): colours for at in range(len(text))}
            x += len(text)
    return cells


async def rendered(person):
    """Wait until the picture on screen is the one that the tab's state asks for."""
    pane = person.pane

    def ready():
        pane.redraw()
        return isinstance(pane.renders.made, Rendered) and not pane.renders.working

    await person.until(ready)
    await person.pilot.pause()
    return pane.renders.made


def said(person):
    return [entry.text for entry in person.pane.live.log]


async def test_click_settings_by_key_and_the_picture_changes():
    async with tab("--seed", 1) as person:
        await person.sees("#1 start")
        await person.sees("sandbox")
        before = picture_cells(person)
        assert len(before) > 900
        await person.press("down", "down", "enter")
        await person.sees("#2 Settings")
        after = picture_cells(person)
        assert sum(after[place] != before[place] for place in before) > 300

        await person.press("c")
        await person.sees("% changed, 2 regions")
        await person.press("escape", "left")
        await person.sees("#1 start (earlier)")
        await person.press("tab", "enter")
        await person.sees("This is an earlier picture")
        await person.press("tab", "m", "escape")
        await person.click_on("Next Day")
        await person.sees("#3 Next Day")
        await person.sees("Gold: -5")
        await person.run("compare 1 3")
        await person.sees("#1 → #3")
        await person.run("filter gold")
        await person.until(lambda: "Clicking button" not in person.text())


async def test_points_map_to_pixels_in_a_tall_narrow_pane_resized_and_zoomed(tmp_path):
    async def clicked(x, y):
        count = len(heard(tmp_path))
        await person.click(x, y)
        await person.until(lambda: heard(tmp_path)[count:] and not person.pane.sender.waiting)
        await person.press("~")
        await rendered(person)
        return tuple(heard(tmp_path)[count]["args"].values())

    def bounds():
        view, (left, top) = person.pane.renders.made.viewport, person.pane.region.offset
        left, top = left + view.left, top + view.top
        return left, top, left + view.columns - 1, top + view.rows - 1

    async with tab(
        "--mythril", game(tmp_path, GAME.replace("Invalid", "Took")), size=(40, 60)
    ) as person:
        await person.sees("#1 start")
        for size in ((30, 45),):
            await person.pilot.resize_terminal(*size)
            await person.until(lambda size=size: person.pane.size.width == size[0])
            await rendered(person)
            left, top, right, bottom = bounds()
            across, down = 800 / (right - left + 1), 480 / (bottom - top + 1)
            assert (right - left + 1, down) == (size[0], pytest.approx(2 * across, rel=0.06))
            cells = picture_cells(person)
            assert (cells[left, top][0], cells[right, top][0]) == ((255, 0, 0), (0, 0, 255))
            assert (cells[left, bottom][1], (left, top - 1) in cells) == ((0, 255, 0), False)
            for cell, (x, y) in {
                (left, top): (0, 0),
                (right, top): (799, 0),
                (left, bottom): (0, 479),
                (right, bottom): (799, 479),
                ((left + right) // 2, (top + bottom) // 2): (400, 240),
            }.items():
                assert await clicked(*cell) == (
                    pytest.approx(x, abs=across),
                    pytest.approx(y, abs=down),
                )
            count = len(heard(tmp_path))
            await person.click(left + 5, top - 1)
            await person.click(left + 5, bottom + 1)
            await person.run("ping")
            await person.sees("The game answers")
            assert len(heard(tmp_path)) == count
            await person.press("~")

        await person.run("point 400 240")
        await person.press("z")
        await rendered(person)
        left, top, right, bottom = bounds()
        rows = bottom - top + 1
        assert await clicked(left, top) == (385, pytest.approx(240 - rows, abs=2))
        assert await clicked(right, bottom) == (414, pytest.approx(240 + rows, abs=2))
        await person.run("point 760 420")
        await person.press(*"L" * 6, *"J" * 4)
        await rendered(person)
        assert await clicked(right, bottom) == (799, 479)


async def test_the_crosshair_reads_a_pixel_and_the_real_games_refusal_is_explained(tmp_path):
    async with tab("--mythril", game(tmp_path, GAME)) as person:
        await person.sees("#1 start")
        await person.press("tab", "left", "up")
        await person.sees("386,212 ██ #ff0000")
        await person.press("enter")
        await person.sees("The real game refuses every CLICK_COORDS")
        assert heard(tmp_path)[-1]["args"] == {"x": 386, "y": 212}


async def test_a_trap_asks_and_a_stall_is_named_and_one_key_replays(tmp_path, monkeypatch):
    # No heartbeat may meet the short timeout.
    monkeypatch.setattr("console.mythril.client.HEARTBEAT_SECONDS", 600)
    async with tab("--mythril", game(tmp_path, GAME)) as person:
        await person.sees("#1 start")
        await person.press("enter")
        await person.sees("#2 Collect")
        for answer in "ny":
            await person.run("click pause")
            await person.sees("Only its own window")
            person.pane.sender.client.timeout = 0.5 if answer == "y" else 10
            await person.press(answer)
            await person.until(lambda: person.pane.shown)
        await person.sees("stalled after CLICK_BUTTON Pause")
        person.pane.sender.client.timeout = 10
        await person.run("save-script s.json")
        saved, wanted = tmp_path / "s.json", script(click("Collect"), click("Pause"))
        await person.until(lambda: saved.exists() and saved.read_bytes().endswith(wanted))
        await person.press("R")
        await person.sees("2 of 2 steps passed")
        await person.connected()
        assert [each["target"] for each in heard(tmp_path) if "target" in each] == [
            *("Collect", "Pause", "Collect")
        ]
        assert len(survivors(tmp_path)) == 1
    assert not survivors(tmp_path)


async def test_a_crash_shows_its_status_and_stderr_and_a_key_restarts(tmp_path):
    async with tab("--mythril", game(tmp_path, GAME)) as person:
        await person.connected()
        await person.run("click Shop")
        await person.sees("│ Unhandled exception: [/] out of ore")
        await person.sees("status 1")
        await person.press("ctrl+r")
        await person.sees("#2 start")


async def test_a_game_that_cannot_start_and_a_switch_to_the_sandbox():
    async with tab("--mythril", "no-such-game") as person:
        await person.sees("Cannot start no-such-game")
        await person.run("connect sandbox")
        await person.sees("#1 start")


async def test_combat_offers_attack_and_defend():
    async with tab("--transport", "direct") as person:
        await person.connected()
        await person.run("click Test Combat")
        await person.sees("never ends")
        await person.press("y")
        await person.sees("In combat")
        await person.until(lambda: person.pane.shown)
        await person.press("down", "enter")
        await person.sees("Hero defends!")


async def test_a_bad_picture_leaves_the_last_good_one(tmp_path, monkeypatch):
    threads, open_png = set(), pictures.open_png
    monkeypatch.setattr(
        pictures, "open_png", lambda data: threads.add(threading.current_thread()) or open_png(data)
    )
    command = game_saying(tmp_path, "SCREENSHOT", uri(png()), uri(b"junk"), uri(png("blue")))
    async with tab("--mythril", command) as person:
        await person.sees("#1 start")
        await person.press("s")
        await person.sees("not a valid PNG")
        await person.sees("#1 start")
        await person.run("auto-refresh 0.1")
        await person.sees("#2 ")
        assert (await rendered(person)).image.getpixel((0, 0)) == (0, 0, 255)
    assert threads
    assert threading.main_thread() not in threads


async def test_own_buttons_are_kept_and_pictures_saved_and_opened(tmp_path, monkeypatch):
    if WINDOWS:
        monkeypatch.setattr("os.startfile", lambda path: shutil.copy(path, tmp_path / "viewed.png"))
    else:
        viewer = wrapper(tmp_path / "viewer", f"""sh -c 'cp "$0" {tmp_path}/viewed.png'""")
        monkeypatch.setattr("console.platforms.posix.VIEWER", str(viewer))
    async with tab("--mythril", game(tmp_path, GAME)) as person:
        await person.sees("#1 start")
        await person.run("add-button Café [/]")
        await person.sees("Added")
        await person.press("enter")
        await person.until(lambda: "Clicking button: Café [/]" in said(person))
        for key, words in (("w", "mythril-1.png"), ("w", "mythril-2.png"), ("o", "Opened")):
            await person.press(key)
            await person.sees(words)
    for name in ("mythril-results/mythril-1.png", "viewed.png"):
        assert (tmp_path / name).read_bytes() == QUARTERS
    async with tab("--mythril", game(tmp_path, GAME), "--button", "Mine", size=(80, 30)) as person:
        await person.sees("Café [/]")
        await person.sees("Mine")


async def test_steps_by_hand_become_a_script_that_runs_in_the_tab(tmp_path):
    async with tab("--transport", "direct") as person:
        await person.connected()
        for count, line in enumerate(("click Next Day", "wait 0", "screenshot"), 1):
            await person.run(line)
            await person.until(lambda count=count: len(person.pane.live.history) == count)
        await person.run("save-script s.json")
        await person.sees("Saved 2 steps")
        saved = (tmp_path / "s.json").read_text()
        assert list(map(str, parse_script(saved, "s"))) == ["CLICK_BUTTON Next Day", "SCREENSHOT"]
        checks = [
            {"action": "EXPECT_LOG", "target": "Gold: -5"},
            {"action": "COMPARE", "target": "a", "args": {"seconds": 0}},
        ]
        (tmp_path / "s.json").write_bytes(script("RESTART") + saved.encode() + script(*checks))
        await person.run("run s.json")
        await person.sees("4 of 5 steps passed.")
        await person.run("update-baselines s.json")
        await person.sees("5 of 5 steps passed.")
        await person.press("O")
        await person.run("run s.json")
        await person.sees(" 1/5 ")
        await person.press("O")
        await person.until(lambda: "the same as a.png" in said(person))


async def test_a_test_is_written_by_playing_and_passes_as_it_is(tmp_path, monkeypatch):
    async def read(self, picture):
        places = {"Next Day": (80, 440, 60, 20), "Gold": (10, 10, 40, 20)}
        return [Label(t, box, (0,) * 3, (9,) * 3, (Word(t, box),)) for t, box in places.items()]

    monkeypatch.setattr(TextReader, "read", read)
    monkeypatch.setattr("console.mythril.scripts.runner.why_unavailable", str)
    monkeypatch.setattr("console.mythril.scripts.baselines.STILL_SECONDS", 0)
    async with tab("--transport", "direct") as person:
        await person.sees("#1 start")
        await person.run("click-at 100 450")
        await person.sees("Gold: -5")
        await person.press("g", "x", "up", "x", "escape")
        await person.run("find Gold")
        await person.sees("Found in")
        await person.press("x")
        await person.sees("? see Gold")
        await person.run("point 0 0")
        await person.press("C")
        await person.run("point 299 39")
        await person.press("C")
        await person.sees("? compare 300×40")
        await person.press("escape")
        await person.run("ping")
        await person.run("screenshot")
        await person.sees("› screenshot")
        await person.press("i", "d", "escape", "R")
        await person.sees("replay: 3 of 3 steps passed")
        await person.run("save-script t/s.json")
        await person.sees("with 4 checks")
        assert list(map(str, parse_script((tmp_path / "t/s.json").read_text(), "s"))) == [
            *("CLICK_TEXT Next Day", "EXPECT_LOG Next Day button clicked!", "EXPECT_LOG Gold: -5"),
            *("EXPECT_TEXT Gold", "COMPARE s-1.png"),
        ]
        await person.run("run t/s.json")
        await person.sees("6 of 6 steps passed")

        (tmp_path / "bad.json").write_bytes(script(click("Shop"), click("No"), click("Jobs")))
        await person.run("step bad.json")
        for label in ("Shop", "No"):
            await person.sees(f"Next: CLICK_BUTTON {label}")
            await person.press("y")
        await person.sees("2 of 4 steps passed")
        assert ("✗ click No" in person.text(), person.pane.live.health) == (True, "ready")
        assert list(map(str, person.pane.live.history)) == ["CLICK_BUTTON Shop"]


async def test_a_person_oversees_an_agent(tmp_path):
    first = "Two clicks. " + "".join(json.dumps(click(label)) for label in ("Jobs", "Log"))
    flags = ("--agent-command", gemini(tmp_path, first, "DONE looks right"))
    async with tab("--mythril", game(tmp_path, GAME), *flags) as person:
        await person.connected()
        await person.press("O")
        await person.run("agent Look around")
        await person.until(lambda: person.pane.script_commands.approval.proposal)
        await person.run("feedback Mind the gold")
        await person.press("~")
        await person.sees("Next: CLICK_BUTTON Jobs")
        await person.sees("Two clicks.")
        await person.press("n")
        await person.sees("Next: CLICK_BUTTON Log")
        await person.press("p", "y")
        await person.sees("Paused")
        await person.sees("#2 Log")
        assert len(calls(tmp_path)) == 1
        await person.press("p")
        await person.sees("The agent is done after 2 steps")
    assert click("Jobs") not in heard(tmp_path)
    prompt = calls(tmp_path)[1]["p"]
    assert "CLICK_BUTTON Jobs: the person watching skipped it" in prompt
    assert "says: Mind the gold" in prompt


async def test_stopping_an_agent_ends_its_process(tmp_path):
    command = gemini(tmp_path, {"sleep": 99})
    async with tab("--transport", "direct", "--agent-command", command) as person:
        await person.connected()
        await person.run("agent Think")
        await person.until(lambda: calls(tmp_path))
        await person.press("x")
        await person.until(lambda: not person.pane.script_commands.working)
        assert not survivors(tmp_path)


async def test_a_recording_shows_a_path_screenshot_whose_file_has_gone(tmp_path):
    body = f"""
        if action == "SCREENSHOT":
            open(here + "/taken.png", "wb").write({QUARTERS!r})
            say(f"Screenshot result: {{here}}/taken.png")
    """
    command = game(tmp_path, body)
    async with tab("--mythril", command, "--record", "r.jsonl") as person:
        await person.sees("#1 start")
        await person.press("5")
        await person.until(lambda: person.pane and person.pane.system == "wire")
        await person.run('raw mythril {"action": null}')
        await person.sees("nulls jam the game")
        await person.run('raw mythril {"action": "ping"}')
        await person.sees("› PONG")
    (tmp_path / "taken.png").unlink()
    async with console("replay", "r.jsonl", "--tab", "mythril") as person:
        await person.until(lambda: person.shared.past and person.shared.past.source.end > 8)
        await person.press("}")
        await person.sees("#1 start")
        assert (await rendered(person)).image.getpixel((799, 0)) == (0, 0, 255)
