"""The panel beside the spectator's map."""

from console.zappy.geometry import Point
from console.zappy.rules import NOTHING, RITUAL_UNITS
from console.zappy.tab import marks
from console.zappy.tab.maps import team_ink
from console.zappy.world import World
from widgets.charts import bar
from widgets.surface import Surface


def draw_world_panel(
    surface: Surface, world: World, now: float, followed: int | None, pointed: Point | None
) -> None:
    gap = surface.height >= 32
    size = f"{world.torus.width}x{world.torus.height}" if world.torus else ""
    surface.rule(0, "Teams", f"{size} f={world.frequency or '?'}")
    y = 1
    for team in world.teams[: surface.height // 4]:
        levels = sorted((f.level for f in world.figures.values() if f.team == team), reverse=True)
        name = (f"{team[:10]:<6} ", f"bold {team_ink(world, team)}")
        won = ("wins ", "bold good") if team == world.winner else ""
        surface.line(y, [name, won, " ".join(map(str, levels)) or ("no players", "faint")])
        y += 1
    surface.line(y, f"{marks.EGG} {len(world.eggs)} eggs", "muted")
    y += 1
    for (x, row), ritual in list(world.rituals.items())[:3]:
        share = (now - ritual.began) * (world.frequency or 100) / RITUAL_UNITS
        label = f"* to level {ritual.level + 1} at {x},{row} "
        surface.line(
            y, [(label, "series5"), *bar(share, max(surface.width - len(label), 0), "series5")]
        )
        y += 1
    if followed is not None and (figure := world.figures.get(followed)):
        y += gap
        title = [(f"#{followed} {figure.team}", f"bold {team_ink(world, figure.team)}")]
        surface.rule(y, title, f"level {figure.level} at {figure.place[0]},{figure.place[1]}")
        surface.view(0, y + 1, None, 3).paragraph(0, marks.contents(figure.stock))
        y += 4
    if pointed:
        y += gap
        surface.rule(y, f"Tile {pointed[0]},{pointed[1]}")
        players = sum(figure.place == pointed for figure in world.figures.values())
        eggs = sum(place == pointed for place in world.eggs.values())
        spans = marks.contents(world.tiles.get(pointed, NOTHING), players, eggs)
        surface.view(0, y + 1, None, 2).paragraph(0, spans)
        y += 3
    log = surface.view(0, y + gap)
    log.rule(0, "Events")
    for y, happening in zip(range(1, log.height), reversed(world.log), strict=False):
        log.line(y, happening.text, team_ink(world, happening.team))
