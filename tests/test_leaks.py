"""A planted key, every page and command, failures and echoes; then a search for it everywhere."""

import base64
import json
import subprocess
import sys
from urllib.parse import quote

import psutil

from livectx import Workspace, background
from tests.browser import ROOT, ask, click, finished, settle, toggle, visit
from tests.model_server import calls, echoes
from tests.servers import Reply

CORE = "Zq7plantedKx9"
KEY = f"fake/{CORE}+key="


def echo(request):
    said = {
        "target": request.target,
        "headers": dict(request.headers),
        "body": request.body.decode(),
    }
    text = json.dumps(said | {"again": quote(request.target)}).replace("/", "\\/")
    return Reply(text, 403 if "fail" in request.path else 200, headers={"X-Echo": request.target})


async def over_mcp(home, names):
    from mcp import Client, StdioServerParameters

    command = {"command": sys.executable, "args": ["-m", "livectx", "mcp", *names], "cwd": ROOT}
    async with Client(StdioServerParameters(**command, env={"LIVECTX_HOME": str(home)})) as client:
        tools = (await client.list_tools()).tools
        return [str(tools), *[str(await client.call_tool(tool.name, {})) for tool in tools]]


def test_a_key_reaches_its_api_and_nothing_else(ws, api, model, cli, dashboard, page, home):
    api.answer(echo)
    for sample in ws.contexts():
        ws.delete(sample)
    ws.secrets.set("KEY", KEY)
    everywhere = {
        "method": "POST",
        "headers": {"X-Key": "${KEY}"},
        "body": '{"k": "${KEY}"}',
        "checks": [{"contains": "?"}],
    }
    signed = everywhere | {"auth": {"type": "basic", "user": "me", "password": "${KEY}"}}
    ws.add(
        name="Echo",
        url=api.url + "/s?k=${KEY}",
        cache_seconds=60,
        process="console.log(data); return [data, response]",
        **signed,
    )
    ws.add(name="Fails", mode="pull", url=api.url + "/fail?k=${KEY}", **signed)
    ws.add(
        name="Throws",
        url=api.url + "/${KEY}",
        process="throw new Error(JSON.stringify(data))",
        **everywhere,
    )
    ws.add(name="Refused", url="http://127.0.0.1:9/?k=${KEY}", **everywhere)
    by_hand = home / "contexts" / "by-hand.toml"
    by_hand.write_text(f'name = "By hand"\nurl = "{api.url}/?api_key={quote(KEY, safe="")}"\n')
    names = ["Echo", "Fails", "Throws", "Refused", "By hand"]
    model.play(
        lambda body: echoes(body) if len(model.requests) % 2 == 0 else calls(("fails", {}))(body)
    )

    commands = [["call", name, *flag] for name in names for flag in ([], ["--json"])]
    commands += [["chat", "Hello", *(word for name in names for word in ("-c", name)), "--json"]]
    commands += [
        ["list"],
        ["list", "--json"],
        ["log"],
        ["log", "--json"],
        ["log", "--csv"],
        ["secret", "list"],
    ]
    commands += [["check", "--json"], *(["export", name] for name in names)]
    seen = [done.stdout + done.stderr for done in (cli(*command) for command in commands)]
    seen += [
        cli("import", "-", "--json", input=f"curl -H 'X-Api-Key: {KEY}' {api.url}/imported").stdout
    ]
    seen += background.run(over_mcp(home, names))

    page.on(
        "websocket",
        lambda socket: socket.on("framereceived", lambda frame: seen.append(str(frame))),
    )
    site = dashboard()
    visit(page, site.url)
    for name in names:
        click(page, name)
        click(page, "Test Connection")
        seen.append(page.content())
    click(page, "Use it")
    click(page, "Close")
    for link in ("Open in Playground", "Costs", "Settings"):
        click(page, link, "link")
        if "Playground" in link:
            click(page, "Test Connection")
        for tab in page.get_by_role("tab").all():
            tab.click()
            settle(page)
            seen.append(page.content())
    visit(page, f"{site.url}/chat")
    for name in names:
        toggle(page, name)
    ask(page, "Hello")
    finished(page, 1)
    click(page, "What the model saw")
    seen += [page.content(), site.output(), json.dumps(model.requests)]
    stored = [
        path
        for path in home.rglob("*")
        if path.is_file() and path.name not in ("secrets.toml", by_hand.name)
    ]
    seen += [path.read_bytes().decode("latin-1") for path in stored]

    assert sum(CORE in request.target for request in api.seen) > 10
    assert "***KEY***" in json.dumps(model.requests)
    forms = [CORE, base64.b64encode(f"me:{KEY}".encode()).decode()[:24]]
    for form in forms:
        leaks = [text[max(text.find(form) - 200, 0) :][:400] for text in seen if form in text]
        assert leaks == []
    assert [url for url in page.requested if not url.startswith((site.url, "data:", "blob:"))] == []
    peers = {
        link.raddr.ip for link in psutil.Process(site.process.pid).net_connections() if link.raddr
    }
    assert peers == {"127.0.0.1"}


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True)


def test_two_workspaces_share_definitions_through_git_and_no_key(ws, serve, model, cli, tmp_path):
    payroll = serve(echo)
    weather = serve(echo)
    git(ws.path, "init", "-q")
    git(ws.path, "add", "-A")
    git(ws.path, "commit", "-qm", "Start")
    git(tmp_path, "clone", "-q", ws.path, "theirs")

    # Each pastes a key, and on loopback both keys get the same name.
    ws.add(name="Payroll", url=payroll.url, headers={"X-API-Key": KEY})
    with Workspace(tmp_path / "theirs") as theirs:
        theirs.add(
            name="Weather",
            url=weather.url,
            headers={"X-API-Key": "fake-weather-key"},
            checks=[{"contains": "target"}],
        )
        for folder in (ws.path, theirs.path):
            git(folder, "add", "-A")
            git(folder, "commit", "-qm", "Add a context")
        git(ws.path, "pull", "-q", "--no-rebase", "--no-edit", theirs.path)
        git(theirs.path, "pull", "-q", "--no-rebase")
        assert theirs.call("Payroll").outcome == "refused"
    assert payroll.seen == []

    model.play(echoes)
    commands = [["call", "Weather"], ["check", "Weather"], ["chat", "Hello", "-c", "Weather"]]
    seen = [done.stdout + done.stderr for done in (cli(*command) for command in commands)]
    seen += background.run(over_mcp(ws.path, ["Weather"]))[1:-1]  # the last is the query
    for text in seen:
        assert f"livectx secret allow API_KEY {weather.url}" in text
    assert weather.seen == []
    assert ws.call("Payroll").ok

    history = git(ws.path, "log", "--all", "--patch")
    assert "origins.toml" not in history
    assert "fake-weather-key" not in history
    assert CORE not in history + json.dumps(model.requests) + "".join(seen)
