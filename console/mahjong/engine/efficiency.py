"""How far a hand is from ready, and what brings it closer."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from jansou.analysis import shanten as _shanten
from jansou.analysis import waits as _waits

from console.mahjong.tiles import INDEX, KINDS, Tile, count_kinds

_MEMO_ENTRIES = 256
# Advice and the AI think on threads, and jansou's memos are not safe for two at once.
_MEMO_LOCK = threading.Lock()


def _use_compact_tables(module: Any) -> None:
    """jansou would hold its table as a list (16 MB) and let its memos grow to 40 MB."""
    payload = zlib.decompress(module._table_bytes())
    start = len(module.TABLE_MAGIC) + 1
    width = module._VECTOR_WIDTH
    end = start + payload[start - 1] * width
    classes = bytes(
        module._intern(tuple(payload[at : at + width])) for at in range(start, end, width)
    )
    blocks = memoryview(payload.translate(classes.ljust(256, b"\0")))[end:]
    module._SUIT_CLASSES, module._HONOR_CLASSES = blocks[: 5**9], blocks[5**9 :]
    module._TABLES_READY = True
    module._PROBE_MEMO_SIZE = module._COUNT_MEMO_SIZE = _MEMO_ENTRIES


def _remember_fewer_waits(module: Any) -> None:
    """jansou would keep the waits of 65,536 hands, which come to 45 MB."""
    module._cached_waits = lru_cache(_MEMO_ENTRIES)(module._cached_waits.__wrapped__)


_use_compact_tables(_shanten)
_remember_fewer_waits(_waits)


def block_tables() -> tuple[bytes, bytes, list[tuple[int, ...]]]:
    """jansou's class of every suit and every set of honours, and the classes' distances.

    A block's place in its table is its counts, read in base five. A class holds, at
    `5 * pairs + sets`, how many tiles the block lacks to make them.
    """
    module: Any = _shanten
    with _MEMO_LOCK:
        suits, honours = bytes(module._SUIT_CLASSES), bytes(module._HONOR_CLASSES)
        return suits, honours, list(module._VECTORS)


def best_discards(hand: Sequence[Tile], tiles: Iterable[Tile]) -> tuple[int, list[Tile]]:
    """The least shanten that one of these discards leaves, and those that leave it."""
    with _MEMO_LOCK:
        probed = _shanten.probe_shantens(count_kinds(hand), 4 - len(hand) // 3, -1)
    after = {tile: probed[INDEX[tile]] or 0 for tile in tiles}
    least = min(after.values())
    return least, [tile for tile in after if after[tile] == least]


def shanten(hand: Sequence[Tile]) -> int:
    """Useful draws short of tenpai: 0 is ready, and -1 complete. Melds follow from its size."""
    with _MEMO_LOCK:
        return _shanten.shanten_counts(count_kinds(hand), 4 - len(hand) // 3)


def sets_shanten(tiles: Iterable[Tile], sets: int) -> int:
    """Shanten towards this many sets and a pair, for any number of tiles."""
    module: Any = _shanten
    *suits, honours = module._radix_indices(count_kinds(tiles))
    with _MEMO_LOCK:
        merged = module._HONOR_CLASSES[honours]
        for suit in suits:
            merged = module._merged_class(merged, module._SUIT_CLASSES[suit])
        return int(module._VECTORS[merged][5 + sets] - 1)


def useful_draws(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    """The kinds that bring a hand closer after its discard. For a ready hand, its waits."""
    counts, melds = count_kinds(hand), 4 - len(hand) // 3
    with _MEMO_LOCK:
        now = _shanten.shanten_counts(counts, melds)
        after = zip(KINDS, _shanten.probe_shantens(counts, melds, 1), strict=True)
    return tuple(kind for kind, distance in after if distance is not None and distance < now)


def waits(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    return useful_draws(hand) if shanten(hand) == 0 else ()
