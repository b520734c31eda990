"""Checks the `[keys]` tables of the settings against the commands and keys that exist."""

import contextlib

from textual.keys import Keys

from console.demo.tour import Tour
from console.errors import UsageError
from console.inspector.playback_commands import PlaybackCommands
from console.settings import Settings
from console.shell.commands import MissingArgument, commands_of, nearest
from console.shell.global_commands import GlobalCommands
from console.shell.tab_area import pane_class
from console.systems import SYSTEMS

_KEY_NAMES = {key.value for key in Keys} | {f"alt+{chr(code)}" for code in range(33, 127)}


def check_remaps(settings: Settings) -> None:
    for scope, remaps in settings.keys.items():
        owners: list[type] = [GlobalCommands, PlaybackCommands, Tour]
        if scope != "global":
            try:
                owners = [*pane_class(scope).COMMAND_GROUPS, pane_class(scope)]
            except (Exception, SystemExit):
                if scope == "wire" or SYSTEMS[scope].built_in:
                    raise
                continue  # The plug-in's tab says what is wrong.
        commands = {name: each for owner in owners for name, each in commands_of(owner).items()}
        for line, keys in remaps.items():
            name, _, arguments = line.partition(" ")
            try:
                if name not in commands:
                    raise UsageError(f"no such command{nearest(name, commands)}")
                with contextlib.suppress(MissingArgument):
                    commands[name].read_arguments(arguments)
                for key in keys:
                    if len(key) != 1 and key not in _KEY_NAMES:
                        raise UsageError(f"{key!r} is not a key{nearest(key, _KEY_NAMES)}")
            except UsageError as error:
                raise UsageError(f"{settings.path}: keys.{scope}.{line}: {error}") from None
