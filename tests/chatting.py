"""What the chat tests share. `conftest.py` offers its fixtures to every test."""

import json
import time

import pytest

from livectx.errors import ModelError
from livectx.models import embedded
from livectx.store.settings import ModelChoice
from tests.conftest import need
from tests.model_server import ModelServer


@pytest.fixture
def model(ws):
    """A scripted model, chosen in Settings."""
    with ModelServer() as server:
        ws.models.choose(ModelChoice(provider="compatible", name="scripted", base_url=server.url))
        ws.models.get().declare(True)
        yield server


@pytest.fixture
def hosted(ws):
    """A scripted Ollama whose model is relayed to a cloud: a hosted model that a test can reach."""
    with ModelServer() as server:
        server.routes["/api/show"] = {
            "capabilities": ["completion", "tools"],
            "remote_host": "https://ollama.com:443",
        }
        server.routes["/api/tags"] = {"models": []}
        ws.models.choose(ModelChoice(provider="ollama", name="big", base_url=server.origin))
        yield server


@pytest.fixture
def embedded_model():
    """The real model, downloaded into the user's cache if it is not there."""
    from livectx import background
    from livectx.models.embedded.install import install

    problem = None
    try:
        if not embedded.installed():
            background.run(install("", lambda *_: None))
    except ModelError as error:
        problem = error
    need(embedded.installed(), str(problem))


def until(condition):
    deadline = time.monotonic() + 60
    while True:
        found = condition()
        if found:
            return found
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def conversation(ws, *names, **switches):
    chat = ws.chat.new(ws.chat.setup(names))
    for name, value in switches.items():
        setattr(chat.setup, name, value)
    return chat


def say(ws, chat, question, *decisions, audience="owner", **options):
    """Sends a question, gives `decisions` to what is asked, and returns the last column's reply."""
    run = ws.chat.send(chat, question, audience=audience, **options)
    for decision in decisions:
        open_ask(run).decide(decision)
    until(lambda: run.done or _undecided(run))
    assert run.done, f"unexpected question: {run.asks[0].question}"
    return run.replies[-1]


def open_ask(run):
    return until(lambda: _undecided(run))[0]


def _undecided(run):
    return [ask for ask in run.asks if not ask.decision.done()]


def sent(model, number=-1):
    """One request to the model, as text."""
    return json.dumps(model.requests[number], ensure_ascii=False)


def messages(model, role, number=-1):
    return [message for message in model.requests[number]["messages"] if message["role"] == role]
