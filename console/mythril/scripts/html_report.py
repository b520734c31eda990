"""A run as one HTML file that needs nothing else: first its failures, then every step."""

import html
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from console.mythril import pictures
from console.mythril.scripts.outcome import Outcome
from console.mythril.text import labels
from console.output_files import REPORT, check_output, make_folder, open_output
from widgets.safe import safe_lines

MAX_CLOSE_UPS = 4
CLOSE_UP_MARGIN = 24
CLOSE_UP_SIZE = (560, 360)
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>
<p class="verdict {tone}">{verdict}</p>
<p>Game: <strong>{game}</strong> <small>{when:%F %R}</small></p>
"""


def _text(words: object) -> str:
    return html.escape(safe_lines(str(words)))


class _Part:
    """Markup that waits in a temporary file, so that a long run costs no memory."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (see `Report.close`)
        self.failure: OSError | None = None

    def add(self, markup: str) -> None:
        """Append. A full disk fails the report at its end, and lets the run go on."""
        data = markup.encode()
        try:
            while data:
                data = data[self.file.write(data) :]
        except OSError as error:
            self.failure = error


class Report:
    """An HTML report in the making. Its methods block."""

    def __init__(self, path: Path, title: str, game: str) -> None:
        make_folder(path.parent)
        check_output(path, REPORT)
        self._path, self._title, self._game = path, title, game
        self._failures, self._steps = _Part(), _Part()
        self._run = ""

    def begin(self, name: str) -> None:
        """Start the steps of another script, or of another try of one."""
        self._run = name
        self._steps.add(f"<h3>{_text(name)}</h3>\n")

    def add_remark(self, who: str, words: str) -> None:
        self._steps.add(f"<section><h4>{_text(who)}</h4><p>{_text(words)}</p></section>\n")

    def add_failure(self, what: str, why: str) -> None:
        """Add a failure that is no step's."""
        self._failures.add(
            f'<section class="failed"><h4>✗ {_text(what)}</h4><pre>{_text(why)}</pre></section>\n'
        )

    def add(self, outcome: Outcome, screen: tuple[bytes | None, bool] = (None, False)) -> None:
        """Add a step. `screen` is what `Runner.failure_screen` gave after one that failed."""
        verdict = "skipped" if outcome.skipped else "failed" if outcome.error else "passed"
        name = f"{outcome.number}. {outcome.step}" if outcome.is_step else outcome.step
        title = f'<section class="{verdict}"><h4>{outcome.mark} {_text(name)} '
        details = "" if outcome.skipped else "".join(_details(outcome, screen))
        if verdict == "failed":
            self._failures.add(
                f"{title}<small>{_text(self._run)}</small></h4>{details}</section>\n"
            )
            details = ""
        self._steps.add(
            f"{title}<small>{verdict}, {outcome.seconds:.2f} s</small></h4>{details}</section>\n"
        )

    def close(self, verdict: str, tone: str, scripts: Sequence[tuple[str, str]] = ()) -> None:
        """Write the file. `tone` and each script's verdict are passed, flaky, failed or skipped."""
        head = _HEAD.format(
            title=_text(self._title),
            style=files(__package__).joinpath("report.css").read_text("utf-8"),
            tone=tone,
            verdict=_text(verdict),
            game=_text(self._game),
            when=datetime.now(),
        )
        rows = (f'<li class="{how}">{_text(name)} <small>{how}</small>' for name, how in scripts)
        table = f"<h2>Scripts</h2><ul>{''.join(rows)}</ul>" if len(scripts) > 1 else ""
        failures, steps = self._failures.file, self._steps.file
        with failures, steps, open_output(self._path, REPORT) as file:
            if failure := self._failures.failure or self._steps.failure:
                raise failure
            first = "<h2>Failures</h2>" if failures.tell() else ""
            for before, part in ((head + first, failures), (f"{table}<h2>Every step</h2>", steps)):
                file.write(before.encode())
                part.seek(0)
                shutil.copyfileobj(part, file)


def _details(outcome: Outcome, screen: tuple[bytes | None, bool]) -> Iterator[str]:
    words, _, more = (outcome.error or outcome.remark).partition("\n")
    if words:
        yield f"<p><strong>{_text(words)}</strong></p>"
    if lines := "\n".join([*outcome.lines, more]).strip():
        yield f"<pre>{_text(lines)}</pre>"
    if outcome.error and outcome.baseline and outcome.picture:
        yield from _close_ups(outcome.baseline, outcome.picture, outcome.regions)
    name = "Screenshot" if outcome.picture or screen[1] else "The last screenshot before this"
    shown = {
        "Baseline": outcome.baseline,
        # A check of text that passed has said all that there is to see.
        name: (outcome.picture or screen[0]) if outcome.error or outcome.text is None else None,
        "Difference": outcome.difference,
    }
    if figures := "".join(_figure(name, png) for name, png in shown.items() if png):
        yield f"<div>{figures}</div>"
    if outcome.error and outcome.text is not None:
        read = _text(labels.as_text(outcome.text))
        yield f"<details><summary>The text that was read</summary><pre>{read}</pre></details>"


def _figure(name: str, png: bytes) -> str:
    return (
        '<figure><label title="Click to enlarge"><input type="checkbox">'
        f'<img alt="{name}" src="{pictures.data_uri(png)}"></label>{name}</figure>'
    )


def _close_ups(baseline: bytes, picture: bytes, regions: Sequence[pictures.Box]) -> Iterator[str]:
    """The largest regions that differ, each enlarged as it was and as it is."""
    images = {"expected": pictures.open_png(baseline), "found": pictures.open_png(picture)}
    right, bottom = images["found"].size
    for x, y, width, height in sorted(regions, key=lambda box: -box[2] * box[3])[:MAX_CLOSE_UPS]:
        left, top = max(x - 2 * CLOSE_UP_MARGIN, 0), max(y - CLOSE_UP_MARGIN, 0)
        box = (
            left,
            top,
            min(x + width + 2 * CLOSE_UP_MARGIN, right),
            min(y + height + CLOSE_UP_MARGIN, bottom),
        )
        zoom = min(CLOSE_UP_SIZE[0] // (box[2] - left), CLOSE_UP_SIZE[1] // (box[3] - top), 4)
        if zoom < 2:
            continue
        yield '<div class="close">'
        for name, image in images.items():
            uri = pictures.data_uri(pictures.encode_png(image.crop(box)))
            yield (
                f'<figure><img alt="Close-up, {name}" width="{zoom * (box[2] - left)}" src="{uri}">'
                f"At {x},{y}, enlarged {zoom} times: {name}</figure>"
            )
        yield "</div>"
