"""The real Gemini CLI, where it is installed, against a stand-in for its model."""

import json
import re
import shutil
import subprocess

import pytest

from console.mythril.text.reader import why_unavailable
from console.processes.child import own_command
from tests.mythril.games import click, game_saying, screen, uri
from tests.mythril.model import model, pictures_in
from tests.support import ROOT, run_cli

pytestmark = pytest.mark.skipif(not shutil.which("gemini"), reason="Gemini CLI is not installed")
BEFORE, AFTER = (screen((10, 10, f"Gold: {gold}")) for gold in (0, -5))


async def test_each_turns_screenshot_reaches_the_model(tmp_path, monkeypatch):
    command = game_saying(tmp_path, "SCREENSHOT", uri(BEFORE), uri(AFTER))
    with model(tmp_path / "home", json.dumps(click("Next Day")), "DONE") as (env, turns):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        flags = ("--agent", "gemini", "--goal", "Pass a day", "--game", command)
        result = await run_cli("mythril", "agent", *flags, timeout=300)
    assert result.status == 0
    assert [pictures_in(turn["contents"][-1]) for turn in turns] == [[BEFORE], [AFTER]]
    assert why_unavailable() or "Gold: -5" in json.dumps(turns[1]["contents"][-1])


def test_the_manuals_settings_give_it_the_tools(tmp_path, monkeypatch):
    pytest.importorskip("mcp")
    manual = (ROOT / "docs" / "mythril-agents.md").read_text("utf-8")
    settings = json.loads(re.search(r'(?s)```json\n(\{\s*"mcpServers".*?)```', manual)[1])
    program, *arguments = own_command(
        "mcp", "--game", game_saying(tmp_path, "SCREENSHOT", uri(AFTER))
    )
    settings["mcpServers"]["mythril"] |= {"command": program, "args": arguments}
    call = {"name": "mcp_mythril_screenshot", "args": {}}
    with model(tmp_path / "home", call, "DONE", **settings) as (env, turns):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        flags = re.search(r"gemini (.*)-p ", manual)[1].split()
        subprocess.run(
            ["gemini", *flags, "-p", "Look"], cwd=tmp_path, input=b"", check=True, timeout=300
        )
    assert pictures_in(turns[-1]["contents"][-1]) == [AFTER]
