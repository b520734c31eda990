"""The flags of the playerbots commands."""

import argparse
from pathlib import Path

from console import cli_flags

RUN = "console.playerbots.headless:"


def add_commands(parser: argparse.ArgumentParser, top_level: cli_flags.Subcommands) -> None:
    commands = cli_flags.subcommands(parser)
    send = cli_flags.add_command(
        commands,
        "send",
        RUN + "send",
        "send raw requests and print their replies",
        "quarterdeck playerbots send 8888 hp,Xiara budget,Xiara cmd,Xiara,Deity,follow",
    )
    status = cli_flags.add_command(
        commands,
        "status",
        RUN + "status",
        "print the server's saved roster, or the bots named",
        "quarterdeck playerbots status 8888 --bot Xiara --bot Oddny --problems",
    )
    order = cli_flags.add_command(
        commands,
        "order",
        RUN + "order",
        "give an order to bots and print its fate",
        "quarterdeck playerbots order 8888 --master Deity --bot Xiara --confirm attack\n"
        "quarterdeck playerbots order 8888 --group healers 'co +cure -aoe'",
    )
    for each in (send, status, order):
        each.add_argument("address", metavar="ADDRESS", help="host:port")
    send.add_argument("requests", nargs="+", metavar="REQUEST", help="such as hp,Xiara")
    for each in (status, order):
        add = each.add_argument
        add("--master", default="", metavar="NAME", help="default: the saved roster's")
        add("--bot", action="append", default=[], metavar="NAME", help="a bot; repeats")
        add("--group", action="append", default=[], metavar="NAME", help="a saved group; repeats")
        add("--bots-from", type=Path, metavar="FILE", help="a file of names")
        add(
            "--poll-budget",
            type=cli_flags.number(int, 1),
            default=50,
            metavar="N",
            help="queries a second (default: %(default)s)",
        )
    status.add_argument(
        "--problems",
        action="store_true",
        help="watch for a few seconds, print the bots in trouble, and exit 1 if there are any",
    )
    order.add_argument("order", metavar="ORDER", help="such as follow, or 'co +dps -tank'")
    order.add_argument("--confirm", action="store_true", help="wait up to 10 s for the effect")
    order.add_argument("--yes", action="store_true", help="send a destructive order unasked")
    for each in (send, order):
        each.add_argument(
            "--read-only",
            action="store_true",
            dest="option:read-only",
            default=argparse.SUPPRESS,
            help="refuse to give any order",
        )


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    cli_flags.add_sandbox_flags(parser, "console.playerbots.sandbox.server:serve", 8888)
    parser.add_argument(
        "--bots",
        type=cli_flags.number(int, 1, 20_000),
        default=10,
        metavar="N",
        help="how many bots, with the GUIDs 1 to N (default: %(default)s)",
    )
    parser.add_argument("--stock", action="store_true", help="be read-only and take only GUIDs")
