"""Flags that name an output file. All are checked together, before any command starts."""

import argparse
import os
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
    """Refuse an output that would cost a file, and then remove the last run's reports."""
    given = {name: path for name in args.outputs if (path := getattr(args, name, None))}
    for name, path in given.items():
        for other, value in vars(args).items():
            values = value if isinstance(value, list) else [value]
            if other != name and any(_is_same_file(path, each) for each in values):
                also = f"--{other}" if other in given else "an input"
                raise UsageError(f"{path} cannot be both --{name} and {also}; choose another name")
    for name, path in given.items():
        if path.parent.exists() or not args.outputs[name]:
            check_output(path, args.outputs[name])
    for name, path in given.items():
        if args.outputs[name]:
            clear_report(path, args.outputs[name])


def _is_same_file(output: Path, value: object) -> bool:
    """Whether an argument names the output. Plain text does so only if the file exists."""
    if not isinstance(value, str | Path) or "\0" in str(value):
        return False
    if os.path.isfile(value) and output.is_file():  # noqa: PTH113 (pathlib's raises on long text)
        return output.samefile(value)
    return isinstance(value, Path) and os.path.realpath(output) == os.path.realpath(value)
