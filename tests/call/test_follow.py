"""`[follow]`: a search and the fetches of its hits, as one call."""

import json
import threading

import pytest

from tests.servers import Reply

FOLLOW = {"items": "data.hits", "url": "/page/{id}", "arguments": "({id: item.id})"}


def site(search, page=lambda name: {"text": f"page {name}"}):
    return lambda request: search if request.path == "/s" else page(request.path.split("/")[-1])


def test_the_first_items_get_their_detail_with_the_same_headers_and_keys(ws, api, call):
    ws.secrets.set("KEY", "fake-key-98765")
    search = '{"9":1,"1":1234567890.123456789,"hits":[{"id":"a/1"},{"id":2},{"id":3}]}'
    api.answer(site(search))
    keys = {"url": "BASE/s?k=${KEY}", "headers": {"X-Team": "blue"}, "price_per_call": 1}
    result = call(follow=FOLLOW | {"max": 2}, **keys)
    assert result.text == (
        '{"9":1,"1":1234567890.123456789,"hits":[{"id":"a/1","detail":{"text":"page a%2F1"}},'
        '{"id":2,"detail":{"text":"page 2"}},{"id":3}]}'
    )
    assert "first 2 of 3" in result.for_model
    assert result.cost == 3
    assert {request.headers["X-Team"] for request in api.seen} == {"blue"}
    assert {request.query[0] for request in api.seen} == {("k", "fake-key-98765")}


def test_the_requests_run_together(api, call):
    together = threading.Barrier(5, timeout=30)
    api.answer(site({"hits": [{"id": n} for n in range(5)]}, lambda _: [together.wait()]))
    hits = json.loads(call(follow=FOLLOW | {"max": 5}, timeout_seconds=60).text)["hits"]
    assert sorted(hit["detail"][0] for hit in hits) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("search", "follow", "text"),
    [
        ({"hits": []}, {}, '{"hits":[]}'),
        ({"hits": {"id": 1}}, {}, '{"hits":{"id":1,"detail":{"text":"page 1"}}}'),
        (
            [7],
            {"items": "data", "arguments": "({id: item})"},
            '[{"item":7,"detail":{"text":"page 7"}}]',
        ),
        (
            {"hits": [{"id": 1}, {"id": 2, "detail": "own"}]},
            {"items": "data.hits.filter((hit) => hit.id > 1)", "arguments": ""},
            '{"hits":[{"id":1},{"id":2,"detail":{"text":"page 2"},"_detail":"own"}]}',
        ),
        (
            {"hits": [{"href": "/page/5"}]},
            {"url": "{href}", "arguments": ""},
            '{"hits":[{"href":"/page/5","detail":{"text":"page 5"}}]}',
        ),
    ],
)
def test_each_shape_of_items(api, call, search, follow, text):
    api.answer(site(search))
    assert call(follow=FOLLOW | follow).text == text


def test_an_error_in_place_of_the_search_is_quoted(api, call):
    api.answer({"error": "rate limit"})
    assert "rate limit" in call(follow=FOLLOW).error


def test_a_failed_detail_says_so_and_is_not_cached(api, call):
    pages = {"1": Reply("gone", status=404), "2": Reply("<html><h1>Two</h1>", type="text/html")}
    api.answer(site({"hits": [{"id": 1}, {"id": 2}, {}]}, pages.get))
    results = [call(follow=FOLLOW, cache_seconds=60) for _ in range(2)]
    first, second, third = (hit["detail"] for hit in json.loads(results[0].text)["hits"])
    assert "404" in first["error"]
    assert second.strip() == "# Two"
    assert "no value for id" in third["error"]
    assert "2 of 3 items is missing" in results[0].for_model
    assert results[1].outcome == "ok"


def test_a_link_to_another_origin_is_not_followed(api, serve, call):
    other = serve()
    api.answer({"hits": [{"href": other.url}]})
    assert "own origin" in call(follow={"items": "data.hits", "url": "{href}"}).text
    assert not other.seen


def test_follow_ups_count_toward_the_cap_the_timeout_and_the_size_limit(api, call):
    search = {"hits": [{"id": n} for n in range(3)]}
    api.answer(site(search))
    assert call(follow=FOLLOW, max_calls_per_day=3).text.count("is used up") == 1
    assert len(api.seen) == 3
    api.answer(site(search, lambda _: Reply(delay=20)))
    assert "Timed out" in call(follow=FOLLOW, timeout_seconds=2).error
    api.answer(site(search, lambda _: Reply(b" " * 12_000_000, type="text/plain")))
    assert (
        "over the limit"
        in call(
            follow=FOLLOW,
            process="return data.hits.map((hit) => hit.detail.error)",
            timeout_seconds=90,
        ).text
    )


def test_it_follows_the_items_of_all_pages(api, call):
    api.answer({"hits": [{"id": 1}], "next": "/s?p=2"}, {"hits": [{"id": 2}]}, site(None))
    pages = {"items": "data.hits", "next": "data.next"}
    result = call(pages=pages, follow=FOLLOW | {"items": "data"})
    assert [hit["detail"]["text"] for hit in json.loads(result.text)] == ["page 1", "page 2"]


@pytest.mark.parametrize(("hit", "url"), [({"pageid": 1}, "/page/{id}"), ({"link": ""}, "{link}")])
def test_an_item_without_its_own_address_gets_no_other_detail(api, call, hit, url):
    api.answer(site({"hits": [hit]}))
    result = call({"id": "9"}, url="BASE/s?id={id}", follow={"items": "data.hits", "url": url})
    assert "gave no value" in result.text
    assert len(api.seen) == 1


def test_a_feed_may_lead_to_web_pages(api, call):
    api.answer("<feed><hit><id>1</id></hit></feed>", "<html><body><p>Story</p></body></html>")
    result = call(read_as="xml", follow=FOLLOW | {"items": "data.feed.hit"})
    assert result.text == '{"feed":{"hit":{"id":"1","detail":"Story"}}}'


def test_an_error_in_place_of_the_items_fails(api, call):
    api.answer({"hits": None, "error": "quota"})
    assert "quota" in call(follow=FOLLOW).error
