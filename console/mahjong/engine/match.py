"""A whole game on jansou, paused wherever the API waits for a seat.

The engine asks only the seats that can claim a discard, and runs on by itself when none can. The
API waits for all three. So a discard freezes what the match shows, and holds back what follows,
until the three answers are in.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from jansou.core.tiles import Tile as EngineTile
from jansou.core.tiles import Wind, full_tile_set
from jansou.game import actions, events, flow, progression
from jansou.game.wall import Wall

from console.mahjong.engine import to_api
from console.mahjong.engine.scoring import ENGINE_TILES, engine_rules
from console.mahjong.game import mjai
from console.mahjong.game.moves import SKIP
from console.mahjong.game.table import SEATS, STICK
from console.mahjong.game.tiles import WINDS, Tile
from console.mahjong.protocol import Move, State

Emit = Callable[[str, dict[str, Any]], None]


class Match:
    """One game. `options` holds each seat's legal moves, and `state` is what the API shows.

    `walls` arranges the first hands: four kan tiles, five pairs of dora and ura indicators, the
    deal (three rounds of four tiles, then one each) and the draws. `start` sets the first hand's
    round and scores.
    """

    def __init__(
        self,
        names: Sequence[str],
        rounds: int,
        rng: random.Random,
        emit: Emit,
        walls: Iterable[Sequence[Tile]] = (),
        start: mjai.StartKyoku | None = None,
    ) -> None:
        self.over = False
        self._frozen: State | None = None
        self.options: dict[int, dict[Move, actions.Action]] = {}
        self._names, self._rounds, self._rng, self._emit = names, rounds, rng, emit
        self._walls = iter(walls)
        self._rules = replace(engine_rules(len(names)), game_length=Wind((rounds - 1) // 4))
        if start:
            position = flow.Position(
                start.oya, Wind(WINDS.index(start.bakaze)), start.kyoku, start.honba
            )
            self._deal(position, list(start.scores), start.kyotaku * STICK, first=True)
        else:
            scores = [self._rules.starting_points] * len(names)
            self._deal(progression.starting_position(), scores, 0, first=True)

    @property
    def state(self) -> State:
        return self._frozen or to_api.state(self._game, self._names, self._rounds)

    def play(self, seat: int, move: Move) -> None:
        """`move` must be one of the seat's `options`."""
        action = self.options.pop(seat)[move]
        if not self._frozen:
            if isinstance(action, actions.AddedKan):
                self._add_to_pon(seat, action.tile)
            elif isinstance(action, actions.Nuki):
                self._set_north_aside(seat)
            self._send(action)
        else:
            self._answers[seat] = action
            self._frozen = to_api.waiting_for(self._frozen, self.options)
            if move == SKIP:
                self._emit("skip", {"player_index": seat})
        if self._frozen and not self.options:
            self._close_claims()
        self._go_on()

    def redeal(self, dealer: int, round_number: int) -> None:
        state = self.state
        wind, number = divmod(round_number - 1, 4)
        position = flow.Position(dealer, Wind(wind), number + 1, state.honba)
        self._deal(position, [each.score for each in state.players], state.riichi_sticks * STICK)

    def end(self, reason: str = "") -> None:
        """Sticks that are still on the table go to the leader."""
        state = self.state
        scores = [player.score for player in state.players]
        scores = progression.settle_deposits(scores, state.riichi_sticks * STICK, self._rules)
        self.over, self.options, self._frozen = True, {}, to_api.settled(state, scores)
        self._emit("end_game", {"scores": scores} | ({"reason": reason} if reason else {}))

    def _deal(
        self, position: flow.Position, scores: list[int], pool: int, first: bool = False
    ) -> None:
        tiles = full_tile_set(len(self._names))
        self._rng.shuffle(tiles)
        wall = Wall(tuple([ENGINE_TILES[tile] for tile in next(self._walls, ())] or tiles))
        self._position = position
        self._game = flow.new_deal(self._rules, wall, position, scores, pool)
        self._frozen = None
        self._answers: dict[int, actions.Action] = {}
        self._held: list[events.Event] = []
        self._steps = flow.deal_steps(self._game, self._on_game_event)
        self._point: flow.DecisionPoint | flow.DealOutcome = next(self._steps)
        self._held.clear()
        self.options = {}
        self._go_on()
        state = self.state
        if first:
            self._emit("start_game", {"state": state})
        self._emit(
            "start_kyoku", {"dealer": state.dealer, "round": state.round_number, "state": state}
        )

    def _send(self, action: actions.Action) -> None:
        try:
            self._point = self._steps.send(action)
        except StopIteration as stop:
            self._point = stop.value

    def _on_game_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Discard):
            self._held.append(event)
            return
        self._release()
        game, seat, tile = self._game, event.seat, event.tile
        final = game.wall.live_draws_remaining == 0
        claims = {o: actions.discard_reactions(game, o, final=final) for o in self._others(seat)}
        self._open_claims(to_api.after_discard(self.state, event), seat, tile, claims)
        assert self._frozen
        self._emit("discard", {"player_index": seat, "tile": to_api.tile(tile)})
        self._emit_claims()
        if event.riichi:
            score, sticks = self._frozen.players[seat].score, self._frozen.riichi_sticks
            self._emit("riichi", {"player_index": seat, "score": score, "riichi_sticks": sticks})

    def _add_to_pon(self, seat: int, tile: EngineTile) -> None:
        """An added kan is shown at once, and then waits for any seat that can rob it."""
        state, meld = to_api.after_added_kan(self.state, seat, tile)
        self._emit("meld", {"player_index": seat, "meld": meld})
        robs = {
            other: actions.robbed_kan_reactions(self._game, other, tile, added_kan=True)
            for other in self._others(seat)
        }
        self._offer_to_rob(state, seat, tile, robs)

    def _set_north_aside(self, seat: int) -> None:
        north = ENGINE_TILES["N"]
        self._emit("nukidora", {"player_index": seat})
        robs = {o: actions.north_reactions(self._game, o, north) for o in self._others(seat)}
        self._offer_to_rob(to_api.after_north(self.state, seat), seat, north, robs)

    def _others(self, seat: int) -> list[int]:
        return [other for other in range(len(self._names)) if other != seat]

    def _offer_to_rob(
        self, state: State, seat: int, tile: EngineTile, robs: dict[int, list[actions.Action]]
    ) -> None:
        if any(robs.values()):
            self._open_claims(state, seat, tile, robs)
            self._emit_claims()

    def _open_claims(
        self, state: State, seat: int, tile: EngineTile, claims: dict[int, list[actions.Action]]
    ) -> None:
        for other, choices in claims.items():
            player = self._game.players[other]
            self.options[other] = to_api.moves(player, tile, choices or [actions.Pass()])
            # jansou forgets that letting a winning tile go is furiten even with no yaku on it.
            if actions.Ron() not in choices and tile.kind in actions.current_waits(
                self._game, other
            ):
                player.temporary_furiten = True
        self._frozen = to_api.waiting_for(to_api.offering(state, seat, tile), self.options)

    def _emit_claims(self) -> None:
        self._emit("claims", {"claims": self.allowed()})

    def allowed(self) -> tuple[tuple[str, ...], ...]:
        return tuple(
            tuple(sorted({move.action for move in self.options.get(seat, ())})) for seat in SEATS
        )

    def _close_claims(self) -> None:
        answers, self._answers, self._frozen = self._answers, {}, None
        while (
            isinstance(self._point, flow.DecisionPoint)
            and self._point.kind is not flow.DecisionKind.SELF
        ):
            self._send(answers[self._point.seat])
        self._emit("claims_closed", {})

    def _go_on(self) -> None:
        if self._frozen:
            return
        self._release()
        if isinstance(self._point, flow.DecisionPoint):
            player = self._game.players[self._point.seat]
            self.options = {self._point.seat: to_api.moves(player, None, self._point.actions)}
            return
        scores = self._game.scores
        position = progression.advance(
            self._position, self._point, scores, self._rules, in_extension=False
        ).position
        number = position.round_wind * 4 + position.round_number if position else 0
        if position and number <= self._rounds:
            self._emit("round_end", {"next_dealer": position.dealer, "next_round": number})
            self._deal(position, scores, self._game.deposit_pool)
        else:
            self.end("bankruptcy" if min(scores) < 0 else "")

    def _release(self) -> None:
        held, self._held = self._held, []
        for name, payload in to_api.api_events(self._game, held):
            self._emit(name, payload)
