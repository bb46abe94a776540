"""Naming a model, and keeping it in Settings."""

import subprocess
import sys

import pytest

from livectx.errors import UsageError
from livectx.models import ModelChoice
from tests.browser import ROOT


@pytest.mark.parametrize(
    ("provider", "typed", "meant"),
    [
        ("ollama", "", "http://127.0.0.1:11434/v1"),
        ("ollama", " http://box:11434/ ", "http://box:11434/v1"),
        ("compatible", "http://box:11434/api", "http://box:11434/v1"),
        ("compatible", "https://box/v1/chat/completions", "https://box/v1"),
        ("anthropic", "https://box/v1/messages", "https://box"),
    ],
)
def test_urls_as_people_paste_them(ws, provider, typed, meant):
    assert ws.models.get(ModelChoice(provider, "m", typed)).url == meant


@pytest.mark.parametrize(
    "url", ["", "box:8080", "http://[", "http://box:port", "https://me:pw@box/v1"]
)
def test_a_bad_url_is_refused_and_not_saved(ws, url):
    with pytest.raises(UsageError):
        ws.models.choose(ModelChoice("compatible", "m", url))
    assert ws.models.current == ModelChoice()


def test_a_named_model_keeps_what_settings_know_of_the_same_server(ws):
    saved = ModelChoice("compatible", "a", "http://box/v1", inside_network=True, window=999)
    ws.models.choose(saved)
    assert ws.models.parse("a", "http://box/v1/") == saved
    sibling = ModelChoice("compatible", "b:7b", "http://box/v1", inside_network=True)
    assert ws.models.parse("compatible:b:7b") == sibling
    assert ws.models.parse("b:7b", "http://box/v1") == sibling
    assert not ws.models.parse("a", "http://other/v1").inside_network


def test_a_known_servers_url_gets_its_provider_but_not_the_environments_key(ws, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "from-the-environment")
    model = ws.models.get(ws.models.parse("a/b", "https://openrouter.ai/api/v1"))
    assert model.title == "OpenRouter"
    assert model.stored_key() == ""


@pytest.mark.parametrize("typed", ["embedded", "embedded:", "Embedded:granite-4.0-350m"])
def test_the_default_model(ws, typed):
    assert ws.models.parse(typed) == ModelChoice()


def test_a_key_is_held_for_one_server_until_it_is_forgotten(ws, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    official = ModelChoice("openai", "m")
    ws.models.choose(official, " typed ")
    assert ws.models.get().stored_key() == "typed"
    assert ws.models.get(ModelChoice("openai", "m", "https://box/v1")).stored_key() == ""
    ws.models.forget_key(official)
    assert ws.models.get().key_source == "OPENAI_API_KEY"


def test_a_label_and_a_price_load_nothing_heavy(ws):
    ws.log()  # making the database loads pandas, through sqlite-utils
    script = (
        "import sys, livectx; models = livectx.Workspace().models;"
        "models.get().destination(); models.get().estimate(1, 1);"
        "print({'genai_prices', 'pydantic_ai', 'huggingface_hub'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert loaded.strip() == "set()"
