"""A question being answered on the background loop. Any thread may watch, answer or stop it."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from livectx import background
from livectx.engine import Ask
from livectx.engine.events import Working
from livectx.store.chat_records import Reply


@dataclass(frozen=True)
class OpenAsk(Ask):
    """An `Ask` that waits for its answer."""

    id: str = field(default_factory=lambda: uuid4().hex)
    decision: Future[bool] = field(default_factory=Future)

    def decide(self, allowed: bool) -> None:
        with suppress(InvalidStateError):  # a second click, or the reply was stopped
            self.decision.set_result(allowed)


class Run:
    """Its lists and replies are replaced and never changed, so a watcher needs no lock."""

    def __init__(self, replies: list[Reply]) -> None:
        self.replies = replies
        """One for each column, as they stand now."""
        self.asks: list[OpenAsk] = []
        self.activities: dict[str, Working | None] = {}
        """What each reply is waiting for, by its id."""
        self._stop = asyncio.Event()
        self._changed = threading.Event()
        self._done = threading.Event()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def stop(self) -> None:
        background.loop().call_soon_threadsafe(self._stop.set)

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the run ended within `timeout` seconds."""
        return self._done.wait(timeout)

    def changes(self) -> Iterator[None]:
        """Yields when there is something new to show, and once at the end. For one watcher."""
        while not self.done:
            if self._changed.wait(0.5):
                self._changed.clear()
                yield
        yield

    def start(self, turns: list[Coroutine[Any, Any, None]]) -> None:
        background.submit(self._drive(turns))

    def publish(self, reply: Reply, activity: Working | None) -> None:
        self.replies = [reply if old.id == reply.id else old for old in self.replies]
        self.activities = self.activities | {reply.id: activity}
        self._changed.set()

    async def ask(self, ask: Ask) -> bool:
        waiting = OpenAsk(**vars(ask))
        self.asks = [*self.asks, waiting]
        self._changed.set()
        try:
            return await asyncio.wrap_future(waiting.decision)
        finally:
            self.asks = [other for other in self.asks if other is not waiting]

    async def _drive(self, turns: list[Coroutine[Any, Any, None]]) -> None:
        tasks = [asyncio.create_task(turn) for turn in turns]

        async def cancel_on_stop() -> None:
            await self._stop.wait()
            for task, reply in zip(tasks, self.replies, strict=True):
                if reply.state == "running":  # one that has ended is being saved
                    task.cancel()

        watcher = asyncio.create_task(cancel_on_stop())
        await asyncio.wait(tasks)
        watcher.cancel()
        self._done.set()
        self._changed.set()
