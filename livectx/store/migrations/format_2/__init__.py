"""What format 2 adds, by subject."""

import sqlite_utils

from livectx.store.migrations.format_2 import calls, chats, costs, drafts, evals, keys, secrets


def upgrade(db: sqlite_utils.Database) -> None:
    calls.upgrade(db)
    chats.upgrade(db)
    costs.upgrade(db)
    drafts.upgrade(db)
    secrets.upgrade(db)
    keys.upgrade(db)
    evals.upgrade(db)
