"""The manual's examples run, and its links lead somewhere."""

import asyncio
import re
import shlex
import sys
from contextlib import AsyncExitStack

import pytest

from console import cli
from console.settings import load_palette, load_settings
from console.shell.remaps import check_remaps
from console.systems import SYSTEMS
from tests.support import ROOT, sandbox

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("system", SYSTEMS)
async def test_the_library_example_runs(system, tmp_path):
    (example := tmp_path / "example.py").write_text(
        blocks(ROOT / "docs" / f"{system}.md", "python")[-1], "utf-8"
    )
    async with AsyncExitStack() as stack:
        arguments = []
        if "sys.argv" in example.read_text("utf-8"):
            arguments.append(str((await stack.enter_async_context(sandbox(system))).address))
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            sys.executable, example, *arguments, stdout=pipe, stderr=pipe, cwd=tmp_path
        )
        printed, errors = await asyncio.wait_for(process.communicate(), 90)
    assert (process.returncode, errors.decode()) == (0, "")
    assert printed


def test_every_command_line_is_accepted():
    lines = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(r"^quarterdeck\b.*", lines, re.M)
    assert len(commands) > 20
    for command in commands:
        words = shlex.split(command, comments=True)[1:]
        end = next((at for at, word in enumerate(words) if word in ("&", "|", "<", ">")), None)
        assert cli.parse(words[:end]), command


def test_the_example_settings_and_theme_load(tmp_path):
    for name, text in zip(
        ("settings.toml", "theme.toml"), blocks(ROOT / "docs" / "console.md", "toml"), strict=True
    ):
        (tmp_path / name).write_text(text, "utf-8")
    settings = load_settings(tmp_path / "settings.toml", None, {})
    check_remaps(settings)
    assert (settings.theme, settings.options["team"]) == ("light", "red")
    assert load_palette("theme.toml", tmp_path)["accent"] == "#7fdbca"


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
