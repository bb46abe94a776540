"""Settings, in Chromium: what is shown is what is saved."""

import pytest
import trustme
from playwright.sync_api import expect

from tests.browser import click, fill, toggle, visit


@pytest.fixture(autouse=True)
def settings_page(dashboard, page):
    visit(page, f"{dashboard().url}/settings")


def box(page, label):
    return page.get_by_role("textbox", name=label)


def save(page, label, text):
    """Type, and press Save without Enter."""
    box(page, label).fill(text)
    click(page, "Save")


def test_every_change_of_currency_is_saved(page, ws):
    click(page, "Currency", "tab")
    fill(page, "Currency", "krw")
    for rate in (1300, 1400, 1385.123456):
        save(page, "One US dollar buys", str(rate))
        assert ws.settings.get().currency_rate == rate
    assert ws.settings.get().currency == "KRW"

    for text, error in (("", "how many KRW"), ("-5", "0 or more"), ("1,300", "two ways")):
        save(page, "One US dollar buys", text)
        expect(page.get_by_role("alert")).to_contain_text(error)
        assert ws.settings.get().currency_rate == 1385.123456

    ws.settings.update(currency_rate=1500)
    click(page, "Costs", "link")
    click(page, "Settings", "link")
    click(page, "Currency", "tab")
    expect(box(page, "One US dollar buys")).to_have_value("1500")
    save(page, "Currency", "won!")
    expect(page.get_by_role("alert")).to_contain_text("three letters")


def test_every_change_of_ca_file_is_saved(page, ws, tmp_path):
    click(page, "Certificates", "tab")
    for name in ("a.pem", "b.pem", "c.pem"):
        path = tmp_path.resolve() / name
        trustme.CA().cert_pem.write_to_path(path)
        save(page, "CA file", str(path))
        assert ws.settings.get().ca_file == str(path)
    save(page, "CA file", "~nouser/ca.pem")
    expect(page.get_by_role("alert")).to_contain_text("nouser/ca.pem")
    expect(page.get_by_test_id("stException")).to_have_count(0)
    save(page, "CA file", "")
    assert ws.settings.get().ca_file == ""


def test_every_change_of_stored_responses_is_saved(page, ws):
    ws.call("Exchange rates")
    click(page, "Stored responses", "tab")
    for text, kept, stores in (("10", 10, False), ("0", 0, True), ("", 50, False)):
        toggle(page, "Store requests and responses")
        save(page, "Latest per context", text)
        assert ws.settings.get().bodies_per_context == kept
        assert ws.settings.get().store_bodies == stores
    click(page, "Purge")
    click(page, "Purge them")
    assert ws.calls.stored_bytes() == 0
    assert len(ws.log()) == 1
