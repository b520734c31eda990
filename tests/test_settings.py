import asyncio
import re
import sys

import pytest

from console import cli
from console.errors import UsageError
from console.settings import load_palette, load_settings, save_profile, save_theme
from console.shell import launch
from themes.palettes import PALETTES

WRITTEN = """\
# my servers
theme = "light"  # easier by day

[profiles."büro"]
zappy = 4243
team = "équipe"
bot = ["Xiara", "Bo"]
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "réglages.toml"


def settings_for(path, *flags):
    return launch.read_settings(cli.parse(["--config", str(path), *flags]))


def test_flags_over_profile_over_defaults(path):
    path.write_text(WRITTEN, "utf-8")
    options = settings_for(path, "--profile", "büro", "--team", "red").options
    assert (options["zappy"], options["team"], options["bot"]) == ("4243", "red", ["Xiara", "Bo"])
    assert settings_for(path).options["zappy"] == ""


def test_a_file_as_people_save_it_reads_the_same(path):
    path.write_text(WRITTEN, "utf-8")
    clean = load_settings(path, "büro", {})
    saved = "\n\n" + WRITTEN.replace("theme", "Theme").replace("team", "TEAM")
    path.write_bytes(saved.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_settings(path, "büro", {}) == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('theem = "dark"', "theem: no such key; did you mean 'theme'"),
        ("record = 1", "record: it must be true or false"),
        ("[profiles.a]\nzapy = 1", r"profiles\.a\.zapy: no such key; did you mean 'zappy'"),
        ("[profiles.a]\nteam = [1]", r"profiles\.a\.team: team cannot be"),
        ("[profiles]\na = 1", r"profiles\.a: it must be a table"),
        ('profile = "lam"\n[profiles.lan]', "no profile 'lam'; did you mean 'lan'"),
        ('[keys.global]\nqiut = "q"', r"keys\.global\.qiut: no such command; did you mean 'quit'"),
        ('[keys.wire]\ncopy = "ctl+y"', r"'ctl\+y' is not a key; did you mean 'ctrl\+y'"),
        ('[keys.wire]\n"move sideways" = "w"', "where is one of up, down"),
        ("version = 2", "needs a newer Quarterdeck"),
        ("theme = ", "not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_is_named_by_file_and_key(path, text, words):
    path.write_text(text)
    with pytest.raises(UsageError, match=f"{re.escape(str(path))}: .*{words}"):
        settings_for(path)


def test_saving_keeps_what_the_person_wrote(path):
    path.write_text(WRITTEN, "utf-8")
    save_profile(path, "büro", {"team": "blue"})
    save_profile(path, "a.b", {"zappy": "host:1"})
    save_theme(path, "dark")
    text = path.read_text("utf-8")
    assert text.startswith(WRITTEN.replace("équipe", "blue").replace('"light"', '"dark"'))
    assert load_settings(path, "a.b", {}).options["zappy"] == "host:1"


COMMENTED = """\
# my settings

# at home
[profiles.lan]
team = "red"

# at work,
# by day

[profiles.office]  # slow
team = "blue"

# my keys
[keys.global]
quit = "q"
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_saving_leaves_each_comment_above_its_table_and_keeps_the_line_ends(path, line_end):
    path.write_text(COMMENTED, newline=line_end)
    save_theme(path, "light")
    for name in ("lan", "office", "new"):
        save_profile(path, name, {"zappy": "1"})
    saved = path.read_bytes().decode()
    assert saved.count("\n") == saved.count(line_end)
    text = saved.replace(line_end, "\n")
    assert text.startswith("# my settings\n")
    for kept in (
        "home\n[profiles.lan]",
        "day\n\n[profiles.office]  # slow\n",
        "keys\n[keys.global]",
    ):
        assert kept in text
    for name in ("lan", "office", "new"):
        settings = load_settings(path, name, {})
        assert (settings.theme, settings.options["zappy"]) == ("light", "1")


def test_a_broken_file_is_not_saved_over(path):
    path.write_text("theme = ")
    with pytest.raises(UsageError, match="not saved"):
        save_theme(path, "dark")
    assert path.read_text() == "theme = "


async def test_two_consoles_at_once_lose_nothing(path):
    program = (
        "import sys, pathlib; from console.settings import save_profile\n"
        "for n in range(15):\n"
        "    save_profile(pathlib.Path(sys.argv[1]), sys.argv[2] + str(n), {'team': 'x'})"
    )
    writers = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", program, path, name)
        for name in "ab"
    ]
    assert [await writer.wait() for writer in writers] == [0, 0]
    assert path.read_text().count("[profiles.") == 30


def test_a_theme_file_changes_some_roles_of_a_base(path):
    path.write_text('base = "light"\n[colours]\naccent = "#102030"\ntile_dim = "#aaaaaa"')
    mine = {"accent": "#102030", "tile_dim": "#aaaaaa"}
    assert load_palette(path.name, path.parent) == {**PALETTES["light"], **mine}
    path.write_text('[colours]\nacent = "red"')
    with pytest.raises(UsageError, match="did you mean 'accent'"):
        load_palette(path.name, path.parent)
