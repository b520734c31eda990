import asyncio
import base64
import json
import os
import signal
import threading
from importlib.metadata import version

import pytest

from console.mythril.scripts.runner import Runner
from console.mythril.text.reader import TextReader, why_unavailable
from console.processes.child import own_command
from tests.mythril.games import client_of, game, opened, script, survivors
from tests.platforms import WINDOWS, WINE
from tests.support import PATIENCE, until

# Wine 8 lacks bcryptprimitives.dll, which pydantic needs.
mcp = pytest.importorskip("mcp", exc_type=ImportError if WINE else ModuleNotFoundError)


async def test_with_the_official_client(tmp_path):
    program, *arguments = own_command("mcp", "--sandbox", "--transport", "direct")
    server = mcp.StdioServerParameters(
        command=program, args=arguments, cwd=tmp_path, env=os.environ
    )
    async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
        assert (await session.initialize()).server_info.version == version("quarterdeck")

        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            return result.is_error, result.content[-1].text

        tools = {tool.name: tool.annotations for tool in (await session.list_tools()).tools}
        assert " ".join(tools) == (
            "click_button click_coords wait screenshot ping exit restart read_log click_text"
        )
        assert (tools["screenshot"].read_only_hint, tools["wait"].read_only_hint) == (True, False)
        assert await call("ping") == (False, "PONG")
        assert (await call("click_button", label="Next Day"))[1].endswith("Gold: -5")
        assert await call("click_coords", x=1, y=2) == (False, "Clicking coordinates: (1, 2)")
        assert await call("wait", seconds=0) == (False, "Waiting for 0 seconds...")
        image, text = (await session.call_tool("screenshot")).content
        assert (image.mime_type, opened(base64.b64decode(image.data)).size) == (
            "image/png",
            (800, 480),
        )
        if not why_unavailable():
            assert '"Gold: -5" at ' in text.text
            assert (await call("click_text", text="Next Day"))[1].endswith("Gold: -10")
        assert "reply: Gold: -5" in (await call("read_log"))[1]
        for tool, arguments, why in (
            ("click_button", {"label": "settings"}, "did you mean 'Settings'"),
            ("click_button", {"label": "Pause"}, "set confirm"),
            ("click_text", {"text": "Pause"}, "set confirm"),
            ("wait", {"seconds": -1}, "would jam"),
        ):
            failed, text = await call(tool, **arguments)
            assert (failed, why in text) == (True, True)
        for tool in ("restart", "exit"):
            assert not (await call(tool))[0]
            assert (await call("click_button", label="Next Day"))[1].endswith("Gold: -5")


async def test_a_restart_after_a_crash_is_said_once_with_its_cause(tmp_path):
    from console.mythril.agents.mcp_server import ToolError, Tools

    client = client_of(game(tmp_path, "if target: sys.exit(7)"))
    tools = Tools(Runner(client, TextReader()))
    with pytest.raises(ToolError, match="The script that repeats the crash is"):
        await tools.click_button("Shop")
    news, pong = (await tools.ping()).splitlines()
    assert ("was restarted" in news, "status 7" in news, pong) == (True, True, "PONG")
    assert await tools.ping() == "PONG"
    await client.stop()


async def test_a_crash_script_is_written_off_the_loop(tmp_path, monkeypatch):
    from console.mythril.agents.mcp_server import ToolError, Tools

    writers = []
    monkeypatch.setattr(
        "console.mythril.scripts.crash_script.write_output",
        lambda *_: writers.append(threading.current_thread()),
    )
    client = client_of(game(tmp_path, "if target: sys.exit(7)"))
    with pytest.raises(ToolError, match="status 7"):
        await Tools(Runner(client, TextReader())).click_button("Shop")
    await client.stop()
    assert [writer is threading.current_thread() for writer in writers] == [False]


async def test_a_cancelled_wait_blocks_nothing_and_a_signal_ends_the_server(tmp_path):
    pipe = asyncio.subprocess.PIPE
    argv = own_command("mcp", "--game", game(tmp_path, 'if action == "WAIT": hang()'))
    server = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe)

    def send(method, number=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        server.stdin.write(script(message | ({"id": number} if number else {})))

    async def result(number):
        while (reply := json.loads(await server.stdout.readline())).get("id") != number:
            pass
        return reply["result"]

    try:
        async with asyncio.timeout(2 * PATIENCE):
            client = {"name": "test", "version": "1"}
            send("initialize", 1, protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            await result(1)
            send("notifications/initialized")
            send("tools/call", 2, name="ping")
            await result(2)
            send("tools/call", 3, name="wait", arguments={"seconds": 600})
            send("tools/call", 4, name="read_log")
            await result(4)
            send("notifications/cancelled", requestId=3)
            send("tools/call", 5, name="ping")
            assert (await result(5))["content"][0]["text"] == "PONG"
        if WINDOWS:
            server.stdin.close()
        else:
            server.send_signal(signal.SIGTERM)
        await until(lambda: server.returncode is not None)
    finally:
        server.stdin.close()
    assert (await server.wait(), survivors(tmp_path)) == (0, [])
