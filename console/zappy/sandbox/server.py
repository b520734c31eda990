"""Puts a game on a port and on the clock."""

import argparse
import asyncio
import random
from collections.abc import Callable
from typing import cast

from console.errors import UsageError
from console.headless import Session
from console.wire.lines import LineReader
from console.wire.sandbox_process import announce, follow_console, listening
from console.zappy.cli import MAX_FREQUENCY
from console.zappy.connection import check_team
from console.zappy.geometry import Torus
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.sandbox import spectator_queries
from console.zappy.sandbox.board import Trantorian
from console.zappy.sandbox.game import Game

LINE_LIMIT = 8 * 2**10
UNREAD_LIMIT = 4 * 2**20
_LAG_SECONDS = 0.25
"""A server this far behind lets its clock slip, so that it still answers."""
_TICK_SECONDS = 0.001
_INBOX = bytearray(2**14)
"""Shared by all reads, each of which would otherwise allocate 256 KiB."""


class ClientConnection(asyncio.BufferedProtocol):
    """One connection: nameless at first, then a player or a spectator."""

    def __init__(self, server: "Server") -> None:
        self.server = server
        self.player: Trantorian | None = None
        self.watching = False
        self._reader = LineReader(
            self._line_received, self._input_ended, lambda problem: self.hang_up(), LINE_LIMIT
        )
        self._outbox: list[str] = []
        self._leaving = False
        self._said_all = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = self._reader.transport = cast(asyncio.Transport, transport)
        self.server.connections.add(self)
        self.send("WELCOME")

    def get_buffer(self, sizehint: int) -> bytearray:
        return _INBOX

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(bytes(_INBOX[:nbytes]))

    def data_received(self, data: bytes) -> None:
        self.server.catch_up()
        self._reader.feed(data)

    def eof_received(self) -> bool:
        """A client that has only stopped writing, as netcat does, still gets its replies."""
        self._reader.feed_end()
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._reader.stop()
        self.server.connections.discard(self)
        if self.player:
            self.server.game.leave(self.player)
        elif self.watching:
            self.server.game.spectators.remove(self.send)

    def send(self, line: str) -> None:
        if not self._outbox:
            self.server.post(self)
        self._outbox.append(line)

    def hang_up(self) -> None:
        self._leaving = True
        self.server.post(self)

    def flush(self) -> None:
        lines, self._outbox = self._outbox, []
        if self._transport.is_closing():
            return
        if lines:
            self._transport.write(("\n".join(lines) + "\n").encode("utf-8", "surrogateescape"))
        if self._transport.get_write_buffer_size() > UNREAD_LIMIT:
            self._transport.abort()
        elif self._leaving or (self._said_all and not (self.player and self.player.queue)):
            self._transport.close()

    def handle_line(self, line: str) -> None:
        server = self.server
        if self.player:
            server.game.submit(self.player, line)
            if server.paused:
                server.game.answer_queries(self.player)
        elif self.watching:
            self._answer_spectator(line)
        elif line == SPECTATOR_TEAM:
            self.watching = True
            server.game.spectators.append(self.send)
            for report in spectator_queries.greeting(server.game, server.frequency):
                self.send(report)
        else:
            if server.game.winner is not None and line in server.game.eggs:
                server.start_again()
            self.player = server.game.join(line, self.send, self.hang_up)

    def _answer_spectator(self, query: str) -> None:
        match spectator_queries.read_query(query):
            case "sst", [frequency] if 1 <= frequency <= MAX_FREQUENCY:
                self.server.set_clock(self.server.paused, frequency)
                self.send(f"sst {frequency}")
            case _:
                for line in spectator_queries.answer(
                    self.server.game, query, self.server.frequency
                ):
                    self.send(line)

    def _line_received(self, data: bytes, eol: bool) -> None:
        if eol and not self._leaving:
            self.handle_line(data.removesuffix(b"\r").decode("utf-8", "surrogateescape"))
            self.server.wake()

    def _input_ended(self) -> None:
        self._said_all = True
        self.server.post(self)


class Server:
    def __init__(self, new_game: Callable[[], Game], frequency: int) -> None:
        self._new_game = new_game
        self.game = new_game()
        self.frequency, self.paused = frequency, False
        self.connections: set[ClientConnection] = set()
        self._loop = asyncio.get_running_loop()
        self._posted: list[ClientConnection] = []
        self._timer: asyncio.TimerHandle | None = None
        self._awake = False
        self._anchor()

    async def listen(self, host: str, port: int) -> asyncio.Server:
        with listening(host, port):
            listener = await self._loop.create_server(
                lambda: ClientConnection(self), host, port, backlog=1024
            )
        self.wake()
        return listener

    def set_clock(self, paused: bool, frequency: int) -> None:
        self.catch_up()
        if frequency != self.frequency:
            self.game.report(f"sgt {frequency}")
        self.paused, self.frequency = paused, frequency
        self._anchor()
        for connection in self.connections:
            if paused and connection.player:
                self.game.answer_queries(connection.player)
        self.wake()

    def handle_console_line(self, line: str) -> None:
        """`run F` or `pause F`."""
        word, frequency = line.split()
        self.set_clock(word == "pause", int(frequency))

    def start_again(self) -> None:
        for connection in self.connections:
            if connection.player or connection.watching:
                connection.player, connection.watching = None, False
                connection.hang_up()
        self.game = self._new_game()
        self._anchor()

    def catch_up(self) -> None:
        game = self.game
        if self.paused or game.next_due is None:
            return
        due = self._units + (self._loop.time() - self._since) * self.frequency
        limit = game.next_due + _LAG_SECONDS * min(self.frequency, 2000)
        game.advance(min(due, limit))
        if due > limit:
            self._anchor()

    def post(self, connection: ClientConnection) -> None:
        self._posted.append(connection)
        self.wake()

    def wake(self) -> None:
        if not self._awake:
            self._awake = True
            self._loop.call_soon(self._turn)

    def _anchor(self) -> None:
        self._units, self._since = self.game.now, self._loop.time()

    def _turn(self) -> None:
        self._awake = True
        self.catch_up()
        posted, self._posted = self._posted, []
        for connection in posted:
            connection.flush()
        self._awake = False
        if self._timer:
            self._timer.cancel()
        if not self.paused and (due := self.game.next_due) is not None:
            at = self._since + (due - self._units) / self.frequency
            self._timer = self._loop.call_at(
                max(at, self._loop.time() + _TICK_SECONDS / 2), self._turn
            )


async def serve(args: argparse.Namespace, session: Session) -> int:
    teams = args.teams or ["red", "blue"]
    for team in teams:
        check_team(team)
    if len(set(teams)) < len(teams):
        raise UsageError("Two teams have the same name.")
    rng = random.Random(args.seed)

    def new_game() -> Game:
        game = Game(Torus(args.width, args.height), teams, args.slots, rng)
        if args.residents:
            from console.zappy.sandbox.residents import populate

            populate(game)
        return game

    server = Server(new_game, args.frequency)
    # The console's own game waits for its player from the start.
    server.set_clock(args.supervised and args.residents, args.frequency)
    listener = await server.listen(args.host, args.port)
    announce(args.host, listener.sockets[0].getsockname()[1])
    try:
        await (
            follow_console(server.handle_console_line)
            if args.supervised
            else asyncio.Event().wait()
        )
    finally:
        listener.close()
    return 0
