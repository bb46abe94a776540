"""Format 2: a model's requests are compressed, and some of a reply's fields have new names."""

import json
from itertools import groupby

import sqlite_utils

from livectx.store.chats import CHAIN_LENGTH, compress

_TABLES = (
    # The switches of each owner's next conversation, until its first question is asked.
    """CREATE TABLE unstarted_chats (
        owner TEXT PRIMARY KEY, id TEXT NOT NULL, setup TEXT NOT NULL
    )""",
    "ALTER TABLE model_requests RENAME TO old_requests",
    "DROP INDEX model_requests_by_reply",
    # A lane's requests are numbered from 0. `data` is one as JSON, compressed by Zstandard.
    """CREATE TABLE model_requests (
        chat_id TEXT NOT NULL, lane TEXT NOT NULL, number INTEGER NOT NULL,
        reply_id TEXT NOT NULL REFERENCES replies ON DELETE CASCADE, data BLOB NOT NULL,
        UNIQUE (chat_id, lane, number)
    )""",
    "CREATE INDEX model_requests_by_reply ON model_requests (reply_id)",
)


def upgrade(db: sqlite_utils.Database) -> None:
    for statement in _TABLES:
        db.execute(statement)
    _rename_fields(db)
    _compress_requests(db)
    db.execute("DROP TABLE old_requests")
    db.execute("DROP TABLE request_pieces")


def _rename_fields(db: sqlite_utils.Database) -> None:
    db.execute(
        """UPDATE chats SET setup = json_set(
            json_remove(setup, '$.rival'), '$.second_model', json(json_extract(setup, '$.rival'))
        )"""
    )
    db.execute("UPDATE replies SET lane = 'second' WHERE lane = 'rival'")
    for reply_id, lane in db.execute("SELECT id, lane FROM replies").fetchall():
        (text,) = db.execute("SELECT reply FROM replies WHERE id = ?", [reply_id]).fetchone()
        reply = json.loads(text)
        reply["lane"] = lane
        reply["provenance"] = reply.pop("held")
        for call in reply["calls"]:
            recording = call.pop("recording")
            if recording:
                call["result"]["caveats"] = [recording]
        text = json.dumps(reply, ensure_ascii=False)
        db.execute("UPDATE replies SET reply = ? WHERE id = ?", [text, reply_id])


def _compress_requests(db: sqlite_utils.Database) -> None:
    rows = db.execute(
        """SELECT chat_id, lane, reply_id, parts, body
        FROM old_requests JOIN replies ON replies.id = reply_id
        ORDER BY chat_id, lane, old_requests.rowid"""
    ).fetchall()
    for _, in_lane in groupby(rows, lambda row: row[:2]):
        before = b""
        for number, (chat_id, lane, reply_id, parts, body) in enumerate(in_lane):
            fields = {"parts": json.loads(_joined(db, parts)), "body": _joined(db, body)}
            request = json.dumps(fields, ensure_ascii=False).encode()
            data = compress(request, before if number % CHAIN_LENGTH else b"")
            row = [chat_id, lane, number, reply_id, data]
            db.execute("INSERT INTO model_requests VALUES (?, ?, ?, ?, ?)", row)
            before = request


def _joined(db: sqlite_utils.Database, numbers: str) -> str:
    """Format 1 split a text at each `"role":`, and kept the numbers of its pieces."""
    query = """SELECT text FROM json_each(?) AS wanted
        JOIN request_pieces ON request_pieces.id = wanted.value ORDER BY wanted.key"""
    return '"role":'.join(text for (text,) in db.execute(query, [numbers]))
