import asyncio
import contextlib
from unittest import mock

import pytest

from console.errors import LinkError, Timeout, UsageError
from console.zappy.client import Dead, Ejected, Level, Message, Refused, ZappyClient
from console.zappy.spectator.client import Spectator
from tests.peers import serve, silent
from tests.zappy.clock import hurried
from tests.zappy.servers import INVENTORY, Peer, SpecOnly, answering, running, scripted


@contextlib.asynccontextmanager
async def playing(server, **options):
    async with server as address, ZappyClient(address, "red", **options) as client:
        yield client


async def values(client, *commands):
    return [reply.value for reply in await asyncio.gather(*map(client.request, commands))]


@hurried
async def test_all_twelve_commands_on_a_server_that_does_only_what_the_spec_says():
    events = []
    async with (
        serve(SpecOnly()) as address,
        ZappyClient(address, "red") as client,
        ZappyClient(address, "red", on_event=events.append) as mate,
    ):
        tiles = [["player", "linemate"], ["food"], [], ["thystame"]]
        assert await values(client, "Forward", "Right", "Left", "Look") == [True] * 3 + [tiles]
        assert await values(client, "Take food", "Set sibur", "Dance") == [True, False, False]
        assert await values(client, "Connect_nbr", "Fork", "Connect_nbr") == [1, True, 2]
        assert await values(client, "Broadcast a, b", "Eject", "Incantation") == [True, True, 2]
        assert (await client.request("Inventory")).value["food"] == 10
        assert events == [Message(1, "a, b"), Ejected(5)]
        assert client.player.diagnostics.faults == mate.player.diagnostics.faults == 0


@hurried
async def test_past_ten_commands_are_held_back_and_none_is_lost():
    async with playing(serve(SpecOnly())) as client:
        replies = [client.request("Left") for _ in range(45)]
        await replies[0]
        assert client.player.held >= 34
        assert all(reply.value for reply in await asyncio.gather(*replies))
        assert client.player.diagnostics.queue_use[9] > 0 == client.player.diagnostics.queue_use[10]


@hurried
async def test_what_is_held_back_can_be_cancelled():
    heard = []
    async with playing(answering({"Left": []}, heard)) as client:
        for _ in range(14):
            client.request("Left")
        await client.until(lambda: client.player.held)
        assert client.cancel_held() == 4
        await asyncio.sleep(1)
        assert heard == ["Left"] * 10


@pytest.mark.parametrize(
    ("lines", "closes", "error", "words"),
    [
        (["ko"], False, Refused, "unknown or has no free slot"),
        (["ko", "suc"], False, Refused, "unknown or has no free slot"),
        (["ko", "ko"], False, Refused, "unknown or has no free slot"),
        (["ko"], True, Refused, "unknown or has no free slot"),
        (["0", "ko"], False, Refused, "unknown or has no free slot"),
        ([], True, Refused, "closed the connection in the handshake"),
        ([], False, Timeout, "hangs at login"),
        (["ko no such team"], False, Refused, "team 'red' .* said 'ko no such team'"),
        (["hello"], False, LinkError, "name 'red' with 'hello'"),
    ],
)
@hurried
async def test_every_form_of_refusal(lines, closes, error, words):
    async def refuse(reader, writer):
        peer = Peer(reader, writer)
        await peer.ask("WELCOME")
        peer.say(*lines)
        await (writer.drain() if closes else reader.read())

    async with serve(refuse) as address:
        with pytest.raises(error, match=words):
            await ZappyClient(address, "red").connect()


@hurried
async def test_another_kind_of_server_is_named_as_such():
    async def ssh(reader, writer):
        await Peer(reader, writer).ask("SSH-2.0")

    for handler, words in ((ssh, "not a Zappy server"), (silent, "sent no WELCOME")):
        async with serve(handler) as address:
            with pytest.raises(LinkError, match=words):
                await ZappyClient(address, "red").connect()


@hurried
async def test_a_slot_count_of_zero_is_success():
    async with playing(answering({}, seat=("0", "10 10"))) as client:
        assert await values(client, "Forward") == [True]


@hurried
async def test_a_broadcast_in_the_middle_of_the_handshake_is_no_refusal():
    async with playing(
        answering({}, seat=("message 1, x", "3", "message 1, y", "12 14"))
    ) as client:
        assert client.player.map.torus.height == 14


@hurried
async def test_a_line_break_in_a_broadcast_never_becomes_a_second_command():
    heard = []
    async with playing(answering({}, heard)) as client:
        with pytest.raises(UsageError, match="line break"):
            client.request("Broadcast hi\nFork")
        await client.request("Left")
    assert heard == ["Left"]


@hurried
async def test_unasked_lines_are_events_in_the_order_that_they_came():
    events = []
    replies = {
        "Incantation": ["Elevation underway", "message 0, ok", "Current level: 2"],
        "Forward": ["Elevation underway", "ko", "ok"],
        "Left": ["Elevation underway", "Current level: 3", "ok"],
        "Right": ["dead"],
    }
    async with playing(answering(replies), on_event=events.append) as client:
        reply = await client.request("Incantation")
        assert reply == ("Incantation", "Elevation underway\nCurrent level: 2", 2)
        assert await values(client, "Forward") == await values(client, "Left") == [True]
        with pytest.raises(LinkError, match="starved"):
            await client.request("Right")
        await asyncio.sleep(0)
    assert events == [Message(0, "ok"), Level(3), Dead()]


@hurried
async def test_a_bystander_waits_out_a_ritual_that_is_longer_than_the_timeout():
    async def script(peer):
        await peer.hear()
        peer.say("Elevation underway")
        await asyncio.sleep(12)
        peer.say("Current level: 2", "ok")

    async with playing(scripted(script), timeout=1) as client:
        assert await values(client, "Fork") == [True]


@hurried
async def test_it_falls_back_to_one_command_at_a_time_where_pipelining_stalls():
    done = []

    async def one_command_a_read(peer):
        unread = b""
        while data := await peer.reader.read(4096):
            command, _, unread = (unread + data).partition(b"\n")
            done.append(command.decode())
            await asyncio.sleep(0.07)
            peer.say(INVENTORY if command == b"Inventory" else "ok")

    commands = ["Left", "Forward", "Right", "Fork"] * 4
    async with playing(scripted(one_command_a_read)) as client:
        assert all(await values(client, *commands))
        assert (client.window, client.unanswered) == (1, [])
    assert [command for command in done if command != "Inventory"] == commands


@hurried
async def test_it_falls_back_to_one_command_at_a_time_where_replies_come_out_of_turn():
    async def latest_first(peer):
        while data := await peer.reader.read(4096):
            peer.say(*("[player,,,]" if word == b"Look" else "ok" for word in data.split()[::-1]))

    async with playing(scripted(latest_first)) as client:
        await asyncio.gather(*map(client.request, ("Left", "Look")), return_exceptions=True)
        assert await values(client, "Left", "Look") == [True, [["player"], [], [], []]]


@hurried
async def test_a_broadcast_that_gets_its_echo_alone_is_confirmed():
    replies = {f"Broadcast {word}": [f"message 0, {word}"] for word in "ab"}
    async with playing(answering(replies)) as client:
        commands = "Broadcast a", "Forward", "Broadcast b", "Left"
        assert await values(client, *commands) == [True] * 4


@hurried
async def test_a_lost_reply_is_a_timeout_and_the_next_command_finds_its_own():
    heard = []
    async with playing(answering({"Eject": []}, heard), timeout=1) as client:
        with pytest.raises(Timeout, match="no reply to 'Eject'"):
            await client.request("Eject")
        assert await values(client, "Left") == [True]
        await asyncio.sleep(30)
        assert client.player.alive
    assert heard.count("Eject") == 1


@hurried
async def test_once_the_speed_is_known_a_lost_reply_is_found_long_before_the_timeout():
    async def loses_a_look(peer):
        while command := await peer.hear():
            await asyncio.sleep(0.07)
            if command != "Look":
                peer.say(INVENTORY if command == "Inventory" else "ok")

    async with playing(scripted(loses_a_look), timeout=60) as client, asyncio.timeout(5):
        await values(client, "Left", "Left", "Left")
        with pytest.raises(Timeout, match="never answered 'Look'"):
            await client.request("Look")
        assert client.window == 10


@pytest.mark.parametrize("command", ["Incantation", "Connect_nbr", "Dance"])
@hurried
async def test_what_some_servers_handle_on_arrival_is_sent_alone(command):
    reads = []

    async def script(peer):
        while data := await peer.reader.read(4096):
            reads.append(data.decode().split())
            peer.say(*["ko"] * len(reads[-1]))

    async with playing(scripted(script)) as client:
        await values(client, "Eject", "Eject", command, "Eject")
    assert reads == [["Eject", "Eject"], [command], ["Eject"]]


@hurried
async def test_a_server_that_answers_nothing_more_is_given_up():
    async with playing(scripted(lambda peer: asyncio.sleep(0)), timeout=1) as client:
        with pytest.raises(Timeout):
            await client.request("Eject")
        assert "stopped answering" in await client.link.wait_closed()


@hurried
async def test_a_spectator_asks_for_what_its_server_does_not_push():
    replies = {
        "msz": ["msz 10 10"],
        "tna": ["tna red"],
        "sgt": ["sgt 50"],
        "mct": ["bct 0 0 3 0 0 0 0 0 0"],
        "ppo #1": ["sbp"],
        "plv #1": ["sbp"],
        "pin #1": ["sbp"],
        "ppo 1": ["ppo 1 4 5 2"],
        "plv 1": ["plv 1 3"],
    }
    async with answering(replies, seat=("ok", "pnw #1 0 0 1 1 red")) as address:
        spectator = Spectator(address)
        await spectator.connect()
        polling = asyncio.create_task(spectator.keep_fresh())
        world = spectator.world
        assert await spectator.until(lambda: world.players[1].level == 3, 20)
        assert (world.players[1].place, world.frequency, world.teams) == ((4, 5), 50, ["red"])
        assert world.tiles[0, 0][0] == 3
        spectator.close()
        await polling


@hurried
async def test_the_map_of_a_wanderer_matches_the_servers_board():
    async with running() as server, ZappyClient(server.address, "red") as client:
        await values(client, *["Look", "Forward", "Forward", "Right", "Look", "Forward"] * 5)
        (body,) = server.game.players.values()
        await client.request("Look")
        known, board = client.player.map, server.game.board
        assert known.here.stock == tuple(board.squares[body.place].stock)
        assert client.player.clock.frequency == pytest.approx(100, rel=0.05)
        assert not client.player.log


def _raising(event):
    raise ZeroDivisionError


async def _raising_later(event):
    raise ZeroDivisionError


@pytest.mark.parametrize("callback", [_raising, _raising_later])
@hurried
async def test_a_callbacks_error_reaches_a_waiting_request_and_the_link_lives_on(callback):
    async with playing(answering({"Left": ["message 1, x"]}), on_event=callback) as client:
        with pytest.raises(ZeroDivisionError):
            await client.request("Left")
        assert client.player.alive


@pytest.mark.parametrize("callback", [_raising, _raising_later])
@hurried
async def test_a_callbacks_error_that_nobody_waited_for_is_raised_on_leaving(callback):
    with pytest.raises(ZeroDivisionError):
        async with playing(answering({"Left": ["ok\neject: 1"]}), on_event=callback) as client:
            await client.request("Left")


@hurried
async def test_events_that_came_with_the_last_reply_are_told_before_leaving():
    events, replies = [], {"Left": ["ok", *["eject: 1"] * 20]}
    with mock.patch("console.wire.lines.SLICE_SECONDS", -1):
        async with playing(answering(replies), on_event=events.append) as client:
            await client.request("Left")
    assert events == [Ejected(1)] * 20


@hurried
async def test_an_async_callback_runs_and_may_use_the_client():
    heard = []

    async def answer(event):
        await client.request(f"Broadcast {event.text}")

    async with playing(
        answering({"Left": ["message 1, x", "ok"]}, heard), on_event=answer
    ) as client:
        await client.request("Left")
    assert heard == ["Left", "Broadcast x"]
