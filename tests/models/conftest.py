import pytest

from livectx import background
from livectx.models import Message, ModelChoice
from tests.model_server import ModelServer
from tests.models.wires import KEY, WIRES


@pytest.fixture
def server():
    """A scripted model server that also answers Ollama's own API."""
    with ModelServer() as started:
        started.routes |= {
            "/api/show": {"capabilities": ["completion", "tools"]},
            "/api/tags": {"models": [{"name": "qwen3:latest"}]},
            "/api/generate": {"done": True, "done_reason": "load"},
            "/api/ps": {"models": [{"name": "qwen3:latest", "context_length": 16384}]},
        }
        yield started


@pytest.fixture
def use(ws, server):
    """`use(provider, name=None)` chooses that provider, at the scripted server, with a key."""

    def choose(provider, name=None):
        wire = WIRES.get(provider)
        url = server.origin + wire.root if wire else server.url
        ws.models.choose(ModelChoice(provider, name or (wire.name if wire else "m"), url), KEY)

    return choose


@pytest.fixture
def ask(ws):
    """`ask(choice=None, tools=())` sends one question, and returns the `Response`."""

    async def send(choice, tools, on_text):
        async with await ws.models.get(choice).connect(lambda *_: None) as connection:
            messages = [Message("system", "Be brief."), Message("user", "Hi")]
            return await connection.ask(messages, tools, on_text)

    return lambda choice=None, tools=(), on_text=None: background.run(send(choice, tools, on_text))
