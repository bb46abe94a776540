"""The call log."""

import sqlite3
import time
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from livectx.definition import Context
from livectx.definition.model import name_key
from livectx.errors import NotFoundError
from livectx.shrink import jsontext
from livectx.store import caps
from livectx.store.bodies import Bodies
from livectx.store.cache import Cache
from livectx.store.contexts import Contexts
from livectx.store.database import Database
from livectx.store.records import Result

DRAFT = "draft:"
"""How the id starts under which a context that was never saved is logged."""

_COLUMNS = (
    *("at", "context_id", "mode", "caller", "chat_id", "environment", "client"),
    *("outcome", "status", "ms", "requests", "cost"),
    *("raw_bytes", "raw_tokens", "bytes", "tokens"),
)
_INSERT = f"""
    INSERT INTO calls ({", ".join(_COLUMNS)}, variables, error, truncated, repeated)
    VALUES (
        {"?, " * len(_COLUMNS)} ?, ?, ?,
        coalesce((SELECT last_digest = ? FROM contexts WHERE id = ?), 0)
    )"""
_REMEMBER = """
    INSERT INTO contexts (id, name, usual_tokens, shaping, last_digest)
    VALUES (:id, :name, :tokens, :fingerprint, :digest)
    ON CONFLICT (id) DO UPDATE SET
        name = :name,
        usual_tokens = CASE WHEN shaping = :fingerprint THEN 0.7 * usual_tokens + 0.3 * :tokens
                       ELSE coalesce(:tokens, usual_tokens) END,
        reshaped = CASE WHEN shaping != :fingerprint THEN :now ELSE reshaped END,
        shaping = coalesce(:fingerprint, shaping),
        last_digest = coalesce(:digest, last_digest)"""


class UsualSize(NamedTuple):
    tokens: int
    """A moving average."""
    since: float
    """When the log last held the size of another definition of the context; 0 if it never has."""


def log_id(context: Context) -> str:
    """The id under which a context's calls are logged. Unsaved contexts differ by name."""
    return context.id or f"{DRAFT}{name_key(context.name)}"


def is_draft(context_id: str) -> bool:
    return context_id.startswith(DRAFT) or context_id == "(draft)"  # as format 1 logged them all


class Log:
    def __init__(self, db: Database, bodies: Bodies, cache: Cache, contexts: Contexts) -> None:
        self._db = db
        self._bodies = bodies
        self._cache = cache
        self._contexts = contexts

    def add(
        self,
        result: Result,
        context: Context | None,
        reserved: int = 0,
        minified: bool = False,
        client_capped: bool = False,
    ) -> Result:
        """Commit a call, and return it with its `id`. A query has no `context`.

        `reserved` requests have been counted toward the caps already, and so has the call
        itself if its key is `client_capped`.
        """
        digest = None
        if result.response and result.outcome == "ok":
            digest = zlib.crc32(result.response.text.encode())
        row = [getattr(result, name) for name in _COLUMNS]
        row += [*self._bodies.values(result), result.truncated, digest, result.context_id]
        unsaved = context is not None and self._tests_unsaved_changes(context, result)
        with self._db.write() as connection:
            result = replace(result, id=connection.execute(_INSERT, row).lastrowid or 0)
            for quota in caps.quotas(context) if context else []:
                caps.count(connection, quota.id, result.at, result.requests - reserved)
            if result.client and not client_capped:
                caps.count(connection, caps.client_id(result.client), result.at, 1)
            if context:
                tokens = result.tokens if result.ok and not unsaved else None
                _remember(connection, context, result.at, tokens, digest)
            self._bodies.add(connection, result, minified=minified)
            self._cache.drop_expired(connection)
        return result

    def adopt(self, draft_id: str, context_id: str) -> None:
        """Give a draft's calls, and its count toward the caps, to the context saved from it."""
        with self._db.write() as connection:
            for table in ("calls", "bodies"):
                query = f"UPDATE {table} SET context_id = ? WHERE context_id = ?"
                connection.execute(query, (context_id, draft_id))
            caps.move(connection, draft_id, context_id)
            connection.execute("DELETE FROM contexts WHERE id = ?", (draft_id,))

    def purge(self) -> None:
        """Erase from the file the cache, and all of each call but its figures. Pins stay."""
        with self._db.write() as connection:
            self._bodies.purge(connection)
            self._cache.clear(connection)
        with self._db.read() as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def names(self) -> dict[str, str]:
        """The name of every context that exists or was ever called, by id."""
        with self._db.read() as connection:
            known = dict(connection.execute("SELECT id, name FROM contexts").fetchall())
        return known | {context.id: context.name for context in self._contexts.all()}

    def last_id_named(self, name: str) -> str | None:
        """The id of a context, perhaps deleted, that has this name."""
        ids = [id_ for id_, known in self.names().items() if name_key(known) == name_key(name)]
        return ids[-1] if ids else None

    def usual_sizes(self, contexts: Iterable[Context]) -> dict[str, UsualSize]:
        """What each context has lately delivered per call, by id, where known as it is now."""
        fingerprints = {context.id: context.fingerprint for context in contexts}
        query = "SELECT id, usual_tokens, shaping, reshaped FROM contexts WHERE shaping NOT NULL"
        with self._db.read() as connection:
            return {
                context_id: UsualSize(round(tokens), changed_at or 0)
                for context_id, tokens, fingerprint, changed_at in connection.execute(query)
                if fingerprints.get(context_id) == fingerprint
            }

    def expect_size(self, context: Context, tokens: int) -> None:
        """Count a size toward the usual one, though no call was made."""
        with self._db.write() as connection:
            _remember(connection, context, time.time(), tokens)

    def select(self, where: str = "1", *parameters: object, limit: int = -1) -> list[Result]:
        """Calls without their bodies, newest first. `where` is livectx's SQL, never a user's."""
        query = f"""
            SELECT *, (SELECT name FROM contexts WHERE contexts.id = context_id) AS last_name
            FROM calls WHERE {where} ORDER BY id DESC LIMIT ?"""
        with self._db.read() as connection:
            rows = connection.execute(query, (*parameters, limit)).fetchall()
        saved = self._contexts.by_ids({row["context_id"] for row in rows})
        return [_result(row, saved.get(row["context_id"])) for row in rows]

    def get(self, call_id: int) -> Result:
        """One call, with its request, response and text if they are still stored."""
        found = self.select("id = ?", call_id)
        if not found:
            raise NotFoundError(f"The log has no call number {call_id}.")
        return self._bodies.filled(found[0])

    def history(self, context_id: str) -> list[Result]:
        """The context's calls whose response is still stored, newest first, without bodies."""
        stored = "id IN (SELECT call_id FROM bodies WHERE context_id = ? AND response NOT NULL)"
        return self.select(stored, context_id)

    def _tests_unsaved_changes(self, context: Context, result: Result) -> bool:
        """The size of such a call is not the saved context's."""
        if result.caller not in ("playground", "eval") or is_draft(context.id):
            return False
        saved = self._contexts.by_id(context.id)
        return saved is not None and saved.fingerprint != context.fingerprint


def _remember(
    connection: sqlite3.Connection,
    context: Context,
    now: float,
    tokens: int | None,
    digest: int | None = None,
) -> None:
    """Note the context's name, its usual size and the digest of its latest response."""
    parameters = {
        "id": context.id,
        "name": context.name,
        "now": now,
        "tokens": tokens,
        "fingerprint": None if tokens is None else context.fingerprint,
        "digest": digest,
    }
    connection.execute(_REMEMBER, parameters)


def _result(row: sqlite3.Row, saved: Context | None) -> Result:
    return Result(
        id=row["id"],
        context=saved.name if saved else row["last_name"] or row["context_id"],
        error=row["error"],
        truncated=bool(row["truncated"]),
        variables=jsontext.loads(row["variables"]),
        **{name: row[name] for name in _COLUMNS},
    )
