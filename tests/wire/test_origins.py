import pytest

from console.errors import UsageError
from console.wire.origins import OriginGuard


@pytest.mark.parametrize(
    ("origin", "host", "passes"),
    [
        (None, "127.0.0.1:8000", True),
        ("http://localhost:5173", "LOCALHOST:8000", True),
        ("http://[::1]:3000", "[::1]:8000", True),
        ("https://table.example", "table.example", True),
        ("http://table.example", "localhost", False),
        ("https://table.example:444", "localhost", False),
        ("http://localhost.other.example", "localhost", False),
        ("null", "localhost", False),
        ("http://[", "localhost", False),
        (None, "127.0.0.1.other.example", False),
    ],
)
def test_on_loopback(origin, host, passes):
    guard = OriginGuard("127.0.0.1", ["https://Table.example:443/"])
    assert (not guard.refusal(origin, host)) == passes


def test_off_loopback_any_host_passes_but_no_foreign_page():
    guard = OriginGuard("0.0.0.0")
    assert not guard.refusal(None, "games.lan:8000")
    assert guard.refusal("https://other.example", "games.lan:8000")
    assert not OriginGuard("127.0.0.1", ["*"]).refusal("null", "games.lan")


def test_an_allowed_origin_needs_its_scheme():
    with pytest.raises(UsageError, match="is not an origin"):
        OriginGuard("127.0.0.1", ["table.example"])
