"""Somebody's server or AI as a child process, of which only the end matters."""

import asyncio
import re
import socket
from collections import deque
from collections.abc import Sequence

from console.platforms import native
from console.wire.address import Address
from console.wire.supervisor import Child, own_command, split_command

AUTOPILOT = "autopilot"
"""Stands for the autopilot wherever an AI's command may."""
_TAIL_BYTES = 4096
_given: deque[Address] = deque(maxlen=100)
_CRASH = re.compile(r"^Traceback \(most recent|panicked at|^Exception in thread|^panic: ", re.M)


class Program(Child):
    """It keeps the last of its error output, and reads the rest only to let it run."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._errors = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._errors = (self._errors + data)[-_TAIL_BYTES:]

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.ended.set()

    @property
    def last_words(self) -> list[str]:
        return [line[:160] for line in self._errors.decode("utf-8", "replace").splitlines() if line]

    @property
    def crashed(self) -> bool:
        """Whether a signal ended it, or it printed a traceback. Any exit status may be meant."""
        return (self.status or 0) < 0 or bool(_CRASH.search("\n".join(self.last_words)))

    def ending(self) -> str:
        """How it ended, or that it has not, with its last line on stderr."""
        how = "is still running" if self.status is None else native.describe_exit(self.status)
        return f"{how} after printing {self.last_words[-1]!r}" if self.last_words else how

    async def stop(self) -> None:
        if self.pid:
            self.terminate()
            await self.ended.wait()


def free_address() -> Address:
    """A loopback port that is free, and not one just given to a server that is still starting."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = Address(*spare.getsockname())
        if address not in _given:
            _given.append(address)
            return address


def ai_command(command: str) -> list[str]:
    if command == AUTOPILOT:
        return own_command("zappy", "auto", "{host}:{port}", "--team={team}")
    return split_command(command)


def filled_in(words: Sequence[str], address: Address, team: str) -> list[str]:
    """An AI's command with `{host}`, `{port}` and `{team}` replaced."""
    values = {"host": address.host, "port": str(address.port), "team": team}
    return [re.sub(r"\{(host|port|team)\}", lambda found: values[found[1]], word) for word in words]
