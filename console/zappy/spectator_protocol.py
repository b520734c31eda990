"""A spectator's lines."""

import re
from typing import NamedTuple

# How many numbers follow each word, and whether text follows those.
_SHAPES = {
    "msz": (2, False),
    "bct": (9, False),
    "tna": (0, True),
    "pnw": (5, True),
    "ppo": (4, False),
    "plv": (2, False),
    "pin": (10, False),
    "pex": (1, False),
    "pbc": (1, True),
    "pic": (3, False),
    "pie": (2, True),
    "pfk": (1, False),
    "pdr": (2, False),
    "pgt": (2, False),
    "pdi": (1, False),
    "enw": (4, False),
    "ebo": (1, False),
    "edi": (1, False),
    "eht": (1, False),
    "sgt": (1, False),
    "sst": (1, False),
    "seg": (0, True),
    "smg": (0, True),
    "suc": (0, False),
    "sbp": (0, False),
}
_NUMBER = re.compile(r"#?(-?[0-9]{1,18})")


class Report(NamedTuple):
    word: str
    numbers: tuple[int, ...]
    """Ids are numbers too, with or without their `#`. There may be more than the word needs."""
    text: str = ""


def parse_report(line: str) -> Report | None:
    word, _, rest = line.strip(" \r\0").partition(" ")
    if word not in _SHAPES:
        return None
    count, has_text = _SHAPES[word]
    fields = rest.split(None, count if has_text else -1)
    text = fields.pop() if has_text and len(fields) > count else ""
    numbers = []
    for field in fields:
        if not (found := _NUMBER.fullmatch(field)):
            break
        numbers.append(int(found[1]))
    return Report(word, tuple(numbers), text) if len(numbers) >= count else None
