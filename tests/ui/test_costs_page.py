import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from livectx.engine import Share
from livectx.store.settings import ModelChoice
from livectx.ui import session
from tests.browser import ROOT, choose, click, fill, new_page, settle, visit
from tests.logs import add_call, record, rows
from tests.model_server import ModelServer, says

TABS = ["Overview", "Size and latency", "By context", "Log", "Forecast"]


def open_page(**state):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=90).switch_page(session.COSTS)
    for key, value in state.items():
        app.session_state[key] = value
    assert not app.run().exception
    return app


def figures(app):
    return {metric.label: metric.value.replace("\\", "") for metric in app.metric}


def test_the_empty_page_says_what_to_do():
    assert "Nothing has been called yet" in open_page().info[0].value


def test_figures_follow_the_filters_and_the_currency(ws):
    for caller, outcome in [("chat", "ok"), ("chat", "failed"), ("cli", "ok"), ("cli", "cached")]:
        live = outcome != "cached"
        add_call(
            ws,
            caller=caller,
            outcome=outcome,
            requests=live,
            cost=0.25 * live,
            tokens=40 * (outcome != "failed"),
        )
    add_call(ws, at=time.time() - 40 * 86_400, cost=0.5)
    app = open_page()
    assert figures(app) == {
        "Calls": "4",
        "Requests sent": "3",
        "Error rate": "25.0%",
        "Cache hits": "1",
        "Raw size": "1.2 KB",
        "Delivered": "640 B",
        "Tokens delivered": "120",
        "Tokens saved": "180",
        "API cost": "$0.75",
        "Model cost": "$0",
    }
    changes = {metric.label: metric.delta for metric in app.metric}
    assert changes["Calls"] == "+300%"
    assert changes["API cost"] == "+50%"
    ws.settings.update(currency="KRW", currency_rate=1400)
    shown = figures(app.multiselect(key="costs_caller").select("cli").run())
    assert shown["Calls"] == "2"
    assert shown["API cost"] == "350 KRW"
    assert (
        "No call passes"
        in app.multiselect(key="costs_outcome").select("refused").run().info[0].value
    )


def test_an_unknown_price_never_reads_as_zero(ws):
    record(ws, price=0)
    record(ws, price=None)
    assert figures(open_page())["Model cost"] == "unknown"
    record(ws, received=0, price=0.001)
    assert figures(open_page())["Model cost"] == "$1.00 + unknown"


@pytest.mark.parametrize(
    "log", ["a good call", "a refusal", "model usage only", "an unknown price"]
)
def test_every_tab_draws_a_small_log(ws, log):
    if log == "a refusal":
        add_call(ws, outcome="refused", error="No.", requests=0, tokens=0)
    elif log == "model usage only":
        record(ws, shares=[Share("city-weather", "pull", 50)])
    else:
        ws.call("Exchange rates")
    if log == "an unknown price":
        ws.settings.update(model=ModelChoice("openai", "no-such-model"))
    for tab, period in zip(
        TABS, ["Today", "Last 7 days", "All time", "Choose dates", "Last 90 days"], strict=True
    ):
        app = open_page(costs_tab=tab, costs_period=period)
        assert figures(app)["Calls"] == ("0" if log == "model usage only" else "1")
        assert not app.error


def test_environments_and_clients_are_filters_once_they_exist(ws):
    add_call(ws)
    assert len(open_page().multiselect) == 4
    add_call(ws, environment="staging", caller="serve", client="kiosk")
    app = open_page()
    assert figures(app)["Calls"] == "2"
    assert figures(app.multiselect(key="costs_environment").select("staging").run())["Calls"] == "1"
    assert app.multiselect(key="costs_client").options == ["kiosk", "(none)"]


def test_by_context_has_bytes_and_each_outcome(ws):
    for outcome in ("ok", "ok", "cached", "failed", "refused"):
        add_call(ws, outcome=outcome)
    [row] = open_page(costs_tab="By context").dataframe[0].value.to_dict("records")
    expected = {"live": 2, "cached": 1, "failed": 1, "refused": 1, "raw_bytes": 1200, "bytes": 800}
    assert {name: row[name] for name in expected} == expected


def test_the_forecast_leads_with_the_whole_bill(ws, api):
    ws.call(ws.add(name="Paid", url=api.url, price_per_call=0.01))
    app = open_page(costs_tab="Forecast")
    assert figures(app)["**A month, in all**"] == "**$300.00**"
    app.session_state["costs_tab"] = "Forecast"
    app.text_input(key="costs_output_price").set_value("10").run()
    assert figures(app)["Answers"] == "$60.00"
    assert figures(app)["**A month, in all**"] == "**$360.00**"
    app.session_state["costs_tab"] = "Forecast"
    app.text_input(key="costs_hours_per_day").set_value("25").run()
    assert "at most 24" in app.error[0].value


def test_paging_searching_and_coming_back_to_the_log(ws, api, dashboard, page):
    ws.settings.update(currency="KRW", currency_rate=1300)
    keys = {"method": "POST", "body": '{"q": "{q}"}', "price_per_call": 0.175}
    ws.add(name="Search", url=api.url, mode="pull", **keys)
    ws.call("Search", {"q": "long " * 1000 + "THE-END"})
    for number in range(20):
        ws.call("Search", {"q": f"word {number}"})
    visit(page, f"{dashboard().url}/costs")
    click(page, "Log", "tab")
    first_number = page.get_by_test_id("glide-cell-0-0")
    expect(first_number).to_have_text("21")
    expect(page.get_by_test_id("glide-cell-8-0")).to_have_text("228 KRW")

    fill(page, "Search the log", "the-end")
    expect(first_number).to_have_text("1")
    fill(page, "Search the log", "")
    page.locator(".dvn-scroller").hover()
    click(page, "Next page")
    expect(first_number).to_have_text("1")

    page.locator(".dvn-scroller").click(position={"x": 180, "y": 50}, delay=50)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("THE-END")
    expect(dialog).to_contain_text("228 KRW")
    dialog.get_by_role("link", name="Open in Playground").click()
    page.wait_for_url("**/playground*")
    settle(page)
    page.go_back()
    settle(page)
    expect(page.get_by_role("tab", name="Log")).to_have_attribute("aria-selected", "true")
    expect(first_number).to_have_text("1")
    expect(page.get_by_role("button", name="Clear all")).to_have_count(0)


def test_in_the_browser(ws, api, dashboard, browser):
    name = "<img src=/leak> **날씨** $3 to $8"
    api.answer({"wind": "calm"})
    context = ws.add(name=name, url=api.url, price_per_call=0.01)
    with ModelServer(says("Calm.")) as server:
        reply = ws.chat.ask(
            "Any wind?", [name], model=ModelChoice("compatible", "scripted", server.url)
        )
    page = new_page(browser, timezone_id="Australia/Eucla")
    visit(page, f"{dashboard().url}/costs")
    expect(page.get_by_text("Australia/Eucla time")).to_be_visible()
    expect(page.get_by_test_id("stHtml").get_by_text(name)).to_be_visible()
    page.locator(".mark-rect.role-mark path >> visible=true").last.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(name)

    ws.call("Exchange rates")
    choose(page, "Caller", "Chat")
    page.keyboard.press("Escape")
    click(page, "Export CSV")
    with page.expect_download() as download:
        page.get_by_role("button", name="Every call").first.click()
    page.keyboard.press("Escape")
    [row] = rows([download.value.path().read_bytes()])
    [logged] = ws.log(context)
    assert row["context"] == name
    assert row["chat"] == reply.chat_id
    assert (
        row["time"]
        == f"{datetime.fromtimestamp(logged.at, ZoneInfo('Australia/Eucla')):%Y-%m-%d %H:%M:%S}"
    )

    click(page, "Log", "tab")
    expect(page.get_by_test_id("glide-cell-2-0")).to_have_text(name)
    ws.call("Exchange rates", caller="chat")  # the row that is clicked is no longer the newest
    page.locator(".dvn-scroller").click(position={"x": 80, "y": 50}, delay=50)
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(f"GET {api.url}")
    expect(dialog).to_contain_text('{"wind":"calm"}')
    assert f"chat={reply.chat_id}" in dialog.get_by_role("link", name="Any wind?").get_attribute(
        "href"
    )
    assert not [url for url in page.requested if url.endswith("/leak")]
    dialog.get_by_role("link", name="Open in Playground").click()
    page.wait_for_url("**/playground*")
    expect(page.get_by_text('{"wind":"calm"}').first).to_be_visible()
