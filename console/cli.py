"""The command line. It gathers each system's commands and imports no Textual by itself."""

import argparse
import contextlib
import os
import sys
from collections.abc import Sequence
from typing import Any

from console.discovery import load_plugins
from console.errors import QuarterdeckError, UsageError
from console.headless import flags
from console.headless.output_flags import claim_outputs, clear_reports
from console.headless.own_commands import add_own_commands, add_screen_flags
from console.headless.parser import Parser, Unparsed, refuse_idle, refuse_unknown, typed_flags
from console.headless.profile_flags import fill_in
from console.platforms import native
from console.systems import SYSTEMS
from widgets.safe import safe_lines

_BY_SYSTEM = ("tap", "serve", "resend")
EXAMPLES = """\
examples:
  quarterdeck                                      play each system on its sandbox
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


class _Parser(Parser):
    def print_help(self, file: object = None) -> None:
        _print(self.format_help())


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        _print(f"quarterdeck {version('quarterdeck')}\n")
        parser.exit()


def _complain(text: str) -> None:
    with contextlib.suppress(OSError):
        native.write(2, f"quarterdeck: {safe_lines(text)}\n".encode(errors="backslashreplace"))


def _add_console_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    add_screen_flags(parser)
    flags.add_profile_flags(parser)
    flags.add_seed(parser, "make the sandboxes repeatable")
    flags.add_link_flags(parser)
    for system in SYSTEMS.values():
        flags.add_options(parser.add_argument_group(f"{system.title} tab"), system.options)
    parser.set_defaults(screen="console", json=False, filter="")
    unset = ("run", "shell", "record", "export", "size", "speed", "seed")
    parser.set_defaults(**dict.fromkeys((*unset, "tab", "theme", "config", "profile")))


def build_parser() -> Parser:
    parser: Parser = _Parser(
        prog="quarterdeck",
        usage="quarterdeck [options]\n       quarterdeck COMMAND ...",
        description="A terminal console for Zappy, playerbots, Mythril and riichi mahjong.\n"
        "With no command it opens the console; a tab with no address runs on its sandbox.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_console_flags(parser)
    commands = flags.subcommands(parser, required=False)
    sandbox = flags.add_parser(
        commands, "sandbox", "run a stand-alone sandbox server", "quarterdeck sandbox zappy -p 4242"
    )
    sandboxes = flags.subcommands(sandbox, "system")
    for system in SYSTEMS.values():
        own = flags.add_parser(commands, system.name, system.summary)
        system.cli.add_commands(own, commands)
        served = flags.add_parser(sandboxes, system.name, f"run the {system.title} sandbox")
        system.cli.add_sandbox(served)
    add_own_commands(commands)
    return parser


def _parse_without_commands(words: Sequence[str]) -> argparse.Namespace | None:
    """The flags of a plain start, whose first frame need not wait for every command's parser."""
    if words and not words[0].startswith("--"):
        return None
    parser = Parser(add_help=False, allow_abbrev=False)
    _add_console_flags(parser)
    try:
        args, others = parser.parse_known_args(words)
    except Unparsed:
        return None
    return None if others else args


def _load_plugins() -> None:
    for problem in load_plugins().problems:
        _complain(f"warning: {problem}")


def _parse_with_commands(words: list[str]) -> tuple[Parser, argparse.Namespace, list[str]]:
    """The parser, the arguments and the words left over. Only help or a miss loads plug-ins."""
    if not {"-h", "--help"} & set(words):
        with contextlib.suppress(Unparsed):
            root = build_parser()
            args, others = root.parse_known_args(_system_first(words))
            if not others:
                return root, args, others
    _load_plugins()
    root = build_parser()
    return root, *root.parse_known_args(_system_first(words))


def _system_first(words: list[str]) -> list[str]:
    """A recording, and flags, may stand between these commands and their system."""
    named = [at for at, word in enumerate(words) if word in SYSTEMS and words[at - 1] != "--tab"]
    command = next((at for at, word in enumerate(words) if word in _BY_SYSTEM), None)
    if command is None or not named or named[0] < command:
        return words
    at = named[0]
    return [*words[: command + 1], words[at], *words[command + 1 : at], *words[at + 1 :]]


def _parse_command(words: list[str]) -> argparse.Namespace:
    """A command's arguments, with all that was typed honoured and the profile filled in."""
    root, args, others = _parse_with_commands(words)
    try:
        refuse_unknown(root, args.parser, others)
        if args.parser is not root:
            typed = typed_flags(root, args.parser)
            fill_in(args)
            refuse_idle(args, typed)
    except (UsageError, Unparsed):
        clear_reports(args)
        raise
    return args


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Raises `UsageError`, or for words that cannot be read exits as argparse does."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parse_without_commands(words) or _parse_command(words)
    except Unparsed as error:
        parser, message = error.parser, str(error)
        # The usage line alone does not say which commands there are.
        lists = message.endswith(("required: COMMAND", "required: SYSTEM"))
        usage = parser.format_help() + "\n" if lists else parser.format_usage()
        parser.exit(2, f"{usage}{parser.prog}: error: {safe_lines(message)}\n")
    vars(args).setdefault("timeout", args.usual_timeout)
    # Taken out at once, so that no child inherits it.
    args.password = os.environ.pop("QUARTERDECK_PASSWORD", "")
    return args


def _needs_no_screen(args: argparse.Namespace) -> bool:
    """A command that judges prints its verdict where there is no terminal, as in CI."""
    if args.screen == "diff" and not args.junit:
        return not (native.is_terminal(sys.stdin) and native.is_terminal(sys.stdout))
    return bool(args.screen == "diff" or getattr(args, "fail_on", None) is not None)


def _dispatch(args: argparse.Namespace) -> int:
    claim_outputs(args)
    if args.shell:
        import shtab

        _load_plugins()
        _print(shtab.complete(build_parser(), args.shell) + "\n")
        return 0
    if args.screen and not args.json and not _needs_no_screen(args):
        from console.shell.launch import open_console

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
        from console import internal_errors

        why, status = internal_errors.report(error), internal_errors.InternalError.exit_status
    _complain(why)
    return status
