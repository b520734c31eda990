"""Every rule by name, in the order that they run and are reported.

A cause comes before its effects. On one server the order also saves slots and time: the first
rules run while a player starves, and what may upset a connection or the server comes late.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from console.zappy.check.fixtures import Fixtures
from console.zappy.check.rules import (
    crash_inputs,
    events,
    failed_rituals,
    joining,
    one_player,
    random_play,
    rituals,
    spectator,
    tiles,
    two_players,
    whole_game,
)


class Rule(NamedTuple):
    run: Callable[[Fixtures], Awaitable[str]]
    """Returns what it saw if the rule holds, and raises a `Verdict` otherwise."""
    group: str
    """With `--server`, the rules of a group share a server."""
    needs: str = ""
    """The rules that it relies on. If one of them failed, its own failure is put down to that."""


PLAY = "play"
"""The group whose rules the referee judges."""
_MOVE = "look moves look-after-move turns wrap"
_SEE = "inventory look moves"
_MARK = f"{_SEE} set-tile take-and-set"
_WALK = f"{_MARK} look-after-move turns wrap"
_FIND = f"{_WALK} take-tile take-stone"
_IDS = "spectator-greeting spectator-join"
_WHERE = f"{_IDS} spectator-queries spectator-moves"
_RISE = f"{_FIND} ritual"
_SHARE = f"{_RISE} ritual-bystander"
_GAME = (
    f"{_SHARE} pipelining ritual-alone ritual-stones timing ritual-refused take-absent "
    "set-unowned starvation"
)

RULES = {
    "handshake": Rule(joining.handshake, "lines"),
    "inventory": Rule(one_player.inventory, "lines"),
    "slot-count": Rule(joining.slot_count, "lines"),
    "spectator-greeting": Rule(spectator.greeting, "lines"),
    "spectator-join": Rule(events.join, "lines", "spectator-greeting"),
    "look": Rule(one_player.look, "lines"),
    "moves": Rule(one_player.moves, "lines"),
    "unknown-command": Rule(one_player.unknown_command, "lines"),
    "pipelining": Rule(one_player.pipelining, "lines", "moves"),
    "order": Rule(one_player.order, "lines", "pipelining unknown-command inventory"),
    "queue-limit": Rule(one_player.queue_limit, "lines", "pipelining"),
    "timing": Rule(one_player.timing, "lines", _SEE),
    "set-tile": Rule(tiles.set_tile, "objects", _SEE),
    "take-and-set": Rule(tiles.take_and_set, "objects", f"{_SEE} set-tile"),
    "take-tile": Rule(tiles.take_tile, "objects", _MARK),
    "take-absent": Rule(tiles.take_absent, "objects", _SEE),
    "set-unowned": Rule(tiles.set_unowned, "objects"),
    "look-after-move": Rule(tiles.look_after_move, "steps", f"{_MARK} pipelining"),
    "turns": Rule(tiles.turns, "steps", f"{_MARK} look-after-move"),
    "wrap": Rule(tiles.wrap, "steps", f"{_MARK} look-after-move turns handshake"),
    "spectator-teams": Rule(spectator.teams, "spectator", "spectator-greeting"),
    "spectator-queries": Rule(spectator.queries, "spectator", _IDS),
    "spectator-moves": Rule(spectator.moves, "spectator", f"{_IDS} spectator-queries {_MOVE}"),
    "respawn": Rule(
        tiles.respawn, "growth", f"{_MARK} look-after-move spectator-greeting spectator-queries"
    ),
    "densities": Rule(
        tiles.densities, "growth", "respawn take-tile spectator-greeting spectator-queries"
    ),
    "take-stone": Rule(tiles.take_stone, "objects", f"{_MARK} take-tile"),
    "spectator-take": Rule(events.take, "objects", f"{_IDS} {_FIND}"),
    "spectator-set": Rule(events.set_down, "objects", f"{_IDS} {_FIND}"),
    "spectator-inventory": Rule(events.inventory, "spectator", f"{_WHERE} {_FIND}"),
    "spectator-tiles": Rule(events.tiles, "spectator", f"{_WHERE} {_FIND}"),
    "ritual-refused": Rule(rituals.without_stones, "steps", _SEE),
    "broadcast-echo": Rule(two_players.broadcast_echo, "lines"),
    "starvation": Rule(joining.starvation, "hunger", "timing"),
    "spectator-death": Rule(events.death, "hunger", f"{_IDS} starvation"),
    "broadcast": Rule(two_players.broadcast, "pair"),
    "broadcast-spaces": Rule(two_players.broadcast_spaces, "pair", "broadcast"),
    "spectator-broadcast": Rule(events.broadcast, "spectator", _IDS),
    "sound": Rule(two_players.sound, "pair", f"{_MOVE} broadcast"),
    "ritual": Rule(rituals.success, "ritual", f"{_FIND} timing"),
    "ritual-bystander": Rule(rituals.bystander, "ritual", _RISE),
    "ritual-freeze": Rule(rituals.freeze, "ritual", _SHARE),
    "ritual-stones": Rule(rituals.stones, "ritual", _RISE),
    "ritual-vision": Rule(rituals.wider_view, "ritual", _RISE),
    "spectator-ritual-start": Rule(rituals.reported_start, "ritual", f"{_WHERE} {_SHARE}"),
    "spectator-level": Rule(rituals.reported_level, "ritual", f"{_WHERE} {_SHARE}"),
    "spectator-eject": Rule(two_players.reported_eject, "eject", f"{_WHERE} {_MOVE}"),
    "leaving": Rule(joining.leaving, "eject"),
    "ritual-alone": Rule(failed_rituals.alone, "ritual", _RISE),
    "ritual-end-check": Rule(failed_rituals.end_check, "ritual", f"{_RISE} ritual-alone"),
    "spectator-rituals": Rule(
        failed_rituals.reported, "ritual", f"{_WHERE} {_RISE} ritual-end-check"
    ),
    "spectator-several": Rule(spectator.several, "spectator", f"{_IDS} spectator-broadcast"),
    "spectator-leave": Rule(events.leave, "spectator", f"{_IDS} spectator-death"),
    "spectator-speed": Rule(spectator.speed, "spectator", "spectator-greeting timing"),
    "spectator-errors": Rule(spectator.errors, "spectator", "spectator-greeting"),
    "spectator-lines": Rule(
        spectator.lines,
        "spectator",
        f"{_WHERE} spectator-broadcast spectator-take spectator-set spectator-inventory "
        "spectator-tiles spectator-death spectator-leave spectator-eject spectator-level "
        "spectator-ritual-start spectator-rituals spectator-speed set-unowned take-absent",
    ),
    "broadcast-reach": Rule(two_players.broadcast_reach, "eject", "broadcast"),
    "stray-lines": Rule(
        one_player.stray_lines, "ritual", f"unknown-command ritual-refused {_SHARE}"
    ),
    "split-command": Rule(one_player.split_command, "lines", "inventory"),
    "empty-line": Rule(one_player.empty_line, "lines", "unknown-command"),
    "crlf": Rule(one_player.crlf, "lines", "unknown-command"),
    "fork": Rule(joining.fork, "eggs", "slot-count timing"),
    "unknown-team": Rule(joining.unknown_team, "eggs"),
    "full-team": Rule(joining.full_team, "eggs", f"slot-count unknown-team {_MOVE}"),
    "egg-hatch": Rule(joining.egg_hatch, "eggs", f"{_SEE} fork full-team"),
    "eject-nobody": Rule(one_player.eject_nobody, "eggs"),
    "eject-egg": Rule(joining.eject_egg, "eggs", "fork"),
    "spectator-fork": Rule(events.fork, "eggs", f"{_WHERE} fork"),
    "spectator-hatch": Rule(events.hatch, "eggs", f"{_WHERE} spectator-fork egg-hatch"),
    "spectator-egg-destroyed": Rule(
        events.egg_destroyed, "eggs", f"{_IDS} spectator-fork fork slot-count eject-egg"
    ),
    "random-play": Rule(random_play.general, PLAY, _MOVE),
    **{name: Rule(random_play.named(name), PLAY, _MOVE) for name in random_play.UPHELD},
}

CRASH_RULES = {
    "crash-bare-broadcast": Rule(crash_inputs.bare_broadcast, "crash"),
    "crash-bare-take": Rule(crash_inputs.bare_take, "crash"),
    "crash-tile-off-map": Rule(crash_inputs.tile_off_the_map, "crash"),
    "crash-watched-fork": Rule(crash_inputs.fork_while_watched, "crash"),
    "crash-leave-after-refusal": Rule(crash_inputs.leave_after_refusal, "crash"),
    "crash-speed-zero": Rule(crash_inputs.speed_zero, "crash"),
}

GAME_RULES = {
    "game-stones": Rule(whole_game.stones, "game", f"{_GAME} vision"),
    "game-players": Rule(whole_game.players, "game", _GAME),
    "game-levels": Rule(whole_game.levels, "game", _GAME),
    "game-stones-used": Rule(whole_game.stones_used, "game", _GAME),
    "game-vision": Rule(
        whole_game.vision, "game", f"{_GAME} {_WHERE} vision ritual-vision spectator-tiles"
    ),
    "win": Rule(whole_game.win, "game", _GAME),
    "spectator-win": Rule(whole_game.reported_win, "game", "spectator-greeting win"),
}

ALL_RULES = RULES | CRASH_RULES | GAME_RULES
