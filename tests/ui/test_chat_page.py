"""The Chat page, in Chromium."""

import re
import threading
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browser import (
    ask,
    click,
    fill,
    finished,
    new_page,
    settle,
    side_by_side,
    toggle,
    visit,
)
from tests.chatting import conversation, say, sent
from tests.model_server import Failure, calls, echoes, says


def test_a_demo_on_the_embedded_model_survives_a_dead_api(ws, api, embedded_model, dashboard, page):
    api.answer({"office door code": "7391"})
    ws.add(name="Front desk", url=api.url)
    visit(page, f"{dashboard().url}/chat")
    expect(page.get_by_text("The embedded model is tiny")).to_be_visible()
    expect(page.get_by_text("Data stays on this machine")).to_be_visible()
    toggle(page, "Front desk")
    side_by_side(page, "Without and with contexts")
    ask(page, "What is the office door code?")
    expect(finished(page, 2).locator(".lc-answer")).to_contain_text("7391")
    expect(page.locator(".lc-reply").first).not_to_contain_text("7391")
    expect(page.locator(".lc-reply").first).to_contain_text("from the model alone")

    api.stop()
    click(page, "New chat")
    toggle(page, "Replay")
    ask(page, "What is the office door code?")
    reply = finished(page, 2)
    expect(reply.locator(".lc-answer")).to_contain_text("7391")
    expect(reply.locator(".lc-replayed")).to_be_visible()
    assert len(api.seen) == 1


def test_clicks_and_page_changes_lose_nothing_and_text_stays_text(ws, api, model, dashboard, page):
    hold = threading.Event()
    hostile = " $3 to $8, $x$ :red[a] <script>alert(1)</script> ![](http://127.0.0.1:9/a.png)"
    model.play(says("It costs", hold, hostile))
    ws.add(name="Prices", url=api.url + "/{shop}")
    url = dashboard().url
    visit(page, f"{url}/chat")
    toggle(page, "Prices")
    fill(page, "shop", "north")
    ask(page, "<b>How much?</b>")
    expect(page.locator(".lc-answer")).to_have_text("It costs")
    page.get_by_text("Samples", exact=True).click()
    toggle(page, "City weather")
    ask(page, "Too soon")
    expect(page.get_by_text("still being answered")).to_be_visible()
    expect(page.get_by_placeholder("Ask a question")).to_have_value("Too soon")
    click(page, "Costs", "link")
    click(page, "Chat", "link")
    expect(page.locator(".lc-answer")).to_have_text("It costs")
    hold.set()
    expect(finished(page, 1).locator(".lc-answer")).to_have_text(f"It costs{hostile}")
    expect(page.locator(".lc-question")).to_have_text("<b>How much?</b>")
    assert [request.path for request in api.seen] == ["/north"]
    assert len(model.requests) == 1
    assert all(address.startswith((url, "data:", "blob:")) for address in page.requested)

    visit(page, page.url)
    expect(page.get_by_label("shop", exact=True)).to_have_value("north")
    expect(page.get_by_label("City weather", exact=True)).to_be_checked()
    click(page, "What the model saw")
    expect(page.get_by_role("dialog")).to_contain_text("Live data follows")


def test_consent_approval_stop_and_retry(ws, api, hosted, dashboard, page):
    hold = threading.Event()
    ws.add(name="Order", mode="pull", method="POST", url=api.url + "/orders", confirm=True)
    hosted.play(calls(("order", {})), says("Placing", hold), calls(("order", {})), echoes)
    visit(page, f"{dashboard().url}/chat")
    expect(page.get_by_text("to ollama.com")).to_be_visible()
    toggle(page, "Order")
    ask(page, "Order it")
    expect(page.get_by_text("Send private data to ollama.com")).to_be_visible()
    assert not hosted.requests
    click(page, "Allow")
    expect(page.get_by_text(f"POST {api.url}/orders")).to_be_visible()
    assert not api.seen
    click(page, "Approve")
    expect(page.locator(".lc-answer")).to_have_text("Placing")
    click(page, "Stop")
    expect(finished(page, 1)).to_contain_text("Stopped.")
    hold.set()
    click(page, "Retry")
    expect(page.get_by_text("already sent in this conversation")).to_be_visible()
    click(page, "Decline")
    expect(finished(page, 1).locator(".lc-answer")).to_contain_text("declined")
    expect(page.get_by_text("Sent by another attempt")).to_be_visible()
    assert len(api.seen) == 1


def test_starters_pins_and_keeping_conversations(ws, model, dashboard, page):
    model.play(calls((None, {"city": "Seoul"})), says("Rain."))
    visit(page, f"{dashboard().url}/chat")
    click(page, "What is the weather in Seoul?")
    expect(finished(page, 1)).to_contain_text('city: "Seoul"')
    click(page, "Pin for Replay")
    assert ws.calls.pins("City weather") == [ws.log()[0].id]
    click(page, "Rename")
    fill(page, "Title", "날씨 demo")
    click(page, "Save")
    click(page, "New chat")
    click(page, "날씨 demo")
    click(page, "Export")
    toggle(page, "Include the sources' data")
    with page.expect_download() as download:
        page.get_by_role("button", name="Web page").click()
    assert download.value.suggested_filename == "날씨-demo.html"
    assert "light rain" in Path(download.value.path()).read_text("utf-8")
    page.keyboard.press("Escape")
    click(page, "Delete")
    click(page, "Delete for good")
    expect(page.get_by_text("Ask with live data")).to_be_visible()
    assert ws.chat.recent() == []


def test_a_long_chat_opens_at_its_end(ws, model, dashboard, page):
    chat = conversation(ws)
    for number in range(1, 13):
        say(ws, chat, f"Question {number}.")
    visit(page, f"{dashboard().url}/chat?chat={chat.id}")
    expect(page.get_by_text("Question 12.")).to_be_in_viewport()
    expect(page.locator(".lc-question")).to_have_count(6)
    click(page, "Show earlier")
    expect(page.locator(".lc-question")).to_have_count(12)


def test_visitors_see_only_their_own_conversations(ws, model, dashboard, browser):
    mine = conversation(ws)
    say(ws, mine, "The presenter's question")
    url = dashboard("--chat-only").url
    first, second = new_page(browser), new_page(browser)
    visit(first, url)
    ask(first, "The visitor's question")
    finished(first, 1)
    for address in (first.url, f"{url}/?chat={mine.id}"):
        visit(second, address)
        expect(second.get_by_text("Ask with live data")).to_be_visible()
        expect(second.get_by_text("'s question")).to_have_count(0)
    visit(first, f"{url}/chat")
    click(first, "The visitor's question")
    expect(first.locator(".lc-answer")).to_have_text("Hello.")
    for absent in ("Settings", "Pin for Replay", "presenter", "Page not found"):
        expect(first.get_by_text(absent)).to_have_count(0)


def test_two_models_side_by_side_with_an_added_prompt(ws, model, dashboard, page):
    chat = conversation(ws)
    chat.setup.second_model = replace(ws.models.current, name="small")
    ws.chat.save(chat)
    visit(page, f"{dashboard().url}/chat")
    side_by_side(page, "Two models")
    click(page, "Choose the second model")
    click(page, "Use this model")
    click(page, "Add a prompt")
    fill(page, "Sent after the Push data", "Be brief.")
    page.keyboard.press("Escape")
    ask(page, "Hi")
    finished(page, 2)
    assert sorted(request["model"] for request in model.requests) == ["scripted", "small"]
    assert "Be brief." in sent(model)


def test_a_question_waits_for_its_push_values_and_outlives_a_change_of_page(
    ws, model, dashboard, page
):
    ws.update("City weather", mode="push")
    visit(page, f"{dashboard().url}/chat")
    toggle(page, "City weather")
    ask(page, "Is it raining?")
    expect(page.get_by_text("Type city under City weather")).to_be_visible()
    box = page.get_by_placeholder("Ask a question")
    expect(box).to_have_value("Is it raining?")
    click(page, "Costs", "link")
    click(page, "Chat", "link")
    expect(box).to_have_value("Is it raining?")
    fill(page, "city", "Seoul")
    box.press("Enter")
    finished(page, 1)
    click(page, "Costs", "link")
    click(page, "Chat", "link")
    assert box.input_value() == ""
    assert len(model.requests) == 1
    click(page, "Side by side")
    expect(page.get_by_text("Two models")).to_be_in_viewport()


def test_switches_stay_with_their_conversation_across_clicks_and_tabs(ws, model, dashboard, page):
    first, second = conversation(ws), conversation(ws)
    say(ws, first, "First")
    say(ws, second, "Second")
    visit(page, f"{dashboard().url}/chat?chat={second.id}")
    click(page, "Add a prompt")
    fill(page, "Sent after the Push data", "A private note")
    page.keyboard.press("Escape")
    click(page, "First")
    first.setup.replay = True
    ws.chat.rename(first, "Renamed elsewhere")
    toggle(page, "City weather")
    ask(page, "Again")
    finished(page, 2)
    assert "A private note" not in sent(model)
    stored = ws.chat.get(first.id)
    assert stored.title == "Renamed elsewhere"
    assert stored.setup.replay
    assert stored.setup.contexts == ["city-weather"]
    assert stored.setup.prompt == ""
    assert ws.chat.get(second.id).setup.prompt == "A private note"


def test_a_failed_or_stale_retry_loses_nothing(ws, model, dashboard, page):
    chat = conversation(ws)
    model.play(says("Good."), Failure(404, "The model is gone"), says("Second."))
    say(ws, chat, "One")
    visit(page, f"{dashboard().url}/chat?chat={chat.id}")
    click(page, "Retry")
    expect(page.get_by_text("the earlier answer stays")).to_be_visible()
    finished(page, 1)
    say(ws, chat, "Two, in another tab")
    click(page, "Retry")
    expect(page.get_by_text("nothing was retried")).to_be_visible()
    expect(page.locator(".lc-answer")).to_have_text(["Good.", "Second."])


def test_an_answer_and_an_approval_come_into_view(ws, model, api, dashboard, page):
    hold = threading.Event()
    ws.add(name="Order", mode="pull", method="POST", url=api.url, confirm=True)
    chat = conversation(ws, "Order")
    model.play(says("A line.\n\n" * 60))
    say(ws, chat, "The first question")
    model.play(says("The new answer."), lambda body: [hold, *calls(("order", {}))(body)])

    def scroll_up():
        page.mouse.move(800, 300)
        page.wait_for_timeout(800)
        page.mouse.wheel(0, -5000)
        expect(page.locator(".lc-question").first).to_be_in_viewport()

    visit(page, f"{dashboard().url}/chat?chat={chat.id}")
    scroll_up()
    ask(page, "More")
    expect(finished(page, 2)).to_be_in_viewport()
    ask(page, "Order it")
    expect(page.get_by_text("Thinking")).to_be_visible()
    scroll_up()
    hold.set()
    expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()


def test_a_reload_keeps_the_sign_in_and_the_switches(ws, model, dashboard, browser, page):
    url = dashboard(env={"LIVECTX_PASSWORD": "open sesame"}).url
    visit(page, f"{url}/chat")
    fill(page, "Password", "open sesame")
    click(page, "Sign in")
    toggle(page, "City weather")
    toggle(page, "Replay")
    visit(page, f"{url}/chat")
    expect(page.get_by_label("City weather", exact=True)).to_be_checked()
    expect(page.get_by_label("Replay", exact=True)).to_be_checked()
    stranger = new_page(browser)
    visit(stranger, f"{url}/chat")
    expect(stranger.get_by_role("heading", name="Sign in")).to_be_visible()


def test_back_takes_one_press(ws, model, dashboard, page):
    ws.chat.ask("An older question")
    url = dashboard().url
    visit(page, f"{url}/costs")
    click(page, "Chat", "link")
    ask(page, "A new question")
    finished(page, 1)
    click(page, "An older question")
    page.go_back()
    expect(page.locator(".lc-question")).to_have_text("A new question")
    page.go_back()
    expect(page).to_have_url(re.compile("/costs"))
    settle(page)
    expect(page).to_have_url(f"{url}/costs")
    click(page, "Chat", "link")
    expect(page.locator(".lc-question")).to_have_text("A new question")
    page.go_back()
    expect(page).to_have_url(re.compile("/costs"))


def test_an_answer_outlives_the_server(ws, model, dashboard, page):
    hold = threading.Event()
    model.play(says("It is mild, and", hold))
    site = dashboard()
    visit(page, f"{site.url}/chat")
    ask(page, "Weather?")
    expect(page.locator(".lc-answer")).to_have_text("It is mild, and")
    site.stop()
    hold.set()
    [[kept]] = ws.chat.turns(ws.chat.recent()[0].id)
    assert kept.answer == "It is mild, and"
    assert kept.ms > 0


def test_only_the_owner_is_asked_where_a_secret_may_go(ws, model, serve, dashboard, page):
    first, second = serve(), serve()
    ws.add(name="Pay", url=first.url, headers={"X-Key": "${KEY}"})
    ws.secrets.set("KEY", "hunter2hunter2")
    ws.call("Pay")
    ws.update("Pay", url=second.url)
    audience = dashboard("--chat-only")
    visit(page, audience.url)
    toggle(page, "Pay")
    ask(page, "Go")
    expect(finished(page, 1).locator(".lc-refused")).to_be_visible()
    expect(page.get_by_role("button", name="Allow")).to_have_count(0)
    audience.stop()
    visit(page, f"{dashboard().url}/chat")
    toggle(page, "Pay")
    assert not second.seen
    click(page, "Allow KEY")
    ask(page, "Go")
    finished(page, 1)
    assert len(second.seen) == 1
