"""One request to the model: its text as it arrives, and what it used."""

import asyncio
import json
import time
from dataclasses import replace

from livectx.engine import window
from livectx.engine.events import Emit, ModelAsked, TextWithdrawn, TextWritten, Working
from livectx.models import Message, ModelConnection, NoToolsError, Response, ToolSpec, Usage
from livectx.shrink.tokens import count_tokens, well_formed
from livectx.store.chat_records import ModelRequest, Part

_CHOICE_TOKENS = 96
_LONG_READ = 1_500


class Requests:
    """Sends a turn's requests. The texts of their responses make up its answer."""

    def __init__(self, connection: ModelConnection, emit: Emit) -> None:
        self.answer_length = 0
        self._connection = connection
        self._emit = emit

    async def send(self, parts: list[Part], *, choosing: bool = False) -> Response:
        """While `choosing`, only the model's calls count, and what it says is not shown."""
        pieces: list[str] = []

        def on_text(text: str) -> None:
            if not pieces and text.strip() and self.answer_length:
                text = f"\n\n{text.lstrip()}"
            elif not pieces:
                text = text.lstrip()
            if text and not choosing:
                pieces.append(well_formed(text))
                self.answer_length += len(pieces[-1])
                self._emit(TextWritten(pieces[-1]))

        tokens = window.size(parts)
        self._emit(Working("Thinking" if tokens < _LONG_READ else f"Reading {tokens:,} tokens"))
        messages = [_message(part) for part in parts if part.role != "tool"]
        tools = [_tool(part) for part in parts if part.role == "tool"]
        limit = _CHOICE_TOKENS if choosing else 0
        started = time.perf_counter()
        try:
            response = await self._connection.ask(messages, tools, on_text, limit)
        except BaseException as error:
            text = "".join(pieces)
            was_accepted = bool(text) or isinstance(error, asyncio.CancelledError)
            self._report(parts, self._estimate(parts, text) if was_accepted else None, started)
            if text and isinstance(error, NoToolsError):
                self.answer_length -= len(text)
                self._emit(TextWithdrawn(len(text)))
            raise
        said = response.text + "".join(call.arguments for call in response.calls)
        self._report(parts, response.usage or self._estimate(parts, well_formed(said)), started)
        return response

    def _estimate(self, parts: list[Part], said: str) -> Usage:
        return self._connection.estimate(window.size(parts), count_tokens(said))

    def _report(self, parts: list[Part], usage: Usage | None, started: float) -> None:
        if usage:
            usage = replace(usage, seconds=time.perf_counter() - started)
        if self._connection.sent:
            self._emit(ModelAsked(ModelRequest(parts, self._connection.sent), usage))


def _message(part: Part) -> Message:
    assert part.role != "tool"
    return Message(part.role, part.whole, part.tool, part.call_id, part.step)


def _tool(part: Part) -> ToolSpec:
    function = json.loads(part.text)
    return ToolSpec(function["name"], function["description"], function["parameters"])
