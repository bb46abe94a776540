"""The peer: FastMCP's `from_openapi` tools over the benchmarks' API, in a process of its own."""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def fastmcp(url: str) -> Iterator[Callable[[str, int, int], float]]:
    """Gives a function of (route, response size, calls): the median seconds of a call in memory."""
    pipe = subprocess.PIPE
    command = [sys.executable, "-I", __file__, url]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def measure(route: str, size: int, calls: int) -> float:
            print(route, size, calls, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield measure


def http_command(url: str, port: int) -> list[str]:
    """The command that serves the same tools at `/mcp`."""
    return [sys.executable, "-I", __file__, url, str(port)]


def _server(url: str):
    import httpx2
    from fastmcp import FastMCP

    size = {"name": "size", "in": "path", "required": True, "schema": {"type": "integer"}}
    operation = {"parameters": [size], "responses": {"200": {"description": "Items"}}}
    paths = {
        f"/{route}/{{size}}": {"get": operation | {"operationId": route}}
        for route in ("items", "texts")
    }
    document = {"openapi": "3.0.0", "info": {"title": "a", "version": "1"}, "paths": paths}
    return FastMCP.from_openapi(document, httpx2.AsyncClient(base_url=url, trust_env=False))


async def _answer(url: str) -> None:
    from fastmcp import Client

    async with Client(_server(url)) as client:
        while True:
            line = await asyncio.to_thread(sys.stdin.readline)
            if not line:
                return
            route, size, calls = line.split()
            times = []
            for _ in range(int(calls)):
                started = time.perf_counter()
                await client.call_tool(route, {"size": int(size)})
                times.append(time.perf_counter() - started)
            print(statistics.median(times), flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        asyncio.run(_answer(sys.argv[1]))
    else:
        _server(sys.argv[1]).run(
            "http",
            host="127.0.0.1",
            port=int(sys.argv[2]),
            json_response=True,
            show_banner=False,
            log_level="warning",
        )
