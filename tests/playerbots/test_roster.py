import pytest

from console import storage
from console.errors import UsageError
from console.playerbots.fleet.roster import Roster, names_in, playbook_store, roster_store


@pytest.mark.parametrize(
    "saved",
    [
        "Xiara\nZoë\n12\n",
        "\ufeffXiara\r\n\r\n Zoe\u0308 \r\n12",
        '# the raid\n"Xiara","Zoë";12  # by GUID\n',
        "Xiara\tZoë 12",
        "Name,Class,Level\nXiara,Priest,60\nZoë,Death Knight,80\n12,Mage,1\n",
        'Our raid\r\n\r\nLevel; name\r\n60; "Xiara"\r\n;\r\n80;Zoë \r\n1;12',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "bots.txt").write_bytes(saved.encode())
    assert names_in(storage.read_text(tmp_path / "bots.txt")) == ["Xiara", "Zoë", "12"]


def test_a_bad_name_is_refused_with_its_line():
    with pytest.raises(UsageError, match=r"line 2: 'a\[/\]b'"):
        names_in("Xiara\na[/]b")


def test_two_consoles_lose_nothing_and_case_makes_no_twins():
    roster_store("host:1").update(lambda roster: roster.add(["Xiara"]))
    roster_store("HOST:1").update(lambda roster: roster.add(["XIARA", "Zoë"]))
    assert [member.name for member in roster_store("host:1").load().bots] == ["Xiara", "Zoë"]
    assert roster_store("host:2").load() == Roster()
    assert roster_store("../../x").path.parent == roster_store("host:1").path.parent


def test_version_1_opens():
    store = roster_store("host:1")
    store.path.parent.mkdir(parents=True)
    store.path.write_bytes(
        '\ufeff{"version": 1, "master": "Deity",\r\n\r\n"bots": [{"name": "Zoë", "role": "heal", '
        '"groups": ["raid"], "strategies": {"nc": {"duel": false}}}]}'.encode()
    )
    (member,) = store.load().bots
    assert (member.name, member.groups, member.strategies) == (
        "Zoë",
        ("raid",),
        {"nc": {"duel": False}},
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2, "new": 1}', "newer Quarterdeck"),
        ('{"bots": [{"name": "a\\nb"}]}', "line break"),
        ('{"bots": [{"name": "A", "role": "cook"}]}', "tank, heal, damage"),
        ('{"bots": [', "truncated"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(text, words):
    store = roster_store("host:1")
    store.path.parent.mkdir(parents=True)
    store.path.write_text(text)
    with pytest.raises(UsageError, match=f"host_1.json.*{words}"):
        store.update(lambda roster: roster.add(["B"]))
    assert store.path.read_text() == text


@pytest.mark.parametrize("text", ["Xiara,Priest,60", "Xiara,60\nBorin,70"])
def test_a_table_with_no_heading_is_not_guessed_at(text):
    with pytest.raises(UsageError, match="line 1 looks like a row of a table"):
        names_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "Xiara\nBorin\nTotal",
        "Xiara\nBorin\nTotal 2",
        'Name,Class,Level\nXiara,Priest,60\n"TOTAL",,60\n',
        "Class;Name\nPriest;Xiara\nGrand total;1",
    ],
)
def test_a_total_is_not_taken_for_a_bot(text):
    with pytest.raises(UsageError, match="line 3 looks like a total"):
        names_in(text)


def test_a_bot_may_still_be_called_total():
    assert names_in("Total") == ["Total"]
    assert names_in("Name,Class\nTotal,Mage\nTotally,") == ["Total", "Totally"]


def test_names_classes_and_roles_are_read_as_people_write_them():
    roster, playbook = roster_store("host:1"), playbook_store()
    roster.path.parent.mkdir(parents=True)
    roster.path.write_text('{"bots": [{"name": "Xiara ", "role": "Heal"}, {"name": "Zoe\\u0308"}]}')
    playbook.path.write_text(
        '{"presets": {"a": {"bot_class": "Priest", "role": "Heal"},'
        ' "b": {"bot_class": "DeathKnight", "role": "tank"},'
        ' "c": {"bot_class": "bard", "role": ""}}}'
    )
    assert [(m.name, m.role) for m in roster.load().bots] == [("Xiara", "heal"), ("Zoë", "")]
    presets = playbook.load().presets
    assert [(presets[name].bot_class, presets[name].role) for name in "ab"] == [
        ("priest", "heal"),
        ("death knight", "tank"),
    ]
    assert playbook.load().unusable_presets() == ["c"]
