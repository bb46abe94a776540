import re
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.costs.period import Filter, Period
from tests.logs import add_call, rows


def test_the_command_writes_korean_and_small_prices_plainly(ws, api, cli):
    ws.add(name='서울, "날씨"', url=api.url + "/{city}", mode="pull", price_per_call=0.00001)
    ws.call("Exchange rates"), ws.call('서울, "날씨"', {"city": "부산"})
    newest, oldest = rows([cli("log", "--csv").stdout.encode()])
    assert (newest["context"], newest["variables"], newest["cost_usd"]) == (
        '서울, "날씨"',
        '{"city":"부산"}',
        "0.00001",
    )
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
    assert (row["time"], row["utc_offset"]) == ("2026-01-01 05:45:00", "UTC+05:45")
