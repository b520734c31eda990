"""Differences in words, and the verdict on them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from console.grammar import counted
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session
from console.reenact.compare import Row

MOST_SHOWN = 20
SHOWN_WIDTH = 160
CONTEXT = 40


def in_sequence(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.place)


def first_difference(a: str, b: str) -> int:
    return next(
        (at for at, pair in enumerate(zip(a, b, strict=False)) if len(set(pair)) == 2),
        min(len(a), len(b)),
    )


def excerpts(row: Row, width: int) -> list[str]:
    """Each side on one line. Long texts are shown from just before the place where they part."""
    absent = "(not asked)" if row.request is not None else "(not sent)"
    a, b = (side.text.replace("\n", " ⏎ ") if side else absent for side in (row.a, row.b))
    parting = first_difference(a, b) if row.a and row.b and not row.same else 0
    start = parting - min(CONTEXT, width // 3) if parting > width * 2 // 3 else 0
    cut = ("…" * bool(start) + text[start:] for text in (a, b))
    return [text if len(text) <= width else f"{text[: width - 1]}…" for text in cut]


def _lines(row: Row, names: tuple[str, str]) -> Iterator[str]:
    what = "sent unasked" if row.request is None else row.request[:SHOWN_WIDTH]
    yield f"{row.system}, frame {row.place}: {what}"
    width = max(map(len, names)) + 1
    for name, text in zip(names, excerpts(row, SHOWN_WIDTH), strict=True):
        yield f"  {name + ':':<{width}} {text}"


def judge(rows: Sequence[Row], names: tuple[str, str], results: Results) -> None:
    """Give `results` one case for each system that has rows."""
    for system, own in groupby(sorted(rows, key=lambda row: row.system), lambda row: row.system):
        differing = in_sequence([row for row in own if not row.same])
        told = "\n".join(line for row in differing[:MOST_SHOWN] for line in _lines(row, names))
        results.add(Case(system, "failure" if differing else "passed", told))


async def report(
    rows: Sequence[Row], names: tuple[str, str], session: Session, results: Results
) -> None:
    """Print each difference, the first first, and a summary."""
    differing = in_sequence([row for row in rows if not row.same])
    for number, row in enumerate(differing if session.as_json else differing[:MOST_SHOWN]):
        session.emit(row.as_json(), "\n".join(_lines(row, names)) if number < MOST_SHOWN else None)
        await session.keep_pace()
    compared = counted(len(rows), "exchange")
    more = "; --json prints them all" if len(differing) > MOST_SHOWN else ""
    found = f"{counted(len(differing), 'difference')} in {compared}{more}"
    if rows:
        session.emit(None, found if differing else f"the same in all of {compared}")
    judge(rows, names, results)
