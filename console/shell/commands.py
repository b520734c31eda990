"""Named, typed actions. One table feeds the keys, footer, help, palette and the `:` line."""

import difflib
import inspect
import math
import re
import types
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import (
    Any,
    Literal,
    LiteralString,
    NamedTuple,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from console.errors import UsageError
from console.storage import user_path

Method = TypeVar("Method", bound=Callable[..., Any])
Candidates = Iterable[str | tuple[str, str]]
"""Completions, each alone or with a line of help."""
_SWITCH = {"on": True, "off": False}


class Key(NamedTuple):
    """A placeholder, in a hint or in help, for whichever key runs this command line."""

    line: str


Word = str | tuple[str, str] | Key
Words = Iterable[Word]
"""A sentence in pieces: plain text, text with its style, and keys."""


def keyed(template: LiteralString, *outside: Word | int) -> list[Word]:
    """A sentence with keys in it: `keyed("{zoom} zooms in on {}.", name)`.

    `{line}` is the key of that command line. Each `{}` takes one of `outside` as it stands, so
    text from a server or a user never passes through the template.
    """
    given = (str(each) if isinstance(each, int) else each for each in outside)
    parts = re.split(r"\{(.*?)\}", template)
    words = [
        (Key(part) if part else next(given)) if at % 2 else part for at, part in enumerate(parts)
    ]
    return [word for word in words if word]


class MissingArgument(UsageError):
    """A command was given too few arguments. The `:` line then opens for the rest."""


def nearest(word: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A clause that suggests the closest known word, or nothing."""
    close = difflib.get_close_matches(word[:80], list(known), n=1, cutoff=cutoff)
    return f"; did you mean {close[0]!r}?" if close else ""


class Parameter(NamedTuple):
    name: str
    kind: Any
    required: bool

    @property
    def choices(self) -> Mapping[str, object]:
        if get_origin(self.kind) is Literal:
            return {str(value): value for value in get_args(self.kind)}
        return _SWITCH if self.kind is bool else {}

    @property
    def usage(self) -> str:
        choices = "|".join(self.choices)
        shown = choices if 0 < len(choices) <= 28 else self.name.upper()
        return shown if self.required else f"[{shown}]"

    def read(self, word: str) -> object:
        if choices := self.choices:
            for name, value in choices.items():
                if name.casefold() == word.casefold():
                    return value
            raise UsageError(f"{self.name} is one of {', '.join(choices)}, not {word!r}")
        if self.kind in (int, float):
            try:
                if math.isfinite(value := self.kind(word)):
                    return value
            except (ValueError, OverflowError):
                pass
            noun = "a whole number" if self.kind is int else "a number"
            raise UsageError(f"{self.name} is {noun}, not {word!r}")
        return user_path(word) if self.kind is Path else word


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    method: Callable[..., Any]
    keys: Mapping[str, str]
    """Key to argument text."""
    footer: str
    when: Callable[[Any], object] | None
    view: bool
    complete: Callable[[Any, str], Candidates] | None

    @cached_property
    def parameters(self) -> list[Parameter]:
        hints = get_type_hints(self.method)
        found = []
        for name, parameter in list(inspect.signature(self.method).parameters.items())[1:]:
            kind = hints[name]
            if get_origin(kind) in (Union, types.UnionType):
                kind = get_args(kind)[0]
            found.append(Parameter(name, kind, parameter.default is parameter.empty))
        return found

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(parameter.usage for parameter in self.parameters)])

    def applies(self, owner: object) -> bool:
        return self.when is None or bool(self.when(owner))

    def read_arguments(self, text: str) -> list[object]:
        words = text.strip().split(None, max(len(self.parameters) - 1, 0))
        if words and not self.parameters:
            raise UsageError(f"{self.name} takes no arguments")
        if len(words) < sum(parameter.required for parameter in self.parameters):
            raise MissingArgument(f"Usage: {self.usage}")
        return [p.read(word) for p, word in zip(self.parameters, words, strict=False)]

    def candidates(self, owner: object, typed: str) -> Candidates:
        if self.complete:
            return self.complete(owner, typed)
        done = typed[: typed.rfind(" ") + 1]
        upcoming = self.parameters[len(done.split()) :]
        return [done + choice for choice in upcoming[0].choices] if upcoming else []


def command(
    name: str,
    help: str,
    *,
    keys: str | Mapping[str, str] = "",
    footer: str = "",
    when: Callable[[Any], object] | None = None,
    view: bool = False,
    complete: Callable[[Any, str], Candidates] | None = None,
) -> Callable[[Method], Method]:
    """Make a method, plain or async, a command. A string that it returns is shown as a notice.

    Its parameters are read from the line by their annotations: str, int, float, bool (on, off),
    Path or a Literal. The last takes the rest of the line as typed, so nothing needs quotes.

    `keys` is space-separated keys ("t", "G", "+", "space", "ctrl+x"), or a mapping from key to
    argument text. A key that leaves out a required argument opens the `:` line. `footer` is a
    word for the footer. `when` limits the command to a mode, so commands may share a key.
    `view` says that it sends nothing, so it also works on a recording, a tap and the past.
    `complete` gives candidates for the whole argument text; those that start with it are shown.
    """
    bound = dict.fromkeys(keys.split(), "") if isinstance(keys, str) else keys

    def decorate(method: Method) -> Method:
        vars(method)["command"] = Command(name, help, method, bound, footer, when, view, complete)
        return method

    return decorate


def commands_of(owner: type) -> Mapping[str, Command]:
    """A class's commands: its own first, then its bases'."""
    return _table(owner)


@cache
def _table(owner: type) -> Mapping[str, Command]:
    table: dict[str, Command] = {}
    for base in owner.__mro__:
        for member in vars(base).values():
            if inspect.isfunction(member) and (found := vars(member).get("command")):
                table.setdefault(found.name, found)
    return table


class Binding(NamedTuple):
    key: str
    command: Command
    arguments: str

    @property
    def line(self) -> str:
        return f"{self.command.name} {self.arguments}".strip()


def bindings_of(
    owner: type, remaps: Mapping[str, list[str]], withheld: Collection[str] = ()
) -> list[Binding]:
    """A class's keys, less the `withheld` defaults, after `remaps` has given some lines others."""
    table = commands_of(owner)
    chosen = [
        Binding(key, table[name], arguments)
        for line, keys in remaps.items()
        for name, _, arguments in [line.partition(" ")]
        if name in table
        for key in keys
    ]
    taken = {key for keys in remaps.values() for key in keys}.union(withheld)
    defaults = (
        Binding(key, each, text) for each in table.values() for key, text in each.keys.items()
    )
    return chosen + [each for each in defaults if each.line not in remaps and each.key not in taken]
