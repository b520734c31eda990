"""No file is replaced unless we wrote it."""

import re

import pytest

from tests.support import ROOT, run_cli

RUN = ("mythril", "run", "--game", "./nothing")
PING = '{"action": "PING"}\n'


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ((*RUN, "--junit", "a.json", "b.json"), "a.json exists and is not a JUnit file"),
        ((*RUN, "--report", "a.json", "b.json"), "a.json exists and is not a report of ours"),
        ((*RUN, "--report", "old.xml", "b.json"), "old.xml exists and is not a report of ours"),
        ((*RUN, "--junit", "./a.json", "a.json"), "both --junit and an input"),
        ((*RUN, "--record", "x", "--junit", "./x", "a.json"), "x cannot be both"),
        ((*RUN, "--report", "x", "--junit", "x", "a.json"), "x cannot be both"),
        (("zappy", "check", "1", "--record", "old.xml"), "old.xml exists"),
        (("mahjong", "auto", "1", "--save", "x", "--record", "x"), "x cannot be both"),
    ],
)
async def test_an_output_that_would_cost_a_file_is_refused_before_the_run(tmp_path, words, why):
    files = {"a.json": PING, "b.json": PING, "old.xml": "<testsuites></testsuites>"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = await run_cli(*words, cwd=tmp_path)
    assert (result.status, result.out, why in result.err) == (2, "", True), result.err
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == files


def test_one_function_opens_every_output():
    writes = re.compile(r"""\.write_(text|bytes)\(|\bopen\((\w+, )?["'][wxa]b?["']""")
    writers = [
        path.name for path in ROOT.glob("console/**/*.py") if writes.search(path.read_text("utf-8"))
    ]
    # The others are the log of our own bugs, and a console's handle on Windows.
    assert set(writers) <= {"output_files.py", "faults.py", "internal_errors.py", "windows.py"}
