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
from msgspec.structs import replace

from console.errors import UsageError
from console.mahjong.engine import paifu
from console.mahjong.game import mjai
from console.mahjong.game.record import MAX_HANDS, MAX_STEPS
from console.mahjong.logs.dialects import read_event
from console.mahjong.logs.reader import Log, Walk, walk
from console.storage import MAX_FILE_BYTES, decode_text
from console.wire.safe_json import decode_json

_GZIP = b"\x1f\x8b"
_FORMS = "a log is MJAI's JSON lines, Tenhou's mjlog XML, or the JSON of tenhou.net/6"
_NO_REDS, _NO_OPEN_TANYAO, _HANCHAN = 0x02, 0x04, 0x08
_UNJUDGED = {0x200: "chips (shuugi)", 0x400: "parlour rules (jansou)", 0x800: "skill-test scoring"}
"""The bits of Tenhou's type of game in which a place is not all that is played for."""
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
    for bit, rule in _UNJUDGED.items():
        if kind & bit:
            raise _cannot_judge(rule)
    if kind > 0xFFF:
        raise _cannot_judge(f"the unknown rules of <GO type={kind}>")
    names = [unquote(people.get(f"n{seat}", "")) for seat in range(4)] if people is not None else []
    if any(len(inner) for tag in root for inner in tag):
        raise ValueError(f"this XML nests its tags, so it is no mjlog; {_FORMS}")
    start = mjai.StartGame.of(names, 8 if kind & _HANCHAN else 4, reds=not kind & _NO_REDS)
    start = replace(start, kuitan=not kind & _NO_OPEN_TANYAO, extension=True)
    return _converted(start, paifu.mjlog_steps(ElementTree.tostring(root)), "mjlog")


def _cannot_judge(rule: str) -> ValueError:
    return ValueError(f"this game has {rule}, which the advice cannot judge")


class _Rule(msgspec.Struct):
    disp: str = ""
    aka: int | None = None
    aka51: int | None = None
    aka52: int | None = None
    aka53: int | None = None


class _TenhouGame(msgspec.Struct):
    log: list[list[list[Any]]]
    name: list[str] = []
    rule: _Rule = msgspec.field(default_factory=_Rule)


def _tenhou_json(whole: dict[str, Any]) -> Log:
    try:
        game = msgspec.convert(whole, _TenhouGame)
    except msgspec.ValidationError as error:
        raise ValueError(f"this is not the JSON of tenhou.net/6: {error}") from None
    rule = game.rule
    if "祝" in rule.disp:
        raise _cannot_judge(_UNJUDGED[0x200])
    if len(game.log) > MAX_HANDS or any(len(x) > _MOST_TURNS for hand in game.log for x in hand):
        raise ValueError(f"a log has at most {MAX_HANDS} hands, of {_MOST_TURNS} turns a seat")
    for hand in game.log:
        # jansou reads the words for a win's value, which some writers leave out.
        for win in hand[-1][2::2] if hand and hand[-1][:1] == ["和了"] else ():
            if isinstance(win, list):
                win.append("")
    reds = [x for x in (rule.aka, rule.aka51, rule.aka52, rule.aka53) if x is not None]
    rounds = 4 if re.search("東|East", rule.disp) else 8
    start = mjai.StartGame.of(game.name, rounds, reds=any(reds) or not reds)
    # Tenhou names a game by its room, its length and then its rules. Our own logs have no room.
    closed_tanyao = re.fullmatch("[三四]?[般上特鳳]?[東南]赤?速?", rule.disp)
    extension = not re.fullmatch("三?[東南]喰?赤?", rule.disp)
    start = replace(start, kuitan=not closed_tanyao, extension=extension)
    return _converted(start, paifu.tenhou_json_steps(game.log), "Tenhou log")


def _converted(start: mjai.StartGame, steps: Iterable[mjai.Step], form: str) -> Log:
    try:
        # Decoding them again checks every seat, tile and score, as for an MJAI log.
        lines = mjai.to_lines(list(steps))
        if form == "mjlog" and not start.aka_flag:
            # jansou takes the first copy of each five for red in any game.
            lines = re.sub(rb'"(5[mps])r"', rb'"\1"', lines)
        return walk([start, *mjai.from_lines(lines)])
    except (*_DAMAGE, msgspec.ValidationError) as error:
        raise ValueError(f"this {form} is damaged ({str(error)[:120]})") from None
