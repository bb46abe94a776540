"""Conversations, their replies, what the model was sent, and consent for hosted models."""

import sqlite3
from collections.abc import Iterable

import msgspec

from livectx.definition.model import name_key
from livectx.errors import NotFoundError
from livectx.store.chat_records import Conversation, ModelRequest, Provenance, Reply, Setup
from livectx.store.database import Database

CHAIN_LENGTH = 32
"""A request repeats most of the one before it in its lane, so it is compressed with that one as
its dictionary. After this many, a request stands alone again, to keep reading quick."""

_decode_reply = msgspec.json.Decoder(Reply).decode


class Chats:
    def __init__(self, db: Database) -> None:
        self._db = db

    def begin(self, chat: Conversation, replies: list[Reply]) -> None:
        """Store a new attempt at a question. A conversation that exists keeps its title."""
        rows = [(one.id, chat.id, one.turn, one.lane, _json(one)) for one in replies]
        with self._db.write() as connection:
            connection.execute(
                "INSERT INTO chats VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, setup = excluded.setup",
                (chat.id, chat.owner, chat.title, chat.updated, _json(chat.setup)),
            )
            connection.execute("DELETE FROM unstarted_chats WHERE id = ?", (chat.id,))
            connection.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", rows)

    def update(self, chat: Conversation) -> None:
        """Store the title and switches. Before the first question, each owner's latest are kept."""
        with self._db.write() as connection:
            if chat.started:
                query = "UPDATE chats SET title = ?, setup = ? WHERE id = ?"
                connection.execute(query, (chat.title, _json(chat.setup), chat.id))
            else:
                query = "INSERT OR REPLACE INTO unstarted_chats VALUES (?, ?, ?)"
                connection.execute(query, (chat.owner, chat.id, _json(chat.setup)))

    def unstarted_setup(self, owner: str) -> Setup:
        """The switches that the owner has set for a first question that is still to come."""
        query = "SELECT setup FROM unstarted_chats WHERE owner = ?"
        with self._db.read() as connection:
            row = connection.execute(query, (owner,)).fetchone()
        return msgspec.json.decode(row["setup"], type=Setup) if row else Setup()

    def get(self, chat_id: str, owner: str) -> Conversation:
        """With no `owner`, anyone's."""
        query = "SELECT * FROM chats WHERE id = ? AND ? IN ('', owner)"
        with self._db.read() as connection:
            row = connection.execute(query, (chat_id, owner)).fetchone()
        if not row:
            raise NotFoundError("That conversation does not exist. It may have been deleted.")
        return _conversation(row)

    def recent(self, owner: str, limit: int, search: str) -> list[Conversation]:
        query = """SELECT * FROM chats WHERE owner = ? AND instr(name_key(title), ?)
            ORDER BY updated DESC LIMIT ?"""
        with self._db.read() as connection:
            connection.create_function("name_key", 1, name_key)
            rows = connection.execute(query, (owner, name_key(search), limit))
            return [_conversation(row) for row in rows]

    def of_group(self, prefix: str, limit: int = -1) -> list[Conversation]:
        """Those whose owner starts with `prefix`, newest first."""
        query = "SELECT * FROM chats WHERE instr(owner, ?) = 1 ORDER BY updated DESC LIMIT ?"
        with self._db.read() as connection:
            return [_conversation(row) for row in connection.execute(query, (prefix, limit))]

    def delete(self, chat_id: str) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM chats WHERE id = ?", (chat_id,))

    def replies(self, chat_id: str, last: int | None = None) -> list[Reply]:
        """Every attempt's replies to each question, or to the `last` few, in order."""
        query = """SELECT reply FROM replies WHERE chat_id = :chat
            AND turn > coalesce((SELECT max(turn) FROM replies WHERE chat_id = :chat) - :last, 0)
            ORDER BY turn, rowid"""
        with self._db.read() as connection:
            rows = connection.execute(query, {"chat": chat_id, "last": last})
            return [_decode_reply(text) for (text,) in rows]

    def save_reply(self, reply: Reply) -> None:
        query = "UPDATE replies SET reply = ? WHERE id = ?"
        with self._db.write() as connection:
            connection.execute(query, (_json(reply), reply.id))

    def add_request(self, reply: Reply, request: ModelRequest) -> None:
        count = """SELECT coalesce(max(number) + 1, 0) FROM model_requests
            WHERE chat_id = ? AND lane = ?"""
        with self._db.read() as connection:
            number = connection.execute(count, (reply.chat_id, reply.lane)).fetchone()[0]
            before = _read_request(connection, reply, number - 1) if number % CHAIN_LENGTH else b""
        data = compress(msgspec.json.encode(request), before)
        # The conversation may have been deleted meanwhile.
        insert = (
            "INSERT INTO model_requests SELECT chat_id, lane, ?, id, ? FROM replies WHERE id = ?"
        )
        with self._db.write() as connection:
            connection.execute(insert, (number, data, reply.id))

    def requests(self, reply: Reply) -> list[ModelRequest]:
        """The requests that the model was sent for a reply, in order."""
        query = "SELECT number FROM model_requests WHERE reply_id = ? ORDER BY number"
        with self._db.read() as connection:
            numbers = connection.execute(query, (reply.id,)).fetchall()
            texts = [_read_request(connection, reply, number) for (number,) in numbers]
        return [msgspec.json.decode(text, type=ModelRequest) for text in texts]


class StoredConsents:
    """Which context's data, from which host, may go to which hosted model."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def allows(self, destination: str, source: Provenance) -> bool:
        query = "SELECT 1 FROM consents WHERE destination = ? AND context_id = ? AND host = ?"
        with self._db.read() as connection:
            return bool(connection.execute(query, (destination, source.id, source.host)).fetchall())

    def allow(self, destination: str, sources: Iterable[Provenance]) -> None:
        rows = [(destination, source.id, source.host) for source in sources]
        with self._db.write() as connection:
            connection.executemany("INSERT OR IGNORE INTO consents VALUES (?, ?, ?)", rows)

    def all(self) -> list[tuple[str, str]]:
        """Every pair of destination and context id."""
        with self._db.read() as connection:
            rows = connection.execute("SELECT DISTINCT destination, context_id FROM consents")
            return [tuple(row) for row in rows]

    def withdraw(self, destination: str) -> None:
        with self._db.write() as connection:
            connection.execute("DELETE FROM consents WHERE destination = ?", (destination,))


def compress(request: bytes, before: bytes) -> bytes:
    import zstandard

    dictionary = zstandard.ZstdCompressionDict(before, zstandard.DICT_TYPE_RAWCONTENT)
    return zstandard.ZstdCompressor(dict_data=dictionary).compress(request)


def _read_request(connection: sqlite3.Connection, reply: Reply, number: int) -> bytes:
    """The request of this number in the reply's lane, from the start of its chain."""
    import zstandard

    query = """SELECT data FROM model_requests
        WHERE chat_id = ? AND lane = ? AND number BETWEEN ? AND ? ORDER BY number"""
    first = number - number % CHAIN_LENGTH
    request = b""
    for (data,) in connection.execute(query, (reply.chat_id, reply.lane, first, number)):
        dictionary = zstandard.ZstdCompressionDict(request, zstandard.DICT_TYPE_RAWCONTENT)
        request = zstandard.ZstdDecompressor(dict_data=dictionary).decompress(data)
    return request


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _conversation(row: sqlite3.Row) -> Conversation:
    setup = msgspec.json.decode(row["setup"], type=Setup)
    return Conversation(
        id=row["id"], owner=row["owner"], title=row["title"], updated=row["updated"], setup=setup
    )
