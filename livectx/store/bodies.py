"""The stored requests and responses of recent calls: bounded, and the source of History and Replay."""

import sqlite3

import msgspec

from livectx.errors import UsageError
from livectx.shrink import jsontext
from livectx.store.database import Database
from livectx.store.records import Request, Response, Result
from livectx.store.settings import SettingsFile

# A run of failures does not push out the last good response: that is when Replay needs it.
_BEYOND_THE_LATEST = """
    DELETE FROM bodies WHERE context_id = :id AND pinned = 0
    AND call_id <= (SELECT call_id FROM bodies WHERE context_id = :id AND pinned = 0
                    ORDER BY call_id DESC LIMIT 1 OFFSET :keep)
    AND call_id IS NOT (SELECT max(call_id) FROM bodies
                        WHERE context_id = :id AND pinned = 0 AND replay_key NOT NULL AND :keep)"""
_OLDEST = "DELETE FROM bodies WHERE call_id = (SELECT min(call_id) FROM bodies WHERE pinned = 0)"


class _Detail(msgspec.Struct):
    request: Request | None
    notice: str
    console: list[str]
    minified: bool


class Bodies:
    def __init__(self, db: Database, settings: SettingsFile) -> None:
        self._db, self._settings = db, settings

    def add(
        self, connection: sqlite3.Connection, result: Result, packed: tuple[str, bytes] | None
    ) -> None:
        """Store a call's bodies within the transaction that logs it."""
        settings = self._settings.get()
        if not settings.store_bodies or not (result.request or result.response):
            return
        response, raw = packed or (None, None)
        is_raw = result.response and result.text == result.response.text
        minified = result.minified and not is_raw
        text = None if is_raw or minified else result.text.encode()
        detail = msgspec.json.encode(
            _Detail(result.request, result.notice, result.console, minified)
        ).decode()
        size = len(detail) + len(response or "") + len(raw or b"") + len(text or b"")
        if size > settings.bodies_megabytes * 1_000_000:
            return
        replay_key = result.response.replay_key if result.response and result.ok else None
        connection.execute(
            "INSERT INTO bodies (call_id, context_id, replay_key, size, detail, response, text, raw) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (result.id, result.context_id, replay_key, size, detail, response, text, raw),
        )
        connection.execute(
            _BEYOND_THE_LATEST, {"id": result.context_id, "keep": settings.bodies_per_context}
        )
        while (
            _total(connection) > settings.bodies_megabytes * 1_000_000
            and connection.execute(_OLDEST).rowcount
        ):
            pass

    def fill(self, result: Result) -> Result:
        """Give a logged call its request, response and text, if they are still stored."""
        with self._db.read() as connection:
            row = connection.execute(
                "SELECT * FROM bodies WHERE call_id = ?", (result.id,)
            ).fetchone()
        if row:
            detail = msgspec.json.decode(row["detail"], type=_Detail)
            result.request, result.notice, result.console = (
                detail.request,
                detail.notice,
                detail.console,
            )
            result.response = (
                Response.unpacked(row["response"], row["raw"]) if row["response"] else None
            )
            result.text = (row["raw"] if row["text"] is None else row["text"]).decode()
            if detail.minified:
                result.text = jsontext.minify(result.text)
        return result

    def recording(self, context_id: str, replay_key: str) -> Response | None:
        """The last good response for the same request, else the pinned one."""
        with self._db.read() as connection:
            row = connection.execute(
                "SELECT response, raw FROM bodies WHERE call_id = ("
                "  SELECT call_id FROM bodies WHERE context_id = :id AND (replay_key = :key OR pinned)"
                "  ORDER BY replay_key = :key DESC, call_id DESC LIMIT 1)",
                {"id": context_id, "key": replay_key},
            ).fetchone()
        return Response.unpacked(*row) if row else None

    def pinned(self, context_id: str) -> int | None:
        """The number of the context's pinned call."""
        with self._db.read() as connection:
            query = "SELECT max(call_id) FROM bodies WHERE context_id = ? AND pinned = 1"
            call_id: int | None = connection.execute(query, (context_id,)).fetchone()[0]
        return call_id

    def pin(self, context_id: str, call_id: int | None) -> None:
        """Make this call the context's one pinned recording; None unpins."""
        with self._db.write() as connection:
            connection.execute(
                "UPDATE bodies SET pinned = 0 WHERE context_id = ? AND pinned = 1", (context_id,)
            )
            query = "UPDATE bodies SET pinned = 1 WHERE call_id = ? AND context_id = ? AND replay_key NOT NULL"
            if (
                call_id is not None
                and not connection.execute(query, (call_id, context_id)).rowcount
            ):
                raise UsageError(
                    "Only a successful call whose response is still stored can be pinned."
                )

    def size(self) -> int:
        with self._db.read() as connection:
            return _total(connection)

    def purge(self) -> None:
        """Erase the cache and every stored body but the pinned ones, from the file too. The figures stay."""
        with self._db.write() as connection:
            connection.execute("DELETE FROM bodies WHERE pinned = 0")
            connection.execute("DELETE FROM cache")
        with self._db.read() as connection:
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")


def _total(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT size FROM bodies_total").fetchone()[0])
