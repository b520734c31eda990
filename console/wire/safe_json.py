"""JSON from a peer or a file, refused quickly when it is nested too deeply."""

import json
import re
from itertools import accumulate
from typing import Any

import msgspec

MAX_JSON_DEPTH = 64

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def check_depth(data: bytes) -> None:
    """Raise `ValueError` if JSON text nests deeper than the limit."""
    if data.count(b"[") + data.count(b"{") > MAX_JSON_DEPTH:
        brackets = _STRING.sub(b"", data).translate(None, _NOT_BRACKETS)
        depths = accumulate(map(_STEP.__getitem__, brackets))
        if any(map(MAX_JSON_DEPTH.__lt__, depths)):
            raise ValueError(f"JSON is nested more than {MAX_JSON_DEPTH} deep")


def decode_json_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts here in a longer text, and where it ends.

    Bad syntax raises `json.JSONDecodeError`, and too deep a nesting a plain `ValueError`.
    """
    end = len(text)
    try:
        value, end = json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        end = error.pos
        raise
    finally:
        # This also replaces a RecursionError, which comes at another depth in each Python.
        check_depth(text[start:end].encode("utf-8", "replace"))
    return value, end


def decode_json(data: bytes, shape: Any = Any) -> Any:
    """Decode into `shape`, or raise `ValueError` with the reason."""
    check_depth(data)
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
