import json
import random

import msgspec
import pytest

from console.recording.format import decode_frame, encode_frame, encode_header
from console.wire.frame import Frame
from tests.support import run_cli


def recording(tmp_path, *lines, header=None):
    path = tmp_path / "game é.jsonl"
    path.write_bytes((header or encode_header()) + b"".join(lines))
    return path


def line(text, direction="rx"):
    return encode_frame(Frame(1.5, "zappy", "zappy-1", direction, text.encode()))


def test_any_frame_survives_the_trip():
    rng = random.Random(3)
    for seq in range(500):
        data = rng.choice([rng.randbytes(20), "é\x1b\u2028\r\n[".encode(), b""])
        meta = rng.choice([{}, {"eol": False}, {"id": 1, "status": 200}, {"kind": "x", "a": [1]}])
        frame = Frame(rng.random(), "s", "l-1", rng.choice(["tx", "rx", "note"]), data, meta, seq)
        assert decode_frame(encode_frame(frame), seq) == frame


def test_a_fact_cannot_replace_a_fixed_key():
    frame = Frame(1.0, "s", "l-1", "note", b"x", {"link": "other"})
    assert decode_frame(encode_frame(frame), 0) == msgspec.structs.replace(frame, meta={})


async def test_bad_lines_are_named_and_the_rest_opens(tmp_path):
    odd = b'{"t": "soon", "system": "zappy", "link": "l", "dir": "rx", "data": ""}\n'
    path = recording(tmp_path, line("a"), b"junk\n", odd, b"[1]\n", line("b"), line("c")[:-9])
    result = await run_cli("replay", path, "--json")
    assert result.status == 0
    assert [each["data"] for each in result.objects] == ["a", "b"]
    for words in ("line 3 is skipped", "line 4 is skipped", "line 5 is", "line 7 is cut short"):
        assert words in result.err


async def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    path = recording(tmp_path, line("a"), b"\n", line("b"))
    path.write_bytes(b"\xef\xbb\xbf\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    result = await run_cli("replay", path, "--json")
    assert (result.err, [each["data"] for each in result.objects]) == ("", ["a", "b"])


async def test_unknown_keys_kinds_and_systems_pass_through(tmp_path):
    frames = [
        {
            "t": 0.0,
            "system": "zappy",
            "link": "l",
            "dir": "note",
            "data": "",
            "kind": "new",
            "z": 1,
        },
        {"t": 1.0, "system": "chess", "link": "l", "dir": "tx", "data64": "/w=="},
    ]
    path = recording(tmp_path, *(json.dumps(frame).encode() + b"\n" for frame in frames))
    assert (await run_cli("replay", path, "--json", "--filter", "!error")).objects == frames


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (b'{"format": "quarterdeck-recording", "version": 2}\n', "upgrade Quarterdeck"),
        (b"\x89PNG\n", "is not a Quarterdeck recording"),
    ],
)
async def test_what_cannot_be_read_is_refused_clearly(tmp_path, header, words):
    result = await run_cli("replay", recording(tmp_path, header=header), "--json")
    assert (result.status, result.out) == (2, "")
    assert words in result.err
