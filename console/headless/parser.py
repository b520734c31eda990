"""A parser that remembers what was typed, so that an option is either honoured or refused."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from console.errors import UsageError

OPTION = "option:"
"""What starts the `dest` of a tab's option, to keep it apart from a command's own flags."""
MOST_PLACES = 4


class Condition(NamedTuple):
    """Flags that do something only while a test of all the arguments holds."""

    flags: tuple[str, ...]
    holds: Callable[[argparse.Namespace], object]
    otherwise: str
    """What is said after the flag's name."""


class Unparsed(Exception):
    """Words that a parser cannot read. A plug-in may yet know them."""

    def __init__(self, parser: "Parser", message: str) -> None:
        super().__init__(message)
        self.parser = parser


class Parser(argparse.ArgumentParser):
    """The parser of the program or of one command. It is used for one command line."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.typed: list[argparse.Action] = []
        self.set_defaults(parser=self)

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        if action.option_strings or (arg_strings and action.nargs != argparse.PARSER):
            self.typed.append(action)
        return super()._get_values(action, arg_strings)

    def error(self, message: str) -> NoReturn:
        raise Unparsed(self, message)

    @property
    def words(self) -> str:
        """The command, such as `zappy send`; empty for the program itself."""
        return self.prog.partition(" ")[2]

    @property
    def actions(self) -> list[argparse.Action]:
        return self._actions

    @property
    def flags(self) -> dict[str, argparse.Action]:
        return {flag: action for action in self._actions for flag in action.option_strings}

    @property
    def settings(self) -> dict[str, str]:
        """For each tab option that this command uses, the attribute that holds its value."""
        own = {a.dest.removeprefix(OPTION): a.dest for a in self._actions if OPTION in a.dest}
        return own | (self.get_default("settings") or {})

    def walk(self) -> Iterator["Parser"]:
        yield self
        for action in self._actions:
            if isinstance(action, argparse._SubParsersAction):
                for child in action.choices.values():
                    yield from child.walk()


def refuse_unknown(root: Parser, command: Parser, words: list[str]) -> None:
    """Refuse words that the command did not take, and say where a flag among them belongs."""
    for word in words:
        flag = word.partition("=")[0]
        if any(flag in parser.flags for parser in root.walk()):
            raise UsageError(_where_it_belongs(root, command, flag))
    if words:
        command.error(f"unrecognized arguments: {' '.join(words)}")


def typed_flags(root: Parser, command: Parser) -> set[str]:
    """The command's flags that were typed. One before the command must mean the same there."""
    dests = {action.dest for action in command.typed}
    for action in root.typed:
        dest = command.settings.get(action.dest.removeprefix(OPTION), action.dest)
        if not any(dest == own.dest for own in command.actions):
            raise UsageError(_where_it_belongs(root, command, action.option_strings[-1]))
        dests.add(dest)
    return {flag for flag, action in command.flags.items() if action.dest in dests}


def refuse_idle(args: argparse.Namespace, typed: set[str]) -> None:
    """Refuse a flag that would do nothing beside the other arguments."""
    for condition in args.parser.get_default("conditions") or ():
        for flag in condition.flags:
            if flag in typed and not condition.holds(args):
                raise UsageError(f"{flag} {condition.otherwise}")


def _where_it_belongs(root: Parser, command: Parser, flag: str) -> str:
    name = f"`{command.words}`" if command.words else "the console"
    if flag in command.flags:
        return f"{flag} is not taken before the command; write it after {name}"
    family = command.words.split()
    owners = [parser for parser in root.walk() if flag in parser.flags]
    owners.sort(key=lambda parser: [word not in parser.words.split() for word in family])
    places = [f"`{each.words}`" if each.words else "the console (no command)" for each in owners]
    more = " and others" if len(places) > MOST_PLACES else ""
    return f"{name} does not use {flag}; it belongs to {', '.join(places[:MOST_PLACES])}{more}"
