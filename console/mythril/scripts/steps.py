"""Scripts: the protocol's own JSON commands one after another, and steps of our own."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from console.errors import UsageError
from console.mythril.pictures import Box, file_name
from console.mythril.protocol import ACTIONS, MAX_WAIT_SECONDS, Fields
from console.mythril.window.gestures import Input, read_input
from console.shell.commands import nearest
from console.wire.safe_json import decode_json_at
from widgets.safe import safe

MAX_SCRIPT_BYTES = 2**20
MAX_MASKS = 100
MAX_SIDE = 2**24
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
    seconds: float
    action: str = "EXPECT_LOG"

    def __str__(self) -> str:
        return f"{self.action} {self.text}"


class ExpectText(NamedTuple):
    text: str
    seconds: float
    absent: bool = False
    region: Box | None = None
    action: str = "EXPECT_TEXT"

    def __str__(self) -> str:
        return f"{self.action} {'no ' if self.absent else ''}{self.text}"


class ClickText(NamedTuple):
    text: str
    seconds: float = TEXT_SECONDS
    region: Box | None = None
    action: str = "CLICK_TEXT"

    def __str__(self) -> str:
        return f"{self.action} {self.text}"


class Compare(NamedTuple):
    baseline: str
    tolerance: float
    """The percentage of pixels that may differ."""
    noise: int
    masks: tuple[Box, ...]
    region: Box | None
    seconds: float
    action: str = "COMPARE"

    def __str__(self) -> str:
        return f"{self.action} {self.baseline}"


Step = Input | Restart | ExpectLog | ExpectText | ClickText | Compare
_OWN_ARGS = {
    "RESTART": (),
    "EXPECT_LOG": ("seconds",),
    "EXPECT_TEXT": ("seconds", "absent", "region"),
    "CLICK_TEXT": ("seconds", "region"),
    "COMPARE": ("tolerance", "noise", "masks", "region", "seconds"),
    "KEY": (),
    "DRAG": ("from", "to"),
}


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


def write_script(steps: Iterable[Input], comment: str = "") -> str:
    lines = [f"# {safe(line)}" for line in comment.splitlines()]
    lines += (json.dumps(each.as_json(), ensure_ascii=False) for each in steps)
    return "".join(f"{line}\n" for line in lines)


def _values(text: str, name: str) -> Iterator[tuple[int, object]]:
    start, end, line = 0, 0, 1
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decode_json_at(text, start)
        except json.JSONDecodeError as error:
            # An unclosed brace is only noticed further on.
            within = f" in the step that starts on line {line}" if error.lineno != line else ""
            where = f"{name}, line {error.lineno}"
            raise UsageError(f"{where}: not valid JSON{within}: {error.msg}") from None
        except ValueError:
            raise UsageError(
                f"{name}, line {line}: too deeply nested, or a number too long"
            ) from None
        yield line, value


def read_step(value: object) -> Step:
    """A step from decoded JSON. Raises `UsageError`."""
    fields = Fields(value, "a step")
    action = fields.take("action", str).strip().upper()
    if action in ACTIONS:
        return read_input(value)
    if action not in _OWN_ARGS:
        known = (*ACTIONS, *_OWN_ARGS)
        advice = nearest(action, known) or f"; choose from {', '.join(known)}"
        raise UsageError(f"there is no action {action[:40]!r}{advice}")
    args = Fields(fields.take("args", dict, {}), '"args"')
    for key in args.values.keys() - set(_OWN_ARGS[action]):
        raise UsageError(f"{action} has no argument {key!r}{nearest(key, _OWN_ARGS[action])}")
    for key in fields.values.keys() & set(_OWN_ARGS[action]):
        raise UsageError(f'"{key}" belongs inside "args"')
    if action == "RESTART":
        return Restart()
    if action in ("KEY", "DRAG"):
        return read_input(value)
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
        return ClickText(target, seconds, region)
    masks = args.take("masks", list, [])
    if len(masks) > MAX_MASKS:
        raise UsageError(f"a comparison has at most {MAX_MASKS} masks")
    return Compare(
        file_name(target),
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
