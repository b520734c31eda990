"""Scripts: the protocol's own JSON commands one after another, and three steps of our own."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from console.commands import nearest
from console.errors import UsageError
from console.mythril.pictures import Box, file_name
from console.mythril.protocol import ACTIONS, MAX_WAIT_SECONDS, Command, Fields, read_command
from console.wire.safe_json import decode_json_at

MAX_SCRIPT_BYTES = 2**20
MAX_MASKS = 100
MAX_SIDE = 2**24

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


class Compare(NamedTuple):
    baseline: str
    tolerance: float
    """The percentage of pixels that may differ."""
    noise: int
    masks: tuple[Box, ...]
    action: str = "COMPARE"

    def __str__(self) -> str:
        return f"{self.action} {self.baseline}"


Step = Command | Restart | ExpectLog | Compare
_OWN_ARGS = {"RESTART": (), "EXPECT_LOG": ("seconds",), "COMPARE": ("tolerance", "noise", "masks")}


def parse_script(text: str, name: str) -> list[Step]:
    """Every step, or `UsageError` with the line of the first mistake."""
    steps: list[Step] = []
    exited = False
    for line, value in _values(text, name):
        try:
            step = _read_step(value)
            if exited and isinstance(step, Command | Compare):
                raise UsageError("the game has exited by then; RESTART it first")
        except UsageError as error:
            raise UsageError(f"{name}, line {line}: {error}") from None
        exited = step.action == "EXIT" or (exited and step.action != "RESTART")
        steps.append(step)
    if not steps:
        raise UsageError(f'{name} has no steps; one looks like {{"action": "PING"}}')
    return steps


def write_script(commands: Iterable[Command]) -> str:
    return "".join(json.dumps(each.as_json(), ensure_ascii=False) + "\n" for each in commands)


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


def _read_step(value: object) -> Step:
    fields = Fields(value, "a step")
    action = fields.take("action", str).strip().upper()
    if action in ACTIONS:
        return read_command(value)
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
    if not (target := fields.take("target", str, "")):
        noun = "the text to look for" if action == "EXPECT_LOG" else "the baseline's name"
        raise UsageError(f'{action} needs a "target": {noun}')
    if action == "EXPECT_LOG":
        return ExpectLog(target, _within(args, "seconds", float, 1.0, MAX_WAIT_SECONDS))
    return Compare(
        file_name(target),
        _within(args, "tolerance", float, 0.0, 100),
        int(_within(args, "noise", int, 0, 255)),
        _read_masks(args.take("masks", list, [])),
    )


def _within(args: Fields, key: str, kind: type, default: float, most: float) -> float:
    value: float = args.take(key, kind, default)
    if not 0 <= value <= most:
        raise UsageError(f'"{key}" runs from 0 to {most}')
    return value


def _read_masks(masks: list[object]) -> tuple[Box, ...]:
    if len(masks) > MAX_MASKS:
        raise UsageError(f"a comparison has at most {MAX_MASKS} masks")
    boxes = []
    for mask in masks:
        if not (
            isinstance(mask, list)
            and len(mask) == 4
            and all(type(each) is int and 0 <= each <= MAX_SIDE for each in mask)
        ):
            raise UsageError('"masks" is a list of [x, y, width, height], in whole pixels')
        boxes.append((mask[0], mask[1], mask[2], mask[3]))
    return tuple(boxes)
