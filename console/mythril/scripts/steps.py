"""Scripts: the protocol's own JSON commands one after another, and steps of our own."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from console.errors import UsageError
from console.mythril.pictures import Box, baseline_name
from console.mythril.protocol import ACTIONS, MAX_WAIT_SECONDS, Command, Fields
from console.mythril.window.gestures import Input, read_input
from console.shell.commands import nearest
from console.wire.safe_json import decode_json_at
from widgets.safe import safe

MAX_SCRIPT_BYTES = 2**20
MAX_MASKS = 100
MAX_SIDE = 2**24
NEAR_MISS = 0.8
"""How like a known key another must be to count as a typo, and not as a note."""
LOG_SECONDS, COMPARE_SECONDS, TEXT_SECONDS = 1.0, 2.0, 5.0
"""How long each kind of check goes on looking, unless its step says."""

# Commas and brackets may part the steps, so that a JSON array is a script too.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]++|(?:#|//).*+)*+")


class Restart(NamedTuple):
    action: str = "RESTART"

    def __str__(self) -> str:
        return self.action


class ExpectLog(NamedTuple):
    text: str
    seconds: float = LOG_SECONDS
    action: str = "EXPECT_LOG"

    def __str__(self) -> str:
        return f"{self.action} {self.text}"


class ExpectText(NamedTuple):
    text: str
    seconds: float = TEXT_SECONDS
    absent: bool = False
    region: Box | None = None
    action: str = "EXPECT_TEXT"

    def __str__(self) -> str:
        return f"{self.action} {'no ' if self.absent else ''}{self.text}"


class ClickText(NamedTuple):
    text: str
    seconds: float = TEXT_SECONDS
    region: Box | None = None
    effect: bool = True
    """The game has to answer the click."""
    action: str = "CLICK_TEXT"

    def __str__(self) -> str:
        return f"{self.action} {self.text}"


class Compare(NamedTuple):
    name: str
    """The baseline's name, as the script has it."""
    tolerance: float = 0
    """The percentage of pixels that may differ."""
    noise: int = 0
    masks: tuple[Box, ...] = ()
    region: Box | None = None
    seconds: float = COMPARE_SECONDS
    action: str = "COMPARE"

    @property
    def baseline(self) -> str:
        """The baseline's path below its folder."""
        return baseline_name(self.name)

    def __str__(self) -> str:
        return f"{self.action} {self.baseline}"


Check = ExpectLog | ExpectText | Compare
Step = Input | Restart | ClickText | Check
_ARGS: dict[str, tuple[str, ...]] = {
    "CLICK_BUTTON": ("effect",),
    "CLICK_COORDS": ("x", "y", "effect"),
    "WAIT": ("seconds",),
    "SCREENSHOT": ("filename", "inline"),
    **dict.fromkeys(("PING", "EXIT", "RESTART", "KEY"), ()),
    "EXPECT_LOG": ("seconds",),
    "EXPECT_TEXT": ("seconds", "absent", "region"),
    "CLICK_TEXT": ("seconds", "region", "effect"),
    "COMPARE": ("tolerance", "noise", "masks", "region", "seconds"),
    "DRAG": ("from", "to"),
}
_STEP_KEYS = ("action", "target", "args")
_ANY_ARG = sorted({name for names in _ARGS.values() for name in names})


def parse_script(text: str, name: str) -> list[Step]:
    """Every step, or `UsageError` with the line of the first mistake."""
    steps: list[Step] = []
    exited = False
    for line, value in _values(text, name):
        try:
            step = read_step(value)
            if exited and not isinstance(step, Restart | ExpectLog):
                raise UsageError("the game has exited by then; RESTART it first")
        except UsageError as error:
            raise UsageError(f"{name}, line {line}: {error}") from None
        exited = step.action == "EXIT" or (exited and step.action != "RESTART")
        steps.append(step)
    if not steps:
        raise UsageError(f'{name} has no steps; one looks like {{"action": "PING"}}')
    return steps


def write_script(steps: Iterable[Step], comment: str = "") -> str:
    lines = [f"# {safe(line)}" for line in comment.splitlines()]
    lines += (json.dumps(_as_json(each), ensure_ascii=False) for each in steps)
    return "".join(f"{line}\n" for line in lines)


def _as_json(step: Step) -> dict[str, object]:
    """A played step as `read_step` takes it, less the arguments that have their usual values."""
    if isinstance(step, Command) and step.action == "CLICK_COORDS" and not step.effect:
        return {"action": step.action, "args": {"x": step.x, "y": step.y, "effect": False}}
    if isinstance(step, Input):
        return step.as_json()
    usual = step._field_defaults
    args = {key: value for key, value in step._asdict().items() if value != usual.get(key, value)}
    return {"action": step.action, "target": step[0]} | ({"args": args} if args else {})


def _values(text: str, name: str) -> Iterator[tuple[int, object]]:
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            end = decode_json_at(text, start)[1]
            value = json.loads(text[start:end], object_pairs_hook=_without_repeats)
        except UsageError as error:
            raise UsageError(f"{name}, line {line}: {error}") from None
        except json.JSONDecodeError as error:
            # An unclosed brace is only noticed further on.
            within = f" in the step that starts on line {line}" if error.lineno != line else ""
            where = f"{name}, line {error.lineno}"
            raise UsageError(f"{where}: not valid JSON{within}: {error.msg}") from None
        except ValueError:
            why = "too deeply nested, or a number too long"
            raise UsageError(f"{name}, line {line}: {why}") from None
        yield line, value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key.lower() for key, _ in pairs).items():
        if count > 1:
            raise UsageError(f"the key {key[:40]!r} is there twice")
    return dict(pairs)


def _check_keys(action: str, fields: Fields, args: Fields) -> None:
    """Refuse a key that would be dropped, unless it is plainly a note."""
    known = _ARGS[action]
    for key, value in args.values.items():
        # The game's own commands take notes among their arguments too.
        suspect = action not in ACTIONS or key in _ANY_ARG or _is_typo(key, value, known)
        if suspect and key not in known:
            raise UsageError(f"{action} has no argument {key[:40]!r}{nearest(key, known)}")
    for key, value in fields.values.items():
        if key in _ANY_ARG:
            where = 'belongs inside "args"' if key in known else f"is no argument of {action}"
            raise UsageError(f'"{key}" {where}')
        if key not in _STEP_KEYS and _is_typo(key, value, (*_STEP_KEYS, *known)):
            advice = nearest(key, (*_STEP_KEYS, *known), 0.4) or '; arguments go in "args"'
            raise UsageError(f"a step has no key {key[:40]!r}{advice}")


def _is_typo(key: str, value: object, known: Iterable[str]) -> bool:
    return isinstance(value, dict) or bool(nearest(key.strip(), known, NEAR_MISS))


def read_step(value: object) -> Step:
    """A step from decoded JSON. Raises `UsageError`."""
    fields = Fields(value, "a step")
    for key in fields.values:
        if key != "action" and nearest(key, ["action"], NEAR_MISS):
            raise UsageError(f"a step has no key {key[:40]!r}; did you mean 'action'?")
    action = fields.take("action", str).strip().upper()
    if action not in _ARGS:
        advice = nearest(action, _ARGS) or f"; choose from {', '.join(_ARGS)}"
        raise UsageError(f"there is no action {action[:40]!r}{advice}")
    args = Fields(fields.take("args", dict, {}), '"args"')
    _check_keys(action, fields, args)
    if action == "RESTART":
        return Restart()
    # The game itself says whether a button's name hit something.
    effect = args.take("effect", bool, action in ("CLICK_COORDS", "CLICK_TEXT"))
    if action in (*ACTIONS, "KEY", "DRAG"):
        step = read_input(value)
        return replace(step, effect=True) if effect and isinstance(step, Command) else step
    target = fields.take("target", str, "")
    if not (target if action == "EXPECT_LOG" else target.strip()):
        noun = "the baseline's name" if action == "COMPARE" else "the text to look for"
        raise UsageError(f'{action} needs a "target": {noun}')
    usual = {"EXPECT_LOG": LOG_SECONDS, "COMPARE": COMPARE_SECONDS}.get(action, TEXT_SECONDS)
    seconds, region = _within(args, "seconds", float, usual, MAX_WAIT_SECONDS), _read_region(args)
    if action == "EXPECT_LOG":
        return ExpectLog(target, seconds)
    if action == "EXPECT_TEXT":
        return ExpectText(target, seconds, args.take("absent", bool, False), region)
    if action == "CLICK_TEXT":
        return ClickText(target, seconds, region, effect)
    masks = args.take("masks", list, [])
    if len(masks) > MAX_MASKS:
        raise UsageError(f"a comparison has at most {MAX_MASKS} masks")
    return Compare(
        target,
        _within(args, "tolerance", float, 0.0, 100),
        int(_within(args, "noise", int, 0, 255)),
        tuple(_read_box(mask, '"masks" is a list of') for mask in masks),
        region,
        seconds,
    )


def _within(args: Fields, key: str, kind: type, default: float, most: float) -> float:
    value: float = args.take(key, kind, default)
    if not 0 <= value <= most:
        raise UsageError(f'"{key}" runs from 0 to {most}')
    return value


def _read_region(args: Fields) -> Box | None:
    region = args.take("region", list, None)
    if region is None:
        return None
    box = _read_box(region, '"region" is')
    if not (box[2] and box[3]):
        raise UsageError('"region" needs a width and a height of at least 1')
    return box


def _read_box(box: object, subject: str) -> Box:
    if not (
        isinstance(box, list)
        and len(box) == 4
        and all(type(each) is int and 0 <= each <= MAX_SIDE for each in box)
    ):
        raise UsageError(f"{subject} [x, y, width, height], in whole pixels")
    return box[0], box[1], box[2], box[3]
