"""From the editor to a chat, in Chromium, against APIs as companies really run them."""

import base64
import json
import ssl
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import trustme
from playwright.sync_api import expect

from tests.browser import ask, choose, click, fill, finished, settle, toggle, visit
from tests.conftest import needs_recordings
from tests.model_server import calls, echoes
from tests.recorded import RESPONSES
from tests.servers import Reply


@pytest.fixture
def editor(dashboard, page):
    def start(name, url):
        visit(page, dashboard().url)
        click(page, "New")
        fill(page, "Name", name)
        fill(page, "URL Endpoint", url)

    return start


def unfold(page, text):
    page.get_by_text(text, exact=True).first.click()
    settle(page)


def save_and_chat(page, name):
    click(page, "Save")
    click(page, "Chat", "link")
    toggle(page, name)
    ask(page, "What is new?")
    return finished(page, 1)


def test_a_notice_board_behind_oauth2_and_a_private_ca(editor, page, serve, model, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    valid = []

    def board(request):
        if request.path == "/token":
            assert (
                request.headers["Authorization"]
                == "Basic " + base64.b64encode(b"app:fake-client-1").decode()
            )
            valid.append(f"fake-token-{len(server.seen)}")
            return {"access_token": valid[-1], "token_type": "Bearer", "expires_in": 3600}
        return (
            ["Lift 2 is closed"]
            if request.headers["Authorization"][7:] in valid
            else Reply(status=401)
        )

    server = serve(board, tls=tls)
    model.play(echoes)
    editor("Board", f"{server.url}/notices")
    unfold(page, "Sign-in")
    unfold(page, "OAuth2 client credentials")
    for label, text in (
        ("Token URL", f"{server.url}/token"),
        ("Client ID", "app"),
        ("Client secret", "fake-client-1"),
    ):
        fill(page, label, text)
    click(page, "Test Connection")
    expect(page.get_by_text("add its CA file in Settings")).to_be_visible()
    click(page, "Settings", "link")
    click(page, "Certificates", "tab")
    fill(page, "CA file", str(tmp_path / "ca.pem"))
    click(page, "Save")
    click(page, "Contexts", "link")
    click(page, "Test Connection")
    expect(page.get_by_text("HTTP 200")).to_be_visible()
    valid.clear()
    save_and_chat(page, "Board")
    assert "Lift 2 is closed" in json.dumps(model.requests[-1])
    assert [request.path for request in server.seen] == [
        "/token",
        "/notices",
        "/notices",
        "/token",
        "/notices",
    ]


def test_a_public_data_service_with_xml_a_date_and_errors_inside_a_200(editor, page, api, model):
    def service(request):
        if "serviceKey=fake%2Bkey%3D%3D" not in request.target:
            return Reply(
                "<r><code>30</code><message>SERVICE KEY IS NOT REGISTERED</message></r>",
                type="text/xml",
            )
        body = '<?xml version="1.0" encoding="EUC-KR"?>'
        body += '<r><code>00</code><sky station="007">맑음</sky></r>'
        return Reply(body.encode("euc-kr"), type="text/xml")

    api.answer(service)
    model.play(calls((None, {})), echoes)
    editor("동네예보", api.url + "/forecast?serviceKey=wrong-key&base_date={day}")
    click(page, "Switch to Pull")
    click(page, "More")
    choose(page, "Date format", "YYYYMMDD")
    page.get_by_role("combobox", name="Time zone").fill("Asia/Seoul")
    click(page, "Asia/Seoul", "option")
    click(page, "Use this date")
    page.keyboard.press("Escape")
    click(page, "Test Connection")
    click(page, "Read it as xml")
    unfold(page, "Format and errors")
    fill(page, "Fail if", "data.r.code !== '00' && data.r.message")
    click(page, "Test Connection")
    expect(
        page.get_by_text("The API reported an error: SERVICE KEY IS NOT REGISTERED")
    ).to_be_visible()
    fill(page, "URL Endpoint", api.url + "/forecast?serviceKey=fake%2Bkey%3D%3D&base_date={day}")
    expect(save_and_chat(page, "동네예보")).to_contain_text('"@station":"007","#text":"맑음"')
    sent = datetime.strptime(dict(api.seen[-1].query)["base_date"], "%Y%m%d").replace(
        tzinfo=ZoneInfo("Asia/Seoul")
    )
    assert 0 <= (datetime.now(ZoneInfo("Asia/Seoul")) - sent).total_seconds() < 86_400 + 600


def test_an_issue_tracker_with_basic_auth_and_cursor_paging(editor, page, api, model):
    def tracker(request):
        if (
            request.headers["Authorization"]
            != "Basic " + base64.b64encode(b"demo:fake-pass-1").decode()
        ):
            return Reply(status=401)
        return (
            {"issues": ["BUG-2"]}
            if ("cursor", "p2") in request.query
            else {"issues": ["BUG-1"], "next_cursor": "p2"}
        )

    api.answer(tracker)
    model.play(calls((None, {"q": "crash"})), echoes)
    editor("Tracker", api.url + "/issues?q={q}")
    click(page, "Switch to Pull")
    unfold(page, "Sign-in")
    unfold(page, "Basic")
    fill(page, "User", "demo")
    fill(page, "Password", "fake-pass-1")
    unfold(page, "Paging")
    click(page, "Cursor")
    fill(page, "Items", "data.issues")
    expect(save_and_chat(page, "Tracker").locator(".lc-answer")).to_contain_text(
        '["BUG-1","BUG-2"]'
    )
    assert list(model.requests[0]["tools"][0]["function"]["parameters"]["properties"]) == ["q"]


@needs_recordings
def test_a_real_response_goes_through_editor_playground_chat_and_log(
    editor, page, api, ws, embedded_model
):
    api.answer((RESPONSES / "openweather_5day.json").read_bytes())
    editor("Forecast", api.url)
    fill(
        page,
        "Processing Function",
        "return {city: data.city.name, population: data.city.population}",
    )
    click(page, "Save")
    click(page, "Open in Playground", "link")
    click(page, "Test Connection")
    expect(page.get_by_text("16.2 KB").first).to_be_visible()
    city = json.loads(ws.log()[0].text)["city"]
    click(page, "Chat", "link")
    toggle(page, "Forecast")
    ask(page, "Which city is the forecast for?")
    expect(finished(page, 1).locator(".lc-answer")).to_contain_text(city)
    click(page, "Costs", "link")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("2")
    assert [result.caller for result in ws.log("Forecast")] == ["chat", "playground"]


def test_the_tutorial(editor, page, ws, embedded_model):
    editor("Shop help", "http://sample.invalid/search")
    click(page, "POST", "radio")
    fill(page, "Request Body", """{"query": "{query:'words to search for'}"}""")
    click(page, "Pull", "radio")
    fill(page, "Notes", "Search the shop's help articles: refunds, shipping and warranty.")
    fill(page, "query", "refund")
    click(page, "Test Connection")
    click(page, "Save")
    click(page, "Open in Playground", "link")
    expect(page.get_by_role("textbox", name="query")).to_have_value("refund")
    click(page, "Pick fields", "tab")
    for field in ("hits[].title", "hits[].body"):
        choose(page, "Fields to keep", field)
        page.mouse.click(5, 300)  # closes the list
    click(page, "Save to context")
    click(page, "Chat", "link")
    expect(page.get_by_text("+ 76 a call")).to_be_visible()
    toggle(page, "Shop help")
    ask(page, "How many days do I have to get a refund?")
    expect(finished(page, 1).locator(".lc-answer")).to_contain_text("45")


def test_widgets_keep_their_values_when_a_link_is_clicked_straight_from_typing(dashboard, page):
    """That sends two runs, and the second cuts the first short."""
    visit(page, f"{dashboard().url}/chat")
    toggle(page, "City weather")
    for number, link in enumerate(["Open in Playground", "Chat"] * 4):
        click(page, "Contexts", "link")
        page.get_by_role("textbox", name="Notes").fill(f"Typed {number}")
        click(page, link, "link")
        if link == "Chat":
            expect(page.get_by_label("City weather")).to_be_checked()
        else:
            expect(page.get_by_role("textbox", name="Token limit")).to_be_visible()
