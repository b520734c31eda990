"""How the console starts on a recording or on a tap."""

import argparse
import asyncio
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from console.errors import QuarterdeckError, UsageError
from console.history.filter import typed_filter
from console.history.recorded_source import RecordedSource
from console.inspector.table_view import size_text
from console.recording.rotation import recent_parts, recordings_folder
from console.shell.state import SharedState
from console.wire.address import LOOPBACK
from widgets.fields import Item

if TYPE_CHECKING:
    from console.shell.app import Quarterdeck, StartupTask


def prepare_replay(
    args: argparse.Namespace, shared: SharedState, stack: ExitStack
) -> list["StartupTask"]:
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
        await app.plugins_added.wait()
        while not recording:
            index = await app.ask("Choose", "Recent recordings", items)
            if index is None:
                app.exit()
                return
            try:
                recording = stack.enter_context(closing(RecordedSource(parts[index][0])))
            except UsageError as error:
                app.show_notice(str(error), "bad")
        await app.playback.load(recording, growing=args.follow)
        while args.follow:
            earlier, recording = recording, RecordedSource(await app.playback.follow(recording))
            stack.callback(recording.close)
            await app.playback.load(recording, growing=True)
            earlier.close()

    return [replay, *_filtering(args)]


def prepare_diff(
    args: argparse.Namespace, shared: SharedState, stack: ExitStack
) -> list["StartupTask"]:
    from console.reenact.diff import compare_recordings

    sources = [stack.enter_context(closing(RecordedSource(path))) for path in (args.a, args.b)]

    async def compare(app: "Quarterdeck") -> None:
        from console.inspector.pane import Pane

        app.show_notice("Comparing…")
        try:
            shared.compared = await compare_recordings(
                sources, args, partial(app.show_notice, tone="warn"), indexed=True
            )
        except UsageError as error:
            app.exit(error)
            return
        rows = shared.compared.rows
        await app.playback.load(sources[0])
        pane = await app.open_pane("wire")
        assert isinstance(pane, Pane)
        pane.state.view = "diff"
        pane.state.diff_list.cursor = next((at for at, row in enumerate(rows) if not row.same), 0)
        app.painter.forget_notice()

    return [compare]


def prepare_tap(
    args: argparse.Namespace, shared: SharedState, stack: ExitStack
) -> list["StartupTask"]:
    from console.tap.flags import serving, tap_for

    shared.tap, address = tap_for(args, shared.journal)

    async def listen(app: "Quarterdeck") -> None:
        assert shared.tap
        try:
            async with serving(args, shared.tap, address) as bound:
                target = shared.tap.target_name.removeprefix("http://").removeprefix(LOOPBACK)
                shared.origin = f":{bound.port}→{target}"
                app.redraw_soon()
                await asyncio.Event().wait()
        except QuarterdeckError as error:
            app.exit(error)

    return [listen, *_filtering(args)]


def _filtering(args: argparse.Namespace) -> list["StartupTask"]:
    return [partial(_set_filter, args.filter)] if typed_filter(args.filter) else []


async def _set_filter(text: str, app: "Quarterdeck") -> None:
    from console.inspector.pane import Pane

    pane = await app.open_pane("wire")
    assert isinstance(pane, Pane)
    pane.list_commands.filter_by(text)
