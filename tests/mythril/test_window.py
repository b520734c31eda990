"""`--window`, on a real Xvfb, with a program that takes its events through the real Xlib."""

import asyncio
import ctypes.util
import json
import shutil
import stat
import sys
from pathlib import Path

import pytest

from console.errors import LinkError
from console.mythril.client import GameLost
from console.mythril.protocol import Command
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import parse_script
from console.mythril.window import x11
from console.mythril.window.gestures import Drag, KeyPress
from console.storage import state_folder
from tests.mythril.games import client_of, game, opened, png, survivors, uri
from tests.support import console

pytestmark = pytest.mark.skipif(
    not (sys.platform == "linux" and shutil.which("Xvfb") and ctypes.util.find_library("X11")),
    reason="needs Xvfb, on Linux",
)

# A green window away from the display's corner. A press in its top left crashes it.
WINDOW = """
    import ctypes, struct, threading
    json.dump(dict(os.environ), open(here + "/env", "w"))
    X, word = ctypes.CDLL("libX11.so.6"), ctypes.c_ulong
    X.XOpenDisplay.restype, X.XKeysymToString.restype = ctypes.c_void_p, ctypes.c_char_p
    display = ctypes.c_void_p(X.XOpenDisplay(None))
    root = word(X.XDefaultRootWindow(display))
    black, green = word(0), word(0xFF00)
    window = word(X.XCreateSimpleWindow(display, root, 300, 200, 800, 480, 0, black, green))
    X.XSelectInput(display, window, word(1 | 4 | 8))
    X.XMapWindow(display, window)
    X.XSync(display, 0)
    state = {"deaf": False}
    def play():
        event = ctypes.create_string_buffer(192)
        while True:
            if not os.path.exists(here + "/frozen"):
                X.XClearWindow(display, window)
            while X.XPending(display):
                X.XNextEvent(display, event)
                kind, x, y, held = struct.unpack_from("i60xii8xI", event)
                if kind == 2:
                    key = X.XKeysymToString(word(X.XLookupKeysym(event, held & 1))).decode()
                    state["deaf"] &= key != "Escape"
                    say(f"key {key} {held}")
                elif kind == 4 and x < 100 and y < 100:
                    print("NullReferenceException", file=sys.stderr, flush=True)
                    os._exit(134)
                elif kind in (4, 5):
                    say(f"{'down' if kind == 4 else 'up'} {x},{y}")
            time.sleep(0.01)
    threading.Thread(target=play, daemon=True).start()
"""
BODY = f"""
    if state["deaf"]:
        continue
    if action == "SCREENSHOT":
        say({uri(png("red", (800, 480)))!r})
    if target in ("Test Combat", "Pause"):
        state["deaf"] = True
        say("Combat started!" if target == "Test Combat" else "Game paused: True")
"""


async def colour_of(client):
    image = opened((await client.screenshot()).picture)
    assert image.size == (800, 480)
    return image.getpixel((799, 479))


async def test_the_pointer_the_keys_and_a_grab_where_the_game_cannot_answer(tmp_path):
    async with client_of(game(tmp_path, BODY, WINDOW), window=True) as client:
        await client.click_at(400, 240)
        await client.drag((150, 20), (799, 479))
        for key in ("F11", "ctrl+a", "A"):
            await client.press_key(key)
        assert await client.expect("key A 1", 30)
        assert [entry.text for entry in client.conversation.log if entry.kind == "reply"] == [
            *("down 400,240", "up 400,240", "down 150,20", "up 799,479", "key F11 0"),
            *("key Control_L 0", "key a 4", "key Shift_L 0", "key A 1"),
        ]
        assert "outside the window" in (await client.click_at(800, 0)).error

        assert await colour_of(client) == (255, 0, 0)
        await client.click("Test Combat")
        assert (client.health, await colour_of(client)) == ("combat", (0, 255, 0))
        await client.press_key("Escape")
        assert await client.until(lambda: client.health == "ready", 30)
        await client.click("Pause")
        assert (client.health, await colour_of(client)) == ("paused", (0, 255, 0))
        assert "not sent" in (await client.click("Shop")).error
        with pytest.raises(GameLost, match=r"crashed (during|after) CLICK_COORDS 5,5"):
            await client.click_at(5, 5)
            await client.expect("never", 30)


@pytest.mark.parametrize("last", ["SCREENSHOT", "EXIT", None])
async def test_a_fight_that_is_no_longer_drawn_is_a_stall(tmp_path, last):
    async with client_of(game(tmp_path, BODY, WINDOW), window=True) as client:
        await client.click("Test Combat")
        runner = Runner(client, None)
        assert not (await runner.end(1, leave_running=True)).error
        (tmp_path / "frozen").touch()
        while await client._connection.transport.display.frames(1):
            pass
        client.timeout = 0.3
        outcome = await (runner.take(Command(last), 2) if last else runner.end(1))
        assert "froze after CLICK_BUTTON Test Combat" in outcome.error


async def test_the_display_is_private_and_goes_with_the_game(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.setenv(name, "the desktop")
    async with client_of(game(tmp_path, BODY, WINDOW), window=True):
        env = json.loads((tmp_path / "env").read_text())
        assert "the desktop" not in env.values()
        cookie, socket = Path(env["XAUTHORITY"]), x11.socket_path(int(env["DISPLAY"][1:]))
        assert stat.S_IMODE(cookie.parent.stat().st_mode) == 0o700
        stranger = x11.XConnection(*await asyncio.open_unix_connection(socket))
        with pytest.raises(LinkError, match="refused"):
            await stranger.open(bytes(16))
        stranger.close()
    assert (cookie.parent.exists(), socket.exists(), survivors(tmp_path)) == (False, False, [])


async def test_a_crash_from_the_preview_leaves_the_script_that_repeats_it(tmp_path):
    flags = ("--graphics", "blocks", "--no-text", "--window")
    async with console(
        "--tab", "mythril", "--mythril", game(tmp_path, BODY, WINDOW), *flags
    ) as person:
        await person.sees("#1 start")
        await person.press("escape")
        await person.sees("#2 Escape")
        for line in ("point 400 240", "drag-here", "point 500 300", "drag-here"):
            await person.run(line)
        await person.sees("#3 400,240")
        await person.click(1, 3)
        await person.sees("The script that repeats it")
    (saved,) = (state_folder() / "mythril" / "crashes").iterdir()
    key, drag, press = parse_script(text := saved.read_text(), "s")
    assert (key, drag) == (KeyPress("Escape"), Drag((400, 240), (500, 300)))
    assert (press.action, press.x < 100, press.y < 100) == ("CLICK_COORDS", True, True)
    assert ("NullReferenceException" in text, "--window" in text) == (True, True)
