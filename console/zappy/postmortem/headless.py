"""`quarterdeck zappy explain`."""

import argparse
from contextlib import closing

from console.errors import UsageError
from console.grammar import counted
from console.headless.session import Session
from console.history.source import in_slices
from console.recording.reader import Reader
from console.zappy.model import Model
from console.zappy.postmortem.model import Incident
from console.zappy.postmortem.record import Record

_CURVE_POINTS = 12


async def explain(args: argparse.Namespace, session: Session) -> int:
    model, records = Model(), dict[str, Record]()
    with closing(Reader(args.recording)) as reader:
        if reader.header.get("excerpt"):
            session.warn("this is a filtered export, so a cause may have been filtered out")
        async for _, frame in in_slices(reader.frames()):
            if frame.system != "zappy":
                continue
            told = model.post_mortem.count
            try:
                model.apply(frame)
            except (KeyError, TypeError, ValueError) as error:
                session.warn(f"frame {frame.seq} is left out, as it cannot be read: {error!r}")
            if record := model.post_mortem.records.get(frame.link):
                records[frame.link] = record
            if model.post_mortem.count > told and not args.players:
                _print_incident(session, model.post_mortem.incidents[-1])
                await session.keep_pace()
        for warning in reader.warnings:
            session.warn(warning)
    if not records:
        raise UsageError(f"{args.recording} holds no Zappy player")
    if not (model.post_mortem.count or args.players):
        session.emit(None, "Nobody died, and no ritual failed.")
    for link, record in records.items():
        session.emit(_figures(link, record) if args.players else None, _summary(link, record))
    return 0


def _print_incident(session: Session, incident: Incident) -> None:
    event, link, t, cause, detail, by, _ = incident
    result = {"event": event, "link": link, "t": t, "cause": cause, "detail": detail}
    what = "died" if event == "death" else "ritual failed"
    session.emit(
        result | {"by": by} if by else result, f"{t:8.3f}  {link} {what} ({cause}): {detail}"
    )


def _figures(link: str, record: Record) -> dict[str, object]:
    return {
        "link": link,
        "team": record.team,
        "hatched": record.hatched,
        "lived": round(record.lived, 6),
        "ending": record.ending or None,
        "unit": record.unit,
        "levels": {level: round(t - record.hatched, 6) for level, t in record.levels.items()},
        "idle": round(record.idle, 6),
        "commands": record.commands,
        "wasted": record.wasted,
        "food": record.food,
    }


def _summary(link: str, record: Record) -> str:
    levels = (f"{n} at {record.span(t - record.hatched)}" for n, t in record.levels.items())
    kinds = ", ".join(f"{count} {verb}" for verb, count in record.wasted.items())
    wasted = f"{sum(record.wasted.values())} of {counted(record.commands, 'command')}"
    state, idle = record.ending or "alive", record.idle / (record.lived or 1)
    return "\n".join(
        [
            f"\n{link} ({record.team}): {state} after {record.span(record.lived)}",
            f"  levels  {', '.join(levels) or 'none reached'}",
            f"  idle    {record.span(record.idle)}, {idle:.0%} of its life",
            f"  wasted  {wasted}{f' ({kinds})' if kinds else ''}",
            f"  food    {' '.join(map(str, record.food_curve(_CURVE_POINTS)))}",
        ]
    )
