"""FastMCP's `from_openapi` tool through its in-memory client, in a virtual environment of its own."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

REQUIREMENT = "fastmcp==4.2.12"


@contextmanager
def fastmcp(url: str) -> Iterator[Callable[[str, int, int], float]]:
    """Gives a function of (route, response size, calls) that returns the median seconds of a call."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder)
        python = Path(folder, "Scripts" if sys.platform == "win32" else "bin", "python")
        subprocess.run(
            [sys.executable, "-m", "pip", "--python", python, "install", "-q", REQUIREMENT],
            check=True,
        )
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [python, "-I", __file__, url], stdin=pipe, stdout=pipe, text=True
        ) as process:

            def measure(route: str, size: int, calls: int) -> float:
                print(route, size, calls, file=process.stdin, flush=True)
                return float(process.stdout.readline())

            yield measure


async def _answer(url: str) -> None:
    import httpx2
    from fastmcp import Client, FastMCP

    size = {"name": "size", "in": "path", "required": True, "schema": {"type": "integer"}}
    operation = {"parameters": [size], "responses": {"200": {"description": "Items"}}}
    paths = {
        f"/{route}/{{size}}": {"get": operation | {"operationId": route}}
        for route in ("items", "texts")
    }
    document = {"openapi": "3.0.0", "info": {"title": "a", "version": "1"}, "paths": paths}
    async with Client(
        FastMCP.from_openapi(document, httpx2.AsyncClient(base_url=url, trust_env=False))
    ) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            route, wanted, calls = line.split()
            times = []
            for _ in range(int(calls)):
                started = time.perf_counter()
                await client.call_tool(route, {"size": int(wanted)})
                times.append(time.perf_counter() - started)
            print(statistics.median(times), flush=True)


if __name__ == "__main__":
    asyncio.run(_answer(sys.argv[1]))
