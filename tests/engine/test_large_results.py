"""Results that do not fit: the cut to a model's window, and `query_result`."""

import json
import re

import pytest
from msgspec.structs import replace

from livectx import Workspace, count_tokens
from livectx.chat import wording
from livectx.models import ModelChoice
from tests.chatting import conversation, messages, say, sent
from tests.model_server import Failure, ModelServer, calls, echoes, says

ROWS = [{"id": f"R-{number}", "title": f"Row {number} of the report"} for number in range(900)]
COUNT = {"code": "return data.length"}


def offered(model, number=-1):
    return [tool["function"]["name"] for tool in model.requests[number].get("tools", [])]


@pytest.fixture
def report(ws, api):
    """`report(**keys)` adds the context Report, whose result has about 12,000 tokens."""
    api.answer(ROWS)
    return lambda **keys: ws.add(name="Report", url=api.url, **keys)


@pytest.mark.parametrize("mode", ["push", "pull"])
def test_data_is_cut_to_the_window_visibly_and_small_data_stays_whole(ws, model, report, mode):
    report(mode=mode, max_tokens=0)
    model.play(*([calls(("report", {}))] if mode == "pull" else []), says("Done."))
    small = replace(ws.models.current, window=2000)
    reply = ws.chat.ask("Go", ["Report", "Exchange rates"], model=small)
    parts = ws.chat.seen(reply)[-1].parts
    [cut] = [part for part in parts if part.cut]
    assert "_truncated" in json.loads(cut.text)[-1]
    assert 1000 < sum(part.tokens for part in parts) < 1400
    assert "1.37 CAD" in sent(model)
    assert reply.notices[0].startswith("Report was too long for the model's window")
    assert cut.text in [call.result.text for call in reply.calls]


def test_the_cut_to_the_window_starts_from_the_whole_result(ws, model, report):
    report(max_tokens=5000)
    reply = ws.chat.ask("Go", ["Report"], model=replace(ws.models.current, window=2000))
    text = reply.calls[0].result.text
    assert text.count("_truncated") == 1
    assert "900" in json.loads(text)[-1]["_truncated"]


@pytest.mark.parametrize("window", [0, 2000])
def test_the_cut_follows_the_question_and_then_the_turn_before(ws, model, report, window):
    report(max_tokens=0 if window else 500)
    chat = conversation(ws, "Report")
    choice = replace(ws.models.current, window=window)
    for question in ("What is R-777?", "Are you sure?"):
        assert "Row 777 of" in say(ws, chat, question, model=choice).calls[0].result.text


def test_a_model_gets_no_more_than_it_reads_well(ws, model, report, monkeypatch):
    monkeypatch.setattr(type(ws.models.get()), "result_tokens", 300)
    report()
    reply = ws.chat.ask("Go", ["Report"])
    assert count_tokens(reply.calls[0].result.text) <= 300
    assert reply.calls[0].result.truncated
    assert not reply.notices


def test_a_window_that_the_server_names_is_learned(ws, model, api, report):
    report(max_tokens=0)
    refusal = Failure(
        400, "request (14000 tokens) exceeds the available context size (4096 tokens)"
    )
    model.play(lambda body: refusal if count_tokens(json.dumps(body)) > 4096 else says("Done."))
    assert [ws.chat.ask("Go", ["Report"]).answer for _ in range(2)] == ["Done.", "Done."]
    assert len(model.requests) == 3
    assert len(api.seen) == 2


def test_the_earliest_turns_go_first(ws, model):
    chat, small = conversation(ws), replace(ws.models.current, window=1000)
    for name in ("alpha", "beta", "gamma"):
        reply = say(ws, chat, f"{name} " + "word " * 280, model=small)
    assert "alpha" not in sent(model)
    assert "beta" in sent(model)
    assert "no longer fit" in reply.notices[0]


@pytest.mark.parametrize("words", [335, 340, 2000])
def test_a_refusal_names_more_tokens_than_there_is_room_for(ws, model, report, words):
    report()
    small = replace(ws.models.current, window=570)
    error = ws.chat.ask("word " * words, ["Report"], model=small).error
    needed, room = (int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", error))
    assert needed > room
    assert not model.requests


@pytest.mark.parametrize("mode", ["push", "pull"])
@pytest.mark.parametrize("window", [0, 3000])
def test_a_result_that_was_cut_can_be_queried_whole(ws, model, api, report, mode, window):
    report(mode=mode, max_tokens=0 if window else 500)
    fetch = [calls(("report", {}))] if mode == "pull" else []
    model.play(*fetch, calls(("query_result", COUNT)), echoes)
    reply = ws.chat.ask("How many?", ["Report"], model=replace(ws.models.current, window=window))
    assert reply.answer == "900"
    assert ("query_result" in offered(model, 0)) == (mode == "push")
    assert reply.calls[0].handle in reply.calls[0].result.text
    assert len(api.seen) == 1
    card = wording.cards(reply)[-1]
    assert card.mode == "Query"
    assert card.title == "Report"
    assert card.arguments == "return data.length"


def test_nothing_is_offered_while_everything_fits(ws, model):
    ws.chat.ask("Go", ["Exchange rates"])
    assert offered(model) == []


def test_a_later_turn_can_query_until_the_process_ends(ws, model, report, home):
    report(mode="pull", max_tokens=500)
    chat = conversation(ws, "Report")
    model.play(calls(("report", {})), says("Many."), calls(("query_result", COUNT)), echoes)
    say(ws, chat, "Rows?")
    assert say(ws, chat, "How many?").answer == "900"
    model.play(calls(("query_result", COUNT)), echoes)
    with Workspace(home) as later:
        assert "Call Report again" in say(later, chat, "Sure?").answer
    assert "return data.length" in sent(model, -2)


def test_by_default_a_query_never_reads_data_that_newer_data_replaced(ws, model, api, report):
    report(max_tokens=500)
    chat = conversation(ws, "Report")
    say(ws, chat, "Rows?")
    api.answer(ROWS[:2])
    model.play(calls(("query_result", COUNT)), echoes)
    assert "900" not in say(ws, chat, "How many now?").answer


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({}, "`code` must be JavaScript"),
        ({"code": "return data.nope.x"}, "no field"),
        (COUNT | {"result": "x"}, "Report"),
    ],
)
def test_a_wrong_query_gets_an_error_that_the_model_can_mend(ws, model, report, arguments, told):
    report(max_tokens=500)
    model.play(calls(("query_result", arguments)), calls(("query_result", COUNT)), echoes)
    assert ws.chat.ask("How many?", ["Report"]).answer == "900"
    assert told in messages(model, "tool")[0]["content"]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "gemma does not support tools"),
        says('<tool_call>{"name": "query_result", "arguments": {}}</tool_call>'),
    ],
    ids=["refused", "left in the text"],
)
def test_a_model_without_tools_still_answers_from_push_data(ws, model, report, refusal):
    report(max_tokens=500)
    model.play(lambda body: refusal if "tools" in body else says("About 900."))
    assert ws.chat.ask("How many?", ["Report"]).answer == "About 900."
    assert "query_result" not in sent(model)


@pytest.mark.parametrize("local_only", [True, False])
def test_a_hosted_model_cannot_query_what_it_may_not_see(ws, hosted, report, local_only):
    report(mode="pull", max_tokens=500, local_only=local_only)
    chat = conversation(ws, "Report")
    with ModelServer(calls(("report", {})), says("Many.")) as server:
        local = ModelChoice("compatible", "m", server.url)
        ws.models.get(local).declare(True)
        handle = say(ws, chat, "Rows?", model=local).calls[0].handle
    attempts = [("query_result", COUNT), ("query_result", COUNT | {"result": handle})]
    hosted.play(calls(*attempts), says("I cannot tell."))
    reply = say(ws, chat, "How many?", audience="visitor")
    assert offered(hosted) == []
    assert reply.calls == []


def test_the_column_without_contexts_cannot_query_the_other(ws, model, report):
    report(max_tokens=500)
    model.play(lambda body: echoes(body) if len(body["messages"]) > 2 else query(body))
    query = calls(("query_result", COUNT))
    chat = conversation(ws, "Report", compare="contexts")
    say(ws, chat, "How many?")
    [[without, with_them]] = ws.chat.turns(chat.id)
    assert "no tool named" in without.answer
    assert with_them.answer == "900"
