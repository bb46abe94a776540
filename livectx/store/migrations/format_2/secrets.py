"""Format 2: secrets."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    pass
