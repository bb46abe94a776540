"""Secrets on the pages, in Chromium."""

from playwright.sync_api import expect

from tests.browser import click, fill, visit


def test_the_form_keeps_its_text_and_asks_before_it_replaces(ws, dashboard, page):
    ws.secrets.set("KEY", "fake-old-key")
    site = dashboard(env={"LIVECTX_SECRET_OTHER": "from-the-environment"})
    visit(page, f"{site.url}/settings")
    click(page, "Secrets", "tab")
    fill(page, "Secret name", "key")
    fill(page, "Secret value", "fake-new-key")
    click(page, "Costs", "link")
    click(page, "Settings", "link")
    click(page, "Secrets", "tab")
    expect(page.get_by_label("Secret name")).to_have_value("key")

    click(page, "Store secret")
    expect(page.get_by_text("is stored already")).to_be_visible()
    click(page, "Keep the old one")
    assert ws.secrets.get("KEY") == "fake-old-key"
    click(page, "Store secret")
    click(page, "Replace it")
    expect(page.get_by_label("Secret name")).to_have_value("")
    assert ws.secrets.get("KEY") == "fake-new-key"
    assert "fake-new-key" not in page.content()

    fill(page, "Secret name", "OTHER")
    fill(page, "Secret value", "fake-unused-key")
    click(page, "Store secret")
    expect(page.get_by_text("Stored, but not in use")).to_be_visible()


def test_the_editor_asks_about_a_new_origin_and_moves_a_key(ws, api, serve, dashboard, page):
    other = serve()
    ws.add(name="Mine", url=api.url, headers={"X-API-Key": "fake-key-1234"})
    file = ws.path / "contexts" / "theirs.toml"
    file.write_text(f'name = "Theirs"\nurl = "{other.url}/?k=${{API_KEY}}&password=by-hand-1"\n')
    visit(page, dashboard().url)
    click(page, "Theirs")
    question = page.get_by_role("alert").filter(has_text="belongs to").first
    expect(question).to_contain_text(api.url)
    expect(question).to_contain_text(other.url)
    click(page, "Test Connection")
    assert other.seen == []

    expect(page.get_by_text("contexts/theirs.toml holds a key")).to_be_visible()
    click(page, "Move the key to the secret store")
    assert "by-hand-1" not in file.read_text()
    assert ws.call("Theirs").outcome == "refused"

    click(page, "Allow API_KEY to go there")
    click(page, "Test Connection")
    assert other.seen[0].target == "/?k=fake-key-1234&password=by-hand-1"
