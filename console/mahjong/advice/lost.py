"""What a mistake lost, in one sentence that fits a line of 78 cells."""

from console.mahjong.advice.values import Advice, Estimate, distance, percent
from console.mahjong.engine.scoring import win_value
from console.mahjong.game.table import Table
from console.mahjong.protocol import Move

_TELLING_CHANCE, _TELLING_POINTS = 0.01, 150
_SLOWER = 0.7


def win(table: Table, seat: int, advised: Move, loss: float | None) -> str:
    won = win_value(table, seat)
    worth = f" worth {won.points:,}" if won else ""
    return f"It lets a {advised.action}{worth} go" + (
        f", and costs {loss:.2f} places." if loss else "."
    )


def value(got: Estimate, best: Estimate) -> str:
    """The places, and up to two of the figures that are worse."""
    if got.place <= best.place:
        return "By our own estimate it costs nothing."
    worse = []
    if got.deal_in - best.deal_in >= _TELLING_CHANCE:
        worse.append(f"deals in {percent(got.deal_in)}, not {percent(best.deal_in)}")
    if best.win - got.win >= _TELLING_CHANCE:
        worse.append(f"wins {percent(got.win)}, not {percent(best.win)}")
    if best.points - got.points >= _TELLING_POINTS:
        worse.append(f"loses {round(best.points - got.points, -1):,.0f} points")
    why = ", and ".join(worse[:2]) or "suits the scores worse"
    return f"It costs {got.place - best.place:.2f} places: it {why}."


def speed(advice: Advice, played: Move, advised: Move) -> str:
    """Where moves have no value, only a discard that is plainly slower or less safe is wrong."""
    got, best = advice.option(played.tile), advice.option(advised.tile)
    if not (played.tile and advised.tile and got and best):
        return ""
    if advice.folding:
        riskier = got.danger > best.danger + 2 * _TELLING_CHANCE
        return f"It risks {percent(got.danger)}, not {percent(best.danger)}." if riskier else ""
    if got.danger < best.danger and advice.threats:
        return ""
    if got.shanten > best.shanten:
        return f"It leaves you {distance(got.shanten)}, not {distance(best.shanten)}."
    slower = got.shanten == best.shanten < 3 and got.improving < _SLOWER * best.improving
    return f"It leaves {got.improving} tiles that help, not {best.improving}." if slower else ""
