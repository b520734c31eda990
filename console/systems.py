"""The registry of systems, and the modules that each must provide.

A module is imported when it is first used. Each system's `__init__.py` passes its modules to
`console.shell.system_pane.check_contract`, where mypy compares them with these protocols.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from console.headless.flags import add_tap_target

if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable, Sequence

    from console.demo.steps import TourStep
    from console.headless.flags import Subcommands
    from console.history.saved_state import Stored
    from console.tab_options import Option
    from console.tap.server import Tap
    from console.wire.frame import Description, Frame, Model
    from console.wire.journal import Journal

API_VERSION = 1
"""Of `console.plugin`. It rises when a plug-in written for the last would no longer work."""


class OptionsModule(Protocol):
    @property
    def OPTIONS(self) -> Sequence[Option]:
        """The system's flags, profile keys and connect dialog. The first is the address."""


class CliModule(Protocol):
    """A system's command line. Every start imports it, so it must be light.

    It may also have `add_tap_flags(parser)` and `make_tap(args, journal)`. Without them, its tap
    takes `--to` and relays lines. With `add_resend_flags(parser)`, its `resend` takes more flags.
    """

    def add_commands(self, parser: argparse.ArgumentParser, top_level: Subcommands, /) -> None:
        """Add subcommands to `parser`, and to `top_level` any that lack the system's name."""

    def add_sandbox(self, parser: argparse.ArgumentParser, /) -> None:
        """Add the flags of `quarterdeck sandbox NAME`."""


class ModelModule(Protocol):
    @property
    def Model(self) -> Callable[[], Model]:
        """Makes the state before any frame."""


class StoredModule(Protocol):
    @property
    def STORED(self) -> Stored:
        """The names of the model's records in a recording."""


class DescribeModule(Protocol):
    def describe(self, frame: Frame, request: Frame | None, /) -> Description:
        """A frame as the Wire tab shows it. `request` is the frame that it answers."""

    def reproduce(self, frame: Frame, target: str, /) -> dict[str, str]:
        """Shell commands that send this request to `target`, by their labels."""


class TourModule(Protocol):
    @property
    def TOUR(self) -> Sequence[TourStep]:
        """The system's chapter of the demo."""

    @property
    def AUTOPILOT(self) -> Sequence[str]:
        """The command lines after which the tab plays by itself for as long as it is left."""


class System(NamedTuple):
    """One protocol that the console speaks, built in or from a plug-in."""

    name: str
    title: str
    summary: str
    package: str = ""
    """The package that holds a plug-in's modules. A built-in system's is `console.NAME`."""
    api: int = 0
    """The `API_VERSION` that a plug-in was written for."""
    tap_port: int = 0
    """The server's usual port: where a tap looks for the server, and what a bare host means."""
    guards: tuple[str, ...] = ()
    """Options that forbid something, and so pass from a profile to any server."""
    display: tuple[str, ...] = ()
    """Options that only change how the tab is drawn, and so also apply to a recording or a tap."""
    routes: tuple[str, ...] = ()
    """Options that lead to the profile's own server, and never pass to another."""
    permits: tuple[str, ...] = ()
    """Routes' options that permit a risk, and so lapse when another route is typed."""

    @property
    def built_in(self) -> bool:
        return not self.package

    def module_name(self, name: str) -> str:
        return f"{self.package or f'console.{self.name}'}.{name}"

    def has(self, module: str) -> bool:
        """Whether it has `stored`, `semantics` or `tour`, which a plug-in may go without."""
        return self.built_in or importlib.util.find_spec(self.module_name(module)) is not None

    @property
    def options(self) -> Sequence[Option]:
        return cast(OptionsModule, _module(self, "options")).OPTIONS

    @property
    def cli(self) -> CliModule:
        return cast(CliModule, _module(self, "cli"))

    @property
    def model(self) -> ModelModule:
        return cast(ModelModule, _module(self, "model"))

    @property
    def stored(self) -> Stored:
        return cast(StoredModule, _module(self, "stored")).STORED

    @property
    def describe(self) -> DescribeModule:
        return cast(DescribeModule, _module(self, "describe"))

    @property
    def tour(self) -> TourModule:
        return cast(TourModule, _module(self, "tour"))

    @property
    def make_tap(self) -> Callable[[argparse.Namespace, Journal], Tap] | None:
        return getattr(self.cli, "make_tap", None)

    def add_tap_flags(self, parser: argparse.ArgumentParser) -> None:
        if add := getattr(self.cli, "add_tap_flags", None):
            add(parser)
        else:
            add_tap_target(parser, self.options[0].name)


def _module(system: System, name: str) -> object:
    return _import(system.module_name(name))


_import = functools.cache(importlib.import_module)

SYSTEMS = {
    system.name: system
    for system in (
        System("zappy", "Zappy", "play, automate or check a Zappy server", tap_port=4242),
        System(
            "playerbots",
            "Playerbots",
            "query and command playerbots",
            tap_port=8888,
            guards=("read-only",),
            routes=("soap", "realm", "allow-plain-soap"),
            permits=("allow-plain-soap",),
        ),
        System(
            "mythril",
            "Mythril",
            "drive the Mythril game by script or agent",
            tap_port=5555,
            display=("graphics", "no-text", "button"),
        ),
        System("mahjong", "Mahjong", "play or review riichi mahjong", tap_port=8000),
    )
}
"""The built-in systems, and after `console.discovery.load_plugins` the plug-ins too."""
TITLES = {name: system.title for name, system in SYSTEMS.items()} | {"wire": "Wire"}
"""The tabs in order. Plug-ins come after the Wire, so that its number never changes."""
