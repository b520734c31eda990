"""The sandbox's rules, in game time."""

import random

import pytest

from console.zappy import protocol, rules
from console.zappy.geometry import EAST, NORTH, Torus
from console.zappy.sandbox import spectator_queries
from console.zappy.sandbox.game import Game
from tests.zappy.noise import noise


class Table:
    """A bare 10x10 board on which nothing grows."""

    def __init__(self):
        self.game = Game(Torus(10, 10), ["red", "blue"], 8, random.Random(1))
        self.game.board.top_up = list
        for square in self.game.board.squares.values():
            square.stock[:] = rules.NOTHING
        self.told, self.reports = {}, []
        self.game.spectators.append(self.reports.append)

    def seat(self, place=(0, 0), facing=NORTH, team="red", level=1):
        lines = []
        player = self.game.join(team, lines.append, lambda: lines.append("(closed)"))
        self.game.board.move(player, self.game.board.torus.offset(player.place, place))
        player.facing, player.level = facing, level
        lines.clear()
        self.told[player] = lines
        return player

    def lay(self, place, stock):
        for resource, count in enumerate(stock):
            self.game.board.add(place, resource, count)

    def run(self, player, *commands, units=None):
        for command in commands:
            self.game.submit(player, command)
        self.game.advance(self.game.now + (units or sum(map(self.game.cost, commands))))
        return self.heard(player)

    def heard(self, player):
        lines = self.told[player][:]
        self.told[player].clear()
        return lines


@pytest.fixture
def table():
    return Table()


def test_each_command_is_answered_when_its_cost_has_passed(table):
    player = table.seat()
    steps = "Forward", "Left", "Right", "Look", "Eject", "Take food", "Set food", "Broadcast x"
    for command, cost in {**dict.fromkeys(steps, 7), "Inventory": 1, "Fork": 42}.items():
        assert not table.run(player, command, units=cost - 0.5)
        assert len(table.run(player, units=0.5)) == 1


def test_look_wraps_and_lists_one_word_a_unit(table):
    player = table.seat((9, 0), EAST)
    table.lay((0, 9), (2, 0, 0, 0, 0, 0, 1))
    table.seat((0, 1))
    assert table.run(player, "Look") == ["[ player, food food thystame,, player ]"]


def test_a_player_starves_after_1260_units(table):
    player = table.seat()
    assert table.run(player, units=1259) == []
    assert table.run(player, units=1) == ["dead", "(closed)"]
    assert f"pdi #{player.id}" in table.reports


def test_the_map_is_topped_up_every_twenty_units():
    game = Game(Torus(10, 10), ["red"], 1, random.Random(1))
    squares = game.board.squares
    assert rules.total(s.stock for s in squares.values()) == (50, 30, 15, 10, 10, 8, 5)
    for place, square in squares.items():
        game.board.add(place, 0, -square.stock[0])
    for until, food in ((19, 0), (20, 50)):
        game.advance(until)
        assert sum(square.stock[0] for square in squares.values()) == food


def test_sound_takes_the_shortest_way_round_to_every_team(table):
    speaker = table.seat((9, 0))
    listeners = [table.seat((0, 0)), table.seat((0, 0), EAST, "blue"), table.seat((9, 0))]
    assert table.run(speaker, "Broadcast a, b") == ["ok"]
    assert [table.heard(each) for each in listeners] == [[f"message {k}, a, b"] for k in (3, 5, 0)]


def test_eject_pushes_players_and_destroys_eggs(table):
    pusher, victim = table.seat(facing=EAST), table.seat()
    assert table.run(pusher, "Fork", "Connect_nbr", "Eject", "Connect_nbr") == [
        "ok",
        "7",
        "ok",
        "6",
    ]
    assert (table.heard(victim), victim.place) == (["eject: 3"], (1, 0))
    assert table.run(pusher, "Eject") == ["ko"]


def test_a_newcomer_hatches_on_the_egg_and_leaving_frees_no_slot(table):
    *others, parent = [table.seat((4, 4)) for _ in range(8)]
    table.game.leave(others[0])
    assert table.game.join("red", print, print) is None
    table.run(parent, "Fork")
    assert table.game.join("red", print, print).place == (4, 4)


def test_the_eleventh_command_is_dropped(table):
    assert table.run(table.seat(), *["Left"] * 15) == ["ok"] * 10


# The subject's table: level, players, then linemate to thystame.
ELEVATIONS = [
    (1, 1, "100000"),
    (2, 2, "111000"),
    (3, 2, "201020"),
    (4, 4, "112010"),
    (5, 4, "121300"),
    (6, 6, "123010"),
    (7, 6, "222221"),
]


@pytest.mark.parametrize(("level", "players", "digits"), ELEVATIONS)
def test_a_ritual_takes_its_players_and_every_stone(table, level, players, digits):
    stones, caster = (0, *map(int, digits)), table.seat(level=level)
    table.lay((0, 0), stones)
    for _ in range(players - 1):
        assert table.run(caster, "Incantation", units=1) == ["ko"]
        table.seat(level=level)
    table.lay((0, 0), [-count for count in stones])
    for name in set(rules.spelled(stones)):
        table.lay((0, 0), short := rules.changed(stones, rules.RESOURCES.index(name), -1))
        assert table.run(caster, "Incantation", units=1) == ["ko"]
        table.lay((0, 0), [-count for count in short])
    table.lay((0, 0), stones)
    lines = table.run(caster, "Incantation")
    assert lines[:2] == ["Elevation underway", f"Current level: {level + 1}"]
    assert not any(table.game.board.squares[0, 0].stock)


def test_a_bystander_of_any_team_is_frozen_and_rises_and_another_level_does_not(table):
    caster, rival, elder = table.seat(), table.seat(team="blue"), table.seat(level=2)
    table.lay((0, 0), rules.RITUAL_STONES[1])
    table.run(rival, "Fork", units=10)
    table.run(caster, "Incantation", units=331)
    assert table.heard(rival) == ["Elevation underway", "Current level: 2"]
    assert table.run(rival, units=1) == ["ok"]
    assert (table.heard(elder), elder.level) == ([], 2)


def test_a_ritual_that_loses_a_player_fails_and_keeps_its_stones(table):
    caster, mate = table.seat(level=2), table.seat(level=2)
    table.lay((0, 0), rules.RITUAL_STONES[2])
    table.run(caster, "Incantation", units=100)
    table.game.leave(mate)
    assert table.run(caster, units=200) == ["ko"]
    assert tuple(table.game.board.squares[0, 0].stock) == rules.RITUAL_STONES[2]
    assert table.reports.count("pie 0 0 0") == 1


def test_a_second_incantation_during_a_ritual_gets_an_answer(table):
    caster, mate = table.seat(), table.seat()
    table.lay((0, 0), rules.RITUAL_STONES[1])
    table.run(caster, "Incantation", "Incantation", units=10)
    table.run(mate, "Incantation", units=1)
    assert table.run(mate, units=300) == table.heard(caster) == ["Current level: 2", "ko"]


def test_six_at_level_eight_win(table):
    caster, *_ = [table.seat(level=7) for _ in range(6)]
    table.lay((0, 0), rules.RITUAL_STONES[7])
    assert table.run(caster, "Incantation")[-2:] == ["Current level: 8", "(closed)"]
    assert table.reports[-1] == "seg red"


def test_five_of_a_team_and_a_rival_at_level_eight_win_nothing(table):
    caster, *_ = [table.seat(level=7, team=team) for team in ["red"] * 5 + ["blue"]]
    table.lay((0, 0), rules.RITUAL_STONES[7])
    assert table.run(caster, "Incantation")[-1] == "Current level: 8"
    assert table.game.winner is None


def test_a_player_who_is_pushed_out_of_a_ritual_does_not_rise(table):
    caster, pusher = table.seat(), table.seat(level=2)
    table.lay((0, 0), rules.RITUAL_STONES[1])
    table.run(caster, "Incantation", units=10)
    table.run(pusher, "Eject")
    assert table.run(caster, units=300) == ["eject: 5", "ko"]


def test_a_resident_takes_no_stone_from_under_a_person(table):
    resident, _ = table.seat(), table.seat()
    resident.resident = True
    table.lay((0, 0), (1, 1, 0, 0, 0, 0, 0))
    assert table.run(resident, "Take linemate", "Take food") == ["ko", "ok"]


def test_a_spectators_queries(table):
    player = table.seat((2, 3), EAST)
    answers = {
        "ppo #0": "ppo #0 2 3 2",
        "plv 0": "plv #0 1",
        "pin #0": "pin #0 2 3 10 0 0 0 0 0 0",
        "bct 9 9": "bct 9 9 0 0 0 0 0 0 0",
        "bct 99 99": "sbp",
        "ppo #5": "sbp",
        "ppo x": "sbp",
        "hello": "suc",
    }
    assert player.id == 0
    assert {
        query: spectator_queries.answer(table.game, query, 100)[0] for query in answers
    } == answers


@pytest.mark.parametrize("seed", range(5))
def test_whatever_players_send_every_command_gets_one_answer(seed):
    rng = random.Random(seed)
    game = Game(Torus(2, 2), ["red"], 4, rng)
    told = [[] for _ in range(4)]
    players = [game.join("red", lines.append, list) for lines in told]
    for player in players:
        player.stock[:] = [10**6] * 7
    sensible = ["Incantation", "Eject", "Forward", *(f"Set {name}" for name in rules.RESOURCES)]
    for data in noise(rng, 1500):
        player = rng.choice(players)
        if len(player.queue) < 9:
            command = rng.choice([data.decode("utf-8", "replace"), rng.choice(sensible)])
            game.submit(player, command)
            game.submit(player, "Connect_nbr")
            told[player.id].append("asked" if command != "Connect_nbr" else "asked twice")
        game.advance(game.now + rng.randrange(30))
    game.advance(game.now + 10_000)
    for lines in told:
        counts = sum(isinstance(protocol.parse(line), protocol.Number) for line in lines[1:])
        assert counts == lines.count("asked") + 2 * lines.count("asked twice")
    assert max(player.level for player in players) > 1
    assert all(min(square.stock) >= 0 for square in game.board.squares.values())
