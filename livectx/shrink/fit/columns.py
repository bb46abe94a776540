"""The values of one field over all records, and what kind of values they are."""

import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, KeysView, Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property
from itertools import chain, compress, repeat
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.fit import dates, language
from livectx.shrink.paths import MOST_FIELDS, Each

Route = tuple[str | int | Each, ...]
"""The way to a value: keys, positions, and steps that stand for every item or entry."""

_BLANKS = frozenset(["", " ", "-", "--", "—", "NA", "N/A", "n/a", "null", "NULL", "NaN"])
_IDENTIFIER_WORDS = frozenset(
    "id ids uuid guid key code no number num sku zip phone isbn pk ref index".split()
)
_IDENTIFIER_ENDING = re.compile(r"(?:[a-z]{4}id|번호|코드|番号|コード)(?<!paid)(?<!valid)\Z")
_TIME_WORD = re.compile(r"\b(?:time\w*|date|dt|ts|at|created|updated|day)\b|일자|날짜|日付")
_YEAR_NAMES = ("year", "연도", "년도", "年", "年度")
_DIGITS = r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?"
_AMOUNT = re.compile(rf"([$€£¥₩]?){_DIGITS}( ?[^\d\s.,:-][^\d\s]{{0,5}})?")
_SEPARATOR = "\x00"
_MOST_CATEGORIES = 30


def route_text(route: Route) -> str:
    """The route as JavaScript writes it after a variable, with `[]` for every item."""
    text = ""
    for step in route:
        if step is Each.ITEM:
            text += "[]"
        elif step is Each.ENTRY:
            text += ".*"
        elif isinstance(step, str) and step.isidentifier():
            text += f".{step}"
        else:
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
    return text


def route_name(route: Route) -> str:
    """The route as people read it, shortened if it is long."""
    if len(route) == 1 and isinstance(route[0], str):
        name = route[0]
    else:
        name = route_text(route).removeprefix(".")
    return name if len(name) <= 60 else "…" + name[-60:]


class Column:
    """`values[n]` is a plain value of record `rows[n]`. A record may have none, or several."""

    def __init__(
        self,
        route: Route,
        rows: Sequence[int],
        values: Sequence[Any],
        name: str = "",
        types: set[type] | None = None,
    ) -> None:
        self.route = route
        self.name = name or route_name(route) or "value"
        self.is_inherited = False
        self.types = types or set(map(type, values))
        self.rows = rows
        self.values = values
        blanks = self._blanks() if str in self.types else set()
        if blanks:
            filled = [value not in blanks for value in values]
            self.rows = list(compress(rows, filled))
            self.values = list(compress(values, filled))
            self.types = set(map(type, self.values))
            del self.texts, self.distinct

    def _blanks(self) -> set[str]:
        """The values that stand for no value. Among words, `NA` may be North America."""
        blanks = self.distinct & _BLANKS
        first = next((text for text in self.distinct if text not in blanks), "")
        return blanks if re.match(r"\W?\d", first) else blanks & {"", " "}

    def among(self, rows: Collection[int]) -> "Column":
        """The same field over some of the records."""
        if isinstance(self.rows, range):
            kept = sorted(rows)
            return Column(self.route, kept, [self.values[row] for row in kept], self.name)
        wanted = list(map(rows.__contains__, self.rows))
        values = list(compress(self.values, wanted))
        return Column(self.route, list(compress(self.rows, wanted)), values, self.name)

    @property
    def is_repeated(self) -> bool:
        """Whether a record may have several values."""
        return any(isinstance(step, Each) for step in self.route)

    @cached_property
    def words(self) -> list[str]:
        """The words of the field's own name; for `dewpoint.value`, those of `dewpoint` too."""
        keys = [step for step in self.route if isinstance(step, str)] or [self.name]
        if len(keys) > 1 and keys[-1] in ("value", "name", "all", "amount", "#text"):
            return language.name_words(" ".join(keys[-2:]))
        return language.name_words(keys[-1])

    @cached_property
    def texts(self) -> Sequence[str]:
        """Each value as text; a number digit for digit."""
        if self.types <= {str}:
            return self.values
        if str not in self.types:
            return jsontext.dumps(self.values)[1:-1].split(",")
        return [value if isinstance(value, str) else jsontext.dumps(value) for value in self.values]

    @cached_property
    def distinct(self) -> KeysView[str]:
        return dict.fromkeys(self.texts).keys()

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.texts)

    @cached_property
    def joined(self) -> str:
        """The distinct values, folded, in one string that is quick to search."""
        return language.fold(_SEPARATOR.join(self.distinct))

    @cached_property
    def folded(self) -> list[str]:
        """The distinct values, folded, in the order of `distinct`."""
        folded = self.joined.split(_SEPARATOR)
        if len(folded) != len(self.distinct):
            return [language.fold(text) for text in self.distinct]
        return folded

    def rows_with(self, texts: Collection[str]) -> set[int]:
        return set(compress(self.rows, map(texts.__contains__, self.texts)))

    def text_at(self, index: int) -> str:
        value = self.values[index]
        return value if isinstance(value, str) else jsontext.dumps(value)

    def text_in(self, row: int) -> str:
        """The record's first value, if it has one."""
        index = bisect_left(self.rows, row)
        if index == len(self.rows) or self.rows[index] != row:
            return ""
        return self.text_at(index)

    @cached_property
    def numbers(self) -> Sequence[int] | Sequence[Decimal] | None:
        """The exact values, if all are numbers, or texts of numbers in one unit."""
        if not self.values or bool in self.types:
            return None
        if self.types == {int}:
            return self.values
        digits = self._digits() if str in self.types else self.texts
        try:
            return None if digits is None else list(map(Decimal, digits))
        except InvalidOperation:
            return None

    def _digits(self) -> list[str] | None:
        first = _AMOUNT.fullmatch(self.texts[0])
        if not first:
            return None
        sign, unit = first[1], first[2] or ""
        amount = f"{re.escape(sign)}{_DIGITS}{re.escape(unit)}"
        if not all(map(re.compile(amount).fullmatch, self.distinct)):
            return None
        joined = "\n".join(self.texts)
        for mark in filter(None, (unit, sign, ",")):
            joined = joined.replace(mark, "")
        return joined.split("\n")

    @cached_property
    def is_epoch(self) -> bool:
        if self.types != {int} or not _TIME_WORD.search(" ".join(self.words)):
            return False
        return dates.is_epoch(min(self.values)) and dates.is_epoch(max(self.values))

    @cached_property
    def is_date(self) -> bool:
        return self.is_epoch or self.dates is not None

    @cached_property
    def dates(self) -> Sequence[str] | None:
        """The values as ISO dates, if all are dates."""
        if self.is_epoch:
            return list(map(dates.epoch_to_iso, self.values))
        named_as_date = bool(_TIME_WORD.search(" ".join(self.words)))
        named_as_year = self.name.lower() in (*_YEAR_NAMES, "date")
        if not self.values or not (str in self.types or named_as_date or named_as_year):
            return None
        if named_as_year and all(re.fullmatch(r"[12]\d{3}", text) for text in self.distinct):
            return self.texts
        return dates.iso_dates(self.texts, named_as_date)

    @cached_property
    def order(self) -> Sequence[Any] | None:
        """A key for each value by which they sort, if they are numbers or dates."""
        if self.is_date and not self.is_epoch:
            return dates.in_time_order(self.dates or [])
        return self.numbers

    @property
    def is_constant(self) -> bool:
        """Whether the field says nothing. A shallow one that only some records have does."""
        is_sparse = len(self.values) <= self.rows[-1] and len(self.route) <= 2
        first = self.values[0]
        return not is_sparse and first == self.values[-1] and len(set(self.values)) == 1

    @cached_property
    def is_identifier(self) -> bool:
        last = self.words[-1] if self.words else ""
        return last in _IDENTIFIER_WORDS or bool(_IDENTIFIER_ENDING.search(last))

    @cached_property
    def is_measure(self) -> bool:
        """Whether these are numbers that it makes sense to compare."""
        return not self.is_identifier and not self.is_date and self.numbers is not None

    @cached_property
    def is_link(self) -> bool:
        return is_link(self.values[0])

    @cached_property
    def is_category(self) -> bool:
        """Whether the field has few values, each of which many records share."""
        if len(set(self.values[:200])) > _MOST_CATEGORIES or self.is_link:
            return False
        most = min(_MOST_CATEGORIES, len(self.values) // 2)
        return len(self.distinct) <= most and max(map(len, self.distinct)) <= 80


def is_link(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://"))


Cells = tuple[Route, Sequence[int], Sequence[Any]]
"""A route, and the values there with the row of each."""


def split_by_type(cells: Cells, types: set[type]) -> dict[type, Cells]:
    """The cells that hold objects, under `dict`; lists, under `list`; plain values, under `str`."""
    route, rows, values = cells
    groups: dict[type, set[type]] = defaultdict(set)
    for kind in types - {type(None)}:
        groups[kind if kind in (dict, list) else str].add(kind)
    split = {}
    for group, kinds in groups.items():
        if kinds == types:
            split[group] = cells
        else:
            wanted = list(map(kinds.__contains__, map(type, values)))
            split[group] = route, list(compress(rows, wanted)), list(compress(values, wanted))
    return split


def fields_of(route: Route, rows: Sequence[int], objects: Sequence[Any]) -> Iterator[Cells]:
    """The cells under each key of these objects."""
    keys = list(objects[0])
    are_alike = len(keys) <= MOST_FIELDS and set(map(len, objects)) == {len(keys)}
    if are_alike and list(chain.from_iterable(objects)) == keys * len(objects):
        values = list(chain.from_iterable(map(dict.values, objects)))
        for index, key in enumerate(keys):
            yield (*route, key), rows, values[index :: len(keys)]
        return
    rows_by_key: dict[str, list[int]] = defaultdict(list)
    values_by_key: dict[str, list[Any]] = defaultdict(list)
    for row, item in zip(rows, objects, strict=True):
        for key, value in item.items():
            rows_by_key[key].append(row)
            values_by_key[key].append(value)
    for key in list(rows_by_key)[:MOST_FIELDS]:
        yield (*route, key), rows_by_key.pop(key), values_by_key.pop(key)
    if rows_by_key:  # So many keys are data, not the names of fields.
        pairs = [[key, value] for key, values in values_by_key.items() for value in values]
        yield (*route, Each.ENTRY), list(chain.from_iterable(rows_by_key.values())), pairs


def items_of(route: Route, rows: Sequence[int], lists: Sequence[Any]) -> Cells:
    """The cells of all items of these lists."""
    item_rows = list(chain.from_iterable(map(repeat, rows, map(len, lists))))
    return (*route, Each.ITEM), item_rows, list(chain.from_iterable(lists))
