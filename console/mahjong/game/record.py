"""A game as its events tell it: the table, each hand's result, and a true MJAI log."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from console.mahjong import protocol
from console.mahjong.game import mjai
from console.mahjong.game.result import Result, Value, Win
from console.mahjong.game.table import Meld, Table, advance, deal, declare_riichi, take_back_stick
from console.mahjong.game.tiles import WINDS, Tile, in_order

MAX_HANDS = 200
MAX_STEPS = 400
KEPT_RESULTS = 4
_CALLS = {"chi": mjai.Chi, "pon": mjai.Pon, "kan": mjai.Daiminkan}


@dataclass
class GameRecord:
    """A game as its events tell it. An event that does not fit makes it `lost` for that hand."""

    table: Table | None = None
    lost: bool = False
    hands: int = 0
    """How many have begun."""
    steps: list[mjai.Step] = field(default_factory=list)
    """This hand's; empty if its beginning or any part was missed."""
    earlier: list[bytes] = field(default_factory=list)
    """The earlier hands as MJAI lines, each empty if it has a gap."""
    results: list[Result] = field(default_factory=list)
    scores: list[tuple[int, ...]] = field(default_factory=list)
    """At the start of each hand."""
    final: tuple[int, ...] | None = None
    end_reason: str = ""
    hand_over: bool = False
    _early_draw: mjai.Draw | None = None
    next_seq: int | None = None

    def apply(self, event: protocol.Event) -> None:
        """Raises `ValueError` only for a malformed event."""
        payload = event.typed()
        if event.seq is not None:
            if self.next_seq is not None and event.seq < self.next_seq:
                return
            self.lost |= self.next_seq not in (None, event.seq)
            self.next_seq = event.seq + 1
        try:
            self._fold(event.name, payload)
        except ValueError:
            self.lost = True

    def adopt(self, table: Table) -> None:
        """Go on from a table that no events led to."""
        if not self.table or table.hand_id != self.table.hand_id:
            self._begin_hand(table)
        self.table, self.steps, self.lost, self.hand_over = table, [], False, False

    def confirm(self, state: Table) -> None:
        """Take from a state with the same tiles what MyMahjong's events leave out."""
        assert self.table
        if not self.hand_over:
            for marker in state.indicators[len(self.table.indicators) :]:
                self._step(mjai.Dora(marker))
            self.table = replace(
                self.table.with_scores(state.scores), left=state.left, sticks=state.sticks
            )

    def log(self, start: mjai.StartGame, faults: tuple[str, ...] = ()) -> list[mjai.Step]:
        """Every hand that was heard whole, and the one in play."""
        steps = [start, *mjai.from_lines(b"".join(self.earlier)), *self._closed_steps()]
        return [*steps, mjai.EndGame(faults)] if self.final or faults else steps

    def _closed_steps(self) -> list[mjai.Step]:
        return [*self.steps, mjai.EndKyoku()] if self.steps and self.hand_over else self.steps

    def _fold(self, name: str, payload: object) -> None:
        if self.table and getattr(payload, "player_index", 0) >= self.table.players:
            raise ValueError("there is no such seat")
        match payload:
            case protocol.EndGame(scores, reason):
                self.final, self.end_reason = scores, reason or ""
            case protocol.StartKyoku(state=state):
                self._deal(state)
            case protocol.Won() | protocol.Ryukyoku() if self.table and not self.lost:
                self._finish(self.table, name, payload)
            case _ if self.lost or not self.table:
                pass
            case protocol.DrawTile(seat, tile, source):
                self._draw(self.table, mjai.Draw(seat, tile.name), source == "dead_wall")
            case protocol.Discarded(seat, tile):
                self._step(mjai.Dahai(seat, tile.name, tile.name == self.table.seats[seat].drawn))
            case protocol.Melded(seat, meld):
                self._meld(seat, meld.on_table(seat))
            case protocol.Riichi(seat):
                self._riichi(self.table, seat)
            case protocol.Nukidora(seat):
                self._step(mjai.Nukidora(seat, "N"))
            case protocol.NewDora(indicator):
                self._step(mjai.Dora(indicator.name))

    def _begin_hand(self, table: Table) -> None:
        if self.table:
            finished = self._closed_steps() if self.hand_over else []
            self.earlier = [*self.earlier[1 - MAX_HANDS :], mjai.to_lines(finished)]
        self.scores = [*self.scores[1 - MAX_HANDS :], table.scores]
        self.hands += 1

    def _deal(self, state: protocol.State | None) -> None:
        if not state or not state.dora_indicators:
            raise ValueError("the deal is not told")
        hands = [protocol.names_of(player.hand.tiles) for player in state.players]
        start = mjai.StartKyoku(
            WINDS[(state.round_number - 1) // 4 % 4],
            (state.round_number - 1) % 4 + 1,
            state.honba,
            state.riichi_sticks,
            state.dealer,
            state.dora_indicators[0].name,
            tuple(player.score for player in state.players),
            tuple(in_order(hand[:13]) for hand in hands),
        )
        self._begin_hand(deal(start))
        self.table, self.steps = replace(deal(start), round=state.round_number), [start]
        self.lost, self.hand_over, self._early_draw = False, False, None
        for tile in hands[state.dealer][13:]:
            self._step(mjai.Draw(state.dealer, tile))

    def _step(self, step: mjai.Step) -> None:
        assert self.table
        if len(self.steps) > MAX_STEPS or (self.hand_over and not isinstance(step, mjai.Hora)):
            raise ValueError("the hand is over")
        stands = isinstance(step, mjai.Draw | mjai.Chi | mjai.Ryukyoku) and self.table.declaring
        accepted = [mjai.ReachAccepted(self.table.turn)] if stands else []
        self.table = advance(self.table, step)
        if self.steps:
            self.steps += [*accepted, step]

    def _draw(self, table: Table, draw: mjai.Draw, replacement: bool) -> None:
        # MyMahjong tells of the replacement tile before the kan that earned it.
        if replacement and not (table.after_kan and not table.seats[draw.actor].drawn):
            self._early_draw = draw
        else:
            self._step(draw)

    def _meld(self, seat: int, meld: Meld) -> None:
        if meld.source is None:
            self._step(mjai.Ankan(seat, meld.tiles))
        elif meld.kind == "added_kan":
            self._step(mjai.Kakan(seat, meld.tiles[-1], meld.tiles[:-1]))
        else:
            self._step(_CALLS[meld.kind](seat, meld.source, meld.tiles[0], meld.tiles[1:]))
        if self._early_draw:
            draw, self._early_draw = self._early_draw, None
            self._step(draw)

    def _riichi(self, table: Table, seat: int) -> None:
        """The API tells of a riichi after its discard, and MJAI before."""
        if table.turn != seat or not table.offer or table.after_kan or table.seats[seat].riichi:
            raise ValueError("a riichi with no discard")
        self.table = declare_riichi(table)
        if self.steps:
            self.steps.insert(-1, mjai.Reach(seat))

    def _finish(self, table: Table, name: str, end: protocol.Won | protocol.Ryukyoku) -> None:
        if isinstance(end, protocol.Won):
            table = take_back_stick(table)
        scores = end.scores or table.scores
        result = Result(table, scores)
        if isinstance(end, protocol.Ryukyoku):
            self._step(mjai.Ryukyoku(result.deltas, end.reason))
            tenpai = tuple(seat for seat, ready in enumerate(end.tenpai[: table.players]) if ready)
            result = replace(result, reason=end.reason, tenpai=tenpai)
        else:
            win = _read_win(table, name, end)
            self._step(mjai.Hora(win.seat, win.source, result.deltas, win.ura))
            if self.hand_over:
                result = replace(self.results.pop(), scores=scores)
            result = replace(result, wins=(*result.wins[:2], win))
        self.results = [*self.results[1 - KEPT_RESULTS :], result]
        self.hand_over = True


def _read_win(table: Table, name: str, won: protocol.Won) -> Win:
    seat, said = won.player_index, won.result
    tile: Tile = table.seats[seat].drawn if name == "tsumo" else table.offer
    cost = said.cost or protocol.Cost()
    yaku = tuple(zip(said.yaku or (), (*said.yaku_han, *[0] * 32), strict=False))
    payers = table.players - 1 if cost.additional else 1
    bonus = cost.main_bonus + (payers - 1) * cost.additional_bonus + cost.kyoutaku_bonus
    value = Value(
        yaku,
        said.han or 0,
        said.fu or 0,
        cost.yaku_level,
        cost.total - bonus,
        cost.main,
        cost.additional,
    )
    return Win(
        seat,
        seat if name == "tsumo" else table.turn,
        won.win_tile.name if won.win_tile else tile,
        value,
        protocol.names_of(won.ura_dora_indicators),
        said.error or "",
    )
