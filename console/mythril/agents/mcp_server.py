"""The game's commands as tools of an MCP server."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import ToolAnnotations

from console.errors import QuarterdeckError
from console.grammar import capitalised
from console.headless.session import print_line
from console.mythril import protocol
from console.mythril.agents.briefing import about_game
from console.mythril.client import MythrilClient
from console.mythril.protocol import Command
from console.mythril.scripts.crash_script import report_crash
from console.mythril.scripts.outcome import Outcome
from console.mythril.scripts.runner import Runner, check_runnable
from console.mythril.scripts.steps import read_step
from console.mythril.text import labels
from console.mythril.text.reader import TextReader, Unreadable
from console.mythril.window.gestures import warning_for
from console.processes import stdin

MAX_MESSAGE = 2**20
LONGEST_SENT_WAIT = 1.0
INSTRUCTIONS = (
    "These tools drive the game Mythril, whose screen is 800x480 pixels. The first call starts it, "
    "and so does the next call after it has exited, stalled or crashed. "
)
TOOLS = (
    *("click_button", "click_coords", "wait", "screenshot", "ping", "exit"),
    *("restart", "read_log", "click_text"),
)
WINDOW_TOOLS = ("press_key", "drag")
READ_ONLY = ("screenshot", "ping", "read_log")
DESTRUCTIVE = ("exit", "restart")


class Tools:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._client = runner, runner.client
        self._lock = asyncio.Lock()
        self._news = ""
        """The notice that the game was started afresh, kept until a result has carried it."""

    async def click_button(self, label: str, confirm: bool = False) -> str:
        """Click a button by its exact label. One that would trap the game needs confirm."""
        self._guard(label, confirm)
        return self._said(await self._take("CLICK_BUTTON", target=label))

    async def click_coords(self, x: int, y: int) -> str:
        """Click a pixel. The real game takes this only when the server has --window."""
        return self._said(await self._take("CLICK_COORDS", args={"x": x, "y": y, "effect": False}))

    async def click_text(
        self, text: str, region: list[int] | None = None, confirm: bool = False
    ) -> str:
        """Click text on the screen. If it is there twice, give a region: [x, y, width, height]."""
        by_name = protocol.OUT_OF_REACH if self._client.config.window else protocol.TRAPS
        self._guard(next((label for label in by_name if text in label), ""), confirm)
        args = {"region": region} if region else {}
        return self._said(await self._take("CLICK_TEXT", target=text, args=args))

    async def press_key(self, key: str) -> str:
        """Press a key in the game's window, such as Escape, F11, a or ctrl+a."""
        return self._said(await self._take("KEY", target=key))

    async def drag(self, from_x: int, from_y: int, to_x: int, to_y: int) -> str:
        """Drag with the left button from one pixel to another."""
        points = {"from": [from_x, from_y], "to": [to_x, to_y]}
        return self._said(await self._take("DRAG", args=points))

    async def wait(self, seconds: float) -> str:
        """Let the game run for a while."""
        if not LONGEST_SENT_WAIT < seconds <= protocol.MAX_WAIT_SECONDS:
            return self._said(await self._take("WAIT", args={"seconds": seconds}))
        # The game cannot be woken from a WAIT, so a long one that is cancelled would block it.
        async with self._running():
            if await self._client.until(lambda: self._client.problem, seconds):
                raise ToolError(self._client.problem)
        return self._with_news(f"Waited for {seconds:g} seconds.")

    async def screenshot(self) -> list[Image | str]:
        """See the game's screen, and get its text with a point to click for each label."""
        picture = (await self._take("SCREENSHOT")).picture or b""
        try:
            shown = await self._runner.reader.read(picture)
            text = f"The text on the screen: {labels.describe(shown)}"
        except Unreadable as error:
            text = f"There is no text: {error}"
        return [Image(data=picture, format="png"), self._with_news(text)]

    async def ping(self) -> str:
        """Check that the game answers."""
        return self._said(await self._take("PING"))

    async def exit(self) -> str:
        """End the game. The next call starts a fresh one."""
        if not self._is_running:
            await self._client.stop()
            return "The game is not running."
        return self._said(await self._take("EXIT"))

    async def restart(self) -> str:
        """Start the game afresh, which loses its state and closes its dialogs."""
        async with self._running(afresh=True):
            if self._client.config.attach_to:
                return "Attached again. A game that was attached to keeps its state."
            return "The game was restarted."

    async def read_log(self, lines: int = 50) -> str:
        """The last lines of the log: commands, what the game said, its stderr, and any crash."""
        entries = list(self._client.conversation.log)[-max(lines, 1) :]
        return "\n".join(f"{entry.kind}: {entry.text}" for entry in entries) or "The log is empty."

    @property
    def _is_running(self) -> bool:
        return self._client.health not in ("starting", "stalled", "crashed", "ended")

    def _guard(self, label: str, confirm: bool) -> None:
        if label in protocol.TRAPS and not confirm:
            click, window = Command("CLICK_BUTTON", label), self._client.config.window
            if warning := warning_for(click, window=window):
                raise ToolError(f"Not sent. {warning} To do it anyway, set confirm.")

    @contextlib.asynccontextmanager
    async def _running(self, *, afresh: bool = False) -> AsyncIterator[None]:
        """Have the game to oneself, started if need be. Our errors become the tool's."""
        client = self._client
        async with self._lock:
            try:
                if afresh or not self._is_running:
                    lost = client.health in ("stalled", "crashed") and not afresh
                    why = client.conversation.ended or client.problem
                    news = f"The game was restarted and its state is lost, since {why}."
                    self._news = news if lost else ""
                    await client.restart()
                yield
            except (QuarterdeckError, ToolError) as error:
                saved = capitalised(await report_crash(client.conversation, client.config))
                raise ToolError(self._with_news(f"{error}\n{saved}".rstrip())) from None

    async def _take(self, action: str, **fields: object) -> Outcome:
        async with self._running():
            step = read_step({"action": action, **fields})
            check_runnable(step, self._client.config)
            outcome = await self._runner.take(step, 0)
            if outcome.error:
                raise ToolError(outcome.error)
            return outcome

    def _said(self, outcome: Outcome) -> str:
        return self._with_news("\n".join(outcome.lines) or outcome.remark or "Done.")

    def _with_news(self, text: str) -> str:
        news, self._news = self._news, ""
        return f"{news}\n{text}" if news else text


class _Replies:
    """Stdout, as the library writes to it."""

    async def write(self, text: str) -> None:
        print_line(text.removesuffix("\n").encode())

    async def flush(self) -> None:
        """`print_line` holds nothing back."""


class _Server(MCPServer):
    async def run_stdio_async(self) -> None:
        """The library's own threads for stdin and stdout would keep a signal from ending us."""
        lines: Any = (
            line.decode("utf-8", "replace")
            async for line in stdin.lines(stdin.chunks(), MAX_MESSAGE)
        )
        replies: Any = _Replies()
        async with stdio_server(lines, replies) as (reading, writing):
            server = self._lowlevel_server
            await server.run(reading, writing, server.create_initialization_options())


async def serve(client: MythrilClient) -> None:
    server = _Server(
        "mythril",
        instructions=INSTRUCTIONS + about_game(client.config),
        version=version("quarterdeck"),
        log_level="WARNING",
    )
    async with contextlib.aclosing(TextReader()) as reader:
        tools = Tools(Runner(client, reader))
        for name in (*TOOLS, *(WINDOW_TOOLS if client.config.window else ())):
            hints = ToolAnnotations(
                title=name.replace("_", " ").capitalize(),
                read_only_hint=name in READ_ONLY,
                destructive_hint=name in DESTRUCTIVE,
                idempotent_hint=name in (*READ_ONLY, *DESTRUCTIVE),
                open_world_hint=False,
            )
            server.add_tool(getattr(tools, name), annotations=hints, structured_output=False)
        try:
            await server.run_stdio_async()
        finally:
            await client.stop()
