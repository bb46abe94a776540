"""The one event loop on which every call and chat turn runs, whichever thread or loop asked for it."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_loops: dict[
    int, asyncio.AbstractEventLoop
] = {}  # by process id: a forked child has none of its parent's threads


def loop() -> asyncio.AbstractEventLoop:
    with _lock:
        if os.getpid() not in _loops:
            _loops[os.getpid()] = started = asyncio.new_event_loop()
            threading.Thread(target=started.run_forever, name="livectx", daemon=True).start()
        return _loops[os.getpid()]


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start `work` on the loop. Cancelling the future cancels it."""
    return asyncio.run_coroutine_threadsafe(work, loop())


def run(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` from any thread but the loop's own."""
    future = submit(work)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        raise


async def wait(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` from any event loop."""
    return await asyncio.wrap_future(submit(work))
