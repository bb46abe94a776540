"""Retry, Stop and failures: what stays in the conversation and in the model's history."""

import threading

import pytest

from livectx import Workspace
from livectx.chat import wording
from livectx.errors import ConflictError
from tests.chatting import conversation, messages, open_ask, say, sent, until
from tests.model_server import DROP, Failure, calls, chunk, says
from tests.servers import Reply

DOWN = Failure(404, "The model is gone")
ORDER = calls(("order", {"n": "3"}))


def last(ws, chat):
    return ws.chat.turns(chat.id)[-1][-1]


def retry(ws, chat, *decisions):
    reply = last(ws, chat)
    return say(ws, chat, reply.question, *decisions, retry_of=reply)


@pytest.fixture
def shop(ws, api):
    """A conversation whose one context places an order, with approval."""
    api.answer({"order": "A-17"})
    ws.add(name="Order", mode="pull", method="POST", url=api.url + "/{n}", confirm=True)
    return conversation(ws, "Order")


@pytest.mark.parametrize("failure", [DOWN, [chunk({"content": "It"}), DROP]])
def test_a_good_answer_stays_until_a_new_one_exists(ws, model, failure):
    chat = conversation(ws, "Exchange rates")
    model.play(says("Good."), failure)
    say(ws, chat, "Rates?")
    for _ in range(2):
        error = retry(ws, chat).error
        [[kept]] = ws.chat.turns(chat.id)
        assert kept.answer == "Good."
        assert "1385.5" in kept.calls[0].result.text
        assert error in kept.retry_failure
        assert ws.chat.seen(kept)
    model.play(says("Better."))
    retry(ws, chat)
    [[kept]] = ws.chat.turns(chat.id)
    assert kept.answer == "Better."
    assert wording.notices(kept) == []
    assert "Good." not in sent(model)


def test_a_good_answer_outlives_a_retry_that_never_ends(ws, model, home):
    hold = threading.Event()
    chat = conversation(ws)
    model.play(says("Good."), says("It is", hold))
    run = ws.chat.send(chat, "Well?", retry_of=say(ws, chat, "Well?"))
    until(lambda: run.replies[0].answer)
    with Workspace(home) as after_a_crash:
        assert last(after_a_crash, chat).answer == "Good."
    run.stop()
    run.wait()
    hold.set()
    assert "stopped" in last(ws, chat).retry_failure
    model.play(says("Yes."))
    say(ws, chat, "Sure?")
    assert [message["content"] for message in messages(model, "assistant")] == ["Good."]


def test_each_column_keeps_its_better_answer(ws, model):
    chat = conversation(ws, "Exchange rates", compare="contexts")
    say(ws, chat, "Rates?")
    model.play(lambda body: DOWN if "1385.5" in str(body) else says("New."))
    retry(ws, chat)
    [columns] = ws.chat.turns(chat.id)
    assert [reply.answer for reply in columns] == ["New.", "Hello."]


def test_a_stale_retry_changes_nothing(ws, model):
    chat = conversation(ws)
    first = say(ws, chat, "One")
    second = say(ws, chat, "Two")
    retry(ws, chat)
    before = ws.chat.turns(chat.id)
    for stale in (first, second):
        with pytest.raises(ConflictError, match="moved on"):
            ws.chat.send(chat, stale.question, retry_of=stale)
    assert ws.chat.turns(chat.id) == before


def test_stop_keeps_the_partial_answer_and_retry_replaces_it(ws, model):
    hold = threading.Event()
    model.play(says("It is", hold, " mild."), says("Rain."))
    chat = conversation(ws)
    run = ws.chat.send(chat, "Weather?")
    until(lambda: run.replies[0].answer)
    run.stop()
    run.wait()
    hold.set()
    kept = last(ws, chat)
    assert kept.state == "stopped"
    assert kept.answer == "It is"
    assert kept.usage.estimated
    retry(ws, chat)
    assert [reply.answer for [reply] in ws.chat.turns(chat.id)] == ["Rain."]
    assert "It is" not in sent(model)


def test_partial_text_is_on_disk_while_it_is_written(ws, model, home):
    hold = threading.Event()
    model.play(says("It is", hold))
    chat = conversation(ws)
    run = ws.chat.send(chat, "Weather?")
    with Workspace(home) as after_a_crash:
        until(lambda: last(after_a_crash, chat).answer == "It is")
        kept = last(after_a_crash, chat)
    hold.set()
    run.wait()
    assert kept.state == "stopped"
    assert kept.ms > 0


@pytest.mark.parametrize("then", ["retry", "ask on", "ask on with the context off"])
def test_a_request_that_went_out_stays_in_the_conversation_and_the_history(ws, model, shop, then):
    model.play(ORDER, DOWN, says("It was placed."))
    say(ws, shop, "Order 3", True)
    if then == "retry":
        retry(ws, shop)
    else:
        shop.setup.switch("order", then == "ask on")
        say(ws, shop, "Did it work?")
    assert ("sent to Order" if "off" in then else "A-17") in sent(model)
    [card] = wording.cards(ws.chat.turns(shop.id)[0][0])
    assert "A-17" in card.data
    shop.setup.switch("order", True)
    say(ws, shop, "Thanks")
    assert sent(model).count("A-17") == 1


@pytest.mark.parametrize(("n", "warning"), [("3", "already sent"), ("4", "already called")])
def test_a_repeat_says_so_before_approval(ws, model, api, shop, n, warning):
    model.play(ORDER, DOWN, calls(("order", {"n": n})), says("Fine."))
    run = ws.chat.send(shop, "Order 3", audience="owner")
    assert "already" not in open_ask(run).question
    open_ask(run).decide(True)
    run.wait()
    run = ws.chat.send(shop, "Order 3", retry_of=last(ws, shop), audience="owner")
    assert warning in open_ask(run).question
    open_ask(run).decide(False)
    run.wait()
    assert len(api.seen) == 1


def test_a_request_stopped_in_flight_is_remembered_and_a_declined_one_is_not(ws, model, api, shop):
    release = threading.Event()
    api.answer(lambda _: release.wait(30) and Reply())
    model.play(ORDER, says("Fine."), ORDER, says("Perhaps."))
    assert not say(ws, shop, "Order 3", False).actions
    run = ws.chat.send(shop, "Do it after all", audience="owner")
    open_ask(run).decide(True)
    until(lambda: api.seen)
    run.stop()
    run.wait()
    release.set()
    assert "may have gone out" in wording.cards(last(ws, shop))[0].note
    say(ws, shop, "Did it work?")
    assert "may have taken effect" in sent(model)


def test_a_question_with_no_answer_stays_apart_from_the_next(ws, model):
    chat = conversation(ws)
    model.play(DOWN, says("Hello."))
    say(ws, chat, "One")
    say(ws, chat, "Two")
    assert [message["content"] for message in messages(model, "user")] == ["One", "Two"]


def test_a_tool_call_left_in_the_text_is_a_failure_and_no_answer(ws, model):
    model.play(says('<tool_call>{"name": "city_weather", "arguments": {}}</tool_call>'))
    reply = ws.chat.ask("Weather?", ["City weather"])
    assert reply.state == "failed"
    assert "template" in reply.error
    assert reply.answer == ""
