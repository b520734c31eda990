"""Flags that the headless commands share. Cheap to import: every start of the program does."""

import argparse
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from console.grammar import capitalised
from console.headless.output_flags import add_output
from console.headless.parser import OPTION, Condition
from console.output_files import JUNIT
from console.tab_options import Option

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


def subcommands(
    parser: argparse.ArgumentParser, noun: str = "command", *, required: bool = True
) -> Subcommands:
    return parser.add_subparsers(
        title=f"{noun}s", metavar=noun.upper(), required=required, prog=parser.prog
    )


def add_command(
    commands: Subcommands,
    name: str,
    run: str,
    summary: str,
    example: str,
    timeout: float | None = TIMEOUT_SECONDS,
) -> argparse.ArgumentParser:
    """Add a headless command, with `--json`, `--timeout` and `--record`.

    One that has no link gives None as its `timeout`, and gets only `--json`.
    `run` is the dotted name, `module:function`, of an
    `async def (args: Namespace, session: console.headless.session.Session) -> int`.
    """
    parser = add_parser(commands, name, summary, example)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    if timeout:
        add_link_flags(parser, timeout)
    parser.set_defaults(run=run)
    return parser


def add_link_flags(parser: argparse.ArgumentParser, timeout: float = TIMEOUT_SECONDS) -> None:
    """`--timeout` and `--record`. With no defaults here, they may also precede a subcommand."""
    add_timeout(parser, timeout)
    add_record(parser)


def add_timeout(parser: argparse.ArgumentParser, timeout: float = TIMEOUT_SECONDS) -> None:
    parser.add_argument(
        "--timeout",
        type=number(float, 0.001),
        default=argparse.SUPPRESS,
        metavar="SECONDS",
        help=f"how long to wait for one reply (default: {timeout:g})",
    )
    parser.set_defaults(usual_timeout=timeout)


def add_record(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "--record", default=argparse.SUPPRESS, help="record to this new file")


def only_if(
    parser: argparse.ArgumentParser,
    flags: str,
    holds: Callable[[argparse.Namespace], object],
    otherwise: str,
) -> None:
    """Refuse each of `flags`, if it is typed, unless `holds`. `otherwise` follows its name."""
    condition = Condition(tuple(flags.split()), holds, otherwise)
    parser.set_defaults(conditions=(*(parser.get_default("conditions") or ()), condition))


def add_config(parser: argparse.ArgumentParser) -> None:
    about = "use this settings file"
    parser.add_argument(
        "--config", type=Path, default=argparse.SUPPRESS, metavar="FILE", help=about
    )


def add_profile_flags(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    about = "use this profile of the settings"
    parser.add_argument("--profile", default=argparse.SUPPRESS, metavar="NAME", help=about)


def use_option(parser: argparse.ArgumentParser, name: str, dest: str) -> None:
    """Let the tab's option `name`, before the command or in the profile, fill in `dest`."""
    parser.set_defaults(settings={**(parser.get_default("settings") or {}), name: dest})


def add_options(parser: argparse._ActionsContainer, options: Iterable[Option]) -> None:
    """Add a tab's options as flags. Each may also stand before the command, or in the profile."""
    for option in options:
        kinds: dict[str, dict[str, Any]] = {
            "text": {"choices": option.choices or None},
            "list": {"action": "append"},
            "int": {"type": number(int, 1 if option.default else 0)},
            "float": {"type": number(float, 0.001 if option.default else 0)},
        }
        details: dict[str, Any] = {"action": "store_true"}
        if option.kind != "switch":
            details = {"metavar": option.metavar, **kinds[option.kind]}
        parser.add_argument(
            f"--{option.name}",
            dest=OPTION + option.name,
            default=argparse.SUPPRESS,
            help=option.help,
            **details,
        )


def add_address(
    parser: argparse.ArgumentParser,
    option: str,
    about: str = "the server, as host:port",
    dest: str = "address",
) -> None:
    """Add the first word, an address. It may be left to the tab's `option` in the profile."""
    about += " (default: the profile's)"
    # With `nargs="?"`, argparse would take an address before a flag for the word after it.
    parser.add_argument(dest, metavar=f"[{dest.upper()}]", help=about).required = False
    parser.set_defaults(address_dest=dest)
    use_option(parser, option, dest)
    add_profile_flags(parser)


def add_request(
    parser: argparse.ArgumentParser, dest: str, starts: Callable[[str], object], **details: Any
) -> None:
    """Add what follows the address. A first word that `starts` it is not taken for a host."""
    parser.add_argument(dest, **details).required = False
    parser.set_defaults(starts_request=starts)


def add_tap(commands: Subcommands, name: str, title: str) -> argparse.ArgumentParser:
    """Add a system's tap, with the flags that every tap has."""
    tap = add_command(
        commands, name, "console.history.headless:tap", f"sit between a client and {title}", ""
    )
    tap.set_defaults(serves=True, screen="tap", beside=None)
    tap.add_argument(
        "--listen",
        default="0",
        metavar="PORT",
        help="a port on 127.0.0.1, or host:port (default: a free port)",
    )
    tap.add_argument(
        "--fault",
        action="append",
        metavar="'KIND FILTER'",
        help="spoil what matches: delay=200ms, split, drop, repeat or cut; repeats",
    )
    tap.add_argument("--filter", default="", metavar="EXPR", help="only matching frames")
    add_profile_flags(tap)
    return tap


def add_tap_target(parser: argparse.ArgumentParser, option: str) -> None:
    about = "the server (default: the profile's, or else its usual port here)"
    parser.add_argument("--to", metavar="ADDRESS", help=about)
    use_option(parser, option, "to")


def add_seed(parser: argparse.ArgumentParser, about: str) -> None:
    """`--seed`. With no default here, it may also precede a subcommand."""
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS, metavar="N", help=about)


def add_junit(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "--junit", JUNIT, help="also write the results as JUnit XML")


def add_parser(
    commands: Subcommands, name: str, summary: str, example: str = ""
) -> argparse.ArgumentParser:
    examples = "".join(f"\n  {line}" for line in example.splitlines())
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{capitalised(summary)}.",
        epilog=f"examples:{examples}" if examples else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(screen=None)
    return parser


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
    parser.set_defaults(run=run, serves=True)
