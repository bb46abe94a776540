import tomllib

import pytest
from streamlit.testing.v1 import AppTest

from livectx.definition import Check
from livectx.engine import Overhead
from livectx.store.settings import ModelChoice
from tests.browser import ROOT
from tests.servers import Reply

ROWS = {"items": [{"id": n, "name": f"row {n}", "text": "many words " * 30} for n in range(20)]}
PICKER_CODE = tomllib.loads((ROOT / "tests/shrink/test_picker_code.toml").read_text("utf-8"))


class Playground:
    def __init__(self, **query):
        self.app = (
            AppTest.from_file(ROOT / "app.py", default_timeout=60)
            .run()
            .switch_page("pages/playground_page.py")
        )
        self.app.query_params.update(query)
        self.tab = "Raw response"
        self.run()

    def run(self):
        self.app.session_state["playground.tab"] = self.tab
        assert not self.app.run().exception

    def open(self, tab):
        self.tab = tab
        self.run()

    def find(self, kind, label):
        return next(widget for widget in getattr(self.app, kind) if widget.label == label)

    def set(self, kind, label, value):
        self.find(kind, label).set_value(value)
        self.run()

    def click(self, label):
        self.set("button", label, True)

    def shows(self, text):
        kinds = ("code", "markdown", "caption", "error", "warning", "info")
        return any(
            text in item.value.replace("\\", "")
            for kind in kinds
            for item in getattr(self.app, kind)
        )


@pytest.fixture
def tested(ws, api):
    def start(body=ROWS, **keys):
        api.answer(body)
        context = ws.add(name="Rows", url=api.url + "/rows?q={q?}", **keys)
        playground = Playground(context=context.id)
        playground.click("Test Connection")
        return playground

    return start


@pytest.fixture
def saved(home):
    return lambda: tomllib.loads((home / "contexts" / "rows.toml").read_text("utf-8"))


def test_editing_reruns_without_a_call(tested, saved, api):
    playground = tested()
    playground.open("Function")
    playground.set("text_area", "Processing Function", "console.log('seen', 20)\nreturn data.a.b")
    assert playground.shows("line 2")
    assert playground.shows("seen 20")
    playground.set("text_area", "Processing Function", "return data.items[3].name")
    playground.click("Save to context")
    assert playground.shows("row 3")
    assert len(api.seen) == 1
    assert saved()["process"] == "return data.items[3].name"


@pytest.mark.parametrize(
    ("code", "reply"), [("return data.a.b", ROWS), ("return {{{", Reply("down", 500))]
)
def test_a_broken_function_is_not_saved_after_a_test(tested, saved, api, code, reply):
    playground = tested(process="return data.items.length")
    playground.open("Function")
    playground.set("text_area", "Processing Function", code)
    api.answer(reply)
    playground.click("Test Connection")
    playground.click("Save to context")
    assert playground.shows("Not saved")
    assert saved()["process"] == "return data.items.length"


def test_picks_leave_a_function_alone_until_it_is_removed(tested, saved):
    playground = tested(process="return data.items.length")
    playground.open("Pick fields")
    playground.set("multiselect", "Fields to keep", ["items[].name"])
    playground.click("Save to context")
    assert saved()["process"] == "return data.items.length"
    playground.click("Remove the function")
    playground.set("text_input", "Most items", "1")
    playground.click("Save to context")
    assert playground.shows('1 of 20 items in items were kept.\n{"items":[{"name":"row 0"}]}')
    assert "process" not in saved()
    assert saved()["picks"] == ["items[].name"]
    assert saved()["most_items"] == 1


def test_an_earlier_picked_function_becomes_picks_when_one_is_changed(tested, saved):
    code = PICKER_CODE["a list with a limit"]["process"]
    playground = tested([{"id": 1, "name": "a"}], process=code)
    playground.open("Pick fields")
    assert playground.find("multiselect", "Fields to keep").value == ["[].id"]
    playground.click("Save to context")
    assert saved()["process"] == code
    playground.set("text_input", "Most items", "")
    playground.click("Save to context")
    assert saved().keys() == {"name", "url", "picks"}


def test_a_question_decides_what_is_kept(tested, ws, api):
    playground = tested(max_tokens=400)
    assert not playground.shows('"name":"row 17"')
    playground.set("text_input", "Question", "What does id 17 say?")
    expected = ws.reprocess(ws.get("Rows"), ws.calls.get(1), "What does id 17 say?")
    assert playground.shows('"name":"row 17"')
    assert playground.shows(expected.for_model)
    assert playground.shows(expected.kept[0].reason)
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    ("keys", "query", "answer"),
    [
        ({"max_tokens": 200}, "return data.items.length", "20"),
        ({}, "data.items\n  .map((item) => item.id)\n  .at(-1);", "19"),
        ({}, "const { items } = data;\nitems.length", "20"),
        ({}, "(data) => data.items.length", "20"),
        ({}, "function count(data) {\n  return data.items.length;\n}", "20"),
        ({"picks": ["items[].id"], "most_items": 2}, "data.items", '[{"id":0},{"id":1}]'),
        ({"process": "return new Set(data.items.map((i) => i.id % 2))"}, "data.length", "2"),
        ({"process": "return `a\nb`"}, "data.split('\\n')[1]", "b"),
    ],
)
def test_a_query_becomes_the_function(tested, ws, keys, query, answer):
    playground = tested(**keys)
    playground.open("Query")
    playground.set("text_area", "Query", query)
    playground.click("Run query")
    playground.click("Make it the processing function")
    playground.click("Save to context")
    assert playground.find("text_area", "Query").value == ""
    assert ws.call("Rows").text == answer


def test_a_query_of_an_earlier_picked_function_keeps_its_picks(tested, ws):
    playground = tested(
        [{"id": 1, "x": 0}] * 5, process=PICKER_CODE["a list with a limit"]["process"]
    )
    playground.open("Query")
    playground.set("text_area", "Query", "data.map(Object.keys)")
    playground.click("Run query")
    playground.click("Make it the processing function")
    playground.click("Save to context")
    assert ws.call("Rows").text == '[["id"],["id"]]'


def test_a_query_that_cannot_be_the_function_is_refused(tested, saved):
    playground = tested()
    playground.open("Query")
    playground.set("text_area", "Query", "console.log(data.items.length)")
    playground.click("Run query")
    playground.click("Make it the processing function")
    assert playground.shows("gives another result")
    playground.click("Save to context")
    assert "process" not in saved()


def test_an_answer_goes_when_its_data_changes(tested, api):
    playground = tested({"word": "early"})
    playground.open("Query")
    playground.set("text_area", "Query", "data.word.toUpperCase()")
    playground.click("Run query")
    assert playground.shows("EARLY")
    api.answer({"word": "late"})
    playground.click("Test Connection")
    assert not playground.shows("EARLY")


def test_money_is_in_the_chosen_currency(tested, ws):
    model = ModelChoice("compatible", "m", "http://127.0.0.1:1/v1", input_price=10)
    ws.settings.update(model=model, currency="KRW", currency_rate=1000)
    playground = tested()
    playground.set("toggle", "Compact", True)
    playground.click("Save to context")
    result = ws.call("Rows")
    cost = playground.find("metric", "Per 1,000 messages")
    assert cost.value == f"{result.tokens * 10:,} KRW"
    assert cost.delta == f"from {result.raw_tokens * 10:,} KRW"
    assert playground.shows("table of 20 rows")


def test_the_prompt_and_the_schema_are_counted_as_in_the_chat(tested, ws):
    playground = tested(notes="Rows of words.")
    overhead = Overhead(ws.get("Rows"))
    playground.open("Prompt")
    assert playground.shows(f"**{overhead.push_tokens} tokens**")
    ws.update("Rows", mode="pull")
    playground.run()
    playground.open("Tool schema")
    assert playground.shows(f"**{overhead.pull_tokens} tokens**")


def test_history_links_and_pins(tested, ws, api):
    playground = tested({"day": "first"})
    first = ws.calls.history("Rows")[0].id
    api.answer({"day": "second"})
    playground.click("Test Connection")
    playground.set("selectbox", "Response", first)
    playground.click("Pin for Replay")
    assert playground.shows("first")
    assert ws.calls.pins("Rows") == [first]
    assert Playground(call=str(first)).shows("first")
    assert Playground(context="rows").shows("second")
    assert Playground(call="x").shows("not in the log")
    assert Playground(context="gone").shows("not saved")
    assert len(api.seen) == 2


def test_a_response_to_another_request_is_marked(tested, ws, api):
    playground = tested()
    assert not playground.shows("Out of date")
    playground.set("text_input", "q (optional)", "spring")
    assert playground.shows("other values")
    playground.click("Test Connection")
    assert not playground.shows("Out of date")
    ws.update("Rows", url=api.url + "/other?q={q?}")
    playground.run()
    assert playground.shows("the request has changed")


def test_edits_outlive_a_change_of_context_and_notice_other_edits(tested, ws, saved):
    playground = tested()
    playground.set("text_input", "Token limit", "500")
    playground.set("selectbox", "Context", ws.get("City weather").id)
    ws.update("Rows", max_tokens=900, notes="Kept.")
    playground.set("selectbox", "Context", "rows")
    assert playground.shows("changed elsewhere")
    playground.click("Save mine anyway")
    assert saved()["max_tokens"] == 500
    assert saved()["notes"] == "Kept."


def test_a_secret_goes_to_a_new_origin_only_when_allowed(ws, api, serve):
    other = serve({"ok": True})
    context = ws.add(name="Rows", url=api.url, headers={"X-Key": "${ROWS_KEY}"})
    ws.secrets.set("ROWS_KEY", "a-long-secret-value", context)
    ws.update("Rows", url=other.url)
    playground = Playground(context="rows")
    playground.click("Test Connection")
    assert not other.seen
    playground.click("Allow ROWS_KEY to go there")
    playground.click("Test Connection")
    assert len(other.seen) == 1


def test_checks_are_saved_run_and_removed(tested, ws, api):
    playground = tested()
    playground.open("CI checks")
    playground.set("text_input", "q (optional)", "spring")
    playground.set("text_input", "The result contains", "row 19")
    playground.click("Save check")
    assert ws.get("Rows").checks == [Check({"q": "spring"}, "row 19")]
    playground.click("Run checks")
    assert playground.shows("Passed")
    api.answer({"items": []})
    playground.click("Run checks")
    assert playground.shows("does not contain")
    playground.click("Remove this check")
    assert not ws.get("Rows").checks


def test_xml_is_offered_as_fields(tested):
    playground = tested(Reply("<a><b>1</b><c>2</c></a>", type="text/xml"))
    playground.click("Read as XML")
    playground.open("Pick fields")
    playground.set("multiselect", "Fields to keep", ["a.c"])
    assert playground.shows('{"a":{"c":"2"}}')


@pytest.mark.parametrize(
    "reply", [Reply("down", 500), Reply(""), Reply("[]"), Reply("[[]]"), Reply("7"), Reply("text")]
)
def test_every_tab_copes_with_a_response_that_has_no_fields(tested, reply):
    playground = tested(reply)
    for tab in ("Where the tokens go", "Pick fields", "Function", "Query", "CI checks", "Prompt"):
        playground.open(tab)
    assert playground.shows(f"HTTP {reply.status}")
