"""Matches what the world server says to what the console whispered.

A bot sends nothing back for a whisper. So each is followed by a name query, which the server
answers in its turn, and whatever came before that answer was caused by the whisper. Queries go as
`debug hp`, several in one whisper, and end with one that the bot refuses: the lines just before
the refusal are their answers, whatever else the bot was saying.
"""

import re
from dataclasses import dataclass, field

from console.playerbots.chat import packets
from console.playerbots.chat.packets import Message, Opcode, Reader, Whisper
from console.playerbots.orders import syntax

LAST_QUERY = "sync"
_LAST_ANSWER = b"invalid command: " + LAST_QUERY.encode()
MAX_HEARD = 200
LOGIN_VERBS = {"login": "add", "logout": "remove"}
_INVITE_RESULTS = {
    1: "bot not found",
    4: "the group is full",
    5: "it is in a group already",
    7: "the console's character does not lead its group",
    8: "it is of the other faction",
}


def queries_text(queries: list[str], prefix: str) -> str:
    return syntax.SEPARATOR.join(f"{prefix}debug {each}" for each in (*queries, LAST_QUERY))


def login_text(action: str, bot: str) -> str:
    return f".playerbots bot {LOGIN_VERBS[action]} {bot}"


@dataclass
class Exchange:
    """One whisper or invitation, and what has come of it."""

    seq: int
    bot: str
    order: str = ""
    gm: bool = False
    """Whether `order` is the console's own `login`, `logout` or `invite`."""
    queries: list[str] = field(default_factory=list)
    heard: list[Message] = field(default_factory=list)
    error: str = ""

    @classmethod
    def begun_by(cls, opcode: int, body: bytes, seq: int) -> "Exchange | None":
        if opcode == Opcode.INVITE:
            return cls(seq, Reader(body).string(), "invite", gm=True)
        if opcode != Opcode.SAY:
            return None
        to, text = Whisper.parse(body)
        login = re.fullmatch(r"\.playerbots bot (add|remove) (\w+)", text)
        if login:
            return cls(seq, login[2], "login" if login[1] == "add" else "logout", gm=True)
        if text.endswith(f"debug {LAST_QUERY}") and syntax.SEPARATOR in text:
            return cls(seq, to, queries=re.findall(r"debug (\w+)", text)[:-1])
        return cls(seq, to, text)

    def hear(self, opcode: int, body: bytes) -> None:
        if opcode == Opcode.NO_SUCH_PLAYER:
            self.error = "bot not found"
        elif opcode == Opcode.WRONG_FACTION:
            self.error = "it is of the other faction, which only a GM may whisper to"
        elif opcode == Opcode.NOTIFICATION:
            self.error = Reader(body).string()
        elif opcode == Opcode.INVITE_RESULT:
            reader = Reader(body)
            reader.take(4), reader.string()
            result = reader.unpack("I")[0]
            if result:
                self.error = _INVITE_RESULTS.get(result, f"the server gave result {result}")
        elif opcode in (Opcode.CHAT, Opcode.GM_CHAT):
            message = Message.parse(opcode, body)
            if message.kind == packets.WHISPERED:
                # The server echoes a whisper only when it went to a person.
                self.error = "not a bot"
            elif message.data or message.kind == packets.WHISPER:
                self.heard = [*self.heard[-MAX_HEARD:], message]

    def take_answers(self) -> list[Message]:
        """Remove the answers to the queries from what was heard. None came if this is empty."""
        count = len(self.queries)
        for end, last in enumerate(self.heard):
            if last.data == _LAST_ANSWER and end >= count:
                answers = self.heard[end - count : end]
                del self.heard[end - count : end + 1]
                return answers if all(each.sender == last.sender for each in answers) else []
        return []
