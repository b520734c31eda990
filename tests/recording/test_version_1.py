"""Every release opens this recording of the four sandboxes, whole. The file is never rewritten."""

import json
from pathlib import Path

from tests.support import console, run_cli

RECORDING = Path(__file__).with_name("version-1.jsonl")


async def test_every_frame_comes_back():
    result = await run_cli("replay", RECORDING, "--json")
    assert (result.status, result.err) == (0, "")
    assert result.objects == [json.loads(line) for line in RECORDING.read_bytes().splitlines()[1:]]
    flagged = await run_cli("replay", RECORDING, "--json", "--filter", "violation")
    assert flagged.objects == []


async def test_every_tab_shows_its_game():
    async with console("replay", RECORDING, size=(120, 36)) as person:
        await person.until(lambda: person.shared.recording and person.shared.recording.indexed)
        for key, signs in (
            ("1", ["Level 2"]),
            ("2", ["Xiara attack ✓ confirmed", "† dead"]),
            ("3", ["#2 Settings", "▀" * 60]),
            ("4", ["East 1", "65 left"]),
        ):
            await person.press(key)
            for sign in signs:
                await person.sees(sign)
