import pytest

from livectx.models import ModelChoice
from tests.model_server import DONE, chunk
from tests.models.wires import WIRES, responses

LOOPBACK = "http://127.0.0.1:8080/v1"


def counted(**usage):
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100} | usage
    return [chunk({"content": "Hello."}, "stop"), chunk(usage=counts), DONE]


@pytest.mark.parametrize(
    ("choice", "cost"),
    [
        (ModelChoice(), 0),
        (ModelChoice("compatible", "llama-3.1-8b", LOOPBACK), 0),
        (ModelChoice("ollama", "qwen3:8b", "http://gpu.invalid:11434"), None),
        (ModelChoice("compatible", "house", "https://llm.invalid/v1", inside_network=True), None),
        (ModelChoice("openai", "no-such-model"), None),
        (ModelChoice("openai", "no-such-model", LOOPBACK), None),
        (ModelChoice("compatible", "claude-of-tomorrow", LOOPBACK), None),
        (ModelChoice("gemini", "mistral-ocr-2505"), None),
        (ModelChoice("openai", "gpt-4o"), 0.0035),
        (ModelChoice("openrouter", "openai/gpt-4o"), 0.0035),
        (ModelChoice("compatible", "gpt-4o", LOOPBACK), 0.0035),
        (ModelChoice("anthropic", "claude-sonnet-4-5"), 0.0045),
        (ModelChoice("openai", "gpt-4o", input_price=10, output_price=100), 0.02),
        (ModelChoice(input_price=1), 0.001),
        (ModelChoice("openai", "gpt-4o", output_price=0), 0.0025),
        (ModelChoice("openai", "no-such-model", input_price=1), None),
        (ModelChoice("openai", "no-such-model", input_price=0, output_price=0), 0),
    ],
)
def test_the_cost_of_a_request(ws, choice, cost):
    assert ws.models.get(choice).estimate(1000, 100).cost == pytest.approx(cost)


def test_cached_input_is_cheaper(server, use, ask):
    use("compatible", "gpt-4o")
    server.play(counted(prompt_tokens_details={"cached_tokens": 1000}))
    assert ask().usage.input_cost == pytest.approx(0.00125)


@pytest.mark.parametrize("provider", ["openai", "compatible"])
def test_a_write_to_openais_cache_costs_a_quarter_more(ws, server, use, ask, provider):
    use(provider, "gpt-6.1-sol")
    details = {"cached_tokens": 0, "cache_write_tokens": 1000}
    if provider == "openai":
        server.play(responses(input_tokens=1000, input_tokens_details=details))
    else:
        server.play(counted(prompt_tokens_details=details))
    usual = ws.models.get().estimate(1000, 0).input_cost
    assert ask().usage.input_cost == pytest.approx(usual * 1.25)


def test_claudes_cache_reads_and_writes_are_priced(server, use, ask):
    use("anthropic", "claude-sonnet-4-5")
    start, *rest = WIRES["anthropic"].answer
    usage = start["message"]["usage"] | {"cache_creation_input_tokens": 1000}
    server.play([start | {"message": start["message"] | {"usage": usage}}, *rest])
    priced = ask().usage
    assert priced.input_tokens == 1100
    assert priced.input_cost == pytest.approx((60 * 3 + 40 * 0.3 + 1000 * 3.75) / 1e6)


@pytest.mark.parametrize("name", ["openrouter/auto", "openai/gpt-4o"])
@pytest.mark.parametrize("billed", [0.0123, 0])
def test_what_openrouter_billed_is_the_cost(server, use, ask, name, billed):
    use("openrouter", name)
    server.play(counted(cost=billed))
    assert ask().usage.cost == pytest.approx(billed)


def test_geminis_thoughts_are_output_and_its_cache_is_counted(server, use, ask):
    use("gemini")
    *pieces, last = WIRES["gemini"].answer
    extra = {"thoughtsTokenCount": 500, "cachedContentTokenCount": 40, "totalTokenCount": 610}
    server.play([*pieces, last | {"usageMetadata": last["usageMetadata"] | extra}])
    usage = ask().usage
    assert usage.output_tokens == 510
    assert usage.cached_tokens == 40
