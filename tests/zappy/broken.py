"""For each rule of the check, the sandbox broken in the way that the rule is there to find."""

import re
from collections import deque
from functools import partial

from console.zappy import rules
from console.zappy.sandbox import game as game_module
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection
from tests.zappy.servers import crash


def wrapped(owner, name, wrapper):
    """`wrapper(original, *arguments)` takes the place of a function or method."""

    def apply(patch):
        original = getattr(owner, name)
        patch.setattr(owner, name, lambda *arguments: wrapper(original, *arguments))

    return apply


def replaced(owner, name, value):
    return lambda patch: patch.setattr(owner, name, value)


def several(*faults):
    return lambda patch: [fault(patch) for fault in faults]


def says(pattern, replacement):
    """Rewrites the lines that the server sends; one that becomes empty is dropped."""

    def send(original, connection, line):
        if line := re.sub(pattern, replacement, line):
            original(connection, line)

    return wrapped(ClientConnection, "send", send)


def hears(pattern, reaction):
    """`reaction(connection)` takes the place of obeying such a line."""

    def handle_line(original, connection, line):
        return reaction(connection) if re.fullmatch(pattern, line) else original(connection, line)

    return wrapped(ClientConnection, "handle_line", handle_line)


def answers(command, reply):
    return wrapped(Game, "perform", lambda do, g, p, c: reply if c == command else do(g, p, c))


def _first_line_only(original, connection, data):
    original(connection, b"".join(data.partition(b"\n")[:2]))


def _each_piece_a_line(original, connection, data):
    original(connection, data.removesuffix(b"\n") + b"\n")


def _mute_after_crlf(original, connection, data):
    connection.mute = b"\r" in data or (hasattr(connection, "mute") and connection.mute)
    if not connection.mute:
        original(connection, data)


def _echoing(original, game, player, text):
    player.send(f"message 0, {text}")
    return original(game, player, text)


def _to_the_team_only(original, game, player, text):
    everybody = game.players
    game.players = {n: p for n, p in everybody.items() if p.team == player.team}
    try:
        return original(game, player, text)
    finally:
        game.players = everybody


def _push_nobody(original, game, player, argument):
    places = {other: other.place for other in game.players.values()}
    reply = original(game, player, argument)
    for other, place in places.items():
        game.board.move(other, game.board.torus.offset(other.place, place))
    return reply


def _unfrozen(original, game, player):
    original(game, player)
    for other in game.players.values():
        other.frozen &= other is player


def _no_end_check(original, game, *arguments):
    game.ritual_holds = lambda *_: True
    original(game, *arguments)
    del game.ritual_holds


def _any_level(original, game, player):
    return [player, *(p for p in game.board.squares[player.place].players if p is not player)]


def _second_ko(original, game, player):
    original(game, player)
    if not player.frozen:
        player.frozen = True
        game.after(rules.RITUAL_UNITS, partial(_thaw_with_ko, game, player))


def _thaw_with_ko(game, player):
    player.frozen = False
    player.send("ko")
    game._start_next(player)


def _slot_returns(original, game, player):
    original(game, player)
    game.lay_egg(player.team, player.place)


def _always_room(original, game, team, *arguments):
    if not game.eggs.setdefault(team, []):
        game.lay_egg(team, (0, 0))
    return original(game, team, *arguments)


def _visible_eggs(original, game, player, argument):
    eggs = " egg" * len(game.board.squares[player.place].eggs)
    return original(game, player, argument).replace("[", f"[{eggs}", 1)


def _crash_on_watched_fork(original, connection, line):
    if line == "Fork" and connection.server.game.spectators:
        crash(connection.server)
    original(connection, line)


def _crash_on_leaving(original, connection, error):
    if connection.player and any(
        not (v.player or v.watching) for v in connection.server.connections
    ):
        crash(connection.server)
    original(connection, error)


def _crashing(connection):
    crash(connection.server)


FAILS = {
    "handshake": says(r"^10 10$", "-3 0"),
    "inventory": says(r", thystame \d+", ""),
    "slot-count": wrapped(Game, "connect_nbr", lambda *_: "58"),
    "spectator-greeting": says(r"^msz .*", "msz 4 4"),
    "pipelining": wrapped(ClientConnection, "data_received", _first_line_only),
    "order": hears("Dance", lambda connection: connection.send("ko")),
    "queue-limit": wrapped(
        Game,
        "submit",
        lambda do, g, p, c: do(g, p, c) if len(p.queue) < 10 else setattr(p, "queue", deque([c])),
    ),
    "look": says(r"^\[ player", "["),
    "moves": answers("Left", "ko"),
    "timing": wrapped(Game, "cost", lambda do, g, c: 40 if c == "Look" else do(g, c)),
    "take-and-set": answers("Set food", "ok"),
    "take-absent": answers("Take thystame", "ok"),
    "set-unowned": answers("Set phiras", "ok"),
    "unknown-command": answers("Dance", "ok"),
    "ritual-refused": wrapped(Game, "begin_ritual", _second_ko),
    "spectator-teams": says(r"^tna red", "tna -SERVER\ntna red"),
    "spectator-queries": says(r"^(ppo .*)", r"\1 1 red"),
    "spectator-moves": says(r"^(ppo .*) 4$", r"\1 0"),
    "starvation": says(r"^dead$", ""),
    "broadcast": says(r"^message .*", ""),
    "sound": says(r"^message 3", "message 7"),
    "vision": wrapped(game_module, "cone", lambda do, level, facing: do(level, 0)),
    "eject-push": wrapped(Game, "eject", _push_nobody),
    "eject-direction": says(r"^eject: \d", "eject: 1"),
    "ritual": replaced(rules, "RITUAL_UNITS", 5),
    "ritual-bystander": wrapped(Game, "participants", lambda do, game, player: [player]),
    "ritual-freeze": wrapped(Game, "begin_ritual", _unfrozen),
    "ritual-stones": wrapped(Game, "use_stones", lambda *_: None),
    "ritual-vision": wrapped(game_module, "cone", lambda do, level, facing: do(1, facing)),
    "ritual-alone": replaced(game_module, "RITUAL_PLAYERS", {**rules.RITUAL_PLAYERS, 1: 2}),
    "ritual-levels": wrapped(Game, "participants", _any_level),
    "ritual-end-check": wrapped(Game, "end_ritual", _no_end_check),
    "spectator-rituals": says(r"^(pie .*) 0$", r"\1 1"),
    "spectator-lines": says(r"^(pbc .*)", r"\1ppo #0 1 1 1"),
    "stray-lines": wrapped(
        Game, "forward", lambda do, game, player, a: player.send("pie 1 1 1") or do(game, player, a)
    ),
    "empty-line": hears("", lambda connection: connection.hang_up()),
    "split-command": wrapped(ClientConnection, "data_received", _each_piece_a_line),
    "crlf": wrapped(ClientConnection, "data_received", _mute_after_crlf),
    "fork": answers("Fork", "ok"),
    "unknown-team": wrapped(Game, "join", _always_room),
    "full-team": wrapped(Game, "join", _always_room),
    "eject-egg": several(wrapped(Game, "look", _visible_eggs), answers("Eject", "ok")),
    "crash-bare-broadcast": hears("Broadcast", _crashing),
    "crash-tile-off-map": hears("bct 99 99", _crashing),
    "crash-watched-fork": wrapped(ClientConnection, "handle_line", _crash_on_watched_fork),
    "crash-leave-after-refusal": wrapped(ClientConnection, "connection_lost", _crash_on_leaving),
}

# The reference server or the client specification does these, or no client is harmed by them.
WARNS = {
    "broadcast-echo": wrapped(Game, "broadcast", _echoing),
    "broadcast-spaces": hears("Broadcast .* .*", lambda connection: connection.send("ko")),
    "broadcast-reach": wrapped(Game, "broadcast", _to_the_team_only),
    "leaving": wrapped(Game, "leave", _slot_returns),
    "eject-nobody": answers("Eject", "ok"),
    "eject-egg": answers("Eject", "ok"),
    "queue-limit": replaced(Game, "queue_limit", 15),
}

AS_THE_SPEC_SAYS = several(
    says(r"^eject: ", "eject "),
    WARNS["broadcast-reach"],
    wrapped(
        Game,
        "join",
        lambda do, game, team, send, hang_up: do(game, team, _counting_self(send), hang_up),
    ),
    hears("GRAPHIC", lambda connection: connection.send("ko")),
)


def _counting_self(send):
    lines = iter([lambda line: str(int(line) + 1) if line.isdigit() else line])
    return lambda line: send(next(lines, str)(line))
