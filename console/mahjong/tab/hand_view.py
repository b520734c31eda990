"""The near edge of the table: your hand, its waits and the buttons of a prompt."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from console.mahjong.advice.values import Waits
from console.mahjong.game.tiles import Tile, labels, plain
from console.mahjong.tab.tile_view import LARGE, MEDIUM, SMALL, Look, Size, draw_standing, draw_tile
from console.mahjong.tab.view_state import ViewState, draw_melds, draw_row, melds_width
from widgets.surface import Span, Surface, width_of


class Pointing(NamedTuple):
    """What is picked out in the hand, and what the mouse does there."""

    cursor: int | None = None
    raised: Collection[int] = ()
    playable: Collection[Tile] | None = None
    """The rest are dimmed."""
    advised: Tile = ""
    hover: Callable[[int], object] | None = None
    click: Callable[[int], object] | None = None


class Button(NamedTuple):
    key: str
    text: str
    action: str | Callable[[int, int], object]
    tiles: tuple[Tile, ...] = ()
    tone: str = "text"
    chosen: bool = False


def draw_hand(
    surface: Surface,
    view: ViewState,
    seat: int,
    tiles: Sequence[Tile],
    apart: bool,
    pointing: Pointing,
) -> None:
    """Draw a hand as large as fits, melds at its right. `apart` sets the last tile off."""
    melds = view.table.seats[seat].melds
    slots = 14 - 3 * len(melds)
    sizes = [(LARGE, MEDIUM), (MEDIUM, MEDIUM), (MEDIUM, SMALL), (SMALL, SMALL)]
    for size, meld_size in sizes:
        width = slots * size.pitch + 2 + melds_width(melds, meld_size)
        if width <= surface.width + 2 and size.height + 1 + (size == LARGE) <= surface.height:
            break
    gap = max(min(surface.width - width, 4), 0) if melds else 0
    left = max((surface.width - width - gap) // 2 + 1, 0)
    y = max(surface.height - size.height - 1, 0)
    draw = draw_tile if size == SMALL else draw_standing
    advised = max((i for i, tile in enumerate(tiles) if tile == pointing.advised), default=None)
    for index, tile in enumerate(tiles):
        x = left + index * size.pitch
        if apart and index == len(tiles) - 1:
            x += 2 if size == LARGE else 1
        lifted = index == pointing.cursor or index in pointing.raised
        dim = pointing.playable is not None and tile not in pointing.playable
        look = Look(plain(tile) in view.table.dora, lifted or plain(tile) == view.lit, dim)
        draw(surface, x, y - (lifted and y >= 2), tile, size, look)
        if lifted or index == advised:
            mark, tone = (
                ("▲", "good" if index == advised else "accent") if lifted else ("●", "good")
            )
            surface.put(x, y + size.height, f"{mark:^{size.width}}", f"bold {tone}")
        zone = surface.view(x, 0, size.pitch)
        if pointing.hover and pointing.click:
            zone.on_hover(partial(_at, pointing.hover, index))
            zone.on_click(partial(_at, pointing.click, index))
    x, y = left + slots * size.pitch + 3 + gap, y + size.height - meld_size.height
    draw_melds(
        surface, x, y, view, seat, melds, meld_size, draw_tile if meld_size == SMALL else draw
    )


def places_of(hand: Sequence[Tile], tiles: Sequence[Tile]) -> list[int]:
    """Where in the hand these tiles are."""
    places: list[int] = []
    for tile in tiles:
        places += [i for i, held in enumerate(hand) if held == tile and i not in places][:1]
    return places


def _at(action: Callable[[int], object], index: int, *_: int) -> object:
    return action(index)


def hand_rows(size: Size) -> int:
    """The rows that a hand needs: for the face, its top and base, and a lifted tile."""
    return size.height + 3


def draw_waits(
    surface: Surface, view: ViewState, waits: Waits, lead: list[Span], declaring: bool
) -> None:
    notes: list[Span] = []
    if waits.furiten:
        notes += [(" FURITEN ", "bold reverse bad"), (" ", "")]
    if waits.no_yaku and not declaring:
        every = len(waits.no_yaku) == len(waits.each)
        unless = " without riichi" if view.table.seats[view.viewer].closed else ""
        notes.append(("no yaku" + (unless if every else f" on {labels(waits.no_yaku)}"), "warn"))
    pitch = 7 if len(waits.each) <= 6 else 3
    width = width_of([*lead, *notes]) + pitch * len(waits.each)
    x = surface.line(0, lead, x=max((surface.width - width) // 2, 0))
    for kind, copies, *_ in waits.each:
        after = draw_row(surface, x, 0, view, [plain(kind)])
        if pitch > 3:
            surface.put(after, 0, f"×{copies}", "text" if copies else "bad")
        x += pitch
    surface.line(0, notes, x=x)


def draw_buttons(
    surface: Surface, view: ViewState, lead: list[Span], buttons: Sequence[Button]
) -> None:
    def spans(button: Button) -> list[Span]:
        back = "cursor" if button.chosen else "panel"
        key = "▸" if button.chosen else button.key
        return [
            (f" {key} " if key else " ", f"bold accent on {back}"),
            (f"{button.text} " if button.text else "", f"bold {button.tone} on {back}"),
            (" " * 3 * len(button.tiles), f"on {back}"),
        ]

    width = sum(width_of(spans(button)) + 1 for button in buttons)
    if width + width_of(lead) > surface.width:
        lead = []
    x = surface.line(0, lead, x=max((surface.width - width - width_of(lead)) // 2, 0))
    for button in buttons:
        end = surface.line(0, spans(button), x=x)
        draw_row(surface, end - 3 * len(button.tiles), 0, view, button.tiles)
        surface.view(x, 0, end - x).on_click(button.action)
        x = end + 1
