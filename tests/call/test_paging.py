import json

import pytest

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
    assert (json.loads(result.text), result.truncated) == (ROWS, False)
    assert result.cost == result.requests == len(api.seen)


def test_stopping_early_is_told_to_model_and_person(call, api):
    api.answer(paged)
    result = call(pages=LINKS | {"max": 2})
    assert result.truncated
    assert "More pages" in json.dumps(json.loads(result.text))
    assert "More pages" in result.notice
    assert not call(pages=LINKS | {"max": 3}).truncated


def test_a_repeated_cursor_ends_it(call, api):
    api.answer({"items": [1], "next": "a"}, {"items": [2], "next": "a"})
    result = call(method="POST", body='{"after": "{c?}"}', pages=LINKS | {"variable": "c"})
    assert (result.text, result.truncated) == ("[1,2]", False)
    assert [request.json for request in api.seen] == [{}, {"after": "a"}]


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
    assert (call(pages=LINKS).text, api.seen[-1].target) == ("[1,2]", "/v2/items?p=2")
