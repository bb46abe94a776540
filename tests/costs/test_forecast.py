import random

import pytest
from msgspec.structs import replace

from livectx.costs.forecast import Assumptions
from livectx.costs.waste import waste
from livectx.errors import UsageError
from livectx.store.settings import ModelChoice
from tests.logs import add_call
from tests.model_server import ModelServer, calls, says
from tests.servers import Reply


def test_a_month_in_each_mode(ws, api):
    api.answer({"text": "word " * 1000})
    tokens = ws.call(
        ws.add(name="Paid", url=api.url, price_per_call=0.01, max_calls_per_day=50)
    ).tokens
    [row] = ws.costs.forecast(Assumptions(messages_per_day=100, pull_rate=0.1, input_price=2))
    assert (row.push.requests, row.push.api_cost, row.pull.api_cost) == pytest.approx((3000, 30, 3))
    assert 3000 * tokens < row.push.tokens < 3000 * (tokens + 30)
    assert row.push.cost == pytest.approx(30 + row.push.tokens * 2e-6)
    assert row.cached.tokens == row.push.tokens
    assert 300 * tokens < row.pull.tokens < 300 * tokens + 3300 * 40
    assert (row.push.over_cap, row.cached.over_cap, row.pull.over_cap) == (True, False, False)


@pytest.mark.parametrize(
    ("messages", "seconds", "values"),
    [(1000, 300, 1), (50, 60, 1), (900, 600, 5), (500, 86_000, 1)],
)
def test_the_cache_forecast_matches_a_simulation(ws, messages, seconds, values):
    context = ws.add(
        name="Case", url="http://sample.invalid/{q}", mode="pull", cache_seconds=seconds
    )
    for number in range(30):
        add_call(ws, context_id=context.id, variables=f'{{"q":{number % values}}}')
    rng, expires, misses = random.Random(1), {}, 0
    for at in sorted(
        day * 86_400 + rng.random() * 8 * 3600 for day in range(30) for _ in range(messages)
    ):
        if expires.get(value := rng.randrange(values), 0) <= at:
            expires[value], misses = at + seconds, misses + 1
    [row] = ws.costs.forecast(Assumptions(messages_per_day=messages))
    assert row.cached.requests == pytest.approx(misses, rel=0.05)


def test_values_that_never_recur_gain_nothing_from_a_cache(ws):
    for number in range(5):
        add_call(ws, context_id="city-weather", variables=f'{{"city":"{number}"}}')
    assert ws.costs.forecast(Assumptions())[0].cache_hit_rate == pytest.approx(0)


def test_an_unknown_price_stays_unknown(ws):
    ws.settings.update(model=ModelChoice("openai", "no-such-model"))
    ws.call("Exchange rates")
    [row] = ws.costs.forecast(Assumptions())
    assert (row.push.cost, row.push.api_cost) == (None, 0)


def test_assumptions_are_checked():
    with pytest.raises(UsageError, match="hours"):
        Assumptions(hours_per_day=0)


def test_waste_is_what_the_log_proves(ws, api):
    ws.add(name="Same", url=api.url, price_per_call=0.5)
    ws.add(name="Fresh", url=api.url)
    ws.add(name="Broken", url=api.url, price_per_call=0.1)
    for name, reply in (
        ("Same", "[1]"),
        ("Fresh", lambda _: [len(api.seen)]),
        ("Broken", Reply(status=404)),
    ):
        api.answer(reply)
        for _ in range(17):
            ws.call(name)
    assert [
        (found.context_id, found.finding, found.cost) for found in waste(ws.costs.report())
    ] == [
        ("same", "94% of its 17 live responses were the same as the one before.", 8),
        ("broken", "100% of its 17 calls failed.", pytest.approx(1.7)),
    ]


def test_chats_give_the_pull_rate_and_show_a_tool_that_is_never_called(ws):
    asks = [calls(("city_weather", {"city": "Seoul"})), says("Mild.")]
    with ModelServer(*asks * 3, says("Hello.")) as server:
        model = ModelChoice("compatible", "scripted", server.url)
        for _ in range(10):
            assert not ws.chat.ask("Well?", ["City weather", "Help search"], model=model).error
    [row] = ws.costs.forecast(Assumptions())
    assert (row.context.name, row.pull_rate, row.pull_rate_logged) == ("City weather", 0.3, True)
    assert [(found.context_id, found.times) for found in waste(ws.costs.report())] == [
        ("help-search", 10)
    ]


def test_sizes_follow_a_change_of_the_function(ws, api):
    api.answer({"text": "word " * 1000})
    ws.add(name="a", url=api.url)
    ws.call("a"), ws.call("a")
    context = ws.update("a", process="return 'short'")
    assert ws.chat.usual_costs([context]) == {"a": "size known after its next call"}
    assert ws.call("a").tokens == 1
    assert [row.tokens_per_call for row in ws.costs.forecast(Assumptions())] == [1]
    ws.test(replace(context, process="return data"))  # never saved
    assert [row.tokens_per_call for row in ws.costs.forecast(Assumptions())] == [1]
    assert int(ws.chat.usual_costs([context])["a"].split()[0]) < 20


def test_a_failed_call_is_no_set_of_values_for_the_cache(ws):
    ws.call("City weather", {"city": "Seoul"})
    [before] = ws.costs.forecast(Assumptions())
    ws.call("City weather"), ws.call("City weather", {"city": "Seoul"})
    assert ws.costs.forecast(Assumptions())[0].cache_hit_rate == before.cache_hit_rate
