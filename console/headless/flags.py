"""Flags that the headless commands share. Cheap to import: every start of the program does."""

import argparse
import math
from collections.abc import Callable
from typing import TypeAlias, TypeVar

from console.grammar import capitalised
from console.headless.output_flags import add_output
from console.output_files import JUNIT

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Number = TypeVar("Number", int, float)
TIMEOUT_SECONDS = 10.0


def number(kind: type[Number], low: float, high: float = math.inf) -> Callable[[str], Number]:
    """An argument type for a finite number within bounds."""

    def read(text: str) -> Number:
        try:
            value = kind(text)
        except ValueError:
            pass
        else:
            if low <= value <= high and value != math.inf:
                return value
        noun = "a whole number" if kind is int else "a number"
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise argparse.ArgumentTypeError(f"{text!r} is not {noun} {bounds}")

    return read


port = number(int, 0, 65535)


def subcommands(parser: argparse.ArgumentParser) -> Subcommands:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_command(
    commands: Subcommands,
    name: str,
    run: str,
    summary: str,
    example: str,
    timeout: float = TIMEOUT_SECONDS,
) -> argparse.ArgumentParser:
    """Add a headless command, with `--json`, `--timeout` and `--record`.

    `run` is the dotted name, `module:function`, of an
    `async def (args: Namespace, session: console.headless.session.Session) -> int`.
    """
    parser = add_parser(commands, name, summary, example)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    add_link_flags(parser, timeout)
    parser.set_defaults(run=run)
    return parser


def add_link_flags(parser: argparse.ArgumentParser, timeout: float = TIMEOUT_SECONDS) -> None:
    """`--timeout` and `--record`. With no defaults here, they may also precede a subcommand."""
    parser.add_argument(
        "--timeout",
        type=number(float, 0.001),
        default=argparse.SUPPRESS,
        metavar="SECONDS",
        help=f"how long to wait for one reply (default: {timeout:g})",
    )
    add_output(parser, "--record", default=argparse.SUPPRESS, help="record to this new file")
    parser.set_defaults(usual_timeout=timeout)


def add_seed(parser: argparse.ArgumentParser, about: str) -> None:
    """`--seed`. With no default here, it may also precede a subcommand."""
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS, metavar="N", help=about)


def add_junit(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "--junit", JUNIT, help="also write the results as JUnit XML")


def add_parser(
    commands: Subcommands, name: str, summary: str, example: str = ""
) -> argparse.ArgumentParser:
    examples = "".join(f"\n  {line}" for line in example.splitlines())
    return commands.add_parser(
        name,
        help=summary,
        description=f"{capitalised(summary)}.",
        epilog=f"examples:{examples}" if examples else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_sandbox_flags(parser: argparse.ArgumentParser, run: str, default_port: int) -> None:
    """Give a sandbox `--host`, `-p`/`--port`, `--seed` and the console's own `--supervised`.

    `run` is as in `add_command`; it serves until it is cancelled.
    """
    parser.add_argument("--host", default="127.0.0.1", help="listen here (default: %(default)s)")
    parser.add_argument(
        "-p",
        "--port",
        type=port,
        default=default_port,
        help="0 picks a free port (default: %(default)s)",
    )
    add_seed(parser, "make the game repeatable")
    parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)
    parser.set_defaults(run=run, json=False, record=None, serves=True)
