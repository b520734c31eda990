"""The flags of `serve`, `resend` and `diff`."""

import argparse
from pathlib import Path

from console.headless import flags
from console.systems import SYSTEMS, System

RUN = "console.reenact."


def add_commands(commands: flags.Subcommands) -> None:
    for name, summary, example, add_flags in (
        (
            "serve",
            "play a recording's server to any client",
            "quarterdeck serve game.jsonl zappy --port 4242\n"
            "quarterdeck mythril run smoke.json --game 'quarterdeck serve run.jsonl mythril'",
            _add_serve_flags,
        ),
        (
            "resend",
            "play a recording's clients to a live server, and compare the replies",
            "quarterdeck resend game.jsonl zappy --to localhost:4242",
            _add_resend_flags,
        ),
    ):
        parser = flags.add_parser(commands, name, summary, example)
        parser.usage = f"quarterdeck {name} FILE SYSTEM [options]"
        systems = flags.subcommands(parser)
        for system in SYSTEMS.values():
            own = flags.add_command(systems, system.name, f"{RUN}{name}:{name}", summary, "")
            own.usage = f"quarterdeck {name} FILE {system.name} [options]"
            own.set_defaults(system=system.name)
            own.add_argument("file", type=Path, metavar="FILE", help="a recording")
            add_flags(own, system)
    _add_diff(commands)


def _add_serve_flags(parser: argparse.ArgumentParser, system: System) -> None:
    add = parser.add_argument
    parser.set_defaults(serves=lambda args: not args.once)
    add("--host", default="127.0.0.1", help="listen here (default: %(default)s)")
    add("-p", "--port", type=flags.port, default=0, help="default: a free port")
    add("--once", action="store_true", help="end after the last link; 0 if each was followed")
    about = "send what the server sent unasked N times as fast as then (default: at once)"
    add("--speed", type=flags.number(float, 0.01, 10_000), metavar="N", help=about)
    about = "stdio serves the first link to the program that started this one"
    add("--transport", choices=("tcp", "stdio"), default="tcp", help=about)
    about = "let a web page that is not on loopback in; repeats"
    add("--allow-origin", action="append", metavar="ORIGIN", help=about)
    why = "does not go with --transport stdio"
    names = "--host --port --allow-origin --json"
    flags.only_if(parser, names, lambda args: args.transport == "tcp", why)


def _add_resend_flags(parser: argparse.ArgumentParser, system: System) -> None:
    add = parser.add_argument
    add("--to", required=True, metavar="ADDRESS", help="the live server")
    flags.use_option(parser, system.options[0].name, "to")
    flags.add_profile_flags(parser)
    flags.add_junit(parser)
    parser.set_defaults(header=None)
    if add_own := getattr(system.cli, "add_resend_flags", None):
        add_own(parser)


def _add_diff(commands: flags.Subcommands) -> None:
    diff = flags.add_command(
        commands,
        "diff",
        f"{RUN}diff:diff",
        "compare what two recordings say",
        "quarterdeck diff before.jsonl after.jsonl --ignore Inventory",
        timeout=None,
    )
    diff.set_defaults(screen="diff")
    diff.add_argument("a", type=Path, metavar="A", help="a recording")
    diff.add_argument("b", type=Path, metavar="B", help="another")
    about = "compare only the exchanges with a frame that matches"
    diff.add_argument("--filter", default="", metavar="EXPR", help=about)
    about = "leave out the frames that match; repeats"
    diff.add_argument("--ignore", action="append", metavar="FILTER", help=about)
    flags.add_junit(diff)
