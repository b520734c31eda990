"""A recording in CI, and in forms that open without Quarterdeck."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.reenact.recordings import JOIN, frames, http, listening, talk, write, zappy
from tests.support import console, run_cli, sandbox

BROWSER = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
HOSTILE = "</script><img src=x onerror=document.title=1><!--\x1b[2J"


@pytest.mark.parametrize(
    ("lines", "status"), [(["> Left", "< ok"], 0), (["> Left", "< banana"], 1), ([{"t": "x"}], 1)]
)
async def test_fail_on_passes_only_a_whole_recording_with_no_match(tmp_path, lines, status):
    result = await run_cli("replay", zappy(tmp_path / "a", *lines), "--fail-on", "violation")
    assert result.status == status


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM that can be caught")
async def test_a_tap_fails_on_a_match_and_when_it_saw_nothing():
    async with sandbox("zappy") as server:
        for sent, status in (("red\nLeft\n", 0), ("red\nDance\n", 1), (None, 1)):
            async with listening(
                "tap", "zappy", "--to", server.address, "--fail-on", "violation"
            ) as tap:
                assert not sent or await talk(tap.address, sent)
                tap.terminate()
                assert (await tap.ended())[0] == status


async def test_a_filtered_copy_keeps_the_marks_of_the_whole(tmp_path):
    whole = zappy(tmp_path / "a", "> Look", "< [ player,,, ]", "> Left", "< banana")
    await run_cli("replay", whole, "--json", "--filter", "dir:rx", "--record", tmp_path / "part")
    copy = (await run_cli("replay", tmp_path / "part", "--json")).objects
    assert (len(copy), [each["data"] for each in copy if "problem" in each]) == (5, ["banana"])


@pytest.mark.skipif(not BROWSER, reason="it needs Chromium")
async def test_the_page_shows_problems_first_with_their_screen_and_runs_no_foreign_text(tmp_path):
    path, page = (
        zappy(tmp_path / "a", "> Left", "< ok", "> Fork", f"< {HOSTILE}"),
        tmp_path / "a.html",
    )
    assert (await run_cli("replay", path, "--export", page)).status == 0
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'b'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, *flags, "--dump-dom", f"{page.as_uri()}#filter=dir:rx !welcome"]
    dom = subprocess.run(command, capture_output=True, timeout=90, check=True).stdout.decode()
    body = dom[dom.index("<header>") : dom.index("<noscript>")]
    text = html.unescape(re.sub("<[^>]*>", "", body))
    assert "<title>a</title>" in dom and "<img" not in body
    assert text.index("Problems: 1") < text.index(HOSTILE[:-4] + "␛") < text.index("Frames")
    assert "4 of 9 frames" in text and "Level 1" in text


async def test_har_has_each_exchange_with_its_headers_and_a_sockets_messages(tmp_path):
    asked = http(1, "POST", "/games?token=***", "{}", 422, "no", headers=[["Content-Type", "a/b"]])
    upgraded = (
        *http(1, "GET", "/ws/1", "", 101, ""),
        {"dir": "rx", "data": "hi", "websocket": True},
    )
    links = [
        frames("mahjong", f"tap-{n}", *x, target="http://h:1")
        for n, x in enumerate((asked, upgraded))
    ]
    path = write(tmp_path / "a", *links)
    assert (await run_cli("replay", path, "--export", tmp_path / "a.har")).status == 0
    log = json.loads((tmp_path / "a.har").read_text())["log"]
    post, socket = log["entries"]
    assert (log["version"], post["request"]["url"]) == ("1.2", "http://h:1/games?token=***")
    assert post["request"]["postData"] == {"mimeType": "a/b", "text": "{}"}
    assert (post["response"]["status"], post["response"]["content"]["text"]) == (422, "no")
    assert (socket["request"]["url"], socket["_webSocketMessages"][0]["data"]) == (
        "ws://h:1/ws/1",
        "hi",
    )


async def test_a_clients_requests_are_one_link_and_a_copied_command_has_its_team(
    tmp_path, posix_shell
):
    ask = http(1, "GET", "/health", "", 200, "{}", headers=[["Origin", "http://page"]])
    links = [frames("mahjong", f"tap-{n}", *ask, target="http://x") for n in range(2, 101)]
    joined = frames("zappy", "tap-1", *(x.replace("red", "alpha") for x in JOIN), "> Left")
    async with console("replay", write(tmp_path / "a", *links, joined), size=(140, 42)) as person:
        await person.until(
            lambda: person.shared.past and person.shared.past.at_end and "Left" in person.text()
        )
        rows = person.shared.source.link_stats.links
        assert {name: each.frames for name, each in rows.items()} == {"tap": 198, "tap-1": 5}
        await person.press("Y")
        await person.sees("--team alpha")
        await person.press("escape")
        await person.run("frame 1")
        await person.sees("Origin: http://page")
