"""The sandbox's world server, as far as a client that only chats would notice."""

import asyncio
import secrets
import struct
from contextlib import suppress
from functools import partial

from console.playerbots.chat import crypto, packets
from console.playerbots.chat.packets import Opcode, Reader
from console.playerbots.sandbox import characters, logon
from console.playerbots.sandbox.actors import TICK, Bot
from console.playerbots.sandbox.orders import hear
from console.playerbots.sandbox.queries import debug_answer
from console.playerbots.sandbox.soap import CLASS_IDS
from console.playerbots.sandbox.world import World

SESSION_OK, SESSION_FAILED = 0x0C, 0x0D
HUMAN = 1
_ENDED = (OSError, EOFError, ValueError, asyncio.CancelledError)


class Realm:
    """One account's logins. As on the real server, a second one ends the first."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.world_port = 0
        self.keys: list[bytes] = []
        self.visitor: Visitor | None = None

    async def log_on(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(*_ENDED):
            key = await logon.check_password(reader, writer)
            if key:
                self.keys = [*self.keys[-7:], key]
                await logon.list_realms(reader, writer, self.world_port)
        writer.close()

    async def visit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visitor = Visitor(self.world, reader, writer)
        with suppress(*_ENDED):
            if await visitor.prove(self.keys):
                if self.visitor:
                    self.visitor.writer.close()
                self.visitor, self.world.on_speech = visitor, visitor.overhear
                await visitor.serve()
        writer.close()


class Visitor:
    """One game client."""

    def __init__(
        self, world: World, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.writer = writer
        self._world, self._reader = world, reader
        self._ciphers: list[crypto.HeaderCipher] = []

    async def prove(self, keys: list[bytes]) -> bool:
        seed = secrets.token_bytes(4)
        self._send(Opcode.CHALLENGE, struct.pack("<I4s32x", 1, seed))
        session = Reader((await self._receive())[1][8:])
        account, (client_seed, digest) = session.string(), session.unpack("4x4s20x20s")
        for key in keys:
            if digest == crypto.session_digest(account, client_seed, seed, key):
                directions = crypto.CLIENT_HEADERS, crypto.SERVER_HEADERS
                self._ciphers = [crypto.HeaderCipher(each, key) for each in directions]
        result = SESSION_OK if self._ciphers else SESSION_FAILED
        self._send(Opcode.SESSION_RESULT, struct.pack("<B9xB", result, 2))
        return bool(self._ciphers)

    async def serve(self) -> None:
        while True:
            opcode, body = await self._receive()
            if opcode == Opcode.LIST_CHARACTERS:
                self._send(Opcode.CHARACTERS, self._characters())
            elif opcode == Opcode.ENTER_WORLD:
                self._enter(*Reader(body).unpack("Q"))
            elif opcode == Opcode.ASK_NAME:
                self._send(Opcode.NAME, self._name(*Reader(body).unpack("Q")))
            elif opcode == Opcode.SAY:
                self._hear(Reader(body))
            elif opcode == Opcode.INVITE:
                self._invite(Reader(body).string())
            elif opcode == Opcode.PING:
                self._send(Opcode.PONG, body[:4])
            await self.writer.drain()
            await asyncio.sleep(0)

    def overhear(self, bot: Bot, text: str, failed: bool) -> None:
        """A bot tells its master something."""
        if failed:
            self._say(packets.SYSTEM, 0, f"{bot.name}|cfff00000: {text}".encode())
        else:
            self._say(packets.WHISPER, bot.guid, text.encode())

    def _characters(self) -> bytes:
        own = [(characters.MASTER_GUID, characters.MASTER, "mage", 80)]
        own += [(bot.guid, bot.name, bot.bot_class, bot.level) for bot in self._world.alts]
        return bytes([len(own)]) + b"".join(
            struct.pack("<Q", guid)
            + packets.string(name)
            + struct.pack(f"<BB6xB{packets.CHARACTER_TAIL}x", HUMAN, CLASS_IDS[kind], level)
            for guid, name, kind, level in own
        )

    def _enter(self, guid: int) -> None:
        if guid != characters.MASTER_GUID:
            self._send(Opcode.ENTRY_REFUSED, bytes(1))
            return
        home = self._world.home
        self._send(Opcode.IN_WORLD, struct.pack("<Iffff", home.map, home.x, home.y, 0, 0))
        self._send(Opcode.NAME, self._name(guid))
        self._send(Opcode.ASK_TIME, bytes(4))

    def _name(self, guid: int) -> bytes:
        bot = self._world.by_guid.get(str(guid))
        if not bot and guid != characters.MASTER_GUID:
            return packets.packed_guid(guid) + b"\1"
        name, kind = (bot.name, bot.bot_class) if bot else (characters.MASTER, "mage")
        facts = bytes([0, HUMAN, 0, CLASS_IDS[kind], 0])
        return packets.packed_guid(guid) + b"\0" + packets.string(name) + facts

    def _hear(self, packet: Reader) -> None:
        kind, language = packet.unpack("II")
        if kind != packets.WHISPER or not language:
            return
        to, text = packet.string(), packet.string()
        if text.startswith((".", "!")):
            self._say(packets.SYSTEM, 0, self._run(text[1:].split()).encode())
        elif to.casefold() == characters.MASTER.casefold():
            self._say(packets.WHISPERED, characters.MASTER_GUID, text.encode())
        elif not (bot := self._online(to)):
            self._send(Opcode.NO_SUCH_PLAYER, packets.string(to))
        elif len(text.encode()) <= packets.MAX_TEXT:
            hear(self._world, bot, text, partial(self._debug, bot))
            # The world moves only when it is looked at, and this bot may have something to say.
            asyncio.get_running_loop().call_later(1.1 * TICK, self._world.catch_up, bot)

    def _debug(self, bot: Bot, query: str) -> None:
        self._say(packets.WHISPER, bot.guid, debug_answer(self._world, bot, query))

    def _run(self, words: list[str]) -> str:
        match words:
            case ["playerbots", "bot", "list"]:
                alts = (f"{'-+'[b.online]}{b.name} {b.bot_class.title()}" for b in self._world.alts)
                return f"Bot roster: {', '.join(alts)}"
            case ["playerbots", "bot", "add" | "remove" as verb, name]:
                bot = self._world.by_name.get(name.casefold())
                if not bot:
                    return f"Character '{name}' not found"
                return f"{verb}: {name} - {self._world.log_in(bot, verb == 'add')}"
        return f"Command '{' '.join(words)}' does not exist"

    def _invite(self, name: str) -> None:
        bot = self._online(name)
        result = 1 if not bot else 5 if bot.in_party else 0
        self._send(
            Opcode.INVITE_RESULT, bytes(4) + packets.string(name) + struct.pack("<I4x", result)
        )
        if bot and not result:
            asyncio.get_running_loop().call_later(TICK, self._world.join_party, bot)

    def _online(self, name: str) -> Bot | None:
        bot = self._world.by_name.get(name.casefold())
        if bot and bot.online:
            self._world.catch_up(bot)
            return bot
        return None

    def _say(self, kind: int, sender: int, text: bytes) -> None:
        head = struct.pack("<BiQ4x8xI", kind, 0, sender, len(text) + 1)
        self._send(Opcode.CHAT, head + text + bytes(2))

    def _send(self, opcode: Opcode, body: bytes) -> None:
        if not self.writer.is_closing():
            header = struct.pack(">H", len(body) + 2) + struct.pack("<H", opcode)
            self.writer.write((self._ciphers[1].apply(header) if self._ciphers else header) + body)

    async def _receive(self) -> tuple[int, bytes]:
        header = await self._reader.readexactly(6)
        header = self._ciphers[0].apply(header) if self._ciphers else header
        size = int.from_bytes(header[:2], "big") - 4
        return crypto.number(header[2:]), await self._reader.readexactly(size)
