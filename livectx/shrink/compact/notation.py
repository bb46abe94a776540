"""The words and marks of the compact form, which the writer and the reader must agree on."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from livectx.shrink.jsontext import dumps

Field = tuple[str, ...]

EVERY_ROW = "every row has:"
EVERY_GROUP = "every (...) in "
NAMES = "named values:"
BLANK_IS_ABSENT = "a blank cell means no such field"
IF_BLANK = " if blank"
COLUMNS = "columns: "
SAME_AS = "<same as "
EACH_STARTS = "each starts with "
CELL = "cell"

LITERALS = {"true": True, "false": False, "null": None}
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_MARKS = r',"\[\]{}()\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff'
BARE = re.compile(f"[^{_MARKS}]+")
BARE_KEY = re.compile(f"[^:{_MARKS}]+")
STEP = re.compile(r"[\w@#-]+")
SOURCE = re.compile(rf"(?!(?:true|false|null|{CELL})(?![\w@#-]))(?:[^\W\d]|[@#])[\w@#.-]*")
_RESERVED = re.compile(
    rf"(?:{NUMBER.pattern}|true|false|null|NaN|-?Infinity)\Z|[\s$=]|{SAME_AS}|\d+ values from"
)

MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:([T ]\d\d:\d\d)((?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?))?", re.ASCII
)
UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


def scalar(value: Any) -> str:
    """A value as in JSON, but a string without quotes if it can be taken for nothing else."""
    if (
        isinstance(value, str)
        and BARE.fullmatch(value)
        and not _RESERVED.match(value)
        and not value[-1].isspace()
    ):
        return value
    return dumps(value)


def key(name: str) -> str:
    """An object's key, in quotes only if it needs them."""
    return name if BARE_KEY.fullmatch(name) and name == name.strip() else dumps(name)


def label(field: Field) -> str:
    """A nested field's name, such as `owner.login`."""
    return ".".join(step if STEP.fullmatch(step) else dumps(step) for step in field)


def can_be_source(field: Field) -> bool:
    """Whether the field's label can stand in a rule without being taken for a value."""
    return all(map(STEP.fullmatch, field)) and bool(SOURCE.fullmatch(label(field)))


def integer(text: str) -> int:
    """An integer of any length; `int` refuses thousands of digits."""
    return int(text) if len(text) < 4000 else int(Decimal(text))


def moment(text: str) -> datetime:
    """The date, hour and minute of a text that `MOMENT` matches."""
    return datetime.fromisoformat(text[:16])


def moments(first: str, step: timedelta, count: int) -> list[str]:
    """Evenly spaced dates or times, each written as `first` is."""
    start = moment(first)
    separator, width = (first[10], 16) if len(first) > 10 else ("T", 10)
    return [(start + step * n).isoformat(separator)[:width] + first[width:] for n in range(count)]
