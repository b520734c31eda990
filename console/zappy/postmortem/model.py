"""Follows all links at once, since one player's failure is often another's doing."""

from collections import deque
from collections.abc import Mapping
from functools import cmp_to_key
from typing import Literal, NamedTuple

from msgspec import Struct, field

from console.wire.frame import Frame
from console.zappy import protocol
from console.zappy.player.conversation import Outcome
from console.zappy.player.state import Player
from console.zappy.postmortem import causes
from console.zappy.postmortem.causes import Action, Cause, Ritual, Truth
from console.zappy.postmortem.record import Record
from console.zappy.rules import FOOD, FOOD_UNITS, NOTHING, RESOURCES, RITUAL_PLAYERS
from console.zappy.spectator.model import WatchedPlayer, World
from console.zappy.spectator.protocol import parse_report

_RECORD_LIMIT = 200
_JOIN_SECONDS = 0.25
"""Within this of each other, a handshake and a `pnw` are of one player."""
_TOGETHER_SECONDS = 0.05


class Incident(NamedTuple):
    event: Literal["death", "ritual-failed"]
    link: str
    t: float
    cause: str
    detail: str
    by: str
    """The other link, where one is to blame."""
    seq: int


class PostMortem(Struct):
    records: dict[str, Record] = field(default_factory=dict)
    incidents: deque[Incident] = field(default_factory=lambda: deque(maxlen=500))
    count: int = 0
    """Incidents so far, including those no longer kept."""
    actions: deque[Action] = field(default_factory=lambda: deque(maxlen=1000))
    rituals: deque[Ritual] = field(default_factory=lambda: deque(maxlen=64))
    identified_at: float = 0.0

    def watched(self, link: str, world: World | None) -> WatchedPlayer | None:
        """A link's player as the spectator has it."""
        record = self.records.get(link)
        if not (world and world.open and record) or record.number is None:
            return None
        return world.players.get(record.number)

    def observe(
        self,
        frame: Frame,
        outcome: Outcome | None,
        players: Mapping[str, Player],
        world: World | None,
    ) -> None:
        """Take in a frame that its player has just taken in."""
        link, player = frame.link, players[frame.link]
        record = self.records.get(link)
        if not record:
            if not player.alive:
                return
            record = self.records[link] = Record(player.team, frame.t, frame.t, player.slots or 0)
            if len(self.records) > _RECORD_LIMIT:
                ended = (name for name, each in self.records.items() if each.ending)
                del self.records[next(ended, next(iter(self.records)))]
        if record.ending:
            return
        if frame.kind == "fault" and frame.meta.get("lasting"):
            record.fault = frame.text
        record.update(player, frame.t, frame.dir == "tx", outcome)
        if world and record.number is None and frame.t - self.identified_at > _TOGETHER_SECONDS:
            self._identify(world, frame.t)
        if world and world.frequency:
            record.unit = record.unit or 1 / world.frequency
        if frame.dir != "tx":
            true = self.watched(link, world)
            record.count_food(
                frame.t, true.stock[FOOD] if true and any(true.stock) else player.food(frame.t)
            )
        if player.over:
            self._ended(frame, player, record, world)
        elif outcome:
            self._answered(frame, outcome, players, world)

    def observe_world(self, frame: Frame, world: World) -> None:
        """Take in a spectator's frame, before its world does."""
        if frame.t - self.identified_at > _JOIN_SECONDS:
            self._identify(world, frame.t)
        if frame.dir != "rx" or not frame.data.startswith((b"pgt", b"pdr", b"pex", b"ppo")):
            return
        report = parse_report(frame.text)
        if not report:
            return
        number = report.numbers[0]
        doer = world.players.get(number)
        if not doer:
            return
        link = next((n for n, r in self.records.items() if r.number == number and not r.ending), "")
        if link:
            self.records[link].reported = frame.t
        if report.word == "ppo":
            if (
                link
                and report.numbers[1:3] != doer.place
                and world.tiles.get(doer.place, NOTHING)[FOOD]
            ):
                self.records[link].food_walked_on.append(frame.t)
        elif report.word == "pex" or (
            report.word == "pgt" and 0 < report.numbers[1] < len(RESOURCES)
        ):
            what = "eject" if report.word == "pex" else RESOURCES[report.numbers[1]]
            self.actions.append(Action(frame.t, link or f"#{number}", what, place=doer.place))

    def _identify(self, world: World, t: float) -> None:
        """Pairs links with ids. Neither side names the other, but both join in one order."""
        self.identified_at = t
        living = [record for record in self.records.values() if not record.ending]
        taken = {record.number for record in living}
        for team in {record.team for record in living if record.number is None}:
            records = [r for r in living if r.team == team and r.number is None]
            ids = sorted(n for n, p in world.players.items() if p.team == team and n not in taken)
            latest = [*(r.hatched for r in records), *(world.players[n].joined for n in ids)]
            if t - max(latest) < _JOIN_SECONDS:
                continue
            # Replies on different sockets may pass each other; the count of slots keeps the order.
            records.sort(key=cmp_to_key(_join_order))
            all_tapped = len(ids) == len(records)
            for record in records:
                near = (
                    n for n in ids if abs(world.players[n].joined - record.hatched) < _JOIN_SECONDS
                )
                record.number = ids[0] if all_tapped else next(near, None)
                if record.number is not None:
                    ids.remove(record.number)

    def _ended(self, frame: Frame, player: Player, record: Record, world: World | None) -> None:
        # One server hangs up on the starved without a word, and one says `dead` to the winners.
        hungry = (
            frame.meta.get("failed") and player.clock.unit and player.life(frame.t) < FOOD_UNITS / 4
        )
        won = player.level not in RITUAL_PLAYERS or (world and world.winner is not None)
        starved = (player.phase == "dead" or hungry) and not (
            won and player.life(frame.t) > FOOD_UNITS
        )
        record.ending = "starved" if starved else "disconnected"
        self.actions.append(Action(frame.t, frame.link, "died" if starved else "gone"))
        if starved:
            record.count_food(frame.t, 0)
            food = (
                sum(stock[FOOD] for stock in world.tiles.values())
                if world and world.tiles
                else None
            )
            self._add("death", frame, frame.link, causes.of_death(player, record, food))

    def _answered(
        self, frame: Frame, outcome: Outcome, players: Mapping[str, Player], world: World | None
    ) -> None:
        link, player, request = frame.link, players[frame.link], outcome.request
        match outcome.event:
            case protocol.Underway():
                self._begin(frame, player, bool(request), world)
            case protocol.Ejected():
                self.actions.append(Action(frame.t, link, "pushed"))
            case protocol.Verdict(ok=True) if request:
                what = {"Eject": "eject", "Forward": "moved", "Take": request.argument}.get(
                    request.verb
                )
                if what and what != "food" and (what != "moved" or self._ritual_of(link)):
                    self.actions.append(Action(frame.t, link, what, player.map.here.others))
            case protocol.Verdict(ok=False) if outcome.ends_ritual:
                self._failed(frame, players, world)
            case protocol.Verdict(ok=False) if request and request.text == "Incantation":
                self._add("ritual-failed", frame, link, self._lack(link, players, world))

    def _begin(self, frame: Frame, player: Player, casts: bool, world: World | None) -> None:
        true = self.watched(frame.link, world)
        place = true.place if true else None
        for ritual in reversed(self.rituals):
            together = frame.t - ritual.began < _TOGETHER_SECONDS and ritual.level == player.level
            here = ritual.place == place or None in (ritual.place, place)
            if together and here and not (casts and ritual.caster):
                break
        else:
            ritual = Ritual(player.level, frame.t, [])
            self.rituals.append(ritual)
        ritual.members.append(frame.link)
        ritual.place = ritual.place or place
        if casts:
            ritual.caster = frame.link

    def _ritual_of(self, link: str) -> Ritual | None:
        ritual = next((each for each in reversed(self.rituals) if link in each.members), None)
        return ritual if ritual and not ritual.explained else None

    def _failed(self, frame: Frame, players: Mapping[str, Player], world: World | None) -> None:
        """One incident a ritual: its caster's, or if that is gone, the first survivor's."""
        link, ritual = frame.link, self._ritual_of(frame.link)
        caster = players.get(ritual.caster) if ritual else None
        if (
            not ritual
            or ritual.level not in RITUAL_PLAYERS
            or (caster and caster.alive and link != ritual.caster)
        ):
            return
        ritual.explained = True
        since = [action for action in self.actions if action.t >= ritual.began]
        cause = causes.of_interruption(ritual, self.records[link], since)
        self._add("ritual-failed", frame, link, cause or self._lack(link, players, world))

    def _lack(self, link: str, players: Mapping[str, Player], world: World | None) -> Cause:
        player, truth = players[link], None
        true = None if self.records[link].spectator_lags else self.watched(link, world)
        if world and true and true.place in world.tiles:
            peers = sum(
                (p.place, p.level) == (true.place, true.level) for p in world.players.values()
            )
            truth = Truth(world.tiles[true.place], peers)
        same_level = sum(each.alive and each.level == player.level for each in players.values())
        return causes.of_refusal(player, truth, same_level)

    def _add(
        self, event: Literal["death", "ritual-failed"], frame: Frame, link: str, cause: Cause
    ) -> None:
        involved = (self.records[name] for name in (link, cause.by) if name in self.records)
        if fault := next((record.fault for record in involved if record.fault), ""):
            cause = Cause("injected", f"The tap had {fault}. After that: {cause.detail}")
        by = cause.by if cause.by in self.records and cause.by != link else ""
        self.incidents.append(
            Incident(event, link, frame.t, cause.word, cause.detail, by, frame.seq)
        )
        self.count += 1


def _join_order(one: Record, other: Record) -> int:
    gap = one.hatched - other.hatched
    by_slots = other.slots - one.slots if abs(gap) < _TOGETHER_SECONDS else 0
    return by_slots or (1 if gap > 0 else -1)
