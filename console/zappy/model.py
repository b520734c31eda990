"""Every Zappy link's state, from frames alone."""

from typing import NamedTuple

from msgspec import Struct, field

from console.wire.frame import Frame, Mark
from console.zappy.player.conversation import Outcome
from console.zappy.player.state import Player
from console.zappy.postmortem.model import PostMortem
from console.zappy.referee.model import Referee
from console.zappy.rules import SPECTATOR_TEAM
from console.zappy.spectator.model import World
from console.zappy.spectator.protocol import SANDBOX_WORD, parse_report

_LINK_LIMIT = 256
_ENDED_KEPT = 12
_RULE_LIMIT = 100
_ARRANGED = f"smg {SANDBOX_WORD}: ".encode()
"""Starts the news that a sandbox was arranged by hand, after which no rule need hold."""


class Finding(NamedTuple):
    """The verdict on one rule of a check."""

    rule: str
    result: str
    detail: str
    exchange: tuple[str, ...] = ()
    cause: str = ""
    """The failed rule that kept this one from being judged."""


class CheckRun(Struct):
    total: int
    findings: list[Finding] = field(default_factory=list)
    running: bool = True


class Model(Struct):
    players: dict[str, Player] = field(default_factory=dict)
    """By link. A link counts as a player until it proves to be a spectator."""
    worlds: dict[str, World] = field(default_factory=dict)
    check_run: CheckRun | None = None
    post_mortem: PostMortem = field(default_factory=PostMortem)
    referee: Referee = field(default_factory=Referee)
    refereed_server: str = ""
    """The referee follows the players of one server at a time."""

    @property
    def shown_players(self) -> dict[str, Player]:
        return {
            link: player
            for link, player in self.players.items()
            if not player.from_check and (player.alive or player.clock.t is not None)
        }

    @property
    def world(self) -> World | None:
        return next(
            (world for world in reversed(self.worlds.values()) if not world.from_check), None
        )

    def apply(self, frame: Frame) -> Mark | None:
        if world := self.worlds.get(frame.link):
            if self.post_mortem.records and world is self.world:
                self.post_mortem.observe_world(frame, world)
            if frame.data.startswith(_ARRANGED):
                self.referee = Referee()
            return world.apply(frame)
        if frame.kind.startswith("check"):
            return self._checked(frame)
        if frame.kind == "new-game":
            self.players.clear()
            self.worlds.clear()
            self.referee = Referee()
            for record in self.post_mortem.records.values():
                record.ending = record.ending or "disconnected"
            return None
        player = self.players.get(frame.link)
        if player is None:
            if frame.dir == "note" and frame.kind not in ("connected", "joined"):
                return None
            player = self.players[frame.link] = Player()
            self._forget_oldest()
        if self._is_spectator(player, frame):
            del self.players[frame.link]
            named = frame.dir == "tx" and frame.text.strip() == SPECTATOR_TEAM
            world = World(from_check=player.from_check, from_start=named)
            world.greeted = player.phase == "naming"
            self.worlds[frame.link] = world
            return world.apply(frame) if frame.dir == "rx" else None
        mark, outcome = player.apply(frame)
        if not player.from_check:
            self.post_mortem.observe(frame, outcome, self.players, self.world)
            return self._refereed(frame, player, outcome, mark)
        return mark

    def _refereed(
        self, frame: Frame, player: Player, outcome: Outcome | None, mark: Mark | None
    ) -> Mark | None:
        referee = self.referee
        if not referee.known.bodies:
            self.refereed_server = player.server
        if player.server == self.refereed_server:
            referee.follow(frame, player, outcome)
        if not referee.fouls or frame.dir != "rx":
            return mark
        foul = referee.fouls.popleft()
        if mark and mark.violation and foul.tick == referee.tick:
            return mark  # The player has named this fault itself.
        text = str(foul) if foul.tick == referee.tick else f"earlier, on {foul.links[0]}: {foul}"
        self.players.get(foul.links[0], player).note_fault(str(foul))
        return Mark(mark.answers if mark else None, violation=text, party="server")

    @staticmethod
    def _is_spectator(player: Player, frame: Frame) -> bool:
        if player.phase not in ("greeting", "naming") or frame.dir == "note":
            return False
        if frame.dir == "tx":
            return frame.text.strip() in (SPECTATOR_TEAM, "mct", "msz") or frame.text[3:5] == " #"
        return parse_report(frame.text) is not None

    def _forget_oldest(self) -> None:
        shown = self.shown_players
        ended = [link for link, player in self.players.items() if player.over]
        # Those who never played go first, so that refused logins push nobody out.
        ended.sort(key=lambda link: link in shown)
        for link in ended[:-_ENDED_KEPT]:
            del self.players[link]
        closed = [link for link, world in self.worlds.items() if not world.open]
        closed.sort(key=lambda link: not self.worlds[link].from_check)
        for link in closed[:-1]:
            del self.worlds[link]
        for links in (self.players, self.worlds):
            if len(links) > _LINK_LIMIT:
                del links[next(iter(links))]

    def _checked(self, frame: Frame) -> Mark | None:
        facts = frame.meta
        if frame.kind == "check-began":
            self.check_run = CheckRun(int(facts["total"]))
        elif self.check_run and frame.kind == "check-ended":
            self.check_run.running = False
        elif (
            self.check_run and frame.kind == "check" and len(self.check_run.findings) < _RULE_LIMIT
        ):
            exchange = tuple(map(str, facts["exchange"]))
            finding = Finding(str(facts["rule"]), str(facts["result"]), frame.text, exchange)
            self.check_run.findings.append(finding)
            if finding.result == "fail":
                return Mark(violation=finding.rule, party="server")
        return None
