"""Trials of crowding, killing and limits. The tests run small versions of them."""

import gzip
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.api import api
from livectx import Workspace
from tests.servers import Reply, Server

ROOT = Path(__file__).parent.parent

CROWD = """
import sys
from concurrent.futures import ThreadPoolExecutor
from livectx import Workspace
with Workspace(sys.argv[1]) as ws, ThreadPoolExecutor(8) as pool:
    context = ws.load(sys.argv[2])
    assert all(pool.map(lambda _: ws.call(context).ok, range(int(sys.argv[3]))))
"""

VICTIM = """
import itertools, os, sys, threading
from livectx import Workspace
ws = Workspace(sys.argv[1])

def save():
    for number in itertools.count():
        headers = {"X-API-Key": f"fake-key-{number % 3}"}
        ws.update("Help search", notes=f"{number} " * 2000, headers=headers)

ws.call("quick")
threading.Thread(target=save).start()
threading.Thread(target=ws.call, args=["endless"]).start()
while True:
    os.write(1, b"%d\\n" % ws.call("quick").id)
"""


def crowd(folder: Path, url: str, calls: int, processes: int = 4) -> int:
    """Processes of 8 threads share a new workspace. Returns the rows logged."""
    file = folder / "crowd.toml"
    file.write_text(f'name = "a"\nurl = "{url}"')
    command = [sys.executable, "-c", CROWD, folder / "crowd", file, str(calls // processes)]
    running = [subprocess.Popen(command, cwd=ROOT) for _ in range(processes)]
    assert [process.wait() for process in running] == [0] * processes
    with closing(sqlite3.connect(folder / "crowd" / "livectx.db")) as db:
        return db.execute("SELECT count(*) FROM calls WHERE outcome = 'ok'").fetchone()[0]


def kills(home: Path, url: str, times: int) -> int:
    """`kill -9` during saves and calls, with a check after each. Returns the calls that ended."""
    rng, returned = random.Random(9), set()
    with Workspace(home) as ws:
        ws.add(name="quick", url=url, process="return data")
        ws.add(name="endless", url=url, process="while (true) {}")
    for _ in range(times):
        with subprocess.Popen(
            [sys.executable, "-c", VICTIM, home], stdout=subprocess.PIPE, cwd=ROOT
        ) as victim:
            first = victim.stdout.readline()
            time.sleep(rng.uniform(0, 0.6))
            workers = psutil.Process(victim.pid).children(recursive=True)
            victim.kill()
            returned |= set(map(int, (first + victim.stdout.read()).split()))
        assert workers
        deadline = time.monotonic() + 20
        while any(map(_is_alive, workers)):
            assert time.monotonic() < deadline, "a worker was left behind"
            time.sleep(0.02)
        with Workspace(home) as ws, closing(sqlite3.connect(home / "livectx.db")) as db:
            contexts, broken = ws.scan()
            assert (len(contexts), broken) == (7, [])
            assert all(secret.source for secret in ws.secret_uses())
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert returned <= {row[0] for row in db.execute("SELECT id FROM calls")}
    return len(returned)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _bomb() -> Reply:
    return Reply(
        gzip.compress(bytes(200_000_000), 6),
        type="text/plain",
        headers={"Content-Encoding": "gzip"},
    )


LIMITS = {
    "200 MB of gzip": (_bomb, "", "32 MB"),
    "30 MB of open brackets": (lambda: Reply("[" * 30_000_000), "", "200 levels"),
    "30 MB of open XML elements": (
        lambda: Reply("<a>" * 10_000_000),
        "read_as = 'xml'",
        "200 levels",
    ),
    "a function that fills memory": (
        Reply,
        "process = 'const a = []; for (;;) a.push(new Array(1e6).fill(1.5))'",
        "512 MB",
    ),
    "a function that never ends": (Reply, "process = 'for (;;) {}'", "5 seconds"),
}


def limit(folder: Path, name: str) -> float:
    """`livectx call` with 2 GB of memory must refuse, and name the limit. Returns the ms."""
    reply, keys, words = LIMITS[name]
    with Server(reply()) as server:
        file = folder / "limit.toml"
        file.write_text(f'name = "a"\nurl = "{server.url}"\n{keys}')
        command = [
            "bash",
            "-c",
            'ulimit -d 2000000 && exec "$@"',
            "-",
            sys.executable,
            "-m",
            "livectx",
            "call",
            file,
            "--json",
        ]
        environment = os.environ | {"LIVECTX_HOME": str(folder / "limits")}
        result = json.loads(
            subprocess.run(command, env=environment, cwd=ROOT, capture_output=True).stdout
        )
    assert words in result["error"], result["error"]
    return result["ms"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, api() as url:
        folder = Path(name)
        print("| Trial | Result |\n|---|---|")
        print(
            f"| 4 processes of 8 threads make 10,000 calls "
            f"| {crowd(folder, f'{url}/items/2000', 10_000):,} rows |"
        )
        returned = kills(folder / "kills", f"{url}/items/2000", 50)
        print(
            f"| `kill -9` at 50 random moments "
            f"| all {returned:,} returned calls logged; files whole; no worker left |"
        )
        for trial in LIMITS:
            print(
                f"| {trial}, under `ulimit -d` of 2 GB "
                f"| refused in {limit(folder, trial) / 1000:.1f} s |"
            )


if __name__ == "__main__":
    main()
