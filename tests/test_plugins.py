"""The manual's plug-in is installed and run, whole and then broken in each way."""

import asyncio
import re
import subprocess
import sys
import tomllib

import msgspec
import pytest

from console import discovery, plugin, systems
from console.history.models import Models
from console.settings import load_settings
from tests.support import ROOT, console, run_cli, sandbox

FILES = re.findall(
    r"^```\w+\n# (\S+)\n(.*?)^```", (ROOT / "docs" / "plugins.md").read_text("utf-8"), re.M | re.S
)


def forget_plugins():
    for cached in (discovery.find_plugins, discovery.load_plugins, systems._import):
        cached.cache_clear()
    for table in (systems.SYSTEMS, systems.TITLES):
        table.pop("shout", None)
    for name in [name for name in sys.modules if name.split(".")[0] == "shout"]:
        del sys.modules[name]


@pytest.fixture
def package(tmp_path, monkeypatch):
    site = tmp_path / "site"
    for name, text in FILES:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text, "utf-8")
    project = tomllib.loads((site / "pyproject.toml").read_text("utf-8"))["project"]
    ((group, entries),) = project["entry-points"].items()
    (info := site / "quarterdeck_shout-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nshout = {entries['shout']}\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.syspath_prepend(site)
    forget_plugins()
    yield site / "shout"
    forget_plugins()


def spoil(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


async def test_the_sandbox_command_tap_and_recording_work(package, tmp_path):
    recording = tmp_path / "tapped.jsonl"
    async with sandbox("shout") as server:
        words = ["tap", "shout", "--json", "--to", str(server.address), "--record", recording]
        tap = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "console", *words, stdout=subprocess.PIPE
        )
        try:
            address = re.search(r"[\d.]+:\d+", (await tap.stdout.readline()).decode())[0]
            said = await run_cli("shout", "say", address, "ahoy")
            while b"AHOY" not in (line := await tap.stdout.readline()):
                assert line
        finally:
            tap.terminate()
            await tap.communicate()
    assert (said.status, said.out.strip(), said.err) == (0, "AHOY", "")
    async with console("replay", recording, size=(120, 30)) as person:
        await person.sees("heard AHOY")


async def test_the_tab_comes_after_the_wire_and_the_wire_has_its_rows(package):
    async with console("--tab", "wire", size=(120, 36)) as person:
        await person.sees("5 Wire  6 Shout")
        await person.press("6")
        await person.sees("Last reply")
        await person.connected()
        await person.run("say ahoy")
        await person.sees("AHOY")
        await person.press("ctrl+w")
        await person.sees("Wire: Shout")
        assert person.text().index("Last reply") < person.text().index("Wire: Shout")
        await person.press("ctrl+w", "5")
        await person.sees("heard AHOY")


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("model.py", "from dataclasses", "from nowhere", "No module named 'nowhere'"),
        ("options.py", 'Option("shout"', 'Option("team"', "call it shout-team"),
        ("__init__.py", "api=1", "api=2", "version 2"),
        ("__init__.py", "SYSTEM =", "raise SystemExit(9)\nSYSTEM =", "SystemExit"),
        ("cli.py", "flags.subcommands(parser)", "1 / 0", "ZeroDivisionError"),
        ("cli.py", 'commands, "say"', 'top_level, "replay"', "replay is taken"),
    ],
)
async def test_a_broken_plug_in_costs_a_warning(package, file, old, new, why):
    spoil(package / file, old, new)
    helped = await run_cli("--help")
    assert (helped.status, helped.err.count("plug-in shout is left out")) == (0, 1)
    assert why in helped.err
    assert "shout" not in helped.out


async def test_the_console_warns_of_a_broken_plug_in(package):
    spoil(package / "__init__.py", "api=1", "api=2")
    async with console("--tab", "wire") as person:
        await person.sees("The plug-in shout is left out")


async def test_a_broken_pane_costs_only_its_tab(package):
    spoil(package / "pane.py", "from contextlib", "from nowhere")
    async with console("--tab", "shout") as person:
        await person.sees("The plug-in shout has no tab")
        await person.run("tab wire")
        await person.until(lambda: person.pane and person.pane.system == "wire")


async def test_a_tour_and_stored_names_are_used_if_they_are_there(package):
    (package / "tour.py").write_text(
        "from console.plugin import TourStep\nTOUR = [TourStep('Hear it.', ('say hi',), 60)]"
    )
    (package / "stored.py").write_text(
        "from console.plugin import Stored\nfrom shout.model import Model\n"
        "STORED = Stored({'shout.model': Model})"
    )
    async with console("demo", "--tab", "shout") as person:
        await person.sees("6/6 Hear it.")
        await person.sees("HI")
        later = Models()
        for note in person.shared.live.models.as_notes(0):
            meta = msgspec.json.decode(msgspec.json.encode(note.meta))
            later.apply(msgspec.structs.replace(note, meta=meta))
        assert later["shout"].reply == "HI"


def test_a_profiles_table_is_used_or_ignored(package, tmp_path):
    (path := tmp_path / "settings.toml").write_text(
        '[profiles.p.shout]\nshout = "9"\n[profiles.p.gone]\ngone = 1\n[keys.gone]\nsay = "x"'
    )
    assert load_settings(path, "p", {}).inherited == {"shout": "9"}


def test_a_known_command_line_looks_for_no_plug_in():
    program = (
        "import sys; from console import cli; cli.parse([]);"
        "cli.parse(['zappy', 'send', '1', 'x']);"
        "print('importlib.metadata' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_every_public_name_loads():
    assert all(getattr(plugin, name) for name in plugin.__all__)
