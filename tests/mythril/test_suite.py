"""`mythril run` as a CI job uses it."""

import re
import signal
import subprocess
import sys
from os.path import normpath
from xml.etree import ElementTree

import pytest

from console.processes.child import own_command
from tests.mythril.games import click, game, heard, png, script, step, survivors, uri
from tests.platforms import (
    needs_signals,
    only_on_path,
)
from tests.support import PATIENCE, run_cli, until

NO_WINDOW = "install xvfb" if sys.platform == "linux" else "only on Linux"
GAME = f"""
    if action == "SCREENSHOT":
        say({uri(png())!r})
    elif target == "Crash":
        sys.exit("out of ore")
    elif target == "Hang":
        hang()
    elif target == "Broken" or (target == "Shy" and not os.path.exists(here + "/met")):
        open(here + "/met", "a").close() if target == "Shy" else None
        say("Button not found: " + target)
    elif target:
        clicks += 1
        say(f"clicks: {{clicks}}")
"""


def folder_of(tmp_path, **scripts):
    for name, steps in scripts.items():
        (path := tmp_path / "suite" / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(script(*steps))
    return ("mythril", "run", "suite", "--game", game(tmp_path, GAME, "clicks = 0"))


def cases_in(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): [part.tag for part in case][:-1] for case in cases}


async def test_a_folder_with_retries_junit_and_a_report(tmp_path):
    fresh = [click("Shop"), step("EXPECT_LOG", "clicks: 1"), "SCREENSHOT"]
    scripts = {"a": fresh, "b": [click("Broken")], "c": [click("Crash"), "PING"], "sub/a": fresh}
    command = folder_of(tmp_path, **scripts, d=[click("Shy")], ai_config=[], **{".hidden/x": []})
    flags = ("--retries", 1, "--junit", "out/junit.xml", "--report", "r.html", "--out", "out")
    result = await run_cli(*command, *flags, cwd=tmp_path)
    assert result.status == 3
    assert "5 scripts: 2 failed, 1 flaky, 2 passed. 7 of 10 steps passed." in result.out
    assert f"{normpath('suite/d.json')} is flaky" in result.err
    assert cases_in(tmp_path / "out" / "junit.xml") == {
        normpath("suite/a.json"): [],
        normpath("suite/b.json"): ["failure", "rerunFailure"],
        normpath("suite/c.json"): ["error"],
        normpath("suite/d.json"): ["flakyFailure"],
        normpath("suite/sub/a.json"): [],
    }
    assert sorted(path.parent.name for path in tmp_path.glob("out/*/screenshot.png")) == [
        "a",
        "a-2",
    ]
    assert (len((tmp_path / "pids").read_text().split()), survivors(tmp_path)) == (7, [])

    failures = (tmp_path / "r.html").read_text("utf-8").partition("<h2>Scripts")[0]
    assert "game.py" in failures
    sections = re.findall("(?s)<section.*?</section>", failures)
    assert ["Broken" in each and "<img" in each for each in sections[:2]] == [True, True]
    assert ("out of ore" in sections[2], len(sections)) == (True, 4)


async def test_no_two_scripts_share_a_screenshot_folder(tmp_path):
    names = {"a-2": "one", "x/a": "two", "y/a": "three", "z/A": "four"}
    scripts = {path: [step("SCREENSHOT", filename=name)] for path, name in names.items()}
    result = await run_cli(*folder_of(tmp_path, **scripts), "--out", "out", cwd=tmp_path)
    folders = {path.stem: path.parent.name for path in tmp_path.glob("out/*/*.png")}
    assert (result.status, folders) == (
        0,
        {"one": "a-2", "two": "a", "three": "a-3", "four": "A-4"},
    )


async def test_flaky_passes_and_a_failure_does_not(tmp_path):
    command = folder_of(tmp_path, a=[click("Shy")], b=["PING"])
    result = await run_cli(*command, "--json", cwd=tmp_path)
    assert (result.status, [each["ok"] for each in result.objects]) == (1, [False, True])
    (tmp_path / "met").unlink()
    result = await run_cli(*command, "--json", "--retries", 3, cwd=tmp_path)
    tries = [(each["script"], each["attempt"]) for each in result.objects]
    a, b = normpath("suite/a.json"), normpath("suite/b.json")
    assert tries == [(a, 1), (a, 2), (b, 1)]
    assert result.status == 0


async def test_a_crash_just_after_the_last_step_is_no_pass(tmp_path):
    body = 'if action == "PING" and clicked: say("PONG"); sys.exit(5)\nclicked = bool(target)'
    command = ("mythril", "run", "-", "--game", game(tmp_path, body, "clicked = False"))
    result = await run_cli(*command, stdin=script(click("Shop")))
    assert (result.status, "crashed after CLICK_BUTTON Shop" in result.err) == (3, True)


async def test_a_run_on_the_sandbox_says_so_everywhere(tmp_path):
    command = ("mythril", "run", "-", "--sandbox", "--transport", "direct")
    flags = ("--report", "r.html", "--junit", "j.xml")
    result = await run_cli(*command, *flags, stdin=script("PING"), cwd=tmp_path)
    for text in (result.out, *((tmp_path / name).read_text() for name in flags[1::2])):
        assert "the sandbox, a stand-in" in text
    assert (await run_cli(*command, "--json", stdin=script("PING"))).objects[0]["game"] == "sandbox"


@pytest.mark.parametrize(
    ("flags", "steps", "why"),
    [
        ((), ["PING"], "no game to test"),
        (("--game", " "), ["PING"], "no game to test"),
        (("--sandbox", "--window"), ["PING"], "does not go with --sandbox"),
        (("--game", "x", "--transport", "tcp", "--jobs", 2), ["PING"], "put {port} in --game"),
        (("--game", "x"), [step("KEY", "Escape")], "--window"),
        (("--game", "x", "--window"), ["PING"], NO_WINDOW),
        (("--game", "tcp://127.0.0.1:9", "--retries", 1), ["PING"], "a fresh game"),
        (("--junit", "s.json"), ["PING"], "both --junit and an input"),
    ],
)
async def test_what_cannot_work_is_refused_before_the_start(
    tmp_path, monkeypatch, flags, steps, why
):
    only_on_path(monkeypatch, tmp_path)
    (tmp_path / "s.json").write_bytes(script(*steps))
    result = await run_cli("mythril", "run", "s.json", *flags, cwd=tmp_path)
    assert (result.status, result.out, why in result.err) == (2, "", True)


@needs_signals
async def test_an_interrupted_run_reports_no_success(tmp_path):
    command = own_command(*folder_of(tmp_path, a=["PING", click("Hang")], b=["PING"]))
    flags = ("--junit", "j.xml", "--report", "r.html", "--timeout", "600")
    with subprocess.Popen([*command, *flags], cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        await until(lambda: heard(tmp_path))
        run.send_signal(signal.SIGTERM)
        assert run.wait(PATIENCE) == 143
    (suite,) = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert [suite.get(count) for count in ("tests", "errors", "skipped")] == ["3", "2", "1"]
    assert "The run was interrupted" in (tmp_path / "r.html").read_text("utf-8")


async def test_a_picture_replaces_only_a_picture_in_the_results_folder(tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    (kept := tmp_path / "mythril-results" / "b.png").parent.mkdir()
    kept.write_text("notes")
    steps = script(step("SCREENSHOT", filename="a"), step("SCREENSHOT", filename="b"))
    command = ("mythril", "run", "-", "--sandbox", "--transport", "direct", "--junit", "j.xml")
    refused = await run_cli(*command, stdin=steps, cwd=tmp_path)
    assert (refused.status, refused.out, kept.read_text()) == (2, "", "notes")
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    kept.write_bytes(png())
    assert (await run_cli(*command, stdin=steps, cwd=tmp_path)).status == 0
    assert (tmp_path / "a.png").read_bytes() == png() != kept.read_bytes()


async def test_a_crash_is_never_flaky_and_another_retry_may_be_made_to_fail(tmp_path):
    body = """
        if action == "EXIT" and not os.path.exists(here + "/met"):
            open(here + "/met", "a").close()
            sys.exit("the save file is lost")
    """
    command = ("mythril", "run", "-", "--game", game(tmp_path, body), "--retries", 1, "--json")
    flags = ("--junit", "j.xml", "--report", "r.html")
    result = await run_cli(*command, *flags, stdin=script("PING"), cwd=tmp_path)
    assert (result.status, result.objects[-1]["stderr"]) == (3, ["the save file is lost"])
    for text in (result.err, *((tmp_path / name).read_text("utf-8") for name in flags[1::2])):
        assert "crashed while shutting down" in text and "the save file is lost" in text

    (tmp_path / "met").unlink()
    command = folder_of(tmp_path, a=[click("Shy")])
    assert (await run_cli(*command, "--retries", 1, "--fail-on-flaky", cwd=tmp_path)).status == 1


async def test_repeating_names_the_unsteady_step(tmp_path):
    command = folder_of(tmp_path, a=["PING", click("Shy"), click("Broken")])
    result = await run_cli(*command, "--repeat", 3, "--keep-going", cwd=tmp_path)
    assert (result.status, re.findall("step .*unsteady.*", result.err)) == (
        1,
        ["step 2, CLICK_BUTTON Shy is unsteady: it failed in 1 of 3 runs"],
    )


async def test_jobs_run_side_by_side_on_their_own_ports_and_are_told_in_order(tmp_path):
    start = """
        server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
        source = server.accept()[0].makefile()
    """
    body = """
        while target == "First" and not os.path.exists(here + "/second has ended"):
            time.sleep(0.01)
        if action == "EXIT":
            open(here + "/second has ended", "a").close()
    """
    command = folder_of(tmp_path, a=[click("First")], b=[click("Second")])[:-1]
    flags = (game(tmp_path, body, start) + " {port}", "--transport", "tcp", "--timeout", PATIENCE)
    result = await run_cli(*command, *flags, "--jobs", 2, cwd=tmp_path)
    assert (result.status, re.findall("First|Second", result.out)) == (0, ["First", "Second"])
