"""One call never harms another, and a request that went out is always in the log."""

import asyncio
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from livectx import background
from tests.browser import ROOT
from tests.servers import Reply

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

FORKING = """
import multiprocessing
from livectx import Workspace

ws = Workspace()

def ask(word):
    return ws.call("Echo", {"word": word}).text

def ask_in(workspace):
    return workspace.call("Echo", {"word": "sent"}).text

print(ask("a"))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map(ask, "bc"), *pool.map(ask_in, [ws]))
print(*map(ask, "def"))
"""

NO_SUBPROCESSES = """
import asyncio
from asyncio.selector_events import BaseSelectorEventLoop
from livectx import Workspace

class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        return BaseSelectorEventLoop()

    def get_child_watcher(self):
        raise NotImplementedError

asyncio.set_event_loop_policy(Policy())
print(Workspace().call("Echo", {"word": "a"}).text)
"""


def python(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def echo(ws, api):
    api.answer(lambda request: dict(request.query))
    ws.add(name="Echo", url=api.url + "/?word={word}", process="return data.word.toUpperCase()")


@posix_only
def test_a_workspace_works_on_both_sides_of_a_fork(ws, echo):
    done = python(FORKING)
    assert done.stdout.splitlines() == ["A", "B C SENT", "D E F"], done.stderr
    assert len(ws.log()) == 7


def test_a_function_runs_whatever_the_programs_loop_policy(echo):
    done = python(NO_SUBPROCESSES)
    assert done.stdout == "A\n", done.stderr


def test_calls_share_a_fetch_and_not_a_failure_of_their_function(ws, api):
    api.answer(Reply({"a": 1}, delay=0.5))
    ws.add(
        name="Shared",
        url=api.url,
        cache_seconds=60,
        variables={"field": {}},
        process="return data[placeholders.field].toFixed(1)",
    )

    async def both():
        return await asyncio.gather(*(ws.acall("Shared", {"field": field}) for field in "xa"))

    bad, good = asyncio.run(both())
    assert "toFixed" in bad.error
    assert good.text == "1.0"
    assert len(api.seen) == 1


def test_calls_that_share_a_failed_fetch_all_fail(ws, api):
    api.answer(Reply("no", status=500, delay=0.5))
    ws.add(name="Shared", url=api.url, cache_seconds=60)
    assert [result.status for result in ws.push(["Shared"] * 3) if not result.ok] == [500] * 3
    assert len(api.seen) == 1


@pytest.mark.parametrize("cap", [0, 10])
def test_a_locked_database_does_not_stall_the_loop_or_time_a_call_out(ws, api, home, cap):
    ws.add(name="a", url=api.url, timeout_seconds=3, max_calls_per_day=cap)
    ws.call("a")
    with closing(sqlite3.connect(home / "livectx.db")) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN IMMEDIATE")
        calls = [pool.submit(ws.call, "a") for _ in range(3)]
        time.sleep(3.5)
        assert background.submit(asyncio.sleep(0, "awake")).result(20) == "awake"
        other.rollback()
        assert [call.result().error for call in calls] == [None] * 3


@posix_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("step", ["fetch", "function"])
@pytest.mark.parametrize(
    "program",
    [("-m", "livectx", "call", "Paid"), ("-c", "import livectx; livectx.Workspace().call('Paid')")],
    ids=["command", "python"],
)
def test_a_paid_request_is_logged_when_the_process_is_stopped(ws, api, program, step, ending):
    api.answer(Reply(delay=30 if step == "fetch" else 0))
    ws.add(name="Paid", url=api.url, price_per_call=2, process="while (true) {}")
    with subprocess.Popen(
        [sys.executable, *program],
        cwd=ROOT,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: api.seen)
        time.sleep(0.3)
        process.send_signal(ending)
    assert process.returncode != 0
    (logged,) = ws.log()
    assert "stopped before it finished" in logged.error
    assert logged.cost == 2


def test_a_lone_surrogate_in_the_key_of_a_cut_list_gives_a_result_and_a_row(ws, api, call):
    api.answer('{"\\ud83d": [' + ",".join(['{"a": "some words"}'] * 500) + "]}")
    result = call(max_tokens=200)
    assert result.truncated
    assert ws.calls.get(result.id).text == result.text
