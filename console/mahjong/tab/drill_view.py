"""A drill's question, and then its answer."""

from console.grammar import counted
from console.mahjong.game.tiles import spoken
from console.mahjong.logs.verdicts import in_words, verdict_on
from console.mahjong.study.drill import Drill
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.review_view import draw_position
from console.shell.commands import Words, keyed
from widgets.surface import Surface


def drill_hint(drill: Drill) -> Words:
    reading = f" {drill.read} of {drill.logs} logs read." if drill.read < drill.logs else ""
    if not reading and drill.unread:
        reading = f" {counted(drill.unread, 'log')} could not be read."
    if not (position := drill.position):
        return [f"Drill for {drill.player}.{reading}"]
    if drill.answered:
        return [(position.verdict.sentence, "good")]
    lead = f"Position {drill.number + 1} of {len(drill.positions)}."
    return keyed("{} {cursor} picks, {answer} answers.{}", (lead, "text"), reading)


def draw_drill(surface: Surface, tab: MahjongTab, drill: Drill) -> None:
    if not (position := drill.position):
        if drill.read < drill.logs:
            surface.message(f"Judging the games of {drill.player}…")
        elif drill.positions:
            surface.message(f"You got {drill.right} of {len(drill.positions)} right.", "bold text")
        else:
            surface.message(f"The advice finds no mistake by {drill.player} to drill.")
        return
    picked, then = drill.picked, position.decision.played
    advice = tab.advice_for(picked.question(position.rounds))
    verdict = verdict_on(picked, advice) if advice and drill.answered else None
    shown = advice if verdict else None
    top, bottom, corners = draw_position(surface, tab, picked, position.names, shown, verdict)
    corners[0].paragraph(0, position.log, "faint")
    corners[1].line(0, f"{drill.right} right of {drill.number + drill.answered}", "muted", "right")
    if not verdict:
        offer = (
            f"{position.names[picked.table.turn][:12]} gives {spoken(picked.table.offer)}. "
            * bool(picked.table.offer)
        )
        top.line(
            0,
            [(f"{offer}Your move: ", "text"), (f"‹ {in_words(picked.played)} ›", "bold accent")],
            align="center",
        )
        return
    mark = ("✗ ", "bold bad") if verdict.mistake else ("✓ ", "bold good")
    words = [
        (in_words(picked.played), "bold accent"),
        ("; advised: ", "text"),
        (in_words(verdict.advised), "bold good"),
    ]
    top.line(0, [mark, *words, (f"; in the game: {in_words(then)}", "muted")], align="center")
    lost = verdict.mistake or position.verdict.mistake.replace("It", "That move", 1)
    bottom.line(0, lost, "warn" if verdict.mistake else "muted", "center")
