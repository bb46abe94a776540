"""The one event loop on which every call and chat turn runs, whichever thread asked for it."""

import asyncio
import atexit
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")

GRACE_SECONDS = 2
"""How long cancelled work has to log what it did."""

QUICK_BYTES = 64_000

# By process id: a forked child has none of its parent's threads.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_protected: set[asyncio.Task[Any]] = set()


def loop() -> asyncio.AbstractEventLoop:
    if os.getpid() not in _loops:
        # The program's own policy may give a loop with limits, as Jupyter's does on Windows.
        if sys.platform == "win32":
            made = asyncio.ProactorEventLoop()
        else:
            made = asyncio.SelectorEventLoop()
        if _loops.setdefault(os.getpid(), made) is made:
            threading.Thread(target=made.run_forever, name="livectx", daemon=True).start()
        else:
            made.close()
    return _loops[os.getpid()]


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start `work` on the loop. Cancelling the future cancels it."""
    return asyncio.run_coroutine_threadsafe(work, loop())


def run(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` from any thread but the loop's own."""
    ended = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            ended.set()

    with stopping_on_sigterm():
        future = submit(watched())
        try:
            return future.result()
        except BaseException:
            if future.cancel():  # this thread was interrupted
                ended.wait(GRACE_SECONDS)
            raise


async def wait(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` from any event loop."""
    with stopping_on_sigterm():
        return await asyncio.wrap_future(submit(work))


async def offloaded(size: int, work: Callable[..., T], *arguments: Any) -> T:
    """Do work on `size` bytes: at once if that is quick, else in a thread, so that others go on."""
    if size > QUICK_BYTES:
        return await asyncio.to_thread(work, *arguments)
    return work(*arguments)


async def protected(work: Coroutine[Any, Any, T]) -> T:
    """Await work that goes on though its caller is cancelled, and that `stop` waits for."""
    task = asyncio.create_task(work)
    _protected.add(task)
    task.add_done_callback(_protected.discard)
    return await asyncio.shield(task)


async def finish_protected() -> None:
    tasks = _protected & asyncio.all_tasks()  # not those of a parent process
    if tasks:
        await asyncio.wait(tasks, timeout=GRACE_SECONDS)


@atexit.register
def stop() -> None:
    """Cancel all work, so that requests that were sent are logged before the process ends."""

    async def cancel_the_rest() -> None:
        tasks = asyncio.all_tasks() - _protected - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await finish_protected()

    if os.getpid() in _loops:
        with suppress(TimeoutError):
            submit(cancel_the_rest()).result(GRACE_SECONDS)


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """SIGTERM still ends the process, but after `stop`. A program's own handler is left alone."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is _terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _terminate(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    stop()
    signal.raise_signal(number)
