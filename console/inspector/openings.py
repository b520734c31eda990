"""How the console starts on a recording or on a tap."""

import argparse
import asyncio
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from console.deck import Deck
from console.errors import QuarterdeckError, UsageError
from console.inspector.filter import typed_filter
from console.inspector.recorded import RecordedSource
from console.inspector.tables import size_text
from console.recording.parts import recent_parts, recordings_folder
from widgets.fields import Item

if TYPE_CHECKING:
    from console.app import Opening, Quarterdeck


def prepare_replay(args: argparse.Namespace, deck: Deck, stack: ExitStack) -> list["Opening"]:
    if args.record:
        raise UsageError("--record goes with --json here; in the console, :export saves frames")
    parts = [] if args.file else recent_parts()
    if not args.file and not parts:
        raise UsageError(f"there are no recordings yet in {recordings_folder()}; name a FILE")
    given = args.file and stack.enter_context(closing(RecordedSource(args.file)))

    async def replay(app: "Quarterdeck") -> None:
        items = [
            Item(
                f"{datetime.fromtimestamp(stat.st_mtime):%a %d %b %H:%M:%S}",
                f"{size_text(stat.st_size):>5}  {path.name}",
            )
            for path, stat in parts
        ]
        recording = given
        while not recording:
            index = await app.ask("Choose", "Recent recordings", items)
            if index is None:
                app.exit()
                return
            try:
                recording = stack.enter_context(closing(RecordedSource(parts[index][0])))
            except UsageError as error:
                app.tell(str(error), "bad")
        await app.controls.load(recording)

    return [replay, *_filtering(args)]


def prepare_tap(args: argparse.Namespace, deck: Deck, stack: ExitStack) -> list["Opening"]:
    from console.inspector.headless import tap_for

    deck.tap, address = tap_for(args, deck.journal)

    async def listen(app: "Quarterdeck") -> None:
        assert deck.tap
        try:
            bound = await deck.tap.listen(address)
        except QuarterdeckError as error:
            app.exit(error)
            return
        deck.origin = f":{bound.port}→{deck.tap.target}"
        app.touch()
        with closing(deck.tap):
            await asyncio.Event().wait()

    return [listen, *_filtering(args)]


def _filtering(args: argparse.Namespace) -> list["Opening"]:
    return [partial(_set_filter, args.filter)] if typed_filter(args.filter) else []


async def _set_filter(text: str, app: "Quarterdeck") -> None:
    from console.inspector.pane import Pane

    pane = await app.open_pane("wire")
    assert isinstance(pane, Pane)
    pane.filter_by(text)
