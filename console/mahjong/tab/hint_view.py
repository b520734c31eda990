"""The line above the table: what to do next."""

from console.commands import Key, Words
from console.mahjong.advice.values import Advice
from console.mahjong.tab.base import MahjongTab
from console.mahjong.tab.review_view import review_hint
from console.mahjong.table import Table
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
    if tab.review:
        return review_hint(tab.review)
    if tab.host.shared.orders_off or not model.table:
        return (
            [
                Key("advice"),
                " shows advice for this moment, and ",
                Key("peek"),
                " the other hands.",
            ]
            if model.table
            else ()
        )
    if model.result:
        return ["The hand is over. ", Key("next"), " goes on."]
    if model.record.final:
        return [
            "The game is over. ",
            Key("review"),
            " reviews it, ",
            Key("new"),
            " starts another, and ",
            Key("save"),
            " keeps its log.",
        ]
    if not model.people:
        if tab.autopilot_seats is not None:
            return [
                "The AI is playing your seat. ",
                Key("autopilot"),
                " takes it back, ",
                Key("speed"),
                " sets its speed.",
            ]
        return ["Watching. ", Key("view"), " changes seat, ", Key("peek"), " shows every hand."]
    if advice and advice.waits and (caution := caution_of(tab, advice)):
        return [caution]
    if tab.choosing:
        what = (
            "a discard that leaves you ready" if tab.choosing == "riichi" else "which tiles to use"
        )
        return [
            Key("cursor"),
            f" picks {what}, ",
            Key("confirm"),
            " plays it, ",
            Key("cancel"),
            " goes back.",
        ]
    if tab.advising and advice and advice.sentence:
        return [(advice.sentence, "good")]
    return _next_step(tab, model.table)


def _next_step(tab: MahjongTab, table: Table) -> Words:
    own = table.seats[tab.viewer]
    if tab.moves("ron", "tsumo"):
        return [("Your hand is complete. ", "good"), Key("win"), " wins it."]
    if tab.moves("skip"):
        return [
            "Call the tile for a set, which opens your hand, or ",
            Key("pass"),
            " to let it go.",
        ]
    if tab.moves("riichi"):
        return [
            "You are one tile from a win. ",
            Key("riichi"),
            " declares riichi, which gives you a yaku.",
        ]
    if own.riichi:
        return ["In riichi: your draws are discarded for you until one wins."]
    if len(own.river) < 2 and tab.finished and tab.host.model.record.hands <= 1:
        return ["A new game. ", Key("review"), " reviews the last one."]
    if len(own.river) < 2 and tab.host.model.record.hands <= 1:
        return [
            "Make four sets and a pair. ",
            Key("cursor"),
            " picks a tile, ",
            Key("confirm"),
            " discards it, ",
            Key("advice"),
            " advises.",
        ]
    if any(seat.riichi for seat in table.seats):
        return [
            "A seat in riichi cannot win on a tile in its own river. ",
            Key("advice"),
            " shows the risks.",
        ]
    return [
        "Keep runs and pairs, discard loose tiles. ",
        Key("advice"),
        " advises, ",
        Key("help"),
        " has the rules.",
    ]
