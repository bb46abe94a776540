"""The log as CSV that a spreadsheet opens rightly."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Any

from livectx.shrink.tokens import well_formed
from livectx.store import Store

_FIGURES = (
    "mode caller outcome status ms requests raw_bytes raw_tokens bytes tokens truncated repeated"
)
_HEADER = (
    "call",
    "time",
    "utc_offset",
    "context",
    *_FIGURES.split(),
    "cost_usd",
    "variables",
    "error",
    "chat",
)
_SELECT = f"SELECT id, at, context_id, {_FIGURES.replace(' ', ', ')}, cost, variables, error, chat_id FROM calls"
_BATCH = 2_000
_CELL_LIMIT = 32_000  # Excel spills a longer cell over the rows below it
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Where the list separator is a semicolon, Excel starts a new cell after each one, whatever the quotes.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")


def log_csv(
    store: Store, where: str, parameters: Sequence[object], limit: int | None, zone: tzinfo | None
) -> Iterator[bytes]:
    """Newest first, a batch at a time, with no transaction held between batches. Without `zone`, in local time."""
    names = store.log.names()
    yield codecs.BOM_UTF8 + _lines([_HEADER])
    before, left = 2**63 - 1, 2**63 if limit is None else limit
    while left > 0:
        with store.db.read() as connection:
            query = f"{_SELECT} WHERE id < ? AND {where} ORDER BY id DESC LIMIT ?"
            rows = connection.execute(query, (before, *parameters, min(left, _BATCH))).fetchall()
        if not rows:
            return
        before, left = rows[-1]["id"], left - len(rows)
        yield _lines(_cells(row, names, zone) for row in rows)


def _cells(row: Sequence[Any], names: dict[str, str], zone: tzinfo | None) -> tuple[object, ...]:
    call_id, at, context_id, *figures, cost, variables, error, chat_id = row
    moment = (
        datetime.fromtimestamp(at, zone) if zone else datetime.fromtimestamp(at).astimezone()
    ).isoformat(" ")
    texts = (_text(text) if text else "" for text in (variables, error, chat_id))
    name = _text(names.get(context_id, context_id))
    return (call_id, moment[:19], f"UTC{moment[-6:]}", name, *figures, _decimal(cost), *texts)


@lru_cache(maxsize=256)
def _decimal(amount: float) -> str:
    return f"{Decimal(repr(amount)).normalize():f}"


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    """On one line, with control characters made visible, and an apostrophe before what would start a formula."""
    text = _CONTROL.sub(
        lambda found: " " if found[0] in "\t\r\n" else f"\\u{ord(found[0]):04x}", well_formed(text)
    )
    text = _FORMULA.sub(r"\1'", text)
    return text if len(text) <= _CELL_LIMIT else text[:_CELL_LIMIT] + "…"


def _lines(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode()
