import tomllib

import pytest

from livectx import samples
from livectx.errors import ConflictError
from tests.model_server import echoes
from tests.servers import Reply

FILLER = "words that no question is about " * 10
PEOPLE = {
    "page": 3,
    "people": [
        {"id": 1, "name": "Ada", "age": 36, "town": "Leeds", "born": "1990-03-41", "bio": FILLER},
        {"id": 2, "name": "Bo", "age": 41, "town": "Busan", "born": "1985-01-20", "bio": FILLER},
    ],
}


@pytest.fixture
def suite(ws, api, suite_of):
    """`suite(body, *cases, **keys)` saves a Push context, Rows, and a suite of it."""

    def build(body, *cases, **keys):
        api.answer(body if isinstance(body, Reply) else Reply(body))
        ws.add(name="Rows", url=api.url + "/rows", **keys)
        return ws.evals.save(suite_of(*cases, contexts=["Rows"]))

    return build


def case(question, *contains, **keys):
    return {"question": question, "contains": list(contains)} | keys


def on_disk(home):
    return tomllib.loads((home / "contexts/rows.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("body", "asked", "picks"),
    [
        (PEOPLE, case("How old is Bo?", "41"), ["people[].name", "people[].age"]),
        (PEOPLE, case("Who lives in Leeds?", "Ada"), ["people[].name", "people[].town"]),
        (PEOPLE, case("Where is the first from?", "Leeds"), ["people[].name", "people[].town"]),
        (
            PEOPLE,
            case("What is the total age?", "77", facts=["Ada"]),
            ["people[].name", "people[].age"],
        ),
        (
            {
                "repos": [
                    {"name": "kit", "path": "ada/kit", "liked": 2, "forks": 9, "bio": FILLER},
                    {"name": "web", "path": "ada/web", "liked": 5, "forks": 2, "bio": FILLER},
                ]
            },
            case("How many stars has ada/kit?", "2"),
            ["repos[].name", "repos[].path", "repos[].liked"],
        ),
        (
            {"hourly": {"time": ["09:00", "10:00"], "rain": [4, 7], "wind": [1, 2]}, "x": FILLER},
            case("How wet is it later?", "7"),
            ["hourly.time", "hourly.rain"],
        ),
        (
            {"currency": "KRW", "total": 1200, "terms": FILLER},
            case("How much?", "1,200"),
            ["currency", "total"],
        ),
        (
            {
                "count": 3,
                "text": "It lasts 3 years.",
                "html": "<p>It lasts 3 years.</p>",
                "x": FILLER,
            },
            case("How long?", "3"),
            ["count", "text"],
        ),
    ],
)
def test_the_fields_keep_the_facts_and_what_identifies_them(ws, suite, body, asked, picks):
    assert ws.tuning.smallest(suite(body, asked)).found[0].picks == picks


def test_a_large_result_keeps_the_field_that_finds_the_record(ws, suite):
    orders = samples.orders(400)
    asked = case("Who placed ORD-10390?", orders[389]["customer"])
    found = ws.tuning.smallest(suite({"orders": orders}, asked, max_tokens=1000)).found[0]
    assert found.picks == ["orders[].id", "orders[].customer"]


@pytest.mark.parametrize(
    ("body", "keys", "reason"),
    [
        (PEOPLE, {"picks": ["people[].name", "people[].age"]}, "as small as its cases allow"),
        (PEOPLE, {"confirm": True}, "No case has a fact"),
        ({"age": 7}, {}, "No case has a fact"),
        (
            {"born": 1985, "x": FILLER},
            {"process": "return 2026 - data.born"},
            "No choice of fields",
        ),
        (Reply("Bo is 41", type="text/plain"), {}, "is text"),
        (Reply("down", status=403), {}, "HTTP 403"),
    ],
)
def test_it_says_why_there_is_nothing_to_offer(ws, suite, body, keys, reason):
    search = ws.tuning.smallest(suite(body, case("How old is Bo?", "41"), **keys))
    assert search.proposal is None
    assert reason in search.reasons["Rows"]


def test_the_field_that_an_argument_names_stays(ws, suite_of):
    weather = {"context": "City weather", "arguments": {"city": "Seoul"}}
    search = {"context": "Help search", "arguments": {"query": "refund"}}
    cases = [
        case("How warm is Seoul?", "18", calls=[weather]),
        case("When can I get a refund?", "45", calls=[search]),
    ]
    found = ws.tuning.smallest(suite_of(*cases, contexts=["City weather", "Help search"])).found
    assert found[0].picks == ["city", "temperature_c"]
    assert found[1].picks == ["hits[].title", "hits[].body"]


def test_no_value_is_guessed_for_a_call_that_a_case_leaves_open(ws, api, stock, suite_of):
    search = ws.tuning.smallest(suite_of({"calls": ["Stock"], "contains": ["45"]}))
    assert len(search.unmet) == 1
    assert not api.seen


def test_it_is_scored_applied_and_undone(ws, home, api, model, suite):
    rows = suite(PEOPLE, case("How old is Bo?", "41"), process="return data.people")
    proposal = ws.tuning.smallest(rows).proposal
    assert not model.requests

    model.play(echoes)
    report = ws.evaluate(ws.tuning.with_proposal(rows, proposal))
    assert str(proposal.proofs(report)[0]) == "still 1 of 1"
    assert len(api.seen) == 1
    assert "picks" not in on_disk(home)

    ws.tuning.apply(proposal)
    assert on_disk(home)["picks"] == ["people[].name", "people[].age"]
    assert "process" not in on_disk(home)
    ws.tuning.undo(proposal)
    assert on_disk(home)["process"] == "return data.people"


def test_a_connection_stays_out_of_the_file_that_is_tuned(ws, home, api, serve, suite):
    rows = suite(PEOPLE, case("How old is Bo?", "41"))
    environments = {"staging": {"url": api.url}}
    ws.connections.add(name="Shop", url=serve().url, headers={"A": "1"}, environments=environments)
    ws.update("Rows", connection="Shop", url="/rows")
    before = on_disk(home)
    staging = ws.in_environment("staging")
    staging.tuning.apply(staging.tuning.smallest(rows).proposal)
    assert on_disk(home) == before | {"picks": ["people[].name", "people[].age"]}
    assert staging.tuning.needs(rows, ws.get("Rows"))
    assert not ws.tuning.needs(rows, ws.get("Rows"))


def test_a_context_that_was_edited_since_is_not_overwritten(ws, home, suite):
    proposal = ws.tuning.smallest(suite(PEOPLE, case("How old is Bo?", "41"))).proposal
    ws.update("Rows", notes="Mine")
    with pytest.raises(ConflictError):
        ws.tuning.apply(proposal)
    assert "picks" not in on_disk(home)


def test_lost_facts_come_from_recordings_with_no_call(ws, api, model, suite):
    rows = suite(PEOPLE, case("How old is Bo?", "41"), case("Where is Ada?", "Leeds"))
    ws.evaluate(rows)
    logged = len(ws.log())
    needs = ws.tuning.needs(rows, ws.get("Rows"))
    losses = ws.tuning.losses(ws.update("Rows", picks=["people[].age"]), needs)
    assert losses.lost == {"Where is Ada?": ["Leeds"]}
    assert len(losses.checked) == 2
    assert len(ws.log()) == logged


def test_the_recordings_of_another_request_prove_nothing(ws, api, model, suite):
    rows = suite(PEOPLE, case("How old is Bo?", "41"))
    ws.evaluate(rows)
    assert ws.tuning.needs(rows, ws.update("Rows", url=api.url + "/other")) == []
