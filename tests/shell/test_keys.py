"""Keys as terminals and keyboards deliver them, and the editing of the `:` line."""

import pytest
from textual._xterm_parser import XTermParser
from textual.events import Key

from console.shell.commands import bindings_of
from console.shell.tab_area import TITLES, pane_class
from console.shell.terminals import AZERTY_DIGITS, YIELDING_KEYS
from tests.support import console
from widgets.fields import Field, Item

# What a terminal sends, and the line afterwards with | at its caret.
EDITS = [
    ("say été/two  three", "say été/two  three|"),
    ("\x1bb", "say été/two  |three"),
    ("\x1b[1;5D", "say été/|two  three"),
    ("\x1b[1;3D", "say |été/two  three"),
    ("\x1bf", "say été|/two  three"),
    ("\x1b[1;3C", "say été/two|  three"),
    ("\x1b\x7f", "say |  three"),
    ("\x05\x19", "say   threeété/two|"),
    ("\x01\x02\x06", "s|ay   threeété/two"),
    ("\x1b[3;5~", "s|   threeété/two"),
    ("\x1b[100;3u", "s|/two"),
    ("\x0b", "s|"),
    ("\x15中 x\x02", "中 |x"),
]


async def test_the_line_is_edited_as_in_a_shell_with_the_cursor_at_its_caret():
    async with console("--tab", "wire") as person:
        await person.press(":")
        for sent, line in EDITS:
            for event in XTermParser().feed(sent):
                person.app.post_message(event)
            await person.handled()
            assert person.app.prompt.text == line.replace("|", "")
            column = 1 + line.index("|") + line.count("中")
            await person.until(lambda x=column: person.app.cursor_position == (x, 23))
        person.app.post_message(Key("alt+d", "d"))
        await person.handled()
        assert person.app.prompt.text == "中 "


async def test_second_keys_work_and_hints_name_those_that_arrive(monkeypatch):
    monkeypatch.setenv("TMUX", "/tmp/tmux-0/default,1,0")
    monkeypatch.setenv("TERM_PROGRAM", "vscode")
    async with console("--tab", "wire") as person:
        labels = map(person.app.dispatcher.short_label, ("palette", "look-back", "quit"))
        assert list(labels) == ["f2", "f4", "f9"]
        shown = []
        monkeypatch.setattr(person.app.tab_area, "show", shown.append)
        await person.press(*"&é\"'(", "à")
        await person.sees("The overview needs")
        assert shown == ["zappy", "playerbots", "mythril", "mahjong", "wire"]
        await person.press("f4")
        await person.sees("Nothing has happened yet")
        await person.press("f2")
        await person.sees("Type to narrow")
        await person.press("f9")
        await person.until(lambda: person.app.return_code == 0)


async def test_a_stored_remap_wins_over_a_second_key(tmp_path):
    (config := tmp_path / "mine.toml").write_text(
        '[keys.wire]\nhide-routine = ["f4", "&", "f9", "ctrl+z", "alt+x"]'
    )
    async with console("--tab", "wire", "--config", config) as person:
        for key, character in (("f4", None), ("ampersand", "&"), ("f9", None), ("alt+x", "x")):
            hidden = "polls hidden" in person.text()
            person.app.post_message(Key(key, character))
            await person.until(lambda was=hidden: ("polls hidden" in person.text()) != was)
        await person.press(":", "f9", "ctrl+z", "escape")
        assert person.app.return_code is None
        assert "polls hidden" not in person.text()


@pytest.mark.parametrize("tab", TITLES)
def test_no_tab_uses_a_second_key(tab):
    owners = [pane_class(tab), *pane_class(tab).COMMAND_GROUPS]
    used = {binding.key for owner in owners for binding in bindings_of(owner, {})}
    assert not used & {*AZERTY_DIGITS, *YIELDING_KEYS}


def at_once(person, *keys):
    for key in keys:
        person.app.post_message(Key(key, key if len(key) == 1 else None))


async def test_editing_keys_in_a_form_keep_their_place_among_letters():
    async with console("--tab", "wire") as person:
        asked = person.app.spawn(person.pane.form("Name", [Field("name", "Name")]))
        await person.sees("enter accept")
        await person.until(lambda: person.app.screen.ready.is_set())
        at_once(person, "a", "b", "backspace", "c", "left", "d", "enter")
        assert await asked == {"name": "adc"}


async def test_a_burst_picks_the_item_that_it_moved_to_and_goes_on_behind_the_dialog():
    async with console("--tab", "wire") as person:
        items = [Item("cut", "End it"), Item("hold"), Item("drop"), Item("split")]
        asked = person.app.spawn(person.pane.choose("Fault", items))
        await person.sees("enter choose")
        at_once(person, "d", "down", "enter", ":", "t", "a", "b")
        assert await asked == 1
        await person.until(lambda: person.app.prompt.text == "tab")
