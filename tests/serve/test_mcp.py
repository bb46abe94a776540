"""`livectx mcp`, through the SDK's own client over real stdio."""

import asyncio
import json

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from livectx import Workspace
from tests.servers import Reply

KEY = "k3y-0123456789abcdef"
ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


def talk(ws, conversation, *names, **options):
    """Starts the server as a client would, from the configuration that the Use it panel gives."""
    server = StdioServerParameters(
        **json.loads(ws.exchange.as_mcp_config(names))["mcpServers"]["livectx"]
    )

    async def run():
        async with Client(server, **options) as client:
            await conversation(client)

    asyncio.run(asyncio.wait_for(run(), 120))


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.is_error, result.content[0].text


async def tool_names(client):
    *contexts, query = (await client.list_tools()).tools
    assert query.name == "query_result"
    return [tool.name for tool in contexts]


def test_from_a_curl_command_with_a_key_to_an_mcp_client_in_another_workspace(
    cli, api, tmp_path, home
):
    api.answer(
        lambda request: {"echo": request.headers["Authorization"], "q": dict(request.query)["q"]}
    )
    command = f"curl '{api.url}/search?q={{q}}' \\\n  -H 'Authorization: Bearer {KEY}'"
    assert cli("import", "-", "--name", "Search", input=command).returncode == 0
    (tmp_path / "search.toml").write_text(cli("export", "Search").stdout)

    second = {"LIVECTX_HOME": str(tmp_path / "second")}
    imported = cli("import", tmp_path / "search.toml", env=second)
    assert "livectx secret set AUTHORIZATION" in imported.stderr
    assert cli("secret", "set", "AUTHORIZATION", input=KEY, env=second).returncode == 0

    async def conversation(client):
        assert await call(client, "search", q="녹차") == (
            False,
            '{"echo":"Bearer ***AUTHORIZATION***","q":"녹차"}',
        )

    with Workspace(tmp_path / "second") as ws:
        talk(ws, conversation, "Search")
    assert api.seen[0].headers["Authorization"] == f"Bearer {KEY}"
    holders = {
        path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    }
    assert holders == {home / "secrets.toml", tmp_path / "second" / "secrets.toml"}


@ERAS
def test_tools_and_resources_are_those_of_the_workspace(ws, api, mode):
    ws.add(name="Intranet", url=api.url)
    ws.add(name="Keyed", url="http://sample.invalid/rates?k=${K}")
    ws.add(name="Local", url="http://sample.invalid/rates", local_only=True)
    ws.add(name="Pushed", url="http://sample.invalid/weather/{도시}")

    async def conversation(client):
        listed = (await client.list_tools()).tools[:-1]
        served = ["City weather", "Exchange rates", "Help search", "Pushed"]
        served += ["Shop orders", "Today's notices"]
        schemas = [
            {"name": t.name, "description": t.description, "input_schema": t.input_schema}
            for t in listed
        ]
        assert schemas == ws.tool_schemas(served, "anthropic")
        assert await call(client, "city_weather", city="Seoul") == (
            False,
            ws.call("City weather", {"city": "Seoul"}).text,
        )
        for hidden in ("intranet", "keyed", "local"):
            assert (await call(client, hidden))[0]
            with pytest.raises(MCPError):
                await client.read_resource(f"livectx://contexts/{hidden}")

        uris = [resource.uri for resource in (await client.list_resources()).resources]
        ids = ["exchange-rates", "shop-orders", "todays-notices"]
        assert uris == [f"livectx://contexts/{id_}" for id_ in ids]
        assert "KRW" in (await client.read_resource(uris[0])).contents[0].text
        (template,) = (await client.list_resource_templates()).resource_templates
        assert template.uri_template == "livectx://contexts/pushed{?value1}"
        assert (
            "Seoul"
            in (await client.read_resource("livectx://contexts/pushed?value1=Seoul"))
            .contents[0]
            .text
        )
        with pytest.raises(MCPError, match="Missing a value"):
            await client.read_resource("livectx://contexts/pushed")

        ws.update("City weather", local_only=True)
        ws.update("Exchange rates", url=api.url)
        assert (await call(client, "city_weather", city="Seoul"))[0]
        assert (await call(client, "exchange_rates"))[0]
        assert await tool_names(client) == [
            "help_search",
            "pushed",
            "shop_orders",
            "todays_notices",
        ]

    talk(ws, conversation, mode=mode)
    assert api.seen == []


def test_limits_cache_cap_failures_and_the_log(ws, api):
    api.answer(list(range(5000)), Reply("no such thing", status=404))
    keys = {
        "cache_seconds": 60,
        "max_calls_per_day": 2,
        "max_tokens": 100,
        "variables": {"n": {"type": "integer"}},
    }
    ws.add(name="Capped", mode="pull", url=api.url + "/{n}", **keys)

    async def conversation(client):
        assert await tool_names(client) == ["capped"]
        failed, first = await call(client, "capped", n=1)
        assert not failed
        assert len(first) < 600
        _, second = await call(client, "capped", n="1")
        assert second.startswith("This data is from the cache")
        assert second.endswith(first)
        for arguments, said in [
            ({"n": "x"}, "whole number"),
            ({}, "Missing"),
            ({"n": 2}, "404"),
            ({"n": 3}, "cap"),
        ]:
            failed, text = await call(client, "capped", **arguments)
            assert failed
            assert said in text

    talk(ws, conversation, "Capped")
    log = ws.log()[::-1]
    assert [result.outcome for result in log] == [
        "ok",
        "cached",
        "failed",
        "failed",
        "failed",
        "refused",
    ]
    assert {result.caller for result in log} == {"mcp"}
    assert log[0].truncated
    assert len(api.seen) == 2


@ERAS
def test_a_confirm_context_asks_through_the_client_each_time(ws, api, mode):
    ws.add(
        name="Order",
        method="POST",
        url=f"{api.url}/?api_key={KEY}",
        body='{"item": "{item}"}',
        confirm=True,
    )
    answers, questions = ["accept", "decline", "cancel", "decline"], []

    async def person(_, params):
        questions.append(params.message)
        action = answers.pop(0)
        return types.ElicitResult(action=action, content={} if action == "accept" else None)

    async def conversation(client):
        assert [(await call(client, "order", item="tea"))[0] for _ in range(3)] == [
            False,
            True,
            True,
        ]
        assert "Missing a value" in (await call(client, "order"))[1]
        with pytest.raises(MCPError, match="declined"):
            await client.read_resource("livectx://contexts/order?item=tea")

    talk(ws, conversation, "Order", mode=mode, elicitation_callback=person)
    assert [seen.json for seen in api.seen] == [{"item": "tea"}]
    assert all('{"item": "tea"}' in question and KEY not in question for question in questions)
    assert [result.outcome for result in ws.log()[::-1]] == [
        "ok",
        "refused",
        "refused",
        "failed",
        "refused",
    ]


@ERAS
def test_a_confirm_context_is_refused_where_the_client_cannot_ask(ws, api, mode):
    ws.add(name="Order", url=api.url, confirm=True)

    async def conversation(client):
        failed, text = await call(client, "order")
        assert failed
        assert "turn `confirm` off" in text
        assert "cannot be used now" in (await client.list_tools()).tools[0].description

    talk(ws, conversation, "Order", mode=mode)
    assert api.seen == []
    assert ws.log()[0].outcome == "refused"


def test_naming_a_local_only_or_unknown_context_stops_the_server(cli, ws):
    ws.update("City weather", local_only=True)
    for name, said in [("City weather", "local-only"), ("Nothing", "No context")]:
        done = cli("mcp", name)
        assert done.returncode == 2
        assert done.stdout == ""
        assert said in done.stderr
    assert cli("mcp").returncode == 0


def test_a_cut_result_can_be_queried(ws, api):
    api.answer([{"id": n, "even": n % 2 == 0} for n in range(3000)])
    ws.add(name="Rows", url=api.url, max_tokens=300)

    async def conversation(client):
        assert "query_result" in (await call(client, "rows"))[1]
        code = "return data.filter((row) => row.even).length"
        assert await call(client, "query_result", code=code) == (False, "1500")

    talk(ws, conversation, "Rows")
    assert len(api.seen) == 1
