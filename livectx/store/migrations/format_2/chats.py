"""Format 2: chats."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    pass
