"""Raw responses that may be served again."""

import sqlite3
import time

from livectx.store.database import Database
from livectx.store.records import Response
from livectx.store.settings import SettingsFile

MAX_BYTES = 200_000_000


class Cache:
    """Shared by every process of the workspace; with `store_bodies` off, kept in memory."""

    def __init__(self, db: Database, settings: SettingsFile) -> None:
        self._db = db
        self._settings = settings
        self._in_memory: dict[str, tuple[float, Response]] = {}

    def get(self, key: str, seconds: float) -> Response | None:
        response = self._find(key)
        if response and 0 <= time.time() - response.at < seconds:
            return response
        return None

    def put(self, key: str, response: Response, seconds: float) -> None:
        expires = response.at + seconds
        if not self._settings.get().store_bodies:
            self._keep_in_memory(key, response, expires)
            return
        fields, raw = response.packed()
        row = (key, response.at, expires, len(fields) + len(raw), fields, raw)
        with self._db.write() as connection:
            connection.execute("INSERT OR REPLACE INTO cache VALUES (?, ?, ?, ?, ?, ?)", row)
            while connection.execute("SELECT total(size) FROM cache").fetchone()[0] > MAX_BYTES:
                connection.execute(
                    "DELETE FROM cache WHERE expires = (SELECT min(expires) FROM cache)"
                )

    def drop_expired(self, connection: sqlite3.Connection) -> None:
        connection.execute("DELETE FROM cache WHERE expires < ?", (time.time(),))

    def clear(self, connection: sqlite3.Connection) -> None:
        connection.execute("DELETE FROM cache")
        self._in_memory = {}

    def _find(self, key: str) -> Response | None:
        if not self._settings.get().store_bodies:
            entry = self._in_memory.get(key)
            return entry[1] if entry else None
        with self._db.read() as connection:
            query = "SELECT response, raw FROM cache WHERE key = ?"
            row = connection.execute(query, (key,)).fetchone()
        return Response.unpacked(*row) if row else None

    def _keep_in_memory(self, key: str, response: Response, expires: float) -> None:
        now = time.time()
        kept, size = {key: (expires, response)}, response.size
        for other, (its_expiry, its_response) in self._in_memory.items():  # newest first
            size += its_response.size
            if its_expiry > now and size <= MAX_BYTES:
                kept.setdefault(other, (its_expiry, its_response))
        self._in_memory = kept
