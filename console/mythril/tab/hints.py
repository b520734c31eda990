"""The hint row's words for each state of the tab."""

from console.commands import Key, Words, keyed
from console.mythril.model import Model
from console.mythril.tab.base import ViewState
from console.mythril.tab.log_view import LogView
from console.mythril.tab.script_commands import ScriptCommands, count_steps

SLOW_SECONDS = 0.5
_BACK = (Key("back"), " goes back.")


def about_job(jobs: ScriptCommands) -> Words:
    approval, stop = jobs.approval, (Key("stop"), " stops.")
    if not jobs.working:
        return ()
    if approval.proposal:
        step = (f"Next: {str(approval.proposal)[:40]}. ", "bold text")
        return [step, Key("approve"), " runs it, ", Key("reject"), " skips it, ", *stop]
    if approval.paused:
        return [("Paused. ", "warn"), Key("hold"), " goes on, ", *stop]
    controls = (Key("hold"), " pauses, ", Key("one-by-one"), " asks before each step, ")
    if jobs.job_name == "agent":
        return ["Agent at work: ", *controls, Key("feedback"), " advises, ", *stop]
    return [f"Running {jobs.job_name[:20]}: ", *controls, *stop]


def about_game(model: Model, now: float) -> Words:
    if (exchange := model.exchange) and model.health in ("busy", "waiting"):
        passed = now - exchange.t
        if passed < exchange.seconds:
            return [f"The game is inside a WAIT: {exchange.seconds - passed:.0f} s to go."]
        if passed > exchange.seconds + SLOW_SECONDS:
            return [f"No answer to {exchange.title[:40]} yet, after {passed:.0f} s…"]
    if model.combat and not model.window:
        restart = (Key("restart-replay"), " restarts, replays.")
        return [("In combat ", "warn"), "only Attack and Defend work, with no pictures. ", *restart]
    return ()


def about_view(state: ViewState, log: LogView) -> Words:
    if log.wide:
        return [Key("scroll-log"), " scroll the log, ", Key("filter"), " filters it, ", *_BACK]
    if state.drag_start:
        drop = (Key("move"), " aim, ", Key("drag-here"), " lets go there, ")
        return ["Dragging from {},{}: ".format(*state.drag_start), *drop, *_BACK]
    if state.keys_move == "labels":
        pick = (Key("find-next"), " finds the next, ") if state.search else ()
        use = (Key("click-label"), " clicks it, ", Key("copy"), " copies it, ")
        return [*(pick or (Key("pick-label"), " pick a label, ")), *use, *_BACK]
    if state.comparing:
        film = (Key("film"), " pick a shot, ", Key("mark"), " marks a base, ")
        return ["Changes are outlined. ", *film, *_BACK]
    if state.scale:
        aim = (Key("move"), " aim, ", Key("click-here"), " clicks, ") if state.aiming else ()
        return ["Zoomed in: ", *aim, Key("pan"), " pan, ", *_BACK]
    if state.aiming:
        aim = (Key("move"), " aim, ", Key("click-here"), " clicks there, ")
        return [*aim, Key("zoom text"), " zooms in to read, ", Key("aim"), " goes to the buttons."]
    if not state.showing_latest:
        keep = (Key("compare"), " compares it, ", Key("save"), " saves it, ")
        return ["An earlier screenshot. ", *keep, *_BACK]
    return ()


def next_step(model: Model) -> Words:
    if model.paused:
        return keyed(
            "{}Only clicks on the picture and keys work. {restart-replay} restarts, replays.",
            ("Paused. ", "warn"),
        )
    if model.combat:
        return keyed("{}Click Attack or Defend; {escape} leaves it.", ("In combat. ", "warn"))
    if not (steps := len(model.history)):
        pick = (Key("pick"), " pick a button and ", Key("press"), " clicks it.")
        return ["Test a game from outside: ", *pick, " Try Settings."]
    if steps < 3 and model.window:
        picks = (Key("labels"), " picks a label, ", Key("escape"), " closes a dialog.")
        return ["A click on the picture is a real one. ", *picks]
    if steps < 3:
        look = (Key("compare"), " marks what changed, ", Key("aim"), " aims at a point.")
        return ["Each click brings a new picture. ", *look]
    again = (Key("retry"), " starts afresh, ", Key("agent"), " calls an agent.")
    return [Key("save-script"), f" saves your {count_steps(steps)} as a script, ", *again]
