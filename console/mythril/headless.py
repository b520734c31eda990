"""`mythril run`, `mythril agent` and `mcp`."""

import argparse
import asyncio
import contextlib
import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from console.errors import QuarterdeckError, UsageError
from console.headless import Session
from console.mythril import stdin
from console.mythril.agents.gemini import Gemini
from console.mythril.agents.jules import Jules
from console.mythril.agents.loop import Agent, Approver, Remark, run_agent
from console.mythril.client import MythrilClient
from console.mythril.config import load_config
from console.mythril.options import GEMINI, OPTIONS
from console.mythril.pictures import OutputFolder
from console.mythril.protocol import Command
from console.mythril.report import Report
from console.mythril.runner import Outcome, Runner
from console.mythril.script import MAX_SCRIPT_BYTES, Compare, parse_script
from console.storage import make_folder, read_text
from console.tab_options import Options


async def run(args: argparse.Namespace, session: Session) -> int:
    path = Path(args.script)
    if args.script == "-":
        name, text = "stdin", await _read_stdin()
    else:
        name, text = args.script, read_text(path, MAX_SCRIPT_BYTES)
    steps = parse_script(text, name)
    client = _client(args, session)
    baselines = args.baselines or path.parent / "baselines"
    if baselines.resolve() == args.out.resolve() and any(isinstance(s, Compare) for s in steps):
        raise UsageError("the output folder cannot be the baselines' folder too")
    if args.report and args.report.resolve() == path.resolve():
        raise UsageError("the report would overwrite the script")
    runner = Runner(client, _output(args.out), baselines, args.update_baselines)
    for warning in dict.fromkeys(step.warning for step in steps if isinstance(step, Command)):
        if warning:
            session.warn(warning)
    passed = 0
    with _reporting(args.report, f"Mythril: {name}") as report:
        async with client:
            async for outcome in runner.run(steps):
                passed += not outcome.error
                session.emit(
                    outcome.as_json(), _in_words(outcome, f"{outcome.number}/{len(steps)} ")
                )
                if report:
                    await asyncio.to_thread(report.add, outcome)
    session.emit(None, f"{passed} of {len(steps)} steps passed.")
    return int(passed < len(steps))


async def agent(args: argparse.Namespace, session: Session) -> int:
    client, options = _client(args, session), _options(args)
    out: Path | None = args.out
    with contextlib.ExitStack() as stack:
        adapter: Agent
        if _detect(args.agent, options["agent-command"]) == "jules":
            inline = client.config.screenshot_mode == "inline"
            adapter, out = Jules(session, inline=inline), out or (None if inline else Path())
        else:
            gemini = Gemini(options["agent-command"], options["agent-timeout"])
            adapter = stack.enter_context(gemini)
        runner = Runner(client, _output(out) if out else None)
        report = stack.enter_context(_reporting(args.report, f"Mythril: {args.goal}"))
        # Jules hears each result in its next prompt.
        narrated = not isinstance(adapter, Jules)
        async with client:
            events = run_agent(
                adapter, runner, args.goal, options["max-steps"], _WarningApprover(session)
            )
            async for event in events:
                if isinstance(event, Outcome):
                    words = _in_words(event) if narrated else None
                    session.emit({"event": "step", **event.as_json()}, words)
                    if report:
                        await asyncio.to_thread(report.add, event)
                elif isinstance(event, Remark):
                    words = f"{adapter.name}: {event.text}" if narrated else None
                    kind = "refused" if event.mistake else "said"
                    session.emit({"event": kind, "text": event.text}, words)
                    if report:
                        report.add_remark(adapter.name, event.text)
                else:
                    end = event
        session.emit({"event": "end", **end._asdict()}, str(end))
        if report:
            report.add_remark("The end", str(end))
    return int(end.reason != "done")


async def mcp(args: argparse.Namespace, session: Session) -> int:
    if not find_spec("mcp"):
        raise UsageError("the MCP server needs an extra: in a clone, pip install '.[mcp]'")
    from console.mythril.agents.mcp_server import serve

    await serve(_client(args, session))
    return 0


class _WarningApprover(Approver):
    def __init__(self, session: Session) -> None:
        self._session = session

    async def permits(self, command: Command) -> bool:
        if command.warning:
            self._session.warn(command.warning)
        return True


def _detect(chosen: str, command: str) -> str:
    if chosen != "auto":
        return chosen
    if command != GEMINI:
        return "gemini"
    if "JULES_SESSION_ID" in os.environ:
        return "jules"
    if "GEMINI_CLI" in os.environ or shutil.which(GEMINI):
        return "gemini"
    raise UsageError(
        "found no agent: install Gemini CLI, set --agent-command, "
        "or pass --agent jules to talk on stdin and stdout"
    )


async def _read_stdin() -> str:
    data = bytearray()
    async for chunk in stdin.chunks():
        data += chunk
        if len(data) > MAX_SCRIPT_BYTES:
            raise UsageError(f"the script is larger than {MAX_SCRIPT_BYTES // 2**20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("the script is not UTF-8 text") from None


def _options(args: argparse.Namespace) -> Options:
    given = {option.name: vars(args).get(f"option:{option.name}") for option in OPTIONS}
    return {o.name: o.default if given[o.name] is None else given[o.name] for o in OPTIONS}


def _client(args: argparse.Namespace, session: Session) -> MythrilClient:
    options = _options(args)
    config = load_config(options["mythril"], options, args.seed)
    return MythrilClient(config, timeout=args.timeout, journal=session.journal)


def _output(folder: Path) -> OutputFolder:
    make_folder(folder)
    return OutputFolder(folder)


@contextlib.contextmanager
def _reporting(path: Path | None, title: str) -> Iterator[Report | None]:
    report = Report(path, title) if path else None
    ending = "The run was interrupted."
    try:
        yield report
        ending = ""
    except QuarterdeckError as error:
        ending = f"The run ended early: {error}"
        raise
    finally:
        if report:
            report.close(ending)


def _in_words(outcome: Outcome, place: str = "") -> str:
    # Why a game was lost goes to stderr.
    why = outcome.error.partition("\n")[0] or outcome.remark
    details = [line for line in outcome.lines if not why.startswith(line)]
    details += [why] if why else []
    details += [f"saved {path}" for path in outcome.files.values()]
    mark = "✗" if outcome.error else "✓"
    return "\n    ".join([f"{mark} {place}{outcome.step}", *details])
