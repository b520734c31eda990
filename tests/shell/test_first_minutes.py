"""What a newcomer tries first."""

import pytest

from tests.support import console


async def test_the_footer_says_how_to_connect_and_quit_and_a_dead_key_says_so():
    async with console() as person:
        await person.connected()
        await person.sees("^o connect")
        assert person.text().splitlines()[-1].split()[-4:] == ["?", "help", "^q", "quit"]
        await person.press("q")
        await person.sees("q does nothing here. ? lists the keys, and ctrl+q quits.")


@pytest.mark.parametrize("word", ["q", "Q!", "exit"])
async def test_a_word_for_quitting_quits_and_reaches_no_bot(word):
    async with console("--tab", "playerbots") as person:
        await person.connected()
        await person.run(word)
        await person.until(lambda: not person.app.is_running)
    assert not [each for each in person.shared.journal.frames() if each.data.startswith(b"cmd,X")]


async def test_a_search_of_the_help_finds_its_line_and_runs_no_key():
    async with console() as person:
        await person.connected()
        await person.press("?", *"/quit")
        await person.sees("/quit · 1 of 1")
        await person.sees("Exit, ending the sandboxes")
        await person.press("x")
        await person.sees("no match")
        await person.press("escape")
        await person.sees("/ search")
        await person.press("escape")
        await person.until(lambda: "Zappy help" not in person.text())
        assert b"Incantation" not in [each.data for each in person.shared.journal.frames()]


async def test_the_palette_finds_tap_export_and_exit(tmp_path):
    async with console() as person:
        await person.connected()
        for word, about in (("tap", "taps your"), ("export", "recording"), ("exit", "Exit,")):
            await person.press("ctrl+p", *word)
            await person.until(lambda a=about: a in person.text() and "theme" not in person.text())
            await person.press("escape")
        await person.run(f"export {tmp_path / 'a.jsonl'}")
        await person.sees("Saved")
    assert "WELCOME" in (tmp_path / "a.jsonl").read_text("utf-8")
