"""Runs the steps of a script or an agent on a game, and says how each went."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from console.errors import LinkError
from console.mythril import pictures, protocol
from console.mythril.client import GameLost, MythrilClient
from console.mythril.pictures import BadPicture, OutputFolder
from console.mythril.protocol import Command
from console.mythril.script import Compare, ExpectLog, Restart, Step


@dataclass
class Outcome:
    """How one step went."""

    step: Step
    number: int
    lines: Sequence[str] = ()
    error: str = ""
    remark: str = ""
    """What a check that passed found."""
    seconds: float = 0
    picture: bytes | None = None
    baseline: bytes | None = None
    difference: bytes | None = None
    percent: float | None = None
    files: dict[str, Path] = field(default_factory=dict)
    """Where the `image` and the `difference` were saved."""
    lost: LinkError | None = None

    def as_json(self) -> dict[str, object]:
        known = {"error": self.error or None, "changed": self.percent}
        return {
            "action": self.step.action,
            "ok": not self.error,
            "lines": list(self.lines),
            **{key: str(path) for key, path in self.files.items()},
            **{key: value for key, value in known.items() if value is not None},
        }


class Runner:
    """Runs steps on a game. With no output folder, pictures are not saved."""

    def __init__(
        self,
        client: MythrilClient,
        output: OutputFolder | None = None,
        baselines: Path = Path("baselines"),
        update_baselines: bool = False,
    ) -> None:
        self.client = client
        self._output = output
        self._baselines = baselines
        self._update = update_baselines

    async def run(
        self, steps: Sequence[Step], permits: Callable[[Step], Awaitable[bool]] | None = None
    ) -> AsyncIterator[Outcome]:
        """Yield each step's outcome. Only a lost game ends the run, unless a RESTART comes next."""
        self.client.skip_log()
        for number, step in enumerate(steps, 1):
            if permits and not await permits(step):
                yield Outcome(step, number, error="skipped")
                continue
            yield (outcome := await self.take(step, number))
            if outcome.lost and not (number < len(steps) and isinstance(steps[number], Restart)):
                raise outcome.lost

    async def take(self, step: Step, number: int) -> Outcome:
        outcome, started = Outcome(step, number), time.monotonic()
        try:
            if isinstance(step, Restart):
                await self.client.restart()
            elif isinstance(step, ExpectLog):
                await self._expect(step, outcome)
            elif isinstance(step, Compare):
                await self._compare(step, outcome)
            else:
                await self._send(step, outcome)
        except BadPicture as error:
            outcome.error = str(error)
        except LinkError as error:
            outcome.error, outcome.lost = str(error), error
            outcome.lines = error.lines if isinstance(error, GameLost) else ()
        outcome.seconds = time.monotonic() - started
        return outcome

    async def _send(self, command: Command, outcome: Outcome) -> None:
        path = None
        if command.action == "SCREENSHOT" and self._output:
            path = self._output.place(command.filename)
            command = replace(command, filename=path.name)
            # In path mode the game itself writes there, and would follow a link.
            pictures.remove_link(path)
        result = await self.client.send(command, folder=path.parent if path else None)
        outcome.lines, outcome.picture = result.lines, result.picture
        outcome.error = protocol.explain(result.error)
        if path and result.picture:
            await asyncio.to_thread(pictures.save_png, path, result.picture)
            outcome.files["image"] = path

    async def _expect(self, step: ExpectLog, outcome: Outcome) -> None:
        if (line := await self.client.expect(step.text, step.seconds)) is None:
            outcome.error = f"the game did not log {step.text!r}"
        else:
            outcome.lines, outcome.remark = [line], f"logged {step.text!r}"

    async def _compare(self, step: Compare, outcome: Outcome) -> None:
        path = self._baselines / step.baseline
        await self._send(Command("SCREENSHOT", filename=step.baseline), outcome)
        if outcome.picture is None:
            return
        if self._update:
            await asyncio.to_thread(pictures.save_png, path, outcome.picture)
            outcome.remark = f"updated {path}"
        elif not path.exists():
            outcome.error = f"there is no baseline {path}; updating the baselines makes it"
        else:
            await pictures.off_loop(
                self._compare_with_baseline, step, path, outcome.picture, outcome
            )

    def _compare_with_baseline(
        self, step: Compare, path: Path, picture: bytes, outcome: Outcome
    ) -> None:
        outcome.baseline = pictures.read_png(path)
        before, after = pictures.open_png(outcome.baseline), pictures.open_png(picture)
        found = pictures.compare(before, after, step.masks, step.noise)
        outcome.percent = found.percent
        outcome.difference = found.as_png() if found.percent else None
        share = pictures.describe_share(found.percent)
        words = f"{share} differs from {step.baseline}; {step.tolerance:g}% may"
        if found.percent <= step.tolerance:
            outcome.remark = words if found.percent else f"the same as {step.baseline}"
            return
        outcome.error = words
        if self._output and outcome.difference:
            marked = self._output.place(f"{path.stem}-difference")
            pictures.save_png(marked, outcome.difference)
            outcome.files["difference"] = marked
