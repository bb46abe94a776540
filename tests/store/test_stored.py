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

STORED = Path(__file__).parents[1] / "stored"
format_1 = pytest.mark.parametrize("version", [1])
format_2 = pytest.mark.parametrize("version", [2])


@pytest.fixture
def ws(version, home):
    shutil.copytree(STORED / str(version), home)
    with closing(sqlite3.connect(home / "livectx.db")) as db:
        db.executescript((home / "livectx.sql").read_text("utf-8"))
    with Workspace(home) as workspace:
        yield workspace


def test_every_format_has_a_workspace():
    assert sorted(int(folder.name) for folder in STORED.iterdir()) == list(range(1, VERSION + 1))


@format_1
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


@format_1
def test_the_log_with_its_bodies_and_costs(ws):
    assert [call.outcome for call in ws.log()] == ["ok", "cached", "failed", "cached", "ok"]
    assert "1 USD = 1385.5 KRW" in ws.calls.get(1).text
    assert "light rain" in ws.calls.get(ws.calls.pins("City weather")[0]).text
    totals = ws.costs.report(Filter(ws.costs.all_time(UTC))).totals
    assert totals.calls == 5
    assert totals.api_cost == 0.5
    assert totals.model_tokens == 220
    assert ws.call("City weather", {"city": "Paris"}).id == 6


@pytest.mark.parametrize("version", [1, 2])
def test_a_conversation_with_what_the_model_saw(ws):
    (chat,) = ws.chat.recent()
    ((reply,),) = ws.chat.turns(chat.id)
    assert reply.question == "서울 날씨?"
    assert reply.answer == "It is raining in Seoul."
    assert [call.context for call in reply.calls] == ["환율", "City weather"]
    assert "light rain" in ws.chat.seen(reply)[-1].body


@format_2
def test_a_connection_with_its_secret_and_a_client_key(ws):
    assert ws.scan()[1] == []
    assert ws.connections.environments() == ["staging"]
    assert ws.get("환율").tool_name == "rates"
    assert ws.secrets.get("RATES_KEY") == "fake-rates-key"
    assert "KRW" in ws.call("환율").text
    assert ws.secrets.new_origins(ws.add(name="Other", url="https://a.example/?k=${RATES_KEY}"))
    key = ws.keys.find("lctx_cZQo7SeZWGNyAAmKNV0k6-fAG8jBlP-ZXIZXG4JeGYc")
    assert (key.name, key.max_calls_per_day) == ("msty", 9)


@format_2
def test_the_log_and_its_totals(ws):
    outcomes = ["ok", "replayed", "ok", "ok", "cached", "failed", "cached", "ok"]
    assert [call.outcome for call in ws.log()] == outcomes
    assert "KRW" in ws.calls.get(1).text
    totals = ws.costs.report(Filter(ws.costs.all_time(UTC))).totals
    assert (totals.calls, totals.api_cost, totals.model_tokens) == (8, 0.5, 880)


@format_2
def test_an_eval_run_and_a_rehearsed_demo(ws):
    (report,) = ws.evals.reports("Weather")
    passed, failed = report.scores[0].cases
    assert (passed.stage, failed.stage) == (None, "api")
    assert "light rain" in ws.evals.seen(report, passed)[-1].text
    assert ws.demos.get("날씨").language == "ko"
    assert "It is raining in Seoul." in ws.demos.report("날씨")
