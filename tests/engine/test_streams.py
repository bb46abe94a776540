"""Servers that bend Chat Completions, and models that misbehave."""

import json
import re
import threading

import pytest

from tests.chatting import conversation, messages, say, until
from tests.model_server import DROP, Failure, calls, chunk, echoes, ending, says, tool_call
from tests.servers import Reply

WEATHER = "city_weather"
SEOUL, BUSAN = '{"city": "Seoul"}', '{"city": "Busan"}'


def streamed(*entries, finish="tool_calls", **delta):
    return [*(chunk({"tool_calls": [entry], **delta}) for entry in entries), *ending(finish)]


def more(arguments, **fields):
    return {"function": {"arguments": arguments}, **fields}


def cities(reply):
    assert reply.state == "done", reply.error
    return [json.loads(call.result.text)["city"] for call in reply.calls]


def replayed_calls(model):
    return messages(model, "assistant")[-1]["tool_calls"]


@pytest.mark.parametrize(
    "entries",
    [
        [tool_call(WEATHER, SEOUL, index=0, id="a"), tool_call(WEATHER, BUSAN, index=0, id="b")],
        [tool_call(WEATHER, SEOUL, id="a"), tool_call(WEATHER, BUSAN, id="b")],
        [tool_call(WEATHER, SEOUL), tool_call(WEATHER, BUSAN)],
        [tool_call(WEATHER, SEOUL, index=0, id=""), tool_call(WEATHER, BUSAN, index=0, id="")],
        [
            tool_call(WEATHER, SEOUL, index=0, id="same"),
            tool_call(WEATHER, BUSAN, index=1, id="same"),
        ],
        [
            tool_call(WEATHER, "", index=0, id="a"),
            more(SEOUL, index=0),
            tool_call(WEATHER, "", index=0, id="b"),
            more(BUSAN, index=0),
        ],
        [
            tool_call(WEATHER, '{"city":', index=0, id="a"),
            tool_call(WEATHER, '{"city":', index=1, id="b"),
            more('"Seoul"}', index=0),
            more('"Busan"}', index=1),
        ],
    ],
    ids=["same index", "no index", "neither", "empty ids", "same id", "in pieces", "interleaved"],
)
def test_two_calls_stay_two(ws, model, entries):
    model.play(streamed(*entries), says("Done."))
    assert cities(ws.chat.ask("Weather?", ["City weather"])) == ["Seoul", "Busan"]
    ids = [call["id"] for call in replayed_calls(model)]
    assert len(set(ids)) == 2
    assert [result["tool_call_id"] for result in messages(model, "tool")] == ids


@pytest.mark.parametrize(
    "step",
    [
        streamed(tool_call(WEATHER, SEOUL, id="a")),
        streamed(tool_call(WEATHER, '{"city":', id="a"), more('"Seoul"}')),
        streamed(tool_call(WEATHER, SEOUL, index=0, id="")),
        streamed(tool_call(WEATHER, {"city": "Seoul"}, index=0, id="a")),
        streamed(tool_call(WEATHER, SEOUL, index=0, id="a"), finish="stop"),
        streamed(
            tool_call(WEATHER, '{"city":', index=0, id="a"),
            tool_call(WEATHER, '"Seoul"}', index=0, id="a"),
        ),
        streamed(
            tool_call(WEATHER, '{"city":', index=0, id="a"), more('"Seoul"}', index=0, id="b")
        ),
    ],
    ids=[
        "no index",
        "no index, in pieces",
        "empty id",
        "an object",
        "ends with stop",
        "name repeated",
        "id changes",
    ],
)
def test_one_call_runs_and_is_replayed_in_good_form(ws, model, step):
    model.play(step, says("Done."))
    assert cities(ws.chat.ask("Weather?", ["City weather"])) == ["Seoul"]
    [call], [result] = replayed_calls(model), messages(model, "tool")
    assert call["id"]
    assert call["id"] == result["tool_call_id"]
    assert json.loads(call["function"]["arguments"]) == {"city": "Seoul"}


def test_empty_arguments_are_no_arguments(ws, model, api):
    ws.add(name="Status", mode="pull", url=api.url)
    model.play(streamed(tool_call("status", "", index=0, id="a")), says("Done."))
    assert ws.chat.ask("Status?", ["Status"]).calls[0].result.ok
    assert replayed_calls(model)[0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("reasoning", "I should look."),
        ("reasoning_content", "I should look."),
        (
            "reasoning_details",
            [{"type": "reasoning.encrypted", "data": "c2ln", "id": "a", "index": 0}],
        ),
    ],
)
def test_reasoning_comes_back_unchanged(ws, model, field, value):
    model.play(
        [chunk({field: value}), *streamed(tool_call(WEATHER, SEOUL, index=0, id="a"))],
        says("Done."),
    )
    assert ws.chat.ask("Weather?", ["City weather"]).answer == "Done."
    assert messages(model, "assistant")[0][field] == value


def test_a_thought_signature_comes_back_unchanged(ws, model):
    extra = {"google": {"thought_signature": "c2lnbmVk+/=="}}
    model.play(
        streamed(tool_call(WEATHER, SEOUL, index=0, id="a", extra_content=extra)), says("Done.")
    )
    ws.chat.ask("Weather?", ["City weather"])
    assert replayed_calls(model)[0]["extra_content"] == extra


def test_unicode_line_separators_do_not_split_the_stream(ws, model):
    model.play(says("one\u2028two", "\u2029three\x85four"))
    assert ws.chat.ask("Hi").answer == "one\u2028two\u2029three\x85four"


def test_half_an_emoji_does_not_lose_the_answer(ws, model):
    model.play([f"data: {json.dumps(chunk({'content': 'cut ' + chr(0xD83D)}))}\n\n", *ending()])
    reply = ws.chat.ask("Hi")
    assert ws.chat.turns(reply.chat_id)[0][0].answer == "cut \ufffd"


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        (WEATHER, '{"city": "Seo', "not a valid JSON object"),
        (WEATHER, '["Seoul"]', "not a valid JSON object"),
        (WEATHER, '{"town": "Seoul"}', "town"),
        (WEATHER, '{"city": "Atlantis"}', "Unknown city"),
        ("get_weather", SEOUL, f"The tools are: {WEATHER}"),
    ],
)
def test_the_model_is_told_what_was_wrong_and_may_try_again(ws, model, name, arguments, told):
    wrong = streamed(tool_call(name, arguments, index=0, id="a"))
    model.play(wrong, wrong, calls((WEATHER, {"city": "Seoul"})), says("Rain."))
    reply = ws.chat.ask("Weather?", ["City weather"])
    assert told in messages(model, "tool", 1)[0]["content"]
    assert isinstance(
        json.loads(messages(model, "assistant", 1)[0]["tool_calls"][0]["function"]["arguments"]),
        dict,
    )
    assert reply.answer == "Rain."
    assert reply.calls[-1].result.ok


def test_endless_calls_stop_at_the_limit_and_the_next_message_works(ws, model):
    chat = conversation(ws, "City weather")
    model.play(calls((WEATHER, {"city": "Seoul"})))
    reply = say(ws, chat, "Weather?")
    assert len(reply.calls) == len(ws.log()) == 8
    assert "after 8 rounds" in reply.error
    model.play(says("Hello."))
    assert say(ws, chat, "Hi").answer == "Hello."
    assert_calls_are_answered(model)


@pytest.mark.parametrize(
    ("step", "cause", "partial"),
    [
        (Failure(401, "Incorrect API key provided"), "refused the API key", ""),
        (Failure(429, "Slow down"), "rate limit", ""),
        (Failure(429, "You exceeded your quota", "insufficient_quota"), "quota or credit", ""),
        (
            Failure(400, "This model's maximum context length is 8192 tokens"),
            "too long for the context window",
            "",
        ),
        (Failure(400, "gemma does not support tools"), "cannot call tools", ""),
        (Failure(404, "No such model"), "does not know this model", ""),
        (Failure(500, "Out of memory"), "Out of memory", ""),
        ([chunk({"content": "It is"}), DROP], "dropped", "It is"),
        ([chunk({"content": "It is"})], "dropped", "It is"),
        (
            [chunk({"content": "It is"}), {"error": {"message": "GPU fell over"}}],
            "GPU fell over",
            "It is",
        ),
        (["data: <html>\n\n"], "could not be used", ""),
        (says(""), "empty answer", ""),
    ],
)
def test_a_failure_names_its_cause_and_loses_nothing(ws, model, step, cause, partial):
    model.play(step)
    chat = conversation(ws, "City weather")
    say(ws, chat, "Weather?")
    [[kept]] = ws.chat.turns(chat.id)
    assert cause in kept.error
    assert kept.question == "Weather?"
    assert kept.answer == partial
    assert kept.state == "failed"


def test_a_sentence_and_then_a_call(ws, model):
    model.play(
        [chunk({"content": "Let me look."}), *streamed(tool_call(WEATHER, SEOUL, index=0, id="a"))],
        says("Rain."),
    )
    reply = ws.chat.ask("Weather?", ["City weather"])
    assert cities(reply) == ["Seoul"]
    assert reply.answer == "Let me look.\n\nRain."


def test_an_answer_that_hits_the_length_limit_says_so(ws, model):
    model.play([chunk({"content": "It is"}), *ending("length")])
    assert "cut off" in ws.chat.ask("Hi").notices[0]


def test_usage_is_summed_or_else_estimated(ws, model):
    model.play(calls((WEATHER, {"city": "Seoul"})), says("Rain.", usage=(150, 5)))
    usage = ws.chat.ask("Weather?", ["City weather"]).usage
    assert usage.input_tokens == 250
    assert usage.output_tokens == 15
    assert not usage.estimated
    model.play(says("One two three", usage=None))
    usage = ws.chat.ask("Count").usage
    assert usage.output_tokens == 3
    assert usage.estimated
    assert usage.input_tokens > 10


@pytest.mark.parametrize("names", [("날씨", "환율"), ("x" * 69 + "a", "x" * 69 + "b")])
def test_awkward_names_become_distinct_stable_tools(ws, model, api, names):
    api.answer(lambda request: {"path": request.path})
    for number, name in enumerate(names):
        ws.add(name=name, mode="pull", url=f"{api.url}/{number}")
    model.play(lambda body: calls((body["tools"][1]["function"]["name"], {}))(body), echoes)
    reply = ws.chat.ask("Go", names)
    assert reply.calls[0].context == names[1]
    assert reply.answer == '{"path":"/1"}'
    offered = [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert len(set(offered)) == 2
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in offered)
    ws.chat.ask("Go", names[1:])
    assert model.requests[-1]["tools"][0]["function"]["name"] == offered[1]


def test_stop_during_a_call_leaves_no_unanswered_call(ws, model, api):
    release = threading.Event()
    api.answer(lambda _: release.wait(30) and Reply())
    ws.add(name="Slow", mode="pull", url=api.url)
    chat = conversation(ws, "Slow", "City weather")
    model.play(calls(("slow", {}), (WEATHER, {"city": "Seoul"})), says("Hello."))
    run = ws.chat.send(chat, "Go")
    until(lambda: api.seen)
    run.stop()
    assert run.wait(10)
    release.set()
    assert ws.chat.turns(chat.id)[0][0].state == "stopped"
    assert "stopped" in ws.log("Slow")[0].error
    assert say(ws, chat, "Again").answer == "Hello."
    assert_calls_are_answered(model)


def assert_calls_are_answered(model):
    asked = [
        call["id"]
        for message in messages(model, "assistant")
        for call in message.get("tool_calls", [])
    ]
    assert asked == [message["tool_call_id"] for message in messages(model, "tool")]


def test_a_stream_that_finishes_with_an_error_is_a_failure(ws, model):
    model.play([chunk({"role": "assistant", "content": "Half"}), *ending("error")])
    reply = ws.chat.ask("Hi")
    assert reply.state == "failed"
    assert reply.answer == "Half"
    assert "with an error" in reply.error
