"""A problem is real: each rule at its figure, and what sound bots do that looks like trouble."""

import pytest

from console.playerbots.fleet import census
from console.playerbots.fleet.problems import remedy_for
from tests.playerbots.servers import CAPTURED, DEFAULTS, Scribe

NOWHERE = "0 0 0 4294967295 0"
ALONE = {"hp": "100%", "state": "non-combat", "strategy": "Strategies: grind, nc, new rpg"}
FAILED = "|--- AI Tick ---|A:food - FAILED"
TRAVELS = "Destination = Grind: wolves v: 1 Status =  travel Expire in 120s"


def at(x, y=100, map_id=530):
    return f"{x} {y} 0 {map_id} 0"


def standing(*names, position=None, **replies):
    scribe = Scribe(*names)
    for name in names:
        scribe.read(name, after=0, **ALONE | {"position": position or at(100)} | replies)
    return scribe


@pytest.mark.parametrize(
    ("seconds", "replies", "stuck"),
    [
        (30, {"movement": at(109)}, True),
        (30, {"travel": TRAVELS}, True),
        (29, {"movement": at(109)}, False),
        (30, {"movement": at(107)}, False),
        (30, {"movement": at(599)}, True),
        (30, {"movement": at(601)}, False),
        (30, {"movement": at(150, map_id=1)}, False),
        (30, {"movement": at(109), "strategy": "Strategies: stay"}, False),
        (299, {"movement": NOWHERE}, False),
        (300, {"movement": NOWHERE}, True),
    ],
)
def test_stuck_takes_half_a_minute_short_of_a_goal_or_five_without(seconds, replies, stuck):
    scribe = standing("Xiara", **replies)
    scribe.read(after=seconds, position=at(100))
    assert ("stuck" in scribe.problems()) == stuck


def test_a_bot_that_rests_and_then_walks_off_is_never_stuck():
    scribe = standing("Xiara", movement=NOWHERE)
    scribe.read(after=60, position=at(100))
    scribe.read(movement=at(150))
    scribe.read(after=24, position=at(100))
    assert (scribe.problems(), list(scribe.model.record.suspects)) == ({}, ["xiara"])
    scribe.read(position=at(110))
    assert (scribe.problems(), scribe.model.record.suspects) == ({}, {})


@pytest.mark.parametrize("hp", ["90%", "100% / 50%"])
def test_a_bot_that_eats_or_fights_where_it_stands_is_not_stuck(hp):
    scribe = standing("Xiara", movement=at(150))
    scribe.read(after=20, hp=hp)
    scribe.read(after=20, hp="100%", state="non-combat", position=at(100))
    assert not scribe.problems()


def test_a_follower_that_drinks_while_its_master_goes_on_gets_half_a_minute():
    scribe, nobody = Scribe("Xiara"), "targets:|npcs:|gos:|players:|corpses:"
    scribe.read(state="non-combat", strategy=DEFAULTS, action="|A:drink - OK", position=at(100))
    scribe.read(after=29, los=nobody, position=at(100))
    assert not scribe.problems()
    scribe.read(position=at(100))
    assert "out of sight" in scribe.problems()["stuck"]


@pytest.mark.parametrize(
    ("kind", "seconds", "troubled", "sound"),
    [
        ("stuck", 25, ("combat", "90% / 50%"), ("non-combat", "90%")),
        ("low health", 8, ("non-combat", "29%"), ("non-combat", "30%")),
        ("low health", 8, ("non-combat", "29%"), ("combat", "29% / 50%")),
    ],
)
def test_health_must_be_watched_to_stay_as_it_is(kind, seconds, troubled, sound):
    for (state, hp), expected in ((troubled, [kind]), (sound, [])):
        scribe = Scribe("Xiara")
        for _ in range(seconds):
            scribe.read(hp=hp, state=state)
        assert not scribe.problems()
        assert scribe.model.record.suspects or not expected
        scribe.read(hp=hp, state=state)
        assert list(scribe.problems()) == expected


def test_the_same_health_minutes_apart_may_be_of_two_fights():
    scribe = Scribe("Xiara")
    scribe.read(hp="100% / 100%", state="combat")
    scribe.read(after=200, hp="100% / 100%", state="combat")
    assert (scribe.problems(), list(scribe.model.record.suspects)) == ({}, ["xiara"])


def test_worn_gear_begins_at_fifteen_percent_and_only_it_gets_a_refresh():
    scribe = Scribe("1")
    scribe.read("1", hp="20%", state="non-combat", stats="0|1/16 bags|16% dur (1s)")
    for _ in range(2):
        bot = scribe.read("1", after=4, hp="20%", state="non-combat")
    assert (list(scribe.problems("1")), remedy_for(bot)) == (["low health"], "")
    scribe.read("1", hp="90%", stats="0|1/16 bags|15% dur (1s)")
    assert (list(scribe.problems("1")), remedy_for(bot)) == (["gear"], "refresh")


def test_only_failures_seen_to_happen_count_and_a_stopped_trace_is_let_be():
    scribe = standing("Xiara", action=FAILED * 5)
    for _ in range(4):
        assert scribe.model.record.suspects
        scribe.read(action=FAILED * 5)
    assert (scribe.problems(), scribe.model.record.suspects) == ({}, {})
    scribe.read(action=FAILED * 7)
    assert not scribe.problems()
    scribe.read(action=FAILED * 8)
    assert scribe.problems() == {"failing": "food keeps failing"}
    scribe.read(after=15, action=FAILED * 8)
    assert not scribe.problems()


def test_a_success_ends_a_run_of_failures_and_each_state_has_its_own_trace():
    scribe = standing("Xiara", action="")
    scribe.read(action=FAILED * 2 + "|A:food - OK" + FAILED)
    scribe.read(hp="90% / 5%", state="combat", action="|A:smite - FAILED" * 3)
    assert not scribe.problems()


def test_a_real_idle_followers_upkeep_is_not_failing():
    scribe = Scribe("Xiara")
    for look in CAPTURED["idle follower"]:
        assert "FAILED" in look["action"]
        bot = scribe.read(**look)
        assert not bot.problems
    assert bot.has_master
    assert not scribe.read(**CAPTURED["left by its master"]).has_master


def crowd(size, position=None):
    names = [str(guid) for guid in range(1, size + 1)]
    scribe = standing(*names, position=position)

    def hanging(after):
        scribe.t += after
        for name in names:
            scribe.read(name, after=0, position=position or at(100))
        return len(scribe.model.record.troubled)

    return scribe, names, hanging


@pytest.mark.parametrize(
    ("size", "seconds", "position", "count"),
    [(5, 30, None, 5), (4, 30, None, 0), (5, 29, None, 0), (5, 30, "-8949.95 -132.493 83 0 0", 0)],
)
def test_five_on_one_point_for_half_a_minute_hang(size, seconds, position, count):
    assert crowd(size, position)[2](seconds) == count


def test_a_crowd_is_freed_by_a_teleport_to_the_last_bot():
    scribe, names, hanging = crowd(5)
    assert hanging(4) == 0 and len(scribe.model.record.suspects) == 5
    assert hanging(26) == 5
    assert remedy_for(scribe.model.bots["1"]) == "teleport $home"
    scribe.read(names.pop(), position=at(250))
    assert hanging(1) == 4


def test_a_point_that_a_bot_walks_off_is_where_teleports_arrive():
    scribe, names, hanging = crowd(7)
    assert hanging(30) == 7
    scribe.read(names.pop(), position=at(107))
    assert not scribe.model.record.troubled
    assert hanging(30) == 0


def test_the_counts_tell_the_read_from_the_judged():
    scribe = standing("1", "2", "3", "4")
    scribe.note("roster", server="test", roster={"bots": [{"name": n} for n in "123456"]})
    scribe.read("1", position=at(120))
    scribe.read("2", state="dead", position=at(100))
    scribe.read("3", position="somewhere")
    scribe.read("5", hp="invalid guid")
    seen = census.coverage(scribe.model.bots.values())
    assert (str(seen), seen.whole) == ("6 listed, 4 online, 3 read, 2 judged", False)
    assert list(scribe.problems("3")) == ["unreadable"]


def test_deaths_levels_and_their_places_are_counted_by_the_hour():
    scribe = standing("1", "2", position=at(100) + " |Woods|")
    for level in (10, 12, 12):
        scribe.read("1", after=1000, who=f"Elf F Holy priest|{level}|1|", hp="0%", state="dead")
        scribe.read("1", position=at(100) + " |Woods|", state="dead")
        scribe.read("1", after=5, hp="50%", state="non-combat")
        scribe.read("2", after=0, who="Elf F Holy priest|30|1|", position=at(100) + " |Woods|")

    def bars(facet):
        return census.count(scribe.model.bots.values(), facet, scribe.t)[0]

    assert bars("deaths") == [("last hour", 3)] and bars("gains") == [("last hour", 2)]
    assert bars("die") == [("Woods", 3)] and bars("stick") == [("Woods 100, 100", 1)]
    assert bars("stalled") == [("keep dying", 1)]
    scribe.read("2", after=2000, who="Elf F Holy priest|30|1|")
    scribe.read("1", who="Elf F Holy priest|70|1|")
    assert bars("deaths") == [("last hour", 2), ("1-2 h ago", 1)]
    assert bars("gains") == [("last hour", 2)], "a bot that is rolled anew has gained nothing"
    assert bars("stalled") == [("gain nothing", 1)]
    assert census.in_facet(scribe.model.bots["2"], "stalled", "gain nothing", scribe.t)


@pytest.mark.parametrize(("result", "stuck"), [("OK", True), ("USELESS", False)])
def test_a_follower_is_soon_stuck_if_it_tries_to_move_and_never_if_not(result, stuck):
    scribe = standing("Xiara", strategy=DEFAULTS, action=f"|A:follow - {result}", movement=at(150))
    scribe.read(after=3, position=at(100))
    assert not scribe.problems()
    for seconds in (1, 60):
        scribe.read(after=seconds, position=at(100))
        assert ("stuck" in scribe.problems()) == stuck


def test_the_dead_the_fighting_and_those_told_to_stay_make_no_crowd():
    for replies in ({"state": "dead"}, {"state": "combat"}, {"strategy": "Strategies: stay"}):
        scribe = standing(*"12345", **replies)
        assert not any(map(scribe.model.record.crowds.size, "12345"))


def test_a_follower_beside_its_party_is_not_left_behind():
    scribe = standing("1", "2", strategy=DEFAULTS, action="|A:follow - USELESS")
    for x, stuck in ((159, False), (161, True)):
        scribe.read("2", after=10, position=at(x))
        scribe.read("1", position=at(100))
        assert ("stuck" in scribe.problems("1")) == stuck


def test_a_still_bot_counts_as_judged_only_if_it_lately_moved_or_is_meant_to_stand():
    def judged(*places, **replies):
        scribe = standing("1", **replies)
        for x in places:
            scribe.read("1", position=at(x))
        return census.coverage(scribe.model.bots.values()).judged

    assert (judged(100), judged(110, 110), judged(100, strategy="Strategies: stay")) == (0, 1, 1)


@pytest.mark.parametrize(("experience", "stalled"), [(45, True), (46, False)])
def test_experience_is_a_gain_and_the_first_level_seen_is_none(experience, stalled):
    scribe = Scribe("1")
    scribe.read("1", who="Elf F Holy priest|3|1|", stats="0|45% xp")
    progress = scribe.read("1", after=3600, stats=f"0|{experience}% xp").progress
    assert (progress.gains_nothing, progress.events) == (stalled, ())


def test_a_remedy_fits_only_the_bots_that_the_server_gives_it_to():
    scribe = Scribe("Xiara", "Borin", "1")
    assert remedy_for(scribe.read(hp="90%", stats="0|5% dur")) == ""
    assert [remedy_for(scribe.read(name, hp="bot not found")) for name in ("Borin", "1")] == [
        "login",
        "",
    ]
