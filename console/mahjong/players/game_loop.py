"""Plays a game: prompts the people, asks the bots and the AI, and sends what they choose."""

import asyncio
import pkgutil
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from console.errors import LinkError, QuarterdeckError, UsageError
from console.mahjong.advice.values import Question
from console.mahjong.client import CONFLICT, NOT_FOUND, UNAVAILABLE, MahjongClient, Refusal
from console.mahjong.event_sync import EventSync, Reading
from console.mahjong.game import mjai
from console.mahjong.game.moves import CALLS, SKIP, WINS, legal_moves
from console.mahjong.game.table import SEATS, Table
from console.mahjong.game.tiles import plain
from console.mahjong.model import Prompt
from console.mahjong.players import simple_ai
from console.mahjong.players.mjai_bot import MOVE_SECONDS, MjaiBot
from console.mahjong.players.seats import AI, PERSON, REMOTE, SIMPLE, Player
from console.mahjong.protocol import NAMES, Event, Move, State

CHOOSE = "console.mahjong.learned.player:choose"
NO_FOURTH_SEAT = "a game of three has the seats 0 to 2"
RETRIES = 3
QUIET_POLL_SECONDS = 5.0
POLL_SECONDS = 1.0
"""While others play on a server whose events may not reach us."""
_PRIORITY = {"ron": 0, "pon": 1, "kan": 1, "chi": 2}
_ALWAYS_OPEN = ("discard", "skip", "draw")


@dataclass
class Preferences:
    """What is done for a person, and how fast the others play."""

    auto_win: bool = False
    no_calls: bool = False
    pause: float = 0.0
    """Seconds before each turn that no person chooses."""
    result_pause: float = 0.0
    """Seconds that a result stays when no person is there to dismiss it."""


async def _in_thread(function: str, *arguments: object) -> Any:
    return await asyncio.to_thread(lambda: pkgutil.resolve_name(function)(*arguments))


class GameLoop:
    """The loop that plays one game: `sit`, then `play`, which returns when the game is over."""

    def __init__(
        self,
        client: MahjongClient,
        players: Sequence[Player],
        preferences: Preferences | None = None,
        *,
        bot_seconds: float = MOVE_SECONDS,
        on_event: Callable[[Event], object] | None = None,
        on_trouble: Callable[[str], object] | None = None,
        run: Callable[..., Awaitable[Any]] = _in_thread,
    ) -> None:
        """`run` calls a function by name, as `Worker.call` does: the learnt player's."""
        self._run = run
        self.client, self.model = client, client.model
        self.players, self.preferences = list(players), preferences or Preferences()
        self._sync = EventSync(client, on_event)
        self._bot_seconds, self._on_trouble = bot_seconds, on_trouble
        self._bots: dict[int, MjaiBot] = {}
        self._position: tuple[object, object] | None = None
        self._answers: dict[int, Move] = {}
        self._refusals: list[tuple[int, Move, Refusal]] = []
        self._ron_fails = False
        self._outage = 0.0

    async def sit(
        self, game: int | None, rounds: int, names: Sequence[str] = NAMES, seats: int = 0
    ) -> None:
        """Start a game, or join the one with that id. With no `seats`, the server chooses them."""
        if game is None:
            state = await self.client.start_game(names, rounds, seats)
        else:
            try:
                state = await self.client.join(game)
            except Refusal as refusal:
                if refusal.status >= 500 or refusal.status in UNAVAILABLE:
                    raise LinkError(f"cannot join game {game}: {refusal}") from None
                why = "there is no such game" if refusal.status == NOT_FOUND else refusal
                raise UsageError(f"cannot join game {game}: {why}") from None
            for seat in self._held() if state.seating else ():
                self._check_free(state, seat)
            if "numbered_events" in self.client.features:
                await self._sync.resync()
        if len(state.players) == 3 and self.players[3] not in (AI, REMOTE):
            raise UsageError(NO_FOURTH_SEAT)
        await self._listen()

    async def play(self) -> None:
        """Play to the end. Raises `LinkError` on a lost server, and `Refusal` after retries."""
        self._refusals.clear()
        try:
            while not self.model.record.final:
                await self._listen()
                reading = await self._sync.read()
                await self._sync.catch_up(reading.state, exactly=bool(self._bots))
                if not (self.model.record.final or await self._step(reading)):
                    sure = "numbered_events" in self.client.features or self.model.prompt
                    await self._sync.rest(QUIET_POLL_SECONDS if sure else POLL_SECONDS)
            for seat, bot in self._bots.items():
                try:
                    await bot.finish(self.model.record)
                except QuarterdeckError as fault:
                    self._trouble(f"Seat {seat}'s bot, at end_game: {fault}", fault=True)
        finally:
            bots, self._bots = self._bots, {}
            await asyncio.gather(*(bot.stop() for bot in bots.values()))

    def answer(self, move: Move) -> None:
        """Give the person's choice for the open prompt."""
        prompt = self.model.prompt
        if not prompt or move not in prompt.moves:
            raise UsageError("that move is not open now")
        self._answers[prompt.seat] = move
        self.client.link.note("answer", f"seat {prompt.seat} chose {move.action}")
        self.wake()

    def go_on(self) -> None:
        """Dismiss a hand's result."""
        self.client.link.note("continue", "on to the next hand")
        self.wake()

    async def seat(self, seat: int, player: Player) -> None:
        if seat >= len(self.model.names):
            raise UsageError(NO_FOURTH_SEAT)
        if player.holds_seat and not self.players[seat].holds_seat:
            self._check_free(await self._sync.patiently(self.client.get_state), seat)
        self.players[seat] = player
        self._answers.pop(seat, None)
        self.wake()

    @property
    def polling(self) -> bool:
        return self._sync.polling

    def wake(self) -> None:
        self._sync.wake()

    def _held(self) -> list[int]:
        return [seat for seat in SEATS if self.players[seat].holds_seat]

    def _check_free(self, state: State, seat: int) -> None:
        holders = state.seating.holders if state.seating else (None,) * 4
        if holders[seat] not in (None, self._sync.name):
            free = ", ".join(str(each) for each in SEATS if not holders[each]) or "none"
            raise UsageError(f"another console holds seat {seat} (free: {free})")

    async def _listen(self) -> None:
        await self._sync.listen(self._held(), drive=_drives(self.players))

    def _seated(self, state: State) -> list[Player]:
        """The players, with `REMOTE` wherever the server has given the seat to another client."""
        players, ours = list(self.players), (None, self._sync.name)
        if seating := state.seating:
            for seat, player in enumerate(players):
                if seating.holders[seat] not in ours or (
                    _drives([player]) and seating.driver not in ours
                ):
                    players[seat] = REMOTE
        roles = tuple(player.role for player in players)
        if roles != self.model.roles:
            self.client.link.note(
                "seats",
                f"seats: {', '.join(roles)}",
                lasting=True,
                roles=list(roles),
                people=[seat for seat in SEATS if players[seat] == PERSON],
                driving=_drives(players),
            )
        return players

    async def _step(self, reading: Reading) -> bool:
        """Act on a reading; False if there is nothing to do but wait."""
        model, (state, allowed) = self.model, reading
        players = self._seated(state)
        table = model.table
        if not table or state.blank or model.sync == "ahead" or (model.result and model.people):
            return False
        await self._start_bots(players)
        if (position := (table.progress, allowed)) != self._position:
            if not self._position or position[0] != self._position[0]:
                self._answers.clear()
            self._position, self._refusals = position, []
        self._report_refusal(players)
        open_moves = {seat: moves for seat in SEATS if (moves := self._moves(table, reading, seat))}
        ours = [seat for seat in open_moves if players[seat] != REMOTE]
        people = [seat for seat in ours if players[seat] == PERSON]
        chosen = {}
        for seat in people:
            if not (move := self._for_person(table, seat, open_moves[seat])):
                return False
            chosen[seat] = move
        # Where the first call to arrive wins, the AI waits for every person, near or far.
        if model.strict or len(ours) == len(open_moves):
            for seat in ours:
                chosen[seat] = chosen.get(seat) or await self._decide(table, seat, open_moves[seat])
        await self._pause(chosen)
        if players != self._seated(state) or model.record.final:
            return True
        order = sorted(
            chosen, key=lambda s: (_PRIORITY.get(chosen[s].action, 3), (s - table.turn) % 4)
        )
        for seat in order:
            sent = await self._send(state, seat, chosen[seat])
            if not sent or (chosen[seat] != SKIP and not model.strict):
                break
        return bool(chosen)

    def _moves(self, table: Table, reading: Reading, seat: int) -> list[Move]:
        allowed = set(reading.allowed[seat])
        if not self.model.strict and "discard" in allowed and reading.state.last_discard:
            # MyMahjong offers a closed kan, but refuses it while any discard lies uncalled.
            allowed.discard("kan")
        moves = legal_moves(table, seat, allowed, self.model.strict)
        if not moves and "discard" in allowed and self.players[seat] != PERSON:
            return [Move("auto")]
        return moves

    def _for_person(self, table: Table, seat: int, moves: list[Move]) -> Move | None:
        """A person's answer, or the move that needs none. Otherwise the person is prompted."""
        if self._answers.get(seat) in moves:
            return self._answers[seat]
        refused = any(seat == each for each, _, _ in self._refusals)
        if self.preferences.no_calls and SKIP in moves:
            moves = [move for move in moves if move.action not in CALLS]
        if moves in ([SKIP], [Move("draw")]):
            return moves[0]
        if not refused:
            sure_win = moves[0].action in (WINS if self.model.strict else ("tsumo",))
            if (sure_win and self.preferences.auto_win) or (
                table.seats[seat].riichi and len(moves) == 1
            ):
                return moves[0]
        prompt = Prompt(seat, tuple(moves), table.progress)
        if prompt != self.model.prompt:
            facts = msgspec.json.decode(msgspec.json.encode(prompt))
            self.client.link.note("prompt", f"seat {seat} to choose", **facts)
        return None

    async def _decide(self, table: Table, seat: int, moves: list[Move]) -> Move:
        refused = {move for each, move, _ in self._refusals if each == seat}
        moves = [
            move for move in moves if move not in refused or move.action in _ALWAYS_OPEN
        ] or moves
        if len(moves) == 1:
            return moves[0]
        if self._answers.get(seat) in moves:
            return self._answers[seat]
        if (bot := self._bots.get(seat)) and not refused:
            try:
                if move := await bot.choose(self.model.record, moves):
                    return move
            except QuarterdeckError as fault:
                await self._replace_bot(seat, fault)
        if not self.model.strict:
            moves = [move for move in moves if self._can_score(table, seat, move)]
        question = Question(table, seat, tuple(moves), self.model.strict, self.model.rounds)
        may_pass_a_win = self.model.strict and table.round >= self.model.rounds
        if len(moves) == 1 or (moves[0].action in WINS and not may_pass_a_win):
            return moves[0]
        if self.players[seat].ai_type:
            return Move("auto")
        if self.players[seat] == SIMPLE and question.answerable:
            return await asyncio.to_thread(simple_ai.choose, table, seat, moves)
        chosen: Move = await self._run(CHOOSE, question)
        return chosen

    def _can_score(self, table: Table, seat: int, move: Move) -> bool:
        """MyMahjong scores no open hand. Its ron fails harmlessly only if the kind is not held."""
        if move.action == "ron":
            return not self._ron_fails and plain(move.tile) not in table.seats[seat].hand
        return move.action not in CALLS

    async def _pause(self, chosen: dict[int, Move]) -> None:
        unasked = [move for seat, move in chosen.items() if seat not in self._answers]
        if any(move != SKIP for move in unasked):
            preferences = self.preferences
            await asyncio.sleep(
                preferences.result_pause if self.model.result else preferences.pause
            )

    async def _send(self, state: State, seat: int, move: Move) -> bool:
        sent = move
        if (
            move.action == "discard"
            and state.players[seat].must_tsumogiri
            and not self.model.strict
        ):
            # MyMahjong refuses the drawn tile by name here; its `auto` discards just that tile.
            sent = Move("auto")
        self._answers.pop(seat, None)
        try:
            if sent.action == "auto" and (ai_type := self.players[seat].ai_type):
                await self.client.auto_play_turn(seat, ai_type)
            else:
                await self.client.act(seat, sent)
        except Refusal as refusal:
            if refusal.status in UNAVAILABLE:
                # The choice stands, and is sent again if the next reading shows it was not made.
                self._answers[seat] = move
                self._outage = await self._sync.wait_out(refusal, self._outage)
                return False
            # Even a refused action may have been applied: the next reading tells.
            self._refusals.append((seat, move, refusal))
            self._ron_fails |= move.action == "ron" and refusal.status != CONFLICT
            if refusal.status == CONFLICT:
                with suppress(Refusal):
                    await self.client.next_actions()
            return False
        self._outage = 0
        return True

    def _report_refusal(self, players: list[Player]) -> None:
        """The last action was refused and changed nothing."""
        if not self._refusals:
            return
        seat, move, refusal = self._refusals[-1]
        if players[seat] == PERSON and move.action not in ("skip", "draw"):
            if not self.model.prompt and seat not in self._answers:
                self._trouble(f"Your {move.action} failed: {refusal}")
        elif len(self._refusals) > RETRIES:
            detail = f"{refusal.detail} (seat {seat}'s {move.action}, after {RETRIES} retries)"
            raise Refusal(refusal.status, detail)

    async def _start_bots(self, players: list[Player]) -> None:
        model = self.model
        for seat, player in enumerate(players):
            if seat in self._bots and self._bots[seat].player != player:
                await self._bots.pop(seat).stop()
            if player.command and seat not in self._bots:
                self._bots[seat] = MjaiBot(
                    self.client.link.journal, seat, player, self._bot_seconds
                )
                try:
                    await self._bots[seat].start(
                        mjai.StartGame.of(model.names, model.rounds, seat, reds=model.strict)
                    )
                except QuarterdeckError as fault:
                    await self._replace_bot(seat, fault)

    async def _replace_bot(self, seat: int, fault: QuarterdeckError) -> None:
        self.players[seat] = AI
        self._trouble(f"The built-in AI takes seat {seat} from its bot: {fault}", fault=True)
        await self._bots.pop(seat).stop()

    def _trouble(self, text: str, **facts: Any) -> None:
        self.client.link.note("trouble", text, **facts)
        if self._on_trouble:
            self._on_trouble(text)


def _drives(players: Sequence[Player]) -> bool:
    """Whether any is an AI, which on a server with seats only one client may move for."""
    return any(not player.holds_seat and player != REMOTE for player in players)
