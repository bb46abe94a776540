"""The Import and Use it panels, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import click, fill, settle, visit
from tests.exchange.openapi import document

KEY = "k3y-0123456789abcdef"


@pytest.fixture
def importing(dashboard, page):
    started = dashboard()
    visit(page, started.url)
    click(page, "Import")
    return started


def tick(page, text):
    page.locator("label", has_text=text).locator("visible=true").first.click()
    settle(page)


def upload(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_role("tabpanel").locator("visible=true").locator(
        "input[type=file]"
    ).set_input_files(file)
    settle(page)


def test_a_curl_command_becomes_a_draft_and_goes_into_use(importing, page, ws, api):
    fill(page, "curl command", f"curl -k {api.url}")
    click(page, "Open in the editor")
    expect(page.get_by_text("is not supported: certificates")).to_be_visible()

    fill(page, "curl command", f"curl '{api.url}/search?q=tea' -H 'X-Api-Key: {KEY}'")
    click(page, "Open in the editor")
    click(page, "q = tea")
    assert api.seen == []
    assert ws.secrets.sources() == {}
    click(page, "Test Connection")
    assert api.seen[0].target == "/search?q=tea"
    assert api.seen[0].headers["X-Api-Key"] == KEY
    click(page, "Save")
    assert ws.get("Search").url == api.url + "/search?q={q}"
    assert ws.secrets.get("API_KEY") == KEY

    click(page, "Use it")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("mcpServers").first).to_be_visible()
    click(page, "curl", "tab")
    expect(dialog.get_by_role("tabpanel").locator("visible=true")).to_contain_text(
        "'X-Api-Key: '\"${API_KEY}\""
    )
    click(page, "Export", "tab")
    with page.expect_download() as download:
        click(page, "Download")
    assert download.value.path().read_text() == ws.exchange.export(["Search"])
    assert KEY not in page.content()
    page.keyboard.press("Escape")
    click(page, "Import")
    expect(page.get_by_label("curl command")).to_have_value("")

    fill(page, "curl command", 'curl https://other.example -H "X-Key: $API_KEY"')
    click(page, "Open in the editor")
    expect(page.get_by_text("API_KEY would be sent to https://other.example")).to_be_visible()
    expect(page.get_by_role("button", name="Continue to the editor")).to_be_disabled()
    tick(page, "Let it use them")
    click(page, "Continue to the editor")
    expect(page.get_by_label("URL Endpoint", exact=True)).to_have_value("https://other.example")


def test_operations_are_searched_and_ticked(importing, page, ws, api):
    paths = {f"/things/{n}": {"get": {"summary": f"Thing {n}"}} for n in range(30)}
    paths["/cups"] = {"get": {"summary": "*Cups* <q>:red[x]</q>"}, "put": {}}
    click(page, "OpenAPI", "tab")
    upload(page, "api.json", json.dumps(document({}, server="/v1", paths=paths)))
    expect(page.get_by_text("does not say where its API is")).to_be_visible()
    fill(page, "Base URL", api.url)
    tick(page, "Thing 3")
    page.get_by_placeholder("Search operations").fill("cups")
    expect(page.get_by_role("button", name="Tick all 1", exact=True)).to_be_visible()
    expect(page.get_by_text("*Cups* <q>:red[x]</q>")).to_be_visible()
    expect(page.get_by_text("Skipped: 1 operation")).to_be_visible()
    click(page, "Tick all 1")
    before = len(ws.contexts())
    click(page, "Import 2 contexts")
    assert ws.resolved("Thing 3").url == f"{api.url}/v1/things/3"
    assert len(ws.contexts()) == before + 2

    api.answer(document({"summary": "Fetched"}, server="/v2"))
    click(page, "Import")
    click(page, "OpenAPI", "tab")
    fill(page, "Or its URL", f"{api.url}/openapi.json")
    click(page, "Fetch")
    tick(page, "Fetched")
    click(page, "Import 1 context")
    assert ws.resolved("Fetched").url == f"{api.url}/v2/things"


def test_a_file_replaces_only_on_a_click_and_the_gallery_calls_nothing(importing, page, ws):
    text = 'name = "City weather"\nurl = "https://new.example"'
    for choice, names in [
        ("Keep both", ["City weather 2"]),
        ("Replace mine", ["City weather", "City weather 2"]),
    ]:
        click(page, "livectx file", "tab")
        upload(page, "w.toml", text)
        tick(page, choice)
        click(page, "Import 1 context")
        assert [
            context.name for context in ws.contexts() if context.url == "https://new.example"
        ] == names
        click(page, "Import")

    click(page, "Gallery", "tab")
    page.locator(".st-key-gallery-earthquakes button").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Earthquakes")
    assert ws.log() == []
    assert all(url.startswith((importing.url, "blob:", "data:")) for url in page.requested)


def test_an_import_leaves_another_unsaved_draft_alone(importing, page):
    click(page, "New")
    fill(page, "Name", "Half done")
    click(page, "Import")
    fill(page, "curl command", "curl https://api.example.com/teas")
    click(page, "Open in the editor")
    name = page.get_by_role("textbox", name="Name", exact=True)
    expect(name).to_have_value("Example teas")
    click(page, "Half done")
    expect(name).to_have_value("Half done")
    click(page, "Example teas")
    click(page, "Save")
    expect(page.get_by_role("button", name="Example teas Draft")).to_have_count(0)
