"""What a call costs, from Python and from the command line."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil

from benchmarks.api import api
from benchmarks.peer import fastmcp
from benchmarks.timing import compare, heading, timed
from livectx import Workspace

MAP = "return data.items.map((item) => ({id: item.id, title: item.title}))"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        api() as url,
        Workspace(home) as ws,
        fastmcp(url) as peer,
    ):
        ws.secrets.set("KEY", "fake-benchmark-key")
        plain = {"url": url + "/items/{size}", "max_tokens": 0}
        ws.add(name="plain", **plain)
        ws.add(name="keyed", headers={"X-API-Key": "${KEY}"}, **plain)
        ws.add(name="mapped", process=MAP, **plain)
        ws.add(name="picked", picks=["items[].id", "items[].title"], **plain)
        ws.add(name="redacted", redact=["email", "phone", "card", "kr_rrn"], **plain)
        for items in (1, 5):
            follow = {"items": "data.items", "url": "/slow/200", "max": items}
            ws.add(name=f"follow {items}", url=f"{url}/items/2000", follow=follow)
        ws.add(name="texts", url=url + "/texts/{size}", max_tokens=0)
        ws.add(name="cut", url=plain["url"])
        slow = [ws.add(name=f"slow {number}", url=f"{url}/slow/200") for number in range(8)]

        def call(name: str, size: int) -> None:
            assert ws.call(name, {"size": size}).ok

        heading("FastMCP")
        for work, name, size, calls in (
            ("`Workspace.call`, 2 KB", "plain", 2_000, 300),
            ("the same with a secret to mask", "keyed", 2_000, 300),
            ("the same with a JavaScript map", "mapped", 2_000, 50),
            ("1 MB of small records, whole", "plain", 1_000_000, 15),
            ("the same with a secret to mask", "keyed", 1_000_000, 15),
            ("the same with a JavaScript map", "mapped", 1_000_000, 15),
            ("the same with two fields picked", "picked", 1_000_000, 15),
            ("the same fitted to 20,000 tokens", "cut", 1_000_000, 15),
            ("1 MB of long texts, whole", "texts", 1_000_000, 15),
        ):
            route = "texts" if name == "texts" else "items"
            ours = timed(partial(call, name, size), calls)
            compare(work, ours, partial(peer, route, size, calls))

        print()
        heading()
        compare(
            "8 Push contexts of 200 ms, against one",
            timed(partial(ws.push, slow)),
            timed(partial(ws.push, slow[:1])),
        )
        five, one = (timed(partial(ws.call, f"follow {items}")) for items in (5, 1))
        compare("5 follow-ups of 200 ms, against one", five, one)
        for name in ("plain", "mapped", "cut", "redacted"):
            large, small = (timed(partial(call, name, size)) for size in (20_000_000, 2_000_000))
            compare(f"20 MB against 2 MB, {name}", large, small, rounds=3)

        def process(*command: object) -> partial[object]:
            environment = os.environ | {"LIVECTX_HOME": home}
            return partial(
                subprocess.run, command, env=environment, check=True, stdout=subprocess.DEVNULL
            )

        livectx = Path(sys.executable).with_name("livectx")
        script = timed(
            process(
                sys.executable, "-c", f"import httpx2; print(httpx2.get('{url}/items/2000').text)"
            )
        )
        compare(
            "`livectx call`, against an httpx2 script",
            timed(process(livectx, "call", "plain", "--var", "size=2000")),
            script,
        )
        compare(
            "the same with a JavaScript map",
            timed(process(livectx, "call", "mapped", "--var", "size=2000")),
            script,
        )

        memory = []
        for calls in (5_000, 45_000):
            timed(partial(call, "keyed", 2_000), calls)()
            memory.append(psutil.Process().memory_info().rss / 1e6)
        few, many = (
            timed(process(livectx, "log", "--json", "--limit", str(limit))) for limit in (20, 200)
        )
        compare("`livectx log` of 200 calls, against 20, in a log of 50,000", many, few)
        print(f"\nMemory after 5,000 calls: {memory[0]:.0f} MB. After 50,000: {memory[1]:.0f} MB.")


if __name__ == "__main__":
    main()
