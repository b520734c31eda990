"""How the fault matrix points each client at a server, and makes it give one order."""

from collections.abc import Callable
from typing import NamedTuple


class Client(NamedTuple):
    sandbox: tuple[str, ...]
    """The sandbox's flags."""
    headless: Callable
    """From an address, a command line that gives the order."""
    flags: Callable
    """From an address, the console's flags."""
    ready: str
    """What the tab shows when it can take the order."""
    keys: tuple[str, ...]
    order: bytes
    """A pattern for that order on the wire."""
    stdin: bytes = b""


CLIENTS = {
    "zappy": Client(
        ("-n", "red", "-c", "50", "-f", "20"),
        lambda address: ("zappy", "send", address, "Eject", "Connect_nbr"),
        lambda address: ("--zappy", address),
        "Level 1",
        ("e",),
        rb"Eject",
    ),
    "playerbots": Client(
        (),
        lambda address: ("playerbots", "order", address, "--master=Deity", "--bot=Xiara", "stay"),
        lambda address: ("--playerbots", address, "--master=Deity", "--bot=Xiara"),
        "%",
        ("s",),
        rb"cmd,Xiara,Deity,stay",
    ),
    "mythril": Client(
        ("--transport", "tcp"),
        lambda address: ("mythril", "run", "-", "--game", f"tcp://{address}"),
        lambda address: ("--mythril", f"tcp://{address}", "--no-text"),
        "start ─",
        ("enter",),
        rb'"target":"Collect"',
        b'{"action": "CLICK_BUTTON", "target": "Collect"}',
    ),
    "mahjong": Client(
        ("--seed", "1"),
        lambda address: ("mahjong", "auto", address, "--rounds", "1"),
        lambda address: ("--mahjong", address),
        "Your turn",
        ("enter",),
        rb'"player_index":0,"action":"discard"',
    ),
}
