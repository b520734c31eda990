"""Every rule by name, in the order that they run.

The order saves slots and time: the first rules run while one player starves, the spectator is
there until the first Fork, and what may upset a connection or the server comes late.
"""

from collections.abc import Awaitable, Callable

from console.zappy.check import commands, company, crashes, joining, rituals, spectating
from console.zappy.check.bench import Bench

Rule = Callable[[Bench], Awaitable[str]]
"""Returns what it saw if the rule holds, and raises a `Verdict` otherwise."""

RULES: dict[str, Rule] = {
    "handshake": joining.handshake,
    "inventory": commands.inventory,
    "slot-count": joining.slot_count,
    "spectator-greeting": spectating.greeting,
    "pipelining": commands.pipelining,
    "order": commands.order,
    "queue-limit": commands.queue_limit,
    "look": commands.look,
    "moves": commands.moves,
    "timing": commands.timing,
    "take-and-set": commands.take_and_set,
    "take-absent": commands.take_absent,
    "set-unowned": commands.set_unowned,
    "unknown-command": commands.unknown_command,
    "ritual-refused": rituals.without_stones,
    "spectator-teams": spectating.teams,
    "spectator-queries": spectating.queries,
    "spectator-moves": spectating.moves,
    "broadcast-echo": company.broadcast_echo,
    "starvation": joining.starvation,
    "broadcast": company.broadcast,
    "broadcast-spaces": company.broadcast_spaces,
    "sound": company.sound,
    "vision": company.vision,
    "ritual": rituals.success,
    "ritual-bystander": rituals.bystander,
    "ritual-freeze": rituals.freeze,
    "ritual-stones": rituals.stones,
    "ritual-vision": rituals.wider_view,
    "eject-push": company.eject_push,
    "eject-direction": company.eject_direction,
    "leaving": joining.leaving,
    "ritual-alone": rituals.alone,
    "ritual-levels": rituals.levels,
    "ritual-end-check": rituals.end_check,
    "spectator-rituals": rituals.reported,
    "spectator-lines": spectating.lines,
    "broadcast-reach": company.broadcast_reach,
    "stray-lines": commands.stray_lines,
    "split-command": commands.split_command,
    "empty-line": commands.empty_line,
    "crlf": commands.crlf,
    "fork": joining.fork,
    "unknown-team": joining.unknown_team,
    "full-team": joining.full_team,
    "eject-nobody": commands.eject_nobody,
    "eject-egg": joining.eject_egg,
}

CRASH_RULES: dict[str, Rule] = {
    "crash-bare-broadcast": crashes.bare_broadcast,
    "crash-tile-off-map": crashes.tile_off_the_map,
    "crash-watched-fork": crashes.fork_while_watched,
    "crash-leave-after-refusal": crashes.leave_after_refusal,
}
