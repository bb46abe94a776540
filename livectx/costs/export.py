"""CSV that a spreadsheet opens rightly, and the log and the models' usage as rows for it."""

import codecs
import csv
import io
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from livectx.shrink.tokens import well_formed
from livectx.store import Store
from livectx.units import Money

CALLS = """
    SELECT id AS call, at, context_id, mode, caller, outcome, status, ms, requests, raw_bytes,
        raw_tokens, bytes, tokens, truncated, repeated, cost, variables, error, chat_id AS chat,
        environment, client
    FROM calls"""
# A request's rows are stored together, and the last of them has no context.
MODEL_USAGE = """
    SELECT id AS row, at, context_id, mode, caller, model,
        (SELECT min(last.id) FROM model_usage AS last
         WHERE last.id >= model_usage.id AND last.context_id = '') AS request,
        input_tokens, output_tokens, cached_tokens, estimated, cost, chat_id AS chat,
        environment, client
    FROM model_usage"""

_BATCH = 2_000
_CELL_LIMIT = 32_000  # Excel spills a longer cell over the rows below it
_BREAK = re.compile("[\t\r\n]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Where the list separator is a semicolon, Excel starts a cell after each one, whatever the quotes.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8 with a BOM, a batch of rows at a time."""
    yield codecs.BOM_UTF8
    remaining = iter(rows)
    batch: list[Sequence[object]] = [header]
    while batch:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(map(_cell, row) for row in batch)
        yield buffer.getvalue().encode()
        batch = list(islice(remaining, _BATCH))


def table_csv(
    store: Store,
    select: str,
    where: str,
    parameters: Mapping[str, Any],
    *,
    money: Money,
    zone: tzinfo | None = None,
    limit: int | None = None,
) -> Iterator[bytes]:
    """`select` is CALLS or MODEL_USAGE. Newest first; without `zone`, in local time."""
    names = store.log.names()
    with store.db.read() as connection:
        columns = [column[0] for column in connection.execute(f"{select} LIMIT 0").description]
    number, _, _, *others = columns
    header = [number, "time", "utc_offset", "context"]
    header += ["cost_usd" if name == "cost" else name for name in others]
    is_converted = money.currency != "USD"
    if is_converted:
        header.append(f"cost_{money.currency.lower()}")

    def cells(row: sqlite3.Row) -> list[object]:
        row_id, at, context_id, *figures = row
        moment = datetime.fromtimestamp(at).astimezone(zone).isoformat(" ")
        values = [row_id, moment[:19], f"UTC{moment[-6:]}", names.get(context_id, context_id)]
        if is_converted:
            figures.append(money.convert(row["cost"]))
        return values + figures

    rows = _newest_first(store, select, where, parameters)
    return to_csv(header, map(cells, islice(rows, limit)))


def _newest_first(
    store: Store, select: str, where: str, parameters: Mapping[str, Any]
) -> Iterator[sqlite3.Row]:
    """No transaction is held between batches. With an index, each would sort all that remain."""
    query = f"{select} NOT INDEXED WHERE id < :before AND {where} ORDER BY id DESC LIMIT {_BATCH}"
    before = 2**63 - 1
    while True:
        with store.db.read() as connection:
            rows = connection.execute(query, {**parameters, "before": before}).fetchall()
        if not rows:
            return
        yield from rows
        before = rows[-1][0]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return _decimal(value)
    return _text(value) if isinstance(value, str) else value


@lru_cache(maxsize=256)
def _decimal(amount: float) -> str:
    return f"{Decimal(f'{amount:.12g}'):f}"


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    """On one line, with visible control characters and an apostrophe before a formula."""
    text = _BREAK.sub(" ", well_formed(text))
    text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    text = _FORMULA.sub(r"\1'", text)
    return text if len(text) <= _CELL_LIMIT else text[:_CELL_LIMIT] + "…"
