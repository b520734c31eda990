import asyncio
import base64
import io

import pytest
from PIL import Image

from console.mahjong.client import MahjongClient
from console.recording.rotation import recent_parts
from console.wire.link import Link
from tests.support import console, run_cli, sandbox


def chatter(person, count):
    link = Link(person.shared.journal, "other")
    for number in range(count):
        link.record("rx", b"line %d." % number)
    return link


async def test_scrolling_up_pauses_the_tail_and_counts_what_is_new():
    async with console("--tab", "wire") as person:
        chatter(person, 50)
        await person.sees("#49 other-1")
        await person.press("up")
        chatter(person, 7)
        await person.sees("paused, 7 new")
        assert "#48 other-1" in person.text()
        await person.press("end")
        await person.sees("#56 other-2")


async def test_the_detail_shows_json_hex_pictures_and_no_escape():
    picture = io.BytesIO()
    Image.new("RGB", (80, 48), "red").save(picture, "PNG")
    async with console("--tab", "wire") as person:
        link = Link(person.shared.journal, "other")
        link.record("rx", b'{"a":[1,"[/]"]}')
        await person.sees('"a": [')
        link.record("rx", b"\x1b]0;title\x07\xff")
        await person.sees("000000  1b 5d 30")
        assert "␛]0;title␇" in person.text()
        shot = b"data:image/png;base64," + base64.b64encode(picture.getvalue())
        Link(person.shared.journal, "mythril").record("rx", shot)
        await person.sees("▀" * 10)


@pytest.mark.usefixtures("posix_shell")
async def test_raw_pair_copy_resend_and_export(tmp_path):
    async with console("--tab", "playerbots", size=(130, 30)) as person:
        await person.connected()
        await person.press("5", "h")
        await person.run("raw playerbots hp,Nobody")
        await person.run("filter error")
        await person.sees("│ ✗ bot not found")
        await person.sees(" 1 of ")
        await person.press("r", "y")
        await person.until(lambda: person.app.clipboard == "hp,Nobody")
        await person.press("Y")
        await person.sees("Copy as")
        await person.press(*"quarterdeck")
        await person.until(lambda: " nc " not in person.text())
        await person.press("enter")
        await person.until(lambda: "playerbots send" in person.app.clipboard and person.pane.shown)
        await person.press("e", "end")
        await person.until(lambda: person.app.focused.selection.is_empty)
        await person.press("2", "enter")
        await person.until(lambda: person.pane.shown)
        await person.run('filter "bot not found" dir:rx')
        await person.sees("2 of ")
        await person.run(f"export {tmp_path / 'errors.jsonl'}")
        await person.sees("Saved 2 frames")
        await person.press("s")
        await person.sees("● playerbots-1")
    result = await run_cli("replay", tmp_path / "errors.jsonl", "--json", "--filter", "error")
    assert [frame["data"] for frame in result.objects] == ["bot not found"] * 2


async def test_the_drawer_lists_only_its_own_system():
    async with console(size=(100, 40)) as person:
        await person.connected()
        await person.press("ctrl+w")
        await person.sees("Wire: Zappy")
        chatter(person, 3)
        Link(person.shared.journal, "zappy").note("remark", "after the chatter")
        await person.sees("· after the chatter")
        assert "other-1" not in person.text()
        await person.press("escape")
        await person.until(lambda: "Wire: Zappy" not in person.text())


async def test_looking_back_turns_orders_off_until_now():
    async with console("--tab", "playerbots") as person:
        await person.sees("Xiara")
        await person.press("ctrl+b", "{")
        await person.until(lambda: "PAST" in person.text() and "100%" not in person.text())
        await person.run("raw playerbots hp,Xiara")
        await person.press("a")
        await person.sees("Orders are off")
        assert not any(b"cmd,Xiara" in frame.data for frame in person.shared.journal.frames())
        await person.press("ctrl+b")
        await person.until(lambda: "PAST" not in person.text() and "100%" in person.text())


async def test_the_automatic_recording_is_offered_and_replays_with_no_process():
    async with console("--tab", "playerbots") as person:
        await person.sees("100%")
    assert len(recent_parts()) == 1
    async with console("replay") as person:
        await person.sees("Recent recordings")
        await person.press("enter")
        await person.sees("REPLAY")
        await person.press("2")
        await person.sees("Xiara")
        assert person.pane.sandbox is None
        await person.press("space")
        await person.until(lambda: person.shared.past.at_end and not person.shared.past.playing)
    assert len(recent_parts()) == 1


async def test_a_tapped_client_is_shown_flagged_held_and_stepped():
    async with (
        # So slow that the reply to Fork, which would be held too, comes after the test.
        sandbox("zappy", "-n", "red", "-f", 1) as server,
        console("tap", "zappy", "--to", server.address, "--tab", "wire", size=(130, 30)) as person,
    ):
        await person.until(lambda: person.shared.tap.address.port)
        await person.run("hold Fork")
        reader, writer = await asyncio.open_connection(*person.shared.tap.address)
        await reader.readline()
        writer.write(b"red\n")
        await reader.readline(), await reader.readline()
        writer.write(b"Dance\n")
        await person.sees("‼")
        writer.write(b"Fork\n")
        await person.sees("Holding tap-1")
        await person.press("n")
        await person.until(lambda: any(f.data == b"Fork" for f in person.shared.journal.frames()))
        writer.write(b"Left\nRight\n")
        await person.sees("before → Left")
        await person.press("d")
        await person.sees("before → Right")
        await person.press("e")
        await person.sees("Edit the held line")
        await person.press("backspace")
        await person.until(lambda: not person.app.focused.value)
        await person.press(*"Eject", "enter")
        await person.until(lambda: any(f.data == b"Eject" for f in person.shared.journal.frames()))
        await person.run("fault dorp")
        await person.sees("a fault starts with")
        await person.run("fault drop Look")
        writer.write(b"Look\n")
        await person.press("c", "end")
        await person.sees("injected drop on the client's line: Look")
        await person.press("1")
        await person.sees("Level 1")
        writer.close()


async def test_a_tapped_mahjong_client_has_its_table_drawn():
    async with (
        sandbox("mahjong") as server,
        console("tap", "mahjong", "--to", f"http://{server.address}") as person,
    ):
        await person.until(lambda: person.shared.tap.address.port)
        async with MahjongClient(f"http://{person.shared.tap.address}") as client:
            await client.start_game(["Ann", "Bo", "Cy", "Di"])
            await client.listen()
            await client.auto_play_turn(0)
            model = person.pane.live
            await person.until(lambda: model.table.seats[0].river)
            await person.sees("Cy")
        assert not [mark for mark in person.shared.live.marks.values() if mark.error]


async def test_a_hidden_list_follows_from_one_past_to_the_next():
    async with console("--tab", "wire") as person:
        link = Link(person.shared.journal, "playerbots")
        link.record("rx", b"early")
        await person.press("ctrl+b")
        await person.sees("PAST")
        await person.press("2", "ctrl+b")
        await person.connected()
        link.record("rx", b"lately")
        await person.press("ctrl+b", "ctrl+w")
        await person.run("filter lately")
        await person.sees("← lately")


async def test_rewinding_to_a_reply_shows_the_bot_that_it_is_about():
    async with console("--tab", "playerbots") as person:
        await person.sees("† dead")
        await person.run("tab wire")
        await person.run('filter "Oddny state: dead"')
        await person.sees("← Oddny state: dead")
        await person.press("b")
        await person.sees("─ Oddny ─")
        assert "PAST" in person.text()


async def test_a_search_in_the_past_shows_matches_before_it_ends(monkeypatch):
    async def never_ending(items):
        for item in list(items)[:10]:
            yield item
        await asyncio.Event().wait()

    monkeypatch.setattr("console.inspector.filtered_rows.in_slices", never_ending)
    async with console("--tab", "wire") as person:
        chatter(person, 4000)
        await person.press("ctrl+b")
        await person.run("filter dir:rx")
        await person.sees("esc stops  10 of 4,000")
        await person.press("escape")
        await person.sees("stopped at 0%")
