"""The keys with which clients call `livectx serve`. Only their hashes are kept."""

import hashlib
import hmac
import json
import secrets
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass

from livectx.errors import ConflictError, NotFoundError, UsageError
from livectx.store.caps import Caps
from livectx.store.contexts import Contexts
from livectx.store.database import Database

_PREFIX = "lctx_"
_NAME_LENGTH = 60


@dataclass(frozen=True)
class ClientKey:
    name: str
    context_ids: tuple[str, ...]
    """The contexts that it may call; empty for all that are served."""
    max_calls_per_day: int
    created: float


class ClientKeys:
    def __init__(self, db: Database, contexts: Contexts, caps: Caps) -> None:
        self._db = db
        self._contexts = contexts
        self._caps = caps

    def add(self, name: str, contexts: Iterable[str] = (), max_calls_per_day: int = 0) -> str:
        """Make a key and return it. It cannot be shown again."""
        name = name.strip()
        if not name or len(name) > _NAME_LENGTH or not name.isprintable():
            raise UsageError(f"A key needs a name of up to {_NAME_LENGTH} characters, on one line.")
        if not 0 <= max_calls_per_day <= 2**53:
            raise UsageError("A key's cap is a number of calls a day, or 0 for none.")
        ids = list(dict.fromkeys(self._contexts.get(context).id for context in contexts))
        key = _PREFIX + secrets.token_urlsafe(32)
        row = (name, _digest(key), json.dumps(ids), max_calls_per_day, time.time())
        with self._db.write() as connection:
            query = "INSERT OR IGNORE INTO client_keys VALUES (?, ?, ?, ?, ?)"
            if not connection.execute(query, row).rowcount:
                raise ConflictError(f"A key is named '{name}' already. Choose another name.")
        return key

    def remove(self, name: str) -> None:
        """Withdraw a key. Its next request is refused, and its calls stay in the log."""
        with self._db.write() as connection:
            query = "DELETE FROM client_keys WHERE name = ?"
            if not connection.execute(query, (name.strip(),)).rowcount:
                raise NotFoundError(f"No key is named '{name}'.")

    def all(self) -> list[ClientKey]:
        return list(map(_client_key, self._rows()))

    def find(self, key: str) -> ClientKey | None:
        digest = _digest(key)
        matches = [row for row in self._rows() if hmac.compare_digest(row["digest"], digest)]
        return _client_key(matches[0]) if matches else None

    def context_names(self, key: ClientKey) -> list[str]:
        found = self._contexts.by_ids(set(key.context_ids))
        return [found[id_].name if id_ in found else f"{id_} (removed)" for id_ in key.context_ids]

    def calls_today(self, key: ClientKey) -> int:
        return self._caps.used_by_client(key.name)

    def _rows(self) -> list[sqlite3.Row]:
        with self._db.read() as connection:
            return connection.execute("SELECT * FROM client_keys ORDER BY name").fetchall()


def _client_key(row: sqlite3.Row) -> ClientKey:
    context_ids = tuple(json.loads(row["contexts"]))
    return ClientKey(row["name"], context_ids, row["max_calls_per_day"], row["created"])


def _digest(key: str) -> bytes:
    """A key is random and long, so a plain hash hides it."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
