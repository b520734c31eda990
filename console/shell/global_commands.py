"""The commands that work in every tab."""

import asyncio
import sys
from functools import partial
from typing import Protocol

from console.errors import UsageError
from console.settings import save_theme
from console.shell.clipboard import copy_text
from console.shell.commands import command, nearest
from console.shell.dispatch import Dispatcher, Scope, scopes_of
from console.shell.help import key_section, lay_out
from console.shell.pane import Shell
from console.shell.tab_area import TabArea
from console.systems import TITLES
from themes.palettes import PALETTES
from widgets.fields import Item

MAX_KEYS_WIDTH = 7


class GlobalShell(Shell, Protocol):
    """What these commands may ask of the console, beyond what a pane may."""

    async def use_theme(self, name: str) -> None: ...
    def suspend_job(self) -> None: ...
    def exit(self) -> None: ...


class GlobalCommands:
    def __init__(
        self, shell: GlobalShell, tab_area: TabArea, dispatcher: Dispatcher, playback: Scope
    ) -> None:
        """`playback` is the commands for looking back, which the help lists."""
        self.shell, self.tab_area, self.dispatcher = shell, tab_area, dispatcher
        self._playback = playback

    @command(
        "tab",
        "Go to a tab",
        keys={str(number): name for number, name in enumerate(TITLES, 1)},
        view=True,
        complete=lambda *_: TITLES,
    )
    def tab(self, name: str) -> None:
        if name.lower() not in TITLES:
            raise UsageError(f"There is no tab {name!r}{nearest(name, TITLES)}")
        self.tab_area.show(name.lower())

    @command("overview", "Show all the systems at once, or one again", keys="0", view=True)
    def overview(self) -> None:
        self.tab_area.toggle_overview()

    @command(
        "drawer",
        "Show this tab's frames below it, or hide them",
        keys="ctrl+w",
        when=lambda self: self.tab_area.active != "wire",
        view=True,
    )
    def drawer(self) -> None:
        self.tab_area.toggle_drawer()

    @command(
        "export",
        "Save the Wire's frames as a recording",
        when=lambda self: not self._in_wire(),
        view=True,
    )
    async def export(self, file: str) -> None:
        await self.shell.open_pane("wire")
        self.tab_area.show("wire")
        self.shell.run_line(f"export {file}")

    @command(
        "tap",
        "Copy the command that taps your own client",
        when=lambda self: self.tab_area.active != "wire" and not self.shell.shared.tap,
        view=True,
    )
    async def tap(self) -> str:
        line = f"quarterdeck tap {self.tab_area.active}"
        copied = await copy_text(line, self.shell.copy_to_clipboard)
        return f"{copied}: {line}. Run it with --to ADDRESS, and point your client at its port."

    @command("command-line", "Type a command", keys=":", footer="command", view=True)
    def command_line(self) -> None:
        self.shell.open_prompt()

    @command("palette", "Find a command", keys="ctrl+p f2", view=True)
    async def palette(self) -> None:
        dispatcher = self.dispatcher
        usable = [each for owner, each in dispatcher.commands() if dispatcher.usable(owner, each)]
        items = [Item(each.name, each.help, self._first_key(each.name)) for each in usable]
        items += [Item(f"tab {name}", f"Go to {title}") for name, title in TITLES.items()]
        items += [Item(f"theme {name}", "Change the colours") for name in PALETTES]
        index = await self.shell.ask("Choose", "Commands", items)
        if index is not None:
            self.shell.run_line(items[index].label)

    @command("help", "Show the keys, rules and legend", keys="? f1", footer="help", view=True)
    async def help(self) -> None:
        pane = self.tab_area.focused
        if pane is None:
            return
        keys = partial(key_section, self.dispatcher)
        sections = [
            *pane.HELP_SECTIONS[:1],
            keys("Keys", scopes_of(pane)),
            *pane.HELP_SECTIONS[1:],
            keys("In every tab", [Scope(self, "global")]),
            keys("Looking back", [self._playback]),
        ]
        await self.shell.ask(
            "Reader", f"{pane.title} help", partial(lay_out, self.dispatcher, sections)
        )

    @command(
        "theme", "Change the colours and keep the choice", view=True, complete=lambda *_: PALETTES
    )
    async def theme(self, name: str) -> str:
        await self.shell.use_theme(name)
        await asyncio.to_thread(save_theme, self.shell.shared.settings.path, name)
        return f"Theme {name}, saved in your settings."

    @command(
        "suspend",
        "Go back to the Unix shell until its fg",
        keys="ctrl+z",
        when=lambda _: sys.platform != "win32",
        view=True,
    )
    def suspend(self) -> None:
        self.shell.suspend_job()

    @command(
        "quit", "Exit, ending the sandboxes", keys="ctrl+q f9 ctrl+c", footer="quit", view=True
    )
    def quit(self) -> None:
        self.shell.exit()

    def _in_wire(self) -> bool:
        pane = self.tab_area.focused
        return bool(pane and pane.system == "wire")

    def _first_key(self, name: str) -> str:
        label = self.dispatcher.short_label(name)
        if label == f":{name}":
            return ""
        return label if len(label) <= MAX_KEYS_WIDTH else label.split()[0]
