"""Takes game commands, and nothing else, out of an agent's free text."""

import json
import re
from typing import Literal, NamedTuple

from console.errors import UsageError
from console.mythril.protocol import Fields
from console.mythril.scripts.steps import ClickText, read_step
from console.mythril.window.gestures import Input, read_input
from console.wire.safe_json import decode_json_at

MAX_ANSWER = 2**16

Ending = Literal["done", "failed"]
_OPENING = re.compile(r'\{\s*"')
_ENDING = re.compile(r"^[ \t*#>`]*(DONE|FAILED)\b", re.MULTILINE)
_FENCE = re.compile(r"```\w*|^[\s,\[\]]+$", re.MULTILINE)


class Answer(NamedTuple):
    words: str
    """What the agent said beside its commands."""
    commands: list[Input | ClickText]
    mistakes: list[str]
    """Why each thing that looked like a command was not taken."""
    ending: Ending | None


def read_answer(text: str) -> Answer:
    if len(text) > MAX_ANSWER:
        return Answer("", [], [f"an answer is at most {MAX_ANSWER:,} characters"], None)
    commands, mistakes, words = [], [], []
    kept = searched = 0
    while opening := _OPENING.search(text, searched):
        start, searched = opening.start(), opening.end()
        try:
            value, end = decode_json_at(text, start)
        except json.JSONDecodeError as error:
            searched = max(error.pos, searched)
            if '"action"' in text[start : searched + 80].lower():
                mistakes.append(f"{text[start : start + 60]!r} is not valid JSON: {error.msg}")
            continue
        except ValueError:
            mistakes.append("the JSON is nested too deeply, or holds a number too long")
            break
        # An object with no action may be a wrapper, with the commands inside.
        if any(key.lower() == "action" for key in value):
            words.append(text[kept:start])
            kept = searched = end
            try:
                commands.append(_read_command(value))
            except UsageError as error:
                mistakes.append(f"{text[start:end][:80]}: {error}")
    said = " ".join(_FENCE.sub("", piece).strip() for piece in [*words, text[kept:]]).strip()
    ending: Ending | None = None
    if verdicts := _ENDING.findall("\n".join([*words, text[kept:]])):
        ending = "failed" if "FAILED" in verdicts else "done"
    return Answer(said, commands, mistakes, ending)


def _read_command(value: object) -> Input | ClickText:
    """One of a script's steps that act on the game. Its checks touch files, and are not taken."""
    if Fields(value, "a command").take("action", str).strip().upper() != "CLICK_TEXT":
        return read_input(value)
    step = read_step(value)
    assert isinstance(step, ClickText)
    return step
