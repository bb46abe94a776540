"""Format 2: drafts."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    pass
