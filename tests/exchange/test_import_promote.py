import pytest

from livectx.definition import dumps, from_table, inputs, loads
from livectx.errors import ConflictError
from livectx.exchange.promote import candidates, promote


def context(url="https://a.example/s", **keys):
    return from_table({"name": "Case", "url": url} | keys)


def labels(made):
    return [candidate.label for candidate in candidates(made)]


def promote_all(made):
    while candidates(made):
        found = candidates(made)
        assert len({candidate.key for candidate in found}) == len(found)
        made = promote(made, found[0])
    return made


def test_secrets_and_variables_are_not_offered():
    made = context(
        "https://a.example/s?q=green+tea&api_key=abcdef123456&c={city:'a=b&c=d'}&n=3&empty="
    )
    assert labels(made) == ["q = green tea", "n = 3"]


def test_query_values_become_typed_variables_that_send_the_same_request(ws, api):
    before = context(
        f"{api.url}/s?q=a%26b&n=3&zip=02134&lat=37.5&v=1.10&on=true&id=4&page[size]=9&id=5"
    )
    after = loads(dumps(promote_all(before)))
    assert {item.name: (item.spec.type, item.sample) for item in inputs(after)} == {
        "q": ("string", "a&b"),
        "n": ("integer", 3),
        "zip": ("string", "02134"),
        "lat": ("number", 37.5),
        "v": ("string", "1.10"),
        "on": ("boolean", True),
        "id": ("array", [4, 5]),
        "page_size": ("integer", 9),
    }
    ws.call(before)
    ws.call(after, {item.name: item.sample for item in inputs(after)})
    assert sorted(api.seen[0].query) == sorted(api.seen[1].query)


def test_json_fields_at_any_depth(ws, api):
    body = (
        r'{"q":"say \"\{hi}\"","filter":{"q":"x","max":2.5,"tags":["a","b"]},'
        '"rows":[{"n":1},{"n":2}],"no":null}'
    )
    before = context(api.url, method="POST", body=body)
    assert labels(before) == [
        'q = say "{hi}"',
        "filter.q = x",
        "filter.max = 2.5",
        'filter.tags = ["a","b"]',
        "rows.n = 1",
        "rows.n = 2",
    ]
    after = loads(dumps(promote_all(before)))
    assert [item.name for item in inputs(after)] == ["q", "q_2", "max", "tags", "n", "n_2"]
    ws.call(before)
    ws.call(after, {item.name: item.sample for item in inputs(after)})
    assert api.seen[0].json == api.seen[1].json


def test_a_form_field_and_a_pasted_key():
    made = promote_all(context(method="POST", body="city=New+York&password=hunter2hunter2"))
    assert made.body == "city={city}&password=${A_EXAMPLE_PASSWORD}"
    assert made.pasted == {"A_EXAMPLE_PASSWORD": "hunter2hunter2"}


def test_a_candidate_of_an_older_draft_is_refused():
    stale = candidates(context("https://a.example/s?q=tea"))[0]
    with pytest.raises(ConflictError):
        promote(context("https://a.example/other?x=1"), stale)
