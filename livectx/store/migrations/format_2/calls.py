"""Format 2: calls."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    pass
