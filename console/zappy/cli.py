"""The flags of `quarterdeck zappy` and `quarterdeck sandbox zappy`."""

import argparse
from pathlib import Path

from console.headless import flags
from console.headless.flags import number
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM

MAX_FREQUENCY = 10_000
MAX_SIDE = 200
MAX_SLOTS = 1000
_TEAM_HELP = "the team to join (default: %(default)s)"


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)
    send = flags.add_command(
        commands,
        "send",
        "console.zappy.headless:send",
        "join as one player, send commands and print the replies",
        "quarterdeck zappy send localhost:4242 --team red Look Forward 'Take food'",
    )
    auto = flags.add_command(
        commands,
        "auto",
        "console.zappy.headless:auto",
        "let the autopilot play a team until the game ends",
        "quarterdeck zappy auto localhost:4242 --team red --players 6",
    )
    check = flags.add_command(
        commands,
        "check",
        "console.zappy.check.headless:check",
        "test a server against the rules",
        "quarterdeck zappy check localhost:4242 --team red --team blue\n"
        "quarterdeck zappy check --server ./zappy_server --junit zappy.xml",
        timeout=3,
    )
    for each in (send, auto):
        flags.add_address(each, "zappy")
        flags.use_option(each, "team", "team")
        each.add_argument("--team", default=DEFAULT_TEAM, metavar="NAME", help=_TEAM_HELP)
    flags.add_request(
        send, "commands", _is_command, nargs="+", metavar="COMMAND", help="one argument a command"
    )
    auto.add_argument(
        "--players",
        type=number(int, 1, 100),
        default=6,
        metavar="N",
        help="how many to hold; it takes six to win (default: %(default)s)",
    )
    flags.add_seed(auto, "seed the players' random choices")
    check.add_argument(
        "--team",
        action="append",
        dest="teams",
        metavar="NAME",
        help=f"a team of the server; give two if it has two (default: {DEFAULT_TEAM})",
    )
    flags.add_address(check, "zappy")
    flags.use_option(check, "team", "teams")
    why = "does not go with --server, which takes nothing from the settings"
    flags.only_if(check, "--config --profile", lambda args: args.server is None, why)
    check.add_argument(
        "--server",
        metavar="COMMAND",
        help="in place of ADDRESS: start this for each group of rules, adding whichever of "
        "-p -x -y -n -c -f it lacks; {port} is filled in",
    )
    check.add_argument(
        "--whole-game",
        action="store_true",
        help="add the long rules, which play the game to its end",
    )
    _add_rule_flags(check)
    flags.add_seed(check, "repeat the choices of the random play")
    check.add_argument(
        "--play",
        type=number(float, 1, 3600),
        metavar="SECONDS",
        help="go on with the random play for this long",
    )
    check.add_argument(
        "--crash-inputs", action="store_true", help="end with inputs known to crash servers"
    )
    _add_check_ai(commands)
    _add_race(commands)
    explain = flags.add_command(
        commands,
        "explain",
        "console.zappy.postmortem.headless:explain",
        "say why each player of a recording died, and why each ritual failed",
        "quarterdeck zappy explain ai.jsonl",
        timeout=None,
    )
    explain.set_defaults(lists=True)
    explain.add_argument("recording", type=Path, metavar="RECORDING")
    explain.add_argument(
        "--players", action="store_true", help="print each player's figures, and no incidents"
    )


def _is_command(word: str) -> bool:
    from console.zappy.rules import COSTS

    return " " in word or word.capitalize() in COSTS


def add_tap_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_tap_target(parser, "zappy")
    parser.add_argument(
        "--graphic",
        action="store_const",
        dest="beside",
        const="console.zappy.spectator.client:watch_beside",
        help="also watch as GRAPHIC, to set what each player believes beside the truth",
    )


def _add_check_ai(commands: flags.Subcommands) -> None:
    check = flags.add_command(
        commands,
        "check-ai",
        "console.zappy.check_ai.headless:check_ai",
        "start an AI, and test it against the protocol's hard cases",
        "quarterdeck zappy check-ai './zappy_ai -p {port} -n {team} -h {host}'",
        timeout=3,
    )
    add = check.add_argument
    add("command", metavar="COMMAND", help="{host}, {port} and {team} are filled in")
    add("--team", default=DEFAULT_TEAM, metavar="NAME", help=_TEAM_HELP)
    add(
        "-f",
        dest="frequency",
        type=number(int, 1, 1000),
        default=200,
        help="time units a second (default: 200)",
    )
    flags.add_seed(check, "choose the maps")
    _add_like(check)
    _add_rule_flags(check)


def _add_race(commands: flags.Subcommands) -> None:
    race = flags.add_command(
        commands,
        "race",
        "console.zappy.race:race",
        "play AIs against each other, and tabulate wins and the time to each level",
        "quarterdeck zappy race --ai 'mine=./zappy_ai -p {port} -n {team}' --ai autopilot",
        timeout=None,
    )
    add = race.add_argument
    add(
        "--ai",
        dest="ais",
        action="append",
        required=True,
        metavar="NAME=COMMAND",
        help="a team and its AI, or `autopilot`; {host}, {port} and {team} are filled in",
    )
    for flag, most, default, meaning in (
        ("--games", 10_000, 1, "games to play, with seeds in a row"),
        ("--players", 100, 6, "processes to start of each AI"),
        ("--limit", 10**7, 20_000, "time units after which a game has no winner"),
    ):
        help = f"{meaning} (default: %(default)s)"
        add(flag, type=number(int, 1, most), default=default, metavar="N", help=help)
    flags.add_seed(race, "the first (default: 1)")
    _add_game_flags(race)


def _add_rule_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", action="append", metavar="RULE", help="run this rule alone; * is a wildcard")
    add("--skip", action="append", metavar="RULE", help="leave this rule out; * is a wildcard")
    flags.add_junit(parser)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    flags.add_sandbox_flags(parser, "console.zappy.sandbox.headless:serve", DEFAULT_PORT)
    _add_game_flags(parser)
    parser.add_argument(
        "-n",
        dest="teams",
        nargs="+",
        action="extend",
        metavar="TEAM",
        help="the teams (default: red blue)",
    )
    parser.add_argument(
        "--residents",
        action="store_true",
        help="add autopilots: team-mates in the first team who come when called, and rivals",
    )
    parser.add_argument(
        "--scenario",
        metavar="FILE",
        help="arrange the game from this TOML file; `every-event` is built in, for viewers",
    )


def _add_game_flags(parser: argparse.ArgumentParser) -> None:
    for flag, name, most, meaning in (
        ("-x", "width", MAX_SIDE, "the map's width (default: 10)"),
        ("-y", "height", MAX_SIDE, "the map's height (default: 10)"),
        ("-c", "slots", MAX_SLOTS, "eggs of each team at the start (default: 6)"),
        ("-f", "frequency", MAX_FREQUENCY, "time units a second (default: 100)"),
    ):
        parser.add_argument(flag, dest=name, type=number(int, 1, most), help=meaning)
    _add_like(parser)


def _add_like(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--like",
        choices=("reference", "french"),
        help="have the quirks of Epitech's reference server, or speak the French protocol",
    )
