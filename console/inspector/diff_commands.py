"""The keys of `quarterdeck diff`."""

from typing import TYPE_CHECKING, Literal

from console.errors import UsageError
from console.inspector.list_state import ListState
from console.shell.commands import Words, command, keyed
from console.shell.pane import Host
from widgets.rows import MOVE_KEYS, Move

if TYPE_CHECKING:
    from console.reenact.compare import Row


def _comparing(commands: "DiffCommands") -> bool:
    return commands.state.view == "diff"


class DiffCommands:
    def __init__(self, host: Host, state: ListState) -> None:
        self.host, self.state = host, state

    def hint(self) -> Words:
        count = sum(not row.same for row in self._rows)
        if not count:
            return keyed("{}{game a} and {game b} show each game.", ("They are the same. ", "good"))
        return keyed(
            "{}{difference next} goes to the next; {game a} and {game b} show each game there.",
            (f"{count:,} of {len(self._rows):,} differ. ", "warn"),
        )

    @command("move-row", "Move through the exchanges", keys=MOVE_KEYS, when=_comparing, view=True)
    def move(self, where: Move) -> None:
        self.state.diff_list.cursor = self.state.diff_list.moved(where, len(self._rows))

    @command(
        "difference",
        "Go to the next difference, or the one before",
        keys={"n": "next", "N": "previous"},
        when=_comparing,
        view=True,
    )
    def difference(self, which: Literal["next", "previous"] = "next") -> None:
        rows, step = self._rows, 1 if which == "next" else -1
        onward = (
            (self.state.diff_list.cursor + step * (n + 1)) % len(rows) for n in range(len(rows))
        )
        found = next((index for index in onward if not rows[index].same), None)
        if found is None:
            raise UsageError("There is no difference.")
        self.state.diff_list.cursor = found

    @command(
        "game",
        "Show one recording's game as it was there",
        keys={"a": "a", "b": "b"},
        when=_comparing,
        view=True,
    )
    async def game(self, recording: Literal["a", "b"]) -> str:
        compared, shell = self.host.shared.compared, self.host.shell
        rows = self._rows[: self.state.diff_list.cursor + 1]
        side = next(filter(None, (getattr(row, recording) for row in reversed(rows))), None)
        if not (compared and side):
            raise UsageError("That recording has nothing up to here.")
        self.host.shared.open_recording(compared.sources["ab".index(recording)])
        shell.run_line(f"frame {side.last.seq}")
        shell.run_line(f"tab {side.last.system}")
        (await shell.open_pane(side.last.system)).attend_to(side.request or side.last)
        return f"This is {recording.upper()}. The Wire tab, 5, has the differences."

    @command(
        "differences",
        "Show the differences, or one recording's frames",
        keys="d",
        when=lambda self: self.host.shared.compared,
        view=True,
    )
    def differences(self) -> None:
        self.state.view = "frames" if _comparing(self) else "diff"

    @property
    def _rows(self) -> "list[Row]":
        return self.host.shared.compared.rows if self.host.shared.compared else []
