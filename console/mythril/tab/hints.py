"""The hint row's words for each state of the tab."""

from collections.abc import Sequence

from console.grammar import counted
from console.mythril.model import Model
from console.mythril.scripts.steps import Check
from console.mythril.tab.base import ViewState
from console.mythril.tab.draft import Line
from console.mythril.tab.log_view import LogView
from console.mythril.tab.script_commands import ScriptCommands
from console.shell.commands import Words, keyed

SLOW_SECONDS = 0.5


def about_job(jobs: ScriptCommands) -> Words:
    approval = jobs.approval
    if not jobs.working:
        return ()
    if approval.proposal:
        step = (f"Next: {str(approval.proposal)[:40]}. ", "bold text")
        return keyed("{}{approve} runs it, {reject} skips it, {stop} stops.", step)
    if approval.paused:
        return keyed("{}{hold} goes on, {stop} stops.", ("Paused. ", "warn"))
    if jobs.job_name == "agent":
        return keyed(
            "Agent at work: {hold} pauses, {one-by-one} asks before each step, "
            "{feedback} advises, {stop} stops."
        )
    return keyed(
        "Running {}: {hold} pauses, {one-by-one} asks before each step, {stop} stops.",
        jobs.job_name[:20],
    )


def about_game(model: Model, now: float) -> Words:
    exchange = model.exchange
    if exchange and model.health in ("busy", "waiting"):
        passed = now - exchange.t
        if passed < exchange.seconds:
            return [f"The game is inside a WAIT: {exchange.seconds - passed:.0f} s to go."]
        if passed > exchange.seconds + SLOW_SECONDS:
            return [f"No answer to {exchange.title[:40]} yet, after {passed:.0f} s…"]
    if model.combat and not model.window:
        return keyed(
            "{}only Attack and Defend work, with no pictures. {restart-replay} restarts, replays.",
            ("In combat ", "warn"),
        )
    return ()


def about_view(state: ViewState, log: LogView) -> Words:
    if state.keys_move == "log":
        return keyed("{pick-line} pick a line of the log, {expect} expects it, {back} goes back.")
    if state.keys_move == "script":
        return keyed("{pick-line} pick a step, {delete-step} deletes it, {save-script} saves all.")
    if region := state.region:
        return keyed("A region of {}×{}: {move} size it, {expect-picture} takes it.", *region[2:])
    if log.wide:
        return keyed("{scroll-log} scroll the log, {filter} filters it, {back} goes back.")
    if state.drag_start:
        return keyed(
            "Dragging from {},{}: {move} aim, {drag-here} lets go there, {back} goes back.",
            *state.drag_start,
        )
    if state.keys_move == "labels":
        pick = "{find-next} finds the next" if state.search else "{pick-label} pick a label"
        return keyed(pick + ", {click-label} clicks it, {expect} expects it, {copy} copies it.")
    if state.comparing:
        return keyed(
            "Changes are outlined. {film} pick a shot, {mark} marks a base, {back} goes back."
        )
    if state.scale and state.aiming:
        return keyed("Zoomed in: {move} aim, {click-here} clicks, {pan} pan, {back} goes back.")
    if state.scale:
        return keyed("Zoomed in: {pan} pan, {back} goes back.")
    if state.aiming:
        return keyed(
            "{move} aim, {click-here} clicks there, {zoom text} zooms, "
            "{expect-picture} starts a region, {aim} goes to the buttons."
        )
    if state.failure:
        return [(f"✗ Stopped: {state.failure}", "bad")]
    if not state.showing_latest:
        return keyed(
            "An earlier screenshot. {compare} compares it, {save} saves it, {back} goes back."
        )
    return ()


def next_step(model: Model, lines: Sequence[Line]) -> Words:
    if model.paused:
        return keyed(
            "{}Only clicks on the picture and keys work. {restart-replay} restarts, replays.",
            ("Paused. ", "warn"),
        )
    if model.combat:
        return keyed("{}Click Attack or Defend; {escape} leaves it.", ("In combat. ", "warn"))
    steps = len(model.history)
    if not steps:
        return keyed(
            "Test a game from outside: {pick} pick a button and {press} clicks it. Try Settings."
        )
    if steps < 3 and model.window:
        return keyed(
            "A click on the picture is a real one. {labels} picks a label, "
            "{escape} closes a dialog."
        )
    if steps < 3:
        return keyed(
            "Each click brings a new picture. {compare} marks what changed, {aim} aims at a point."
        )
    if not any(isinstance(line.step, Check) for line in lines):
        return keyed("Add a check: {labels} text, {log-lines} a log line, {expect-picture} pixels.")
    return keyed(
        "{save-script} saves your {} as a script, {script} edits it, {retry} starts afresh.",
        counted(len(lines), "step"),
    )
