"""The responses that evals reuse. The log's limits and its purge leave them alone."""

from livectx.definition import Context
from livectx.store.database import Database
from livectx.store.records import Response
from livectx.store.settings import SettingsFile


class Recordings:
    """With `store_bodies` off, new ones are kept in memory. Contexts are given flat."""

    def __init__(self, db: Database, settings: SettingsFile) -> None:
        self._db = db
        self._settings = settings
        self._in_memory: dict[str, tuple[Context, Response]] = {}

    def get(self, key: str) -> Response | None:
        if key in self._in_memory:
            return self._in_memory[key][1]
        query = "SELECT response, body FROM recordings WHERE key = ?"
        with self._db.read() as connection:
            row = connection.execute(query, (key,)).fetchone()
        return Response.unpacked(*row) if row else None

    def put(self, key: str, context: Context, response: Response) -> None:
        if not self._settings.get().store_bodies:
            self._in_memory[key] = (context, response)
            return
        row = (key, context.id, context.environment, *response.packed())
        with self._db.write() as connection:
            connection.execute("INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?)", row)
        self._in_memory.pop(key, None)

    def of(self, context: Context) -> list[Response]:
        """The context's recordings in its environment, newest first."""
        place = (context.id, context.environment)
        query = "SELECT response, body FROM recordings WHERE context_id = ? AND environment = ?"
        with self._db.read() as connection:
            found = [Response.unpacked(*row) for row in connection.execute(query, place)]
        for owner, response in list(self._in_memory.values()):
            if (owner.id, owner.environment) == place:
                found.append(response)
        return sorted(found, key=lambda response: response.at, reverse=True)

    def forget(self, context: Context) -> None:
        """In every environment."""
        entries = list(self._in_memory.items())
        self._in_memory = {key: entry for key, entry in entries if entry[0].id != context.id}
        with self._db.write() as connection:
            connection.execute("DELETE FROM recordings WHERE context_id = ?", (context.id,))
