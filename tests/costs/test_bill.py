"""The month's bill, against real conversations with a scripted model."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from livectx import Workspace, background
from livectx.call import CallOptions
from livectx.costs import tables
from livectx.costs.assumptions import DAYS, Assumptions
from livectx.costs.bill import PARTS
from livectx.costs.period import Filter, Period
from livectx.engine import Overhead
from livectx.store.settings import ModelChoice
from tests.browser import ROOT
from tests.model_server import ModelServer, chunk, ending, tool_call

QUESTIONS = ["Hello there.", "Find tea.", "And what are the rates?", "Find coffee."]


def scripted(count_input, cached_share=0):
    """A model that searches when it is asked to find something, and reports its usage."""

    def step(body):
        last = body["messages"][-1]
        wanted = re.search(r"Find (\w+)\.$", last["content"] or "")
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        search = [name for name in tools if name.lower() == "search"]
        if last["role"] == "user" and wanted and search:
            call = tool_call(search[0], json.dumps({"q": wanted[1]}), index=0, id="call_1")
            delta, finish, output = {"tool_calls": [call]}, "tool_calls", 15
        else:
            delta, finish, output = {"content": "Here is a long answer. " * 25}, "stop", 150
        events = [
            chunk({"role": "assistant"} | delta),
            *ending(finish, (count_input(body), output)),
        ]
        usage = events[-2]["usage"]
        cached = int(usage["prompt_tokens"] * cached_share)
        usage["prompt_tokens_details"] = {"cached_tokens": cached}
        return events

    return step


def by_length(body):
    return len(json.dumps([body["messages"], body.get("tools")])) // 3


@pytest.fixture
def model(ws, api):
    api.answer(lambda request: {"items": ["some words to read"] * (40 + 10 * len(api.seen))})
    ws.add(name="Rates", url=api.url, price_per_call=0.001, notes="Today's rates.")
    ws.add(name="Search", url=api.url + "/{q}", mode="pull", price_per_call=0.005)
    ws.add(name="Idle", url=api.url, mode="pull", notes="Nobody needs this. " * 20)
    with ModelServer(scripted(by_length)) as server:
        choice = ModelChoice("compatible", "house", server.url, input_price=3, output_price=15)
        ws.settings.update(model=choice)
        ws.models.get().declare(True)
        yield server


def converse(ws, *names):
    chat = ws.chat.new(ws.chat.setup(names))
    for question in QUESTIONS:
        run = ws.chat.send(chat, question, audience="nobody", allow_hosted=True)
        while not run.done:
            time.sleep(0.005)
        assert not run.replies[-1].error


def assert_the_bill_matches_the_log(ws, messages):
    bill = ws.costs.bill(Assumptions(messages_per_day=messages))
    assert bill.traffic.messages == messages
    assert bill.total().complete
    assert bill.total().known / DAYS == pytest.approx(ws.costs.report().totals.known_cost, rel=0.02)


@pytest.mark.parametrize("count_input", [by_length, lambda body: 100])
def test_forecasting_the_logged_traffic_gives_the_logged_cost(ws, model, count_input):
    model.play(scripted(count_input))
    converse(ws, "Rates", "Search", "Idle")
    converse(ws, "Rates", "Search")
    converse(ws, "Search")
    assert_the_bill_matches_the_log(ws, 12)


def test_edits_and_tests_around_the_chats_do_not_skew_the_bill(ws, model):
    ws.test("Rates")
    rates = ws.update("Rates", process="return [data, data]")
    for _ in range(2):
        converse(ws, "Rates", "Search")
    ws.test(replace(rates, process="return 'never saved'"))
    bill = ws.costs.bill(Assumptions(messages_per_day=8))
    logged = ws.costs.report(Filter(Period.latest(2), callers=("chat",))).totals
    assert bill.total().known / DAYS == pytest.approx(logged.known_cost, rel=0.02)


def test_results_that_are_cut_or_fail_are_billed_as_they_were_sent(ws, model, api):
    ws.update("Rates", max_tokens=150)
    ws.update("Search", fail_if="data.items.length % 20 == 0")
    for _ in range(2):
        converse(ws, "Rates", "Search")
    assert ws.costs.report().totals.truncated
    assert ws.costs.report().totals.failed
    assert_the_bill_matches_the_log(ws, 8)


def test_the_chats_of_format_1_are_billed(home):
    shutil.copytree(ROOT / "tests" / "stored" / "1", home)
    with closing(sqlite3.connect(home / "livectx.db")) as db:
        db.executescript((home / "livectx.sql").read_text("utf-8"))
    with Workspace(home) as ws:
        bill = ws.costs.bill(Assumptions(messages_per_day=1))
        model_cost = bill.total().known - bill.total("API fees").known
        assert bill.traffic.messages == 1
        assert model_cost / DAYS == pytest.approx(ws.costs.report().totals.model_cost, rel=0.1)


def test_a_discount_for_cached_prompts_is_in_the_bill(ws, model):
    model.play(scripted(by_length, cached_share=0.8))
    ws.settings.update(model=ModelChoice("compatible", "gpt-4o", model.url))
    converse(ws, "Rates")
    assert ws.costs.bill().prices.input == pytest.approx(1.5e-6, rel=0.01)
    assert_the_bill_matches_the_log(ws, 4)


def test_assumptions_alone_come_near_the_measured_bill(ws, model):
    converse(ws, "Rates", "Search")
    ws.delete("Idle")
    measured = ws.costs.bill().total().known
    assumed = Assumptions(pull_rate=0.5, question_tokens=5, answer_tokens=150, use_chats=False)
    assert ws.costs.bill(assumed).total().known == pytest.approx(measured, rel=0.35)


def test_a_tool_that_is_never_called_is_billed_for_its_schema(ws, model):
    converse(ws, "Idle")
    bill = ws.costs.bill()
    [line] = [line for line in bill.lines if line.context]
    assert line.part == "Tool schemas"
    assert line.cost == pytest.approx(30_000 * Overhead(ws.get("Idle")).pull_tokens * 3e-6)
    assert bill.notes == ["Not in the bill, as no logged message had them on: Rates, Search."]


def test_the_bill_follows_the_workspace_as_it_is_now(ws, model):
    converse(ws, "Rates", "Search")
    before = ws.costs.bill()
    ws.update("Rates", price_per_call=0.002, process="return 'short'")
    ws.delete("Search")
    after = ws.costs.bill()
    assert before.traffic.requests == 1.5
    assert after.traffic.requests == 1
    assert after.total("API fees").known == pytest.approx(60)
    assert after.total("Data").known == pytest.approx(30_000 * 3e-6, rel=0.05)


def test_the_bill_says_when_the_chats_used_another_model(ws, model):
    converse(ws, "Rates", "Search", "Idle")
    ws.settings.update(model=ModelChoice())
    bill = ws.costs.bill()
    assert bill.total("Answers").known == 0
    assert bill.notes == ["The logged chats paid for another model: compatible:house."]


def test_each_line_can_be_checked_from_its_own_figures(ws, model):
    ws.settings.update(currency="KRW", currency_rate=1385.5)
    converse(ws, "Rates", "Search", "Idle")
    rows = tables.lines(ws.costs.bill(), ws.costs.money)
    assert {row["Part"] for row in rows} == set(PARTS)
    for row in rows:
        size, times, messages, price, cost = (
            float(row[column].split()[0].replace(",", ""))
            for column in ("Size", "× a message", "× messages", "× price", "= cost")
        )
        unit = 1e6 if "million" in row["× price"] else 1
        assert size * times * messages * price / unit == pytest.approx(cost, rel=0.01)


def test_served_calls_are_billed_at_their_logged_rate_and_by_key(ws, api, monkeypatch):
    context = ws.add(name="Quotes", url=api.url, price_per_call=0.5)
    now = time.time()
    for days_ago, client in ((10, "portal"), (5, "portal"), (0, "portal"), (0, "bot")):
        monkeypatch.setattr(time, "time", lambda at=now - days_ago * 86_400: at)
        background.run(ws.pipeline.call(context, {}, CallOptions("serve", client=client)))
    no_chats = Assumptions(messages_per_day=0)
    assert ws.costs.bill(no_chats).total().known == pytest.approx(4 / 10 * DAYS * 0.5)
    of_one_key = Filter(Period.latest(30), clients=("portal",))
    assert ws.costs.bill(no_chats, of_one_key).total().known == pytest.approx(3 / 10 * DAYS * 0.5)
