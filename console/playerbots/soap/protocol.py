"""The commands that may go to SOAP, their envelope, and what their replies mean.

The server's console ignores security levels, so only the forms in `FORMS` are ever sent.
"""

import html
import re
from typing import NamedTuple

import msgspec

from console.errors import UsageError
from console.playerbots.fleet.characters import CLASSES, Character

CONTENT_TYPE = "text/xml; charset=utf-8"
REMEDIES = ("revive", "unstuck", "refresh", "teleport")

_NAME = r"[^\W\d_]{1,24}"
_BOT = rf"{_NAME}|[0-9]{{1,10}}"
_PLACE = r"[A-Za-z][\w'-]{0,99}|\$home"
FORMS = {
    "info": "server info",
    "account": r"lookup player account ([A-Za-z0-9_]{1,32}) -1",
    "character": rf"cache info ({_BOT})",
    "places": r"lookup teleport ([\w'-]{1,100})",
    "revive": rf"revive ({_BOT})",
    "unstuck": rf"unstuck ({_BOT}) inn",
    "teleport": rf"teleport name ({_BOT}) ({_PLACE})",
    # With no name this hits every bot, and the name is an unescaped SQL pattern.
    "refresh": rf"playerbots rndbot refresh ({_NAME})",
}
# The failure of `lookup player account` for an account that is empty or absent, in each language.
NO_PLAYERS = ("No players found", "Keine Spieler gefunden", "没有找到这个玩家")
_LISTED = re.compile(
    r"^  (\S{1,24}) \(GUID (\d{1,10})\)(?: - [^-\n]+ - ([^-\n]+) - (\d{1,3})( - \[ONLINE\])?)?",
    re.M,
)


class Command(NamedTuple):
    """One of `FORMS`, with its bot, account or search text, and a teleport's place."""

    kind: str
    subject: str = ""
    place: str = ""

    @classmethod
    def parse(cls, line: str) -> "Command | None":
        matches = ((kind, re.fullmatch(form, line)) for kind, form in FORMS.items())
        return next((cls(kind, *match.groups()) for kind, match in matches if match), None)

    @property
    def remedy(self) -> str:
        """A remedy as a person gives it, such as `teleport Dalaran`."""
        return f"{self.kind} {self.place}".strip()


class ServerInfo(msgspec.Struct, frozen=True):
    people: int
    characters: int
    """The characters in the world, bots included."""
    update_ms: int | None
    """The mean time of a world update."""
    slow_update_ms: int | None
    """The 99th percentile of that time."""
    uptime: str


def remedy_line(remedy: str, bot: str) -> str:
    """The server's command for a remedy such as `revive` or `teleport Dalaran`."""
    kind, _, place = remedy.partition(" ")
    if kind not in REMEDIES or bool(place) != (kind == "teleport"):
        raise UsageError(f"{remedy!r} is not revive, unstuck, refresh or teleport PLACE")
    if place and not re.fullmatch(_PLACE, place):
        raise UsageError(f"{place!r} is not a place: the server's places are one word each")
    if not re.fullmatch(_NAME if kind == "refresh" else _BOT, bot):
        raise UsageError(f"{bot!r} is not a character's name, which has only letters")
    return {
        "revive": f"revive {bot}",
        "unstuck": f"unstuck {bot} inn",
        "teleport": f"teleport name {bot} {place}",
        "refresh": f"playerbots rndbot refresh {bot}",
    }[kind]


def envelope(line: str) -> bytes:
    """The body of a request. A command that is not in `FORMS` raises `UsageError`."""
    if not Command.parse(line):
        raise UsageError(f"{line[:80]!r} is not one of the commands that may be sent to SOAP")
    return (
        '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:n="urn:AC"><e:Body>'
        f"<n:executeCommand><command>{html.escape(line, quote=False)}</command></n:executeCommand>"
        "</e:Body></e:Envelope>"
    ).encode()


def element(body: bytes, *names: str) -> str | None:
    """The text of the first of these elements. Replies are not always well-formed XML."""
    text = body.decode("utf-8", "replace")
    for name in names:
        start = re.search(rf"<{name}(?: [^<>]{{0,200}}?)?(/?)>", text)
        if start:
            inside = "" if start[1] else text[start.end() :].partition(f"</{name}>")[0]
            # Python's parser refuses a reference of thousands of digits.
            return html.unescape(re.sub(r"&#\d{9,}", "", inside)).replace("\r\n", "\n").rstrip()
    return None


def output(body: bytes) -> str | None:
    """What the command printed, or None if this is not a SOAP reply."""
    return element(body, "result", "faultstring")


def listed_characters(text: str) -> list[Character]:
    """The characters in a reply to `lookup player account`."""
    return [
        Character(name, int(guid), kind.lower(), int(level), bool(online), random=True)
        if level
        else Character(name, int(guid), random=True)
        for name, guid, kind, level, online in _LISTED.findall(text)
    ]


def is_whole_listing(ok: bool, text: str) -> bool:
    """Whether a reply to `lookup player account` tells all that the account holds."""
    if not ok:
        return text.startswith(NO_PLAYERS)
    return 0 < len(listed_characters(text)) >= len(text.strip().split("\n")) - 1


def cached_character(text: str) -> Character | None:
    """The character in a reply to `cache info`. Its labels are translated, but not its order."""
    lines = [line for line in text.split("\n") if line.startswith("|-")]
    numbers = [re.search(r"(\d{1,10})\W*$", line[-40:]) for line in lines]
    name = re.search(r"[:：] ?(\w{1,24}) \(", lines[0]) if lines else None
    values = [int(number[1]) for number in numbers if number]
    if not name or len(values) != len(lines) or len(values) < 9:
        return None
    guid, _, class_id, _, _, level, _, _, group = values[:9]
    return Character(name[1], guid, CLASSES.get(class_id), level, group=group)


def places(text: str) -> list[str]:
    """The names in a reply to `lookup teleport`."""
    return re.findall(rf"^ +\d+ ({_PLACE})$", text, re.M)


def server_info(text: str) -> ServerInfo | None:
    counts = re.search(r"Connected players: (\d{1,9})\. Characters in world: (\d{1,9})", text)
    mean = re.search(r"Mean: (\d{1,9})ms", text)
    slow = re.search(r"\(95, 99, max\): \d+ms, (\d{1,9})ms", text)
    uptime = re.search(r"uptime: (.{1,80})", text)
    if not counts:
        return None
    return ServerInfo(
        int(counts[1]),
        int(counts[2]),
        int(mean[1]) if mean else None,
        int(slow[1]) if slow else None,
        uptime[1].strip() if uptime else "",
    )
