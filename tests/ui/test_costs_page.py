import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from livectx.store.settings import ModelChoice
from livectx.ui import session
from tests.browser import ROOT, choose, click, new_page, visit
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
    assert list(figures(app).values()) == ["4", "3", "25.0%", "1", "120", "180", "$0.75", "$0"]
    assert [app.metric[0].delta, app.metric[6].delta] == ["+300%", "+50%"]
    ws.settings.update(currency="KRW", currency_rate=1400)
    shown = figures(app.multiselect(key="costs_caller").select("cli").run())
    assert (shown["Calls"], shown["API cost"]) == ("2", "350.00 KRW")
    assert (
        "No call passes"
        in app.multiselect(key="costs_outcome").select("refused").run().info[0].value
    )


def test_an_unknown_price_never_reads_as_zero(ws):
    record(ws, ModelChoice())
    record(ws, ModelChoice("openai", "no-such-model"))
    assert figures(open_page())["Model cost"] == "unknown"
    record(ws, ModelChoice(input_price=1000))
    assert figures(open_page())["Model cost"] == "$1.00 + unknown"


@pytest.mark.parametrize(
    "log", ["a good call", "a refusal", "model usage only", "an unknown price"]
)
def test_every_tab_draws_a_small_log(ws, log):
    if log == "a refusal":
        add_call(ws, outcome="refused", error="No.", requests=0, tokens=0)
    elif log == "model usage only":
        record(ws, ModelChoice(input_price=1), shares={"city-weather": 50})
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
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").first.click()
    [row] = rows([download.value.path().read_bytes()])
    [logged] = ws.log(context)
    assert (row["context"], row["chat"]) == (name, reply.chat_id)
    assert (
        row["time"]
        == f"{datetime.fromtimestamp(logged.at, ZoneInfo('Australia/Eucla')):%Y-%m-%d %H:%M:%S}"
    )

    click(page, "Log", "tab")
    expect(page.get_by_test_id("glide-cell-1-0")).to_have_text(name)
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
