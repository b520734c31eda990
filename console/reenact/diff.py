"""`quarterdeck diff`: whether two recordings say the same."""

import argparse
import gc
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from console.headless.results import Results
from console.headless.session import Session
from console.history.filter import Filter, typed_filter
from console.history.recorded_source import RecordedSource
from console.history.source import Source, in_slices
from console.reenact.compare import Comparison, Row
from console.reenact.report import in_sequence, judge, report
from console.reenact.transcript import Transcript, Transcripts, read_transcripts
from console.wire.frame import Frame


class Compared(NamedTuple):
    sources: Sequence[RecordedSource]
    rows: list[Row]
    skipped: list[str]
    """The links that were asked for, and are not recorded whole."""


async def compare_recordings(
    sources: Sequence[RecordedSource],
    args: argparse.Namespace,
    warn: Callable[[str], None],
    *,
    indexed: bool = False,
) -> Compared:
    """Compare what `--filter` keeps and no `--ignore` matches."""
    kept, ignored = typed_filter(args.filter), [typed_filter(each) for each in args.ignore or ()]
    sides = [
        await _read(source, kept, [each for each in ignored if each], indexed) for source in sources
    ]
    (a, _), (b, _) = sides
    rows: list[Row] = []
    skipped: list[str] = []
    for system in dict.fromkeys([*a, *b]):
        pair = [side.get(system) or Transcript(system) for side in (a, b)]
        for link, why in (pair[0].skipped | pair[1].skipped).items():
            if not (kept or any(ignored)) or any(link in choice.links for _, choice in sides):
                warn(f"{link} is skipped: {why}")
                skipped.append(link)
        left_out = (sides[0][1].ignored, sides[1][1].ignored)
        async for row in in_slices(Comparison(pair[0], pair[1], left_out).rows()):
            if not kept or any(
                frame and frame.seq in choice.kept
                for side, (_, choice) in zip((row.a, row.b), sides, strict=True)
                for frame in ((side.request, *side.said) if side else ())
            ):
                rows.append(row)
    rows = in_sequence(_without_ignored(rows, sides[0][1].ignored, sides[1][1].ignored))
    return Compared(sources, rows, skipped)


class _Choice:
    def __init__(self) -> None:
        self.kept: set[int] = set()
        self.ignored: set[int] = set()
        self.links: set[str] = set()
        """Those with traffic that is kept, and not ignored."""


async def _read(
    source: RecordedSource, kept: Filter, ignored: Sequence[Filter], indexed: bool
) -> tuple[Transcripts, _Choice]:
    choice = _Choice()

    def choose(frame: Frame, source: Source) -> None:
        if kept and kept.matches(frame, source):
            choice.kept.add(frame.seq)
        if any(each.matches(frame, source) for each in ignored):
            choice.ignored.add(frame.seq)
        elif frame.dir != "note" and (not kept or frame.seq in choice.kept):
            choice.links.add(frame.link)

    return await read_transcripts(
        source, each=choose if kept or ignored or indexed else None
    ), choice


def _without_ignored(rows: list[Row], in_a: set[int], in_b: set[int]) -> list[Row]:
    """A reply that is ignored in one recording takes its counterpart in the other with it."""
    return [
        row
        for row in rows
        if not any(
            side and side.said and all(frame.seq in ignored for frame in side.said)
            for side, ignored in ((row.a, in_a), (row.b, in_b))
        )
    ]


async def diff(args: argparse.Namespace, session: Session) -> int:
    # Every frame stays to the end, so collecting would only walk them again and again.
    gc.disable()
    with (
        closing(RecordedSource(args.a)) as a,
        closing(RecordedSource(args.b)) as b,
        Results("diff", junit=args.junit) as results,
    ):
        compared = await compare_recordings((a, b), args, session.warn)
        results.plan(compared.skipped)
        await report(compared.rows, ("a", "b"), session, results)
    return results.status


def status_of(compared: Compared | None) -> int:
    """After the screen has shown them. None if it was left before they were compared."""
    with Results("diff", compared.skipped if compared else ()) as results:
        judge(compared.rows if compared else [], ("a", "b"), results)
    return results.status
