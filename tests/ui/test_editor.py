"""The editor in Chromium: nothing typed is lost, and what is shown is what is saved."""

import re
import threading

import pytest
from playwright.sync_api import expect

from livectx.definition import Variable, loads
from tests.browser import choose, click, fill, new_page, settle, toggle, visit
from tests.chatting import until


@pytest.fixture
def site(ws, api, dashboard, page):
    """The editor is open on the context Shop."""
    api.answer({"results": [1, 2]})
    ws.add(name="Shop", url=api.url + "/{city}", variables={"city": {"default": "Seoul"}})
    started = dashboard()
    visit(page, f"{started.url}/?context=shop")
    return started


def box(page, label):
    return page.get_by_label(label, exact=True).and_(page.locator("input, textarea"))


def section(page, name):
    page.locator(".st-key-pane-form").get_by_text(name, exact=True).first.click()
    settle(page)


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    settle(page)


def on_disk(ws):
    return loads((ws.path / "contexts" / "shop.toml").read_bytes())


def test_typing_survives_a_reload_back_and_a_restart(site, page, dashboard, ws):
    box(page, "Notes").fill("still in the box")
    page.reload()
    expect(box(page, "Notes")).to_have_value("still in the box")

    click(page, "New")
    fill(page, "URL Endpoint", "http://sample.invalid/rates?api_key=fake-key-1234")
    box(page, "Name").fill("Rates")
    page.go_back()
    settle(page)
    expect(box(page, "Name")).to_have_value("Shop")

    site.stop()
    visit(page, dashboard().url)
    page.get_by_role("button", name="Draft").click()
    expect(page.get_by_role("button", name="Rates Draft")).to_be_visible()
    expect(box(page, "Name")).to_have_value("Rates")
    settle(page)
    save(page)
    assert list(until(ws.secrets.values).values()) == ["fake-key-1234"]
    click(page, "Shop Push, unsaved")
    expect(box(page, "Name")).to_have_value("Shop")
    settle(page)
    save(page)
    until(lambda: not list((ws.path / "drafts").iterdir()))
    assert on_disk(ws).notes == "still in the box"


def test_back_to_another_page_keeps_the_typing(site, page):
    click(page, "Settings", "link")
    click(page, "Contexts", "link")
    box(page, "Notes").fill("still in the box")
    page.go_back()
    expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    click(page, "Contexts", "link")
    expect(box(page, "Notes")).to_have_value("still in the box")


def test_discard_a_switch_of_sign_in_and_a_rename_lose_nothing(site, page, ws, api):
    section(page, "Sign-in")
    section(page, "OAuth2 client credentials")
    expect(page.get_by_role("alert")).to_contain_text("Token URL")
    fill(page, "Token URL", api.url)
    fill(page, "Client ID", "me")
    fill(page, "Client secret", "${SECRET}")
    section(page, "Basic")
    section(page, "OAuth2 client credentials")
    fill(page, "Description", "Where")
    fill(page, "URL Endpoint", api.url + "/{town}")
    click(page, "Discard changes")
    expect(box(page, "Description")).to_have_value("")
    click(page, "Undo")
    save(page)
    saved = on_disk(ws)
    assert saved.auth.client_id == "me"
    assert saved.variables["town"].description == "Where"
    assert saved.variables["town"].default == "Seoul"


TWO = [("a", "a"), ("b", "b")]
EDITS = {
    "": {
        "Notes": ("notes", [*TWO, ("", "")]),
        "Prompt": ("prompt", [*TWO, ("", "")]),
        "Request Headers": ("headers", [("A: 1", {"A": "1"}), ("B: 2", {"B": "2"}), ("", {})]),
    },
    "Tool name": {"Tool name": ("tool_name", [*TWO, ("", "")])},
    "Format and errors": {
        "Charset": ("charset", [("euc-kr", "euc-kr"), ("utf-8", "utf-8"), ("", "")]),
        "Fail if": ("fail_if", [*TWO, ("", "")]),
    },
    "Cache, price and caps": {
        "Cache (seconds)": ("cache_seconds", [("30", 30), ("0.5", 0.5), ("", 0)]),
        "Price per call (USD)": ("price_per_call", [("2", 2), ("0,002", 0.002), ("", 0)]),
        "Most calls a day": ("max_calls_per_day", [("5", 5), ("1,000", 1000), ("", 0)]),
        "Most calls a month": ("max_calls_per_month", [("5", 5), ("6", 6), ("", 0)]),
    },
    "Limits and safety": {
        "Token limit": ("max_tokens", [("500", 500), ("0", 0), ("", 20_000)]),
        "Timeout (seconds)": ("timeout_seconds", [("5", 5), ("6", 6), ("", 20)]),
        "Not secrets": ("not_secrets", [("a,b", ["a", "b"]), ("c", ["c"]), ("", [])]),
    },
}


def test_each_box_is_changed_twice_and_emptied_without_enter(site, page, ws):
    for name, boxes in EDITS.items():
        if name:
            section(page, name)
        for step in range(3):
            for label, (_, edits) in boxes.items():
                box(page, label).fill(edits[step][0])
            save(page)
            for key, edits in boxes.values():
                assert getattr(on_disk(ws), key) == edits[step][1], key


def test_switches_and_choices_are_saved_each_time(site, page, ws):
    section(page, "Limits and safety")
    for mode, confirm, escape in (("Pull", True, "double"), ("Push", False, None)):
        section(page, mode)
        toggle(page, "Ask before each call")
        click(page, "More")
        fill(page, "Pattern", "^S" if escape else "")
        choose(page, "Escape", "Doubled" if escape else "Automatic")
        page.get_by_role("heading", name="Shop").click()
        save(page)
        saved = on_disk(ws)
        assert saved.mode == mode.lower()
        assert saved.confirm == confirm
        assert saved.variables["city"].escape == escape
        assert bool(saved.variables["city"].pattern) == bool(escape)


def test_a_wrong_number_or_function_is_not_saved(site, page, ws):
    before = on_disk(ws)
    section(page, "Cache, price and caps")
    box(page, "Most calls a day").fill("-5")
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Most calls a day must be 0 or more")
    fill(page, "Most calls a day", "")
    box(page, "Processing Function").fill("return {{{")
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert on_disk(ws) == before


def test_a_result_arrives_during_typing_and_goes_out_of_date(site, page, api):
    may_answer = threading.Event()
    api.answer(lambda request: {"answered": may_answer.wait(60)})
    section(page, "Cache, price and caps")
    page.get_by_role("button", name="Test Connection").click()
    expect(page.get_by_text("Calling the API")).to_be_visible()
    box(page, "Notes").fill("meanwhile")
    box(page, "Notes").blur()
    expect(page.get_by_role("button", name="Discard changes")).to_be_visible()
    may_answer.set()
    expect(page.get_by_text("HTTP 200")).to_be_visible()
    expect(page.get_by_text("Requests so far: 1 today")).to_be_visible()
    expect(box(page, "Notes")).to_have_value("meanwhile")

    fill(page, "city (optional)", "Busan")
    expect(page.get_by_text("for other test values")).to_be_visible()
    fill(page, "URL Endpoint", api.url + "/other")
    expect(page.get_by_text("The last test is out of date")).to_be_visible()
    expect(page.get_by_text("HTTP 200")).to_have_count(0)
    click(page, "New")
    expect(page.get_by_text("out of date")).to_have_count(0)
    assert len(api.seen) == 1


def test_paging_that_was_set_up_before_a_test_is_shown_its_list(site, page, ws, api):
    api.answer(lambda request: {"results": {"": [1], "2": [2]}.get(request.target[12:], [])})
    section(page, "Paging")
    click(page, "Page number")
    click(page, "Test Connection")
    click(page, "Take the list from data.results")
    click(page, "Test Connection")
    save(page)
    assert ws.call("Shop").text == "[1,2]"


def test_edits_outlive_a_deletion_elsewhere(site, page, ws):
    fill(page, "Notes", "mine")
    ws.delete("Shop")
    save(page)
    expect(page.get_by_text("Your edits are kept")).to_be_visible()
    assert ws.by_id("shop") is None
    click(page, "Save mine anyway")
    assert on_disk(ws).notes == "mine"


def test_a_stored_secret_is_not_sent_to_a_new_origin_unasked(site, page, ws, api, serve):
    other = serve()
    ws.secrets.set("TOKEN", "fake-key-1234", ws.update("Shop", headers={"X-Key": "${TOKEN}"}))
    fill(page, "URL Endpoint", other.url)
    question = page.get_by_role("alert").filter(has_text="Allow it only")
    expect(question).to_contain_text(str(api.port))
    expect(question).to_contain_text(str(other.port))
    click(page, "Test Connection")
    assert other.seen == []
    click(page, "Allow TOKEN")
    click(page, "Test Connection")
    assert other.seen[0].headers["X-Key"] == "fake-key-1234"


def test_a_key_that_was_written_into_the_file_moves_with_a_click(site, page, ws):
    file = ws.path / "contexts" / "shop.toml"
    file.write_text(file.read_text() + '\n[headers]\nX-API-Key = "fake-key-1234"\n')
    fill(page, "Notes", "mine")
    expect(page.get_by_text("contexts/shop.toml holds a key")).to_be_visible()
    click(page, "Move the key")
    assert "fake-key-1234" not in file.read_text()
    save(page)
    assert on_disk(ws).notes == "mine"
    assert list(ws.secrets.values().values()) == ["fake-key-1234"]


def test_what_matters_most_is_in_view(site, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(box(page, "Request Body")).to_have_count(0)
    expect(page.get_by_text("Variable city optional")).to_be_visible()
    section(page, "POST")
    fill(page, "Request Body", '{"query": "{viewer{name}}"}')
    expect(page.get_by_text("GraphQL")).to_be_visible()
    fill(page, "Request Body", "{}")
    click(page, "Test Connection")
    footer = page.locator(".st-key-footer").bounding_box()
    for label in ("Notes", "Processing Function"):
        place = box(page, label).bounding_box()
        assert place["y"] + place["height"] < footer["y"]
    status = page.get_by_text("HTTP 200").bounding_box()
    assert status["x"] > place["x"] + place["width"]


CUT_LABELS = """() => [...document.querySelectorAll(".st-key-contexts-page :is(label, button) *")]
  .filter((label) => label.clientWidth > 1 && label.scrollWidth > label.clientWidth + 1)
  .map((label) => label.textContent)"""
CONTRAST = """(badge) => {
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((part) => (part / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const {color, opacity} = getComputedStyle(badge);
  const {backgroundColor} = getComputedStyle(badge.closest("button"));
  return (opacity * luminance(color)) / luminance(backgroundColor);
}"""


def test_labels_can_be_read_in_a_dark_narrow_window(site, browser):
    page = new_page(browser, width=900, color_scheme="dark")
    visit(page, f"{site.url}/?context=shop")
    badge = page.locator(".st-key-row-shop").get_by_text("Push", exact=True)
    assert badge.evaluate(CONTRAST) > 4.5
    for name in ("Sign-in", "Format and errors", "Cache, price and caps", "Limits and safety"):
        section(page, name)
        assert page.evaluate(CUT_LABELS) == []


def test_a_variable_s_boxes_are_changed_twice_and_emptied(site, page, ws):
    for text in ("a", "b", ""):
        box(page, "Description").fill(text)
        box(page, "Default").fill(text)
        click(page, "More")
        for label in ("Allowed values", "Example", "Compute"):
            box(page, label).fill(text)
        page.get_by_role("heading", name="Shop").click()
        save(page)
        saved = on_disk(ws).variables.get("city", Variable())
        assert saved.description == text
        assert saved.default == (text or None)
        assert saved.enum == list(text)
        assert saved.example == (text or None)
        assert saved.compute == text


def test_an_extra_input_is_added_computed_and_removed(site, page, ws):
    section(page, "Format and errors")
    box(page, "Extra input").fill("day")
    click(page, "Add input")
    expect(box(page, "Extra input")).to_have_value("")
    page.get_by_role("button", name="More").and_(page.locator("[aria-expanded]")).last.click()
    box(page, "Days ago").fill("2")
    click(page, "Use this date")
    expect(box(page, "Compute")).to_have_value(re.compile("- 2 "))
    click(page, "Remove day")
    expect(page.get_by_text("Variable day")).to_have_count(0)
    click(page, "Undo")
    save(page)
    assert "- 2 " in on_disk(ws).variables["day"].compute


def test_picks_are_mentioned_and_kept(site, page, ws):
    ws.update("Shop", picks=["results[].name"], most_items=3)
    fill(page, "Notes", "mine")
    expect(page.get_by_text("keeps only results[].name, and at most 3 items")).to_be_visible()
    save(page)
    assert on_disk(ws).picks == ["results[].name"]
    assert on_disk(ws).most_items == 3
