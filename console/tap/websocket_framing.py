"""Cuts one direction of a tapped WebSocket into messages, which pass as the bytes that came."""

from collections.abc import Callable, Iterator
from functools import partial

from websockets.frames import Close, Opcode
from websockets.frames import Frame as SocketFrame
from websockets.protocol import OPEN, Protocol, Side

from console.tap.framing import Message
from console.wire.frame import Party
from console.wire.lines import describe_size
from console.wire.web import MAX_BODY

_LENGTH_BYTES = {126: 2, 127: 8}


def socket_frame(opcode: Opcode, masked: bool, data: bytes) -> bytes:
    return SocketFrame(opcode, data).serialize(mask=masked)


def _frame_size(start: bytearray) -> int | None:
    """The size of the frame that these bytes begin, once its header says."""
    if len(start) < 2 or len(start) < 2 + (extra := _LENGTH_BYTES.get(start[1] & 0x7F, 0)):
        return None
    length = int.from_bytes(start[2 : 2 + extra]) if extra else start[1] & 0x7F
    return 2 + extra + 4 * bool(start[1] & 0x80) + length


class SocketCutter:
    def __init__(self, party: Party, on_unreadable: Callable[[str], None]) -> None:
        self.close: Close | None = None
        self._masked, self._on_unreadable = party == "client", on_unreadable
        side = Side.SERVER if self._masked else Side.CLIENT
        self._socket = Protocol(side, state=OPEN, max_size=MAX_BODY)
        self._buffer, self._fragments, self._body = bytearray(), bytearray(), bytearray()
        self._opcode = Opcode.TEXT

    def cut(self, data: bytes) -> Iterator[Message]:
        """After `on_unreadable`, or at the stream's end, all that was kept back is given up."""
        self._buffer += data
        problem = ""
        while not problem and not self.close and (size := _frame_size(self._buffer)):
            if size > MAX_BODY:
                problem = f"a frame is over {describe_size(MAX_BODY)}"
            elif size > len(self._buffer):
                break
            else:
                self._socket.receive_data(raw := bytes(self._buffer[:size]))
                # It would answer pings, but the other side does.
                self._socket.data_to_send()
                frames = self._socket.events_received()
                if self._socket.parser_exc:
                    problem = str(self._socket.parser_exc)
                else:
                    del self._buffer[:size]
                    assert isinstance(frames[0], SocketFrame)
                    yield from self._messages(raw, frames[0])
        if problem:
            self._on_unreadable(problem)
        if (problem or self.close or not data) and (rest := bytes(self._fragments + self._buffer)):
            self._fragments, self._buffer = bytearray(), bytearray()
            yield Message(rest)

    def _messages(self, raw: bytes, frame: SocketFrame) -> Iterator[Message]:
        if frame.opcode not in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
            if frame.opcode is Opcode.CLOSE:
                self.close = Close.parse(frame.data)
            yield Message(raw, bytes(frame.data), {"opcode": frame.opcode})
            return
        if frame.opcode is not Opcode.CONT:
            self._opcode = frame.opcode
        self._fragments += raw
        self._body += frame.data
        if frame.fin:
            wire, body = bytes(self._fragments), bytes(self._body)
            self._fragments, self._body = bytearray(), bytearray()
            wrap = partial(socket_frame, self._opcode, self._masked)
            yield Message(wire, body, {"websocket": True}, wrap)
