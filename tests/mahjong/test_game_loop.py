"""The loop against the sandbox, the API's bare document, and MyMahjong's traps."""

import asyncio

import msgspec
import pytest
from starlette.responses import PlainTextResponse

from console.errors import LinkError, Timeout, UsageError
from console.mahjong import event_sync
from console.mahjong.client import MahjongClient, Refusal
from console.mahjong.game.moves import SKIP
from console.mahjong.players import game_loop
from console.mahjong.players.game_loop import GameLoop, Preferences
from console.mahjong.players.seats import seat_players
from console.mahjong.protocol import ActionRequest, Move, State
from tests.mahjong.games import JUNK, READY, lobby, prompted, seated, served, wall
from tests.mahjong.servers import BROKEN, SpecOnly, Trapped, conflict
from tests.support import until

OTHERS_REMOTE = ("1=remote", "2=remote", "3=remote")
LAST_WORD = {"player_index": 0, "actions": []}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(event_sync, "REOPEN_SECONDS", 0.05)


@pytest.fixture
def no_polling(monkeypatch):
    monkeypatch.setattr(game_loop, "POLL_SECONDS", 600)
    monkeypatch.setattr(game_loop, "QUIET_POLL_SECONDS", 600)


async def answer(loop, move):
    await prompted(loop)
    loop.answer(move)


async def test_a_game_on_a_server_that_does_only_what_the_api_says(no_polling):
    server = SpecOnly()
    async with served(server.app()) as url, seated(url) as loop:
        await answer(loop, Move("discard", "C"))
        await answer(loop, Move("discard", "E"))
        await until(lambda: loop.model.result)
        assert loop.model.result.reason == "wall_empty"
        await loop.task
    assert loop.model.record.final == (25000,) * 4
    assert len(server.sent("draw")) == 8
    assert server.sent("skip") == [(1, "skip", 200)]
    assert {status for _, _, status in server.actions} == {200}


async def test_pushed_actions_are_followed(no_polling):
    server = SpecOnly()
    async with (
        served(server.app()) as url,
        seated(url, 1, ("0=remote", "2=remote", "3=remote")) as loop,
        MahjongClient(url) as other,
    ):
        await until(lambda: loop.model.roles[0])
        await other.join(1)
        await other.discard_tile(0, await other.draw_tile(0))
        assert (await prompted(loop)).moves == (Move("pon", tiles=("C",) * 3), SKIP)


@pytest.mark.parametrize("conflicts", [3, 4])
async def test_a_409_asks_next_actions_and_is_retried_three_times(conflicts):
    server = SpecOnly()

    async def meddle(_):
        return conflict("busy") if len(server.actions) < conflicts else None

    server.meddle = meddle
    async with served(server.app()) as url, seated(url, None) as loop:
        if conflicts == 3:
            await loop.task
        else:
            with pytest.raises(Refusal, match=r"409: busy .*after 3 retries"):
                await loop.task
            assert len(server.actions) == 4
    assert server.paths.count("/games/1/next-actions") == conflicts


async def test_a_409_prompts_a_person_again_and_plays_no_tile():
    server = Trapped(wall({0: JUNK}, "7z"))

    async def meddle(_):
        return conflict("busy")

    server.meddle = meddle
    async with served(server.app()) as url, seated(url) as loop:
        for attempts in range(1, 6):
            await answer(loop, Move("discard", "C"))
            await prompted(loop)
            assert server.actions == [(0, "discard", 409)] * attempts
            assert "Your discard failed" in loop.model.trouble


@pytest.mark.parametrize("deaf", [False, True], ids=["socket heard", "socket deaf"])
async def test_a_tsumo_that_gets_a_500_is_not_repeated_and_the_blank_state_ends_the_game(deaf):
    server = Trapped(wall({0: JUNK, 1: READY}, "7z 4p"))
    server.deaf = deaf
    async with served(server.app()) as url, seated(url, None) as loop:
        await loop.task
    assert server.sent("tsumo") == [(1, "tsumo", 500)]
    assert loop.model.record.final == server.game.record.final
    assert loop.model.result.wins[0].seat == 1
    assert loop.model.names == tuple("ABCD")


async def test_events_that_come_after_the_history_was_fetched_are_told_once():
    server, told = Trapped(wall({0: JUNK, 1: READY}, "7z 4p")), []
    server.deaf = True
    async with served(server.app()) as url, seated(url, on_event=told.append) as loop:
        await until(lambda: any(event.name == "start_kyoku" for event in told))
        for event in (*server.events(), {"name": "next_actions", "payload": LAST_WORD}):
            server.push(event)
        await until(lambda: told[-1].payload == LAST_WORD)
        await prompted(loop)
    assert [event.name for event in told].count("start_kyoku") == 1


async def test_a_ron_that_gets_a_500_is_not_repeated_and_the_seat_skips():
    server = Trapped(wall({0: JUNK, 1: READY}, "7p 7z"))
    async with served(server.app()) as url, seated(url) as loop:
        await answer(loop, Move("discard", "7p"))
        await until(lambda: (1, "skip", 200) in server.actions)
    assert server.sent("ron") == [(1, "ron", 500)]


async def test_a_failed_ron_is_told_to_the_person_who_may_then_skip():
    server = Trapped(wall({0: JUNK, 1: READY}, "7p 7z"))
    async with served(server.app()) as url, seated(url, 1, ["0=person"]) as loop:
        await answer(loop, Move("discard", "7p"))
        await answer(loop, Move("ron", "7p"))
        await answer(loop, SKIP)
        assert Move("discard", "C") in (await prompted(loop)).moves
    assert server.sent("ron") == [(1, "ron", 500)]


async def test_an_action_that_times_out_is_not_repeated(monkeypatch):
    server, arrived, deadlines = Trapped(wall({0: JUNK})), [], {}
    timeout = asyncio.timeout

    def watched(seconds):
        deadlines[seconds] = timeout(seconds)
        return deadlines[seconds]

    monkeypatch.setattr(asyncio, "timeout", watched)

    async def meddle(wanted):
        arrived.append(wanted)
        deadlines[77].reschedule(0)
        await until(lambda: client.link.closed)

    server.meddle = meddle
    async with served(server.app()) as url, MahjongClient(url, timeout=77) as client:
        loop = GameLoop(client, seat_players(None, ()))
        await loop.sit(None, 1)
        with pytest.raises(Timeout):
            await loop.play()
    assert len(arrived) == 1


async def test_after_a_500_the_state_is_read_before_anything_is_sent():
    server = SpecOnly()

    async def meddle(wanted):
        server.act(wanted)
        return BROKEN

    server.meddle = meddle
    async with served(server.app()) as url, seated(url, None) as loop:
        await loop.task
    assert (len(server.sent("draw")), len(server.sent("discard"))) == (8, 8)


async def test_the_ai_is_held_for_the_person_and_a_pon_goes_before_a_chi():
    hands = {0: JUNK, 1: "56p 258m 147s 12345z", 2: "77p 369m 258s 12345z"}
    server = Trapped(wall(hands, "7p"))
    async with served(server.app()) as url, seated(url, 0, ["1=person", "2=person"]) as loop:
        await answer(loop, Move("discard", "7p"))
        await answer(loop, Move("chi", tiles=("5p", "6p")))
        assert (await prompted(loop)).seat == 2
        assert server.actions == [(0, "discard", 200)]
        await answer(loop, Move("pon", tiles=("7p",) * 3))
        assert (await prompted(loop)).seat == 2
    assert server.actions[1:] == [(2, "pon", 200)]


async def test_in_riichi_the_drawn_tile_goes_by_auto_where_its_name_is_refused():
    server = Trapped(wall({0: READY}, "7z 1z 1z 1z 6z"))
    async with served(server.app()) as url, seated(url) as loop:
        await answer(loop, Move("riichi", "C"))
        await until(lambda: server.sent("auto"))
    assert server.game.record.table.seats[0].lying[:2] == ("C", "F")
    assert (0, "discard", 409) not in server.actions


async def test_a_redeal_meant_for_another_game_leaves_the_table_alone():
    server, other = Trapped(wall({0: JUNK}, "7z")), Trapped(wall({0: READY}, "7z"))
    async with served(server.app()) as url, seated(url) as loop:
        await prompted(loop)
        await until(lambda: loop.model.sync == "agreed")
        table = loop.model.table
        server.push(other.events()[1])
        await until(lambda: "/games/1/events" in server.paths and loop.model.sync == "agreed")
        assert loop.model.table == table


async def test_ending_a_game_with_no_route_for_it_only_leaves_the_table():
    server = Trapped(wall({0: JUNK}))
    async with served(server.app()) as url, seated(url) as loop:
        await prompted(loop)
        assert not await loop.client.end_game()
        await loop.task
    assert loop.model.record.end_reason == "left"
    assert not any(path.endswith("/end") for path in server.paths)


async def test_the_table_equals_the_state_after_a_discard_that_the_socket_missed():
    server = Trapped(wall({0: JUNK}, "7z 6z"))
    async with served(server.app()) as url, seated(url, 0, OTHERS_REMOTE) as loop:
        await prompted(loop)
        dropped = await until(lambda: server.sockets and server.sockets[0])
        server.push(None)
        await until(lambda: dropped not in server.sockets)
        server.act(ActionRequest.of(0, Move("discard", "C")))
        await until(lambda: server.sockets and loop.model.table.seats[0].river)
        assert loop.model.table.same_tiles(msgspec.convert(server.state(), State).on_table())


async def test_the_sandbox_replays_what_a_dropped_socket_missed(no_polling):
    async with lobby(wall({0: JUNK}, "7z")) as games, seated(games.url, 0, OTHERS_REMOTE) as loop:
        await prompted(loop)
        game = games.games[1]
        game.listeners[0].unsent.put_nowait(None)
        game.act(0, Move("discard", "C"))
        await until(lambda: loop.model.sync == "agreed" and loop.model.table.offer)
        assert loop.model.table == game.record.table
        assert loop.model.table.same_tiles(game.state.on_table())
        await until(lambda: game.state.seating.holders[0] and not loop.client.socket.closed)


async def test_auto_win_and_no_calls_answer_for_the_person():
    deal = wall({0: JUNK, 2: "99m 234m 234s 567s 56p"}, "9m 7z 4p")
    preferences = Preferences(auto_win=True, no_calls=True)
    async with (
        lobby(deal) as games,
        seated(games.url, 2, ["0=person"], preferences=preferences) as loop,
    ):
        await answer(loop, Move("discard", "9m"))
        result = await until(lambda: loop.model.result)
    assert (result.wins[0].seat, result.table.seats[2].melds) == (2, ())


async def test_of_two_clients_one_drives_and_the_other_takes_over():
    async with lobby() as games:
        async with seated(games.url, 0) as first:
            await prompted(first)
            with pytest.raises(UsageError, match=r"another console holds seat 0 \(free: 1, 2, 3"):
                async with seated(games.url, 0, game=1):
                    pass
            second_client = await MahjongClient(games.url).__aenter__()
            second = GameLoop(second_client, seat_players(2, ()))
            await second.sit(1, 1)
            playing = asyncio.create_task(second.play())
            await until(lambda: first.model.roles[2] == "remote" and second.model.roles[0])
            assert (first.model.driving, second.model.driving) == (True, False)
        await until(lambda: second.model.driving and second.model.prompt)
        playing.cancel()
        await second_client.close()


async def test_a_game_that_is_gone_is_named():
    async with lobby() as games:
        with pytest.raises(UsageError, match="cannot join game 9: there is no such game"):
            async with seated(games.url, game=9):
                pass
        async with seated(games.url) as loop:
            await prompted(loop)
            games.games.clear()
            loop.wake()
            with pytest.raises(LinkError, match="no longer has it"):
                await loop.task


async def test_a_ron_is_sent_before_a_pon_and_auto_win_leaves_a_doubtful_ron_to_the_person():
    server = Trapped(wall({0: JUNK, 1: "77p 369m 259s 12345z", 2: READY}, "7p"))
    people, preferences = ["1=person", "2=person"], Preferences(auto_win=True)
    async with served(server.app()) as url, seated(url, 0, people, preferences=preferences) as loop:
        await answer(loop, Move("discard", "7p"))
        await answer(loop, Move("pon", tiles=("7p",) * 3))
        assert Move("ron", "7p") in (await prompted(loop)).moves and not server.sent("ron")
        await answer(loop, Move("ron", "7p"))
        assert (await until(lambda: server.sent("ron", "pon")))[0] == (2, "ron", 500)


async def test_a_hand_that_is_a_tile_short_is_the_servers_fault():
    server = SpecOnly()
    server.hands[0].pop()
    async with served(server.app()) as url, seated(url, None) as loop:
        with pytest.raises(LinkError, match=r"server is at fault.*seat 0 holds 12 tiles"):
            await loop.task


async def test_a_persons_move_is_sent_again_after_a_503_and_made_once():
    server = Trapped(wall({0: JUNK}, "7z"))

    async def meddle(_):
        return None if server.actions else PlainTextResponse("busy", 503)

    server.meddle = meddle
    async with served(server.app()) as url, seated(url, 0, OTHERS_REMOTE) as loop:
        await answer(loop, Move("discard", "C"))
        await until(lambda: len(server.actions) == 2)
    assert server.actions == [(0, "discard", 503), (0, "discard", 200)]


async def test_a_server_seat_is_played_by_the_servers_ai_of_that_type():
    server, types = Trapped(wall({0: JUNK}, "7z")), []

    async def meddle(wanted):
        types.append(wanted.ai_type)

    server.meddle = meddle
    async with served(server.app()) as url, seated(url, 1, ["0=server:clever"]):
        await until(lambda: server.actions)
    assert (server.actions[0], types[0]) == ((0, "auto", 200), "clever")
