"""The report: what it says, and what it leaves out."""

import re

import pytest
from msgspec.structs import replace

from livectx.demos import Demo
from livectx.errors import UsageError
from livectx.evals import Case, Suite
from tests.chatting import say
from tests.servers import Reply


def words(page):
    return re.sub("<[^>]+>", " ", page.partition("<body>")[2])


def test_it_is_korean_and_holds_data_only_when_asked(ws, api, demo):
    with pytest.raises(UsageError, match="Rehearse"):
        ws.demos.report(demo)
    api.answer({"buyer": "a private name"}, Reply("a private error", 400))
    ws.demos.rehearse(demo)
    page = ws.demos.report(demo)
    assert "우산은 12개 있습니다." in page
    assert "이 조건으로는 조회할 수 없습니다." in page
    assert "측정하지 않았습니다" in page
    assert f"127.0.0.1:{api.port}" in page
    assert set(re.findall("[A-Za-z]+", words(page))) <= {"AI", "US", "UTC", "KST", "scripted"}
    with_data = ws.demos.report(demo, data=True)
    assert "a private name" in with_data
    assert "a private error" in with_data


def test_the_score_is_the_latest_of_the_demos_own_contexts(ws, demo):
    cases = [Case("우산 재고는?", contains=["12"]), Case("장화 재고는?", contains=["99"])]
    ws.evaluate(ws.evals.save(Suite("Stock", ["재고"], cases=cases)))
    ws.evaluate(ws.evals.save(Suite("Weather", ["City weather"], cases=cases[:1])))
    ws.demos.rehearse(demo)
    text = words(ws.demos.report(demo))
    assert "2건 중 1건 통과" in text
    assert re.search(r"AI 모델\s+scripted\s+평가 문항 수\s+2", text)
    assert "데모의 지침과 다릅니다" in text


def test_the_bill_is_of_its_own_contexts_in_the_currency_of_settings(ws, api, model):
    ws.settings.update(currency="KRW", currency_rate=1400)
    ws.add(name="Board", url=api.url, price_per_call=0.01)
    ws.add(name="Other", url=api.url, price_per_call=5)
    ws.chat.ask("Hi", ["Other"])
    demo = ws.demos.save(Demo("A", ["Board"], ["What is new?"]))
    ws.demos.rehearse(demo)
    text = words(ws.demos.report(demo, messages_per_day=100))
    assert re.search(r"monthly cost\s+₩42,000\s", text)  # 100 × 30 × $0.01 × 1,400
    assert "100 questions a day" in text
    assert "Other" not in text


def test_an_unknown_price_never_reads_as_free(ws, hosted):
    demo = ws.demos.save(Demo("A", ["Exchange rates"], ["How much?"]))
    ws.demos.rehearse(demo)
    text = words(ws.demos.report(demo))
    assert re.search(r"monthly cost\s+Unknown", text)
    assert "outside AI service, by way of ollama.com" in text


def test_it_names_the_environment_and_has_no_others_conversations(ws, api, model):
    (ws.path / "connections").mkdir(exist_ok=True)
    text = f'name = "Shop"\nurl = "{api.url}"\n[environments.staging]\nurl = "{api.url}/s"'
    (ws.path / "connections" / "shop.toml").write_text(text)
    ws.add(name="Stock", connection="Shop", url="/stock")
    demo = ws.demos.save(Demo("A", ["Stock"], ["How many?"]))
    say(ws, ws.chat.new(ws.demos.setup(demo), ws.demos.owner(demo, "someone")), "Hi")
    staging = ws.in_environment("staging")
    staging.demos.rehearse(demo)
    assert "“staging” environment: Stock" in staging.demos.report(demo)
    assert staging.demos.conversations(demo) == []


def test_it_can_be_of_a_conversation_on_stage_and_text_stays_text(ws, demo):
    demo = ws.demos.save(replace(demo, name="<i>매장</i>"))
    chat = ws.chat.new(ws.demos.setup(demo), ws.demos.owner(demo, "someone"))
    say(ws, chat, "<img> 재고는?", audience="visitor")
    (held,) = ws.demos.conversations(demo)
    page = ws.demos.report(demo, held)
    assert "&lt;img&gt; 재고는?" in page
    assert not re.search("<img|<i>|<script|<link", page)
    ws.demos.delete(demo)
    assert ws.demos.conversations(demo) == []
