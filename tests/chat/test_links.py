"""Only an address that stands whole in a source's data can be clicked."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.chat import markup
from tests.chatting import conversation, say
from tests.model_server import calls, says

KNOWN = "https://wiki.example.com/a?b=1&c=2"


def hrefs(page):
    return [html.unescape(address) for address in re.findall('<a href="([^"]*)"', page)]


@pytest.mark.parametrize(
    ("answer", "clickable"),
    [
        (f"[The page]({KNOWN})", [KNOWN]),
        (f"<{KNOWN}>", [KNOWN]),
        (f"See {KNOWN}.", [KNOWN]),
        (f"({KNOWN})", [KNOWN]),
        (f"{KNOWN}에서 보세요", [KNOWN]),
        ("[문서](https://wiki.example.com/휴가_(규정))", ["https://wiki.example.com/휴가_(규정)"]),
        (f"{KNOWN}&salary=9", []),
        (f"[The page]({KNOWN}9)", []),
        ("https://wiki.example.com/a", []),
        (f"[{KNOWN}](https://other.example.com)", []),
        ("[File](ftp://files.example.com/a)", []),
        (f"![]({KNOWN})", []),
    ],
)
def test_an_answers_links(ws, api, model, answer, clickable):
    others = '"ftp://files.example.com/a", "Read https://wiki.example.com/휴가_(규정)."'
    escaped = KNOWN.replace("/", r"\/")
    api.answer(f'["{escaped}", {others}]')
    ws.add(name="Wiki", url=api.url)
    model.play(says(answer))
    chat = conversation(ws, "Wiki")
    say(ws, chat, "Where?")
    assert hrefs(ws.chat.export(chat, ".html")) == clickable


def test_an_address_that_the_api_only_repeats_stays_text(ws, api, model):
    api.answer(lambda request: {"query": request.query[0][1]})
    ws.add(name="Search", mode="pull", url=api.url + "?q={q}")
    model.play(calls((None, {"q": KNOWN})), says(KNOWN))
    chat = conversation(ws, "Search")
    assert KNOWN in say(ws, chat, "Go").calls[0].result.text
    assert hrefs(ws.chat.export(chat, ".html")) == []


@given(st.lists(st.sampled_from([*"<>![]()`*\\\n\"' .x가", KNOWN, "https://other.example.com"])))
def test_no_answer_links_anywhere_else(pieces):
    page = markup.answer("".join(pieces), frozenset([KNOWN]))
    assert set(hrefs(page)) <= {KNOWN}
    assert page.count("<a ") == page.count("</a>")
