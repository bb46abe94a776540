"""Processing functions, computed variables and fail_if."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from livectx.definition import from_table, presets
from tests.servers import Reply


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("return null", "null"),
        ("return ''", ""),
        ("return ' {\"a\": 1} '", ' {"a": 1} '),
        ("return [new Set([1]), new Map([['a', 2]])] // a comment", '[[1],{"a":2}]'),
        ("const data2 = data; { const data = 1; return data2.n + data }", "5"),
        ("return JSON.stringify({id: data.id})", '{"id":-9007199254740993}'),
        ("return JSON.parse('[18446744073709551615]')", "[18446744073709551615]"),
        ("return '😀'.slice(0, 1) + '\\0서울'", "\ufffd\0서울"),
        ("return `${response.status} ${response.headers['x-total']}`", "200 7"),
        (
            "return new Date(0).toLocaleString('ko-KR', {timeZone: 'Asia/Seoul', hour: 'numeric'})",
            "오전 9시",
        ),
        (
            "return [typeof require, typeof fetch, typeof process, typeof Deno].join()",
            ",".join(["undefined"] * 4),
        ),
    ],
)
def test_results(call, api, code, text):
    api.answer(Reply('{"n": 4, "id": -9007199254740993}', headers={"X-Total": "7"}))
    result = call(process=code)
    assert result.error is None
    assert result.text == text


@pytest.mark.parametrize(
    ("code", "parts"),
    [
        ("const a = 1;\nconst = 2;\nreturn a", ["line 2", "SyntaxError"]),
        ("if (data) {\nreturn 1", ["line 2", "SyntaxError"]),
        ("const f = (x) =>\n  x.a.b;\nreturn f({})", ["line 2", "'b'"]),
        ("\n\nreturn JSON.parse('{')", ["line 3"]),
        ("throw 'no luck'", ["no luck"]),
        ("return data.id + 1", ["Number(x)"]),
        ("return data.missing", ["undefined", "return"]),
        ("return (async () => 1)()", ["Promise"]),
        ("const a = {}; a.a = a; return a", ["circular"]),
        ("return 'x'.repeat(4e7)", ["32 MB"]),
    ],
)
def test_errors_say_what_and_where(call, api, code, parts):
    api.answer('{"id": 9007199254740993}')
    error = call(process=code).error
    assert [part for part in parts if part not in error] == [], error


def test_console_is_captured_and_bounded_on_failure_too(call):
    result = call(
        process="console.log('n', {a: 1}); for (let i = 0; i < 1e4; i++) console.warn(i); throw 1"
    )
    assert result.console[0] == 'n {"a":1}'
    assert len(result.console) == 201


def test_nothing_is_kept_between_calls(call):
    code = "Object.prototype.seen = (({}).seen ?? 0) + 1;"
    code += "globalThis.n = (globalThis.n ?? 0) + 1; return [n, {}.seen]"
    assert [call(process=code).text for _ in range(2)] == ["[1,1]"] * 2


def test_runaways_harm_neither_their_neighbours_nor_the_next_call(call):
    runaways = {
        "while (true) {}": "5 seconds",
        "return /(a+)+$/.test('a'.repeat(60) + '!')": "5 seconds",
        "const all = []; while (true) all.push(new Uint8Array(5e7).fill(1))": "512 MB",
        "const f = () => f() + 1; return f()": "call stack",
    }
    with ThreadPoolExecutor(len(runaways)) as pool:
        running = [pool.submit(call, process=code) for code in runaways]
        while not all(future.done() for future in running):
            assert call(process="return 6 * 7").text == "42"
    for future, cause in zip(running, runaways.values(), strict=True):
        assert cause in future.result().error
    assert call(process="return 6 * 7").text == "42"


def test_reprocessing_sends_and_logs_nothing(ws, api):
    api.answer({"n": 4})
    keys = {"name": "a", "url": api.url}
    failed = ws.test(from_table(keys | {"process": "return data.x.y"}))
    mended = ws.reprocess(from_table(keys | {"process": "return data.n"}), failed)
    assert not failed.ok
    assert mended.text == "4"
    assert len(api.seen) == 1
    assert len(ws.log()) == 1


@pytest.mark.parametrize(
    ("date_format", "pattern"),
    [("YYYYMMDD", "%Y%m%d"), ("MM/DD/YYYY", "%m/%d/%Y"), ("DD.MM.YYYY", "%d.%m.%Y")],
)
@pytest.mark.parametrize(("zone", "days"), [("Asia/Seoul", 0), ("Pacific/Honolulu", 200)])
def test_date_presets(call, api, date_format, pattern, zone, days):
    def expected():
        return (datetime.now(ZoneInfo(zone)) - timedelta(days=days)).strftime(pattern)

    before = expected()
    assert call(
        url="BASE/s?d={d}",
        variables={"d": {"compute": presets.date_expression(date_format, zone, days)}},
    ).ok
    assert api.seen[0].query[0][1] in (before, expected())


def test_compute_sees_the_message_and_earlier_variables_and_is_hidden(call, api):
    keys = {
        "url": "BASE/s?n={n}&q={q}",
        "variables": {"q": {"compute": "message;"}, "n": {"compute": "placeholders.q.length"}},
    }
    assert call(message="a & b", **keys).ok
    assert api.seen[0].query == [("n", "5"), ("q", "a & b")]
    assert "Unknown variable" in call({"q": "mine"}, **keys).error


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("data.error", "key not registered"),
        ("data.error", None),
        ("data.list", "fail_if is true"),
        ("data.a.b", "fail_if"),
    ],
)
def test_fail_if(call, api, expression, error):
    api.answer({"error": "key not registered" if error else "", "list": []})
    result = call(fail_if=expression)
    assert result.ok if error is None else error in result.error
