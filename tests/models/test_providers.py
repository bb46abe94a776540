"""Each provider's request and stream, against a scripted server that follows that provider's wire format."""

import json
import socket
import ssl

import pytest
import trustme

from livectx.errors import UsageError
from livectx.models import providers
from livectx.store.settings import ModelChoice
from tests.chatting import conversation, say, sent
from tests.model_server import DROP, Failure, ModelServer, calls, chunk, ending, says, tool_call
from tests.servers import Reply

KEY = "key-0123456789abcdef"
SIGNATURE = "c2lnbmF0dXJl"
ARGUMENTS = {"value1": "서울"}


def anthropic(stop, *blocks):
    """https://platform.claude.com/docs/build-with-claude/streaming"""
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": [],
        "model": "m",
        "usage": usage,
    }
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, (block, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [
            {"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas
        ]
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}
    return [*events, end, {"type": "message_stop"}]


def gemini(*parts):
    """streamGenerateContent with alt=sse: each event is a GenerateContentResponse."""
    events = [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]}
        for part in parts
    ]
    events[-1]["candidates"][0]["finishReason"] = "STOP"
    events[-1]["usageMetadata"] = {
        "promptTokenCount": 100,
        "candidatesTokenCount": 10,
        "totalTokenCount": 110,
    }
    return events


def responses(*items):
    """OpenAI's Responses API. Each item is its first form, its last form, and the events between."""
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": "gpt-6.1-sol",
        "output": [],
    }
    events = [{"type": "response.created", "response": response | {"status": "in_progress"}}]
    for index, (first, last, *deltas) in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": first})
        events += [{"item_id": first["id"], "output_index": index} | delta for delta in deltas]
        events.append(
            {"type": "response.output_item.done", "output_index": index, "item": first | last}
        )
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    output = [first | last for first, last, *_ in items]
    events.append(
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "usage": usage},
        }
    )
    events[-1]["response"]["output"] = output
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


PIECES = ("Light ", "rain.")
CALL = tool_call("weather", json.dumps(ARGUMENTS), index=0, id="call_1")
WIRES = {  # provider: model, root, path, header of the key, a signed tool call, an answer
    "anthropic": (
        "claude-sonnet-5-5",
        "",
        "/v1/messages",
        "authorization",
        anthropic(
            "tool_use",
            (
                {"type": "thinking", "thinking": "", "signature": ""},
                {"type": "thinking_delta", "thinking": "Look it up."},
                {"type": "signature_delta", "signature": SIGNATURE},
            ),
            (
                {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}},
                *(
                    {"type": "input_json_delta", "partial_json": piece}
                    for piece in ("", '{"value1":', '"서울"}')
                ),
            ),
        ),
        anthropic(
            "end_turn",
            ({"type": "text", "text": ""}, *({"type": "text_delta", "text": p} for p in PIECES)),
        ),
    ),
    "gemini": (
        "gemini-3.5-flash",
        "",
        "/v1beta/models/gemini-3.5-flash:streamGenerateContent",
        "x-goog-api-key",
        gemini(
            {"functionCall": {"name": "weather", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
        ),
        gemini(*({"text": piece} for piece in PIECES)),
    ),
    "openai": (
        "gpt-6.1-sol",
        "/v1",
        "/v1/responses",
        "authorization",
        responses(
            ({"type": "reasoning", "id": "rs_1", "summary": []}, {"encrypted_content": SIGNATURE}),
            (
                {
                    "type": "function_call",
                    "id": "fc_1",
                    "call_id": "call_1",
                    "name": "weather",
                    "arguments": "",
                },
                {"arguments": json.dumps(ARGUMENTS), "status": "completed"},
                {"type": "response.function_call_arguments.delta", "delta": json.dumps(ARGUMENTS)},
            ),
        ),
        responses(
            (
                {
                    "type": "message",
                    "id": "msg_1",
                    "role": "assistant",
                    "status": "in_progress",
                    "content": [],
                },
                {
                    "status": "completed",
                    "content": [{"type": "output_text", "text": "Light rain.", "annotations": []}],
                },
                *(
                    {
                        "type": "response.output_text.delta",
                        "content_index": 0,
                        "delta": p,
                        "logprobs": [],
                    }
                    for p in PIECES
                ),
            )
        ),
    ),
    "openrouter": (
        "google/gemini-3.5-flash",
        "/api/v1",
        "/api/v1/chat/completions",
        "authorization",
        [
            ": OPENROUTER PROCESSING\n\n",
            chunk(
                {
                    "reasoning_details": [
                        {"type": "reasoning.encrypted", "data": SIGNATURE, "index": 0}
                    ]
                }
            ),
            chunk({"tool_calls": [CALL]}),
            *ending("tool_calls"),
        ],
        says(*PIECES),
    ),
    "ollama": (
        "qwen3",
        "",
        "/v1/chat/completions",
        "authorization",
        [
            chunk({"content": "", "reasoning": SIGNATURE}),
            chunk({"tool_calls": [CALL]}),
            *ending("tool_calls"),
        ],
        says(*PIECES),
    ),
}


@pytest.fixture
def server():
    with ModelServer() as started:
        started.routes |= {
            "/api/show": {"capabilities": ["completion", "tools"]},
            "/api/tags": {"models": [{"name": "qwen3:latest"}]},
            "/api/generate": {"done": True, "done_reason": "load"},
            "/api/ps": {"models": [{"name": "qwen3:latest", "context_length": 16384}]},
        }
        yield started


def use(ws, server, provider):
    name, root, *_ = WIRES[provider]
    ws.models.choose(ModelChoice(provider, name, server.origin + root), KEY)


@pytest.mark.parametrize("provider", WIRES)
def test_a_conversation_with_push_and_pull(ws, server, provider):
    _, _, path, header, call, answer = WIRES[provider]
    use(ws, server, provider)
    ws.add(name="Weather", mode="pull", url="http://sample.invalid/weather/{도시}")
    server.play(call, answer)
    chat = conversation(ws, "Weather", "Today's notices")
    reply = say(ws, chat, "날씨?")
    assert (reply.error, reply.answer) == (None, "Light rain.")
    assert (reply.calls[1].arguments, reply.calls[1].result.ok) == ('{"도시":"서울"}', True)
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.estimated) == (
        200,
        20,
        False,
    )
    assert server.paths[0].partition("?")[0] == path
    assert server.headers[0][header].removeprefix("Bearer ") == KEY
    assert all(text in sent(server, 0) for text in ('"value1": {', "bibimbap", "Current date"))
    assert all(text in sent(server, 1) for text in (SIGNATURE, "light rain"))
    assert [json.loads(seen.body) for seen in ws.chat.seen(reply)] == server.requests
    assert say(ws, chat, "And now?").state == "done"
    assert all(text in sent(server) for text in ("light rain", "Light rain.", '"value1": {'))


@pytest.mark.parametrize("provider", WIRES)
def test_failures(ws, server, provider):
    use(ws, server, provider)
    answer = WIRES[provider][-1]
    start = answer[
        : next(number for number, event in enumerate(answer) if "Light " in str(event)) + 1
    ]
    for step, cause, partial in [
        (Failure(401, f"Bad key {KEY}"), "refused the API key", ""),
        (Failure(400, f"Odd request from {KEY}"), "Odd request", ""),
        (Failure(429, "Slow down"), "rate limit", ""),
        ([*start, DROP], "dropped", "Light "),
        (start, "dropped", "Light "),
    ]:
        server.play(step)
        reply = ws.chat.ask("Hi")
        assert cause in reply.error
        assert (KEY in reply.error, reply.answer) == (False, partial)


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
    choice = ModelChoice(provider, "", server.origin + WIRES[provider][1])
    assert ws.models.names(choice, KEY) == ["a", "b"]


def test_openai_is_asked_not_to_keep_the_conversation(ws, server):
    use(ws, server, "openai")
    server.play(WIRES["openai"][-1])
    ws.chat.ask("Hi")
    assert server.requests[0]["store"] is False


def test_ollama_says_its_window_and_whether_the_model_calls_tools(ws, server):
    use(ws, server, "ollama")
    server.play(calls((None, {"product": "umbrella"})), says("Hello."))
    trial = ws.models.test(ws.models.current)
    assert (trial.window, trial.calls_tools, trial.destination.hosted) == (16384, True, False)
    server.routes["/api/show"] = {"capabilities": ["completion"]}
    assert "cannot call tools" in ws.chat.ask("Hi", ["City weather"]).error
    assert ws.chat.ask("Hi", ["Today's notices"]).answer == "Hello."


@pytest.mark.parametrize("provider", ["compatible", *WIRES])
def test_no_key_goes_to_a_server_that_it_is_not_for(ws, server, monkeypatch, provider):
    names = "OPENAI_API_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_ADMIN_KEY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN"
    for name in f"{names} GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY OLLAMA_API_KEY".split():
        monkeypatch.setenv(name, "planted-0123456789")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: planted-0123456789")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: planted-0123456789")
    ws.models.keep_key(ModelChoice(provider, "a/b", "http://127.0.0.1:1/v1"), "planted-0123456789")
    server.play(Failure(401, "No"))
    ws.chat.ask("Hi", model=ModelChoice(provider, "a/b", server.url))
    assert server.headers
    assert "planted" not in str(server.headers) + str(server.paths)


def test_a_missing_key_is_named_before_anything_is_sent(ws, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    assert "ANTHROPIC_API_KEY" in ws.chat.ask("Hi", model=ModelChoice("anthropic", "claude")).error


def test_a_server_that_is_not_running(ws):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        choice = ModelChoice("ollama", "qwen3", f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert "could not be reached" in ws.chat.ask("Hi", model=choice).error
        assert not ws.models.get(choice).destination().hosted


def test_the_ca_file_covers_models_and_loopback_skips_the_proxy(ws, serve, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    stream = f"data: {json.dumps(chunk({'content': 'Hello.'}, 'stop'))}\n\n"
    secure, proxy = serve(Reply(stream, type="text/event-stream"), tls=tls), serve()
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    choice = ModelChoice("compatible", "m", secure.url)
    assert "not trusted" in ws.chat.ask("Hi", model=choice).error
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    ws.settings.update(ca_file=str(tmp_path / "ca.pem"))
    assert (ws.chat.ask("Hi", model=choice).answer, proxy.seen) == ("Hello.", [])


@pytest.mark.parametrize(
    ("provider", "typed", "meant"),
    [
        ("ollama", "", "http://127.0.0.1:11434/v1"),
        ("ollama", " http://box:11434/ ", "http://box:11434/v1"),
        ("compatible", "http://box:11434/api", "http://box:11434/v1"),
        ("compatible", "https://box/v1/chat/completions", "https://box/v1"),
    ],
)
def test_urls_as_people_paste_them(provider, typed, meant):
    assert providers.api_url(ModelChoice(provider, "m", typed)) == meant


@pytest.mark.parametrize(
    "url", ["", "box:8080", "http://[", "http://box:port", "https://me:pw@box/v1"]
)
def test_a_bad_url_is_refused_and_not_saved(ws, url):
    with pytest.raises(UsageError):
        ws.models.choose(ModelChoice("compatible", "m", url))
    assert ws.models.current.provider == "embedded"


def test_the_command_line_keeps_what_settings_know_of_the_same_server():
    saved = ModelChoice("compatible", "a", "http://box/v1", inside_network=True, window=999)
    assert providers.parse_model("a", "http://box/v1/", saved) == saved
    assert providers.parse_model("compatible:b:7b", None, saved) == ModelChoice(
        "compatible", "b:7b", "http://box/v1", True
    )
    assert not providers.parse_model("a", "http://other/v1", saved).inside_network
