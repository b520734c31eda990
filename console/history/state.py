"""A model as plain JSON, which lets a later part of a recording draw a game begun before it.

Reading one imports nothing and calls nothing that the file names. It can only fill the fields of
the record classes that the system's own model has already loaded.
"""

import base64
import dataclasses
import math
import sys
from collections import deque
from typing import Any

import msgspec

VERSION = 1
UNUSABLE = "this release cannot use the saved state, so the game is drawn from this part alone"
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def _fields(kind: type) -> tuple[str, ...] | None:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "__struct_fields__", getattr(kind, "_fields", None))


def to_json(model: object) -> object:
    """For msgspec to write. A value that JSON lacks becomes an object with its type under `$`."""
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
        if (fields := _fields(kind)) is None:
            raise TypeError(f"a model holds a {kind.__name__}, which has no form in JSON")
        # A record may be in two places, as an order is in its bot's list and in the fleet's.
        if id(value) in numbers:
            return {"$": "same", "of": numbers[id(value)]}
        filled = {name: encode(getattr(value, name)) for name in fields}
        numbers[id(value)] = len(numbers)
        # As text at once: a whole tree takes ten times the room, which the process would keep.
        record = {"$": f"{kind.__module__}:{kind.__name__}", "of": filled}
        return msgspec.Raw(msgspec.json.encode(record))

    return encode(model)


def from_json(state: object, system: str) -> object:
    """The model again. Raises `ValueError` if its classes are not those of this release."""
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
        records.append(_record(name, {key: decode(item) for key, item in content.items()}, system))
        return records[-1]

    try:
        return decode(state)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"it is malformed: {error!r}") from None


def _record(name: str, values: dict[str, Any], system: str) -> object:
    module, _, title = name.partition(":")
    kind = vars(sys.modules.get(module, sys)).get(title)
    ours = isinstance(kind, type) and kind.__module__.startswith(f"console.{system}.")
    if not (
        kind and ours and _fields(kind) is not None and set(_fields(kind) or ()) == set(values)
    ):
        raise ValueError(f"{name} is not as it was")
    if issubclass(kind, tuple | msgspec.Struct):
        return kind(**values)
    record = object.__new__(kind)
    for field, value in values.items():
        object.__setattr__(record, field, value)
    return record
