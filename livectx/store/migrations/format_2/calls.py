"""Format 2: counts for caps by day, the size of logged values, and who called from where."""

import sqlite_utils

_STATEMENTS = (
    # What caps are held to. The day `YYYY-MM-00` holds what format 1 knew only of the month.
    """CREATE TABLE request_counts (
        context_id TEXT NOT NULL, day TEXT NOT NULL, requests INTEGER NOT NULL,
        PRIMARY KEY (context_id, day)
    ) WITHOUT ROWID""",
    "INSERT INTO request_counts SELECT id, day, day_requests FROM contexts WHERE day != ''",
    """INSERT INTO request_counts
       SELECT id, substr(day, 1, 8) || '00', month_requests - day_requests
       FROM contexts WHERE month_requests > day_requests""",
    "ALTER TABLE contexts DROP COLUMN day",
    "ALTER TABLE contexts DROP COLUMN day_requests",
    "ALTER TABLE contexts DROP COLUMN month_requests",
    # The bytes of `calls.variables` and of failures' `error`, and the last call without them.
    "ALTER TABLE bodies_total ADD COLUMN values_size INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE bodies_total ADD COLUMN values_erased_to INTEGER NOT NULL DEFAULT 0",
    """UPDATE bodies_total SET values_size = (
        SELECT total(
            length(CAST(nullif(variables, '{}') AS BLOB))
        ) + total(
            CASE outcome WHEN 'failed' THEN length(CAST(error AS BLOB)) END
        ) FROM calls
    )""",
    # A connection's environment, and the name of the key that a served call came with.
    "ALTER TABLE calls ADD COLUMN environment TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE calls ADD COLUMN client TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE model_usage ADD COLUMN environment TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE model_usage ADD COLUMN client TEXT NOT NULL DEFAULT ''",
)


def upgrade(db: sqlite_utils.Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
