"""`livectx serve` with clients that were written elsewhere."""

import asyncio
import shutil
import subprocess

import fastmcp
import httpx2
import mcp
import openapi_spec_validator
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.conftest import need


def http_client(key, url=""):
    return httpx2.AsyncClient(
        base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60
    )


def sdk_client(server, key, **options):
    transport = streamable_http_client(f"{server.url}/mcp", http_client=http_client(key))
    return mcp.Client(transport, **options)


async def use(client):
    """What a model's host does: list the tools, call one, and query its result."""
    async with client:
        listed = await client.list_tools()
        weather = await client.call_tool("city_weather", {"city": "서울"})
        query = await client.call_tool("query_result", {"code": "return data.city"})
        search = await client.call_tool("help_search", {"query": "refund"})
    assert {tool.name for tool in getattr(listed, "tools", listed)} == {
        "city_weather",
        "help_search",
        "query_result",
    }
    assert "light rain" in weather.content[0].text
    assert query.content[0].text == "Seoul"
    assert "Refund" in search.content[0].text


@pytest.fixture
def server(ws, served):
    ws.update("City weather", process=None)
    return served("City weather", "Help search")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_sdk(server, key, mode):
    asyncio.run(use(sdk_client(server, key, mode=mode)))


def test_fastmcp(server, key):
    asyncio.run(use(fastmcp.Client(f"{server.url}/mcp", auth=key)))


def test_fastmcp_makes_tools_of_the_openapi_document(server, key):
    document = server.get(key, "/openapi.json").json()
    tools = fastmcp.FastMCP.from_openapi(document, http_client(key, document["servers"][0]["url"]))
    asyncio.run(use(fastmcp.Client(tools)))


def test_the_openapi_document_is_valid_for_every_kind_of_variable(ws, api, served, key):
    variables = {
        "도시": {"enum": ["서울"]},
        "ids": {"type": "array", "items": "integer"},
        "code": {"pattern": "[A-Z]+", "default": "A"},
    }
    ws.add(name="Flat", url=api.url + "/{도시}?id={ids}&c={code}", variables=variables)
    ws.add(name="Nested", url=api.url + "/?f={filter}", variables={"filter": {"type": "object"}})
    server = served("Flat", "Nested")
    document = server.get(key, "/openapi.json").json()
    openapi_spec_validator.validate(document)
    assert list(document["paths"]["/contexts/nested"]) == ["post"]
    assert server.get(key, "/contexts/flat?value1=서울&ids=4&ids=9").status_code == 200
    assert api.seen[0].query == [("id", "4"), ("id", "9"), ("c", "A")]


def test_curl(server, key):
    need(shutil.which("curl"), "curl is not installed")
    url = f"{server.url}/contexts/help_search"
    command = ["curl", "-fsS", "--noproxy", "*", "-H", f"Authorization: Bearer {key}", url]
    assert b"Refund" in subprocess.check_output([*command, "-d", '{"query": "refund"}'])


@pytest.mark.parametrize(("mode", "sent"), [("auto", 1), ("legacy", 0)])
def test_approval_over_http_shows_no_address(ws, api, served, key, mode, sent):
    ws.add(name="Order", mode="pull", method="POST", url=api.url + "/{part}", confirm=True)
    server = served("Order")
    asked = []

    async def approve(_, question):
        asked.append(question.message)
        return mcp.types.ElicitResult(action="accept", content={})

    async def order():
        async with sdk_client(server, key, mode=mode, elicitation_callback=approve) as client:
            return await client.call_tool("order", {"part": "cog"})

    assert asyncio.run(order()).is_error == (not sent)
    assert len(api.seen) == sent
    assert asked == ['Allow \'Order\' to send this request?\n\n{"part":"cog"}'] * sent
