"""Format 2: the keys with which clients call `livectx serve`."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    # `contexts` is a JSON list of ids, and empty for all that are served.
    db.execute(
        """CREATE TABLE client_keys (
            name TEXT PRIMARY KEY COLLATE NOCASE, digest BLOB NOT NULL, contexts TEXT NOT NULL,
            max_calls_per_day INTEGER NOT NULL, created REAL NOT NULL
        )"""
    )
