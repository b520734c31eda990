import random

import pytest

from console.errors import UsageError
from console.playerbots.fleet.bot import Order
from console.playerbots.orders import catalogue, fates, strategies, syntax
from console.playerbots.orders.syntax import SEPARATOR


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("co +dps -tank", ["co +dps,-tank"]),
        (r"co +passive\\nc +stay", [r"co +passive\\\\nc +stay"]),
        (r"co +passive\nc +stay", [r"co +passive\\\\nc +stay"]),
        ("co +dps assist, -tank face ~aoe", ["co +dps assist,-tank face,~aoe"]),
        (r"co +a\\stay\\co -b", [r"co +a,-b\\\\stay"]),
        (r"cast mend\\cast smite", ["cast mend", "cast smite"]),
        (r"@tank co +a -b\\@heal co +c", [r"@tank co +a,-b\\\\@heal co +c"]),
        ("  go  -10;-20 ", ["go -10;-20"]),
    ],
)
def test_orders_are_sent_in_the_servers_form(typed, sent):
    assert syntax.prepare(typed) == sent


@pytest.mark.parametrize("order", ["stay\nlogout", "stay\r", "a\0", "", r"\\", "x" * 1001])
def test_unsendable_orders_are_refused(order):
    with pytest.raises(UsageError):
        syntax.prepare(order)


def test_preparing_twice_changes_nothing():
    dice = random.Random(1)
    words = [
        "co",
        "nc",
        "+a",
        "-b c",
        ",",
        "~d",
        "\\\\",
        "stay",
        "go",
        "1;2",
        "?",
        "do",
        "+",
        "@80",
    ]
    for _ in range(2000):
        for text in syntax.prepare("stay\\\\" + " ".join(dice.choices(words, k=6))):
            assert syntax.prepare(text) == [text]
            assert len(fates.effects_of(Order("Xiara", text, 0))) == text.count(SEPARATOR) + 1


@pytest.mark.parametrize(
    ("order", "destructive"),
    [
        ("reset", False),
        ("reset botAI", True),
        ("logout", True),
        ("logout cancel", False),
        ("do attack my target", False),
        ("do destroy all gray", True),
        ("talents spec list", False),
        ("talents spec holy", True),
        ("trainer", True),
        ("nc +loot,-chat", True),
        ("nc +chat", False),
        ("trainer learn", True),
        ("s cloth", True),
        ("u Healing Draught", True),
        ("u |cFFFFFF00|Hfound:1:2:|h[Chest]|h|r", False),
        ("outfit raid equip", False),
        ("outfit raid reset", True),
        ("mail delete *", True),
        (r"stay\\wipe", True),
        ("co +dps", False),
        ("@tank autogear", True),
        ("#p logout", True),
        ("@80 wipe", True),
        ("#r @MAGE @70-80 s cloth", True),
        ('@aggroby "Old Soot" logout', True),
        ("@noaura 123 leave", True),
        ("!logout", True),
        ("@heal follow", False),
    ],
)
def test_the_most_specific_form_decides_danger(order, destructive):
    assert bool(syntax.dangers(order)) == destructive


def test_every_fixed_form_finds_itself():
    for entry in (entry for forms in catalogue.entries().values() for entry in forms):
        if not {"<", "["} & set(entry.arguments):
            assert catalogue.lookup(entry.usage) == entry


def test_unknown_verbs_get_a_suggestion():
    assert syntax.corrected("folow") == "follow"
    assert syntax.corrected("Reset botai") == "reset botAI"
    assert syntax.corrected("zzzzzz") is None


def test_completion_covers_verbs_arguments_and_strategies():
    assert "master" in dict(catalogue.complete("fol"))["follow"]
    assert list(dict(catalogue.complete("formation c"))) == ["formation circle", "formation chaos"]
    assert list(dict(catalogue.complete("co +cure -sh", "priest"))) == [
        "co +cure -shadow",
        "co +cure -shadow aoe",
        "co +cure -shadow debuff",
    ]
    assert r"stay\\nc +loot" in dict(catalogue.complete(r"stay\\nc +l"))


def test_chat_answers_map_to_queries():
    shown = [syntax.shown_by(order) for order in ("stats", "inv", "co ?", "debug hp", "stay")]
    assert shown == ["stats", "inventory", "strategy", "hp", None]


@pytest.mark.parametrize(
    ("description", "bot_class", "role"),
    [
        ("Blood Elf F Holy priest", "priest", "heal"),
        ("Blood Elf M Frost Death Knight", "death knight", "damage"),
        ("Dwarf M Blood Death Knight", "death knight", "tank"),
        ("Orc M Protection warrior", "warrior", "tank"),
        ("Tauren F Restoration shaman", "shaman", "heal"),
        ("???", "", ""),
    ],
)
def test_class_and_role_come_from_who(description, bot_class, role):
    assert (strategies.class_of(description), strategies.role_of(description)) == (bot_class, role)
