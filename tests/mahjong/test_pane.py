"""The tab, by key and mouse."""

import asyncio
import re
import subprocess
import sys
from contextlib import asynccontextmanager

from starlette.responses import PlainTextResponse

from console import internal_errors
from console.mahjong.logs import export
from console.mahjong.logs.formats import read_log
from console.mahjong.model import Model
from console.mahjong.players import game_loop
from console.mahjong.protocol import Move
from console.mahjong.sandbox.routes import Lobby
from tests.mahjong.games import JUNK, READY, arranged, discard, lobby, served, wall
from tests.mahjong.servers import Trapped
from tests.support import console

SIMPLE = ("--player", "1=simple", "--player", "2=simple", "--player", "3=simple")
"""Opponents whose moves do not change with the learnt weights."""
ALONE = ("--player", "0=remote", "--player", "2=remote", "--player", "3=remote")
"""The person sits at seat 1, and the test plays the others."""


@asynccontextmanager
async def tab(*flags, size=(80, 24)):
    async with console("--tab", "mahjong", *flags, size=size) as user:
        await user.connected()
        user.pane.seat_commands.speed("instant")
        yield user


@asynccontextmanager
async def dealt(*walls, flags=SIMPLE):
    """A person at a sandbox game that starts with these walls."""
    async with lobby(*walls) as games, tab("--mahjong", games.url, *flags) as user:
        yield user, games.games[1]


async def turn(user):
    return await user.until(lambda: user.pane.tab.prompt)


def lying(game, seat):
    return game.record.table.seats[seat].lying


async def test_a_hand_is_played_to_its_result_by_key():
    async with tab("--seed", 1) as user:
        pane = user.pane
        await user.sees("Your turn")
        assert "sandbox" in user.text() and "69 left" in user.text()
        while await user.until(lambda: pane.tab.prompt or pane.tab.result) and not pane.tab.result:
            await user.press("enter")
        await user.until(lambda: re.search("TSUMO|RON|DRAW", user.text()))
        assert re.search(r"You [+-]?\d+ +Natsu [+-]?\d+", user.text())
        await user.press("enter")
        await user.until(lambda: pane.tab.prompt and pane.model.record.hands == 2)
        replayed = Model()
        for frame in user.shared.journal.frames():
            replayed.apply(frame)
        assert replayed == pane.live


async def test_a_discard_by_cursor_by_name_and_by_click():
    async with dealt(wall({0: JUNK}, "7z 9m 9m 9m 6z 9p 9p 9p 5z")) as (user, game):
        await user.press("N")
        await turn(user)
        await user.press("right", "right", "enter")
        await turn(user)
        await user.run("5m")
        await user.sees("You hold no 5m")
        await user.run("8P")
        await turn(user)
        await user.until(lambda: "Wht" in user.text())
        await user.click_on("Grn")
        await user.until(lambda: len(game.record.table.seats[0].river) == 3)
    assert [each.tile for each in game.record.table.seats[0].river] == ["4m", "8p", "F"]


async def test_riichi_picks_among_its_discards_then_plays_on_until_the_win(tmp_path):
    hands = {0: "3578899m 234789p", 1: "26m 147p 247s 12345z", 2: "26m 258p 258s 12345z"}
    hands[3] = "26m 369p 368s 12345z"
    deal = wall(hands, "6m 7z 7z 7z 1s 7z 9s 9s 4m", dora="3s 1m")
    async with dealt(deal) as (user, game):
        await user.sees("r Riichi")
        await user.run("riichi 6m")
        await user.sees("choose from 3m 8m")
        await user.press("r")
        await user.until(lambda: re.search(r"discard 3m to wait on 8m ×2 +9m ×2 *\n", user.text()))
        await user.press("right")
        await user.sees("discard 8m to wait on 4m")
        await user.press("enter")
        await user.sees("w Tsumo")
        assert lying(game, 0) == ("8m", "1s") and "RIICHI" in user.text()
        await user.press("w")
        await user.sees("TSUMO  You  3 han 30 fu  6000 points")
        for words in ("Double\xa0Riichi\xa02", "ura 2m", "You +7000", "Aki -2000"):
            assert words in user.text()
        await user.press("enter")
        await user.sees("1 honba")
        await user.run("end")
        await user.sees("End this game now?")
        await user.press("y")
        await user.until(lambda: re.search(r"ENDED EARLY[\s\S]*1st +━━ You +31000", user.text()))
        await user.run(f"save {tmp_path}/game.jsonl")
        await user.until((tmp_path / "game.jsonl").exists)
        assert read_log(tmp_path / "game.jsonl").hands[0].result().deltas[0] == 7000
        await user.run(f"open {tmp_path}/game.jsonl")
        await user.sees("Rating")
        await user.press("up")
        await user.sees("Haru declared riichi with 8m")
        await user.sees("cut pick")
        await user.press("right", "right")
        await user.sees("TSUMO  Haru")
        await user.press("escape")
        await user.sees("ENDED EARLY")
        await user.press("n")
        await user.sees("game 2")


async def test_a_call_is_warned_of_while_the_waits_still_show_and_chi_offers_its_choices():
    deal = wall({0: JUNK, 1: "123m 789p 999s 2245s"}, "3s")
    async with dealt(deal, flags=("--seat", 1, *ALONE)) as (user, game):
        await user.sees("waiting on 3s ×4  6s ×4")
        discard(game, 0, "3s", keep=[1])
        await user.sees("c Chi !")
        await user.sees("Chi? No yaku")
        assert "waiting on 3s ×3" in user.text() and "Ron" not in user.text()
        await user.click_on("c Chi")
        await user.until(lambda: re.search(r"Chi with +▸ 2s 4s +4s 5s", user.text()))
        await user.press("right", "enter")
        await user.sees("CHI")
    assert game.record.table.seats[1].melds[0].tiles == ("3s", "4s", "5s")


async def test_other_hands_show_only_on_peek_and_advice_names_a_discard():
    async with dealt(wall({0: READY, 2: "1111m 9999m 1111s 9s"}, "7z")) as (user, game):
        await user.sees("Your turn")
        assert "9m" not in user.text()
        await user.press("e")
        await user.sees("9m 9m 9m 9m")
        await user.press("a")
        await user.sees("0/8")
        await user.press("d")
        await user.sees("wins on 4p ×4  2900, 5800 with riichi  Pinfu, Tanyao")
        await user.run("advise 23478m 23499p 2345s --dora 9p")
        await user.sees("Pinfu, Sanshoku Doujun, Dora 2")
        await user.press("escape", "f")
        await user.until(lambda: lying(game, 0) == ("C",))


async def test_on_a_server_with_mymahjongs_gaps_calls_are_warned_of_and_ending_only_leaves():
    server = Trapped(wall({0: JUNK, 1: "258m 369p 147s 1277z"}, "7z"))
    server.game.act(0, Move("discard", "C"))
    async with served(server.app()) as url, tab("--mahjong", url, "--seat", 1) as user:
        await user.sees("Pon? This server cannot score an open hand")
        await user.run("end")
        await user.sees("End this game now?")
        await user.press("y")
        await user.sees("YOU LEFT THE TABLE")
    assert not server.actions


async def test_two_consoles_play_one_hand_and_only_one_drives():
    deal = wall({0: JUNK, 2: READY}, "7z 6z 9m 9p 1s 9s 4p")
    async with (
        dealt(deal) as (host, game),
        tab("--mahjong", host.pane.target, "--game", 1, "--seat", 2) as guest,
    ):
        await host.until(lambda: host.pane.model.roles[2] == "remote")
        await host.run("invite")
        await host.sees("--game 1 --seat 1")
        await host.press("N")
        await guest.press("N")
        for user in (host, guest, host, guest):
            await turn(user)
            assert (host.pane.model.driving, guest.pane.model.driving) == (True, False)
            await user.press("enter")
        await guest.sees("TSUMO  You")
        await host.sees("TSUMO  Aki")
    assert not any(b'"error"' in event[:16] for event in game.history)


async def test_a_watcher_sends_nothing_and_a_password_reaches_no_frame():
    async with dealt(wall({0: JUNK, 1: READY}, "7z 9m")) as (host, _):
        url = host.pane.target.replace("//", "//aki:sesame@")
        async with tab("--mahjong", url, "--game", 1, "--seat", "watch") as watcher:
            await turn(host)
            await host.press("enter")
            await watcher.until(lambda: watcher.pane.model.table.seats[1].river)
            frames = list(watcher.shared.journal.frames())
            assert "sesame" not in repr(frames) + watcher.text()
    assert {frame.meta.get("method") for frame in frames} == {"GET", None}


async def test_a_reconnection_returns_to_the_same_game():
    async with dealt(wall({0: JUNK, 1: READY}, "7z 9m 9m 9m")) as (user, game):
        await turn(user)
        await user.press("N", "enter")
        await turn(user)
        await user.until(lambda: user.pane.model.sync == "agreed")
        table, loop = user.pane.model.table, user.pane.tab.loop
        await user.press("ctrl+r")
        await user.until(lambda: user.pane.tab.loop not in (None, loop) and user.pane.tab.prompt)
        await user.until(lambda: user.pane.model.table == table)
        await user.press("enter")
        await user.until(lambda: len(game.record.table.seats[0].river) == 2)


async def test_a_bug_in_the_autopilot_is_told_as_one_and_keeps_the_link(monkeypatch):
    async with dealt(wall({0: JUNK}, "7z")) as (user, _):
        await turn(user)
        monkeypatch.setattr(game_loop, "CHOOSE", "math:sqrt")
        await user.press("A")
        await user.sees("Play has stopped; ctrl+r goes on. Internal error: RuntimeError: TypeError")
        assert (user.pane.phase, user.pane.problem) == ("connected", "")
        assert "TypeError" in internal_errors.recent.pop()
        internal_errors.recent.clear()


async def test_the_last_game_is_reviewed_from_its_worst_mistake_and_played_on():
    async with dealt(wall({0: READY}, "7z 9m 9m 9m 6z 9p 9p 9p")) as (user, game):
        await user.press("N")
        for tile in ("5p", "8s"):
            await turn(user)
            await user.run(f"discard {tile}")
        await turn(user)
        game.end()
        await user.sees("R reviews it")
        await user.press("n")
        await user.sees("game 2")
        await user.press("R")
        await user.sees("Mistake 1 of")
        await user.sees("Haru discarded 5p; advised: ")
        await user.press("t")
        await user.until(
            lambda: user.pane.sandbox and user.pane.tab.prompt and not user.pane.tab.review
        )
        await user.until(
            lambda: (
                user.pane.model.server.endswith(str(user.pane.sandbox.address))
                and user.pane.tab.prompt
            )
        )
        await user.run("riichi Rd")
        await user.until(lambda: user.pane.model.table.seats[0].riichi)
        await user.press("R")
        await user.sees("Mistake 1 of")
        # Closing a review stops its judging, and coming back must finish that.
        user.pane.tab.review.judged = 0
        await user.press("escape")
        await user.press("R")
        await user.until(lambda: user.pane.tab.review and user.pane.tab.review.judged)
        original = user.pane.tab.review
        await user.press("escape")
        await user.run("end")
        await user.sees("End this game now?")
        await user.press("y")
        await user.until(lambda: user.pane.model.record.final)
        await user.press("R")
        tried = await user.until(lambda: user.pane.tab.review)
        assert tried.log.hands[0].last.seats[0].river[0].tile == "C"
        await user.press("escape")
        await user.run("review back")
        await user.until(lambda: user.pane.tab.review is original)


async def test_a_game_is_kept_for_review_however_soon_the_next_begins(monkeypatch):
    async def never_returning(loop, play=game_loop.GameLoop.play):
        await play(loop)
        await asyncio.Event().wait()

    monkeypatch.setattr(game_loop.GameLoop, "play", never_returning)
    async with dealt(wall({0: READY}, "7z")) as (user, game):
        await turn(user)
        game.end()
        await user.sees("R reviews it")
        await user.press("n")
        await user.sees("game 2")
        await user.press("R")
        assert (await user.until(lambda: user.pane.tab.review)).name == "game 1"


async def test_a_drill_deals_the_worst_position_and_shows_the_answer_with_its_reason(tmp_path):
    game = arranged({1: "19m 19p 19s 1235677z"}, "8m 7m 4z 8m 7m")
    for seat, tile in enumerate(("8m", "7m", "4z", "8m")):
        discard(game, seat, tile)
    export.save(game.log(), tmp_path / "game.jsonl")
    async with tab("--seed", 1) as user:
        await user.run(f"drill {tmp_path}")
        await user.sees("Add --player and one of A, B, C, D")
        await user.run(f"drill {tmp_path} --player B")
        await user.sees("C gives North. Your move: ‹ ron ›")
        assert "32,000" not in user.text()
        await user.press("right", "enter")
        await user.sees("It lets a ron worth 32,000 go")
        await user.press("enter")
        await user.sees("You got 0 of 1 right")


async def test_three_sit_at_the_table_and_a_north_is_set_aside():
    async with tab("--seed", 1, "--players", 3) as user:
        await user.sees("54 left")
        while not (
            await user.until(lambda: user.pane.tab.result or user.pane.tab.prompt)
            and user.pane.tab.moves("nukidora")
        ):
            await user.press("enter")
        await user.press("K")
        await user.until(lambda: user.pane.model.table.seats[0].norths == 1)
        await user.sees("N1")


class Proxy:
    """A sandbox behind a proxy that may block sockets, or fail the next few requests."""

    def __init__(self, *walls, sockets=True):
        self.lobby, self.sockets, self.failures = Lobby(1, walls), sockets, 0
        self._app = self.lobby.app()

    async def __call__(self, scope, receive, send):
        if scope["type"] == "websocket" and not self.sockets:
            await send({"type": "websocket.close"})
        elif scope["type"] == "http" and self.failures:
            self.failures -= 1
            await PlainTextResponse("<html>", 502)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


async def test_with_no_socket_one_game_is_played_by_polling():
    proxy = Proxy(wall({0: JUNK, 1: READY}, "7z 4p"), sockets=False)
    async with served(proxy) as url, tab("--mahjong", url, "--names", "Ann,Bo") as user:
        await turn(user)
        await user.sees("polling")
        await user.press("enter")
        await user.sees("TSUMO  Bo")
    assert list(proxy.lobby.games) == [1]


async def test_a_joined_game_and_the_autopilot_outlast_bad_gateways():
    proxy = Proxy(wall({0: JUNK}, "7z"))
    async with served(proxy) as url, tab("--mahjong", url) as user:
        await turn(user)
        await user.run("join 1 0")
        proxy.failures, loop = 1, user.pane.tab.loop
        await user.press("ctrl+r")
        await user.until(lambda: not proxy.failures and user.pane.tab.loop not in (None, loop))
        await turn(user)
        proxy.failures = 4
        await user.press("A")
        await user.until(lambda: proxy.lobby.games[1].record.table.seats[1].river)
    assert list(proxy.lobby.games) == [1]


def test_the_console_does_not_load_numpy():
    code = "import sys, console.mahjong.pane; exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-P", "-c", code]) == 0
