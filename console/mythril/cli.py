"""The flags of the Mythril commands."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from console.headless import flags
from console.headless.output_flags import add_output
from console.mythril.options import AGENT, GAME_HELP, LAUNCH
from console.output_files import REPORT
from console.tab_options import Option

RUN = "console.mythril.headless:"


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)
    run = flags.add_command(
        commands,
        "run",
        RUN + "run",
        "run scripts of commands and checks",
        'echo \'{"action": "SCREENSHOT"}\' | quarterdeck mythril run -\n'
        "quarterdeck mythril run smoke.json --game ./Mythril --report report.html\n"
        "quarterdeck mythril run tests/ --game ./Mythril --window --junit junit.xml --retries 1",
    )
    add = run.add_argument
    add(
        "scripts",
        nargs="+",
        metavar="SCRIPT",
        help="a file of JSON steps, a folder, or - for stdin",
    )
    add("--out", type=Path, default=Path(), metavar="DIR", help="for screenshots (default: here)")
    add("--baselines", type=Path, metavar="DIR", help="default: baselines, beside the script")
    add("--update-baselines", action="store_true", help="replace the baselines that differ")
    flags.add_junit(run)
    add(
        "--retries",
        type=flags.number(int, 0),
        default=0,
        metavar="N",
        help="run a script that fails up to N more times; one that then passes is flaky",
    )
    read = flags.add_command(
        commands,
        "read",
        RUN + "read",
        "print the text in a picture",
        "quarterdeck mythril read screenshot.png --json",
    )
    read.add_argument("picture", type=Path, metavar="PICTURE", help="a PNG file")
    agent = flags.add_command(
        commands,
        "agent",
        RUN + "agent",
        "let an AI agent test the game",
        "quarterdeck mythril agent --goal 'Check that Settings opens'\n"
        "quarterdeck mythril agent --agent jules --screenshot-mode path --goal 'Play three days'",
    )
    agent.add_argument("--goal", required=True, metavar="TEXT", help="what the agent should do")
    agent.add_argument(
        "--agent",
        choices=("auto", "gemini", "jules"),
        default="auto",
        help="jules is a conversation on stdin and stdout (default: detect it)",
    )
    agent.add_argument("--out", type=Path, metavar="DIR", help="save its screenshots here")
    _add_options(agent, AGENT)
    for each in (run, agent):
        add_output(each, "--report", REPORT, help="write the run as one HTML file")
        _add_game_flags(each)
    _add_top_level(top_level)


def _add_top_level(commands: flags.Subcommands) -> None:
    parser = flags.add_parser(
        commands,
        "mcp",
        "offer Mythril's commands to an agent, as an MCP server on stdio",
        "quarterdeck mcp\nquarterdeck mcp --game ./Mythril",
    )
    flags.add_link_flags(parser)
    _add_game_flags(parser)
    parser.set_defaults(run=RUN + "mcp", screen=None, serves=True)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    flags.add_sandbox_flags(parser, "console.mythril.sandbox.server:serve", 5555)
    parser.add_argument(
        "--transport", choices=("stdio", "tcp", "pipe"), default="stdio", help="default: stdio"
    )
    parser.add_argument("--pipe", default="mythril_ai", metavar="NAME", help="default: %(default)s")


def _add_game_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--game",
        dest="option:mythril",
        default=argparse.SUPPRESS,
        metavar="COMMAND",
        help=f"{GAME_HELP} (default: the sandbox)",
    )
    add("--seed", type=int, default=argparse.SUPPRESS, metavar="N", help="the sandbox's seed")
    _add_options(parser, LAUNCH)


def _add_options(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    """Add flags under the names that the console's own have, so either place for one works."""
    kinds = {"int": flags.number(int, 1), "float": flags.number(float, 0.001)}
    for option in options:
        value: dict[str, Any] = {"action": "store_true"}
        if option.kind != "switch":
            kind = kinds.get(option.kind, str)
            value = {"type": kind, "choices": option.choices or None, "metavar": option.metavar}
        parser.add_argument(
            f"--{option.name}",
            dest=f"option:{option.name}",
            default=argparse.SUPPRESS,
            help=option.help,
            **value,
        )
