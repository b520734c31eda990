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
from console.zappy.autopilot.team import Team
from console.zappy.autopilot.team_state import TeamState
from console.zappy.client import ZappyClient
from console.zappy.geometry import Torus
from console.zappy.player import Player
from console.zappy.sandbox.game import Game
from console.zappy.sandbox.residents import Resident, populate
from tests.zappy import broken
from tests.zappy.clock import hurried
from tests.zappy.servers import running


def played(seed, side=10, teams=("red",)):
    game = Game(Torus(side, side), teams, 6, random.Random(seed))
    said = []
    game.spectators.append(lambda line: line.startswith("pbc") and said.append(line))
    residents = [Resident(game, team) for team in teams for _ in range(6)]
    game.advance(10_000)
    assert all(len(line.split()) == 3 for line in said), "a broadcast is one word"
    assert not any(resident.player.mistakes for resident in residents if len(teams) == 1)
    return game


def test_six_players_win_in_under_twice_the_rituals_own_time():
    games = [played(seed) for seed in range(5)]
    assert {game.winner for game in games} == {"red"}
    assert statistics.median(game.now for game in games) < 3700


def test_it_wins_on_a_large_map_and_beside_a_rival():
    assert played(1, side=30).winner == "red"
    assert played(1, teams=("red", "blue")).winner


async def team_plays(server, size=6, on_change=lambda client: None, seed=1):
    team = Team(lambda: ZappyClient(server.address, "red"), size, random.Random(seed), on_change)
    await team.play()
    return team


@pytest.mark.parametrize("fault", [broken.WARNS["broadcast-echo"], broken.AS_THE_SPEC_SAYS])
@hurried
async def test_a_team_forks_for_its_slots_and_wins_over_sockets(fault, monkeypatch):
    fault(monkeypatch)
    async with running(slots=1) as server:
        team = await team_plays(server)
        assert (team.won, server.game.winner) == (True, "red")
        assert [client.player.level for client in team.pilots] == [8] * 6


@hurried
async def test_a_team_makes_up_for_a_lost_player():
    lost = []

    def cut_one_off(client):
        if client.player.level == 3 and not lost:
            lost.append(asyncio.get_running_loop().call_soon(client.close))

    async with running() as server:
        team = await team_plays(server, on_change=cut_one_off)
        assert team.won
        assert len(team.pilots) > 6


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
