"""The flags of the playerbots commands."""

import argparse
from pathlib import Path

from console.headless import flags
from console.playerbots.options import DEFAULT_PORT, ROUTE_OPTIONS

RUN = "console.playerbots."
LOGIN = "--account quarterdeck"


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)

    def add(name: str, run: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        lines = "\n".join(f"quarterdeck playerbots {name} 8888 {each}" for each in examples)
        command = flags.add_command(commands, name, RUN + run, summary, lines)
        command.add_argument("address", metavar="ADDRESS", help="the command port, as host:port")
        return command

    send = add(
        "send",
        "headless:send",
        "send raw requests and print their replies",
        "hp,Xiara budget,Xiara cmd,Xiara,Deity,follow",
    )
    listing = add("list", "headless:list_bots", "list the server's bots", f"--soap 7878 {LOGIN}")
    status = add(
        "status",
        "status:status",
        "print the bots named, or else the saved roster and those that SOAP lists",
        "--bot Xiara --bot Oddny --problems",
    )
    order = add(
        "order",
        "headless:order",
        "give an order to bots and print its fate",
        f"--realm 3724 {LOGIN} --character Deity --bot Xiara --confirm stay",
        "--master Deity --group healers 'co +cure -aoe'",
    )
    remedy = add(
        "remedy",
        "headless:remedy",
        "revive, free, refresh or teleport bots, and print the fate",
        f"--soap 7878 {LOGIN} --bot Oddny --confirm revive",
        f"--soap 7878 {LOGIN} --bot Oddny teleport Dalaran",
    )
    doctor = add(
        "doctor",
        "doctor:doctor",
        "say which routes answer, and the setting for each that does not",
        f"--soap 7878 --realm 3724 {LOGIN} --character Deity",
    )
    send.add_argument("requests", nargs="+", metavar="REQUEST", help="such as hp,Xiara")
    listing.set_defaults(lists=True)
    for each in (status, order, remedy):
        _add_bot_flags(each)
    status.add_argument(
        "--problems",
        action="store_true",
        help="watch for a few seconds, print the bots in trouble, and exit 1 if there are any",
    )
    status.add_argument(
        "--watch",
        type=flags.number(float, 4, 3600),
        default=4,
        metavar="SECONDS",
        help="with --problems, the time between the two looks (default: %(default)s)",
    )
    order.add_argument("order", metavar="ORDER", help="such as follow, or 'co +dps -tank'")
    order.add_argument("--yes", action="store_true", help="send a destructive order unasked")
    remedy.add_argument("remedy", choices=("revive", "unstuck", "refresh", "teleport"))
    remedy.add_argument("place", nargs="?", default="", metavar="PLACE", help="for teleport")
    for each in (order, remedy):
        each.add_argument("--confirm", action="store_true", help="wait up to 10 s for the effect")
    for each in (send, listing, status, order, remedy, doctor):
        _add_shared_flags(each, routes=each is not send)


def _add_bot_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--master", default="", metavar="NAME", help="default: the saved roster's")
    add("--bot", action="append", default=[], metavar="NAME", help="a bot; repeats")
    add("--group", action="append", default=[], metavar="NAME", help="a saved group; repeats")
    add("--bots-from", type=Path, metavar="FILE", help="a file of names")
    add(
        "--poll-budget",
        type=flags.number(int, 1),
        default=50,
        metavar="N",
        help="queries a second (default: %(default)s)",
    )


def _add_shared_flags(parser: argparse.ArgumentParser, routes: bool) -> None:
    """The console's own flags, which may also stand before the command."""
    add, unset = parser.add_argument, argparse.SUPPRESS
    for name, metavar, about, *_ in ROUTE_OPTIONS if routes else ():
        add(f"--{name}", dest=f"option:{name}", default=unset, metavar=metavar, help=about)
    about = "refuse to give any order"
    add("--read-only", action="store_true", dest="option:read-only", default=unset, help=about)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    flags.add_sandbox_flags(parser, RUN + "sandbox.server:serve", DEFAULT_PORT)
    parser.add_argument(
        "--bots",
        type=flags.number(int, 1, 20_000),
        default=10,
        metavar="N",
        help="how many bots, with the GUIDs 1 to N (default: %(default)s)",
    )
    parser.add_argument("--stock", action="store_true", help="be read-only and take only GUIDs")
    for route, what in (("soap", "SOAP"), ("realm", "a realm with the character Deity")):
        parser.add_argument(
            f"--{route}-port",
            type=flags.port,
            metavar="PORT",
            help=f"also serve {what}, for the account admin with the password admin",
        )
