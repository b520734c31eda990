"""Finds the command for a key or a line, among the scopes that are listening, and runs it."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from console.errors import UsageError
from console.internal_errors import error_text
from console.shell.commands import (
    Binding,
    Candidates,
    Command,
    Key,
    MissingArgument,
    Words,
    bindings_of,
    commands_of,
    keyed,
    nearest,
)
from console.shell.pane import BasePane, Shell
from console.shell.terminals import AZERTY_DIGITS, YIELDING_KEYS, intercepted_keys
from console.systems import TITLES
from widgets.prompt import Advice, Choice
from widgets.surface import Span

MAX_CHOICES = 60
QUIT_WORDS = ("q", "q!", "qa", "qa!", "wq", "exit")
"""What other programs have taught people to type. Alone on the line, each means `quit`."""
_KEY_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


def key_label(key: str) -> str:
    return _KEY_LABELS.get(key, key)


def keys_label(keys: Sequence[str]) -> str:
    """Several keys as one label, with the arrows run together."""
    arrows = [arrow for arrow in "←↑↓→" if arrow in map(key_label, keys)]
    others = [label for label in map(key_label, dict.fromkeys(keys)) if label not in arrows]
    return " ".join(["".join(arrows), *others]).strip()


class Scope(NamedTuple):
    """An object with commands, and its name under `[keys]` in the settings."""

    owner: object
    name: str


def scopes_of(pane: BasePane) -> list[Scope]:
    return [Scope(group, pane.system) for group in pane.command_groups]


class Dispatcher:
    """The way from a key or a typed line to its command."""

    def __init__(self, shell: Shell, scopes: Callable[[], Sequence[Scope]]) -> None:
        self._shell = shell
        self._scopes = scopes
        self._bindings: dict[type, list[Binding]] = {}
        self._conditions: dict[type, dict[object, Command]] = {}
        self._verdicts: list[tuple[Scope, list[object]]] = []
        self._working: dict[str, tuple[object, Binding]] = {}
        self._labels: dict[tuple[object, ...], str] = {}

    def bindings(self, scope: Scope) -> list[Binding]:
        kind = type(scope.owner)
        if kind not in self._bindings:
            remaps = self._shell.shared.settings.keys
            chosen = {key for table in remaps.values() for keys in table.values() for key in keys}
            bindings = bindings_of(kind, remaps.get(scope.name, {}), YIELDING_KEYS & chosen)
            # Hints name a command's first key, which should be one that arrives.
            intercepted = intercepted_keys(os.environ)
            self._bindings[kind] = sorted(bindings, key=lambda each: each.key in intercepted)
        return self._bindings[kind]

    def is_bound(self, key: str) -> bool:
        return any(each.key == key for scope in self._scopes() for each in self.bindings(scope))

    def usable(self, owner: object, command: Command) -> bool:
        return (command.view or not self._shell.shared.orders_off) and command.applies(owner)

    def commands(self) -> Iterator[tuple[object, Command]]:
        for owner, _ in self._scopes():
            for command in commands_of(type(owner)).values():
                yield owner, command

    def working_keys(self) -> dict[str, tuple[object, Binding]]:
        """What each key would do now."""
        # Every paint asks, many keys share a condition, and the answers seldom change.
        verdicts = [(scope, self._conditions_met(scope)) for scope in self._scopes()]
        if verdicts != self._verdicts:
            self._verdicts, self._working = verdicts, {}
            for scope, met in verdicts:
                for binding in self.bindings(scope):
                    if _condition(binding.command) in met:
                        self._working.setdefault(binding.key, (scope.owner, binding))
        return self._working

    def _conditions_met(self, scope: Scope) -> list[object]:
        if (kind := type(scope.owner)) not in self._conditions:
            commands = [binding.command for binding in self.bindings(scope)]
            self._conditions[kind] = {_condition(command): command for command in commands}
        examples = self._conditions[kind].items()
        return [condition for condition, command in examples if self.usable(scope.owner, command)]

    def keys_for(self, line: str) -> list[str]:
        """The keys of a command line, or of all lines of a bare command."""
        for scope in self._scopes():
            bindings = self.bindings(scope)
            keys = [binding.key for binding in bindings if binding.line == line]
            if keys := keys or [b.key for b in bindings if b.command.name == line]:
                return keys
        return []

    def short_label(self, line: str) -> str:
        place = (line, *(type(scope.owner) for scope in self._scopes()))
        if place not in self._labels:
            self._labels[place] = self._label(line)
        return self._labels[place]

    def _label(self, line: str) -> str:
        keys = self.keys_for(line)
        arrows = [key for key in keys if key in ("up", "down", "left", "right")]
        same_line = any(b.line == line for scope in self._scopes() for b in self.bindings(scope))
        return keys_label(keys[:1] if same_line else arrows or keys[:4]) or f":{line}"

    def render_words(self, words: Words) -> list[Span]:
        return [
            (self.short_label(word.line), "bold accent")
            if isinstance(word, Key)
            else ((word, "muted") if isinstance(word, str) else word)
            for word in words
        ]

    def press(self, key: str) -> None:
        if key in AZERTY_DIGITS and not self.is_bound(key):
            key = AZERTY_DIGITS[key]
        bound = [(s.owner, b) for s in self._scopes() for b in self.bindings(s) if b.key == key]
        bound = [(owner, binding) for owner, binding in bound if binding.command.applies(owner)]
        # A refused command still runs, last of all, so that the refusal is shown.
        bound.sort(key=lambda pair: not self.usable(pair[0], pair[1].command))
        for owner, binding in bound[:1]:
            self._run(owner, binding.command, binding.arguments)
        # Plug-ins are found after the keys of `tab` are bound.
        numbered = {str(number): name for number, name in enumerate(TITLES, 1)}
        if not bound and key in numbered and int(key) > list(TITLES).index("wire") + 1:
            self.run_line(f"tab {numbered[key]}")
        elif len(key) == 1 and not self.is_bound(key):
            words = keyed("{} does nothing here. {help} lists the keys, and {quit} quits.", key)
            self._shell.show_notice("".join(text for text, _ in self.render_words(words)))

    def run_line(self, line: str) -> None:
        line = "quit" if line.strip().lower() in QUIT_WORDS else line
        name, _, arguments = line.strip().partition(" ")
        named = [pair for pair in self.commands() if pair[1].name == name.lower()]
        for owner, command in named:
            if command.applies(owner):
                self._run(owner, command, arguments)
                return
        if named:
            raise UsageError(f"{name} does not apply just now: {named[0][1].help}.")
        if name:
            known = [command.name for _, command in self.commands()]
            pane = self._pane()
            if pane is None or self._shell.shared.orders_off:
                raise UsageError(f"There is no command {name!r} here{nearest(name, known)}")
            self._finish(pane.fallback(line.strip(), known))

    def guarded(self, action: Callable[[], object]) -> None:
        """Run an action: its string is a notice, its coroutine a task, its error a message."""
        try:
            self._finish(action())
        except Exception as error:
            self._shell.show_notice(error_text(error), "bad")

    def advise(self, line: str) -> Advice:
        try:
            return self._advise(line.lstrip())
        except Exception as error:
            return Advice([], error_text(error))

    def _advise(self, line: str) -> Advice:
        name, space, typed = line.partition(" ")
        name = name.lower()
        fitting = [
            (owner, command)
            for owner, command in self.commands()
            if (command.name == name if space else command.name.startswith(name))
            and self.usable(owner, command)
        ]
        if space and fitting:
            owner, command = fitting[0]
            choices = _choices(command.candidates(owner, typed), typed, f"{command.name} ")
            return Advice(choices, f"{command.usage}: {command.help}")
        choices = [
            Choice(
                f"{each.name} " if each.parameters else each.name,
                each.name,
                f"{each.usage}: {each.help}",
            )
            for each in {command.name: command for _, command in reversed(fitting)}.values()
        ]
        choices.sort(key=lambda choice: choice.label)
        if (pane := self._pane()) and not self._shell.shared.orders_off:
            taken = {choice.label for choice in choices}
            choices += [c for c in _choices(pane.suggest(line), line, "") if c.label not in taken]
        return Advice(choices, "tab completes · ↑ recalls · enter runs · esc closes")

    def _pane(self) -> BasePane | None:
        return next((owner for owner, _ in self._scopes() if isinstance(owner, BasePane)), None)

    def _run(self, owner: object, command: Command, arguments: str) -> None:
        if not command.view and (reason := self._shell.shared.orders_off):
            raise UsageError(reason)
        try:
            values = command.read_arguments(arguments)
        except MissingArgument:
            self._shell.open_prompt(f"{command.name} {arguments}".strip() + " ")
        else:
            self.guarded(partial(command.method, owner, *values))

    def _finish(self, result: object) -> None:
        if inspect.iscoroutine(result):
            self._shell.spawn(result)
        elif isinstance(result, str) and result:
            self._shell.show_notice(result)


def _condition(command: Command) -> object:
    return command.when, command.view


def _choices(candidates: Candidates, typed: str, lead: str) -> list[Choice]:
    pairs = ((each, "") if isinstance(each, str) else each for each in candidates)
    fitting = (pair for pair in pairs if pair[0].casefold().startswith(typed.casefold()))
    word = max(typed.rfind(" "), typed.rfind(",")) + 1
    return [Choice(lead + text, text[word:], about) for text, about in islice(fitting, MAX_CHOICES)]
