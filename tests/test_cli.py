"""An option is honoured or refused, and a profile reaches the commands without a screen."""

import argparse
import shlex

import pytest

from console import cli, discovery
from console.errors import UsageError
from console.shell import launch
from console.storage import settings_folder
from console.systems import SYSTEMS
from tests.support import console, run_cli, sandbox

COMMANDS = {
    parser.words: parser
    for parser in cli.build_parser().walk()
    if parser.words and len(list(parser.walk())) == 1
}
SETTINGS = """\
profile = "prod"
[profiles.prod]
zappy = "prod:4242"
team = "blue"
playerbots = "localhost:8888"
soap = "prod:7878"
account = "gm"
master = "Deity"
bot = ["Xiara"]
allow-plain-soap = true
read-only = true
mythril = "./Mythril"
game-dir = "bin"
mahjong = "http://prod:8000/api"
[profiles.bare]
team = "green"
soap = "prod:7878"
"""


def parse(line):
    return cli.parse(shlex.split(line))


def keep(text):
    settings_folder().mkdir(parents=True, exist_ok=True)
    (settings_folder() / "settings.toml").write_text(text, "utf-8")


def sample(action):
    return [] if action.nargs == 0 else [next(iter(action.choices or ["7"]))]


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_before_a_command_reaches_it_or_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keep("[profiles.7]")
    (tmp_path / "7").write_text("")
    command, root = COMMANDS[name], cli.build_parser()
    words = name.split()
    for action in command.actions:
        if action.required or not (action.option_strings or action.nargs == "?"):
            words += [*action.option_strings[:1], *(sample(action) if action.choices else ["9"])]
    if address := command.get_default("address_dest"):
        assert getattr(cli.parse(words), address) == "9"
    # Building the parser is most of the time, and only what it remembers must be fresh.
    monkeypatch.setattr(
        cli, "build_parser", lambda: [p.typed.clear() for p in root.walk()] and root
    )
    for flag, action in root.flags.items():
        if flag in ("-h", "--help", "--version"):
            continue
        try:
            args = cli.parse([flag, *sample(action), *words])
        except UsageError as error:
            assert flag in str(error) or action.metavar == "COMMAND"
            continue
        except SystemExit:
            pytest.fail(f"{flag} before {name} is refused without saying where it belongs")
        own = {
            each.dest: getattr(args, each.dest, None)
            for each in command.actions
            if each.dest == action.dest or each.dest == command.settings.get(flag[2:])
        }
        wanted = (sample(action) or ["True"])[0]
        assert any(wanted in str(value) for value in own.values()), f"{flag} is dropped"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--game ./nosuch mythril run a.json", "write it after `mythril run`"),
        ("--team red mahjong auto 8000", "`zappy send`"),
        ("--profile x sandbox zappy", "does not use --profile"),
        ("--timeout 1 sandbox zappy", "does not use --timeout"),
        ("sandbox zappy --timeout 1", "does not use --timeout"),
        ("sandbox mythril --port 1", "needs --transport tcp"),
        ("replay a --json --theme light", "does not go with --json"),
        ("--theme light replay a --json", "does not go with --json"),
        ("replay a --speed 2", "goes with --export"),
        ("replay a --record b", "goes with --json"),
        ("replay a --export bug.gif", ".cast"),
        ("demo --size 80x24", "goes with --export"),
        ("demo --profile x", "does not use --profile"),
        ("demo --tab wire", "chapter"),
        ("tap zappy --seed 1", "`tap mythril`"),
        ("tap mythril --to 1", "`tap zappy`"),
        ("mythril run a --game ./Mythril --seed 1", "sandbox's"),
        ("playerbots status 8888 --watch 5", "goes with --problems"),
        ("playerbots status 8888 --account gm", "goes with --soap or --realm"),
        ("playerbots list 8888 --realm 1", "does not use --realm"),
        ("mahjong advise 1m --record a", "does not use --record"),
        ("--team a zappy send 1 --team b Look", "again"),
        ("zappy send Look", "needs an address"),
    ],
)
def test_a_refusal_says_where_the_option_belongs(line, said):
    with pytest.raises(UsageError) as refusal:
        parse(line)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("zappy send Look", {"address": "prod:4242", "team": "blue", "commands": ["Look"]}),
        ("zappy send Look Left", {"address": "prod:4242", "commands": ["Look", "Left"]}),
        ("zappy send PROD --json Look", {"address": "PROD", "team": "blue", "commands": ["Look"]}),
        ("zappy send test Look", {"address": "test", "team": "red"}),
        ("--zappy test zappy send Look", {"address": "test", "team": "red"}),
        ("zappy send test Look --profile bare", {"team": "green"}),
        ("zappy check", {"address": "prod:4242", "teams": ["blue"]}),
        ("zappy check --server ./mine", {"address": None, "teams": None}),
        ("playerbots order --bot X stay", {"order": "stay", "master": "Deity", "bot": ["X"]}),
        ("playerbots order 127.0.0.1 stay", {"option:soap": "prod:7878", "bot": []}),
        ("playerbots order 9 stay", {"option:soap": None, "master": "", "option:read-only": True}),
        ("playerbots list --soap other", {"option:allow-plain-soap": None}),
        ("--profile bare playerbots status 9", {"option:soap": None}),
        ("playerbots remedy teleport Dalaran", {"remedy": "teleport", "place": "Dalaran"}),
        ("playerbots send hp,A hp,B", {"address": "localhost:8888", "requests": ["hp,A", "hp,B"]}),
        ("mahjong auto", {"url": "http://prod:8000/api"}),
        ("mythril run a", {"option:mythril": "./Mythril", "option:game-dir": "bin", "out": None}),
        ("--mythril ./Other mcp", {"option:mythril": "./Other", "option:game-dir": None}),
        ("tap zappy", {"to": "prod:4242"}),
        ("tap --listen 1 mythril", {"game": "./Mythril", "game_dir": "bin", "listen": "1"}),
    ],
)
def test_the_profile_fills_in_a_command(line, wanted):
    keep(SETTINGS)
    args = parse(line)
    assert {name: getattr(args, name, None) for name in wanted} == wanted


@pytest.mark.parametrize("line", ["zappy send 4242", "playerbots order test:8888 --bot X"])
def test_an_address_alone_is_never_sent_to_the_profiles_server(line):
    keep(SETTINGS)
    with pytest.raises(UsageError, match="after the address"):
        parse(line)


def test_the_consoles_own_flags_inherit_as_a_commands_do():
    keep(SETTINGS)
    options = launch.read_settings(parse("--playerbots test --zappy tcp://Prod:4242/")).options
    assert (options["soap"], options["read-only"], options["team"]) == ("", True, "blue")


@pytest.mark.parametrize("by_dialog", [False, True])
async def test_connecting_elsewhere_leaves_the_routes_behind(by_dialog):
    async with sandbox("playerbots", "--soap-port=0") as first, sandbox("playerbots") as other:
        soap = await first.announced("soap")
        keep(
            f'[profiles.p]\nplayerbots = "{first.address}"\nsoap = "{soap}"\naccount = "admin"\n'
            "read-only = true"
        )
        async with console("--profile", "p", "--tab", "playerbots") as person:
            pane = person.pane
            if by_dialog:
                shown = {"playerbots": str(other.address), "soap": str(soap), "account": "admin"}
                options = pane._read_options(shown)
            else:
                await pane.connect_to(str(other.address))
                options = pane.options
            assert (options["soap"], options["read-only"]) == ("", True)


def test_what_we_start_ourselves_reads_no_settings():
    keep("not toml")
    assert parse("sandbox zappy --port 0 --supervised").port == 0
    assert parse("zappy auto 127.0.0.1:1 --team=a").team == "a"
    with pytest.raises(UsageError, match="not valid TOML"):
        parse("zappy auto")


@pytest.mark.parametrize(
    "rest", ["--record {old}", "--profile none", "--bogus", "--report {old}", "--seat 1"]
)
def test_a_usage_error_leaves_no_earlier_report(rest, tmp_path):
    (junit := tmp_path / "junit.xml").write_text("<testsuites/>")
    (old := tmp_path / "old").write_text("mine")
    words = ["mythril", "run", "a.json", "--junit", str(junit)]
    try:
        status = cli.main([*words, *(word.format(old=old) for word in rest.split())])
    except SystemExit as end:
        status = end.code
    assert (status, junit.exists(), old.read_text()) == (2, False, "mine")


def test_every_flag_that_writes_a_file_is_claimed():
    for command in COMMANDS.values():
        for flag, action in command.flags.items():
            if flag in ("--record", "--junit", "--report", "--export", "--save"):
                assert action.metavar == "FOLDER" or action.dest in command.get_default("outputs")


async def test_a_read_only_profile_stops_an_order():
    async with sandbox("playerbots") as server:
        keep(f'profile = "p"\n[profiles.p]\nplayerbots = "{server.address}"\nread-only = true')
        asked = await run_cli("playerbots", "send", "hp,Xiara")
        ordered = await run_cli("playerbots", "order", "--master=Deity", "--bot=Xiara", "stay")
    assert (asked.status, ordered.status) == (0, 2)
    assert "read-only" in ordered.err


async def test_the_demo_starts_with_the_chapter_of_its_tab():
    async with console("demo", "--tab", "mahjong") as person:
        await person.sees("4/5 ")
        assert list(person.app.tab_area.panes) == ["mahjong"]


def test_the_names_kept_from_plug_ins_are_the_programs_own():
    root = cli.build_parser()
    own = {a.option_strings[-1][2:] for a in root.flags.values() if "option:" not in a.dest}
    (commands,) = (a.choices for a in root.actions if isinstance(a, argparse._SubParsersAction))
    assert (own, set(commands)) == (set(discovery.OWN_FLAGS), {*discovery.OWN_COMMANDS, *SYSTEMS})


@pytest.mark.parametrize(
    ("line", "cause"),
    [("--seed x", "invalid int"), ("--tab", "expected one"), ("--seed 1 zapy", "'zapy'")],
)
def test_a_bad_flag_of_a_plain_start_is_named_under_the_usage(line, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.parse(line.split())
    error = capsys.readouterr().err
    assert cause in error
    assert "quarterdeck COMMAND ..." in error
