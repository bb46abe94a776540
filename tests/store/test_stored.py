"""A workspace of each stored format still opens whole. The folders in `stored/` never change."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC
from pathlib import Path

import pytest

from livectx import Workspace
from livectx.costs.period import Filter
from livectx.store.database import VERSION


@pytest.fixture(params=range(1, VERSION), ids="format {}".format)
def ws(request, home):
    shutil.copytree(Path(__file__).parents[1] / "stored" / str(request.param), home)
    with closing(sqlite3.connect(home / "livectx.db")) as db:
        db.executescript((home / "livectx.sql").read_text("utf-8"))
    with Workspace(home) as workspace:
        yield workspace


def test_definitions_secrets_and_settings(ws):
    contexts, broken = ws.scan()
    assert {context.id: context.name for context in contexts} == {
        "city-weather": "City weather",
        "exchange-rates": "환율",
    }
    assert broken == []
    assert ws.secrets.get("RATES_KEY") == "fake-rates-key"
    assert ws.settings.get().currency_rate == 1400
    assert ws.models.current.input_price == 1


def test_the_log_with_its_bodies_and_costs(ws):
    assert [call.outcome for call in ws.log()] == ["ok", "cached", "failed", "cached", "ok"]
    assert "1 USD = 1385.5 KRW" in ws.calls.get(1).text
    assert "light rain" in ws.calls.get(ws.calls.pins("City weather")[0]).text
    totals = ws.costs.report(Filter(ws.costs.all_time(UTC))).totals
    assert totals.calls == 5
    assert totals.api_cost == 0.5
    assert totals.model_tokens == 220
    assert ws.call("City weather", {"city": "Paris"}).id == 6


def test_a_conversation_with_what_the_model_saw(ws):
    (chat,) = ws.chat.recent()
    ((reply,),) = ws.chat.turns(chat.id)
    assert reply.question == "서울 날씨?"
    assert reply.answer == "It is raining in Seoul."
    assert [call.context for call in reply.calls] == ["환율", "City weather"]
    assert "light rain" in ws.chat.seen(reply)[-1].body
