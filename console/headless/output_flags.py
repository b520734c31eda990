"""Flags that name an output file. All are checked together, before any command starts."""

import argparse
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from console.errors import UsageError
from console.output_files import FileKind, check_output, clear_report


def add_output(
    parser: argparse.ArgumentParser, flag: str, replaces: FileKind | None = None, **details: Any
) -> None:
    """Add a flag for a new file, or for a report that `replaces` one of its kind."""
    action = parser.add_argument(flag, type=Path, **{"metavar": "FILE", **details})
    declared = parser.get_default("outputs") or {}
    parser.set_defaults(outputs={**declared, action.dest: replaces})


def claim_outputs(args: argparse.Namespace) -> None:
    """Remove the last run's reports, and refuse an output that would cost a file."""
    clear_reports(args)
    given = _given(args)
    for name, path in given.items():
        for other in _also_named_by(args, name):
            also = f"--{other}" if other in given else "an input"
            raise UsageError(f"{path} cannot be both --{name} and {also}; choose another name")
    for name, path in given.items():
        if path.parent.exists() or not args.outputs[name]:
            check_output(path, args.outputs[name])
    for name, path in given.items():
        if args.outputs[name]:
            clear_report(path, args.outputs[name])


def clear_reports(args: argparse.Namespace) -> None:
    """Remove each earlier report that may go, so that none outlives a run that is refused."""
    given = _given(args)
    for name, path in given.items():
        is_input = not set(_also_named_by(args, name)) <= given.keys()
        if args.outputs[name] and not is_input:
            with suppress(UsageError, OSError):
                if path.is_file():
                    clear_report(path, args.outputs[name])


def _given(args: argparse.Namespace) -> dict[str, Path]:
    return {name: path for name in args.outputs if (path := getattr(args, name, None))}


def _also_named_by(args: argparse.Namespace, output: str) -> Iterator[str]:
    path = getattr(args, output)
    for other, value in vars(args).items():
        values = value if isinstance(value, list) else [value]
        if other != output and any(_is_same_file(path, each) for each in values):
            yield other


def _is_same_file(output: Path, value: object) -> bool:
    """Whether an argument names the output. Plain text does so only if the file exists."""
    if not isinstance(value, str | Path) or "\0" in str(value):
        return False
    if os.path.isfile(value) and output.is_file():  # noqa: PTH113 (pathlib's raises on long text)
        return output.samefile(value)
    return isinstance(value, Path) and os.path.realpath(output) == os.path.realpath(value)
