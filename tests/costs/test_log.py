import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.costs.period import Filter, Period
from livectx.shrink import jsontext
from tests.logs import add_call


def search(ws, text, **wanted):
    calls = ws.costs.calls(Filter(Period.latest(1), **wanted), text)
    return [result.id for result in calls.page(1, 1000)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("서울", [1]),
        ("ZÜRICH", [2]),
        ("rate LIMIT", [3]),
        ("429", [3]),
        ("No. 2", [2]),
        ("%", []),
        ("*", []),
        ("9" * 40, []),
    ],
)
def test_the_whole_log_is_searched(ws, text, found):
    add_call(ws, at=1000, variables='{"city":"서울시"}')
    add_call(ws, variables='{"city":"Zürich"}')
    add_call(ws, outcome="failed", status=429, error="Rate limit reached.")
    for _ in range(30):
        add_call(ws)
    assert search(ws, text) == found


def test_a_search_keeps_to_the_other_filters(ws):
    for caller in ("chat", "cli"):
        add_call(ws, caller=caller, variables='{"q":"tea"}')
    assert search(ws, "tea", callers=("cli",)) == [2]


@given(st.text(st.sampled_from("*?[]^-\\\"'%_aßİ한"), min_size=1, max_size=8))
def test_any_value_is_found_by_its_text(ws, text):
    add_call(ws, variables=jsontext.dumps({"q": text}))
    assert ws.log(limit=1)[0].id in search(ws, text)
