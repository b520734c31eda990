"""The six commands as tools of an MCP server."""

import asyncio
from typing import Any

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server

from console.errors import QuarterdeckError
from console.headless import print_line
from console.mythril import protocol, stdin
from console.mythril.client import MythrilClient, Result
from console.mythril.protocol import Command

MAX_MESSAGE = 2**20
INSTRUCTIONS = (
    "These tools drive the game Mythril, whose screen is 800x480 pixels. The first call starts it, "
    "and so does the next call after it has exited, stalled or crashed. No label closes a dialog: "
    f"call exit to start afresh. The buttons are {', '.join(protocol.BUTTONS)}."
)


class Tools:
    def __init__(self, client: MythrilClient) -> None:
        self._client = client
        self._lock = asyncio.Lock()
        self._running = False

    async def click_button(self, label: str, confirm: bool = False) -> str:
        """Click a button by its exact label. Pause, Fullscreen and Test Combat need confirm."""
        if label in protocol.TRAPS and not confirm:
            raise ToolError(f"Not sent. {protocol.TRAPS[label]} To do it anyway, set confirm.")
        return _said(await self._send("CLICK_BUTTON", target=label))

    async def click_coords(self, x: int, y: int) -> str:
        """Click a pixel. The real game refuses this; the sandbox takes it."""
        return _said(await self._send("CLICK_COORDS", args={"x": x, "y": y}))

    async def wait(self, seconds: float) -> str:
        """Let the game run for a while."""
        return _said(await self._send("WAIT", args={"seconds": seconds}))

    async def screenshot(self) -> Image:
        """See the game's screen."""
        return Image(data=(await self._send("SCREENSHOT")).picture, format="png")

    async def ping(self) -> str:
        """Check that the game answers."""
        return _said(await self._send("PING"))

    async def exit(self) -> str:
        """End the game. The next call starts a fresh one."""
        return _said(await self._send("EXIT")) if self._running else "The game is not running."

    async def _send(self, action: str, **fields: object) -> Result:
        async with self._lock:
            try:
                result = await self._run(protocol.read_command({"action": action, **fields}))
            except QuarterdeckError as error:
                raise ToolError(str(error)) from None
        if result.error:
            raise ToolError(protocol.explain(result.error))
        return result

    async def _run(self, command: Command) -> Result:
        if not self._running:
            await self._client.restart()
        try:
            return await self._client.send(command)
        finally:
            self._running = self._client.health not in ("stalled", "crashed", "ended")


def _said(result: Result) -> str:
    return "\n".join(result.lines) or "Done."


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
    server = _Server("mythril", instructions=INSTRUCTIONS, log_level="WARNING")
    tools = Tools(client)
    for action in protocol.ACTIONS:
        server.add_tool(getattr(tools, action.lower()), structured_output=False)
    try:
        await server.run_stdio_async()
    finally:
        await client.stop()
