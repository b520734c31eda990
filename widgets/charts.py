"""Small charts made of text."""

from collections.abc import Sequence

_LEVELS = "▁▂▃▄▅▆▇█"


def bar(share: float, width: int, style: str) -> list[tuple[str, str]]:
    """A bar filled to `share`, from 0 to 1. Anything above zero shows."""
    filled = min(max(round(share * width), share > 0), width)
    return [("━" * filled, style), ("─" * (width - filled), "line")]


def sparkline(values: Sequence[float], width: int, top: float | None = None) -> str:
    """The last `width` values, from zero up to `top` or their maximum, aligned right."""
    recent = values[max(len(values) - width, 0) :]
    scale = (len(_LEVELS) - 1) / (top or max(recent, default=0) or 1)
    levels = (max(min(round(value * scale), len(_LEVELS) - 1), 0) for value in recent)
    return "".join(_LEVELS[level] for level in levels).rjust(width)


def duration(seconds: float) -> str:
    """A span of time in at most six characters."""
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5940 else f"{seconds / 3600:.0f} h"
