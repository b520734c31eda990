import pickle
import random
from itertools import islice

import pytest

from console.playerbots import protocol
from console.playerbots.fleet.roster import Member
from console.playerbots.orders import presets
from console.playerbots.sandbox.queries import answer
from console.playerbots.sandbox.world import World
from tests.playerbots.servers import DEFAULTS, Scribe

HERE = "100 100 0 530 0 |Woods|"
NOBODY = "targets:|npcs:|gos:|players:|corpses:"
IDLE = {"state": "non-combat", "strategy": DEFAULTS, "action": ""}
FAILED = "|--- AI Tick ---|T:attack|A:attack my target - FAILED"


def test_follow_answers_ok_and_the_bot_never_moves():
    scribe = Scribe("Xiara")
    scribe.read(**IDLE)
    order = scribe.order("follow")
    scribe.read(**IDLE, position=HERE, los=NOBODY.replace("players:", "players:Deity"))
    scribe.read(after=10, position=HERE)
    assert (order.fate, order.reason) == ("unconfirmable", "already so")
    assert not scribe.problems()
    scribe.read(position=HERE, los=NOBODY)
    assert "Deity is out of sight" in scribe.problems()["stuck"]
    scribe.read(position="110 100 0 530 0")
    assert not scribe.problems()


def test_without_los_a_follower_is_stuck_when_its_party_leaves():
    scribe = Scribe("1", "2")
    for guid in "12":
        scribe.read(guid, **IDLE | {"action": "|A:follow - OK"}, position=HERE)
    scribe.read("2", after=20, position="200 100 0 530 0")
    scribe.read("1", position=HERE)
    assert "party has left" in scribe.problems("1")["stuck"]


def test_a_failure_in_the_trace_fails_the_order_with_that_reason():
    scribe = Scribe("Xiara")
    order = scribe.order("attack")
    assert order.fate == "delivered"
    scribe.read(state="non-combat", target="", action=FAILED)
    assert (order.fate, order.reason) == ("failed", "attack my target - FAILED")


def test_an_old_failure_does_not_fail_a_new_order():
    scribe = Scribe("Xiara")
    scribe.read(state="non-combat", target="", action=FAILED)
    order = scribe.order("attack")
    scribe.read(action=FAILED + "|A:smite - OK", state="combat", target="Wolf")
    assert order.fate == "confirmed"


def test_a_new_map_then_the_default_list_is_drift():
    scribe = Scribe(Member("Xiara", strategies={"nc": {"duel": False, "grind": True}}))
    scribe.read(state="non-combat", strategy="Strategies: grind, nc", position=HERE)
    assert not scribe.problems()
    bot = scribe.read(position="5 5 0 489 0", strategy=DEFAULTS)
    assert scribe.problems() == {"drift": "non-combat after a map change: got duel, lost grind"}
    assert presets.order_for(bot, presets.restoring(bot, {})) == "nc -duel,+grind"


def test_ones_own_changes_are_not_drift():
    scribe = Scribe(Member("Xiara", strategies={"co": {"heal": True}}))
    bot = scribe.read(who="Elf F Holy priest|60|1|")
    assert presets.wanted_after(bot, ["co +dps", "nc -loot,+lot,+stay"]) == {
        "co": {"shadow": True},
        "nc": {"loot": False},
    }
    assert presets.wanted_after(bot, ["reset botAI"]) == {}


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("nc -loot", {}, IDLE | {"strategy": "Strategies: nc"}),
        ("nc ~loot", IDLE, IDLE | {"strategy": "Strategies: nc"}),
        ("stay", {}, IDLE | {"strategy": "Strategies: stay"}),
        ("flee", {}, IDLE | {"strategy": "Strategies: follow, passive"}),
        ("go 150;100", {}, {"movement": "150 100 0 530 0"}),
        ("summon", {"position": HERE}, {"position": "1 1 0 1 0"}),
        ("s gray", {"inventory": "Fang x1"}, {"inventory": ""}),
        ("do loot", {"action": "|A:eat - OK"}, {"action": "|A:eat - OK|A:loot - OK"}),
        ("logout", {}, {"hp": "bot not found"}),
    ],
)
def test_an_order_is_confirmed_by_its_effect_and_by_nothing_else(text, before, after):
    unchanged = IDLE | {"position": HERE, "movement": "", "hp": "9%"} | before
    for readings, fate in ((unchanged | after, "confirmed"), (unchanged, "no-effect")):
        scribe = Scribe("Xiara")
        scribe.read(**unchanged)
        order = scribe.order(text)
        scribe.read(**readings)
        scribe.read(**readings)
        assert order.fate == ("confirmed" if fate == "confirmed" else "delivered")
        scribe.read(after=23, **readings)
        assert order.fate == fate


def test_a_combat_strategy_is_confirmed_at_the_next_fight_under_its_listed_name():
    scribe = Scribe("Xiara")
    scribe.read(who="Elf F Holy priest|60|1|")
    scribe.read(state="combat", strategy="Strategies: heal")
    scribe.read(**IDLE)
    order = scribe.order("co +dps,-tank")
    scribe.read(after=25, **IDLE)
    assert (order.fate, order.reason) == ("unconfirmable", "shows only in combat")
    bot = scribe.read(after=100, state="combat", strategy="Strategies: shadow")
    assert order.fate == "confirmed"
    assert (scribe.read(**IDLE), bot.active("co")) == (bot, ["shadow"])


def test_other_fates():
    scribe = Scribe("Xiara")
    assert scribe.order("formation line").fate == "unconfirmable"
    assert scribe.order("stay", reply="master not found").fate == "failed"
    scribe.frame("tx", b"cmd,Xiara,Deity,summon")
    scribe.note("closed", failed=True)
    assert scribe.model.book.orders[-1].fate == "unknown"


def test_the_other_problems():
    scribe = Scribe("Xiara")
    scribe.read(hp="0%", state="combat", action="")
    scribe.read(hp="0%", state="combat", stats="0|0/16 bags|9% dur (1s)", action=FAILED * 3)
    assert list(scribe.problems()) == ["failing", "gear", "bags full"]
    scribe.read(state="dead", stats="0|1/16 bags|99% dur (1s)", action="", after=15)
    assert list(scribe.problems()) == ["dead"]
    scribe.read(hp="bot not found")
    assert not scribe.problems(), "it may be between maps"
    scribe.read(after=4, hp="bot not found")
    assert list(scribe.problems()) == ["offline"]


def test_tapped_traffic_lists_bots_and_marks_mistakes():
    scribe = Scribe()
    marks = scribe.exchange("budget,Xiara", "Current money: 0 free to use:0\nrepair | 0 / 1s\n")
    assert {mark.answers for mark in marks} == {2}
    assert "no bot" in scribe.exchange("hp,Nobody", "bot not found")[0].error
    assert scribe.exchange("hp,Xiara", "lots")[0].violation
    assert scribe.frame("rx", b"hello").violation
    assert "CR" in scribe.frame("tx", b"hp,Xiara\r").violation
    assert "1,024" in scribe.frame("tx", b"hp," + b"x" * 1020).violation
    assert list(scribe.model.bots) == ["xiara"]


def test_a_stream_joined_in_the_middle_gives_no_bot_anothers_answer():
    scribe = Scribe("Xiara", "Borin")
    for line in (b"sync-1", b"hp,Borin", b"sync-2"):
        scribe.frame("tx", line)
    for token, health in enumerate((b"5%", b"6%", b"77%")):
        scribe.frame("rx", health)
        scribe.frame("rx", b"invalid request: sync-%d" % token)
    assert scribe.model.bots["borin"].history == bytes([77])


def test_a_snapshot_carries_on_as_the_original_does_and_stays_bounded():
    dice, scribe = random.Random(3), Scribe()
    world, copy, fates = World(10, 1, lambda: scribe.t), None, set()
    asks = [*protocol.QUERIES, "cmd", "cmd", "cmd", "cmd", "cmd", "cmd"]
    for step in range(2100):
        query, name = dice.choice(asks), dice.choice(world.bots).name
        order = dice.choice(["attack", "stay", "follow", "co ~aoe", "summon", "do x", "revive"])
        request = f"cmd,{name},Deity,{order}" if query == "cmd" else f"{query},{name}"
        reply = answer(world, request.encode(), False).decode("utf-8", "replace")
        for each in filter(None, (scribe, copy)):
            each.t += 0.1
            each.exchange(request, reply)
        fates |= {order.fate for order in islice(reversed(scribe.model.book.orders), 60)}
        if step % 500 == 0:
            assert copy is None or copy.model == scribe.model
            copy = pickle.loads(pickle.dumps(scribe))
    assert len(scribe.model.book.orders) < 560
    assert {"confirmed", "failed", "no-effect"} <= fates


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("revive", {"state": "non-combat"}),
        ("go 150;100", {"movement": "150 100 0 530 0", "position": HERE, "action": ""}),
    ],
)
def test_a_reading_from_before_the_bots_next_tick_confirms_nothing(text, readings):
    scribe = Scribe("Xiara")
    scribe.read(state="dead", movement="", position=HERE)
    order = scribe.order(text)
    scribe.read(after=0.1, **readings)
    scribe.read(hp="50%")
    assert order.fate == "delivered"
    scribe.read(**readings)
    assert order.fate == "confirmed"


@pytest.mark.parametrize(
    ("text", "after"),
    [("summon", {"position": "150 100 0 530 0"}), ("go 150;100", {"movement": "140 100 0 530 0"})],
)
def test_a_run_is_no_teleport_and_a_nearby_goal_is_another_goal(text, after):
    scribe = Scribe("Xiara")
    scribe.read(position=HERE, movement="", action="")
    order = scribe.order(text)
    scribe.read(after=25, **{"position": HERE, "movement": "", "action": ""} | after)
    assert order.fate == "no-effect"


def test_half_of_an_order_confirms_only_that_half():
    scribe = Scribe("Xiara")
    scribe.read(**IDLE)
    order = scribe.order(r"nc -loot\\\\formation line")
    scribe.read(**IDLE | {"strategy": "Strategies: nc"})
    assert order.fate == "unconfirmable"


FIGHTING = {"state": "combat", "target": "Wolf", "strategy": "Strategies: dps", "action": ""}
GRINDING = IDLE | {"strategy": "Strategies: grind, nc", "target": ""}


@pytest.mark.parametrize(
    ("text", "before", "after", "reason"),
    [
        ("attack", FIGHTING, FIGHTING, "already so"),
        ("nc +loot", IDLE, IDLE, "already so"),
        ("revive", IDLE, IDLE, "already so"),
        ("@tank co +dps", FIGHTING, FIGHTING, "already so"),
        ("attack", GRINDING, FIGHTING, "it fights, but it also does so by itself"),
        ("attack", {}, FIGHTING, "it fights, but how it was before is not known"),
    ],
)
def test_only_a_change_is_confirmed(text, before, after, reason):
    scribe = Scribe("Xiara")
    scribe.read(**before)
    order = scribe.order(text)
    scribe.read(**after)
    assert (order.fate, order.reason) == ("unconfirmable", reason)


def test_no_effect_says_what_was_awaited_and_that_a_master_is_needed():
    scribe = Scribe("Xiara")
    scribe.read(**GRINDING)
    order = scribe.order("stay")
    scribe.read(after=25, **GRINDING)
    assert order.reason == (
        "waited 25 s to see that it has stay; stay needs a master, and it shows none"
    )


def test_health_alone_hints_at_death_and_the_state_settles_it():
    scribe = Scribe("1")
    scribe.read("1", hp="0%")
    assert (scribe.problems("1"), list(scribe.model.record.suspects)) == ({}, ["1"])
    scribe.read("1", state="dead")
    assert scribe.read("1", after=301, hp="0%").dead_for == 301
    assert scribe.problems("1") == {"dead": "the server has not revived it"}
    scribe.read("1", after=100, hp="50%")
    assert not scribe.problems("1")
