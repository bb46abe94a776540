"""The responses that evals reuse. The log's limits and its purge leave them alone."""

from collections.abc import Iterable

from livectx.store.database import Database
from livectx.store.records import Response
from livectx.store.settings import SettingsFile


class Recordings:
    """With `store_bodies` off, new ones are kept in memory."""

    def __init__(self, db: Database, settings: SettingsFile) -> None:
        self._db = db
        self._settings = settings
        self._in_memory: dict[str, Response] = {}

    def get(self, key: str) -> Response | None:
        if key in self._in_memory:
            return self._in_memory[key]
        query = "SELECT response, body FROM recordings WHERE key = ?"
        with self._db.read() as connection:
            row = connection.execute(query, (key,)).fetchone()
        return Response.unpacked(*row) if row else None

    def put(self, key: str, context_id: str, response: Response) -> None:
        if not self._settings.get().store_bodies:
            self._in_memory[key] = response
            return
        row = (key, context_id, *response.packed())
        with self._db.write() as connection:
            connection.execute("INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?)", row)
        self._in_memory.pop(key, None)

    def forget(self, context_ids: Iterable[str]) -> None:
        self._in_memory.clear()
        rows = [(context_id,) for context_id in context_ids]
        with self._db.write() as connection:
            connection.executemany("DELETE FROM recordings WHERE context_id = ?", rows)
