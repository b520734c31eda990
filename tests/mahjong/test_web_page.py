"""What a browser needs of the sandbox."""

import json

import httpx
import pytest
from websockets.asyncio.client import connect

from console.mahjong.client import MahjongClient
from console.mahjong.sandbox.routes import Lobby
from console.mahjong.sandbox.server import serving
from tests.mahjong.games import JUNK, READY, lobby, wall

PAGE = "http://localhost:5173"
BROWSER = {"origin": PAGE, "user-agent": "Mozilla/5.0"}


@pytest.mark.parametrize(
    ("page", "admitted"), [(PAGE, True), ("https://a.example", True), ("https://b.example", False)]
)
async def test_the_pages_that_are_admitted_get_cors_headers(page, admitted):
    async with (
        serving(Lobby().app(), "127.0.0.1", 0, ["https://a.example"]) as port,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as web,
    ):
        asks = {"access-control-request-method": "POST", "access-control-request-headers": "x-a"}
        preflight = await web.options("/games", headers={"origin": page, **asks})
        missing = await web.get("/games/9", headers={"origin": page})
    assert (preflight.status_code, missing.status_code) == ((200, 404) if admitted else (403, 403))
    for reply in (preflight, missing):
        assert reply.headers.get("access-control-allow-origin") == (page if admitted else None)


async def test_a_browser_gets_the_dealers_first_tile_as_a_draw():
    async with lobby(wall({0: JUNK}, "5z")) as games, MahjongClient(games.url) as client:
        await client.start_game(["A", "B", "C", "D"])
        url = f"{games.url.replace('http', 'ws')}/ws/1?since=2"
        async with (
            connect(url, origin=PAGE, user_agent_header="Mozilla/5.0", proxy=None) as socket,
            httpx.AsyncClient(trust_env=False) as web,
        ):
            await web.post(f"{games.url}/games/1/start-kyoku", json={"dealer": 2, "round": 3})
            *_, deal, draw, allowed = [json.loads(await socket.recv()) for _ in range(5)]
    assert [len(p["hand"]["tiles"]) for p in deal["payload"]["state"]["players"]] == [13] * 4
    assert (draw["name"], draw["payload"]["player_index"]) == ("draw_tile", 2)
    assert "discard" in allowed["payload"]["actions"][2]


async def test_a_browsers_tsumo_may_name_any_tile():
    async with (
        lobby(wall({0: "123456789m 123p 5z"}, "5z")) as games,
        MahjongClient(games.url) as client,
        httpx.AsyncClient(base_url=games.url, trust_env=False) as web,
    ):
        await client.start_game(["A", "B", "C", "D"])
        win = {"player_index": 0, "action": "tsumo", "tile": {"suit": "man", "value": 1}}
        assert (await web.post("/games/1/action", json=win, headers=BROWSER)).status_code == 200


async def test_one_auto_makes_a_call_and_its_discard():
    hands = {0: JUNK, 1: "234m 567m 23s 99p 2z 55z", 2: READY}
    async with lobby(wall(hands, "5z")) as games, MahjongClient(games.url) as client:
        await client.start_game(["A", "B", "C", "D"])
        await client.discard_tile(0, "P")
        await client.auto_play_turn(1)
        await client.skip(2)
        await client.skip(3)
        state = await client.get_state()
    assert (len(state.players[1].hand.melds), state.last_discard_player) == (1, 1)
