"""Prints a benchmark's figures beside their baseline."""

import os
import platform
import statistics


def heading(title):
    load = os.getloadavg()[0]
    print(
        f"\n{title} (Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f})"
    )


def row(name, values, unit, baseline=None, target=None):
    """The median of `values`, and its ratio to the median of `baseline`."""
    value = statistics.median(values)
    line = f"  {name:44} {value * (1000 if unit == 'ms' else 1):9.1f} {unit:3}"
    if baseline:
        ratio = value / statistics.median(baseline)
        line += f" {ratio:6.{2 if ratio >= 0.01 else 4}f}x"
        if target:
            line += f"  (target {target}x{', MISSED' if ratio > target else ''})"
    print(line, flush=True)
