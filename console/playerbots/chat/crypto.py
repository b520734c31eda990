"""The game's variant of SRP6, and the cipher of its packet headers. Numbers are little-endian."""

import hashlib
import hmac
import secrets
from itertools import chain
from typing import NamedTuple

MULTIPLIER = 3
NUMBER_BYTES = 32
CLIENT_HEADERS = bytes.fromhex("C2B3723CC6AED9B5343C53EE2F4367CE")
SERVER_HEADERS = bytes.fromhex("CC98AE04E897EACA12DDC09342915357")
DROPPED_BYTES = 1024


class Challenge(NamedTuple):
    """What the logon server sends: its public value B, the generator, the modulus and the salt."""

    public: bytes
    generator: bytes
    modulus: bytes
    salt: bytes


def sha1(*parts: bytes) -> bytes:
    return hashlib.sha1(b"".join(parts)).digest()


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def as_bytes(value: int) -> bytes:
    return value.to_bytes(NUMBER_BYTES, "little")


def upper(text: str) -> bytes:
    """An account or password as the server hashes it: only ASCII letters change case."""
    return text.encode("utf-8", "replace").upper()


def password_hash(account: str, password: str, salt: bytes) -> int:
    return number(sha1(salt, sha1(upper(account), b":", upper(password))))


def session_key(secret: int) -> bytes:
    data = as_bytes(secret)
    zeros = len(data) - len(data.lstrip(b"\0"))
    data = data[zeros + zeros % 2 :]
    return bytes(chain.from_iterable(zip(sha1(data[0::2]), sha1(data[1::2]), strict=True)))


def proofs(account: str, challenge: Challenge, public: bytes, key: bytes) -> tuple[bytes, bytes]:
    """What the client and then the server send, to show that each has the key."""
    hashes = zip(sha1(challenge.modulus), sha1(challenge.generator), strict=True)
    group = bytes(a ^ b for a, b in hashes)
    client = sha1(group, sha1(upper(account)), challenge.salt, public, challenge.public, key)
    return client, sha1(public, client, key)


def answer_challenge(account: str, password: str, challenge: Challenge) -> tuple[bytes, bytes]:
    """The client's public value A, and the session key. A useless challenge is a `ValueError`."""
    theirs, generator, modulus, _ = map(number, challenge)
    if modulus.bit_length() < 8 * NUMBER_BYTES - 8 or theirs % modulus == 0:
        raise ValueError("its challenge is not safe to answer")
    private, hashed = secrets.randbits(256), password_hash(account, password, challenge.salt)
    public = as_bytes(pow(generator, private, modulus))
    exponent = private + number(sha1(public, challenge.public)) * hashed
    secret = pow(theirs - MULTIPLIER * pow(generator, hashed, modulus), exponent, modulus)
    return public, session_key(secret)


def session_digest(account: str, client_seed: bytes, server_seed: bytes, key: bytes) -> bytes:
    """What shows the world server that the client has the logon's key."""
    return sha1(upper(account), bytes(4), client_seed, server_seed, key)


class HeaderCipher:
    """RC4 for one direction, keyed by `CLIENT_HEADERS` or `SERVER_HEADERS` and the session key."""

    def __init__(self, direction: bytes, key: bytes) -> None:
        seed = hmac.digest(direction, key, "sha1")
        box, j = list(range(256)), 0
        for i in range(256):
            j = (j + box[i] + seed[i % len(seed)]) % 256
            box[i], box[j] = box[j], box[i]
        self._box, self._i, self._j = box, 0, 0
        self.apply(bytes(DROPPED_BYTES))

    def apply(self, data: bytes) -> bytes:
        box, out = self._box, bytearray()
        for byte in data:
            i = self._i = (self._i + 1) % 256
            j = self._j = (self._j + box[i]) % 256
            box[i], box[j] = box[j], box[i]
            out.append(byte ^ box[(box[i] + box[j]) % 256])
        return bytes(out)
