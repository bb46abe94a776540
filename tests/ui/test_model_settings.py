"""The model's form in Settings: what it shows is what `settings.toml` holds."""

import tomllib

from playwright.sync_api import expect

from livectx.models import ModelChoice
from tests.browser import choose, click, fill, settle, toggle, visit
from tests.model_server import ModelServer, calls


def saved(ws):
    return tomllib.loads((ws.path / "settings.toml").read_text("utf-8"))


def box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def save_without_enter(page, label, text):
    box(page, label).fill(text)
    click(page, "Save model")


def test_names_windows_and_prices_are_saved_as_shown(ws, api, dashboard, page):
    ws.models.choose(ModelChoice("compatible", "fake-1", api.url, window=4096, input_price=2))
    visit(page, f"{dashboard().url}/settings")
    page.get_by_text("Window and prices").click()

    save_without_enter(page, "Context window", "")
    save_without_enter(page, "Input price", "")
    assert saved(ws)["model"] == {"provider": "compatible", "name": "fake-1", "base_url": api.url}
    expect(box(page, "Context window")).to_have_value("")

    for window in (8000, 9000):
        save_without_enter(page, "Context window", str(window))
        assert saved(ws)["model"]["window"] == window

    save_without_enter(page, "Output price", "cheap")
    expect(page.get_by_role("alert").filter(has_text="Output price")).to_be_visible()
    assert "output_price" not in saved(ws)["model"]
    fill(page, "Output price", "")

    for name in ("fake-1-mini", "fake-2"):
        save_without_enter(page, "Model", name)
        assert saved(ws)["model"]["name"] == name
        assert "window" not in saved(ws)["model"]
        expect(box(page, "Context window")).to_have_value("")

    page.reload()
    settle(page)
    expect(box(page, "Model")).to_have_value("fake-2")


def test_a_server_of_ones_own_then_a_gguf_file(ws, dashboard, page, tmp_path):
    visit(page, f"{dashboard().url}/settings")
    with ModelServer(calls((None, {"product": "umbrella"}))) as server:
        choose(page, "Provider", "OpenAI-compatible")
        fill(page, "Server URL", server.url)
        click(page, "List models")
        choose(page, "Models on this server", "scripted")
        click(page, "Try the model")
        expect(page.get_by_text("called the test's tool")).to_contain_text("may pass it on")
    with ws.store.db.read() as database:
        assert database.execute("SELECT caller FROM model_usage").fetchone()[0] == "check"

    for stays, sentence in ((True, "stays on this machine"), (False, "to a hosted model")):
        toggle(page, "This server runs its models on this machine")
        click(page, "Save model")
        assert saved(ws)["local_servers"] == {server.origin: stays}
        expect(page.get_by_text("In use: scripted")).to_contain_text(sentence)

    file = tmp_path / "larger.gguf"
    choose(page, "Provider", "Embedded")
    save_without_enter(page, "Model file", str(file))
    expect(page.get_by_text("cannot be read")).to_be_visible()
    file.write_bytes(b"GGUF")
    click(page, "Save model")
    assert saved(ws)["model"] == {"name": str(file)}
    expect(page.get_by_text("In use: larger")).to_contain_text("stays on this machine")
