"""Stores one turn's events as they come, and shows them to whoever watches its run."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from msgspec.structs import replace

from livectx.chat import failures
from livectx.chat.run import Run
from livectx.costs.record import record_usage
from livectx.engine import Event, apply
from livectx.engine.events import CallEnded, Ended, ModelAsked, TextWritten, WindowLearned, Working
from livectx.errors import StorageError
from livectx.store import Store
from livectx.store.chat_records import Reply
from livectx.store.chats import Chats

_SAVE_TEXT_EVERY = 0.25  # seconds


class Recorder:
    """A task of its own does the writing, so that a wait for the database delays no event."""

    def __init__(
        self, store: Store, run: Run, reply: Reply, learn_window: Callable[[int], None]
    ) -> None:
        self._store = store
        self._run = run
        self._reply = reply
        self._learn_window = learn_window
        self._activity: Working | None = None
        self._unsaved_requests: list[ModelAsked] = []
        self._save_now = asyncio.Event()

    async def record(self, events: AsyncIterator[Event]) -> None:
        saving = asyncio.create_task(self._keep_saved())
        try:
            async for event in events:
                self._take(event)
        finally:
            await asyncio.wait([saving])
            if saving.cancelled():  # the process is ending
                self._write(self._reply, self._unsaved_requests)

    def _take(self, event: Event) -> None:
        self._reply = _applied(self._reply, event)
        match event:
            case Working():
                self._activity = event
            case TextWritten():
                self._activity = None
            case WindowLearned(tokens):
                self._learn_window(tokens)
            case ModelAsked():
                self._unsaved_requests.append(event)
                self._save_now.set()
            case _:
                self._save_now.set()
        self._run.publish(self._reply, self._activity)

    async def _keep_saved(self) -> None:
        """Text is saved while it arrives too, so that it outlives the process."""
        saved = self._reply
        failure = None
        while saved.state == "running":
            with suppress(TimeoutError):
                await asyncio.wait_for(self._save_now.wait(), _SAVE_TEXT_EVERY)
            self._save_now.clear()
            if saved is self._reply:
                continue
            saved = self._reply
            requests, self._unsaved_requests = self._unsaved_requests, []
            try:
                await asyncio.to_thread(self._write, saved, requests)
            except StorageError as error:
                failure = f"The answer could not be saved. {error}"
        if failure:
            self._run.publish(replace(saved, state="failed", error=failure), None)

    def _write(self, reply: Reply, requests: list[ModelAsked]) -> None:
        chats = Chats(self._store.db)
        if reply.state == "running":
            reply = replace(reply, ms=(time.time() - reply.asked) * 1000)
        chats.save_reply(reply)
        for asked in requests:
            chats.add_request(reply, asked.request)
            if asked.usage:
                record_usage(
                    self._store,
                    asked.usage,
                    caller="chat",
                    chat_id=reply.chat_id,
                    turn=reply.turn,
                    reply_id=reply.id,
                    shares=asked.shares,
                    history_tokens=asked.history_tokens,
                )


def _applied(reply: Reply, event: Event) -> Reply:
    """An exception is not stored, so its kind is noted while it is at hand."""
    match event:
        case CallEnded(number, call, result) if not result.ok:
            event = CallEnded(number, replace(call, failure=failures.of_call(result)), result)
        case Ended():
            reply = replace(reply, failure=failures.of_turn(event.failure))
    return apply(reply, event)
