"""Seeded random keys, clicks, commands and sizes. Any fault, even a contained one, fails it."""

import os
import random
import string

from textual import events

from console.shell.system_pane import SystemPane
from console.shell.tab_area import TITLES
from tests.support import console

ACTIONS = 5000
KEYS = [*string.ascii_letters, *string.digits, *string.punctuation, "é", "中", "space", "tab"]
KEYS += ["backspace", "delete", "home", "end", "pageup", "pagedown", "shift+tab"]
KEYS += [f"ctrl+{letter}" for letter in "boprw"] + 5 * ["up", "down", "left", "right", "enter"]
WORDS = ["", "0", "1", "-1", "99999999999", "0.5", "on", "off", "all", "[/]", "\x1b[2J", "5m", "中"]
SIZES = [(20, 5), (21, 40), (150, 6), (40, 12), (80, 24), (80, 24), (120, 36), (140, 42)]
POINTER = (events.Click, events.MouseMove, events.MouseScrollUp, events.MouseScrollDown)


def fence_in(monkeypatch, folder):
    """Typed nonsense must reach no host, start no other program, and write only in `folder`."""
    restart = SystemPane.restart
    monkeypatch.setattr(
        SystemPane, "restart", lambda pane, options=None, **how: restart(pane, **how)
    )
    monkeypatch.setattr("os.path.expanduser", lambda path: str(folder / os.path.basename(path)))  # noqa: PTH119
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.chdir(folder)


def point(app, rng):
    x, y = rng.randrange(app.size.width), rng.randrange(app.size.height)
    kind = rng.choice(POINTER)
    for each in (events.MouseDown, events.MouseUp) if kind is events.Click else (kind,):
        app.post_message(each(None, x, y, 0, 0, rng.choice((0, 1)), False, False, False, x, y))


def some_line(app, rng):
    owner, command = rng.choice(list(app.dispatcher.commands()))
    words = " ".join(rng.choice(WORDS) for _ in command.parameters)
    offered = [each if isinstance(each, str) else each[0] for each in command.candidates(owner, "")]
    return f"{command.name} {rng.choice([words, *offered[:20]])}"


async def test_five_thousand_random_actions(monkeypatch, tmp_path):
    fence_in(monkeypatch, tmp_path)
    rng = random.Random(int(os.environ.get("MONKEY_SEED", "1")))
    async with console("--seed", 1, "--no-text") as person:
        app, person.pause = person.app, 0.001
        leave = app.exit
        app.exit = lambda *_, **__: None
        for _ in range(ACTIONS):
            roll = rng.random()
            # Left to chance alone, nearly every key would be typed into a dialog or in the past.
            if roll < 0.3 and (len(app.screen_stack) > 1 or app.prompt.display):
                await person.press("escape")
            elif roll < 0.05 and person.shared.past:
                await person.press("ctrl+b")
            elif roll > 0.995:
                await person.pilot.resize_terminal(*rng.choice(SIZES))
            elif roll > 0.95 and len(app.screen_stack) == 1:
                app.run_line(some_line(app, rng))
            elif roll > 0.82:
                point(app, rng)
                await person.handled()
            else:
                await person.press(rng.choice(KEYS))
            assert app.is_running
        assert set(app.tab_area.panes) == set(TITLES)
        app.exit = leave
