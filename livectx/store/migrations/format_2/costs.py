"""Format 2: what a request to a model was made of, and the roll-ups in place of blocks."""

import sqlite_utils

_CALL_LABELS = ("context_id", "mode", "caller", "environment", "client", "outcome")
_CALL_SUMS = ("requests", "raw_bytes", "raw_tokens", "bytes", "tokens", "truncated", "repeated")
_USAGE_LABELS = ("context_id", "mode", "caller", "environment", "client", "model")
_USAGE_SUMS = (
    "input_tokens",
    "output_tokens",
    "description_tokens",
    "history_tokens",
    "estimated",
    "opens_message",
)

# Format 1 did not count history: take it to be what a request had over its chat's shortest.
_ESTIMATE_HISTORY = """
    UPDATE model_usage SET history_tokens = input_tokens - shortest.tokens
    FROM (SELECT chat_id, min(input_tokens) AS tokens FROM model_usage
          WHERE context_id = '' GROUP BY chat_id) AS shortest
    WHERE context_id = '' AND model_usage.chat_id = shortest.chat_id"""


def upgrade(db: sqlite_utils.Database) -> None:
    usage = db.table("model_usage")
    usage.add_column("reply_id", str, not_null_default="")
    usage.add_column("description_tokens", int, not_null_default=0)
    usage.add_column("history_tokens", int, not_null_default=0)
    db.execute(_ESTIMATE_HISTORY)
    db.table("blocks").drop()

    # `since` is the time from which a table's roll-up must be made again; NULL if it is current.
    db.execute("CREATE TABLE stale_rollups (source TEXT PRIMARY KEY, since REAL) WITHOUT ROWID")
    _add_rollup(db, "calls", _CALL_LABELS, _CALL_SUMS)
    _add_rollup(db, "model_usage", _USAGE_LABELS, _USAGE_SUMS, ("unpriced_tokens", "undescribed"))


def _add_rollup(
    db: sqlite_utils.Database,
    source: str,
    labels: tuple[str, ...],
    summed: tuple[str, ...],
    derived: tuple[str, ...] = (),
) -> None:
    """The tables that `livectx.costs.rollup` describes, and the triggers that mark them stale."""
    db.table(source).create_index(["at"], f"{source}_by_time")
    series = db.table(f"{source}_series")
    series.create({"id": int} | dict.fromkeys(labels, str), pk="id", not_null=labels)
    series.create_index(labels, f"{source}_series_by_labels", unique=True)
    counts = ", ".join(f"{name} INTEGER NOT NULL" for name in ("entries", *summed, *derived))
    db.execute(
        f"""CREATE TABLE {source}_rollup (
            series INTEGER NOT NULL, quarter INTEGER NOT NULL, cost REAL NOT NULL, {counts},
            PRIMARY KEY (series, quarter)
        ) WITHOUT ROWID"""
    )
    db.execute(f"INSERT INTO stale_rollups SELECT '{source}', min(at) FROM {source}")
    watched = ", ".join(("at", "cost", *labels, *summed))
    changes = (
        ("added", "INSERT", "new.at"),
        ("changed", f"UPDATE OF {watched}", "min(old.at, new.at)"),
        ("removed", "DELETE", "old.at"),
    )
    for name, event, moment in changes:
        db.execute(
            f"""CREATE TRIGGER {source}_{name} AFTER {event} ON {source} BEGIN
                UPDATE stale_rollups SET since = {moment}
                WHERE source = '{source}' AND (since IS NULL OR since > {moment});
            END"""
        )
