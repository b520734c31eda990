"""`quarterdeck serve`: the server's side of a recording, for any client."""

import argparse
import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack, closing, suppress

from console.errors import UsageError
from console.headless.junit import Case
from console.headless.results import Results
from console.headless.session import Session, print_line, warn
from console.processes import stdin
from console.processes.sandbox import serve_streams
from console.reenact.stage import Stage
from console.reenact.transcript import read_transcript
from console.wire.frame import Frame
from console.wire.link import Link

MAX_LINE = 16 * 2**20
_HTTP_START = re.compile(rb"[A-Z]+ [/*]")


async def serve(args: argparse.Namespace, session: Session) -> int:
    transcript = await read_transcript(args.file, args.system, session.warn)
    on_stdio = args.transport == "stdio"
    planned = [track.name for track in transcript.tracks[: 1 if on_stdio else None]]
    results = Results("serve", planned)
    if on_stdio:
        args.once, session.quiet = True, True
    stage = Stage(transcript, args, session, results)
    with ExitStack() as stack:
        if args.once:
            stack.enter_context(results)
        if on_stdio:
            await _serve_stdio(stage, results)
        else:
            await serve_streams(stack, args.host, args.port, _Connections(stage, args).talk)
            await (stage.until_last_link() if args.once else asyncio.Event().wait())
    return results.status


async def _serve_stdio(stage: Stage, results: Results) -> None:
    async def send(frame: Frame) -> None:
        print_line(frame.data)

    stand_in = stage.next_link("lines")
    if not stand_in:
        raise UsageError("only a link of lines can be served on stdio")
    link = Link(stage.journal, stage.semantics.system, "served")
    link.mark_connected("stdio", tap=True, game=True)
    visit = await stage.play(stand_in, link, stdin.lines(stdin.chunks(), MAX_LINE), send)
    if visit.hung_up and visit.hung_up.meta.get("failed"):
        warn(f"in the recording, {visit.hung_up.text}")
        results.add(Case("the recorded program", "failure", visit.hung_up.text))


class _Connections:
    def __init__(self, stage: Stage, args: argparse.Namespace) -> None:
        self._stage, self._host = stage, args.host
        self._origins = args.allow_origin or ()

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stage = self._stage
        stage.connections += 1
        try:
            with closing(writer), suppress(OSError, asyncio.CancelledError):
                await self._talk(reader, writer)
        finally:
            stage.connections -= 1
            stage.active_at = stage.journal.now()

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stage = self._stage
        on_web = stage.has("http") or stage.has("socket")
        # Where a system has both, its clients speak first.
        first = await reader.read(2**16) if on_web and stage.has("lines") else b""

        async def chunks() -> AsyncIterator[bytes]:
            yield first
            while data := await reader.read(2**16):
                yield data

        async def send(frame: Frame) -> None:
            writer.write(frame.data + b"\n" * frame.meta.get("eol", True))
            await writer.drain()

        link = Link(stage.journal, stage.semantics.system, "served")
        address = "{}:{}".format(*writer.get_extra_info("sockname"))
        try:
            if on_web and (_HTTP_START.match(first) or not stage.has("lines")):
                from console.reenact.serve_web import WebVisit

                link.mark_connected(f"http://{address}", tap=True)
                await WebVisit(stage, link, writer, self._host, self._origins).run(chunks())
            elif stand_in := stage.next_link("lines"):
                link.mark_connected(address, tap=True, game=True)
                await stage.play(stand_in, link, stdin.lines(chunks(), MAX_LINE), send)
        finally:
            link.mark_closed("the connection ended", failed=False)
