"""Records of one kind as rows and columns, whichever way they are laid out."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

from livectx.shrink.fit import language
from livectx.shrink.fit.columns import Cells, Column, Route, fields_of, items_of, split_by_type
from livectx.shrink.fit.totals import total_rows
from livectx.shrink.paths import Each

LEAST_NESTED = 20
"""Lists within records are a table of their own if they hold this many records on average."""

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
        types = set(map(type, cells[2]))
        split = split_by_type(cells, types)
        if str in split:
            column = Column(*split[str], name, types - {dict, list, type(None)})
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
        is_long = len(records) >= LEAST_NESTED * len(self.records)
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
        width = max(map(len, self.records))
        padded = self.records
        if min(map(len, padded)) < width:
            padded = [row + [None] * (width - len(row)) for row in padded]
        cells = list(chain.from_iterable(padded))
        for index in range(width):
            name = header[index] if header else ""
            self.add_cells(((index,), rows, cells[index::width]), name)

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
