"""What an address inherits from the options that were kept for a server."""

import os
import re

from console.errors import UsageError
from console.systems import System
from console.tab_options import Options
from console.wire.address import LOOPBACK, parse_address, parse_url, without_credentials

_ATTACHES = re.compile(r"tcp://.*|([\w.\[\]:-]*:)?\d+", re.IGNORECASE)


def inherited(system: System, kept: Options, typed: Options) -> dict[str, object]:
    """The system's options in `kept` that still hold beside those that were typed.

    Another server gets only the portable ones, so that a test never reaches production's routes.
    """
    address = system.options[0].name
    names = {option.name for option in system.options}
    if address in typed and not is_same_server(system, kept.get(address, ""), typed[address]):
        names = {*system.guards, *system.display} if kept.get(address) else names
        names -= set(system.routes)
    if any(kept.get(name) and typed.get(name, kept[name]) != kept[name] for name in system.routes):
        names -= set(system.permits)
    return {name: value for name, value in kept.items() if name in names}


def is_same_server(system: System, one: str, other: str) -> bool:
    return _identity(system, one.strip()) == _identity(system, other.strip())


def _identity(system: System, text: str) -> object:
    """A value that is equal for all spellings of one address or command."""
    form, path = system.options[0].metavar, ""
    if not text or (form == "COMMAND" and not _ATTACHES.fullmatch(text)):
        return [os.path.abspath(word) if "/" in word else word for word in text.split()]  # noqa: PTH100
    try:
        port = system.tap_port
        if form == "URL":
            text = without_credentials(parse_url(text, port))
            port, path = 443 if text.startswith("https") else 80, "/".join(text.split("/")[3:])
        host, port = parse_address(text, port)
    except UsageError:
        return text
    return LOOPBACK if host == "localhost" else host.rstrip("."), port, path


def left_behind(system: System, now: Options, from_profile: Options, typed: Options) -> list[str]:
    """The options in force that must not follow a tab to the address that is typed in it.

    What a dialog shows counts as typed, but for a route that was left as it stood.
    """
    address = system.options[0].name
    changed = {name: value for name, value in typed.items() if value != now[name]}
    bound = {name for name in from_profile if now.get(name) == from_profile[name]} - typed.keys()
    if now[address]:
        bound |= set(system.routes)
    else:
        bound |= set(system.routes) & from_profile.keys()
    holds = inherited(system, now, changed)
    return [
        option.name
        for option in system.options
        if option.name in bound - holds.keys() - changed.keys()
        and now[option.name] != option.default
    ]
