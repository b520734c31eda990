"""The `mahjong` commands and the sandbox's flags."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from console.headless import flags
from console.headless.output_flags import add_output
from console.mahjong.options import NAMES_HELP, PLAYER_HELP, PLAYERS_HELP, POSITION_FLAGS

if TYPE_CHECKING:
    from console.tap.server import Tap
    from console.wire.journal import Journal

DEFAULT_PORT = 8000


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)
    auto = flags.add_command(
        commands,
        "auto",
        "console.mahjong.headless:auto",
        "play a whole game with no person at the table",
        "quarterdeck mahjong auto localhost:8000 --rounds 4 --save game.mjai.jsonl\n"
        "quarterdeck mahjong auto 8000 --player '1=mjai:python my_bot.py'",
    )
    flags.add_address(auto, "mahjong", "the server", dest="url")
    auto.add_argument(
        "--rounds",
        type=flags.number(int, 1, 16),
        default=8,
        metavar="N",
        help="4 is East only (default: %(default)s, a hanchan)",
    )
    auto.add_argument("--player", action="append", default=[], metavar="SEAT=WHO", help=PLAYER_HELP)
    _add_players(auto, 0)
    auto.add_argument("--names", default="", metavar="NAMES", help=NAMES_HELP)
    add_output(auto, "--save", help="write an MJAI log, or Tenhou's JSON to a .json")
    review = flags.add_command(
        commands,
        "review",
        "console.mahjong.logs.review:run",
        "compare each discard, riichi and call in a log with the advice",
        "quarterdeck mahjong review game.mjai.jsonl --seat 0",
    )
    review.add_argument(
        "log", type=Path, metavar="LOG", help="MJAI, mjlog XML or Tenhou's JSON, plain or gzipped"
    )
    review.add_argument(
        "--seat", type=flags.number(int, 0, 3), metavar="N", help="only this seat's choices"
    )
    review.add_argument(
        "--reviewer",
        default="ai",
        metavar="WHO",
        help="ai (the default), mjai:COMMAND or mortal:COMMAND",
    )
    why = "is for a bot's link, so it goes with --reviewer mjai:COMMAND or mortal:COMMAND"
    flags.only_if(review, "--timeout --record", lambda args: ":" in args.reviewer, why)
    _add_advise(commands)
    _add_stats(commands)
    _add_arena(commands)


def _add_advise(commands: flags.Subcommands) -> None:
    advise = flags.add_command(
        commands,
        "advise",
        "console.mahjong.advice.headless:run",
        "say what to do with a typed hand, and what each move is worth",
        "quarterdeck mahjong advise '23478m 23499p 2345s' --dora 9p --seen '66m 9m'\n"
        "quarterdeck mahjong advise '234m 67p 55s 78s +1p [CCC]' --riichi E --river 'E=9m 1s 4p*'",
        timeout=None,
    )
    about = "14 tiles, or 13 before the draw; melds in brackets, as [345m], and + before the draw"
    advise.add_argument("hand", nargs="+", metavar="HAND", help=about)
    for flag, (metavar, about) in POSITION_FLAGS.items():
        advise.add_argument(f"--{flag}", action="append", default=[], metavar=metavar, help=about)


def _add_stats(commands: flags.Subcommands) -> None:
    stats = flags.add_command(
        commands,
        "stats",
        "console.mahjong.study.stats:run",
        "sum up one player's games, and what their mistakes cost",
        "quarterdeck mahjong stats logs/ --player Haru",
        timeout=None,
    )
    stats.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="logs, or folders")
    stats.add_argument("--player", required=True, metavar="NAME", help="as the logs have it")


def _add_players(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--players", type=flags.number(int, 3, 4), default=default, metavar="N", help=PLAYERS_HELP
    )


def _add_arena(commands: flags.Subcommands) -> None:
    arena = flags.add_command(
        commands,
        "arena",
        "console.mahjong.arena.headless:run",
        "play a series between AIs and bots, with no server",
        "quarterdeck mahjong arena --player 0=simple --games 40 --seed 1\n"
        "quarterdeck mahjong arena --player '0=mjai:python my_bot.py' --games 300 --save logs",
        timeout=None,
    )
    flags.add_timeout(arena)
    why = "is a bot's time to answer, so it goes with --player SEAT=mjai:COMMAND or mortal:COMMAND"
    flags.only_if(arena, "--timeout", lambda args: ":" in "".join(args.player), why)
    arena.add_argument(
        "--player",
        action="append",
        default=[],
        metavar="SEAT=WHO",
        help="ai (the default), simple, mjai:COMMAND or mortal:COMMAND; may be repeated",
    )
    arena.add_argument(
        "--games",
        type=flags.number(int, 1),
        required=True,
        metavar="N",
        help="how many hanchan; each four have the same walls, with the seats rotated",
    )
    flags.add_seed(arena, "choose the walls")
    arena.add_argument(
        "--save", type=Path, metavar="FOLDER", help="write each game's MJAI log here"
    )
    arena.add_argument(
        "--jobs",
        type=flags.number(int, 1, 256),
        metavar="N",
        help="games at once (default: one a core)",
    )


def add_tap_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_tap_target(parser, "mahjong")
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let a web page that is not on loopback in; repeats",
    )


def make_tap(args: argparse.Namespace, journal: "Journal") -> "Tap":
    from console.tap.web import WebTap
    from console.wire.address import parse_url

    url = parse_url(args.to or str(DEFAULT_PORT), DEFAULT_PORT)
    return WebTap(journal, "mahjong", url, args.timeout, args.allow_origin)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    flags.add_sandbox_flags(parser, "console.mahjong.sandbox.server:run", DEFAULT_PORT)
    _add_players(parser, 4)
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="also serve web pages from here, such as https://table.example, or * for all; "
        "may be repeated (default: only pages served from loopback)",
    )


def add_resend_flags(parser: argparse.ArgumentParser) -> None:
    about = "send this with each request, as in place of a masked one; repeats"
    parser.add_argument("--header", action="append", type=_header, metavar="NAME:VALUE", help=about)


def _header(text: str) -> tuple[str, str]:
    name, _, value = text.partition(":")
    if not (name.replace("-", "_").isidentifier() and value.isascii() and value.isprintable()):
        raise argparse.ArgumentTypeError("a header is NAME:VALUE, in ASCII")
    return name, value.strip()
