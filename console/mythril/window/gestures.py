"""What is done in the game's window rather than sent to it: keys and drags."""

import msgspec

from console.errors import UsageError
from console.mythril.protocol import MAX_COORDINATE, TRAPS, Command, Fields, read_command
from console.shell.commands import nearest

MODIFIERS = {"shift": 0xFFE1, "ctrl": 0xFFE3, "alt": 0xFFE9}
KEYS = {
    **{"escape": 0xFF1B, "esc": 0xFF1B, "enter": 0xFF0D, "return": 0xFF0D, "space": 0x20},
    **{"tab": 0xFF09, "backspace": 0xFF08, "delete": 0xFFFF, "insert": 0xFF63},
    **{"home": 0xFF50, "left": 0xFF51, "up": 0xFF52, "right": 0xFF53, "down": 0xFF54},
    **{"pageup": 0xFF55, "pagedown": 0xFF56, "end": 0xFF57},
    **{f"f{number}": 0xFFBD + number for number in range(1, 13)},
    **MODIFIERS,
}
"""X11's keysym for each name. That of an ASCII character is its code."""
WINDOW_TRAPS = {
    "Pause": "Pause stops the game's command queue, which leaves only its window. The real game's "
    "Pause button is out of the pointer's reach, so there only a restart ends a pause.",
    "Fullscreen": TRAPS["Fullscreen"],
}
NEEDS_WINDOW = "needs the game's real window: start it with --window"


class KeyPress(msgspec.Struct, frozen=True):
    """A key by name or as a character, after any `ctrl+`, `shift+` and `alt+`."""

    name: str
    action = "KEY"

    def __post_init__(self) -> None:
        self.keysyms()

    def keysyms(self) -> list[int]:
        *held, key = self.name[:-1].split("+")
        key += self.name[-1:]
        for name in held:
            if name.lower() not in MODIFIERS:
                raise UsageError(f"{name[:20]!r} is not one of {', '.join(MODIFIERS)}")
        if len(key) == 1 and " " <= key <= "~":
            return [*(MODIFIERS[name.lower()] for name in held), ord(key)]
        if key.lower() not in KEYS:
            advice = nearest(key.lower(), KEYS) or "; name one such as Escape, F11 or a"
            raise UsageError(f"there is no key {key[:20]!r}{advice}")
        return [KEYS[name.lower()] for name in (*held, key)]

    @property
    def subject(self) -> str:
        return self.name

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    def as_json(self) -> dict[str, object]:
        return {"action": self.action, "target": self.name}


class Drag(msgspec.Struct, frozen=True):
    """A press of the left button at one pixel, and its release at another."""

    start: tuple[int, int]
    end: tuple[int, int]
    action = "DRAG"

    def __post_init__(self) -> None:
        for point in (self.start, self.end):
            if len(point) != 2 or not all(
                type(n) is int and 0 <= n <= MAX_COORDINATE for n in point
            ):
                raise UsageError('a drag goes "from" one [x, y] "to" another, in whole pixels')

    @property
    def subject(self) -> str:
        return "{},{} to {},{}".format(*self.start, *self.end)

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    def as_json(self) -> dict[str, object]:
        return {"action": self.action, "args": {"from": list(self.start), "to": list(self.end)}}


Input = Command | KeyPress | Drag
"""Anything that can be done to a game."""


def read_input(value: object) -> Input:
    """A command or a gesture from decoded JSON. Raises `UsageError`."""
    fields = Fields(value, "a command")
    action = fields.take("action", str).strip().upper()
    if action == "KEY":
        return KeyPress(fields.take("target", str))
    if action == "DRAG":
        args = Fields(fields.take("args", dict, {}), 'the "args" of DRAG')
        return Drag(tuple(args.take("from", list)), tuple(args.take("to", list)))
    return read_command(value)


def warning_for(step: object, *, window: bool) -> str:
    """How a step would trap the game, or nothing."""
    if not (isinstance(step, Command) and step.warning):
        return ""
    return WINDOW_TRAPS.get(step.target, "") if window else step.warning
