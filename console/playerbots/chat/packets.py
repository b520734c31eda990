"""The few packets of the 3.3.5 world protocol that the console reads or writes."""

import re
import struct
from enum import IntEnum
from typing import Any, NamedTuple

from console.errors import UsageError
from console.playerbots.fleet.characters import CLASSES, Character

BUILD = 12340
MAX_TEXT = 255
SYSTEM, PARTY, RAID, GUILD, WHISPER, WHISPERED = 0, 2, 3, 4, 7, 9
COMMON, ORCISH = 7, 1
ALLIANCE_RACES = (1, 3, 4, 7, 11)
# What follows a character's level in the account's list: its place, guild, pet and 23 items.
CHARACTER_TAIL = 45 + 23 * 9
# No character has this GUID, so the server never sends its name unasked, as it does others'.
SYNC_GUID = 2**32 - 1


class Opcode(IntEnum):
    LIST_CHARACTERS = 0x037
    CHARACTERS = 0x03B
    ENTER_WORLD = 0x03D
    NEW_MAP = 0x03E
    ENTRY_REFUSED = 0x041
    ASK_NAME = 0x050
    NAME = 0x051
    INVITE = 0x06E
    INVITE_RESULT = 0x07F
    SAY = 0x095
    CHAT = 0x096
    TELEPORT = 0x0C7
    NEW_MAP_DONE = 0x0DC
    NOTIFICATION = 0x1CB
    PING = 0x1DC
    PONG = 0x1DD
    CHALLENGE = 0x1EC
    SESSION = 0x1ED
    SESSION_RESULT = 0x1EE
    WRONG_FACTION = 0x219
    IN_WORLD = 0x236
    NO_SUCH_PLAYER = 0x2A9
    ANTI_CHEAT = 0x2E6
    ASK_TIME = 0x390
    TIME = 0x391
    GM_CHAT = 0x3B3
    KEEP_ALIVE = 0x407


OPCODES = frozenset(Opcode)
WITHHELD = (Opcode.CHALLENGE, Opcode.SESSION, Opcode.ANTI_CHEAT)
"""The packets whose frames are empty, because their bodies hold seeds, proofs or keys."""


class Reader:
    """Takes fields from the front of a packet. One that is cut short raises `ValueError`."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def take(self, count: int) -> bytes:
        if self._at + count > len(self._data):
            raise ValueError("the packet is cut short")
        self._at += count
        return self._data[self._at - count : self._at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def string(self) -> str:
        end = self._data.find(0, self._at)
        return self.take((len(self._data) if end < 0 else end) + 1 - self._at)[:-1].decode(
            "utf-8", "replace"
        )


class Whisper(NamedTuple):
    to: str
    text: str

    @classmethod
    def parse(cls, body: bytes) -> "Whisper":
        reader = Reader(body)
        reader.take(8)
        return cls(reader.string(), reader.string())

    def encode(self, language: int) -> bytes:
        """The type is always a whisper: in a channel, a GM's words order every random bot."""
        return struct.pack("<II", WHISPER, language) + string(self.to) + string(self.text)


class Message(NamedTuple):
    """A line of chat. `data` is bytes, since an answer to `debug values` is not text."""

    kind: int
    sender: int
    data: bytes

    @classmethod
    def parse(cls, opcode: int, body: bytes) -> "Message":
        reader = Reader(body)
        kind, _, sender, _ = reader.unpack("BiQI")
        if kind not in (SYSTEM, PARTY, RAID, GUILD, WHISPER, WHISPERED):
            return cls(kind, sender, b"")
        if opcode == Opcode.GM_CHAT:
            reader.take(reader.unpack("I")[0])
        _, length = reader.unpack("QI")
        return cls(kind, sender, reader.take(length)[:-1])

    @property
    def text(self) -> str:
        """Without the game's colours, and with each link as its title."""
        text = self.data.decode("utf-8", "replace")
        return re.sub(r"\|c[0-9a-fA-F]{8}|\|H[^|]{0,200}\|h|\|[hr]", "", text)


def string(text: str) -> bytes:
    return text.encode("utf-8", "replace") + b"\0"


def packed_guid(guid: int) -> bytes:
    """A mask of the GUID's bytes that are not zero, and then those bytes."""
    data = guid.to_bytes(8, "little")
    return bytes([sum(1 << at for at, byte in enumerate(data) if byte)]) + data.replace(b"\0", b"")


def is_sync(opcode: int, body: bytes) -> bool:
    return opcode == Opcode.NAME and body.startswith(packed_guid(SYNC_GUID))


def checked_whisper(text: str) -> str:
    """Text that the server will pass to a bot, and not run or drop."""
    if text.startswith((".", "!")):
        raise UsageError("the server runs a whisper that starts with . or ! as a GM command")
    if len(text.encode("utf-8", "replace")) > MAX_TEXT:
        raise UsageError(f"a whisper holds at most {MAX_TEXT} bytes; send this order in parts")
    if not text.isprintable():
        raise UsageError("a whisper cannot hold a control character")
    return text


def account_characters(body: bytes) -> list[tuple[Character, int]]:
    """The account's characters, each with its race."""
    reader, found = Reader(body), []
    for _ in range(reader.unpack("B")[0]):
        (guid,), name = reader.unpack("Q"), reader.string()
        race, class_id, level = reader.unpack(f"BB6xB{CHARACTER_TAIL}x")
        found.append((Character(name, guid, CLASSES.get(class_id), level, random=False), race))
    return found
