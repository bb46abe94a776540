"""Finding the tables in a JSON value."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from livectx.shrink.fit.columns import Column, Route
from livectx.shrink.fit.sizes import Sizes
from livectx.shrink.fit.tables import LEAST_NESTED, Layout, Table
from livectx.shrink.paths import keys_beside_entries

_LEAST_PARALLEL = 8
_LONGEST_WRAPPER = 5
_MOST_LISTS = 12
_COLUMN_NAME = re.compile(r"\D.{0,40}|[12]\d{3}|")
_SUMMARY_KEYS = ("total", "count", "next", "cursor", "page", "status", "error")
_CONTAINERS = {dict, list}


class Finder:
    """The tables of a value. A list or a map under `least` characters is too small to be one.

    `headers` are the lists that name a table's columns, and `spine` has the id of each list and
    object that holds a table.
    """

    def __init__(self, value: Any, least: int, is_csv: bool = False) -> None:
        self._is_csv = is_csv
        self.spine: set[int] = set()
        self._least = least
        self._sizes = Sizes(least)
        self.headers: list[list[Any]] = []
        self.tables = self._find(value, ())

    def _is_large(self, value: Any) -> bool:
        return type(value) in _CONTAINERS and self._sizes.of(value) > self._least

    def _find(self, value: Any, route: Route, siblings: Sequence[Any] = ()) -> list[Table]:
        if not self._is_large(value):
            return []
        if isinstance(value, dict):
            tables = self._in_object(value, route)
        else:
            tables = self._in_list(value, route, siblings)
        if tables:
            self.spine.add(id(value))
        return tables

    def _in_list(self, value: list[Any], route: Route, siblings: Sequence[Any]) -> list[Table]:
        if len(value) > _LONGEST_WRAPPER or self._is_csv:
            return self._list_table(value, route, siblings)
        if len(value) > 1 and all(isinstance(item, dict) for item in value):
            tables = self._list_table(value, route, siblings)
            if len(tables) > 1:
                return tables
            return self._in_wrapper(value, route) or tables
        return self._in_wrapper(value, route) or self._list_table(value, route, siblings)

    def _in_wrapper(self, value: list[Any], route: Route) -> list[Table]:
        """The tables inside a short list, such as `[paging, [records]]`."""
        found = [self._find(item, (*route, index), value) for index, item in enumerate(value)]
        tables = list(chain.from_iterable(found))
        if len(value) == 1 or any(table.count >= LEAST_NESTED for table in tables):
            return tables
        return []

    def _in_object(self, value: dict[str, Any], route: Route) -> list[Table]:
        beside = _keys_beside(value)
        parallel = _parallel_keys(value) if len(value) < 200 else []
        if beside is None and sum(map(self._is_large, value.values())) > _MOST_LISTS:
            beside = [key for key, item in value.items() if type(item) not in _CONTAINERS]
        if beside is not None and not parallel and len(value) > _LONGEST_WRAPPER:
            tables = _map_table(value, route, set(beside))
            for key in beside:
                tables += self._find(value[key], (*route, key))
            return tables
        tables = []
        for keys in parallel:
            tables += _parallel_table({key: value[key] for key in keys}, route)
        taken = set(chain.from_iterable(parallel))
        siblings = list(value.values())
        for key, item in value.items():
            if key not in taken:
                tables += self._find(item, (*route, key), siblings)
        headers = set(map(id, self.headers))
        return [table for table in tables if id(table.containers[0]) not in headers]

    def _list_table(self, value: list[Any], route: Route, siblings: Sequence[Any]) -> list[Table]:
        table = Table(route, Layout.LIST, value, [value])
        if not _is_grid(value):
            table.add_cells(((), range(len(value)), value))
            return table.finish()
        table.layout = Layout.ROWS
        width = max(map(len, value))
        header = next((item for item in siblings if _header_names(item, width)), None)
        if header:
            self.headers.append(header)
        elif starts_with_header(value, self._is_csv):
            header = value[0]
            table.has_header_row = True
            table.records = value[1:]
        table.add_rows(_header_names(header, width))
        return table.finish()


def _keys_beside(value: dict[str, Any]) -> list[str] | None:
    """The keys of a map that are not entries, such as `total`; None if the object is not a map."""
    summary = [key for key in _SUMMARY_KEYS if key in value]
    entries = {key: item for key, item in value.items() if key not in summary} if summary else value
    if any(key.isalpha() and key.islower() for key in islice(entries, 3)):
        return keys_beside_entries(value)  # Among keys that are words, `total` may be one more.
    beside = keys_beside_entries(entries)
    return None if beside is None else beside + summary


def _is_grid(value: list[Any]) -> bool:
    """Whether the items are lists of about one length, of which each position is a field."""
    if set(map(type, value)) != {list} or not value[0] or isinstance(value[0][0], dict):
        return False
    widths = list(map(len, value))
    return max(widths) <= 500 and max(widths) * len(widths) <= 3 * sum(widths)


def _header_names(header: Any, width: int) -> list[str]:
    """The names in a list such as `["id"]` or `[{"name": "id"}]`, if it has one for each column."""
    if not isinstance(header, list) or len(header) != width:
        return []
    names = [
        next(filter(None, map(item.get, ("name", "label", "title", "id"))), None)
        if isinstance(item, dict)
        else item
        for item in header
    ]
    texts = [name for name in names if isinstance(name, str)]
    return texts if len(texts) == width else []


def starts_with_header(rows: Sequence[list[Any]], is_likely: bool) -> bool:
    """Whether the first row has words where the others have numbers, dates or repeated values.

    Where a header `is_likely`, it is enough that the row has only short words and years.
    """
    first = rows[0]
    if not all(isinstance(cell, str) for cell in first):
        return False
    for name, cells in zip(first, zip_longest(*rows[1:50]), strict=False):
        plain = [cell for cell in cells if isinstance(cell, str | int | float)]
        below = Column((), range(len(plain)), plain)
        if not below.values or not name:
            continue
        if name in below.counts:
            return False
        if name[0].isalpha() and (below.numbers or below.is_date or below.is_category):
            return True
    return is_likely and all(map(_COLUMN_NAME.fullmatch, first))


def _parallel_keys(value: dict[str, Any]) -> list[list[str]]:
    """The keys of each group of lists of plain values that have one length."""
    by_length = defaultdict(list)
    for key, item in value.items():
        if isinstance(item, list) and len(item) >= _LEAST_PARALLEL and not _is_square(item):
            by_length[len(item)].append(key)
    return [
        keys
        for keys in by_length.values()
        if len(keys) > 1 and any(type(value[key][0]) not in _CONTAINERS for key in keys)
    ]


def _is_square(rows: list[Any]) -> bool:
    """Whether a list of this length beside these rows is more likely their header."""
    return isinstance(rows[0], list) and len(rows[0]) == len(rows)


def _parallel_table(lists: dict[str, list[Any]], route: Route) -> list[Table]:
    records = list(zip(*lists.values(), strict=True))
    table = Table(route, Layout.PARALLEL, records, list(lists.values()))
    for key, values in lists.items():
        table.add_cells(((key,), range(len(records)), values))
    return table.finish()


def _map_table(value: dict[str, Any], route: Route, beside: set[str]) -> list[Table]:
    keys = [key for key in value if key not in beside]
    records = [value[key] for key in keys]
    table = Table(route, Layout.MAP, records, [value], keys=keys)
    table.keys_beside = [key for key in value if key in beside]
    table.add_cells(((), range(len(keys)), keys), "key")
    table.add_cells(((), range(len(keys)), records))
    return table.finish()
