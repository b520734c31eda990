"""What each tile looks like: on a player's remembered map, and on the spectator's."""

from collections import defaultdict

from console.zappy.geometry import Point
from console.zappy.player import Player
from console.zappy.rules import NOTHING
from console.zappy.tab import marks
from console.zappy.world import World
from widgets.surface import Span
from widgets.torus_map import Cell

_UNSEEN = [Cell(back, [("·", "line")]) for back in ("surface/55", "surface/15")]
_REMEMBERED = (("panel/65", "panel/50"), ("panel", "panel/80"))
_FRESH_UNITS, _OLD_UNITS = 126, 500
_COMPANY_UNITS = 60
_SPEECH_SECONDS = 0.6


class PlayerCells:
    def __init__(self, player: Player, now: float) -> None:
        self._player, self._chart = player, player.chart
        self._units = player.pace.at(now)
        self._cone = set(player.chart.in_sight(player.level)) if player.alive else set()
        self._sound: dict[Point, Span] = {}
        if (heard := player.last_call) and self._units - heard.units < _FRESH_UNITS:
            place = player.chart.torus.shift(heard.place, heard.toward)
            self._sound[place] = (marks.arrow(heard.toward), "bold info")

    def __call__(self, place: Point, dark: bool) -> Cell:
        tile, in_cone = self._chart.tiles.get(place), place in self._cone
        figures = [self._sound[place]] if place in self._sound else []
        if place == self._chart.place:
            figures.insert(0, self._own_mark())
        if tile is None and not (in_cone or figures):
            return _UNSEEN[dark]
        back = "background"
        items: tuple[Span, ...] = ()
        if tile:
            age = self._units - tile.seen
            fade = "" if age < _FRESH_UNITS else "{}/65" if age < _OLD_UNITS else "dim faint"
            back = _REMEMBERED[age < _OLD_UNITS][dark]
            items = marks.item_marks(tile.stock, fade)
            if age < _COMPANY_UNITS or in_cone:
                figures += [(marks.OTHER, "bold text")] * min(tile.others, 3)
            figures += [(marks.EGG, "muted")] * bool(tile.eggs)
        if not in_cone:
            return Cell(back, figures, items)
        if place == self._chart.place:
            return Cell(
                "series5/45" if self._player.talk.in_ritual else "accent/35", figures, items
            )
        return Cell("accent/14" if dark else "accent/19", figures, items, ("˙", "accent"))

    def _own_mark(self) -> Span:
        if self._player.phase == "dead":
            return "†", "bold bad"
        return marks.FACINGS[self._chart.facing], "bold text"


class WorldCells:
    def __init__(self, world: World, now: float, followed: int | None) -> None:
        self._world = world
        self.figures: dict[Point, list[Span]] = defaultdict(list)
        self._backs: dict[Point, str] = {}
        self._corners: dict[Point, Span] = {}
        for number, figure in sorted(world.figures.items(), key=lambda item: item[0] != followed):
            ink = team_ink(world, figure.team)
            style = f"bold reverse {ink}" if number == followed else f"bold {ink}"
            self.figures[figure.place] += [(marks.FACINGS[figure.facing], style)]
            self._backs[figure.place] = f"{ink}/22"
            if figure.spoke is not None and now - figure.spoke < _SPEECH_SECONDS:
                self._corners[figure.place] = ("»", "info")
        for figure in world.figures.values():
            if len(here := self.figures[figure.place]) == 1:
                here.append((str(figure.level)[0], here[0][1]))
        for place in set(world.eggs.values()):
            self.figures[place].append((marks.EGG, "faint"))
        for place in world.rituals:
            self._backs[place], self._corners[place] = "series5/45", ("*", "bold text")

    def __call__(self, place: Point, dark: bool) -> Cell:
        return Cell(
            self._backs.get(place) or marks.chequer(dark),
            self.figures.get(place, ()),
            marks.item_marks(self._world.tiles.get(place, NOTHING), "{}/75"),
            self._corners.get(place),
        )


def team_ink(world: World, team: str) -> str:
    if team not in world.teams:
        return "muted"
    # A team called after a colour should wear it.
    ranked = sorted(world.teams, key=lambda name: (name != "red", name != "blue"))
    return marks.TEAM_INKS[ranked.index(team) % len(marks.TEAM_INKS)]
