"""Format 2: costs."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    pass
