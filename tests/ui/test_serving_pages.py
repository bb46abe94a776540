"""Serving keys in Settings, and what Use it gives for other clients."""

from playwright.sync_api import expect

from tests.browser import click, fill, visit


def test_a_key_is_made_shown_once_and_withdrawn(ws, dashboard, page):
    visit(page, f"{dashboard().url}/settings")
    click(page, "Serving keys", role="tab")
    fill(page, "Key name", "Open *WebUI*")
    fill(page, "Calls a day", "many")
    click(page, "Make key")
    expect(page.get_by_role("alert")).to_contain_text("Calls a day")
    assert not ws.keys.all()
    fill(page, "Calls a day", "500")
    click(page, "Make key")
    shown = page.get_by_text("lctx_")
    key = shown.inner_text()
    assert ws.keys.find(key).max_calls_per_day == 500
    expect(page.get_by_text("Open *WebUI*", exact=True)).to_be_visible()
    click(page, "I have copied it")
    expect(shown).to_have_count(0)
    page.get_by_role("button", name="Withdraw").click()
    click(page, "Withdraw this key")
    assert ws.keys.find(key) is None


def test_use_it_has_what_to_paste_for_each_client(dashboard, page):
    visit(page, dashboard().url)
    click(page, "Use it")
    for tab, text in [
        ("Remote MCP", "http://127.0.0.1:8700/mcp"),
        ("Open WebUI", "livectx serve 'City weather'"),
        ("Msty", "/contexts/city_weather?city={city:"),
    ]:
        click(page, tab, role="tab")
        expect(page.get_by_role("dialog").get_by_role("tabpanel")).to_contain_text(text)
