"""A fate is true, and nothing is sent that would do harm."""

import pytest

from console.errors import UsageError
from console.playerbots.fleet.bot import Bot, Order
from console.playerbots.fleet.roster import Member
from console.playerbots.orders import fates, guards, presets, strategies
from console.playerbots.port.replies import decode
from tests.playerbots.servers import CAPTURED, DEFAULTS, Scribe

LED = {"state": "non-combat", "strategy": DEFAULTS, "action": "|A:follow - OK"}
ALONE = {"state": "non-combat", "strategy": "Strategies: grind, new rpg, pvp", "action": ""}
OBEYED = ALONE | {"strategy": "Strategies: grind, new rpg"}


def summoned(places, before=LED):
    scribe = Scribe("Xiara")
    scribe.read(**before, position=places[0])
    order, seen = scribe.order("summon"), []
    for place in places[1:]:
        scribe.read(position=place, action=before["action"])
        seen.append(order.fate)
    return seen


def test_a_real_flight_is_no_teleport_and_a_real_teleport_out_of_it_is():
    assert summoned(CAPTURED["flight"]) == ["delivered"] * 5 + ["confirmed"]
    assert summoned(CAPTURED["flight"], ALONE)[-1] == "unconfirmable"


@pytest.mark.parametrize(("speed", "maps"), [(32, "000000000"), (32, "000111111"), (70, "0" * 9)])
def test_a_flight_that_changes_map_or_lands_is_no_teleport(speed, maps):
    places = [f"{speed * min(step, 6)} 0 90 {map_id} 0" for step, map_id in enumerate(maps)]
    assert summoned(places)[-1] == "no-effect"


@pytest.mark.parametrize(("bot", "seconds"), [(LED, 7), (ALONE, 25)])
def test_a_bot_gets_as_long_as_it_may_need_to_think(bot, seconds):
    scribe = Scribe("Xiara")
    scribe.read(**bot)
    order = scribe.order("nc -pvp")
    scribe.read(after=seconds - 1, **bot)
    assert order.fate == "delivered"
    scribe.read(**bot)
    assert order.fate == "no-effect"


@pytest.mark.parametrize(
    ("seconds", "meanwhile", "fate"),
    [(60, "", "confirmed"), (100, "", "no-effect"), (60, "nc -pvp", "no-effect")],
)
def test_a_late_effect_revises_the_fate_unless_something_else_explains_it(seconds, meanwhile, fate):
    scribe = Scribe("Xiara")
    scribe.read(**ALONE)
    order = scribe.order("nc -pvp")
    scribe.read(after=25, **ALONE)
    scribe.read(state="combat", strategy="Strategies: dps")
    assert (order.fate, list(scribe.model.book.watched)) == ("no-effect", ["xiara"])
    if meanwhile:
        scribe.order(meanwhile)
    scribe.read(after=seconds, **OBEYED)
    assert (order.fate, scribe.model.book.watched) == (fate, {})


@pytest.mark.parametrize(
    ("text", "before", "after", "fate"),
    [
        ("s gray", LED | {"inventory": "Fang x1"}, {"inventory": "Fang x2"}, "no-effect"),
        ("b vendor", LED | {"inventory": "Fang x1"}, {"inventory": "Fang x2"}, "confirmed"),
        ("s gray", ALONE | {"inventory": "Fang x1"}, {"inventory": ""}, "unconfirmable"),
        ("revive", ALONE, {"state": "non-combat"}, "unconfirmable"),
        ("revive", {"state": "dead", "strategy": "Strategies: dead"}, LED, "unconfirmable"),
        ("do follow", LED, {"action": "|A:follow - OK|A:follow - OK"}, "unconfirmable"),
        ("attack", LED | {"action": "|A:attack my target - FAILED"}, {"target": ""}, "no-effect"),
    ],
)
def test_what_the_bot_does_by_itself_confirms_nothing(text, before, after, fate):
    scribe = Scribe("Xiara")
    scribe.read(**before)
    scribe.read(state="dead" if text == "revive" else "non-combat")
    order = scribe.order(text)
    scribe.read(after=25, **before | after)
    assert order.fate == fate


@pytest.mark.parametrize("bot_class", strategies.SPECS)
def test_a_class_has_the_strategies_that_the_real_server_gives_it(bot_class):
    lists = (decode("strategy", each.encode()) for each in CAPTURED["strategies"][bot_class])
    names = {name for each in lists for name in each.strategies}
    assert names and not [name for name in names if strategies.lacks(bot_class, name)]
    has_buff = bot_class in ("druid", "mage", "priest")
    assert ("buff" in strategies.choices("nc", bot_class)) == has_buff
    for role in strategies.SPECS[bot_class]:
        preset = strategies.standard_preset(bot_class, role)
        assert ("buff" in preset.nc) == has_buff
        assert ("boost" in preset.co) <= (bot_class not in ("warrior", "death knight"))


def test_a_strategy_that_the_class_lacks_is_warned_of_and_is_no_drift():
    scribe = Scribe(Member("Xiara", strategies={"nc": {"buff": True, "food": True}}))
    bot = scribe.read(who="Orc F Arms warrior|60|1|", **LED)
    assert not bot.problems and presets.order_for(bot, bot.wanted) == ""
    assert "a warrior has no strategy 'buff'" in presets.why_ignored([bot], "nc -pvp,+buff")
    assert not presets.why_ignored([bot], r"nc -buff\\co +aoe")


def looks(*seen):
    remaining = list(seen)

    async def look():
        return remaining.pop(0) if remaining[1:] else remaining[0]

    return look


@pytest.mark.parametrize(
    ("first", "second", "proof"),
    [
        (("non-combat", ["follow"], "a"), ("non-combat", ["follow"], "b"), True),
        (("combat", ["avoid aoe"], "a"), ("combat", ["avoid aoe"], "b"), True),
        (("non-combat", ["follow"], "a"), ("non-combat", ["follow"], "a"), False),
        (("non-combat", ["new rpg"], "a"), ("non-combat", ["new rpg"], "b"), False),
        (("combat", ["dps"], "a"), ("combat", ["dps"], "b"), False),
        (("combat", ["avoid aoe"], "a"), ("non-combat", ["follow"], "b"), False),
        (("", [], "a"), ("", [], "b"), False),
    ],
)
async def test_only_a_growing_trace_proves_a_master(first, second, proof, monkeypatch):
    monkeypatch.setattr(guards, "MASTER_PAUSES", (0, 0, 0))
    if proof:
        await guards.require_master("Xiara", looks(first, second))
    else:
        with pytest.raises(UsageError, match="crashes"):
            await guards.require_master("Xiara", looks(first, second))


@pytest.mark.parametrize(
    ("text", "gm", "problem", "replies", "error"),
    [
        ("revive", True, "", {"hp": "0%", "state": "dead"}, None),
        ("revive", True, "", {"hp": "20%", "state": "combat"}, guards.Needless),
        ("revive", True, "", {"hp": "50%", "state": "dead"}, guards.Needless),
        ("release", False, "", {"hp": "99%", "state": "non-combat"}, guards.Needless),
        (r"release\\follow", False, "", {"hp": "99%", "state": "non-combat"}, UsageError),
        ("revive", True, "", {"hp": "0%"}, UsageError),
        ("revive", True, "", {"hp": "?", "state": "dead"}, UsageError),
        (
            "unstuck",
            True,
            "stuck",
            {"hp": "9%", "state": "dead", "position": "1 1 1 1 1"},
            guards.Needless,
        ),
        ("refresh", True, "gear", {"hp": "9%", "state": "combat", "stats": "0|9% dur"}, None),
        ("unstuck", True, "", {}, None),
    ],
)
def test_a_remedy_goes_only_to_a_bot_just_seen_to_need_it(text, gm, problem, replies, error):
    scribe = Scribe("Xiara")
    scribe.read(hp="0%", state="dead")
    bot = scribe.read(**replies)
    try:
        guards.require_need(bot, text, gm, problem, since=scribe.t)
    except UsageError as raised:
        assert type(raised) is error
    else:
        assert error is None


@pytest.mark.parametrize(("text", "seconds"), [("invite", 25), ("revive", 7)])
def test_the_server_mends_at_once_but_a_bot_must_think_to_join(text, seconds):
    assert fates.patience(Order("Xiara", text, 0, gm=True), Bot("Xiara")) == seconds
