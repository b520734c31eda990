"""Somebody's server or AI as a child process, of which only the end matters."""

import re
import socket
from collections import deque
from collections.abc import Sequence

from console.processes.child import Child, own_command, split_command
from console.wire.address import Address

AUTOPILOT = "autopilot"
"""Stands for the autopilot wherever an AI's command may."""
_given: deque[Address] = deque(maxlen=100)
_CRASH = re.compile(
    r"^Traceback \(most recent|panicked at|^Exception in thread|^panic: |^Node\.js v\d"
    r"|^Unhandled [Ee]xception|ERROR: AddressSanitizer",
    re.M,
)
_SHELLS_SIGNALS = (132, 134, 136, 139)
"""How a shell script ends whose program died of SIGILL, SIGABRT, SIGFPE or SIGSEGV."""


class Program(Child):
    """A server or an AI under test, which can tell a crash from an exit that was meant."""

    @property
    def crashed(self) -> bool:
        """Whether a signal ended it, or it printed a traceback. An exit status may be meant."""
        signalled = (self.status or 0) < 0 or self.status in _SHELLS_SIGNALS
        return signalled or bool(_CRASH.search("\n".join(self.stderr_tail)))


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
