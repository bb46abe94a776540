import re
import subprocess
import sys
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.costs.period import Filter, Period
from livectx.engine import Share
from tests.browser import ROOT
from tests.logs import add_call, record, rows


def test_the_command_writes_korean_and_small_prices_plainly(ws, api, cli):
    ws.add(name='서울, "날씨"', url=api.url + "/{city}", mode="pull", price_per_call=0.00001)
    ws.call("Exchange rates"), ws.call('서울, "날씨"', {"city": "부산"})
    newest, oldest = rows([cli("log", "--csv").stdout.encode()])
    assert newest["context"] == '서울, "날씨"'
    assert newest["variables"] == '{"city":"부산"}'
    assert newest["cost_usd"] == "0.00001"
    assert oldest["context"] == "Exchange rates"


@pytest.mark.parametrize("name", ["=1+1", "+SUM(A1)", "-2", "@cmd", "＝1"])
def test_a_name_is_no_formula(ws, api, name):
    ws.call(ws.add(name=name, url=api.url))
    assert rows(ws.costs.log_csv())[0]["context"] == f"'{name}"


@given(st.text(st.sampled_from("=+-@;,\"' \t\r\n\x1b\x9b\u202ea한"), min_size=1))
def test_any_text_stays_one_harmless_cell(ws, text):
    add_call(ws, error=text, outcome="failed")
    [row] = rows(ws.costs.log_csv(limit=1))
    assert not re.search(r'(^|;)[\s"]*[-=+@]|[\x00-\x1f\x7f-\x9f\u202e]', row["error"])
    assert row["error"].count("한") == text.count("한")


def test_limits_hold_across_batches(ws):
    for number in range(4500):
        add_call(ws, context_id="ab"[number % 2])
    assert [int(row["call"]) for row in rows(ws.costs.log_csv("b", 2100))] == list(
        range(4500, 300, -2)
    )
    assert len(rows(ws.costs.log_csv())) == 4500
    assert rows(ws.costs.log_csv(limit=0)) == []


def test_times_are_in_the_viewers_zone(ws):
    add_call(ws, at=1_767_225_600)
    [row] = rows(
        ws.costs.filtered_csv(
            Filter(Period(date(2026, 1, 1), date(2026, 1, 1), ZoneInfo("Asia/Kathmandu")))
        )
    )
    assert row["time"] == "2026-01-01 05:45:00"
    assert row["utc_offset"] == "UTC+05:45"


@pytest.fixture
def billed(ws, api):
    """$0.50 to an API and $0.011 to a model, shown in KRW."""
    ws.settings.update(currency="KRW", currency_rate=1000)
    ws.call(ws.add(name="=Paid", url=api.url, price_per_call=0.5))
    record(ws, shares=[Share(ws.get("=Paid").id, "push", 600)])


def test_the_report_is_in_the_chosen_currency_and_adds_up(billed, cli):
    paid, conversation, total = rows([cli("costs", "--csv").stdout.encode()])
    assert paid["context"] == "'=Paid"
    assert paid["api_cost"] == "500"
    assert paid["model_cost"] == "6"
    assert conversation["model_cost"] == "5"
    assert total["total_cost"] == "511"
    assert total["currency"] == "KRW"
    assert cli("costs", "--days", 2, "--json").json["totals"]["total_cost"] == 511
    assert "500 KRW" in cli("costs").stdout


def test_model_requests_can_be_exported(ws, billed):
    rest, share = rows(ws.costs.usage_csv(Filter(Period.latest(2))))
    assert share["request"] == rest["request"]
    assert share["context"] == "'=Paid"
    assert share["cost_usd"] == "0.006"
    assert share["cost_krw"] == "6"
    assert rest["output_tokens"] == "100"


def test_the_command_forecasts(billed, cli):
    bill = cli("costs", "--forecast", "--messages-per-day", 10, "--json").json
    assert bill["total"] == 10 * 30 * 500
    assert rows([cli("costs", "--forecast", "--csv").stdout.encode()])[-1]["cost"] == "15000000"
    assert "A month: 15,000,000 KRW" in cli("costs", "--forecast").stdout


def test_the_command_on_an_empty_workspace(cli):
    assert cli("costs", "--json").json["contexts"] == []
    assert cli("costs", "--forecast").returncode == 0
    assert cli("costs", "--json", "--csv").returncode == 2


def test_the_price_and_the_export_load_nothing_heavy(ws):
    ws.log()  # making the database loads pandas, through sqlite-utils
    script = (
        "import sys, livectx; costs = livectx.Workspace().costs;"
        "costs.price_per_token(); list(costs.log_csv());"
        "print({'pandas', 'genai_prices'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.strip() == "set()"
