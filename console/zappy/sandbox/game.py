"""The rules of the game, in game time and without sockets."""

import heapq
import itertools
import random
from collections.abc import Callable, Sequence
from functools import partial

from console.zappy import protocol, rules
from console.zappy.geometry import HEADINGS, Point, Torus, cone, direction_of, push_side
from console.zappy.rules import FOOD, QUERIES, RESOURCES, RITUAL_PLAYERS, RITUAL_STONES
from console.zappy.sandbox import spectator_lines
from console.zappy.sandbox.board import Birth, Board, Egg, Trantorian

_EGG_LIMIT = 10_000


class Game:
    queue_limit = rules.QUEUE_LIMIT
    stones = RITUAL_STONES
    hunger = True
    respawning = True
    reports_respawns = True

    def __init__(self, torus: Torus, teams: Sequence[str], slots: int, rng: random.Random) -> None:
        self.now = 0.0
        self.rng = rng
        self.board = Board(torus, rng)
        self.players: dict[int, Trantorian] = {}
        self.eggs: dict[str, list[Egg]] = {team: [] for team in teams}
        self.spectators: list[Callable[[str], None]] = []
        self.winner: str | None = None
        self._agenda: list[tuple[float, int, Callable[[], object]]] = []
        self._order, self._player_ids, self._egg_ids = (itertools.count() for _ in range(3))
        self._actions: dict[str, Callable[[Trantorian, str], str]] = {
            "Forward": self.forward,
            "Right": partial(self.turn, 1),
            "Left": partial(self.turn, -1),
            "Look": self.look,
            "Inventory": self.inventory,
            "Broadcast": self.broadcast,
            "Connect_nbr": self.connect_nbr,
            "Fork": self.fork,
            "Eject": self.eject,
            "Take": self.take,
            "Set": self.set_down,
        }
        for team in teams:
            for _ in range(slots):
                self.lay_egg(team, self.board.anywhere())
        self.after(rules.RESPAWN_UNITS, self.respawn)

    @property
    def next_due(self) -> float | None:
        return self._agenda[0][0] if self._agenda else None

    def after(self, units: float, happen: Callable[[], object]) -> None:
        if self.winner is None:
            heapq.heappush(self._agenda, (self.now + units, next(self._order), happen))

    def advance(self, until: float) -> None:
        while self._agenda and self._agenda[0][0] <= until:
            self.now, _, happen = heapq.heappop(self._agenda)
            happen()
        if self.winner is None:
            self.now = max(self.now, until)

    def report(self, *lines: str) -> None:
        for send in self.spectators:
            for line in lines:
                send(line)

    def lay_egg(self, team: str, place: Point, parent: int = -1, birth: Birth | None = None) -> Egg:
        egg = Egg(next(self._egg_ids), team, place, parent, birth)
        self.eggs[team].append(egg)
        self.board.squares[place].eggs.append(egg)
        self.report(spectator_lines.enw(egg))
        return egg

    def join(
        self, team: str, send: Callable[[str], None], hang_up: Callable[[], None]
    ) -> Trantorian | None:
        if not self.eggs.get(team):
            send("ko")
            return None
        arranged = next((egg for egg in self.eggs[team] if egg.birth), None)
        return self.hatch(arranged or self.rng.choice(self.eggs[team]), send, hang_up)

    def hatch(
        self, egg: Egg, send: Callable[[str], None], hang_up: Callable[[], None]
    ) -> Trantorian:
        self._remove_egg(egg)
        team, (facing, level, stock) = egg.team, egg.birth or Birth(self.rng.randrange(4))
        player = Trantorian(
            next(self._player_ids), team, egg.place, facing, send, hang_up, level, list(stock)
        )
        self.players[player.id] = player
        self.board.squares[player.place].players.append(player)
        send(str(len(self.eggs[team])))
        send(f"{self.board.torus.width} {self.board.torus.height}")
        self.report(spectator_lines.pnw(player), spectator_lines.pin(player), f"ebo #{egg.id}")
        self.after(rules.FOOD_UNITS, partial(self.eat, player))
        return player

    def leave(self, player: Trantorian) -> None:
        if player.alive:
            player.alive, player.due = False, None
            del self.players[player.id]
            self.board.squares[player.place].players.remove(player)
            if self.winner is None:
                self.report(f"pdi #{player.id}")

    def submit(self, player: Trantorian, command: str, past_limit: bool = False) -> None:
        if player.alive and (past_limit or len(player.queue) < self.queue_limit):
            player.queue.append(command)
            self._start_next(player)

    def answer_queries(self, player: Trantorian) -> None:
        """Lets a player see for free, which is all that happens while the clock is stopped."""
        while player.alive and not player.frozen and player.queue and player.queue[0] in QUERIES:
            self._finish(player)

    def cost(self, command: str) -> float:
        return rules.COSTS.get(command.partition(" ")[0], 0)

    def perform(self, player: Trantorian, command: str) -> str:
        verb, _, argument = command.partition(" ")
        return "ko" if protocol.mistake_in(command) else self._actions[verb](player, argument)

    def _start_next(self, player: Trantorian) -> None:
        while player.queue and player.due is None and not player.frozen and player.alive:
            command = player.queue[0]
            if command == "Incantation":
                self.begin_ritual(player)
                continue
            if command == "Fork":
                self.report(f"pfk #{player.id}")
            self._finish_after(
                player, 0 if command.startswith("Incantation") else self.cost(command)
            )

    def _finish_after(self, player: Trantorian, units: float) -> None:
        player.due = self.now + units
        self.after(units, partial(self._finish_if_due, player))

    def _finish_if_due(self, player: Trantorian) -> None:
        if player.due == self.now and not player.frozen:
            self._finish(player)

    def _finish(self, player: Trantorian) -> None:
        player.due = None
        player.send(self.perform(player, player.queue.popleft()))
        self._start_next(player)

    def respawn(self) -> None:
        grown = self.board.top_up() if self.respawning else []
        if self.spectators and self.reports_respawns:
            self.report(*(spectator_lines.bct(self.board, place) for place in grown))
        self.after(rules.RESPAWN_UNITS, self.respawn)

    def eat(self, player: Trantorian) -> None:
        if not player.alive:
            return
        if self.hunger:
            player.stock[FOOD] -= 1
        if player.stock[FOOD] > 0 or not self.hunger:
            self.report(spectator_lines.pin(player))
            self.after(rules.FOOD_UNITS, partial(self.eat, player))
        else:
            player.send("dead")
            self.leave(player)
            player.hang_up()

    def forward(self, player: Trantorian, _: str) -> str:
        self.board.move(player, HEADINGS[player.facing])
        self.report(spectator_lines.ppo(player))
        return "ok"

    def turn(self, quarters: int, player: Trantorian, _: str) -> str:
        player.facing = (player.facing + quarters) % 4
        self.report(spectator_lines.ppo(player))
        return "ok"

    def look(self, player: Trantorian, _: str) -> str:
        squares, shift = self.board.squares, self.board.torus.shift
        offsets = cone(player.level, player.facing)
        return f"[{','.join([squares[shift(player.place, at)].words() for at in offsets])} ]"

    def inventory_of(self, player: Trantorian) -> rules.Stock:
        return tuple(player.stock)

    def inventory(self, player: Trantorian, _: str) -> str:
        counts = zip(RESOURCES, self.inventory_of(player), strict=True)
        return f"[ {', '.join([f'{name} {count}' for name, count in counts])} ]"

    def broadcast(self, player: Trantorian, text: str) -> str:
        for listener in self.players.values():
            if listener is not player:
                offset = self.board.torus.offset(listener.place, player.place)
                listener.send(f"message {direction_of(offset, listener.facing)}, {text}")
        self.report(f"pbc #{player.id} {text}")
        return "ok"

    def connect_nbr(self, player: Trantorian, _: str) -> str:
        return str(len(self.eggs[player.team]))

    def fork(self, player: Trantorian, _: str) -> str:
        if len(self.eggs[player.team]) >= _EGG_LIMIT:
            return "ko"
        self.lay_egg(player.team, player.place, player.id)
        return "ok"

    def eggs_in_reach(self, player: Trantorian) -> list[Egg]:
        return self.board.squares[player.place].eggs[:]

    def eject(self, player: Trantorian, _: str) -> str:
        square = self.board.squares[player.place]
        victims = [other for other in square.players if other is not player]
        eggs = self.eggs_in_reach(player)
        for egg in eggs:
            self._remove_egg(egg)
            self.report(f"edi #{egg.id}")
        if not (victims or eggs):
            return "ko"
        self.report(f"pex #{player.id}")
        for victim in victims:
            self.board.move(victim, HEADINGS[player.facing])
            victim.send(f"eject: {push_side(player.facing, victim.facing)}")
            self.report(spectator_lines.ppo(victim))
        return "ok"

    def take(self, player: Trantorian, name: str) -> str:
        resource, square = RESOURCES.index(name), self.board.squares[player.place]
        spared = player.resident and not all(other.resident for other in square.players)
        if not square.stock[resource] or (spared and resource != FOOD):
            return "ko"
        return self._hand_over(player, resource, 1, "pgt")

    def set_down(self, player: Trantorian, name: str) -> str:
        resource = RESOURCES.index(name)
        return self._hand_over(player, resource, -1, "pdr") if player.stock[resource] else "ko"

    def _hand_over(self, player: Trantorian, resource: int, gain: int, word: str) -> str:
        player.stock[resource] += gain
        self.board.add(player.place, resource, -gain)
        if self.spectators:
            tile = spectator_lines.bct(self.board, player.place)
            self.report(f"{word} #{player.id} {resource}", spectator_lines.pin(player), tile)
        return "ok"

    def _remove_egg(self, egg: Egg) -> None:
        self.eggs[egg.team].remove(egg)
        self.board.squares[egg.place].eggs.remove(egg)

    def participants(self, player: Trantorian) -> list[Trantorian]:
        """Who takes part in this player's ritual, itself first."""
        others = [p for p in self.board.squares[player.place].players if p is not player]
        return [player, *(p for p in others if p.level == player.level and not p.frozen)]

    def ritual_holds(self, place: Point, level: int, players: int) -> bool:
        if players < RITUAL_PLAYERS.get(level, players + 1):
            return False
        return not any(rules.lacking(self.stones[level], self.board.squares[place].stock))

    def begin_ritual(self, player: Trantorian) -> None:
        participants = self.participants(player)
        if not self.ritual_holds(player.place, player.level, len(participants)):
            player.queue.popleft()
            player.send("ko")
            return
        # What is left of each one's running command waits for the ritual's end.
        remaining = {p: None if p.due is None else p.due - self.now for p in participants}
        for member in participants:
            member.frozen = True
            member.send("Elevation underway")
        self.report(spectator_lines.pic(participants))
        self.after(
            rules.RITUAL_UNITS, partial(self.end_ritual, player.place, participants, remaining)
        )

    def end_ritual(
        self,
        place: Point,
        participants: list[Trantorian],
        remaining: dict[Trantorian, float | None],
    ) -> None:
        level = participants[0].level
        participants[0].queue.popleft()
        stayed = [member for member in participants if member.alive and member.place == place]
        risen = stayed if self.ritual_holds(place, level, len(stayed)) else []
        self.report(f"pie {place[0]} {place[1]} {int(bool(risen))}")
        for member in risen:
            member.level += 1
            self.report(spectator_lines.plv(member))
        if risen:
            self.use_stones(place, level)
        living = [member for member in participants if member.alive]
        for member in living:
            member.frozen = False
            member.send(f"Current level: {member.level}" if member in risen else "ko")
        for member in living:
            units = remaining[member]
            if units is not None:
                self._finish_after(member, units)
            self._start_next(member)
        for team in dict.fromkeys(member.team for member in risen):
            self._end_if_won(team)

    def use_stones(self, place: Point, level: int) -> None:
        for resource, count in enumerate(self.stones[level]):
            self.board.add(place, resource, -count)
        self.report(spectator_lines.bct(self.board, place))

    def _end_if_won(self, team: str) -> None:
        players = list(self.players.values())
        if sum(p.team == team and p.level == rules.TOP_LEVEL for p in players) >= rules.WINNERS:
            self.winner = team
            self._agenda.clear()
            self.report(f"seg {team}")
            for player in players:
                player.hang_up()
