"""The counts of requests that caps are held to, by UTC day."""

import sqlite3
import time
from typing import NamedTuple

from livectx.definition import Context
from livectx.errors import CapError
from livectx.store.database import Database

_ADD = """
    INSERT INTO request_counts VALUES (:id, :day, max(0, :requests))
    ON CONFLICT DO UPDATE SET requests = max(0, requests + :requests)"""
_USED = """
    SELECT total(requests) FILTER (WHERE day = :day), total(requests) FROM request_counts
    WHERE context_id = :id AND day BETWEEN :month || '-00' AND :month || '-31'"""
_MOVE = """
    INSERT INTO request_counts SELECT :to, day, requests FROM request_counts WHERE context_id = :id
    ON CONFLICT DO UPDATE SET requests = requests + excluded.requests"""


class RequestsSent(NamedTuple):
    today: int
    this_month: int


class Quota(NamedTuple):
    id: str
    per_day: int
    per_month: int
    whose: str = ""


def quotas(context: Context) -> list[Quota]:
    """What a request counts toward: its context's caps, and those of its connection."""
    own = Quota(context.id, context.max_calls_per_day, context.max_calls_per_month)
    shared = context.resolution
    if not shared or shared.problem:
        return [own]
    whose = f" for the connection '{context.connection}'"
    caps = (shared.max_calls_per_day, shared.max_calls_per_month)
    return [own, Quota(shared.counted_as, *caps, whose)]


class Caps:
    def __init__(self, db: Database) -> None:
        self._db = db

    def used(self, context_id: str) -> RequestsSent:
        with self._db.read() as connection:
            return _used(connection, context_id, time.time())

    def reserve(self, context: Context, at: float) -> None:
        """Count one request before it is sent, or refuse it. Exact across processes."""
        with self._db.write() as connection:
            for quota in quotas(context):
                used = _used(connection, quota.id, at)
                _check(used.this_month, quota.per_month, "month", quota.whose)
                _check(used.today, quota.per_day, "day", quota.whose)
            for quota in quotas(context):
                count(connection, quota.id, at, 1)

    def used_by_client(self, client: str) -> int:
        """The calls made with a key today."""
        return self.used(client_id(client)).today

    def admit(self, client: str, cap: int, at: float) -> None:
        """Count one call of a key, or refuse it."""
        with self._db.write() as connection:
            if _used(connection, client_id(client), at).today >= cap:
                raise CapError(
                    f"Refused: this key's cap of {cap:,} calls a day is used up. "
                    "It starts again with the next day (UTC)."
                )
            count(connection, client_id(client), at, 1)


def client_id(client: str) -> str:
    """A key's calls are counted under this, in place of a context's id."""
    return f"key:{client}"


def count(connection: sqlite3.Connection, context_id: str, at: float, requests: int) -> None:
    """Add to a day's count. A negative number gives back what was reserved and not sent."""
    if requests:
        connection.execute(_ADD, {"id": context_id, "day": _day(at), "requests": requests})


def move(connection: sqlite3.Connection, context_id: str, to: str) -> None:
    connection.execute(_MOVE, {"id": context_id, "to": to})
    connection.execute("DELETE FROM request_counts WHERE context_id = ?", (context_id,))


def _check(used: int, cap: int, period: str, whose: str) -> None:
    if cap and used >= cap:
        raise CapError(
            f"Refused: the cap of {cap:,} calls a {period}{whose} is used up. It starts again "
            f"with the next {period} (UTC). To go on now, raise max_calls_per_{period}."
        )


def _used(connection: sqlite3.Connection, context_id: str, at: float) -> RequestsSent:
    day = _day(at)
    row = connection.execute(_USED, {"id": context_id, "day": day, "month": day[:7]}).fetchone()
    return RequestsSent(int(row[0]), int(row[1]))


def _day(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(at))
