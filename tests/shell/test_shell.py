import asyncio
from contextlib import ExitStack

from console import cli, internal_errors
from console.settings import load_settings
from console.shell import launch
from console.shell.tab_area import TabArea
from console.storage import settings_folder, state_folder
from console.systems import SYSTEMS
from console.wire.link import Link
from tests.peers import refusing
from tests.support import Driver, console, sandbox


async def test_help_palette_and_the_command_line_share_one_table():
    async with console("--tab", "wire", size=(100, 40)) as person:
        await person.press("?")
        await person.sees("(:hide-routine)")
        await person.press("escape")
        await person.until(lambda: person.pane.shown)
        await person.press("ctrl+p", *"hide-rou")
        await person.until(lambda: "look-back" not in person.text() and "hide-" in person.text())
        await person.press("enter")
        await person.sees("polls hidden")
        await person.press(":", *"hide", "tab", "enter")
        await person.until(lambda: "polls hidden" not in person.text())
        await person.press(":", "up")
        await person.sees(":hide-routine")
        await person.press("escape")
        await person.run("qiut")
        await person.sees("did you mean 'quit'?")


async def test_remapped_keys_work_and_show(tmp_path):
    (config := tmp_path / "mine.toml").write_text(
        '[keys.wire]\nhide-routine = "z"\nedit-filter = "F"'
    )
    async with console("--tab", "wire", "--config", config) as person:
        await person.sees("F filter")
        await person.press("h", "z")
        await person.sees("polls hidden")


async def test_a_theme_is_switched_live_and_kept():
    async with console("--tab", "wire") as person:
        await person.run("theme light")
        await person.sees("saved in your settings")
        assert not person.app.current_theme.dark
    assert load_settings(None, None, {}).theme == "light"


async def test_the_connect_dialog_switches_server_and_saves_a_profile():
    async with sandbox("playerbots") as other, console("--tab", "playerbots") as person:
        await person.connected()
        own = person.pane.sandbox
        await person.press("ctrl+o", *"a:b", "enter")
        await person.sees("is not an address")
        await person.press("backspace", "backspace", "backspace")
        await person.until(lambda: person.app.focused.value == "")
        await person.press(*str(other.address.port), "up")
        await person.until(lambda: person.app.focused.name == "profile")
        await person.press(*"lab", "enter")
        await person.sees("--profile lab")
        await person.connected()
        assert not own.running
        await person.run("connect sandbox")
        await person.sees("● sandbox")
    path = settings_folder() / "settings.toml"
    assert load_settings(path, "lab", {}).options["playerbots"] == str(other.address.port)


async def test_a_lost_server_is_retried_until_it_is_back():
    with refusing() as address:
        pass
    async with console("--tab", "playerbots", "--playerbots", address) as person:
        await person.sees("connection refused")
        await person.sees("ctrl+r retries")
        async with sandbox("playerbots", "--port", address.port):
            await person.press("ctrl+r")
            await person.connected()
        await person.until(lambda: person.pane.phase == "retrying")


async def test_a_fault_in_one_pane_stays_there(monkeypatch):
    async def crash():
        raise RuntimeError("in a task")

    async with console(size=(100, 50)) as person:
        await person.connected()
        monkeypatch.setattr(person.pane, "draw", lambda surface: 1 / 0)
        person.pane.spawn(crash())
        await person.sees("ZeroDivisionError")
        await person.sees("in a task")
        await person.press("5")
        await person.sees("WELCOME")
    assert "ZeroDivisionError" in (state_folder() / "faults.log").read_text()
    internal_errors.recent.clear()


async def test_the_area_is_blank_while_the_first_tab_loads(monkeypatch):
    monkeypatch.setattr(TabArea, "open", lambda area, name: asyncio.Future())
    args = cli.parse([])
    with ExitStack() as stack:
        app = launch.build(args, launch.read_settings(args), stack)
        async with app.run_test() as pilot:
            person = Driver(app, pilot)
            await person.sees("Opening Zappy")
            assert not "".join(person.text().splitlines()[2:-1]).strip()


async def test_hidden_tabs_do_not_draw(monkeypatch):
    async with console("--tab", "playerbots") as person:
        await person.sees("Xiara")
        hidden, drawn = person.pane, []
        await person.press("5")
        await person.sees("SUMMARY")
        monkeypatch.setattr(hidden, "draw", drawn.append)
        Link(person.shared.journal, "playerbots").note("remark", "the tab is hidden now")
        await person.run("filter kind:remark")
        await person.sees("· the tab is hidden now")
        hidden.redraw_soon()
        await person.run("hide-routine")
        await person.sees("polls hidden")
        assert drawn == []


async def test_the_overview_shows_all_four_and_needs_room():
    async with console("--tab", "wire") as person:
        await person.press("0")
        await person.sees("needs a terminal of at least")
        await person.pilot.resize_terminal(140, 42)
        await person.press("0")
        await person.until(lambda: person.text().count("● sandbox") == len(SYSTEMS) + 1)
        await person.press("4", "0")
        await person.until(lambda: person.text().count("● sandbox") == 1)
        sandboxes = [
            pane.sandbox for pane in person.app.tab_area.panes.values() if hasattr(pane, "sandbox")
        ]
    assert not any(child and child.running for child in sandboxes)


async def test_a_click_in_the_palette_takes_the_item_that_was_drawn_there():
    async with console("--tab", "wire", size=(100, 40)) as person:
        await person.press("ctrl+p", *"hide-rou")
        await person.until(lambda: "look-back" not in person.text())
        await person.click_on("hide-routine")
        await person.sees("polls hidden")


async def test_a_fault_in_a_dialog_closes_only_the_dialog(monkeypatch):
    monkeypatch.setattr("textual.widgets.Input.insert_text_at_cursor", lambda *_: 1 / 0)
    monkeypatch.setattr("textual.widgets.Input.replace", lambda *_: 1 / 0)
    async with console("--tab", "wire") as person:
        await person.press("ctrl+p", "x")
        await person.sees("ZeroDivisionError")
        await person.until(lambda: person.pane.shown)
        await person.press("h")
        await person.sees("polls hidden")
    internal_errors.recent.clear()


async def test_a_bug_in_describe_is_shown_beside_the_frame(monkeypatch):
    monkeypatch.setattr("console.zappy.describe.describe", lambda *_: 1 / 0)
    async with console("--tab", "wire", size=(110, 24)) as person:
        Link(person.shared.journal, "zappy").record("rx", b"WELCOME")
        await person.sees("WELCOME  (Internal error: ZeroDivisionError")
    assert "ZeroDivisionError" in (state_folder() / "faults.log").read_text()
    internal_errors.recent.clear()


async def test_a_password_is_neither_shown_nor_saved():
    with refusing() as address:
        url = f"http://ann:hunter2@{address}"
        async with console("--tab", "mahjong", "--mahjong", url) as person:
            await person.press(":", *f"connect {url}")
            await person.sees(f":connect http://ann:•••••••@{address}")
            await person.press("escape", "ctrl+o")
            await person.sees(f" http://ann:•••••••@{address}")
            assert "hunter" not in person.text()
            await person.press("up")
            await person.until(lambda: person.app.focused.name == "profile")
            await person.press(*"lab", "enter")
            await person.until((settings_folder() / "settings.toml").exists)
    assert load_settings(None, "lab", {}).options["mahjong"] == f"http://{address}"
