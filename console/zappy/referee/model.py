"""The referee, which follows every player's lines and says which of them the rules do not allow.

A line about the player alone is judged at once. One that concerns others becomes an `Act`, and
waits until each of them has had a reply to a later command: all that they were told of it has then
been read. So its foul comes with a later frame, the one that completes the proof.
"""

import re
from collections import deque
from collections.abc import Mapping
from typing import Self

from msgspec import Struct, field

from console.wire.frame import Frame
from console.zappy import protocol, rules
from console.zappy.geometry import HEADINGS, Torus, push_side
from console.zappy.player.conversation import Outcome, Request
from console.zappy.player.state import Player
from console.zappy.referee import rulings
from console.zappy.referee.knowledge import EFFORT_LIMIT, Knowledge
from console.zappy.referee.records import OPEN, Act, Body, Change, Foul, Hearing, Pose, Rite
from console.zappy.rules import FOOD, NOTHING, RESOURCES

_BODY_LIMIT = 16
_ACTS_KEPT, _ACTS_KEPT_IN_A_CHECK = 48, 1000
_EFFORT_A_FRAME = 2
_PLAIN_WORD = re.compile(r"[\w.,:;=|+-]{1,200}", re.ASCII)
"""A text that every server passes on as it is."""
_HARMLESS_IF_LOST = ("Look", "Inventory", "Broadcast", "Incantation")
_KO = protocol.Verdict(False)
_TURNS = {"Forward": 0, "Right": 1, "Left": -1}


class Referee(Struct):
    known: Knowledge = field(default_factory=Knowledge)
    tick: int = 0
    last_eject: tuple[str, int] = ("", 0)
    """The link that last sent Eject, and when."""
    fouls: deque[Foul] = field(default_factory=lambda: deque(maxlen=32))
    """The fouls that no frame has yet been marked with."""
    upheld: dict[str, int] = field(default_factory=dict)
    """For each rule, the cases that were seen to hold."""

    @classmethod
    def of_line(cls, torus: Torus, teams: Mapping[str, str]) -> Self:
        """For these links, which are the only players, and stand on one tile facing one way."""
        known = Knowledge(shapes=_shapes(torus), complete=True)
        known.forget_places()
        for link, team in teams.items():
            known.bodies[link] = Body(team, 0, origins=[(n, 0, 0, 0) for n in known.possible])
        return cls(known)

    def follow(self, frame: Frame, player: Player, outcome: Outcome | None) -> None:
        """Take in a frame that its player has just taken in."""
        self.tick += 1
        known, link = self.known, frame.link
        known.effort = min(known.effort + _EFFORT_A_FRAME, EFFORT_LIMIT)
        body = known.bodies.get(link)
        if body is None:
            if player.from_start and frame.dir == "rx" and not outcome:
                self._admit(link, player)
        elif body.gone:
            return
        elif player.over:
            self._leave(link, body, player)
        elif frame.dir == "tx":
            self._sent(frame, player, body)
        elif outcome:
            self._received(link, player, body, outcome)
        elif frame.kind in ("clock", "timeout") or (
            frame.kind == "fault" and frame.meta.get("lasting")
        ):
            self._drop(link)  # The console's sandbox bends the rules, and so does a tap's fault.
        if outcome and known.acts:
            self._judge_settled()

    def _admit(self, link: str, player: Player) -> None:
        known, torus = self.known, player.map.torus
        if not known.bodies:
            known.shapes = _shapes(torus)
            known.forget_places()
        if len(known.bodies) < _BODY_LIMIT and (known.complete or torus == known.shapes[0]):
            known.bodies[link] = Body(player.team, self.tick, heard_to=self.tick)

    def _drop(self, link: str) -> None:
        """Give up on a player, which from now on counts as one that is out of view."""
        known = self.known
        del known.bodies[link]
        known.acts = deque(act for act in known.acts if act.link != link)
        if known.complete or not any(map(known.is_located, known.bodies.values())):
            known.complete = False
            known.forget_places()

    def _leave(self, link: str, body: Body, player: Player) -> None:
        if self.known.complete:
            body.lingers = player.phase == "gone" and player.conversation.depth > 0
            body.left = self.tick
            body.changes.append(Change("leave", body.heard_to, OPEN, body.pose))
        else:
            self._drop(link)

    def _sent(self, frame: Frame, player: Player, body: Body) -> None:
        pending = player.conversation.pending
        if not pending or pending[-1].surplus:  # Nobody can tell which commands are then dropped.
            self._drop(frame.link)
            return
        if len(body.sent) > rules.QUEUE_LIMIT:
            body.sent = {r.seq: body.sent[r.seq] for r in pending if r.seq in body.sent}
        body.sent[frame.seq] = self.tick
        if pending[-1].text == "Eject":
            self.last_eject = frame.link, self.tick

    def _received(self, link: str, player: Player, body: Body, outcome: Outcome) -> None:
        event, request = outcome.event, outcome.request
        if isinstance(event, protocol.Message):
            head = next((r.text for r in player.conversation.pending[:1]), "")
            poses = (body.pose, _moved(body.pose, head)) if head in _TURNS else (body.pose,)
            body.hearings.append(Hearing(self.tick, event.text[:200], event.direction, poses))
            return
        lost = {r.verb for r in outcome.skipped}
        # Of two who cast at once, one is drawn in, and the `ko` for its own cast comes afterwards.
        unclear = body.just_cast and event == _KO and not self.known.complete
        body.just_cast = bool(outcome.ends_ritual and request)
        # A check has one command out at a time, so a stray line does not put it out of step.
        harmless = lost <= set(_HARMLESS_IF_LOST) and (lost or self.known.complete)
        if unclear or (outcome.fault and not harmless):
            self._drop(link)
        elif isinstance(event, protocol.Ejected):
            self._pushed(link, body, event.direction)
        elif isinstance(event, protocol.Underway):
            self._begin(link, body, request)
        elif outcome.ends_ritual:
            self._end(link, body, outcome)
        elif request:
            sent = body.sent.pop(request.seq, body.heard_to)
            if not player.conversation.in_ritual:
                self._close_rite(body)
            if not request.mistake:
                self._answered(link, body, request, event, sent)
            body.heard_to = sent

    def _answered(
        self, link: str, body: Body, request: Request, event: protocol.Event, sent: int
    ) -> None:
        verb, ok = request.verb, event != _KO
        act = Act(link, verb, sent, self.tick, body.pose, body.level, ok, request.argument)
        if verb in _TURNS and ok:
            body.changes.append(Change("move", sent, self.tick, body.pose))
            body.pose = _moved(body.pose, verb)
        elif verb in ("Take", "Set"):
            self._handle(body, act)
        elif isinstance(event, protocol.Inventory):
            self._count(link, body, event.stock)
        elif isinstance(event, protocol.Sight) and body.origins:
            fields = event.whole_rows
            self.known.acts.append(act._replace(tiles=tuple(map(self._tile, fields))))
        elif verb in ("Eject", "Incantation") or (
            verb == "Broadcast" and ok and _PLAIN_WORD.fullmatch(act.argument)
        ):
            self.known.acts.append(act)
        if self.known.complete and request.cost >= rules.STEP_UNITS:
            for other in self.known.bodies.values():
                # A command that was sent after a player left has given the server time to notice.
                if 0 < other.left < sent and not other.lingers:
                    other.changes[-1].last = min(other.changes[-1].last, self.tick)

    def _tile(self, words: list[str]) -> tuple[int, rules.Stock]:
        things = tuple(map(words.count, RESOURCES)) if self.known.complete else NOTHING
        return words.count("player"), things

    def _handle(self, body: Body, act: Act) -> None:
        resource, taking = RESOURCES.index(act.argument), act.kind == "Take"
        if body.stock and not taking:
            held, command = body.stock[resource], f"'Set {act.argument}'"
            if act.ok and not held and resource != FOOD:
                self._foul("set-unowned", f"'ko' for {command}, with none held", "'ok'", act.link)
            elif held and not act.ok and resource != FOOD:
                self._foul("take-stone", f"'ok' for {command}, with {held} held", "'ko'", act.link)
        if act.ok:
            body.stock = body.stock and rules.changed(body.stock, resource, 1 if taking else -1)
            change = Change("take" if taking else "set", act.first, act.last, act.pose, resource)
            body.changes.append(change)
        if self.known.complete:
            self.known.acts.append(act)

    def _count(self, link: str, body: Body, stock: rules.Stock) -> None:
        due, body.stock = body.stock, stock
        if due and due[1:] != stock[1:]:
            expected, seen = (rules.in_words((0, *each[1:])) for each in (due, stock))
            self._foul("take-stone", f"Inventory's stones to be {expected}", seen, link)
        elif due and stock[FOOD] > due[FOOD] + 1:  # Servers differ on the food being eaten.
            self._foul("take-and-set", f"at most {due[FOOD]} food", str(stock[FOOD]), link)

    def _pushed(self, link: str, body: Body, told: int) -> None:
        known, (x, y, facing), first = self.known, body.pose, body.heard_to
        way = next((way for way in range(4) if push_side(way, facing) == told), None)
        pusher = known.bodies.get(self.last_eject[0])
        if known.complete and body.origins and pusher and pusher.origins:
            # A check ejects one at a time, and its players share one frame.
            way, first = pusher.pose[2], max(first, self.last_eject[1])
            due, known.pusher = push_side(way, facing), self.last_eject[0]
            if pusher is body or pusher.pose[:2] != (x, y):
                who = "the pusher" if pusher is body else "a player on another tile"
                self._foul("eject-push", f"no 'eject' for {who}", f"'eject: {told}'", link)
                known.forget_places()
            elif told != due:
                expected = f"'eject: {due}', the side that the push came from"
                self._foul("eject-direction", expected, f"'eject: {told}'", link, known.pusher)
            else:
                self.uphold("eject-direction")
        if way is None:
            self._foul("eject-direction", "'eject: K' with K of 1, 3, 5 or 7", str(told), link)
            self._drop(link)
            return
        body.changes.append(Change("push", first, self.tick, body.pose))
        body.pose, body.pushed = (x + HEADINGS[way][0], y + HEADINGS[way][1], facing), True

    def _begin(self, link: str, body: Body, request: Request | None) -> None:
        cast = bool(request and request.seq in body.sent)
        first = body.sent.pop(request.seq) if request and cast else body.heard_to
        self._close_rite(body)
        body.rites.append(Rite(first, self.tick, body.level, body.pose, cast))
        kind = "Incantation" if cast else "drawn-in"
        self.known.acts.append(Act(link, kind, first, self.tick, body.pose, body.level))

    def _end(self, link: str, body: Body, outcome: Outcome) -> None:
        rose = isinstance(outcome.event, protocol.Level)
        if isinstance(outcome.event, protocol.Level) and outcome.event.level != body.level + 1:
            seen = f"'Current level: {outcome.event.level}' at level {body.level}"
            self._foul("ritual-levels", "a new level, told only to those who rise", seen, link)
            self._drop(link)
            return
        if not body.rites or body.rites[-1].last != OPEN:
            body.rites.append(Rite(body.heard_to, 0, body.level, body.pose, False))
        rite = body.rites[-1]
        rite.rose = rose
        act = Act(link, "ended", rite.first, self.tick, rite.pose, body.level, rose)
        if rite.cast:
            self.known.acts.append(act)
        if rose:
            stayed = body.pose[:2] == rite.pose[:2] or not body.pushed
            command = outcome.request.text if outcome.request else ""
            self.known.acts.append(act._replace(kind="rose", ok=stayed, argument=command))
            body.level += 1
        for each in (body, *(other for other in self.known.bodies.values() if other.gone)):
            self._close_rite(each)

    def _close_rite(self, body: Body) -> None:
        if body.rites and body.rites[-1].last == OPEN:
            body.rites[-1].last = self.tick

    def _judge_settled(self) -> None:
        known = self.known
        kept = _ACTS_KEPT_IN_A_CHECK if known.complete else _ACTS_KEPT
        while known.acts:
            act = known.acts[0]
            if len(known.acts) <= kept and any(
                body.heard_to <= act.last and link != act.link and not body.gone
                for link, body in known.bodies.items()
            ):
                return
            for ruling in rulings.judge(known, known.acts.popleft()):
                if isinstance(ruling, Foul):
                    self.fouls.append(ruling)
                else:
                    self.uphold(ruling)

    def uphold(self, rule: str) -> None:
        self.upheld[rule] = self.upheld.get(rule, 0) + 1

    def _foul(self, rule: str, expected: str, seen: str, *links: str) -> None:
        self.fouls.append(Foul(rule, expected, seen, links, self.tick))


def _shapes(torus: Torus) -> list[Torus]:
    return list(dict.fromkeys([torus, Torus(torus.height, torus.width)]))


def _moved(pose: Pose, verb: str) -> Pose:
    x, y, facing = pose
    if verb == "Forward":
        return x + HEADINGS[facing][0], y + HEADINGS[facing][1], facing
    return x, y, (facing + _TURNS[verb]) % 4
