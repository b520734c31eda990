"""The flags of `quarterdeck zappy` and `quarterdeck sandbox zappy`."""

import argparse

from console import cli_flags
from console.cli_flags import number
from console.zappy.options import DEFAULT_PORT, DEFAULT_TEAM

MAX_FREQUENCY = 10_000
MAX_SIDE = 200
MAX_SLOTS = 1000


def add_commands(parser: argparse.ArgumentParser, top_level: cli_flags.Subcommands) -> None:
    commands = cli_flags.subcommands(parser)
    send = cli_flags.add_command(
        commands,
        "send",
        "console.zappy.headless:send",
        "join as one player, send commands and print the replies",
        "quarterdeck zappy send localhost:4242 --team red Look Forward 'Take food'",
    )
    auto = cli_flags.add_command(
        commands,
        "auto",
        "console.zappy.headless:auto",
        "let the autopilot play a team until the game ends",
        "quarterdeck zappy auto localhost:4242 --team red --players 6",
    )
    check = cli_flags.add_command(
        commands,
        "check",
        "console.zappy.check.headless:check",
        "test a server against the rules",
        "quarterdeck zappy check localhost:4242 --team red --team blue\n"
        "quarterdeck zappy check localhost:4242 --team red --only vision",
        timeout=3,
    )
    for each in (send, auto, check):
        each.add_argument("address", metavar="ADDRESS", help="the server, as host:port")
    for each in (send, auto):
        each.add_argument(
            "--team", default=DEFAULT_TEAM, metavar="NAME", help="(default: %(default)s)"
        )
    send.add_argument("commands", nargs="+", metavar="COMMAND", help="one argument a command")
    auto.add_argument(
        "--players",
        type=number(int, 1, 100),
        default=6,
        metavar="N",
        help="how many to hold; it takes six to win (default: %(default)s)",
    )
    auto.add_argument("--seed", type=int, default=argparse.SUPPRESS, metavar="N")
    check.add_argument(
        "--team",
        action="append",
        dest="teams",
        metavar="NAME",
        help=f"a team of the server; give two if it has two (default: {DEFAULT_TEAM})",
    )
    check.add_argument("--only", action="append", metavar="RULE", help="run this rule alone")
    check.add_argument(
        "--crash-inputs", action="store_true", help="end with inputs known to crash servers"
    )


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    cli_flags.add_sandbox_flags(parser, "console.zappy.sandbox.headless:serve", DEFAULT_PORT)
    _add_game_flags(parser)
    parser.add_argument(
        "-n", dest="teams", nargs="+", action="extend", metavar="TEAM", help="(default: red blue)"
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
