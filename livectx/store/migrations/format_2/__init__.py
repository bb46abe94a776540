"""What format 2 adds, by subject."""

import sqlite_utils

from livectx.store.migrations.format_2 import calls, chats, costs, evals, keys


def upgrade(db: sqlite_utils.Database) -> None:
    calls.upgrade(db)
    chats.upgrade(db)
    costs.upgrade(db)
    keys.upgrade(db)
    evals.upgrade(db)
