import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from livectx import Workspace, background
from livectx.call import CallOptions
from livectx.definition import from_table
from livectx.errors import UsageError
from livectx.serve.catalogue import Catalogue, Client
from tests.chatting import conversation, open_ask, say, sent
from tests.servers import Reply


def replayed(ws, arguments):
    return background.run(ws.pipeline.call(ws.get("Search"), arguments, CallOptions(replay=True)))


def test_a_context_gets_its_connections_address_and_headers(ws, tracker, production):
    assert ws.call("Search", {"q": "a b"}).text == '{"from":"production"}'
    assert production.seen[0].target == "/api/search?q=a%20b"
    assert production.seen[0].headers["X-Api-Key"] == "fake-production-key-1"
    assert ws.get("Search").url == "/search?q={q?}"


def test_an_environment_overrides_headers_one_by_one(home, tracker, production, staging):
    with Workspace(home, env="Staging") as ws:
        assert ws.call("Search").environment == "staging"
        assert ws.log()[0].environment == "staging"
    assert staging.seen[0].target == "/v2/search"
    assert staging.seen[0].headers.get_all("X-Api-Key") == ["fake-staging-key-2"]
    assert staging.seen[0].headers["X-Team"] == "blue"
    assert not production.seen


def test_the_flag_wins_over_the_variable(cli, tracker):
    env = {"LIVECTX_ENV": "staging"}
    assert cli("call", "Search", "--json", env=env).json["environment"] == "staging"
    assert "production" in cli("call", "Search", "--env", "", env=env).stdout


def test_another_process_gets_the_environment(ws):
    with pickle.loads(pickle.dumps(ws.in_environment("staging"))) as copy:
        assert copy.env == "staging"


def test_a_missing_environment_never_falls_back(ws, tracker, production, staging):
    result = ws.in_environment("qa").call("Search")
    assert "no environment 'qa'" in result.error
    assert not production.seen + staging.seen


def test_a_connection_without_environments_is_the_same_in_all(ws, api):
    ws.connections.add(name="Plain", url=api.url)
    ws.add(name="One", connection="Plain", url="/one")
    result = ws.in_environment("qa").call("One")
    assert result.ok
    assert result.environment == ""


def test_a_connection_with_only_environments_needs_a_choice(ws, api):
    ws.connections.add(name="Strict", environments={"live": {"url": api.url}})
    ws.add(name="One", connection="Strict", url="/one")
    assert "needs an environment" in ws.call("One").error
    assert ws.in_environment("live").call("One").ok


def test_another_host_gets_no_key_and_keeps_the_rules(ws, tracker, api):
    ws.connections.update("Tracker", redact=["email"], local_only=True)
    api.answer({"by": "min@example.test"})
    ws.add(name="Other", connection="Tracker", url=f"{api.url}/x")
    assert "min@" not in ws.call("Other").text
    assert api.seen[0].headers["X-Api-Key"] is None
    assert ws.resolved("Other").local_only


def test_a_url_written_out_cannot_reach_production_from_staging(ws, tracker, production):
    ws.add(name="Whole", connection="Tracker", url=f"{production.url}/api/x")
    assert "another environment" in ws.in_environment("staging").call("Whole").error
    assert not production.seen
    assert ws.call("Whole").ok
    assert production.seen[0].headers["X-Team"] == "blue"


def test_a_contexts_own_keys_win_but_add_to_redact(ws, api):
    auth = {"type": "basic", "user": "svc", "password": "fake-pass-1"}
    keys = {"timeout_seconds": 60, "redact": ["email"], "headers": {"X-Team": "blue"}, "auth": auth}
    ws.connections.add(name="Api", url=f"{api.url}/?v=1&lang=en", **keys)
    own = {"x-team": "red", "Authorization": "Bearer fake-own-token-1"}
    ws.add(
        name="One", connection="Api", url="/a?v=2", timeout_seconds=20, redact=["card"], headers=own
    )
    assert ws.resolved("One").timeout_seconds == 20
    assert ws.resolved("One").redact == ["email", "card"]
    ws.call("One")
    assert api.seen[0].target == "/a?v=2&lang=en"
    assert api.seen[0].headers.get_all("X-Team") == ["red"]
    assert api.seen[0].headers["Authorization"] == "Bearer fake-own-token-1"


def test_fifty_calls_of_five_contexts_sign_in_once_at_a_relative_url(ws, serve):
    api = serve(lambda seen: {"t": "fake-session-one"} if "login" in seen.path else {})
    login = {"type": "login", "url": "/login", "body": "password=fake-pass-1", "token": "data.t"}
    ws.connections.add(name="Api", url=f"{api.url}/v1", auth=login)
    contexts = [ws.add(name=f"C{n}", connection="Api", url=f"/c{n}") for n in range(5)]
    with ThreadPoolExecutor(10) as pool:
        assert all(result.ok for result in pool.map(ws.call, contexts * 10))
    assert [seen.path for seen in api.seen if seen.method == "POST"] == ["/v1/login"]


def test_an_environment_can_change_one_key_of_the_sign_in(ws, api):
    auth = {"type": "basic", "user": "svc", "password": "${ONE}"}
    environments = {"qa": {"auth": {"password": "${TWO}"}}}
    shared = ws.connections.add(
        name="Api", url=api.url, auth=auth, environments=environments
    ).shared
    assert shared["qa"].auth.user == "svc"
    assert shared["qa"].auth.password == "${TWO}"


def test_a_follow_up_is_under_the_environments_address(ws, tracker, staging):
    staging.answer({"hits": [{"id": 7}]}, {"text": "whole"})
    ws.update("Search", follow={"items": "data.hits", "url": "/page/{id}"})
    assert "whole" in ws.in_environment("staging").call("Search").text
    assert staging.seen[1].target == "/v2/page/7"


def test_caps_hold_for_all_contexts_together_across_processes(ws, cli, tracker, production):
    ws.connections.update("Tracker", max_calls_per_day=3)
    ws.add(name="Other", connection="Tracker", url="/other")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda name: cli("call", name), ["Search", "Other"] * 2))
    assert len(production.seen) == 3
    assert sum("for the connection 'Tracker'" in run.stderr for run in runs) == 1
    assert ws.connections.requests_sent(tracker) == (3, 3)
    assert ws.in_environment("staging").call("Search").ok


def test_cache_and_recordings_are_kept_apart_on_one_address(ws, api):
    api.answer({"n": 1}, {"n": 2})
    ws.connections.add(name="Api", url=api.url, environments={"qa": {"timeout_seconds": 5}})
    ws.add(name="Search", connection="Api", url="/s?q={q}", cache_seconds=60)
    qa = ws.in_environment("qa")
    ws.calls.pin("Search", ws.call("Search", {"q": "a"}).id)
    assert qa.calls.pins("Search") == []
    assert not replayed(qa, {"q": "a"}).ok
    assert qa.call("Search", {"q": "a"}).text == '{"n":2}'
    assert replayed(qa, {"q": "a"}).text == '{"n":2}'
    assert replayed(ws, {"q": "other"}).text == '{"n":1}'


def test_a_key_does_not_follow_an_environment_to_another_host_unasked(ws, tracker, api):
    ws.connections.update("Tracker", environments={"qa": {"url": api.url}})
    assert "would send it to" in ws.in_environment("qa").call("Search").error
    assert not api.seen


def test_a_key_pasted_into_a_context_does_not_replace_the_connections(ws, tracker, production):
    name = tracker.secret_names[0]
    draft = from_table({"name": "D", "connection": "Tracker", "url": "/d?api_key=fake-own-key-12"})
    assert list(draft.pasted) == ["TRACKER_API_KEY"]
    ws.secrets.set("TRACKER_API_KEY", ws.secrets.get(name))
    ws.connections.update("Tracker", headers={"X-Api-Key": "${TRACKER_API_KEY}"})
    ws.call(draft)
    assert production.seen[0].headers["X-Api-Key"] == "fake-production-key-1"
    assert production.seen[0].query == [("api_key", "fake-own-key-12")]


def test_a_flat_context_cannot_be_saved(ws, tracker):
    with pytest.raises(UsageError, match="as it is written"):
        ws.save(ws.resolved("Search"))


def test_a_local_only_connection_keeps_data_from_hosted_models_and_clients(ws, tracker, hosted):
    ws.connections.update("Tracker", local_only=True)
    ws.update("Search", mode="push")
    say(ws, conversation(ws, "Search"), "Hello")
    assert "production" not in sent(hosted)
    catalogue = Catalogue(ws, [ws.get("Search")], print)
    assert background.run(catalogue.tools(Client())) == []


def test_consent_and_usage_belong_to_one_environment(ws, api, hosted):
    api.answer(Reply({"n": 1}))
    ws.connections.add(name="Api", url=api.url, environments={"qa": {"timeout_seconds": 5}})
    ws.add(name="One", connection="Api", url="/one")
    qa = ws.in_environment("qa")
    say(qa, conversation(qa, "One"), "Hello", True)
    with ws.store.db.read() as connection:
        used = connection.execute("SELECT DISTINCT environment FROM model_usage").fetchall()
    assert [row[0] for row in used] == ["qa"]
    assert say(ws, conversation(ws, "One"), "Hello", False).calls == []


def test_a_drafts_response_is_out_of_date_in_another_environment(ws, tracker):
    draft = ws.in_environment("staging").drafts.open("search")
    draft.start_test()
    draft.wait()
    assert "staging" in draft.result().text
    assert not draft.out_of_date
    assert ws.drafts.open("search").out_of_date


def test_the_question_of_consent_mentions_personal_values(ws, api, hosted):
    api.answer({"by": "min@example.test"})
    ws.call(ws.add(name="One", url=api.url))
    run = ws.chat.send(conversation(ws, "One"), "Hello", audience="owner")
    asked = open_ask(run)
    asked.decide(False)
    run.wait()
    assert "seems to hold e-mail addresses (1)" in asked.detail


def test_the_bill_warns_of_a_cap_that_only_the_contexts_together_pass(ws, api):
    ws.connections.add(name="Api", url=api.url)
    for name in ("One", "Two"):
        ws.call(ws.add(name=name, connection="Api", url="/", price_per_call=0.01))
    a_day = ws.costs.bill().assumed.messages_per_day
    ws.connections.update("Api", max_calls_per_day=int(a_day * 1.5))
    assert any("cap" in note and "Two" in note for note in ws.costs.bill().notes)
