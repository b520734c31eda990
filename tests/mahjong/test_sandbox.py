"""The sandbox over HTTP, through the client's commands and raw."""

import json
import random

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from console.mahjong.client import MahjongClient, Refusal
from console.mahjong.protocol import MAX_NAME
from tests.mahjong.games import JUNK, READY, lobby, wall
from tests.support import sandbox, until


async def all_skip(client):
    for seat in (await client.get_state()).waiting_for_claims:
        await client.skip(seat)


async def test_the_commands_and_events_of_the_api():
    hands = {0: JUNK, 1: "79p 258m 147s 25556z", 2: READY, 3: "22z 369m 999s 2p 3667z"}
    heard = []
    async with (
        lobby(wall(hands, "5z", kan_tiles="4z")) as games,
        MahjongClient(games.url, on_event=lambda event: heard.append(event.name)) as client,
    ):
        state = await client.start_game(["Ann", "Bo", "Cy", "Di"], max_rounds=4)
        assert (state.players[3].name, state.max_rounds) == ("Di", 4)
        await client.listen()
        assert await client.next_actions() == (0, ("discard",))
        with pytest.raises(Refusal, match="409"):
            await client.draw_tile(1)
        await client.discard_tile(0, "8p")
        assert await client.get_chi_options(1) == [("7p", "9p")]
        assert await client.allowed_actions(1) == ("chi", "skip")
        await client.call_chi(1, ["7p", "9p"])
        await all_skip(client)
        await client.discard_tile(1, "S")
        await client.call_pon(3, ["S"] * 3)
        await all_skip(client)
        assert await client.auto_play_turn(3)
        await all_skip(client)
        await client.discard_tile(0, "9s")
        await client.call_kan(3, ["9s"] * 3)
        await all_skip(client)
        assert (await client.all_allowed_actions())[3] == ("discard",)
        table = (await client.get_state()).on_table()
        assert [[meld.kind for meld in seat.melds] for seat in table.seats] == [
            [],
            ["chi"],
            [],
            ["pon", "kan"],
        ]
        assert await client.end_game()
        await until(lambda: "end_game" in heard)
    assert set(heard) >= {
        *("start_game", "start_kyoku", "draw_tile", "discard", "meld"),
        *("claims", "claims_closed", "error", "end_game"),
    }


async def test_riichi_ron_and_tsumo_reply_with_the_score():
    deals = wall({0: READY}, "7z 7p", dora="1z 1z"), wall({0: READY}, "4p")
    async with lobby(*deals) as games, MahjongClient(games.url) as client:
        await client.start_game()
        await client.riichi(0, "C")
        await all_skip(client)
        await client.discard_tile(1, "7p")
        for seat in (2, 3):
            await client.skip(seat)
        ron = await client.declare_ron(0, "7p")
        assert set(ron["yaku"]) == {"Double Riichi", "Ippatsu", "Pinfu", "Tanyao"}
        assert ron["cost"]["main"] == 12000
        assert (await client.declare_tsumo(0, "4p"))["yaku"] == ["Tenhou"]
        names = [event.name for event in await client.history()]
    assert [name for name in names if name in ("riichi", "ron", "round_end", "tsumo")] == [
        *("riichi", "ron", "round_end", "tsumo"),
    ]
    assert client.model.record.end_reason == "bankruptcy"


async def test_every_socket_gets_every_event_of_its_own_game_only():
    heard = [], [], []
    async with (
        lobby() as games,
        MahjongClient(games.url, on_event=heard[0].append) as first,
        MahjongClient(games.url, on_event=heard[1].append) as second,
        MahjongClient(games.url, on_event=heard[2].append) as elsewhere,
    ):
        await first.start_game()
        await second.join(1)
        untouched = await elsewhere.start_game()
        for client in (first, second, elsewhere):
            await client.listen()
        await first.auto_play_turn(0)
        await first.link.request("POST", "/games/1/start-kyoku", b'{"dealer": 1, "round": 2}')
        history = await first.history()
        for events in heard[:2]:
            await until(lambda: [e for e in events if e.seq is not None] == history)  # noqa: B023
        await until(lambda: len(heard[2]) >= 3)
        assert (await elsewhere.get_state()).players == untouched.players
    assert [event.name for event in heard[2]] == ["allowed_actions", "start_game", "start_kyoku"]


async def test_a_finished_game_keeps_its_history_and_log_when_a_later_one_starts():
    async with lobby() as games, MahjongClient(games.url) as client:

        async def read():
            paths = ("/games/1/events", "/games/1/mjai-log")
            return [(await client.link.request("GET", path)).data for path in paths]

        await client.start_game()
        await client.auto_play_turn(0)
        await client.end_game()
        before = await read()
        assert all(b"start_kyoku" in data for data in before)
        await client.start_game()
        assert await read() == before


async def test_a_seed_repeats_its_deals():
    deals = []
    for seed in (1, 1, 2):
        async with lobby(seed=seed) as games, MahjongClient(games.url) as client:
            deals.append(await client.start_game())
    assert deals[0] == deals[1] != deals[2]


BAD_REQUESTS = [
    ("GET", "/games/9", None, 404),
    ("GET", "/games/abc", None, 422),
    ("GET", f"/games/{'9' * 5000}", None, 422),
    ("GET", "/games/1/shanten/-1", None, 404),
    ("GET", "/nowhere", None, 404),
    ("POST", "/games", {"players": "Aki"}, 422),
    ("POST", "/games", {"players": ["x" * (MAX_NAME + 1)]}, 422),
    ("POST", "/games", {"players": [], "max_rounds": 0}, 422),
    ("POST", "/games/1/start-kyoku", {"dealer": 7, "round": 1}, 422),
    ("POST", "/games/1/action", b"\xff{", 422),
    ("POST", "/games/1/action", b'{"player_index": 0, "action": "\xff"}', 422),
    ("POST", "/games/1/action", b"[" * 5000, 422),
    ("POST", "/games/1/action", b" " * 70000, 413),
    ("POST", "/games/1/action", {"action": "draw"}, 422),
    ("POST", "/games/1/action", {"player_index": 9, "action": "skip"}, 404),
    ("POST", "/games/1/action", {"player_index": 0, "action": "dance"}, 400),
    ("POST", "/games/1/action", {"player_index": 0, "action": "auto", "ai_type": "x"}, 400),
    ("POST", "/games/1/action", {"player_index": 0, "action": "riichi"}, 422),
    ("POST", "/games/1/action", {"player_index": 2, "action": "tsumo"}, 409),
    ("POST", "/games/1/action", {"player_index": 0, "action": "skip"}, 409),
]


async def test_a_bad_request_is_a_4xx_that_changes_nothing():
    async with lobby() as games, MahjongClient(games.url) as client:
        await client.start_game()
        before = await client.get_state()
        for method, path, body, status in BAD_REQUESTS:
            data = json.dumps(body).encode() if isinstance(body, dict) else body or b""
            reply = await client.link.request(method, path, data)
            assert reply.meta["status"] == status, (path, body)
            assert json.loads(reply.data)["detail"]
        assert await client.get_state() == before


async def test_random_actions_never_get_a_500():
    rng = random.Random(1)
    actions = "draw discard riichi chi pon kan tsumo ron skip auto auto auto".split()  # noqa: SIM905

    def tile():
        suit = rng.choice(["man", "pin", "sou", "wind", "dragon"])
        return {"suit": suit, "value": rng.choice([1, 2, 3, 3, 5, 10]), "red": rng.random() < 0.05}

    statuses = set()
    async with lobby() as games, MahjongClient(games.url) as client:
        await client.start_game()
        for _ in range(250):
            body = {"player_index": rng.randrange(4), "action": rng.choice(actions)}
            body |= rng.choice([{}, {"tile": tile()}, {"tiles": [tile()] * rng.randrange(6)}])
            before = games.games[1].state
            reply = await client.link.request("POST", "/games/1/action", json.dumps(body).encode())
            statuses.add(reply.meta["status"])
            assert reply.meta["status"] == 200 or games.games[1].state == before
        for view in ("claims", "log", "mjai-log", "shanten/0"):
            assert (await client.link.request("GET", f"/games/1/{view}")).meta["status"] == 200
    assert statuses == {200, 409, 422}


@pytest.mark.parametrize("waits", [False, True], ids=["plain", "async"])
async def test_a_callbacks_error_reaches_the_caller_and_leaves_the_socket_open(waits):
    heard = []

    def hear(event):
        heard.append(event.name)
        if event.name == "start_game":
            raise KeyError("my bug")

    async def hear_later(event):
        hear(event)

    async with lobby() as games, MahjongClient(games.url) as client:
        client.on_event = hear_later if waits else hear
        await client.start_game()
        await client.listen()
        await until(lambda: "start_kyoku" in heard)
        with pytest.raises(KeyError, match="my bug"):
            await client.get_state()
        await client.auto_play_turn(0)
        await until(lambda: "discard" in heard)


async def test_foreign_pages_are_refused_unless_the_flag_allows_them():
    async with (
        sandbox("mahjong", "--allow-origin", "https://table.example") as server,
        httpx.AsyncClient(base_url=f"http://{server.address}", trust_env=False) as web,
    ):
        for headers, status in (
            ({"origin": "https://other.example"}, 403),
            ({"host": "other.example"}, 403),
            ({"origin": "https://table.example"}, 200),
            ({"origin": "http://localhost:5173"}, 200),
        ):
            reply = await web.post("/games", json={"players": []}, headers=headers)
            assert reply.status_code == status
        assert reply.json()["id"] == 2
        with pytest.raises(InvalidStatus, match="403"):
            await connect(f"ws://{server.address}/ws/1", origin="https://other.example", proxy=None)
