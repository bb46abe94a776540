"""A scripted model with known faults gets each stage named rightly."""

import pytest

from tests.model_server import Failure, calls, chunk, echoes, ending, says, tool_call
from tests.servers import Reply

LAMP = {"context": "Stock", "arguments": {"item": ["lamp", "lamps"]}}
DESK = {"context": "Stock", "arguments": {"item": "desk"}}
COUNT = {"calls": [LAMP], "contains": ["45"]}
lamp = calls(("stock", {"item": "lamp"}))
desk = calls(("stock", {"item": "desk"}))
sofa = calls(("stock", {"item": "sofa"}))
weather = calls(("city_weather", {"city": "Seoul"}))
right = says("There are 45.")


def raw_call(arguments, text=""):
    call = tool_call("stock", arguments, index=0, id="call_1")
    delta = {"role": "assistant", "content": text, "tool_calls": [call]}
    return [chunk(delta), *ending("tool_calls")]


@pytest.fixture
def ask(ws, model, stock, suite_of):
    def run(case, *script, contexts=("Stock", "City weather"), variant=None):
        model.play(*script)
        keys = {}
        if variant:
            keys["variants"] = [{"name": "other", "contexts": variant}]
            model.play(*script, *script)
        return ws.evaluate(suite_of(case, contexts=contexts, **keys)).outcomes[-1]

    return run


SCRIPTS = {
    "right": (COUNT, [lamp, right], None),
    "right after a mended mistake": (COUNT, [sofa, lamp, right], None),
    "right after unreadable arguments": (COUNT, [raw_call("{item"), lamp, right], None),
    "no call needed": ({"calls": []}, [says("Bye.")], None),
    "no data needed": ({"calls": [], "contains": "bye"}, [says("Bye.")], None),
    "worked out": (COUNT | {"contains": "90", "facts": "45"}, [lamp, says("90")], None),
    "two calls": ({"calls": ["Stock", LAMP]}, [lamp, desk, right], None),
    "no call": (COUNT, [right], "call"),
    "no call, where calls are not judged": ({"contains": "45"}, [right], "call"),
    "wrong context": (COUNT, [weather, right], "call"),
    "one more context": (COUNT, [lamp, weather, right], "call"),
    "one more item": (COUNT, [lamp, desk, right], "call"),
    "one call of two": ({"calls": [LAMP, DESK]}, [lamp, right], "call"),
    "needless call": ({"calls": []}, [lamp, says("Bye.")], "call"),
    "invented tool": ({"calls": []}, [calls(("nothing", {})), says("Bye.")], "call"),
    "endless calls": (COUNT, [lamp], "call"),
    "wrong value": (COUNT, [desk, right], "arguments"),
    "wrong value, and the API fails": (COUNT, [sofa, right], "arguments"),
    "missing value": ({"calls": ["Stock"]}, [calls(("stock", {})), right], "arguments"),
    "unreadable arguments": (COUNT, [raw_call("{item"), right], "arguments"),
    "the API fails": ({"calls": ["Stock"]}, [sofa, right], "api"),
    "a failure quotes the fact": ({"contains": "sofa"}, [sofa, says("sofa")], "api"),
    "a failure, and nothing to exclude": ({"excludes": "x"}, [sofa, right], "api"),
    "a lucky guess": (COUNT | {"contains": "99"}, [lamp, says("99")], "api"),
    "wrong number": (COUNT, [lamp, says("There are 450.")], "answer"),
    "excluded text": (COUNT | {"excludes": "sorry"}, [lamp, says("Sorry, 45.")], "answer"),
    "empty answer": (COUNT, [lamp, says("")], "answer"),
    "said only before the data came": (
        COUNT | {"contains": "north"},
        [raw_call('{"item": "lamp"}', "I will see if they are north."), says("South.")],
        "answer",
    ),
    "the model fails": (COUNT, [Failure(401, "bad key")], "error"),
    "the model fails halfway": (COUNT, [lamp, Failure(400, "no")], "error"),
}


@pytest.mark.parametrize(("case", "script", "stage"), SCRIPTS.values(), ids=SCRIPTS)
def test_stage(ask, case, script, stage):
    outcome = ask(case, *script)
    assert outcome.stage == stage, outcome.reason
    assert bool(outcome.reason) == bool(stage)


@pytest.mark.parametrize(
    "keys",
    [
        {"process": "return data.shelf"},
        {"process": "return data.none.count"},
        {"picks": ["shelf"]},
    ],
)
def test_a_fact_that_processing_loses_fails_though_the_answer_is_right(ask, keys):
    outcome = ask(COUNT, lamp, right, variant={"Stock": keys})
    assert outcome.stage == "processing"


def test_an_error_inside_a_200_is_the_apis(ask):
    outcome = ask(COUNT, lamp, right, variant={"Stock": {"fail_if": "data.count > 0"}})
    assert outcome.stage == "api"


def test_a_fact_that_the_function_works_out_counts(ws, ask):
    ws.update("Stock", process="return data.count * 2")
    assert ask(COUNT | {"contains": "90"}, lamp, echoes).passed


def test_a_fact_in_the_notes_is_not_data(ws, ask):
    ws.update("Today's notices", notes="There are 99.")
    outcome = ask({"contains": "99"}, says("99"), contexts=["Today's notices"])
    assert outcome.stage == "api"


def test_the_same_number_from_another_context_is_a_coincidence(ws, ask):
    ws.update("Stock", picks=["shelf"])
    ws.update("Exchange rates", process="return '45 currencies'")
    outcome = ask(COUNT, lamp, right, contexts=["Stock", "Exchange rates"])
    assert outcome.stage == "processing"


def test_a_query_is_no_needless_call_and_can_fetch_a_fact_that_was_cut(ws, api, ask):
    rows = [{"id": number, "note": f"row {number} of many"} for number in range(900)]
    rows[700]["note"] = "zebra"
    api.answer(Reply({"rows": rows}))
    ws.update("Stock", max_tokens=400)
    case = {"calls": [LAMP], "contains": "zebra"}
    query = calls(("query_result", {"code": "return data.rows[700]"}))
    assert ask(case, lamp, says("No idea.")).stage == "processing"
    assert ask(case, lamp, query, echoes).passed


def test_a_notice_that_quotes_the_question_is_not_data(ws, api, ask):
    api.answer(Reply({"rows": [{"id": f"ORD-{number}"} for number in range(1000, 1900)]}))
    ws.update("Stock", max_tokens=400)
    outcome = ask({"question": "Is there an ORD-7777?", "contains": "ORD-7777"}, lamp, echoes)
    assert "ORD-7777" in outcome.answer
    assert outcome.stage == "api"


def test_as_push_a_context_takes_the_cases_arguments(ws, model, stock, suite_of):
    model.play(desk, echoes, echoes)
    variants = [{"name": "push", "contexts": {"Stock": {"mode": "push"}}}]
    report = ws.evaluate(suite_of({"calls": [DESK], "contains": "7"}, variants=variants))
    assert [score.passed for score in report.scores] == [1, 1]


def test_as_pull_a_push_context_may_be_called_only_for_a_case_that_needs_data(ask):
    pull = {"Exchange rates": {"mode": "pull"}}
    script = [calls(("exchange_rates", {})), says("0.92")]
    options = {"contexts": ["Exchange rates"], "variant": pull}
    assert ask({"calls": [], "contains": "0.92"}, *script, **options).passed
    assert ask({"calls": []}, *script, **options).stage == "call"
    assert ask({"calls": [], "contains": "0.92"}, says("0.92"), **options).stage == "call"


def test_a_failed_push_call_fails_a_case_unless_its_facts_came_from_elsewhere(ws, api, ask):
    ws.add(name="Down", url=api.url + "/stock?item=sofa")
    options = {"contexts": ["Stock", "Down"]}
    assert ask({"excludes": "sorry"}, says("Fine."), **options).stage == "api"
    assert ask(COUNT, lamp, right, **options).passed


def test_earlier_messages_are_asked_and_their_data_counts(ask, model):
    case = {"earlier": ["Lamps?"], "question": "Where?", "calls": [], "contains": "north"}
    outcome = ask(case, lamp, right, says("At the north wall."))
    assert outcome.passed
    assert outcome.usage.requests == 3
    assert "Lamps?" in str(model.requests[-1])


def test_a_confirm_context_is_judged_and_never_sent(ws, api, ask, model):
    ws.update("Stock", confirm=True)
    outcome = ask(COUNT, lamp, right)
    assert outcome.passed
    assert outcome.as_json()["calls"][0]["arguments"] == {"item": "lamp"}
    assert len(model.requests) == 1
    assert ask(COUNT, desk).stage == "arguments"
    assert ask({"contains": "45"}, lamp).stage == "call"
    assert ask(COUNT, lamp, variant={"Stock": {"confirm": False}}).passed
    assert api.seen == []


def test_a_confirm_context_as_push_gives_no_verdict(ws, api, ask):
    ws.update("Stock", confirm=True, mode="push")
    assert ask({"calls": [LAMP]}, right).stage == "error"
    assert api.seen == []


@pytest.mark.parametrize(
    ("verdict", "stage"),
    [
        ("PASS. It is polite.", None),
        ("**Fail**: it would not pass for polite.", "answer"),
        ("It does not pass.", "error"),
        ('{"pass": false}', "error"),
    ],
)
def test_the_judge(ask, model, verdict, stage):
    outcome = ask(COUNT | {"judge": "It is polite."}, lamp, right, says(verdict))
    assert outcome.stage == stage
    assert outcome.judged_by == ("" if stage == "error" else "scripted")
    assert "There are 45." in model.requests[-1]["messages"][-1]["content"]


def test_the_default_embedded_model_gives_no_verdict(ws, model, suite_of):
    report = ws.evaluate(suite_of({"judge": "Polite."}, contexts=[]), judge="embedded")
    assert report.outcomes[0].stage == "error"
    assert "too small" in report.outcomes[0].reason


def test_the_judge_cannot_pass_a_case_that_has_failed(ask):
    outcome = ask(COUNT | {"judge": "It is polite."}, lamp, says("None."), says("PASS"))
    assert outcome.stage == "answer"
    assert not outcome.judged_by
