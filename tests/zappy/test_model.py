import pickle
import random

import pytest

from console.history.saved_state import from_json
from console.wire.frame import Frame
from console.zappy.geometry import EAST, NORTH, Torus
from console.zappy.model import Model
from console.zappy.rules import FOOD_UNITS
from console.zappy.stored import STORED
from tests.zappy.noise import noise
from tests.zappy.servers import INVENTORY

SEATED = "< WELCOME|> red|< 1|< 10 10"


class Script:
    """Folds lines written as `> sent|< received`, each received one 70 ms after the last."""

    def __init__(self, opening=SEATED):
        self.model, self.frames, self.marks, self.t = Model(), [], [], 0.0
        self(opening)

    def __call__(self, lines):
        first = len(self.frames)
        for line in lines.split("|"):
            self.t += 0.07 * (line[0] == "<")
            direction = "rx" if line[0] == "<" else "tx"
            self.fold(direction, line[2:].encode())
        return self.marks[first:]

    def fold(self, direction, data=b"", **meta):
        self.frames.append(Frame(self.t, "zappy", "tap-1", direction, data, meta, len(self.frames)))
        self.marks.append(self.model.apply(self.frames[-1]))

    def answered(self, lines):
        """For each received line, the command that it answers."""
        marks = zip(lines.split("|"), self(lines), strict=True)
        seqs = [mark and mark.answers for line, mark in marks if line[0] == "<"]
        return [seq and self.frames[seq].text for seq in seqs]

    @property
    def violations(self):
        return [mark.shown for mark in self.marks if mark and mark.violation]

    @property
    def player(self):
        return self.model.players["tap-1"]


@pytest.mark.parametrize(
    ("lines", "answers"),
    [
        ("> Forward|< message 0, x|< message 1, ok|< eject: 3|< ok", [None, None, None, "Forward"]),
        (
            "> Incantation|< Elevation underway|< message 2, ko|< Current level: 2",
            ["Incantation", None, "Incantation"],
        ),
        ("> Forward|< Elevation underway|< ko|< ok", [None, None, "Forward"]),
        ("> Take food|< Elevation underway|< ko|< ko", [None, None, "Take food"]),
        ("> Fork|< Elevation underway|< Current level: 2|< ok", [None, None, "Fork"]),
        ("> Left|< Elevation underway|< ok|< Current level: 2", [None, "Left", None]),
        ("< Elevation underway|> Left|< ok|> Take food|< ko", [None, "Left", "Take food"]),
        ("> Left|< Elevation underway|< ok|> Right|< ko|< ok", [None, "Left", None, "Right"]),
        ("> Incantation|> Left|< ko|< ok", ["Incantation", "Left"]),
    ],
)
def test_replies_find_their_commands(lines, answers):
    script = Script()
    assert script.answered(lines) == answers
    assert script.player.conversation.idle
    assert not script.violations


@pytest.mark.parametrize(
    ("lines", "answers", "fault"),
    [
        ("> Left|> Dance|< ko|< ok", ["Dance", "Left"], "a ko overtook"),
        ("> Left|> Connect_nbr|< 3|< ok", ["Connect_nbr", "Left"], "Connect_nbr overtook"),
        (f"> Left|> Inventory|< {INVENTORY}", ["Inventory"], "no reply came to Left"),
        ("> Incantation|< ko|> Left|< ko|< ok", ["Incantation", None, "Left"], "a stray ko"),
        ("> Left|< pie 1 1 1|< ok", [None, "Left"], "does not have: 'pie 1 1 1'"),
        ("< ok", [None], "answers no command"),
        ("> Look|< [player,,]", ["Look"], "Look has 3 tiles; level 1 sees 4"),
        ("< message 9, x", [None], "direction 9"),
        ("< Current level: 5", [None], "level 1 was followed by level 5"),
    ],
)
def test_a_servers_fault_is_named_and_play_goes_on(lines, answers, fault):
    script = Script()
    assert script.answered(lines) == answers
    assert script.violations[-1].startswith("server: ")
    assert fault in script.violations[-1]
    assert script.answered("> Forward|< ok") == ["Forward"]


@pytest.mark.parametrize(
    ("lines", "mistake"),
    [
        ("|".join(["> Left"] * 11), "an 11th pending command"),
        ("> Froward", "unknown command 'Froward'"),
        ("> Take Food", "unknown resource 'Food'"),
        (
            "> Look|< [player food,,,]|> Incantation|< ko",
            "without its stones: it lacked 1 linemate",
        ),
    ],
)
def test_a_clients_mistake_is_named(lines, mistake):
    script = Script()
    script(lines)
    (violation,) = script.violations
    assert violation.startswith("client: ")
    assert mistake in violation


def test_commands_dropped_from_a_full_queue_are_not_the_servers_fault():
    script = Script()
    script("|".join(["> Left"] * 12 + ["< ok"] * 10))
    assert script.answered("> Forward|< ok") == ["Forward"]
    assert script.player.conversation.idle
    assert script.player.diagnostics.faults == 0


@pytest.mark.parametrize("size", ["0 0", "-5 10", "99999999 3", "ten by ten"])
def test_a_nonsense_map_size_is_the_servers_fault_and_play_goes_on(size):
    script = Script(f"< WELCOME|> red|< 0|< {size}")
    assert "nonsense map size" in script.violations[0]
    assert script.answered("> Forward|< ok") == ["Forward"]


def test_a_refused_name_may_be_followed_by_another():
    player = Script("< WELCOME|> green|< ko|> red|< 0|< 12 14").player
    assert (player.alive, player.team, player.map.torus) == (True, "red", Torus(12, 14))


def test_the_map_is_drawn_by_dead_reckoning_and_wraps():
    script = Script()
    script("> Forward|< ok|> Right|< ok|> Look|< [player food,sibur,,player]|> Take food|< ok")
    known = script.player.map
    assert (known.place, known.facing) == ((0, 9), EAST)
    assert known.tiles[1, 8].stock[3] == known.tiles[1, 0].others == 1
    assert (known.here.stock[0], script.player.stock[0]) == (0, 11)


@pytest.mark.parametrize("notice", ["< eject: 5", "< eject 5", "< eject: 1", "< eject: 2"])
def test_a_push_forward_is_followed_whatever_direction_the_server_names(notice):
    script = Script()
    script("< Current level: 2|> Look|< [player,food,phiras,sibur,,linemate,mendiane,thystame,]")
    script(f"{notice}|> Look|< [player phiras,linemate,mendiane,thystame,,,,,]")
    assert (script.player.map.place, script.player.map.facing) == ((0, -1 % 10), NORTH)


def test_a_move_that_the_server_never_made_is_taken_back():
    script = Script()
    view = "> Look|< [player sibur,linemate,phiras,mendiane,,thystame,,sibur,]"
    script(f"< Current level: 2|{view}|> Forward|< ok|{view}")
    assert script.player.map.place == (0, 0)
    assert "found the place again" in script.player.log[-1].text


def test_the_frequency_is_measured_and_gives_the_time_to_live():
    script = Script()
    script("> Left|< ok|> Left|< ok|> Left|< ok")
    assert script.player.clock.frequency == pytest.approx(100)
    assert script.player.life(script.t + 1) == pytest.approx(10 * FOOD_UNITS - 121)


def test_a_pause_costs_no_food_and_stays_out_of_the_timings():
    script = Script()
    script.fold("note", kind="clock", running=False, frequency=100)
    script("> Left")
    script.t += 60
    script.fold("note", kind="clock", running=True, frequency=100)
    script("< ok|> Right|< ok")
    assert script.player.life(script.t) == pytest.approx(10 * FOOD_UNITS - 14)
    timings = script.player.clock.timings
    assert (list(timings), timings["Right"].units) == (["Right"], pytest.approx(7))


@pytest.mark.parametrize("sign", ["#", ""])
def test_a_spectator_follows_the_game_in_both_id_syntaxes(sign):
    script = Script("< WELCOME|> GRAPHIC|< msz 10 10|< tna red|< enw #7 #-1 2 2".replace("#", sign))
    lines = "< pnw #1 2 2 1 1 red|< ebo #7|< ppo #1 3 2 2|< pic 3 2 1 #1|< pbc #1 hi"
    script(lines.replace("#", sign))
    world = script.model.world
    assert (world.id_prefix, world.eggs, world.rituals[3, 2].players) == (sign, {}, (1,))
    script(f"< pie 3 2 1|< plv {sign}1 2|< seg red")
    figure = world.players[1]
    assert (figure.place, figure.facing, figure.level, world.winner) == ((3, 2), EAST, 2, "red")
    assert not (world.rituals or script.violations)
    assert [each.text for each in world.log] == ["#1 says: hi", "Level 2: #1", "Team red wins."]


def test_a_player_announced_without_its_facing_is_shown_and_the_fault_named():
    script = Script("< WELCOME|> GRAPHIC|< tna -SERVER|< pnw #0 4 5 2 red")
    world = script.model.world
    assert (world.teams, world.players[0].place, world.players[0].level) == (["red"], (4, 5), 2)
    assert script.violations == ["server: a 'pnw' without its facing"]


def test_a_spectator_changes_id_syntax_when_it_is_refused():
    script = Script("< WELCOME|> GRAPHIC|< msz 10 10|< pnw #1 2 2 1 1 red|> ppo #1|< sbp")
    assert script.model.world.id_prefix == ""


@pytest.mark.parametrize("opening", [SEATED, "< WELCOME|> GRAPHIC", "< ok"])
def test_no_stream_raises_and_a_copy_goes_on_alike(opening):
    for seed in range(20):
        rng = random.Random(seed)
        script = Script(opening)
        for data in noise(rng, 300):
            script.t += rng.random() / 5
            script.fold(rng.choice(("tx", "rx", "rx")), data)
        copy = Model()
        for frame in script.frames:
            copy.apply(frame)
            if frame.seq == 150:
                copy = pickle.loads(pickle.dumps(copy))
        assert copy == script.model


def test_it_stays_bounded():
    model, sizes = Model(), []
    for round_ in range(2):
        for number in range(round_ * 600, (round_ + 1) * 600):
            for line in f"{SEATED}|> Look|< message 1, {number}".split("|"):
                direction = "rx" if line[0] == "<" else "tx"
                model.apply(Frame(0, "zappy", f"tap-{number}", direction, line[2:].encode()))
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] < 1.05 * sizes[0]


@pytest.mark.parametrize(("level", "won"), [(7, False), (8, True)])
def test_only_a_player_cut_off_at_level_8_has_won(level, won):
    script = Script()
    script(f"< Current level: {level}")
    script.fold("note", kind="closed", failed=True)
    assert script.player.has_won == won


WATCHING = "< WELCOME|> GRAPHIC|< msz 10 10|< pnw #1 0 0 1 1 red"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("< ppo #7 1 1 1", "server: 'ppo' with player #7"),
        ("< pic 0 0 1 #1 #7", "server: 'pic' with player #7"),
        ("< edi #3", "server: 'edi' with egg #3"),
        ("< bct 10 0 0 0 0 0 0 0 0", "server: 'bct' with tile 10,0"),
        ("< ppo #1 1 -1 1", "server: 'ppo' with tile 1,-1"),
        ("< pnw #2 1 1 0 1 red", "server: 'pnw' with facing 0"),
        ("< tna red|< pnw #2 1 1 1 1 rde", "server: 'pnw' with team 'rde', which no 'tna' lists"),
        ("< ppo #1 1 1 9", "server: 'ppo' with facing 9"),
        ("< plv #1 11", "server: 'plv' with level 11"),
        ("< pin #1 0 0 1 0 0 -2 0 0 0", "server: 'pin' with a negative count"),
        ("< pgt #1 7", "server: 'pgt' with resource 7"),
        ("> mtc", "client: unknown query 'mtc'"),
        ("> bct 1", "client: bct takes 2 numbers"),
    ],
)
def test_a_graphic_line_that_cannot_be_true_is_a_violation(line, words):
    script = Script(WATCHING)
    script(line)
    (violation,) = script.violations
    assert violation.startswith(words)
    assert script.model.world.players[1].level == 1


def test_a_viewer_that_names_itself_before_the_greeting_is_nobodys_fault():
    script = Script("> GRAPHIC|< WELCOME|< msz 10 10")
    assert not script.violations
    assert script("< WELCOME")[0].violation


def test_refused_logins_push_no_dead_player_out():
    script = Script(f"{SEATED}|< dead")
    for number in range(2, 40):
        for direction, line in (("rx", b"WELCOME"), ("tx", b"red"), ("rx", b"ko")):
            script.model.apply(Frame(1, "zappy", f"tap-{number}", direction, line))
    assert list(script.model.shown_players) == ["tap-1"]


def test_a_player_stored_by_version_1_keeps_its_counts_and_its_goal():
    fields = {"level": 3, "mistakes": 2, "faults": 1, "driver": "assist", "goal": "Eat", "why": "x"}
    player = from_json({"$": "console.zappy.player:Player", "of": fields}, 1, STORED)
    assert (player.level, player.diagnostics.mistakes, player.diagnostics.faults) == (3, 2, 1)
    assert player.steering == ("assist", "Eat", "x")


def test_a_facing_of_0_shifts_no_other_players():
    script = Script(f"{WATCHING}|< pnw #2 1 1 0 1 red|< ppo #1 0 0 2")
    assert script.model.world.players[1].facing == EAST
