import pytest

from console.errors import UsageError
from console.wire.address import parse_address, parse_url, without_credentials


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("localhost:4242", "localhost:4242"),
        (" 4243 ", "127.0.0.1:4243"),
        (":4243", "127.0.0.1:4243"),
        ("[::1]:4242", "[::1]:4242"),
        ("::1", "[::1]:99"),
        ("Game.Example", "game.example:99"),
        ("tcp://game.example:1/", "game.example:1"),
    ],
)
def test_addresses_as_people_type_them(typed, meant):
    assert str(parse_address(typed, 99)) == meant


@pytest.mark.parametrize("typed", ["", "host:port", "host:70000", "a b:1", "[::1", "a\nb", "a..b"])
def test_a_bad_address_is_refused_by_name(typed):
    with pytest.raises(UsageError, match="is not an address"):
        parse_address(typed, 99)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("8001", "http://127.0.0.1:8001"),
        ("localhost", "http://localhost:8000"),
        ("http://localhost:8001/", "http://localhost:8001"),
        ("HTTPS://table.example/api/", "https://table.example/api"),
        ("me:secret@[::1]:8001", "http://me:secret@[::1]:8001"),
    ],
)
def test_urls_as_people_type_them(typed, meant):
    assert parse_url(typed, 8000) == meant


def test_credentials_are_left_out_of_what_is_shown():
    assert without_credentials("http://me:p@ss@host:1/x") == "http://host:1/x"
    with pytest.raises(UsageError) as refusal:
        parse_url("http://me:secret@host:port", 8000)
    assert "secret" not in str(refusal.value)
