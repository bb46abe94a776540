"""Writing rows into a workspace's log, and reading its CSV."""

import codecs
import csv
import io
import time

from livectx.costs.record import record_usage
from livectx.models import Usage


def insert(ws, table, **row):
    with ws.store.db.write() as connection:
        connection.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            [*row.values()],
        )


def add_call(ws, **fields):
    usual = {
        "at": time.time(),
        "context_id": "a",
        "mode": "push",
        "caller": "chat",
        "outcome": "ok",
        "variables": "{}",
    }
    sizes = {
        "ms": 10,
        "requests": 1,
        "raw_bytes": 400,
        "raw_tokens": 100,
        "bytes": 160,
        "tokens": 40,
    }
    insert(ws, "calls", **usual | sizes | {"truncated": 0, "cost": 0} | fields)


def record(ws, sent=1000, received=100, price=0.00001, **options):
    """A request to a model whose tokens, in and out, cost `price` each."""
    costs = {} if price is None else {"input_cost": sent * price, "output_cost": received * price}
    record_usage(
        ws.store, Usage("test:model", sent, received, **costs), **{"caller": "chat"} | options
    )


def rows(chunks):
    data = b"".join(chunks)
    assert data.startswith(codecs.BOM_UTF8)
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
