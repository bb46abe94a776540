import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from livectx.call import transport
from livectx.definition import presets
from tests.servers import Reply

ROWS = list(range(5))
LINKS = {"items": "data.items", "next": "data.next"}


def paged(request):
    """Two rows a page, by whichever way it is asked."""
    query = dict(request.query)
    start = int(query.get("offset", query.get("cursor", 2 * int(query.get("page", 1)) - 2)))
    following = f"?offset={start + 2}" if start + 2 < len(ROWS) else None
    body = {
        "items": ROWS[start : start + 2],
        "next": following,
        "next_cursor": following and start + 2,
    }
    return Reply(body, headers={"Link": f'<{following}>; rel="next"'} if following else {})


@pytest.mark.parametrize("kind", presets.PAGING)
def test_each_preset_gets_every_row(call, api, kind):
    api.answer(paged)
    pages = presets.paging(kind, "data.items")
    url = presets.with_parameter("BASE/s", pages["variable"]) if "variable" in pages else "BASE/s"
    result = call(url=url, pages=pages, price_per_call=1)
    assert json.loads(result.text) == ROWS
    assert not result.truncated
    assert not result.response.caveats
    assert result.cost == result.requests == len(api.seen)


def test_stopping_early_is_told_to_model_and_person(call, api):
    api.answer(paged)
    result = call(pages=LINKS | {"max": 2})
    assert result.truncated
    assert "may be incomplete" in json.dumps(json.loads(result.text))
    assert "may be incomplete" in result.notice
    assert not call(pages=LINKS | {"max": 3}).truncated


def test_a_repeated_page_ends_it_and_is_not_added(call, api):
    api.answer({"items": [1], "next": "a"}, {"items": [2], "next": "a"})
    result = call(method="POST", body='{"after": "{c?}"}', pages=LINKS | {"variable": "c"})
    assert result.text == "[1,2]"
    assert "page 3 repeated page 2" in result.response.caveats[0]
    assert [request.json for request in api.seen] == [{}, {"after": "a"}, {"after": "a"}]


@pytest.mark.parametrize("second", [Reply("gone", 404), {"error": "gone"}])
def test_a_failed_page_fails_the_call(call, api, second):
    api.answer({"items": [1], "next": "?p=2"}, second)
    error = call(pages=LINKS, fail_if="data.error").error
    assert error.startswith("Page 2")
    assert "gone" in error


@pytest.mark.parametrize("link", ["/s?p=2&serviceKey=fake%2Bkey%3D1", "/s?p=2"])
def test_the_key_reaches_the_next_page_whether_or_not_the_link_echoes_it(call, api, link):
    api.answer({"items": [link], "next": link}, {"items": [2]})
    result = call(url="BASE/s?serviceKey=fake%2Bkey%3D1", pages=LINKS)
    assert api.seen[1].query == [("p", "2"), ("serviceKey", "fake+key=1")]
    assert "fake" not in result.text


def test_a_link_to_another_origin_is_not_followed(call, api, serve):
    other = serve()
    api.answer({"items": [1], "next": other.url})
    assert "origin" in call(pages=LINKS).error
    assert not other.seen


def test_a_misspelt_items_is_no_empty_result(call, api):
    api.answer({"issues": [1]})
    assert "undefined" in call(pages=LINKS).error


def test_an_xml_page_of_one_item(call, api):
    api.answer("<r><i>1</i><i>2</i><next>?p=2</next></r>", "<r><i>3</i></r>")
    assert (
        call(read_as="xml", pages={"items": "data.r.i", "next": "data.r.next"}).text
        == '["1","2","3"]'
    )


def test_the_limits_hold_for_all_pages_together(call, api):
    def endless(request, **options):
        return Reply(
            {"items": [], "next": f"?p={len(api.seen)}", "pad": "x" * options.pop("pad", 0)},
            **options,
        )

    api.answer(lambda request: endless(request, delay=0.3))
    assert "Timed out" in call(pages=LINKS, timeout_seconds=1).error
    api.answer(lambda request: endless(request, pad=transport.MAX_BYTES // 3))
    assert "32 MB" in call(pages=LINKS, timeout_seconds=120).error


def test_pages_keep_key_order_and_every_digit(call, api):
    item = '{"p":19.90,"big":12345678901234567.89,"2024":1,"2023":2}'
    api.answer(f'{{"items": [{item}]}}')
    assert call(pages=LINKS).text == f"[{item}]"


def test_a_relative_link_starts_from_where_a_redirect_led(call, api):
    api.answer(
        Reply("", 301, headers={"Location": "/v2/items"}),
        {"items": [1], "next": "items?p=2"},
        {"items": [2]},
    )
    assert call(pages=LINKS).text == "[1,2]"
    assert api.seen[-1].target == "/v2/items?p=2"


def test_empty_pages_go_on_only_while_the_link_changes(call, api):
    pages = [([], "?p=2"), ([], "?p=3"), ([1], "?p=4"), ([], "?p=4")]
    api.answer(*({"items": items, "next": link} for items, link in pages))
    result = call(pages=LINKS)
    assert result.text == "[1]"
    assert result.requests == 4
    assert not result.truncated


FIRST = {"code": 0, "msg": "ok", "took": 3, "items": [1], "next": "?p=2"}
SIGN_IN = "<!DOCTYPE html><style>p {}</style><p>Please sign in</p>"


@pytest.mark.parametrize("items", ["data.items", "data.items ?? []", "[].concat(data.items ?? [])"])
@pytest.mark.parametrize(
    ("second", "quoted"),
    [
        (SIGN_IN, "says: Please sign in"),
        ("Slow down", "Slow down"),
        ('{"items":[2,3', "cut off"),
        ({"message": "Bad credentials"}, "Bad credentials"),
        ({"items": [], "errors": [{"message": "Too complex"}]}, "Too complex"),
        ({"code": 0, "success": False}, "success"),
    ],
)
def test_a_later_page_that_is_not_one_fails_and_is_quoted(call, api, items, second, quoted):
    api.answer(FIRST, second)
    assert quoted in call(pages=LINKS | {"items": items}).error


def test_a_changed_status_fails_unless_the_list_is_there(call, api):
    api.answer(FIRST, {"code": 7, "msg": "busy", "items": None})
    assert "busy" in call(pages=LINKS).error
    api.answer(FIRST, {"code": 0, "msg": "No more", "items": []})
    assert "No more" in call(pages=LINKS).response.caveats[0]


@pytest.mark.parametrize(
    "last",
    [{}, {"code": 0, "msg": "ok", "took": 9}, {"code": 0, "nextSyncToken": "s"}, Reply("", 204)],
)
def test_a_last_page_may_leave_its_list_out(call, api, last):
    api.answer(FIRST, last)
    result = call(pages=LINKS | {"next": "data.items.length && data.next"})
    assert result.text == "[1]"
    assert not result.response.caveats


@pytest.mark.parametrize("first", [SIGN_IN, {"error": "Please sign in"}])
def test_an_optional_list_does_not_hide_an_error_on_the_first_page(call, api, first):
    api.answer(first)
    assert "Please sign in" in call(pages=LINKS | {"items": "data.items ?? []"}).error


def test_a_misspelt_next_is_noticed_where_the_api_promises_more(call, api):
    api.answer({"items": [1], "has_more": True, "next_url": "?p=2"})
    assert "may be incomplete" in call(pages=LINKS).response.caveats[0]


def test_the_caveats_of_every_page_are_kept(call, api):
    api.answer(b'{"items":["\xff"],"next":"?p=2"}', '{"items":[NaN],"next":"?p=3"}', {"items": [1]})
    garbled, not_a_number = call(pages=LINKS).response.caveats
    assert "decoded" in garbled
    assert not_a_number.startswith("Page 2")


BROKEN = [
    Reply("no", 500),
    Reply(""),
    Reply(SIGN_IN, type="text/html"),
    Reply("Slow down", type="text/plain"),
    Reply('{"kind":"list","items":[7,'),
    Reply({"ok": False, "error": "ratelimited"}),
    Reply({"kind": "list", "items": [], "error": "ratelimited"}),
    Reply({"kind": "list", "message": "Try later"}),
    Reply({"kind": "list", "items": "unavailable"}),
]


@settings(max_examples=80)
@given(
    sizes=st.lists(st.integers(0, 2), min_size=1, max_size=5),
    faults=st.dictionaries(st.integers(0, 5), st.sampled_from([*BROKEN, "repeat"]), max_size=2),
    items=st.sampled_from(["data.items", "data.items ?? []"]),
    limit=st.integers(1, 7),
)
@example(sizes=[0, 1], faults={1: "repeat"}, items="data.items", limit=5)
def test_any_pages_are_complete_or_marked_or_a_failure(call, api, sizes, faults, items, limit):
    faults = {number: fault for number, fault in faults.items() if number > 0}
    lists = [[f"{page}.{row}" for row in range(size)] for page, size in enumerate(sizes)]
    served = []

    def answer(request):
        fault = faults.get(len(served))
        page = int(dict(request.query).get("p", 0))
        following = str(page + 1) if page + 1 < len(lists) else None
        good = {"kind": "list", "items": lists[page], "next": following}
        served.append(served[-1] if fault == "repeat" else fault or good)
        return served[-1]

    api.answer(answer)
    pages = {"items": items, "next": "data.next", "variable": "p", "max": limit}
    result = call(url="BASE/s?p={p?}", pages=pages)

    everything = [row for rows in lists for row in rows]
    is_marked = result.ok and (result.response.more or result.response.caveats)
    if not faults and limit >= len(lists):
        assert result.ok
        assert not is_marked
    if result.ok:
        rows = json.loads(result.response.text)
        assert rows == everything[: len(rows)]
        assert rows == everything or is_marked


@pytest.mark.parametrize(
    ("replies", "told"),
    [
        ([{"items": [1], "errors": ["shard timeout"]}], "shard timeout"),
        ([{"items": [1], "next_page": "?p=2"}], "there is more"),
        ([Reply({"items": [1]}, headers={"Link": '<?p=2>; rel="next"'})], "there is more"),
        ([{"items": [1], "isLast": False}], "there is more"),
        ([{"items": [1], "total_count": 9}], "a total of 9"),
        ([{"items": [1], "next": "?p=2"}, {"items": [1]}], "repeated page 1"),
    ],
)
def test_a_sign_of_missing_records_is_told(call, api, replies, told):
    api.answer(*replies)
    result = call(pages=LINKS)
    assert result.text == "[1]"
    assert told in result.for_model


def test_a_list_that_ends_as_it_should_has_no_caveat(call, api):
    api.answer({"items": [1], "total": 1, "last": True, "more": False, "next": "x", "error": None})
    assert call(pages=LINKS | {"next": "data.more ? data.next : null"}).for_model == "[1]"


def test_a_refusal_beside_an_empty_first_page_fails(call, api):
    api.answer({"status": "OVER_QUERY_LIMIT", "items": []})
    assert "OVER_QUERY_LIMIT" in call(pages=LINKS).error


def test_fields_that_only_look_like_errors_or_links_give_no_caveat(call, api):
    api.answer({"items": [1], "errorCode": "INFO-000", "error_count": 3, "next_page": 2})
    assert call(pages=LINKS | {"next": "data.items.length > 1"}).for_model == "[1]"
