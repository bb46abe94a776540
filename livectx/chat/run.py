"""A question being answered, on the background loop. Any thread may watch it, answer what it asks, or stop it."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from livectx import background
from livectx.store.chat_records import Reply

Audience = Literal["owner", "visitor", "nobody"]
"""Who can be asked. A visitor may approve a call, but cannot let the workspace's private data go to a provider."""


@dataclass(frozen=True)
class Ask:
    """Something that a person must decide before a reply goes on."""

    kind: Literal["consent", "approval"]
    question: str
    detail: str
    yes: str
    no: str
    id: str = field(default_factory=lambda: uuid4().hex)
    decision: Future[bool] = field(default_factory=Future)

    def decide(self, allowed: bool) -> None:
        with suppress(InvalidStateError):  # a second click, or the reply was stopped
            self.decision.set_result(allowed)


@dataclass(frozen=True)
class Activity:
    """What a reply is waiting for. `fraction` is given when progress can be measured."""

    text: str
    fraction: float | None = None


class Run:
    def __init__(
        self, replies: list[Reply], audience: Audience, *, allow_hosted: bool = False
    ) -> None:
        self.replies = replies
        """One for each column. They fill in as the answers arrive."""
        self.audience = audience
        self.allow_hosted = allow_hosted
        self.asks: list[Ask] = []
        self.activities: dict[str, Activity] = {}
        """By the id of the reply."""
        self.one_question = asyncio.Lock()
        """Held while asking something whose answer the other column can use too."""
        self.kept_from: set[str] = set()
        """The destinations that the person has said no to."""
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
        """Yields whenever there is something new to show, and once more at the end. For one watcher."""
        while not self.done:
            if self._changed.wait(0.5):
                self._changed.clear()
                yield
        yield

    def start(self, turns: list[Coroutine[Any, Any, None]]) -> None:
        background.submit(self._drive(turns))

    def changed(self, reply: Reply, activity: str = "", fraction: float | None = None) -> None:
        self.activities[reply.id] = Activity(activity, fraction)
        self._changed.set()

    async def ask(self, ask: Ask) -> bool:
        self.asks = [*self.asks, ask]
        self._changed.set()
        try:
            return await asyncio.wrap_future(ask.decision)
        finally:
            self.asks = [other for other in self.asks if other is not ask]

    async def _drive(self, turns: list[Coroutine[Any, Any, None]]) -> None:
        tasks = [asyncio.create_task(turn) for turn in turns]

        async def cancel_on_stop() -> None:
            await self._stop.wait()
            for task in tasks:
                task.cancel()

        watcher = asyncio.create_task(cancel_on_stop())
        await asyncio.wait(tasks)
        watcher.cancel()
        self._done.set()
        self._changed.set()
