"""How far a hand is from ready, and what brings it closer."""

import threading
import zlib
from collections.abc import Sequence
from typing import Any

from jansou.analysis import shanten as _shanten

from console.mahjong.tiles import KINDS, Tile, count_kinds

_MEMO_ENTRIES = 512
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


_use_compact_tables(_shanten)


def shanten(hand: Sequence[Tile]) -> int:
    """Useful draws short of tenpai: 0 is ready, and -1 complete. Melds follow from its size."""
    with _MEMO_LOCK:
        return _shanten.shanten_counts(count_kinds(hand), 4 - len(hand) // 3)


def useful_draws(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    """The kinds that bring a hand closer after its discard. For a ready hand, its waits."""
    counts, melds = count_kinds(hand), 4 - len(hand) // 3
    with _MEMO_LOCK:
        now = _shanten.shanten_counts(counts, melds)
        after = zip(KINDS, _shanten.probe_shantens(counts, melds, 1), strict=True)
    return tuple(kind for kind, distance in after if distance is not None and distance < now)


def waits(hand: Sequence[Tile]) -> tuple[Tile, ...]:
    return useful_draws(hand) if shanten(hand) == 0 else ()
