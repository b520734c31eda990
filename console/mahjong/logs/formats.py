"""Opens a log in any of the forms that people have, told by its content and never by its name."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import msgspec

from console.errors import UsageError
from console.mahjong.engine import paifu
from console.mahjong.game import mjai
from console.mahjong.game.record import MAX_HANDS, MAX_STEPS
from console.mahjong.logs.dialects import THREE_PLAYERS, read_event
from console.mahjong.logs.reader import Log, Walk, walk
from console.storage import MAX_FILE_BYTES, decode_text
from console.wire.safe_json import decode_json

_GZIP = b"\x1f\x8b"
_FORMS = "a log is MJAI's JSON lines, Tenhou's mjlog XML, or the JSON of tenhou.net/6"
_THREE_PLAYER_BIT, _HANCHAN_BIT = 0x10, 0x08
_MOST_TURNS = 60
# jansou's parsers check little, and fail on a damaged log in any of these ways.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, StopIteration, RuntimeError)


def read_log(path: Path) -> Log:
    """Read a game, plain or gzipped. Blocks, and raises `UsageError`."""
    text = _text_of(path)
    try:
        log = _parse(text)
    except ValueError as error:
        raise UsageError(
            f"{path}{', ' if str(error).startswith('line') else ': '}{error}"
        ) from None
    if not log.hands:
        raise UsageError(f"{path} holds no hand; {_FORMS}")
    return log


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if data.startswith(_GZIP) and len(data) <= MAX_FILE_BYTES:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UsageError(f"cannot read {path}: its gzip is damaged or cut short") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return decode_text(data, str(path), MAX_FILE_BYTES)


def _parse(text: str) -> Log:
    if text.lstrip().startswith("<"):
        return _mjlog(text.strip())
    whole = None
    with suppress(ValueError):
        whole = decode_json(text.encode())
    if isinstance(whole, dict) and "log" in whole:
        return _tenhou_json(whole)
    return _mjai([text] if whole else re.split(r"\r\n?|\n", text))


def _mjai(lines: Iterable[str]) -> Log:
    walked = Walk()
    for number, line in enumerate(lines, 1):
        try:
            found = decode_json(line.encode()) if line.strip() else []
        except ValueError as error:
            raise ValueError(f"line {number}: {error}; {_FORMS}") from None
        try:
            for event in found if isinstance(found, list) else [found]:
                if step := read_event(event, walked):
                    walked.add(step)
        except (ValueError, TypeError, msgspec.ValidationError) as error:
            raise ValueError(f"line {number}: {error}") from None
    return walked.log()


def _mjlog(text: str) -> Log:
    if "<!DOCTYPE" in text.upper():
        raise ValueError(f"this is a web page, or XML with a DOCTYPE; {_FORMS}")
    if text.count("<") > MAX_HANDS * MAX_STEPS or text.count("<AGARI") > 3 * MAX_HANDS:
        raise ValueError(f"a log has at most {MAX_HANDS} hands")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"the XML is damaged or cut short ({error})") from None
    rules, people = root.find("GO"), root.find("UN")
    if rules is None or not rules.get("type", "").isdecimal():
        raise ValueError(f"this XML has no <GO type>, so it is no mjlog; {_FORMS}")
    kind = int(rules.attrib["type"])
    if kind & _THREE_PLAYER_BIT:
        raise ValueError(THREE_PLAYERS)
    names = [unquote(people.get(f"n{seat}", "")) for seat in range(4)] if people is not None else []
    if any(len(inner) for tag in root for inner in tag):
        raise ValueError(f"this XML nests its tags, so it is no mjlog; {_FORMS}")
    start = mjai.StartGame.of(names, 8 if kind & _HANCHAN_BIT else 4)
    return _converted(start, paifu.mjlog_steps(ElementTree.tostring(root)), "mjlog")


class _Rule(msgspec.Struct):
    disp: str = ""


class _TenhouGame(msgspec.Struct):
    log: list[list[list[Any]]]
    name: list[str] = []
    rule: _Rule = msgspec.field(default_factory=_Rule)


def _tenhou_json(whole: dict[str, Any]) -> Log:
    try:
        game = msgspec.convert(whole, _TenhouGame)
    except msgspec.ValidationError as error:
        raise ValueError(f"this is not the JSON of tenhou.net/6: {error}") from None
    # A hand is four lists about the table, three for each seat, and its result.
    no_fourth = any(len(hand) == 14 or hand[13:14] == [[]] for hand in game.log)
    if no_fourth or len(game.name) == 3 or re.search("三|3-Player", game.rule.disp):
        raise ValueError(THREE_PLAYERS)
    if len(game.log) > MAX_HANDS or any(len(x) > _MOST_TURNS for hand in game.log for x in hand):
        raise ValueError(f"a log has at most {MAX_HANDS} hands, of {_MOST_TURNS} turns a seat")
    for hand in game.log:
        # jansou reads the words for a win's value, which some writers leave out.
        for win in hand[-1][2::2] if hand and hand[-1][:1] == ["和了"] else ():
            if isinstance(win, list):
                win.append("")
    start = mjai.StartGame.of(game.name, 4 if re.search("東|East", game.rule.disp) else 8)
    steps = paifu.tenhou_json_steps({"name": [""] * 4, "log": game.log})
    return _converted(start, steps, "Tenhou log")


def _converted(start: mjai.StartGame, steps: Iterable[mjai.Step], form: str) -> Log:
    try:
        # Decoding them again checks every seat, tile and score, as for an MJAI log.
        return walk(mjai.from_lines(mjai.to_lines([start, *steps])))
    except (*_DAMAGE, msgspec.ValidationError) as error:
        raise ValueError(f"this {form} is damaged ({str(error)[:120]})") from None
