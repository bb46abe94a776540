"""Making a demo on the Chat page, and giving it, in Chromium."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from livectx.demos import Demo
from tests.browser import ask, click, fill, finished, new_page, toggle, visit
from tests.chatting import conversation, messages, say, sent
from tests.model_server import Failure, calls, says

LINK = "https://wiki.example.com/a"


@pytest.fixture
def board(ws, api):
    api.answer({"공지": "오후 세 시 회의", "주소": LINK})
    return ws.add(name="게시판", url=api.url + "/{team}")


@pytest.fixture
def demo(ws, board):
    starters = ["오늘 공지는?", "내일 공지는?"]
    values = {"team": "영업"}
    return ws.demos.save(Demo("사내 비서", ["게시판"], starters, "Be polite.", "ko", values))


def english(page):
    """The English words that are in view."""
    page.add_style_tag(content='[data-testid*="Icon"], [role="img"] { visibility: hidden }')
    text = page.locator("body").inner_text().replace(LINK, "")
    return set(re.findall("[A-Za-z]+", text)) - {"AI", "KST"}


def ask_in_korean(page, question):
    page.get_by_placeholder("질문을 입력하세요").fill(question)
    page.keyboard.press("Enter")


def test_save_edit_rehearse_and_report(ws, api, model, board, dashboard, page):
    model.play(says("회의가 있습니다."))
    visit(page, f"{dashboard().url}/chat")
    expect(page.locator('[class*="st-key-starter"]')).to_have_count(0)
    toggle(page, "게시판")
    fill(page, "team", "north")
    click(page, "Add a prompt")
    fill(page, "System prompt", "Be polite.")
    page.keyboard.press("Escape")
    ask(page, "오늘 공지는?")
    finished(page, 1)
    assert messages(model, "system")[0]["content"].startswith("Be polite.")

    click(page, "Save as demo")
    fill(page, "Name", "사내 비서")
    fill(page, "Starters, one to a line", "오늘 공지는?\n\n내일 공지는?")
    fill(page, "team (게시판)", "south")
    click(page, "Rehearse")
    expect(page.get_by_text("Nothing failed. Check")).to_be_visible()
    assert ws.demos.get("사내 비서").questions == ["오늘 공지는?", "내일 공지는?"]
    assert [request.path for request in api.seen] == ["/north", "/south", "/south"]

    visit(page, page.url)
    with page.expect_download() as download:
        click(page, "Download the report")
    assert "회의가 있습니다." in Path(download.value.path()).read_text("utf-8")
    fill(page, "System prompt", "Be brief.")
    expect(page.get_by_text("Nothing failed")).to_have_count(0)
    click(page, "Try it in a chat")
    expect(page.get_by_label("team", exact=True)).to_have_value("south")
    click(page, "사내 비서")
    click(page, "Delete")
    click(page, "Delete for good")
    assert ws.demos.scan() == ([], [])


def test_a_korean_demo_survives_its_api(ws, api, model, demo, dashboard, browser):
    model.play(says(f"회의가 있습니다. {LINK}"))
    ws.demos.rehearse(demo)
    site = dashboard("--demo", "사내 비서", env={"LIVECTX_PASSWORD": "open sesame"})
    page = new_page(browser, timezone_id="Asia/Seoul")
    visit(page, site.url)
    fill(page, "비밀번호", "wrong")
    click(page, "로그인")
    expect(page.get_by_text("올바르지 않습니다")).to_be_visible()
    assert english(page) == set()
    fill(page, "비밀번호", "open sesame")
    click(page, "로그인")
    click(page, "오늘 공지는?")
    expect(finished(page, 1).get_by_role("link")).to_have_attribute("target", "_blank")
    assert "Be polite." in sent(model)

    api.stop()
    click(page, "내일 공지는?")
    expect(finished(page, 2)).to_contain_text("응답이 없습니다")
    assert english(page) == set()
    click(page, "저장된 데이터로 답변 받기")
    expect(page.get_by_text("실시간 데이터가 아니라")).to_be_visible()
    expect(page.get_by_text("실시간 데이터 대신")).to_be_visible()
    finished(page, 2)

    model.play(Failure(401, "No"))
    ask_in_korean(page, "모레는?")
    expect(finished(page, 3)).to_contain_text("AI 모델을 사용할 수 없습니다")
    assert english(page) == set()
    page.locator(".lc-failed").get_by_text("자세히").click()
    expect(page.get_by_text("refused the API key")).to_be_visible()

    site.stop()
    expect(page.get_by_role("dialog")).to_contain_text("연결이 끊겼습니다", timeout=90_000)
    assert not re.search("[A-Za-z]", page.get_by_role("dialog").inner_text())


def test_the_server_holds_a_visitor_to_the_demo(ws, serve, model, demo, dashboard, page):
    payroll = serve()
    ws.add(name="Payroll", url=payroll.url)
    mine = conversation(ws, "Payroll")
    say(ws, mine, "The builder's question")
    url = dashboard("--demo", demo.name).url
    visit(page, f"{url}/settings?chat={mine.id}&demo={demo.id}")
    expect(page.get_by_role("dialog")).to_contain_text("없는 페이지")
    page.keyboard.press("Escape")
    click(page, "오늘 공지는?")
    finished(page, 1)
    assert english(page) <= {"Hello", "UTC"}

    (held,) = ws.demos.conversations(demo)
    held.setup = ws.chat.setup(["Payroll"])
    ws.chat.save(held)
    ws.demos.save(replace(demo, system="Be brief."))
    ask_in_korean(page, "급여는?")
    finished(page, 2)
    assert len(payroll.seen) == 1
    assert "Be brief." in sent(model)

    (ws.path / "demos" / f"{demo.id}.toml").write_text("name =")
    ask_in_korean(page, "다시")
    expect(page.get_by_text("데모를 이용할 수 없습니다")).to_be_visible()
    assert len(model.requests) == 3


def test_an_audience_approves_in_its_language(ws, api, model, dashboard, page):
    ws.add(name="주문", mode="pull", url=api.url + "/{품목}", confirm=True)
    ws.demos.save(Demo("매장", ["주문"], ["우산을 주문해 줘"], language="ko"))
    model.play(calls((None, {"품목": "우산"})), says("주문했습니다."))
    visit(page, dashboard("--demo", "매장").url)
    click(page, "우산을 주문해 줘")
    expect(page.get_by_text("승인이 필요한 요청입니다")).to_be_visible()
    assert english(page) == set()
    assert not api.seen
    click(page, "승인")
    finished(page, 1)
    assert len(api.seen) == 1
