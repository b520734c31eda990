import httpx
import pytest

from console.playerbots.soap.protocol import envelope
from tests.peers import serve
from tests.reenact.recordings import frames, http, write, zappy
from tests.support import run_cli, sandbox


async def test_a_differing_reply_is_status_1_and_each_request_waits_for_the_reply_before(tmp_path):
    early = []

    async def server(reader, writer):
        for reply in (b"WELCOME\n", b"5\n10 10\n", b"ok\n", b"ko\n"):
            early.append(bytes(reader._buffer))
            writer.write(reply)
            await reader.readline()

    path = zappy(tmp_path / "a", "> Left", "< ok", "> Take food", "< ok")
    async with serve(server) as address:
        result = await run_cli("resend", path, "zappy", "--to", address, "--json")
    difference = {"system": "zappy", "request": "Take food", "a": "ok", "b": "ko"}
    assert (result.status, result.objects, any(early)) == (1, [difference], False)


async def test_a_game_id_is_carried_on_and_credentials_are_given_afresh(tmp_path):
    masked = {"headers": [["Authorization", "***"], ["X-Trace", "7"]]}
    talk = (
        *http(1, "POST", "/games", '{"players": ["a", "b", "c", "d"]}', 200, '{"id": 41}'),
        *http(2, "POST", "/games/41/end?token=***", "", 200, "{}", **masked),
    )
    path = write(tmp_path / "a", frames("mahjong", "tap-1", *talk, target="http://x"))
    async with sandbox("mahjong") as server, httpx.AsyncClient(trust_env=False) as other:
        await other.post(f"http://{server.address}/games", json={"players": list("abcd")})
        flags = ("--to", server.address, "--header", "Cookie: s3cret", "--record", tmp_path / "b")
        await run_cli("resend", path, "mahjong", *flags)
    sent = (await run_cli("replay", tmp_path / "b", "--json", "--filter", "dir:tx")).objects[-1]
    names = {name.lower(): value for name, value in sent["headers"]}
    assert (sent["path"], names["x-trace"], names["cookie"]) == ("/games/2/end", "7", "***")
    assert "authorization" not in names


def soap(line):
    return http(1, "POST", "/", envelope(line).decode(), 200, "<result></result>")


@pytest.mark.parametrize(
    ("lines", "flags", "why"),
    [
        (["> cmd,Xiara,Deity,stay"], ["--read-only"], "read-only forbids"),
        (["> cmd,Xiara,Deity,stay"], ["--config", "prod.toml"], "read-only forbids"),
        (["> cmd,Xiara,Deity,destroy [Hearthstone]"], [], "add --yes"),
        (["> cmd,Xiara,Deity,release"], [], "add --yes"),
        (["> cmd,Xiara,Deity,wipe"], ["--yes"], "wipe crashes"),
        (["> cmd,Xiara,Deity,do wipe"], ["--yes"], "never sent"),
        (soap("playerbots rndbot refresh Xiara"), [], "add --yes"),
        (soap("revive Xiara"), ["--yes", "--read-only"], "read-only forbids"),
        (soap("server info"), [], "give --soap"),
        (http(1, "POST", "/", "<command>server exit</command>", 200, ""), ["--yes"], "not one of"),
    ],
)
async def test_every_guard_holds_before_anything_is_sent(tmp_path, lines, flags, why):
    connections = []

    async def server(reader, writer):
        connections.append(writer)

    profile = 'profile = "p"\n[profiles.p]\nplayerbots = "1"\nread-only = true\n'
    (tmp_path / "prod.toml").write_text(profile)
    write(tmp_path / "a", frames("playerbots", "tap-1", "> hp,1", "< 9%", *lines))
    async with serve(server) as address:
        result = await run_cli("resend", "a", "playerbots", "--to", address, *flags, cwd=tmp_path)
    assert (result.status, why in result.err, connections) == (2, True, []), result.err
