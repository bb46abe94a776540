"""Finding the records in a JSON value, whichever way they are laid out."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import accumulate, chain, islice, zip_longest
from typing import Any

from livectx.shrink.fit import language
from livectx.shrink.fit.columns import Cells, Column, Route, fields_of, items_of, split_by_type
from livectx.shrink.fit.sizes import Sizes
from livectx.shrink.fit.totals import total_rows
from livectx.shrink.paths import Each, keys_beside_entries

_LEAST_PARALLEL = 8
_LONGEST_WRAPPER = 5
_LEAST_NESTED = 20
_MOST_LISTS = 12
_COLUMN_NAME = re.compile(r"\D.{0,40}|[12]\d{3}|")
_SUMMARY_KEYS = ("total", "count", "next", "cursor", "page", "status", "error")
_CONTAINERS = {dict, list}
_NAME_WORDS = {"name", "title", "label", "subject", "place", "headline", "이름", "제목", "名前"}


class Layout(Enum):
    """How records are laid out, and what a notice calls them."""

    LIST = "items"
    ROWS = "rows"
    MAP = "entries"
    PARALLEL = "items of each list"
    PASSAGES = "passages"


@dataclass(eq=False)
class Table:
    """Records of one kind, numbered from 0 as rows, and their fields as columns.

    `containers` are the lists, or the map, that hold them. The records of a nested table stand in
    one list for each row in `parent_rows`. `totals` are rows that sum others up, and that no
    column has.
    """

    route: Route
    layout: Layout
    records: Sequence[Any]
    containers: list[Any] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    keys_beside: list[str] = field(default_factory=list)
    has_header_row: bool = False
    totals: set[int] = field(default_factory=set)
    children: list["Table"] = field(default_factory=list)
    parent: "Table | None" = None
    parent_rows: Sequence[int] = ()

    @property
    def count(self) -> int:
        return len(self.records) - len(self.totals)

    @cached_property
    def words(self) -> list[str]:
        """The words of the table's own name."""
        keys = [step for step in self.route if isinstance(step, str)]
        return language.name_words(keys[-1]) if keys else []

    @cached_property
    def starts(self) -> list[int]:
        """The first row of each container of a nested table, and the row after the last."""
        return [0, *accumulate(map(len, self.containers))]

    def parent_row(self, row: int) -> int:
        return self.parent_rows[bisect_right(self.starts, row) - 1]

    def rows_under(self, parent_row: int) -> range:
        index = bisect_right(self.parent_rows, parent_row) - 1
        if index < 0 or self.parent_rows[index] != parent_row:
            return range(0)
        return range(self.starts[index], self.starts[index + 1])

    @cached_property
    def labels(self) -> list[Column]:
        """The columns that tell people which record this is: an id, a name, a date."""
        candidates = [column for column in self.columns if self._tells_apart(column)]
        candidates.sort(key=lambda column: len(column.route))
        ids = [column for column in candidates if column.is_identifier]
        texts = [column for column in candidates if str in column.types and not column.is_measure]
        names = [column for column in texts if _NAME_WORDS.intersection(column.words)]
        names.sort(key=lambda column: (len(column.route), "full" not in column.words))
        others = [column for column in texts if not column.is_identifier]
        dated = [column for column in candidates if column.is_date]
        if names:
            ids = [column for column in ids if len(column.text_at(0)) <= 16]
        labels = ids[:1] + (names or others or dated)[:1]
        return list(dict.fromkeys(labels))

    def _tells_apart(self, column: Column) -> bool:
        if column.is_repeated or column.is_link or len(column.values) * 2 < self.count:
            return False
        sample = column.values[:: len(column.values) // 50 + 1]
        is_short = all(len(str(value)) <= 200 for value in sample)
        return is_short and len(set(sample)) * 2 > len(sample)

    def label(self, row: int, without: str = "") -> str:
        """Which record this is, leaving out a value that is said already."""
        if self.layout is Layout.PASSAGES:
            return " ".join(self.records[row][:200].split())[:60]
        texts = [column.text_in(row)[:80] for column in self.labels]
        return (
            ", ".join(text for text in texts if text and text != without)
            or without
            or f"number {row + 1:,}"
        )

    def add_cells(self, cells: Cells, name: str = "") -> None:
        """Add a column for each field in these cells, and a child for each long nested list."""
        split = split_by_type(cells)
        if str in split:
            column = Column(*split[str], name)
            if column.values:
                self.columns.append(column)
        if dict in split:
            for inner in fields_of(*split[dict]):
                self.add_cells(inner)
        if list in split:
            self._add_lists(*split[list])

    def _add_lists(self, route: Route, rows: Sequence[int], lists: Sequence[Any]) -> None:
        items = items_of(route, rows, lists)
        records = items[2]
        is_long = len(records) >= _LEAST_NESTED * len(self.records)
        is_direct = self.layout in (Layout.LIST, Layout.MAP) and all(
            isinstance(step, str) for step in route
        )
        if not (is_long and is_direct and isinstance(records[0], dict)):
            self.add_cells(items)
            return
        each = Each.ENTRY if self.layout is Layout.MAP else Each.ITEM
        child = Table((*self.route, each, *route), Layout.LIST, records, list(lists))
        child.parent, child.parent_rows = self, rows
        child.add_cells(((), range(len(records)), records))
        self.children.append(child)

    def add_rows(self, header: Sequence[str]) -> None:
        """Add a column for each position of records that are lists."""
        rows = range(len(self.records))
        for index, values in enumerate(zip_longest(*self.records)):
            self.add_cells(((index,), rows, values), header[index] if index < len(header) else "")

    def finish(self) -> list["Table"]:
        """Set rows of totals apart. Returns this table and those nested in it."""
        self.totals = total_rows(self.columns, len(self.records))
        if self.totals:
            rows = set(range(len(self.records))) - self.totals
            columns = [column.among(rows) for column in self.columns]
            self.columns = [column for column in columns if column.values]
        tables = [self]
        for child in self.children:
            tables += child.finish()
            child.inherit(self.labels)
        return tables

    def inherit(self, labels: list[Column]) -> None:
        """Give each nested record its parent's labels, so that "in Sales" finds an employee."""
        rows = [row for row in range(len(self.records)) if row not in self.totals]
        parents = [self.parent_row(row) for row in rows]
        for label in labels:
            values = [label.text_in(parent) for parent in parents]
            column = Column(label.route, rows, values, f"parent's {label.name}")
            column.is_inherited = True
            if column.values:
                self.columns.append(column)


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
        if len(value) == 1 or any(table.count >= _LEAST_NESTED for table in tables):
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
