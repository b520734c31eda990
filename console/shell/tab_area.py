"""Which panes are on screen: one tab, a tab with its drawer, or the overview."""

import asyncio
import pkgutil
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from console.errors import UsageError
from console.shell.bars import status_spans
from console.shell.pane import BasePane, Shell, Status
from console.systems import SYSTEMS, TITLES
from widgets.canvas import Backdrop
from widgets.surface import Surface

OVERVIEW_SIZE = (120, 36)


def pane_class(name: str) -> type[BasePane]:
    module = "console.inspector.pane" if name == "wire" else SYSTEMS[name].module_name("pane")
    found: type[BasePane] = pkgutil.resolve_name(f"{module}:Pane")
    return found


class _BrokenPane(BasePane):
    """Stands in for a plug-in's pane that could not be built."""

    problem = ""

    def draw(self, surface: Surface) -> None:
        surface.box(self.title).paragraph(0, self.problem, "warn")

    def status(self) -> Status:
        return Status("plug-in", "broken", "bad")


class TabShell(Shell, Protocol):
    """What the tab area may ask of the console, beyond what it passes on to the panes."""

    def act(self, action: Callable[[], object]) -> None: ...
    def hold_keys_for(self, work: Awaitable[Any]) -> None: ...
    def layout_changed(self, *, at_once: bool = False) -> None: ...


class TabArea(Backdrop):
    """The panes. Each is imported and built when it is first shown, and then kept."""

    def __init__(self, shell: TabShell, first: str) -> None:
        super().__init__(id="body")
        self.shell = shell
        self.panes: dict[str, BasePane] = {}
        self.active = first
        self.drawer = False
        self.overview = False
        self._opening: dict[str, asyncio.Task[BasePane]] = {}

    @property
    def wanted(self) -> list[str]:
        if self.overview:
            return list(SYSTEMS)
        return [self.active, "wire"] if self.drawer else [self.active]

    @property
    def focused(self) -> BasePane | None:
        """The pane that keys go to."""
        return self.panes.get("wire" if self.drawer else self.active)

    def render(self) -> str:
        """Until it has a pane, Textual would show its name."""
        return ""

    def show(self, name: str) -> None:
        self.active = name
        self.drawer = self.drawer and name != "wire"
        self.overview = self.overview and name != "wire"
        self.rearrange()
        self.shell.layout_changed(at_once=True)

    def toggle_drawer(self) -> None:
        self.drawer, self.overview = not self.drawer, False
        self.rearrange()

    def toggle_overview(self) -> None:
        width, height = OVERVIEW_SIZE
        if not self.overview and (self.app.size.width < width or self.app.size.height < height):
            raise UsageError(f"The overview needs a terminal of at least {width}x{height}.")
        self.overview, self.drawer = not self.overview, False
        self.show(next(iter(SYSTEMS)) if self.active == "wire" else self.active)

    def open(self, name: str) -> asyncio.Task[BasePane]:
        if name not in self._opening:
            self._opening[name] = self.shell.spawn(self._build(name))
            self.shell.hold_keys_for(self._opening[name])
        return self._opening[name]

    def rearrange(self, *, moment_changed: bool = False) -> None:
        wanted = self.wanted
        for name in wanted:
            self.open(name)
        if self.has_class("overview") != self.overview:
            self.set_class(self.overview, "overview")
        for name, pane in self.panes.items():
            pane.display = name in wanted
            pane.limit_to(self.active if self.drawer else "")
            shown = name in wanted and len(self.app.screen_stack) == 1
            if shown != pane.shown or moment_changed:
                pane.shown = shown
                self.shell.act(pane.shown_changed)
        self.shell.layout_changed()

    def show_afresh(self) -> None:
        """Hide and show the panes, so that they send again the pictures that the terminal lost."""
        for pane in self.panes.values():
            if pane.shown:
                pane.shown = False
                self.shell.act(pane.shown_changed)
        self.call_after_refresh(self.rearrange)

    def caption(self, pane: BasePane) -> None:
        """Title a pane that shares the screen."""
        if self.overview:
            style = "bold reverse accent" if pane.system == self.active else "bold text"
            pane.caption = [(f" {pane.title} ", style), " ", *status_spans(pane.status(), 40)]
        else:
            in_drawer = self.drawer and pane.system == "wire"
            pane.caption = f"Wire: {TITLES[self.active]}" if in_drawer else ""

    async def _new_pane(self, name: str) -> BasePane:
        try:
            # An import takes long enough to be felt in the other tabs.
            pane = (await asyncio.to_thread(pane_class, name))(self.shell, name, TITLES[name])
            if not isinstance(pane, BasePane):
                raise TypeError("its Pane is no SystemPane")
        except (Exception, SystemExit) as error:
            if name == "wire" or SYSTEMS[name].built_in:
                raise
            pane = broken = _BrokenPane(self.shell, name, TITLES[name])
            broken.problem = f"The plug-in {name} has no tab: {type(error).__name__}: {error}"
            self.shell.show_notice(broken.problem, "warn")
        return pane

    async def _build(self, name: str) -> BasePane:
        pane = await self._new_pane(name)
        pane.display = False
        order = [*SYSTEMS, "wire"]
        place = sum(order.index(other) < order.index(name) for other in self.panes)
        self.panes[name] = pane
        await self.mount(pane, before=place if place < len(self.children) else None)
        self.shell.act(pane.opened)
        self.rearrange()
        return pane
