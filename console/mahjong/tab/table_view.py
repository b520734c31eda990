"""The middle of the table: four rivers round the centre, and the other three seats."""

from console.grammar import counted
from console.mahjong.game.tiles import HIDDEN, WINDS
from console.mahjong.tab.tile_view import BACK, MEDIUM, SMALL, Size, draw_tile
from console.mahjong.tab.view_state import ViewState, cut_to, draw_melds, melds_width
from widgets.surface import Span, Surface, width_of

RIVER_WIDTH = 6
RIVER_ROWS = 4
SIDE_HAND_WIDTH = 3


def river_width(size: Size) -> int:
    """The width of a river, with room for a turned tile."""
    return RIVER_WIDTH * size.pitch + 2


def centre_height(size: Size) -> int:
    return 5 if size == SMALL else 9


def felt_size(size: Size) -> tuple[int, int]:
    """The least width and height, without the hands at the sides."""
    return 3 * river_width(size), (1 + 2 * RIVER_ROWS) * size.height + centre_height(size)


def draw_table(surface: Surface, view: ViewState, size: Size) -> tuple[Surface, Surface]:
    """Draw the middle of the table, and return the two near corners, which are free."""
    me, right, across, left = ((view.viewer + step) % 4 for step in range(4))
    width, height = felt_size(size)
    wide, spare_x, spare_y = river_width(size), surface.width - width, surface.height - height
    gap = max(0, min((spare_x - 4 * SIDE_HAND_WIDTH) // 4, 3))
    air = max(0, min(spare_y // 2, 1))
    x = (surface.width - wide) // 2
    top = max(0, (spare_y - air) // 2)
    y = top + air + (1 + RIVER_ROWS) * size.height
    below = y + centre_height(size)
    if spare_y < 0:
        # Too short: the outer rows, which fill last, are the ones to lose.
        y, below, top = y + spare_y // 2, below + spare_y // 2, -size.height
    # A game of three leaves the fourth side empty.
    seated = range(view.table.players)
    if across in seated:
        _far_hand(surface, top, view, across, size)
        _river(surface, x + 1, y - size.height, -1, view, across, size)
    inset = 1 if size == MEDIUM else 0
    _centre(surface.view(x, y + inset, wide, centre_height(size) - 2 * inset), view, size)
    _river(surface, x + 1, below, 1, view, me, size)
    for seat, at in ((left, x - wide - gap), (right, x + wide + gap + 1)):
        if seat in seated:
            surface.view(at, y, wide - 1, 1).line(0, _plate(view, seat, wide - 1))
            _river(surface, at, y + 1, 1, view, seat, size)
    edge = x - wide - gap - SIDE_HAND_WIDTH - gap
    for seat, at in ((left, edge), (right, surface.width - edge - SIDE_HAND_WIDTH + 1)):
        if edge >= 0 and seat in seated:
            _side_hand(surface, at, y + centre_height(size) // 2, view, seat)
    far, sides = max(top + size.height, 0), (x - wide - gap, x + wide + gap + 1)
    for seat, at in zip((left, right), sides, strict=True):
        if seat in seated:
            _side_melds(surface.view(at, far, wide + gap, y - far), view, seat, size)
    near = below + RIVER_ROWS * size.height - 2
    return surface.view(sides[0], near, wide - 1, 2), surface.view(sides[1], near, wide - 1, 2)


def _plate(view: ViewState, seat: int, room: int) -> list[Span]:
    if seat >= view.table.players:
        return []
    table, own = view.table, view.table.seats[seat]
    playing = table.turn == seat and not view.result
    wind = WINDS[table.wind(seat)]
    colour = "bad" if seat == table.dealer else "text"
    lead = (f"▸{wind}", "bold accent") if playing else (f" {wind}", f"bold {colour}")
    score = (f" {own.score} ", "bold text" if playing else "text")
    word = "RIICHI" if own.riichi else ""
    if (
        playing
        and own.melds
        and not table.north_on_offer
        and (table.after_kan or not (own.drawn or table.offer))
    ):
        word = "KAN" if table.after_kan else own.melds[-1].kind.upper()
    said: list[Span] = [(word, "bold reverse accent"), (" ", "")] if word else []
    if own.norths:
        said.insert(0, (f"N{own.norths} ", "accent"))
    spare = room - width_of([lead, score, *said]) - 1
    name = cut_to(view.names[seat], spare) if spare >= 3 else ""
    return [lead, (f" {name}" if name else "", "muted"), score, *said]


def _centre(surface: Surface, view: ViewState, size: Size) -> None:
    table = view.table
    surface.fill("on background")
    inside = surface.box(style="faint")
    for y, step in ((0, 2), (surface.height - 1, 0)):
        plate = _plate(view, (view.viewer + step) % 4, inside.width)
        surface.view(1, y, inside.width, 1).line(0, plate, align="center")
    left = (f"{table.left} left", "bold warn" if table.left <= 8 else "text")
    counters: list[Span] = [
        (f"{table.honba} honba", "text" if table.honba else "faint"),
        (" " if table.honba > 9 else "  ", ""),
        (counted(table.sticks, "stick"), "accent" if table.sticks else "faint"),
    ]
    inside.line(0, [(table.title, "bold accent"), "  ", left], align="center")
    inside.line(1, counters, align="center")
    if size == MEDIUM:
        x = (inside.width - 5 * size.pitch + 1) // 2
        for tile in (*table.indicators, *[HIDDEN] * 5)[:5]:
            x = draw_tile(inside, x, 2, tile, size, view.look(tile))
    title = "dora " if len(table.dora) < 5 or size == MEDIUM else ""
    x = (inside.width - len(title) - 3 * len(table.dora) + 1) // 2
    x = inside.put(x, inside.height - 1, title, "muted")
    for tile in table.dora:
        x = draw_tile(
            inside, x, inside.height - 1, tile, SMALL, view.look(tile)._replace(dora=False)
        )


def _river(
    surface: Surface, left: int, y: int, way: int, view: ViewState, seat: int, size: Size
) -> None:
    table, river = view.table, view.table.seats[seat].river
    x = left
    for index, discard in enumerate(river):
        if index % RIVER_WIDTH == 0 and 0 < index < RIVER_WIDTH * RIVER_ROWS:
            x, y = left, y + way * size.height
        look = view.look(discard.tile)._replace(
            dim=discard.just_drawn, gone=discard.called, turned=discard.riichi, ruled=True
        )
        x = draw_tile(surface, x, y, discard.tile, size, look)
    if river and table.offer and table.turn == seat and not table.after_kan:
        marked = look.dora or len(river[-1].tile) > 2
        surface.put(x - 1 + (marked and size == SMALL), y + size.height - 1, "◂", "bold accent")


def _far_hand(surface: Surface, y: int, view: ViewState, seat: int, size: Size) -> None:
    own, tiles = view.table.seats[seat], view.hand(seat)
    if melds_width(own.melds, size) + size.pitch * len(tiles) + 2 > surface.width:
        size = SMALL
    # It is laid out for the hand without its draw, so that a draw moves nothing.
    resting = 13 - 3 * len(own.melds)
    x = (surface.width - (resting + 1) * size.pitch - melds_width(own.melds, size)) // 2 + 1
    start = x = draw_melds(surface, max(x, 0), y, view, seat, own.melds, size)
    for index, tile in enumerate(tiles):
        x = start + index * size.pitch + (index == len(tiles) - 1 and bool(own.drawn))
        if tile == HIDDEN:
            surface.put(x, y + size.height - 1, ("█" if size == MEDIUM else "▆") * size.width, BACK)
            if size == MEDIUM:
                surface.put(x, y, "▄" * size.width, "tile")
        else:
            draw_tile(surface, x, y, tile, size, view.look(tile))


def _side_hand(surface: Surface, x: int, middle: int, view: ViewState, seat: int) -> None:
    own, tiles = view.table.seats[seat], view.hand(seat)
    resting = 13 - 3 * len(own.melds)
    top = max(0, min(middle - resting // 2, surface.height - resting - 1))
    for y, tile in enumerate(tiles, top):
        if tile == HIDDEN:
            surface.put(x, y, "▆▆", BACK)
        else:
            draw_tile(surface, x, y, tile, SMALL, view.look(tile)._replace(ruled=True))


def _side_melds(surface: Surface, view: ViewState, seat: int, size: Size) -> None:
    melds = view.table.seats[seat].melds
    step = size.height + (len(melds) * (size.height + 1) <= surface.height + 1)
    for index, meld in enumerate(melds):
        y = surface.height - size.height - index * step
        draw_melds(surface, 0, y, view, seat, [meld], size)
