import threading
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from livectx import Workspace
from livectx.errors import ConflictError, UsageError
from livectx.evals import changes, differences
from tests.chatting import until
from tests.model_server import Failure, calls, echoes, says
from tests.servers import Reply

COUNT = {"calls": ["Stock"], "contains": ["45"]}


def reads_stock(body):
    """Calls for lamps, and then repeats what it got."""
    if body["messages"][-1]["role"] == "tool" or not body.get("tools"):
        return echoes(body)
    return calls(("stock", {"item": "lamp"}))(body)


@pytest.fixture(autouse=True)
def reader(model, stock):
    model.play(reads_stock)


def variant(name="other", **keys):
    return {"name": name, "contexts": {"Stock": keys}}


def priced(ws):
    """Each request then costs a cent."""
    return [replace(ws.models.current, input_price=100, output_price=0)]


# Recordings


def test_one_recording_serves_every_variant_model_and_later_run(ws, api, model, suite_of):
    suite = suite_of(COUNT, COUNT, variants=[variant(picks=["count"], notes="Stock levels.")])
    models = [ws.models.current, replace(ws.models.current, name="second")]
    first = ws.evaluate(suite, models=models, repeat=2)
    asked = list(model.requests)
    ws.calls.purge()
    with Workspace(ws.path) as later:
        second = later.evaluate(suite, models=models, repeat=2)
    assert len(api.seen) == 1
    assert [score.passed for score in first.scores + second.scores] == [4] * 8
    assert model.requests[len(asked) :] == asked
    assert first.recorded_since is None
    assert second.recorded_since == first.today


def test_live_fetches_once_more_past_the_cache(ws, api, suite_of):
    ws.update("Stock", cache_seconds=600)
    suite = suite_of(COUNT, COUNT)
    ws.evaluate(suite)
    api.answer(Reply({"count": 46}))
    assert ws.evaluate(suite, live=True).score().passed == 0
    assert ws.evaluate(suite).score().passed == 0
    assert len(api.seen) == 2


@pytest.mark.parametrize(
    "keys",
    [
        {"headers": {"Accept-Language": "ko"}},
        {"method": "POST"},
        {"redact": ["email"]},
        {"charset": "latin-1"},
    ],
)
def test_a_variant_that_changes_the_request_gets_its_own_recording(ws, api, suite_of, keys):
    ws.evaluate(suite_of(COUNT, variants=[variant(**keys)]))
    assert len(api.seen) == 2


def test_another_key_gets_its_own_recording(ws, api, suite_of):
    ws.update("Stock", headers={"X-Key": "${KEY}"})
    for key in ("first-account", "second-account"):
        ws.secrets.set("KEY", key)
        ws.evaluate(suite_of(COUNT))
    assert len(api.seen) == 2


def test_another_environment_gets_its_own_recording_and_history(ws, api, suite_of):
    (ws.path / "connections").mkdir(exist_ok=True)
    text = f'name = "Shop"\nurl = "{api.url}"\n[environments.staging]\ntimeout_seconds = 5\n'
    (ws.path / "connections" / "shop.toml").write_text(text)
    ws.update("Stock", connection="Shop", url="/stock?item={item}")
    ws.evaluate(suite_of(COUNT))
    staging = ws.in_environment("staging")
    report = staging.evaluate(suite_of(COUNT))
    assert report.score().passed == 1
    assert len(api.seen) == 2
    assert staging.evals.previous(report) is None


def test_a_request_that_holds_the_time_is_still_reused(ws, api, suite_of):
    url = api.url + "/stock?item={item}&at={at}"
    ws.update("Stock", url=url, variables={"at": {"compute": "String(now.getTime())"}})
    assert ws.evaluate(suite_of(COUNT, COUNT)).score().passed == 2
    assert len(api.seen) == 1


@pytest.mark.parametrize(
    ("reply", "is_recorded"),
    [
        (Reply(status=404), True),
        (Reply(status=401), False),
        (Reply(status=500), False),
        (Reply({"error": "busy"}), False),
    ],
)
def test_a_passing_failure_is_not_recorded(ws, api, suite_of, reply, is_recorded):
    ws.update("Stock", fail_if="data.error")
    api.answer(reply)
    assert ws.evaluate(suite_of(COUNT)).outcomes[0].stage == "api"
    api.answer(Reply({"count": 45}))
    assert ws.evaluate(suite_of(COUNT)).outcomes[0].stage == ("api" if is_recorded else None)


def test_a_later_run_tells_the_model_the_date_of_the_recordings(ws, model, suite_of, monkeypatch):
    class NextWeek(date):
        @classmethod
        def today(cls):
            return date.today() + timedelta(days=7)

    first = ws.evaluate(suite_of(COUNT))
    monkeypatch.setattr("livectx.evals.service.date", NextWeek)
    ws.evaluate(suite_of(COUNT))
    assert first.today.isoformat() in model.requests[-1]["messages"][0]["content"]
    ws.evaluate(replace(suite_of(COUNT), name="Another"))
    assert f"fetched on {first.today}" in model.requests[-1]["messages"][-1]["content"]


def test_with_store_bodies_off_no_response_is_written(ws, api, model, suite_of):
    ws.settings.update(store_bodies=False)
    model.play(calls(("stock", {"item": "lamp"})), says("45"))
    assert ws.evaluate(suite_of(COUNT)).score().passed == 1
    with ws.store.db.read() as connection:
        assert connection.execute("SELECT * FROM recordings").fetchall() == []
        assert connection.execute("SELECT seen FROM eval_outcomes").fetchone()[0] is None
    assert not any(b"north wall" in file.read_bytes() for file in ws.path.glob("livectx.db*"))


def test_forget_erases_runs_and_recordings(ws, api, suite_of):
    suite = suite_of(COUNT)
    ws.evaluate(suite)
    assert [response.status for response in ws.evals.recorded(ws.get("Stock"))] == [200]
    ws.evals.forget(suite)
    assert ws.evals.reports(suite) == []
    ws.evaluate(suite)
    assert len(api.seen) == 2


# Guards


def test_private_data_goes_to_a_hosted_model_only_when_allowed(ws, hosted, suite_of):
    hosted.play(reads_stock)
    assert ws.evaluate(suite_of(COUNT)).outcomes[0].stage == "error"
    assert hosted.requests == []
    assert ws.evaluate(suite_of(COUNT), allow_hosted=True).outcomes[0].passed


def test_no_variant_sends_local_only_data_to_a_hosted_model(ws, hosted, suite_of):
    ws.update("Stock", local_only=True)
    suite = suite_of({"calls": []}, variants=[variant(local_only=False)])
    report = ws.evaluate(suite, allow_hosted=True)
    assert [outcome.stage for outcome in report.outcomes] == ["error", "error"]
    assert hosted.requests == []


def test_a_hosted_judge_does_not_see_local_only_data(ws, model, hosted, suite_of):
    ws.update("Stock", local_only=True)
    local = ws.models.parse("scripted", model.url)
    suite = suite_of(COUNT | {"judge": "Polite."})
    report = ws.evaluate(suite, models=[local], judge=ws.models.current, allow_hosted=True)
    assert "The judge gave no verdict" in report.outcomes[0].reason
    assert hosted.requests == []


def test_caps_hold_for_variants_too(ws, api, suite_of):
    ws.update("Stock", max_calls_per_day=1)
    report = ws.evaluate(suite_of(COUNT, variants=[variant(method="POST", max_calls_per_day=0)]))
    assert [outcome.stage for outcome in report.outcomes] == [None, "api"]
    assert len(api.seen) == 1


def test_a_run_is_logged_as_an_eval_and_is_no_chat(ws, suite_of):
    ws.evaluate(suite_of(COUNT))
    with ws.store.db.read() as connection:
        callers = connection.execute("SELECT DISTINCT caller FROM model_usage").fetchall()
    assert [row[0] for row in callers] == ["eval"]
    assert [call.caller for call in ws.log()] == ["eval"]
    assert ws.chat.recent() == []


# Runs


def test_the_estimate_counts_the_requests_and_sends_none(ws, model, suite_of):
    suite = suite_of(COUNT, COUNT | {"judge": "Polite."}, variants=[variant(compact=True)])
    plan = ws.evals.plan(suite, models=priced(ws), repeat=3)
    estimate = ws.evals.estimate(plan)
    assert model.requests == []
    ws.evals.start(plan).follow()
    assert estimate.requests == len(model.requests)
    assert estimate.cost > 0


def test_a_run_stops_within_its_cost_limit_and_is_not_green(ws, suite_of):
    report = ws.evaluate(suite_of(*[COUNT] * 10), models=priced(ws), max_cost=0.07)
    assert report.state == "stopped"
    assert report.spent == pytest.approx(0.06)
    assert (report.score().passed, report.score().total) == (3, 10)
    assert "cost limit" in report.score().cases[-1].reason


def test_a_cost_limit_needs_a_price(ws, hosted, suite_of):
    with pytest.raises(UsageError, match="price is unknown"):
        ws.evals.plan(suite_of(COUNT), max_cost=1)


def test_stop_keeps_what_was_done(ws, model, suite_of):
    held = threading.Event()
    model.play(reads_stock, reads_stock, says("There", held))
    suite = ws.evals.save(suite_of(COUNT, COUNT))
    run = ws.evals.start(ws.evals.plan(suite))
    until(lambda: len(model.requests) == 3)
    assert run.progress == (1, 2)
    assert ws.evals.running("Shop") is run
    with pytest.raises(ConflictError):
        ws.evaluate("Shop")
    run.stop()
    assert run.wait(30)
    held.set()
    (kept,) = ws.evals.reports("Shop")
    assert kept.state == "stopped"
    assert [outcome.stage for outcome in kept.score().cases] == [None, "error"]
    assert "north wall" in ws.evals.seen(kept, kept.outcomes[0])[-1].text


def test_a_model_that_keeps_failing_is_not_asked_every_case(ws, model, suite_of):
    model.play(Failure(401, "bad key"))
    assert ws.evaluate(suite_of(*[COUNT] * 20)).score().errors == 20
    assert len(model.requests) == 5


def test_repeats_show_how_steady_a_case_is(ws, model, suite_of):
    model.play(says("No."), reads_stock)
    assert ws.evaluate(suite_of(COUNT), repeat=3).score().steadiness() == {0: (2, 3)}


def test_a_run_is_compared_with_the_one_before(ws, suite_of):
    shelf = {"question": "Where?", "contains": "north"}
    ws.update("Stock", picks=["shelf"])
    ws.evaluate(suite_of(COUNT, shelf))
    ws.update("Stock", picks=["count"])
    report = ws.evaluate(suite_of(shelf, {"question": "New?", "calls": []}, COUNT))
    (change,) = changes(report, ws.evals.previous(report))
    assert change.fixed == [2]
    assert change.broken == [0]


@pytest.mark.parametrize(("cases", "repeat", "verdict"), [(2, 5, "unclear"), (6, 1, "worse")])
def test_a_difference_that_could_be_chance_is_unclear(ws, suite_of, cases, repeat, verdict):
    suite = suite_of(*[COUNT] * cases, variants=[variant(picks=["shelf"])])
    (difference,) = differences(ws.evaluate(suite, repeat=repeat))
    assert difference.verdict == verdict


def test_a_variant_overrides_the_system_prompt_for_the_run_only(ws, model, stock, suite_of):
    variants = [variant(notes="Other.") | {"system": "Be long."}]
    ws.evaluate(suite_of(COUNT, system="Be brief.", variants=variants))
    assert model.requests[0]["messages"][0]["content"].startswith("Be brief.")
    assert model.requests[-1]["messages"][0]["content"].startswith("Be long.")
    assert ws.get("Stock") == stock


# The command


def test_the_command_prints_json_and_junit(ws, cli, model, suite_of, tmp_path):
    variants = [variant(picks=["shelf"]), variant("unused", compact=True)]
    ws.evals.save(suite_of(COUNT | {"question": "<b>\x01?"}, variants=variants))
    options = ["--model", "scripted", "--base-url", model.url, "--variant", "other"]
    done = cli("eval", "shop", *options, "--json", "--junit", tmp_path / "out.xml")
    assert done.returncode == 0
    current, other = done.json
    assert (current["variant"], current["passed"], current["total"]) == ("current", 1, 1)
    assert current["input_tokens"] == 200
    assert other["cases"][0]["stage"] == "processing"
    assert other["cases"][0]["calls"][0]["context"] == "Stock"
    failures = ElementTree.parse(tmp_path / "out.xml").findall(".//failure")
    assert [failure.get("type") for failure in failures] == ["processing"]


def test_the_exit_status_follows_the_score_and_broken_files(ws, cli, suite_of):
    ws.evals.delete("Samples")
    ws.evals.save(suite_of(COUNT, {"question": "Bye.", "calls": []}))
    done = cli("eval")
    assert done.returncode == 1
    assert "[call] Bye." in done.stdout
    assert cli("eval", "--min-score", "0.5").returncode == 0
    (ws.path / "evals" / "bad.toml").write_text('name = "Bad"\ncontexts = 3\n')
    done = cli("eval", "--min-score", "0.5")
    assert done.returncode == 2
    assert "1 of 2" in done.stdout
    assert "bad.toml: At line 2" in done.stderr
