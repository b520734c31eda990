"""Secrets in a URL's query reach the server, and nothing else."""

import pytest

from console.errors import LinkError, UsageError
from console.wire.address import parse_url, without_credentials
from console.wire.journal import Journal
from console.wire.queries import mask_url
from console.wire.web import HttpLink, WebSocketLink
from tests.peers import refusing, serve
from tests.support import until
from tests.wire.test_web_tap import answering, exchange, tapping
from widgets.safe import masked

PAGE = b'<a href="/in?Session=s3cret">'
MOVED = b"HTTP/1.1 302 Found\r\nLocation: /in?sig=s3cret\r\nContent-Length: %d\r\n\r\n" % len(PAGE)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("/a?token=s3cret&seats=01", "/a?token=***&seats=01"),
        ("/a?since=3&X-Amz-Signature=s3;cr'et", "/a?since=3&X-Amz-Signature=***"),
        ("/a?%74%6Fken=s3cret&apiKey=s3cret", "/a?%74%6Fken=***&apiKey=***"),
        ("/a?next=%2Fb%3Fauth%3Ds3cret", "/a?next=***"),
        ("/a#access_token=s3cret", "/a#access_token=***"),
        ("/ws/1?client=me&drive=true&side=1", "/ws/1?client=me&drive=true&side=1"),
    ],
)
def test_only_the_values_of_secret_keys_are_masked(url, shown):
    assert mask_url(url) == shown


def test_a_secret_is_dotted_as_it_is_typed():
    assert masked("connect host?a=1&To%6Ben=abc x") == "connect host?a=1&To%6Ben=••• x"


def test_an_address_is_shown_without_its_secrets_even_if_it_cannot_be_read():
    assert without_credentials("http://me:pw@host/?key=s3cret") == "http://host/?key=***"
    for typed in ("http://host:port?key=s3cret", "http://host?key=a@s3cret"):
        with pytest.raises(UsageError) as refusal:
            parse_url(typed, 80)
        assert "s3cret" not in str(refusal.value)


async def test_a_tap_passes_secrets_on_and_records_none():
    heard = []
    async with (
        serve(answering(MOVED + PAGE, heard)) as server,
        tapping(f"http://{server}?key=s3cret") as tap,
    ):
        request = b"GET /a?token=s3cret HTTP/1.1\r\nHost: localhost\r\n\r\n"
        assert await exchange(tap, request) == MOVED + PAGE
        await exchange(tap, b"GET /a?token=s3cret nonsense\r\n\r\n")
        await until(lambda: not tap.relays)
    assert heard[0].startswith(b"GET /a?token=s3cret&key=s3cret ")
    assert "s3cret" not in repr(tap.journal.frames())


async def test_a_link_sends_its_query_and_records_no_secret():
    heard, journal = [], Journal()
    async with serve(answering(MOVED + PAGE, heard)) as server:
        link = HttpLink(journal, "mahjong")
        await link.open(parse_url(f"{server}/api/?key=s3cret&lost_token=***", 80), 5)
        await link.request("GET", "/a?token=s3cret")
        await link.close()
    with refusing() as nobody, pytest.raises(LinkError, match=r"ws/1\?token=\*\*\*"):
        await WebSocketLink(journal, "mahjong").connect(f"ws://{nobody}/ws/1?token=s3cret", 5)
    assert heard[0].startswith(b"GET /api/a?token=s3cret&key=s3cret ")
    assert "s3cret" not in repr(journal.frames())
