"""The whole game as a spectator is told it."""

import re
from collections import deque
from typing import NamedTuple

from msgspec import Struct, field

from console.grammar import capitalised
from console.wire.frame import Frame, Mark
from console.zappy import protocol
from console.zappy.autopilot.messages import read_signal
from console.zappy.geometry import Point, Torus
from console.zappy.player.remembered_map import SIDE_LIMIT
from console.zappy.rules import NOTHING, SPECTATOR_TEAM, Stock
from console.zappy.spectator.protocol import (
    SANDBOX_WORD,
    Report,
    mistake_in_query,
    parse_report,
    players_in,
    wrong_value,
)

_LIMIT = 2000
"""The most that are kept of players, of eggs, of rituals and of open queries."""
_TILE_LIMIT = 40_000
_TEAM_LIMIT = 64
_ABOUT_A_PLAYER = ("ppo", "plv", "pin")
_NO_FACING = re.compile(r"^(pnw #?\d+ \d+ \d+) (\d+ \S+)$")


class WatchedPlayer(Struct):
    team: str
    place: Point
    facing: int
    level: int
    stock: Stock = NOTHING
    spoke: float | None = None
    joined: float = 0.0


class Ritual(NamedTuple):
    level: int
    players: tuple[int, ...]
    began: float


class LogEntry(NamedTuple):
    team: str
    text: str


class World(Struct):
    torus: Torus | None = None
    frequency: int | None = None
    teams: list[str] = field(default_factory=list)
    tiles: dict[Point, Stock] = field(default_factory=dict)
    players: dict[int, WatchedPlayer] = field(default_factory=dict)
    eggs: dict[int, Point] = field(default_factory=dict)
    rituals: dict[Point, Ritual] = field(default_factory=dict)
    log: deque[LogEntry] = field(default_factory=lambda: deque(maxlen=50))
    winner: str | None = None
    open: bool = True
    from_check: bool = False
    from_start: bool = False
    """Whether its login was seen, so that every player and egg has been announced to it."""
    greeted: bool = True
    paused: bool = False
    """The sandbox has said that it is paused."""
    gone: deque[int] = field(default_factory=lambda: deque(maxlen=64))
    """The latest players to leave, of whom a late word is no fault."""
    id_prefix: str | None = None
    """`#` or nothing: what the server is thought to want before an id in a query."""
    teams_listed: bool = False
    """Whether `tna` has named the teams."""
    pushes_moves: bool = False
    asked: dict[tuple[str, int | None], int] = field(default_factory=dict)

    def apply(self, frame: Frame) -> Mark | None:
        if frame.kind == "closed":
            self.open = False
        if frame.dir == "tx":
            return self._asked(frame)
        if frame.dir == "note":
            return None
        line, mended = _NO_FACING.subn(r"\1 1 \2", frame.text)
        report = parse_report(line)
        if report is None:
            # Epitech's viewer names itself without waiting for the greeting.
            if not self.greeted and isinstance(protocol.parse(line), protocol.Welcome):
                self.greeted = True
                return None
            return Mark(
                violation="a line that the spectator protocol does not have", party="server"
            )
        if report.word in ("suc", "sbp"):
            return self._refused()
        if report.word == "pnw" and self.id_prefix is None:
            self.id_prefix = "#" if "#" in frame.text[:6] else ""
        about = report.numbers[0] if report.word in _ABOUT_A_PLAYER else None
        answers = self.asked.pop((report.word, about), None)
        self.pushes_moves |= report.word == "ppo" and answers is None
        if wrong := wrong_value(report, self.torus) or self._unknown_id(report):
            return Mark(answers, violation=f"{report.word!r} with {wrong}", party="server")
        flaw = "a 'pnw' without its facing" if mended else self._flaw(report)
        fault = self._learn(report, frame.t) or flaw
        routine = report.word in ("bct", *_ABOUT_A_PLAYER) and not fault
        return Mark(answers, violation=fault, routine=routine, party="server" if fault else None)

    def _flaw(self, report: Report) -> str:
        """What is wrong in a line whose other values are still worth having."""
        if report.word in ("pnw", "ppo") and not report.numbers[3]:
            return f"{report.word!r} with facing 0"
        listed = self.teams_listed and len(self.teams) < _TEAM_LIMIT
        if report.word == "pnw" and listed and report.text[:200] not in self.teams:
            return f"'pnw' with team {report.text[:40]!r}, which no 'tna' lists"
        return ""

    def _unknown_id(self, report: Report) -> str:
        if not self.from_start or max(len(self.players), len(self.eggs)) >= _LIMIT:
            return ""
        for number in players_in(report):
            if number not in self.players and number not in self.gone:
                return f"player #{number}, whom no 'pnw' announced"
        if report.word == "edi" and report.numbers[0] not in self.eggs:
            return f"egg #{report.numbers[0]}, which no 'enw' announced"
        return ""

    def _asked(self, frame: Frame) -> Mark | None:
        if mistake := mistake_in_query(frame.text):
            self.asked["suc", None] = frame.seq
            return Mark(violation=mistake, party="client")
        word, _, argument = frame.text.partition(" ")
        digits = argument.removeprefix("#")[:18]
        about = int(digits) if word in _ABOUT_A_PLAYER and digits.isdecimal() else None
        if word == SANDBOX_WORD:
            return None
        if len(self.asked) >= _LIMIT:
            self.asked.clear()
        self.asked[{"mct": "bct", "sst": "sgt"}.get(word, word), about] = frame.seq
        return Mark(routine=word in ("mct", *_ABOUT_A_PLAYER))

    def _refused(self) -> Mark:
        about_players = [key for key in self.asked if key[1] in self.players]
        if about_players and ("suc", None) not in self.asked:
            # The player exists, so it was the id's syntax that the server did not take.
            self.id_prefix = "" if self.id_prefix else "#"
        answers = min(self.asked.values(), default=None)
        self.asked.clear()
        return Mark(answers, error="the query was refused")

    def _learn(self, report: Report, t: float) -> str:
        numbers, text = report.numbers, report.text[:200]
        match report.word:
            case "msz":
                if not all(0 < side <= SIDE_LIMIT for side in numbers[:2]):
                    return "a nonsense map size"
                self.torus = Torus(*numbers[:2])
            case "bct" if len(self.tiles) < _TILE_LIMIT or numbers[:2] in self.tiles:
                self.tiles[numbers[0], numbers[1]] = numbers[2:9]
            case "tna" if not text.startswith("-"):  # One server lists its own bookkeeping.
                self.teams_listed = True
                self._add_team(text)
            case "sgt" | "sst":
                self.frequency = numbers[0]
                self.asked.pop(("sgt", None), None)
            case "pnw" if text == SPECTATOR_TEAM:
                self.gone.append(numbers[0])
            case "pnw" if len(self.players) < _LIMIT:
                self._add_team(text)
                facing = (numbers[3] - 1) % 4
                self.players[numbers[0]] = WatchedPlayer(
                    text, (numbers[1], numbers[2]), facing, numbers[4], joined=t
                )
            case "pic" if len(self.rituals) < _LIMIT:
                self.rituals[numbers[0], numbers[1]] = Ritual(numbers[2], numbers[3:_LIMIT], t)
            case "pie":
                ritual = self.rituals.pop((numbers[0], numbers[1]), None)
                if ritual and text in ("0", "ko"):
                    self.log.append(LogEntry("", f"A ritual at {numbers[0]},{numbers[1]} failed."))
            case "enw" if len(self.eggs) < _LIMIT:
                self.eggs[numbers[0]] = numbers[2], numbers[3]
            case "ebo" | "edi":
                self.eggs.pop(numbers[0], None)
            case "seg":
                self.winner = text
                self.log.append(LogEntry(text, f"Team {text} wins."))
            case "smg" if text.startswith(f"{SANDBOX_WORD}: "):
                said = text.partition(" ")[2]
                if said.startswith(("paused", "running")):
                    self.paused = said.startswith("paused")
                self.log.append(LogEntry("", f"{capitalised(said)}."))
            case "smg" if LogEntry("", f"Server: {text}") not in self.log:
                self.log.append(LogEntry("", f"Server: {text}"))
            case word if word.startswith("p") and word != "pic" and numbers[0] in self.players:
                self._about_player(report, t)
        return ""

    def _about_player(self, report: Report, t: float) -> None:
        number, *rest = report.numbers
        player, news = self.players[number], ""
        match report.word:
            case "ppo":
                player.place, player.facing = (rest[0], rest[1]), (rest[2] - 1) % 4
            case "pin":
                player.place, player.stock = (rest[0], rest[1]), tuple(rest[2:9])
            case "plv" if player.level != rest[0]:
                player.level = rest[0]
                self._log_rise(number, player)
            case "pbc":
                player.spoke = t
                news = "" if read_signal(report.text) else f"says: {report.text[:200]}"
            case "pex":
                news = "ejects."
            case "pfk":
                news = "lays an egg."
            case "pdi" if self.winner is None:
                del self.players[number]
                self.gone.append(number)
                news = "is gone."
        if news:
            self.log.append(LogEntry(player.team, f"#{number} {news}"))

    def _log_rise(self, number: int, player: WatchedPlayer) -> None:
        """Log a new level. Those who rise together share a line."""
        text = f"Level {player.level}:"
        if self.log and self.log[-1].team == player.team and self.log[-1].text.startswith(text):
            text = self.log.pop().text[:200]
        self.log.append(LogEntry(player.team, f"{text} #{number}"))

    def _add_team(self, team: str) -> None:
        if team not in (*self.teams, SPECTATOR_TEAM) and len(self.teams) < _TEAM_LIMIT:
            self.teams.append(team)
