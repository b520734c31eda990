"""The flags of the commands that belong to no one system: replay, tap, demo and completion."""

import argparse
from pathlib import Path

from console.headless import flags
from console.headless.output_flags import add_output
from console.reenact import cli as reenact
from console.systems import SYSTEMS, TITLES

EXPORTS = {".cast": "an asciicast", ".html": "a web page", ".har": "the HTTP as HAR"}
"""What `--export` writes, by the suffix of its file."""
_DISPLAY_FLAGS = ("--tab", "--theme")


def add_screen_flags(parser: argparse.ArgumentParser) -> None:
    add, unset = parser.add_argument, argparse.SUPPRESS
    add("--tab", choices=list(TITLES), default=unset, help="the tab to open first")
    add("--theme", default=unset, metavar="NAME", help="a theme's name, or a theme file")


def add_own_commands(commands: flags.Subcommands) -> None:
    _add_replay(commands)
    _add_taps(commands)
    reenact.add_commands(commands)
    _add_demo(commands)
    completion = flags.add_parser(
        commands, "completion", "print a shell's completion script", "quarterdeck completion bash"
    )
    completion.add_argument("shell", choices=["bash", "zsh", "tcsh"])


def _add_replay(commands: flags.Subcommands) -> None:
    replay = flags.add_command(
        commands,
        "replay",
        "console.history.headless:replay",
        "open a recording, or print its frames",
        "quarterdeck replay\nquarterdeck replay game.jsonl --json --filter 'system:zappy error'\n"
        "quarterdeck replay game.jsonl --export game.cast --tab zappy --speed 4",
        timeout=None,
    )
    replay.set_defaults(lists=lambda args: args.fail_on is None, screen="replay")
    replay.add_argument("file", nargs="?", type=Path, metavar="FILE", help="default: choose one")
    replay.add_argument("--follow", action="store_true", help="keep reading as the file grows")
    replay.add_argument("--filter", default="", metavar="EXPR", help="only matching frames")
    flags.add_record(replay)
    flags.add_profile_flags(replay)
    _add_display_flags(replay)
    _add_export(replay, *EXPORTS)
    _add_fail_on(replay)
    replay.add_argument(
        "--speed",
        type=flags.number(float, 0.01, 10_000),
        metavar="N",
        help="with --export: play N times as fast",
    )
    flags.only_if(
        replay, "--speed", lambda args: _exports(args, ".cast"), "goes with --export of a cast"
    )
    why = "does nothing for that kind of export"
    flags.only_if(replay, "--tab", lambda args: not _exports(args, ".html", ".har"), why)
    flags.only_if(replay, "--size --theme", lambda args: not _exports(args, ".har"), why)
    why = "goes with --json here; in the console, :export saves frames"
    flags.only_if(replay, "--record", lambda args: args.json, why)
    _only_on_screen(replay, "--export", "--config", "--profile")
    flags.only_if(replay, "--export --json --fail-on", lambda args: args.file, "needs a FILE")
    why = "does not go with --export"
    flags.only_if(replay, "--follow --graphics", lambda args: not args.export, why)


def _add_taps(commands: flags.Subcommands) -> None:
    tap = flags.add_parser(
        commands,
        "tap",
        "sit between a client and its server, and show what they say",
        "quarterdeck tap zappy --listen 4243 --to localhost:4242 --fault 'drop dir:rx Current'\n"
        "quarterdeck tap mahjong --listen 8001 --to http://localhost:8000\n"
        "quarterdeck tap mythril --listen 5555 --game ./Mythril",
    )
    taps = flags.subcommands(tap, "system")
    for system in SYSTEMS.values():
        parser = flags.add_tap(taps, system.name, system.title)
        parser.set_defaults(system=system.name)
        system.add_tap_flags(parser)
        _add_fail_on(parser)
        _add_display_flags(parser)


def _add_demo(commands: flags.Subcommands) -> None:
    demo = flags.add_parser(
        commands,
        "demo",
        "watch a captioned tour",
        "quarterdeck demo\nquarterdeck demo --tab mahjong\nquarterdeck demo --export demo.cast",
    )
    demo.set_defaults(screen="demo")
    demo.add_argument("--step", action="store_true", help="wait for Space before each step")
    flags.add_seed(demo, "of the games (default: 1)")
    flags.add_link_flags(demo)
    # The tour gives orders, so it never runs on the servers of a profile.
    flags.add_config(demo)
    add_screen_flags(demo)
    why = "names the system whose chapter comes first, and that tab has none to start with"
    flags.only_if(
        demo, "--tab", lambda args: args.tab != "wire" and SYSTEMS[args.tab].has("tour"), why
    )
    _add_export(demo, ".cast")
    flags.only_if(demo, "--step", lambda args: not args.export, "does not go with --export")


def _add_display_flags(parser: argparse.ArgumentParser) -> None:
    add_screen_flags(parser)
    options = [o for each in SYSTEMS.values() for o in each.options if o.name in each.display]
    flags.add_options(parser, options)
    _only_on_screen(parser, *_DISPLAY_FLAGS, *(f"--{option.name}" for option in options))


def _only_on_screen(parser: argparse.ArgumentParser, *names: str) -> None:
    why = "is for the screen, so it does not go with --json or --fail-on"
    flags.only_if(parser, " ".join(names), lambda args: not (args.json or args.fail_on), why)


def _add_export(parser: argparse.ArgumentParser, *suffixes: str) -> None:
    kinds = ", ".join(f"{EXPORTS[suffix]} to a {suffix} file" for suffix in suffixes)
    add_output(parser, "--export", help=f"with no terminal, write {kinds}")
    parser.add_argument(
        "--size", type=_size, metavar="120x36", help="with --export: its columns and rows"
    )
    why = f"goes by the file's suffix, and writes only {kinds}"
    flags.only_if(parser, "--export", lambda args: _exports(args, *suffixes), why)
    flags.only_if(parser, "--size", lambda args: args.export, "goes with --export")


def _exports(args: argparse.Namespace, *suffixes: str) -> bool:
    return bool(args.export) and args.export.suffix.lower() in suffixes


def _add_fail_on(parser: argparse.ArgumentParser) -> None:
    about = "open no screen, and exit 1 if a frame matches, as in --fail-on violation"
    parser.add_argument("--fail-on", metavar="FILTER", help=about)
    flags.add_junit(parser)
    flags.only_if(parser, "--junit", lambda args: args.fail_on, "goes with --fail-on")
    why = "chooses what --json prints; put its terms in --fail-on"
    flags.only_if(parser, "--filter", lambda args: args.json or not args.fail_on, why)


def _size(text: str) -> tuple[int, int]:
    columns, _, rows = text.lower().partition("x")
    return flags.number(int, 80, 400)(columns), flags.number(int, 24, 200)(rows)
