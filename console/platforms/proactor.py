"""Two corrections to the sockets of asyncio's loop on Windows, which has no hook for either."""

import asyncio
import contextlib
import ctypes
import ipaddress
import socket
import struct
import sys
from asyncio import proactor_events
from ctypes import wintypes
from typing import Any

assert sys.platform == "win32"

_SIO_TCP_INITIAL_RTO = 0x98000011
# TCP_INITIAL_RTO_PARAMETERS: the usual round-trip time, and no SYN sent again.
_ONE_ATTEMPT = struct.pack("HBx", 0xFFFF, 0xFE)

_winsock = ctypes.WinDLL("ws2_32")
_Proactor: Any = asyncio.IocpProactor
# Python has no cap, so a private name may go. The loop then runs uncorrected.
_Transport: Any = getattr(proactor_events, "_ProactorBasePipeTransport", None)
_usual_connect = _Proactor.connect
_usual_connection_lost: Any = getattr(_Transport, "_call_connection_lost", None)


def correct() -> None:
    _Proactor.connect = _connect
    if _usual_connection_lost:
        _Transport._call_connection_lost = _connection_lost


def _connect(proactor: Any, connection: socket.socket, address: tuple[Any, ...]) -> Any:
    """Windows tries a closed port for 2 seconds, as it would `::1` for each use of `localhost`."""
    if _is_loopback(address[0]):
        # If this fails, a refusal is only slow.
        _winsock.WSAIoctl(
            wintypes.HANDLE(connection.fileno()),
            wintypes.DWORD(_SIO_TCP_INITIAL_RTO),
            *(_ONE_ATTEMPT, len(_ONE_ATTEMPT)),
            *(None, 0, ctypes.byref(wintypes.DWORD()), None, None),
        )
    return _usual_connect(proactor, connection, address)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _connection_lost(transport: Any, error: BaseException | None) -> None:
    """After a reset, asyncio's own `shutdown` raises, and leaves the socket open."""
    if isinstance(connection := getattr(transport, "_sock", None), socket.socket):
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        connection.close()
    _usual_connection_lost(transport, error)
