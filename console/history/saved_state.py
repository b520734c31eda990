"""A model as plain JSON, which lets a later part of a recording draw a game begun before it.

A record is stored under the name that its system's `stored` module gives it, so Python's names may
change freely. So may fields: a missing one takes its default, and an unknown one is dropped. A
field that is renamed or moved needs a new `VERSION` and a converter.

Reading calls nothing that the file names. It can only fill the fields of the records in the table.
"""

import base64
import dataclasses
import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from console.errors import UsageError

VERSION = 2
UNUSABLE = "this release cannot use the saved state, so the game is drawn from this part alone"
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_IRREGULAR_IN_VERSION_1 = {
    "console.zappy.timing:GameClock": "zappy.clock",
    "console.zappy.postmortem.causes:Ritual": "zappy.traced-ritual",
    "console.playerbots.chat.conversation:Exchange": "playerbots.chat-exchange",
}

Converter = Callable[[dict[str, Any]], None]
"""Changes a record's fields, in place, from those of one version to those of the next."""


class Stored(NamedTuple):
    """How a system's model is stored."""

    records: Mapping[str, type]
    """Each dataclass, `NamedTuple` and `msgspec.Struct` that the model may hold, by stored name."""
    converters: Mapping[tuple[int, str], Converter] = {}
    """By the version that it reads, and the record's stored name."""


def fields_of(kind: type) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "__struct_fields__", getattr(kind, "_fields", ()))


def to_json(model: object, stored: Stored) -> object:
    """For msgspec to write. A value that JSON lacks becomes an object with its type under `$`."""
    names = {kind: name for name, kind in stored.records.items()}
    numbers: dict[int, int] = {}

    def encode(value: Any) -> object:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [encode(item) for item in value]
        if kind is float:
            return {"$": "float", "of": str(value)}
        if kind in (bytes, bytearray):
            return {"$": kind.__name__, "of": base64.b64encode(value).decode()}
        if kind is dict:
            return {"$": "dict", "of": [[encode(key), encode(item)] for key, item in value.items()]}
        if kind is deque:
            return {"$": "deque", "of": [encode(item) for item in value], "most": value.maxlen}
        if kind in _COLLECTIONS.values():
            return {"$": kind.__name__, "of": [encode(item) for item in value]}
        if kind not in names:
            raise TypeError(f"a model holds a {kind.__name__}, which has no stored name")
        # A record may be in two places, as an order is in its bot's list and in the fleet's.
        if id(value) in numbers:
            return {"$": "same", "of": numbers[id(value)]}
        filled = {name: encode(getattr(value, name)) for name in fields_of(kind)}
        numbers[id(value)] = len(numbers)
        # As text at once: a whole tree takes ten times the room, which the process would keep.
        return msgspec.Raw(msgspec.json.encode({"$": names[kind], "of": filled}))

    return encode(model)


def from_json(state: object, version: object, stored: Stored) -> object:
    """The model again. Raises `ValueError` if this release cannot read it."""
    if type(version) is not int or not 1 <= version <= VERSION:
        raise ValueError(f"its version is {version!r}, and this release reads up to {VERSION}")
    records: list[object] = []

    def decode(value: Any) -> Any:
        if not isinstance(value, dict):
            return [decode(item) for item in value] if isinstance(value, list) else value
        name, content = value["$"], value["of"]
        if name == "float":
            return float(content)
        if name in ("bytes", "bytearray"):
            return (bytes if name == "bytes" else bytearray)(base64.b64decode(content))
        if name == "dict":
            return dict(decode(content))
        if name == "deque":
            return deque(decode(content), value["most"])
        if name in _COLLECTIONS:
            return _COLLECTIONS[name](decode(content))
        if name == "same":
            return records[content]
        name = name_from_version_1(name) if version == 1 else name
        if name not in stored.records:
            raise ValueError(f"there is no record {name!r}")
        values = {field: decode(item) for field, item in content.items()}
        for older in range(version, VERSION):
            if (older, name) in stored.converters:
                stored.converters[older, name](values)
        records.append(_record(stored.records[name], values))
        return records[-1]

    try:
        return decode(state)
    except (LookupError, TypeError, AttributeError, UsageError) as error:
        raise ValueError(f"it is malformed: {error!r}") from None


def name_from_version_1(python_name: str) -> str:
    """Version 1 stored `console.zappy.model:CheckRun` for what is now `zappy.check-run`."""
    module, _, title = python_name.partition(":")
    words = "-".join(re.findall("[A-Z][a-z]*", title)).lower()
    return _IRREGULAR_IN_VERSION_1.get(python_name, f"{module.split('.')[1]}.{words}")


def _record(kind: type, values: dict[str, Any]) -> object:
    known = {field: values[field] for field in fields_of(kind) if field in values}
    if not dataclasses.is_dataclass(kind):
        return kind(**known)
    late = {field.name for field in dataclasses.fields(kind) if not field.init} & known.keys()
    record = kind(**{field: value for field, value in known.items() if field not in late})
    for field in late:
        object.__setattr__(record, field, known[field])
    return record
