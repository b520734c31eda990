"""A game client that only whispers. It runs no anti-cheat module, and does not pretend to."""

import asyncio
import secrets
import struct
from contextlib import suppress

from console.errors import LinkError, Timeout, UsageError
from console.playerbots.access import Login, RouteRefused
from console.playerbots.chat import conversation, crypto, packets
from console.playerbots.chat.logon import Realm, handshake, log_on
from console.playerbots.chat.packets import Opcode, Reader, Whisper
from console.wire.address import Address
from console.wire.journal import Journal
from console.wire.link import Link

# The server drops a client that is silent for a minute, or that pings within 27 seconds.
KEEP_ALIVE_SECONDS = 30
# Far below the rate at which the server takes a client for a flood.
WHISPER_SECONDS = 0.05
QUERIES_A_WHISPER = 6
MAX_PACKET = 2**20
SESSION_OK, SESSION_QUEUED = 0x0C, 0x1B


class ChatClient:
    """One character in the world. Its login ends any other on the same account."""

    def __init__(
        self,
        address: Address,
        login: Login,
        character: str,
        timeout: float,
        journal: Journal,
        read_only: bool,
    ) -> None:
        self.character = character
        self.link = Link(journal, "playerbots", "chat")
        self._address, self._login, self._timeout = address, login, timeout
        self._read_only = read_only
        self._ciphers: tuple[crypto.HeaderCipher, crypto.HeaderCipher] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._turn = asyncio.Lock()
        self._synced = asyncio.Event()
        self._next_whisper = 0.0
        self._met_anti_cheat = False

    async def connect(self) -> None:
        """Log in. Raises `RouteRefused` if the server says no, and else `LinkError`."""
        logon = Link(self.link.journal, "playerbots", "logon")
        key, realm = await log_on(logon, self._address, self._login, self._timeout)
        async with handshake(self.link, realm.address, self._timeout) as streams:
            self._reader, self._writer = streams
            await self._open_session(key, realm)
            await self._enter_world()
        self._tasks = [asyncio.create_task(each) for each in (self._listen(), self._keep_alive())]

    def close(self, reason: str = "closed by us", *, failed: bool = False) -> None:
        if self._tasks:
            self._writer.transport.abort()
            self.link.mark_closed(reason, failed=failed)
            self._synced.set()
            for task in self._tasks:
                task.cancel()

    async def ask(self, bot: str, queries: list[str], prefix: str) -> None:
        """Whisper `debug` queries. Their answers are frames, which the model reads."""
        for start in range(0, len(queries), QUERIES_A_WHISPER):
            text = conversation.queries_text(queries[start : start + QUERIES_A_WHISPER], prefix)
            await self._whisper(bot, packets.checked_whisper(text))

    async def order(self, bot: str, text: str) -> None:
        """Whisper an order, and return once the server has dealt with it."""
        self._require_orders_allowed()
        await self._whisper(bot, packets.checked_whisper(text))

    async def command(self, action: str, bot: str) -> None:
        """`login` or `logout` a bot of this account, or `invite` any bot."""
        self._require_orders_allowed()
        if not bot.isalpha():
            raise UsageError(f"{bot!r} is not a character's name, which has only letters")
        if action == "invite":
            await self._exchange(Opcode.INVITE, packets.string(bot) + bytes(4))
        else:
            # To itself, so that a command which the server does not run is heard by nobody else.
            await self._whisper(self.character, conversation.login_text(action, bot))

    def _require_orders_allowed(self) -> None:
        if self._read_only:
            raise UsageError("--read-only forbids all orders")

    async def _whisper(self, to: str, text: str) -> None:
        await self._exchange(Opcode.SAY, Whisper(to, text).encode(self._language))

    async def _exchange(self, opcode: Opcode, body: bytes) -> None:
        async with self._turn:
            await asyncio.sleep(self._next_whisper - self.link.journal.now())
            if self.link.closed:
                raise LinkError(self.link.reason)
            self._next_whisper = self.link.journal.now() + WHISPER_SECONDS
            self._synced.clear()
            self._send(opcode, body)
            self._send(Opcode.ASK_NAME, struct.pack("<Q", packets.SYNC_GUID))
            try:
                await asyncio.wait_for(self._synced.wait(), self._timeout)
            except TimeoutError:
                self.close(f"the world server did not answer in {self._timeout:g} s", failed=True)
                raise Timeout(self.link.reason) from None
            if self.link.closed:
                raise LinkError(self.link.reason)

    async def _open_session(self, key: bytes, realm: Realm) -> None:
        (server_seed,) = Reader(await self._expect(Opcode.CHALLENGE)).unpack("4x4s")
        account, seed = self._login.account, secrets.token_bytes(4)
        head = struct.pack("<II", packets.BUILD, 0) + crypto.upper(account) + b"\0"
        digest = crypto.session_digest(account, seed, server_seed, key)
        self._send(
            Opcode.SESSION, head + struct.pack("<4x4s8xI8x20s4x", seed, realm.number, digest)
        )
        self._ciphers = (
            crypto.HeaderCipher(crypto.CLIENT_HEADERS, key),
            crypto.HeaderCipher(crypto.SERVER_HEADERS, key),
        )
        result = SESSION_QUEUED
        while result == SESSION_QUEUED:
            (result,) = Reader(await self._expect(Opcode.SESSION_RESULT)).unpack("B")
        if result != SESSION_OK:
            raise RouteRefused(f"the world server refused {account}, with code {result:#x}")

    async def _enter_world(self) -> None:
        self._send(Opcode.LIST_CHARACTERS)
        listed = packets.account_characters(await self._expect(Opcode.CHARACTERS))
        for character, race in listed:
            if character.name.casefold() == self.character.casefold():
                self.character = character.name
                self._language = (
                    packets.COMMON if race in packets.ALLIANCE_RACES else packets.ORCISH
                )
                self._send(Opcode.ENTER_WORLD, struct.pack("<Q", character.guid))
                await self._expect(Opcode.IN_WORLD)
                return
        names = ", ".join(character.name for character, _ in listed) or "none: make one in the game"
        raise RouteRefused(
            f"the account {self._login.account} has no character {self.character}; it has {names}"
        )

    async def _expect(self, wanted: Opcode) -> bytes:
        while True:
            opcode, body = await self._receive()
            if opcode == wanted:
                return body
            if opcode == Opcode.ENTRY_REFUSED:
                raise RouteRefused(f"the world server would not let {self.character} in")

    async def _receive(self) -> tuple[int, bytes]:
        """The next packet. Those that the console does not read, which are most, are no frames."""
        header = await self._read_header(4)
        if header[0] & 0x80:
            header = bytes([header[0] & 0x7F]) + header[1:] + await self._read_header(1)
        size, opcode = int.from_bytes(header[:-2], "big") - 2, crypto.number(header[-2:])
        if not 0 <= size <= MAX_PACKET:
            raise ValueError("it sent a packet of an impossible size")
        body = await self._reader.readexactly(size)
        if opcode in packets.OPCODES:
            self.link.record("rx", b"" if opcode in packets.WITHHELD else body, opcode=opcode)
            self._respond(opcode, body)
        # A read does not yield while data is waiting.
        await asyncio.sleep(0)
        return opcode, body

    async def _read_header(self, count: int) -> bytes:
        data = await self._reader.readexactly(count)
        return self._ciphers[1].apply(data) if self._ciphers else data

    def _send(self, opcode: Opcode, body: bytes = b"") -> None:
        header = struct.pack(">H", len(body) + 4) + struct.pack("<I", opcode)
        self._writer.write((self._ciphers[0].apply(header) if self._ciphers else header) + body)
        self.link.record("tx", b"" if opcode in packets.WITHHELD else body, opcode=int(opcode))

    def _respond(self, opcode: int, body: bytes) -> None:
        clock = struct.pack("<I", int(self.link.journal.now() * 1000) % 2**32)
        if packets.is_sync(opcode, body):
            self._synced.set()
        elif opcode == Opcode.ASK_TIME:
            self._send(Opcode.TIME, Reader(body).take(4) + clock)
        elif opcode == Opcode.NEW_MAP:
            self._send(Opcode.NEW_MAP_DONE)
        elif opcode == Opcode.TELEPORT:
            # A packed GUID is a mask and a byte for each of its set bits; a counter follows.
            size = 1 + Reader(body).take(1)[0].bit_count() + 4
            self._send(Opcode.TELEPORT, Reader(body).take(size) + clock)
        elif opcode == Opcode.ANTI_CHEAT:
            self._met_anti_cheat = True

    async def _listen(self) -> None:
        why = "as it does when the account logs in elsewhere"
        try:
            with suppress(OSError, EOFError):
                while True:
                    await self._receive()
            if self._met_anti_cheat:
                why = "perhaps because the console does not answer its anti-cheat module, Warden"
        except ValueError as error:
            why = f"after {error}"
        finally:
            self.close(f"the world server dropped {self.character}, {why}", failed=True)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            self._send(Opcode.KEEP_ALIVE)
            self._send(Opcode.PING, bytes(8))
