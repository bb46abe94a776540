"""The first tables."""

import sqlite_utils


def upgrade(db: sqlite_utils.Database) -> None:
    for statement in (*_CALLS, *_CHATS, *_COSTS):
        db.execute(statement)


_CALLS = (
    # Every id that was ever in use, with its last known name and its count toward the caps.
    # `usual_tokens` holds for the definition whose digest is `shaping`; `reshaped` is when that last changed.
    """CREATE TABLE contexts (
        id TEXT PRIMARY KEY, name TEXT NOT NULL,
        day TEXT NOT NULL DEFAULT '', day_requests INTEGER NOT NULL DEFAULT 0,
        month_requests INTEGER NOT NULL DEFAULT 0,
        usual_tokens REAL, shaping INTEGER, reshaped REAL, last_digest INTEGER
    ) WITHOUT ROWID""",
    # Rows are only ever appended. `repeated` marks a live response equal to the context's one before.
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, context_id TEXT NOT NULL, mode TEXT NOT NULL,
        caller TEXT NOT NULL, outcome TEXT NOT NULL, variables TEXT NOT NULL, status INTEGER, ms REAL NOT NULL,
        requests INTEGER NOT NULL, raw_bytes INTEGER NOT NULL, raw_tokens INTEGER NOT NULL,
        bytes INTEGER NOT NULL, tokens INTEGER NOT NULL, truncated INTEGER NOT NULL, cost REAL NOT NULL,
        error TEXT, chat_id TEXT, repeated INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX calls_by_context ON calls (context_id)",
    # `replay_key` is set on good responses only. `text` is NULL where it is `raw`, as it is or minified.
    """CREATE TABLE bodies (
        call_id INTEGER PRIMARY KEY, context_id TEXT NOT NULL, replay_key TEXT, pinned INTEGER NOT NULL DEFAULT 0,
        size INTEGER NOT NULL, detail TEXT NOT NULL, response TEXT, text BLOB, raw BLOB
    )""",
    "CREATE INDEX bodies_by_context ON bodies (context_id, pinned, call_id, replay_key)",
    "CREATE TABLE bodies_total (size INTEGER NOT NULL)",
    "INSERT INTO bodies_total VALUES (0)",
    "CREATE TRIGGER body_added AFTER INSERT ON bodies BEGIN UPDATE bodies_total SET size = size + new.size; END",
    "CREATE TRIGGER body_removed AFTER DELETE ON bodies BEGIN UPDATE bodies_total SET size = size - old.size; END",
    """CREATE TABLE cache (
        key TEXT PRIMARY KEY, at REAL NOT NULL, expires REAL NOT NULL, size INTEGER NOT NULL,
        response TEXT NOT NULL, raw BLOB NOT NULL
    )""",
    "CREATE INDEX cache_by_expiry ON cache (expires, size)",
)

_CHATS = (
    """CREATE TABLE chats (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL, updated REAL NOT NULL, setup TEXT NOT NULL
    )""",
    "CREATE INDEX chats_by_owner ON chats (owner, updated)",
    """CREATE TABLE replies (
        id TEXT PRIMARY KEY, chat_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        turn INTEGER NOT NULL, lane TEXT NOT NULL, reply TEXT NOT NULL
    )""",
    "CREATE INDEX replies_by_chat ON replies (chat_id, turn)",
    # Each request to a model repeats the conversation, so it is kept as a list of pieces that are stored once.
    """CREATE TABLE request_pieces (
        id INTEGER PRIMARY KEY, chat_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        digest BLOB NOT NULL, text TEXT NOT NULL, UNIQUE (chat_id, digest)
    )""",
    """CREATE TABLE model_requests (
        reply_id TEXT NOT NULL REFERENCES replies ON DELETE CASCADE, parts TEXT NOT NULL, body TEXT NOT NULL
    )""",
    "CREATE INDEX model_requests_by_reply ON model_requests (reply_id)",
    # A private context's data, fetched from `host`, may go to the hosted model at `destination`.
    """CREATE TABLE consents (
        destination TEXT NOT NULL, context_id TEXT NOT NULL, host TEXT NOT NULL,
        PRIMARY KEY (destination, context_id, host)
    ) WITHOUT ROWID""",
)

_COSTS = (
    # Rows are only ever appended. A request to a model is one row for each context's share of its input, and one,
    # with an empty `context_id`, for the rest; they add up to the request. `cost` is NULL if the price was unknown.
    """CREATE TABLE model_usage (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, chat_id TEXT, turn INTEGER, caller TEXT NOT NULL,
        model TEXT NOT NULL, context_id TEXT NOT NULL, mode TEXT NOT NULL, input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, estimated INTEGER NOT NULL, cost REAL,
        opens_message INTEGER NOT NULL
    )""",
    "CREATE INDEX model_usage_by_message ON model_usage (chat_id, turn)",
    # The figures of runs of rows in `calls` and `model_usage`, by column. They can be deleted, and are made again.
    """CREATE TABLE blocks (
        source TEXT NOT NULL, number INTEGER NOT NULL, earliest REAL NOT NULL, latest REAL NOT NULL,
        columns BLOB NOT NULL, PRIMARY KEY (source, number)
    )""",
)
