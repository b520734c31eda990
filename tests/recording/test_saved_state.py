"""The `state` notes with which a later part of the automatic recording starts.

`state-version-1.jsonl` is such a part, with all four games under way, and the list beside it holds
every record of that version with its fields. Release 1.0 wrote both, and neither is ever rewritten.
"""

import json
from pathlib import Path

from tests.support import console, run_cli

PART = Path(__file__).with_name("state-version-1.jsonl")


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
