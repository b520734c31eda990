"""Runs the steps of a script or an agent on a game, and says how each went."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from console.errors import LinkError, UsageError
from console.mythril import pictures, protocol
from console.mythril.client import GameLost, MythrilClient
from console.mythril.config import Config
from console.mythril.pictures import BadPicture, Box, OutputFolder
from console.mythril.protocol import Command
from console.mythril.scripts.steps import ClickText, Compare, ExpectLog, ExpectText, Restart, Step
from console.mythril.text import labels
from console.mythril.text.labels import Label, Place
from console.mythril.text.reader import TextReader, Unreadable, why_unavailable
from console.mythril.window.gestures import NEEDS_WINDOW, Drag, Input, KeyPress

LOOK_AGAIN_SECONDS = 0.1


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
    text: Sequence[Label] | None = None
    """The picture's labels, if it was read."""
    baseline: bytes | None = None
    difference: bytes | None = None
    percent: float | None = None
    regions: Sequence[Box] = ()
    """Where the picture differs from the baseline."""
    files: dict[str, Path] = field(default_factory=dict)
    """Where the `image` and the `difference` were saved."""
    lost: LinkError | None = None

    def as_json(self) -> dict[str, object]:
        text = None if self.text is None else [label.as_json() for label in self.text]
        known = {"error": self.error or None, "changed": self.percent, "text": text}
        return {
            "action": self.step.action,
            "ok": not self.error,
            "lines": list(self.lines),
            **{key: str(path) for key, path in self.files.items()},
            **{key: value for key, value in known.items() if value is not None},
        }

    def in_words(self, place: str = "") -> str:
        # Why a game was lost is told in full elsewhere.
        why = self.error.partition("\n")[0] or self.remark
        details = [line for line in self.lines if not why.startswith(line)]
        details += [why] if why else []
        details += [f"saved {path}" for path in self.files.values()]
        return "\n    ".join([f"{'✗' if self.error else '✓'} {place}{self.step}", *details])


def check_runnable(step: Step, config: Config) -> None:
    """Raise `UsageError` for a step that needs a window or a text engine which is not there."""
    if isinstance(step, KeyPress | Drag) and not config.window:
        raise UsageError(f"{step.action} {NEEDS_WINDOW}")
    if isinstance(step, ExpectText | ClickText) and (why := why_unavailable()):
        raise UsageError(f"{step.action}: {why}")


def picture_names(steps: Sequence[Step]) -> Iterator[str]:
    """The names that these steps may ask of an `OutputFolder`."""
    for step in steps:
        if isinstance(step, Compare):
            yield from (step.baseline, _difference_name(step))
        elif isinstance(step, Command) and step.action == "SCREENSHOT":
            yield step.filename


def _difference_name(step: Compare) -> str:
    return f"{Path(step.baseline).stem}-difference"


def click_on(place: Place, config: Config) -> Command:
    """The command that clicks some text. Without its window, a real game takes only labels."""
    if config.window or not (config.game or place.text in protocol.BUTTONS):
        x, y = place.point
        return Command("CLICK_COORDS", x=x, y=y)
    return Command("CLICK_BUTTON", place.text[: protocol.MAX_LABEL])


class Runner:
    """Runs steps on a game. With no output folder, pictures are not saved."""

    def __init__(
        self,
        client: MythrilClient,
        reader: TextReader,
        output: OutputFolder | None = None,
        baselines: Path = Path("baselines"),
        update_baselines: bool = False,
        settled: set[Path] | None = None,
    ) -> None:
        """`settled` gathers the baselines that have been matched or made, which then stay."""
        self.client, self.reader = client, reader
        self._output = output
        self._baselines = baselines
        self._update = update_baselines
        self._failed_step = 0
        """The number of the first step that failed on this game."""
        self._settled = set() if settled is None else settled

    async def run(
        self, steps: Sequence[Step], permits: Callable[[Step], Awaitable[bool]] | None = None
    ) -> AsyncIterator[Outcome]:
        """Yield each step's outcome. Only a lost game ends the run, unless a RESTART comes next."""
        self.client.skip_log()
        for number, step in enumerate(steps, 1):
            if permits and not await permits(step):
                outcome = Outcome(step, number, error="skipped")
            else:
                outcome = await self.take(step, number)
            if outcome.error:
                self._failed_step = self._failed_step or number
            elif isinstance(step, Restart):
                self._failed_step = 0
            yield outcome
            if outcome.lost and not (number < len(steps) and isinstance(steps[number], Restart)):
                raise outcome.lost

    async def take(self, step: Step, number: int) -> Outcome:
        outcome, started = Outcome(step, number), time.monotonic()
        try:
            match step:
                case Restart():
                    await self.client.restart()
                case ExpectLog():
                    await self._expect_log(step, outcome)
                case ExpectText():
                    await self._expect_text(step, outcome)
                case ClickText():
                    await self._click_text(step, outcome)
                case Compare():
                    await self._compare(step, outcome)
                case _:
                    await self._send(step, outcome)
        except (BadPicture, Unreadable) as error:
            outcome.error = str(error)
        except LinkError as error:
            outcome.error, outcome.lost = str(error), error
            outcome.lines = error.lines if isinstance(error, GameLost) else ()
        outcome.seconds = time.monotonic() - started
        return outcome

    async def screen_now(self) -> tuple[bytes | None, bool]:
        """A picture to show a failure by, and whether it is fresh or only the last that came."""
        if self.client.config.window or self.client.health == "ready":
            with contextlib.suppress(LinkError):
                if picture := (
                    await self.client.send(protocol.SCREENSHOT, routine="failure")
                ).picture:
                    return picture, True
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
        result = await self.client.send(step, folder=path.parent if path else None, routine=routine)
        outcome.lines, outcome.picture = result.lines, result.picture
        outcome.error = protocol.refusal_text(result.error)
        if path and result.picture:
            await asyncio.to_thread(pictures.save_png, path, result.picture)
            outcome.files["image"] = path

    async def _looks(self, seconds: float) -> AsyncIterator[None]:
        """Yield now and then again, the last time once `seconds` have passed."""
        deadline = time.monotonic() + seconds
        while True:
            # A slow look does not use up the time: one more starts after it.
            is_last = time.monotonic() >= deadline
            yield
            if is_last:
                return
            await asyncio.sleep(min(LOOK_AGAIN_SECONDS, deadline - time.monotonic()))

    async def _read_screen(self, region: Box | None, outcome: Outcome) -> list[Label]:
        result = await self.client.send(Command("SCREENSHOT", inline=True), routine="check")
        if result.picture is None:
            raise BadPicture(f"cannot see the screen: {protocol.refusal_text(result.error)}")
        outcome.picture = result.picture
        image = await pictures.off_loop(pictures.decoded, result.picture)
        pictures.check_region(region, image.size)
        outcome.text = await self.reader.read(result.picture)
        return labels.within(outcome.text, region)

    async def _expect_log(self, step: ExpectLog, outcome: Outcome) -> None:
        line = await self.client.expect(step.text, step.seconds)
        if line is None:
            outcome.error = f"the game did not log {step.text!r}"
        else:
            outcome.lines, outcome.remark = [line], f"logged {step.text!r}"

    async def _expect_text(self, step: ExpectText, outcome: Outcome) -> None:
        async for _ in self._looks(step.seconds):
            shown = await self._read_screen(step.region, outcome)
            places = labels.find(shown, step.text)
            if bool(places) != step.absent:
                outcome.remark = f"{step.text!r} is {'not ' if step.absent else ''}on the screen"
                return
        if places:
            outcome.error = f"{step.text!r} is still on the screen, at {_listed(places)}"
        else:
            outcome.error = _not_found(step, shown)

    async def _click_text(self, step: ClickText, outcome: Outcome) -> None:
        async for _ in self._looks(step.seconds):
            shown = await self._read_screen(step.region, outcome)
            if places := labels.find(shown, step.text):
                break
        else:
            outcome.error = _not_found(step, shown)
            return
        click, *others = {click_on(place, self.client.config) for place in places}
        if others:
            outcome.error = f'{step.text!r} is at {_listed(places)}; a "region" can pick one'
            return
        outcome.text = None
        await self._send(click, outcome)
        outcome.remark = "" if outcome.error else f"clicked {click.subject}"

    async def _compare(self, step: Compare, outcome: Outcome) -> None:
        path = self._baselines / step.baseline
        routine = ""
        async for _ in self._looks(step.seconds if path.exists() else 0):
            await self._send(Command("SCREENSHOT", filename=step.baseline), outcome, routine)
            if outcome.picture is None:
                return
            routine = "check"
            try:
                await pictures.off_loop(
                    _compare_with_baseline, step, path, outcome.picture, outcome
                )
            except BadPicture as error:
                outcome.error = str(error)
                break
            if not outcome.error:
                break
        if outcome.error and self._update:
            await self._update_baseline(step, path, outcome)
        if not outcome.error:
            self._settled.add(path.resolve())
        elif self._output and outcome.difference:
            marked = outcome.files["difference"] = self._output.place(_difference_name(step))
            await asyncio.to_thread(pictures.save_png, marked, outcome.difference)

    async def _update_baseline(self, step: Compare, path: Path, outcome: Outcome) -> None:
        assert outcome.picture
        if self._failed_step:
            outcome.error = f"{path} was not updated, because step {self._failed_step} failed"
        elif path.resolve() in self._settled:
            outcome.error += "; it was not updated, because an earlier step needs it as it is"
        else:
            # A region or masks that can never be compared make no baseline.
            image = await pictures.off_loop(pictures.decoded, outcome.picture)
            await pictures.off_loop(pictures.compare, image, image, step.masks, 0, step.region)
            await asyncio.to_thread(pictures.save_png, path, outcome.picture)
            outcome.error, outcome.remark = "", f"updated {path}"


def _compare_with_baseline(step: Compare, path: Path, picture: bytes, outcome: Outcome) -> None:
    if not path.exists():
        raise BadPicture(f"there is no baseline {path}; updating the baselines makes it")
    outcome.baseline = pictures.read_png(path)
    before, after = pictures.decoded(outcome.baseline), pictures.open_png(picture)
    found = pictures.compare(before, after, step.masks, step.noise, step.region)
    outcome.percent, outcome.regions = found.percent, found.regions
    outcome.difference = found.as_png() if found.percent else None
    share = pictures.describe_share(found.percent)
    words = f"{share} differs from {step.baseline}; {step.tolerance:g}% may"
    if found.percent > step.tolerance:
        outcome.error = words
    else:
        outcome.remark = words if found.percent else f"the same as {step.baseline}"


def _listed(places: Sequence[Place]) -> str:
    return " and ".join("{},{}".format(*place.point) for place in places[:5])


def _not_found(step: ExpectText | ClickText, shown: Sequence[Label]) -> str:
    near = labels.nearest_text(shown, step.text)
    where = f"in the region {list(step.region)}" if step.region else "on the screen"
    return f"{step.text!r} is not {where}" + (f"; the nearest is {near!r}" if near else "")
