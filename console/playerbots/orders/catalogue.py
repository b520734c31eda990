"""The bots' chat commands: what each does, and whether it destroys something."""

import csv
import difflib
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from console.playerbots.orders import strategies

_PLACEHOLDER = re.compile(r"<[^>]*>|\[.*\]")
_QUESTIONS = ("c", "items", "inv", "quests", "spells", "debug")


class Entry(NamedTuple):
    verb: str
    arguments: str
    destructive: bool
    meaning: str
    question: bool
    """Whether it only makes the bot say something."""

    @property
    def usage(self) -> str:
        return f"{self.verb} {self.arguments}".strip()


@cache
def entries() -> dict[str, list[Entry]]:
    """The forms of each verb."""
    table = files("console.playerbots.orders").joinpath("commands.tsv").read_text("utf-8")
    forms: dict[str, list[Entry]] = {}
    for row in csv.DictReader(table.splitlines(), dialect="excel-tab"):
        verb, destructive = row["command"], row["destructive"] == "yes"
        question = row["group"] == "info" or verb in _QUESTIONS
        entry = Entry(verb, row["arguments"], destructive, row["meaning"], question)
        forms.setdefault(entry.verb, []).append(entry)
    return forms


def split_verb(order: str) -> tuple[str, str]:
    """The longest known verb that the order starts with, or "", and the rest."""
    words = order.split()
    for length in (3, 2, 1):
        verb = " ".join(words[:length])
        if verb in entries():
            return verb, " ".join(words[length:])
    return "", order


def lookup(order: str) -> Entry | None:
    """The most specific form that fits; where none does, the verb's most dangerous."""
    verb, arguments = split_verb(order)
    if not verb:
        return None
    forms = entries()[verb]
    exact = [entry for entry in forms if entry.arguments == arguments]
    fitting = exact or [entry for entry in forms if _pattern(entry.arguments).fullmatch(arguments)]
    if fitting:
        return max(fitting, key=lambda entry: (_specificity(entry), entry.destructive))
    return max(forms, key=lambda entry: entry.destructive)


def suggest(order: str) -> str | None:
    """The order with its unknown verb replaced by the nearest known one."""
    words = order.split()
    verbs = {verb.lower(): verb for verb in entries()}
    for length, cutoff in ((3, 0.85), (2, 0.85), (1, 0.6)):
        typed = " ".join(words[:length]).lower()
        nearest = difflib.get_close_matches(typed, verbs, 1, cutoff)
        if nearest:
            return " ".join([verbs[nearest[0]], *words[length:]])
    return None


def complete(typed: str, bot_class: str = "") -> Iterator[tuple[str, str]]:
    """Whole orders that start with what was typed, each with a line of help."""
    match = re.fullmatch(r"(.*\\)([^\\]*)", typed)
    if match:
        yield from ((match[1] + order, text) for order, text in complete(match[2], bot_class))
    elif match := re.fullmatch(r"((co|nc|de) (?:.*[ ,])?[-+~])([^,+~-]*)", typed):
        for name in strategies.choices(match[2], bot_class):
            if name.startswith(match[3]):
                yield match[1] + name, strategies.meaning(name)
    else:
        offered: dict[str, str] = {}
        for entry in (entry for forms in entries().values() for entry in forms):
            for order in _fixed_starts(entry):
                typing_argument = order != entry.usage and typed.startswith(order)
                if order.startswith(typed) or typing_argument:
                    shown = "" if order == entry.usage else f"{entry.usage}: "
                    offered.setdefault(typed if typing_argument else order, shown + entry.meaning)
        yield from offered.items()


@cache
def _fixed_starts(entry: Entry) -> list[str]:
    """The usage up to its first free argument, once for each choice that it lists."""
    start = re.split(r"[<\[]", entry.usage)[0]
    choice = re.match(r"[<\[](\w+(?:\|\w+)+)[>\]]", entry.usage[len(start) :])
    return [start + word for word in choice[1].split("|")] if choice else [start]


def _specificity(entry: Entry) -> int:
    return len(_PLACEHOLDER.sub("", entry.arguments).strip()) + ("object link" in entry.arguments)


@cache
def _pattern(arguments: str) -> re.Pattern[str]:
    if arguments == "<object link>":
        return re.compile(r"\|c\w{8}\|Hfound:[^|]*\|h[^|]*\|h\|r")
    literals = (re.escape(literal.strip()) for literal in _PLACEHOLDER.split(arguments))
    return re.compile(re.sub(r"(\.\*)+", ".*", ".*".join(literals)))
