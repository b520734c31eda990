"""Stand-ins for the characters that a terminal's encoding lacks, each as wide as its original."""

import unicodedata

from rich.cells import cell_len

_DRAWN_AS = {
    "-": "─┄–—−╸╺",
    "=": "━═▆▇",
    "|": "│┃║▐⋮",
    "+": "┌┏┐┓└┗┘┛├┣┤┫┬┳┴┻┼╋╔╗╚╝╭╮╯╰✓†",
    "/": "╱↗↙",
    "\\": "╲↖↘",
    "<": "←◂◄‹",
    ">": "→▶▸►›»▌",
    "^": "↑▲╹",
    "v": "↓▼╻",
    "*": "•●◆",
    "o": "○◇□",
    "@": "◎↻",
    "#": "█■▮≠",
    ".": "…·∙˙",
    "_": "▁▂▃",
    "~": "≈▅",
    "x": "✗×",
    "!": "‼",
    '"': "“”",
    "'": "‘’",
    "A": "∀",
    "0": "∅",
    # A picture then shows in its cells' backgrounds, at half the height's detail.
    " ": "▀▄",
}
_LOOKALIKES = {fancy: plain for plain, group in _DRAWN_AS.items() for fancy in group}


class Lookalikes(dict[int, str]):
    """A table for `str.translate` whose results `encoding` can always write."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = character if self._fits(character) else self._stand_in(character)
        return self[code]

    def _fits(self, text: str) -> bool:
        return bool(text.encode(self._encoding, "ignore"))

    def _stand_in(self, character: str) -> str:
        width = cell_len(character)
        plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character)[0]
        return plain.ljust(width)[:width] if self._fits(plain) else "?" * width
