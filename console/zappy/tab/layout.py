"""Lays out the page on screen, and takes the mouse on its map."""

from collections.abc import Callable, Iterable
from itertools import chain

from console.grammar import capitalised
from console.shell.commands import keyed
from console.zappy.geometry import Point, Torus
from console.zappy.player.state import Player
from console.zappy.spectator.model import World
from console.zappy.tab import help, symbols
from console.zappy.tab.base import TabState
from console.zappy.tab.map_view import PlayerCells, WorldCells
from console.zappy.tab.player_view import draw_player_panel, draw_truth
from console.zappy.tab.postmortem_view import draw_post_mortem
from console.zappy.tab.report_view import draw_check_run, draw_timing
from console.zappy.tab.spectator_view import draw_world_panel
from widgets.surface import Surface
from widgets.torus_map import CLOSE_UP, Cell, TorusMap, fitting

_PLAYABLE_WIDTH = 3
_TRUTH_ROWS = 3


class Layout:
    def __init__(self, tab: TabState) -> None:
        self.tab, self.host = tab, tab.host

    def draw(self, surface: Surface) -> None:
        page, player, model = self.tab.page, self.tab.player, self.tab.model
        if self.tab.hovered:
            surface.on_hover(lambda x, y: self._hover_over(None))
        if page == "check" and model.check_run:
            draw_check_run(surface, model.check_run, self.tab.findings)
        elif page == "explain":
            tab = self.tab
            draw_post_mortem(surface, tab.post_mortem, tab.incidents, tab.reading)
            if tab.post_mortem.incidents:
                keys = self.host.shell.render_words(keyed(" {see} rewinds "))
                surface.line(0, keys, x=30)
        elif page == "watch" and model.world and model.world.torus:
            self._draw_world(surface, model.world, model.world.torus)
        elif page == "timing" and player:
            draw_timing(surface, player)
        elif page == "play" and player:
            self._draw_player(surface, player)
        else:
            surface.message(self._absence())

    def _absence(self) -> str:
        if self.host.shared.mode != "live":
            return (
                f"No Zappy {'spectator' if self.tab.page == 'watch' else 'player'} has spoken yet."
            )
        if self.tab.page == "check":
            return "Starting the check…"
        return f"{capitalised(self.host.problem)}." if self.host.problem else "Joining…"

    def _draw_player(self, surface: Surface, player: Player) -> None:
        room, panel = _split(surface)
        torus, pointed = player.map.torus, self.tab.cursor or self.tab.hovered
        size = torus.width, torus.height
        whole = fitting(room, size)
        # A map too big to play on whole opens as a close-up, and then the key zooms out.
        scale = CLOSE_UP if (whole.width < _PLAYABLE_WIDTH) != self.tab.close_up else whole
        hatched_in_the_middle = (-(size[0] // 2), -(size[1] // 2))
        board = TorusMap(
            room, size, scale, self.tab.cursor or player.map.place, hatched_in_the_middle
        )
        landmarks = chain(player.map.tiles, [player.map.place])
        self._show(board, PlayerCells(player, self.host.now), landmarks, self._pick_tile)
        board.caption(symbols.PLAYER_LEGEND)
        tips = self.host.shell.render_words(help.TIPS) if self.tab.held and player.alive else []
        model = self.tab.model
        true = None if self.tab.held else model.post_mortem.watched(self.tab.link, model.world)
        if true and model.world:
            panel, truth = panel.split_y(-_TRUTH_ROWS)
            draw_truth(truth, player, self.host.now, true, model.world)
        draw_player_panel(
            panel, self.tab.model.shown_players, self.tab.link, self.host.now, pointed, tips
        )
        if player.phase == "dead":
            panel.line(1, self.host.shell.render_words(keyed("{explain} says why")), align="right")

    def _draw_world(self, surface: Surface, world: World, torus: Torus) -> None:
        room, panel = _split(surface)
        size = torus.width, torus.height
        scale = CLOSE_UP if self.tab.close_up else fitting(room, size)
        board = TorusMap(room, size, scale, self.tab.cursor or self.tab.centre())
        cells = WorldCells(world, self.host.now, self.tab.followed)
        landmarks = [*world.eggs.values(), *(player.place for player in world.players.values())]
        self._show(board, cells, landmarks, self._pick_player)
        board.caption(symbols.WORLD_LEGEND)
        draw_world_panel(
            panel, world, self.host.now, self.tab.followed, self.tab.cursor or self.tab.hovered
        )

    def _show(
        self,
        board: TorusMap,
        cells: Callable[[Point, bool], Cell],
        landmarks: Iterable[Point],
        pick: Callable[[Point], None],
    ) -> None:
        board.draw(cells, self.tab.cursor, landmarks)
        board.view.on_hover(lambda x, y: self._hover_over(board.place_at(x, y)))
        board.view.on_click(lambda x, y: pick(board.place_at(x, y)))

    def _hover_over(self, place: Point | None) -> None:
        self.tab.hovered = place

    def _pick_tile(self, place: Point) -> None:
        if (
            self.tab.held
            and not self.host.shared.orders_off
            and self.tab.player
            and self.tab.player.alive
        ):
            self.tab.hovered = None
            self.host.shell.run_line(f"goto {place[0]} {place[1]}")
        else:
            self.tab.cursor = place

    def _pick_player(self, place: Point) -> None:
        players = self.tab.model.world.players if self.tab.model.world else {}
        standing = (number for number, player in players.items() if player.place == place)
        self.tab.followed = next(standing, None)
        self.tab.cursor = place if self.tab.followed is None else None


def _split(surface: Surface) -> tuple[Surface, Surface]:
    """The map's room and the side panel, which a narrow pane does without."""
    if surface.width < 50:
        return surface, surface.view(0, 0, 0, 0)
    panel = max(28, min(surface.width * 3 // 10, 46))
    return surface.view(0, 0, surface.width - 1).split_x(-panel, gap=1)
