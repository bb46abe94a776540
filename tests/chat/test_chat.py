"""Push, Pull, history, comparisons, Replay, and kept conversations."""

import json
import re
import threading
from datetime import date
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from livectx import Workspace, count_tokens
from livectx.chat import markup, wording
from livectx.definition import from_table
from livectx.errors import ConflictError, NotFoundError, UsageError
from livectx.store.chats import CHAIN_LENGTH
from livectx.store.settings import ModelChoice
from tests.chatting import conversation, messages, say, sent, until
from tests.model_server import Failure, ModelServer, calls, echoes, says
from tests.servers import Reply


def test_push_is_prompt_then_notes_then_data_and_never_in_the_system_prompt(ws, model, api):
    api.answer({"stock": 41})
    ws.add(name="Stock", url=api.url + "/{shop}", prompt="Use this.", notes="Units on hand.")
    chat = conversation(
        ws, "Stock", prompt="Be brief.", values={"stock": {"shop": "north", "gone": "x"}}
    )
    say(ws, chat, "How many?", today=date(2031, 5, 6))
    text = "\n".join(message["content"] or "" for message in model.requests[0]["messages"][1:])
    places = [
        text.index(piece)
        for piece in ("Use this.", "Units on hand.", '{"stock":41}', "Be brief.", "How many?")
    ]
    assert places == sorted(places)
    [system] = messages(model, "system")
    assert "2031-05-06" in system["content"]
    assert "stock" not in system["content"]
    assert "tools" not in model.requests[0]
    assert api.seen[0].path == "/north"
    assert ws.log()[0].caller == "chat"
    assert ws.log()[0].chat_id == chat.id


@pytest.mark.parametrize("mode", ["push", "pull"])
def test_calls_run_concurrently(ws, model, api, mode):
    together = threading.Barrier(3, timeout=10)
    api.answer(lambda _: {"arrived": together.wait()})
    names = [ws.add(name=f"c{number}", mode=mode, url=api.url).name for number in range(3)]
    if mode == "pull":
        model.play(calls(*((name, {}) for name in names)), says("Done."))
    assert [call.result.ok for call in ws.chat.ask("Go", names).calls] == [True] * 3


def test_one_failed_push_context_leaves_the_others_and_both_are_told(ws, model, api):
    api.answer(Reply("down for repairs", 500))
    ws.add(name="Broken", url=api.url)
    reply = ws.chat.ask("Go", ["Today's notices", "Broken", "Exchange rates"])
    assert all(
        text in sent(model)
        for text in ("bibimbap", "1385.5", "The call failed", "down for repairs")
    )
    assert [card.state for card in wording.cards(reply)] == ["live", "failed", "live"]
    assert "500" in wording.cards(reply)[1].note


def test_only_the_newest_push_data_is_sent_and_pull_results_stay_while_on(ws, model, api):
    api.answer({"v": "first"}, {"v": "second"})
    ws.add(name="Feed", url=api.url)
    chat = conversation(ws, "Feed", "City weather")
    model.play(calls(("city_weather", {"city": "Seoul"})), says("Wet."))
    say(ws, chat, "One")
    assert "No context was called" not in wording.remark(say(ws, chat, "Two"))
    assert "first" not in sent(model)
    assert "second" in sent(model)
    assert "light rain" in sent(model)
    chat.setup.contexts = []
    assert "No context was called" in wording.remark(say(ws, chat, "Three"))
    assert "second" not in sent(model)
    assert "light rain" not in sent(model)
    assert "Wet." in sent(model)


def test_what_the_model_saw_is_what_the_server_got(ws, model):
    model.play(calls(("city_weather", {"city": "서울"})), says("Wet."))
    reply = ws.chat.ask('Is "role": a word?', ["Exchange rates", "City weather"])
    seen = ws.chat.seen(reply)
    assert [json.loads(request.body) for request in seen] == model.requests
    assert {part.source for part in seen[1].parts} >= {
        "Instructions",
        "Exchange rates",
        "City weather",
        "Question",
    }
    assert all(part.tokens == count_tokens(part.whole) for part in seen[1].parts)


def test_stored_requests_grow_with_the_conversation_and_not_with_its_square(ws, model):
    chat, random = conversation(ws), Random(1)
    replies = [say(ws, chat, random.randbytes(1000).hex()) for _ in range(CHAIN_LENGTH + 3)]
    with ws.store.db.read() as db:
        stored = db.execute("SELECT sum(length(data)) FROM model_requests").fetchone()[0]
    assert stored < len(replies) * 1000 * 5
    assert [json.loads(ws.chat.seen(reply)[0].body) for reply in replies] == model.requests


def test_the_columns_do_not_see_each_other(ws, model):
    model.play(
        lambda body: says("Lunch is bibimbap." if "bibimbap" in json.dumps(body) else "No idea.")
    )
    chat = conversation(ws, "Today's notices")
    say(ws, chat, "Lunch?")
    chat.setup.compare = "contexts"
    for _ in range(2):
        say(ws, chat, "And lunch?")
    without, with_them = ws.chat.turns(chat.id)[-1]
    assert without.answer == "No idea."
    assert with_them.answer == "Lunch is bibimbap."
    assert "model alone" in wording.remark(without)


def test_push_and_pull_side_by_side(ws, model):
    def script(body):
        wants = "tools" in body and body["messages"][-1]["role"] == "user"
        return calls((None, {"city": "Busan"}))(body) if wants else echoes(body)

    model.play(script)
    chat = conversation(
        ws, "City weather", compare="modes", values={"city-weather": {"city": "Seoul"}}
    )
    say(ws, chat, "Weather?")
    [[push, pull]] = ws.chat.turns(chat.id)
    assert "light rain" in push.answer
    assert "sunny" in pull.answer
    assert sorted(call.mode for call in ws.log()) == ["pull", "push"]


def test_the_conversation_goes_on_through_a_comparison(ws, model):
    chat = conversation(ws, "Exchange rates")
    for question, compare in [("One", ""), ("Two", "modes"), ("Three", "")]:
        chat.setup.compare = compare
        say(ws, chat, question)
    assert all("One" in sent(model, number) for number in range(4))
    assert [message["content"] for message in messages(model, "user")][:2] == ["One", "Two"]
    chat.setup.compare = "contexts"
    say(ws, chat, "Four")
    without, with_them = ws.chat.turns(chat.id)[-1]
    assert without.notices == [wording.OWN_HISTORY]
    assert with_them.notices == []


def test_a_push_context_tried_as_pull_gets_the_models_own_arguments(ws, model):
    ws.update("City weather", mode="push")
    model.play(
        lambda body: (
            calls((None, {"city": "Busan"}))(body)
            if "tools" in body and len(body["messages"]) < 3
            else echoes(body)
        )
    )
    chat = conversation(
        ws, "City weather", compare="modes", values={"city-weather": {"city": "Seoul"}}
    )
    say(ws, chat, "Weather?")
    assert {call.mode: call.variables["city"] for call in ws.log()} == {
        "push": "Seoul",
        "pull": "Busan",
    }


def test_two_models_side_by_side_each_with_its_cost(ws, model):
    with ModelServer(says("Other.")) as other:
        chat = conversation(ws, compare="models")
        with pytest.raises(UsageError, match="second model"):
            ws.chat.send(chat, "Hi")
        chat.setup.second_model = ModelChoice(
            "compatible", "b", other.url, input_price=10, output_price=100
        )
        say(ws, chat, "Hi")
    [[first, second]] = ws.chat.turns(chat.id)
    assert first.answer == "Hello."
    assert second.answer == "Other."
    assert second.heading == "b"
    assert second.usage.cost == pytest.approx(0.002)


def test_replay_serves_the_same_arguments_then_the_pin_and_else_says_so(ws, model, api):
    api.answer(lambda request: {"for": request.path})
    ws.add(name="Stock", mode="pull", url=api.url + "/{item}")
    chat = conversation(ws, "Stock")

    def ask(item):
        model.play(calls(("stock", {"item": item})), echoes)
        reply = say(ws, chat, "How many?")
        return reply, wording.cards(reply)[0]

    live, _ = ask("pens")
    chat.setup.replay = True
    reply, card = ask("pens")
    assert card.state == "replayed"
    assert card.note == ""
    assert "/pens" in reply.answer
    assert card.facts.startswith("recorded 20")
    reply, card = ask("biros")
    assert "no recording" in card.note
    assert "no recording" in reply.answer
    ws.calls.pin("Stock", live.calls[0].result.id)
    reply, card = ask("biros")
    assert 'made for {"item":"pens"}' in card.note
    assert 'made for {"item":"pens"}' in reply.answer
    assert len(api.seen) == 1


def test_a_cached_call_shows_its_age(ws, model, api):
    ws.add(name="Feed", url=api.url, cache_seconds=60)
    first, second = (wording.cards(ws.chat.ask("Go", ["Feed"]))[0] for _ in range(2))
    assert first.state == "live"
    assert second.state == "cached"
    assert " old" in second.facts


def test_conversations_are_kept_renamed_and_deleted(ws, model, home):
    chat = conversation(ws, "Exchange rates")
    assert ws.chat.recent() == []
    say(ws, chat, "환율 알려줘")
    ws.chat.rename(chat, "  Rates  demo ")
    with Workspace(home) as later:
        [kept] = later.chat.recent(search="DEMO")
        assert kept.title == "Rates demo"
        assert kept.setup.contexts == ["exchange-rates"]
        assert later.chat.turns(kept.id)[0][0].question == "환율 알려줘"
    ws.chat.delete(chat.id)
    with ws.store.db.read() as db:
        for table in ("chats", "replies", "model_requests"):
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] == 0


@pytest.mark.parametrize("words", ["überblick", "U\u0308BER", " STRASSE "])
def test_search_ignores_case_and_unicode_form(ws, model, words):
    ws.chat.ask("Überblick der Straße")
    ws.chat.ask("Something else")
    assert [chat.title for chat in ws.chat.recent(search=words)] == ["Überblick der Straße"]


def test_switches_set_before_the_first_question_are_kept_for_their_owner(ws, model):
    chat = conversation(ws, "City weather")
    ws.chat.save(chat)
    assert ws.chat.new().setup.contexts == ["city-weather"]
    assert ws.chat.new(owner="a").setup.contexts == []
    assert ws.chat.recent() == []
    ws.chat.ask("Another question")
    assert ws.chat.new().setup.contexts == ["city-weather"]
    say(ws, chat, "Hi")
    assert ws.chat.new().setup.contexts == []


def test_ask_takes_a_context_that_is_not_saved(ws, model, api):
    api.answer(lambda request: {"for": request.path})
    model.play(echoes)
    draft = from_table({"name": "Draft", "url": api.url + "/{shop}"})
    assert '{"for":"/north"}' in ws.chat.ask("Go", [draft], {"shop": "north"}).answer


def test_a_visitor_has_only_their_own_conversations(ws, model):
    mine, theirs = ws.chat.new(), ws.chat.new(owner="a")
    for chat in (mine, theirs):
        say(ws, chat, "Hi")
    assert [[chat.id for chat in ws.chat.recent(owner)] for owner in ("", "a", "b")] == [
        [mine.id],
        [theirs.id],
        [],
    ]
    for chat in (mine, theirs):
        with pytest.raises(NotFoundError):
            ws.chat.get(chat.id, "b")


def test_one_question_at_a_time_and_deleting_stops_it(ws, model):
    hold = threading.Event()
    model.play(says("It is", hold))
    chat = conversation(ws)
    run = ws.chat.send(chat, "One")
    with pytest.raises(ConflictError):
        ws.chat.send(chat, "Two")
    until(lambda: run.replies[0].answer)
    ws.chat.delete(chat.id)
    assert run.wait(10)
    hold.set()
    assert run.replies[0].state == "stopped"
    assert ws.chat.turns(chat.id) == []


HOSTILE = (
    "**$3 to $8** <script>alert(1)</script> ![](http://img.invalid/a.png) "
    "[x](http://a.invalid) `a<b`"
)


def test_exports_hold_the_sources_and_keep_text_as_text(ws, model, api):
    api.answer(Reply("``` <img src=x> ![](y)", type="text/plain"))
    ws.add(name="<b>Feed</b>", url=api.url)
    model.play(says(HOSTILE))
    chat = conversation(ws, "<b>Feed</b>")
    say(ws, chat, "<img src=q> ![](z)")
    as_html, as_markdown = (ws.chat.export(chat, suffix, data=True) for suffix in (".html", ".md"))
    for page in (as_html, MarkdownIt().render(as_markdown)):
        assert not any(tag in page for tag in ("<script", "<img", "<a ", "<b>Feed"))
        assert "<strong>$3 to $8</strong>" in page
        assert "``` &lt;img src=x&gt; ![](y)" in page


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize("status", [200, 400])
def test_exports_leave_out_the_sources_data_unless_asked(ws, model, api, suffix, status):
    api.answer(Reply({"error": "a private name"}, status))
    ws.add(name="Staff", url=api.url)
    chat = conversation(ws, "Staff")
    say(ws, chat, "Who?")
    assert "Staff" in ws.chat.export(chat, suffix)
    assert "a private name" not in ws.chat.export(chat, suffix)
    assert "a private name" in ws.chat.export(chat, suffix, data=True)


@given(
    st.lists(
        st.sampled_from(
            [*"<>![]()`*_\\\n\"'&#|:- ", "```", "http://a.invalid", "img", "script", "src=x"]
        )
    )
)
def test_no_answer_becomes_an_active_element(pieces):
    tags = re.findall(r"<(\w+)", markup.answer("".join(pieces)))
    allowed = "div p br em strong code pre ul ol li blockquote hr s h1 h2 h3 h4 h5 h6"
    allowed += " table thead tbody tr th td"
    assert set(tags) <= set(allowed.split())


def test_the_command(cli, model):
    model.play(calls((None, {"city": "Seoul"})), says("Light ", "rain."))
    options = ("--model", "llama3:8b", "--base-url", model.url)
    done = cli("chat", "Weather?", "-c", "City weather", *options, "--json")
    assert done.returncode == 0
    assert done.json["answer"] == "Light rain."
    assert done.json["error"] is None
    assert done.json["calls"][0]["context"] == "City weather"
    assert done.json["calls"][0]["ok"]
    assert done.json["usage"]["input_tokens"] == 200
    assert model.requests[0]["model"] == "llama3:8b"
    model.play(Failure(401, "No"))
    done = cli("chat", "Weather?")
    assert done.returncode == 1
    assert done.stdout == ""
    assert "API key" in done.stderr


@pytest.mark.parametrize(
    "wrong", [("-c", "Nothing"), ("--model", "gpt"), ("--base-url", "x"), ("--var", "a=1")]
)
def test_wrong_usage_of_the_command(cli, wrong):
    done = cli("chat", "Hi", *wrong, "--json")
    assert done.returncode == 2
    assert done.json["answer"] == ""
    assert bool(done.json["error"])
