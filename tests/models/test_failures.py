"""A failure names its cause, quotes the server, and never holds the key."""

import socket

import pytest

from livectx.errors import ModelError
from livectx.models import ModelChoice, NoToolsError, WindowError
from tests.model_server import DROP, Failure, says
from tests.models.wires import KEY, WEATHER, WIRES


@pytest.fixture
def refusal(server, use, ask):
    """`refusal(step, provider)` is the error that a request with a tool ends in."""

    def refused(step, provider="compatible"):
        use(provider)
        server.play(step)
        with pytest.raises(ModelError) as caught:
            ask(tools=[WEATHER])
        return caught.value

    return refused


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (400, "answered HTTP 400"),
        (401, "refused the API key"),
        (402, "quota or credit"),
        (403, "refused the request"),
        (404, "does not know this model"),
        (429, "rate limit"),
    ],
)
def test_the_server_is_quoted_without_the_key(refusal, provider, status, cause):
    said = f"Not in your region: {KEY}, {KEY[:7]}***, ...{KEY[-4:]}"
    message = str(refusal(Failure(status, said, status), provider))
    assert cause in message
    assert "It said: Not in your region" in message
    assert KEY[:7] not in message
    assert KEY[-4:] not in message


@pytest.mark.parametrize("provider", WIRES)
@pytest.mark.parametrize("end", [[DROP], []])
def test_a_stream_that_is_cut_short(server, use, ask, provider, end):
    use(provider)
    answer = WIRES[provider].answer
    first_text = next(number for number, event in enumerate(answer) if "Light " in str(event))
    server.play(answer[: first_text + 1] + end)
    pieces = []
    with pytest.raises(ModelError, match="dropped"):
        ask(on_text=pieces.append)
    assert pieces == ["Light "]


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'),
        (500, "tools param requires --jinja flag"),
        (400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        (404, "No endpoints found that support tool use"),
    ],
)
def test_a_server_without_tools_keeps_its_advice(ws, refusal, status, said):
    error = refusal(Failure(status, said))
    assert isinstance(error, NoToolsError)
    assert said in str(error)


def test_a_server_that_wants_the_responses_api(refusal):
    said = (
        "Function tools with reasoning_effort are not supported for gpt-5.6-sol in "
        "/v1/chat/completions. Please use /v1/responses instead."
    )
    message = str(refusal(Failure(400, said)))
    assert "Choose the provider OpenAI, with this server's URL" in message
    assert "cannot call tools" not in message


@pytest.mark.parametrize("provider", ["openrouter", "compatible"])
@pytest.mark.parametrize("in_stream", [False, True])
def test_openrouter_passes_on_the_upstream_providers_words(refusal, provider, in_stream):
    extra = {"metadata": {"raw": '{"error": {"message": "Bad turn order"}}'}}
    step = Failure(400, "Provider returned error", 400, extra)
    if in_stream:
        step = [{"error": {"message": step.message, "code": 400} | extra}]
    assert "Provider returned error: Bad turn order" in str(refusal(step, provider))


@pytest.mark.parametrize(
    ("provider", "said", "window"),
    [
        ("compatible", "Cannot truncate prompt with n_keep (13575) >= n_ctx (4096)", 4096),
        ("compatible", "greater than the context length (n_keep: 10247 >= n_ctx: 4096)", 4096),
        ("compatible", "the model is loaded with context length of only 32768 tokens", 32768),
        ("compatible", "request (8250 tokens) exceeds the available context size (4096 t", 4096),
        ("compatible", "This model's maximum context length is 8,192 tokens.", 8192),
        ("compatible", "too large for model with 32768 maximum context length", 32768),
        ("compatible", "context too long", None),
        ("openai", "Your input exceeds the context window of this model.", None),
        ("anthropic", "prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        (
            "gemini",
            "The input token count (1200000) exceeds the maximum number of tokens allowed "
            "(1048576).",
            1_048_576,
        ),
    ],
)
def test_a_request_beyond_the_window(refusal, provider, said, window):
    error = refusal(Failure(400, said, 400), provider)
    assert isinstance(error, WindowError)
    assert error.window == window


def test_a_window_error_inside_a_stream(refusal):
    said = "Cannot truncate prompt with n_keep (4270) >= n_ctx (4096)"
    assert refusal([{"error": {"message": said}}]).window == 4096


@pytest.mark.parametrize(
    "said",
    [
        "Invalid 'tools': array too long. Expected an array with maximum length 128",
        "Invalid 'tools[0].function.name': string too long.",
        "max_tokens: 9000 > 4096, which is the maximum allowed number of output tokens",
        "Invalid schema for function 'weather': 'uri' is not a supported format",
    ],
)
def test_other_limits_are_neither_the_window_nor_a_lack_of_tools(refusal, said):
    assert type(refusal(Failure(400, said))) is ModelError


@pytest.mark.parametrize(
    "markup",
    [
        '<tool_call>\n{"name": "weather", "arguments": {}}\n</tool_call>',
        "Let me look. <tool_call><function=weather></function></tool_call>",
        '[TOOL_CALLS][{"name": "weather"}]',
    ],
)
def test_a_call_that_the_server_left_in_the_text(refusal, markup):
    error = refusal(says(markup[:5], markup[5:]))
    assert isinstance(error, NoToolsError)
    assert "--jinja" in str(error)


def test_an_answer_may_quote_such_markup(server, use, ask):
    use("compatible")
    server.play(says('Qwen writes `<tool_call>{"name": "x"}</tool_call>`.'))
    assert ask(tools=[WEATHER]).text.startswith("Qwen writes")


def test_a_trial_keeps_the_servers_advice(ws, server, use):
    use("compatible")
    server.play(Failure(400, "tools param requires --jinja flag"), says("OK"))
    trial = ws.models.test(ws.models.current)
    assert not trial.calls_tools
    assert "--jinja" in trial.no_tools_cause


def test_a_missing_key_is_named_before_anything_is_sent(ask, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(ModelError, match="ANTHROPIC_API_KEY"):
        ask(ModelChoice("anthropic", "claude"))


def test_a_server_that_is_not_running(ws, ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        choice = ModelChoice("ollama", "qwen3", f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(ModelError, match="could not be reached"):
            ask(choice)
        assert ws.models.get(choice).destination().unconfirmed
