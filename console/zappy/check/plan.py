"""What a rule may need to know of the check as a whole."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple


class Setup(NamedTuple):
    """How a fresh server is to be started."""

    group: str
    slowly: int = 0
    """By how many steps it runs slower than usual."""
    watched: bool = True
    """Whether a spectator joins it."""


class Plan(NamedTuple):
    seed: int = 1
    seconds: float = 0
    """The least that random play lasts."""
    skipped: Collection[str] = ()
    rules: Collection[str] = ()
    """The chosen rules that random play judges."""
    afresh: bool = False
    """Whether the check starts its own servers."""
    deadline: float = math.inf
    """When, by the journal's clock, the check is to be over if a rule has failed."""
    has_failed: Callable[[], bool] = bool
    others_done: Callable[[], bool] = lambda: True
    """Whether the rules that a foul may repeat have all been judged."""
    failure_behind: Callable[[str], str] = lambda rule: ""
    """The failed rule, if any, that a foul of this name would only repeat."""
