"""The cache, caps, stored bodies and Replay."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from livectx import Workspace, background
from livectx.call import CallOptions
from livectx.errors import UsageError
from tests.browser import ROOT
from tests.servers import Reply


@pytest.fixture
def counter(api):
    api.answer(lambda request: {"n": len(api.seen)})
    return api


def test_the_cache_holds_the_raw_response_for_every_process(ws, counter, cli):
    ws.add(name="a", url=counter.url, cache_seconds=600, price_per_call=1)
    assert ws.call("a").cost == 1
    ws.update("a", process="return data.n + 10")
    hit = cli("call", "a", "--json").json
    assert hit["text"] == "11"
    assert hit["cached"]
    assert hit["requests"] == 0
    assert hit["cost"] == 0
    assert len(counter.seen) == 1
    assert ws.call("a").age > 0


def test_the_cache_key_covers_the_request_and_its_secrets(ws, counter):
    ws.secrets.set("KEY", "fake-key-1")
    keys = {
        "method": "POST",
        "headers": {"X-A": "{h}", "X-K": "${KEY}"},
        "body": '["{b}"]',
        "cache_seconds": 600,
    }
    ws.add(name="a", url=counter.url + "/{u}", **keys)
    same = {"u": "1", "h": "1", "b": "1"}
    assert [
        ws.call("a", same | change).cached for change in ({}, {}, {"u": 2}, {"h": 2}, {"b": 2})
    ] == [0, 1, 0, 0, 0]
    ws.secrets.set("KEY", "fake-key-2")
    assert not ws.call("a", same).cached


def test_the_cache_expires_and_tests_and_checks_pass_it_by(ws, counter, monkeypatch):
    ws.add(name="a", url=counter.url, cache_seconds=600, checks=[{"contains": "n"}])
    assert [ws.call("a").text, ws.test("a").text, ws.check("a")[0].result.text] == [
        '{"n":1}',
        '{"n":2}',
        '{"n":3}',
    ]
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert ws.call("a").text == '{"n":4}'


@pytest.mark.parametrize("failure", [Reply(status=500), {"error": "no"}])
def test_failures_are_not_cached(ws, api, failure):
    api.answer(failure, {"n": 1})
    ws.add(name="a", url=api.url, cache_seconds=600, fail_if="data.error")
    assert [ws.call("a").outcome for _ in range(3)] == ["failed", "ok", "cached"]


def test_identical_calls_at_one_moment_make_one_request(ws, api):
    api.answer(Reply([1], delay=0.3))
    ws.add(name="a", url=api.url, cache_seconds=600)
    results = ws.push(["a"] * 8)
    assert [result.text for result in results] == ["[1]"] * 8
    assert len(api.seen) == 1


def test_a_stopped_call_is_logged_and_does_not_stop_one_that_waited_for_it(ws, api):
    api.answer(Reply(delay=5), [1])
    context = ws.add(name="a", url=api.url, cache_seconds=600)
    first = background.submit(ws.pipeline.call(context, {}, CallOptions()))
    while not api.seen:
        time.sleep(0.01)
    second = background.submit(ws.pipeline.call(context, {}, CallOptions()))
    first.cancel()
    assert second.result().text == "[1]"
    assert [result.outcome for result in ws.log()] == ["ok", "failed"]


def test_a_cap_counts_retries_and_earlier_calls_and_survives_a_rename(ws, api, monkeypatch):
    ws.add(name="a", url=api.url)
    ws.call("a")
    ws.update("a", name="b", max_calls_per_day=3, max_calls_per_month=4)
    api.answer(Reply(status=503, headers={"Retry-After": "0"}))
    assert ws.call("b").requests == 2
    assert "3 calls a day" in ws.test("b").error
    assert ws.log("b")[0].outcome == "refused"
    assert len(api.seen) == 3


def test_days_and_months_start_again(ws, api, monkeypatch):
    ws.add(name="a", url=api.url, max_calls_per_day=2, max_calls_per_month=3)
    january_30 = 1_895_961_600
    outcomes = []
    for day in range(3):
        monkeypatch.setattr(time, "time", lambda day=day: january_30 + day * 86_400)
        outcomes.append([ws.call("a").ok for _ in range(3)])
    assert outcomes == [[True, True, False], [True, False, False], [True, True, False]]


def test_a_cap_is_exact_with_eight_processes_racing(ws, api):
    ws.add(name="a", url=api.url, max_calls_per_day=21)
    code = "from livectx import Workspace; ws = Workspace(); print(flush=True); input()\n"
    code += "for _ in range(6): ws.call('a')"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    racers = [subprocess.Popen([sys.executable, "-c", code], **options) for _ in range(8)]
    for racer in racers:
        racer.stdout.readline()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda racer: racer.communicate(b"\n"), racers))
    outcomes = [result.outcome for result in ws.log(limit=100)]
    assert len(api.seen) == 21
    assert outcomes.count("ok") == 21
    assert outcomes.count("refused") == 27


def test_bodies_are_bounded_but_figures_and_pins_stay(ws, counter):
    ws.settings.update(bodies_per_context=3)
    ws.add(name="a", url=counter.url)
    pinned = ws.call("a").id
    ws.calls.pin("a", pinned)
    ids = [ws.call("a").id for _ in range(6)]
    assert [result.id for result in ws.calls.history("a")] == [*ids[:-4:-1], pinned]
    assert ws.calls.get(ids[0]).as_json()["text"] is None
    assert ws.calls.get(ids[0]).bytes == 7
    ws.calls.purge()
    assert [result.id for result in ws.calls.history("a")] == [pinned]
    assert len(ws.log()) == 7


def test_the_total_size_is_bounded(ws, api):
    ws.settings.update(bodies_megabytes=1)
    api.answer(["x" * 300_000])
    ws.add(name="a", url=api.url, max_tokens=0)
    for _ in range(6):
        ws.call("a")
    assert len(ws.calls.history("a")) == 3
    assert ws.calls.stored_bytes() <= 1000000


@pytest.mark.parametrize("how", ["off", "purged"])
def test_bodies_that_are_off_or_purged_are_not_in_the_file(home, api, how):
    api.answer(["private words " * 2000, "the end"])
    with Workspace() as ws:
        ws.settings.update(store_bodies=how != "off")
        ws.add(name="a", url=api.url)
        ws.call("a")
        if how == "purged":
            ws.calls.purge()
        stored = b"".join(path.read_bytes() for path in home.glob("livectx.db*"))
    assert b"private words" not in stored


def replay(ws, **arguments):
    return background.run(
        ws.pipeline.call(ws.get("a"), arguments, CallOptions("chat", replay=True))
    )


def test_replay_serves_the_same_values_else_the_pin_else_says_so(ws, api):
    api.answer(lambda request: {"city": request.query[0][1]})
    dated = {"t": {"compute": "now.getTime()"}}
    ws.add(name="a", url=api.url + "/?c={city}&t={t}", variables=dated, fail_if="data.error")
    ws.settings.update(bodies_per_context=2)
    seoul = ws.call("a", {"city": "Seoul"})
    api.answer({"error": "quota"})
    failures = [ws.call("a", {"city": "Seoul"}) for _ in range(3)]
    api.stop()

    assert "no recording" in replay(ws, city="서울").error
    with pytest.raises(UsageError):
        ws.calls.pin("a", failures[-1].id)
    exact = replay(ws, city="Seoul")
    assert exact.text == seoul.text
    assert exact.replayed
    assert exact.requests == 0
    assert "not live" in exact.for_model
    ws.calls.pin("a", seoul.id)
    other = replay(ws, city="서울")
    assert other.text == seoul.text
    assert all('made for {"city":"Seoul"' in told for told in (other.for_model, other.notice))


def test_an_attempt_that_makes_no_connection_costs_nothing_and_spares_the_cap(ws, serve):
    dead, live = serve(), serve()
    dead.stop()
    context = ws.add(name="a", url=dead.url, price_per_call=1, max_calls_per_day=1)
    result = ws.call(context)
    assert "refused the connection" in result.error
    assert result.requests == 0
    assert result.cost == 0
    assert ws.calls.requests_sent(context) == (0, 0)
    ws.update("a", url=live.url)
    assert [ws.call("a").outcome for _ in range(2)] == ["ok", "refused"]


@pytest.mark.parametrize(
    "keys", [{}, {"max_tokens": 30}, {"read_as": "text"}, {"process": "return data.a"}]
)
@pytest.mark.parametrize(
    "body", ['{"a": [1.10, "\\uc11c \\/"], "b": "' + "word " * 400 + '"}', '{"a":1}', "{ no json"]
)
def test_the_log_gives_back_the_very_text_and_response(ws, api, keys, body):
    api.answer(Reply(body))
    result = ws.call(ws.add(name="a", url=api.url, **keys))
    logged = ws.calls.get(result.id)
    assert logged.text == result.text
    assert logged.response.text == body
    assert keys or ws.calls.stored_bytes() < len(body) + 1000
