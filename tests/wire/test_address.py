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


@pytest.mark.parametrize(
    "typed",
    [
        "ann:hunter/2@host",
        "ann:hunter?2@host",
        "http://ann:12#hunter@host",
        "ann:12/hunter@host",
        "ann:x@y/hunter@host",
        "ann:[hunter]@host",
        "ann:hunter://2@host",
        "ann:hunter\u2100@host",
    ],
)
def test_a_password_that_breaks_the_url_is_refused_and_not_shown(typed):
    with pytest.raises(UsageError) as refusal:
        parse_url(typed, 8000)
    assert "hunter" not in str(refusal.value) + without_credentials(typed)


def test_the_host_that_is_shown_is_the_one_that_is_reached():
    assert without_credentials(parse_url("http://bob:pw@a/@b/", 80)) == "http://a/@b"
