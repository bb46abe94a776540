"""Imports against parsing alone, and MCP calls against the same calls made in-process."""

import asyncio
import json
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from mcp import Client, StdioServerParameters

from benchmarks.api import api
from benchmarks.timing import compare, heading, timed
from livectx import Workspace, units
from livectx.definition import dumps
from livectx.store.disk import write


def document(operations: int) -> dict[str, Any]:
    """Half of them GET with six parameters, half POST with a body of twenty fields."""
    about = "What this holds, in as many words as API documents usually spend on it."
    paths, schemas = {}, {}
    for n in range(operations // 2):
        fields = {
            f"field_{i}": {"type": ("string", "integer")[i % 2], "description": about}
            for i in range(20)
        }
        schemas[f"Thing{n}"] = {"type": "object", "properties": fields, "required": ["field_0"]}
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/Thing{n}"}}}
        query = [
            {"name": f"p{i}", "in": "query", "description": about, "schema": {"type": "string"}}
            for i in range(6)
        ]
        shared = {
            "description": about * 5,
            "responses": {"200": {"description": about, "content": content}},
        }
        paths[f"/things{n}/{{id}}"] = {
            "get": {"operationId": f"getThing{n}", "parameters": query} | shared,
            "post": {"operationId": f"addThing{n}", "requestBody": {"content": content}} | shared,
        }
    root = {"openapi": "3.0.3", "servers": [{"url": "https://api.example.com"}], "paths": paths}
    return dict(json.loads(json.dumps(root | {"components": {"schemas": schemas}})))


def listing(ws: Workspace, operations: int) -> None:
    root = document(operations)
    as_json, as_yaml = json.dumps(root, indent=1), yaml.dump(root, Dumper=yaml.CSafeDumper)
    parse = timed(lambda: yaml.load(as_yaml, yaml.CSafeLoader))
    for kind, text in (("YAML", as_yaml), ("JSON", as_json)):
        work = f"List {operations:,} operations, {units.size(len(text))} of {kind}"
        work += " / PyYAML's C loader on the YAML"
        compare(work, timed(partial(ws.exchange.read, text)), parse, rounds=3)


def saving(ws: Workspace, operations: int) -> None:
    contexts = ws.exchange.read(json.dumps(document(operations))).contexts

    def add() -> None:
        with tempfile.TemporaryDirectory() as home, Workspace(home) as fresh:
            fresh.exchange.add(contexts)

    def write_files() -> None:
        with tempfile.TemporaryDirectory() as folder:
            for number, context in enumerate(contexts):
                write(Path(folder, f"{number}.toml"), dumps(context))

    compare(
        f"Save {operations:,} contexts / writing their files",
        timed(add),
        timed(write_files),
        rounds=1,
    )


def curl(ws: Workspace, fields: int) -> None:
    body = json.dumps({f"field_{n}": "some words" for n in range(fields)})
    text = f"curl https://api.example.com/a -H 'X-Api-Key: 0123456789' --json '{body}'"
    ours, theirs = timed(lambda: ws.exchange.read(text), 5), timed(lambda: shlex.split(text), 5)
    compare(f"Read a curl command of {units.size(len(text))} / `shlex.split`", ours, theirs)


def mcp(ws: Workspace, size: int) -> None:
    with api() as url:
        context = ws.add(name=f"items_{size}", mode="pull", url=f"{url}/items/{size}")
        command = ["-m", "livectx", "mcp", context.name]
        server = StdioServerParameters(
            command=sys.executable, args=command, env={"LIVECTX_HOME": str(ws.path)}
        )

        async def measure() -> None:
            async with Client(server) as client:
                loop = asyncio.get_running_loop()

                def call() -> None:
                    assert (
                        not asyncio.run_coroutine_threadsafe(client.call_tool(context.name), loop)
                        .result()
                        .is_error
                    )

                work = f"An MCP call over stdio, {units.size(size)} / `Workspace.call`"
                await asyncio.to_thread(
                    compare, work, timed(call, 30), timed(lambda: ws.call(context), 30)
                )

        asyncio.run(measure())


def main() -> None:
    heading()
    with tempfile.TemporaryDirectory() as home, Workspace(home) as ws:
        for work, size in ((curl, 70), (listing, 106), (saving, 30), (mcp, 2000)):
            work(ws, size)
            work(ws, size * 10)


if __name__ == "__main__":
    main()
