"""The figures of an append-only table, by column, in blocks that are made once and then kept in the database.

Nothing here is on a call's path: a reader makes what is missing. A block is a function of rows that never change,
so processes that race make the same one, and it holds instants, not days, so it serves every time zone.
"""

import io
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from livectx.costs.period import DIMENSIONS
from livectx.store.database import Database

Array = NDArray[Any]

ROWS = 65_536
"""Block `n` holds the ids from `n * ROWS` up to the next block's."""
_HELD = 32
"""How many blocks stay in memory, at about 3 MB each."""
_THREADS = 3


class Figure(NamedTuple):
    sql: str
    """It gives an integer."""
    kind: str
    """A NumPy type."""
    scale: float = 1
    """What the integer is divided by."""


_ID = Figure(f"id % {ROWS}", "u2")
_AT = Figure(
    "CAST(at * 1024 AS INTEGER)", "f8", 1024
)  # exact in binary, so no call crosses into another second


@dataclass(frozen=True)
class Source:
    table: str
    dimensions: tuple[str, str, str, str]
    """SQL for each of `DIMENSIONS`."""
    summed: dict[str, Figure]
    others: dict[str, Figure]


class Labels:
    """Numbers for the values of one dimension. They hold within this process only."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def number(self, value: str) -> int:
        return self.numbers.setdefault(value, len(self.numbers))

    def among(self, values: tuple[str, ...]) -> Array:
        """For each number, whether it stands for one of these values."""
        known = [self.numbers[value] for value in values if value in self.numbers]
        found = np.zeros(len(self.numbers), bool)
        found[known] = True
        return found


@dataclass(frozen=True, eq=False)
class Block:
    """Rows in order of time. A cell is one combination of the dimensions; the column `cell` gives each row's."""

    number: int
    columns: dict[str, Array]
    cells: dict[str, Array]
    """For each dimension, the number of each cell's label."""
    summed: tuple[str, ...]
    _by_step: dict[str | None, tuple[list[int], tuple[Array, ...]]] = field(default_factory=dict)

    def by_step(self, figure: str | None, edges: Sequence[float]) -> tuple[Array, ...]:
        """Step, cell, and the figure's sum or the count, wherever that is not 0. Other filters can use it again."""
        cuts: list[int] = np.searchsorted(self.columns["at"], edges).tolist()
        if (held := self._by_step.get(figure)) and held[0] == cuts:
            return held[1]
        pieces = []
        for step, (first, last) in enumerate(pairwise(cuts)):
            sums = np.bincount(
                self.columns["cell"][first:last],
                self.columns[figure][first:last] if figure else None,
            )
            cells = np.flatnonzero(sums)
            pieces.append((np.full(len(cells), step, "i4"), cells.astype("u2"), sums[cells]))
        found = tuple(np.concatenate(column) for column in zip(*pieces, strict=True))
        self._by_step[figure] = cuts, found
        return found

    def sums(self, rows: slice) -> Array:
        """For each cell, a column: how many of these rows it has, then the sum of each figure."""
        return self._whole if rows == slice(0, len(self.columns["at"])) else self._sum(rows)

    @cached_property
    def _whole(self) -> Array:
        return self._sum(slice(None))

    def _sum(self, rows: slice) -> Array:
        cell, size = self.columns["cell"][rows].astype(np.intp), len(self.cells["mode"])
        weights = (None, *(self.columns[name][rows] for name in self.summed))
        return np.array([np.bincount(cell, weight, size) for weight in weights], float)


class Blocks:
    """Safe to share between threads."""

    def __init__(self, db: Database, source: Source) -> None:
        self._db, self.source = db, source
        self.labels = {dimension: Labels() for dimension in DIMENSIONS}
        self._lock = threading.Lock()
        self._stored = lru_cache(_HELD)(self._load)
        self._tail: Block | None = None
        self._tail_rows: Array | None = None
        self._newest = 0
        self._spans: dict[int, tuple[float, float]] = {}

    def between(self, start: float, end: float) -> Iterator[Block]:
        """The blocks that may have rows in this time, newest first, as of the last `catch_up`."""
        with self._lock:
            tail, spans = self._tail, sorted(self._spans.items(), reverse=True)
        if tail:
            yield tail
        for number, (earliest, latest) in spans:
            if earliest < end and latest >= start:
                with self._lock:
                    block = self._stored(number)
                yield block

    def extent(self) -> tuple[float, float] | None:
        """The times of the earliest and the latest row."""
        with self._lock:
            times = [at for span in self._spans.values() for at in span]
            times += self._tail.columns["at"][[0, -1]].tolist() if self._tail else []
        return (min(times), max(times)) if times else None

    def catch_up(self) -> None:
        """Take in the rows that were added since the last time, by any process."""
        with self._lock:
            with self._db.read() as connection:
                newest = connection.execute(
                    f"SELECT coalesce(max(id), 0) FROM {self.source.table}"
                ).fetchone()[0]
            if newest == self._newest:
                return
            current = newest // ROWS
            if (
                self._tail_rows is not None
                and self._newest // ROWS == current
                and self._newest < newest
            ):
                rows = np.concatenate([self._tail_rows, self._read(self._newest + 1, newest)])
            else:
                self._seal(current)
                rows = self._read(current * ROWS, newest)
            self._tail = self._block(current, _columns(rows)) if len(rows) else None
            self._tail_rows, self._newest = rows, newest

    def _seal(self, current: int) -> None:
        """Store the full blocks that nobody has stored yet. Calls wait only while one is written."""
        table = self.source.table
        with self._db.read() as connection:
            query = "SELECT number, earliest, latest FROM blocks WHERE source = ? AND number < ?"
            spans = {
                number: (first, last)
                for number, first, last in connection.execute(query, (table, current))
            }
        missing = [number for number in range(current) if number not in spans]
        with ThreadPoolExecutor(_THREADS) as pool:
            made = dict(zip(missing, pool.map(self._store, missing), strict=True))
        self._spans = spans | {number: span for number, span in made.items() if span}

    def _store(self, number: int) -> tuple[float, float] | None:
        rows = self._read(number * ROWS, (number + 1) * ROWS - 1)
        if not len(rows):
            return None
        packed, span = io.BytesIO(), (float(rows["at"].min()), float(rows["at"].max()))
        np.savez(packed, allow_pickle=False, **_columns(rows))
        with self._db.write() as connection:
            row = (self.source.table, number, *span, packed.getbuffer())
            connection.execute("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?)", row)
        return span

    def _read(self, first: int, last: int) -> Array:
        """SQLite joins each column into one text. That is quicker than rows, and leaves Python free meanwhile."""
        source = self.source
        figures = {"id": _ID, "at": _AT} | source.summed | source.others
        key = " || ' ' || ".join(source.dimensions)
        joined = ", ".join(f"group_concat({figure.sql})" for figure in figures.values())
        query = f"SELECT count(*), group_concat({key}, '/'), {joined} FROM {source.table} WHERE id BETWEEN ? AND ?"
        with self._db.read() as connection:
            count, keys, *texts = connection.execute(query, (first, last)).fetchone()
        rows = np.empty(
            count, [("cell", "O"), *((name, figure.kind) for name, figure in figures.items())]
        )
        if count:
            rows["cell"] = keys.split("/")  # an id is a file's name, so it has no slash
            for (name, figure), text in zip(figures.items(), texts, strict=True):
                rows[name] = np.fromstring(text, "i8", sep=",") / figure.scale
        return rows

    def _load(self, number: int) -> Block:
        with self._db.read() as connection:
            query = "SELECT columns FROM blocks WHERE source = ? AND number = ?"
            packed = connection.execute(query, (self.source.table, number)).fetchone()[0]
        with np.load(io.BytesIO(packed)) as columns:
            return self._block(number, dict(columns))

    def _block(self, number: int, columns: dict[str, Array]) -> Block:
        values = msgspec.json.decode(columns.pop("labels").tobytes())
        cells = {
            dimension: np.array([self.labels[dimension].number(value) for value in own])[
                columns.pop(dimension)
            ]
            for dimension, own in zip(DIMENSIONS, values, strict=True)
        }
        return Block(number, columns, cells, tuple(self.source.summed))


def _columns(rows: Array) -> dict[str, Array]:
    """A block as it is stored, with labels of its own."""
    order = np.argsort(rows["at"], kind="stable")
    cell, keys = pd.factorize(rows["cell"])
    columns = {name: rows[name][order] for name in rows.dtype.names or () if name != "cell"}
    columns["cell"] = cell[order].astype("u2")
    labels = []
    parts = np.array([key.rsplit(" ", len(DIMENSIONS) - 1) for key in keys], object)
    for dimension, values in zip(DIMENSIONS, parts.T, strict=True):
        codes, distinct = pd.factorize(values)
        columns[dimension] = codes.astype("u2")
        labels.append(distinct.tolist())
    return columns | {"labels": np.frombuffer(msgspec.json.encode(labels), "u1")}
