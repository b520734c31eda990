"""Every rule by name, in the order that they run.

The order saves slots and time: the first rules run while one player starves, the spectator is
there until the first Fork, and what may upset a connection or the server comes late.
"""

from collections.abc import Awaitable, Callable

from console.zappy.check.fixtures import Fixtures
from console.zappy.check.rules import (
    crash_inputs,
    joining,
    one_player,
    rituals,
    spectator,
    two_players,
)

Rule = Callable[[Fixtures], Awaitable[str]]
"""Returns what it saw if the rule holds, and raises a `Verdict` otherwise."""

RULES: dict[str, Rule] = {
    "handshake": joining.handshake,
    "inventory": one_player.inventory,
    "slot-count": joining.slot_count,
    "spectator-greeting": spectator.greeting,
    "pipelining": one_player.pipelining,
    "order": one_player.order,
    "queue-limit": one_player.queue_limit,
    "look": one_player.look,
    "moves": one_player.moves,
    "timing": one_player.timing,
    "take-and-set": one_player.take_and_set,
    "take-absent": one_player.take_absent,
    "set-unowned": one_player.set_unowned,
    "unknown-command": one_player.unknown_command,
    "ritual-refused": rituals.without_stones,
    "spectator-teams": spectator.teams,
    "spectator-queries": spectator.queries,
    "spectator-moves": spectator.moves,
    "broadcast-echo": two_players.broadcast_echo,
    "starvation": joining.starvation,
    "broadcast": two_players.broadcast,
    "broadcast-spaces": two_players.broadcast_spaces,
    "sound": two_players.sound,
    "vision": two_players.vision,
    "ritual": rituals.success,
    "ritual-bystander": rituals.bystander,
    "ritual-freeze": rituals.freeze,
    "ritual-stones": rituals.stones,
    "ritual-vision": rituals.wider_view,
    "eject-push": two_players.eject_push,
    "eject-direction": two_players.eject_direction,
    "leaving": joining.leaving,
    "ritual-alone": rituals.alone,
    "ritual-levels": rituals.levels,
    "ritual-end-check": rituals.end_check,
    "spectator-rituals": rituals.reported,
    "spectator-lines": spectator.lines,
    "broadcast-reach": two_players.broadcast_reach,
    "stray-lines": one_player.stray_lines,
    "split-command": one_player.split_command,
    "empty-line": one_player.empty_line,
    "crlf": one_player.crlf,
    "fork": joining.fork,
    "unknown-team": joining.unknown_team,
    "full-team": joining.full_team,
    "eject-nobody": one_player.eject_nobody,
    "eject-egg": joining.eject_egg,
}

CRASH_RULES: dict[str, Rule] = {
    "crash-bare-broadcast": crash_inputs.bare_broadcast,
    "crash-tile-off-map": crash_inputs.tile_off_the_map,
    "crash-watched-fork": crash_inputs.fork_while_watched,
    "crash-leave-after-refusal": crash_inputs.leave_after_refusal,
}
