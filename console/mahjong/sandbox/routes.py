"""The sandbox's REST routes and its event socket."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from console.mahjong import protocol
from console.mahjong.engine.shanten import shanten
from console.mahjong.game import mjai
from console.mahjong.game.table import SEATS
from console.mahjong.game.tiles import Tile
from console.mahjong.logs import tenhou
from console.mahjong.protocol import MAX_NAME, MAX_ROUNDS, WIRE_TILES, names_of
from console.mahjong.sandbox import web_page
from console.mahjong.sandbox.game import Game, Illegal, Listener
from console.mahjong.sandbox.resume import resumed
from console.wire.safe_json import decode_json

MAX_BODY = 2**16
MAX_GAMES = 64
MAX_SOCKETS = 32
_NEEDS = {"riichi": "tile", "chi": "tiles", "pon": "tiles", "kan": "tiles"}
_ACTIONS = {
    *_NEEDS,
    "draw",
    "discard",
    "tsumo",
    "ron",
    "skip",
    "auto",
    "nine_terminals",
    "nukidora",
}
_POLICY_VIOLATION = 1008

Handler = Callable[[Request], Awaitable[object]]
Round = Annotated[int, Meta(ge=1, le=MAX_ROUNDS)]


class Resume(Struct):
    """A logged hand, and how many of its steps are played already."""

    steps: list[mjai.Step]
    played: Annotated[int, Meta(ge=0)]


class NewGame(Struct):
    players: Annotated[list[Annotated[str, Meta(max_length=MAX_NAME)]], Meta(max_length=4)]
    max_rounds: Round | None = None
    resume: Resume | None = None
    seats: Literal[3, 4] | None = None


class Redeal(Struct):
    dealer: mjai.SeatNumber
    round: Round


class Subscription(Struct):
    """A socket's query. It first gets the history from `since`."""

    since: Annotated[int, Meta(ge=0)] = 0
    client: Annotated[str, Meta(max_length=MAX_NAME)] = ""
    seats: Annotated[str, Meta(pattern=r"^[0-3]{0,4}\Z")] = ""
    drive: bool = False


class HttpError(Exception):
    def __init__(self, status: int, detail: object) -> None:
        self.status, self.detail = status, detail


def _invalid(place: str, message: str) -> HttpError:
    return HttpError(422, [{"type": "value_error", "loc": [place], "msg": message}])


async def _body(request: Request, shape: Any) -> Any:
    data = bytearray()
    try:
        async for piece in request.stream():
            data += piece
            if len(data) > MAX_BODY:
                raise HttpError(413, f"The body is over {MAX_BODY} bytes")
        return decode_json(bytes(data), shape)
    except (ValueError, ClientDisconnect) as error:
        raise _invalid("body", str(error)) from None


def _number(request: HTTPConnection, name: str) -> int:
    try:
        return int(request.path_params[name])
    except ValueError:
        raise _invalid("path", f"{name} must be an integer") from None


def _seat(game: Game, number: int) -> int:
    if not 0 <= number < len(game.names):
        raise HttpError(404, "Player not found")
    return number


class Lobby:
    """Every game. `walls` arranges the first hands of each, as in `Match`."""

    def __init__(
        self, seed: int | None = None, walls: Iterable[Sequence[Tile]] = (), seats: int = 4
    ) -> None:
        self.games: dict[int, Game] = {}
        self._ids = count(1)
        self._seed, self._walls, self._seats = seed, list(walls), seats

    def app(self) -> Starlette:
        game = "/games/{game}"
        routes: dict[tuple[str, str], Handler] = {
            ("GET", "/health"): self._health,
            ("POST", "/games"): self._create,
            ("POST", f"{game}/action"): self._act,
            ("POST", f"{game}/start-kyoku"): self._redeal,
            ("POST", f"{game}/end"): self._end,
        }
        routes |= {("GET", game + path): self._reader(view) for path, view in _VIEWS.items()}
        return Starlette(
            routes=[
                *(
                    Route(path, _endpoint(run), methods=[verb])
                    for (verb, path), run in routes.items()
                ),
                WebSocketRoute("/ws/{game}", self._follow),
            ],
            exception_handlers={404: lambda *_: _json({"detail": "Not Found"}, 404)},
        )

    def _game(self, request: HTTPConnection) -> Game:
        if game := self.games.get(_number(request, "game")):
            return game
        raise HttpError(404, "Game not started")

    def _reader(self, view: Callable[..., object]) -> Handler:
        async def read(request: Request) -> object:
            seats = [_number(request, "seat")] if "seat" in request.path_params else []
            game = self._game(request)
            return view(game, *(_seat(game, seat) for seat in seats))

        return read

    async def _health(self, _: Request) -> object:
        return protocol.Health("ok", protocol.FEATURES)

    async def _create(self, request: Request) -> object:
        wanted: NewGame = await _body(request, NewGame)
        if len(self.games) >= MAX_GAMES:
            idle = [number for number, game in self.games.items() if not game.listeners]
            if not idle:
                raise HttpError(429, f"{MAX_GAMES} games are being played already")
            del self.games[min(idle, key=lambda number: not self.games[number].match.over)]
        for earlier in self.games.values():
            if earlier.match.over:
                earlier.pack()
        number = next(self._ids)
        names = [*wanted.players, *(f"Player {seat}" for seat in SEATS[len(wanted.players) :])]
        rng = random.Random(None if self._seed is None else f"{self._seed}/{number}")
        rounds, resume = wanted.max_rounds or 8, wanted.resume
        if resume:
            game = resumed(names, rounds, rng, resume.steps, resume.played)
        else:
            game = Game(names[: wanted.seats or self._seats], rounds, rng, self._walls)
        self.games[number] = game
        return replace(game.state, id=number)

    async def _act(self, request: Request) -> object:
        wanted: protocol.ActionRequest = await _body(request, protocol.ActionRequest)
        game = self._game(request)
        seat = _seat(game, wanted.player_index)
        if wanted.action not in _ACTIONS:
            raise HttpError(400, "Unknown action")
        if wanted.ai_type not in (None, "simple"):
            raise HttpError(400, "Unknown ai_type")
        if (needed := _NEEDS.get(wanted.action)) and not getattr(wanted, needed):
            raise _invalid("body", f"{wanted.action} needs `{needed}`")
        # MyMahjong's web client names the same tile in every win.
        bare = wanted.action in ("skip", "auto", "nine_terminals", "nukidora") or (
            wanted.action in ("tsumo", "ron") and web_page.is_browser(request.headers)
        )
        return game.act(seat, protocol.Move(wanted.action) if bare else wanted.move)

    async def _redeal(self, request: Request) -> object:
        wanted: Redeal = await _body(request, Redeal)
        return msgspec.Raw(self._game(request).redeal(wanted.dealer, wanted.round))

    async def _end(self, request: Request) -> object:
        game = self._game(request)
        game.end()
        return game.state

    async def _follow(self, socket: WebSocket) -> None:
        try:
            game = self._game(socket)
            wish = msgspec.convert(dict(socket.query_params), Subscription, strict=False)
        except (HttpError, msgspec.ValidationError):
            return await socket.close(_POLICY_VIOLATION)
        if len(game.listeners) >= MAX_SOCKETS:
            return await socket.close(_POLICY_VIOLATION)
        listener = Listener(wish.client, tuple(map(int, wish.seats)), wish.drive)
        backlog = [game.listen(listener), *game.history[wish.since :]]
        try:
            await socket.accept()
            sender = asyncio.create_task(_send_events(socket, backlog, listener))
            try:
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
            finally:
                sender.cancel()
        finally:
            game.forget(listener)


async def _send_events(socket: WebSocket, backlog: list[bytes], listener: Listener) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        for old in backlog:
            await socket.send_text(old.decode())
        if web_page.is_browser(socket.headers):
            async for paced in web_page.paced(listener.unsent):
                await socket.send_text(paced.decode())
        else:
            while event := await listener.unsent.get():
                await socket.send_text(event.decode())
        await socket.close(_POLICY_VIOLATION, "too slow")


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _endpoint(
    run: Handler,
) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            return _json(await run(request))
        except HttpError as refusal:
            return _json({"detail": refusal.detail}, refusal.status)
        except Illegal as refusal:
            return _json({"detail": str(refusal)}, 409)

    return answer


def _next_actions(game: Game) -> object:
    state = game.state
    actions = () if state.waiting_for_claims else game.match.allowed()[state.current_player]
    return protocol.NextActions(state.current_player, actions)


def _chi_options(game: Game, seat: int) -> object:
    calls = [move for move in game.match.options.get(seat, ()) if move.action == "chi"]
    return {"options": [[WIRE_TILES[tile] for tile in move.tiles] for move in calls]}


_VIEWS: dict[str, Callable[..., object]] = {
    "": lambda game: game.state,
    "/next-actions": _next_actions,
    "/allowed-actions": lambda game: {"actions": game.match.allowed()},
    "/allowed-actions/{seat}": lambda game, seat: {"actions": game.match.allowed()[seat]},
    "/claims": lambda game: {"claims": [x if "skip" in x else () for x in game.match.allowed()]},
    "/chi-options/{seat}": _chi_options,
    "/shanten/{seat}": lambda game, seat: {
        "shanten": shanten(names_of(game.state.players[seat].hand.tiles))
    },
    "/events": lambda game: {"events": list(map(msgspec.Raw, game.history))},
    "/log": lambda game: {"log": tenhou.dump(game.log())},
    "/mjai-log": lambda game: {"log": mjai.to_lines(game.log()).decode()},
}
