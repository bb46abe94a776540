"""Consent for hosted models, local-only data, approval, and secrets."""

import pytest

from livectx.store.settings import ModelChoice
from tests.chatting import conversation, say, sent, until
from tests.model_server import ModelServer, calls, echoes, says

SALARY = {"salary": 98765}


def everything(server):
    return "".join(sent(server, number) for number in range(len(server.requests)))


def test_consent_is_asked_once_and_again_for_another_host(ws, hosted, serve):
    first, second = serve(SALARY), serve(SALARY)
    ws.add(name="Pay", url=first.url)
    chat = conversation(ws, "Pay", "Exchange rates")
    reply = say(ws, chat, "Go", False)
    assert "98765" not in everything(hosted)
    assert "1385.5" in sent(hosted)
    assert first.seen == []
    assert reply.notices[0].startswith("Left out Pay")
    say(ws, chat, "Go", True)
    ws.update("Pay", name="Salaries")
    say(ws, conversation(ws, "Salaries"), "Go")
    assert "98765" in sent(hosted)
    ws.update("Salaries", url=second.url)
    say(ws, chat, "Go", True)
    ((destination, names),) = ws.chat.consented().items()
    assert names == ["Salaries"]
    ws.chat.withdraw_consent(destination)
    assert "were not sent" in say(ws, chat, "Go", False).notices[1]


def test_two_columns_ask_once(ws, hosted, api):
    ws.add(name="Pay", url=api.url)
    for decision in (False, True):
        assert say(ws, conversation(ws, "Pay", compare="modes"), "Go", decision).state == "done"


def test_where_nobody_can_be_asked_it_takes_allow_hosted(ws, hosted, api):
    api.answer(SALARY)
    ws.add(name="Pay", url=api.url)
    assert "--allow-hosted" in ws.chat.ask("Go", ["Pay"]).error
    assert not hosted.requests
    assert ws.chat.ask("Go", ["Pay"], allow_hosted=True).state == "done"
    assert "98765" in sent(hosted)
    assert ws.chat.ask("Go", ["Pay"]).state == "failed"


def test_a_visitor_cannot_consent(ws, hosted, api):
    ws.add(name="Pay", url=api.url)
    assert "Left out Pay" in say(ws, conversation(ws, "Pay"), "Go", audience="visitor").notices[0]
    assert not api.seen


@pytest.mark.parametrize("mode", ["push", "pull"])
def test_local_only_never_goes_to_a_hosted_model(ws, hosted, api, mode):
    ws.add(name="Pay", mode=mode, url=api.url, notes="Confidential notes", local_only=True)
    hosted.play(calls(("pay", {})), says("Done."))
    assert "local-only" in ws.chat.ask("Go", ["Pay"], allow_hosted=True).error
    assert "local-only" in say(ws, conversation(ws, "Pay"), "Go").notices[0]
    assert "Confidential" not in everything(hosted)
    assert api.seen == []


@pytest.mark.parametrize("change", ["none", "deleted", "marked later", "private"])
def test_nor_does_history_that_holds_it(ws, hosted, api, change):
    api.answer(SALARY)
    ws.add(name="Pay", url=api.url, local_only=change in ("none", "deleted"))
    chat = conversation(ws)
    with ModelServer(says("Harmless."), says("It is 98765."), says("I said 98765.")) as server:
        local = ModelChoice("compatible", "m", server.url)
        ws.models.get(local).declare(True)
        for contexts in ([], ["pay"], []):
            chat.setup.contexts = contexts
            say(ws, chat, "Go", model=local)
    if change == "deleted":
        ws.delete("Pay")
    if change == "marked later":
        ws.update("Pay", local_only=True)
    reply = say(ws, chat, "Sum up", allow_hosted=change != "private")
    assert "98765" not in sent(hosted)
    assert "Harmless." in sent(hosted)
    assert "were not sent" in reply.notices[0]


def test_with_local_only_data_a_call_to_another_host_needs_approval(ws, model, serve):
    inside, outside = serve(SALARY), serve()
    ws.add(name="Pay", mode="pull", url=inside.url, local_only=True)
    ws.add(name="Staff", mode="pull", url=inside.url + "/staff")
    ws.add(name="Search", mode="pull", url=outside.url + "/?q={q}")
    chat = conversation(ws, "Pay", "Staff", "Search")
    model.play(
        calls(("search", {"q": "a"})), calls(("pay", {})), calls(("staff", {})), says("Done.")
    )
    say(ws, chat, "Go")
    chat.setup.contexts = ["search"]
    model.play(calls(("search", {"q": "98765"})), echoes)
    assert "declined" in say(ws, chat, "Go on", False).answer
    model.play(calls(("search", {"q": "98765"})), echoes)
    assert "approval" in say(ws, chat, "Go on", audience="nobody").answer
    assert [request.query for request in outside.seen] == [[("q", "a")]]


@pytest.mark.parametrize("approved", [True, False])
def test_confirm_shows_the_request_and_waits(ws, model, api, approved):
    ws.secrets.set("KEY", "hunter2hunter2")
    headers = {"X-Key": "${KEY}"}
    ws.add(
        name="Order",
        mode="pull",
        method="POST",
        url=api.url,
        body='{"n": "{n}"}',
        headers=headers,
        confirm=True,
    )
    model.play(calls(("order", {"n": "3"})), echoes)
    run = ws.chat.send(conversation(ws, "Order"), "Order", audience="owner")
    [ask] = until(lambda: run.asks)
    assert ask.detail.startswith(f"POST {api.url}")
    assert '"3"' in ask.detail
    assert "hunter2" not in ask.detail
    assert api.seen == []
    ask.decide(approved)
    ask.decide(not approved)
    assert run.wait(10)
    assert len(api.seen) == approved
    assert ("declined" in run.replies[0].answer) == (not approved)


def test_comparing_modes_does_not_get_round_approval_and_stop_ends_the_wait(ws, model, api):
    ws.add(name="Order", mode="pull", method="POST", url=api.url, confirm=True)
    run = ws.chat.send(conversation(ws, "Order", compare="modes"), "Hi", audience="owner")
    until(lambda: run.asks)
    run.stop()
    assert run.wait(10)
    assert api.seen == []
    assert run.asks == []


def test_a_secret_reaches_neither_the_model_nor_the_database(ws, model, api):
    ws.secrets.set("KEY", "hunter2hunter2")
    api.answer(lambda request: {"echo": request.headers["X-Key"]})
    ws.add(name="Echo", url=api.url, headers={"X-Key": "${KEY}"})
    model.play(echoes)
    chat = conversation(ws, "Echo")
    say(ws, chat, "Is hunter2hunter2 my key?")
    assert "hunter2" not in everything(model) + ws.chat.export(chat, ".html", data=True)
    assert not any(b"hunter2" in path.read_bytes() for path in ws.path.glob("livectx.db*"))


@pytest.mark.parametrize("approved", [True, False])
def test_a_push_context_with_confirm_asks_too(ws, model, api, approved):
    ws.add(name="Meter", method="POST", url=api.url, confirm=True)
    chat = conversation(ws, "Meter")
    assert "approval" in ws.chat.ask("Go", ["Meter"]).calls[0].result.error
    assert not api.seen
    say(ws, chat, "Go", approved)
    assert bool(api.seen) == approved


@pytest.mark.parametrize("runs_here", [True, False])
def test_the_owner_is_asked_once_where_an_unknown_server_runs_its_model(ws, api, runs_here):
    api.answer(SALARY)
    ws.add(name="Pay", url=api.url, local_only=True)
    with ModelServer() as server:
        ws.models.choose(ModelChoice("compatible", "unknown", server.url))
        say(ws, conversation(ws, "Exchange rates"), "Nothing private")
        say(ws, conversation(ws, "Pay", compare="modes"), "Go", runs_here)
        say(ws, conversation(ws, "Pay"), "Go")
    assert ("98765" in everything(server)) == runs_here


def test_a_gateway_on_this_machine_is_hosted(ws, model, api):
    api.answer(SALARY)
    ws.add(name="Pay", url=api.url, local_only=True)
    gateway = ModelChoice("compatible", "gpt-4o", model.url)
    assert "Left out Pay" in say(ws, conversation(ws, "Pay"), "Go", model=gateway).notices[0]
    assert "98765" not in everything(model)
