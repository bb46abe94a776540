"""The one rule for where data goes. LOOPBACK and REMOTE are only names: nothing is sent there."""

import pytest

from livectx.models import ModelChoice
from tests.chatting import conversation, say
from tests.model_server import ModelServer

LOOPBACK = "http://127.0.0.1:8080/v1"
REMOTE = "http://gpu.invalid/v1"


@pytest.mark.parametrize(
    ("choice", "place"),
    [
        (ModelChoice(), "machine"),
        (ModelChoice("embedded", "owner/repo/gpt-4o-cloud.gguf"), "machine"),
        (ModelChoice("embedded", "anthropic/repo/a.gguf"), "machine"),
        (ModelChoice("compatible", "m", LOOPBACK), "unconfirmed"),
        (ModelChoice("compatible", "m", "http://[::1]:8080/v1"), "unconfirmed"),
        (ModelChoice("compatible", "m", LOOPBACK, inside_network=True), "machine"),
        (ModelChoice("compatible", "m", REMOTE), "hosted"),
        (ModelChoice("compatible", "m", REMOTE, inside_network=True), "network"),
        (ModelChoice("compatible", "gpt-4o", REMOTE, inside_network=True), "hosted"),
        (ModelChoice("compatible", "m", "http://localhost.example.com/v1"), "hosted"),
        (ModelChoice("openai", "m", inside_network=True), "hosted"),
        (ModelChoice("openai", "house-model", LOOPBACK), "unconfirmed"),
        (ModelChoice("openrouter", "meta-llama/llama-3.1-8b-instruct", LOOPBACK), "hosted"),
    ],
)
def test_places(ws, choice, place):
    assert ws.models.get(choice).destination().place == place


@pytest.mark.parametrize(
    "name",
    "gpt-4o GPT-5.6-sol openai/gpt-4o o3 o4-mini azure/house us.anthropic.claude-sonnet-4-5 "
    "gemini/gemini-2.5-pro openrouter/auto mistral-large-latest deepseek-chat qwen3-max grok-4 "
    "bigcloud vendor/cloud gpt-oss:120b-cloud".split(),
)
def test_a_name_that_is_sold_is_hosted_whatever_the_user_says(ws, name):
    model = ws.models.get(ModelChoice("compatible", name, LOOPBACK))
    model.declare(True)
    assert model.destination().hosted
    assert model.destination().name == "127.0.0.1:8080"
    assert model.estimate(1000, 100).cost != 0


@pytest.mark.parametrize(
    "name",
    "scripted openai/gpt-oss-20b gpt2 gpt4all-falcon gpt-j-6b olmo-2 gemma-3-4b deepseek-r1:8b "
    "mistral-7b-instruct qwen3:8b marco-o1 llama3-groq-tool-use qwen3-14b-claude-distill".split(),
)
def test_an_open_model_on_an_unknown_server_is_neither_hosted_nor_promised_local(ws, name):
    model = ws.models.get(ModelChoice("compatible", name, LOOPBACK))
    assert not model.destination().hosted
    assert "stays" not in model.destination().sentence
    assert model.estimate(1000, 100).cost == 0


def test_the_user_says_it_once_for_each_server(ws):
    def model(name="a", url=LOOPBACK):
        return ws.models.get(ModelChoice("compatible", name, url))

    model().declare(True)
    assert model(name="b").destination().sentence == "Data stays on this machine"
    assert model(url="http://127.0.0.1:8081/v1").destination().unconfirmed
    model().declare(False)
    assert model().destination().hosted
    assert model().estimate(1000, 100).cost is None


@pytest.mark.parametrize("name", ["qwen3", "gpt-4o"])
def test_ollama_knows_what_it_runs(ws, use, name):
    use("ollama", name)
    assert ws.models.get().destination().place == "machine"
    assert ws.models.get().estimate(1000, 0).cost == 0


def test_ollama_knows_what_it_relays(ws, server, use):
    server.routes["/api/show"]["remote_host"] = "https://ollama.com:443"
    use("ollama")
    address = server.origin.removeprefix("http://")
    destination = ws.models.get().destination()
    assert destination.hosted
    assert destination.name == f"ollama.com through {address}"
    assert ws.models.get().estimate(1000, 0).cost is None
    trial = ws.models.test(ws.models.current)
    assert trial.destination == destination
    assert trial.usage.cost is None


def test_a_gateway_on_loopback_gets_no_private_data_unasked(ws, server, use, api):
    ws.add(name="Pay", url=api.url)
    use("compatible", "gpt-4o")
    assert "Pay" in ws.chat.ask("Hi", ["Pay"]).error
    assert server.requests == []
    use("compatible", "house-model")
    assert ws.chat.ask("Hi", ["Pay"]).answer == "Hello."


def test_consent_is_for_the_server_that_gets_the_request(ws, api):
    ws.add(name="Pay", url=api.url)
    with ModelServer() as first, ModelServer() as second:
        ws.models.choose(ModelChoice("compatible", "big-cloud", first.url))
        say(ws, conversation(ws, "Pay"), "Hi", True)
        assert list(ws.chat.consented()) == [first.origin.removeprefix("http://")]
        ws.models.choose(ModelChoice("compatible", "acme-cloud", second.url))
        assert "Pay" in ws.chat.ask("Hi", ["Pay"]).error
        assert second.requests == []


@pytest.mark.parametrize("runs_here", [True, False])
def test_the_owner_is_asked_once_before_local_only_data_goes_to_an_unknown_server(
    ws, server, use, api, runs_here
):
    api.answer({"salary": 98765})
    ws.add(name="Pay", url=api.url, local_only=True)
    use("compatible")
    say(ws, conversation(ws, "Pay"), "Hi", runs_here)
    say(ws, conversation(ws, "Pay"), "Hi")
    assert ["98765" in str(request) for request in server.requests] == [runs_here, runs_here]
