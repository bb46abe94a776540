"""A result that can be cut to any number of characters: JSON records, or passages of text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from statistics import median_low
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.fit.finder import Finder
from livectx.shrink.fit.passages import Passages
from livectx.shrink.fit.prune import Pruner
from livectx.shrink.fit.question import Question
from livectx.shrink.fit.selection import Kind, Pick, Selection
from livectx.shrink.fit.sizes import shares
from livectx.shrink.fit.tables import Layout, Table
from livectx.shrink.paths import Each

_SHARING = 10
"""So many of the records that were asked for are shortened, if need be, to be shown together."""
_LEAST_RECORD = 300
_FIRST_CHILDREN = 5
_MOST_TOTALS = 2


@dataclass
class Cut:
    """What is left: `body`, the picks in it, and the other `losses` in words.

    `is_complete` if more room would add nothing.
    """

    body: Any
    shown: list[Pick] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    is_complete: bool = False


class TextDocument:
    def __init__(self, text: str, question: Question, plain: bool) -> None:
        self._passages = Passages(text)
        self.selection = Selection([self._passages.table], question, plain)

    def cut(self, room: int) -> Cut:
        picks: dict[int, Pick] = {}
        for pick in islice(self.selection.picks(), room + 1):
            picks.setdefault(pick.row, pick)
        body, count = self._passages.take(picks, room)
        is_complete = count == len(picks) and not body.endswith("…")
        return Cut(body, list(picks.values())[:count], is_complete=is_complete)


class JsonDocument:
    """Records keep their place and shape. What stands around them gets a third of the room."""

    def __init__(self, value: Any, found: Finder, question: Question, plain: bool) -> None:
        self._value = value
        self.selection = Selection(found.tables, question, plain)
        self._slots = {
            id(container): (table, index)
            for table in found.tables
            for index, container in enumerate(table.containers)
        }
        headers = set(map(id, found.headers))
        self._pruner = Pruner(self.selection.query, self._slots, headers, found.spine)
        self._needed = {table: self.selection.needed(table) for table in found.tables}
        self._only = {table: self.selection.only_fields(table) for table in found.tables}
        self._records: dict[tuple[Table, int], tuple[Any, int]] = {}

    def cut(self, room: int) -> Cut:
        self._pruner.start(room)
        selection = self.selection
        around = min(self._pruner.size(self._value), room // 3)
        taken, left, has_all = self._take(room - around)
        is_answered = bool(selection.asked) or selection.query.wants_figure
        needs_no_more = selection.plain and is_answered and bool(self._slots)
        if needs_no_more:
            around = 0
        elif not selection.is_sure:
            around += left
        losses = self._pruner.losses
        self._pruner.losses = {}
        outline = self._pruner.cut(self._value, around, ())
        cut = Cut(None)
        cut.body = self._fill(outline, taken, cut, room // 10)
        cut.losses = [*self._pruner.losses.values(), *losses.values()]
        cut.is_complete = has_all and not losses and (outline is self._value or needs_no_more)
        return cut

    def _take(self, room: int) -> tuple[dict[Table, dict[int, tuple[Pick, Any]]], int, bool]:
        """The records that have room, the room that is left, and whether that is all of them."""
        taken: dict[Table, dict[int, tuple[Pick, Any]]] = {t: {} for t in self.selection.tables}
        most_asked, most_other = self._largest_records(room)
        left = room
        for pick in self._picks():
            if pick.row in taken[pick.table]:
                continue
            record, size = self._record(pick)
            most = most_other if pick.kind is Kind.START else most_asked
            if min(size, most) > left and left * 2 <= room:
                return taken, left, False
            if size > min(most, left):
                size = min(most, left)
                record = self._shorten(pick, record, size)
            taken[pick.table][pick.row] = pick, record
            left -= size + 1
        return taken, left, True

    def _largest_records(self, room: int) -> tuple[int, int]:
        """The most room for one record that was asked for, and for any other.

        One large record must not crowd out many small ones.
        """
        asked = {(pick.table, pick.row): pick for pick in self.selection.asked[:_SHARING]}
        sizes = [self._record(pick)[1] + 1 for pick in asked.values()]
        most_asked = max([_LEAST_RECORD, *shares(sizes, room)])
        others = (pick for pick in self.selection.picks() if pick.kind is Kind.START)
        sizes = [self._record(pick)[1] + 1 for pick in islice(others, 50)]
        if not sizes:
            return most_asked, room
        usual = min(4 * median_low(sizes), room // len(self.selection.tables))
        return most_asked, max(_LEAST_RECORD, usual, *shares(sizes, room))

    def _picks(self) -> Iterator[Pick]:
        """Each pick, after the records that hold it and before the first that it holds."""
        tables = [] if self.selection.plain else self.selection.tables
        totals = [
            Pick(table, row, Kind.TOTALS)
            for table in tables
            if len(table.totals) <= _MOST_TOTALS and table.parent is None
            for row in table.totals
        ]
        for pick in chain(totals, self.selection.picks()):
            yield from _parents(pick)
            yield pick
            for child in pick.table.children:
                if not self.selection.matches[child].rows:
                    for row in child.rows_under(pick.row)[:_FIRST_CHILDREN]:
                        yield Pick(child, row, Kind.START)

    def _record(self, pick: Pick) -> tuple[Any, int]:
        """The record and its size. A small model gets only the fields that it was asked for."""
        table = pick.table
        if (table, pick.row) not in self._records:
            record = table.records[pick.row]
            if self._only[table] and isinstance(record, dict):
                record = self._pruner.only(record, self._only[table])
            size = self._pruner.size(record) if table.children else len(jsontext.dumps(record))
            if table.keys:
                size += len(table.keys[pick.row]) + 3
            self._records[table, pick.row] = record, size
        return self._records[table, pick.row]

    def _shorten(self, pick: Pick, record: Any, room: int) -> Any:
        table = pick.table
        if table.layout in (Layout.ROWS, Layout.PARALLEL):
            return self._pruner.cut_cells(record, room, table.route)
        route = (*table.route, Each.ENTRY if table.keys else Each.ITEM)
        return self._pruner.cut(record, room, route, self._needed[table])

    def _fill(
        self, value: Any, taken: dict[Table, dict[int, tuple[Pick, Any]]], cut: Cut, spare: int
    ) -> Any:
        """The value with the records that were taken, in place of each table's own."""
        if not isinstance(value, dict | list):
            return value
        if id(value) not in self._slots:
            if isinstance(value, list):
                return [self._fill(item, taken, cut, spare) for item in value]
            return {key: self._fill(item, taken, cut, spare) for key, item in value.items()}
        table, index = self._slots[id(value)]
        rows = sorted(taken[table])
        if table.parent:
            rows = [row for row in rows if table.starts[index] <= row < table.starts[index + 1]]
        records = [taken[table][row][1] for row in rows]
        if table.parent or index == 0:
            cut.shown += [taken[table][row][0] for row in rows]
        if table.children:
            records = [self._fill(record, taken, cut, spare) for record in records]
        if table.layout is Layout.PARALLEL:
            return [record[index] for record in records]
        if isinstance(value, dict):
            beside = {
                key: self._pruner.cut(value[key], spare, (*table.route, key))
                for key in table.keys_beside
            }
            entries = {table.keys[row]: item for row, item in zip(rows, records, strict=True)}
            return self._fill(beside, taken, cut, spare) | entries
        return [value[0], *records] if table.has_header_row else records


def _parents(pick: Pick) -> list[Pick]:
    parent = pick.table.parent
    if parent is None:
        return []
    above = Pick(parent, pick.table.parent_row(pick.row), Kind.PARENT)
    return [*_parents(above), above]
