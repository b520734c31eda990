"""Commands for what drives the game in a person's stead: scripts, replays and agents."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from console import storage
from console.errors import UsageError
from console.grammar import counted
from console.mythril.agents.loop import Remark, run_agent
from console.mythril.client import GameLost, MythrilClient
from console.mythril.protocol import Command
from console.mythril.scripts.baselines import Baselines
from console.mythril.scripts.explorer import explore
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner, check_runnable
from console.mythril.scripts.steps import MAX_SCRIPT_BYTES, Check, Restart, Step, parse_script
from console.mythril.tab.approval import Approval
from console.mythril.tab.base import MythrilHost, ScriptRun, ViewState
from console.mythril.tab.draft import Draft
from console.mythril.tab.sender import Sender
from console.mythril.text.reader import TextReader
from console.mythril.window.gestures import NEEDS_WINDOW, Input, warning_for
from console.shell.commands import command
from console.wire.link import Link

AUTOPLAY = ("Collect", "Next Day", "Collect", "Log", "Next Day", "Progress", "Log", "Progress")
AUTOPLAY_SECONDS = 1.0


class ScriptCommands:
    def __init__(
        self, host: MythrilHost, state: ViewState, sender: Sender, reader: TextReader, draft: Draft
    ) -> None:
        self._reader, self._draft = reader, draft
        self._host, self._state, self._sender = host, state, sender
        self.approval = Approval(sender.agreed, host.redraw_soon)
        self.working: asyncio.Task[None] | None = None
        self.job_name = ""
        self._notes = Link(host.journal, "mythril", "mythril-jobs")

    def _at_work(self) -> bool:
        return self.working is not None

    def _proposing(self) -> bool:
        return self.approval.proposal is not None

    def _agent_at_work(self) -> bool:
        return self._at_work() and self.job_name == "agent"

    @command("approve", "Run the proposed step", keys="y enter", footer="run", when=_proposing)
    def approve(self) -> None:
        self.approval.decide(True)

    @command("reject", "Skip the proposed step", keys="n", footer="skip", when=_proposing)
    def reject(self) -> None:
        self.approval.decide(False)

    @command("hold", "Pause the script or agent, or go on", keys="p", footer="pause", when=_at_work)
    def hold(self) -> None:
        self.approval.toggle_pause()

    @command("stop", "Stop the script or agent", keys="x", footer="stop", when=_at_work)
    def stop_job(self) -> str:
        if self.working:
            self.working.cancel()
        return "Stopped."

    @command("feedback", "Tell the agent something", keys="f", footer="tell", when=_agent_at_work)
    def feedback(self, text: str) -> str:
        self.approval.advice.append(text)
        self._notes.note("feedback", text)
        return "The agent will hear that on its next turn."

    @command("one-by-one", "Approve each step of an agent or script before it runs", keys="O")
    def one_by_one(self, on: bool | None = None) -> str:
        approval = self.approval
        approval.one_by_one = not (approval.one_by_one or approval.stepping) if on is None else on
        if approval.one_by_one:
            return "Each step now waits for your yes."
        approval.stepping = False
        approval.decide(True)
        return "Steps now run unasked."

    @command("agent", "Let Gemini CLI work toward a goal", keys="A")
    def agent(self, goal: str) -> None:
        self._begin("agent", partial(self._let_agent_work, goal))

    @command("run", "Run a script", keys="r")
    async def run_script(self, file: Path) -> None:
        await self._open_script(file)

    @command("step", "Step through a script on a fresh game", keys="N")
    async def step_through(self, file: Path) -> None:
        await self._open_script(file, step=True)

    @command("update-baselines", "Run a script, and keep its pictures as its baselines")
    async def update_baselines(self, file: Path) -> None:
        await self._open_script(file, update=True)

    @command("restart-replay", "Restart the game and replay the steps so far", keys="R")
    def restart_and_replay(self) -> None:
        if self._sender.running_client().config.attach_to:
            raise UsageError("A game that was attached to cannot be restarted from here")
        # A step that traps the game is what the restart is to undo.
        steps = self._host.live.history
        if self._sender.running_client().config.window:
            steps = [each for each in steps if not warning_for(each, window=True)]
        else:
            commands = (each for each in steps if isinstance(each, Command))
            steps = [each for each in commands if not (each.warning or each.works_in_combat)]
        self._begin("replay", partial(self._replay, steps))

    @command("autoplay", "Click harmless buttons, one a second, until stopped")
    def autoplay(self) -> None:
        self._begin("autoplay", self._autoplay)

    @command("explore", "Click every label in the game's window, to find one that breaks it")
    def explore_labels(self) -> None:
        if not self._sender.running_client().config.window:
            raise UsageError(f"Exploring {NEEDS_WINDOW}")
        self._begin("explore", self._explore)

    async def _explore(self, client: MythrilClient) -> None:
        clicks = 0
        self._progress(0, 0)
        async for outcome in explore(Runner(client, self._reader), self.approval.permits):
            clicks += 1
            await self._show(client, outcome)
        verdict = f"The game survived {counted(clicks, 'click')}."
        self._notes.note("passed", verdict)
        self._host.show_notice(verdict, "good")

    async def _open_script(self, file: Path, *, update: bool = False, step: bool = False) -> None:
        text = await asyncio.to_thread(storage.read_text, file, MAX_SCRIPT_BYTES)
        steps = await asyncio.to_thread(parse_script, text, str(file))
        config, history = self._sender.running_client().config, self._host.live.history
        for each in steps:
            check_runnable(each, config)
        # The game on which a script was played has taken its steps already.
        afresh = history and (step or self._draft.saved_as == file.resolve())
        if afresh and not config.attach_to and steps[0] != Restart():
            steps.insert(0, Restart())
        baselines = Baselines(file.parent / "baselines", update)
        self._begin(file.name, partial(self._follow, steps, baselines))
        self.approval.stepping = step

    def _begin(self, name: str, work: Callable[[MythrilClient], Awaitable[None]]) -> None:
        client = self._sender.running_client()
        if self.working:
            raise UsageError(f"Still at work: {self.job_name}. :stop ends that")

        async def job() -> None:
            # A lost game is in the hint row already.
            with contextlib.suppress(GameLost):
                await work(client)

        def ended(_: object) -> None:
            self.working = None
            self._notes.note("progress", f"{name} has ended", lasting=True)

        self.approval.begin()
        self.job_name, self._state.selected, self._state.script_run = name, None, None
        self._state.stop_picking()
        self.working = self._host.spawn_in_session(job())
        self.working.add_done_callback(ended)

    def _progress(self, done: int, total: int) -> None:
        self._notes.note("progress", self.job_name, lasting=True, done=done, total=total)

    async def _replay(self, steps: Sequence[Input], client: MythrilClient) -> None:
        with self._draft.kept():
            await self._follow([Restart(), *steps], None, client)

    async def _follow(
        self, steps: Sequence[Step], baselines: Baselines | None, client: MythrilClient
    ) -> None:
        """Run a script to its first failure, or with no baselines replay steps to their end."""
        run = self._state.script_run = ScriptRun(self.job_name, steps)
        self._progress(0, len(steps))
        runner = Runner(client, self._reader, None, baselines)
        async for outcome in runner.run(steps, self._permits, keep_going=not baselines):
            run.marks += outcome.mark if outcome.is_step else ""
            await self._show(client, outcome)
            self._progress(outcome.number, len(steps))
            if baselines and outcome.error and not outcome.skipped:
                run.failure = outcome.error
                break
        if baselines and not run.failure:
            run.failure = (await runner.end(len(steps), leave_running=True)).error
        verdict = f"{self.job_name}: {run.marks.count('✓')} of {counted(len(steps), 'step')} passed"
        verdict += ", but the game was lost" if run.failure and "✗" not in run.marks else ""
        good = set(run.marks) == {"✓"} and not run.failure
        self._notes.note("passed" if good else "missed", verdict)
        self._host.show_notice(f"{verdict}.", "good" if good else "bad")

    async def _permits(self, step: Step) -> bool:
        await self.approval.unpaused()
        asks = self.approval.stepping if isinstance(step, Check) else step != Restart()
        return not asks or await self.approval.permits(step)

    async def _show(self, client: MythrilClient, outcome: Outcome) -> None:
        if outcome.remark:
            self._notes.note("passed", outcome.remark)
        elif outcome.error and not (outcome.lost or isinstance(outcome.step, Input)):
            self._notes.note("missed", outcome.error)
        if not outcome.error:
            self._draft.note_passed(outcome)
            await self._sender.show_effect(client, outcome.step.action)

    async def _let_agent_work(self, goal: str, client: MythrilClient) -> None:
        from console.mythril.agents.gemini import Gemini

        options, limit = self._host.options, max(self._host.options["max-steps"], 1)
        with Gemini(options["agent-command"], options["agent-timeout"]) as gemini:
            self._notes.note("feedback", goal)
            self._progress(0, limit)
            async for event in run_agent(
                gemini, Runner(client, self._reader), goal, limit, self.approval
            ):
                if isinstance(event, Outcome):
                    await self._show(client, event)
                    self._progress(event.number, limit)
                elif isinstance(event, Remark):
                    self._notes.note("missed" if event.mistake else "agent", event.text)
                else:
                    done = event.reason == "done"
                    self._notes.note("passed" if done else "missed", str(event))
                    self._host.show_notice(str(event), "good" if done else "warn")

    async def _autoplay(self, client: MythrilClient) -> None:
        self._progress(0, 0)
        for label in itertools.cycle(AUTOPLAY):
            click = Command("CLICK_BUTTON", label)
            if await self.approval.permits(click):
                await client.send(click)
                await self._sender.refresh_picture(client)
            await asyncio.sleep(AUTOPLAY_SECONDS)
