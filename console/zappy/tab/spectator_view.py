"""The panel beside the spectator's map."""

from console.zappy.geometry import Point
from console.zappy.rules import FOOD, NOTHING, RITUAL_UNITS
from console.zappy.spectator.model import World
from console.zappy.tab import symbols
from console.zappy.tab.map_view import NO_BADGE, team_badges
from widgets.charts import bar
from widgets.surface import Surface

_ROSTER_ROWS = 6
_CHIP_WIDTH = 14
_ENTRY_ROWS = 3


def draw_world_panel(
    surface: Surface, world: World, now: float, followed: int | None, pointed: Point | None
) -> None:
    gap, badges = 1 if surface.height >= 32 else 0, team_badges(world)
    size = f"{world.torus.width}x{world.torus.height}" if world.torus else ""
    surface.rule(0, "Teams", f"{size} f={world.frequency or '?'}")
    y = 1
    for team in world.teams[: surface.height // 4]:
        levels = sorted((f.level for f in world.players.values() if f.team == team), reverse=True)
        letter, ink = badges[team]
        name = (f"{letter} {team[:10]:<6} ", f"bold {ink}")
        state = ("levels " if levels else "no players", "faint")
        state = ("wins ", "bold good") if team == world.winner else state
        surface.line(y, [name, state, " ".join(map(str, levels))])
        y += 1
    surface.line(y, f"{symbols.EGG} {len(world.eggs)} eggs", "muted")
    y += 1
    for (x, row), ritual in list(world.rituals.items())[:3]:
        share = (now - ritual.began) * (world.frequency or 100) / RITUAL_UNITS
        label = f"* to level {ritual.level + 1} at {x},{row} "
        surface.line(
            y, [(label, "series5"), *bar(share, max(surface.width - len(label), 0), "series5")]
        )
        y += 1
    if gap and world.players:
        y = _draw_roster(surface, y + 1, world, followed)
    if followed is not None and (player := world.players.get(followed)):
        y += gap
        title = [(f"#{followed} {player.team}", f"bold {badges.get(player.team, NO_BADGE)[1]}")]
        surface.rule(y, title, f"level {player.level} at {player.place[0]},{player.place[1]}")
        surface.view(0, y + 1, None, 3).paragraph(0, symbols.contents(player.stock))
        y += 4
    if pointed:
        y += gap
        surface.rule(y, f"Tile {pointed[0]},{pointed[1]}")
        players = sum(player.place == pointed for player in world.players.values())
        eggs = sum(place == pointed for place in world.eggs.values())
        spans = symbols.contents(world.tiles.get(pointed, NOTHING), players, eggs)
        surface.view(0, y + 1, None, 2).paragraph(0, spans)
        y += 3
    log = surface.view(0, y + gap)
    log.rule(0, "Events")
    y = 1
    for entry in reversed(world.log):
        if y >= log.height:
            break
        ink = badges.get(entry.team, NO_BADGE)[1]
        y += min(log.view(0, y, None, _ENTRY_ROWS).paragraph(0, entry.text, ink), _ENTRY_ROWS)


def _draw_roster(surface: Surface, y: int, world: World, followed: int | None) -> int:
    surface.rule(y, "Players", "level, food")
    across, badges = max(surface.width // _CHIP_WIDTH, 1), team_badges(world)
    ranked = sorted(world.players.items(), key=lambda item: (item[1].team, item[0]))
    shown = ranked[: across * _ROSTER_ROWS]
    rows = -(-len(shown) // across)
    for index, (number, player) in enumerate(shown):
        chip = surface.view(index // rows * _CHIP_WIDTH, y + 1 + index % rows, _CHIP_WIDTH - 1, 1)
        letter, ink = badges.get(player.team, NO_BADGE)
        food = (f"{player.stock[FOOD]:>3}{symbols.GLYPHS[FOOD]}", symbols.INKS[FOOD])
        chip.line(0, [(f"{letter} #{number:<3} ", ink), (f"{player.level} ", "bold"), food])
        if number == followed:
            chip.tint("cursor")
        chip.on_click(f"player {number}")
    return y + 1 + rows
