import tomllib
from pathlib import Path

import pytest

from tests.servers import Reply

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_picked_function_gives_the_data_as_sent(api, call, case):
    api.answer(Reply(case["response"], type="text/plain"))
    result = call(process=case["process"], read_as=case["read_as"])
    assert result.text == case["result"]


@pytest.mark.parametrize("body", ['{"error":"rate limit"}', "<html><p>rate limit</p></html>"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_picked_function_fails_on_an_error(api, call, case, body):
    api.answer(Reply(body, type="text/plain"))
    result = call(process=case["process"], read_as=case["read_as"])
    assert not result.ok


def test_the_file_is_left_as_it_is(ws, api, home):
    case = CASES["years"]
    api.answer(Reply(case["response"]))
    ws.contexts()
    path = home / "contexts" / "years.toml"
    text = f"name = 'Years'\nurl = '{api.url}'\nprocess = '''\n{case['process']}\n'''\n"
    written = text.replace("\n", "\r\n").encode()
    path.write_bytes(written)
    assert "2 of 5" in ws.call("Years").for_model
    assert path.read_bytes() == written


def test_an_edited_function_runs_as_javascript(api, call):
    api.answer({"a": 1, "b": 2})
    edited = CASES["digits"]["process"].replace("data.a", "data.a * 10")
    assert call(process=edited).text == '{"a":10,"b":2}'
