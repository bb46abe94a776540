import json
import tomllib

import pytest
from playwright.sync_api import expect

from tests.browser import choose, click, fill, settle, visit
from tests.conftest import needs_recordings
from tests.recorded import RESPONSES
from tests.servers import Reply

ROWS = {"items": [{"id": n, "name": f"row {n}", "text": "many words " * 30} for n in range(20)]}


@pytest.fixture
def tested(ws, api, dashboard, page):
    def start(**keys):
        api.answer(ROWS)
        ws.add(name="Rows", url=api.url + "/rows?q={q?}", **keys)
        visit(page, dashboard().url + "/playground?context=rows")
        click(page, "Test Connection")

    return start


@pytest.fixture
def save(page, home):
    """Press Save, and read the file."""

    def run():
        click(page, "Save to context")
        return tomllib.loads((home / "contexts" / "rows.toml").read_text("utf-8"))

    return run


def box(page, label):
    return page.get_by_role("textbox", name=label)


def tick(page, row):
    table = page.get_by_test_id("stDataFrame")
    table.locator("canvas").first.wait_for()
    table.click(position={"x": 16, "y": 50 + 30 * row})
    settle(page)


def test_every_input_saves_what_it_shows(tested, page, save):
    """Each is changed twice and emptied, and left only by the click on Save."""
    tested()
    inputs = [
        ("Pick fields", "Token limit", "max_tokens", [500, 5000]),
        ("Pick fields", "Most items", "most_items", [2, 12]),
        ("Function", "Processing Function", "process", ["return 1", "return 12"]),
    ]
    for tab, label, key, values in inputs:
        click(page, tab, role="tab")
        for value in values:
            box(page, label).fill(str(value))
            assert save()[key] == value
            expect(box(page, label)).to_have_value(str(value))
        box(page, label).fill("")
        assert not save().get(key)
    click(page, "Pick fields", role="tab")
    box(page, "Most items").fill("-5")
    assert "most_items" not in save()
    expect(page.get_by_role("alert").filter(has_text="Most items")).to_be_visible()


def test_picks_outlive_a_response_that_lacks_them(tested, page, save):
    tested(picks=["items[].name", "alerts[].title"])
    click(page, "Pick fields", role="tab")
    tick(page, 0)
    assert save()["picks"] == ["items[].name", "alerts[].title", "items[].id"]
    tick(page, 1)
    page.reload()
    expect(page.get_by_text("Not saved yet: Picks.")).to_be_visible()
    assert save()["picks"] == ["alerts[].title", "items[].id"]


def test_a_deleted_context_is_not_swapped_for_another(tested, page, ws, home):
    tested()
    fill(page, "Token limit", "700")
    ws.update("Rows", name="Zebras")
    click(page, "Test Connection")
    ws.delete("Zebras")
    click(page, "Test Connection")
    click(page, "Save to context")
    expect(page.get_by_text("Your edits are kept")).to_be_visible()
    expect(box(page, "Token limit")).to_have_value("700")
    assert [call.context_id for call in ws.log()] == ["rows", "rows"]
    assert not (home / "contexts" / "rows.toml").exists()
    click(page, "Save mine anyway")
    assert ws.get("Zebras").max_tokens == 700


def test_an_older_response_brings_its_values(tested, page):
    tested()
    for word in ("spring", "autumn"):
        box(page, "q (optional)").fill(word)
        click(page, "Test Connection")
    fill(page, "q (optional)", "typed since")
    choose(page, "Response", "spring")
    expect(box(page, "q (optional)")).to_have_value("spring")
    choose(page, "Response", "call 1")
    expect(box(page, "q (optional)")).to_have_value("")
    expect(page.get_by_text("Out of date")).to_have_count(0)


def test_a_slow_test_outlasts_typing(tested, page, api, save):
    tested()
    api.answer(Reply({"word": "late"}, delay=2))
    page.get_by_role("button", name="Test Connection").click()
    fill(page, "Token limit", "700")
    expect(page.locator("code", has_text='{"word":"late"}')).to_be_visible()
    assert len(api.seen) == 2
    assert save()["max_tokens"] == 700


def test_a_question_and_a_query_are_taken_as_typed(tested, page, save):
    tested(max_tokens=400)
    for number in (17, 12):
        fill(page, "Question", f"What does id {number} say?")
        expect(page.locator("code", has_text=f'"name":"row {number}"')).to_be_visible()
    fill(page, "Question", "")
    expect(page.locator("code", has_text='"name":"row 12"')).to_have_count(0)
    click(page, "Query", role="tab")
    for factor in (100, 200):
        box(page, "Query").fill(f"return data.items.length * {factor}")
        click(page, "Run query")
        expect(page.locator("code").get_by_text(str(20 * factor), exact=True)).to_be_visible()
    click(page, "Make it the processing function")
    expect(box(page, "Query")).to_have_value("")
    assert save()["process"] == "return data.items.length * 200"


@needs_recordings
def test_a_large_response_is_cut_by_clicks_alone(ws, api, cli, dashboard, page):
    body = (RESPONSES / "github_search_repositories.json").read_bytes()
    api.answer(Reply(body))
    ws.add(name="Repositories", url=api.url)
    visit(page, dashboard().url + "/playground?context=repositories")
    click(page, "Test Connection")
    click(page, "Pick fields", role="tab")
    tick(page, 2)  # items[].name
    expect(page.get_by_text("1 of 85 ticked")).to_be_visible()
    page.get_by_role("combobox", name="Fields to keep").click()
    for name in ("items[].description", "items[].stargazers_count"):
        option = page.get_by_role("option", name=name, exact=True)
        page.get_by_role("option").nth(3).hover()
        for _ in range(40):
            if option.count():
                break
            page.mouse.wheel(0, 200)
            page.wait_for_timeout(100)
        option.click()
        settle(page)
    page.mouse.click(5, 300)  # closes the list
    click(page, "Save to context")
    shown = page.locator("code", has_text='{"items":').inner_text()

    assert len(api.seen) == 1
    keys = ("name", "description", "stargazers_count")
    assert json.loads(shown) == {
        "items": [{key: item[key] for key in keys} for item in json.loads(body)["items"]]
    }
    assert cli("call", "Repositories", "--json").json["text"] == shown
