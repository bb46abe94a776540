"""The database's schema. A released migration never changes: append one, and raise `VERSION`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlite_utils

from livectx.store.migrations import format_1, format_2

migrations = sqlite_utils.Migrations("livectx")


def migrate(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=120)) as connection:
        db = sqlite_utils.Database(connection, execute_plugins=False)
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.enable_wal()
        migrations.apply(db)
        db.execute(f"PRAGMA user_version = {len(migrations.applied(db))}")


@migrations()
def m001_first_tables(db: sqlite_utils.Database) -> None:
    format_1.upgrade(db)


@migrations()
def m002_second_format(db: sqlite_utils.Database) -> None:
    format_2.upgrade(db)
