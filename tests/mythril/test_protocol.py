import json
import random

import pytest

from console.errors import UsageError
from console.mythril import protocol
from console.mythril.pictures import png_of
from console.mythril.protocol import Command, WouldJam, parse_command, read_reply
from tests.mythril.games import png, uri

BARE = uri(png()).partition(",")[2]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (
            '{\n  "action": "CLICK_BUTTON",\n  "target": "Settings",\n  "args": {}\n}',
            '{"action":"CLICK_BUTTON","target":"Settings"}',
        ),
        ('{"Action":"ping","id":7}', '{"action":"PING"}'),
        ('{"action":"WAIT","args":{"seconds":1}}', '{"action":"WAIT","args":{"seconds":1.0}}'),
        ('{"action":"wait","args":{"Seconds":0.5}}', '{"action":"WAIT","args":{"seconds":0.5}}'),
        (
            '{"action":"CLICK_COORDS","args":{"x":4.0,"y":2}}',
            '{"action":"CLICK_COORDS","args":{"x":4,"y":2}}',
        ),
        (
            '{"action":"SCREENSHOT","target":"path"}',
            '{"action":"SCREENSHOT","args":{"inline":false}}',
        ),
        ('{"action":"CLICK_BUTTON","target":"é"}', '{"action":"CLICK_BUTTON","target":"\\u00e9"}'),
    ],
)
def test_a_command_is_sent_in_the_form_that_the_game_takes(given, sent):
    assert parse_command(given.encode()).encode() == sent.encode()


@pytest.mark.parametrize(
    "line",
    [
        '{"action":null}',
        '{"action":"WAIT","args":null}',
        '{"action":"WAIT","args":{"seconds":null}}',
        '{"action":"WAIT","args":{"seconds":-1.0}}',
        '{"action":"CLICK_BUTTON","target":null}',
        '{"action":"CLICK_BUTTON","target":"x\\nPONG"}',
        '{"action":"CLICK_BUTTON","target":"x\\rPONG"}',
        '{"action":"SCREENSHOT","args":{"filename":"x\\nPONG"}}',
    ],
)
def test_what_jams_the_game_is_refused(line):
    with pytest.raises(WouldJam):
        parse_command(line.encode())


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("hello", "not a JSON command"),
        ("[]", "must be a JSON object"),
        ("{}", 'needs "action"'),
        ('{"action":"CLICK_BUTON"}', "did you mean 'CLICK_BUTTON'"),
        ('{"action":"CLICK_BUTTON"}', "needs a target"),
        ('{"action":"WAIT","seconds":1.0}', 'needs "seconds"'),
        ('{"action":"WAIT","args":{"seconds":"1"}}', "must be a number"),
        ('{"action":"WAIT","args":{"seconds":true}}', "must be a number"),
        ('{"action":"WAIT","args":{"seconds":1e9}}', "at most 3600"),
        ('{"action":"CLICK_COORDS","args":{"x":1.5,"y":1}}', "a whole number"),
        ('{"action":"CLICK_COORDS","args":{"x":-1,"y":1}}', "from 0"),
        ('{"action":"PING","ACTION":"EXIT"}', "a key twice"),
        ("[" * 1000, "nested"),
    ],
)
def test_a_bad_command_names_its_mistake(line, why):
    with pytest.raises(UsageError, match=why):
        parse_command(line.encode())


def test_any_json_is_a_command_that_reads_back_the_same_or_a_plain_error():
    rng = random.Random(1)
    atoms = [None, True, 0, -1, 3, 0.5, 1e300, 10**30, "", "a\n", "Shop", "path", [], {}]
    taken = 0
    for _ in range(4000):
        keys = rng.sample(["x", "y", "seconds", "inline", "filename"], 3)
        value = {"action": rng.choice(protocol.ACTIONS), "target": rng.choice(atoms)}
        value["args"] = {key: rng.choice(atoms) for key in keys}
        try:
            command = protocol.read_command(value)
        except UsageError:
            continue
        taken += 1
        assert parse_command(command.encode()) == command
        assert b"null" not in command.encode()
    assert taken > 100


def test_a_wait_that_is_not_a_number_is_refused():
    with pytest.raises(UsageError):
        Command("WAIT", seconds=float("nan"))


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("PONG", "pong"),
        ("\ufeffPONG\r", "pong"),
        ("Clicking button: PONG", "text"),
        ("Waiting for 0,5 seconds...", "text"),
        ("Taking screenshot: shot.png (inline: True)", "text"),
        ("Button not found: Close", "refusal"),
        ("Unknown command: ", "refusal"),
        ("WAIT command requires a 'seconds' argument.", "refusal"),
        (protocol.COORDS_REFUSAL, "refusal"),
        ('{"status": "ok", "message": "pong"}', "pong"),
        ('{"status": "ok", "target": "PONG"}', "verdict"),
        ('{"status": "error", "message": "no"}', "refusal"),
        ('{"ok": false}', "refusal"),
        ('{"level": "info"}', "text"),
        ("{broken", "text"),
    ],
)
def test_the_kind_of_a_reply(line, kind):
    assert read_reply(line.encode(), wants_picture=True).kind == kind


@pytest.mark.parametrize(
    "line",
    [
        uri(png()),
        uri(png()) + "\r",
        BARE,
        f"Screenshot result: {BARE}",
        json.dumps({"status": "ok", "result": {"images": [BARE]}}),
        json.dumps({"data": uri(png())}).replace("/", "\\/"),
    ],
    ids=range(6),
)
def test_a_picture_is_found_in_every_dialect(line):
    reply = read_reply(line.encode())
    assert png_of(reply.content) == png()
    assert "iVBOR" not in reply.text


@pytest.mark.parametrize(
    "line",
    [
        "Screenshot result: /my games/a.png",
        "/my games/a.png",
        "Saved to /my games/a.png",
        '{"filename": "a.png", "path": "/my games/a.png"}',
    ],
)
def test_a_path_is_found_in_every_dialect(line):
    assert read_reply(line.encode(), wants_picture=True).content == b"/my games/a.png"
