"""The text on a screen: its labels, and finding words and changes among them."""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from console.mythril.pictures import Box
from console.mythril.protocol import find_whole

Colour = tuple[int, int, int]
Point = tuple[int, int]


class Word(NamedTuple):
    text: str
    box: Box


class Place(NamedTuple):
    """Some text, and where to click it: on its first word, since the rest may overhang a button."""

    text: str
    point: Point


class Label(NamedTuple):
    """One line of text that stands apart, such as a button's."""

    text: str
    box: Box
    colour: Colour
    background: Colour
    words: tuple[Word, ...]

    @property
    def place(self) -> Place:
        return Place(self.text, centre(self.words[0].box))

    def as_json(self) -> dict[str, object]:
        return {"text": self.text, "box": list(self.box)}


def centre(box: Box) -> Point:
    x, y, width, height = box
    return x + width // 2, y + height // 2


def holds(box: Box, point: Point) -> bool:
    x, y, width, height = box
    return x <= point[0] < x + width and y <= point[1] < y + height


def rows_of(labels: Sequence[Label]) -> list[list[Label]]:
    """The labels that stand side by side, from the top and from the left."""
    rows: list[list[Label]] = []
    for label in sorted(labels, key=lambda each: centre(each.box)[1]):
        last = rows[-1][-1].box if rows else None
        if last and centre(label.box)[1] - centre(last)[1] <= min(last[3], label.box[3]) / 3:
            rows[-1].append(label)
        else:
            rows.append([label])
    return [sorted(row, key=lambda each: each.box[0]) for row in rows]


def as_text(labels: Sequence[Label]) -> str:
    return "\n".join("  ".join(label.text for label in row) for row in rows_of(labels))


def describe(labels: Sequence[Label]) -> str:
    """The labels and where to click each, for an agent."""
    places = ('"{}" at {},{}'.format(label.text, *label.place.point) for label in labels)
    return "; ".join(places) or "none"


def within(labels: Sequence[Label], region: Box | None) -> list[Label]:
    """The labels with only those of their words whose centres are in `region`."""
    kept = []
    for label in labels:
        words = tuple(w for w in label.words if not region or holds(region, centre(w.box)))
        if words:
            kept.append(label._replace(text=" ".join(word.text for word in words), words=words))
    return kept


def find(labels: Sequence[Label], text: str) -> list[Place]:
    """Each place where `text` stands: in a label, or else along a row or down a paragraph.

    Labels that are just that text hide those that only contain it.
    """
    text = " ".join(text.split())
    if whole := [label.place for label in labels if label.text == text]:
        return whole
    for groups in ([[label] for label in labels], rows_of(labels), _paragraphs(labels)):
        if found := [place for group in groups for place in _places(group, text)]:
            return found
    return []


def nearest_text(labels: Sequence[Label], text: str) -> str:
    """The label that is most like `text`, or nothing."""
    known = {label.text.casefold(): label.text for label in labels}
    close = difflib.get_close_matches(text.casefold(), known, n=1, cutoff=0.55)
    return known[close[0]] if close else ""


def changes(before: Sequence[Label], after: Sequence[Label]) -> list[tuple[str, str]]:
    """The text that was replaced, came and went, as pairs of old and new. One may be empty."""
    gone = [old for old in before if not is_among(old, after)]
    replaced, added = [], []
    for new in (new for new in after if not is_among(new, before)):
        if old := next((old for old in gone if _succeeds(old, new)), None):
            gone.remove(old)
            replaced.append((old.text, new.text))
        else:
            added.append(("", new.text))
    # A counter is short, and is more likely what is looked for than a sentence is.
    return [
        *sorted(replaced, key=lambda pair: len(pair[0])),
        *added,
        *((old.text, "") for old in gone),
    ]


def describe_change(old: str, new: str) -> str:
    if old and new:
        return f"{old} → {new}"
    return f"+ {new}" if new else f"− {old}"


def _same_row(one: Label, other: Label) -> bool:
    return abs(centre(one.box)[1] - centre(other.box)[1]) <= one.box[3] / 2


def is_among(label: Label, others: Sequence[Label]) -> bool:
    """Whether another screen has this label too, even if pushed along its row."""
    return any(label.text == other.text and _same_row(label, other) for other in others)


def _succeeds(old: Label, new: Label) -> bool:
    overlap = old.box[0] < new.box[0] + new.box[2] and new.box[0] < old.box[0] + old.box[2]
    was, is_now = (re.sub(r"[-+\d.,]+", "", label.text) for label in (old, new))
    alike = difflib.SequenceMatcher(None, was, is_now).ratio() > 0.6
    return _same_row(old, new) and overlap and alike


def _paragraphs(labels: Sequence[Label]) -> list[list[Label]]:
    paragraphs: list[list[Label]] = []
    for label in sorted(labels, key=lambda each: each.box[1]):
        for paragraph in paragraphs:
            x, y, width, height = paragraph[-1].box
            below = height / 2 < label.box[1] - y < 2 * max(height, label.box[3])
            if below and label.box[0] < x + width and x < label.box[0] + label.box[2]:
                paragraph.append(label)
                break
        else:
            paragraphs.append([label])
    return paragraphs


def _places(group: Sequence[Label], text: str) -> Iterator[Place]:
    """Each match, as the whole words that it touches."""
    words = [word for label in group for word in label.words]
    line = " ".join(word.text for word in words)
    for match in find_whole(text, line, loose=True):
        touched = words[line.count(" ", 0, match.start()) : line.count(" ", 0, match.end()) + 1]
        yield Place(" ".join(word.text for word in touched), centre(touched[0].box))


def listed(places: Sequence[Place]) -> str:
    return " and ".join("{},{}".format(*place.point) for place in places[:5])


def not_found(shown: Sequence[Label], text: str, region: Box | None) -> str:
    near = nearest_text(shown, text)
    where = f"in the region {list(region)}" if region else "on the screen"
    return f"{text!r} is not {where}" + (f"; the nearest is {near!r}" if near else "")
