"""The logon server: it checks the password, and gives the session key and the realm's address."""

import asyncio
import hmac
import struct
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from console.errors import LinkError, Timeout, UsageError
from console.playerbots.access import Login, PasswordRefused, RouteRefused
from console.playerbots.chat import crypto
from console.playerbots.chat.packets import BUILD, Reader
from console.wire.address import Address, parse_address
from console.wire.link import Link
from console.wire.origins import is_loopback
from console.wire.tcp import os_error_text

WORLD_PORT = 8085
CHALLENGE, PROOF, REALMS = 0, 1, 0x10
REALM_OFFLINE, REALM_HAS_BUILD = 2, 4
_WRONG_PASSWORD = (4, 5)
_REFUSALS = {
    3: "it is banned",
    6: "it is logged in already",
    9: "the realm does not take a 3.3.5a client, or has StrictVersionCheck on",
    0x0C: "it is suspended",
    0x10: "it is locked to another address",
    0x19: "it is locked to another country",
}
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Realm(NamedTuple):
    address: Address
    number: int
    characters: int


@asynccontextmanager
async def handshake(link: Link, address: Address, timeout: float) -> AsyncIterator[Streams]:
    """Connect and run the block in time. Any failure closes the link, and is a `LinkError`."""
    writer = None
    try:
        async with asyncio.timeout(timeout):
            reader, writer = await asyncio.open_connection(*address)
            link.mark_connected(str(address))
            yield reader, writer
    except BaseException as error:
        if isinstance(error, TimeoutError) and not writer:
            raise link.unreachable(address, f"no answer in {timeout:g} s", Timeout) from None
        if isinstance(error, OSError | ValueError) and not writer:
            why = os_error_text(error) if isinstance(error, OSError) else "no such host"
            raise link.unreachable(address, why) from None
        failure = _as_link_error(error, address, timeout)
        if writer:
            writer.transport.abort()
            link.mark_closed(str(failure) or "closed by us", failed=isinstance(failure, Exception))
        raise failure from None


def _as_link_error(error: BaseException, address: Address, timeout: float) -> BaseException:
    if isinstance(error, TimeoutError):
        return Timeout(f"{address} did not answer in {timeout:g} s")
    if isinstance(error, OSError):
        return LinkError(f"lost {address}: {os_error_text(error)}")
    if isinstance(error, EOFError):
        return LinkError(f"{address} closed the connection during the login")
    if isinstance(error, ValueError):
        return LinkError(f"{address} is not a 3.3.5 server: {error}")
    return error


async def log_on(link: Link, address: Address, login: Login, timeout: float) -> tuple[bytes, Realm]:
    """The session key, and the realm that has the account's characters.

    The steps are recorded by name alone, since they hold the salt and the proofs.
    """
    password = login.usable_password()
    async with handshake(link, address, timeout) as (reader, writer):

        async def step(name: str, request: bytes) -> None:
            link.record("tx", b"", logon=name)
            writer.write(request)
            if await reader.readexactly(1) != request[:1]:
                raise ValueError(f"its answer to the {name} is in no known form")
            link.record("rx", b"", logon=name)

        await step("challenge", _challenge_request(login.account))
        _check((await reader.readexactly(2))[1], login)
        challenge = await _read_challenge(reader)
        public, key = crypto.answer_challenge(login.account, password, challenge)
        proof, expected = crypto.proofs(login.account, challenge, public, key)
        await step("proof", bytes([PROOF]) + public + proof + bytes(22))
        _check((await reader.readexactly(1))[0], login)
        if not hmac.compare_digest((await reader.readexactly(30))[:20], expected):
            raise RouteRefused(f"{address} could not prove that it knows the password")
        await step("realm list", struct.pack("<BI", REALMS, 0))
        realms = _realms(await reader.readexactly(crypto.number(await reader.readexactly(2))))
    writer.close()
    link.mark_closed("logged on", failed=False)
    if not realms:
        raise LinkError(f"{address} lists no realm that is online: is the worldserver running?")
    realm = max(realms, key=lambda each: each.characters)
    if is_loopback(realm.address.host) and not is_loopback(address.host):
        # A new realm lists itself as 127.0.0.1, which is its own machine and not ours.
        realm = realm._replace(address=realm.address._replace(host=address.host))
    return key, realm


def _challenge_request(account: str) -> bytes:
    name = crypto.upper(account)
    body = b"WoW\0" + struct.pack("<3BH", 3, 3, 5, BUILD) + b"68x\0niW\0SUne" + bytes(8)
    return (
        struct.pack("<BBH", CHALLENGE, 8, len(body) + 1 + len(name))
        + body
        + bytes([len(name)])
        + name
    )


async def _read_challenge(reader: asyncio.StreamReader) -> crypto.Challenge:
    public = await reader.readexactly(crypto.NUMBER_BYTES)
    generator = await reader.readexactly((await reader.readexactly(1))[0])
    if await reader.readexactly(1) != bytes([crypto.NUMBER_BYTES]):
        raise ValueError("its challenge is in no known form")
    modulus, salt, flags = Reader(await reader.readexactly(81)).unpack("32s32s16xB")
    if flags:
        raise RouteRefused("the account wants a one-time code; keep one without for the console")
    return crypto.Challenge(public, generator, modulus, salt)


def _check(result: int, login: Login) -> None:
    if result in _WRONG_PASSWORD:
        login.refused = f"the realm refused the account or password of {login.account}"
        raise PasswordRefused(login.refused)
    if result:
        why = _REFUSALS.get(result, f"its code is {result}")
        raise RouteRefused(f"the realm refused the account {login.account}: {why}")


def _realms(body: bytes) -> list[Realm]:
    reader, online = Reader(body), []
    for _ in range(reader.unpack("4xH")[0]):
        (flags,), _, place = reader.unpack("2xB"), reader.string(), reader.string()
        characters, number = reader.unpack("4xBxB")
        if flags & REALM_HAS_BUILD:
            reader.take(5)
        try:
            realm = Realm(parse_address(place, WORLD_PORT), number, characters)
        except UsageError as error:
            raise ValueError(error) from None
        if not flags & REALM_OFFLINE:
            online.append(realm)
    return online
