"""`mythril run`: scripts, each on a fresh game, with retries, a report and JUnit XML."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from console.errors import LinkError, UsageError
from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import INTERRUPTED, Results
from console.headless.session import Session, warn
from console.mythril.client import MythrilClient
from console.mythril.config import FILE_NAME, Config, game_name, game_title
from console.mythril.pictures import OutputFolder, check_place
from console.mythril.protocol import PING
from console.mythril.scripts.html_report import Report
from console.mythril.scripts.runner import Outcome, Runner, check_runnable, picture_names
from console.mythril.scripts.steps import MAX_SCRIPT_BYTES, Compare, Step, parse_script
from console.mythril.text.reader import TextReader
from console.mythril.window.gestures import warning_for
from console.output_files import make_folder
from console.processes import stdin
from console.storage import decode_text, read_text

SUFFIXES = (".json", ".jsonl")


class RunFlags(NamedTuple):
    """What `mythril run` was told, besides its scripts and its game."""

    out: Path
    baselines: Path | None
    update_baselines: bool
    retries: int
    timeout: float
    report: Path | None
    junit: Path | None
    record: Path | None


@dataclass
class Attempt:
    """One run of a script."""

    passed: int = 0
    errors: list[str] = field(default_factory=list)
    lost: str = ""
    """Why the run did not reach its end."""
    log: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def problem(self) -> str:
        """Why the run failed, or nothing."""
        told = any(error.endswith(self.lost) for error in self.errors)
        return "\n".join([*self.errors, "" if told else self.lost]).strip()


@dataclass
class Script:
    name: str
    path: Path
    steps: Sequence[Step]
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if not self.attempts:
            return "skipped"
        if self.attempts[-1].problem:
            return "failed"
        return "flaky" if len(self.attempts) > 1 else "passed"

    def as_case(self) -> Case:
        *earlier, last = self.attempts
        return Case(
            self.name,
            "error" if last.lost else "failure" if last.problem else "passed",
            last.problem,
            sum(attempt.seconds for attempt in self.attempts),
            "\n".join(last.log),
            earlier_failures=[attempt.problem for attempt in earlier],
        )


async def read_scripts(names: Sequence[str]) -> list[Script]:
    """The scripts that were named, and those in each folder. Raises `UsageError`."""
    scripts: dict[Path, Script] = {}
    for name in names:
        if name == "-":
            scripts[Path(name)] = Script("stdin", Path(name), parse_script(await _stdin(), "stdin"))
            continue
        for path in _scripts_in(Path(name)) if Path(name).is_dir() else [Path(name)]:
            steps = parse_script(read_text(path, MAX_SCRIPT_BYTES), str(path))
            scripts.setdefault(path.resolve(), Script(str(path), path, steps))
    return list(scripts.values())


def _scripts_in(folder: Path) -> list[Path]:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.name != FILE_NAME
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise UsageError(f"{folder} holds no script: no file ends in .json or .jsonl")
    return found


def _folder_names(scripts: Sequence[Script]) -> dict[Path, str]:
    """Each script's own name, with a number if another has it. Some disks ignore letter case."""
    stems = {script.path.stem.casefold() for script in scripts}
    names: dict[Path, str] = {}
    taken: set[str] = set()
    for script in scripts:
        name, number = script.path.stem, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in stems):
            number += 1
            name = f"{script.path.stem}-{number}"
        taken.add(name.casefold())
        names[script.path] = name
    return names


async def _stdin() -> str:
    data = bytearray()
    async for chunk in stdin.chunks():
        data += chunk
        if len(data) > MAX_SCRIPT_BYTES:
            break
    return decode_text(bytes(data), "the script", MAX_SCRIPT_BYTES)


class Suite:
    """Scripts to run. Making one refuses, with `UsageError`, what could be seen not to work."""

    def __init__(
        self, flags: RunFlags, session: Session, config: Config, scripts: list[Script]
    ) -> None:
        self._flags, self._session, self._config, self._scripts = flags, session, config, scripts
        self._reader = TextReader()
        self._settled: set[Path] = set()
        self._folders = _folder_names(scripts)
        self._check()
        self._check_pictures()
        title = scripts[0].name if len(scripts) == 1 else counted(len(scripts), "script")
        self._report = flags.report and Report(
            flags.report, f"Mythril: {title}", game_title(config)
        )

    async def run(self, results: Results) -> None:
        """Run every script, and add each that was started to `results`."""
        steps = (step for script in self._scripts for step in script.steps)
        for warning in dict.fromkeys(warning_for(s, window=self._config.window) for s in steps):
            if warning:
                self._session.warn(warning)
        whole = False
        try:
            async with contextlib.aclosing(self._reader):
                for script in self._scripts:
                    await self._run_script(script)
            whole = True
        finally:
            for script in self._scripts:
                if script.attempts:
                    results.add(script.as_case())
            self._close_report(whole)
        if len(self._scripts) > 1:
            for script in self._scripts:
                if script.verdict != "passed":
                    self._session.emit(None, f"{script.verdict.upper()} {script.name}")
        self._session.emit(None, f"{self._summary()} Game: {game_title(self._config)}.")

    def _check_pictures(self) -> None:
        """Refuse a picture that would cost a file."""
        flags = self._flags
        others = {path.resolve() for path in (flags.report, flags.junit, flags.record) if path}
        for script in self._scripts:
            output = OutputFolder(self._out(script))
            paths = [output.place(name) for name in picture_names(script.steps)]
            if paths:
                make_folder(output.folder)
            if flags.update_baselines:
                compared = (step for step in script.steps if isinstance(step, Compare))
                paths += [self._baselines(script) / step.baseline for step in compared]
            for path in paths:
                if path.resolve() in others:
                    raise UsageError(f"{path} cannot be both a picture and another output")
                check_place(path)

    def _check(self) -> None:
        scripts = self._scripts
        if self._config.attach_to and (len(scripts) > 1 or self._flags.retries):
            raise UsageError("several scripts and --retries need a fresh game, not one attached to")
        baselines = {
            self._baselines(script).resolve()
            for script in scripts
            if any(isinstance(step, Compare) for step in script.steps)
        }
        for script in scripts:
            if self._out(script).resolve() in baselines:
                raise UsageError("the output folder cannot be the baselines' folder too")
            for step in script.steps:
                try:
                    check_runnable(step, self._config)
                except UsageError as error:
                    raise UsageError(f"{script.name}: {error}") from None

    def _baselines(self, script: Script) -> Path:
        return self._flags.baselines or script.path.parent / "baselines"

    def _out(self, script: Script) -> Path:
        """Where a script's screenshots go. Of several scripts, each has a folder of its own."""
        if len(self._scripts) == 1:
            return self._flags.out
        return self._flags.out / self._folders[script.path]

    async def _run_script(self, script: Script) -> None:
        output = OutputFolder(self._out(script))
        while (
            script.verdict in ("skipped", "failed") and len(script.attempts) <= self._flags.retries
        ):
            attempt = Attempt(lost=INTERRUPTED)
            script.attempts.append(attempt)
            number, started = len(script.attempts), time.monotonic()
            title = script.name + (f", try {number}" if number > 1 else "")
            if len(self._scripts) > 1 or number > 1:
                self._session.emit(None, title)
            if self._report:
                self._report.begin(title)
            try:
                await self._attempt(script, output)
                attempt.lost = ""
            except LinkError as error:
                attempt.lost = str(error)
                warn(f"{title}: {error}" if len(self._scripts) > 1 else attempt.lost)
                if self._report and attempt.problem != "\n".join(attempt.errors).strip():
                    self._report.add_failure(title, attempt.lost)
            finally:
                attempt.seconds = time.monotonic() - started
        if script.verdict == "flaky":
            self._session.warn(f"{script.name} is flaky: it passed only on try {number}")

    async def _attempt(self, script: Script, output: OutputFolder) -> None:
        flags = self._flags
        client = MythrilClient(self._config, timeout=flags.timeout, journal=self._session.journal)
        baselines = self._baselines(script)
        runner = Runner(
            client, self._reader, output, baselines, flags.update_baselines, self._settled
        )
        async with client:
            async for outcome in runner.run(script.steps):
                await self._tell(script, runner, outcome)
            # The last step may have broken the game just after its own answer.
            if client.health in ("ready", "stalled", "crashed"):
                await client.send(PING, routine="check")

    async def _tell(self, script: Script, runner: Runner, outcome: Outcome) -> None:
        attempt = script.attempts[-1]
        if outcome.error:
            attempt.errors.append(f"step {outcome.number}, {outcome.step}: {outcome.error}")
        else:
            attempt.passed += 1
        words = outcome.in_words(f"{outcome.number}/{len(script.steps)} ")
        attempt.log.append(words)
        where = {"script": script.name, "attempt": len(script.attempts)}
        self._session.emit({**outcome.as_json(), **where, "game": game_name(self._config)}, words)
        if self._report:
            await report_step(self._report, runner, outcome)

    def _summary(self) -> str:
        scripts = self._scripts
        passed = sum(script.attempts[-1].passed for script in scripts if script.attempts)
        steps = f"{passed} of {sum(len(script.steps) for script in scripts)} steps passed."
        counts = Counter(script.verdict for script in scripts)
        if len(scripts) > 1:
            kinds = (kind for kind in ("failed", "flaky", "passed", "skipped") if counts[kind])
            verdicts = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
            return f"{len(scripts)} scripts: {verdicts}. {steps}"
        tries = len(scripts[0].attempts)
        if passed == len(scripts[0].steps) and counts["failed"]:
            return f"{steps} But the game was then lost."
        return f"{steps} It is flaky: that took {tries} tries." if counts["flaky"] else steps

    def _close_report(self, whole: bool) -> None:
        if self._report:
            verdicts = [(script.name, script.verdict) for script in self._scripts]
            seen = {verdict for _, verdict in verdicts} if whole else {"failed"}
            tone = next(kind for kind in ("failed", "flaky", "passed") if kind in seen)
            summary = self._summary() + ("" if whole else " The run was interrupted.")
            self._report.close(summary, tone, verdicts)


async def report_step(report: Report, runner: Runner, outcome: Outcome) -> None:
    """Add a step to a report, with a picture of the screen if it failed."""
    if outcome.error and not outcome.picture:
        await asyncio.to_thread(report.add, outcome, await runner.screen_now())
    else:
        await asyncio.to_thread(report.add, outcome)
