"""`query_result`: JavaScript over the whole of a result."""

import json

import pytest

from livectx import background
from livectx.call import CallOptions
from livectx.errors import ArgumentError, UsageError

ORDERS = [
    {"id": n, "status": "late" if n % 7 == 0 else "sent", "day": f"2026-03-{n % 28 + 1:02}"}
    for n in range(700)
]
LATE = 'data.orders.filter((order) => order.status === "late").length'


@pytest.fixture
def orders(ws, api):
    api.answer({"orders": ORDERS, "internal": "not for the model"})
    return ws.add(
        name="Orders", url=api.url, max_tokens=400, process="return {orders: data.orders}"
    )


def ask(ws, scope, code, handle=None):
    return background.run(ws.pipeline.query(code, handle, CallOptions("chat", scope=scope)))


def fetch(ws, scope, context):
    return background.run(ws.pipeline.call(context, {}, CallOptions("chat", scope=scope)))


def test_a_query_takes_code_in_each_form_that_models_write(ws, api, orders):
    result = ws.call(orders)
    forms = [
        f"return {LATE}",
        f"{LATE};",
        f"const late = {LATE};\nlate",
        f"const late = {LATE};\nconsole.log(late);",
        f"function countLate(data) {{ return {LATE}; }}",
        f"function one() {{ return 1 }}\nfunction count(data) {{ return one() * {LATE} }}",
        f"function count(rows) {{ return {LATE} }}\nreturn count(data)",
        f"function (data) {{ return {LATE} }}",
        f"(data) => {LATE}",
        f"const count = (data) => {LATE};",
        f"```javascript\nreturn {LATE}\n```",
    ]
    assert {code: ws.query(result, code).text for code in forms} == dict.fromkeys(forms, "100")
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("return data.orders.filter((o) => o.state == 'late').length", 'no field "state"'),
        ("return data.filter((o) => o.id).length", "Its fields are: orders"),
        ("return data.orders[0].day.getMonth()", "Dates in data are text"),
        ("return data.orders[0].status * 2", "NaN"),
        ("const a = 1;\nreturn b", "line 2"),
        ("return (", "SyntaxError"),
        ("return data.internal", 'no field "internal"'),
        ("while (true) {}", "5 seconds"),
        ("", "must be JavaScript"),
    ],
)
def test_a_failed_query_says_how_to_mend_it_and_harms_nothing(ws, orders, code, advice):
    result = ws.call(orders)
    assert advice in ws.query(result, code).for_model
    assert ws.query(result, f"return {LATE}").text == "100"


def test_a_true_zero_and_a_querys_own_objects_are_no_errors(ws, orders):
    result = ws.call(orders)
    assert ws.query(result, "return data.orders.filter((o) => o.id < 0).length").text == "0"
    assert ws.query(result, "const t = {}; t.value = (t.value ?? 0) + 1; return t").text == (
        '{"value":1}'
    )


def test_its_answer_obeys_the_token_limit(ws, orders):
    answer = ws.query(ws.call(orders), "return data.orders")
    assert answer.truncated
    assert answer.tokens <= 400
    assert json.loads(answer.text)


def test_it_is_logged_at_no_cost_and_works_with_nothing_stored(ws, orders):
    ws.settings.update(store_bodies=False)
    ws.update(orders, price_per_call=1)
    result = ws.call("Orders")
    assert ws.query(result, f"return {LATE}").text == "100"
    logged = ws.log()[0]
    assert logged.mode == "query"
    assert logged.context == "Orders"
    assert logged.cost == 0
    with pytest.raises(UsageError, match="no longer stored"):
        ws.query(ws.calls.get(result.id), "return 1")


def test_a_logged_result_can_be_queried(ws, orders):
    assert ws.query(ws.calls.get(ws.call(orders).id), f"return {LATE}").text == "100"


def test_a_scope_reaches_only_its_own_results(ws, orders):
    handle = fetch(ws, "ours", orders).handle
    fetch(ws, "theirs", ws.get("Exchange rates"))
    assert ask(ws, "ours", f"return {LATE}", handle).text == "100"
    with pytest.raises(ArgumentError):
        ask(ws, "theirs", f"return {LATE}", handle)
    with pytest.raises(ArgumentError):
        ask(ws, "new", f"return {LATE}")


def test_the_default_is_the_newest_data_of_the_context_that_was_cut(ws, api, orders):
    fetch(ws, "ours", orders)
    fetch(ws, "ours", ws.get("Exchange rates"))
    assert ask(ws, "ours", f"return {LATE}").text == "100"
    api.answer({"orders": ORDERS[:1]})
    fetch(ws, "ours", orders)
    assert ask(ws, "ours", f"return {LATE}").text == "1"


def test_a_query_of_an_incomplete_list_says_so(ws, api, call):
    api.answer(lambda request: {"items": [request.target], "next": f"{request.target}x"})
    result = call(pages={"items": "data.items", "next": "data.next", "max": 2})
    assert "may be incomplete" in ws.query(result, "return data.length").for_model


def test_a_programs_own_model_can_query_within_its_scope(ws, orders):
    assert ws.tool_schemas([orders], "anthropic", query=True)[-1]["name"] == "query_result"
    ws.call_tool("orders", scope="one chat")
    ws.call_tool("orders")
    assert ws.call_tool("query_result", {"code": LATE}, scope="one chat").text == "100"
    for scope in ("another", ""):
        assert "no result" in ws.call_tool("query_result", {"code": LATE}, scope=scope).for_model
