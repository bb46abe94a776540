"""What format 1 could hold beyond the stored workspace: a second model, and a recording."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from livectx import Workspace
from livectx.models import ModelChoice

STORED = Path(__file__).parents[1] / "stored" / "1" / "livectx.sql"
CHANGES = """
    UPDATE chats SET setup = json_set(setup, '$.rival', json('{"provider":"ollama","name":"b"}'));
    UPDATE replies SET lane = 'rival', reply = json_set(reply, '$.calls[0].recording', 'Recorded.');
"""


def test_renamed_fields_and_every_request_come_through(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "livectx.db")) as db:
        db.executescript(STORED.read_text("utf-8") + CHANGES)
    with Workspace(home) as ws:
        [chat] = ws.chat.recent()
        [[reply]] = ws.chat.turns(chat.id)
        requests = ws.chat.seen(reply)
    assert chat.setup.second_model == ModelChoice("ollama", "b")
    assert reply.lane == "second"
    assert reply.calls[0].result.caveats == ("Recorded.",)
    assert {source.id for source in reply.provenance} == {"exchange-rates", "city-weather"}
    assert [len(request.parts) for request in requests] == [4, 6]
    assert [len(json.loads(request.body)["messages"]) for request in requests] == [2, 4]
