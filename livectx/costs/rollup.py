"""Sums over any period of the call log or of model usage, in a time that does not grow with them.

A *series* is one combination of a table's labels, such as context, caller and outcome. For each
series and each quarter hour in which it has rows, the roll-up holds its running totals. The sum
over a period is then the totals at its end less those at its start. Every time zone's midnight is
on a quarter hour, so one roll-up serves them all.

A logged call pays only for a trigger, which notes from when the roll-up is stale. The next reader
makes it again from there.
"""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlite_utils

from livectx.costs.period import Filter, conditions
from livectx.store import Store
from livectx.store.disk import Folder

QUARTER = 900

_ALL = "/all"
"""The `context_id` of the series that sum over every context. No file's stem holds a slash."""
_WRITE_SECONDS = 0.2
_PAUSE_SECONDS = 0.05


@dataclass(frozen=True)
class Table:
    name: str
    labels: tuple[str, ...]
    """Besides `context_id`."""
    measures: Mapping[str, str]
    """The roll-up's columns, each with the SQL for one row's part of it."""


def _as_they_are(*columns: str) -> dict[str, str]:
    return {column: column for column in columns}


CALLS = Table(
    "calls",
    ("mode", "caller", "environment", "client", "outcome"),
    {"entries": "1"}
    | _as_they_are("cost", "requests", "raw_bytes", "raw_tokens", "bytes", "tokens")
    | _as_they_are("truncated", "repeated"),
)
USAGE = Table(
    "model_usage",
    ("mode", "caller", "environment", "client", "model"),
    {
        "entries": "1",
        "cost": "coalesce(cost, 0)",
        "unpriced_tokens": "iif(cost IS NULL, max(input_tokens + output_tokens, 1), 0)",
        "undescribed": "description_tokens = 0",
    }
    | _as_they_are("input_tokens", "output_tokens", "description_tokens", "history_tokens")
    | _as_they_are("estimated", "opens_message"),
)


class Rollup:
    """`figures` are SQL aggregates over a table's labels and measures, by the name to give each."""

    def __init__(self, store: Store, table: Table) -> None:
        self._db = store.db
        self._folder = Folder(store.home)
        self._table = table

    def catch_up(self) -> None:
        """Take in what has changed, in short transactions, so that calls can be logged between."""
        with self._db.read() as connection:
            if self._stale_since(connection) is None:
                return
        with self._folder.lock("rollup"):
            while not self._advance():
                time.sleep(_PAUSE_SECONDS)

    def sums(
        self,
        figures: Mapping[str, str],
        chosen: Filter,
        edges: Sequence[float],
        by: Sequence[str] = (),
    ) -> list[dict[str, Any]]:
        """A row for each group that has entries. Edges are on quarter hours.

        `by` names labels, or `step`: the number of the interval between two `edges`.
        """
        name = self._table.name
        wanted = chosen.wanted
        if "outcome" in wanted and "outcome" not in self._table.labels:
            return []
        where, parameters = conditions(wanted)
        needs_contexts = "context_id" in by or "context_id" in wanted
        differences = ", ".join(
            f"last.{measure} - coalesce(earlier.{measure}, 0) AS {measure}"
            for measure in self._table.measures
        )
        steps = [[edges[step], edges[step + 1]] for step in range(len(edges) - 1)]
        rows = f"""
            WITH steps AS MATERIALIZED (
                SELECT key AS step, json_extract(value, '$[0]') AS start,
                    json_extract(value, '$[1]') AS stop
                FROM json_each(:steps))
            SELECT step, series.*, {differences}
            FROM {name}_series AS series
            CROSS JOIN steps
            CROSS JOIN {name}_rollup AS last ON last.series = series.id AND last.quarter = (
                SELECT max(quarter) FROM {name}_rollup
                WHERE series = series.id AND quarter >= start AND quarter < stop)
            LEFT JOIN {name}_rollup AS earlier ON earlier.series = series.id AND earlier.quarter = (
                SELECT max(quarter) FROM {name}_rollup WHERE series = series.id AND quarter < start)
            WHERE context_id {"!=" if needs_contexts else "="} :all AND {where}"""
        parameters |= {"steps": json.dumps(steps), "all": _ALL}
        with self._folder.lock("rollup"):
            return self._aggregate(figures, rows, parameters, by)

    def sums_of_rows(
        self, figures: Mapping[str, str], chosen: Filter, start: float, stop: float
    ) -> list[dict[str, Any]]:
        """Like `sums`, but from the table itself: for a time that is no whole quarter hour."""
        table = self._table
        if chosen.outcomes and "outcome" not in table.labels:
            return []
        where, parameters = conditions(chosen.wanted)
        measures = ", ".join(f"{sql} AS {name}" for name, sql in table.measures.items())
        rows = f"""
            SELECT {", ".join(table.labels)}, {measures}
            FROM {table.name} INDEXED BY {table.name}_by_time
            WHERE at >= :start AND at < :stop AND {where}"""
        return self._aggregate(figures, rows, parameters | {"start": start, "stop": stop}, ())

    def values(self, label: str) -> set[str]:
        """Every value that a label has had, but the empty one."""
        query = f"SELECT {label} FROM {self._table.name}_series WHERE context_id = ?"
        with self._db.read() as connection:
            return {value for (value,) in connection.execute(query, (_ALL,)) if value}

    def _aggregate(
        self, figures: Mapping[str, str], rows: str, parameters: dict[str, Any], by: Sequence[str]
    ) -> list[dict[str, Any]]:
        columns = [*by, *(f"{sql} AS {name}" for name, sql in figures.items())]
        grouping = f"GROUP BY {', '.join(by)}" if by else ""
        query = f"SELECT {', '.join(columns)} FROM ({rows}) {grouping}"
        with self._db.read() as connection:
            db = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
            return list(db.query(query, parameters))

    def _stale_since(self, connection: sqlite3.Connection) -> float | None:
        query = "SELECT since FROM stale_rollups WHERE source = ?"
        since: float | None = connection.execute(query, (self._table.name,)).fetchone()[0]
        return since

    def _advance(self) -> bool:
        """One transaction's worth of quarter hours. Returns whether the roll-up is then current."""
        name = self._table.name
        with self._db.write() as connection:
            since = self._stale_since(connection)
            if since is None:
                return True
            deadline = time.monotonic() + _WRITE_SECONDS
            connection.execute(
                f"""DELETE FROM {name}_rollup
                WHERE series IN (SELECT id FROM {name}_series) AND quarter >= ?""",
                (quarter_of(since),),
            )
            next_row = f"SELECT min(at) FROM {name} WHERE at >= ?"
            while since is not None and time.monotonic() < deadline:
                quarter = quarter_of(since)
                self._add_quarter(connection, quarter)
                since = connection.execute(next_row, (quarter + QUARTER,)).fetchone()[0]
            connection.execute("UPDATE stale_rollups SET since = ? WHERE source = ?", (since, name))
        return since is None

    def _add_quarter(self, connection: sqlite3.Connection, quarter: int) -> None:
        name, measures = self._table.name, self._table.measures
        labels = ", ".join(self._table.labels)
        sums = ", ".join(f"sum({sql}) AS {measure}" for measure, sql in measures.items())
        totals = ", ".join(f"added.{column} + coalesce(last.{column}, 0)" for column in measures)
        rows = f"FROM {name} WHERE at >= :quarter AND at < :quarter + {QUARTER}"
        parameters = {"quarter": quarter, "all": _ALL}
        for context in ("context_id", ":all"):
            connection.execute(
                f"""INSERT OR IGNORE INTO {name}_series (context_id, {labels})
                SELECT {context}, {labels} {rows}""",
                parameters,
            )
            connection.execute(
                f"""INSERT INTO {name}_rollup (series, quarter, {", ".join(measures)})
                SELECT series.id, :quarter, {totals}
                FROM (SELECT {context} AS context_id, {labels}, {sums} {rows}
                      GROUP BY 1, {labels}) AS added
                JOIN {name}_series AS series USING (context_id, {labels})
                LEFT JOIN {name}_rollup AS last ON last.series = series.id AND last.quarter = (
                    SELECT max(quarter) FROM {name}_rollup WHERE series = series.id)""",
                parameters,
            )


def quarter_of(at: float) -> int:
    """The start of the quarter hour that `at` is in."""
    return int(at // QUARTER) * QUARTER
