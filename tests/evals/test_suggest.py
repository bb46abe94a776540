import tomllib

import pytest

from livectx.errors import ModelError, RefusedError, UsageError
from livectx.evals import Case, ExpectedCall
from tests.chatting import sent
from tests.model_server import calls, says

NOTES = "Count the items in the warehouse."
QUESTIONS = ["Any lamps?", "Lamps left?", "Got a lamp?", "Are lamps in?"]


def eval_requests(ws):
    with ws.store.db.read() as connection:
        query = "SELECT count(*) FROM model_usage WHERE caller = 'eval' AND context_id = ''"
        return connection.execute(query).fetchone()[0]


@pytest.fixture
def suite(ws, stock, suite_of):
    expected = [{"context": "Stock", "arguments": {"item": "lamp"}}]
    return ws.evals.save(suite_of(*({"question": text, "calls": expected} for text in QUESTIONS)))


@pytest.mark.parametrize(
    "reply",
    [
        "Q: Where is the lamp?\nA: north wall\nQ: What does it cost?\nA: 12",
        "Sure!\n\n1. **Question:** Where is the lamp?\n   **Answer:** On the north wall.",
    ],
)
def test_a_suggested_case_has_its_answer_in_the_data(ws, stock, model, suite, reply):
    ws.call("Stock", {"item": "lamp"})
    model.play(says(reply))
    expected = [ExpectedCall("Stock", {"item": "lamp"})]
    assert ws.tuning.suggest_cases(suite, stock) == [
        Case("Where is the lamp?", calls=expected, contains=["north wall"], model_written=True)
    ]
    assert len(ws.evals.get("Shop").cases) == 4
    assert eval_requests(ws) == 1


def test_the_model_sees_only_what_processing_leaves(ws, model, suite):
    ws.call("Stock", {"item": "lamp"})
    with pytest.raises(ModelError, match="no new question"):
        ws.tuning.suggest_cases(suite, ws.update("Stock", picks=["count"]))
    assert "north wall" not in sent(model)


def test_the_model_sees_one_record_of_a_long_list(ws, model, suite):
    ws.call("Shop orders")
    model.play(says("Q: What was the total?\nA: 16.18"))
    cases = ws.tuning.suggest_cases(suite, ws.get("Shop orders"))
    assert "ORD-10002" not in sent(model)
    assert [case.question for case in cases] == ["About ORD-10001: What was the total?"]


def test_cases_need_a_stored_response(ws, stock, model, suite):
    with pytest.raises(UsageError, match="No response of Stock"):
        ws.tuning.suggest_cases(suite, stock)


@pytest.mark.parametrize(("local_only", "allow_hosted"), [(False, False), (True, True)])
def test_guarded_data_is_not_sent_for_cases(ws, hosted, suite, local_only, allow_hosted):
    stock = ws.update("Stock", local_only=local_only)
    ws.call("Stock", {"item": "lamp"})
    with pytest.raises(RefusedError):
        ws.tuning.suggest_cases(suite, stock, allow_hosted=allow_hosted)
    assert not hosted.requests


def test_a_connection_can_make_data_local_only(ws, api, hosted, suite):
    ws.connections.add(name="Shop", url=api.url, local_only=True)
    stock = ws.update("Stock", connection="Shop", url="/stock?item={item}")
    ws.call("Stock", {"item": "lamp"})
    with pytest.raises(RefusedError, match="local-only"):
        ws.tuning.suggest_cases(suite, stock, allow_hosted=True)
    assert not hosted.requests


def test_local_only_failures_are_not_sent_for_notes(ws, hosted, suite):
    ws.evaluate(suite, allow_hosted=True)
    ws.update("Stock", local_only=True)
    hosted.requests.clear()
    with pytest.raises(RefusedError):
        ws.tuning.suggest_notes(suite, allow_hosted=True)
    assert not hosted.requests


def calls_if_told(body):
    is_first = body["messages"][-1]["role"] == "user"
    if is_first and NOTES in str(body["tools"]):
        return calls(("stock", {"item": "lamp"}))(body)
    return says("I cannot say.")


def test_notes_are_scored_on_the_cases_that_were_not_shown(ws, home, model, suite):
    ws.evaluate(suite)
    model.play(says(f'New description: "{NOTES}"'))
    proposal = ws.tuning.suggest_notes(suite)
    assert [text for text in QUESTIONS if text in sent(model)] == proposal.shown
    assert len(proposal.shown) == 2

    model.play(calls_if_told)
    proof = proposal.proofs(ws.evaluate(ws.tuning.with_proposal(suite, proposal)))[0]
    assert str(proof) == "2 of 2, against 0 now"
    assert proof.difference.gained == [1, 3]
    assert proof.difference.verdict == "unclear"

    file = home / "contexts/stock.toml"
    assert NOTES not in file.read_text("utf-8")
    ws.tuning.apply(proposal)
    assert tomllib.loads(file.read_text("utf-8"))["notes"] == NOTES


def test_wrong_arguments_rewrite_the_description(ws, model, suite):
    model.play(*[calls(("stock", {"item": "desk"})), says("Seven.")] * 4, says("A singular noun."))
    ws.evaluate(suite)
    keys = ws.tuning.suggest_notes(suite).variant.contexts["Stock"]
    assert keys == {"variables": {"item": {"description": "A singular noun."}}}


def test_notes_need_a_case_to_hold_back(ws, stock, model, suite_of):
    suite = ws.evals.save(suite_of({"calls": ["Stock"]}))
    ws.evaluate(suite)
    with pytest.raises(UsageError, match="No case would be left"):
        ws.tuning.suggest_notes(suite)
