"""A position that a person types. Unless told, it is East 1, South and the seventh turn."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from console.errors import UsageError
from console.mahjong.advice.values import Question
from console.mahjong.engine.shanten import shanten
from console.mahjong.game.moves import SKIP, open_moves, rare_moves
from console.mahjong.game.table import (
    LIVE_WALL,
    LIVE_WALL_OF_THREE,
    MAX_RIVER,
    Discard,
    Meld,
    Rules,
    Seat,
    Table,
)
from console.mahjong.game.tiles import (
    HIDDEN,
    KINDS,
    NOT_AMONG_THREE,
    WINDS,
    Tile,
    dora_of,
    in_order,
    is_red,
    labels,
    parse_tiles,
    plain,
    shifted,
    spoken,
)
from console.mahjong.options import POSITION_FLAGS
from console.mahjong.protocol import Move

USUAL_TURN = 7
EAST_ONLY, NO_OPEN_TANYAO, EXTENSION = RULE_NAMES = ("east-only", "no-open-tanyao", "extension")
_BRACKETS = re.compile(r"\[([^\]]*)\]|\(([^)]*)\)")


def typed_question(hand: str, **given: str | Sequence[str]) -> Question:
    """`given` are among `POSITION_FLAGS`. Raises `UsageError`."""
    flags = _Flags(given)
    table, seat = _table(flags)
    table = _with_hand(table, seat, unicodedata.normalize("NFKC", hand))
    doras = parse_tiles(flags.text("dora"))
    if len(doras) > 5:
        raise UsageError("there are at most five dora")
    kinds = [kind for kind in KINDS if table.players == 4 or kind not in NOT_AMONG_THREE]
    shown = {dora_of(kind, table.players): kind for kind in kinds}
    indicators = tuple(shown.get(plain(tile), tile) for tile in doras)
    elsewhere = tuple((Counter(parse_tiles(flags.text("seen"))) - Counter(indicators)).elements())
    table = _at_its_turn(replace(table, indicators=indicators, elsewhere=elsewhere), seat, flags)
    _check_copies(table, seat)
    own, rounds = table.seats[seat], 4 if EAST_ONLY in flags.words("rules") else 8
    moves = [*rare_moves(table, seat), *open_moves(table, seat)]
    if not own.drawn and own.closed and shanten(own.hand) < 0:
        moves.insert(0, Move("tsumo"))
    if table.offer and SKIP not in moves:
        moves.append(SKIP)
    return Question(table, seat, tuple(moves), rounds=rounds)


def read_typed(line: str) -> Question:
    """A hand with any flags after it, quoted or not, as the `:` line gives them."""
    hand, *rest = re.split(r"--([a-z]+)\b=?", re.sub("['\"]", " ", line))
    given: dict[str, list[str]] = {}
    for flag, text in zip(rest[::2], rest[1::2], strict=True):
        if flag not in POSITION_FLAGS:
            raise UsageError(f"there is no --{flag}; there are --{', --'.join(POSITION_FLAGS)}")
        given.setdefault(flag, []).append(text)
    return typed_question(hand, **given)


class _Flags:
    def __init__(self, given: dict[str, str | Sequence[str]]) -> None:
        self._given = {
            flag: [
                unicodedata.normalize("NFKC", x).strip() for x in ([v] if isinstance(v, str) else v)
            ]
            for flag, v in given.items()
        }

    def text(self, flag: str) -> str:
        return " ".join(self._given.get(flag, ()))

    def words(self, flag: str) -> list[str]:
        return self.text(flag).replace(",", " ").split()

    def number(self, flag: str, least: int, most: int, default: int) -> int:
        if not (text := self.text(flag)):
            return default
        if not (re.fullmatch("[0-9]{1,3}", text) and least <= int(text) <= most):
            raise UsageError(f"--{flag} takes one number from {least} to {most}, not {text!r}")
        return int(text)

    def by_seat(self, flag: str, table: Table) -> Iterator[tuple[int, str]]:
        for each in self._given.get(flag, ()):
            wind, mark, text = each.partition("=")
            if not mark:
                raise UsageError(f"--{flag} takes {POSITION_FLAGS[flag][0]}, such as W=123m")
            yield _seat_of(wind, table), text


def _seat_of(wind: str, table: Table) -> int:
    try:
        (tile,) = parse_tiles(wind)
        return (table.dealer + WINDS[: table.players].index(tile)) % table.players
    except (UsageError, ValueError):
        raise UsageError(
            f"{wind!r} is no seat; write {', '.join(WINDS[: table.players])}"
        ) from None


def _table(flags: _Flags) -> tuple[Table, int]:
    """All but the typed hand, the dora and the turn."""
    text = flags.text("scores") or "25000 " * 4
    # Where spaces part the scores, a comma may part thousands.
    scores = re.findall(r"[^\s/,]+", text.replace(",", "") if re.search(r"[\s/]", text) else text)
    if len(scores) not in (3, 4) or not all(re.fullmatch("-?([0-9]{1,4}0)?0", x) for x in scores):
        raise UsageError("--scores takes the points from East to North, as 32000,25000,22000,21000")
    named = re.fullmatch(
        r"(?i)(?:([eswn東南西北])[a-z]*)\s*([1-4])局?", flags.text("round") or "E1"
    )
    if not named or int(named[2]) > len(scores):
        raise UsageError(f"--round takes a wind and a number up to {len(scores)}, as E1 or S3")
    if unknown := set(flags.words("rules")) - set(RULE_NAMES):
        raise UsageError(f"{unknown.pop()!r} is no rule; there are {', '.join(RULE_NAMES)}")
    dealer, rules = int(named[2]) - 1, flags.words("rules")
    table = Table(
        tuple(Seat(int(scores[(seat - dealer) % len(scores)])) for seat in range(len(scores))),
        dealer,
        4 * WINDS.index(parse_tiles(named[1])[0]) + dealer + 1,
        flags.number("honba", 0, 99, 0),
        rules=Rules(NO_OPEN_TANYAO not in rules, extension=EXTENSION in rules),
    )
    for seat, text in flags.by_seat("river", table):
        table = table.with_seat(seat, river=(*table.seats[seat].river, *_river(text)))
    for seat, text in flags.by_seat("melds", table):
        bare = " ".join(f"[{word}]" for word in _BRACKETS.sub(" ", text).replace(",", " ").split())
        table = _with_melds(table, seat, f"{text} {bare}")
    declared = {_seat_of(wind, table) for wind in flags.words("riichi")}
    for seat, own in enumerate(table.seats):
        starred = any(each.riichi for each in own.river)
        if starred or seat in declared:
            last = [replace(x, riichi=True) for x in own.river[-1:]]
            river = own.river if starred else (*own.river[:-1], *last)
            table = table.with_seat(
                seat, riichi=True, river=river, ippatsu=starred and river[-1].riichi
            )
    sticks = flags.number("sticks", 0, 99, sum(seat.riichi for seat in table.seats))
    return replace(table, sticks=sticks), _seat_of(flags.text("seat") or "S", table)


def _river(text: str) -> Iterator[Discard]:
    for tiles, marks in re.findall(r"([^~*^]+)([~*^]*)", text):
        found = parse_tiles(tiles)
        yield from map(Discard, found[:-1])
        yield from (Discard(tile, "~" in marks, "*" in marks, "^" in marks) for tile in found[-1:])


def _with_melds(table: Table, seat: int, text: str) -> Table:
    melds, norths = list(table.seats[seat].melds), table.seats[seat].norths
    for called, closed in _BRACKETS.findall(text):
        tiles, source = parse_tiles(called or closed), (seat - 1) % table.players
        kinds = in_order(map(plain, tiles))
        if tiles == ("N",) and table.players == 3:
            norths += 1
        elif len(tiles) == 4 and len(set(kinds)) == 1:
            melds.append(Meld("closed_kan", tiles) if closed else Meld("kan", tiles, source))
        elif len(tiles) == 3 and len(set(kinds)) == 1:
            melds.append(Meld("pon", tiles, source))
        elif kinds and kinds == tuple(shifted(kinds[0], step) for step in range(3)):
            melds.append(Meld("chi", tiles, source))
        else:
            raise UsageError(f"[{labels(tiles)}] is no meld")
    if len(melds) > 4:
        raise UsageError("a hand has at most four melds")
    return table.with_seat(seat, melds=tuple(melds), norths=norths)


def _with_hand(table: Table, seat: int, text: str) -> Table:
    table = _with_melds(table, seat, text)
    held, _, after = _BRACKETS.sub(" ", text).partition("+")
    drawn = parse_tiles(after)
    if len(drawn) > 1:
        raise UsageError("the + goes before the one tile that was drawn, at the end")
    tiles, own = (*parse_tiles(held), *drawn), table.seats[seat]
    if (size := len(tiles) + 3 * len(own.melds)) not in (13, 14) or (drawn and size == 13):
        raise UsageError(f"a hand has 14 tiles, or 13 before its draw; this one has {size}")
    if own.riichi and size == 14 and not drawn:
        raise UsageError("in riichi only the drawn tile may go, so put a + before it")
    for number, each in enumerate(table.seats):
        if each.riichi and not each.closed:
            raise UsageError("an open hand cannot be in riichi")
        if len(each.river) > MAX_RIVER:
            raise UsageError(f"a river has at most {MAX_RIVER} tiles")
        table = table.with_seat(number, hand=(HIDDEN,) * (13 - 3 * len(each.melds)))
    return table.with_seat(seat, hand=in_order(tiles), drawn="".join(drawn))


def _at_its_turn(table: Table, seat: int, flags: _Flags) -> Table:
    turn, offer = seat, ""
    if flags.text("offer"):
        turn = _seat_of(flags.text("offer"), table)
        if turn == seat or not table.seats[turn].river or len(table.seats[seat].hand) % 3 != 1:
            raise UsageError("--offer needs a hand of 13, and that seat's --river")
        offer = table.seats[turn].river[-1].tile
    table = replace(table, turn=turn, offer=offer)
    for number, kinds in enumerate(let_go(table)):
        table = table.with_seat(number, passed=kinds)
    for number, text in flags.by_seat("safe", table):
        table = table.with_seat(number, passed=tuple(map(plain, parse_tiles(text))))
    wall = LIVE_WALL if table.players == 4 else LIVE_WALL_OF_THREE
    longest = max(len(each.river) for each in table.seats)
    by_rivers = len(table.seats[seat].river) + 1 if table.seats[seat].river else longest
    turns = flags.number("turn", 1, 24, by_rivers or USUAL_TURN)
    left = max(wall - table.players * (turns - 1) - table.wind(seat) - 1, 0)
    return replace(table, left=flags.number("left", 0, wall, left))


def let_go(table: Table) -> list[tuple[Tile, ...]]:
    """The kinds that each seat let go by. Only whole rivers with no call tell the order of play."""
    seats = sorted(range(table.players), key=table.wind)
    lengths = [len(table.seats[seat].river) for seat in seats]
    whole = lengths == sorted(lengths, reverse=True) and lengths[0] - lengths[-1] <= 1
    passed: list[list[Tile]] = [[] for _ in seats]
    if whole and all(seat.closed for seat in table.seats):
        order = [
            (s, table.seats[s].river[n])
            for n in range(lengths[0])
            for s in seats
            if n < len(table.seats[s].river)
        ]
        locked: set[int] = set()
        for index, (seat, discard) in enumerate(order, 1):
            passed[seat] = passed[seat] if seat in locked else []
            locked |= {seat} if discard.riichi else set()
            for other in table.others(seat) if index < len(order) or not table.offer else ():
                passed[other].append(plain(discard.tile))
    return [tuple(dict.fromkeys(kinds)) for kinds in passed]


def _check_copies(table: Table, seat: int) -> None:
    every = (*table.seats[seat].hand, *table.face_up())
    for tile, copies in (Counter(map(plain, every)) + Counter(filter(is_red, every))).items():
        most = 0 if table.players == 3 and tile in NOT_AMONG_THREE else 1 if is_red(tile) else 4
        if copies > most:
            among = " with the dora's indicator" if tile in table.indicators else ""
            raise UsageError(f"that makes {copies} of {spoken(tile)}{among}, and a set has {most}")
