"""The Contexts page, in Chromium."""

import pytest
from playwright.sync_api import expect

from livectx.definition import secret_names
from tests.browser import choose, click, fill, new_page, settle, toggle, visit
from tests.servers import Reply


@pytest.fixture
def site(dashboard, page):
    started = dashboard()
    visit(page, started.url)
    return started


def test_a_draft_is_tested_before_it_has_a_name_then_saved(site, page, ws, api):
    api.answer({"temperature": 18, "note": "<b>$3 to $8</b>"})
    click(page, "New")
    fill(page, "URL Endpoint", api.url + "/w/{city:'city name'}?days=3&api_key=fake-key-1234")
    click(page, "Switch to Pull")
    click(page, "days = 3")
    fill(page, "city", "서울")
    click(page, "Test Connection")
    assert api.seen[0].target == "/w/%EC%84%9C%EC%9A%B8?days=3&api_key=fake-key-1234"
    expect(page.get_by_text("HTTP 200")).to_be_visible()
    expect(page.get_by_text("<b>$3 to $8</b>")).to_have_count(2)

    click(page, "Save")
    expect(page.get_by_text("A context needs a name")).to_be_visible()
    fill(page, "Name", "날씨")
    click(page, "Save")
    saved = ws.get("날씨")
    (secret,) = secret_names(saved)
    assert saved.mode == "pull"
    assert saved.variables["days"].type == "integer"
    assert ws.secrets.get(secret) == "fake-key-1234"
    assert len(ws.log(saved)) == 1
    expect(page.get_by_text("out of date")).to_have_count(0)
    assert "fake-key-1234" not in page.content()
    click(page, "Undo: it is not a key")
    assert ws.get("날씨").not_secrets == ["api_key"]
    assert ws.secrets.get(secret) is None


def test_search_rename_duplicate_and_delete(site, page, ws):
    expect(page.get_by_placeholder("Search")).to_have_count(0)
    for number in range(10):
        ws.add(name=f"Filler {number}", url="http://sample.invalid/rates")
    visit(page, site.url)
    count = len(ws.contexts())
    page.get_by_placeholder(f"Search {count} contexts").fill("REFUNDS")
    expect(page.get_by_role("button", name="City weather")).to_have_count(0)
    click(page, "Help search")
    fill(page, "Name", "city WEATHER")
    click(page, "Save")
    expect(page.get_by_text("is taken")).to_be_visible()
    fill(page, "Name", "*Help* :red[desk]")
    click(page, "Save")
    assert ws.get("*Help* :red[desk]").id == "help-search"
    click(page, "Duplicate")
    expect(page.get_by_role("heading", name="*Help* :red[desk] copy")).to_be_visible()
    click(page, "Delete")
    assert len(ws.contexts()) == count + 1
    click(page, "Delete it")
    assert len(ws.contexts()) == count


def test_nothing_typed_is_lost_and_two_tabs_do_not_overwrite_each_other(site, page, browser, ws):
    fill(page, "Notes", "from the first tab")
    click(page, "Exchange rates")
    click(page, "Costs", "link")
    click(page, "Contexts", "link")
    click(page, "City weather")
    expect(page.get_by_role("textbox", name="Notes")).to_have_value("from the first tab")

    second = new_page(browser)
    visit(second, site.url)
    fill(second, "Notes", "from the second tab")
    click(second, "Save")
    click(page, "Save")
    assert ws.get("City weather").notes == "from the second tab"
    click(page, "Save mine anyway")
    assert ws.get("City weather").notes == "from the first tab"


def test_a_header_preset_asks_for_its_secret_and_errors_stay_text(site, page, api):
    api.answer(Reply("![](http://127.0.0.1:9/x.png) **no** -> :smile:", 401, "text/plain"))
    click(page, "New")
    fill(page, "URL Endpoint", api.url)
    page.get_by_text("Sign-in").click()
    click(page, "Bearer token header")
    fill(page, "Value of the secret BEARER_TOKEN", "fake-key-1234")
    click(page, "Test Connection")
    assert api.seen[0].headers["Authorization"] == "Bearer fake-key-1234"
    alert = page.get_by_role("alert").filter(has_text="401").inner_text().replace("\u2060", "")
    assert "![](http://127.0.0.1:9/x.png) **no** -> :smile:" in alert


def test_an_address_in_an_error_is_no_link(site, page, api):
    words = "See https://example.com/a, WWW.example.com or min@example.com"
    api.answer(Reply(words, 400, "text/plain"))
    click(page, "New")
    fill(page, "URL Endpoint", api.url)
    click(page, "Test Connection")
    alert = page.get_by_role("alert").filter(has_text="400")
    assert words in alert.inner_text()
    assert alert.get_by_role("link").count() == 0


def test_a_variable_in_the_host_can_be_given_its_values(site, page, ws, api):
    click(page, "New")
    fill(page, "Name", "a")
    fill(page, "URL Endpoint", "http://127.0.0.1:{port}/")
    expect(page.get_by_text("choose the server")).to_be_visible()
    click(page, "More")
    fill(page, "Allowed values", f"{api.port}, 1")
    page.keyboard.press("Escape")
    choose(page, "Type", "integer")
    click(page, "Test Connection")
    click(page, "Save")
    assert len(api.seen) == 1
    assert ws.get("a").variables["port"].enum == [api.port, 1]


def test_a_broken_file_is_named_beside_the_others(ws, dashboard, page):
    (ws.path / "contexts" / "typo.toml").write_text(
        "name = 'a'\nurl = 'http://a.example'\nmethd = 'GET'"
    )
    visit(page, dashboard().url)
    expect(page.get_by_text("Did you mean 'method'?")).to_be_visible()
    expect(page.get_by_role("button", name="Exchange rates")).to_be_visible()


def test_a_save_keeps_what_was_saved_elsewhere_to_other_keys(site, page, ws):
    fill(page, "Notes", "Mine")
    ws.update("City weather", process="return data.city")
    click(page, "Save")
    assert ws.get("City weather").notes == "Mine"
    assert ws.get("City weather").process == "return data.city"


def test_a_click_acts_once_and_only_on_the_context_that_was_shown(site, page, ws):
    ws.delete("City weather")
    count = len(ws.contexts())
    click(page, "Duplicate")
    assert len(ws.contexts()) == count
    page.get_by_role("button", name="Duplicate").dblclick(delay=200)
    settle(page)
    assert len(ws.contexts()) == count + 1


def test_the_samples_fold_away_and_go_in_one_step(ws, dashboard, page):
    ws.add(name="Mine", url="http://sample.invalid/rates")
    visit(page, f"{dashboard().url}/chat")
    expect(page.get_by_text("Mine", exact=True)).to_be_visible()
    expect(page.get_by_text("City weather", exact=True)).to_be_hidden()
    page.get_by_text("Samples", exact=True).click()
    toggle(page, "City weather")
    expect(page.get_by_label("City weather")).to_be_checked()
    click(page, "Contexts", "link")
    click(page, "Remove the samples")
    expect(page.get_by_role("dialog")).to_contain_text("the eval suite Samples")
    click(page, "Remove them")
    assert ws.evals.scan() == ([], [])
    assert [context.name for context in ws.contexts()] == ["Mine"]
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()
    expect(page.get_by_text("Remove the samples")).to_have_count(0)


def test_a_long_list_follows_the_context_that_was_saved(ws, dashboard, page):
    for number in range(30):
        ws.add(name=f"Filler {number}", url="http://sample.invalid/rates")
    visit(page, dashboard().url)
    for name in ("Zebra", "Aardvark"):
        fill(page, "Name", name)
        click(page, "Save")
        assert ws.get(name).id == "city-weather"
        expect(page.get_by_role("button", name=name)).to_be_visible()


def test_use_it_and_duplicate_say_that_they_leave_edits_out(site, page, ws):
    fill(page, "Notes", "not saved")
    click(page, "Use it")
    expect(page.get_by_role("dialog")).to_contain_text("without your unsaved edits")
    page.keyboard.press("Escape")
    click(page, "Duplicate")
    expect(page.get_by_text("from the saved version")).to_be_visible()
    assert ws.get("City weather copy").notes == ws.get("City weather").notes
