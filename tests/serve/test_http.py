"""`livectx serve`, as a process, over plain HTTP."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from livectx.definition import from_table
from livectx.drafts.text import parse_headers
from tests.model_server import says
from tests.servers import Reply

SEOUL = "/contexts/city_weather?city=Seoul"
ROWS = [{"id": f"row-{n}", "size": n} for n in range(2000)]


def test_a_key_is_printed_once_and_stops_when_it_is_withdrawn(ws, home, cli, served):
    made = cli("key", "add", "웹UI", "--context", "City weather", "--max-calls-per-day", 9)
    (key,) = made.stdout.splitlines()
    server = served()
    assert server.get(key, SEOUL).text == ws.call("City weather", {"city": "Seoul"}).for_model
    assert server.get(key, "/contexts/exchange_rates").status_code == 404
    assert cli("key", "add", "웹ui").returncode == 2
    (listed,) = cli("key", "list", "--json").json
    assert listed["contexts"] == ["City weather"]
    assert listed["calls_today"] == 1
    assert ws.log()[1].client == "웹UI"
    assert not any(key.encode() in file.read_bytes() for file in home.glob("*.*"))
    assert cli("key", "remove", "웹UI").returncode == 0
    assert server.get(key, SEOUL).status_code == 401


def test_only_a_key_from_an_allowed_site_gets_in(served, key):
    server = served("--allow-origin", "https://Chat.example.com/")
    assert server.get(None, "/health").text == "ok"
    for path in (SEOUL, "/openapi.json", "/mcp", "/query_result", "/nothing"):
        assert server.get(None, path).status_code == 401
        assert server.get(key + "x", path).status_code == 401
    for foreign in ({"Host": "evil.example.com"}, {"Origin": "https://evil.example.com"}):
        assert server.get(key, SEOUL, headers=foreign).status_code == 403
    assert server.get(key, SEOUL, headers={"Host": "chat.example.com"}).status_code == 200
    asking = {"Origin": "https://chat.example.com", "Access-Control-Request-Method": "GET"}
    preflight = server.request(None, "OPTIONS", SEOUL, headers=asking)
    assert preflight.headers["access-control-allow-origin"] == "https://chat.example.com"


def test_each_mistake_has_its_status_and_words(ws, api, served, key):
    ws.add(name="Order", method="POST", url=api.url, confirm=True)
    ws.add(name="Capped", url=api.url, max_calls_per_day=1)
    server = served("City weather", "Help search", "Order", "Capped")
    server.get(key, "/contexts/capped")
    answers = [
        (server.get(key, "/contexts/city_weather"), 400, "Missing a value for city"),
        (server.get(key, f"{SEOUL}&env=production"), 400, "Unknown variable"),
        (server.post(key, "/contexts/help_search", content="query=a"), 400, "JSON object"),
        (server.post(key, "/query_result", json={"code": "return ("}), 400, "SyntaxError"),
        (server.get(key, "/contexts/weather"), 404, "city_weather"),
        (server.post(key, "/contexts/order"), 404, "approval"),
        (server.get(key, "/contexts/help_search?query=a"), 405, "POST"),
        (server.request(key, "HEAD", "/contexts/capped"), 405, ""),
        (server.post(key, "/contexts/help_search", content="x" * 1_100_000), 413, "1 MB"),
        (server.get(key, "/contexts/capped"), 429, "1 calls a day"),
        (server.get(key, "/contexts/city_weather?city=Atlantis"), 502, "Unknown city"),
    ]
    for response, status, words in answers:
        assert response.status_code == status, response.text
        assert words in response.text
    assert len(api.seen) == 1


def test_an_error_tells_a_client_no_address_and_no_secret(ws, api, serve, served, key):
    dead = serve()
    dead.stop()
    ws.secrets.set("TOKEN", "fake-token-123456")
    ws.add(name="Dead", url=dead.url)
    ws.add(name="Loud", url=api.url, headers={"X-Token": "${TOKEN}"})
    ws.add(name="Unset", url=api.url, headers={"X-Token": "${PAYROLL}"})
    server = served("Dead", "Loud", "Unset")
    words = f"no such id: {api.url}/a db1.corp.internal 10.2.3.4 pg-main:5432 fake-token-123456"
    api.answer(*(Reply(words, status=status) for status in (404, 500, 401)))
    names = ("loud", "loud", "loud", "dead", "unset")
    responses = [server.get(key, f"/contexts/{name}") for name in names]
    assert {response.status_code for response in responses} == {502}
    assert "no such id" in responses[0].text
    told = " ".join(response.text for response in responses)
    for hidden in ("127.0.0.1", "corp", "10.2", "pg-main", "fake-token", "PAYROLL"):
        assert hidden not in told
    assert "db1.corp.internal" in ws.log("Loud")[0].error


def test_a_large_result_is_fitted_and_only_its_own_key_can_query_it(ws, api, served, key):
    api.answer(ROWS)
    ws.add(name="Rows", url=api.url, max_tokens=500)
    server = served("Rows")
    fitted = server.get(key, "/contexts/rows", params={"_message": "How large is row-1777?"}).text
    assert '{"id":"row-1777","size":1777}' in fitted
    query = {"code": "return data.length", "result": ws.call("Rows").handle}
    assert server.post(key, "/query_result", json=query).text == "2000"
    assert server.post(ws.keys.add("other"), "/query_result", json=query).status_code == 400
    ws.update("Rows", local_only=True)
    assert server.post(key, "/query_result", json=query).status_code == 404
    ws.update("Rows", local_only=False)
    ws.keys.remove("tester")
    assert server.post(ws.keys.add("tester"), "/query_result", json=query).status_code == 400


def test_private_contexts_need_naming_and_an_edit_takes_effect_at_once(ws, api, served, key):
    ws.add(name="Intranet", url=api.url)
    server = served()
    assert "'Intranet' is private" in server.said
    assert server.get(key, "/contexts/intranet").status_code == 404
    server.get(key, SEOUL)
    ws.update("City weather", process="return 'edited'")
    assert server.get(key, SEOUL).text == "edited"


def test_a_keys_cap_is_exact_across_servers(ws, served):
    key = ws.keys.add("capped", max_calls_per_day=25)
    servers = [served(), served()]
    with ThreadPoolExecutor(16) as pool:
        responses = pool.map(lambda n: servers[n % 2].get(key, SEOUL), range(60))
        statuses = sorted(response.status_code for response in responses)
    assert statuses == [200] * 25 + [429] * 35
    assert len(ws.log(limit=100)) == 60


def test_it_ends_cleanly_with_its_calls_logged_and_loads_no_dashboard(ws, api, served, key):
    api.answer(Reply([1], delay=1), Reply([2], delay=40))
    ws.add(name="Slow", url=api.url, price_per_call=1, timeout_seconds=60)
    server = served("Slow", python=["-X", "importtime"])
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(server.get, key, "/contexts/slow") for _ in range(2)]
        while len(api.seen) < 2:
            time.sleep(0.01)
        server.process.terminate()
        server.said += server.process.communicate(timeout=60)[1]
    assert server.process.returncode == 0
    assert sorted(call.result().status_code for call in calls) == [200, 503]
    assert [result.cost for result in ws.log()] == [1, 1]
    assert "Traceback" not in server.said
    assert not {"streamlit", "pandas"} & set(server.said.split())


def test_a_port_in_use_and_a_bad_origin_are_named(cli, api):
    assert "Cannot listen" in cli("serve", "--port", api.port).stderr
    assert "not an origin" in cli("serve", "--allow-origin", "*").stderr


@pytest.mark.parametrize("name", ["City weather", "Help search"])
def test_the_msty_form_of_a_served_context_works_as_a_context(ws, served, key, name):
    server = served()
    form = ws.exchange.as_msty(name)
    assert "the sample API" in form.advice
    fields = form.fields
    copy = from_table(
        {
            "name": "In Msty",
            "method": fields["HTTP Method"],
            "url": fields["URL Endpoint"].replace("http://127.0.0.1:8700", server.url),
            "headers": parse_headers(fields["Request Headers"].replace("<KEY>", key)),
            "body": fields["Request Body"],
            "process": fields["Processing Function"],
        }
    )
    arguments = {"city": "Seoul"} if name == "City weather" else {"query": "refund"}
    assert ws.call(copy, arguments).text == ws.call(name, arguments).text


def test_a_plain_context_goes_to_msty_directly_without_its_secret(ws, cli):
    headers = {"Authorization": "Bearer fake-key-0123456789"}
    ws.add(name="Plain", url="https://api.example.com/{q:'words'}", headers=headers)
    printed = cli("export", "Plain", "--as", "msty").stdout
    assert "URL Endpoint:\nhttps://api.example.com/{q:'words'}" in printed
    assert "fake-key" not in printed
    assert "not been tried" in printed


def test_spans_go_out_only_when_asked_for_and_hold_no_content(cli, api):
    api.answer(Reply(b"", type="application/x-protobuf"))
    call = ("call", "City weather", "--var", "city=Seoul")
    cli(*call, env={"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": api.url})
    assert not api.seen
    cli(*call, env={"OTEL_EXPORTER_OTLP_ENDPOINT": api.url})
    (export,) = api.seen
    (span,) = (
        ExportTraceServiceRequest.FromString(export.body).resource_spans[0].scope_spans[0].spans
    )
    attributes = {item.key: item.value for item in span.attributes}
    assert span.name == "call City weather"
    assert attributes["livectx.tokens"].int_value > 10
    assert b"Seoul" not in export.body


def test_a_request_to_a_model_is_a_span_without_its_words(cli, api, model):
    api.answer(Reply(b"", type="application/x-protobuf"))
    model.play(says("A confidential answer."))
    cli("chat", "A confidential question?", env={"OTEL_EXPORTER_OTLP_ENDPOINT": api.url})
    (export,) = api.seen
    assert b"gen_ai.usage.input_tokens" in export.body
    assert b"confidential" not in export.body


def test_no_argument_is_lost_or_garbled_on_its_way_in(ws, api, served, key):
    ws.add(name="Find", url=api.url + "/s?q={q?}")
    server = served("Find")
    server.get(key, "/contexts/find", json={"q": "tea"})
    server.post(key, "/contexts/find", content='{"q": "mint"}'.encode("utf-8-sig"))
    assert server.get(key, "/contexts/find?q=%BC%AD%BF%EF").status_code == 400
    assert [request.query for request in api.seen] == [[("q", "tea")], [("q", "mint")]]
    misnamed = server.post(key, "/query_result", json={"code": "return 1", "handle": "r1"})
    assert misnamed.text == "query_result takes only code and result."


def test_a_client_is_told_not_to_repeat_a_post_that_may_have_worked(ws, api, served, key):
    api.answer(Reply("", 504))
    ws.add(name="Order", method="POST", url=api.url)
    assert "do not repeat it" in served("Order").post(key, "/contexts/order").text
