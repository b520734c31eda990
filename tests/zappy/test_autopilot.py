import asyncio
import contextlib
import random
import statistics

import pytest

from console.errors import LinkError
from console.zappy import rules
from console.zappy.autopilot import plans
from console.zappy.autopilot.pilot import Pilot
from console.zappy.autopilot.runner import MANUAL, drive
from console.zappy.autopilot.shared_frame import SharedFrame
from console.zappy.autopilot.team import Team
from console.zappy.autopilot.team_state import TeamState
from console.zappy.client import ZappyClient
from console.zappy.geometry import Torus, direction_of
from console.zappy.player.log import Heard
from console.zappy.player.state import Player
from console.zappy.sandbox.board import Birth
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.residents import Resident, populate
from console.zappy.sandbox.scenario import Hatch
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.rivals import rival
from tests.zappy.servers import running


def played(seed, side=10, teams=("red",)):
    game = Game(Torus(side, side), teams, 6, random.Random(seed))
    said = []
    game.spectators.append(lambda line: line.startswith("pbc") and said.append(line))
    residents = [Resident(game, team) for team in teams for _ in range(6)]
    game.advance(10_000)
    assert all(len(line.split()) == 3 for line in said), "a broadcast is one word"
    assert not any(
        resident.player.diagnostics.mistakes for resident in residents if len(teams) == 1
    )
    return game


def test_six_players_win_in_a_median_of_3000_units():
    games = [played(seed) for seed in range(5)]
    assert {game.winner for game in games} == {"red"}
    assert statistics.median(game.now for game in games) <= 3000


def test_two_who_hatch_together_part():
    game = Game(Torus(10, 10), ("red",), 6, random.Random(1))
    for _ in range(2):
        game.lay_egg("red", (0, 0), birth=Birth(0))
    pair = [Resident(game, "red").body for _ in range(2)]
    game.advance(500)
    assert [body.level for body in pair] == [2, 2]


@pytest.mark.parametrize(
    ("level", "failed", "attacked"), [(1, 1, False), (1, 2, True), (2, 1, True)]
)
def test_only_one_lost_first_ritual_is_no_sign_of_rivals(level, failed, attacked):
    team_state = TeamState(Player(level=level, rituals_failed=failed), "abcd")
    team_state.listen()
    assert team_state.attacked == attacked


def test_it_wins_on_a_large_map_and_beside_a_rival():
    assert played(1, side=30).winner == "red"
    assert played(1, teams=("red", "blue")).winner


async def team_plays(server, size=6, on_change=lambda client: None, seed=1):
    team = Team(lambda: ZappyClient(server.address, "red"), size, random.Random(seed), on_change)
    await team.play()
    return team


@pytest.mark.parametrize(
    "fault", [broken.several(broken.WARNS["broadcast-echo"], broken.AS_THE_SPEC_SAYS)]
)
@hurried
async def test_a_team_forks_for_its_slots_and_wins_over_sockets(fault, monkeypatch):
    fault(monkeypatch)
    async with running(slots=1) as server:
        team = await team_plays(server)
        assert (team.won, server.game.winner) == (True, "red")
        assert [client.player.level for client in team.pilots] == [8] * 6


async def plays_until(team, reached):
    playing = asyncio.create_task(team.play())
    while not (reached() or playing.done()):
        await asyncio.sleep(1)
    assert reached()
    playing.cancel()


@hurried
async def test_a_team_makes_up_for_a_lost_player():
    at_level_6 = [Hatch("red", 0, 0, level=6, stock={"food": 99})] * 6
    async with running(hatch=at_level_6) as server:
        team = Team(lambda: ZappyClient(server.address, "red"), 6, random.Random(1))

        async def lose_one():
            await asyncio.sleep(0.5)
            for body in server.game.players.values():
                body.send("Current level: 6")
            body.hang_up()

        await asyncio.gather(lose_one(), plays_until(team, lambda: len(team.pilots) >= 10))
        # It takes four to reach level 6, and they must start together to rise together.
        assert max(client.player.level for client in list(team.pilots)[6:]) == 1


@pytest.mark.parametrize(("level", "starts"), [(6, False), (7, True)])
def test_only_the_last_ritual_may_leave_its_players_starving(level, starts):
    player = Player()
    player.level, player.stock = level, plans.only(rules.FOOD, 4)
    assert (Pilot(player, random.Random(1))._obstacle("call", []) is None) == starts


@hurried
async def test_two_programs_of_three_players_win_together():
    async with running() as server:
        teams = await asyncio.gather(*(team_plays(server, 3, seed=seed) for seed in (1, 2)))
        assert [team.won for team in teams] == [True, True]


@hurried
async def test_too_few_players_stop_at_the_level_that_they_can_reach():
    async with running() as server:
        team = await team_plays(server, size=2)
        assert (team.won, team.level, len(team.pilots)) == (False, 4, 2)


@hurried
async def test_one_person_reaches_level_8_by_calling_the_sandboxs_team_mates():
    rng = random.Random(1)
    async with running() as server:
        populate(server.game)
        client = ZappyClient(server.address, "red")
        await client.connect()
        player, pilot = client.player, Pilot(client.player, rng)
        while player.alive:
            if player.food(client.link.journal.now()) < 9:
                plan = plans.fetch(player, rules.FOOD, rng)
            elif player.level > 1:
                plan = pilot.summon()
            else:
                plan = (
                    plans.perform_ritual(player) if player.stock[1] else plans.fetch(player, 1, rng)
                )
            with contextlib.suppress(LinkError):  # The server hangs up on winners.
                await drive(client, plan, MANUAL)
        assert server.game.winner == "red"


def test_a_pilot_ignores_other_teams_echoes_and_replays():
    def team_state(team, name):
        return TeamState(Player(phase="playing", team=team), name)

    def hear(direction, command):
        own.player.received(f"message {direction}, {command.split()[1]}", 0)
        own.listen()

    own, mate, rival = (
        team_state("red", "aaaa"),
        team_state("red", "bbbb"),
        team_state("blue", "cccc"),
    )
    hear(0, own.say("call"))
    hear(1, rival.say("call"))
    assert not own.mates
    hear(3, call := mate.say("call"))
    hear(7, call)
    assert own.caller().heard.direction == 3


@pytest.mark.parametrize("where", ["pilot", "listener"])
@hurried
async def test_a_bug_is_raised_as_itself_and_not_as_a_lost_link(where, monkeypatch):
    def listener(client):
        return where == "listener" and client.player.spent > 50 and 1 / 0

    if where == "pilot":
        monkeypatch.setattr(plans, "forage", lambda *_: 1 / 0)
    async with running() as server:
        with pytest.raises(ZeroDivisionError):
            await team_plays(server, on_change=listener)


@pytest.mark.parametrize(("at_top", "won"), [(5, False), (6, True)])
async def test_a_team_has_won_only_with_six_at_level_8(at_top, won):
    team = Team(None, 6, random.Random(1))
    for index in range(6):
        client = ZappyClient("127.0.0.1", "red")
        client.player.level = 8 if index < at_top else 7
        team.pilots[client] = Pilot(client.player, random.Random(index))
    assert team.won == won


@hurried
async def test_behind_guards_it_rises_beside_two_ejectors_and_a_thief():
    """`tests.bench.zappy_autopilot` plays such games to the win."""
    async with running(seed=3) as server:
        kinds = enumerate(("ejector", "ejector", "thief"))
        rivals = asyncio.gather(*(rival(server.address, kind, "sound", n) for n, kind in kinds))
        team = Team(lambda: ZappyClient(server.address, "red"), 6, random.Random(3))
        await plays_until(team, lambda: team.level > 3)
        assert server.game.now < 5000
        assert len(team.pilots) >= 6 + 4
        # Not always all four: one that is hungry or late is not waited for.
        assert any(
            pilot.player.steering.goal == "Guard the ritual" for pilot in team.pilots.values()
        )
    await rivals


@hurried
async def test_when_nobody_can_rise_it_says_why_and_ends(monkeypatch):
    monkeypatch.setattr("console.zappy.autopilot.team._NO_PROGRESS_UNITS", 100)
    async with running(empty=True, respawn=False) as server:
        team = await team_plays(server)
    assert (team.won, team.stalled) == (False, True)
    assert team.why.startswith("nobody has risen for 5")
    assert "food" in team.why


@pytest.mark.parametrize("seed", range(4))
def test_a_team_mates_frame_is_found_from_its_sound_on_a_map_that_is_not_square(seed):
    rng, true = random.Random(seed), Torus(12, 9)
    frame, origin = SharedFrame(Torus(9, 12)), (rng.randrange(12), rng.randrange(9))

    def tile_of(theirs):  # The team-mate hatched facing the listener's east.
        return true.shift(origin, (-theirs[1], theirs[0]))

    for _ in range(40):
        mine, theirs = ((rng.randint(-30, 30), rng.randint(-30, 30)) for _ in range(2))
        facing = rng.randrange(4)
        direction = direction_of(true.offset(mine, tile_of(theirs)), facing)
        frame.learn(Heard(direction, "", mine, mine, 0, None, (mine, facing)), theirs)
    assert frame.fit.tile((5, -7)) == tile_of((5, -7))
