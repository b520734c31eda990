import asyncio
import contextlib
import shlex
import sys

import pytest

from console.zappy import rules
from console.zappy.client import ZappyClient
from console.zappy.sandbox.game import Game
from console.zappy.tab import team_commands
from tests.peers import serve
from tests.support import console
from tests.zappy.servers import SpecOnly, answering, netcat, running


@contextlib.asynccontextmanager
async def playing(*arguments, speed=1000, size=(80, 24), hunger=False):
    async with console("--seed", 1, *arguments, size=size) as person:
        await person.until(lambda: person.pane.tab.player and person.pane.tab.player.map.tiles)
        await person.sees("˙")  # The map is drawn, and takes the mouse.
        if not arguments:
            person.pane.tab.held.frequency = speed
        if not (arguments or hunger):  # At this speed, a second's stall would starve the player.
            async with netcat(person.pane.tab.held.address, "GRAPHIC") as viewer:
                viewer.say("sandbox hunger off")
                await viewer.hear_until("smg")
        yield person


async def does(person, *keys):
    """Presses each key, and waits until the player has done it and looked round."""
    pane = person.pane
    for key in keys:
        await person.press(key)
        await person.until(lambda: settled(pane))


def settled(pane):
    seat = pane.tab.held.members[pane.tab.link]
    player = seat.client.player
    resting = player.conversation.idle and player.map.looked is not None
    return player.over or (resting and not (seat.task or seat.client.unanswered))


def sent(person):
    frames = person.shared.journal.frames()
    return [frame.text for frame in frames if frame.dir == "tx" and "routine" not in frame.meta]


@pytest.mark.parametrize("size", [(80, 24), (140, 42)])
async def test_a_newcomer_reaches_level_2_by_following_the_hints(size):
    # Slowly at first: at speed, a busy machine's delays give the residents time to take the stone.
    async with playing(size=size, speed=40) as person:
        await person.sees("Goal: level 8. Arrows walk. Find a linemate")
        await does(person, "up", "down", "space")
        assert person.pane.tab.player.stock[1] == 1
        await does(person, "right")
        await person.sees("You have what level 2 needs: i starts the ritual.")
        await person.press("i")
        await person.until(lambda: "Incantation" in sent(person))
        person.pane.tab.held.frequency = 1000
        await person.sees("Reached level 2.")
        await person.sees("For level 3")


async def test_a_call_summons_the_team_and_says_why_no_ritual_followed():
    """That team-mates come is tested in game time, with the autopilot."""
    heard = []
    replies = {"Look": ["[player linemate,,,]"], "Incantation": ["Current level: 2"]}
    async with answering(replies, heard) as address, playing("--zappy", address) as person:
        await does(person, "I", "c")
        assert any("_summon_2_" in line for line in heard)
        await person.sees("No ritual: the team did not come.")


async def test_time_stands_still_until_a_key_lets_it_pass():
    async with playing(hunger=True) as person:
        pane, clock = person.pane, person.pane.tab.player.clock
        await person.press("?", "escape", "l")
        await does(person, "l")
        assert (clock.units, pane.state_word()) == (0, "paused")
        while pane.tab.player.stock[rules.FOOD] == 10:  # A sandbox that lags lets less time pass.
            await person.press(".")
            await person.until(lambda: not clock.running and settled(pane))
        await person.run("speed 1")
        await person.press("p")
        await person.until(lambda: clock.running)
        for key, runs in (("?", False), ("escape", True), ("5", False)):
            await person.press(key)
            await person.until(lambda runs=runs: clock.running == runs)


async def test_the_cursor_and_a_click_walk_by_the_cheapest_path():
    async with playing() as person:
        known = person.pane.tab.player.map
        await person.pilot.hover(offset=(32, 10))
        await person.sees("Tile 1,9")
        await person.press("g", "up")
        await person.sees("Tile 0,9")
        await person.sees("1\xa0food, 1\xa0linemate")
        await person.press("left", "left")
        await does(person, "enter")
        assert sent(person)[1:] == ["Forward", "Left", "Forward", "Forward"]
        await person.click(2, 2)
        await person.until(lambda: known.place == (5, 5))


async def test_take_set_fork_hatch_eject_and_switching_players():
    async with playing() as person:
        first = person.pane.tab.player
        await person.press("t")
        await person.sees("×2")
        await does(person, "down", "enter")
        await person.until(lambda: first.stock[1])
        await person.press("s")
        await person.sees("Set down")
        await person.press("down", "enter")
        await person.until(lambda: not first.stock[1])
        await does(person, "e", "k")
        await person.sees("Your egg is laid")
        await person.press("h")
        await person.until(lambda: person.pane.tab.player is not first)
        await person.sees("2:L1")
        await person.press("tab")
        assert person.pane.tab.player is first
        assert sent(person)[1:5] == ["Take linemate", "Set linemate", "Eject", "Fork"]


async def test_the_autopilot_shows_its_goal_and_gives_the_player_back():
    async with playing(speed=1) as person:
        await person.press("a")
        await person.sees("Ritual for level 2: it takes")
        await person.run("speed 1000")
        await person.press("a")
        await person.until(lambda: person.pane.state_word() == "paused")
        assert not person.pane.tab.player.steering.driver
        await person.press("o")
        await person.sees("Nominal")


async def test_autoplay_wins_and_starts_the_next_game(monkeypatch):
    monkeypatch.setattr(team_commands, "_ENDING_SECONDS", 0)
    async with playing() as person:
        first = person.pane.tab.player
        await person.run("autoplay")
        await person.until(lambda: first.over, timeout=180)
        await person.until(lambda: person.pane.tab.player not in (None, first))
        await person.until(
            lambda: person.pane.tab.player and person.pane.tab.player.steering.driver
        )


async def test_a_rewound_frame_turns_to_its_player_or_its_spectator():
    async with playing() as person:
        pane = person.pane
        await person.press("n")
        await person.sees("2:L1")
        await person.press("v")
        await person.sees("Teams")
        first = {frame.link: frame for frame in person.shared.journal.frames()}
        pane.attend_to(first["zappy-1"])
        assert (pane.tab.page, pane.tab.link) == ("play", "zappy-1")
        pane.attend_to(first["zappy-watch-1"])
        assert pane.tab.page == "watch"
        await person.press("v")
        assert (pane.tab.page, pane.tab.link) == ("play", "zappy-1")


async def test_escape_cancels_what_is_not_yet_sent(monkeypatch):
    monkeypatch.setattr(ZappyClient, "_restart_watchdog", lambda client: None)
    heard = []
    async with (
        answering({"Forward": [], "Look": ["[player,,,]"]}, heard) as address,
        playing("--zappy", address) as person,
    ):
        await person.until(lambda: settled(person.pane))
        await person.press(*["up"] * 13)
        await person.sees("10/10 +3 held")
        await person.press("escape")
        await person.sees("Cancelled what was not yet sent.")
        assert person.pane.tab.member().client.unanswered == ["Forward"] * 10


@pytest.fixture
def no_hunger(monkeypatch):
    """On a server in real time, a slow machine would starve the player."""
    monkeypatch.setattr(Game, "eat", lambda game, player: None)


async def test_a_fast_server_is_named_and_the_assist_keeps_the_player_fed(no_hunger):
    async with running(frequency=1000) as server, playing("--zappy", server.address) as person:
        await person.sees("Fast server: 10 food last")
        (body,) = server.game.players.values()
        body.stock[rules.FOOD] = 3
        await person.press("u", "l")
        await person.until(lambda: body.stock[rules.FOOD] >= 8)


async def test_hunger_is_warned_of_and_a_new_player_takes_a_slot_only_on_a_yes(no_hunger):
    async with running(frequency=100) as server, playing("--zappy", server.address) as person:
        (body,) = server.game.players.values()
        body.stock[rules.FOOD] = 1
        await person.press("l")
        await person.sees("You are starving!")
        body.send("dead")
        body.hang_up()
        await person.sees("You starved.")
        await person.press("n")
        await person.sees("takes one of the team's slots")
        assert len(server.game.eggs["red"]) == 5
        await person.press("y")
        await person.until(lambda: person.pane.tab.player.alive)


async def test_a_lost_server_is_not_joined_again_unasked(no_hunger):
    async with running() as server, playing("--zappy", server.address) as person:
        next(iter(server.connections)).hang_up()
        await person.sees("takes a slot")
        assert (person.pane.phase, len(server.game.eggs["red"])) == ("offline", 5)


async def test_a_refused_broadcast_with_spaces_is_offered_with_underscores():
    heard = []
    async with (
        answering({"Broadcast a b": ["ko"], "Look": ["[player,,,]"]}, heard) as address,
        playing("--zappy", address) as person,
    ):
        await person.run("broadcast a b")
        await person.sees("takes no spaces")
        await person.press("y")
        await person.until(lambda: "Broadcast a_b" in heard)


async def test_on_a_spec_only_server_a_broadcast_is_shown_as_text_and_can_be_followed():
    async with (
        serve(SpecOnly()) as address,
        playing("--zappy", address) as person,
        netcat(address, "red") as mate,
    ):
        mate.say("Broadcast [/]hi", "Eject")
        await person.sees("From ahead: [/]hi")
        await person.sees("Pushed from behind.")
        await does(person, "m")
        assert sent(person)[1:] == ["Forward"]


async def test_a_nonsense_size_and_an_odd_look_are_the_servers_fault_and_play_goes_on():
    async with (
        answering({"Look": ["[player,food,,,]"]}, seat=("0", "-4 0")) as address,
        playing("--zappy", address, size=(140, 42)) as person,
    ):
        await person.sees("Server: a nonsense map size")
        await person.sees("Server: Look has 5 tiles")
        await does(person, "up")
        assert person.pane.tab.player.map.place == (0, 99)


async def test_watching_follows_a_player_changes_the_speed_and_names_the_winner():
    async with (
        running(side=60, frequency=1) as server,
        netcat(server.address, "blue"),
        console("--zappy", server.address, "--team", "GRAPHIC") as person,
    ):
        await person.sees("b blue   levels 1")
        await person.sees("each square is 3x3 tiles")
        await person.press("tab", "z", "+")
        await person.sees("#0 blue")
        await person.sees("f=2")
        assert server.frequency == 2
        server.game.report("seg blue")
        await person.sees("Team blue wins.")


async def test_the_check_shows_its_progress_and_stops_on_escape():
    async with playing() as person:
        await person.press("C")
        await person.sees("✓ handshake")
        await person.press("escape")
        await person.sees("Stopped")
        await person.sees("A ← WELCOME")
        await person.press("escape")
        await person.sees("For level 2")


async def test_the_tap_shows_the_game_as_each_ai_knows_it_and_flags_its_mistakes(no_hunger):
    async with (
        running(frequency=50) as server,
        console("tap", "zappy", "--listen", 0, "--to", server.address) as person,
    ):
        await person.until(lambda: person.shared.tap.address.port)
        address = person.shared.tap.address
        async with netcat(address, "red") as first, netcat(address, "blue") as second:
            await first.hear_until("10 10")
            await second.hear_until("10 10")
            second.say("Dance")
            await person.press("1")
            await person.sees("Level 1 · red")
            await person.press("tab")
            await person.sees("Client: unknown command")
            first.say(*(f"Broadcast {n}" + "x" * 150 for n in range(2)))
            await person.sees("1xxx")
            assert "Client: unknown command" in person.text()
            await person.press("e", "up")
            assert not {"Eject", "Forward"} & set(sent(person))


async def test_the_tap_sets_the_truth_beside_a_belief_explains_a_death_and_rewinds(no_hunger):
    async with (
        running(empty=True, respawn=False) as server,
        console("tap", "zappy", "--listen", 0, "--to", server.address, "--graphic") as person,
    ):
        await person.until(lambda: person.shared.tap.address.port)
        async with netcat(person.shared.tap.address, "red") as ai:
            await ai.hear_until("10 10")
            await ai.ask("Look")
            (body,) = server.game.players.values()
            server.arrange(f"tile {body.place[0]} {body.place[1]} sibur 2")
            await person.sees("≠ 2\xa0sibur")
            await ai.ask("Incantation")
            await ai.ask("Forward")
            await person.press("x")
            await person.sees("The tile held 2 sibur, 1 linemate short; it believed")
            await person.press("enter")
            await person.until(lambda: person.pane.tab.player.last_refused == "Incantation")
            assert person.pane.tab.player.map.place == (0, 0)


async def test_a_scenario_is_arranged_paused_and_stepped_from_the_tab(tmp_path):
    (file := tmp_path / "s.toml").write_text(
        "version = 1\nempty = true\nrespawn = false\nhunger = false\nstart = 'paused'"
    )
    async with console("--scenario", file) as person:
        await person.sees("Paused, at 127.0.0.1:")
        async with netcat(person.pane.tab.held.address, "GRAPHIC") as other:
            await other.hear_until("msz")
            other.say("sandbox run")
            await other.hear_until("smg sandbox: running")
        await person.sees("Connect your AI or viewer to 127.0.0.1:")
        await person.press("P")
        await person.until(lambda: person.pane.tab.held.stopped)
        async with netcat(person.pane.tab.held.address, "red") as ai:
            await ai.hear_until("10 10")
            await person.run("arrange place 0 0 0")
            await person.sees("#0 stands at 0,0.")
            await person.press("g", "e", *"food", "space", "2", "enter")
            await person.sees("Tile 0,0 holds 2 food.")
            look = asyncio.create_task(ai.ask("Look"))
            while not look.done():
                await person.press("N")
            assert look.result().startswith("[ player food food,")


async def test_a_race_is_watched_in_the_tab():
    async with console(
        "--race", "autopilot", "--race", "b=autopilot", "--race-players", 1
    ) as person:
        await person.sees("a autopilot levels")
        await person.sees("b b      levels")


async def test_a_race_says_which_ai_never_joined():
    absent = f"mine={shlex.join([sys.executable, '-ISc', 'raise SystemExit(84)'])}"
    async with console("--race", absent, "--race-players", 1) as person:
        await person.sees("mine never joined: it exited with status 84")
