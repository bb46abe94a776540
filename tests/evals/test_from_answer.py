import pytest

from livectx.evals import ExpectedCall
from livectx.evals.from_answer import case_from_reply, shared_facts
from tests.chatting import conversation, say
from tests.model_server import calls, says

DATA = '{"city":"Seoul","sky":"light rain","low":-3,"sold":1240,"id":"ORD-17","term":"for 1 year"}'


@pytest.mark.parametrize(
    ("answer", "facts"),
    [
        ("Seoul has light rain, at -3 degrees.", ["-3", "light rain"]),
        ("We sold 1,240, or 99 a day.", ["1,240"]),
        ("It lasts 1 year.", ["1 year"]),
        ("It is ORD-17.", ["ORD-17"]),
        ("1. The sky over the city is grey.", []),
    ],
)
def test_facts_are_in_the_answer_and_the_data_but_not_the_question(answer, facts):
    assert shared_facts("How is Seoul?", answer, DATA) == facts


def test_a_case_from_a_reply_passes_when_the_model_does_the_same(ws, stock, model, suite_of):
    script = [calls(("stock", {"item": "lamp"})), says("There are 45, on the north wall.")]
    model.play(*script)
    case = case_from_reply(say(ws, conversation(ws, "Stock"), "Any lamps?"))
    assert case.calls == [ExpectedCall("Stock", {"item": "lamp"})]
    assert case.contains == ["45", "north wall"]

    model.play(*script)
    assert ws.evaluate(ws.tuning.add_cases(suite_of(), [case])).score().passed == 1


def test_an_answer_with_no_call_expects_none(ws, stock, model):
    assert case_from_reply(say(ws, conversation(ws, "Stock"), "Thanks!")).calls == []
