"""`quarterdeck resend`: the clients' side of a recording, played to a live server."""

import argparse
import asyncio
import bisect
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

from msgspec.structs import replace

from console.errors import LinkError, Timeout, UsageError
from console.headless.results import Results
from console.headless.session import Session
from console.history.models import Models
from console.reenact.compare import Comparison
from console.reenact.report import report
from console.reenact.transcript import Exchange, Track, Transcript, in_order, read_transcript
from console.wire.frame import Frame
from console.wire.headers import to_send_again
from console.wire.queries import with_query
from console.wire.tcp import StreamLink
from console.wire.waiter import Waiter
from console.wire.web import HttpLink, WebSocketLink

MOST_SILENCES = 3
"""Replies in a row that may fail to come before the server counts as lost."""
_MARKING_FACTS = ("routine", "by_hand")
"""What a client notes beside a request, by which a model tells polls from orders."""


class Resender:
    """Takes the recording's frames in order: a request is sent, and a reply is waited for."""

    def __init__(self, recorded: Transcript, args: argparse.Namespace, session: Session) -> None:
        self._recorded, self._args, self._journal = recorded, args, session.journal
        self._semantics = recorded.semantics
        self.live = Transcript(self._semantics.system)
        self._links: dict[Track, StreamLink | WebSocketLink] = {}
        self._http: HttpLink | None = None
        self._requests: dict[Exchange, asyncio.Task[object]] = {}
        self._sent: dict[Exchange, int] = {}
        self._news_missed: dict[Track, int] = {}
        self._news_counts: dict[Track, list[int]] = {}
        self._changed, self._silences = Waiter(), 0
        self._models, self._stack = Models(), AsyncExitStack()

    async def run(self) -> None:
        self._stack.callback(self._journal.subscribe(self._fold))
        async with self._stack:
            before = self._recorded.tracks[0].start.t
            for frame, track, exchange in in_order(self._recorded.tracks):
                # What took the server long, such as a WAIT, may take it as long again.
                patience, before = self._args.timeout + frame.t - before, frame.t
                if frame is track.start and not exchange:
                    await self._open(track)
                elif exchange and frame is exchange.request:
                    await self._send(track, exchange)
                elif exchange:
                    await self._await_reply(track, exchange, frame, patience)
                elif frame.dir == "rx" or frame.meta.get("failed"):
                    await self._await_news(track, frame, patience)
                else:
                    await self._close(track)

    def pairs(self) -> list[tuple[Track | None, Track | None]]:
        """Each recorded track with the live one that repeated it."""
        return [(track, self._live_track(track)) for track in self._recorded.tracks]

    def _fold(self, frame: Frame) -> None:
        self.live.add(frame, self._models.apply(frame))
        self._changed.notify()

    def _live_track(self, track: Track) -> Track | None:
        if track.kind == "http":
            return next((each for each in self.live.tracks if each.kind == "http"), None)
        return self.live.by_link.get(self._links[track].name) if track in self._links else None

    def _with_live_ids(self, frame: Frame) -> Frame:
        def live_id(kind: str, name: str) -> str:
            given, number = list(self.live.ids.get(kind, ())), self._recorded.ids[kind].get(name)
            return given[number] if number is not None and number < len(given) else name

        return self._semantics.rename_ids(frame, live_id)

    async def _open(self, track: Track) -> None:
        args, system = self._args, self._semantics.system
        if track.kind == "lines":
            self._links[track] = await self._semantics.open_lines(args, self._journal)
        elif track.kind == "socket":
            place = urlsplit(track.url)
            start = replace(track.start, meta={"path": f"{place.path}?{place.query}"})
            base, _, query = self._semantics.web_address(args).partition("?")
            path = with_query(self._with_live_ids(start).meta["path"], query)
            link = self._links[track] = WebSocketLink(self._journal, system, f"{system}-ws")
            await link.connect(base + path, args.timeout, headers=dict(args.header or ()))
        self._stack.push_async_callback(self._close, track)

    async def _close(self, track: Track) -> None:
        link = self._links.get(track)
        if isinstance(link, StreamLink):
            link.close()
            await link.wait_closed()
        elif link:
            await link.close()
        elif self._http:
            for request in self._requests.values():
                request.cancel()
            await asyncio.gather(*self._requests.values(), return_exceptions=True)
            await self._http.close()

    async def _send(self, track: Track, exchange: Exchange) -> None:
        request = self._semantics.to_resend(self._with_live_ids(exchange.request))
        link = self._links.get(track)
        if track.kind == "http":
            if exchange.replies or not exchange.is_poll:
                await self._request(exchange, request)
        elif isinstance(link, StreamLink) and not link.closed:
            facts = {name: request.meta[name] for name in _MARKING_FACTS if name in request.meta}
            self._sent[exchange] = link.send(request.data, **facts).seq
        elif isinstance(link, WebSocketLink) and not link.closed:
            await link.send(request.data)

    async def _request(self, exchange: Exchange, request: Frame) -> None:
        if not self._http:
            system = self._semantics.system
            self._http = HttpLink(self._journal, system, f"{system}-http")
            await self._http.open(self._semantics.web_address(self._args), self._args.timeout)
        method, path, before = (
            request.meta["method"],
            with_query(request.meta["path"], ""),
            self._journal.end,
        )
        headers = dict([*to_send_again(request), *(self._args.header or ())])
        asking = self._http.request(method, path, request.data, headers=headers)
        task = self._requests[exchange] = asyncio.create_task(asking)
        task.add_done_callback(lambda _: self._changed.notify())
        await self._changed.until(lambda: self._journal.end > before or task.done())

    async def _await_reply(
        self, track: Track, exchange: Exchange, reply: Frame, patience: float
    ) -> None:
        if track.kind == "http":
            await self._requests.pop(exchange)
            return
        live, link = self.live.exchanges.get(self._sent.get(exchange, -1)), self._links[track]
        if not live or reply.dir != "rx":
            return
        count = sum(each.dir == "rx" and each.seq <= reply.seq for each in exchange.replies)
        said = self.live.by_link[link.name].said

        def has_come() -> bool:
            later = said and said[-1][1] and said[-1][1].number > live.number
            return bool(len(live.replies) >= count or later or link.closed)

        if await self._changed.until(has_come, patience):
            self._silences = 0
        else:
            self._count_silence()

    async def _await_news(self, track: Track, news: Frame, patience: float) -> None:
        link, live = self._links[track], self._live_track(track)
        assert live
        if news.dir == "rx" and self._semantics.meaning(news, None) is None:
            return
        # Once some news has failed to come, the rest is not waited for one by one.
        missed = self._news_missed.get(track, 0)
        due = self._counted(track, news.seq) - missed
        if missed < MOST_SILENCES and not await self._changed.until(
            lambda: link.closed or self._counted(live) >= due, patience
        ):
            self._news_missed[track] = missed + 1
            if not live.said:
                self._count_silence()

    def _counted(self, track: Track, last: float = float("inf")) -> int:
        """How much news that counts a track has, up to a frame."""
        seen = self._news_counts.setdefault(track, [])
        for frame in track.news[len(seen) :]:
            counts = frame.dir != "rx" or self._semantics.meaning(frame, None) is not None
            seen.append((seen[-1] if seen else 0) + counts)
        upto = bisect.bisect_right(track.news, last, key=lambda frame: frame.seq)
        return seen[upto - 1] if upto else 0

    def _count_silence(self) -> None:
        self._silences += 1
        if self._silences == MOST_SILENCES:
            raise Timeout(f"the server has not answered {MOST_SILENCES} times running")


async def resend(args: argparse.Namespace, session: Session) -> int:
    if not args.to:
        raise UsageError("name the server with --to")
    recorded = await read_transcript(args.file, args.system, session.warn)
    requests = [each.request for track in recorded.tracks for each in track.exchanges]
    recorded.semantics.check_resend(requests, args)
    resender = Resender(recorded, args, session)
    with Results("resend", [args.system, *recorded.skipped], args.junit) as results:
        lost: LinkError | None = None
        try:
            await resender.run()
        except LinkError as error:
            lost = error
        if not lost or any(track.said or track.exchanges for track in resender.live.tracks):
            rows = list(Comparison(recorded, resender.live).rows(resender.pairs()))
            await report(rows, ("recorded", "live"), session, results)
        if lost:
            raise lost
    return results.status
