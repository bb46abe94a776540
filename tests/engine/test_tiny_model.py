"""What the engine does for a model that chooses its calls first."""

import pytest

from tests.chatting import messages, model
from tests.model_server import calls, says

__all__ = ["model"]

SAMPLES = ["Today's notices", "Exchange rates", "City weather", "Help search"]


@pytest.fixture(autouse=True)
def tiny(ws, model, monkeypatch):
    monkeypatch.setattr(type(ws.models.get()), "chooses_calls_first", True)


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def pulled(reply):
    return [call.variables for call in reply.calls if call.mode == "pull"]


@pytest.mark.parametrize(
    ("question", "tools"),
    [
        ("Is it cold in Oslo today?", ["city_weather"]),
        ("환불은 언제까지 돼요?", ["help_search"]),
        ("The weather in Oslo, and the dollar rate?", ["city_weather"]),
        ("How many yen is a dollar?", []),
        ("Where is the north car park?", []),
        ("What about Oslo today?", ["city_weather", "help_search"]),
    ],
)
def test_it_is_offered_the_tools_that_the_question_points_at(ws, model, question, tools):
    ws.chat.ask(question, SAMPLES)
    assert offered(model.requests[0]) == tools
    assert offered(model.requests[-1]) == []
    assert "bibimbap" in messages(model, "user")[-1]["content"]


@pytest.mark.parametrize(
    ("question", "city", "is_made"),
    [
        ("What about Paris?", "Paris", True),
        ("부산은?", "Busan", True),
        ("도쿄 날씨는?", "Tokyo", True),
        ("Cool, cheers!", "Seoul", False),
        ("Cool, cheers!", "any city", False),
        ("고마워요!", "", False),
    ],
)
def test_a_call_with_a_made_up_value_is_not_made(ws, model, question, city, is_made):
    model.play(calls(("city_weather", {"city": city})), says("Fine."))
    reply = ws.chat.ask(question, SAMPLES)
    assert pulled(reply) == ([{"city": city}] if is_made else [])
    assert reply.answer == "Fine."


@pytest.mark.parametrize(("city", "data"), [("Paris", "showers"), ("Oslo", "The call failed")])
def test_a_result_joins_the_data_before_the_question(ws, model, city, data):
    model.play(calls(("city_weather", {"city": city})), says("Fine."))
    ws.chat.ask(f"What is the weather in {city}?", ["City weather"])
    before, _, _ = messages(model, "user")[-1]["content"].partition("Question: ")
    assert data in before
    assert messages(model, "tool") == []


def test_a_result_that_was_cut_already_loses_the_figures_nobody_asked_for(ws, model, monkeypatch):
    monkeypatch.setattr(type(ws.models.get()), "result_tokens", 600)
    monkeypatch.setattr(type(ws.models.get()), "plain_results", True)
    ws.chat.ask("Who placed order ORD-11873?", ["Shop orders"])
    sent = messages(model, "user")[-1]["content"]
    assert "customer" in sent
    assert "ORD-10001" not in sent


def test_only_a_larger_model_is_told_to_answer_in_korean(ws, model, monkeypatch):
    ws.chat.ask("안녕?")
    monkeypatch.setattr(type(ws.models.get()), "chooses_calls_first", False)
    ws.chat.ask("안녕?")
    ws.chat.ask("Hello?")
    told = ["Korean" in request["messages"][0]["content"] for request in model.requests]
    assert told == [False, True, False]
