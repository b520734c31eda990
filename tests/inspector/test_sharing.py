"""Following a recording, its parts, and asciicasts."""

import asyncio
import json
import re

from console.processes.child import own_command
from tests.support import console, run_cli

HEADER = '{"format": "quarterdeck-recording", "version": 1%s}\n'


def line(t, direction, data, **meta):
    keys = {"t": t, "system": "zappy", "link": "tap-1", "dir": direction, "data": data}
    return json.dumps(keys | meta) + "\n"


JOINED = "".join(
    [
        line(0, "note", "connected", kind="connected", target="here", tap=True),
        *(line(0, "rx", "WELCOME"), line(0, "tx", "red"), line(0, "rx", "1")),
        line(0.01, "rx", "10 10"),
    ]
)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


async def test_a_marked_frame_has_its_problem_and_blame_unless_a_fault_came_first(tmp_path):
    mistakes = [line(1, "tx", "Dance"), line(1, "rx", "ko")]
    mistakes += [line(2, "tx", "Forward"), line(2, "rx", "banana")]
    fault = line(3, "note", "injected repeat", kind="fault", lasting=True)
    (path := tmp_path / "a.jsonl").write_text(
        HEADER % "" + JOINED + "".join(mistakes) + fault + line(3, "rx", "ok") * 2
    )
    frames = (await run_cli("replay", path, "--json")).objects
    blamed = {frame["data"]: frame.get("blame") for frame in frames if "problem" in frame}
    assert (blamed["Dance"], blamed["banana"], blamed["ok"]) == ("client", "server", None)
    assert frames[-1]["problem"].startswith("after an injected fault: ")
    assert "WELCOME" not in blamed


async def test_following_prints_each_whole_line_once_and_goes_on_into_the_next_part(tmp_path):
    path = tmp_path / "20260101-000000-1-part001.jsonl"
    look = line(1, "tx", "Look")
    path.write_text(HEADER % "" + line(0, "rx", "WELCOME") + look[:20])
    command = own_command("replay", str(path), "--json", "--follow")
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)

    async def printed():
        return json.loads(await child.stdout.readline())["data"]

    try:
        assert await printed() == "WELCOME"
        append(path, look[20:])
        assert await printed() == "Look"
        repeated = line(2, "note", "connected", kind="connected", repeat=True)
        (tmp_path / "20260101-000000-1-part002.jsonl").write_text(
            HEADER % ', "first": 1' + repeated + line(2, "tx", "Left")
        )
        assert await printed() == "Left"
    finally:
        child.terminate()
        assert await child.communicate() == (b"", b"")


async def test_the_console_follows_a_growing_file_and_stays_where_it_is_rewound_to(tmp_path):
    (path := tmp_path / "20260101-000000-1-part001.jsonl").write_text(HEADER % "")
    async with console("replay", path, "--follow") as person:
        await person.sees("FOLLOW")
        append(path, JOINED)
        await person.sees("10 10")
        await person.press("{")
        await person.sees("follows")
        append(path, line(5, "tx", "Fork"))
        await person.until(lambda: person.shared.recording.end == 6)
        assert person.shared.past.target < 5
        await person.press("}")
        (tmp_path / "20260101-000000-1-part002.jsonl").write_text(
            HEADER % ', "first": 6' + line(6, "tx", "Eject")
        )
        await person.sees("Eject")


async def test_a_cast_shows_the_game_at_its_speed_and_replaces_no_file(tmp_path, monkeypatch):
    # A screen must not depend on when Textual's own timer gets round to the layout.
    monkeypatch.setenv("TEXTUAL_FPS", "1")
    ritual = line(4, "tx", "Incantation") + line(4, "rx", "Elevation underway")
    (path := tmp_path / "a.jsonl").write_text(
        HEADER % "" + JOINED + ritual + line(8, "rx", "Current level: 2")
    )
    arguments = ("replay", path, "--export", out := tmp_path / "a.cast", "--tab", "zappy")
    assert (await run_cli(*arguments, "--speed", 4, "--size", "80x24")).status == 0
    header, *events = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    assert (header["version"], header["width"], header["height"]) == (2, 80, 24)
    assert [t for t, _, _ in events] == sorted(t for t, _, _ in events)
    shown = {t: re.sub(r"\x1b\[[^a-zA-Z]*[a-zA-Z]", "", data) for t, _, data in events}
    assert "Level 1" in shown[0.1]
    assert min(t for t, text in shown.items() if "Level 2" in text) == 2

    again = await run_cli(*arguments)
    assert (again.status, "a.cast" in again.err) == (2, True)
    path.write_text(HEADER % "")
    empty = await run_cli("replay", path, "--export", tmp_path / "b.cast")
    assert (empty.status, "no frames" in empty.err) == (2, True)
    assert not (tmp_path / "b.cast").exists()
