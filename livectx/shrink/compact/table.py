"""Writing objects of one shape as a table: a heading, then a line for each."""

import re
from collections import Counter
from itertools import chain
from typing import Any

from livectx.shrink.compact import notation
from livectx.shrink.compact.notation import Field
from livectx.shrink.compact.rules import BLANK, find_rules
from livectx.shrink.compact.values import inline
from livectx.shrink.jsontext import dumps
from livectx.shrink.tokens import count_each

Record = dict[str, Any]

_DEEPEST = 32
_LONGEST_PREFIX = 64
_LEAST_NAMED_TOKENS = 14
_LEAST_NAME_SAVING = 20
_LEAST_NAMED_SHARE = 0.3


def repeated_keys(records: list[Record], share: float = 0.5) -> int:
    """How many keys a table would spare; 0 unless its columns hold that share of the members."""
    counts = Counter(chain.from_iterable(records))
    common = [count for count in counts.values() if _is_column(count, len(records))]
    return sum(common) - len(common) if sum(common) >= counts.total() * share else 0


def _is_column(count: int, rows: int) -> bool:
    return count >= 2 and count * 4 >= rows


class Table:
    """The heading and rows for some records. Objects within cells become `(a,b)` groups."""

    def __init__(self, records: list[Record]) -> None:
        self._sections: list[str] = []
        self._names: dict[str, str] = {}
        self._numbers: Counter[str] = Counter()
        self._has_absent = False
        self.columns, self.rows = self._lay_out(records, ())

    @property
    def heading(self) -> list[str]:
        """The lines that stand before the names of the columns."""
        lines = list(self._sections)
        if self._names:
            lines.append(notation.NAMES)
            lines += [f"{name}={text}" for text, name in self._names.items()]
        if self._has_absent:
            lines.append(notation.BLANK_IS_ABSENT)
        return lines

    def _lay_out(self, records: list[Record], place: Field) -> tuple[str, list[str]]:
        columns: dict[Field, list[Any]] = {}
        extras: dict[int, list[str]] = {}
        _flatten(records, (), _DEEPEST - len(place), columns, extras)
        rules = find_rules(columns)
        if rules:
            title = (
                f"{notation.EVERY_GROUP}{notation.label(place)} has:"
                if place
                else notation.EVERY_ROW
            )
            self._sections += [title, *(rule.line for rule in rules.values())]
        labels, texts = [], []
        for field, values in columns.items():
            cells = rules[field].cells if field in rules else values
            if cells is not None:
                self._has_absent = self._has_absent or any(value is BLANK for value in values)
                inner, written = self._cells(cells, (*place, *field))
                labels.append(notation.label(field) + inner)
                texts.append(written)
        rows = [",".join(row) for row in zip(*texts, strict=True)]
        for index, members in extras.items():
            rows[index] += "," + ",".join(members)
        return ",".join(labels), rows

    def _cells(self, cells: list[Any], place: Field) -> tuple[str, list[str]]:
        """The columns of the groups in these cells, if there are any, and the text of each cell."""
        keys = ["" if cell is BLANK else dumps(cell) for cell in cells]
        distinct = dict(zip(keys, cells, strict=True))
        inner, written = (
            self._groups(list(distinct.values()), place) if len(place) < _DEEPEST else ("", {})
        )
        texts = {key: inline(cell, written) if key else "" for key, cell in distinct.items()}
        texts = self._with_names(texts, Counter(keys), place)
        return inner, [texts[key] for key in keys]

    def _groups(self, cells: list[Any], place: Field) -> tuple[str, dict[int, str]]:
        """Lay out the outermost objects in the cells that are alike."""
        records = _objects(cells)
        while records and repeated_keys(records) < 2:
            records = _objects([item for record in records for item in record.values()])
        keys = list(map(dumps, records))
        distinct = dict(zip(keys, records, strict=True))
        if not repeated_keys(list(distinct.values())):
            return "", {}
        columns, rows = self._lay_out(list(distinct.values()), place)
        texts = {key: f"({row})" for key, row in zip(distinct, rows, strict=True)}
        texts = self._with_names(texts, Counter(keys), place)
        return f"({columns})", {
            id(record): texts[key] for record, key in zip(records, keys, strict=True)
        }

    def _with_names(
        self, texts: dict[str, str], uses: Counter[str], place: Field
    ) -> dict[str, str]:
        """The texts, with names for long repeated ones. Names slow a reader, so must save much."""
        repeated = [
            key for key, text in texts.items() if uses[key] > 1 and len(text) >= _LEAST_NAMED_TOKENS
        ]
        if not repeated:
            return texts
        stem = "$" + (re.sub(r"[\W\d]", "", place[-1])[:24] or "value")
        cost, *counts = count_each([f"{stem}1", *(texts[key] for key in repeated)])
        worthy = [
            key
            for key, tokens in zip(repeated, counts, strict=True)
            if tokens >= _LEAST_NAMED_TOKENS
            and tokens * (uses[key] - 1) - cost * (uses[key] + 1) >= _LEAST_NAME_SAVING
        ]
        spared = sum(len(texts[key]) * (uses[key] - 1) for key in worthy)
        if spared >= _LEAST_NAMED_SHARE * sum(len(text) * uses[key] for key, text in texts.items()):
            for key in worthy:
                if texts[key] not in self._names:
                    self._numbers[stem] += 1
                    self._names[texts[key]] = f"{stem}{self._numbers[stem]}"
        return {key: self._names.get(text, text) for key, text in texts.items()}


def _objects(values: list[Any]) -> list[Record]:
    """The objects among the values, and in their lists at any depth."""
    found: list[Record] = []
    while values:
        found += [value for value in values if isinstance(value, dict) and value]
        values = [item for value in values if isinstance(value, list) for item in value]
    return found


def _flatten(
    records: list[Record],
    prefix: Field,
    depth: int,
    columns: dict[Field, list[Any]],
    extras: dict[int, list[str]],
) -> None:
    """Give each common field a column. A rare one stands at the end of its row, with its name."""
    rare = set()
    for key, count in Counter(chain.from_iterable(records)).items():
        if not _is_column(count, len(records)):
            rare.add(key)
            continue
        values = [record.get(key, BLANK) for record in records]
        if depth > 1 and len(key) <= _LONGEST_PREFIX and _spreads(values):
            _flatten(values, (*prefix, key), depth - 1, columns, extras)
        else:
            columns[*prefix, key] = values
    for index, record in enumerate(records if rare else []):
        for key, value in record.items():
            if key in rare:
                extras.setdefault(index, []).append(
                    f"{notation.label((*prefix, key))}:{inline(value)}"
                )


def _spreads(values: list[Any]) -> bool:
    """Whether these objects are better as columns of their own than as a few named groups."""
    if not all(isinstance(value, dict) and value for value in values) or not repeated_keys(values):
        return False
    distinct = set(map(dumps, values))
    are_repeated = 1 < len(distinct) <= len(values) * 0.7
    are_short = sum(map(len, distinct)) < 120 * len(distinct)
    return are_short or not are_repeated
