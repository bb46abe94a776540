"""Numbers as people type them."""

import re
import unicodedata
from decimal import Decimal

from livectx.errors import UsageError

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_WHOLE = re.compile(r"-?\d{1,15}")
_DECIMAL = re.compile(r"-?(\d{1,15}\.?\d*|\.\d+)(e-\d\d?)?")


def parse_number(text: str, label: str, *, whole: bool = False, least: float = 0) -> float | None:
    """None for an empty text, and an `int` if `whole`. Raises UsageError, which names `label`."""
    typed = unicodedata.normalize("NFKC", text).strip()
    if not typed:
        return None
    is_grouped = _GROUPED.fullmatch(typed)
    has_decimal_comma = not whole and _DECIMAL_COMMA.fullmatch(typed)
    ungrouped, pointed = typed.replace(",", ""), typed.replace(",", ".")
    if is_grouped and has_decimal_comma:
        raise UsageError(f"{label}: {typed} can be read two ways. Write {ungrouped} or {pointed}.")
    if is_grouped:
        typed = ungrouped
    elif has_decimal_comma:
        typed = pointed
    if whole and not _WHOLE.fullmatch(typed):
        raise UsageError(f"{label} must be a whole number, such as 1000.")
    if not _DECIMAL.fullmatch(typed):
        raise UsageError(f"{label} must be a number, such as 0.25.")
    number = int(typed) if whole else float(typed)
    if number < least:
        raise UsageError(f"{label} must be {number_text(least)} or more.")
    return number


def number_text(number: float | None) -> str:
    """What `parse_number` reads back, with every digit and no exponent."""
    return "" if number is None else f"{Decimal(str(number)).normalize():f}"
