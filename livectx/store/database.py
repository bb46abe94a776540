"""Connections to `livectx.db`, which threads and processes share."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from livectx.errors import StorageError
from livectx.store.disk import Folder, storage_error

VERSION = 2
"""The number of migrations. It is repeated here so that opening a current database need not import them."""


class Database:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.path = folder.path / "livectx.db"
        self._idle: dict[
            int, list[sqlite3.Connection]
        ] = {}  # by process id: SQLite connections do not survive a fork
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A connection in autocommit mode, whose rows are `sqlite3.Row`."""
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            try:
                connection = idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                idle.append(connection)
        except sqlite3.Error as error:
            raise storage_error(error, self.path) from None

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction that holds the write lock from its start. Keep it short: calls wait for it."""
        with self.read() as connection, self._writer:
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=120, isolation_level=None, check_same_thread=False
        )
        try:
            if self._version(connection) < VERSION:
                from livectx.store.migrations import migrate

                with self._folder.lock("database"):
                    if self._version(connection) < VERSION:
                        migrate(self.path)
            # In WAL mode, NORMAL loses nothing when a process dies, and stays consistent when the power fails.
            connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST;"
                "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432"
            )
        except BaseException:
            connection.close()
            raise
        connection.row_factory = sqlite3.Row
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StorageError(
                f"{self.path} was written by a newer release of livectx (format {version}; this one reads {VERSION}). "
                "Upgrade livectx. The file has not been changed."
            )
        return version
