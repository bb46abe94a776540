"""The runs that a workspace keeps."""

import zlib

import msgspec
from msgspec.structs import replace

from livectx.errors import NotFoundError
from livectx.evals.report import Outcome, Report
from livectx.store import Store
from livectx.store.chat_records import Call, Part

RUNS_WITH_REQUESTS = 5
"""What the model saw is kept for this many of a suite's latest runs."""

_FORGET_REQUESTS = """
    UPDATE eval_outcomes SET seen = NULL WHERE run_id = (
        SELECT id FROM eval_runs WHERE suite_id = ? ORDER BY id DESC LIMIT 1 OFFSET ?)"""


class StoredRuns:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._settings = store.settings

    def begin(self, report: Report) -> Report:
        """Store a run as stopped, which it is if its process dies. Returns it with its `id`."""
        row = (report.suite_id, _head(replace(report, state="stopped", note="It was cut short.")))
        with self._db.write() as connection:
            query = "INSERT INTO eval_runs (suite_id, report) VALUES (?, ?)"
            run_id = connection.execute(query, row).lastrowid or 0
            connection.execute(_FORGET_REQUESTS, (report.suite_id, RUNS_WITH_REQUESTS))
        return replace(report, id=run_id)

    def add(self, run_id: int, outcome: Outcome, seen: list[Part]) -> None:
        outcome = replace(outcome, calls=[_without_text(call) for call in outcome.calls])
        packed = None
        if self._settings.get().store_bodies:
            packed = zlib.compress(msgspec.json.encode(seen))
        row = (run_id, outcome.number, msgspec.json.encode(outcome), packed)
        with self._db.write() as connection:
            connection.execute("INSERT INTO eval_outcomes VALUES (?, ?, ?, ?)", row)

    def end(self, report: Report) -> None:
        with self._db.write() as connection:
            query = "UPDATE eval_runs SET report = ? WHERE id = ?"
            connection.execute(query, (_head(report), report.id))

    def ids(self, suite_id: str) -> list[int]:
        """Newest first."""
        query = "SELECT id FROM eval_runs WHERE suite_id = ? ORDER BY id DESC"
        with self._db.read() as connection:
            return [run_id for (run_id,) in connection.execute(query, (suite_id,))]

    def get(self, run_id: int) -> Report:
        with self._db.read() as connection:
            query = "SELECT report FROM eval_runs WHERE id = ?"
            head = connection.execute(query, (run_id,)).fetchone()
            query = "SELECT outcome FROM eval_outcomes WHERE run_id = ? ORDER BY number"
            rows = connection.execute(query, (run_id,)).fetchall()
        if not head:
            raise NotFoundError(f"There is no run number {run_id}.")
        outcomes = [msgspec.json.decode(outcome, type=Outcome) for (outcome,) in rows]
        return replace(msgspec.json.decode(head[0], type=Report), id=run_id, outcomes=outcomes)

    def seen(self, run_id: int, number: int) -> list[Part]:
        query = "SELECT seen FROM eval_outcomes WHERE run_id = ? AND number = ? AND seen NOT NULL"
        with self._db.read() as connection:
            row = connection.execute(query, (run_id, number)).fetchone()
        return msgspec.json.decode(zlib.decompress(row[0]), type=list[Part]) if row else []

    def forget(self, suite_id: str) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM eval_runs WHERE suite_id = ?", (suite_id,))


def _head(report: Report) -> bytes:
    return msgspec.json.encode(replace(report, outcomes=[]))


def _without_text(call: Call) -> Call:
    """The text is among what the model saw."""
    return replace(call, result=replace(call.result, text="")) if call.result else call
