import asyncio
import sys

import httpx
import pytest
from websockets.asyncio.client import connect

from tests.reenact.recordings import JOIN, closed, frames, http, listening, talk, write, zappy
from tests.support import run_cli

PIPELINED = ("> Left", "> Fork", "< message 1, hi", "< ok", "< ok", "< dead", closed(1, True))
VIEWED = (
    "< WELCOME",
    "> GRAPHIC",
    "< msz 2 1",
    "< pnw #7 0 0 1 1 red",
    "> ppo #7",
    "< ppo #7 1 0 2",
)


async def test_a_reply_waits_for_its_own_request_and_news_keeps_its_place(tmp_path):
    async with listening("serve", zappy(tmp_path / "a", *PIPELINED), "zappy", "--once") as served:
        reader, writer = await asyncio.open_connection(*served.address)
        heard = []
        for request, count in (("", 1), ("red\n", 2), ("Left\n", 2), ("Fork\n", 3)):
            writer.write(request.encode())
            heard.append([(await reader.readline()).decode().strip() for _ in range(count)])
        writer.close()
        assert heard == [["WELCOME"], ["5", "10 10"], ["message 1, hi", "ok"], ["ok", "dead", ""]]
        assert (await served.ended())[0] == 0


async def test_a_client_that_leaves_the_recording_is_told_where_and_cut_off(tmp_path):
    for sent, got in (("red\nLeft\nEject\n", "client:   Eject"), ("red\nLeft\n", "it went away")):
        async with listening(
            "serve", zappy(tmp_path / "a", *PIPELINED), "zappy", "--once"
        ) as served:
            assert (await talk(served.address, sent))[-2:] == ["message 1, hi", "ok"]
            status, said = await served.ended()
        assert status == 1 and all(x in said for x in ("at frame 6", "recorded: Fork", got)), said


async def test_a_viewer_gets_the_spectators_link_and_answers_to_queries_of_its_own(tmp_path):
    path = write(tmp_path / "a", frames("zappy", "tap-1", *JOIN), frames("zappy", "tap-2", *VIEWED))
    async with listening("serve", path, "zappy", "--speed", 2) as served:
        reader, writer = await asyncio.open_connection(*served.address)
        writer.write(b"GRAPHIC\n")
        told = [(await reader.readline()).decode().strip() for _ in range(4)]
        assert told == [line[2:] for line in VIEWED if line[0] == "<"]
        writer.write(b"msz\n")
        assert await reader.readline() == b"msz 2 1\n"
        writer.close()
        assert await talk(served.address, "red\n") == ["WELCOME", "5", "10 10"]


async def test_sync_tokens_may_differ_and_a_chat_link_is_named_and_skipped(tmp_path):
    port = frames("playerbots", "tap-1", "> hp,1", "> sync-a", "< 90%", "< invalid request: sync-a")
    path = write(tmp_path / "a", frames("playerbots", "chat-1", {"dir": "tx", "opcode": 1}), port)
    async with listening("serve", path, "playerbots", "--once") as served:
        assert await talk(served.address, "hp,1\nsync-z\n") == ["90%", "invalid request: sync-z"]
        status, said = await served.ended()
    assert (status, "chat-1 is skipped" in said) == (0, True)


async def test_http_goes_by_order_not_connection_and_an_event_waits_for_its_request(tmp_path):
    action = http(1, "POST", "/games/3/action", '{"a": 1, "b": 2}', 200, '{"status": "ok"}')
    path = write(
        tmp_path / "a",
        frames("mahjong", "tap-1", *http(1, "GET", "/games/3", "", 200, "1"), target="http://x"),
        frames("mahjong", "mahjong-ws-1", target="ws://x/ws/3"),
        frames(
            "mahjong",
            "tap-2",
            *action,
            *http(2, "GET", "/games/3", "", 200, "2"),
            target="http://x",
        ),
        frames("mahjong", "mahjong-ws-1", '< {"name": "skip"}')[1:],
    )
    async with listening("serve", path, "mahjong", "--once") as served:
        async with (
            httpx.AsyncClient(base_url=f"http://{served.address}", trust_env=False) as client,
            connect(f"ws://{served.address}/ws/9", proxy=None) as socket,
        ):
            event = asyncio.create_task(socket.recv())
            assert [(await client.get("/games/9")).text for _ in range(3)] == ["1"] * 3
            assert not event.done()
            assert (await client.post("/games/9/action", json={"b": 2, "a": 1})).status_code == 200
            assert ((await client.get("/games/9")).text, await event) == ("2", '{"name": "skip"}')
        assert (await served.ended())[0] == 0


async def test_a_recording_without_that_system_is_refused(tmp_path):
    result = await run_cli("serve", zappy(tmp_path / "a"), "mahjong")
    assert (result.status, result.out, "no whole link of Mahjong" in result.err) == (2, "", True)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM that can be caught")
@pytest.mark.parametrize("system", ["zappy", "mahjong"])
async def test_once_is_no_pass_after_garbage_a_client_that_says_nothing_or_a_signal(
    tmp_path, system
):
    post = frames("mahjong", "tap-2", *http(1, "POST", "/games", "", 200, ""), target="http://x")
    path = write(tmp_path / "a", frames("zappy", "tap-1", *JOIN), post)
    for sent, status in (("\x1b[0m ] {\n\n", 1), ("", 1), (None, 143)):
        async with listening("serve", path, system, "--once", "--timeout", 0.2) as served:
            if sent is None:
                served.terminate()
            else:
                await talk(served.address, sent)
            assert (await served.ended())[0] == status
