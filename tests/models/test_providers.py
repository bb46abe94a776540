"""Each provider's request and stream, against a scripted server that follows its wire format."""

import json
import re
import ssl
from pathlib import Path

import pytest
import trustme

from livectx import background, models
from livectx.errors import ModelError
from livectx.models import PROVIDERS, Message, Model, ModelChoice
from tests.model_server import Failure, calls, chunk, says
from tests.models.wires import ARGUMENTS, KEY, SIGNATURE, WEATHER, WIRES
from tests.servers import Reply


@pytest.mark.parametrize("provider", WIRES)
def test_a_call_its_result_and_the_answer(ws, server, use, provider):
    wire = WIRES[provider]
    use(provider)
    server.play(wire.signed_call, wire.answer)

    async def converse():
        async with await ws.models.get().connect(lambda *_: None) as connection:
            messages = [Message("system", "Be brief."), Message("user", "날씨?")]
            (call,) = (await connection.ask(messages, [WEATHER])).calls
            messages.append(Message("call", call.arguments, call.name, call.id, step=0))
            messages.append(Message("result", "drizzle", call.name, call.id))
            return call, await connection.ask(messages, [WEATHER]), connection.sent

    call, response, sent = background.run(converse())
    assert json.loads(call.arguments) == ARGUMENTS
    assert response.text == "Light rain."
    assert response.usage.input_tokens == 100
    assert response.usage.output_tokens == 10
    assert server.paths[0].partition("?")[0] == wire.path
    assert server.headers[0][wire.key_header].removeprefix("Bearer ") == KEY
    assert json.loads(sent) == server.requests[1]
    for text in (SIGNATURE, "drizzle", "Be brief.", '"value1"'):
        assert text in sent


@pytest.mark.parametrize("provider", WIRES)
def test_a_chat_goes_on_after_a_turn_with_a_call(ws, server, use, provider):
    use(provider)
    ws.add(name="Weather", mode="pull", url="http://sample.invalid/weather/{도시}")
    server.play(WIRES[provider].signed_call, WIRES[provider].answer)
    chat = ws.chat.new(ws.chat.setup(["Weather", "Today's notices"]))
    for question in ("날씨?", "And now?"):
        run = ws.chat.send(chat, question)
        run.wait()
        assert run.replies[0].answer == "Light rain."
    for text in ("light rain", "Light rain.", "bibimbap"):
        assert text in json.dumps(server.requests[-1])


@pytest.mark.parametrize("provider", WIRES)
def test_a_passing_failure_gets_three_attempts(server, use, ask, provider):
    use(provider)
    server.play(Failure(503, "Busy", 503), Failure(503, "Busy", 503), WIRES[provider].answer)
    assert ask().text == "Light rain."


@pytest.mark.parametrize("provider", WIRES)
def test_listing_models(ws, server, provider):
    listing = {"data": [{"id": "b"}, {"id": "a"}], "has_more": False}
    methods = {"b": "generateContent", "a": "generateContent", "vectors": "embedContent"}
    found = [
        {"name": f"models/{name}", "supportedGenerationMethods": [method]}
        for name, method in methods.items()
    ]
    server.routes |= {
        "/v1/models": listing,
        "/api/v1/models": listing,
        "/v1beta/models": {"models": found},
    }
    wire = WIRES[provider]
    assert ws.models.names(ModelChoice(provider, "", server.origin + wire.root), KEY) == ["a", "b"]
    assert KEY in server.route_headers[0][wire.key_header]


def test_a_list_of_models_may_be_a_bare_array(ws, api):
    api.answer([{"id": "b"}, {"id": "a"}])
    assert ws.models.names(ModelChoice("compatible", "", api.url)) == ["a", "b"]


@pytest.mark.parametrize("provider", ["compatible", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "reply", [Reply("<html>Sign in</html>", type="text/html"), {"ok": True}, "null", [1]]
)
def test_what_is_no_list_of_models_is_called_so(ws, api, provider, reply):
    api.answer(reply)
    with pytest.raises(ModelError, match="Check the server's URL"):
        ws.models.names(ModelChoice(provider, "", api.url))


def test_openai_is_asked_not_to_keep_the_conversation(server, use, ask):
    use("openai")
    server.play(WIRES["openai"].answer)
    ask()
    assert server.requests[0]["store"] is False


def test_the_responses_api_takes_a_url_such_as_azures(ws, server, ask):
    server.play(WIRES["openai"].signed_call)
    choice = ws.models.parse("openai:gpt-5.6", f"{server.origin}/openai/v1/responses")
    assert ask(choice, [WEATHER]).calls[0].name == "weather"
    assert server.paths == ["/openai/v1/responses"]


@pytest.mark.parametrize(
    ("provider", "name"), [("anthropic", None), ("openrouter", "anthropic/claude-sonnet-4.5")]
)
def test_claude_caches_what_will_be_sent_again(server, use, ask, provider, name):
    use(provider, name)
    server.play(WIRES[provider].answer)
    ask(tools=[WEATHER])
    ask()
    with_tools, without = server.requests
    assert "cache_control" in str(with_tools["tools"])
    assert "cache_control" in with_tools or "cache_control" in str(with_tools["messages"][-1])
    assert "cache_control" in str(without.get("system") or without["messages"][0])
    assert "cache_control" not in without
    assert "cache_control" not in str(without["messages"][-1])


def test_ollama_says_its_window_and_whether_the_model_calls_tools(ws, server, use):
    use("ollama")
    server.play(calls((None, {"product": "umbrella"})), says("Hello."))
    trial = ws.models.test(ws.models.current)
    assert trial.window == 16384
    assert trial.calls_tools
    server.routes["/api/show"] = {"capabilities": ["completion"]}
    assert "cannot call tools" in ws.chat.ask("Hi", ["City weather"]).error
    assert ws.chat.ask("Hi", ["Today's notices"]).answer == "Hello."


def test_ollamas_own_endpoints_get_the_key(ws, server, use, ask):
    use("ollama")
    ws.models.get().destination()
    ask()
    assert [headers["Authorization"] for headers in server.route_headers] == [f"Bearer {KEY}"] * 6


@pytest.mark.parametrize("provider", ["compatible", *WIRES])
def test_no_key_goes_to_a_server_that_it_is_not_for(ws, server, ask, monkeypatch, provider):
    names = (
        "OPENAI_API_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_ADMIN_KEY ANTHROPIC_API_KEY "
        "ANTHROPIC_AUTH_TOKEN GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY OLLAMA_API_KEY"
    )
    for name in names.split():
        monkeypatch.setenv(name, "planted-0123456789")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: planted-0123456789")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: planted-0123456789")
    ws.models.keep_key(ModelChoice(provider, "a/b", "http://other.invalid"), "planted-0123456789")
    server.play(Failure(401, "No"))
    with pytest.raises(ModelError, match="refused the API key"):
        ask(ModelChoice(provider, "a/b", server.url))
    assert "planted" not in str([server.headers, server.paths, *map(dict, server.route_headers)])


def test_the_ca_file_covers_models_and_loopback_skips_the_proxy(
    ws, serve, ask, tmp_path, monkeypatch
):
    authority = trustme.CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    stream = f"data: {json.dumps(chunk({'content': 'Hello.'}, 'stop'))}\n\n"
    secure = serve(Reply(stream, type="text/event-stream"), tls=tls)
    proxy = serve()
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    choice = ModelChoice("compatible", "m", secure.url)
    with pytest.raises(ModelError, match="not trusted"):
        ask(choice)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    ws.settings.update(ca_file=str(tmp_path / "ca.pem"))
    assert ask(choice).text == "Hello."
    assert proxy.seen == []


def test_a_new_provider_is_one_class_and_one_entry(ws, server, monkeypatch):
    class Acme(Model):
        provider = "acme"
        title = "Acme"
        default_url = server.url
        key_variable = "ACME_API_KEY"
        price_list = "openai"

        def client(self, access):
            from livectx.models.compatible import chat_completions

            return chat_completions(self.choice.name, access)

    monkeypatch.setitem(PROVIDERS, "acme", Acme)
    monkeypatch.setenv("ACME_API_KEY", KEY)

    ws.models.choose(ws.models.parse("acme:gpt-4o"))
    reply = ws.chat.ask("Hi", ["Today's notices"])
    assert reply.answer == "Hello."
    assert reply.usage.cost == pytest.approx(0.00035)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert ws.models.get().destination().hosted
    assert ws.models.names(ws.models.current) == ["scripted"]


def test_only_a_providers_module_tests_which_provider_it_is():
    comparison = re.compile(r"""provider (==|!=|in|not in) [("{']""")
    for path in Path(models.__file__).parents[1].rglob("*.py"):
        assert not comparison.search(path.read_text("utf-8")), path
