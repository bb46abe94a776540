"""One question answered in one column: fetch Push data, ask the model, make its calls, ask again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from livectx.call import Pipeline
from livectx.chat import privacy, prompt
from livectx.chat.calls import Caller
from livectx.chat.lanes import Lane
from livectx.chat.run import Run
from livectx.costs.usage import record_usage
from livectx.definition.tool import tools
from livectx.errors import LivectxError, ModelError, StorageError
from livectx.models import providers
from livectx.models import service as models
from livectx.models.errors import NoToolsError, WindowError
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens, well_formed
from livectx.store import Store
from livectx.store.chat_records import Held, Part, Reply, Seen, Setup
from livectx.store.chats import Chats
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from livectx.models.connection import Connection, Response

MAX_ROUNDS = 8
CHOOSE_FIRST = {"embedded"}
"""Given tools and Push data at once, this model misuses both (`benchmarks.placement`). So it first chooses its calls
without the data, and then answers with it."""
_CHOICE_TOKENS = 96
_REFITS = 2
_LONG_READ = 1_500
_CUT_SHORT = {
    "length": "The answer was cut off at the model's limit on length.",
    "content_filter": "The provider's content filter stopped the answer.",
}


@dataclass
class Turn:
    store: Store
    pipeline: Pipeline
    run: Run
    reply: Reply
    lane: Lane
    setup: Setup
    today: date
    windows: dict[ModelChoice, int]
    """The windows that servers have named when they refused a request."""

    _offers: list[Part] = field(default_factory=list)
    _history: list[prompt.Past] = field(default_factory=list)
    _data: list[Part] = field(default_factory=list)
    _steps: list[Part] = field(default_factory=list)
    _room: int = 0
    _fit_notices: list[str] = field(default_factory=list)

    async def answer(self) -> None:
        """Fills in the reply and stores it, however it ends."""
        reply, started = self.reply, time.perf_counter()
        try:
            async with await models.connect(self.store, self.lane.model, self._doing) as connection:
                started = time.perf_counter()  # a download or a cold start is not the answer's time
                await self._converse(connection)
            reply.state = "done"
        except asyncio.CancelledError:
            reply.state = "stopped"
        except LivectxError as error:
            reply.state, reply.error = "failed", well_formed(str(error))
        except Exception as error:
            logging.getLogger(__name__).debug("A reply failed", exc_info=True)
            reply.state, reply.error = (
                "failed",
                f"The reply failed unexpectedly ({type(error).__name__}). Retry.",
            )
        reply.ms = (time.perf_counter() - started) * 1000
        reply.notices += self._fit_notices
        try:
            Chats(self.store.db).save_reply(reply)
        except StorageError as error:
            reply.state, reply.error = "failed", f"The answer could not be saved. {error}"

    async def _converse(self, connection: "Connection") -> None:
        lane, reply = self.lane, self.reply
        await connection.inspect()
        gate = privacy.Gate(self.store, self.run, reply, connection.destination)
        sources = {
            source.id: source for source in await gate.admit(await privacy.describe(lane.contexts))
        }
        contexts = [context for context in lane.contexts if context.id in sources]
        pushed = [context for context in contexts if lane.mode_of(context) == "push"]
        offered = tools([context for context in contexts if lane.mode_of(context) == "pull"])
        if offered and not connection.calls_tools:
            raise NoToolsError(providers.label(lane.model))
        self._room = prompt.room_in(self.windows.get(lane.model) or await connection.window())

        earlier = gate.history(await asyncio.to_thread(Chats(self.store.db).earlier, reply))
        self._hold(source for past in earlier for source in past.held)
        self._history = [prompt.past(past, offered) for past in earlier]
        self._offers = [prompt.offer(tool) for tool in offered]
        caller = Caller(self.pipeline, self.run, reply, self.setup)
        self._hold(sources[context.id] for context in pushed)
        self._data = await _together(caller.push(context) for context in pushed)

        for step in range(MAX_ROUNDS + 1):
            choosing = (
                step == 0 and bool(offered and pushed) and lane.model.provider in CHOOSE_FIRST
            )
            response = await self._ask(connection, choosing=choosing)
            if choosing and not response.calls:
                self._offers = []
                response = await self._ask(connection)
            if not response.calls:
                return self._conclude(response)
            if step == MAX_ROUNDS:
                break
            risks = {
                source.id: privacy.leak_risk(reply.held, source) for source in sources.values()
            }
            named = {call.tool_name for call in response.calls}
            self._hold(sources[tool.context.id] for tool in offered if tool.name in named)
            self._steps += _spoken(response, step)
            self._steps += await _together(
                caller.pull(offered, call.tool_name, call.args, call.tool_call_id, risks)
                for call in response.calls
            )
            Chats(self.store.db).save_reply(reply)
        raise ModelError(
            f"The model was still calling tools after {MAX_ROUNDS} rounds, the limit for one message, "
            "so it was stopped. Ask a narrower question, or say in the Notes when to use each context."
        )

    async def _ask(self, connection: "Connection", *, choosing: bool = False) -> "Response":
        """One response. If the server says that its window is smaller than we took it for, the data is cut again.

        While `choosing`, the model sees no Push data, and only its calls count: what it says is not shown.
        """
        head = [prompt.instructions(self.today, has_tools=bool(self._offers)), *self._offers]
        data = [] if choosing else self._data
        question = prompt.asked(
            self.reply.question, self.setup.prompt.strip(), after_data=bool(data)
        )
        refits = 0
        while True:
            request = await asyncio.to_thread(
                prompt.compose, head, self._history, data, question, self._steps, self._room
            )
            self._fit_notices = _losses(request)
            self._doing(
                "Thinking" if request.tokens < _LONG_READ else f"Reading {request.tokens:,} tokens"
            )
            try:
                return await self._send(connection, request, choosing)
            except WindowError as error:
                if (
                    not error.window
                    or refits == _REFITS
                    or request.tokens < prompt.room_in(error.window) / 3
                ):
                    raise
                refits += 1
                self.windows[self.lane.model] = error.window
                self._room = min(prompt.room_in(error.window), request.tokens * 2 // 3)

    async def _send(
        self, connection: "Connection", request: prompt.Prompt, choosing: bool
    ) -> "Response":
        reply, before = self.reply, self.reply.answer

        def on_text(text: str) -> None:
            if reply.answer is before:
                text = f"\n\n{text.lstrip()}" if before and text.strip() else text.lstrip()
            if text and not choosing:
                reply.answer += well_formed(text)
                self._doing("")

        response, stopped = None, False
        try:
            response = await connection.ask(
                request.parts, on_text, _CHOICE_TOKENS if choosing else 0
            )
            return response
        except asyncio.CancelledError:
            stopped = True
            raise
        finally:
            if connection.sent:
                Chats(self.store.db).add_seen(reply, Seen(request.parts, connection.sent))
                if (
                    response or stopped or reply.answer is not before
                ):  # a refused request is not charged for
                    self._account(
                        request,
                        response,
                        reply.answer[len(before) :],
                        connection.destination.hosted,
                    )

    def _account(
        self, request: prompt.Prompt, response: "Response | None", text: str, hosted: bool
    ) -> None:
        if response and response.input_tokens:
            sent, received, cached = (
                response.input_tokens,
                response.output_tokens,
                response.cached_tokens,
            )
        else:
            asked = (
                "".join(part.text for part in _spoken(response, 0) if part.role == "call")
                if response
                else ""
            )
            sent, received, cached = request.tokens, count_tokens(text + asked), 0
        estimated = not (response and response.input_tokens)
        cost = record_usage(
            self.store,
            self.lane.model,
            chat_id=self.reply.chat_id,
            caller="chat",
            input_tokens=sent,
            output_tokens=received,
            cached_tokens=cached,
            estimated=estimated,
            shares=request.shares(),
            modes={context.id: self.lane.mode_of(context) for context in self.lane.contexts},
            hosted=hosted,
        )
        usage = self.reply.usage
        usage.requests += 1
        usage.input_tokens += sent
        usage.output_tokens += received
        usage.cached_tokens += cached
        usage.estimated |= estimated
        usage.cost = None if cost is None or usage.cost is None else usage.cost + cost

    def _conclude(self, response: "Response") -> None:
        notice = _CUT_SHORT.get(response.finish or "")
        if not self.reply.answer:
            raise ModelError(
                notice or "The model gave an empty answer. Retry, or reword the question."
            )
        if notice:
            self.reply.notices.append(notice)

    def _hold(self, sources: Iterable[Held]) -> None:
        self.reply.held = list(dict.fromkeys([*self.reply.held, *sources]))

    def _doing(self, text: str, fraction: float | None = None) -> None:
        self.run.changed(self.reply, text, fraction)


async def _together(calls: Iterable[Awaitable[Part]]) -> list[Part]:
    """Runs calls concurrently. Each has ended, and is in the log, before a failure or a Stop goes further."""
    parts = []
    for outcome in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        parts.append(outcome)
    return parts


def _spoken(response: "Response", step: int) -> list[Part]:
    parts = (
        [Part("assistant", "The model", well_formed(response.text), step=step)]
        if response.text
        else []
    )
    for call in response.calls:
        arguments = call.args if isinstance(call.args, str) else jsontext.dumps(call.args or {})
        parts.append(
            Part(
                "call",
                "The model",
                well_formed(arguments),
                tool=well_formed(call.tool_name),
                step=step,
            )
        )
    return parts


def _losses(request: prompt.Prompt) -> list[str]:
    notices = [
        f"{part.source} was too long for the model's window. {part.cut}"
        for part in request.parts
        if part.cut
    ]
    if request.forgotten:
        earliest = "message" if request.forgotten == 1 else f"{request.forgotten} messages"
        notices.append(
            f"The earliest {earliest} and what was answered no longer fit the model's window."
        )
    return notices
