"""The server: navigation, and who may reach it."""

import sys

import httpx2
import psutil
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser import ROOT, click, fill, new_page, visit

PAGES = ["Contexts", "Playground", "Chat", "Costs", "Settings"]
STREAMLIT = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port", "{port}"]


@pytest.mark.parametrize("path", ["playground", "chat", "costs", "settings"])
def test_a_deep_link_straight_after_a_start_has_the_navigation(dashboard, page, path):
    site = dashboard(command=STREAMLIT)
    visit(page, f"{site.url}/{path}")
    for title in PAGES:
        expect(
            page.get_by_test_id("stTopNavLink").filter(has_text=title).locator("visible=true")
        ).to_have_count(1)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    assert [url for url in page.requested if not url.startswith((site.url, "data:", "blob:"))] == []


def test_it_listens_on_loopback_and_refuses_other_hosts_and_origins(dashboard, tmp_path):
    site = dashboard(command=STREAMLIT, cwd=tmp_path)
    listening = [
        c.laddr.ip
        for c in psutil.Process(site.process.pid).net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    statuses = [
        httpx2.get(site.url, headers={"Host": f"{host}:{site.port}"}, trust_env=False).status_code
        for host in ("localhost", "[::1]", "rebound.example")
    ]
    assert statuses == [200, 200, 403]
    stream = f"ws://127.0.0.1:{site.port}/_stcore/stream"
    with connect(stream, origin=site.url, proxy=None) as welcome:
        assert welcome.response.status_code == 101
    for origin in ("http://elsewhere.example", "http://localhost:1", "null"):
        with pytest.raises(InvalidStatus), connect(stream, origin=origin, proxy=None):
            pass


def test_every_page_is_behind_the_password(dashboard, browser):
    site = dashboard(env={"LIVECTX_PASSWORD": "비밀 words"})
    for path in ("settings", "costs", "chat", "playground", "costs_page", ""):
        page = new_page(browser)
        visit(page, f"{site.url}/{path}")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert "City weather" not in page.content()
    fill(page, "Password", "wrong")
    click(page, "Sign in")
    expect(page.get_by_text("That is not the password.")).to_be_visible()
    fill(page, "Password", "비밀 words")
    click(page, "Sign in")
    expect(page.get_by_role("heading", name="City weather")).to_be_visible()


def test_no_page_opens_on_another_address_without_a_password(monkeypatch):
    monkeypatch.setattr("streamlit.get_option", {"server.address": "0.0.0.0"}.get)
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60).run()
    assert "LIVECTX_PASSWORD" in app.error[0].value
    assert not app.button
