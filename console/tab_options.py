"""A system's options: one table feeds the console's flags, profiles and the connect dialog."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Options = Mapping[str, Any]
"""Values by option name: a str, a list of str, a bool, an int or a float, by the option's kind."""


class Option(NamedTuple):
    """One setting of a tab. The first of a system's is its target; empty means the sandbox."""

    name: str
    """The flag without its dashes, and the profile key. Unique across all systems."""
    metavar: str
    help: str
    default: Any = ""
    kind: Literal["text", "list", "switch", "int", "float"] = "text"
    choices: tuple[str, ...] = ()
    label: str = ""
    """The label in the connect dialog, which leaves out an option that has none."""
