"""What each tile looks like: on a player's remembered map, and on the spectator's."""

from collections import defaultdict
from itertools import cycle
from string import ascii_lowercase

from console.zappy.geometry import Point
from console.zappy.player.state import Player
from console.zappy.rules import NOTHING
from console.zappy.spectator.model import World
from console.zappy.tab import symbols
from widgets.surface import Span
from widgets.torus_map import Cell

_UNSEEN = [Cell(back, [("·", "faint/60")]) for back in ("surface/80", "surface/30")]
_REMEMBERED = (("panel/65", "panel/50"), ("panel", "panel/80"))
_FRESH_UNITS, _OLD_UNITS = 126, 500
_COMPANY_UNITS = 60
_SPEECH_SECONDS = 0.6
_RITUAL_BACK, _RITUAL_MARK = "series5/22", ("*", "bold series5")
NO_BADGE = ("?", "muted")


class PlayerCells:
    def __init__(self, player: Player, now: float) -> None:
        self._player, self._map = player, player.map
        self._units = player.clock.at(now)
        self._cone = set(player.map.in_sight(player.level)) if player.alive else set()
        self._sound: dict[Point, Span] = {}
        heard = player.last_call
        if heard and self._units - heard.units < _FRESH_UNITS:
            place = player.map.torus.shift(heard.place, heard.toward)
            self._sound[place] = (symbols.arrow(heard.toward), "bold info")

    def __call__(self, place: Point, dark: bool) -> Cell:
        tile, in_cone = self._map.tiles.get(place), place in self._cone
        occupants = [self._sound[place]] if place in self._sound else []
        if place == self._map.place:
            occupants.insert(0, self._own_mark())
        if tile is None and not (in_cone or occupants):
            return _UNSEEN[dark]
        back = "background"
        items: tuple[Span, ...] = ()
        if tile:
            age = self._units - tile.seen
            fade = "" if age < _FRESH_UNITS else "{}/65" if age < _OLD_UNITS else "dim faint"
            back = _REMEMBERED[age < _OLD_UNITS][dark]
            items = symbols.item_marks(tile.stock, fade)
            if age < _COMPANY_UNITS or in_cone:
                occupants += [(symbols.OTHER, "bold text")] * min(tile.others, 3)
            if tile.eggs:
                occupants.append((symbols.EGG, "muted"))
        if not in_cone:
            return Cell(back, occupants, items)
        if place == self._map.place and self._player.conversation.in_ritual:
            return Cell(
                _RITUAL_BACK, occupants, symbols.item_marks(self._map.here.stock), _RITUAL_MARK
            )
        if place == self._map.place:
            return Cell("accent/30", occupants, symbols.item_marks(self._map.here.stock))
        return Cell("accent/14" if dark else "accent/19", occupants, items, ("˙", "accent"))

    def _own_mark(self) -> Span:
        if self._player.phase == "dead":
            return "†", "bold bad"
        return symbols.FACINGS[self._map.facing], "bold text"


class WorldCells:
    def __init__(self, world: World, now: float, followed: int | None) -> None:
        self._world = world
        self._occupants: dict[Point, list[Span]] = defaultdict(list)
        self._backs: dict[Point, str] = {}
        self._corners: dict[Point, Span] = {}
        groups: dict[tuple[Point, str], list[int]] = defaultdict(list)
        for number, player in sorted(world.players.items(), key=lambda item: item[0] != followed):
            groups[player.place, player.team].append(number)
            if player.spoke is not None and now - player.spoke < _SPEECH_SECONDS:
                self._corners[player.place] = ("»", "info")
        badges = team_badges(world)
        for (place, team), numbers in groups.items():
            letter, ink = badges.get(team, NO_BADGE)
            first = world.players[numbers[0]]
            alone = f"{symbols.FACINGS[first.facing]}{first.level}"
            style = f"bold reverse {ink}" if followed in numbers else f"bold {ink}"
            text = letter + (alone if len(numbers) == 1 else f"×{len(numbers)}")
            self._occupants[place] += [(char, style) for char in text]
            self._backs[place] = f"{ink}/25"
        for place in set(world.eggs.values()):
            self._occupants[place].append((symbols.EGG, "faint"))
        for place in world.rituals:
            self._backs[place], self._corners[place] = _RITUAL_BACK, _RITUAL_MARK

    def __call__(self, place: Point, dark: bool) -> Cell:
        back = self._backs.get(place)
        return Cell(
            back or symbols.chequer(dark),
            self._occupants.get(place, ()),
            symbols.item_marks(self._world.tiles.get(place, NOTHING), "" if back else "{}/65"),
            self._corners.get(place),
        )


def team_badges(world: World) -> dict[str, Span]:
    """Each team's letter and colour: its initial, unless two share one."""
    # A team called after a colour should wear it.
    ranked = sorted(world.teams, key=lambda name: (name != "red", name != "blue"))
    initials = [name[:1].lower() for name in ranked]
    distinct = len(set(initials) & set(ascii_lowercase)) == len(ranked)
    letters = initials if distinct else cycle(ascii_lowercase)
    return dict(zip(ranked, zip(letters, cycle(symbols.TEAM_INKS)), strict=False))
