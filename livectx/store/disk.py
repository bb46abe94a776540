"""Files that are replaced whole or not at all, and read again only when they have changed."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from livectx.definition.files import decode, read_toml
from livectx.errors import DefinitionError, StorageError

T = TypeVar("T")

_SETTLE_NS = 50_000_000  # two edits this close together can carry one timestamp
_DISK_FULL = ("ENOSPC", "EDQUOT", "EFBIG", "SQLITE_FULL", "SQLITE_IOERR")
_READ_ONLY = ("EACCES", "EPERM", "EROFS", "SQLITE_READ", "SQLITE_CANTOPEN")
_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT")


def storage_error(error: OSError | sqlite3.Error, path: Path) -> StorageError:
    if isinstance(error, OSError):
        code = errno.errorcode.get(error.errno or 0, "")
        why = str(error.strerror)
    else:
        code = getattr(error, "sqlite_errorname", "")
        why = str(error)
    if code.startswith(_DISK_FULL):
        why = "the disk is full or failing. Free some space and try again"
    elif code.startswith(_READ_ONLY):
        why = (
            "it is read-only, or you lack permission. "
            "Change that, or set LIVECTX_HOME to a folder you can write to"
        )
    elif code in _DAMAGED:
        why = "the file is damaged. Move it aside to start a new log; your contexts are not in it"
    return StorageError(f"Cannot use {path}: {why}.")


class Folder:
    """The workspace's folder."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Keeps out other threads and processes. File errors inside it become StorageError."""
        from filelock import FileLock

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / f".{name}.lock", poll_interval=0.005):
                yield
        except OSError as error:
            raise storage_error(error, self.path) from None

    @contextmanager
    def editing(self, name: str, mode: int | None = None) -> Iterator[MutableMapping[str, Any]]:
        """A TOML file as a table to change; its comments are kept."""
        import tomlkit

        path = self.path / name
        with self.lock(path.stem):
            data = path.read_bytes() if path.exists() else b""
            toml_file(path, data)
            document = tomlkit.parse(decode(data))
            yield document
            write(path, tomlkit.dumps(document), mode)


def toml_file(path: Path, data: bytes) -> dict[str, Any]:
    try:
        return read_toml(data)
    except DefinitionError as error:
        raise StorageError(f"{path}: {error}") from None


def write(path: Path, text: str, mode: int | None = None) -> None:
    """Replace the file atomically. The caller holds its lock."""
    path = path.resolve()
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o777
    temporary = path.with_name(f".{path.name}.tmp")
    temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode or 0o666)) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class _Reading(NamedTuple, Generic[T]):
    stamp: object
    data: bytes
    value: T


class Watched(Generic[T]):
    """What `parse` makes of a file's bytes, kept until the file changes."""

    def __init__(self, path: Path, parse: Callable[[bytes], T]) -> None:
        self._path = path
        self._parse = parse
        self._last: _Reading[T] | None = None

    def get(self) -> T | None:
        """None if there is no such file."""
        last = self._last
        try:
            stat = self._path.stat()
            stamp = (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
            if last and last.stamp == stamp:
                return last.value
            settled = abs(time.time_ns() - stat.st_mtime_ns) > _SETTLE_NS
            data = self._path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise storage_error(error, self._path) from None
        value = last.value if last and last.data == data else self._parse(data)
        self._last = _Reading(stamp if settled else None, data, value)
        return value
