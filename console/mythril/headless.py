"""`mythril run`, `mythril read`, `mythril agent` and `mcp`."""

import argparse
import asyncio
import contextlib
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from console.errors import QuarterdeckError, UsageError
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, warn
from console.mythril import pictures
from console.mythril.agents.gemini import Gemini
from console.mythril.agents.jules import Jules
from console.mythril.agents.loop import Agent, Approver, End, Remark, run_agent
from console.mythril.client import MythrilClient
from console.mythril.config import Config, game_name, game_title, load_config
from console.mythril.options import GEMINI, OPTIONS
from console.mythril.pictures import BadPicture, OutputFolder
from console.mythril.scripts.crash_script import report_crash
from console.mythril.scripts.html_report import Report
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import Step
from console.mythril.scripts.suite import RunFlags, Suite, read_scripts
from console.mythril.text.reader import TextReader, why_unavailable
from console.mythril.window.display import find_xvfb
from console.mythril.window.gestures import warning_for
from console.output_files import make_folder
from console.tab_options import Options

GOAL = "the goal"


async def run(args: argparse.Namespace, session: Session) -> int:
    given = {**vars(args), "out": args.out or pictures.RESULTS}
    flags = RunFlags(*(given[name] for name in RunFlags._fields))
    with Results("mythril", junit=flags.junit) as results:
        scripts = await read_scripts(args.scripts)
        results.plan(script.name for script in scripts)
        config = _config(args)
        results.properties["game"] = game_title(config)
        await Suite(flags, session, config, scripts).run(results)
    return results.status


async def read(args: argparse.Namespace, session: Session) -> int:
    if why := why_unavailable():
        raise UsageError(why)
    try:
        png = await pictures.off_loop(pictures.read_png, args.picture)
    except BadPicture as error:
        raise UsageError(str(error).replace("the screenshot", str(args.picture))) from None
    async with contextlib.aclosing(TextReader()) as reader:
        labels = await reader.read(png)
    for label in labels:
        session.emit(label.as_json(), label.text)
    if not labels:
        session.warn(f"no text was found in {args.picture}")
    return 0


async def agent(args: argparse.Namespace, session: Session) -> int:
    with Results("mythril agent", [GOAL]) as results:
        end = await _run_agent(args, session)
        results.add(Case(GOAL, "passed" if end.reason == "done" else "failure"))
    return results.status


async def _run_agent(args: argparse.Namespace, session: Session) -> End:
    config, options = _config(args), _options(args)
    client = MythrilClient(config, timeout=args.timeout, journal=session.journal)
    out: Path | None = args.out
    async with contextlib.AsyncExitStack() as stack:
        adapter: Agent
        if _detect(args.agent, options["agent-command"]) == "jules":
            inline = config.screenshot_mode == "inline"
            adapter = Jules(session, inline=inline)
            out = out or (None if inline else pictures.RESULTS)
        else:
            gemini = Gemini(options["agent-command"], options["agent-timeout"])
            adapter = stack.enter_context(gemini)
        if out:
            make_folder(out)
        if why := why_unavailable():
            session.warn(f"the agent gets pictures without their text, since {why}")
        reader = await stack.enter_async_context(contextlib.aclosing(TextReader()))
        runner = Runner(client, reader, OutputFolder(out) if out else None)
        title = f"Mythril: {args.goal}"
        report = Report(args.report, title, game_title(config)) if args.report else None
        verdict, passed = "The run was interrupted.", False
        try:
            async with client:
                end = await _follow_agent(args, session, adapter, runner, report)
                lost = (await runner.end(end.steps)).lost if end.reason == "done" else None
                if lost:
                    raise lost
            verdict, passed = str(end), end.reason == "done"
        except QuarterdeckError as error:
            verdict = f"The run ended early: {error}"
            if saved := await report_crash(client.conversation, config):
                warn(saved)
            raise
        finally:
            if report:
                report.close(verdict, "passed" if passed else "failed")
    result = {"event": "end", **end._asdict(), "game": game_name(config)}
    session.emit(result, f"{end} Game: {game_title(config)}.")
    return end


async def _follow_agent(
    args: argparse.Namespace, session: Session, agent: Agent, runner: Runner, report: Report | None
) -> End:
    # Jules hears each result in its next prompt.
    narrated = not isinstance(agent, Jules)
    approver = _WarningApprover(session, runner.client.config)
    async for event in run_agent(agent, runner, args.goal, _options(args)["max-steps"], approver):
        if isinstance(event, Outcome):
            session.emit(
                {"event": "step", **event.as_json()}, event.in_words() if narrated else None
            )
            if report:
                await asyncio.to_thread(report.add, event, await runner.failure_screen(event))
        elif isinstance(event, Remark):
            kind, who = ("refused", "Quarterdeck") if event.mistake else ("said", agent.name)
            words = f"{who}: {event.text}" if narrated else None
            session.emit({"event": kind, "text": event.text}, words)
            if report:
                report.add_remark(who, event.text)
        else:
            end = event
    if report and end.reason != "done":
        report.add_failure(str(end), end.text)
    return end


async def mcp(args: argparse.Namespace, session: Session) -> int:
    if not find_spec("mcp"):
        raise UsageError("the MCP server needs an extra: in a clone, pip install '.[mcp]'")
    from console.mythril.agents.mcp_server import serve

    await serve(MythrilClient(_config(args), timeout=args.timeout, journal=session.journal))
    return 0


class _WarningApprover(Approver):
    def __init__(self, session: Session, config: Config) -> None:
        self._session, self._config = session, config

    async def permits(self, step: Step) -> bool:
        if warning := warning_for(step, window=self._config.window):
            self._session.warn(warning)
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


def _options(args: argparse.Namespace) -> Options:
    given = {option.name: vars(args).get(f"option:{option.name}") for option in OPTIONS}
    return {o.name: o.default if given[o.name] is None else given[o.name] for o in OPTIONS}


def _config(args: argparse.Namespace) -> Config:
    options = _options(args)
    if args.sandbox:
        # These came from the profile, and describe its game.
        options = {**options, "mythril": "", "game-dir": "", "window": False}
    elif not options["mythril"].strip():
        raise UsageError(
            "there is no game to test: name one with --game or in the profile, "
            "or pass --sandbox for the stand-in"
        )
    config = load_config(options["mythril"], options, args.seed)
    if config.window:
        find_xvfb()
    return config
