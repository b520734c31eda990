import json
import re
from pathlib import Path

import pytest

from console.errors import UsageError
from console.mythril.protocol import Command
from console.mythril.scripts.steps import parse_script, write_script
from tests.mythril.games import click, game, game_saying, heard, opened, png, script, uri
from tests.platforms import WINE
from tests.support import run_cli

STEPS = [Command("CLICK_BUTTON", "Café, [1]"), Command("WAIT", seconds=1), Command("PING")]
OBJECTS = [each.as_json() for each in STEPS]


async def run(folder, steps, *flags):
    return await run_cli("mythril", "run", "-", *flags, stdin=script(*steps), cwd=folder)


def compare(name, **args):
    return {"action": "COMPARE", "target": name, "args": {"seconds": 0} | args}


@pytest.mark.parametrize(
    "text",
    [
        write_script(STEPS),
        "".join(map(json.dumps, OBJECTS)),
        "\r\n\r\n".join(json.dumps(each, indent=4).replace("\n", "\r\n") for each in OBJECTS),
        json.dumps(OBJECTS, indent=2),
        "# a comment {\n// another\n" + write_script(STEPS),
    ],
    ids=["lines", "run together", "spanning lines", "array", "comments"],
)
def test_a_script_reads_the_same_however_it_is_laid_out(text):
    assert parse_script(text, "s") == STEPS


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            '{"action": "PING"}\n\n{\n"action": "WAIT",\n"args": {"seconds": -1}}',
            "line 3: a negative",
        ),
        ('{"action": "PING"}\nPING', "line 2: not valid JSON"),
        ('{"action": "PING"\n{"action": "PING"}', "line 2: .* starts on line 1"),
        ('{"action": "RESTRAT"}', "did you mean 'RESTART'"),
        ('{"action": "WAIT", "args": {"seconds": NaN}}', "line 1"),
        ('{"action": "EXIT"}\n{"action": "PING"}', "line 2: the game has exited"),
        ('{"action": "EXPECT_LOG"}', "the text to look for"),
        (json.dumps(compare("a", tolerence=1)), "did you mean 'tolerance'"),
        (json.dumps(compare("a") | {"tolerance": 1}), 'inside "args"'),
        (json.dumps(compare("a", tolerance=101)), "from 0 to 100"),
        (json.dumps(compare("a", masks=[1, 2, 3, 4])), "x, y, width, height"),
        ('{"a":' * 100_000, "nested"),
        (json.dumps(compare("a", region=[0, 0, 0, 9])), "at least 1"),
        ('{"action": "EXPECT_TEXT", "target": " "}', "the text to look for"),
        ('{"action": "EXPECT_TEXT", "target": "a", "absent": true}', 'inside "args"'),
        ('{"action": "KEY", "target": "Escpe"}', "did you mean 'escape'"),
        ('{"action": "KEY", "target": "hyper+a"}', "not one of shift"),
        ('{"action": "KEY", "target": ""}', "there is no key"),
        ('{"action": "DRAG", "args": {"from": [1, 2], "to": [3]}}', "whole pixels"),
        ('{"action": "DRAG", "args": {"form": [1, 2]}}', "did you mean 'from'"),
        ("7", "must be a JSON object"),
        ("\n", "has no steps"),
    ],
    ids=range(22),
)
def test_a_mistake_is_named_by_line(text, why):
    with pytest.raises(UsageError, match=why):
        parse_script(text, "s")


async def test_a_bad_script_is_refused_whole_before_the_game_starts(tmp_path):
    (tmp_path / "é.json").write_bytes(b"\xef\xbb\xbf" + script("PING", {"action": None}))
    result = await run_cli("mythril", "run", "é.json", "--game", game(tmp_path), cwd=tmp_path)
    assert (result.status, result.out) == (2, "")
    assert "é.json, line 2" in result.err
    assert not (tmp_path / "pids").exists()


async def test_the_contract_on_the_sandbox(tmp_path):
    steps = ["SCREENSHOT", click("Settings"), click("Nothing"), "PING", "SCREENSHOT", "EXIT"]
    result = await run(
        tmp_path, steps, "--sandbox", "--keep-going", "--json", "--record", "run.jsonl"
    )
    assert [(each["action"], each["ok"], each["lines"]) for each in result.objects] == [
        ("SCREENSHOT", True, []),
        ("CLICK_BUTTON", True, ["Clicking button: Settings"]),
        ("CLICK_BUTTON", False, ["Button not found: Nothing"]),
        ("PING", True, ["PONG"]),
        ("SCREENSHOT", True, []),
        ("EXIT", True, ["Exiting game..."]),
    ]
    before, after = (opened((tmp_path / result.objects[at]["image"]).read_bytes()) for at in (0, 4))
    assert (result.status, before.size, before != after) == (1, (800, 480), True)
    assert "Clicking button: Settings" in (tmp_path / "run.jsonl").read_text()


@pytest.mark.parametrize("mode", ["inline", "path"])
async def test_no_file_name_leaves_the_output_folder(tmp_path, mode):
    body = f"""
        if action == "SCREENSHOT" and args["inline"]:
            say({uri(png())!r})
        elif action == "SCREENSHOT":
            open(args["filename"], "wb").write({png()!r})
            say("Screenshot result: " + os.path.abspath(args["filename"]))
    """
    (out := tmp_path / "work" / "out").mkdir(parents=True)
    if not WINE:  # It makes no symbolic links.
        (out / "link.png").symlink_to(tmp_path / "elsewhere.png")
    names = ["../x.png", "../../x.png", f"{tmp_path}/y", "..\\z.png", "..", "a/../../b.PNG", "link"]
    steps = [{"action": "SCREENSHOT", "args": {"filename": name}} for name in names]
    flags = ("--json", "--out", "out", "--screenshot-mode", mode, "--game", game(tmp_path, body))
    result = await run(out.parent, steps, *flags)
    saved = ["x.png", "x-2.png", "y.png", "z.png", "screenshot.png", "b.png", "link.png"]
    assert [each["image"] for each in result.objects] == [str(Path("out", name)) for name in saved]
    assert sorted(tmp_path.rglob("*.png")) == sorted(out / name for name in saved)


async def test_restart_and_expecting_log_lines(tmp_path):
    def expect(text):
        return {"action": "EXPECT_LOG", "target": text, "args": {"seconds": 0}}

    day = click("Next Day")
    steps = [day, day, expect("Gold: -5"), expect("Gold: -10"), expect("Gold: -10")]
    steps += ["EXIT", "RESTART", day, expect("Gold: -5")]
    result = await run(
        tmp_path, steps, "--sandbox", "--keep-going", "--json", "--transport", "direct"
    )
    assert [each["ok"] for each in result.objects] == [True] * 4 + [False] + [True] * 4
    assert (result.objects[4]["error"], result.status) == ("the game did not log 'Gold: -10'", 1)


async def test_a_stall_ends_the_run_unless_a_restart_follows(tmp_path):
    steps = [click("Pause"), "RESTART", click("Fullscreen"), click("Collect")]
    command = game(tmp_path, "if target: hang()")
    result = await run(tmp_path, steps, "--json", "--timeout", 0.3, "--game", command)
    assert ([each["ok"] for each in result.objects], result.status) == (
        [False, True, False, False],
        3,
    )
    warning, *_, stall = result.err.splitlines()
    assert "warning: Pause stops" in warning
    assert "stalled after CLICK_BUTTON Fullscreen" in stall
    assert click("Collect") not in heard(tmp_path)


async def test_baselines_tolerance_masks_and_the_report(tmp_path):
    plain = game_saying(tmp_path, "SCREENSHOT", uri(png("black", (100, 100))))
    result = await run(tmp_path, [compare("a")], "--game", plain)
    assert (result.status, "there is no baseline" in result.out) == (1, True)
    assert (await run(tmp_path, [compare("a")], "--game", plain, "--update-baselines")).status == 0

    patches = [((0, 0, 10, 10), "white"), ((50, 50, 60, 70), "#030303")]
    changed = game_saying(tmp_path, "SCREENSHOT", uri(png("black", (100, 100), patches)))
    steps = [
        compare("a"),
        compare("a", tolerance=3),
        compare("a", noise=3),
        compare("a", masks=[[0, 0, 100, 50]]),
        compare("a", noise=3, masks=[[0, 0, 10, 10]]),
        click("<script>alert(1)</script>"),
    ]
    result = await run(
        tmp_path, steps, "--keep-going", "--json", "--game", changed, "--report", "r.html"
    )
    checks = [(each["ok"], each["changed"]) for each in result.objects[:5]]
    assert checks == [(False, 3), (True, 3), (False, 1), (False, 4), (True, 0)]
    assert (tmp_path / result.objects[0]["difference"]).exists()
    assert (tmp_path / "baselines" / "a.png").read_bytes() == png("black", (100, 100))

    report = (tmp_path / "r.html").read_text("utf-8")
    assert "3 of 6 steps passed" in report
    assert "<script" not in report
    assert "&lt;script&gt;" in report
    assert [report.count(f'alt="{n}"') for n in ("Baseline", "Screenshot", "Difference")] == [
        5,
        5,
        4,
    ]
    assert set(re.findall(r'(?:src|href)="(.{10})', report)) == {"data:image"}


async def test_the_report_of_a_crash_says_so(tmp_path):
    command = game(tmp_path, 'if target: sys.exit("out of \\x1b[2J ore")')
    result = await run(tmp_path, ["PING", click("Shop")], "--game", command, "--report", "r.html")
    assert (result.status, "\x1b" in result.out + result.err) == (3, False)
    assert "out of ␛[2J ore" in (tmp_path / "r.html").read_text("utf-8")
