import random
import shlex
from collections import deque

import msgspec
import pytest

from console.errors import UsageError
from console.wire.frame import Frame
from console.zappy import protocol
from console.zappy.autopilot.messages import STATES, Signal, read_signal, team_tag
from console.zappy.describe import describe, reproduce
from console.zappy.geometry import HEADINGS, NORTH, Torus, cone, direction_of, offset_of
from console.zappy.protocol import Ejected, Level, Message, Number, Sight, Size, Unknown
from console.zappy.rules import COSTS
from console.zappy.spectator.protocol import Report, parse_report
from tests.zappy.noise import noise


@pytest.mark.parametrize(
    "line",
    [
        "[player food,,linemate linemate,]",
        "[ player food,, linemate linemate, ]",
        "[ player food,, linemate linemate,]",
        "[ player food, , linemate linemate,  ]\r",
    ],
)
def test_look_reads_the_same_in_every_dialect(line):
    assert protocol.parse(line) == Sight([["player", "food"], [], ["linemate", "linemate"], []])


@pytest.mark.parametrize("line", ["[food 9, sibur 2]", "[ food 9, sibur 2 ]", "[sibur 2,food 9]"])
def test_inventory_reads_the_same_in_every_dialect(line):
    assert protocol.parse(line).stock == (9, 0, 0, 2, 0, 0, 0)


@pytest.mark.parametrize(
    ("line", "event"),
    [
        ("message 0, x", Message(0, "x")),
        ("message 3, a, b,c", Message(3, "a, b,c")),
        ("message 8, ok", Message(8, "ok")),
        ("message 1, [food 1]", Message(1, "[food 1]")),
        ("message 1,x", Message(1, "x")),
        ("eject: 7", Ejected(7)),
        ("eject 7", Ejected(7)),
        ("Current level: 2", Level(2)),
        ("0", Number(0)),
        ("10 20", Size(10, 20)),
        ("okay", Unknown("okay")),
        ("9" * 5000, Unknown("9" * 5000)),
    ],
    ids=lambda value: str(value)[:24],
)
def test_lines(line, event):
    assert protocol.parse(line) == event


@pytest.mark.parametrize("line", ["Broadcast a\nFork", "Broadcast a\rFork", "x" * 1025, "é" * 513])
def test_a_line_break_or_an_endless_command_is_refused(line):
    with pytest.raises(UsageError):
        protocol.encode(line)


def test_the_twelve_commands_are_well_formed_and_near_misses_are_not():
    arguments = {"Take": " food", "Set": " sibur", "Broadcast": " a b"}
    assert len(COSTS) == 12
    assert not any(protocol.mistake_in(verb + arguments.get(verb, "")) for verb in COSTS)
    assert all(map(protocol.mistake_in, ["look", "Take", "Take rock", "Left 2", "Broadcast", ""]))


@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("pnw #3 1 2 4 1 red team", Report("pnw", (3, 1, 2, 4, 1), "red team")),
        ("pnw 3 1 2 4 1 red", Report("pnw", (3, 1, 2, 4, 1), "red")),
        ("ppo 0 3 1 1 1 red", Report("ppo", (0, 3, 1, 1, 1))),
        ("enw #4 #-1 8 2", Report("enw", (4, -1, 8, 2))),
        ("pie 2 8 Current level: 2", Report("pie", (2, 8), "Current level: 2")),
        ("ppo #0 3", None),
    ],
)
def test_spectator_lines(line, report):
    assert parse_report(line) == report


def test_a_signal_is_one_word_that_reads_back():
    rng = random.Random(1)
    for _ in range(200):
        stocks = [tuple(rng.randrange(10) for _ in range(7)) for _ in range(rng.randint(1, 6))]
        shares = tuple((f"{rng.getrandbits(16):04x}", stock) for stock in stocks[1:])
        state = rng.choice(STATES)
        signal = Signal(team_tag("é x"), "00ff", rng.randrange(10**6), state, 3, stocks[0], shares)
        if state == "meet":
            signal = signal._replace(
                shares=(("00ff", stocks[0]),), place=(4, 59), meeting=(0, 7, 8)
            )
        assert " " not in signal.word
        assert read_signal(signal.word) == signal


def test_any_line_can_be_described():
    for data in noise(random.Random(1), 3000):
        for direction in ("tx", "rx"):
            description = describe(Frame(0, "zappy", "zappy-1", direction, data), None)
            assert msgspec.json.encode([description.summary, description.value])


@pytest.mark.usefixtures("posix_shell")
def test_a_reproduced_command_is_one_shell_word():
    line = "Broadcast it's $(x) `y`"
    forms = reproduce(Frame(0, "zappy", "zappy-1", "tx", line.encode()), "127.0.0.1:4242")
    assert all(line in shlex.split(form) for form in forms.values())


def test_sight_and_sound_are_numbered_as_on_the_reference_server():
    assert cone(1, NORTH) == ((0, 0), (-1, -1), (0, -1), (1, -1))
    assert cone(1, 1) == ((0, 0), (1, -1), (1, 0), (1, 1))
    assert [direction_of((-x, -y), NORTH) for x, y in HEADINGS] == [5, 3, 1, 7]
    for facing in range(4):
        assert [direction_of(offset_of(k, facing), facing) for k in range(9)] == list(range(9))


def test_a_route_arrives_and_no_other_is_shorter():
    rng = random.Random(1)

    def after(pose, command):
        place, facing = pose
        if command == "Forward":
            return torus.shift(place, HEADINGS[facing]), facing
        return place, (facing + (1 if command == "Right" else -1)) % 4

    for _ in range(30):
        torus = Torus(rng.randint(1, 11), rng.randint(1, 11))
        start = (rng.randrange(torus.width), rng.randrange(torus.height)), rng.randrange(4)
        costs, edge = {start: 0}, deque([start])
        while edge:
            pose = edge.popleft()
            for onward in (after(pose, command) for command in ("Forward", "Left", "Right")):
                if onward not in costs:
                    costs[onward] = costs[pose] + 1
                    edge.append(onward)
        for target in {place for place, _ in costs}:
            pose, route = start, torus.route(*start, target)
            for command in route:
                pose = after(pose, command)
            assert pose[0] == target
            assert len(route) == min(costs[target, facing] for facing in range(4))
