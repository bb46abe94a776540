"""What the log keeps, for how long, and who may read it."""

import os
import time

import pytest

from livectx import background
from livectx.call import CallOptions
from livectx.definition import from_table
from tests.servers import Reply


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.glob("livectx.db*"))


@pytest.mark.parametrize("how", ["off", "purged"])
def test_values_errors_and_the_cache_leave_nothing_in_the_file(ws, home, api, how):
    api.answer(["marker of data"], Reply("marker of an error", status=500))
    ws.settings.update(store_bodies=how != "off")
    variables = {"asked": {"compute": "message"}}
    ws.add(name="a", url=api.url + "/?q={q}&m={asked}", variables=variables, cache_seconds=60)
    results = [ws.call("a", {"q": f"marker{n}"}, message="marker asked") for n in (1, 1, 2)]
    assert [result.outcome for result in results] == ["ok", "cached", "failed"]
    assert "marker of an error" in results[-1].error
    if how == "purged":
        ws.calls.purge()
    assert b"marker" not in on_disk(home)
    assert [result.ok for result in ws.log()] == [False, True, True]
    assert ws.calls.stored_bytes() == 0


def test_values_count_toward_the_size_limit_and_the_oldest_go_first(ws, api):
    ws.settings.update(bodies_megabytes=1, bodies_per_context=2)
    ws.add(name="a", method="POST", url=api.url, body='{"text": "{text}"}')
    for _ in range(30):
        ws.call("a", {"text": "x" * 100_000})
    kept = [bool(result.variables) for result in ws.log(limit=30)]
    assert kept == [True] * 4 + [False] * 26
    assert 400_000 < ws.calls.stored_bytes() <= 1_000_000


def test_an_expired_cache_entry_is_removed_by_any_call(ws, api, monkeypatch):
    ws.call(ws.add(name="a", url=api.url, cache_seconds=5))
    later = time.time() + 6
    monkeypatch.setattr(time, "time", lambda: later)
    ws.call("Exchange rates")
    with ws.store.db.read() as connection:
        assert not connection.execute("SELECT * FROM cache").fetchall()


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_its_owner_can_read_the_database(ws, home):
    ws.call("Exchange rates")
    assert {path.stat().st_mode & 0o777 for path in home.glob("livectx.db*")} == {0o600}


def test_a_call_while_the_clock_is_in_another_month_does_not_reset_the_cap(ws, api, monkeypatch):
    ws.add(name="a", url=api.url, max_calls_per_month=2)
    june = 1_907_000_000
    outcomes = []
    for now in (june, june, june + 40 * 86_400, june):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        outcomes.append(ws.call("a").outcome)
    assert outcomes == ["ok", "ok", "ok", "refused"]


def test_a_drafts_calls_are_its_own_and_stay_with_it(ws, api):
    for _ in range(3):
        ws.test(from_table({"name": "Another", "url": api.url}))
    draft = from_table({"name": "New", "url": api.url, "max_calls_per_day": 3})
    assert [ws.test(draft).outcome for _ in range(2)] == ["ok", "ok"]
    ws.save(draft)
    assert len(ws.calls.history("New")) == 2
    assert [ws.call("New").outcome for _ in range(2)] == ["ok", "refused"]


def test_each_set_of_values_has_a_pin_and_replay_evicts_nothing(ws, api):
    api.answer(lambda request: dict(request.query))
    ws.settings.update(bodies_per_context=2)
    context = ws.add(name="a", url=api.url + "/?city={city}")
    calls = [ws.call("a", {"city": city}) for city in ("Seoul", "Seoul")]
    ws.calls.pin("a", calls[0].id)
    ws.calls.pin("a", calls[1].id)
    paris = ws.call("a", {"city": "Paris"})
    ws.calls.pin("a", paris.id)
    assert ws.calls.pins("a") == [calls[1].id, paris.id]
    ws.call("a", {"city": "Busan"})
    for city in ("Seoul", "Paris", "Seoul", "Paris", "Busan"):
        replay = ws.pipeline.call(context, {"city": city}, CallOptions("chat", replay=True))
        assert city in background.run(replay).text


def test_the_model_is_told_that_data_is_cached_and_how_old(ws, api, monkeypatch):
    api.answer([1])
    ws.add(name="a", url=api.url, cache_seconds=3600)
    assert ws.call("a").for_model == "[1]"
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert ws.call("a").for_model == "This data is from the cache, and is 10 min old.\n[1]"
