"""The sandbox's logon server, which knows one account."""

import asyncio
import secrets
import struct

from console.playerbots.chat import crypto, packets
from console.playerbots.chat.logon import CHALLENGE, PROOF, REALMS
from console.playerbots.sandbox.characters import ACCOUNT, PASSWORD
from console.wire.address import Address

GENERATOR = 7
MODULUS = 0x894B645E89E1535BBDAD5B8B290650530801B18EBFBF5E8FAB3C82872A3E9BB7
UNKNOWN_ACCOUNT = 4


async def check_password(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bytes:
    """Returns the session key, or nothing if the login is refused."""
    request = await reader.readexactly(crypto.number((await reader.readexactly(4))[2:]))
    if request[30:] != crypto.upper(ACCOUNT):
        writer.write(bytes([CHALLENGE, 0, UNKNOWN_ACCOUNT]))
        return b""
    salt, private = secrets.token_bytes(32), secrets.randbits(256)
    verifier = pow(GENERATOR, crypto.password_hash(ACCOUNT, PASSWORD, salt), MODULUS)
    own = (crypto.MULTIPLIER * verifier + pow(GENERATOR, private, MODULUS)) % MODULUS
    challenge = crypto.Challenge(
        crypto.as_bytes(own), bytes([GENERATOR]), crypto.as_bytes(MODULUS), salt
    )
    writer.write(
        struct.pack("<3x32sBBB32s32s17x", challenge.public, 1, GENERATOR, 32, *challenge[2:])
    )
    public, proof = struct.unpack("<x32s20s22x", await reader.readexactly(75))
    scrambler = crypto.number(crypto.sha1(public, challenge.public))
    secret = pow(crypto.number(public) * pow(verifier, scrambler, MODULUS), private, MODULUS)
    key = crypto.session_key(secret)
    expected, own_proof = crypto.proofs(ACCOUNT, challenge, public, key)
    if proof != expected or not secret:
        writer.write(bytes([PROOF, UNKNOWN_ACCOUNT, 0, 0]))
        return b""
    writer.write(struct.pack("<BB20s10x", PROOF, 0, own_proof))
    return key


async def list_realms(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, world_port: int
) -> None:
    """Answer requests for the list until the client goes."""
    address = Address(writer.get_extra_info("sockname")[0], world_port)
    realm = bytes(3) + packets.string("Quarterdeck sandbox") + packets.string(str(address))
    body = struct.pack("<4xH", 1) + realm + struct.pack("<fBBBH", 0, 3, 1, 1, 0x10)
    while (await reader.readexactly(5))[0] == REALMS:
        writer.write(struct.pack("<BH", REALMS, len(body)) + body)
        await writer.drain()
