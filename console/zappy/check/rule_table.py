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
    object_events,
    objects,
    one_player,
    random_play,
    rituals,
    sound,
    spectator,
    survey,
    tiles,
    two_players,
    whole_game,
)
from console.zappy.check.verdicts import Reliance


class Rule(NamedTuple):
    run: Callable[[Fixtures], Awaitable[str]]
    """Returns what it saw if the rule holds, and raises or notes a `RuleEnded` otherwise."""
    group: str
    """With `--server`, the rules of a group share a server until one of them fails."""
    needs: str = ""
    trusts: str = ""
    """The names of other rules, as in `Reliance`."""
    experiment: str = ""
    """Rules that judge the same experiment always share a server."""


PLAY = random_play.GROUP
"""The group whose rules the referee judges."""
_STEP = "look moves look-after-move"
_MOVE = f"{_STEP} turns wrap"
_SEE = "inventory look moves"
_SET = "set-tile take-and-set"
_FIND = f"{_SEE} {_SET} {_MOVE} take-tile take-stone"
_VIEW = "spectator-greeting"
_IDS = "spectator-join"
_WHERE = f"{_VIEW} spectator-queries spectator-moves"
_RISE = f"{_FIND} ritual"
_SHARE = f"{_RISE} ritual-bystander"
_GAME = (
    f"{_SHARE} pipelining ritual-alone ritual-stones timing ritual-refused take-absent "
    "set-unowned starvation"
)


def _of_ritual(run: Callable[[Fixtures], Awaitable[str]], needs: str, trusts: str = "") -> Rule:
    return Rule(run, "ritual", needs, trusts, "ritual")


def _of_game(run: Callable[[Fixtures], Awaitable[str]], trusts: str, needs: str = _GAME) -> Rule:
    return Rule(run, "game", needs, trusts, "game")


RULES = {
    "handshake": Rule(joining.handshake, "lines"),
    "inventory": Rule(one_player.inventory, "lines"),
    "slot-count": Rule(joining.slot_count, "lines"),
    "spectator-greeting": Rule(spectator.greeting, "lines"),
    "spectator-join": Rule(events.join, "lines", _VIEW),
    "look": Rule(one_player.look, "lines"),
    "moves": Rule(one_player.moves, "lines"),
    "unknown-command": Rule(one_player.unknown_command, "lines"),
    "pipelining": Rule(one_player.pipelining, "lines", trusts="moves"),
    "order": Rule(one_player.order, "lines", "pipelining", "moves unknown-command"),
    "queue-limit": Rule(one_player.queue_limit, "lines", "pipelining"),
    "timing": Rule(one_player.timing, "lines", _SEE),
    "set-tile": Rule(objects.set_tile, "objects", _SEE, "look"),
    "take-and-set": Rule(objects.take_and_set, "objects", _SEE, "inventory"),
    "take-tile": Rule(objects.take_tile, "objects", f"{_SEE} {_SET}", "look"),
    "take-absent": Rule(objects.take_absent, "objects", _SEE, "look"),
    "set-unowned": Rule(objects.set_unowned, "objects", "inventory"),
    "look-after-move": Rule(tiles.look_after_move, "steps", "pipelining", "look moves"),
    "turns": Rule(tiles.turns, "steps", trusts=_STEP),
    "wrap": Rule(tiles.wrap, "steps", trusts=f"{_STEP} turns handshake"),
    "spectator-teams": Rule(spectator.teams, "spectator", _VIEW),
    "spectator-queries": Rule(spectator.queries, "spectator", _VIEW, _IDS),
    "spectator-moves": Rule(
        spectator.moves, "spectator", f"{_VIEW} spectator-queries", f"{_IDS} {_STEP} turns"
    ),
    "respawn": Rule(tiles.respawn, "growth", f"{_SEE} {_WHERE} take-tile"),
    "densities": Rule(tiles.densities, "growth", _WHERE, "respawn take-tile"),
    "take-stone": Rule(
        objects.take_stone, "stones", f"{_SEE} respawn", f"look {_SET} take-tile", "stones"
    ),
    "spectator-take": Rule(object_events.take, "stones", f"{_VIEW} {_FIND}", _IDS, "stones"),
    "spectator-set": Rule(object_events.set_down, "stones", f"{_VIEW} {_FIND}", _IDS, "stones"),
    "spectator-inventory": Rule(
        object_events.inventory, "stones", f"{_WHERE} {_FIND}", f"{_IDS} inventory", "stones"
    ),
    "spectator-tiles": Rule(
        object_events.tiles, "stones", f"{_WHERE} {_FIND}", f"{_IDS} look", "stones"
    ),
    "ritual-refused": Rule(rituals.without_stones, "steps", _SEE, "look"),
    "broadcast-echo": Rule(two_players.broadcast_echo, "lines"),
    "starvation": Rule(joining.starvation, "hunger", "timing", experiment="hunger"),
    "spectator-death": Rule(events.death, "hunger", f"{_VIEW} starvation", _IDS, "hunger"),
    "broadcast": Rule(two_players.broadcast, "pair"),
    "broadcast-spaces": Rule(two_players.broadcast_spaces, "pair", "broadcast"),
    "spectator-broadcast": Rule(events.broadcast, "spectator", _VIEW, _IDS),
    "sound": Rule(sound.near, "pair", "broadcast", _MOVE),
    "ritual": _of_ritual(rituals.success, f"{_FIND} timing"),
    "ritual-bystander": _of_ritual(rituals.bystander, _RISE),
    "ritual-freeze": _of_ritual(rituals.freeze, _SHARE),
    "ritual-stones": _of_ritual(rituals.stones, _RISE),
    "ritual-vision": _of_ritual(rituals.wider_view, _RISE, "look"),
    "spectator-ritual-start": _of_ritual(rituals.reported_start, f"{_WHERE} {_SHARE}", _IDS),
    "spectator-level": _of_ritual(rituals.reported_level, f"{_WHERE} {_SHARE}", _IDS),
    "spectator-eject": Rule(two_players.reported_eject, "eject", f"{_WHERE} {_MOVE}", _IDS),
    "leaving": Rule(joining.leaving, "eject"),
    "ritual-alone": Rule(failed_rituals.alone, "spoilt", _RISE, experiment="spoilt"),
    "ritual-end-check": Rule(
        failed_rituals.end_check, "spoilt", f"{_RISE} ritual-alone", "take-tile", "spoilt"
    ),
    "spectator-rituals": Rule(
        failed_rituals.reported, "spoilt", f"{_WHERE} {_RISE} ritual-end-check", "", "spoilt"
    ),
    "spectator-several": Rule(spectator.several, "spectator", f"{_VIEW} {_IDS}"),
    "spectator-leave": Rule(events.leave, "spectator", _VIEW, _IDS),
    "spectator-speed": Rule(spectator.speed, "spectator", f"{_VIEW} timing"),
    "spectator-errors": Rule(spectator.errors, "spectator", _VIEW),
    "spectator-lines": Rule(spectator.lines, "spectator", f"{_VIEW} spectator-broadcast"),
    "broadcast-reach": Rule(two_players.broadcast_reach, "eject", "broadcast"),
    "stray-lines": Rule(one_player.stray_lines, "eject", _SEE),
    "split-command": Rule(one_player.split_command, "lines", "inventory"),
    "empty-line": Rule(one_player.empty_line, "lines", "unknown-command"),
    "crlf": Rule(one_player.crlf, "lines", "unknown-command"),
    "fork": Rule(joining.fork, "eggs", "slot-count timing"),
    "unknown-team": Rule(joining.unknown_team, "eggs"),
    "full-team": Rule(joining.full_team, "eggs", f"slot-count {_MOVE}", experiment="full"),
    "egg-hatch": Rule(joining.egg_hatch, "eggs", _SEE, "look fork full-team", "full"),
    "eject-nobody": Rule(one_player.eject_nobody, "eggs"),
    "eject-egg": Rule(joining.eject_egg, "eggs", "fork"),
    "spectator-fork": Rule(events.fork, "eggs", f"{_WHERE} fork", _IDS),
    "spectator-hatch": Rule(events.hatch, "eggs", f"{_WHERE} {_IDS} fork spectator-fork"),
    "spectator-egg-destroyed": Rule(
        events.egg_destroyed, "eggs", f"{_VIEW} spectator-fork fork slot-count eject-egg"
    ),
    "random-play": Rule(random_play.general, PLAY, _MOVE, _STEP, PLAY),
    **{n: Rule(random_play.named(n), PLAY, _MOVE, _STEP, PLAY) for n in random_play.UPHELD},
}

SLOW_RULES = {
    "look-around": Rule(survey.at_level_one, "sight", trusts=f"{_MOVE} handshake"),
    "look-further": Rule(
        survey.at_level_two, "far sight", _RISE, f"{_MOVE} ritual-vision look-around"
    ),
    "sound-far": Rule(sound.far, "far sound", "broadcast sound", _MOVE),
    "ritual-deserted": Rule(failed_rituals.deserted, "growth", _RISE),
    "ritual-surplus": Rule(rituals.surplus, "growth", _RISE, "ritual ritual-alone ritual-stones"),
}
"""Like the whole game's, these are left out by default on a server that is already running."""

CRASH_RULES = {
    "crash-bare-broadcast": Rule(crash_inputs.bare_broadcast, "crash"),
    "crash-bare-take": Rule(crash_inputs.bare_take, "crash"),
    "crash-long-line": Rule(crash_inputs.long_line, "crash"),
    "crash-bad-query": Rule(crash_inputs.bad_query, "crash"),
    "crash-tile-off-map": Rule(crash_inputs.tile_off_the_map, "crash"),
    "crash-watched-fork": Rule(crash_inputs.fork_while_watched, "crash"),
    "crash-leave-after-refusal": Rule(crash_inputs.leave_after_refusal, "crash"),
    "crash-leave-at-login": Rule(crash_inputs.leave_at_login, "crash"),
    "crash-speed-zero": Rule(crash_inputs.speed_zero, "crash"),
}

GAME_RULES = {
    "game-stones": _of_game(whole_game.stones, "look set-tile take-tile", f"{_GAME} vision"),
    "game-players": _of_game(whole_game.players, _STEP),
    "game-levels": _of_game(whole_game.levels, "ritual ritual-bystander"),
    "game-stones-used": _of_game(whole_game.stones_used, "ritual-stones"),
    "game-vision": _of_game(
        whole_game.vision, "vision ritual-vision spectator-moves spectator-tiles"
    ),
    "win": _of_game(whole_game.win, ""),
    "spectator-win": _of_game(whole_game.reported_win, "win", _VIEW),
}

ALL_RULES = RULES | SLOW_RULES | CRASH_RULES | GAME_RULES


def reliance_of(name: str) -> Reliance:
    return Reliance(ALL_RULES[name].needs.split(), ALL_RULES[name].trusts.split())
