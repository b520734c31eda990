"""A run as one HTML file that needs nothing else: each step, reply, picture and difference."""

import html
import shutil
import tempfile
from pathlib import Path

from console.mythril.pictures import data_uri
from console.mythril.runner import Outcome
from console.storage import check_writable, make_folder, whole_file
from widgets.safe import safe_lines

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
body {{ max-width: 75rem; margin: 2rem auto; padding: 0 1rem }}
section {{ border-left: 4px solid #888; background: #8881; margin: 1rem 0; padding: .5rem 1rem }}
.passed {{ border-color: #2a9d5c }} .failed {{ border-color: #e5383b }}
h2 {{ font-size: 1rem; margin: 0 }} small {{ font-weight: normal; opacity: .7 }}
pre, p {{ margin: .4rem 0; white-space: pre-wrap; overflow-wrap: anywhere }}
div {{ display: flex; gap: 1rem }} figure {{ flex: 0 1 800px; margin: .4rem 0 }}
img {{ width: 100% }}
</style>
<h1>{title}</h1>
<p><strong>{verdict}</strong></p>
"""


def _text(words: object) -> str:
    return html.escape(safe_lines(str(words)))


class Report:
    """An HTML report in the making. Its methods block.

    Steps wait in a temporary file, so that a long run costs no memory.
    """

    def __init__(self, path: Path, title: str) -> None:
        make_folder(path.parent)
        check_writable(path, replace=True)
        self._path, self._title = path, title
        self._body = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (see `close`)
        self._failure: OSError | None = None
        self._steps = self._failed = 0

    def add_remark(self, who: str, words: str) -> None:
        self._append(f"<section><h2>{_text(who)}</h2><p>{_text(words)}</p></section>\n")

    def add(self, outcome: Outcome) -> None:
        self._steps += 1
        self._failed += bool(outcome.error)
        verdict, mark = ("failed", "✗") if outcome.error else ("passed", "✓")
        parts = [
            f'<section class="{verdict}"><h2>{mark} {self._steps}. {_text(outcome.step)} '
            f"<small>{verdict}, {outcome.seconds:.2f} s</small></h2>"
        ]
        if outcome.lines:
            lines = "\n".join(outcome.lines)
            parts.append(f"<pre>{_text(lines)}</pre>")
        if words := outcome.error or outcome.remark:
            parts.append(f"<p><strong>{_text(words)}</strong></p>")
        shown = {"Baseline": outcome.baseline, "Screenshot": outcome.picture}
        figures = [
            f'<figure><img alt="{name}" src="{data_uri(png)}">{name}</figure>'
            for name, png in (shown | {"Difference": outcome.difference}).items()
            if png
        ]
        self._append("".join([*parts, "<div>", *figures, "</div></section>\n"]))

    def close(self, ending: str = "") -> None:
        """`ending` says why the run was cut short."""
        verdict = f"{self._steps - self._failed} of {self._steps} steps passed. {ending}".strip()
        with self._body, whole_file(self._path, replace=True) as file:
            if self._failure:
                raise self._failure
            file.write(_HEAD.format(title=_text(self._title), verdict=_text(verdict)).encode())
            self._body.seek(0)
            shutil.copyfileobj(self._body, file)

    def _append(self, markup: str) -> None:
        """A full disk fails the report at its end, and lets the run go on."""
        data = markup.encode()
        try:
            while data:
                data = data[self._body.write(data) :]
        except OSError as error:
            self._failure = error
