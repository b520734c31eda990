"""Clicks every label that a game shows, to find one that breaks it."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable

from console.errors import QuarterdeckError
from console.mythril import protocol
from console.mythril.scripts.clicks import click_on
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner
from console.mythril.scripts.steps import Step
from console.mythril.text.labels import Label
from console.mythril.window.gestures import WINDOW_TRAPS, KeyPress

MAX_CLICKS = 200


async def explore(
    runner: Runner, permits: Callable[[Step], Awaitable[bool]]
) -> AsyncIterator[Outcome]:
    """Yield each click's outcome. What a click brings up is clicked before the rest.

    Needs the game's window. Raises `GameLost` when the game stalls or crashes.
    """
    first = {_identity(label) for label in await _look(runner)}
    clicked: set[tuple[str, int]] = set()

    async def unclicked() -> list[Label]:
        shown = (each for each in await _look(runner) if each.text not in WINDOW_TRAPS)
        return [each for each in shown if _identity(each) not in clicked]

    for number in range(1, MAX_CLICKS + 1):
        left = [each for each in await unclicked() if _identity(each) not in first]
        if not left:
            # A dialog would swallow the clicks that are meant for what is behind it.
            await runner.client.send(KeyPress("Escape"))
            left = await unclicked()
        if not left:
            return
        label = left[0]
        clicked.add(_identity(label))
        click = click_on(label.place, runner.client)
        if await permits(click):
            outcome = await runner.take(click, number)
            yield outcome
            if outcome.lost:
                raise outcome.lost


async def _look(runner: Runner) -> list[Label]:
    result = await runner.client.send(protocol.SCREENSHOT, routine="check")
    if result.picture is None:
        raise QuarterdeckError(f"cannot see the screen: {result.error}")
    return await runner.reader.read(result.picture)


def _identity(label: Label) -> tuple[str, int]:
    """What stays the same about a label when its number changes or it moves a little."""
    return re.sub(r"[-\d]+", "", label.text), label.box[1] // 40
