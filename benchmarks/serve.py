"""What `livectx serve` does for 32 clients, against FastMCP over HTTP.

usage: python -m benchmarks.serve [CALLS OF THE LONG RUN]
"""

import asyncio
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.api import api
from benchmarks.peer import http_command
from livectx import Workspace
from tests.browser import free_port

CLIENTS = 32
_VERSION = "2026-07-28"


def plain(key: str, target: str) -> bytes:
    head = f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n\r\n"
    return head.encode()


def over_mcp(key: str) -> bytes:
    meta = {
        "io.modelcontextprotocol/protocolVersion": _VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": "items", "arguments": {"size": 2000}, "_meta": meta}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    lines = [
        "POST /mcp HTTP/1.1",
        "Host: 127.0.0.1",
        f"Authorization: Bearer {key}",
        "Accept: application/json, text/event-stream",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        f"MCP-Protocol-Version: {_VERSION}",
        "Mcp-Method: tools/call",
        "Mcp-Name: items",
    ]
    return "\r\n".join([*lines, "", body]).encode()


async def load(port: int, request: bytes, calls: int) -> tuple[float, Counter[int]]:
    """Calls a second, and how many had each status. Plain sockets leave the cores to the server."""
    statuses: Counter[int] = Counter()
    remaining = iter(range(calls))

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for _ in remaining:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            status = int(head.split()[1])
            assert b"serial" in body or status == 429, body
            statuses[status] += 1
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return calls / (time.perf_counter() - started), statuses


def rate(port: int, request: bytes, calls: int = 1000) -> float:
    return asyncio.run(load(port, request, calls))[0]


@contextmanager
def running(command: list[str], port: int, home: str) -> Iterator[psutil.Process]:
    environment = os.environ | {"LIVECTX_HOME": home}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def against_the_peer(port: int, peer_port: int, key: str) -> None:
    runs = {
        "FastMCP, `/mcp`": (peer_port, over_mcp(key)),
        "livectx, `/mcp`": (port, over_mcp(key)),
        "livectx, `/contexts/items`": (port, plain(key, "/contexts/items?size=2000")),
    }
    rounds = [[rate(*run) for run in runs.values()] for _ in range(6)][1:]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    print("| Server and route | Calls a second | Ratio |\n|---|--:|--:|")
    for name, median in zip(runs, medians, strict=True):
        print(f"| {name} | {median:,.0f} | {median / medians[0]:.2f} |")


async def beside_a_slow_api(port: int, key: str) -> None:
    quick = plain(key, "/contexts/items?size=2000")
    alone, _ = await load(port, quick, 2000)
    slow = asyncio.create_task(load(port, plain(key, "/contexts/slow"), CLIENTS))
    beside, _ = await load(port, quick, 2000)
    await slow
    print(f"\nWhile {CLIENTS} calls wait on a slow API, the rate is {beside / alone:.2f} of usual.")


def long_run(ws: Workspace, server: psutil.Process, port: int, calls: int) -> None:
    cap = calls - 100
    request = plain(ws.keys.add("capped", max_calls_per_day=cap), "/contexts/items?size=2000")
    statuses: Counter[int] = Counter()
    memory = []
    for part in (calls // 10, calls - calls // 10):
        statuses += asyncio.run(load(port, request, part))[1]
        memory.append(server.memory_info().rss / 1e6)
    logged = len(ws.store.log.select("client = 'capped'"))
    print(f"Of {calls:,} calls under a cap of {cap:,}: {dict(statuses)}, and {logged:,} logged.")
    print(f"Memory after a tenth: {memory[0]:.0f} MB. At the end: {memory[1]:.0f} MB.")


def main() -> None:
    port, peer_port = free_port(), free_port()
    with tempfile.TemporaryDirectory() as home, api() as url, Workspace(home) as ws:
        ws.add(name="items", url=url + "/items/{size}")
        ws.add(name="slow", url=url + "/slow/8000")
        key = ws.keys.add("benchmark")
        command = [sys.executable, "-m", "livectx", "serve", "items", "slow", "--port", str(port)]
        with running(command, port, home) as server:
            with running(http_command(url, peer_port), peer_port, home):
                against_the_peer(port, peer_port, key)
            asyncio.run(beside_a_slow_api(port, key))
            long_run(ws, server, port, int(sys.argv[1]) if sys.argv[1:] else 100_000)


if __name__ == "__main__":
    main()
