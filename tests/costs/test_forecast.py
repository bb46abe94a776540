import random

import pytest
from msgspec.structs import replace

from livectx.costs.forecast import Assumptions
from livectx.engine import Overhead
from livectx.errors import UsageError
from livectx.store.settings import ModelChoice
from tests.logs import add_call


def only_row(ws, **assumed):
    [row] = ws.costs.forecast(Assumptions(**assumed))
    return row


def test_a_month_in_each_way(ws, api):
    api.answer({"text": "word " * 1000})
    context = ws.add(name="Paid", url=api.url, price_per_call=0.01, max_calls_per_day=50)
    tokens = ws.call(context).tokens
    assumed = Assumptions(100, pull_rate=0.1, input_price=2, messages_per_conversation=1)
    [row] = ws.costs.forecast(assumed)
    assert row.push.requests == 3000
    assert row.push.tokens == 3000 * (tokens + Overhead(context).push_tokens)
    assert row.push.cost == pytest.approx(30 + row.push.tokens * 2e-6)
    assert row.push.over_cap
    assert row.cached.tokens == row.push.tokens
    assert not row.cached.over_cap
    schema = Overhead(context).pull_tokens
    question = ws.costs.bill(assumed).traffic.question_tokens
    assert row.pull.tokens == pytest.approx(3000 * schema + 300 * (schema + question + tokens))
    assert row.pull.api_cost == pytest.approx(3)


def test_pull_uses_its_cache(ws, api):
    keys = {"cache_seconds": 3600, "price_per_call": 0.025, "max_calls_per_month": 1000}
    ws.call(ws.add(name="Rates", url=api.url, mode="pull", **keys))
    month = only_row(ws).pull
    assert round(month.requests) == 231
    assert ws.costs.money(month.api_cost) == "$5.77"
    assert not month.over_cap
    assert ws.costs.bill().total("API fees").known == pytest.approx(month.api_cost)


def test_push_is_not_offered_where_the_model_must_fill_a_variable(ws):
    ws.call("Help search", {"query": "warranty"})
    row = only_row(ws)
    assert not row.push.offered
    assert not row.cached.offered
    assert row.push.cost is None
    assert row.pull.tokens > 0


@pytest.mark.parametrize(
    ("messages", "seconds", "values"),
    [(1000, 300, 1), (50, 60, 1), (900, 600, 5), (500, 86_000, 1)],
)
def test_the_cache_forecast_matches_a_simulation(ws, messages, seconds, values):
    context = ws.add(name="Case", url="http://127.0.0.1:9/{q}", mode="pull", cache_seconds=seconds)
    for number in range(30):
        add_call(ws, context_id=context.id, variables=f'{{"q":{number % values}}}')
    rng = random.Random(1)
    times = [day * 86_400 + rng.random() * 8 * 3600 for day in range(30) for _ in range(messages)]
    expires = {}
    misses = 0
    for at in sorted(times):
        value = rng.randrange(values)
        if expires.get(value, 0) <= at:
            expires[value] = at + seconds
            misses += 1
    row = only_row(ws, messages_per_day=messages, pull_rate=1)
    assert row.pull.requests == pytest.approx(misses, rel=0.05)


def test_only_values_that_recur_in_use_hit_a_cache(ws, api):
    ws.add(name="Search", url=api.url + "/{q}", mode="pull", cache_seconds=600)
    for number in range(3):
        ws.test("Search", {"q": "always the same"})
        ws.call("Search", {"q": number})
        ws.call("Search")
    assert only_row(ws).pull.cache_hit_rate == 0
    ws.calls.purge()
    assert only_row(ws).pull.cache_hit_rate == 0


def test_an_unknown_price_stays_unknown(ws):
    ws.settings.update(model=ModelChoice("openai", "no-such-model"))
    ws.call("Exchange rates")
    assert only_row(ws).push.cost is None
    assert only_row(ws).push.api_cost == 0
    assert not ws.costs.bill().total().complete


@pytest.mark.parametrize(
    "wrong", [{"hours_per_day": 0}, {"pull_rate": -1}, {"messages_per_day": float("nan")}]
)
def test_assumptions_are_checked(wrong):
    with pytest.raises(UsageError):
        Assumptions(**wrong)


def test_sizes_follow_an_edit_with_no_new_call(ws, api):
    api.answer({"text": "word " * 1000})
    ws.call(ws.add(name="a", url=api.url))
    ws.update("a", max_tokens=200)
    assert 100 < only_row(ws).tokens_per_call <= 200
    context = ws.update("a", process="return 'short'")
    assert only_row(ws).tokens_per_call == 1
    assert len(api.seen) == 1
    ws.test(replace(context, process="return data"))  # never saved
    assert only_row(ws).tokens_per_call == 1


@pytest.mark.parametrize("edit", [{"url": "http://127.0.0.1:9/"}, {"process": "throw 1"}])
def test_a_size_that_no_stored_response_gives_is_unknown(ws, api, edit):
    ws.call(ws.add(name="a", url=api.url))
    ws.update("a", **edit)
    bill = ws.costs.bill(Assumptions(input_price=1))
    assert bill.comparison[0].push.tokens is None
    assert not bill.total().complete
    assert bill.notes == ["Of unknown size until their next successful call: a."]


def test_evals_and_queries_stay_out(ws, api):
    context = ws.add(name="a", url=api.url)
    tokens = ws.call(context).tokens
    add_call(ws, context_id=context.id, caller="eval", tokens=9000, requests=5)
    add_call(ws, context_id=context.id, mode="query", tokens=9000, requests=0)
    assert only_row(ws).tokens_per_call == tokens
    assert only_row(ws).requests_per_call == 1
