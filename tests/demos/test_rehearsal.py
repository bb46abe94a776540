"""A rehearsal says what would fail, and leaves pins for Replay."""

import pytest
from msgspec.structs import replace

from livectx.demos import Demo
from tests.chatting import messages, say
from tests.model_server import Failure, says
from tests.servers import Reply


def levels(findings):
    return [finding.level for finding in findings]


def test_its_pins_answer_when_the_api_is_dead(ws, api, model, demo):
    assert levels(ws.demos.rehearse(demo)) == ["ok", "ok"]
    assert len(messages(model, "user")) == 1  # each starter stands alone
    assert ws.chat.recent() == []
    ws.calls.purge()
    api.stop()
    chat = ws.chat.new(ws.demos.setup(demo))
    failed = say(ws, chat, "우산 재고는?")
    assert ws.chat.could_replay(failed)
    chat.setup.replay = True
    (call,) = say(ws, chat, "우산 재고는?", retry_of=failed).calls
    assert call.result.replayed
    assert not call.substitute


def test_replay_is_not_offered_for_something_that_the_api_does_not_have(ws, api, demo):
    ws.demos.rehearse(demo)
    api.answer(Reply("No such item", 404))
    assert not ws.chat.could_replay(say(ws, ws.chat.new(ws.demos.setup(demo)), "모자"))


def test_the_model_is_told_to_answer_in_the_starters_language(ws, model, demo):
    ws.demos.rehearse(demo)
    assert "Korean" in messages(model, "system")[0]["content"]


def test_the_cache_does_not_hide_a_dead_api(ws, api, demo):
    ws.update("재고", cache_seconds=3600)
    ws.demos.rehearse(demo)
    pins = ws.calls.pins("재고")
    api.answer(Reply("Gone", 410))
    findings = ws.demos.rehearse(demo)
    assert levels(findings) == ["failed", "failed"]
    assert "410" in findings[0].problems[0]
    assert ws.calls.pins("재고") == pins


@pytest.mark.parametrize(
    "change",
    [
        lambda ws, demo: ws.demos.save(replace(demo, system="Be rude.")),
        lambda ws, demo: ws.update("재고", notes="Stock"),
        lambda ws, demo: ws.models.choose(replace(ws.models.current, name="other")),
    ],
)
def test_its_verdict_does_not_outlive_what_it_rested_on(ws, demo, change):
    assert ws.demos.rehearse(demo) == ws.demos.rehearsal(demo.name)
    change(ws, demo)
    assert ws.demos.rehearsal(demo.name) == []


def test_one_that_was_cut_short_is_not_green(ws, demo):
    def progress(answered):
        if answered:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ws.demos.rehearse(demo, progress)
    assert levels(ws.demos.rehearsal(demo)) == ["ok", "failed"]


def test_a_model_that_fails_or_ignores_the_data(ws, model, demo):
    model.play(Failure(401, "No"), says("Plenty."))
    refused, ignored, unused = ws.demos.rehearse(demo)
    assert refused.level == "failed"
    assert "API key" in refused.problems[0]
    assert "No context was called" in ignored.problems[0]
    assert "in Korean" in ignored.problems[1]
    assert unused.subject == "재고"


def test_a_call_that_needs_approval_is_not_sent(ws, api, demo):
    ws.update("재고", confirm=True)
    assert levels(ws.demos.rehearse(demo)) == ["warning", "warning"]
    assert not api.seen


def test_it_says_when_nothing_could_be_pinned(ws, demo):
    ws.settings.update(store_bodies=False)
    assert "not pinned" in ws.demos.rehearse(demo)[0].problems[0]


def test_data_without_consent_fails_as_it_would_on_stage(ws, api, hosted):
    ws.add(name="Pay", url=api.url)
    first = ws.demos.rehearse(ws.demos.save(Demo("A", ["Pay"], ["How much?"])))[0]
    assert first.level == "failed"
    assert "Left out Pay" in first.problems[0]
