"""From a response's bytes to `data`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livectx.definition import from_table
from livectx.drafts.reading import suggested_format
from tests.call.reading import read
from tests.conftest import needs_recordings
from tests.recorded import RESPONSES
from tests.servers import Reply

ANY_TEXT = st.text(st.characters(codec=None), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | ANY_TEXT,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(ANY_TEXT | st.just("__proto__"), inner, max_size=4)
    ),
    max_leaves=12,
)


@pytest.mark.parametrize("process", ["return JSON.stringify(data)", "return data"])
@given(value=JSON, indent=st.sampled_from([None, 2]))
def test_any_json_keeps_its_value(call, api, process, value, indent):
    sent = json.dumps([value], indent=indent)
    api.answer(sent)
    assert json.loads(call(process=process).text) == json.loads(sent)


def test_the_default_function_keeps_order_and_every_digit(call, api):
    api.answer(
        '{ "b": 1.10, "2": 1e400, "1": [-0.0, 12345678901234567890.5, 1E5],'
        ' "u": "a\\/\\u00e9\\ud83d" }'
    )
    assert (
        call().text == '{"b":1.10,"2":1e400,"1":[-0.0,12345678901234567890.5,1E5],"u":"a/é\\ud83d"}'
    )


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text/plain; charset=ks_c_5601-1987", "똠방각하".encode("cp949"), "똠방각하"),
        ("text/plain", "서울".encode("utf-16"), "서울"),
        ("text/plain; charset=nonsense", "서울".encode(), "서울"),
        (
            "text/html",
            '<meta charset="shift_jis">東京'.encode("shift_jis"),
            '<meta charset="shift_jis">東京',
        ),
        (
            "text/html",
            '{"a":"<meta charset=euc-kr>서울"}'.encode(),
            '{"a":"<meta charset=euc-kr>서울"}',
        ),
        (None, b"[INFO] started", "[INFO] started"),
        ("application/octet-stream", b'{"a": 1}', '{"a":1}'),
        ("application/json", b"{broken", "{broken"),
        ("application/problem+json", b" 4 ", "4"),
    ],
)
def test_text(call, api, kind, body, text):
    api.answer(Reply(body, type=kind))
    assert call().text == text


def test_a_stray_byte_spoils_only_itself_and_is_reported(call, api):
    api.answer(Reply("서울".encode() + b"\xff", type="text/plain"))
    result = call()
    assert result.text == "서울\ufffd"
    assert "charset" in result.response.caveats[0]


@pytest.mark.parametrize(
    ("kind", "body"), [("application/pdf", b"%PDF-1.7"), ("text/plain", b"PK\x03\x04\x00\x00")]
)
def test_binary_fails_with_type_and_size(call, api, kind, body):
    api.answer(Reply(body, type=kind))
    assert f"{kind}, {len(body)} bytes" in call().error


def test_an_empty_success_says_so_even_with_a_function(call, api):
    api.answer(Reply("", 200))
    assert "no content" in call(process="return data.items.length").text


@pytest.mark.parametrize(("depth", "ok"), [(200, True), (201, False), (100_000, False)])
@pytest.mark.parametrize(
    ("opening", "closing", "read_as"), [("[", "]", "auto"), ("<a>", "</a>", "xml")]
)
def test_nesting_limit(call, api, depth, ok, opening, closing, read_as):
    api.answer(opening * depth + closing * depth)
    result = call(read_as=read_as)
    assert result.ok == ok
    assert ok or "200 levels" in result.error


def test_brackets_in_strings_are_no_nesting(call, api):
    api.answer(json.dumps(['\\"' + "[" * 500, "\\", "{" * 500]))
    assert call().ok


def test_xml_values_stay_as_written(call, api):
    body = (
        '\n<?xml version="1.0"?><r><i id="007">1.10</i><i><![CDATA[a&nbsp;<b>]]></i>'
        "<t>x&nbsp;&y=1 &amp;</t><e/></r>"
    )
    assert read(call, api, body, "xml") == {
        "r": {"i": [{"@id": "007", "#text": "1.10"}, "a&nbsp;<b>"], "t": "x\xa0&y=1 &", "e": None}
    }


def test_xml_entities_reach_neither_file_nor_network(call, api, serve, tmp_path):
    other, file = serve(), tmp_path / "private.txt"
    file.write_text("private words")
    for source in (f'SYSTEM "{file.as_uri()}"', f'SYSTEM "{other.url}/e"', '"' + "a" * 50 + '"'):
        assert "entities" in read(
            call, api, f"<!DOCTYPE r [<!ENTITY e {source}>]><r>&e;</r>", "xml"
        )
    assert read(call, api, f'<!DOCTYPE r SYSTEM "{other.url}/r.dtd"><r>a</r>', "xml") == {"r": "a"}
    assert not other.seen


def test_broken_xml_gives_the_line(call, api):
    assert "line 2" in read(call, api, "<a>\n<b></a>", "xml")


@pytest.mark.parametrize("kind", ["application/x-ndjson", "application/jsonl"])
@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('{"a": 1.10}\n', '[{"a":1.10}]'),
        ('{\n"a": 1\n}', '[{"a":1}]'),
        ('{"a":"x\u2028y"}\r\n\r\n[2]\r\n3', '[{"a":"x\u2028y"},[2],3]'),
        ('{"a":1}\n{"a":2}\n{"a', '[{"a":1},{"a":2}]'),
    ],
)
def test_declared_json_lines_are_a_list(call, api, kind, body, text):
    api.answer(Reply(body, type=kind))
    assert call().text == text


def test_a_message_in_place_of_json_lines_fails(call, api):
    api.answer(Reply("Slow down", type="application/x-ndjson"))
    assert "Slow down" in call().error


@pytest.mark.parametrize("body", ['{"a":[1,2', '[{"a":1},', "[1, 2,", "{"])
def test_cut_off_json_fails(call, api, body):
    api.answer(Reply(body, type="text/plain"))
    assert "cut off" in call().error


def test_a_declared_charset_wins_over_the_definitions(call, api):
    api.answer(Reply("서울", type="text/plain; charset=utf-8"))
    assert call(charset="euc-kr").text == "서울"


def test_stray_control_characters_cost_nothing_else(call, api):
    assert read(call, api, "<r>a\x01b&#11;c&#x1F;d&#10;e</r>", "xml") == {"r": "a b c d\ne"}
    assert read(call, api, '{"a":"x\x02\ty"}', "auto") == {"a": "x\x02\ty"}


@pytest.mark.parametrize(
    "code",
    [
        "return {a: data?.a}",
        "const {a} = data; return {a}",
        "return Object.keys(data)",
        'return {a: data["a b"]}',
        "return {a: data[0].a}",
    ],
)
def test_a_function_for_json_fails_on_text(call, api, code):
    api.answer("<html><p>Please sign in")
    assert "says: Please sign in" in call(process=code).error


@pytest.mark.parametrize(
    ("body", "ok"),
    [
        ({"ok": False, "error": "ratelimited"}, False),
        ({"errors": [{"message": "ratelimited"}], "alerts": None}, False),
        ({"alerts": [], "error": "one station is down"}, True),
        ({"count": 0, "error": None}, True),
    ],
)
def test_a_function_does_not_turn_an_error_into_an_empty_result(call, api, body, ok):
    api.answer(body)
    result = call(process="return {alerts: data.alerts ?? []}")
    assert result.ok == ok
    assert ok or "ratelimited" in result.error


@pytest.mark.parametrize(
    "code",
    [
        "return data.slice(0, data.length - 1) + ' from data.gov'",
        "return typeof data === 'string' ? data : data.a",
        "return data.error ?? data.trim()",
        "return JSON.parse(data.slice(4)).data.a",
    ],
)
def test_a_function_for_text_is_let_through(call, api, code):
    api.answer('for;{"data":{"a":1}}')
    assert call(process=code).ok


def test_html_becomes_markdown(call, api):
    api.answer(
        Reply(
            '<html><script>x()</script><h1>Hi</h1><p>Code 007, <a href="/a">more</a></p>',
            type="text/html",
        )
    )
    assert call(read_as="html").text == "# Hi\n\nCode 007, [more](/a)"


@pytest.mark.parametrize(
    ("kind", "body", "suited"),
    [
        ("text/html", "<?xml version='1.0'?><rss/>", "xml"),
        ("text/html", "<!DOCTYPE html><p>a", "html"),
        ("text/plain", "a,b\n1,2\n3,4\n", "csv"),
        ("text/plain", "Hello, you.\nGoodbye.\nReally.", None),
        ("text/csv", '{"a":1}', None),
    ],
)
def test_a_format_is_suggested(ws, api, kind, body, suited):
    api.answer(Reply(body, type=kind))
    draft = from_table({"name": "a", "url": api.url})
    assert suggested_format(draft, ws.test(draft)) == suited


@needs_recordings
def test_real_feeds_and_csv(call, api):
    def real(name, read_as):
        return read(call, api, (RESPONSES / name).read_bytes(), read_as)

    assert real("jornal_noticias_latin1.rss", "xml")["rss"]["channel"]["title"].startswith(
        "Jornal de Notícias"
    )
    assert len(real("heise.atom", "xml")["feed"]["entry"]) > 10
    days = real("seattle_weather.csv", "csv")
    assert len(days) == 1461
    assert days[0]["precipitation"] == "0.0"


def test_html_keeps_what_is_in_forms_and_headers(call, api):
    api.answer("<body><form><header><h1>Rates</h1></header><p>10<sup>3</sup> m</p></form></body>")
    assert call(read_as="html").text == "# Rates\n\n10^3^ m"


def test_xml_text_around_elements_reads_in_order(call, api):
    body = '<r><a/><t id="1">On <i>E. <b>coli</b></i> and CO<sub>2</sub></t> <t>Plain</t></r>'
    first, second = read(call, api, body, "xml")["r"]["t"]
    assert first["#text"] == "On E. coli and CO2"
    assert first["i"]["#text"] == "E. coli"
    assert first["sub"] == "2"
    assert second == "Plain"


@pytest.mark.parametrize("pages", [None, {"items": "data", "next": "null"}])
@pytest.mark.parametrize(
    ("fail_if", "ok"),
    [
        ("response.status === 202", False),
        ("data.response.code !== '00'", True),
        ("data.a.b || !response", True),
    ],
)
def test_an_empty_body_fails_only_by_its_status_or_headers(call, api, pages, fail_if, ok):
    api.answer(Reply("", 202))
    assert call(fail_if=fail_if, **{"pages": pages} if pages else {}).ok == ok


def test_fail_if_sees_a_page_that_reads_as_nothing(call, api):
    api.answer("<html><script>signIn()</script></html>")
    assert (
        call(read_as="html", fail_if="!data && 'blank page'").error
        == "The API reported an error: blank page"
    )
