import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from livectx.definition import presets
from livectx.drafts import Form
from livectx.drafts.paging import start_paging, stop_paging

ROWS = [{"n": number} for number in range(5)]


def two_to_a_page(request):
    asked = dict(parse_qsl(urlsplit(request.target).query))
    if request.method == "POST":
        asked = request.json
    start = int(asked.get("skip") or asked.get("cursor") or int(asked.get("pageNo", 0)) * 2)
    following = str(start + 2) if start + 2 < len(ROWS) else None
    return {
        "tags": list("abcdef"),
        "body": {"results": ROWS[start : start + 2]},
        "meta": {"nextCursor": following, "next_url": following and f"?skip={following}"},
    }


@pytest.mark.parametrize(
    ("kind", "query", "body"),
    [
        ("Page number", "?pageNo=0&q=a", ""),
        ("Page number", "", '{"pageNo": 0}'),
        ("Offset", "?skip=0", ""),
        ("Cursor", "", ""),
        ("Next link", "", ""),
    ],
)
def test_a_preset_fits_itself_to_the_request_and_response(ws, api, run_test, kind, query, body):
    api.answer(two_to_a_page)
    draft = ws.drafts.new()
    draft.set("url", f"{api.url}/{query}")
    draft.set("method", "POST" if body else "GET")
    draft.set("body", body)
    run_test(draft)
    with draft.editing() as form:
        start_paging(form, kind, draft.single_page())
    assert json.loads(run_test(draft).text) == ROWS


def test_next_follows_items():
    form = Form({"url": "http://a.example/"})
    start_paging(form, "Offset")
    form.set("pages.items", "")
    form.set("pages.items", "data.results")
    assert form.get("pages") == presets.paging("Offset", "data.results")


@pytest.mark.parametrize(
    "rest", ["", "?page=1", "?q={q?:'why?'}&page=0&x=1", "?page={n}", "/{page}?a=1#top"]
)
def test_presets_leave_nothing_behind(rest):
    form = Form()
    form.set("url", f"http://a.example/s{rest}")
    before = form.context()
    for kind in (*presets.PAGING, "Page number"):
        start_paging(form, kind)
        assert form.get("url").count("page=") <= 1
    stop_paging(form)
    assert form.context() == before
