"""Fills in a command's arguments from the tab options typed before it, and from the profile."""

import argparse
import re

from console.errors import UsageError
from console.headless.parser import OPTION, Parser

_SURELY_AN_ADDRESS = re.compile(r"localhost|\d+|[^\s,]*(\w\.\w|:)[^\s,]*", re.IGNORECASE)


def fill_in(args: argparse.Namespace) -> None:
    command: Parser = args.parser
    given = {action.dest for action in command.typed}
    address = command.get_default("address_dest")
    if address and not _sort_words(args, command):
        given.discard(address)
    settings = command.settings
    typed = {name: getattr(args, dest) for name, dest in settings.items() if dest in given}
    for name in settings:
        before = getattr(args, OPTION + name, None)
        if before is not None and typed.setdefault(name, before) not in (before, [before]):
            raise UsageError(f"--{name} is given before the command and again after it")
    values = {**_from_profile(args, typed), **typed} if settings else {}
    for action in command.actions:
        for name in (name for name in values if settings.get(name) == action.dest):
            value = values[name]
            repeats = isinstance(action, argparse._AppendAction) and not isinstance(value, list)
            setattr(args, action.dest, [value] if repeats else value)
    if address and not getattr(args, address) and not _has_own_server(args):
        other = " or --server" if "--server" in command.flags else ""
        raise UsageError(
            f"`{command.words}` needs an address{other}; a profile can keep the address"
        )


def _has_own_server(args: argparse.Namespace) -> bool:
    return getattr(args, "server", None) is not None


def _from_profile(args: argparse.Namespace, typed: dict[str, object]) -> dict[str, object]:
    # With nothing left to fill in, as when a race starts the autopilot, no file can get in the way.
    complete = typed.keys() == args.parser.settings.keys()
    if _has_own_server(args) or (complete and not (args.config or args.profile)):
        return {}
    from console.settings import load_settings

    return dict(load_settings(args.config, args.profile, typed).inherited)


def _sort_words(args: argparse.Namespace, command: Parser) -> bool:
    """Move the words along by one if the first is no address. Returns whether it is one."""
    address, *others = (action for action in command.actions if not action.option_strings)
    first = getattr(args, address.dest)
    if first is None or not others:
        if others:
            raise UsageError(f"`{command.words}` needs {others[0].metavar}")
        return first is not None
    starts_request = command.get_default("starts_request")
    following = getattr(args, others[0].dest)
    if not starts_request(first) and (following or _SURELY_AN_ADDRESS.fullmatch(first)):
        if following is None:
            raise UsageError(f"`{command.words}` needs {others[0].metavar} after the address")
        return True
    setattr(args, address.dest, None)
    if others[0].nargs == "+":
        setattr(args, others[0].dest, [first, *(following or ())])
        return False
    words = [first, *filter(None, (getattr(args, action.dest) for action in others))]
    if len(words) > len(others):
        raise UsageError(f"`{command.words}` does not take {words[-1]!r}")
    for action, word in zip(others, words, strict=False):
        setattr(args, action.dest, word)
    return False
