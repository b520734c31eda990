"""Finds the systems that pip has installed. Looking takes time, so it is done on first need."""

import functools
import re
from typing import NamedTuple

from console.headless import flags
from console.headless.parser import Parser
from console.systems import API_VERSION, SYSTEMS, TITLES, System

GROUP = "quarterdeck.systems"
OWN_COMMANDS = ("sandbox", "mcp", "replay", "tap", "demo", "completion", "serve", "resend", "diff")
OWN_FLAGS = ("help", "version", "tab", "config", "profile", "theme", "seed", "timeout", "record")
_NAME = re.compile(r"[a-z][a-z0-9-]{0,23}")


class Found(NamedTuple):
    systems: list[System]
    problems: list[str]
    """A sentence for each plug-in that was left out."""


@functools.cache
def find_plugins() -> Found:
    """Import and check each plug-in. It blocks, and changes nothing, so a thread may call it."""
    from importlib.metadata import entry_points

    found = Found([], [])
    built_in = [system for system in SYSTEMS.values() if system.built_in]
    commands = {*OWN_COMMANDS, "wire", "global", *(system.name for system in built_in)}
    options = {*OWN_FLAGS, *(option.name for system in built_in for option in system.options)}
    try:
        entries = sorted(entry_points(group=GROUP), key=lambda entry: entry.name)
    except Exception as error:
        return Found([], [f"no plug-in is loaded, since a package's metadata is bad: {error!r}"])
    for entry in entries:
        try:
            system = entry.load()
            commands |= _checked_commands(entry.name, system, commands, options)
        except (Exception, SystemExit) as error:
            found.problems.append(_left_out(entry.name, error))
        else:
            options |= {option.name for option in system.options}
            found.systems.append(system)
    return found


@functools.cache
def load_plugins() -> Found:
    """Add the sound plug-ins to `SYSTEMS`."""
    for system in find_plugins().systems:
        SYSTEMS[system.name], TITLES[system.name] = system, system.title
    return find_plugins()


def is_system(name: str) -> bool:
    """Whether a system has this name. Plug-ins are looked for only if no other has."""
    if name not in SYSTEMS:
        load_plugins()
    return name in SYSTEMS


class _Unfit(Exception):
    """A plug-in breaks a rule that the message gives."""


def _left_out(name: str, error: BaseException) -> str:
    why = error if isinstance(error, _Unfit) else f"{type(error).__name__}: {error}"
    return f"the plug-in {name} is left out: {why}"


def _checked_commands(name: str, system: object, commands: set[str], options: set[str]) -> set[str]:
    """Try all of a plug-in but its pane, and return the top-level commands that it adds."""
    if not isinstance(system, System) or system.name != name or not system.package:
        raise _Unfit(f"its entry point must be a System with the name {name!r} and a package")
    if system.api != API_VERSION:
        raise _Unfit(f"it is for version {system.api} of console.plugin, and this is {API_VERSION}")
    names = [option.name for option in system.options]
    if not (names and system.options[0].label):
        raise _Unfit("its first option must be the address, with a label")
    if not all(map(_NAME.fullmatch, [name, *names])):
        raise _Unfit("its name and its options' must be small letters, digits and dashes")
    for option in names:
        if option in options:
            raise _Unfit(f"the option {option} is taken; call it {name}-{option}")
    for part in (system.model.Model, system.describe.describe, system.describe.reproduce):
        if not callable(part):
            raise _Unfit(f"{part!r} cannot be called")
    if system.has("stored") and not system.stored.records:
        raise _Unfit("its STORED names no record")
    if system.has("tour") and not system.tour.TOUR:
        raise _Unfit("its TOUR has no step")
    scratch = Parser()
    flags.add_options(scratch, system.options)
    top_level = flags.subcommands(scratch)
    system.cli.add_commands(flags.add_parser(top_level, name, system.summary), top_level)
    added = set(top_level.choices)
    if taken := added & commands:
        raise _Unfit(f"the name {min(taken)} is taken")
    system.cli.add_sandbox(flags.add_parser(top_level, "sandbox", system.title))
    system.add_tap_flags(flags.add_tap(top_level, "tap", system.title))
    for parser in scratch.walk():
        parser.format_help()
    return added
