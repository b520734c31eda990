"""`mythril run`: scripts, each on a fresh game, with retries, a report and JUnit XML."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from console.errors import LinkError, UsageError
from console.grammar import counted
from console.headless.results import Results
from console.headless.session import Session, warn
from console.mythril.client import GameLost, MythrilClient
from console.mythril.config import FILE_NAME, Config, game_name, game_title, with_own_address
from console.mythril.pictures import OutputFolder, check_place, file_name
from console.mythril.scripts.baselines import Baselines
from console.mythril.scripts.html_report import Report
from console.mythril.scripts.outcome import START, Attempt, Outcome, Script
from console.mythril.scripts.runner import Runner, check_runnable, picture_names
from console.mythril.scripts.steps import MAX_SCRIPT_BYTES, Compare, parse_script
from console.mythril.text.reader import TextReader
from console.mythril.window.gestures import warning_for
from console.output_files import make_folder
from console.processes import stdin
from console.storage import decode_text, read_text
from console.wire.waiter import run_together, running

SUFFIXES = (".json", ".jsonl")
_ADDRESSES = {"tcp": "{port}", "pipe": "{pipe}"}
Telling = Callable[[], Awaitable[None]]
"""Prints or reports one thing about a script, once the scripts before it have been told."""


class RunFlags(NamedTuple):
    """What `mythril run` was told, besides its scripts and its game."""

    out: Path
    baselines: Path | None
    update_baselines: bool
    keep_going: bool
    retries: int
    fail_on_flaky: bool
    repeat: int
    jobs: int
    timeout: float
    report: Path | None
    junit: Path | None
    record: Path | None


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
        self._used_baselines: set[Path] = set()
        self._folders = _folder_names(scripts)
        self._untold = {script.path: asyncio.Queue[Telling | None]() for script in scripts}
        for script in scripts:
            script.must_be_steady = flags.fail_on_flaky or flags.repeat > 1
        self._check()
        self._check_pictures()
        title = scripts[0].name if len(scripts) == 1 else counted(len(scripts), "script")
        game = game_title(config)
        self._report = flags.report and Report(flags.report, f"Mythril: {title}", game)

    async def run(self, results: Results) -> None:
        """Run every script, and add each that was started to `results`."""
        steps = (step for script in self._scripts for step in script.steps)
        for warning in dict.fromkeys(warning_for(s, window=self._config.window) for s in steps):
            if warning:
                self._session.warn(warning)
        whole = False
        try:
            async with contextlib.aclosing(self._reader):
                await self._run_all()
            whole = True
        finally:
            for script in self._scripts:
                if script.attempts:
                    results.add(script.as_case())
            self._close_report(whole)
        for script in self._scripts:
            if script.verdict != "passed" and len(self._scripts) > 1:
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
        scripts, flags, config = self._scripts, self._flags, self._config
        runs = max(len(scripts), flags.retries + 1, flags.repeat, flags.jobs)
        if config.attach_to and runs > 1:
            raise UsageError("each of several runs needs a fresh game, not one attached to")
        word = _ADDRESSES.get(config.transport, "")
        if flags.jobs > 1 and config.game and word not in config.game:
            raise UsageError(f"with --jobs each game needs its own address: put {word} in --game")
        baselines = {
            (self._baselines(script) / name).resolve().parent
            for script in scripts
            for step in script.steps
            for name in ((step.baseline, file_name(step.name)) if isinstance(step, Compare) else ())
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

    async def _run_all(self) -> None:
        waiting = iter(self._scripts)

        async def work() -> None:
            for script in waiting:
                await self._run_script(script)
                self._untold[script.path].put_nowait(None)

        async with running(self._tell_in_order()) as told:
            try:
                jobs = range(min(self._flags.jobs, len(self._scripts)))
                await run_together(*(work() for _ in jobs))
            finally:
                # What was seen before an interruption is still told.
                for untold in self._untold.values():
                    untold.put_nowait(None)
                await told

    async def _tell_in_order(self) -> None:
        for untold in self._untold.values():
            while telling := await untold.get():
                await telling()

    async def _run_script(self, script: Script) -> None:
        flags, output = self._flags, OutputFolder(self._out(script))
        for number in range(1, max(flags.repeat, flags.retries + 1) + 1):
            attempt, started = Attempt(), time.monotonic()
            script.attempts.append(attempt)
            self._untold[script.path].put_nowait(partial(self._tell_start, script, number))
            try:
                await self._attempt(script, output)
                attempt.interrupted = False
            finally:
                attempt.seconds = time.monotonic() - started
            # A crash is never flaky, so no later try could change the verdict.
            if flags.repeat == 1 and (attempt.crashed or not attempt.problem):
                break
        self._untold[script.path].put_nowait(partial(self._tell_end, script))

    async def _attempt(self, script: Script, output: OutputFolder) -> None:
        flags = self._flags
        config, word = self._config, _ADDRESSES.get(self._config.transport)
        if word and (flags.jobs > 1 or word in config.game):
            config = with_own_address(config)
        client = MythrilClient(config, timeout=flags.timeout, journal=self._session.journal)
        baselines = Baselines(self._baselines(script), flags.update_baselines, self._used_baselines)
        runner = Runner(client, self._reader, output, baselines)
        async with contextlib.AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(client)
            except LinkError as error:
                boundary = Outcome(START, 0)
                boundary.lose(error)
            else:
                async for outcome in runner.run(script.steps, keep_going=flags.keep_going):
                    await self._add(script, runner, outcome)
                boundary = await runner.end(len(script.steps))
            if boundary.error:
                await self._add(script, runner, boundary)

    async def _add(self, script: Script, runner: Runner, outcome: Outcome) -> None:
        attempt = script.attempts[-1]
        attempt.add(outcome)
        words = outcome.in_words(len(script.steps))
        attempt.log.append(words)
        where = {"script": script.name, "attempt": len(script.attempts)}
        screen = await runner.failure_screen(outcome) if self._report else (None, False)

        async def tell() -> None:
            result = {**outcome.as_json(), **where, "game": game_name(self._config)}
            # A game that was never reached leaves nothing to report on stdout.
            if outcome.is_step or isinstance(outcome.lost, GameLost):
                self._session.emit(result, words)
            if outcome.lost:
                warn(f"{script.name}: {outcome.error}" if self._scripts[1:] else outcome.error)
            if self._report:
                await asyncio.to_thread(self._report.add, outcome, screen)

        self._untold[script.path].put_nowait(tell)

    async def _tell_start(self, script: Script, number: int) -> None:
        noun = "run" if self._flags.repeat > 1 else "try"
        title = script.name + (f", {noun} {number}" if number > 1 else "")
        if len(self._scripts) > 1 or number > 1:
            self._session.emit(None, title)
        if self._report:
            self._report.begin(title)

    async def _tell_end(self, script: Script) -> None:
        tries = len(script.attempts)
        if self._flags.retries and tries > 1 and not script.attempts[-1].problem:
            self._session.warn(f"{script.name} is flaky: it passed only on try {tries}")
        for sentence in script.unsteady_steps() if self._flags.repeat > 1 else ():
            self._session.warn(f"{script.name}: {sentence}")
            if self._report:
                self._report.add_failure(script.name, sentence)

    def _summary(self) -> str:
        scripts = self._scripts
        deciding = [script.deciding for script in scripts if script.attempts]
        passed = sum(len(attempt.passed) for attempt in deciding)
        skipped = sum(attempt.skipped for attempt in deciding)
        steps = f"{passed} of {sum(len(script.steps) for script in scripts)} steps passed."
        steps += f" {skipped} skipped." if skipped else ""
        counts, runs = Counter(script.verdict for script in scripts), self._flags.repeat
        if runs > 1:
            good = sum(not each.problem for script in scripts for each in script.attempts)
            steps = f"{good} of {runs * len(scripts)} runs passed."
        if len(scripts) > 1:
            kinds = (kind for kind in ("failed", "flaky", "passed", "skipped") if counts[kind])
            verdicts = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
            return f"{len(scripts)} scripts: {verdicts}. {steps}"
        if runs == 1 and passed == len(scripts[0].steps) and counts["failed"]:
            return f"{steps} But the game was lost."
        tries = len(scripts[0].attempts)
        return f"{steps} It is flaky: that took {tries} tries." if counts["flaky"] else steps

    def _close_report(self, whole: bool) -> None:
        if self._report:
            verdicts = [(script.name, script.verdict) for script in self._scripts]
            seen = {verdict for _, verdict in verdicts} if whole else {"failed"}
            tone = next(kind for kind in ("failed", "flaky", "passed") if kind in seen)
            summary = self._summary() + ("" if whole else " The run was interrupted.")
            self._report.close(summary, tone, verdicts)
