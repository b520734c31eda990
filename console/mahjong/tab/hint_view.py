"""The line above the table: what to do next."""

from console.mahjong.advice.values import Advice
from console.mahjong.game.table import Table
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.drill_view import drill_hint
from console.mahjong.tab.review_view import review_hint
from console.shell.commands import Words, keyed
from widgets.surface import Span


def caution_of(tab: MahjongTab, advice: Advice | None) -> Span | None:
    """What went wrong, or else a warning about a call on offer."""
    if tab.host.model.trouble:
        return tab.host.model.trouble, "bold bad"
    for move in (tab.picked_call(), *(tab.prompt.moves if tab.prompt else ())):
        if move and advice and (warning := advice.warnings.get(move)):
            return f"{move.action.title()}? {warning.capitalize()}", "bold warn"
    return None


def hint(tab: MahjongTab) -> Words:
    model, advice = tab.host.model, tab.advice
    if tab.details:
        return ["pick: its share of the advice. away/n: steps from ready, and tiles that help."]
    if tab.drill:
        return drill_hint(tab.drill)
    if tab.review:
        return review_hint(tab.review)
    if tab.host.shared.orders_off or not model.table:
        return (
            keyed("{advice} shows advice for this moment, and {peek} the other hands.")
            if model.table
            else ()
        )
    if model.result:
        return keyed("The hand is over. {next} goes on.")
    if model.record.final:
        return keyed(
            "The game is over. {review} reviews it, {new} starts another, and {save} keeps its log."
        )
    if not model.people:
        if tab.autopilot_seats is not None:
            return keyed(
                "The AI is playing your seat. {autopilot} takes it back, {speed} sets its speed."
            )
        return keyed("Watching. {view} changes seat, {peek} shows every hand.")
    if advice and advice.waits and (caution := caution_of(tab, advice)):
        return [caution]
    if tab.choosing:
        what = (
            "a discard that leaves you ready" if tab.choosing == "riichi" else "which tiles to use"
        )
        return keyed("{cursor} picks {}, {confirm} plays it, {cancel} goes back.", what)
    if tab.advising and advice and advice.sentence:
        return [(advice.sentence, "good")]
    return _next_step(tab, model.table)


def _next_step(tab: MahjongTab, table: Table) -> Words:
    own = table.seats[tab.viewer]
    if tab.moves("ron", "tsumo"):
        return keyed("{}{win} wins it.", ("Your hand is complete. ", "good"))
    if tab.moves("skip"):
        return keyed("Call the tile for a set, which opens your hand, or {pass} to let it go.")
    if tab.moves("nukidora"):
        return keyed("{north} sets a North aside as a dora, and you draw again.")
    if tab.moves("riichi"):
        return keyed(
            "You are one tile from a win. {riichi} declares riichi, which gives you a yaku."
        )
    if own.riichi:
        return ["In riichi: your draws are discarded for you until one wins."]
    if len(own.river) < 2 and tab.finished and tab.host.model.record.hands <= 1:
        return keyed("A new game. {review} reviews the last one.")
    if len(own.river) < 2 and tab.host.model.record.hands <= 1:
        return keyed(
            "Make four sets and a pair. {cursor} picks a tile, {confirm} discards it, {advice} "
            "advises."
        )
    if any(seat.riichi for seat in table.seats):
        return keyed(
            "A seat in riichi cannot win on a tile in its own river. {advice} shows the risks."
        )
    return keyed(
        "Keep runs and pairs, discard loose tiles. {advice} advises, {help} has the rules."
    )
