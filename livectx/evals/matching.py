"""Whether an answer or some data holds a text, and whether an argument has an allowed value."""

import json
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from livectx.definition.model import name_key
from livectx.definition.values import as_text

Wanted = str | list[str]
"""A text, or a list that allows any of its members."""

_LATIN = "a-zß-öø-ɏ"
_PUNCTUATION = str.maketrans("‘’“”‐‑‒–−", "''\"\"-----", "*`\u200b\u00ad")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
# Commas in `[18,720]` or `Seoul,18,720` part the members of a list.
_GROUPED = re.compile(
    r"(?<![\d,\[])(?<!\d\.)[1-9]\d{0,2}(?:[,'\u00a0\u2009\u202f]\d{3})+(?!\d|,[\w\"])"
)
_PIECE = re.compile(r"\d+(?:\.\d+)*|\S")
_LAST_ZEROS = re.compile(r"(?<![\d.])(\d+)(?:\.00?|(\.\d*[1-9])0+)(?![\d.])")
_NUMERAL = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")


def normal(text: str) -> str:
    """The text without case, Unicode form, thousands separators, emphasis or extra spaces."""
    text = text.translate(_PUNCTUATION)
    text = _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def normal_data(data: str) -> str:
    """`normal`, after JSON's escapes are undone."""
    return normal(_JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), data))


def holds(text: str, wanted: Wanted) -> bool:
    """`text` comes from `normal`."""
    return any(_pattern(member).search(text) for member in members(wanted))


def holds_fact(data: str, fact: Wanted) -> bool:
    """`data` comes from `normal_data`. An API writes `12.5` for a price of `12.50`."""
    return holds(data, [_LAST_ZEROS.sub(r"\1\2", member) for member in members(fact)])


def missing_from_data(facts: Iterable[Wanted], data: str) -> list[Wanted]:
    """The facts that a response or a result lacks, by the rules of a run."""
    text = normal_data(data)
    return [fact for fact in facts if not holds_fact(text, fact)]


def members(wanted: Wanted) -> list[str]:
    return [wanted] if isinstance(wanted, str) else wanted


def quoted(wanted: Wanted) -> str:
    return " or ".join(f'"{member}"' for member in members(wanted))


def allows(allowed: Any, value: Any) -> bool:
    """Whether an argument's value is `allowed` or, if that is a list, one of its members."""
    choices = [allowed, *allowed] if isinstance(allowed, list) else [allowed]
    return _comparable(value) in map(_comparable, choices)


def _comparable(value: Any) -> Any:
    if isinstance(value, list):
        return [_comparable(member) for member in value]
    if isinstance(value, dict):
        return {key: _comparable(member) for key, member in value.items()}
    if value is None:
        return None
    text = name_key(as_text(value))
    return Decimal(text) if _NUMERAL.fullmatch(text) else text


@lru_cache(maxsize=4096)
def _pattern(wanted: str) -> re.Pattern[str]:
    """Spaces count only between two Latin letters or two numbers: `3pm` is `3 pm`."""
    text = normal(wanted)
    pieces = list(_PIECE.finditer(text))
    pattern = ""
    for piece in pieces:
        if piece.start():
            pattern += _gap(text, piece.start())
        pattern += _number(piece[0]) if piece[0][0].isdecimal() else re.escape(piece[0])
    return re.compile(_before(text) + pattern + _after(text))


def _gap(text: str, place: int) -> str:
    """What may stand before the piece that starts at `place`."""
    is_spaced = text[place - 1] == " "
    neighbours = text[:place].rstrip()[-1] + text[place]
    if re.fullmatch(rf"[{_LATIN}]{{2}}|\d\d", neighbours):
        return " " if is_spaced else ""
    return " ?"


def _number(digits: str) -> str:
    """The same number, perhaps in groups, or with zeros after its last decimal."""
    whole, _, fraction = digits.partition(".")
    if "." in fraction or not _NUMERAL.fullmatch(whole):  # a version, an address or a code
        return re.escape(digits)
    groups = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", " ", whole).split()
    separator = "[ ,.]?" if len(groups) > 2 else " ?"
    ending = rf"\.{fraction}0*" if fraction else r"(?:\.00?)?"
    return separator.join(groups) + ending


def _before(text: str) -> str:
    if text[:1].isdecimal():  # no more of the number, and no minus sign, though a range's dash
        return r"(?<!\d)(?<!\d[.:])(?<!^-)(?<![\s:(\[,=\"$]-)"
    if re.match(r"-\d", text):
        return r"(?<!\w)"
    return f"(?<![{_LATIN}])" if re.match(f"[{_LATIN}]", text) else ""


def _after(text: str) -> str:
    """A word is found at the start of a longer one, unless it is as short as `no`."""
    if text[-1:].isdecimal():
        return r"(?!\.?\d)"
    is_short_word = re.search(f"(?<![{_LATIN}])[{_LATIN}]{{1,2}}$", text)
    return f"(?![{_LATIN}])" if is_short_word else ""
