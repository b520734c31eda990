"""The flags of the Mythril commands."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from console.headless import flags
from console.headless.output_flags import add_output
from console.mythril.options import AGENT, GAME_HELP, LAUNCH
from console.output_files import REPORT

if TYPE_CHECKING:
    from console.tap.server import Tap
    from console.wire.journal import Journal

RUN = "console.mythril.headless:"


def add_commands(parser: argparse.ArgumentParser, top_level: flags.Subcommands) -> None:
    commands = flags.subcommands(parser)
    run = flags.add_command(
        commands,
        "run",
        RUN + "run",
        "run scripts of commands and checks",
        'echo \'{"action": "SCREENSHOT"}\' | quarterdeck mythril run - --sandbox\n'
        "quarterdeck mythril run smoke.json --game ./Mythril --report report.html\n"
        "quarterdeck mythril run tests/ --game ./Mythril --window --junit junit.xml --jobs 2",
    )
    add = run.add_argument
    add(
        "scripts",
        nargs="+",
        metavar="SCRIPT",
        help="a file of JSON steps, a folder, or - for stdin",
    )
    add("--out", type=Path, metavar="DIR", help="for screenshots (default: mythril-results)")
    add("--baselines", type=Path, metavar="DIR", help="default: baselines, beside the script")
    add("--update-baselines", action="store_true", help="replace the baselines that differ")
    flags.add_junit(run)
    add("--keep-going", action="store_true", help="run the steps after one that failed")
    add(
        "--retries",
        type=flags.number(int, 0),
        default=0,
        metavar="N",
        help="run a script that fails up to N more times; one that then passes is flaky",
    )
    add("--fail-on-flaky", action="store_true", help="fail a script that needed a retry")
    for flag, about in (
        ("--repeat", "run each script N times, and name the unsteady steps"),
        ("--jobs", "run N scripts side by side, each on a game of its own"),
    ):
        add(flag, type=flags.number(int, 1), default=1, metavar="N", help=about)
    flags.only_if(run, "--fail-on-flaky", lambda args: args.retries, "needs --retries")
    why = "does not go with --repeat, where every run has to pass"
    flags.only_if(run, "--retries", lambda args: args.repeat == 1 or not args.retries, why)
    why = "is for one game at a time, so it does not go with --jobs"
    flags.only_if(run, "--tcp-port --pipe-name --record", lambda args: args.jobs == 1, why)
    read = flags.add_command(
        commands,
        "read",
        RUN + "read",
        "print the text in a picture",
        "quarterdeck mythril read screenshot.png --json",
        timeout=None,
    )
    read.add_argument("picture", type=Path, metavar="PICTURE", help="a PNG file")
    agent = flags.add_command(
        commands,
        "agent",
        RUN + "agent",
        "let an AI agent test the game",
        "quarterdeck mythril agent --game ./Mythril --goal 'Check that Settings opens'\n"
        "quarterdeck mythril agent --sandbox --agent jules --goal 'Play three days'",
    )
    agent.add_argument("--goal", required=True, metavar="TEXT", help="what the agent should do")
    agent.add_argument(
        "--agent",
        choices=("auto", "gemini", "jules"),
        default="auto",
        help="jules is a conversation on stdin and stdout (default: detect it)",
    )
    agent.add_argument("--out", type=Path, metavar="DIR", help="save its screenshots here")
    flags.add_options(agent, AGENT)
    why = "is for Gemini CLI, so it does not go with --agent jules"
    flags.only_if(agent, "--agent-command --agent-timeout", lambda args: args.agent != "jules", why)
    for each in (run, agent):
        add_output(each, "--report", REPORT, help="write the run as one HTML file")
        _add_game_flags(each)
    _add_top_level(top_level)


def _add_top_level(commands: flags.Subcommands) -> None:
    parser = flags.add_parser(
        commands,
        "mcp",
        "offer Mythril's commands to an agent, as an MCP server on stdio",
        "quarterdeck mcp --game ./Mythril\nquarterdeck mcp --sandbox",
    )
    flags.add_link_flags(parser)
    _add_game_flags(parser)
    parser.set_defaults(run=RUN + "mcp", serves=True)


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    flags.add_sandbox_flags(parser, "console.mythril.sandbox.server:serve", 5555)
    parser.add_argument(
        "--transport", choices=("stdio", "tcp", "pipe"), default="stdio", help="default: stdio"
    )
    parser.add_argument("--pipe", default="mythril_ai", metavar="NAME", help="default: %(default)s")
    for names, kind in (("--host --port", "tcp"), ("--pipe", "pipe")):
        flags.only_if(parser, names, partial(_serves_by, kind), f"needs --transport {kind}")


def _serves_by(transport: str, args: argparse.Namespace) -> bool:
    return bool(args.supervised or args.transport == transport)


def _add_game_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--game",
        dest="option:mythril",
        default=argparse.SUPPRESS,
        metavar="COMMAND",
        help=f"{GAME_HELP} (default: the profile's)",
    )
    add("--sandbox", action="store_true", help="use the built-in stand-in, and no real game")
    why = "is for a real game, so it does not go with --sandbox"
    flags.only_if(parser, "--game --game-dir --window", lambda args: not args.sandbox, why)
    flags.add_options(parser, LAUNCH)
    flags.add_profile_flags(parser)
    _add_sandbox_seed(parser, "option:mythril")
    for flag, transport in (("--tcp-port", "tcp"), ("--pipe-name", "pipe")):
        flags.only_if(parser, flag, partial(_may_use, transport), f"needs --transport {transport}")


def _may_use(transport: str, args: argparse.Namespace) -> bool:
    """Whether the game may use this transport. `ai_config.json` chooses if no flag does."""
    attaches = getattr(args, "option:mythril", "").lower().startswith(f"{transport}://")
    return attaches or getattr(args, "option:transport", "") in ("", transport)


def _add_sandbox_seed(parser: argparse.ArgumentParser, game: str) -> None:
    flags.add_seed(parser, "the sandbox's seed")
    why = "is the sandbox's, so it does not go with a game from --game or the profile"
    flags.only_if(
        parser,
        "--seed",
        lambda args: getattr(args, "sandbox", False) or not getattr(args, game, ""),
        why,
    )


def add_tap_flags(parser: argparse.ArgumentParser) -> None:
    about = "the game to start (default: the profile's, or else the sandbox)"
    parser.add_argument("--game", metavar="COMMAND", help=about)
    parser.add_argument("--game-dir", metavar="DIR", help="the game's working directory")
    flags.use_option(parser, "mythril", "game")
    flags.use_option(parser, "game-dir", "game_dir")
    _add_sandbox_seed(parser, "game")


def make_tap(args: argparse.Namespace, journal: "Journal") -> "Tap":
    from console.mythril.tap import from_flags

    return from_flags(args, journal)


def add_resend_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_options(parser, (option for option in LAUNCH if option.name == "game-dir"))
    parser.add_argument("--yes", action="store_true", help="send what would jam the game too")
