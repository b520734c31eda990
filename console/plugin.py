"""All that a plug-in may import. Provisional: a later release may change it, and `API_VERSION`.

Each name loads on first use, so that a plug-in's command line does not wait for the screen's code.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from console.demo.steps import TourStep
    from console.errors import LinkError, QuarterdeckError, Timeout, UsageError
    from console.headless import flags
    from console.headless.junit import Case
    from console.headless.results import Results
    from console.headless.session import Session
    from console.history.saved_state import Stored
    from console.processes.sandbox import serve_streams
    from console.reenact.semantics import Semantics
    from console.shell.commands import command, keyed
    from console.shell.pane import Section
    from console.shell.system_pane import SystemPane
    from console.systems import API_VERSION, System
    from console.tab_options import Option
    from console.tap.server import Tap
    from console.wire.address import parse_address
    from console.wire.frame import Description, Frame, Mark
    from console.wire.tcp import LineLink
    from console.wire.waiter import Waiter
    from widgets.surface import Surface

__all__ = [
    "API_VERSION", "Case", "Description", "Frame", "LineLink", "LinkError", "Mark", "Option",
    "QuarterdeckError", "Results", "Section", "Semantics", "Session", "Stored", "Surface", "System",
    "SystemPane", "Tap", "Timeout", "TourStep", "UsageError", "Waiter", "command", "flags", "keyed",
    "parse_address", "serve_streams",
]  # fmt: skip

_NAMES_BY_MODULE = {
    "console.shell.commands": "command keyed",
    "console.demo.steps": "TourStep",
    "console.errors": "LinkError QuarterdeckError Timeout UsageError",
    "console.headless": "flags",
    "console.headless.junit": "Case",
    "console.headless.results": "Results",
    "console.headless.session": "Session",
    "console.history.saved_state": "Stored",
    "console.shell.pane": "Section",
    "console.shell.system_pane": "SystemPane",
    "console.reenact.semantics": "Semantics",
    "console.systems": "API_VERSION System",
    "console.tab_options": "Option",
    "console.wire.address": "parse_address",
    "console.wire.frame": "Description Frame Mark",
    "console.processes.sandbox": "serve_streams",
    "console.tap.server": "Tap",
    "console.wire.tcp": "LineLink",
    "console.wire.waiter": "Waiter",
    "widgets.surface": "Surface",
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            # Unlike `import_module`, this also loads a name that is itself a module.
            return getattr(importlib.__import__(module, fromlist=[name]), name)
    raise AttributeError(f"console.plugin has no {name!r}")
