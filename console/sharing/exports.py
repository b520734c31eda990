"""`--export`: runs the console with no screen, and writes what the file's suffix asks for."""

import argparse
import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from textual.pilot import Pilot

from console.demo import cast
from console.errors import QuarterdeckError
from console.grammar import counted
from console.history.filter import typed_filter
from console.history.source import in_slices
from console.output_files import write_output
from console.sharing.har import to_har
from console.sharing.page import make_page
from console.shell.app import Quarterdeck

T = TypeVar("T")
SIZE = (120, 36)


def prepare() -> None:
    """Call before the console is built: it takes its colours from the environment."""
    os.environ.update(COLORTERM="truecolor", TERM="xterm-256color")
    os.environ.pop("STY", None)


async def export(app: Quarterdeck, args: argparse.Namespace) -> str:
    """Write the file, whole or not at all, and return a sentence that says so."""
    text, holds = await _run_unseen(app, lambda: _content(app, args), args.size or SIZE)
    write_output(args.export, text)
    return f"Wrote {args.export}, which {holds}."


async def _content(app: Quarterdeck, args: argparse.Namespace) -> tuple[str, str]:
    suffix = args.export.suffix.lower()
    if suffix == ".cast":
        film = cast.Cast(app)
        touring = args.screen == "demo"
        end = await (
            cast.film_tour(app, film) if touring else cast.film_replay(args.speed or 1, app, film)
        )
        return film.text(end), f"plays for {end + cast.LAST_SCREEN_SECONDS:.0f} s"
    source, rule = await cast.opened_recording(app), typed_filter(args.filter)
    every = in_slices(range(source.first, source.end))
    chosen = [seq async for seq in every if not rule or rule.matches(source.frame(seq), source)]
    if suffix == ".har":
        har = to_har(source, chosen)
        return json.dumps(har, indent=1), f"holds {counted(len(har['log']['entries']), 'request')}"
    return await make_page(app, source, chosen), f"holds {counted(len(chosen), 'frame')}"


async def _run_unseen(
    app: Quarterdeck, work: Callable[[], Awaitable[T]], size: tuple[int, int]
) -> T:
    outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    async def drive(pilot: Pilot[object]) -> None:
        try:
            outcome.set_result(await work())
        except Exception as error:
            outcome.set_exception(error)
        app.exit()

    failure = await app.run_async(headless=True, size=size, auto_pilot=drive)
    if failure or not outcome.done():
        raise failure or QuarterdeckError("stopped, so nothing was written")
    return outcome.result()
