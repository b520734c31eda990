"""The panel beside a player's map."""

from collections.abc import Mapping

from console.grammar import counted
from console.zappy import rules
from console.zappy.autopilot.messages import team_tag
from console.zappy.geometry import SIDES, Point
from console.zappy.player.log import Tone
from console.zappy.player.state import Player
from console.zappy.rules import FOOD, FOOD_UNITS, RITUAL_PLAYERS, RITUAL_STONES
from console.zappy.spectator.model import WatchedPlayer, World
from console.zappy.tab import symbols
from widgets.charts import bar, duration
from widgets.surface import Span, Spans, Surface, wrap

_FULL_UNITS = 20 * FOOD_UNITS
_PANEL_ROWS = 18
"""What is needed under the roster to list the stones by name."""
_TONES: dict[Tone, Span] = {
    "info": ("", "muted"),
    "good": ("", "good"),
    "message": ("", "info"),
    "mistake": ("Client: ", "warn"),
    "fault": ("Server: ", "bad"),
}


def starving(player: Player, now: float) -> bool:
    """True while there is still time to act: three food, or five seconds on a fast server."""
    warning = min(max(3 * FOOD_UNITS, 5 * (player.clock.frequency or 0)), 8 * FOOD_UNITS)
    return player.alive and player.life(now) < (3 * FOOD_UNITS if player.clock.exact else warning)


def draw_player_panel(
    surface: Surface,
    players: Mapping[str, Player],
    link: str,
    now: float,
    pointed: Point | None,
    tips: Spans,
) -> None:
    player, roomy = players[link], surface.height >= 32
    title = [(f"Level {player.level}", "bold accent"), (f" · {player.team or link}", "muted")]
    frequency = player.clock.frequency
    surface.rule(
        0, title, f"f{'=' if player.clock.exact else '≈'}{frequency:.0f}" if frequency else ""
    )
    _draw_food(surface, 1, player, now)
    y = _draw_roster(surface, 2, players, link, now, roomy) if len(players) > 1 else 2
    gap = 1 if roomy else 0
    cramped = surface.height - y < _PANEL_ROWS
    y = _draw_needs(surface, y + gap, player, cramped)
    y = _draw_tile(surface, y + gap, player, pointed, now)
    y = _draw_queue(surface, y + gap, player, now, roomy)
    _draw_log(surface.view(0, y + gap), player, now, tips)


def draw_truth(
    surface: Surface, player: Player, now: float, true: WatchedPlayer, world: World
) -> None:
    """What a spectator knows of the player, marked where the player believes otherwise."""
    stock = world.tiles.get(true.place, rules.NOTHING)
    others = sum(each.place == true.place for each in world.players.values()) - 1
    level = (f"L{true.level} ", "muted" if true.level == player.level else "bold warn")
    fed = abs(true.stock[FOOD] - player.food(now)) <= 1
    food = (f"{true.stock[FOOD]}{symbols.GLYPHS[FOOD]} ", "muted" if fed else "bold warn")
    surface.rule(0, "In truth", [level, food, (f"{true.place[0]},{true.place[1]}", "muted")])
    seen = player.map.tiles.get(player.map.place)
    differs = [("≠ ", "bold warn")] if seen and (seen.stock, seen.others) != (stock, others) else []
    surface.paragraph(1, [*differs, *symbols.contents(stock, others)])


def _draw_food(surface: Surface, y: int, player: Player, now: float) -> None:
    if not player.alive:
        ending = (
            "Starved" if player.phase == "dead" else "Won" if player.has_won else "Disconnected"
        )
        surface.line(y, ending, "bold good" if player.has_won else "bold bad")
        return
    life, unit = player.life(now), player.clock.unit
    ink = "bad" if starving(player, now) else symbols.INKS[FOOD]
    left = duration(life * unit) if unit else f"{life:.0f} u"
    label: list[str | Span] = [
        (symbols.GLYPHS[FOOD], symbols.INKS[FOOD]),
        f" food {player.food(now):<3}",
    ]
    surface.line(y, [*label, *bar(life / _FULL_UNITS, max(surface.width - 18, 0), ink)])
    surface.line(y, left, f"bold {ink}", "right")


def _draw_roster(
    surface: Surface, y: int, players: Mapping[str, Player], link: str, now: float, roomy: bool
) -> int:
    width = surface.width if roomy else 7
    across = max(surface.width // max(width, 1), 1)
    room = across * (8 if roomy else 2)
    first = list(players).index(link) // room * room
    page = list(players.items())[first : first + room]
    for index, (name, player) in enumerate(page):
        number = name.rpartition("-")[2]
        flagged = player.diagnostics.mistakes or starving(player, now)
        flag = (
            "†"
            if player.over
            else "!"
            if flagged
            else "a"
            if player.steering.driver == "autopilot"
            else " "
        )
        chip = surface.view(
            index % across * width, y + index // across, width if roomy else width - 1, 1
        )
        spans: list[str | Span] = [
            (f"{number}:", "muted"),
            f"L{player.level}",
            (flag, "warn" if flag == "!" else "accent"),
        ]
        if roomy:
            doing = player.steering.goal or (
                player.conversation.pending[0].text if player.conversation.pending else ""
            )
            spans += [(f" {player.food(now):>3}●", symbols.INKS[FOOD]), (f" {doing}", "muted")]
        chip.line(0, spans)
        if name == link:
            chip.view(0, 0).tint("cursor")
        chip.on_click(f"player {number}")
    return y - (-len(page) // across)


def _draw_needs(surface: Surface, y: int, player: Player, cramped: bool) -> int:
    needs = RITUAL_STONES.get(player.level, rules.NOTHING)
    rising = player.level in RITUAL_STONES
    surface.rule(
        y, f"For level {player.level + 1}" if rising else "Stones", "held/need" if rising else ""
    )
    here = player.map.here
    across = 3 if cramped else 1
    width = surface.width // across
    for stone, name in list(enumerate(rules.RESOURCES))[1:]:
        row, column = divmod(stone - 1, across)
        cell = surface.view(column * width, y + 1 + row, width, 1)
        held, need, lying = player.stock[stone], needs[stone], here.stock[stone]
        glyph = (f"{symbols.GLYPHS[stone]} ", f"bold {symbols.INKS[stone]}")
        tally = _tally(held, need, held + lying)
        if cramped:
            cell.line(0, [glyph, *tally])
        else:
            cell.line(0, [glyph, (name, "text" if need or held else "faint")])
            cell.line(
                0, [(f"{lying} here  " if need and lying else "", "faint"), *tally], "", "right"
            )
        cell.on_click(f"fetch {name}")
    y += 1 + len(rules.RESOURCES[1:]) // across
    if not rising:
        return y
    surface.line(y, [(symbols.OTHER, "bold"), " players here"])
    present = here.others + 1
    surface.line(y, _tally(present, RITUAL_PLAYERS[player.level], present), align="right")
    return y + 1


def _tally(held: int, need: int, available: int) -> list[Span]:
    if not need:
        return [(f"{held}    ", "text" if held else "faint")]
    return [(f"{held}/{need} ✓", "good") if available >= need else (f"{held}/{need} ✗", "warn")]


def _draw_tile(surface: Surface, y: int, player: Player, pointed: Point | None, now: float) -> int:
    known = player.map
    place = pointed or known.place
    tile = known.tiles.get(place)
    if place == known.place:
        surface.rule(y, "Here", f"{place[0]},{place[1]}")
    else:
        age = (
            f", seen {player.clock.at(now) - tile.seen:.0f} u ago"
            if tile and surface.width > 36
            else ""
        )
        moves = counted(len(known.route(place)), "move")
        surface.rule(y, f"Tile {place[0]},{place[1]}", moves + age)
    spans = (
        symbols.contents(tile.stock, tile.others, tile.eggs)
        if tile
        else [("not seen yet", "faint")]
    )
    rows = 1 if surface.height < 18 else 2
    surface.view(0, y + 1, None, rows).paragraph(0, spans)
    return y + 1 + rows


def _draw_queue(surface: Surface, y: int, player: Player, now: float, roomy: bool) -> int:
    conversation, clock = player.conversation, player.clock
    held = f" +{player.held} held" if player.held else ""
    title = (
        player.steering.driver.capitalize()
        if player.steering.driver in ("autopilot", "assist")
        else "Queue"
    )
    surface.rule(y, title, f"{conversation.depth}/{player.window}{held}")
    width = max(surface.width - 21, 0)
    if not player.alive or conversation.idle:
        surface.line(y + 1, "idle", "faint")
    elif conversation.in_ritual:
        done = min(clock.at(now) - player.ritual_began, rules.RITUAL_UNITS)
        progress = bar(done / rules.RITUAL_UNITS, width + 6, "series5")
        surface.line(y + 1, [("Ritual ", "bold series5"), *progress, f" {done:3.0f}/300"])
    else:
        head = conversation.pending[0]
        done = (now - clock.started(head)) / clock.unit if clock.unit and clock.running else 0
        name = head.verb if head.verb == "Broadcast" else head.text
        after = f" +{len(conversation.pending) - 1}" if len(conversation.pending) > 1 else ""
        progress = bar(done / max(head.cost, 1), width + 2, "accent")
        surface.line(y + 1, [f"{name[:14]:<15}", *progress, (after, "faint")])
    y += 2
    if roomy:
        surface.line(y, " ".join(request.verb for request in conversation.pending[1:]), "faint")
        y += 1
    if player.steering.goal:
        goal = [(player.steering.goal, "accent"), (f": {player.steering.why}", "muted")]
        y += min(max(surface.view(0, y, None, 4).paragraph(0, goal), 2), 4)
    return y


def _draw_log(surface: Surface, player: Player, now: float, tips: Spans) -> None:
    flags = [
        counted(count, noun)
        for count, noun in (
            (player.diagnostics.mistakes, "mistake"),
            (player.diagnostics.faults, "fault"),
        )
        if count
    ]
    heard = player.last_call
    calling = heard and heard.signal and player.clock.at(now) - heard.units < FOOD_UNITS
    surface.rule(0, "Messages", [(", ".join(flags), "warn")] if flags else "")
    room = surface.height - 1
    lines: list[list[Span]] = []
    if heard and heard.signal and calling:
        whose = "Team" if heard.signal.tag == team_tag(player.team) else "Rival"
        words = f"{whose} call: {SIDES[heard.direction]}"
        lines.append([(f"{symbols.arrow(heard.toward)} {words}", "info")])
    entries = [entry for entry in reversed(player.log) if entry != player.diagnostics.last_flag]
    for entry in filter(None, [player.diagnostics.last_flag, *entries]):
        prefix, ink = _TONES[entry.tone]
        times = f" ×{entry.times}" if entry.times > 1 else ""
        text, most = entry.text, 3 * surface.width // 2
        if entry.tone == "message" and len(text) > most:
            text = text[:most] + "…"
        lines += wrap([(prefix, f"bold {ink}"), (text, ink), (times, "faint")], surface.width)
        if len(lines) >= room:
            break
    if not (lines or player.steering.driver):
        surface.paragraph(1, tips, "muted")
    for y, line in enumerate(lines[:room], 1):
        surface.line(y, line)
