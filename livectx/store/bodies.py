"""What the log holds of calls besides their figures. It is bounded, and serves History and Replay.

A call's request, response and text are its row in `bodies`. Its variables and the words of its
failure are its *values*: they stand in `calls`, so that the whole log can be searched.
"""

import sqlite3

import msgspec
from msgspec.structs import replace

from livectx.errors import UsageError
from livectx.shrink import jsontext
from livectx.store.database import Database
from livectx.store.records import Request, Response, Result
from livectx.store.settings import SettingsFile

NOT_STORED = "The call failed. The details are not stored."

_INSERT = """
    INSERT INTO bodies (call_id, context_id, replay_key, size, detail, response, text, raw)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
# A run of failures does not push out the last good response: that is when Replay needs it.
_DROP_BEYOND_THE_LATEST = """
    DELETE FROM bodies WHERE context_id = :id AND pinned = 0
    AND call_id <= (SELECT call_id FROM bodies WHERE context_id = :id AND pinned = 0
                    ORDER BY call_id DESC LIMIT 1 OFFSET :keep)
    AND call_id IS NOT (SELECT max(call_id) FROM bodies
                        WHERE context_id = :id AND pinned = 0 AND replay_key NOT NULL AND :keep)"""
_DROP_OLDEST = (
    "DELETE FROM bodies WHERE call_id = (SELECT min(call_id) FROM bodies WHERE NOT pinned)"
)
_ERASE_VALUES = """
    UPDATE calls SET variables = '{}', error = iif(outcome = 'failed', :not_stored, error)
    WHERE id BETWEEN :first AND :last AND (variables != '{}' OR outcome = 'failed')"""
_RECORDING = """
    SELECT response, raw FROM bodies WHERE call_id = (
        SELECT call_id FROM bodies WHERE context_id = :id AND (replay_key = :key OR pinned)
        AND (SELECT environment FROM calls WHERE id = call_id) = :environment
        ORDER BY replay_key = :key DESC, call_id DESC LIMIT 1)"""


class _Detail(msgspec.Struct):
    request: Request | None
    notice: str
    console: list[str]
    minified: bool
    caveats: tuple[str, ...] = ()


class Bodies:
    def __init__(self, db: Database, settings: SettingsFile) -> None:
        self._db = db
        self._settings = settings

    def values(self, result: Result) -> tuple[str, str | None]:
        """The `variables` and `error` of a call's row in the log."""
        if self._settings.get().store_bodies:
            return jsontext.dumps(result.variables), result.error
        return "{}", NOT_STORED if result.outcome == "failed" else result.error

    def add(self, connection: sqlite3.Connection, result: Result, *, minified: bool) -> None:
        """Store a call's bodies, within the transaction that logs it.

        With `minified`, its text is its response's JSON minified, and need not be stored too.
        """
        settings = self._settings.get()
        if not settings.store_bodies:
            return
        limit = settings.bodies_megabytes * 1_000_000
        if not result.replayed:  # a copy would push out the recording that it came from
            _insert(connection, result, minified, limit)
            latest = {"id": result.context_id, "keep": settings.bodies_per_context}
            connection.execute(_DROP_BEYOND_THE_LATEST, latest)
        added = _values_size(jsontext.dumps(result.variables), result.outcome, result.error)
        if added:
            connection.execute("UPDATE bodies_total SET values_size = values_size + ?", (added,))
        _shrink(connection, limit)

    def filled(self, result: Result) -> Result:
        """A logged call with its request, response and text, if they are still stored."""
        with self._db.read() as connection:
            query = "SELECT * FROM bodies WHERE call_id = ?"
            row = connection.execute(query, (result.id,)).fetchone()
        if not row:
            return result
        detail = msgspec.json.decode(row["detail"], type=_Detail)
        text = (row["raw"] if row["text"] is None else row["text"]).decode()
        return replace(
            result,
            request=detail.request,
            response=Response.unpacked(row["response"], row["raw"]) if row["response"] else None,
            text=jsontext.minify(text) if detail.minified else text,
            notice=detail.notice,
            caveats=detail.caveats,
            console=detail.console,
        )

    def recording(self, context_id: str, replay_key: str, environment: str) -> Response | None:
        """The environment's last good response for the same request, else its latest pinned."""
        wanted = {"id": context_id, "key": replay_key, "environment": environment}
        with self._db.read() as connection:
            row = connection.execute(_RECORDING, wanted).fetchone()
        return Response.unpacked(*row) if row else None

    def pins(self, context_id: str, environment: str) -> list[int]:
        """The numbers of the context's pinned calls in an environment, oldest first."""
        query = """
            SELECT call_id FROM bodies JOIN calls ON calls.id = call_id
            WHERE bodies.context_id = ? AND pinned = 1 AND environment = ? ORDER BY call_id"""
        with self._db.read() as connection:
            return [call_id for (call_id,) in connection.execute(query, (context_id, environment))]

    def pin(self, context_id: str, call_id: int) -> None:
        """Keep this call's response for good, in place of any pinned for the same values."""
        with self._db.write() as connection:
            query = "SELECT replay_key FROM bodies WHERE call_id = ? AND context_id = ?"
            row = connection.execute(query, (call_id, context_id)).fetchone()
            if not row or row["replay_key"] is None:
                raise UsageError(
                    "Only a successful call whose response is still stored can be pinned."
                )
            connection.execute(
                "UPDATE bodies SET pinned = (call_id = ?) WHERE context_id = ? AND replay_key = ?",
                (call_id, context_id, row["replay_key"]),
            )

    def unpin(self, call_id: int) -> None:
        with self._db.write() as connection:
            connection.execute("UPDATE bodies SET pinned = 0 WHERE call_id = ?", (call_id,))

    def size(self) -> int:
        """The bytes that count toward `bodies_megabytes`."""
        with self._db.read() as connection:
            totals = _totals(connection)
        return int(totals["size"] + totals["values_size"])

    def purge(self, connection: sqlite3.Connection) -> None:
        """Erase all but the pinned bodies."""
        connection.execute("DELETE FROM bodies WHERE pinned = 0")
        (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
        _erase_values(connection, 0, last, left=0)


def _insert(connection: sqlite3.Connection, result: Result, minified: bool, limit: int) -> None:
    if not (result.request or result.response or result.text):
        return
    response, raw = result.response.packed() if result.response else (None, None)
    is_raw = result.response is not None and result.text == result.response.text
    text = None if is_raw or minified else result.text.encode()
    detail = msgspec.json.encode(
        _Detail(
            result.request, result.notice, result.console, minified and not is_raw, result.caveats
        )
    ).decode()
    size = sum(len(part) for part in (detail, response, raw, text) if part)
    replay_key = result.response.replay_key if result.response and result.ok else None
    if size <= limit:
        row = (result.id, result.context_id, replay_key, size, detail, response, text, raw)
        connection.execute(_INSERT, row)


def _shrink(connection: sqlite3.Connection, limit: int) -> None:
    """The oldest go first. Values outlive bodies, but may take only half of the limit."""
    totals = _totals(connection)
    if totals["values_size"] > limit / 2:
        _erase_oldest_values(connection, totals, limit / 2)
        totals = _totals(connection)
    while totals["size"] + totals["values_size"] > limit:
        if not connection.execute(_DROP_OLDEST).rowcount:
            break
        totals = _totals(connection)


def _erase_oldest_values(connection: sqlite3.Connection, totals: sqlite3.Row, keep: float) -> None:
    first = last = totals["values_erased_to"] + 1
    left = totals["values_size"]
    query = "SELECT id, variables, outcome, error FROM calls WHERE id >= ? ORDER BY id"
    for row in connection.execute(query, (first,)):
        last = row["id"]
        left -= _values_size(row["variables"], row["outcome"], row["error"])
        if left <= keep:
            break
    _erase_values(connection, first, last, max(left, 0))


def _erase_values(connection: sqlite3.Connection, first: int, last: int, left: int) -> None:
    connection.execute(_ERASE_VALUES, {"first": first, "last": last, "not_stored": NOT_STORED})
    query = "UPDATE bodies_total SET values_size = ?, values_erased_to = ?"
    connection.execute(query, (left, last))


def _values_size(variables: str, outcome: str, error: str | None) -> int:
    size = 0 if variables == "{}" else len(variables.encode())
    if outcome == "failed" and error and error != NOT_STORED:
        size += len(error.encode())
    return size


def _totals(connection: sqlite3.Connection) -> sqlite3.Row:
    totals: sqlite3.Row = connection.execute("SELECT * FROM bodies_total").fetchone()
    return totals
