import hashlib
import threading
import tomllib

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from livectx.evals import Suite
from livectx.ui import session
from tests.browser import ROOT, ask, click, fill, finished, settle, toggle, visit
from tests.chatting import until
from tests.model_server import Failure, calls, echoes, says

CELL = "#portal textarea"
RATES = [
    {"question": "What is a dollar in won?", "contains": ["1385.5"]},
    {"question": "And in *euros*?", "contains": ["0.92"]},
]


def on_disk(home, path="evals/mine.toml"):
    return tomllib.loads((home / path).read_text("utf-8"))


@pytest.fixture
def mine(ws):
    """`mine(*cases, contexts=)` saves the suite Mine."""

    def save(*cases, contexts=("Exchange rates",)):
        table = {"name": "Mine", "contexts": list(contexts), "cases": list(cases)}
        return ws.evals.save(Suite.from_table(table))

    return save


class EvalsPage:
    def __init__(self):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60).run()
        self.app.switch_page("pages/evals_page.py").query_params["suite"] = "mine"
        self.run()

    def run(self):
        assert not self.app.run().exception

    def set(self, kind, label, value):
        next(one for one in getattr(self.app, kind) if one.label == label).set_value(value)
        self.run()

    def click(self, label):
        self.set("button", label, True)

    def run_suite(self):
        self.click("Run")
        until(lambda: self.run() or any(button.label == "Run" for button in self.app.button))

    @property
    def text(self):
        kinds = ("markdown", "caption", "error", "warning", "info")
        values = [item.value for kind in kinds for item in getattr(self.app, kind)]
        return "\n".join(values).replace("\\", "")

    @property
    def verdicts(self):
        return list(self.app.dataframe[0].value["current"])


def test_a_broken_file_is_named_and_hides_no_other(home, mine):
    mine(*RATES)
    (home / "evals/bad.toml").write_text('name = "Bad"\ncontexts = [\n', "utf-8")
    page = EvalsPage()
    assert "bad.toml" in page.text
    assert "About 2 requests" in page.text


def test_a_suite_whose_context_is_gone_can_still_be_edited(ws, mine):
    mine(*RATES)
    ws.delete("Exchange rates")
    page = EvalsPage()
    assert "Exchange rates" in page.app.error[0].value
    assert "Save cases" in [button.label for button in page.app.button]


def test_the_usual_variants_run_and_stay_out_of_the_file(home, model, mine):
    mine(*RATES)
    model.play(says("1385.5"), says("No idea."), echoes)
    page = EvalsPage()
    page.click("Add the usual variants")
    assert "About 10 requests" in page.text
    page.run_suite()
    assert page.verdicts == ["right", "wrong: answer"]
    assert (
        "unprocessed**: :gray[Against current it gains 1 and loses 0, which could be" in page.text
    )
    assert "variants" not in on_disk(home)


def test_repeats_show_an_unsteady_case_and_the_next_run_what_was_fixed(model, mine):
    mine(RATES[0])
    model.play(says("No idea."), echoes)
    page = EvalsPage()
    page.set("text_input", "Repeats", "2")
    page.run_suite()
    assert page.verdicts == ["unsteady: answer (1 of 2 right)"]
    page.run_suite()
    assert "1 fixed, 0 broken" in page.text


def test_a_model_that_fails_gives_no_verdict(model, mine):
    mine(*RATES)
    model.play(Failure(400, "Out of order"))
    page = EvalsPage()
    page.click("Add the usual variants")
    page.run_suite()
    assert page.verdicts == ["no verdict", "no verdict"]
    assert "No case differs" not in page.text


def test_a_run_stops_at_its_cost_limit(ws, model, mine):
    mine(*RATES)
    ws.models.choose(replace(ws.models.current, input_price=1000, output_price=0))
    page = EvalsPage()
    page.set("text_input", "Cost limit (USD)", "0.15")
    page.run_suite()
    assert "cost limit of $0.15" in page.text
    assert len(model.requests) == 1


def test_private_data_goes_to_a_hosted_model_only_with_a_tick(ws, api, hosted, mine):
    api.answer({"count": 45})
    ws.add(name="Stock", url=api.url)
    mine({"question": "How many?", "contains": ["45"]}, contexts=["Stock"])
    hosted.play(echoes)
    page = EvalsPage()
    page.run_suite()
    assert not hosted.requests
    page.set("checkbox", "Allow private data to go to a hosted model", True)
    page.run_suite()
    assert page.verdicts == ["right"]


def test_the_draft_of_a_context_with_a_connection_runs_as_a_variant(ws, api, model, mine):
    api.answer({"count": 45, "shelf": 2})
    ws.connections.add(name="Shop", url=api.url)
    stock = ws.add(name="Stock", connection="Shop", url="/stock")
    mine({"question": "How many?", "contains": ["45"]}, contexts=["Stock"])
    model.play(echoes)
    page = EvalsPage()
    visitor = hashlib.sha256(page.app.session_state["visitor"].encode()).hexdigest()
    session._open(ws.path).drafts.of(visitor).open(stock.id).set("picks", ["shelf"])
    page.run()
    page.click("Add the usual variants")
    page.run_suite()
    assert list(page.app.dataframe[0].value["unsaved draft"]) == ["wrong: processing"]


def test_the_playground_names_the_facts_that_a_draft_loses(ws, api, model, mine):
    api.answer({"count": 45, "shelf": 2})
    ws.connections.add(name="Shop", url=api.url)
    ws.add(name="Stock", connection="Shop", url="/stock", picks=["shelf"])
    ws.evaluate(mine({"question": "How many?", "contains": ["45"]}, contexts=["Stock"]))
    page = EvalsPage()
    page.app.switch_page("pages/playground_page.py").query_params["context"] = "stock"
    page.run()
    assert 'How many? needs "45"' in page.text
    assert len(api.seen) == 1


def type_in_table(page, row, *cells):
    """Click a question, and type cells from there to the right. None skips a cell."""
    page.locator('[class*="st-key-evals-cases"] .dvn-scroller').click(
        position={"x": 150, "y": 35 * row + 52}
    )
    settle(page)
    for text in cells:
        if text:
            page.keyboard.press("Enter")
            page.locator(CELL).fill(text)
        page.keyboard.press("Tab")
        settle(page)


def test_typed_and_pasted_cases_outlast_a_reload(dashboard, page, home, mine):
    mine(*RATES)
    url = f"{dashboard().url}/evals?suite=mine"
    visit(page, url)
    type_in_table(page, 0, "In won?", None, None, "1385")
    fill(page, "Cells, with their headings", "Question\tAnswer\nIn yen?\t151.3")
    click(page, "Chat", "link")
    visit(page, url)
    assert on_disk(home)["cases"] == RATES

    click(page, "Add to the table")
    sheet = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"question;calls\nThanks;none\n"}
    page.locator("input[type=file]").set_input_files(sheet)
    until(lambda: "Thanks" in "".join(file.read_text() for file in home.glob("drafts/*.json")))
    settle(page)
    click(page, "Save cases")
    assert on_disk(home)["cases"] == [
        {"question": "In won?", "contains": ["1385"]},
        RATES[1],
        {"question": "In yen?", "contains": ["151.3"]},
        {"question": "Thanks", "calls": []},
    ]


@pytest.mark.parametrize(
    ("target", "role"), [("Save cases", "button"), ("Save and run", "button"), ("Chat", "link")]
)
def test_a_cell_that_is_still_open_is_kept(dashboard, page, home, model, mine, target, role):
    mine(*RATES)
    url = f"{dashboard().url}/evals?suite=mine"
    visit(page, url)
    type_in_table(page, 0, "In won?")
    type_in_table(page, 1)
    page.keyboard.press("Enter")
    page.locator(CELL).fill("In euros?")
    click(page, target, role)
    visit(page, url)
    click(page, "Cases", "tab")
    click(page, "Save cases")
    assert [case["question"] for case in on_disk(home)["cases"]] == ["In won?", "In euros?"]


def test_a_run_outlives_the_page_and_can_be_stopped(dashboard, page, model, mine):
    mine(*RATES)
    held = threading.Event()
    model.play(echoes, says("Well", held))
    url = f"{dashboard().url}/evals?suite=mine"
    visit(page, url)
    page.get_by_text("Run", exact=True).click()
    until(lambda: len(model.requests) == 2)
    page.goto(url)
    expect(page.get_by_text("1 of 2 asked, 1 right")).to_be_visible()
    page.get_by_role("button", name="Stop").and_(page.locator("[kind=secondary]")).click()
    expect(page.get_by_text("The run was stopped. It reached 1 of 2")).to_be_visible()
    held.set()


def search_then_echo(body):
    is_first = body["messages"][-1]["role"] == "user"
    return calls((None, {"query": "refund"}))(body) if is_first else echoes(body)


def test_the_smallest_is_scored_and_applied(dashboard, page, home, model, mine):
    search = {"context": "Help search", "arguments": {"query": "refund"}}
    mine({"question": "Refunds?", "calls": [search], "contains": "45"}, contexts=["Help search"])
    model.play(search_then_echo)
    visit(page, f"{dashboard().url}/evals?suite=mine")
    click(page, "Tuning", "tab")
    click(page, "Find the smallest")
    expect(page.get_by_text("This rests on only 1 case.")).to_be_visible()
    click(page, "Score it")
    expect(page.get_by_text("fewer tokens of data, still 1 of 1")).to_be_visible()
    assert "picks" not in on_disk(home, "contexts/help-search.toml")
    click(page, "Apply")
    assert on_disk(home, "contexts/help-search.toml")["picks"] == ["hits[].title", "hits[].body"]


def test_the_tutorial_goes_from_a_failing_case_to_a_passing_one(
    dashboard, page, ws, home, embedded_model
):
    ws.add(
        name="Shop help",
        mode="pull",
        method="POST",
        url="http://sample.invalid/search",
        body="""{"query": "{query:'words to search for'}"}""",
        notes="Search the shop's help articles: refunds, shipping and warranty.",
        picks=["hits[].title", "hits[].body"],
    )
    run = page.get_by_text("Run", exact=True).and_(page.locator("button p"))
    visit(page, f"{dashboard().url}/chat")
    toggle(page, "Shop help")
    ask(page, "Which team owns the help article on shipping times?")
    expect(finished(page, 1).locator(".lc-answer")).not_to_contain_text("Logistics")
    click(page, "Save as case")
    fill(page, "Answer contains", "Logistics")
    click(page, "Save case")
    assert on_disk(home, "evals/shop-help.toml")["cases"][0]["contains"] == ["Logistics"]

    click(page, "Evals", "link")
    run.click()
    page.locator("summary", has_text="processing").click(timeout=180_000)
    expect(page.get_by_text("What the model saw")).to_be_visible()
    click(page, "Open Shop help", "link")
    expect(page.get_by_text("1 of 1 case would lose facts")).to_be_visible()
    click(page, "Pick fields", "tab")
    page.get_by_role("combobox", name="Fields to keep").press_sequentially("owner.team")
    click(page, "hits[].owner.team", "option")
    page.mouse.click(5, 300)  # closes the list
    expect(page.get_by_text("This keeps the facts of 1 case")).to_be_visible()
    click(page, "Save to context")

    click(page, "Evals", "link")
    run.click()
    expect(page.get_by_text("1 fixed, 0 broken")).to_be_visible(timeout=180_000)
