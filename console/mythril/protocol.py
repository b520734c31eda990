"""The six commands, checked so that none can jam the game, and what a reply line means."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from console.errors import UsageError
from console.shell.commands import nearest
from console.wire.safe_json import decode_json

ACTIONS = ("CLICK_BUTTON", "CLICK_COORDS", "WAIT", "SCREENSHOT", "PING", "EXIT")
BUTTONS = (
    *("Collect", "Next Day", "Settings", "Materia", "Jobs", "Shop", "Log", "Progress"),
    *("Test Combat", "Pause", "Fullscreen"),
)
COMBAT_BUTTONS = ("Attack", "Defend")
TRAPS = {
    "Test Combat": "Test Combat starts a fight that never ends. Until a restart the game takes "
    "only Attack and Defend, and sends no screenshots.",
    "Pause": "Pause stops the game's command queue. Only its own window can unpause it.",
    "Fullscreen": "Fullscreen jams the game's command queue until it is restarted.",
}
OUT_OF_REACH = ("Pause", "Log", "Progress")
"""The buttons that lie outside the part of the real game's window that takes the pointer."""
DIALOG_BUTTONS = ("Close", "Ok", "Cancel", "Buy")
COORDS_REFUSAL = "Invalid 'x' or 'y' arguments for CLICK_COORDS. Must be integers."

MAX_LINE = 16 * 2**20
MAX_COMMAND = 2**16
MAX_LABEL = 200
MAX_WAIT_SECONDS = 3600
MAX_COORDINATE = 2**31 - 1
MAX_SHOWN = 2000

_BREAKS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_REFUSAL = re.compile(
    r"Button not found: |Unknown command: |Error receiving command: |Invalid '|\w+ command requires"
)
_ECHO = re.compile(
    r"PONG$|Clicking (button|coordinates): |Waiting for \S+ seconds|Taking screenshot: "
    r'|Screenshot result: |Button not found: |Unknown command: |.*"(?i:action|target)"\s*:'
)
_INLINE = re.compile(rb"(?:Screenshot result: )?(?:data:image/\w+;base64,|(?=iVBORw0KGgo))")
_RESULT = b"Screenshot result: "
_PATH = re.compile(
    r"(?:^Screenshot result: |^(?=\S+$)|(?:^|\s)(?=/|[a-z]:[\\/]|\\\\))(.+\.png)$", re.IGNORECASE
)
_VERDICT_KEYS = {"status", "ok", "success", "result", "response", "message", "alive", "error"}


class WouldJam(UsageError):
    """The real game stops answering for good after such a command."""


class Command(msgspec.Struct, frozen=True):
    """One of the six commands. Making one that the game cannot take raises `UsageError`."""

    action: str
    target: str = ""
    x: int = 0
    y: int = 0
    seconds: float = 0.0
    filename: str = ""
    inline: bool | None = None
    """Whether the picture comes in the reply. None follows the configured screenshot mode."""
    effect: bool = False
    """A click of a script's that the game has to answer. This is never sent."""

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            advice = nearest(self.action, ACTIONS) or f"; choose from {', '.join(ACTIONS)}"
            raise UsageError(f"there is no action {self.action[:40]!r}{advice}")
        if _BREAKS.search(self.target + self.filename):
            raise WouldJam("a line break or control character in a name could fake a reply")
        if self.action == "CLICK_BUTTON" and not 0 < len(self.target) <= MAX_LABEL:
            raise UsageError(f"CLICK_BUTTON needs a target: a label of 1 to {MAX_LABEL} characters")
        if self.seconds < 0:
            raise WouldJam("a negative WAIT would jam the game")
        if not self.seconds <= MAX_WAIT_SECONDS:
            raise UsageError(f"a WAIT is a number of seconds, at most {MAX_WAIT_SECONDS}")
        if not (0 <= self.x <= MAX_COORDINATE and 0 <= self.y <= MAX_COORDINATE):
            raise UsageError(f"x and y run from 0 to {MAX_COORDINATE}")

    @property
    def warning(self) -> str:
        """What this command would do to the real game, if that is worth knowing first."""
        return TRAPS.get(self.target, "") if self.action == "CLICK_BUTTON" else ""

    @property
    def works_in_combat(self) -> bool:
        return self.action == "CLICK_BUTTON" and self.target in COMBAT_BUTTONS

    @property
    def subject(self) -> str:
        if self.action == "CLICK_COORDS":
            return f"{self.x},{self.y}"
        return f"{self.seconds:g} s" if self.action == "WAIT" else self.target

    def __str__(self) -> str:
        return f"{self.action} {self.subject}".strip()

    def as_json(self) -> dict[str, object]:
        if self.action == "CLICK_BUTTON":
            return {"action": self.action, "target": self.target}
        named = {"filename": self.filename or None, "inline": self.inline}
        args = {
            "CLICK_COORDS": {"x": self.x, "y": self.y},
            # The game refuses a whole number here.
            "WAIT": {"seconds": float(self.seconds)},
            "SCREENSHOT": {name: value for name, value in named.items() if value is not None},
        }.get(self.action)
        return {"action": self.action, "args": args} if args else {"action": self.action}

    def encode(self) -> bytes:
        return json.dumps(self.as_json(), separators=(",", ":")).encode()


PING = Command("PING")
EXIT = Command("EXIT")
SCREENSHOT = Command("SCREENSHOT")
DEFEND = Command("CLICK_BUTTON", "Defend")


class Fields:
    """A JSON object whose keys ignore case, and whose values are taken by kind."""

    def __init__(self, value: object, noun: str) -> None:
        if not isinstance(value, dict):
            raise UsageError(f"{noun} must be a JSON object, in braces")
        self._noun = noun
        self.values: dict[str, Any] = {key.lower(): each for key, each in value.items()}
        if len(self.values) < len(value):
            raise UsageError(f"{noun} has a key twice")

    def take(self, key: str, kind: type, default: object = ...) -> Any:
        if key.lower() not in self.values:
            if default is ...:
                raise UsageError(f'{self._noun} needs "{key}"')
            return default
        value = self.values[key.lower()]
        if value is None:
            raise WouldJam(f'"{key}" is null, and nulls jam the game; leave it out')
        whole = kind is int and type(value) is float and value.is_integer()
        if whole or (kind is float and type(value) is int and abs(value) < 2**63):
            return kind(value)
        if type(value) is not kind:
            noun = {str: "text in quotes", int: "a whole number", float: "a number"}
            noun |= {bool: "true or false", dict: "an object", list: "a list"}
            raise UsageError(f'"{key}" must be {noun[kind]}, not {json.dumps(value)[:40]}')
        return value


def read_command(value: object) -> Command:
    """A command from decoded JSON. Like the game, it ignores keys that it does not know."""
    fields = Fields(value, "a command")
    action = fields.take("action", str).strip().upper()
    target = fields.take("target", str, "")
    args = Fields(fields.take("args", dict, {}), f'the "args" of {action[:40]}')
    match action:
        case "CLICK_BUTTON":
            return Command(action, target)
        case "CLICK_COORDS":
            return Command(action, x=args.take("x", int), y=args.take("y", int))
        case "WAIT":
            return Command(action, seconds=args.take("seconds", float))
        case "SCREENSHOT":
            inline = args.take("inline", bool, {"inline": True, "path": False}.get(target.lower()))
            return Command(action, filename=args.take("filename", str, ""), inline=inline)
    return Command(action)


def parse_command(data: bytes) -> Command:
    if len(data) > MAX_COMMAND:
        raise UsageError(f"a command is at most {MAX_COMMAND // 1024} KiB")
    try:
        return read_command(decode_json(data))
    except ValueError as error:
        raise UsageError(f"not a JSON command: {error}") from None


class Reply(NamedTuple):
    kind: Literal["pong", "picture", "path", "refusal", "verdict", "text"]
    """A verdict is a JSON reply that says no more than that the command ran."""
    text: str = ""
    """The line, without any image data."""
    content: bytes = b""
    """A picture's line, which `base64_of` takes, or a path."""


def base64_of(content: bytes) -> bytes:
    start = _INLINE.match(content)
    return content[start.end() :].strip() if start else content.removeprefix(_RESULT).strip()


def read_reply(data: bytes, wants_picture: bool = False) -> Reply:
    """One line of the game's, in either of its dialects or as JSON."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if _INLINE.match(data):
        return Reply("picture", content=data)
    text = data[: MAX_SHOWN * 4].decode("utf-8", "replace").removesuffix("\r")[:MAX_SHOWN]
    if text == "PONG":
        return Reply("pong", text)
    if _REFUSAL.match(text):
        return Reply("refusal", text)
    if text.lstrip()[:1] == "{" and (reply := _read_json(data, text, wants_picture)):
        return reply
    if (wants_picture or data.startswith(_RESULT)) and (path := _path_in(text)):
        return Reply("path", text, path.encode())
    return Reply("picture", content=data) if data.startswith(_RESULT) else Reply("text", text)


def is_echo(line: str) -> bool:
    """Whether a line of the game's only repeats a command back."""
    return bool(_ECHO.match(line))


def find_whole(text: str, line: str, *, loose: bool = False) -> Iterator[re.Match[str]]:
    """Each place where `line` holds `text`. A number at either end of `text` must match whole.

    If `loose`, the space after a colon may be there or not.
    """
    before = after = ""
    if re.match(r"[.,]?\d", text):
        # A hyphen after a word or a number is no minus sign.
        before = r"(?<!\d)(?<!\d[.,])(?<!(?<!\w)[-−.])"
    if re.search(r"\d[.,]?\Z", text):
        after = r"(?!\d)" if text[-1] in ".," else r"(?![.,]?\d)"
    body = ": ?".join(map(re.escape, re.split(": ?(?=.)", text))) if loose else re.escape(text)
    return re.finditer(before + body + after, line)


def refusal_text(refusal: str) -> str:
    """What a refusal of the real game's really means."""
    label = refusal.removeprefix("Button not found: ")
    if refusal == COORDS_REFUSAL:
        return (
            "The real game refuses every CLICK_COORDS, through a type check of its own that "
            "cannot pass. With --window, a click is a real one."
        )
    if label in DIALOG_BUTTONS:
        return f"{refusal}. No label reaches into a dialog; click its text, with --window."
    if label in COMBAT_BUTTONS:
        return f"{refusal}. It exists only in combat."
    if label == refusal or label in BUTTONS:
        return refusal
    return refusal + nearest(label.title(), (*BUTTONS, *COMBAT_BUTTONS), cutoff=0.7)


def _path_in(text: str) -> str:
    found = text.lower().endswith(".png") and _PATH.search(text)
    return found[1] if found else ""


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _strings(each, name.lower())
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each, key)


def _is_picture(text: str) -> bool:
    return text.startswith(("data:image/", "iVBORw0KGgo"))


def _without_pictures(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_pictures(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_pictures(each) for each in value]
    return "(picture)" if isinstance(value, str) and _is_picture(value) else value


def _failed(top: Mapping[str, object]) -> bool:
    status = str(top.get("status", "")).lower()
    denied = top.get("ok") is False or top.get("success") is False
    return denied or bool(top.get("error")) or status.startswith(("err", "fail"))


def _read_json(data: bytes, text: str, wants_picture: bool) -> Reply | None:
    try:
        value = decode_json(data, dict)
    except ValueError:
        return None
    top = {key.lower(): each for key, each in value.items()}
    strings = [(key, each) for key, each in _strings(value) if key != "target"]
    if picture := next((each for _, each in strings if _is_picture(each)), ""):
        shown = json.dumps(_without_pictures(value), ensure_ascii=False)[:MAX_SHOWN]
        return Reply("picture", shown, picture.encode())
    if _failed(top):
        return Reply("refusal", text)
    if "pong" in top or any(each.upper() in ("PING", "PONG") for _, each in strings):
        return Reply("pong", text)
    paths = [(key, each) for key, each in strings if each.lower().endswith(".png")]
    if wants_picture and paths:
        return Reply("path", text, max(paths, key=lambda pair: "path" in pair[0])[1].encode())
    return Reply("verdict" if top.keys() & _VERDICT_KEYS else "text", text)
