"""Running users' JavaScript in worker processes, which are killed when they run away."""

import asyncio
import json
import os
import struct
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from livectx.call.read import Data
from livectx.errors import CallError
from livectx.shrink import jsontext

SECONDS = 5
MEGABYTES = 512
MAX_WORKERS = 8

_WORKER = Path(__file__).with_name("worker.py")
_LENGTH = struct.Struct("<Q")
_ENGINE_BYTES = 64_000_000
_COPIES_OF_DATA = 8  # on its way into the engine; these are not the function's doing
_RETIRE_AFTER_BYTES = 8_000_000  # a process rarely gives memory back


class Engine:
    """A pool of workers. Each runs one job at a time, in a JavaScript context that no other job has seen."""

    def __init__(self) -> None:
        self._idle: list[asyncio.subprocess.Process] = []
        self._all: set[asyncio.subprocess.Process] = set()
        self._slots = asyncio.Semaphore(MAX_WORKERS)
        self._starting = asyncio.Lock()
        self._warming: asyncio.Future[None] | None = None

    async def function(
        self, code: str, scope: Mapping[str, Any], data: Data, console: list[str]
    ) -> str:
        """The text that a processing function gives. What it logs is added to `console`."""
        return await self._run(code, "function", "The processing function", scope, data, console)

    async def expression(
        self, code: str, label: str, scope: Mapping[str, Any], data: Data | None = None
    ) -> str:
        """An expression's value as JSON; empty for `undefined`."""
        code = code.rstrip().rstrip(";")
        return await self._run(code, "expression", f"The expression for {label}", scope, data, [])

    async def evaluate(
        self, code: str, label: str, scope: Mapping[str, Any], data: Data | None = None
    ) -> Any:
        """An expression's value; None for `undefined`."""
        return jsontext.loads(await self.expression(code, label, scope, data) or "null")

    async def warm(self) -> None:
        """Have a worker start while the caller goes on."""
        if not self._all and (not self._warming or self._warming.done()):
            self._warming = asyncio.ensure_future(self._start_idle())
            await asyncio.sleep(0)

    async def _start_idle(self) -> None:
        with suppress(CallError):
            self._idle.append(await self._take())

    async def close(self) -> None:
        if self._warming:
            await self._warming
        for worker in list(self._all):
            await self._retire(worker)
        self._idle.clear()

    async def _run(
        self,
        code: str,
        kind: str,
        who: str,
        scope: Mapping[str, Any],
        data: Data | None,
        console: list[str],
    ) -> str:
        job = {
            "code": code,
            "kind": kind,
            "scope": jsontext.dumps(scope),
            "json": data.is_json if data else None,
        }
        payload = data.text.encode() if data else b""
        async with self._slots:
            worker = await self._take()
            reusable = False
            try:
                head, _, text = (
                    await _supervise(worker, json.dumps(job).encode(), payload, who)
                ).partition(b"\n")
                reply = json.loads(head)
                reusable = len(payload) + len(text) < _RETIRE_AFTER_BYTES
            finally:
                if reusable:
                    self._idle.append(worker)
                else:
                    await self._retire(worker)
        console += reply["console"]
        if reply.get("error"):
            where = (
                f" on line {min(reply['line'], code.count(chr(10)) + 1)}"
                if reply.get("line")
                else ""
            )
            raise CallError(f"{who} failed{where}: {reply['error']}")
        return text.decode()

    async def _take(self) -> asyncio.subprocess.Process:
        # One start at a time: most jobs end sooner than a worker starts, so those waiting find an idle one.
        if worker := self._an_idle_one():
            return worker
        async with self._starting:
            if self._all and not self._idle:
                await asyncio.sleep(0.02)
            return self._an_idle_one() or await self._start()

    def _an_idle_one(self) -> asyncio.subprocess.Process | None:
        while self._idle:
            if (worker := self._idle.pop()).returncode is None:
                return worker
            self._all.discard(worker)
        return None

    async def _start(self) -> asyncio.subprocess.Process:
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("LIVECTX_")
        }
        pipe = asyncio.subprocess.PIPE
        worker = None
        try:
            worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", _WORKER),
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.DEVNULL,
                env=environment,
                limit=2**22,
            )
            self._all.add(worker)
            await _receive(worker)
        except BaseException as error:
            if worker:
                await self._retire(worker)
            if isinstance(error, OSError | asyncio.IncompleteReadError):
                raise CallError(
                    "The JavaScript engine did not start. It cannot run under a limit on address space (ulimit -v); "
                    "otherwise reinstall the mini-racer package."
                ) from None
            raise
        return worker

    async def _retire(self, worker: asyncio.subprocess.Process) -> None:
        self._all.discard(worker)
        with suppress(ProcessLookupError):
            worker.kill()
        assert worker.stdin
        worker.stdin.close()
        await worker.communicate()


async def _receive(worker: asyncio.subprocess.Process) -> bytes:
    assert worker.stdout
    (length,) = _LENGTH.unpack(await worker.stdout.readexactly(_LENGTH.size))
    return await worker.stdout.readexactly(length)


async def _supervise(
    worker: asyncio.subprocess.Process, job: bytes, payload: bytes, who: str
) -> bytes:
    assert worker.stdin
    worker.stdin.writelines([_LENGTH.pack(len(job)), job, _LENGTH.pack(len(payload)), payload])
    reply = asyncio.ensure_future(_receive(worker))
    started = time.monotonic()
    allowed = MEGABYTES * 10**6 + _ENGINE_BYTES + _COPIES_OF_DATA * len(payload)
    too_much_memory = CallError(f"{who} needed more than {MEGABYTES} MB of memory and was stopped.")
    try:
        while not (await asyncio.wait([reply], timeout=0.05))[0]:
            if time.monotonic() - started > SECONDS:
                raise CallError(
                    f"{who} ran for more than {SECONDS} seconds and was stopped. Look for an endless loop."
                )
            if _memory(worker.pid) > allowed:
                raise too_much_memory
        return reply.result()
    except asyncio.IncompleteReadError:
        raise too_much_memory from None  # V8 aborts its process when an allocation fails
    finally:
        reply.cancel()


def _memory(pid: int) -> int:
    import psutil

    try:
        process = psutil.Process(
            pid
        )  # on Windows, a virtual environment's python.exe runs the real one as its child
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        return sum(member.memory_info().rss for member in family)
    except psutil.Error:
        return 0
