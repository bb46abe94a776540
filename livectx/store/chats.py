"""Conversations, their replies, what the model was sent for each, and consent to send data to hosted models."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable

import msgspec

from livectx.errors import NotFoundError
from livectx.store.chat_records import Conversation, Held, Part, Reply, Seen, Setup
from livectx.store.database import Database

_SEAM = '"role":'  # once in each message, in our parts and in every provider's body
_decode_reply = msgspec.json.Decoder(Reply).decode


class Chats:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, chat: Conversation) -> None:
        """Store a conversation, or mark it as the latest. One that exists keeps its title."""
        with self._db.write() as connection:
            connection.execute(
                "INSERT INTO chats VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, setup = excluded.setup",
                (chat.id, chat.owner, chat.title, chat.updated, _json(chat.setup)),
            )

    def update(self, chat: Conversation) -> None:
        """Store a conversation's title and switches, if it is stored at all."""
        with self._db.write() as connection:
            query = "UPDATE chats SET title = ?, setup = ? WHERE id = ?"
            connection.execute(query, (chat.title, _json(chat.setup), chat.id))

    def get(self, chat_id: str) -> Conversation:
        with self._db.read() as connection:
            row = connection.execute("SELECT * FROM chats WHERE id = ?", (chat_id,)).fetchone()
        if not row:
            raise NotFoundError("That conversation does not exist. It may have been deleted.")
        return _conversation(row)

    def recent(self, owner: str, limit: int, search: str = "") -> list[Conversation]:
        query = "SELECT * FROM chats WHERE owner = ? AND instr(lower(title), lower(?)) ORDER BY updated DESC LIMIT ?"
        with self._db.read() as connection:
            return [_conversation(row) for row in connection.execute(query, (owner, search, limit))]

    def delete(self, chat_id: str) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM chats WHERE id = ?", (chat_id,))

    def turns(self, chat_id: str) -> int:
        """How many questions the conversation has. They are numbered from 1."""
        with self._db.read() as connection:
            return (
                connection.execute(
                    "SELECT max(turn) FROM replies WHERE chat_id = ?", (chat_id,)
                ).fetchone()[0]
                or 0
            )

    def replies(self, chat_id: str, after: int = 0) -> list[Reply]:
        """The replies to the questions after number `after`, in order."""
        query = "SELECT reply FROM replies WHERE chat_id = ? AND turn > ? ORDER BY turn, rowid"
        with self._db.read() as connection:
            return [_decode_reply(text) for (text,) in connection.execute(query, (chat_id, after))]

    def earlier(self, reply: Reply) -> list[Reply]:
        """What came before a reply in its own lane, in order."""
        query = (
            "SELECT reply FROM replies WHERE chat_id = ? AND turn < ? AND lane = ? ORDER BY turn"
        )
        with self._db.read() as connection:
            rows = connection.execute(query, (reply.chat_id, reply.turn, reply.lane))
            return [_decode_reply(text) for (text,) in rows]

    def begin(self, replies: list[Reply]) -> None:
        """Store the replies to one question, in place of any that it had."""
        with self._db.write() as connection:
            first = replies[0]
            connection.execute(
                "DELETE FROM replies WHERE chat_id = ? AND turn = ?", (first.chat_id, first.turn)
            )
            rows = [
                (reply.id, reply.chat_id, reply.turn, reply.lane, _json(reply)) for reply in replies
            ]
            connection.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", rows)

    def save_reply(self, reply: Reply) -> None:
        with self._db.write() as connection:
            connection.execute(
                "UPDATE replies SET reply = ? WHERE id = ?", (_json(reply), reply.id)
            )

    def add_seen(self, reply: Reply, seen: Seen) -> None:
        with self._db.write() as connection:
            if connection.execute("SELECT 1 FROM replies WHERE id = ?", (reply.id,)).fetchone():
                parts, body = (
                    _put(connection, reply.chat_id, text) for text in (_json(seen.parts), seen.body)
                )
                connection.execute(
                    "INSERT INTO model_requests VALUES (?, ?, ?)", (reply.id, parts, body)
                )

    def seen(self, reply_id: str) -> list[Seen]:
        """The requests that the model was sent for a reply, in order."""
        query = "SELECT parts, body FROM model_requests WHERE reply_id = ? ORDER BY rowid"
        with self._db.read() as connection:
            return [
                Seen(
                    msgspec.json.decode(_take(connection, parts), type=list[Part]),
                    _take(connection, body),
                )
                for parts, body in connection.execute(query, (reply_id,)).fetchall()
            ]

    def consents(self, destination: str) -> set[tuple[str, str]]:
        """The pairs of context id and host whose data may go to `destination`."""
        query = "SELECT context_id, host FROM consents WHERE destination = ?"
        with self._db.read() as connection:
            return {
                (context_id, host) for context_id, host in connection.execute(query, (destination,))
            }

    def consented(self) -> list[tuple[str, str]]:
        """Every pair of destination and context id."""
        with self._db.read() as connection:
            return list(
                map(
                    tuple,
                    connection.execute("SELECT DISTINCT destination, context_id FROM consents"),
                )
            )

    def consent(self, destination: str, sources: Iterable[Held]) -> None:
        rows = [(destination, source.id, source.host) for source in sources]
        with self._db.write() as connection:
            connection.executemany("INSERT OR IGNORE INTO consents VALUES (?, ?, ?)", rows)

    def withdraw(self, destination: str) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM consents WHERE destination = ?", (destination,))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _conversation(row: sqlite3.Row) -> Conversation:
    setup = msgspec.json.decode(row["setup"], type=Setup)
    return Conversation(
        id=row["id"], owner=row["owner"], title=row["title"], updated=row["updated"], setup=setup
    )


def _put(connection: sqlite3.Connection, chat_id: str, text: str) -> str:
    numbers = []
    for piece in text.split(_SEAM):
        key = (chat_id, hashlib.sha256(piece.encode()).digest()[:16])
        known = connection.execute(
            "SELECT id FROM request_pieces WHERE chat_id = ? AND digest = ?", key
        ).fetchone()
        insert = "INSERT INTO request_pieces (chat_id, digest, text) VALUES (?, ?, ?)"
        numbers.append(known[0] if known else connection.execute(insert, (*key, piece)).lastrowid)
    return _json(numbers)


def _take(connection: sqlite3.Connection, numbers: str) -> str:
    query = "SELECT text FROM request_pieces WHERE id = ?"
    return _SEAM.join(
        connection.execute(query, (number,)).fetchone()[0] for number in json.loads(numbers)
    )
