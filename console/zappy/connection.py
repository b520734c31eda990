"""What players and spectators share: opening a connection, and waiting for its next stage."""

from collections.abc import Callable, Sequence

from console.errors import LinkError, Timeout, UsageError
from console.wire.address import Address, parse_address
from console.wire.frame import Frame
from console.wire.journal import Journal
from console.wire.tcp import LineLink
from console.wire.waiter import Waiter
from console.zappy import french, protocol
from console.zappy.options import DEFAULT_PORT
from console.zappy.rules import SPECTATOR_TEAM

LINE_LIMIT = 2**18


def check_team(team: str) -> None:
    if not team.strip():
        raise UsageError("The team needs a name.")
    if team == SPECTATOR_TEAM:
        raise UsageError(f"{SPECTATOR_TEAM} is the spectators' name, not a team.")
    protocol.encode(team)


def refusal(team: str, said: str, teams: Sequence[str] = ()) -> str:
    """Why a login failed. `said` is the server's answer, and `teams` what GRAPHIC lists."""
    answer = f"said {said[:80]!r}" if said else "closed the connection in the handshake"
    why = f"team {team!r} is unknown or has no free slot: the server {answer}"
    return why + listed_teams(teams)


def listed_teams(teams: Sequence[str]) -> str:
    return f"; its teams are {', '.join(teams)}" if teams else ""


def silence_at_login(team: str, seconds: float) -> str:
    return f"the server hangs at login: no answer to the team's name {team!r} in {seconds:g} s"


class ZappyLink(LineLink):
    acknowledges_at_once = True

    def send_piece(self, piece: bytes) -> None:
        """Send the start of a line, which only a check of the server has reason to send."""
        if self._writer and not self.closed:
            self._writer.write(piece)
            self.record("tx", piece, eol=False)


class ZappyConnection:
    """A link whose frames go to `on_frame`, and can be waited for."""

    link_class = ZappyLink

    def __init__(
        self, address: str | Address, label: str, timeout: float, journal: Journal | None
    ) -> None:
        self.address = parse_address(str(address), DEFAULT_PORT)
        self.timeout = timeout
        self.link = self.link_class(journal or Journal(2**16), "zappy", label, self._on_frame)
        self._first_line: str | None = None
        self._french = False
        self._waiter = Waiter()

    def on_frame(self, frame: Frame) -> None:
        raise NotImplementedError

    async def until(self, reached: Callable[[], object], seconds: float | None = None) -> bool:
        """Wait until `reached()` is true. Returns False if `seconds` pass or the link closes."""
        await self._waiter.until(lambda: reached() or self.link.closed, seconds)
        return bool(reached())

    async def greet(self, name: str, **facts: object) -> None:
        """Connect, wait for the greeting and answer it with `name`, or raise `LinkError`.

        `facts` go in the link's `connected` note. `connect` calls this.
        """
        await self.link.connect(self.address, self.timeout, max_line=LINE_LIMIT, **facts)
        if not await self.until(lambda: self._first_line is not None, self.timeout):
            if self.link.closed:
                raise LinkError(f"{self.link.reason} without a WELCOME")
            raise Timeout(f"{self.address} sent no WELCOME in {self.timeout:g} s; is it Zappy?")
        greeting = protocol.parse(self._first_line or "")
        if not isinstance(greeting, protocol.Welcome):
            said = (self._first_line or "")[:40]
            raise LinkError(f"{self.address} is not a Zappy server: it greeted with {said!r}")
        self._french = greeting.french
        self.link.send(protocol.encode(name))

    def close(self) -> None:
        """Close the link at once. Whatever still waits for a reply gets a `LinkError`."""
        self.link.close()

    def _in_its_language(self, command: str) -> str:
        return french.command_in_french(command) if self._french else command

    def _on_frame(self, frame: Frame) -> None:
        if self._first_line is None and frame.dir == "rx" and frame.meta.get("eol", True):
            self._first_line = frame.text
        self.on_frame(frame)
        self._waiter.notify()
