"""The registry of systems. A system is a package of modules with agreed names, found on use."""

import functools
import pkgutil
from collections.abc import Sequence
from typing import Any, NamedTuple

from console.tab_options import Option

_resolve = functools.cache(pkgutil.resolve_name)


class System(NamedTuple):
    name: str
    title: str
    summary: str
    tap_port: int = 0
    """The usual port, for a line protocol that `quarterdeck tap` can sit in."""
    top_level: str = ""
    """The function that adds commands which do not start with the system's name."""

    def load(self, name: str) -> Any:
        """Import `module:attribute` from this system's package."""
        return _resolve(f"console.{self.name}.{name}")

    @property
    def options(self) -> Sequence[Option]:
        options: Sequence[Option] = self.load("options:OPTIONS")
        return options


SYSTEMS = {
    system.name: system
    for system in (
        System("zappy", "Zappy", "play, automate or check a Zappy server", tap_port=4242),
        System("playerbots", "Playerbots", "query and command playerbots", tap_port=8888),
        System(
            "mythril",
            "Mythril",
            "drive the Mythril game by script or agent",
            top_level="cli:add_top_level",
        ),
        System("mahjong", "Mahjong", "play or review riichi mahjong"),
    )
}
