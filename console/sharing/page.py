"""A recording as one web page that needs no network. Its script puts all text in as text."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files

import msgspec
from rich.style import Style
from textual.strip import Strip

from console.demo.cast import finish_drawing
from console.history.recorded_source import RecordedSource
from console.history.source import in_slices
from console.shell.app import Quarterdeck
from console.systems import SYSTEMS
from console.wire.headers import headers_of
from widgets.safe import safe, safe_lines
from widgets.textual_private import strips_of

MAX_SCREENS = 300
MAX_SHOWN_BYTES = 2**16
SUMMARY_LENGTH = 300
BARS = 2
"""The lines of the console above a pane, and those below it."""
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<title>{title}</title>
<style>{style}</style>
<header><h1>{title}</h1><input id="filter" autofocus aria-label="Filter"
placeholder="Filter: words, &quot;a phrase&quot;, !not, error, violation, link:tap-2, dir:rx">
<span id="count"></span></header>
<main><nav id="list"></nav><article id="detail"></article></main>
<noscript>This page needs JavaScript, and no network.</noscript>
<script type="application/json" id="recording">{data}</script>
<script>{script}</script>
"""


def _row(source: RecordedSource, seq: int) -> dict[str, object]:
    frame, mark = source.frame(seq), source.mark(seq)
    described = source.describe(frame)
    facts = {name: value for name, value in frame.meta.items() if name not in ("mark", "headers")}
    shown = frame.data[: 256 if described.picture else MAX_SHOWN_BYTES]
    value = msgspec.json.encode(described.value, enc_hook=str)
    row: dict[str, object] = {
        "summary": safe(described.summary[:SUMMARY_LENGTH]),
        "problem": mark and safe(mark.shown),
        "violation": bool(mark and mark.violation),
        "routine": bool(mark and mark.routine),
        "data": safe_lines(shown.decode("utf-8", "replace")),
        "cut": len(frame.data) - len(shown),
        "value": described.value is not None and value[:MAX_SHOWN_BYTES].decode("utf-8", "replace"),
        "headers": "\n".join(safe(f"{name}: {text}") for name, text in headers_of(frame)),
        "facts": facts if frame.kind != "state" else {"kind": "state"},
        "picture": described.picture and base64.b64encode(described.picture).decode(),
    }
    fixed = {"seq": seq, "t": frame.t, "system": frame.system, "link": safe(frame.link)}
    fixed |= {"dir": frame.dir, "answers": source.request_of(seq)}
    return fixed | {name: each for name, each in row.items() if each}


def _css(style: Style | None) -> str:
    return style.get_html_style() if style else ""


def _screen(strips: Sequence[Strip], styles: dict[str, int]) -> list[list[tuple[int, str]]]:
    """Each line as pieces of text, with the number of each one's style."""
    return [
        [(styles.setdefault(_css(style), len(styles)), text) for text, style, _ in strip.simplify()]
        for strip in strips[BARS:-BARS]
    ]


async def make_page(app: Quarterdeck, source: RecordedSource, chosen: Sequence[int]) -> str:
    """The console has this recording open, and runs with no screen."""
    rows = [_row(source, seq) async for seq in in_slices(chosen)]
    # Where there are too many, violations are drawn before refusals that the protocol allows.
    problems = sorted(
        ("violation" not in row, seq)
        for seq, row in zip(chosen, rows, strict=True)
        if "problem" in row
    )
    screens, styles, past = {}, dict[str, int](), app.shared.past
    assert past
    for seq in () if source.excerpt else sorted(seq for _, seq in problems[:MAX_SCREENS]):
        frame, request = source.frame(seq), source.request_of(seq)
        if frame.system in SYSTEMS:
            pane = await app.open_pane(frame.system)
            app.tab_area.show(frame.system)
            past.seek(seq)
            await past.catch_up()
            pane.attend_to(frame if request is None else source.frame(request))
            await finish_drawing(app)
            screens[seq] = _screen(strips_of(app.screen), styles)
    data = {"frames": rows, "screens": screens, "styles": list(styles)}
    script, style = (
        files(__package__).joinpath(f"page.{x}").read_text("utf-8") for x in ("js", "css")
    )
    return _PAGE.format(
        title=html.escape(safe(source.reader.path.name)),
        style=style,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
