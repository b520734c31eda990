import asyncio
import base64
from contextlib import asynccontextmanager
from unittest.mock import ANY

import pytest
from websockets.asyncio.server import serve as serve_sockets

from console.errors import LinkError, Timeout, UsageError
from console.wire.journal import Journal
from console.wire.web import HttpLink, WebSocketLink, explain_status
from tests.peers import refusing, serve, silent
from tests.support import until

LOGIN = "aki:open%40sesame@"
BASIC = "Basic " + base64.b64encode(b"aki:open@sesame").decode()


def reply(body=b"{}", status=200, headers=b""):
    return b"HTTP/1.1 %d X\r\n%bcontent-length: %d\r\n\r\n%b" % (status, headers, len(body), body)


@asynccontextmanager
async def http(*replies, login="", timeout=30, **limits):
    """A link to a server that gives these replies in turn, and hangs up at a None."""
    waiting, requests = list(replies), []

    async def answer(reader, writer):
        while waiting:
            requests.append((await reader.readuntil(b"\r\n\r\n")).decode())
            if (data := waiting.pop(0)) is None:
                return
            writer.write(data)

    async with serve(answer) as address:
        link = HttpLink(Journal(2**20), "mahjong")
        await link.open(f"http://{login}{address}", timeout, **limits)
        try:
            yield link, requests
        finally:
            await link.close()


@asynccontextmanager
async def socket(handler, login="", **limits):
    async with serve_sockets(handler, "127.0.0.1", 0) as server:
        link = WebSocketLink(Journal(2**20), "mahjong")
        port = server.sockets[0].getsockname()[1]
        await link.connect(f"http://{login}127.0.0.1:{port}/ws/1", 10, **limits)
        try:
            yield link
        finally:
            await link.close()


def traffic(link):
    return [(f.dir, f.data, dict(f.meta)) for f in link.journal.frames() if f.dir != "note"]


def recorded(link):
    return repr(list(link.journal.frames())) + link.reason


async def test_an_exchange_is_two_frames_and_any_status_is_a_reply():
    async with http(reply(b"Internal Server Error", 500)) as (link, requests):
        await link.request("POST", "/games", b'{"a":1}')
    assert traffic(link) == [
        ("tx", b'{"a":1}', {"id": 1, "method": "POST", "path": "/games", "headers": ANY}),
        ("rx", b"Internal Server Error", {"id": 1, "status": 500, "headers": ANY}),
    ]
    assert ["content-type", "application/json"] in traffic(link)[0][2]["headers"]
    assert "content-type: application/json" in requests[0]


async def test_credentials_reach_the_server_and_no_frame():
    async with http(reply(), None, login=LOGIN) as (link, requests):
        await link.request("GET", "/health")
        with pytest.raises(LinkError) as failure:
            await link.request("POST", "/games")
    assert BASIC in requests[0]
    assert "sesame" not in recorded(link) + str(failure.value)


async def test_a_sockets_credentials_reach_the_server_and_no_frame():
    heard = []

    async def handler(peer):
        heard.append(peer.request.headers["authorization"])

    async with socket(handler, LOGIN) as link:
        await link.wait_closed()
    assert heard == [BASIC]
    assert "sesame" not in recorded(link)


async def test_a_refused_connection_is_named_without_its_credentials():
    with refusing() as address:
        web, events = HttpLink(Journal(2**20), "mahjong"), WebSocketLink(Journal(2**20), "mahjong")
        await web.open(f"http://{LOGIN}{address}", 10)
        for attempt in (web.request("GET", "/"), events.connect(f"ws://{LOGIN}{address}", 10)):
            with pytest.raises(LinkError, match=rf"cannot connect to \w+://{address}: .*refused"):
                await attempt
    for link in (web, events):
        assert [frame.kind for frame in link.journal.frames()] == ["unreachable"]
        assert "sesame" not in recorded(link)


async def test_a_get_on_a_dropped_connection_is_sent_again_and_a_post_is_not():
    async with http(reply(), None, reply(b"[1]"), None, reply()) as (link, requests):
        await link.request("GET", "/a")
        assert (await link.request("GET", "/b")).data == b"[1]"
        with pytest.raises(LinkError, match="no whole HTTP reply"):
            await link.request("POST", "/c")
        with pytest.raises(LinkError):
            await link.request("GET", "/d")
    assert [request.split()[1] for request in requests] == ["/a", "/b", "/b", "/c"]


async def test_a_silent_server_times_out():
    async with serve(silent) as address:
        web, events = HttpLink(Journal(2**20), "mahjong"), WebSocketLink(Journal(2**20), "mahjong")
        await web.open(f"http://{address}", 0.05)
        for attempt in (web.request("GET", "/"), events.connect(f"ws://{address}", 0.05)):
            with pytest.raises(Timeout, match=r"no answer in 0\.05 s"):
                await attempt


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"WELCOME\r\n\r\n", "no whole HTTP reply"),
        (b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{", "no whole HTTP reply"),
        (reply(b"x" * 5000), "a reply over 4 KiB"),
    ],
    ids=["not HTTP", "cut short", "too large"],
)
async def test_a_bad_reply_closes_the_link_and_says_why(data, why):
    async with http(data, max_body=4096) as (link, _):
        with pytest.raises(LinkError, match=why):
            await link.request("GET", "/")
        assert link.closed


@pytest.mark.parametrize("body", [b"<html>", b"\xff", b'{"a": "b"}', b"[" * 9999], ids=len)
async def test_a_body_of_the_wrong_shape_is_a_link_error(body):
    async with http(reply(body)) as (link, _):
        with pytest.raises(LinkError, match="makes no sense"):
            link.json(await link.request("GET", "/"), dict[str, int])


async def test_a_bad_path_is_the_users_mistake_and_keeps_the_link():
    async with http(reply()) as (link, _):
        with pytest.raises(UsageError, match="cannot request"):
            await link.request("GET", "/a\x00")
        assert (await link.request("GET", "/")).data == b"{}"


async def test_proxy_variables_and_redirects_are_ignored(monkeypatch):
    with refusing() as elsewhere:
        monkeypatch.setenv("http_proxy", f"http://{elsewhere}")
        monkeypatch.setenv("no_proxy", "")
        moved = reply(b"", 307, f"location: http://{elsewhere}/\r\n".encode())
        async with http(moved) as (link, _):
            assert (await link.request("GET", "/")).meta["status"] == 307
        async with socket(lambda peer: peer.send("hello")) as link:
            await until(lambda: traffic(link))


async def test_text_and_binary_messages_are_frames_in_order():
    async def handler(peer):
        await peer.send("東")
        await peer.send(b"\xff")

    async with socket(handler) as link:
        assert "closed the connection" in await link.wait_closed()
    assert [data for _, data, _ in traffic(link)] == ["東".encode(), b"\xff"]


async def test_a_message_past_the_limit_drops_the_socket():
    async def handler(peer):
        await peer.send("x" * 2000)
        await peer.wait_closed()

    async with socket(handler, max_message=1000) as link:
        assert "exceeds limit" in await asyncio.wait_for(link.wait_closed(), 20)
    assert not traffic(link)


async def test_a_server_with_no_socket_gives_its_status():
    async with http(reply(status=404)) as (web, _):
        with pytest.raises(LinkError, match="it answered HTTP 404"):
            await WebSocketLink(web.journal, "mahjong").connect(web.target, 10)


async def test_an_at_sign_in_the_path_names_no_other_host():
    async with http(reply()) as (first, requests):
        with refusing() as other:
            link = HttpLink(first.journal, "mahjong")
            await link.open(first.target.replace("//", f"//{LOGIN}") + f"/@{other}", 30)
            await link.request("GET", "/health")
            await link.close()
    assert requests[0].startswith(f"GET /@{other}/health") and BASIC in requests[0]


@pytest.mark.parametrize(
    ("status", "headers", "words"),
    [
        (301, b"location: https://a:pw@new.example/api/health\r\n", "to https://new.example/api;"),
        (401, b"", "wants a login"),
        (502, b"", "Bad Gateway"),
    ],
)
async def test_a_proxys_page_is_put_in_words(status, headers, words):
    async with http(reply(b"<html>no</html>", status, headers)) as (link, _):
        assert words in explain_status(await link.request("GET", "/health"))


@pytest.mark.parametrize(("name", "why"), [("none", "No such file"), ("empty", "no certificate")])
async def test_a_wrong_certificate_file_is_named(monkeypatch, tmp_path, name, why):
    (tmp_path / "empty").write_text("hello")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / name))
    with pytest.raises(UsageError, match=f"SSL_CERT_FILE.*{why}"):
        await HttpLink(Journal(2**20), "mahjong").open("https://127.0.0.1:1", 30)
