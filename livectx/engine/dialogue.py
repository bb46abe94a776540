"""The steps of a turn: admit the data, fetch Push, ask the model, make its calls, ask again."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Iterable
from dataclasses import replace
from uuid import uuid4

from livectx.call import CallOptions
from livectx.definition import Context
from livectx.definition.tool import tools
from livectx.engine import window
from livectx.engine.calls import Calls
from livectx.engine.events import DataAdmitted, Emit, Ended, Event, Noticed, WindowLearned, Working
from livectx.engine.overhead import push_lead
from livectx.engine.permissions import Gate, Permissions, StopTurn, leak_risk, provenance_of
from livectx.engine.prompt import Prompt
from livectx.engine.request import Requests
from livectx.engine.results import Results, Slot
from livectx.engine.shortlist import Shortlist
from livectx.engine.toolbox import Toolbox
from livectx.engine.turn import CallPath, Turn, identified
from livectx.errors import LivectxError, ModelError
from livectx.models import Model, ModelConnection, NoToolsError, Response, WindowError
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Part, Provenance, Reply, State

MAX_ROUNDS = 8
_REFITS = 2
_ROOM_FOR_QUERIES = 1_000  # in less, the tool's description would crowd out the data
_FROM_THE_DATA = "Answer from the data above, and give its exact figures and details."
_CUT_SHORT = {
    "length": "The answer was cut off at the model's limit on length.",
    "content_filter": "The provider's content filter stopped the answer.",
}


class EndlessCallsError(ModelError):
    """The model was still calling tools after the last round."""


class EmptyAnswerError(ModelError):
    """The model was asked, and said nothing."""


async def answer(
    turn: Turn, model: Model, path: CallPath, permissions: Permissions | None = None
) -> AsyncGenerator[Event, None]:
    """The events of one turn, up to `Ended`. It runs on `livectx.background`'s loop.

    A failure is an event, and is not raised. To stop the turn, cancel the task that waits for its
    next event: the last events still come, and then the cancellation goes on.
    """
    events: asyncio.Queue[Event] = asyncio.Queue()
    work = asyncio.create_task(
        _run(turn, model, path, permissions or Permissions(), events.put_nowait)
    )
    try:
        event = None
        while not isinstance(event, Ended):
            event = await events.get()
            yield event
    except asyncio.CancelledError:
        await _cancel(work)
        while not events.empty():
            yield events.get_nowait()
        raise
    finally:
        await _cancel(work)


async def _cancel(work: asyncio.Task[None]) -> None:
    if work.cancel():
        await asyncio.wait([work])


async def _run(
    turn: Turn, model: Model, path: CallPath, permissions: Permissions, emit: Emit
) -> None:
    def progress(text: str, fraction: float | None) -> None:
        emit(Working(text, fraction))

    started = time.perf_counter()
    state: State = "failed"
    error = None
    cause = None
    try:
        async with await model.connect(progress) as connection:
            started = time.perf_counter()
            turn, sources = await _admit(turn, Gate(permissions, connection, emit))
            await _Dialogue(turn, sources, connection, path, permissions, emit).run()
        state = "done"
    except (asyncio.CancelledError, StopTurn):
        state = "stopped"
    except LivectxError as failure:
        error = well_formed(str(failure))
        cause = failure
    except Exception as failure:
        logging.getLogger(__name__).debug("A turn failed", exc_info=True)
        error = f"The reply failed unexpectedly ({type(failure).__name__}). Retry."
    emit(Ended(state, error, (time.perf_counter() - started) * 1000, cause))


async def _admit(turn: Turn, gate: Gate) -> tuple[Turn, dict[str, Provenance]]:
    """The turn less what its model may not see, and the provenance of its contexts by id."""
    contexts = [identified(context) for context in turn.contexts]
    wanted = await provenance_of(contexts)
    await gate.locate(wanted + _provenance_in(turn.history))
    sources = {source.id: source for source in await gate.admit(wanted)}
    contexts = [context for context in contexts if context.id in sources]
    return replace(turn, contexts=contexts, history=gate.admit_history(turn.history)), sources


class _Dialogue:
    def __init__(
        self,
        turn: Turn,
        sources: dict[str, Provenance],
        connection: ModelConnection,
        path: CallPath,
        permissions: Permissions,
        emit: Emit,
    ) -> None:
        self._turn = turn
        self._sources = sources
        self._connection = connection
        self._emit = emit
        self._held: list[Provenance] = []
        self._refits = 0

        model = connection.model
        room = window.room_in(turn.window or connection.window)
        can_query = connection.calls_tools and not model.plain_results and room >= _ROOM_FOR_QUERIES
        earlier = [call for reply in turn.history for call in reply.calls]
        earlier = [call for call in earlier if call.context_id in sources]
        pulled = [context for context in turn.contexts if context.mode == "pull"]
        self._calls = Calls(path, _call_options(turn, can_query), permissions, emit)
        self._results = Results(path, self._calls, earlier, model.plain_results)
        self._toolbox = Toolbox(tools(pulled, turn.among), turn, self._calls, self._results, emit)
        self._prompt = Prompt(
            turn,
            self._toolbox,
            self._results,
            room,
            model.result_tokens,
            names_language=not model.chooses_calls_first,
        )
        self._requests = Requests(connection, emit)

    async def run(self) -> None:
        if self._toolbox.tools and not self._connection.calls_tools:
            raise NoToolsError(self._connection.model.label)
        self._hold(_provenance_in(self._turn.history))
        await self._push([context for context in self._turn.contexts if context.mode == "push"])
        try:
            if self._toolbox.tools and self._connection.model.chooses_calls_first:
                await self._choose_calls()
            response = await self._ask()
            for step in range(MAX_ROUNDS):
                if not response.calls:
                    break
                await self._pull(response, step)
                response = await self._ask()
        finally:
            for notice in self._prompt.notices():
                self._emit(notice)
        self._conclude(response)

    async def _push(self, contexts: list[Context]) -> None:
        async def fetch(context: Context) -> Slot:
            made = await self._calls.call(context, self._turn.values_for(context))
            part = Part("user", context.name, "", context.id, push_lead(context))
            return self._results.slot(part, made)

        if contexts:
            self._hold([self._sources[context.id] for context in contexts])
            self._emit(Working("Fetching live data"))
            self._prompt.pushed = await self._together(map(fetch, contexts))

    async def _choose_calls(self) -> None:
        """For a tiny model: one round of calls without the data, whose results then join it."""
        prompt = self._prompt
        shortlist = Shortlist(self._turn, self._toolbox.tools.values(), prompt.pushed)
        prompt.offered = shortlist.offered
        if prompt.offered:
            parts = await prompt.compose(with_push=False)
            response = await self._requests.send(parts, choosing=True)
            calls = list(filter(shortlist.believes, response.calls))
            if calls:
                await self._pull(replace(response, calls=calls), 0)
        if prompt.steps or shortlist.is_about_push:
            prompt.closing = _FROM_THE_DATA
        contexts = {context.id: context for context in self._turn.contexts}
        for slot in prompt.steps:
            if slot.part.context_id:
                prompt.pushed.append(_as_data(slot, contexts[slot.part.context_id]))
        prompt.steps = []
        prompt.offered = []

    async def _pull(self, response: Response, step: int) -> None:
        risks = {key: leak_risk(self._held, source) for key, source in self._sources.items()}
        named = {call.name for call in response.calls}
        used = [tool.context for tool in self._toolbox.tools.values() if tool.name in named]
        self._hold([self._sources[context.id] for context in used])
        self._prompt.steps += [Slot(part) for part in _spoken(response, step)]
        answers = (self._toolbox.use(call, risks) for call in response.calls)
        self._prompt.steps += await self._together(answers)

    async def _ask(self) -> Response:
        """One response. Where the server's refusal shows what it would take, it is asked again."""
        while True:
            parts = await self._prompt.compose()
            try:
                return await self._requests.send(parts)
            except WindowError as error:
                self._shrink(window.size(parts), error)
            except NoToolsError:
                if self._toolbox.tools or not self._results.queryable():
                    raise
                await self._results.end_queries(self._prompt.pushed)

    def _shrink(self, sent: int, error: WindowError) -> None:
        if not error.window or self._refits == _REFITS:
            raise error
        room = window.room_in(error.window)
        if sent < room / 3:  # something other than its length was at fault
            raise error
        self._refits += 1
        self._emit(WindowLearned(error.window))
        self._prompt.room = min(room, sent * 2 // 3)

    def _conclude(self, response: Response) -> None:
        if response.calls:
            raise EndlessCallsError(
                f"The model was still calling tools after {MAX_ROUNDS} rounds, the limit for one "
                "message, so it was stopped. Ask a narrower question, or say in the Notes when to "
                "use each context."
            )
        notice = _CUT_SHORT.get(response.finish or "")
        if not self._requests.answer_length:
            raise EmptyAnswerError(
                notice or "The model gave an empty answer. Retry, or reword the question."
            )
        if notice:
            self._emit(Noticed(notice, "unfinished"))

    def _hold(self, sources: list[Provenance]) -> None:
        self._held += sources
        self._emit(DataAdmitted(sources))

    async def _together(self, calls: Iterable[Awaitable[Slot]]) -> list[Slot]:
        """Each call has ended, and is in the log, before a failure or a Stop goes further."""
        slots = []
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            slots.append(outcome)
        if self._calls.stopped:
            raise StopTurn
        return slots


def _call_options(turn: Turn, can_query: bool) -> CallOptions:
    """Without a scope, nothing is kept for `query_result`, and no notice names it."""
    scope = (turn.options.scope or uuid4().hex) if can_query else ""
    earlier = ""
    if turn.history:
        earlier = f"{turn.history[-1].question}\n{turn.history[-1].answer}"
    options = replace(turn.options, scope=scope, today=turn.today)
    return replace(options, message=turn.question, earlier=earlier)


def _provenance_in(history: Iterable[Reply]) -> list[Provenance]:
    return list(dict.fromkeys(source for reply in history for source in reply.provenance))


def _spoken(response: Response, step: int) -> list[Part]:
    parts = []
    if response.text:
        parts.append(Part("assistant", "The model", well_formed(response.text), step=step))
    for call in response.calls:
        name, arguments = well_formed(call.name), well_formed(call.arguments)
        parts.append(Part("call", "The model", arguments, tool=name, step=step))
    return parts


def _as_data(slot: Slot, context: Context) -> Slot:
    """A Pull result, in the form that Push data has."""
    lead = f"{context.name}:\n{slot.part.lead}"
    return replace(slot, part=Part("user", context.name, slot.part.text, context.id, lead))
