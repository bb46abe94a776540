"""Writing a value on one line: JSON with fewer quotes, and with runs, ranges and shared starts."""

import re
from collections.abc import Callable, Mapping
from itertools import groupby, pairwise
from typing import Any

from livectx.shrink.compact import notation
from livectx.shrink.jsontext import dumps

_LEAST_RANGE = 8
_LEAST_RUN = 6
_LEAST_START = 12
_LEAST_BASE = 20
_UP_TO_A_MARK = re.compile(r".*[/:=_ #-]", re.DOTALL)
_URL_MARK = re.compile(r"[/?#{]")


def inline(value: Any, written: Mapping[int, str] | None = None) -> str:
    """The value on one line. `written` has, by `id`, the text of objects already written."""
    if isinstance(value, list):
        return array(value, lambda item: inline(item, written))
    if isinstance(value, dict):
        if written and id(value) in written:
            return written[id(value)]
        return members(value, lambda _, item: inline(item, written))
    return notation.scalar(value)


def members(value: dict[str, Any], write: Callable[[str, Any], str]) -> str:
    """An object. A URL that goes on from an earlier member's is written as `url+"/rest"`."""
    bases: dict[str, str] = {}
    parts = []
    for name, item in value.items():
        text = None
        if isinstance(item, str) and len(item) >= _LEAST_BASE and "://" in item[:_LEAST_BASE]:
            base = _longest_base(item, bases) if bases else ""
            if base:
                text = f"{bases[base]}+{dumps(item.removeprefix(base))}"
            elif notation.can_be_source((name,)) and len(name) * 2 < len(item):
                bases.setdefault(item, name)
        parts.append(f"{notation.key(name)}:{text or write(name, item)}")
    return "{" + ",".join(parts) + "}"


def _longest_base(url: str, bases: Mapping[str, str]) -> str:
    starts = [url[: mark.start()] for mark in _URL_MARK.finditer(url, _LEAST_BASE, 200)]
    return next((start for start in reversed(starts) if start in bases), "")


def array(items: list[Any], write: Callable[[Any], str]) -> str:
    """A list, as a range if it is one."""
    step = _step(items) if len(items) >= _LEAST_RANGE else ""
    if step:
        return f"[{len(items)} values from {items[0]} to {items[-1]}, every {step}]"
    opening = "["
    if len(items) >= 3 and all(isinstance(item, str) for item in items) and len(set(items)) > 1:
        start = shared_start(items)
        if len(start) * (len(items) - 1) > 40:
            opening += f"{notation.EACH_STARTS}{dumps(start)}: "
            items = [item[len(start) :] for item in items]
    parts = []
    for text, run in groupby(map(write, items)):
        count = len(list(run))
        parts += [f"{text} ({count} times)"] if count >= _LEAST_RUN else [text] * count
    return opening + ",".join(parts) + "]"


def common_start(strings: list[str]) -> str:
    """The longest text that all of the strings start with."""
    first, last = min(strings), max(strings)
    for length, character in enumerate(first):
        if character != last[length]:
            return first[:length]
    return first


def shared_start(strings: list[str]) -> str:
    """The strings' shared start up to a mark such as a slash, if it is long and is no date."""
    found = _UP_TO_A_MARK.match(common_start(strings))
    if not found or len(found[0]) < _LEAST_START or notation.MOMENT.match(found[0]):
        return ""
    return found[0]


def _step(items: list[Any]) -> str:
    """The even step between whole numbers, dates or times, in words; empty if there is none."""
    first, second = items[:2]
    if all(type(item) is int for item in items):
        even = first != second and all(
            after - before == second - first for before, after in pairwise(items)
        )
        return str(second - first) if even else ""
    if not all(
        isinstance(item, str) and notation.MOMENT.fullmatch(item) for item in (first, second)
    ):
        return ""
    try:
        step = notation.moment(second) - notation.moment(first)
        if step.total_seconds() <= 0 or notation.moments(first, step, len(items)) != items:
            return ""
    except (ValueError, OverflowError):
        return ""
    count, unit = next(
        (step // length, unit) for unit, length in notation.UNITS.items() if not step % length
    )
    return f"{count} {unit}s" if count > 1 else f"{count} {unit}"
