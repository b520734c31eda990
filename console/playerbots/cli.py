"""The flags of the playerbots commands."""

import argparse
from functools import partial
from pathlib import Path

from console.headless import flags
from console.playerbots.options import DEFAULT_PORT, OPTIONS

RUN = "console.playerbots."
LOGIN = "--account quarterdeck"
REMEDIES = ("revive", "unstuck", "refresh", "teleport")


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)

    def add(name: str, run: str, summary: str, *examples: str) -> argparse.ArgumentParser:
        lines = "\n".join(f"quarterdeck playerbots {name} 8888 {each}" for each in examples)
        command = flags.add_command(commands, name, RUN + run, summary, lines)
        flags.add_address(command, "playerbots", "the command port, as host:port")
        flags.add_options(command, (option for option in OPTIONS if option.name == "read-only"))
        return command

    send = add(
        "send",
        "headless.orders:send",
        "send raw requests and print their replies",
        "hp,Xiara budget,Xiara cmd,Xiara,Deity,follow",
    )
    listing = add(
        "list", "headless.orders:list_bots", "list the server's bots", f"--soap 7878 {LOGIN}"
    )
    status = add(
        "status",
        "headless.status:status",
        "print the bots named, or else the saved roster and those that SOAP lists",
        "--bot Xiara --bot Oddny --problems",
    )
    order = add(
        "order",
        "headless.orders:order",
        "give an order to bots and print its fate",
        f"--realm 3724 {LOGIN} --character Deity --bot Xiara --confirm stay",
        "--master Deity --group healers 'co +cure -aoe'",
    )
    remedy = add(
        "remedy",
        "headless.orders:remedy",
        "revive, free, refresh or teleport bots, and print the fate",
        f"--soap 7878 {LOGIN} --bot Oddny --confirm revive",
        f"--soap 7878 {LOGIN} --bot Oddny teleport Dalaran",
    )
    doctor = add(
        "doctor",
        "headless.doctor:doctor",
        "say which routes answer, and the setting for each that does not",
        f"--soap 7878 --realm 3724 {LOGIN} --character Deity",
    )
    flags.add_request(
        send,
        "requests",
        lambda word: "," in word,
        nargs="+",
        metavar="REQUEST",
        help="such as hp,Xiara",
    )
    listing.set_defaults(lists=True)
    for each in (status, order, remedy):
        _add_bot_flags(each)
    status.add_argument(
        "--problems",
        action="store_true",
        help="watch suspects for up to 30 s, print the bots in trouble, and exit 1 if any are",
    )
    status.add_argument(
        "--watch",
        type=flags.number(float, 4, 3600),
        default=4,
        metavar="SECONDS",
        help="with --problems, the time between the two looks at every bot (default: %(default)s)",
    )
    flags.add_request(
        order,
        "order",
        lambda word: " " in word,
        metavar="ORDER",
        help="such as follow, or 'co +dps -tank'",
    )
    flags.only_if(status, "--watch", lambda args: args.problems, "goes with --problems")
    flags.add_request(
        remedy, "remedy", REMEDIES.__contains__, metavar="REMEDY", help=", ".join(REMEDIES)
    )
    remedy.add_argument("place", nargs="?", default="", metavar="PLACE", help="for teleport")
    for each in (order, remedy):
        each.add_argument("--confirm", action="store_true", help="wait up to 30 s for the effect")
        each.add_argument("--yes", action="store_true", help="send what is destructive unasked")
    for each in (listing, status, order, remedy, doctor):
        _add_routes(each, chat=each is not listing)


def _add_bot_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--master", default="", metavar="NAME", help="default: the saved roster's")
    flags.use_option(parser, "master", "master")
    flags.use_option(parser, "poll-budget", "poll_budget")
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


def _add_routes(parser: argparse.ArgumentParser, *, chat: bool) -> None:
    names = ["soap", "allow-plain-soap", "account", "bot-accounts"]
    names += ["realm", "character"] if chat else []
    flags.add_options(parser, (option for option in OPTIONS if option.name in names))
    for own, routes in (
        ("--bot-accounts --allow-plain-soap", ("soap",)),
        ("--character", ("realm",)),
        ("--account", ("soap", "realm") if chat else ("soap",)),
    ):
        why = f"goes with {' or '.join(f'--{route}' for route in routes)}"
        flags.only_if(parser, own, partial(_has_any, routes), why)


def _has_any(routes: tuple[str, ...], args: argparse.Namespace) -> bool:
    return any(getattr(args, f"option:{route}", "") for route in routes)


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


def add_resend_flags(parser: argparse.ArgumentParser) -> None:
    names = ("read-only", "soap", "allow-plain-soap", "account")
    flags.add_options(parser, (option for option in OPTIONS if option.name in names))
    why = "goes with --soap"
    flags.only_if(parser, "--account --allow-plain-soap", partial(_has_any, ("soap",)), why)
    parser.add_argument("--yes", action="store_true", help="send destructive orders too")
