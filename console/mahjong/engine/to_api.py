"""jansou's values in the shapes of the API."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jansou.core import hand as hands
from jansou.core import tiles
from jansou.game import actions, events
from jansou.game.state import GameState, PlayerState
from jansou.game.wall import DEAD_WALL_SIZE
from msgspec import UNSET
from msgspec.structs import replace

from console.mahjong import protocol
from console.mahjong.engine.scoring import ENGINE_TILES, MELD_TYPES, read_score
from console.mahjong.game.table import STICK
from console.mahjong.game.tiles import WIND_NAMES, in_order
from console.mahjong.protocol import WIRE_TILES, Move, State, WireTile

NAMES = {engine: name for name, engine in ENGINE_TILES.items()}
_WIRE = {(engine.kind, engine.red): WIRE_TILES[name] for engine, name in NAMES.items()}
_MELD_KINDS: dict[hands.MeldType, Any] = {engine: kind for kind, engine in MELD_TYPES.items()}
_CALLED_FROM = {source: steps for steps, source in hands.SOURCE_OF_RELATIVE.items()}
_DRAW_REASONS = {"EXHAUSTIVE": "wall_empty", "NAGASHI": "nagashi_mangan"}


def tile(engine: tiles.Tile) -> WireTile:
    return _WIRE[engine.kind, engine.red]


def _tiles(engine: Iterable[tiles.Tile]) -> tuple[WireTile, ...]:
    return tuple(map(tile, engine))


def _meld(meld: hands.Meld, owner: int = 0, players: int = 4) -> protocol.Meld:
    if meld.called is None or meld.source is None:
        return protocol.Meld(_tiles(meld.tiles), "closed_kan")
    source = (owner - min(_CALLED_FROM[meld.source], players - 1)) % players
    index, called_from = meld.tiles.index(meld.called), (owner - source) % 4
    return protocol.Meld(_tiles(meld.tiles), _MELD_KINDS[meld.type], index, called_from)


def _hand(hand: hands.Hand, owner: int, players: int) -> protocol.Hand:
    return protocol.Hand(
        _tiles(hand.concealed), tuple(_meld(x, owner, players) for x in hand.melds)
    )


def state(game: GameState, names: Sequence[str], rounds: int) -> State:
    winds = tuple(WIND_NAMES[game.seat_wind(seat)].lower() for seat in range(game.player_count))
    players = tuple(
        protocol.Player(
            names[seat],
            _hand(player.as_hand(), seat, game.player_count),
            game.scores[seat],
            _tiles(each.tile for each in player.discards if not each.called_away),
            player.is_riichi,
            winds[seat],
            player.is_riichi,
            player.ippatsu,
            player.nuki_count if game.player_count == 3 else UNSET,
        )
        for seat, player in enumerate(game.players)
    )
    wall, taken = game.wall, game.wall.replacements_taken
    end = len(wall.sequence) - taken
    live = _tiles(wall.sequence[end - wall.live_draws_remaining : end])
    dead = _tiles(wall.sequence[taken:DEAD_WALL_SIZE] + wall.sequence[end:])
    dora, ura = _tiles(wall.dora_indicators), _tiles(wall.ura_indicators)
    last = game.last_discard
    return State(
        players,
        wall=protocol.Wall(live, dead, dora, ura),
        dora_indicators=dora,
        ura_dora_indicators=ura,
        dead_wall=dead,
        current_player=game.current_player,
        dealer=game.dealer,
        round_number=game.round_wind * 4 + game.round_number,
        max_rounds=rounds,
        honba=game.honba,
        riichi_sticks=game.deposit_pool // STICK,
        kan_count=game.kans,
        seat_winds=winds,
        last_discard=tile(last[1]) if last else None,
        last_discard_player=last[0] if last else None,
        waiting_for_claims=(),
    )


def _with_player(shown: State, seat: int, **changes: Any) -> State:
    players = list(shown.players)
    players[seat] = replace(players[seat], **changes)
    return replace(shown, players=tuple(players))


def after_discard(shown: State, discard: events.Discard) -> State:
    """The API shows a riichi stick at once; the engine takes it when the discard has passed."""
    if not discard.riichi:
        return shown
    score = shown.players[discard.seat].score - STICK
    shown = _with_player(shown, discard.seat, riichi=True, must_tsumogiri=True, score=score)
    return replace(shown, riichi_sticks=shown.riichi_sticks + 1)


def after_added_kan(shown: State, seat: int, engine: tiles.Tile) -> tuple[State, protocol.Meld]:
    added, hand = tile(engine), shown.players[seat].hand
    held, melds = list(hand.tiles), list(hand.melds)
    held.remove(added)
    index = next(
        index
        for index, meld in enumerate(melds)
        if meld.type == "pon" and meld.tiles[0].name[:2] == added.name[:2]
    )
    melds[index] = replace(melds[index], tiles=(*melds[index].tiles, added), type="added_kan")
    return _with_player(shown, seat, hand=protocol.Hand(tuple(held), tuple(melds))), melds[index]


def after_north(shown: State, seat: int) -> State:
    player = shown.players[seat]
    held = list(player.hand.tiles)
    held.remove(WIRE_TILES["N"])
    hand = replace(player.hand, tiles=tuple(held))
    return _with_player(shown, seat, hand=hand, norths=(player.norths or 0) + 1)


def offering(shown: State, seat: int, offer: tiles.Tile) -> State:
    return replace(
        shown,
        current_player=(seat + 1) % len(shown.players),
        last_discard=tile(offer),
        last_discard_player=seat,
    )


def waiting_for(shown: State, seats: Iterable[int]) -> State:
    return replace(shown, waiting_for_claims=tuple(sorted(seats)))


def settled(shown: State, scores: list[int]) -> State:
    for seat, score in enumerate(scores):
        shown = _with_player(shown, seat, score=score)
    return replace(shown, riichi_sticks=0, waiting_for_claims=(), game_over=True)


def moves(
    player: PlayerState, offer: tiles.Tile | None, choices: Iterable[actions.Action]
) -> dict[Move, actions.Action]:
    """Of two equal tiles, the one just drawn is the one discarded."""
    return {_move(player, offer, choice): choice for choice in choices}


def _move(player: PlayerState, offer: tiles.Tile | None, action: actions.Action) -> Move:
    def named(held: Iterable[tiles.Tile]) -> tuple[str, ...]:
        return in_order(NAMES[each] for each in held)

    def alike(kind: tiles.TileKind) -> tuple[str, ...]:
        return named(each for each in player.as_hand().concealed if each.kind is kind)

    match action:
        case actions.Discard(discard) | actions.Riichi(discard):
            return Move(type(action).__name__.lower(), NAMES[discard])
        case actions.Tsumo() if player.drawn:
            return Move("tsumo", NAMES[player.drawn])
        case actions.Ron() if offer:
            return Move("ron", NAMES[offer])
        case actions.Chii(pair):
            return Move("chi", tiles=named(pair))
        case actions.Pon(pair) if offer:
            return Move("pon", tiles=(NAMES[offer], *named(pair)))
        case actions.OpenKan() if offer:
            return Move("kan", tiles=(NAMES[offer], *alike(offer.kind)))
        case actions.ClosedKan(kind):
            return Move("kan", tiles=alike(kind))
        case actions.AddedKan(added):
            pon = next(m for m in player.melds if {t.kind for t in m.tiles} == {added.kind})
            return Move("kan", tiles=(*_meld(pon).on_table(0).tiles, NAMES[added]))
        case actions.Nuki():
            return Move("nukidora")
        case actions.NineTerminals():
            return Move("nine_terminals")
    return Move("skip")


def api_events(game: GameState, heard: list[events.Event]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The API's events for what the engine did since it last waited."""
    wins = [event for event in heard if isinstance(event, events.Win)]
    for event in heard:
        match event:
            case events.Draw(seat, drawn, replacement) if drawn:
                source = {"source": "dead_wall", "from_dead_wall": True} if replacement else {}
                yield "draw_tile", {"player_index": seat, "tile": tile(drawn)} | source
            case events.Call(kind, seat) if kind is not hands.MeldType.SHOUMINKAN:
                meld = _meld(game.players[seat].melds[-1], seat, game.player_count)
                yield "meld", {"player_index": seat, "meld": meld}
            case events.IndicatorReveal(indicator):
                yield "dora", {"indicator": tile(indicator)}
            case events.Win():
                yield _won(game, event, wins[wins.index(event) + 1 :], event is wins[0])
            case events.Ryuukyoku(kind, counted_ready=ready):
                reason = _DRAW_REASONS.get(kind.name, kind.name.lower())
                tenpai = [seat in ready for seat in range(game.player_count)]
                yield "ryukyoku", {"reason": reason, "tenpai": tenpai, "scores": list(game.scores)}


def _won(
    game: GameState, win: events.Win, later: list[events.Win], first: bool
) -> tuple[str, dict[str, Any]]:
    scores = list(game.scores)
    for other in later:
        # The engine pays a double ron at once; the API has an event and scores for each.
        assert other.from_seat is not None
        points = other.result.payment.ron
        scores[other.seat] -= points
        scores[other.from_seat] += points // 2
        scores[other.from_seat if other.liable_seat is None else other.liable_seat] += points // 2
    value, paid, tsumo = read_score(win.result), win.result.payment, win.from_seat is None
    honba, sticks = (paid.honba, paid.sticks) if first else (0, 0)
    bonuses = (honba // (game.player_count - 1),) * 2 if tsumo else (honba, 0)
    cost = protocol.Cost(
        value.main,
        value.additional,
        bonuses[0],
        bonuses[1],
        sticks,
        value.points + honba + sticks,
        value.limit,
    )
    result = protocol.Scoring(
        value.han,
        value.fu,
        cost,
        tuple(name for name, _ in value.yaku),
        tuple({"fu": part.value, "reason": part.reason} for part in win.result.fu.components),
        None,
        not win.hand.is_concealed,
        tuple(han for _, han in value.yaku),
    )
    return "tsumo" if tsumo else "ron", {
        "player_index": win.seat,
        "win_tile": tile(win.winning_tile),
        "hand": _hand(win.hand, win.seat, game.player_count),
        "result": result,
        "ippatsu": game.players[win.seat].ippatsu,
        "scores": scores,
        "ura_dora_indicators": _tiles(win.ura_indicators),
    }
