"""The call log, and the counts that caps are held to."""

import sqlite3
import time
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from livectx.definition import Context
from livectx.definition.model import name_key
from livectx.errors import NotFoundError, RefusedError
from livectx.shrink import jsontext
from livectx.store.bodies import Bodies
from livectx.store.contexts import Contexts
from livectx.store.database import Database
from livectx.store.records import Result

DRAFT_ID = "(draft)"

_PLAIN = "at context_id mode caller outcome status ms requests raw_bytes raw_tokens bytes tokens cost error chat_id"
_FIELDS = _PLAIN.split()
_INSERT = f"""
    INSERT INTO calls ({", ".join(_FIELDS)}, truncated, variables, repeated)
    VALUES ({"?, " * (len(_FIELDS) + 2)} coalesce((SELECT last_digest = ? FROM contexts WHERE id = ?), 0))"""
_COUNT = """
    INSERT INTO contexts (id, name, day, day_requests, month_requests, usual_tokens, shaping, last_digest)
    VALUES (:id, :name, :day, :requests, :requests, :tokens, :shaping, :digest)
    ON CONFLICT (id) DO UPDATE SET
        name = :name,
        day_requests = max(0, :requests + day_requests * (day = :day)),
        month_requests = max(0, :requests + month_requests * (substr(day, 1, 7) = substr(:day, 1, 7))),
        day = :day,
        usual_tokens = CASE WHEN shaping = :shaping THEN 0.7 * usual_tokens + 0.3 * :tokens
                       ELSE coalesce(:tokens, usual_tokens) END,
        reshaped = CASE WHEN :unsaved OR shaping != :shaping THEN :now ELSE reshaped END,
        shaping = coalesce(:shaping, shaping),
        last_digest = coalesce(:digest, last_digest)"""


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(time.time()))


def _counts(
    context: Context, requests: int, tokens: int | None = None, digest: int | None = None
) -> dict[str, object]:
    """The parameters of _COUNT."""
    return {
        "id": context.id or DRAFT_ID,
        "name": context.name if context.id else "Unsaved drafts",
        "day": _today(),
        "now": time.time(),
        "requests": requests,
        "tokens": tokens,
        "shaping": None if tokens is None else context.fingerprint,
        "digest": digest,
        "unsaved": False,
    }


class UsualSize(NamedTuple):
    tokens: int
    """A moving average."""
    since: float
    """When the log last held the size of another definition of the context; 0 if it never has."""


class Log:
    def __init__(self, db: Database, bodies: Bodies, contexts: Contexts) -> None:
        self._db, self._bodies, self._contexts = db, bodies, contexts

    def reserve(self, context: Context) -> None:
        """Count one request before it is sent, or refuse it. Exact across processes."""
        context_id = context.id or DRAFT_ID
        with self._db.write() as connection:
            today, month = _used(connection, context_id)
            for used, cap, period, key in (
                (month, context.max_calls_per_month, "month", "max_calls_per_month"),
                (today, context.max_calls_per_day, "day", "max_calls_per_day"),
            ):
                if cap and used >= cap:
                    raise RefusedError(
                        f"Refused: the cap of {cap:,} calls a {period} is used up. "
                        f"It starts again with the next {period} (UTC). To go on now, raise {key}."
                    )
            connection.execute(_COUNT, _counts(context, 1))

    def used(self, context_id: str) -> tuple[int, int]:
        """Requests sent today and this month, in UTC."""
        with self._db.read() as connection:
            return _used(connection, context_id)

    def add(self, context: Context, result: Result, reserved: int = 0) -> None:
        """Commit a call and set its `id`. `reserved` requests have been counted for it already."""
        packed = result.response.packed() if result.response else None
        digest = zlib.crc32(packed[1]) if packed and result.outcome == "ok" else None
        row = [getattr(result, name) for name in _FIELDS]
        row += [result.truncated, jsontext.dumps(result.variables), digest, result.context_id]
        counts = _counts(
            context, result.requests - reserved, result.tokens if result.ok else None, digest
        )
        saved = (
            self._contexts.by_id(context.id)
            if context.id and result.caller == "playground"
            else None
        )
        if (
            saved and saved.fingerprint != context.fingerprint
        ):  # a test of unsaved changes, whose size is not the context's
            counts |= {"tokens": None, "shaping": None, "unsaved": True}
        with self._db.write() as connection:
            result.id = connection.execute(_INSERT, row).lastrowid or 0
            connection.execute(_COUNT, counts)
            self._bodies.add(connection, result, packed)

    def names(self) -> dict[str, str]:
        """The name of every context that exists or was ever called, by id."""
        with self._db.read() as connection:
            known: dict[str, str] = dict(
                connection.execute("SELECT id, name FROM contexts").fetchall()
            )
        return known | {context.id: context.name for context in self._contexts.all()}

    def last_id_named(self, name: str) -> str | None:
        """The id of a context, perhaps deleted, that has this name."""
        ids = [id_ for id_, known in self.names().items() if name_key(known) == name_key(name)]
        return ids[-1] if ids else None

    def usual_sizes(self, contexts: Iterable[Context]) -> dict[str, UsualSize]:
        """What each context has lately delivered per call, by id, if that is known for its definition as it is now."""
        shapings = {context.id: context.fingerprint for context in contexts}
        with self._db.read() as connection:
            rows = connection.execute(
                "SELECT id, usual_tokens, shaping, reshaped FROM contexts WHERE shaping NOT NULL"
            )
            return {
                context_id: UsualSize(round(tokens), reshaped or 0)
                for context_id, tokens, shaping, reshaped in rows
                if shapings.get(context_id) == shaping
            }

    def expect_size(self, context: Context, tokens: int) -> None:
        """Count a size toward the usual one, though no call was made."""
        with self._db.write() as connection:
            connection.execute(_COUNT, _counts(context, 0, tokens))

    def select(self, where: str = "1", *parameters: object, limit: int = -1) -> list[Result]:
        """Calls without their bodies, newest first. `where` is SQL written by livectx, never by a user."""
        query = f"""SELECT *, (SELECT name FROM contexts WHERE contexts.id = context_id) AS last_name
            FROM calls WHERE {where} ORDER BY id DESC LIMIT ?"""
        with self._db.read() as connection:
            rows = connection.execute(query, (*parameters, limit)).fetchall()
        saved = self._contexts.by_ids({row["context_id"] for row in rows})
        return [_result(row, saved.get(row["context_id"])) for row in rows]

    def get(self, call_id: int) -> Result:
        """One call, with its request, response and text if they are still stored."""
        if not (found := self.select("id = ?", call_id)):
            raise NotFoundError(f"The log has no call number {call_id}.")
        return self._bodies.fill(found[0])

    def history(self, context_id: str) -> list[Result]:
        """The context's calls whose response is still stored, newest first, without their bodies."""
        return self.select(
            "id IN (SELECT call_id FROM bodies WHERE context_id = ? AND response NOT NULL)",
            context_id,
        )


def _used(connection: sqlite3.Connection, context_id: str) -> tuple[int, int]:
    row = connection.execute("SELECT * FROM contexts WHERE id = ?", (context_id,)).fetchone()
    today = _today()
    if not row or row["day"][:7] != today[:7]:
        return 0, 0
    return row["day_requests"] if row["day"] == today else 0, row["month_requests"]


def _result(row: sqlite3.Row, saved: Context | None) -> Result:
    return Result(
        id=row["id"],
        context=saved.name if saved else row["last_name"] or row["context_id"],
        truncated=bool(row["truncated"]),
        variables=jsontext.loads(row["variables"]),
        **{name: row[name] for name in _FIELDS},
    )
