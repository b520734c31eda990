import base64
import io
import random
from argparse import Namespace
from contextlib import closing

import pytest
from PIL import Image

from console.history.recorded_source import RecordedSource
from console.reenact.compare import aligned
from console.reenact.diff import compare_recordings
from tests.reenact.recordings import JOIN, closed, frames, http, write, zappy
from tests.support import console, run_cli

LOOK = ("> Look", "< [ player food, linemate,, ]")
HALF = {"dir": "rx", "data": "[ player fo", "eol": False}
POLL = ({"dir": "tx", "data": "Inventory", "routine": True}, "< [ food 3 ]")
WATCH = ("< WELCOME", "> GRAPHIC", "< msz 9 9")


async def differences(tmp_path, a, b, filter="", ignore=()):
    with (
        closing(RecordedSource(write(tmp_path / "a", *a))) as one,
        closing(RecordedSource(write(tmp_path / "b", *b))) as other,
    ):
        asked = Namespace(filter=filter, ignore=ignore)
        rows = (await compare_recordings((one, other), asked, print)).rows
    assert rows
    return [tuple(row.as_json().values())[1:] for row in rows if not row.same]


def player(*lines, **details):
    return [frames("zappy", "tap-1", *JOIN, *lines, **details)]


def viewer(*lines):
    return [frames("zappy", "tap-1", *WATCH, *lines)]


def shot(colour, level):
    Image.new("RGB", (40, 30), colour).save(png := io.BytesIO(), "PNG", compress_level=level)
    picture = "< data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    asked = f'> {{"action": "SCREENSHOT", "args": {{"filename": "{level}.png"}}}}'
    return [frames("mythril", "tap-1", asked, picture, game=True)]


def table(number, *states):
    talk = [*http(1, "POST", "/games", "{}", 200, f'{{"id": {number}}}')]
    talk += [x for state in states for x in http(2, "GET", f"/games/{number}", "", 200, state)]
    return [frames("mahjong", "tap-1", *talk, target="http://x")]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (player(*LOOK), player("> Look", "< [food player,linemate,,]", step=3)),
        (player(*LOOK), player("> Look", HALF, "< od, linemate,, ]")),
        (player(*LOOK), player(*POLL, *LOOK, *POLL)),
        (player(*LOOK, closed(0.1)), player(*LOOK, {"t": 9, "dir": "rx", "data": "dead"})),
        (player("> Left", "< message 1, a", "< ok"), player("> Left", "< ok", "< message 1, a")),
        (
            viewer("< pnw #4 0 0 1 1 red", "< pic 0 0 1 #4"),
            viewer("< pnw 9 0 0 1 1 red", "< pic 0 0 1 9"),
        ),
        (shot("red", 0), shot("red", 9)),
        (table(1, '{"a": 1, "b": 2}'), table(7, '{"b":2,"a":1}', '{"b":2,"a":1}')),
    ],
)
async def test_what_does_not_count(tmp_path, a, b):
    assert await differences(tmp_path, a, b) == await differences(tmp_path, b, a) == []


@pytest.mark.parametrize(
    ("a", "b", "found"),
    [
        (player("> Eject", "< ok"), player("> Eject", "< ko"), [("Eject", "ok", "ko")]),
        (player("> Eject", "< ok"), player("> Eject"), [("Eject", "ok", "(no reply)")]),
        (player(*LOOK), player("> Left", "< ok", *LOOK), [("Left", None, "ok")]),
        (player("< dead"), player(closed(9)), [(None, "dead", None)]),
        (
            player(closed(9)),
            player(closed(1, True)),
            [(None, None, "(the server closed the connection)")],
        ),
        (
            table(1, '{"a": 1}'),
            table(1, '{"a": 2}'),
            [("GET /games/1", '200 {"a": 1}', '200 {"a": 2}')],
        ),
    ],
)
async def test_what_does(tmp_path, a, b, found):
    assert await differences(tmp_path, a, b) == found


async def test_pictures_differ_by_their_pixels_and_a_missing_link_is_a_difference(tmp_path):
    assert len(await differences(tmp_path, shot("red", 0), shot("#fe0000", 0))) == 1
    second = frames("zappy", "tap-2", "< WELCOME", "> blue", "< ko")
    assert ("blue", None, "ko") in await differences(tmp_path, player(), [second, *player()])


@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ({"filter": "Eject"}, "Eject"),
        ({"ignore": ["Eject"]}, "Fork"),
        ({"ignore": ["dir:rx ko Fork"]}, "Eject"),
    ],
)
async def test_a_filter_keeps_exchanges_and_ignore_leaves_them_out(tmp_path, choice, left):
    a, b = (player("> Eject", x, "> Fork", y) for x, y in (("< ok", "< ok"), ("< ko", "< ko")))
    assert [found[0] for found in await differences(tmp_path, a, b, **choice)] == [left]


@pytest.mark.parametrize("seed", range(10))
def test_alignment_keeps_every_item_in_order_and_finds_what_edits_left(seed):
    rng = random.Random(seed)
    a = [rng.randrange(50) for _ in range(600)]
    b = [x for each in a for x in rng.choices([[each], [], [each, -1]], [20, 1, 1])[0]]
    pairs = list(aligned(a, b))
    for side, items in enumerate((a, b)):
        assert [pair[side] for pair in pairs if pair[side] is not None] == list(range(len(items)))
    matched = [(i, j) for i, j in pairs if None not in (i, j)]
    assert all(a[i] == b[j] for i, j in matched)
    assert len(matched) >= 0.98 * (len(b) - b.count(-1))


async def test_the_status_says_whether_they_differ_and_nothing_compared_is_no_pass(tmp_path):
    a, b = zappy(tmp_path / "a", *LOOK), zappy(tmp_path / "b", "> Look", "< [ player,,, ]")
    result = await run_cli("diff", a, b, "--json")
    assert (result.status, list(result.objects[0])) == (1, ["system", "request", "a", "b"])
    nothing = await run_cli("diff", a, a, "--filter", "system:mahjong")
    assert (nothing.status, "nothing was judged" in nothing.err) == (1, True)


async def test_on_a_screen_keys_go_to_the_next_difference_and_to_each_game(tmp_path):
    ritual = ("> Incantation", "< Elevation underway", "< Current level: 2")
    a = zappy(tmp_path / "a", "> Eject", "< ok", *LOOK, *ritual)
    b = zappy(tmp_path / "b", "> Eject", "< ko", *LOOK, "> Incantation", "< ko")
    async with console("diff", a, b) as person:
        await person.sees("2 of 5 differ")
        await person.press("n", "a")
        await person.sees("Level 2")
        await person.press("5", "b")
        await person.sees("Level 1")


@pytest.mark.parametrize(("flags", "status"), [((), 1), (("--ignore", "link:chat-1"), 0)])
async def test_a_link_that_cannot_be_compared_is_no_pass_unless_left_out(flags, status, tmp_path):
    chat = frames("playerbots", "chat-1", {"dir": "tx", "opcode": 1})
    path = write(tmp_path / "a", chat, *player(*LOOK))
    run = await run_cli("diff", path, path, *flags)
    assert (run.status, "chat-1" in run.err) == (status, bool(status))
