"""The check's GRAPHIC connection, which keeps what it is told for the rules to compare."""

import re
from collections import deque

from console.wire.frame import Frame, Mark
from console.zappy.check.context import CheckContext
from console.zappy.check.raw_client import RawClient
from console.zappy.check.verdicts import Blocked, Fail
from console.zappy.connection import ZappyLink
from console.zappy.geometry import Point
from console.zappy.rules import Stock
from console.zappy.spectator.client import Spectator
from console.zappy.spectator.protocol import Report, parse_report

_TILE_LINES_KEPT = 100_000
_LETTER = re.compile(r"^(p(?:nw|po) \S+ \d+ \d+ )([NESW])\b")
"""A facing as a letter. `spectator-lines` reports it, and the other rules read past it."""


def _as_number(found: re.Match[str]) -> str:
    return f"{found[1]}{'NESW'.index(found[2]) + 1}"


class _TileLink(ZappyLink):
    """Some servers push their whole map again and again, so a `bct` is a frame only once."""

    tiles: dict[Point, Stock]
    seen: dict[bytes, tuple[Point, Stock]]

    def _line_received(self, data: bytes, eol: bool) -> None:
        if data in self.seen:
            place, stock = self.seen[data]
            self.tiles[place] = stock
            return
        super()._line_received(data, eol)
        report = parse_report(data.decode("latin-1")) if data.startswith(b"bct ") else None
        if report and len(self.seen) < _TILE_LINES_KEPT:
            place, stock = (report.numbers[0], report.numbers[1]), report.numbers[2:9]
            if self.tiles.get(place) == stock:
                self.seen[data] = place, stock


class RawSpectator(Spectator):
    """A spectator that keeps its lines, but for the tiles. `count` marks a place in them."""

    link_class = _TileLink

    def __init__(self, context: CheckContext) -> None:
        super().__init__(context.address, context.timeout, context.journal)
        assert isinstance(self.link, _TileLink)
        self.link.tiles, self.link.seen = self.world.tiles, {}
        self.mute = False
        """Whether its last `msz` went unanswered. Players would starve while it was waited for."""
        self._answers: dict[str, bool] = {}
        """For each query that was tried, whether it has ever been answered."""
        self.context = context
        self.lines: deque[str] = deque(maxlen=5000)
        self.count = 0
        self.quoted = False
        """Whether its lines go into the transcript."""
        self.ended = False
        """Whether the server has hung up."""
        self._poses: dict[int, Report] = {}

    def on_mark(self, frame: Frame, mark: Mark | None) -> None:
        # `spectator-greeting` judges what comes before the map's size.
        if frame.dir == "rx" and self.world.torus and frame.meta.get("eol", True):
            violation = mark.violation if mark and mark.party == "server" else ""
            self.context.wrong_lines.add_spectators(frame.text, violation)

    def on_frame(self, frame: Frame) -> None:
        super().on_frame(frame)
        tile = frame.data.startswith(b"bct ")
        if frame.dir != "rx" or (self.quoted and not tile):
            self.context.transcribe("spectator", frame)
        if frame.dir == "rx":
            self.context.last_heard = frame.t
        self.ended |= frame.kind == "closed" and bool(frame.meta["failed"])
        if frame.dir == "rx" and self._named and not (tile and parse_report(frame.text)):
            self.lines.append(_LETTER.sub(_as_number, frame.text))
            self.count += 1
            if frame.data.startswith((b"pnw ", b"ppo ")) and (pose := parse_report(self.lines[-1])):
                self._poses[pose.numbers[0]] = pose

    def since(self, count: int) -> list[str]:
        return list(self.lines)[len(self.lines) - min(self.count - count, len(self.lines)) :]

    def reports(self, since: int, *words: str, about: int | None = None) -> list[Report]:
        lines = (line for line in self.since(since) if line.lstrip().startswith(words))
        reports = filter(None, map(parse_report, lines))
        return [r for r in reports if about is None or r.numbers[:1] in ((about,), ())]

    async def awaits(self, since: int, *words: str, about: int | None = None) -> Report | None:
        """The first such line. One that is late is waited for until a later query is answered."""

        def found() -> list[Report]:
            return self.reports(since, *words, about=about)

        if not await self.until(found, self.context.seconds(20)):
            await self.catch_up()
        return next(iter(found()), None)

    async def event(self, since: int, word: str, when: str) -> Report:
        if report := await self.awaits(since, word):
            return report
        raise Fail(f"'{word}' when {when}", "none")

    async def catch_up(self) -> None:
        """Waits for all that the server has to say so far."""
        if not self.link.closed:
            since, suspect = self.count, self.context.last_input
            self.ask("msz")
            self.context.last_input = suspect
            seconds = self.context.seconds(2) if self.mute else self.timeout
            self.mute = not await self.until(lambda: self.reports(since, "msz"), seconds)

    async def query(self, word: str, number: int) -> Report | None:
        """Asks about a player, in the other id syntax too if the first gets nowhere."""
        for _ in range(3):  # One server may glue the first answer to the line before.
            prefix, since = self.world.id_prefix, self.count
            if self.link.closed:
                break
            self.ask_about(word, number)
            report = await self.awaits(since, word, "sbp", "suc", about=number)
            if report and report.word == word:
                self.world.id_prefix = prefix
                return report
            self.world.id_prefix = "" if prefix else "#"
        return None

    async def hint(self, word: str, number: int) -> Report | None:
        """A query that is not asked again if the server ignored it the first time."""
        if self.mute or not self._answers.get(word, True):
            return None
        report = await self.query(word, number)
        if report or not (self.mute or number in self.world.gone):
            self._answers.setdefault(word, bool(report))
        return report

    async def locate(self, client: RawClient) -> tuple[Point, int] | None:
        """A player's true tile and its facing as the server numbers it."""
        await self.catch_up()  # A late report of its last move would pass for the answer.
        if client.number is None:
            return None
        report = await self.hint("ppo", client.number)
        if not report and any(pose.word == "ppo" for pose in self._poses.values()):
            report = self._poses.get(client.number)
        return ((report.numbers[1], report.numbers[2]), report.numbers[3]) if report else None

    async def place_of(self, client: RawClient) -> Point:
        if pose := await self.locate(client):
            return pose[0]
        raise Blocked("'ppo' is not answered")

    async def tiles(self) -> dict[Point, Stock]:
        """The whole map, as `mct` gives it now."""
        world = self.world
        assert world.torus
        count = min(world.torus.width * world.torus.height, 40_000)
        await self.catch_up()
        world.tiles.clear()
        self.ask("mct")
        await self.catch_up()
        if not await self.until(lambda: len(world.tiles) >= count, self.context.seconds(20)):
            raise Fail(f"{count} tiles for 'mct'", len(world.tiles))
        return dict(world.tiles)
