"""A lossless, shorter text for a JSON value, which can be read with no instructions.

It is JSON with needless quotes left out, lists of objects as tables, and repetition stated once:

    {total:2,items:[table of 2 rows
    every row has:
    url="https://example.com/users/"+login
    admin=false
    columns: login,address.city
    ana,Lisbon
    min,Seoul
    ]}
"""

import json
import math
from typing import Any

from livectx.errors import UsageError
from livectx.shrink import jsontext
from livectx.shrink.compact.notation import integer
from livectx.shrink.compact.reader import Reader
from livectx.shrink.compact.writer import Writer
from livectx.shrink.tokens import count_each

__all__ = ["compact", "expand"]

_DEEPEST = 210
_WORTHWHILE = 0.97


def compact(value: Any) -> str:
    """`value` in the compact form, or as minified JSON if that form would save little.

    Raises UsageError for what JSON cannot hold, such as NaN or a key that is not a string.
    """
    depth = _checked_depth(value)
    minified = jsontext.dumps(value)
    if not 0 < depth <= _DEEPEST:
        return minified
    text = Writer().document(value)
    tokens, json_tokens = count_each([text, minified])
    return text if tokens < json_tokens * _WORTHWHILE else minified


def expand(text: str) -> Any:
    """The value that `compact` was given, as `json.loads` would give it. Raises UsageError."""
    try:
        return json.loads(text, parse_int=integer)
    except ValueError:
        reader = Reader(text.replace("\r\n", "\n").strip())
    try:
        return reader.document()
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise UsageError(
            f"This is neither compact text nor JSON: it goes wrong on line {reader.line}."
        ) from None


def _is_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, jsontext.Number)


def _checked_depth(value: Any) -> int:
    """How deep the value nests, having made sure that it is JSON."""
    depth, level = 0, [value]
    while True:
        below: list[Any] = []
        nests = False
        for item in level:
            if isinstance(item, str | int) or item is None:
                continue
            if isinstance(item, dict):
                if not all(isinstance(key, str) for key in item):
                    raise UsageError("Only JSON can be compacted, and its keys are strings.")
                below += item.values()
                nests = True
            elif isinstance(item, list):
                below += item
                nests = True
            elif not _is_number(item):
                raise UsageError(
                    f"Only JSON can be compacted, and {item!r:.60} is not a JSON value."
                )
        if not nests:
            return depth
        depth, level = depth + 1, below
        if depth > 900:
            raise UsageError("This value is nested too deeply to be compacted, or it holds itself.")
