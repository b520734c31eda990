"""The `state` notes with which a later part of the automatic recording starts.

`state-version-1.jsonl` is such a part, with all four games under way, and the list beside it holds
every record of that version with its fields. Release 1.0 wrote both, and neither is ever rewritten.
"""

import inspect
import json
import typing
from pathlib import Path

import pytest

from console.history.models import Models
from console.history.saved_state import VERSION, fields_of, name_from_version_1
from console.playerbots.port.replies import Value
from console.recording.format import decode_frame, encode_frame
from console.systems import SYSTEMS
from console.wire.frame import Frame
from tests.support import console, run_cli

PART = Path(__file__).with_name("state-version-1.jsonl")
RECORDS = PART.with_name("state-version-1-records.txt").read_text("utf-8").splitlines()


async def test_a_part_of_version_1_opens_with_no_warning():
    result = await run_cli("replay", PART, "--json")
    assert (result.status, result.err) == (0, "")
    assert result.objects == [json.loads(line) for line in PART.read_bytes().splitlines()[1:]]


async def test_a_part_of_version_1_draws_what_it_drew():
    async with console("replay", PART, size=(120, 36)) as person:
        await person.until(lambda: person.shared.recording and person.shared.recording.indexed)
        for key, signs in (
            ("1", ["Level 2 · red", "f=100", "8 here 0/1 ✓", "6/2 ✓", "Reached level 2."]),
            ("2", ["bots 10", "Borin attack ✓ confirmed", "† dead", "2g 45s 33c", "death knight"]),
            ("3", ["#2 Settings", "click Settings", "1 start", "▀" * 20]),
            ("4", ["East 2", "65 left", "Natsu 33000", "You 17000", "dora 7s"]),
        ):
            await person.press(key)
            await person.until(
                lambda signs=signs: all(sign in " ".join(person.text().split()) for sign in signs)
            )


def folded(lines):
    models = Models()
    marks = [models.apply(decode_frame(line, seq)) for seq, line in enumerate(lines)]
    assert [mark.error for mark in marks if mark and "saved state" in mark.error] == []
    return models


def test_todays_version_gives_back_the_same_models():
    models = folded(PART.read_bytes().splitlines()[1:])
    lines = [encode_frame(note) for note in models.as_notes(0)]
    assert not any(b'"$":"console.' in line for line in lines)
    again = folded(lines)
    assert all(again[system] == models[system] for system in SYSTEMS)


def test_every_record_and_field_of_version_1_has_a_place():
    for python_name, *fields in map(str.split, RECORDS):
        name = name_from_version_1(python_name)
        stored = SYSTEMS[name.partition(".")[0]].stored
        kind = stored.records[name]
        if any((version, name) in stored.converters for version in range(1, VERSION)):
            continue
        assert set(fields) <= set(fields_of(kind)), f"{name} lost a field, and has no converter"
        parameters = inspect.signature(kind).parameters.values()
        needed = {each.name for each in parameters if each.default is each.empty}
        assert needed <= set(fields), f"{name} has a new field with no default"


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_record_that_a_model_may_hold_has_a_stored_name(system):
    found = set()

    def walk(kind):
        if inspect.isclass(kind) and kind.__module__.startswith("console.") and kind not in found:
            found.add(kind)
            for inner in (*typing.get_type_hints(kind).values(), *kind.__subclasses__()):
                walk(inner)
        for inner in (*typing.get_args(kind), *filter(None, [typing.get_origin(kind)])):
            walk(inner)

    walk(SYSTEMS[system].model.Model)
    if system == "playerbots":
        walk(Value)  # A bot's readings are not annotated with their classes.
    assert found - {Value} <= set(SYSTEMS[system].stored.records.values())


def restored(model, version=VERSION):
    models, meta = Models(), {"kind": "state", "version": version, "model": model}
    return models.apply(Frame(0, "mythril", "mythril-state", "note", b"", meta)), models["mythril"]


def test_a_missing_field_takes_its_default_and_an_unknown_one_is_dropped():
    mark, model = restored({"$": "mythril.model", "of": {"paused": True, "strange": 1}})
    assert (mark.error, model.paused, model.combat) == ("", True, False)


@pytest.mark.parametrize(
    ("model", "version"),
    [
        ({"$": "os:system", "of": {}}, 1),
        ({"$": "os:system", "of": {}}, 2),
        ({"$": "zappy.model", "of": {}}, 2),
        ({"$": "mythril.job", "of": {}}, 2),
        ({"$": "mythril.model", "of": {}}, VERSION + 1),
        ({"$": "mythril.model", "of": {}}, None),
        ({"$": "mythril.key-press", "of": {"name": "no such key"}}, 2),
        ({"$": "same", "of": 3}, 2),
        ({"$": "dict", "of": [[[], 1]]}, 2),
        (7, 2),
    ],
)
def test_a_state_that_is_not_a_model_is_refused_and_the_frames_still_fold(model, version):
    mark, model = restored(model, version)
    assert "cannot use the saved state" in mark.error
    assert model == Models()["mythril"]
