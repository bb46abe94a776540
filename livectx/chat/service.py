"""The front door of chat, for pages, commands and Python."""

import threading
import time
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from datetime import date, tzinfo
from functools import partial
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from livectx import engine
from livectx.call import CallOptions, Pipeline, privacy
from livectx.call.mask import Mask
from livectx.chat import wording
from livectx.chat.history import history_of, standing, what_went_out, with_current_flags
from livectx.chat.lanes import Lane, lanes
from livectx.chat.recorder import Recorder
from livectx.chat.run import Run
from livectx.definition import Context, inputs
from livectx.engine import Audience, Permissions, Turn
from livectx.errors import ConflictError, UsageError
from livectx.models import Models
from livectx.shrink.tokens import well_formed
from livectx.store import Store
from livectx.store.chat_records import Call, Conversation, ModelRequest, Reply, Setup
from livectx.store.chats import Chats, StoredConsents
from livectx.store.settings import ModelChoice
from livectx.units import Money

_TITLE_LENGTH = 80


class Chat:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store = store
        self._pipeline = pipeline
        self._models = Models(store)
        self._chats = Chats(store.db)
        self._consents = StoredConsents(store.db)
        self._runs: dict[str, Run] = {}
        self._lock = threading.RLock()
        self._windows: dict[ModelChoice, int] = {}
        """The windows that servers have named when they refused a request."""

    def using(self, store: Store, pipeline: Pipeline) -> "Chat":
        """The same conversations and running answers, in another environment."""
        view = copy(self)
        view._store, view._pipeline = store, pipeline
        return view

    # Conversations

    def new(self, setup: Setup | None = None, owner: str = "") -> Conversation:
        """An empty conversation. By default it has the switches that were saved for one."""
        setup = deepcopy(setup) if setup else self._chats.unstarted_setup(owner)
        return Conversation(id=uuid4().hex, owner=owner, setup=setup)

    def get(self, chat_id: str, owner: str = "") -> Conversation:
        """A visitor gets only their own; the workspace's user gets any."""
        return self._chats.get(chat_id, owner)

    def recent(self, owner: str = "", limit: int = 20, search: str = "") -> list[Conversation]:
        return self._chats.recent(owner, limit, search)

    def save(self, chat: Conversation) -> None:
        """Keep a change to the conversation's switches."""
        self._chats.update(chat)

    def rename(self, chat: Conversation, title: str) -> None:
        if not title.strip():
            raise UsageError("A conversation needs a title.")
        chat.title = _title(title)
        self._chats.update(chat)

    def delete(self, chat_id: str) -> None:
        run = self.running(chat_id)
        if run:
            run.stop()
        self._chats.delete(chat_id)

    def turns(self, chat_id: str, last: int | None = None) -> list[list[Reply]]:
        """The replies to each question, or to the `last` few."""
        run = self.running(chat_id)
        turns = standing(self._chats.replies(chat_id, last))
        if run and turns:
            turns[-1] = run.replies
        return turns

    def seen(self, reply: Reply) -> list[ModelRequest]:
        """What the model saw: each request that it was sent for this reply."""
        return self._chats.requests(reply)

    def export(
        self,
        chat: Conversation,
        suffix: str,
        money: Money | None = None,
        zone: tzinfo | None = None,
        *,
        data: bool = False,
    ) -> str:
        """The text of a ".md" or ".html" file. It names the sources, and with `data` has theirs."""
        from livectx.chat import export

        write = export.as_html if suffix == ".html" else export.as_markdown
        return write(chat, self.turns(chat.id), money or Money(), zone, data)

    # Switches

    def setup(
        self, contexts: Sequence[str | Context], values: Mapping[str, Any] | None = None
    ) -> Setup:
        """Switches with these contexts on. A value goes to each Push context with that variable."""
        chosen = self._resolve(contexts)
        setup = Setup(contexts=[context.id for context in chosen])
        pushed = [context for context in chosen if context.mode == "push"]
        for name, value in (values or {}).items():
            takers = [one for one in pushed if any(item.name == name for item in inputs(one))]
            if not takers:
                raise UsageError(f"None of the Push contexts that are on has a variable '{name}'.")
            for context in takers:
                setup.values.setdefault(context.id, {})[name] = value
        return setup

    def contexts(self, setup: Setup) -> list[Context]:
        """The contexts that are on, less any that have been deleted or broken."""
        saved = map(self._store.contexts.by_id, setup.contexts)
        return [self._store.resolved(context) for context in saved if context]

    def missing_values(self, setup: Setup) -> dict[str, list[str]]:
        """By context name, the required values that are still to be typed for Push."""
        missing = {}
        for context in self.contexts(setup):
            if context.mode == "push" or setup.compare == "modes":
                missing[context.name] = _lacking(context, setup.values.get(context.id, {}))
        return {name: lacking for name, lacking in missing.items() if lacking}

    def usual_costs(self, contexts: Sequence[Context]) -> dict[str, str]:
        """What each context adds to a message, in words, by id."""
        usual = {key: size.tokens for key, size in self._store.log.usual_sizes(contexts).items()}
        return {one.id: wording.usual_cost(one, usual.get(one.id)) for one in contexts}

    # Consent

    def consented(self) -> dict[str, list[str]]:
        """For each hosted destination, the private contexts whose data may go there, by name."""
        pairs = self._consents.all()
        saved = self._store.contexts.by_ids({context_id for _, context_id in pairs})
        found: dict[str, list[str]] = {}
        for destination, context_id in pairs:
            if context_id in saved:
                found.setdefault(destination, []).append(saved[context_id].name)
        return found

    def withdraw_consent(self, destination: str) -> None:
        self._consents.withdraw(destination)

    # Asking

    def ask(
        self,
        question: str,
        contexts: Sequence[str | Context] = (),
        values: Mapping[str, Any] | None = None,
        *,
        system: str = "",
        model: ModelChoice | None = None,
        allow_hosted: bool = False,
    ) -> Reply:
        """One question in a new conversation, waited for. A failure is in the reply's `error`."""
        chosen = self._resolve(contexts)
        chat = self.new(self.setup(chosen, values))
        chat.setup.system = system
        run = self.send(chat, question, contexts=chosen, model=model, allow_hosted=allow_hosted)
        try:
            run.wait()
        finally:
            run.stop()
        return run.replies[0]

    def send(
        self,
        chat: Conversation,
        question: str,
        *,
        retry_of: Reply | None = None,
        contexts: list[Context] | None = None,
        model: ModelChoice | None = None,
        audience: Audience = "nobody",
        allow_hosted: bool = False,
        today: date | None = None,
        fresh: bool = False,
    ) -> Run:
        """Start answering, and return at once. `contexts` stand in for those that are on.

        With `fresh`, its calls pass the cache by.
        Raises ConflictError if an answer is being written, or if `retry_of` is no longer the last.
        """
        mask = Mask.for_writing(self._store.secrets.values())  # one may have been pasted in
        question = mask(well_formed(question)).strip()
        if not question:
            raise UsageError("The question is empty.")
        setup = deepcopy(chat.setup)  # a click during the reply is for the next one
        contexts = self.contexts(setup) if contexts is None else self._resolve(contexts)
        columns = lanes(setup, contexts, self._models.get(model), self._models)
        saved = self._store.contexts.all()
        run, earlier = self._begin(chat, question, columns, retry_of)

        actions = [call for replies in earlier for reply in replies for call in reply.actions]
        permissions = Permissions(audience, run.ask, self._consents, allow_hosted, actions)
        permissions.personal_in = partial(privacy.personal_in_last_result, self._store)
        if retry_of:
            earlier[-1] = [what_went_out(reply) for reply in earlier[-1] if reply.actions]
        options = CallOptions(
            "chat", chat_id=chat.id, scope=chat.id, replay=setup.replay, fresh=fresh
        )
        recordings = []
        for reply, lane in zip(run.replies, columns, strict=True):
            history = history_of(lane.key, earlier)
            turn = Turn(
                question,
                lane.contexts,
                with_current_flags(history, list(map(self._store.resolved, saved))),
                system=mask(well_formed(setup.system)),
                added_prompt=mask(well_formed(setup.prompt)),
                values=lane.values,
                options=options,
                today=today or date.today(),
                window=self._windows.get(lane.model.choice),
                among=saved,
            )
            if set(range(1, reply.turn)) - {past.turn for past in history}:
                reply = replace(reply, notices=[wording.OWN_HISTORY], notice_kinds=["forgotten"])
            learn_window = partial(self._windows.__setitem__, lane.model.choice)
            events = engine.answer(turn, lane.model, self._pipeline, permissions)
            recordings.append(Recorder(self._store, run, reply, learn_window).record(events))
        run.start(recordings)
        return run

    def could_replay(self, reply: Reply) -> bool:
        """Whether an API was down or was given up on, and has an earlier response to stand in."""
        down = [call for call in reply.calls if not call.code and _is_outage(call)]
        for context in self.contexts(Setup(contexts=[call.context_id for call in down])):
            if self._store.bodies.pins(context.id, context.environment):
                return True
            stored = self._store.log.history(context.id)
            if any(one.ok and one.environment == context.environment for one in stored):
                return True
        return False

    def running(self, chat_id: str) -> Run | None:
        run = self._runs.get(chat_id)
        return run if run and not run.done else None

    def _begin(
        self, chat: Conversation, question: str, columns: list[Lane], retry_of: Reply | None
    ) -> tuple[Run, list[list[Reply]]]:
        """Store an empty reply for each column. Returns their run, and the turns so far."""
        with self._lock:
            if self.running(chat.id):
                raise ConflictError(
                    "The last question is still being answered. Wait for it, or stop it."
                )
            stored = self._chats.replies(chat.id)
            earlier = standing(stored)
            turn, attempt = len(earlier) + 1, 1
            if retry_of:
                if not earlier or retry_of.id not in [reply.id for reply in earlier[-1]]:
                    raise ConflictError(
                        "The conversation has moved on since that answer, so nothing was retried."
                    )
                turn, attempt = retry_of.turn, stored[-1].attempt + 1
            chat.title = chat.title or _title(question)
            chat.updated = time.time()
            blank = Reply(
                question=question, chat_id=chat.id, turn=turn, attempt=attempt, asked=chat.updated
            )
            run = Run([_in_lane(blank, lane) for lane in columns])
            self._chats.begin(chat, run.replies)
            for key in [key for key, other in self._runs.items() if other.done]:
                del self._runs[key]
            self._runs[chat.id] = run
        return run, earlier

    def _resolve(self, contexts: Sequence[str | Context]) -> list[Context]:
        get = self._store.contexts.get
        found = [get(one) if isinstance(one, str) else engine.identified(one) for one in contexts]
        return list({context.id: self._store.resolved(context) for context in found}.values())


def _is_outage(call: Call) -> bool:
    return call.result is None or call.failure in ("unreachable", "denied", "limit", "broken")


def _lacking(context: Context, values: Mapping[str, Any]) -> list[str]:
    given = engine.typed_values(context, values)
    return [item.name for item in inputs(context) if item.required and item.name not in given]


def _title(text: str) -> str:
    text = " ".join(well_formed(text).split())
    return text if len(text) <= _TITLE_LENGTH else text[: _TITLE_LENGTH - 1] + "…"


def _in_lane(reply: Reply, lane: Lane) -> Reply:
    return replace(
        reply,
        id=uuid4().hex,
        lane=lane.key,
        heading=lane.heading,
        model=lane.model.label,
        offered=len(lane.contexts),
    )
