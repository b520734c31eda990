"""Stand-ins: a server that does only what its API says, and one with MyMahjong's traps."""

import asyncio
import json
import random
from contextlib import suppress

import msgspec
from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect

from console.mahjong.game.tiles import parse_tiles
from console.mahjong.protocol import WIRE_TILES, ActionRequest, Move
from console.mahjong.sandbox.game import Game, Illegal

BROKEN = PlainTextResponse("Internal Server Error", 500)


def conflict(detail):
    return JSONResponse({"detail": detail}, 409)


def wire(tiles):
    return [msgspec.to_builtins(WIRE_TILES[tile]) for tile in parse_tiles(tiles)]


class StandIn:
    """One game, with the id 1. `actions` holds each action that was sent, with its status."""

    def __init__(self):
        self.actions, self.paths, self.sockets = [], [], []
        self.meddle = None
        """Called with each action. A response that it returns is sent in place of playing it."""

    def app(self):
        return Starlette(
            routes=[
                Route("/{path:path}", self._answer, methods=["GET", "POST"]),
                WebSocketRoute("/ws/1", self._follow),
            ]
        )

    def push(self, event):
        for unsent in self.sockets:
            unsent.put_nowait(event)

    def sent(self, *names):
        return [(seat, name, status) for seat, name, status in self.actions if name in names]

    def greeting(self):
        return [{"name": "allowed_actions", "payload": {"actions": self.allowed()}}]

    async def _answer(self, request):
        path = request.url.path
        self.paths.append(path)
        if path == "/games":
            return JSONResponse(self.state() | {"id": 1})
        if path == "/games/1/action":
            wanted = msgspec.json.decode(await request.body(), type=ActionRequest)
            response = (self.meddle and await self.meddle(wanted)) or self.act(wanted)
            self.actions.append((wanted.player_index, wanted.action, response.status_code))
            return response
        if view := self.views().get(path.removeprefix("/games/1")):
            return JSONResponse(view())
        return JSONResponse({"detail": "Not Found"}, 404)

    def views(self):
        def next_actions():
            seat = self.state()["current_player"]
            return {"player_index": seat, "actions": self.allowed()[seat]}

        return {
            "": self.state,
            "/allowed-actions": lambda: {"actions": self.allowed()},
            "/next-actions": next_actions,
        }

    async def _follow(self, socket):
        async def send():
            with suppress(WebSocketDisconnect, RuntimeError):
                while event := await unsent.get():
                    await socket.send_text(json.dumps(event))
                await socket.close()

        unsent = asyncio.Queue()
        for event in self.greeting():
            unsent.put_nowait(event)
        self.sockets.append(unsent)
        await socket.accept()
        sender = asyncio.create_task(send())
        await socket.receive()
        sender.cancel()
        self.sockets.remove(unsent)


class SpecOnly(StandIn):
    """One short hand. It offers `draw`, waits only for a seat that can pon, and refuses the rest.

    Its events carry only what the document's table lists, and it has no `/health`, `/events` or
    `/shanten`.
    """

    def __init__(self):
        super().__init__()
        hands = ("147m 258p 369s 1234z", "258m 369p 147s 5677z", "369m 147p 258s 1234z")
        self.hands = [wire(hand) for hand in (*hands, "147m 258p 369s 2356z")]
        self.rivers, self.wall = [[], [], [], []], wire("7z 9m 9p 1s 1m 1p 9s 2m")
        self.turn, self.waiting, self.last, self.over = 0, [], None, False

    def state(self):
        players = [
            {"name": name, "hand": {"tiles": hand, "melds": []}, "score": 25000, "river": river}
            for name, hand, river in zip("ABCD", self.hands, self.rivers, strict=True)
        ]
        tile, giver = self.last or (None, None)
        return {
            "players": players,
            "current_player": self.turn,
            "max_rounds": 1,
            "last_discard": tile,
            "last_discard_player": giver,
        }

    def allowed(self):
        if self.waiting or self.over:
            return [["pon", "skip"] * (seat in self.waiting) for seat in range(4)]
        own = ["discard" if len(self.hands[self.turn]) == 14 else "draw"]
        return [own * (seat == self.turn) for seat in range(4)]

    def tell(self, name, **payload):
        self.push({"name": name, "payload": payload})

    def act(self, wanted):
        seat, reply = wanted.player_index, {"status": "ok"}
        if wanted.action not in self.allowed()[seat]:
            return conflict(f"Player {seat} attempted {wanted.action} on player {self.turn}'s turn")
        if wanted.action == "draw":
            reply = self.wall.pop(0)
            self.hands[seat].append(reply)
            self.tell("draw_tile", player_index=seat, tile=reply)
        elif wanted.action == "discard":
            tile = msgspec.to_builtins(wanted.tile)
            self.hands[seat].remove(tile)
            self.rivers[seat].append(tile)
            self.last, self.turn = (tile, seat), (seat + 1) % 4
            self.waiting = [o for o in range(4) if o != seat and self.hands[o].count(tile) > 1]
            self.tell("discard", player_index=seat, tile=tile)
            self.tell("claims", claims=[own * ("skip" in own) for own in self.allowed()])
        else:
            self.waiting.remove(seat)
        if wanted.action != "draw" and not self.waiting:
            self.tell("claims_closed")
            if not self.wall:
                self.over = True
                self.tell("ryukyoku", reason="wall_empty")
                self.tell("end_game", scores=[25000] * 4, reason="last hand")
        self.tell("allowed_actions", actions=self.allowed())
        return JSONResponse(reply)


class Trapped(StandIn):
    """The sandbox's game, in MyMahjong's manner."""

    def __init__(self, wall, rounds=1):
        super().__init__()
        self.game = Game("ABCD", rounds, random.Random(1), [wall])
        self.deaf = False
        """Another socket takes the events."""
        self._popped = 0

    def events(self):
        events = [plainly(json.loads(line)) for line in self.game.history]
        return [{"name": each["name"], "payload": each["payload"]} for each in events]

    def views(self):
        return super().views() | {"/events": lambda: {"events": self.events()}}

    def greeting(self):
        return super().greeting() + self._pop()

    def state(self):
        if self.game.match.over:
            return {"players": [{"name": f"Player {seat}"} for seat in range(4)]}
        return plainly(msgspec.to_builtins(self.game.match.state))

    def allowed(self):
        return [["discard"], [], [], []] if self.game.match.over else self.game.match.allowed()

    def act(self, wanted):
        seat, move, game = wanted.player_index, wanted.move, self.game
        if move.action == "ron":
            return BROKEN
        if move.action == "discard" and game.state.players[seat].riichi:
            return conflict("Must discard the drawn tile after declaring riichi")
        if move.action == "pon" and len(move.tiles) != 3:
            return conflict("Pon requires three tiles")
        try:
            claiming = game.state.waiting_for_claims
            game.act(seat, move)
            if claiming and move.action != "skip":
                # The first call to arrive wins.
                for other in game.state.waiting_for_claims:
                    game.act(other, Move("skip"))
        except Illegal as refusal:
            return conflict(str(refusal))
        finally:
            for event in self._pop():
                self.push(event)
        return BROKEN if move.action == "tsumo" else JSONResponse({"status": "ok"})

    def _pop(self):
        fresh, self._popped = self.events()[self._popped :], len(self.game.history)
        return [] if self.deaf else [event for event in fresh if event["name"] != "dora"]


def plainly(value):
    """JSON without the sandbox's additions."""
    if isinstance(value, dict):
        return {k: plainly(v) for k, v in value.items() if k not in ("red", "yaku_han")}
    return list(map(plainly, value)) if isinstance(value, list | tuple) else value
