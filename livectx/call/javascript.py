"""Running users' JavaScript in worker processes, which are killed when they run away."""

import asyncio
import json
import os
import struct
import subprocess
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from livectx.call.read import NO_DATA, Data
from livectx.errors import CallError
from livectx.shrink import jsontext

SECONDS = 5
MEGABYTES = 512
MAX_WORKERS = 8

_SCRIPT = Path(__file__).with_name("worker.py")
_LENGTH = struct.Struct("<Q")
_ENGINE_BYTES = 64_000_000
_COPIES_OF_DATA = 8  # on its way into the engine; these are not the function's doing
_RETIRE_AFTER_BYTES = 8_000_000  # a process rarely gives memory back
_FUNCTION = "The processing function"


class Engine:
    """A pool of workers. Each runs one job at a time, in a fresh JavaScript context."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._slots = asyncio.Semaphore(MAX_WORKERS)
        self._starting = asyncio.Lock()
        self._job_numbers = count(1)

    async def function(
        self, code: str, scope: Mapping[str, Any], data: Data, console: list[str]
    ) -> str:
        """The text that a processing function gives. What it logs is added to `console`."""
        return await self._run(code, "function", _FUNCTION, scope, data, console)

    async def query(self, code: str, data: Data, console: list[str]) -> str:
        """The text that a model's code gives: a body, a whole function or an expression."""
        return await self._run(code, "query", "The query", {}, data, console)

    async def expression(
        self, code: str, label: str, scope: Mapping[str, Any], data: Data | None = None
    ) -> str:
        """An expression's value as JSON; empty for `undefined`."""
        return await self._run(code, "expression", f"The expression for {label}", scope, data, [])

    async def evaluate(
        self, code: str, label: str, scope: Mapping[str, Any], data: Data | None = None
    ) -> Any:
        """An expression's value; None for `undefined`."""
        return jsontext.loads(await self.expression(code, label, scope, data) or "null")

    async def compile_function(self, code: str) -> None:
        await self._run(code, "function", _FUNCTION, None, NO_DATA, [])

    async def compile_expression(self, code: str, label: str) -> None:
        await self._run(code, "expression", f"The expression for {label}", None, NO_DATA, [])

    def warm(self) -> None:
        """Have a worker start while the caller goes on."""
        if not self._all:
            with suppress(CallError):
                self._idle.append(self._start())

    async def close(self) -> None:
        for worker in list(self._all):
            await self._retire(worker)
        self._idle.clear()

    async def _run(
        self,
        code: str,
        kind: str,
        subject: str,
        scope: Mapping[str, Any] | None,
        data: Data | None,
        console: list[str],
    ) -> str:
        """With no `scope`, the code is only compiled."""
        job = {
            "number": next(self._job_numbers),
            "code": code.rstrip().rstrip(";") if kind == "expression" else code,
            "kind": kind,
            "scope": None if scope is None else jsontext.dumps(scope),
            "json": data.is_json if data else None,
        }
        payload = data.text.encode() if data else b""
        async with self._slots:
            worker = await self._take()
            reusable = False
            try:
                reply, text = await worker.run(job, payload, subject)
                reusable = len(payload) + len(text) < _RETIRE_AFTER_BYTES
            finally:
                if reusable:
                    self._idle.append(worker)
                else:
                    await self._retire(worker)
        console += reply["console"]
        if reply.get("error"):
            line = min(reply.get("line", 0), code.count("\n") + 1)
            where = f" on line {line}" if line else ""
            raise CallError(f"{subject} failed{where}: {reply['error']}")
        return text.decode()

    async def _take(self) -> "_Worker":
        worker = self._idle_worker()
        if worker and worker.is_ready:
            return worker
        # One start at a time: most jobs end sooner, so those that wait find an idle worker.
        try:
            async with self._starting:
                if not worker and self._all and not self._idle:
                    await asyncio.sleep(0.02)
                worker = worker or self._idle_worker() or self._start()
                await worker.ready()
        except BaseException:
            if worker:
                await self._retire(worker)
            raise
        return worker

    def _idle_worker(self) -> "_Worker | None":
        while self._idle:
            worker = self._idle.pop()
            if worker.is_alive:
                return worker
            self._all.discard(worker)
            worker.end()
        return None

    def _start(self) -> "_Worker":
        worker = _Worker()
        self._all.add(worker)
        return worker

    async def _retire(self, worker: "_Worker") -> None:
        self._all.discard(worker)
        await asyncio.to_thread(worker.end)


class _Worker:
    """One process, and the thread that talks to it. It asks nothing of the event loop's kind."""

    def __init__(self) -> None:
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("LIVECTX_")
        }
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
        except OSError:
            raise _not_started() from None
        self._thread = ThreadPoolExecutor(1, "livectx-javascript")
        self._greeting = self._thread.submit(self._receive)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_ready(self) -> bool:
        return self._greeting.done() and not self._greeting.exception()

    async def ready(self) -> None:
        try:
            await asyncio.wrap_future(self._greeting)
        except EOFError:
            raise _not_started() from None

    async def run(
        self, job: dict[str, Any], payload: bytes, subject: str
    ) -> tuple[dict[str, Any], bytes]:
        """The worker's report on the job, and its result. Raises CallError at a limit."""
        exchange = self._thread.submit(self._exchange, json.dumps(job).encode(), payload)
        answer = asyncio.wrap_future(exchange)
        deadline = time.monotonic() + SECONDS
        allowed = MEGABYTES * 10**6 + _ENGINE_BYTES + _COPIES_OF_DATA * len(payload)
        out_of_memory = f"{subject} needed more than {MEGABYTES} MB of memory and was stopped."
        try:
            await asyncio.wait([answer], timeout=0.05)
            while not exchange.done():
                if time.monotonic() > deadline:
                    raise CallError(
                        f"{subject} ran for more than {SECONDS} seconds and was stopped. "
                        "Look for an endless loop."
                    )
                if self._memory() > allowed:
                    raise CallError(out_of_memory)
                await asyncio.wait([answer], timeout=0.05)
            number, report, text = (await answer).split(b"\n", 2)
        except (EOFError, OSError):  # V8 aborts its process when an allocation fails
            raise CallError(out_of_memory) from None
        finally:
            answer.cancel()
        if int(number) != job["number"]:
            raise CallError("The JavaScript engine answered another request. Try again.")
        return json.loads(report), text

    def end(self) -> None:
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        with suppress(OSError):
            self._process.communicate()

    def _exchange(self, job: bytes, payload: bytes) -> bytes:
        assert self._process.stdin
        for message in (job, payload):
            self._process.stdin.writelines([_LENGTH.pack(len(message)), message])
        self._process.stdin.flush()
        return self._receive()

    def _receive(self) -> bytes:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        return self._read(length)

    def _read(self, size: int) -> bytes:
        assert self._process.stdout
        data = self._process.stdout.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _memory(self) -> int:
        import psutil

        try:
            family = [psutil.Process(self._process.pid)]
            if sys.platform == "win32":  # a virtual environment's python.exe runs the real one
                family += family[0].children()
            return sum(member.memory_info().rss for member in family)
        except psutil.Error:
            return 0


def _not_started() -> CallError:
    return CallError(
        "The JavaScript engine did not start. It cannot run under a limit on address space "
        "(ulimit -v); otherwise reinstall the mini-racer package."
    )
