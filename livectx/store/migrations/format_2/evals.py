"""Format 2: the runs of evals, and the responses that they reuse."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    db.execute(
        """CREATE TABLE recordings (
            key TEXT PRIMARY KEY, context_id TEXT NOT NULL, environment TEXT NOT NULL,
            response TEXT NOT NULL, body BLOB NOT NULL
        )"""
    )
    db.execute(
        """CREATE TABLE eval_runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, suite_id TEXT NOT NULL, report BLOB NOT NULL
        )"""
    )
    db.execute(
        """CREATE TABLE eval_outcomes (
            run_id INTEGER NOT NULL REFERENCES eval_runs (id) ON DELETE CASCADE,
            number INTEGER NOT NULL, outcome BLOB NOT NULL, seen BLOB,
            PRIMARY KEY (run_id, number)
        )"""
    )
