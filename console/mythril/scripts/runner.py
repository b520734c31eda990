"""Runs the steps of a script or an agent on a game, and says how each went."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from console.errors import LinkError, UsageError
from console.mythril import pictures, protocol
from console.mythril.client import MythrilClient
from console.mythril.config import Config
from console.mythril.pictures import BadPicture, OutputFolder
from console.mythril.protocol import Command
from console.mythril.scripts import clicks
from console.mythril.scripts.baselines import Baselines, settle
from console.mythril.scripts.outcome import END, Outcome
from console.mythril.scripts.screen import Screen, looks
from console.mythril.scripts.steps import ClickText, Compare, ExpectLog, ExpectText, Restart, Step
from console.mythril.text.reader import TextReader, Unreadable, why_unavailable
from console.mythril.window.gestures import NEEDS_WINDOW, Drag, Input, KeyPress


def check_runnable(step: Step, config: Config) -> None:
    """Raise `UsageError` for a step that needs a window or a text engine which is not there."""
    if isinstance(step, KeyPress | Drag) and not config.window:
        raise UsageError(f"{step.action} {NEEDS_WINDOW}")
    if isinstance(step, ExpectText | ClickText) and why_unavailable():
        raise UsageError(f"{step.action}: {why_unavailable()}")


def picture_names(steps: Sequence[Step]) -> Iterator[str]:
    """The names that these steps may ask of an `OutputFolder`."""
    for step in steps:
        if isinstance(step, Compare):
            yield from (step.name, _difference_name(step))
        elif isinstance(step, Command) and step.action == "SCREENSHOT":
            yield step.filename


def _difference_name(step: Compare) -> str:
    return f"{Path(step.baseline).stem}-difference"


class Runner:
    """Runs steps on a game. With no output folder, pictures are not saved."""

    def __init__(
        self,
        client: MythrilClient,
        reader: TextReader,
        output: OutputFolder | None = None,
        baselines: Baselines | None = None,
    ) -> None:
        self.client, self.reader = client, reader
        self._screen = Screen(client, reader)
        self._output = output
        self._baselines = baselines or Baselines()
        self._failed_step = 0
        """The number of the first step that failed on this game."""
        self._is_over = False
        """This game has obeyed an EXIT or was reported lost, so nothing more is asked of it."""

    async def run(
        self,
        steps: Sequence[Step],
        permits: Callable[[Step], Awaitable[bool]] | None = None,
        *,
        keep_going: bool = False,
    ) -> AsyncIterator[Outcome]:
        """Yield each step's outcome. After a failure, those up to the next RESTART are skipped.

        `keep_going` runs them, unless the game is lost.
        """
        self.client.skip_log()
        stopped_at = 0
        for number, step in enumerate(steps, 1):
            if stopped_at and not isinstance(step, Restart):
                why = f"skipped, because step {stopped_at} failed"
                yield Outcome(step, number, error=why, skipped=True)
                continue
            if permits and not await permits(step):
                self._failed_step = self._failed_step or number
                yield Outcome(step, number, error="skipped", skipped=True)
                continue
            if isinstance(step, Restart) and number > 1:
                ending = await self.end(number - 1)
                if ending.error:
                    yield ending
            outcome = await self.take(step, number)
            stopped_at = number if outcome.lost or (outcome.error and not keep_going) else 0
            if outcome.error:
                self._failed_step = self._failed_step or number
            yield outcome

    async def end(self, number: int, *, leave_running: bool = False) -> Outcome:
        """See that the game is alive after step `number`, and that it then shuts down cleanly."""
        outcome = Outcome(END, number)
        try:
            if not self._is_over:
                await (self.client.check_alive() if leave_running else self.client.finish())
        except LinkError as error:
            outcome.lose(error)
        return outcome

    async def take(self, step: Step, number: int) -> Outcome:
        outcome, started = Outcome(step, number), time.monotonic()
        try:
            match step:
                case Restart():
                    await self.client.restart()
                    self._failed_step, self._is_over = 0, False
                case ExpectLog():
                    await self._expect_log(step, outcome)
                case ExpectText(absent=True):
                    await self._screen.expect_absent(step, outcome)
                case ExpectText():
                    await self._screen.expect_text(step, outcome)
                case ClickText():
                    await clicks.click_text(self._screen, step, outcome)
                case Command(effect=True):
                    await clicks.click_for_answer(self._screen, step, outcome)
                case Compare():
                    await self._compare(step, outcome)
                case _:
                    await self._send(step, outcome)
        except (BadPicture, Unreadable) as error:
            outcome.error = str(error)
        except LinkError as error:
            outcome.lose(error)
        self._is_over |= bool(outcome.lost) or (step.action == "EXIT" and not outcome.error)
        outcome.seconds = time.monotonic() - started
        return outcome

    async def failure_screen(self, outcome: Outcome) -> tuple[bytes | None, bool]:
        """A picture for a failure that has none, and whether it is fresh or the last that came."""
        if outcome.picture or outcome.skipped or not outcome.error:
            return None, False
        if self.client.config.window or self.client.health == "ready":
            with contextlib.suppress(LinkError):
                screenshot = Command("SCREENSHOT", inline=True)
                result = await self.client.send(screenshot, routine="failure")
                if result.picture:
                    return result.picture, True
        with contextlib.suppress(BadPicture):
            if content := self.client.conversation.picture:
                return await pictures.off_loop(pictures.checked_png, content), False
        return None, False

    async def _send(self, step: Input, outcome: Outcome, routine: str = "") -> None:
        path = None
        if isinstance(step, Command) and step.action == "SCREENSHOT" and self._output:
            path = outcome.files.get("image") or self._output.place(step.filename)
            step = replace(step, filename=path.name)
            pictures.make_room(path)
        if step.action == "EXIT" and self.client.health in ("combat", "paused"):
            # Such a game is ended by a signal, which a frozen one obeys too.
            await self.client.check_alive()
        result = await self.client.send(step, folder=path.parent if path else None, routine=routine)
        outcome.lines, outcome.picture = result.lines, result.picture
        outcome.error = protocol.refusal_text(result.error)
        if path and result.picture:
            await asyncio.to_thread(pictures.save_png, path, result.picture)
            outcome.files["image"] = path

    async def _expect_log(self, step: ExpectLog, outcome: Outcome) -> None:
        line = await self.client.expect(step.text, step.seconds)
        if line is not None:
            outcome.lines, outcome.remark = [line], f"logged {step.text!r}"
            return
        outcome.error = f"the game did not log {step.text!r}"
        said = (entry.text for entry in self.client.conversation.log if entry.kind == "reply")
        if any(step.text in line for line in said if protocol.is_echo(line)):
            outcome.error += "; the echo of a command does not count"

    async def _compare(self, step: Compare, outcome: Outcome) -> None:
        baselines, screenshot = self._baselines, Command("SCREENSHOT", filename=step.name)
        moving = await settle(self._screen, step, outcome) if baselines.update else []
        async for waited in looks():
            await self._send(screenshot, outcome, "check")
            if outcome.picture is None:
                return
            if baselines.update:
                await pictures.off_loop(baselines.renew, step, moving, outcome, self._failed_step)
                break
            await pictures.off_loop(baselines.judge, step, outcome)
            if not outcome.error or waited >= step.seconds:
                break
        if outcome.error and self._output and outcome.difference:
            marked = outcome.files["difference"] = self._output.place(_difference_name(step))
            await asyncio.to_thread(pictures.save_png, marked, outcome.difference)
