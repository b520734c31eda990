"""The command line. It gathers each system's commands and imports no Textual by itself."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from console.errors import QuarterdeckError, UsageError
from console.headless import flags
from console.headless.output_flags import add_output, claim_outputs
from console.platforms import native
from console.systems import SYSTEMS
from console.tab_options import Option
from widgets.safe import safe_lines

EXAMPLES = """\
examples:
  quarterdeck                                      play all four systems on their sandboxes
  quarterdeck demo                                 watch a captioned tour
  quarterdeck --zappy localhost:4242 --team red    play on a real server
  quarterdeck zappy send 4242 --team red Look      send one command, with no screen
  quarterdeck replay                               open a recent recording

exit status: 0 done, 1 a step or check failed, 2 bad usage or a bad file, 3 no connection"""


def _print(text: str) -> None:
    """Print the whole output of a command that only prints. Its reader may leave early."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python's last flush must not complain too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not native.is_reader_gone(error):
            raise UsageError(f"cannot write the output: {error.strerror}") from None


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        _print(self.format_help())

    def error(self, message: str) -> NoReturn:
        if message.endswith("required: COMMAND"):
            # The usage line alone does not say which commands there are.
            self.exit(2, f"{self.format_help()}\n{self.prog}: error: {message}\n")
        super().error(message)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        _print(f"quarterdeck {version('quarterdeck')}\n")
        parser.exit()


def _add_option(group: argparse._ArgumentGroup, option: Option) -> None:
    kinds: dict[str, dict[str, Any]] = {
        "text": {"choices": option.choices or None},
        "list": {"action": "append"},
        "int": {"type": flags.number(int, 0)},
        "float": {"type": flags.number(float, 0)},
    }
    # The prefix keeps these apart from a subcommand's flags of the same name.
    names: dict[str, Any] = {"dest": f"option:{option.name}", "help": option.help}
    if option.kind == "switch":
        group.add_argument(f"--{option.name}", action="store_true", default=None, **names)
    else:
        group.add_argument(
            f"--{option.name}", metavar=option.metavar, **names, **kinds[option.kind]
        )


def _add_screen_flags(parser: argparse.ArgumentParser, default: object = None) -> None:
    add = parser.add_argument
    add("--tab", choices=[*SYSTEMS, "wire"], default=default, help="the tab to open first")
    add("--config", type=Path, default=default, metavar="FILE", help="use this settings file")
    add("--profile", default=default, metavar="NAME", help="use this profile of the settings")
    add("--theme", default=default, metavar="NAME", help="a theme's name, or a theme file")


def _size(text: str) -> tuple[int, int]:
    columns, _, rows = text.lower().partition("x")
    return flags.number(int, 80, 400)(columns), flags.number(int, 24, 200)(rows)


def _add_own_commands(commands: flags.Subcommands) -> None:
    replay = flags.add_command(
        commands,
        "replay",
        "console.history.headless:replay",
        "open a recording, or print its frames",
        "quarterdeck replay\nquarterdeck replay game.jsonl --json --filter 'system:zappy error'\n"
        "quarterdeck replay game.jsonl --export game.cast --tab zappy --speed 4",
    )
    replay.set_defaults(lists=True)
    replay.add_argument("file", nargs="?", type=Path, metavar="FILE", help="default: choose one")
    replay.add_argument("--follow", action="store_true", help="keep reading as the file grows")
    replay.add_argument(
        "--speed",
        type=flags.number(float, 0.01, 10_000),
        metavar="N",
        help="with --export: play N times as fast",
    )
    tap = flags.add_command(
        commands,
        "tap",
        "console.history.headless:tap",
        "sit between a client and its server, and show what they say",
        "quarterdeck tap zappy --listen 4243 --to localhost:4242 --fault 'drop dir:rx Current'\n"
        "quarterdeck tap mahjong --listen 8001 --to http://localhost:8000\n"
        "quarterdeck tap mythril --listen 5555 --game ./Mythril",
    )
    tap.set_defaults(serves=True)
    tap.add_argument("system", choices=list(SYSTEMS))
    tap.add_argument(
        "--listen",
        default="0",
        metavar="PORT",
        help="a port on 127.0.0.1, or host:port (default: a free port)",
    )
    tap.add_argument("--to", metavar="ADDRESS", help="the server (default: its usual port here)")
    tap.add_argument(
        "--fault",
        action="append",
        metavar="'KIND FILTER'",
        help="spoil what matches: delay=200ms, split, drop, repeat or cut; repeats",
    )
    tap.add_argument("--game", metavar="COMMAND", help="Mythril: the game (default: the sandbox)")
    tap.add_argument("--game-dir", metavar="DIR", help="Mythril: the game's working directory")
    tap.add_argument(
        "--allow-origin",
        action="append",
        metavar="ORIGIN",
        help="mahjong: let a web page that is not on loopback in; repeats",
    )
    tap.add_argument(
        "--graphic",
        action="store_const",
        dest="beside",
        const="console.zappy.spectator_client:watch_beside",
        help="Zappy: also watch as GRAPHIC, to set what each player believes beside the truth",
    )
    demo = flags.add_parser(
        commands,
        "demo",
        "watch a captioned tour",
        "quarterdeck demo\nquarterdeck demo --export demo.cast",
    )
    demo.add_argument("--step", action="store_true", help="wait for Space before each step")
    flags.add_seed(demo, "of the games (default: 1)")
    for parser in (replay, demo):
        add_output(
            parser, "--export", metavar="OUT.cast", help="write an asciicast, with no terminal"
        )
        parser.add_argument(
            "--size", type=_size, metavar="120x36", help="with --export: its columns and rows"
        )
    for parser in (replay, tap):
        parser.add_argument("--filter", default="", metavar="EXPR", help="only matching frames")
    for name, parser in (("replay", replay), ("tap", tap), ("demo", demo)):
        _add_screen_flags(parser, argparse.SUPPRESS)
        parser.set_defaults(screen=name)
    completion = flags.add_parser(
        commands, "completion", "print a shell's completion script", "quarterdeck completion bash"
    )
    completion.add_argument("shell", choices=["bash", "zsh", "tcsh"])


def _add_console_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(screen="console", json=False, run=None, shell=None, filter="", record=None)
    parser.set_defaults(export=None, size=None, speed=None)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    _add_screen_flags(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="make the sandboxes repeatable")
    flags.add_link_flags(parser)
    for system in SYSTEMS.values():
        group = parser.add_argument_group(f"{system.title} tab")
        for option in system.options:
            _add_option(group, option)


def build_parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _Parser(
        prog="quarterdeck",
        usage="quarterdeck [options]\n       quarterdeck COMMAND ...",
        description="A terminal console for Zappy, playerbots, Mythril and riichi mahjong.\n"
        "With no command it opens the console; a tab with no address runs on its sandbox.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_console_flags(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="quarterdeck")
    sandbox = flags.add_parser(
        commands, "sandbox", "run a stand-alone sandbox server", "quarterdeck sandbox zappy -p 4242"
    )
    sandboxes = flags.subcommands(sandbox)
    for system in SYSTEMS.values():
        own = flags.add_parser(commands, system.name, system.summary)
        system.cli.add_commands(own, commands)
        served = flags.add_parser(sandboxes, system.name, f"run the {system.title} sandbox")
        system.cli.add_sandbox(served)
        for each in (own, served):
            each.set_defaults(screen=None)
    _add_own_commands(commands)
    return parser


def _parse_without_commands(words: Sequence[str]) -> argparse.Namespace | None:
    """The flags of a plain start, whose first frame need not wait for every command's parser."""
    if words and not words[0].startswith("--"):
        return None
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _add_console_flags(parser)
    try:
        args, others = parser.parse_known_args(words)
    except argparse.ArgumentError:
        return None
    return None if others else args


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    words = sys.argv[1:] if argv is None else argv
    args = _parse_without_commands(words) or build_parser().parse_args(words)
    vars(args).setdefault("timeout", args.usual_timeout)
    # Taken out at once, so that no child inherits it.
    args.password = os.environ.pop("QUARTERDECK_PASSWORD", "")
    return args


def _dispatch(args: argparse.Namespace) -> int:
    claim_outputs(args)
    if args.shell:
        import shtab

        _print(shtab.complete(build_parser(), args.shell) + "\n")
        return 0
    if args.screen and not args.json:
        from console.launch import open_console

        return open_console(args)
    from console.headless import session

    return session.run(args)


def main(argv: Sequence[str] | None = None) -> int:
    native.prepare_streams()
    try:
        return _dispatch(parse(argv))
    except QuarterdeckError as error:
        why, status = str(error), error.exit_status
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        from console import faults

        why, status = faults.report(error), faults.Fault.exit_status
    with contextlib.suppress(OSError):
        native.write(2, f"quarterdeck: {safe_lines(why)}\n".encode(errors="backslashreplace"))
    return status
