"""Puts a game on a port and on the clock."""

import asyncio
from collections.abc import Callable
from typing import cast

from console.errors import UsageError
from console.platforms import native
from console.processes.sandbox import listening
from console.wire.lines import LineReader
from console.zappy.cli import MAX_FREQUENCY
from console.zappy.rules import SPECTATOR_TEAM, STEP_UNITS
from console.zappy.sandbox import arranging, spectator_queries
from console.zappy.sandbox.board import Trantorian
from console.zappy.sandbox.game import Game
from console.zappy.spectator.protocol import SANDBOX_WORD

LINE_LIMIT = 8 * 2**10
UNREAD_LIMIT = 4 * 2**20
_LAG_SECONDS = 0.25
"""A server this far behind lets its clock slip, so that it still answers."""
_TICK_SECONDS = 0.001
_LONGEST_STEP = 2000
_INBOX = bytearray(2**14)
"""Shared by all reads, each of which would otherwise allocate 256 KiB."""


class ClientConnection(asyncio.BufferedProtocol):
    """One connection: nameless at first, then a player or a spectator."""

    confirms_sst = True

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
        native.send_at_once(transport)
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
            self.write(lines)
        if self._transport.get_write_buffer_size() > UNREAD_LIMIT:
            self._transport.abort()
        elif self._leaving or (self._said_all and not (self.player and self.player.queue)):
            self._transport.close()

    def write(self, lines: list[str]) -> None:
        self._transport.write(("\n".join(lines) + "\n").encode("utf-8", "surrogateescape"))

    def decode(self, data: bytes) -> str:
        return data.removesuffix(b"\r").decode("utf-8", "surrogateescape")

    def submit(self, player: Trantorian, line: str) -> None:
        self.server.game.submit(player, line)

    def handle_line(self, line: str) -> None:
        server = self.server
        if self.player:
            self.submit(self.player, line)
            if server.paused and not server.stopped:
                server.game.answer_queries(self.player)
        elif self.watching:
            self._answer_spectator(line)
        elif line == SPECTATOR_TEAM:
            self._start_watching()
        else:
            if server.game.winner is not None and line in server.game.eggs and not server.refereed:
                server.start_again()
            self.player = server.game.join(line, self.send, self.hang_up)

    def _start_watching(self) -> None:
        server = self.server
        if server.start == "viewer" and server.game.winner is not None:
            server.start_again()
        self.watching = True
        server.game.spectators.append(self.send)
        for report in spectator_queries.greeting(server.game, server.frequency):
            self.send(report)
        if server.start == "viewer" and not server.game.now:
            server.stop(False)
        elif server.stopped:
            self.send(f"smg {SANDBOX_WORD}: {server.clock_state()}")

    def _answer_spectator(self, query: str) -> None:
        match spectator_queries.read_query(query):
            case word, _ if word == SANDBOX_WORD and not self.server.refereed:
                try:
                    done = self.server.arrange(query.strip().removeprefix(word))
                    self.server.game.report(f"smg {SANDBOX_WORD}: {done}")
                except UsageError as error:
                    self.send(f"smg {SANDBOX_WORD} refuses: {error}")
            case "sst", [frequency] if 1 <= frequency <= MAX_FREQUENCY and not self.server.refereed:
                same = frequency == self.server.frequency
                self.server.set_clock(self.server.paused, frequency)
                if self.confirms_sst or same:
                    self.send(f"{'sst' if self.confirms_sst else 'sgt'} {frequency}")
            case _:
                for line in spectator_queries.answer(
                    self.server.game, query, self.server.frequency
                ):
                    self.send(line)

    def _line_received(self, data: bytes, eol: bool) -> None:
        if eol and not self._leaving:
            self.handle_line(self.decode(data))
            self.server.wake()

    def _input_ended(self) -> None:
        self._said_all = True
        self.server.post(self)


class Server:
    """A game and its connections. `start` is a scenario's: running, paused or viewer."""

    def __init__(
        self, new_game: Callable[[], Game], frequency: int, start: str = "running"
    ) -> None:
        self._new_game = new_game
        self.game = new_game()
        self.frequency, self.start = frequency, start
        self.paused = False
        """The console's game waits for its player, who may look round for free."""
        self.stopped = start != "running"
        """Somebody has paused the game, and nothing at all is answered."""
        self.refereed = False
        """A race: no spectator may arrange the game or set its speed, and no new one follows."""
        self.new_connection: Callable[[Server], ClientConnection] = ClientConnection
        self.connections: set[ClientConnection] = set()
        self._loop = asyncio.get_running_loop()
        self._posted: list[ClientConnection] = []
        self._timer: asyncio.TimerHandle | None = None
        self._awake = False
        self._anchor()

    async def listen(self, host: str, port: int) -> asyncio.Server:
        with listening(host, port):
            listener = await self._loop.create_server(
                lambda: self.new_connection(self), host, port, backlog=1024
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
            if paused and connection.player and not self.stopped:
                self.game.answer_queries(connection.player)
        self.wake()

    def stop(self, stopped: bool) -> None:
        self.catch_up()
        self.stopped = stopped
        self.set_clock(self.paused, self.frequency)

    def clock_state(self) -> str:
        return f"{'paused' if self.stopped else 'running'} at unit {self.game.now:.0f}"

    def arrange(self, line: str) -> str:
        """Carry out `pause`, `run`, `step [UNITS]` or a line of `arranging`, and say what came."""
        match line.lower().split():
            case ["pause" | "run" as word]:
                self.stop(word == "pause")
            case ["step"]:
                self.stop(True)
                self._step_to_a_reply()
            case ["step", units]:
                steps = arranging.read_number(units, "a step", 1, _LONGEST_STEP)
                self.stop(True)
                self.game.advance(self.game.now + steps)
            case _:
                return arranging.arrange(self.game, line)
        return self.clock_state()

    def _step_to_a_reply(self) -> None:
        """Go on until a command or a ritual ends, or for one step's time if none is running."""
        game = self.game
        busy = {player: len(player.queue) for player in game.players.values() if player.queue}
        if not busy:
            game.advance(game.now + STEP_UNITS)
        while busy and (due := game.next_due) is not None:
            game.advance(due)
            if any(
                len(player.queue) != count or not player.alive for player, count in busy.items()
            ):
                return

    def handle_console_line(self, line: str) -> None:
        """`run F` or `pause F`."""
        word, frequency = line.split()
        self.set_clock(word == "pause", int(frequency))

    def start_again(self) -> None:
        for connection in self.connections:
            if connection.player or connection.watching:
                connection.player, connection.watching = None, False
                connection.hang_up()
        self.game, self.stopped = self._new_game(), self.start != "running"
        self._anchor()

    def catch_up(self) -> None:
        game = self.game
        if self.paused or self.stopped or game.next_due is None:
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
        if not (self.paused or self.stopped) and (due := self.game.next_due) is not None:
            at = self._since + (due - self._units) / self.frequency
            self._timer = self._loop.call_at(
                max(at, self._loop.time() + _TICK_SECONDS / 2), self._turn
            )
