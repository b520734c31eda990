"""The registry of systems, and the modules that each must provide.

A module is imported when it is first used. Each system's `__init__.py` passes its modules to
`console.system_pane.check_contract`, where mypy compares them with these protocols.
"""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable, Sequence

    from console.demo.steps import TourStep
    from console.headless.flags import Subcommands
    from console.history.state import Stored
    from console.tab_options import Option
    from console.wire.frame import Description, Frame, Model


class OptionsModule(Protocol):
    @property
    def OPTIONS(self) -> Sequence[Option]:
        """Its flags, profile keys and connect dialog. The first is the address."""


class CliModule(Protocol):
    """A system's command line. Every start imports it, so it must be light."""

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
        """Its chapter of the demo."""

    @property
    def AUTOPILOT(self) -> Sequence[str]:
        """The command lines after which the tab plays by itself for as long as it is left."""


@functools.cache
def _module(system: str, name: str) -> object:
    return importlib.import_module(f"console.{system}.{name}")


class System(NamedTuple):
    name: str
    """Also the name of its package under `console`."""
    title: str
    summary: str
    tap_port: int = 0
    """Where a tap looks for the server, unless it is told."""
    tap_maker: str = "console.history.taps:line_tap"
    """The dotted name of a function that makes its `Tap` from the flags and a journal."""

    @property
    def options(self) -> Sequence[Option]:
        return cast(OptionsModule, _module(self.name, "options")).OPTIONS

    @property
    def cli(self) -> CliModule:
        return cast(CliModule, _module(self.name, "cli"))

    @property
    def model(self) -> ModelModule:
        return cast(ModelModule, _module(self.name, "model"))

    @property
    def stored(self) -> Stored:
        return cast(StoredModule, _module(self.name, "stored")).STORED

    @property
    def describe(self) -> DescribeModule:
        return cast(DescribeModule, _module(self.name, "describe"))

    @property
    def tour(self) -> TourModule:
        return cast(TourModule, _module(self.name, "tour"))


SYSTEMS = {
    system.name: system
    for system in (
        System("zappy", "Zappy", "play, automate or check a Zappy server", tap_port=4242),
        System("playerbots", "Playerbots", "query and command playerbots", tap_port=8888),
        System(
            "mythril",
            "Mythril",
            "drive the Mythril game by script or agent",
            tap_maker="console.mythril.tap:from_flags",
        ),
        System(
            "mahjong",
            "Mahjong",
            "play or review riichi mahjong",
            tap_port=8000,
            tap_maker="console.history.taps:web_tap",
        ),
    )
}
