import subprocess
import sys

import pytest

from livectx.costs.period import Filter, Period
from livectx.store.settings import ModelChoice
from tests.browser import ROOT
from tests.chatting import hosted  # noqa: F401
from tests.logs import record

LOCAL = "http://127.0.0.1:8080/v1"
OWN = ModelChoice("openai", "gpt-4o", input_price=10, output_price=100)


@pytest.mark.parametrize(
    ("choice", "cost"),
    [
        (ModelChoice(), 0),
        (ModelChoice("ollama", "qwen3:8b"), 0),
        (ModelChoice("ollama", "gpt-oss:20b"), 0),
        (ModelChoice("compatible", "llama-3.1-8b", LOCAL), 0),
        (ModelChoice("ollama", "gpt-oss:120b-cloud"), None),
        (ModelChoice("ollama", "qwen3:8b", "http://gpu.invalid:11434"), None),
        (
            ModelChoice("compatible", "house-model", "https://llm.invalid/v1", inside_network=True),
            None,
        ),
        (ModelChoice("compatible", "house-model", "http://[broken"), None),
        (ModelChoice("openai", "no-such-model"), None),
        (ModelChoice("openai", "no-such-model", LOCAL), None),
        (ModelChoice("compatible", "claude-of-tomorrow", LOCAL), None),
        (ModelChoice("gemini", "mistral-ocr-2505"), None),
        (ModelChoice("openai", "gpt-4o"), 0.0035),
        (ModelChoice("openrouter", "openai/gpt-4o"), 0.0035),
        (ModelChoice("compatible", "gpt-4o", LOCAL), 0.0035),
        (ModelChoice("anthropic", "claude-sonnet-4-5"), 0.0045),
        (OWN, 0.02),
        (ModelChoice(input_price=1), 0.001),
        (ModelChoice("openai", "gpt-4o", output_price=0), 0.0025),
        (ModelChoice("openai", "no-such-model", input_price=1), None),
        (ModelChoice("openai", "no-such-model", input_price=0, output_price=0), 0),
    ],
)
def test_the_cost_of_a_request(ws, choice, cost):
    assert record(ws, choice) == (None if cost is None else pytest.approx(cost))
    assert bool(ws.costs.report().totals.unpriced_tokens) == (cost is None)


def test_a_local_server_that_relays_is_not_free(ws):
    assert record(ws, ModelChoice("ollama", "copy"), hosted=True) is None


def test_cached_input_is_cheaper(ws):
    assert record(ws, ModelChoice("openai", "gpt-4o"), received=0, cached=1000) == pytest.approx(
        0.00125
    )


def test_a_context_pays_for_each_time_that_it_is_sent(ws):
    for _ in range(3):
        record(ws, OWN, shares={"exchange-rates": 600, "city-weather": 100})
    report = ws.costs.report()
    assert (report.totals.model_cost, report.totals.estimated) == (pytest.approx(0.06), False)
    assert report.by_context()["model_cost"].to_dict() == pytest.approx(
        {"exchange-rates": 0.018, "city-weather": 0.003}
    )
    pulled = ws.costs.report(Filter(Period.latest(2), modes=("pull",))).totals
    assert (pulled.model_cost, pulled.estimated) == (pytest.approx(0.003), True)


def test_shares_never_exceed_what_was_reported(ws):
    record(ws, OWN, sent=100, received=0, shares={"a": 300, "b": 100})
    assert ws.costs.report().by_context()["model_tokens"].to_dict() == {"a": 75, "b": 25}
    assert ws.costs.report().totals.model_cost == pytest.approx(0.001)


def test_a_later_price_does_not_rewrite_history(ws):
    record(ws, ModelChoice("openai", "house"), shares={"a": 10})
    ws.settings.update(model=ModelChoice("openai", "house", input_price=3, output_price=3))
    assert ws.costs.price_per_token() == pytest.approx(3e-6)
    assert ws.costs.report().by_context()["model_cost"].isna().all()
    assert ws.costs.report().totals.unpriced_tokens == 1100


def test_the_price_and_the_export_load_nothing_heavy(ws):
    ws.log()  # making the database loads pandas, through sqlite-utils
    script = (
        "import sys, livectx; costs = livectx.Workspace().costs; costs.price_per_token(); list(costs.log_csv());"
        "print({'pandas', 'genai_prices'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip()
        == "set()"
    )


def test_a_model_that_a_local_server_relays_to_a_cloud_is_not_forecast_as_free(ws, hosted):  # noqa: F811
    assert ws.costs.price_per_token() is None
