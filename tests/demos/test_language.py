"""The catalogues match the source, and a failure is told by its kind."""

from datetime import UTC, datetime
from string import Formatter
from zoneinfo import ZoneInfo

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from livectx.chat import markup
from livectx.demos import plain
from livectx.language import CATALOGUES, LANGUAGES, Language
from livectx.units import Money
from tests.chatting import say
from tests.model_server import Failure, says
from tests.servers import Reply

KOREAN = Language("ko")


def fields(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


@pytest.mark.parametrize("code", LANGUAGES.keys() - {"en"})
def test_every_message_is_translated_and_none_is_left_over(code):
    in_source = {message for _, _, message, *_ in extract_from_dir(CATALOGUES.parent)}
    with (CATALOGUES / f"{code}.po").open("rb") as file:
        assert {message.id for message in read_po(file) if message.id} == in_source
    for message in in_source:
        translated = Language(code).gettext(message)
        assert translated != message
        assert fields(translated) == fields(message)


def test_dates_and_money():
    at = datetime(2027, 1, 4, 16, 30, tzinfo=UTC).timestamp()
    assert KOREAN.moment(at, ZoneInfo("Asia/Seoul")) == "2027년 1월 5일 01:30 KST"
    assert Language().moment(at, UTC) == "January 4, 2027, 16:30 UTC"
    assert KOREAN.money(10, Money("KRW", 1400)) == "₩14,000"
    assert Language().money(0.001, Money()) == "under $0.01"


@pytest.mark.parametrize("answer", ["**15%**입니다", '**"우산"**은 **12개**, **장화**는'])
def test_bold_text_may_end_before_a_particle(answer):
    assert "*" not in markup.answer(answer)


def read(reply):
    """What an audience reads without a click."""
    return plain.Writer(KOREAN, UTC, 0).reply(reply, frozenset())


@pytest.mark.parametrize(
    ("status", "said"), [(401, "권한이 없습니다"), (404, "정보가 없습니다"), (500, "오류가 발생")]
)
def test_an_apis_failure(ws, api, demo, status, said):
    api.answer(Reply("Raw words", status))
    page = read(say(ws, ws.chat.new(ws.demos.setup(demo)), "우산"))
    assert said in page
    assert "Raw words" not in page


def test_replay_says_what_it_has_and_lacks(ws, demo):
    chat = ws.chat.new(ws.demos.setup(demo))
    chat.setup.replay = True
    assert "저장된 데이터가 없습니다" in read(say(ws, chat, "우산"))
    ws.demos.rehearse(demo)
    assert "실시간 데이터가 아니라" in read(say(ws, chat, "우산"))
    assert "다른 조건으로" in read(say(ws, chat, "모자"))


@pytest.mark.parametrize(
    ("step", "said"), [(Failure(401, "No"), "사용할 수 없습니다"), (says(""), "만들지 못했습니다")]
)
def test_a_models_failure(ws, model, step, said):
    model.play(step)
    reply = ws.chat.ask("우산")
    assert said in read(reply)
    assert reply.error not in read(reply)
