"""Format 2: what a request to a model was made of."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    usage = db.table("model_usage")
    usage.add_column("reply_id", str, not_null_default="")
    usage.add_column("description_tokens", int, not_null_default=0)
    usage.add_column("history_tokens", int, not_null_default=0)
