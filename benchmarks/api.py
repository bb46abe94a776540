"""The API that the benchmarks call, in a process of its own on loopback.

`/items/SIZE` answers with about SIZE bytes of JSON records, never the same twice.
`/texts/SIZE` has a few long texts in their place, and `/slow/MS` waits first.
"""

import asyncio
import itertools
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

WORDS = "order parcel invoice refund station harbour weekly urgent draft".split()
WORDS += "서울 부산 배송 report window garden".split()


@cache
def records(size: int) -> bytes:
    rng = random.Random(size)
    rows, total = [], 0
    while total < size - 200:
        number = rng.randrange(10**6)
        row = {
            "id": number,
            "title": " ".join(rng.choices(WORDS, k=5)),
            "price": round(rng.uniform(1, 500), 2),
            "open": rng.random() < 0.5,
            "owner": {
                "login": f"user{number % 97}",
                "url": f"https://example.com/users/{number % 97}",
            },
            "tags": rng.sample(WORDS, 2),
            "updated": f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T09:30:00Z",
        }
        rows.append(json.dumps(row, ensure_ascii=False).encode())
        total += len(rows[-1]) + 2
    return b"[" + b", ".join(rows) + b"]"


@cache
def texts(size: int) -> bytes:
    from pydoc_data.topics import topics  # Python's own help: real prose that is always at hand

    prose = " ".join(" ".join(topics.values()).split()) * (size // 200_000 + 1)
    return json.dumps(
        [{"id": start, "text": prose[start : start + 2000]} for start in range(0, size, 2040)]
    ).encode()


async def _serve() -> None:
    serial = itertools.count()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                _, route, number = (
                    (await reader.readuntil(b"\r\n\r\n")).split()[1].partition(b"?")[0].split(b"/")
                )
                if route == b"slow":
                    await asyncio.sleep(int(number) / 1000)
                items = (texts if route == b"texts" else records)(
                    2000 if route == b"slow" else int(number)
                )
                body = b'{"serial": %d, "items": %s}' % (next(serial), items)
                head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                head += b"Content-Length: %d\r\n\r\n" % len(body)
                writer.write(head + body)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # until the parent has gone


@contextmanager
def api() -> Iterator[str]:
    """Starts the server, and gives its URL."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-I", __file__], stdin=pipe, stdout=pipe, text=True
    ) as process:
        try:
            yield f"http://127.0.0.1:{process.stdout.readline().strip()}"
        finally:
            process.kill()


if __name__ == "__main__":
    asyncio.run(_serve())
