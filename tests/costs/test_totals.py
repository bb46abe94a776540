"""Totals, trends and pages, against SQL and plain Python that share no code with them."""

import csv
import io
import math
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx import Workspace
from livectx.costs.period import Filter, Period
from livectx.definition import from_table
from livectx.engine import Share
from livectx.errors import UsageError
from tests.browser import ROOT
from tests.logs import add_call, insert, record

CONTEXTS = ["a", "b c", "서울,날씨", "(draft)"]
MODES = ["push", "pull"]
CALLERS = ["playground", "chat", "cli", "python", "mcp", "check"]
OUTCOMES = ["ok", "cached", "replayed", "failed", "refused"]
ENVIRONMENTS = ["", "staging"]
CLIENTS = ["", "kiosk"]
# Each with a day on which its clocks change, if they do: in Santiago and Havana, at midnight.
ZONES = {
    "UTC": date(2026, 1, 1),
    "Asia/Kathmandu": date(2026, 3, 1),
    "Australia/Lord_Howe": date(2026, 4, 5),
    "Pacific/Chatham": date(2026, 9, 27),
    "America/New_York": date(2025, 11, 2),
    "America/Santiago": date(2025, 9, 7),
    "America/Havana": date(2025, 11, 2),
}


def add_random(ws, rng, middle, count):
    """Times are out of order, and many are at a quarter hour."""
    for _ in range(count):
        at = middle + rng.randrange(-300, 300) * 900 + rng.choice([0, -1e-6, rng.random() * 900])
        shared = {
            "at": at,
            "mode": rng.choice(MODES),
            "caller": rng.choice(CALLERS),
            "environment": rng.choice(ENVIRONMENTS),
            "client": rng.choice(CLIENTS),
        }
        outcome = rng.choice(OUTCOMES)
        requests = rng.randrange(1, 4) if outcome in ("ok", "failed") else 0
        add_call(
            ws,
            **shared,
            context_id=rng.choice(CONTEXTS),
            outcome=outcome,
            error="No." if outcome in ("failed", "refused") else None,
            requests=requests,
            ms=round(rng.random() * 3000, 2),
            raw_tokens=rng.randrange(9_000_000),
            tokens=0 if outcome in ("failed", "refused") else rng.randrange(20_000),
            cost=round(requests * rng.choice([0, 0.0000007, 12.5]), 12),
        )
        tokens = {
            "input_tokens": rng.randrange(1, 999),
            "output_tokens": rng.randrange(99),
            "cached_tokens": 0,
        }
        flags = {
            "model": "m",
            "estimated": 0,
            "opens_message": 0,
            "cost": rng.choice([None, rng.random() / 99]),
        }
        insert(
            ws, "model_usage", **shared, **tokens, **flags, context_id=rng.choice([*CONTEXTS, ""])
        )


def some(values):
    return st.one_of(
        st.just(()),
        st.just(()),
        st.lists(st.sampled_from(values), max_size=3, unique=True).map(tuple),
    )


@settings(max_examples=40)
@given(
    seed=st.integers(0, 9999),
    zone=st.sampled_from(list(ZONES)),
    start=st.integers(-3, 1),
    days=st.sampled_from([1, 2, 3, 7, 100, 700]),
    wanted=st.tuples(
        some([*CONTEXTS, "never called"]),
        some(MODES),
        some(CALLERS),
        some(OUTCOMES),
        some(ENVIRONMENTS),
        some(CLIENTS),
    ),
)
def test_every_figure_equals_an_independent_sum(seed, zone, start, days, wanted):
    rng, first, tz = random.Random(seed), ZONES[zone] + timedelta(start), ZoneInfo(zone)
    middle = datetime.fromisoformat(f"{ZONES[zone]}T00:00Z").timestamp()
    chosen = Filter(Period(first, first + timedelta(days - 1), tz), *wanted)
    with TemporaryDirectory() as home, Workspace(home) as ws, Workspace(home) as restarted:
        for count in (60, 3, 30):
            add_random(ws, rng, middle, count)
            check(ws, chosen)
        with ws.store.db.write() as connection:
            connection.execute("UPDATE calls SET context_id = 'a' WHERE context_id = '(draft)'")
            connection.execute("DELETE FROM calls WHERE id % 7 = 0")
        check(restarted, chosen)


def check(ws, chosen):
    period, report = chosen.period, ws.costs.report(chosen)
    db = sqlite3.connect(Path(ws.path) / "livectx.db")
    db.create_function(
        "day", 1, lambda at: str(datetime.fromtimestamp(math.floor(at), period.zone).date())
    )
    db.execute("CREATE TEMP VIEW usage AS SELECT *, 'none' AS outcome FROM model_usage")
    lists = zip(
        ("context_id", "mode", "caller", "outcome", "environment", "client"),
        (
            chosen.contexts,
            chosen.modes,
            chosen.callers,
            chosen.outcomes,
            chosen.environments,
            chosen.clients,
        ),
        strict=True,
    )
    tests = "".join(
        f" AND {name} IN ({', '.join(map(repr, values))})" for name, values in lists if values
    )

    def ask(columns, table="calls", tail="", shift=0):
        days = [str(day - timedelta(shift)) for day in (period.first, period.last)]
        return db.execute(
            f"SELECT {columns} FROM {table} WHERE day(at) BETWEEN ? AND ? {tests} {tail}", days
        ).fetchall()

    for totals, shift in ((report.totals, 0), (report.before, period.days)):
        if shift > 7:
            continue  # that period may still be running
        for name, sql in {
            "calls": "count(*)",
            "requests": "total(requests)",
            "failed": "total(outcome = 'failed')",
            "cached": "total(outcome = 'cached')",
            "tokens": "total(tokens)",
            "raw_bytes": "total((error IS NULL) * raw_bytes)",
            "saved_tokens": "total((error IS NULL) * (raw_tokens - tokens))",
            "api_cost": "total(cost)",
        }.items():
            [(expected,)] = ask(sql, shift=shift)
            assert getattr(totals, name) == pytest.approx(expected, abs=1e-9), name
        for name, sql in {
            "model_cost": "total(cost)",
            "unpriced_tokens": "total((cost IS NULL) * (input_tokens + output_tokens))",
        }.items():
            [(expected,)] = ask(sql, "usage", shift=shift)
            assert getattr(totals, name) == pytest.approx(expected, abs=1e-9), name

    table = report.by_context()
    assert table["calls"][table["calls"] > 0].to_dict() == dict(
        ask("context_id, count(*)", tail="GROUP BY 1")
    )
    for context, row in table.iterrows():
        ms = [
            ms for (ms,) in ask("ms", tail=f"AND requests AND context_id = '{context}' ORDER BY ms")
        ]
        expected = [
            ms[math.ceil(len(ms) * share / 100) - 1] if ms else math.nan for share in (50, 95)
        ]
        assert [row["p50_ms"], row["p95_ms"]] == pytest.approx(expected, nan_ok=True)

    leaders = report.leaders(2)
    calls, cost = report.over_time(leaders)
    assert calls.index.is_unique
    assert calls.to_numpy().sum() == report.totals.calls
    assert [calls[report.name(context)].sum() for context in leaders] == [
        table["calls"][c] for c in leaders
    ]
    assert cost.to_numpy().sum() == pytest.approx(report.totals.api_cost + report.totals.model_cost)
    if report.steps.unit == "day":
        daily = Counter(day for (day,) in ask("day(at)"))
        assert calls.sum(axis=1).tolist() == [
            daily[str(period.first + timedelta(n))] for n in range(period.days)
        ]
        slowest = dict(ask("day(at), max(ms)", tail="AND requests GROUP BY 1 HAVING count(*) < 20"))
        for day, ms in slowest.items():
            step = (date.fromisoformat(day) - period.first).days
            assert report.latency_over_time()["p95"].iloc[step] == pytest.approx(ms)

    ids = [number for (number,) in ask("id", tail="ORDER BY at DESC, id DESC")]
    pages = [ws.costs.calls(chosen).page(page, 7) for page in range(1, len(ids) // 7 + 3)]
    assert [result.id for page in pages for result in page] == ids
    exported = csv.DictReader(
        io.StringIO(b"".join(ws.costs.filtered_csv(chosen)).decode("utf-8-sig"))
    )
    assert [int(row["call"]) for row in exported] == sorted(ids, reverse=True)
    db.close()


def test_a_running_period_is_compared_up_to_the_same_time_of_day():
    zone = ZoneInfo("America/New_York")
    today = Period(date(2026, 3, 8), date(2026, 3, 8), zone)
    span = today.span_before(datetime(2026, 3, 8, 10, 30, tzinfo=zone).timestamp())
    assert [f"{datetime.fromtimestamp(at, zone):%d %H:%M}" for at in span] == [
        "07 00:00",
        "07 10:30",
    ]
    assert len(today.steps().labels) == 23


def test_a_period_cannot_end_before_it_starts():
    with pytest.raises(UsageError, match="before it starts"):
        Period(date(2026, 3, 8), date(2026, 3, 7))


def test_an_empty_log_has_an_empty_report(ws):
    report = ws.costs.report()
    assert ws.costs.all_time() is None
    assert report.totals.calls == 0
    assert report.totals.error_rate is None
    assert report.by_context().empty
    assert report.sizes().empty


def test_real_calls_count_at_once_and_keep_their_price(ws, api):
    ws.add(name="Paid", url=api.url, price_per_call=0.002, cache_seconds=60)
    ws.call("Paid"), ws.call("Paid")
    assert ws.costs.report().totals.api_cost == 0.002
    assert ws.costs.report().totals.cached == 1
    ws.update("Paid", price_per_call=1, name="Dearer")
    ws.test("Dearer")
    [row] = ws.costs.report().by_context().to_dict("records")
    assert row["context"] == "Dearer"
    assert row["calls"] == 3
    assert row["requests"] == 2
    assert row["api_cost"] == 1.002


def test_a_running_period_is_compared_to_the_second(ws):
    day_ago = time.time() - 86_400
    add_call(ws, at=day_ago - 0.001)
    add_call(ws, at=day_ago + 30)
    report = ws.costs.report(Filter(Period.latest(1, noon_zone())))
    assert report.before.calls == 1


def noon_zone():
    return timezone(timedelta(hours=12 - datetime.now(UTC).hour))


def test_a_saved_draft_takes_its_calls_along_and_purge_keeps_the_figures(ws, api):
    draft = from_table({"name": "New", "url": api.url, "price_per_call": 0.5})
    ws.test(draft)
    assert ws.costs.report().by_context()["context"].tolist() == ["New (unsaved)"]
    ws.save(draft)
    assert ws.costs.report().by_context()["context"].tolist() == ["New"]
    before = ws.costs.report().totals
    ws.calls.purge()
    assert ws.costs.report().totals == before


def test_a_query_is_delivered_text_and_no_response(ws):
    add_call(ws, raw_tokens=100, tokens=40)
    add_call(ws, mode="query", requests=0, raw_tokens=500, tokens=5)
    report = ws.costs.report()
    assert report.totals.live == 1
    assert report.totals.queries == 1
    assert report.totals.tokens == 45
    assert report.totals.saved_tokens == 55
    assert report.sizes()["tokens"].tolist() == [40]


def test_a_context_pays_for_each_time_that_it_is_sent(ws):
    for _ in range(3):
        record(ws, shares=[Share("a", "push", 600), Share("b", "pull", 100)])
    report = ws.costs.report()
    assert report.totals.model_cost == pytest.approx(0.033)
    assert not report.totals.estimated
    assert report.by_context()["model_cost"].to_dict() == pytest.approx({"a": 0.018, "b": 0.003})
    pulled = ws.costs.report(Filter(Period.latest(2), modes=("pull",))).totals
    assert pulled.model_cost == pytest.approx(0.003)
    assert pulled.estimated


def test_shares_never_exceed_what_was_reported(ws):
    record(ws, sent=100, received=0, shares=[Share("a", "push", 300), Share("b", "push", 100)])
    assert ws.costs.report().by_context()["model_tokens"].to_dict() == {"a": 75, "b": 25}
    assert ws.costs.report().totals.model_cost == pytest.approx(0.001)


def test_an_unknown_price_is_not_zero(ws):
    record(ws, price=None, shares=[Share("a", "push", 10)])
    assert ws.costs.report().by_context()["model_cost"].isna().all()
    assert ws.costs.report().totals.unpriced_tokens == 1100


def test_the_requests_of_one_reply_are_one_message(ws):
    for reply_id in ("first", "first", "retry"):
        record(ws, chat_id="c", turn=1, reply_id=reply_id)
    assert ws.costs.report().totals.messages == 2


def test_no_two_contexts_share_a_name(ws, api):
    for _ in range(3):
        ws.call(ws.add(name="Twin", url=api.url))
        ws.delete("Twin")
    for name in ("Twin", "Other contexts"):
        ws.call(ws.add(name=name, url=api.url))
    report = ws.costs.report()
    calls = report.over_time(report.leaders(6)).calls
    assert calls.columns.is_unique
    assert calls.sum().tolist() == [1, 1, 1, 1, 1, 0, 0]


def test_threads_and_processes_that_race_to_add_up_agree(ws, home):
    for number in range(1, 200):
        add_call(ws, at=number * 1000, context_id=f"c{number}")
    script = "from livectx import Workspace; print(Workspace().costs.report().totals.tokens)"
    others = [
        subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda _: ws.costs.report().totals.tokens, range(8)))
    assert {*totals, *(int(other.communicate()[0]) for other in others)} == {199 * 40}
