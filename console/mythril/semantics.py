"""What Mythril's lines mean to `serve`, `resend` and `diff`."""

import argparse
import asyncio
import hashlib
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from console.errors import QuarterdeckError, UsageError
from console.mythril.config import load_config
from console.mythril.options import LAUNCH
from console.mythril.pictures import open_png, png_of
from console.mythril.protocol import MAX_LINE, Command, WouldJam, parse_command, read_reply
from console.mythril.transports import Stdio
from console.reenact import semantics
from console.wire.frame import Frame, Mark
from console.wire.journal import Journal
from console.wire.tcp import LineLink, StreamLink


class Semantics(semantics.Semantics):
    def __init__(self, system: str) -> None:
        super().__init__(system)
        self._pings: dict[str, deque[int]] = {}
        self._screenshot: int | None = None

    def why_skipped(self, frame: Frame) -> str:
        return "it has real input in the game's window" if frame.kind == "input" else ""

    def request_of(self, frame: Frame, mark: Mark | None) -> int | None:
        """The model counts a PONG to the command before its PING, and times some to none."""
        pings = self._pings.setdefault(frame.link, deque())
        if frame.dir == "tx" and (command := _command(frame)):
            if command.action == "PING":
                pings.append(frame.seq)
            elif command.action == "SCREENSHOT":
                self._screenshot = frame.seq
        elif frame.kind == "picture" and "path" in frame.meta:
            return self._screenshot
        elif frame.data.strip() == b"PONG" and pings:
            return pings.popleft()
        elif frame.data.startswith(b"Combat started!"):
            pings.clear()  # The game drops them from now on.
        return super().request_of(frame, mark) if frame.dir == "rx" else None

    def key(self, request: Frame) -> object:
        command = _command(request)
        return replace(command, filename="", inline=None) if command else request.data.strip()

    def meaning(self, reply: Frame, request: Frame | None) -> object:
        command = request and _command(request)
        said = read_reply(reply.data, bool(command and command.action == "SCREENSHOT"))
        if reply.dir == "rx" and said.kind != "picture":
            # The picture in a file is in a note of its own.
            return None if said.kind == "path" else said.text
        try:
            image = open_png(reply.data if reply.dir == "note" else png_of(said.content))
        except QuarterdeckError as error:
            return str(error)
        return image.size, hashlib.sha256(image.tobytes()).digest()

    def check_resend(self, requests: Sequence[Frame], args: argparse.Namespace) -> None:
        for request in () if args.yes else requests:
            try:
                parse_command(request.data)
            except WouldJam as error:
                raise UsageError(f"frame {request.seq}: {error}; add --yes to send it") from None
            except UsageError:
                continue

    def to_resend(self, request: Frame) -> Frame:
        """A screenshot comes inline, so that the game writes no file."""
        command = _command(request)
        if not command or command.action != "SCREENSHOT":
            return request
        return replace(request, data=replace(command, inline=True).encode())

    async def open_lines(self, args: argparse.Namespace, journal: Journal) -> StreamLink:
        options = {each.name: each.default for each in LAUNCH} | {"transport": "stdio"}
        options["game-dir"] = getattr(args, "option:game-dir", "")
        config = await asyncio.to_thread(load_config, args.to, options, None)
        if config.attach_to:
            link = LineLink(journal, self.system)
            await link.connect(config.attach_to, args.timeout, max_line=MAX_LINE, game=True)
            return link
        game = Stdio(config, journal, lambda _: None)
        await game.open(config.start_timeout)
        return game.link


def _command(request: Frame) -> Command | None:
    try:
        return parse_command(request.data)
    except UsageError:
        return None
