"""The MyMahjong API as an asyncio client: one method for each command, and the game's events."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self
from urllib.parse import urlencode

import msgspec

from console.errors import LinkError, QuarterdeckError, UsageError
from console.mahjong import protocol
from console.mahjong.game.tiles import Tile
from console.mahjong.model import HTTP_LINK, SOCKET_LINK, Model
from console.mahjong.protocol import NAMES, ActionRequest, Event, Move, State, WireTile
from console.wire.address import parse_url
from console.wire.callbacks import Callbacks
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.queries import with_query
from console.wire.safe_json import decode_json
from console.wire.web import HttpLink, WebSocketLink, explain_status

__all__ = ["Event", "MahjongClient", "Move", "Refusal", "State"]

SYSTEM = "mahjong"
CONFLICT = 409
NOT_FOUND = 404
UNAUTHORIZED = 401
UNAVAILABLE = (429, 502, 503, 504)
"""What a proxy says while it cannot pass requests on, which is likely to pass."""


class Refusal(QuarterdeckError):
    """An error status from the server. After a 500, the action may have been applied."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"the server answered {status}: {detail}")
        self.status, self.detail = status, detail


class MahjongClient:
    """A client for one game on one server. Use it with `async with`, then `start_game` or `join`.

    A seat is 0 to 3, and a tile is an MJAI name, such as `5m`, `5mr` or `E`. No method repeats an
    action. Any that asks the server raises `LinkError` if it is lost or makes no sense, `Timeout`
    after `timeout` seconds, and `UsageError` for an unknown tile or before there is a game.

    After `listen`, `on_event` is called with each `Event`; it may be `async def`. An error that it
    raises is raised by the next method, or by closing.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout: float = 10,
        journal: Journal | None = None,
        on_event: Callable[[Event], object] | None = None,
    ) -> None:
        self.game_id: int | None = None
        self.features: tuple[str, ...] = ()
        """What the server announces beyond the API."""
        self.on_event = on_event
        self.callbacks = Callbacks()
        self.model = Model()
        self._url = parse_url(url, protocol.DEFAULT_PORT)
        self.timeout = timeout
        self.link = HttpLink(journal or Journal(2**16), SYSTEM, HTTP_LINK, self.model.apply)
        self.socket: WebSocketLink | None = None

    async def __aenter__(self) -> Self:
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def connect(self) -> None:
        """Reach the server, and learn its `features`. Raises `LinkError` if that fails."""
        await self.link.open(self._url, self.timeout)
        reply = await self.link.request("GET", "/health")
        if reply.meta["status"] == 200:
            self.features = self.link.json(reply, protocol.Health).features
        elif reply.meta["status"] in (UNAUTHORIZED, *UNAVAILABLE) or "location" in reply.meta:
            raise LinkError(f"{self.link.target}: {_refusal(reply)}")

    async def close(self) -> None:
        """Close the links, and raise any error of `on_event` that is still untold."""
        if self.socket:
            await self.socket.close()
        await self.link.close()
        await self.callbacks.finish(self.timeout)

    async def start_game(
        self, names: Sequence[str] = NAMES, max_rounds: int = 8, seats: int = 0
    ) -> State:
        """Start a game for four `names`, and return its state. A refusal is a `LinkError`.

        On the sandbox, `seats` asks for a game of 3 or 4.
        """
        body = {"players": list(names), "max_rounds": max_rounds}
        if seats and "three_players" in self.features:
            body["seats"] = seats
        elif seats == 3:
            raise UsageError(f"{self.link.target} has no game for three; the sandbox has")
        try:
            state: State = await self._call("POST", "/games", State, body)
        except Refusal as refusal:
            raise LinkError(f"{self.link.target} would not start a game: {refusal}") from None
        if state.id is None:
            raise LinkError(f"{self.link.target} started a game, but gave it no id")
        self._enter(state.id)
        return state

    async def join(self, game_id: int) -> State:
        """Turn to the game with this id, and return its state. Raises `Refusal` if none."""
        self._enter(game_id)
        return await self.get_state()

    async def listen(self, **query: object) -> None:
        """Open the event socket, with `query` in its URL, in place of any earlier one.

        Raises `LinkError` if it does not open.
        """
        earlier, self.socket = (
            self.socket,
            WebSocketLink(self.link.journal, SYSTEM, SOCKET_LINK, self._on_frame),
        )
        base, _, own_query = self._url.partition("?")
        url = with_query(f"{base}/ws/{self.game_id}?{urlencode(query)}", own_query)
        try:
            await self.socket.connect(url, self.timeout)
        finally:
            if earlier:
                await earlier.close()

    async def get_state(self) -> State:
        """Return the whole state, with every hand. Raises `Refusal` if the game is gone."""
        state: State = await self._get("", State)
        return state

    async def get_chi_options(self, seat: int) -> list[tuple[Tile, ...]]:
        """Return the pairs with which `seat` can chi. Raises `Refusal` for no such seat."""
        shape = dict[str, list[tuple[WireTile, ...]]]
        options = (await self._get(f"/chi-options/{seat}", shape)).get("options", [])
        return list(map(protocol.names_of, options))

    async def allowed_actions(self, seat: int) -> tuple[str, ...]:
        """Return the names of the actions open to `seat`. Raises `Refusal` for no such seat."""
        reply = await self._get(f"/allowed-actions/{seat}", dict[str, protocol.Actions])
        return tuple(reply.get("actions", ()))

    async def all_allowed_actions(self) -> tuple[tuple[str, ...], ...]:
        """Return each seat's open actions. Raises `Refusal` if the game is gone."""
        return tuple((await self._get("/allowed-actions", protocol.Allowed)).actions)

    async def next_actions(self) -> tuple[int, tuple[str, ...]]:
        """Return the seat to move and its actions. Raises `Refusal` if the game is gone."""
        reply = await self._get("/next-actions", protocol.NextActions)
        return reply.player_index, reply.actions

    async def history(self) -> list[Event]:
        """Return every event so far, which is large. Raises `Refusal` if none are kept."""
        return list((await self._get("/events", protocol.History)).events)

    async def draw_tile(self, seat: int) -> Tile:
        """Draw for `seat`, and return the tile, or "" if untold. Raises `Refusal` out of turn."""
        return _tile(await self.act(seat, Move("draw")))

    async def discard_tile(self, seat: int, tile: Tile) -> None:
        """Discard `tile` from the hand of `seat`. Raises `Refusal` if that is not legal."""
        await self.act(seat, Move("discard", tile))

    async def riichi(self, seat: int, tile: Tile) -> None:
        """Declare riichi for `seat`, discarding `tile`. Raises `Refusal` if that is not legal."""
        await self.act(seat, Move("riichi", tile))

    async def call_chi(self, seat: int, tiles: Sequence[Tile]) -> None:
        """Chi for `seat` with two `tiles` from its hand. Raises `Refusal` if not legal."""
        await self.act(seat, Move("chi", tiles=tuple(tiles)))

    async def call_pon(self, seat: int, tiles: Sequence[Tile]) -> None:
        """Pon for `seat`; `tiles` are all three. Raises `Refusal` if that is not legal."""
        await self.act(seat, Move("pon", tiles=tuple(tiles)))

    async def call_kan(self, seat: int, tiles: Sequence[Tile]) -> None:
        """Declare any kan for `seat`; `tiles` are all four. Raises `Refusal` if not legal."""
        await self.act(seat, Move("kan", tiles=tuple(tiles)))

    async def declare_ron(self, seat: int, tile: Tile) -> Any:
        """Win on the discard `tile`, and return the score's JSON. Raises `Refusal` if no win."""
        return await self.act(seat, Move("ron", tile))

    async def declare_tsumo(self, seat: int, tile: Tile) -> Any:
        """Win on the drawn `tile`, and return the score's JSON. Raises `Refusal` if no win."""
        return await self.act(seat, Move("tsumo", tile))

    async def skip(self, seat: int) -> None:
        """Let the discard go for `seat`. Raises `Refusal` if it is that seat's own turn."""
        await self.act(seat, Move("skip"))

    async def auto_play_turn(self, seat: int, ai_type: str = "simple") -> Tile:
        """Let the server's AI of `ai_type` move for `seat`, and return its tile or "".

        Raises `Refusal` if the seat has no move, or the server has no such AI.
        """
        body = ActionRequest(seat, "auto", ai_type=ai_type)
        return _tile(await self._call("POST", f"{self._game}/action", Any, body))

    async def end_game(self) -> bool:
        """End the game and return True; on a server with no route for it, leave and return False.

        Raises `Refusal` if the game is gone.
        """
        if "end_game" in self.features:
            await self._call("POST", f"{self._game}/end", State)
            return True
        if self.socket:
            await self.socket.close("left the table")
        scores = self.model.table.scores if self.model.table else (0, 0, 0, 0)
        self.link.note("over", "left", scores=list(scores))
        return False

    async def act(self, seat: int, move: Move) -> Any:
        """Send any `move` for `seat`, and return the reply's JSON. Raises `Refusal` if refused."""
        if unknown := {move.tile, *move.tiles} - {"", *protocol.WIRE_TILES}:
            raise UsageError(f"{unknown.pop()!r} is not a tile; write 5m, 5mr, 7p, E or C")
        if "red_fives" not in self.features:
            move = Move(move.action, move.tile[:2], tuple(tile[:2] for tile in move.tiles))
        return await self._call("POST", f"{self._game}/action", Any, ActionRequest.of(seat, move))

    @property
    def _game(self) -> str:
        if self.game_id is None:
            raise UsageError("there is no game yet: start or join one")
        return f"/games/{self.game_id}"

    def _enter(self, game_id: int) -> None:
        self.game_id = game_id
        self.link.note(
            "game",
            f"game {game_id}",
            lasting=True,
            game=game_id,
            server=self.link.target,
            strict="strict_rules" in self.features,
        )

    async def _get(self, path: str, shape: Any) -> Any:
        return await self._call("GET", self._game + path, shape)

    async def _call(
        self,
        method: str,
        path: str,
        shape: Any,
        body: Mapping[str, Any] | ActionRequest | None = None,
    ) -> Any:
        self.callbacks.check()
        reply = await self.link.request(method, path, msgspec.json.encode(body) if body else b"")
        if not 200 <= reply.meta["status"] < 300:
            raise _refusal(reply)
        return self.link.json(reply, shape)

    def _on_frame(self, frame: Frame) -> None:
        mark = self.model.apply(frame)
        if self.on_event and frame.dir == "rx" and not (mark and mark.violation):
            self.callbacks.call(self.on_event, decode_json(frame.data, Event))


def _refusal(reply: Frame) -> Refusal:
    return Refusal(reply.meta["status"], explain_status(reply) or protocol.error_detail(reply.data))


def _tile(reply: Any) -> Tile:
    """The tile in a reply, or "" if it holds none."""
    try:
        return msgspec.convert(reply, WireTile).name
    except msgspec.ValidationError:
        return ""
