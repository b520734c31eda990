"""Saves a game to a file."""

from pathlib import Path

from console.errors import UsageError
from console.mahjong import mjai, tenhou
from console.storage import write_new

FORMATS = ("mjai", "tenhou")


def save(steps: list[mjai.Step], path: Path, form: str = "") -> str:
    """Write a new file, and return its format: by default Tenhou's for `.json`, else MJAI."""
    if not any(isinstance(step, mjai.StartKyoku) for step in steps):
        raise UsageError("there is nothing to save: no hand was heard from its start")
    tenhou_name = path.suffix.lower() == ".json" and "mjai" not in path.name.lower()
    form = form or ("tenhou" if tenhou_name else "mjai")
    write_new(path, tenhou.dump(steps) + "\n" if form == "tenhou" else mjai.to_lines(steps))
    return form
