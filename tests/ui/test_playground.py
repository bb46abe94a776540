import json

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from livectx.shrink.picker import is_picker_code
from livectx.store.settings import ModelChoice
from tests.browser import ROOT, click, settle, visit
from tests.conftest import needs_recordings
from tests.recorded import RESPONSES
from tests.servers import Reply

ROWS = {"items": [{"id": n, "name": f"row {n}", "text": "many words " * 30} for n in range(20)]}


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


def test_editing_reruns_without_a_call(tested, ws, api):
    playground = tested()
    playground.open("Function")
    playground.set(
        "text_area",
        "Processing Function",
        "console.log('seen', data.items.length)\nreturn data.no.such",
    )
    assert playground.shows("line 2") and playground.shows("seen 20")
    playground.click("Save to context")
    assert playground.shows("Not saved") and not ws.get("Rows").has_function
    playground.set("text_area", "Processing Function", "return data.items[3].name")
    playground.click("Save to context")
    assert playground.shows("row 3") and len(api.seen) == 1
    assert ws.call("Rows").text == "row 3"


def test_a_hand_written_function_is_replaced_only_when_asked(tested, ws):
    playground = tested(process="return data.items.length")
    playground.open("Pick fields")
    playground.set("multiselect", "Fields to keep", [1])
    playground.click("Keep my function")
    playground.click("Save to context")
    assert ws.get("Rows").process == "return data.items.length"
    playground.set("multiselect", "Fields to keep", [1])
    playground.click("Replace my function")
    playground.set("number_input", "Most items", 1)
    playground.click("Save to context")
    assert (
        is_picker_code(ws.get("Rows").process)
        and ws.call("Rows").text == '{"items":[{"name":"row 0"}]}'
    )

    later = Playground(context="rows")
    later.open("Pick fields")
    assert later.find("multiselect", "Fields to keep").value == [1]
    assert later.find("number_input", "Most items").value == 1


def test_savings_in_dollars_and_the_tool_schema(tested, ws):
    ws.settings.update(
        model=ModelChoice("compatible", "m", "http://127.0.0.1:1/v1", input_price=10)
    )
    playground = tested(mode="pull")
    playground.set("toggle", "Compact", True)
    playground.click("Save to context")
    result = ws.call("Rows")
    cost = playground.find("metric", "Per 1,000 messages")
    assert cost.value.replace("\\", "") == f"${result.tokens / 100:.2f}"
    assert cost.delta.replace("\\", "") == f"from ${result.raw_tokens / 100:.2f}"
    assert "table of 20 rows" in result.text and playground.shows(result.text)
    playground.open("Tool schema")
    assert playground.shows('"name": "rows"')


def test_history_links_and_pins(tested, ws, api):
    playground = tested({"day": "first"})
    first = ws.history("Rows")[0].id
    api.answer({"day": "second"})
    playground.click("Test Connection")
    playground.set("selectbox", "Response", first)
    playground.click("Pin for Replay")
    assert playground.shows("first") and ws.pins("Rows") == [first]
    assert Playground(call=str(first)).shows("first") and Playground(context="rows").shows("second")
    assert Playground(call="x").shows("not in the log") and Playground(context="gone").shows(
        "not saved"
    )
    assert len(api.seen) == 2


def test_edits_outlive_a_change_of_context_and_notice_other_edits(tested, ws):
    playground = tested()
    playground.set("number_input", "Token limit", 500)
    playground.set("selectbox", "Context", ws.get("City weather").id)
    ws.update("Rows", max_tokens=900, notes="Kept.")
    playground.set("selectbox", "Context", "rows")
    assert playground.shows("Cut to fit 500") and playground.shows("saved elsewhere")
    playground.click("Save to context")
    assert (ws.get("Rows").max_tokens, ws.get("Rows").notes) == (500, "Kept.")


def test_checks_are_saved_run_and_removed(tested, ws, api):
    playground = tested()
    playground.open("Checks")
    playground.set("text_input", "q (optional)", "spring")
    playground.set("text_input", "The result contains", "row 19")
    playground.click("Save check")
    assert [(check.variables, check.contains) for check in ws.get("Rows").checks] == [
        ({"q": "spring"}, "row 19")
    ]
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
    playground.set("multiselect", "Fields to keep", [1])
    assert playground.shows('{"a":{"c":"2"}}')


@pytest.mark.parametrize(
    "reply", [Reply("down", 500), Reply(""), Reply("[]"), Reply("[[]]"), Reply("7"), Reply("text")]
)
def test_every_tab_copes_with_a_response_that_has_no_fields(tested, reply):
    playground = tested(reply)
    for tab in ("Where the tokens go", "Pick fields", "Function", "Checks", "Prompt"):
        playground.open(tab)
    assert playground.shows(f"HTTP {reply.status}")


@needs_recordings
def test_a_large_response_is_cut_by_clicks_alone(ws, api, cli, dashboard, page):
    body = (RESPONSES / "github_search_repositories.json").read_bytes()
    api.answer(Reply(body))
    ws.add(name="Repositories", url=api.url)
    visit(page, dashboard().url + "/playground?context=repositories")
    click(page, "Test Connection")
    click(page, "Pick fields", role="tab")
    page.get_by_test_id("stDataFrame").locator("canvas").first.wait_for()
    page.get_by_test_id("stDataFrame").click(
        position={"x": 16, "y": 110}
    )  # the third row: items[].name
    expect(page.get_by_text("1 of 85 ticked")).to_be_visible()
    page.get_by_role("combobox", name="Fields to keep").click()
    for name in ("items[].description", "items[].stargazers_count"):
        option = page.get_by_role("option", name=name, exact=True)
        page.get_by_role("option").nth(3).hover()
        for _ in range(40):
            if option.count():
                break
            page.mouse.wheel(0, 200)
            page.wait_for_timeout(100)
        option.click()
        settle(page)
    page.mouse.click(5, 300)  # closes the list
    click(page, "Save to context")
    shown = page.locator("code", has_text='{"items":').inner_text()

    assert len(api.seen) == 1
    keys = ("name", "description", "stargazers_count")
    assert json.loads(shown) == {
        "items": [{key: item[key] for key in keys} for item in json.loads(body)["items"]]
    }
    assert cli("call", "Repositories", "--json").json["text"] == shown


def test_one_click_saves_what_was_just_typed(ws, api, dashboard, page):
    api.answer(ROWS)
    ws.add(name="Rows", url=api.url)
    visit(page, dashboard().url + "/playground?context=rows")
    click(page, "Test Connection")
    click(page, "Function", role="tab")
    page.get_by_role("textbox", name="Processing Function").fill("return data.items[0].name")
    click(page, "Save to context")
    expect(page.get_by_text("Saved to Rows")).to_be_visible()
    assert ws.call("Rows").text == "row 0"
