"""Connections, environments, sign-ins, follow-ups and redaction on the pages, in Chromium."""

from playwright.sync_api import expect

from tests.browser import choose, click, fill, new_page, settle, visit


def pick(page, text):
    page.get_by_text(text, exact=True).last.click()
    settle(page)


def environment(page):
    return page.get_by_role("combobox", name="Environment")


def test_contexts_are_gathered_and_given_an_environment(dashboard, browser, page, ws, serve):
    production, staging = serve({"from": "production"}), serve({"from": "staging"})
    for name in ("Issues", "People"):
        ws.add(name=name, url=f"{production.url}/{name}", headers={"X-Team": "blue"})
    site = dashboard()
    visit(page, site.url)
    expect(environment(page)).to_have_count(0)
    click(page, "Gather into a connection")
    fill(page, "Name", "Tracker")
    fill(page, "Add an environment", "staging")
    fill(page, "Base URL", staging.url)
    fill(page, "Request Headers", "X-Api-Key: fake-staging-key-2")
    visit(page, page.url)
    click(page, "Save")
    expect(page.get_by_text("Saved Tracker")).to_be_visible()
    pick(page, "staging")
    assert "fake-staging-key-2" not in page.content()
    assert ws.get("Issues").connection == "Tracker"
    click(page, "Delete")
    click(page, "Delete it")
    expect(page.get_by_text("is the connection of Issues, People")).to_be_visible()

    visit(page, f"{site.url}/?context=issues")
    click(page, "Test Connection")
    choose(page, "Environment", "staging")
    expect(page.get_by_text("out of date")).to_be_visible()
    visit(page, page.url)
    click(page, "Test Connection")
    assert staging.seen[0].headers["X-Api-Key"] == "fake-staging-key-2"

    another = new_page(browser, color_scheme="dark")
    visit(another, f"{site.url}/?context=issues")
    click(another, "Test Connection")
    assert [call.environment for call in ws.log()] == ["", "staging", ""]
    click(page, "Chat", "link")
    expect(environment(page)).to_have_value("Environment: staging")


def test_a_login_a_follow_up_and_redaction(dashboard, page, ws, serve):
    answers = {
        "/login": {"t": "fake-session-one"},
        "/search": {"hits": [{"id": 7}]},
        "/page/7": {"text": "Write to min@example.test"},
    }
    api = serve(lambda seen: answers[seen.path])
    ws.add(name="Wiki", url=f"{api.url}/search")
    site = dashboard()
    visit(page, f"{site.url}/?context=wiki")
    expect(page.get_by_role("combobox", name="Connection")).to_have_count(0)
    pick(page, "Sign-in")
    pick(page, "Login")
    fill(page, "Login URL", f"{api.url}/login")
    fill(page, "Login body", '{"password": "fake-pass-1"}')
    fill(page, "Token", "data.t")
    fill(page, "Headers to send", "X-Session: {token}")
    click(page, "Test Connection")
    pick(page, "Follow-up")
    click(page, "Fetch each item's detail")
    fill(page, "URL of an item", "/page/{id}")
    click(page, "Test Connection")
    assert api.seen[-1].headers["X-Session"] == "fake-session-one"
    click(page, "Save")
    assert ws.get("Wiki").auth.send == {"X-Session": "{token}"}

    click(page, "Open in Playground", "link")
    expect(page.get_by_text("seems to hold e-mail addresses (1)")).to_be_visible()
    click(page, "Redact them")
    assert "min@example.test" not in page.content()
    click(page, "Save to context")
    assert ws.get("Wiki").redact == ["email"]

    visit(page, f"{site.url}/?context=wiki")
    pick(page, "Redact")
    pick(page, "card numbers")
    fill(page, "Fields to redact", "hits[].id")
    click(page, "Save")
    assert ws.get("Wiki").redact == ["email", "card", "hits[].id"]


def test_a_key_that_went_on_to_a_connection_has_no_undo_in_its_context(dashboard, page, ws, api):
    ws.add(name="Wiki", url=f"{api.url}/search")
    visit(page, f"{dashboard().url}/?context=wiki")
    fill(page, "Request Headers", "X-Api-Key: fake-key-12345")
    click(page, "Save")
    undo = page.get_by_role("button", name="Undo: it is not a key")
    expect(undo).to_be_visible()
    pick(page, "Sign-in")
    click(page, "Move the address and sign-in to a connection")
    click(page, "Wiki Push")
    expect(page.get_by_role("heading", name="Wiki")).to_be_visible()
    expect(undo).to_have_count(0)
