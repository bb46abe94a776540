"""JSON text in and out, keeping key order, every digit of every number, and non-ASCII text.

msgspec does the work. It refuses two things that JSON allows: lone surrogates, which APIs make by
cutting an emoji in half, and integers of thousands of digits. The standard library handles those.
"""

import json
import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NoReturn

import msgspec

_OPENING = re.compile(r"\s*[{\[]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ONE_BRACKET = bytes.maketrans(b"{}", b"[]")
_DEPTH_STEPS = bytes.maketrans(b"[]", b"\x01\xff")  # +1 and -1, as signed bytes
_LONGEST_INTEGER = 4000


class Number:
    """A JSON number that a float would not write back digit for digit, such as `1.10`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


def _float(text: str) -> float | Number:
    value = float(text)
    return value if "e" not in text and repr(value) == text else Number(text)


def _integer(text: str) -> int | Number:
    return int(text) if len(text) < _LONGEST_INTEGER else Number(text)


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _raw(value: object) -> msgspec.Raw:
    if isinstance(value, Number):
        return msgspec.Raw(value.text)
    raise TypeError(f"{type(value).__name__} is not a JSON value")


_decoder = msgspec.json.Decoder(float_hook=_float)
_encoder = msgspec.json.Encoder(enc_hook=_raw)


def loads(text: str) -> Any:
    """Parse JSON, giving a `Number` where a float would lose something. Raises ValueError."""
    try:
        return _decoder.decode(text)
    except (msgspec.DecodeError, UnicodeEncodeError):
        return json.loads(text, parse_float=_float, parse_int=_integer, parse_constant=_constant)


def loads_leniently(text: str, constant: Callable[[str], Any]) -> Any:
    """As `loads`, but strings may hold raw control characters, and `constant` reads NaN."""
    return json.loads(
        text, parse_float=_float, parse_int=_integer, parse_constant=constant, strict=False
    )


def dumps(value: Any) -> str:
    """Minified JSON. The result can always be encoded as UTF-8."""
    try:
        return _encoder.encode(value).decode()
    except UnicodeEncodeError:
        if isinstance(value, dict):
            members = (f"{dumps(key)}:{dumps(item)}" for key, item in value.items())
            return "{" + ",".join(members) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(dumps, value)) + "]"
        text = json.dumps(value, ensure_ascii=False)
        return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def minify(text: str) -> str:
    """The same JSON with no spaces and no needless escapes. Raises ValueError if it is not JSON."""
    if "\\" in text and ("\\u" in text or "\\/" in text):
        return dumps(loads(text))
    return msgspec.json.format(text, indent=-1)


def starts_as_json(text: str) -> bool:
    """Whether the text opens an object or an array. It may be cut off, or hold placeholders."""
    return bool(_OPENING.match(text))


def is_json(text: str) -> bool:
    """Whether the text is one whole JSON object or array. A bare number or string is plain text."""
    if not starts_as_json(text):
        return False
    try:
        minify(text)
    except (ValueError, RecursionError):
        return False
    return True


def pretty(text: str) -> str:
    """JSON indented for reading; any other text unchanged."""
    try:
        return msgspec.json.format(minify(text), indent=2)
    except (ValueError, RecursionError):
        return text


def deeper_than(text: str, limit: int) -> bool:
    """Whether this JSON text nests more than `limit` deep, found without parsing it."""
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_ONE_BRACKET, _NOT_STRUCTURE).replace(b'""', b"")
    if marks.count(b"[") <= limit:
        return False
    brackets = b"".join(marks.split(b'"')[::2])
    steps = memoryview(brackets.translate(_DEPTH_STEPS)).cast("b")
    return limit + 1 in accumulate(steps)
