"""Saves a game to a file."""

from pathlib import Path

from console.errors import UsageError
from console.mahjong.game import mjai
from console.mahjong.logs import tenhou
from console.output_files import write_output


def save(steps: list[mjai.Step], path: Path) -> str:
    """Write a new file, and return its format: Tenhou's for `.json`, else MJAI."""
    if not any(isinstance(step, mjai.StartKyoku) for step in steps):
        raise UsageError("there is nothing to save: no hand was heard from its start")
    if path.suffix.lower() == ".json" and "mjai" not in path.name.lower():
        if not any(isinstance(step, mjai.Hora | mjai.Ryukyoku) for step in steps):
            raise UsageError(
                "no hand has ended, and Tenhou's JSON holds no other; save to a .jsonl"
            )
        write_output(path, tenhou.dump(steps) + "\n")
        return "Tenhou's JSON"
    write_output(path, mjai.to_lines(steps))
    return "an MJAI log"
