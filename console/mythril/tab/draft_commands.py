"""Commands that write a test by playing: they add checks to the script, edit it and save it."""

import asyncio
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from console.errors import UsageError
from console.grammar import counted
from console.mythril import pictures
from console.mythril.conversation import STARTS, Entry
from console.mythril.scripts.baselines import describe_masks, settle, with_masks
from console.mythril.scripts.crash_script import script_of
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.screen import Screen
from console.mythril.scripts.steps import Check, Compare, ExpectLog, ExpectText, Step
from console.mythril.tab.base import MythrilHost, ViewState
from console.mythril.tab.draft import Draft, Line, region_for
from console.mythril.tab.log_view import LogView
from console.mythril.tab.screen_text import ScreenText
from console.mythril.tab.sender import Sender
from console.mythril.tab.text_commands import TextCommands
from console.output_files import check_output, make_folder, write_output
from console.shell.commands import command

NO_STEPS = "There are no steps yet; click a button first"
_UP_DOWN = {"up": "up", "down": "down", "k": "up", "j": "down"}


@dataclass
class DraftCommands:
    _host: MythrilHost
    _state: ViewState
    _sender: Sender
    _draft: Draft
    _text: ScreenText
    _text_commands: TextCommands
    _log: LogView

    def _idle(self) -> bool:
        return not self._host.model.job

    def _can_expect(self) -> bool:
        return self._idle() and self._state.keys_move in ("labels", "log")

    def _in_list(self) -> bool:
        return self._state.keys_move in ("log", "script")

    def _in_script(self) -> bool:
        return self._state.keys_move == "script" and bool(self._draft.lines)

    @command("expect", "Check the picked text", keys="x", footer="expect", when=_can_expect)
    async def expect(self) -> str:
        if self._state.keys_move == "log":
            return await self._expect_line(self._log.picked)
        self._state.require_latest()
        shown, label = await self._text_commands.read(), self._text_commands.picked
        if not label:
            raise UsageError("No text was found on this screen")
        check = ExpectText(label.text, region=region_for(label, shown))
        async with self._sender.turn:
            # The picture may be old.
            runner = Runner(self._sender.running_client(), self._text.reader)
            if why := (await runner.take(check._replace(seconds=1), 0)).error:
                raise UsageError(f"Not added: {why}")
            self._draft.add(check)
        return f"Added {check}"

    @command("expect-picture", "Compare the screen, or from the crosshair a region", keys="C")
    async def expect_picture(self) -> str | None:
        state = self._state
        state.require_latest()
        if state.aiming and not state.corner:
            state.corner = state.crosshair
            return None
        region, state.corner = state.region, None
        step = Compare("picture", region=region)
        screen = Screen(self._sender.running_client(), self._text.reader)
        self._host.show_notice("Waiting for the screen to settle…")
        async with self._sender.turn:
            outcome = Outcome(step, 0)
            moving = await settle(screen, step, outcome)
            self._draft.add(step, await pictures.off_loop(with_masks, outcome.picture, moving))
        return f"Added a comparison{describe_masks(moving)}."

    @command("log-lines", "Pick a line of the game's log", keys="g", when=_idle, view=True)
    def pick_log_line(self, frame: int | None = None) -> None:
        said = self._said()
        if not said:
            raise UsageError("The game has logged nothing yet")
        self._state.keys_move, self._log.picked = "log", frame or said[-1].seq

    @command("script", "Pick a step of the script so far", keys="i", when=_idle, view=True)
    def pick_step(self, number: int | None = None) -> None:
        state, count = self._state, len(self._draft.lines)
        if not count:
            raise UsageError(NO_STEPS)
        state.keys_move, state.script_run = "script", None
        state.step = max(min(number or count, count), 1) - 1

    @command("pick-line", "Pick another", keys=_UP_DOWN, footer="pick", when=_in_list, view=True)
    def pick_line(self, way: Literal["up", "down"]) -> None:
        by = 1 if way == "down" else -1
        if self._in_script():
            self.pick_step(max(self._state.step + 1 + by, 1))
        elif said := [entry.seq for entry in self._said()]:
            at = said.index(self._log.picked) + by if self._log.picked in said else len(said)
            self._log.picked = said[max(min(at, len(said) - 1), 0)]

    @command("delete-step", "Delete the step", keys="d delete", footer="delete", when=_in_script)
    def delete_step(self) -> str:
        lines, state = self._draft.lines, self._state
        step = lines.pop(min(state.step, len(lines) - 1)).step
        state.step = max(min(state.step, len(lines) - 1), 0)
        state.keys_move = "script" if lines else "buttons"
        later = "" if isinstance(step, Check) else " The game took it, so later checks may fail."
        return f"Deleted {step}.{later}"

    @command("save-script", "Save the script so far, with its baselines", keys="S", view=True)
    async def save_script(self, file: Path) -> str:
        async with self._sender.turn:
            await self._draft.name_clicks()
            lines = list(self._draft.lines)
        if not lines:
            raise UsageError(NO_STEPS)
        steps = await asyncio.to_thread(_save_baselines, lines, file)
        await asyncio.to_thread(write_output, file, script_of(self._host.model, steps, None))
        self._draft.saved_as = file.resolve()
        checks = sum(isinstance(step, Check) for step in steps)
        return f"Saved {counted(len(steps), 'step')} in {file}, with {counted(checks, 'check')}."

    async def _expect_line(self, seq: int) -> str:
        async with self._sender.turn:
            text = next((entry.text for entry in self._said() if entry.seq == seq), None)
            if text is None or any(line.seq == seq for line in self._draft.lines):
                raise UsageError("That line is expected already, or is an earlier game's")
            self._draft.add(ExpectLog(text), seq=seq)
        return f"Added {ExpectLog(text)}"

    def _said(self) -> list[Entry]:
        """What this game has logged, as opposed to the one before a restart."""
        model = self._host.model
        starts = (each for each in reversed(model.log) if each.kind == "start")
        return model.said_after(next((each.seq for each in starts if each.text in STARTS), -1))


def _save_baselines(lines: list[Line], script: Path) -> list[Step]:
    """Write each comparison's baseline under a free name, and return the steps that name them."""
    make_folder(script.parent)
    check_output(script)
    folder, steps = script.parent / "baselines", list[Step]()
    stem = pictures.file_name(script.stem).removesuffix(".png")[: pictures.MAX_NAME - 8]
    names = (f"{stem}-{number}.png" for number in itertools.count(1))
    for line in lines:
        step = line.step
        if isinstance(step, Compare):
            step = step._replace(name=next(name for name in names if not (folder / name).exists()))
            make_folder(folder)
            write_output(folder / step.baseline, line.baseline)
        steps.append(step)
    return steps
