"""The `mahjong` commands and the sandbox's flags."""

import argparse
from pathlib import Path

from console import cli_flags
from console.mahjong.options import PLAYER_HELP


def add_commands(parser: argparse.ArgumentParser, top_level: cli_flags.Subcommands) -> None:
    commands = cli_flags.subcommands(parser)
    auto = cli_flags.add_command(
        commands,
        "auto",
        "console.mahjong.headless:auto",
        "play a whole game with no person at the table",
        "quarterdeck mahjong auto localhost:8000 --rounds 4 --save game.mjai.jsonl\n"
        "quarterdeck mahjong auto 8000 --player '1=mjai:python my_bot.py'",
    )
    auto.add_argument("url", metavar="URL", help="the server")
    auto.add_argument(
        "--rounds",
        type=cli_flags.number(int, 1, 16),
        default=8,
        metavar="N",
        help="4 is East only (default: %(default)s, a hanchan)",
    )
    auto.add_argument("--player", action="append", default=[], metavar="SEAT=WHO", help=PLAYER_HELP)
    auto.add_argument(
        "--save", type=Path, metavar="FILE", help="write an MJAI log, or Tenhou's JSON to a .json"
    )
    review = cli_flags.add_command(
        commands,
        "review",
        "console.mahjong.logs.review:run",
        "compare each discard in an MJAI log with the advice",
        "quarterdeck mahjong review game.mjai.jsonl --seat 0",
    )
    review.add_argument("log", type=Path, metavar="LOG", help="an MJAI log")
    review.add_argument(
        "--seat", type=cli_flags.number(int, 0, 3), metavar="N", help="only this seat's discards"
    )


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    cli_flags.add_sandbox_flags(parser, "console.mahjong.sandbox.server:run", 8000)
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="also serve web pages from here, such as https://table.example, or * for all; "
        "may be repeated (default: only pages served from loopback)",
    )
