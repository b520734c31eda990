"""The Zappy tab."""

from collections.abc import Callable, Iterable
from itertools import chain

from console.commands import Words
from console.grammar import capitalised
from console.zappy.geometry import Point, Torus
from console.zappy.player import Player
from console.zappy.spectator_model import World
from console.zappy.tab import help, symbols
from console.zappy.tab.map_view import PlayerCells, WorldCells
from console.zappy.tab.player_commands import Playing
from console.zappy.tab.player_view import draw_player_panel
from console.zappy.tab.report_view import draw_checkup, draw_timing
from console.zappy.tab.spectator_view import draw_world_panel
from console.zappy.tab.team_commands import Crewing
from console.zappy.tab.view_commands import Viewing
from widgets.surface import Surface
from widgets.torus_map import CLOSE_UP, Cell, TorusMap, fitting

_PLAYABLE_WIDTH = 3


class Pane(Playing, Crewing, Viewing):
    HELP_SECTIONS = help.HELP

    @property
    def tick(self) -> float | None:
        player, world = self.player, self.model.world
        if self.page == "watch":
            return 0.2 if world and world.open and world.rituals else None
        if self.page == "play" and player and player.alive and player.pace.running:
            return 0.5 if player.talk.idle else 0.1
        return None

    def hint(self) -> Words:
        return help.hint(self)

    def draw(self, surface: Surface) -> None:
        page, player, model = self.page, self.player, self.model
        if self.hovered:
            surface.on_hover(lambda x, y: self._hover_over(None))
        if page == "check" and model.checkup:
            draw_checkup(surface, model.checkup, self.finding, self._select_finding)
        elif page == "watch" and model.world and model.world.torus:
            self._draw_world(surface, model.world, model.world.torus)
        elif page == "timing" and player:
            draw_timing(surface, player)
        elif page == "play" and player:
            self._draw_player(surface, player)
        else:
            surface.message(self._absence())

    def _absence(self) -> str:
        if self.shared.mode != "live":
            return f"No Zappy {'spectator' if self.page == 'watch' else 'player'} has spoken yet."
        if self.page == "check":
            return "Starting the check…"
        return f"{capitalised(self.problem)}." if self.problem else "Joining…"

    def _draw_player(self, surface: Surface, player: Player) -> None:
        room, panel = _split(surface)
        torus, pointed = player.chart.torus, self.cursor or self.hovered
        size = torus.width, torus.height
        whole = fitting(room, size)
        # A map too big to play on whole opens as a close-up, and then the key zooms out.
        scale = CLOSE_UP if (whole.width < _PLAYABLE_WIDTH) != self.close_up else whole
        hatched_in_the_middle = (-(size[0] // 2), -(size[1] // 2))
        board = TorusMap(
            room, size, scale, self.cursor or player.chart.place, hatched_in_the_middle
        )
        landmarks = chain(player.chart.tiles, [player.chart.place])
        self._show(board, PlayerCells(player, self.now), landmarks, self._pick_tile)
        board.caption(symbols.PLAYER_LEGEND)
        tips = self.shell.render_words(help.TIPS) if self.party and player.alive else []
        draw_player_panel(panel, self.model.shown_players, self.link, self.now, pointed, tips)

    def _draw_world(self, surface: Surface, world: World, torus: Torus) -> None:
        room, panel = _split(surface)
        size = torus.width, torus.height
        scale = CLOSE_UP if self.close_up else fitting(room, size)
        board = TorusMap(room, size, scale, self.cursor or self.centre())
        cells = WorldCells(world, self.now, self.followed)
        landmarks = [*world.eggs.values(), *(figure.place for figure in world.figures.values())]
        self._show(board, cells, landmarks, self._pick_figure)
        board.caption(symbols.WORLD_LEGEND)
        draw_world_panel(panel, world, self.now, self.followed, self.cursor or self.hovered)

    def _show(
        self,
        board: TorusMap,
        cells: Callable[[Point, bool], Cell],
        landmarks: Iterable[Point],
        pick: Callable[[Point], None],
    ) -> None:
        board.draw(cells, self.cursor, landmarks)
        board.view.on_hover(lambda x, y: self._hover_over(board.place_at(x, y)))
        board.view.on_click(lambda x, y: pick(board.place_at(x, y)))

    def _hover_over(self, place: Point | None) -> None:
        self.hovered = place

    def _pick_tile(self, place: Point) -> None:
        if self.party and not self.shared.orders_off and self.player and self.player.alive:
            self.hovered = None
            self.shell.run_line(f"goto {place[0]} {place[1]}")
        else:
            self.cursor = place

    def _pick_figure(self, place: Point) -> None:
        figures = self.model.world.figures if self.model.world else {}
        standing = (number for number, figure in figures.items() if figure.place == place)
        self.followed = next(standing, None)
        self.cursor = place if self.followed is None else None

    def _select_finding(self, index: int) -> None:
        if self.model.checkup:
            self.finding = min(index, len(self.model.checkup.findings) - 1)


def _split(surface: Surface) -> tuple[Surface, Surface]:
    """The map's room and the side panel, which a narrow pane does without."""
    if surface.width < 50:
        return surface, surface.view(0, 0, 0, 0)
    panel = max(28, min(surface.width * 3 // 10, 46))
    return surface.view(0, 0, surface.width - 1).split_x(-panel, gap=1)
