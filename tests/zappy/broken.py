"""The sandbox with one bug at a time, each named for the rule that should be the first to fail.

A rule with several bugs has them as `rule/what`.
"""

import re
from collections import deque
from functools import partial

from console.zappy import rules
from console.zappy.geometry import direction_of
from console.zappy.sandbox import game as game_module
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.server import ClientConnection, Server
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
    game.use_stones = lambda place, level: game.board.put(
        place, rules.lacking(game.board.squares[place].stock, game.stones[level])
    )
    original(game, *arguments)
    del game.ritual_holds, game.use_stones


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


def _crash_on_the_nameless(original, connection, error):
    if not (connection.player or connection.watching):
        crash(connection.server)
    original(connection, error)


def _far_calls_do_not_wrap(original, game, player, text):
    for other in game.players.values():
        offset = game.board.torus.offset(other.place, player.place)
        if max(map(abs, offset)) > 2:
            offset = player.place[0] - other.place[0], player.place[1] - other.place[1]
        if other is not player:
            other.send(f"message {direction_of(offset, other.facing)}, {text}")
    return "ok"


def _only_with_a_red_player(original, game, player, text):
    has_red = any(each.team == "red" for each in game.players.values())
    return original(game, player, text) if has_red else "ok"


def _crash_after_a_caster_left(original, connection):
    if connection.player and connection.player.frozen:
        connection.server.game.after(rules.RITUAL_UNITS, partial(crash, connection.server))
    return original(connection)


def _raises_the_whole_map(original, game, place, participants, remaining):
    for player in game.players.values():
        if player not in participants:
            _rise(player)
    original(game, place, participants, remaining)


def _moving(tile, held, only=rules.RESOURCES):
    """A Take or Set that changes the tile and the inventory by these amounts."""

    def move(original, game, player, name):
        resource, stock = rules.RESOURCES.index(name), game.board.squares[player.place].stock
        before = stock[resource], player.stock[resource]
        reply = original(game, player, name)
        if reply == "ok" and name in only:
            game.board.add(player.place, resource, max(0, before[0] + tile) - stock[resource])
            player.stock[resource] = before[1] + held
        return reply

    return move


def _endless_ko(connection):
    def again():
        if connection.player.alive:
            connection.send("ko")
            connection.server.game.after(1, again)

    again()


def _position_for_size(original, game, egg, send, hang_up):
    size = f"{game.board.torus.width} {game.board.torus.height}"
    place = f"{egg.place[0] + 1} {egg.place[1] or 1}"
    return original(game, egg, lambda line: send(place if line == size else line), hang_up)


def _look_on_arrival(original, game, player, command):
    if command == "Look":
        command = f"Seen {game.look(player, '')}"
    original(game, player, command)


def _say_what_was_seen(original, game, player, command):
    return command[5:] if command.startswith("Seen") else original(game, player, command)


def _wall_in_the_north(original, game, player, argument):
    return "ok" if (player.place[1], player.facing) == (0, 0) else original(game, player, argument)


def _left_turns_right(original, game, player, command):
    return original(game, player, "Right" if command == "Left" else command)


def _still_frozen(who):
    def end(original, game, place, participants, remaining):
        level = participants[0].level
        original(game, place, participants, remaining)
        if participants[0].level == level and len(participants) > 1:
            participants[who].frozen = True

    return wrapped(Game, "end_ritual", end)


def _second_ritual(original, game, player, command):
    if command == "Incantation" and player.frozen:
        game.after(rules.RITUAL_UNITS, partial(_rise, player))
    else:
        original(game, player, command)


def _rise(player):
    player.level += 1
    player.send(f"Current level: {player.level}")


def _hatch_anywhere(original, game, egg, *arguments):
    player = original(game, egg, *arguments)
    if egg.parent >= 0:
        game.board.move(player, (3, 4))
    return player


def _first_spectator_only(original, connection):
    original(connection)
    game = connection.server.game
    game.report = lambda *lines: [send(line) for send in game.spectators[:1] for line in lines]


def _leaves_unannounced(original, game, player):
    spectators = game.spectators
    game.spectators = [] if player.stock[rules.FOOD] else spectators
    original(game, player)
    game.spectators = spectators


def _speed_unchanged(original, server, paused, frequency):
    original(server, paused, server.frequency)


def _stones(level, digits):
    return replaced(Game, "stones", {**rules.RITUAL_STONES, level: (0, *map(int, digits))})


def _players(level, count):
    return replaced(game_module, "RITUAL_PLAYERS", {**rules.RITUAL_PLAYERS, level: count})


def _sight(change):
    return wrapped(game_module, "cone", lambda do, level, facing: change(do, level, facing))


def _far_rows_mirrored(cone, level, facing):
    tiles = cone(level, facing)
    return tiles[:9] + tuple(
        tile for row in range(3, level + 1) for tile in reversed(tiles[row * row : (row + 1) ** 2])
    )


def _only_linemate_used(original, game, place, level):
    game.board.add(place, 1, -game.stones[level][1])


def _any_team_wins(original, game, team):
    for player in game.players.values():
        player.team = team
    original(game, team)


def _crash_at_the_win(original, connection, line):
    if line.startswith("seg "):
        crash(connection.server)
    else:
        original(connection, line)


def _push_only_one(original, game, player, argument):
    square = game.board.squares[player.place]
    spared = [other for other in square.players if other is not player][1:]
    square.players = [other for other in square.players if other not in spared]
    reply = original(game, player, argument)
    square.players += spared
    return reply


def _barred_by_a_failure(original, game, place, participants, remaining):
    level = participants[0].level
    original(game, place, participants, remaining)
    if participants[0].level == level:
        game.ritual_holds = lambda *_: False


def _tells_the_whole_tile(original, game, place, participants, remaining):
    original(game, place, participants, remaining)
    for player in game.board.squares[place].players:
        if player not in participants and player.level > 1:
            player.send(f"Current level: {player.level}")


def _crash_on_a_reset_viewer(original, connection, error):
    if connection.watching and error:
        crash(connection.server)
    original(connection, error)


def _tells_the_nameless(original, connection, line):
    for other in connection.server.connections:
        if line.startswith("Broadcast") and not (other.player or other.watching):
            other.send("message 0, hello")
    original(connection, line)


def _stays_on_its_tile(original, game, player):
    was_alive = player.alive
    original(game, player)
    game.board.squares[player.place].players += [player] * was_alive


def _never(word):
    """The event is not sent, but a query for it is still answered."""
    return wrapped(
        Game, "report", lambda do, game, *lines: do(game, *(n for n in lines if n[:3] != word))
    )


def _crashing(connection):
    crash(connection.server)


FAILS = {
    "handshake": says(r"^1. 10$", "-3 0"),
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
    "set-tile": wrapped(Game, "set_down", _moving(tile=0, held=-1)),
    "take-and-set": wrapped(Game, "set_down", _moving(tile=1, held=0)),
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
    "ritual-alone": _players(1, 2),
    "ritual-levels": wrapped(Game, "participants", _any_level),
    "ritual-end-check": wrapped(Game, "end_ritual", _no_end_check),
    "spectator-rituals": says(r"^(pie .*) 0$", r"\1 1"),
    "spectator-lines": says(r"^(pbc .*)", r"\1\npgt #77 0"),
    "stray-lines": wrapped(
        Game, "forward", lambda do, game, player, a: player.send("pie 1 1 1") or do(game, player, a)
    ),
    "empty-line": hears("", lambda connection: connection.hang_up()),
    "split-command": wrapped(ClientConnection, "data_received", _each_piece_a_line),
    "crlf": wrapped(ClientConnection, "data_received", _mute_after_crlf),
    "fork": answers("Fork", "ok"),
    "unknown-team": wrapped(Game, "join", _always_room),
    "full-team": wrapped(
        Game,
        "join",
        lambda do, g, team, *a: (
            _always_room(do, g, team, *a) if team in g.eggs else do(g, team, *a)
        ),
    ),
    "eject-egg": several(
        wrapped(Game, "look", _visible_eggs), wrapped(Game, "eggs_in_reach", lambda *_: [])
    ),
    "handshake/position": wrapped(Game, "hatch", _position_for_size),
    "unknown-command/endless": hears("Dance", _endless_ko),
    "timing/free": wrapped(Game, "cost", lambda do, g, c: 0 if c == "Forward" else do(g, c)),
    "take-tile": wrapped(Game, "take", _moving(tile=0, held=1)),
    "take-tile/all": wrapped(Game, "take", _moving(tile=-99, held=1)),
    "take-stone": wrapped(Game, "take", _moving(tile=0, held=1, only=rules.RESOURCES[1:])),
    "look-after-move": several(
        wrapped(Game, "submit", _look_on_arrival),
        wrapped(Game, "perform", _say_what_was_seen),
        wrapped(Game, "cost", lambda do, game, command: do(game, command.replace("Seen", "Look"))),
    ),
    "look-after-move/still": answers("Forward", "ok"),
    "turns": wrapped(Game, "perform", _left_turns_right),
    "wrap": wrapped(Game, "forward", _wall_in_the_north),
    "respawn": wrapped(Game, "respawn", lambda *_: None),
    "densities": replaced(rules, "DENSITIES", (0.5, 0.3, 0.15, 0.1, 0.1, 0.08, 0.5)),
    "densities/scarce": replaced(rules, "DENSITIES", (0.5, 0.3, 0.05, 0.1, 0.1, 0.08, 0.05)),
    "starvation/early": replaced(rules, "FOOD_UNITS", 100),
    "starvation/never": wrapped(Game, "eat", lambda *_: None),
    "ritual-release": _still_frozen(-1),
    "ritual-release/caster": _still_frozen(0),
    "ritual-twice": wrapped(Game, "submit", _second_ritual),
    "egg-hatch": wrapped(Game, "hatch", _hatch_anywhere),
    "spectator-greeting/refused": hears("GRAPHIC", lambda connection: connection.send("ko")),
    "spectator-join": _never("pnw"),
    "spectator-join/level": says(r"^(pnw .*) 1 (\w+)$", r"\1 0 \2"),
    "spectator-take": _never("pgt"),
    "spectator-take/resource": says(r"^(pgt #\d+) \d", r"\1 0"),
    "spectator-set": _never("pdr"),
    "spectator-inventory": says(r"^(pin #\d+ \d+ \d+ \d+) (\d+) (\d+)", r"\1 \3 \2"),
    "spectator-tiles": says(r"^bct (\d+) (\d+) ", r"bct \2 \1 "),
    "spectator-broadcast": _never("pbc"),
    "spectator-broadcast/glued": says(r"^(pbc .*)", r"\1ppo #0 1 1 1"),
    "spectator-death": _never("pdi"),
    "spectator-leave": wrapped(Game, "leave", _leaves_unannounced),
    "spectator-eject": _never("pex"),
    "spectator-ritual-start": _never("pic"),
    "spectator-ritual-start/caster": says(r"^(pic \d+ \d+ \d+ #\d+).*", r"\1"),
    "spectator-level": says(r"^(plv #\d+) \d", r"\1 1"),
    "spectator-rituals/never": _never("pie"),
    "spectator-fork": _never("pfk"),
    "spectator-fork/egg": _never("enw"),
    "spectator-hatch": _never("ebo"),
    "spectator-egg-destroyed": _never("edi"),
    "spectator-several": wrapped(ClientConnection, "_start_watching", _first_spectator_only),
    "spectator-speed": wrapped(Server, "set_clock", _speed_unchanged),
    "spectator-errors": says(r"^suc$", ""),
    "game-stones": _stones(5, "121200"),
    "game-stones/more": _stones(3, "201021"),
    "game-stones/free": replaced(
        Game, "stones", {n: s if n < 3 else rules.NOTHING for n, s in rules.RITUAL_STONES.items()}
    ),
    "game-players": _players(4, 3),
    "game-players/more": _players(2, 3),
    "game-levels": says(r"^Current level: 4", "Current level: 3"),
    "game-stones-used": wrapped(Game, "use_stones", _only_linemate_used),
    "game-vision": _sight(lambda cone, level, facing: cone(min(level, 7), facing)),
    "game-vision/mirrored": _sight(_far_rows_mirrored),
    "win": wrapped(Game, "_end_if_won", lambda *_: None),
    "win/any-team": wrapped(Game, "_end_if_won", _any_team_wins),
    "win/crash": wrapped(ClientConnection, "send", _crash_at_the_win),
    "win/seven": replaced(rules, "WINNERS", 7),
    "spectator-win": _never("seg"),
    "eject-push/one-of-two": wrapped(Game, "eject", _push_only_one),
    "ritual-levels/old-level": wrapped(Game, "end_ritual", _tells_the_whole_tile),
    "random-play/barred": wrapped(Game, "end_ritual", _barred_by_a_failure),
    "random-play/viewer": wrapped(ClientConnection, "connection_lost", _crash_on_a_reset_viewer),
    "random-play/nameless": wrapped(ClientConnection, "handle_line", _tells_the_nameless),
    "random-play/ghost": wrapped(Game, "leave", _stays_on_its_tile),
    "random-play/inventory": wrapped(Game, "set_down", _moving(1, 0, only=["linemate"])),
    "look-around": _sight(lambda cone, level, facing: cone(level, facing % 3)),
    "look-further": _sight(lambda cone, level, facing: cone(level, facing if level < 2 else 0)),
    "sound-far": wrapped(Game, "broadcast", _far_calls_do_not_wrap),
    "leaving": wrapped(Game, "leave", _stays_on_its_tile),
    "spectator-join/facing": says(
        r"^(pnw \S+ \d+ \d+) (\d)", lambda m: f"{m[1]} {int(m[2]) % 4 + 1}"
    ),
    "spectator-greeting/eggs": says(r"^enw #\d+ #-1", "enw #0 #-1"),
    "ritual-deserted": wrapped(ClientConnection, "eof_received", _crash_after_a_caster_left),
    "spectator-errors/empty": hears("", _crashing),
    "broadcast-spaces/long": hears("Broadcast .{500,}", lambda c: [c.send("ok"), c.send("ko")]),
    "ritual-surplus/far-off": wrapped(Game, "end_ritual", _raises_the_whole_map),
    "broadcast/first-team": wrapped(Game, "broadcast", _only_with_a_red_player),
    "ritual-surplus": wrapped(
        Game, "use_stones", lambda _, g, at, n: g.board.put(at, rules.NOTHING)
    ),
    "crash-speed-zero": hears("sst 0", lambda connection: connection.server.stop(True)),
    "crash-bare-broadcast": hears("Broadcast", _crashing),
    "crash-bare-take": hears("Set", _crashing),
    "crash-long-line": hears("Broadcast x{999,}", _crashing),
    "crash-bad-query": hears("pin #x", _crashing),
    "crash-leave-at-login": wrapped(ClientConnection, "connection_lost", _crash_on_the_nameless),
    "crash-tile-off-map": hears(r"bct \d+ 99", _crashing),
    "crash-watched-fork": wrapped(ClientConnection, "handle_line", _crash_on_watched_fork),
    "crash-leave-after-refusal": wrapped(ClientConnection, "connection_lost", _crash_on_leaving),
}

# The reference server or the client specification does these, or no client is harmed by them.
WARNS = {
    "broadcast-echo": wrapped(Game, "broadcast", _echoing),
    "broadcast-spaces": hears("Broadcast .* .*", lambda connection: connection.send("ko")),
    "broadcast-reach": wrapped(Game, "broadcast", _to_the_team_only),
    "leaving": wrapped(Game, "leave", _slot_returns),
    "spectator-moves": _never("ppo"),
    "game-stones": _stones(2, "110000"),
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
)


def _counting_self(send):
    lines = iter([lambda line: str(int(line) + 1) if line.isdigit() else line])
    return lambda line: send(next(lines, str)(line))
