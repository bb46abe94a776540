"""Connections to `livectx.db`, which threads and processes share."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar
from weakref import WeakSet

from livectx.errors import StorageError
from livectx.store.disk import Folder, storage_error

T = TypeVar("T")

VERSION = 2
"""The number of migrations, repeated here so that a current database need not import them."""

TIMEOUT_SECONDS = 120

_PAUSE_SECONDS = 0.002
_PRAGMAS = (
    # In WAL mode this loses nothing when a process dies, and stays consistent in a power cut.
    "synchronous = NORMAL",
    "foreign_keys = ON",
    "secure_delete = FAST",
    "wal_autocheckpoint = 4000",
    "journal_size_limit = 33554432",
)

_may_block = ContextVar("may_block", default=True)
_databases: "WeakSet[Database]" = WeakSet()


class _BusyError(Exception):
    """Someone else holds the write lock, and this thread must not wait for it."""


class Database:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.path = folder.path / "livectx.db"
        self._idle: list[sqlite3.Connection] = []
        self._is_open = False
        _databases.add(self)

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A connection in autocommit mode, whose rows are `sqlite3.Row`."""
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.Error as error:
            raise storage_error(error, self.path) from None

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction that holds the write lock from its start. Keep it short."""
        with self.read() as connection:
            started = time.monotonic()
            while not _begin(connection):
                if not _may_block.get():
                    raise _BusyError
                self._check_timeout(started)
                time.sleep(_PAUSE_SECONDS)
            with connection:
                yield connection

    async def run(self, work: Callable[..., T], *arguments: Any, size: int = 0) -> T:
        """Do `work`, which makes one `write` of about `size` bytes, and never block the loop."""
        import asyncio

        from livectx.background import offloaded

        await self.open()
        started = time.monotonic()
        while True:
            token = _may_block.set(False)
            try:
                return await offloaded(size, work, *arguments)
            except _BusyError:
                self._check_timeout(started)
            finally:
                _may_block.reset(token)
            waited = time.monotonic() - started
            await asyncio.sleep(min(_PAUSE_SECONDS + waited / 10, 0.1))

    async def open(self) -> None:
        """Make the first connection in a thread: it may wait for a migration."""
        import asyncio

        if not self._is_open:
            self._idle.append(await asyncio.to_thread(self._connect))

    def close(self) -> None:
        self._is_open = False
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _check_timeout(self, started: float) -> None:
        if time.monotonic() - started > TIMEOUT_SECONDS:
            raise StorageError(f"Cannot use {self.path}: another program keeps it locked.")

    def _connect(self) -> sqlite3.Connection:
        try:
            connection = sqlite3.connect(
                self.path, TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._upgrade(connection)
                for pragma in _PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
            except BaseException:
                connection.close()
                raise
        except sqlite3.Error as error:
            raise storage_error(error, self.path) from None
        connection.row_factory = sqlite3.Row
        self._is_open = True
        return connection

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) == VERSION:
            return
        from livectx.store.migrations import migrate

        with self._folder.lock("database"):
            if self._version(connection) < VERSION:
                for file in self.path.parent.glob(f"{self.path.name}*"):
                    file.chmod(0o600)
                migrate(self.path)

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StorageError(
                f"{self.path} was written by a newer release of livectx (format {version}; "
                f"this one reads {VERSION}). Upgrade livectx. The file has not been changed."
            )
        return version


def _begin(connection: sqlite3.Connection) -> bool:
    """Take the write lock if it is free. SQLite's own wait could not be interrupted."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        return False
    finally:
        connection.execute(f"PRAGMA busy_timeout = {TIMEOUT_SECONDS * 1000}")
    return True


def _close_all() -> None:
    """A connection that crosses a fork would leave the child without SQLite's locks."""
    for database in list(_databases):
        database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)
