"""Raw responses that may be served again, shared by every process of the workspace."""

import time

from livectx.store.database import Database
from livectx.store.records import Response

MAX_BYTES = 200_000_000


class Cache:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str, seconds: float) -> Response | None:
        now = time.time()
        with self._db.read() as connection:
            query = "SELECT response, raw FROM cache WHERE key = ? AND at > ? AND at <= ?"
            row = connection.execute(query, (key, now - seconds, now)).fetchone()
        return Response.unpacked(*row) if row else None

    def put(self, key: str, response: Response, seconds: float) -> None:
        fields, raw = response.packed()
        with self._db.write() as connection:
            connection.execute("DELETE FROM cache WHERE expires < ?", (time.time(),))
            row = (key, response.at, response.at + seconds, len(fields) + len(raw), fields, raw)
            connection.execute("INSERT OR REPLACE INTO cache VALUES (?, ?, ?, ?, ?, ?)", row)
            while connection.execute("SELECT total(size) FROM cache").fetchone()[0] > MAX_BYTES:
                connection.execute(
                    "DELETE FROM cache WHERE expires = (SELECT min(expires) FROM cache)"
                )
