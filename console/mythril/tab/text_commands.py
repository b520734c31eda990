"""Commands for the text on the game's screen: showing, picking, finding, copying and clicking."""

from console.errors import UsageError
from console.grammar import capitalised, counted
from console.mythril.scripts.clicks import click_on
from console.mythril.tab.base import ARROWS, WAYS, MythrilHost, ViewState, Way
from console.mythril.tab.screen_text import ScreenText
from console.mythril.tab.sender import Sender
from console.mythril.text import labels
from console.mythril.text.labels import Label, Place, centre
from console.mythril.text.reader import Unreadable
from console.shell.clipboard import copy_text
from console.shell.commands import Candidates, command

SIDEWAYS_COST = 3


class TextCommands:
    def __init__(
        self, host: MythrilHost, state: ViewState, sender: Sender, text: ScreenText
    ) -> None:
        self._host, self._state, self._sender, self._text = host, state, sender, text

    @property
    def picked(self) -> Label | None:
        """The label nearest to where one was picked, so that a pick outlasts a new screenshot."""
        x, y = self._state.picked
        shown = self._text.known(self._state.shot) if self._picking() else None
        return min(shown or (), key=lambda each: _distance(each, x, y), default=None)

    def _picking(self) -> bool:
        return self._state.keys_move == "labels"

    def _searching(self) -> bool:
        return bool(self._state.search) and not self._host.model.job

    def _no_job(self) -> bool:
        return not self._host.model.job

    def _candidates(self, typed: str) -> Candidates:
        return dict.fromkeys(label.text for label in self._text.known(self._state.shot) or ())

    @command("text", "Show or hide the screen's text over its picture", keys="t", view=True)
    async def show_text(self, on: bool | None = None) -> str:
        text = self._text
        text.on = not text.on if on is None else on
        if not text.on:
            self._state.stop_picking()
            return "The text is hidden."
        if self._state.shot:
            await self.read()
        return "The text is shown."

    @command("labels", "Pick a label of the screen", keys="e", footer="labels", view=True)
    async def pick_labels(self) -> None:
        if self._picking():
            self._state.stop_picking()
        elif shown := await self.read():
            self._pick(min(shown, key=lambda each: _distance(each, *self._state.picked)))
        else:
            raise UsageError("No text was found on this screen")

    @command(
        "pick-label", "Pick another label", keys=ARROWS, footer="pick", when=_picking, view=True
    )
    def pick_label(self, way: Way) -> None:
        picked = self.picked
        if not picked:
            return
        (dx, dy), (x, y) = WAYS[way], centre(picked.box)
        costs = {}
        for label in self._text.known(self._state.shot) or ():
            across, down = centre(label.box)[0] - x, centre(label.box)[1] - y
            ahead, aside = across * dx + down * dy, abs(across * dy + down * dx)
            if ahead > picked.box[3] / 2:
                # Up and down go to the very next row, so that every label can be reached.
                costs[label] = ahead + SIDEWAYS_COST * aside if dx else ahead + aside / 20
        if costs:
            self._pick(min(costs, key=costs.__getitem__))

    @command("click-label", "Click the picked label", keys="enter", footer="click", when=_picking)
    async def click_picked(self) -> None:
        await self.read()
        if picked := self.picked:
            await self.click(picked.place)

    @command("click-text", "Click some text on the screen", complete=_candidates)
    async def click_text(self, text: str) -> None:
        shown = await self.read()
        same = (each.text for each in shown if each.text.casefold() == text.casefold())
        places = labels.find(shown, text) or labels.find(shown, next(same, text))
        client = self._sender.running_client()
        if len({click_on(place, client) for place in places}) > 1:
            await self.find(text)
            raise UsageError(f"{text!r} is in {len(places)} places; pick one")
        if not places:
            near = labels.nearest_text(shown, text)
            advice = f"; did you mean {near!r}?" if near else ""
            raise UsageError(f"{text!r} is not on the screen{advice}")
        await self.click(places[0])

    @command("find", "Find text on the screen", keys="F", view=True, complete=_candidates)
    async def find(self, text: str) -> str:
        shown = await self.read()
        found = [each for each in shown if text.casefold() in each.text.casefold()]
        if not found:
            raise UsageError(f"{text!r} is not on the screen")
        self._state.search = text.casefold()
        self._pick(found[0])
        return f"Found in {counted(len(found), 'label')}."

    @command(
        "find-next", "Go to the next label that was found", keys="n", when=_searching, view=True
    )
    def find_next(self) -> None:
        shown = self._text.known(self._state.shot) or ()
        picked = self.picked
        after = shown.index(picked) + 1 if picked else 0
        for label in (*shown[after:], *shown[:after]):
            if self._state.search in label.text.casefold():
                return self._pick(label)
        return None

    @command("copy", "Copy the picked label, or all the text", keys="y", when=_no_job, view=True)
    async def copy(self) -> str:
        shown = await self.read()
        picked = self.picked
        text = picked.text if picked else labels.as_text(shown)
        if not text:
            raise UsageError("No text was found on this screen")
        copied = await copy_text(text, self._host.shell.copy_to_clipboard)
        what = text if picked else counted(len(shown), "label")
        return f"{copied}: {what}"

    async def click(self, place: Place) -> None:
        self._state.require_latest()
        await self._sender.perform(click_on(place, self._sender.running_client()))

    async def read(self) -> tuple[Label, ...]:
        shot = self._state.shot
        if not shot:
            raise UsageError("There is no screenshot yet")
        try:
            return await self._text.read(shot)
        except Unreadable as error:
            raise UsageError(capitalised(str(error))) from None

    def _pick(self, label: Label) -> None:
        state, self._text.on = self._state, True
        state.keys_move, state.crosshair = "labels", None
        state.picked = state.centre = centre(label.box)


def _distance(label: Label, x: int, y: int) -> int:
    across, down = centre(label.box)
    return abs(across - x) + SIDEWAYS_COST * abs(down - y)
