"""The front door of chat, for pages, commands and Python."""

import concurrent.futures
import re
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from copy import deepcopy
from datetime import date, tzinfo
from typing import Any, TypeVar
from uuid import uuid4

from livectx import background, units
from livectx.call import Pipeline
from livectx.call.mask import Mask
from livectx.chat import readiness, wording
from livectx.chat.calls import typed_values
from livectx.chat.lanes import Lane, lanes
from livectx.chat.run import Audience, Run
from livectx.chat.turn import Turn
from livectx.definition import Context
from livectx.definition.variables import inputs
from livectx.errors import ConflictError, NotFoundError, UsageError
from livectx.models import providers
from livectx.models import service as models
from livectx.shrink.tokens import well_formed
from livectx.store import Store
from livectx.store.chat_records import Conversation, Reply, Seen, Setup
from livectx.store.chats import Chats
from livectx.store.settings import ModelChoice

T = TypeVar("T")
_TITLE_LENGTH = 80


class Chat:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store, self._pipeline = store, pipeline
        self._chats = Chats(store.db)
        self._runs: dict[str, Run] = {}
        self._lock = threading.RLock()
        self._windows: dict[ModelChoice, int] = {}

    # Conversations

    def new(self, setup: Setup | None = None, owner: str = "") -> Conversation:
        """An empty conversation. It is stored with its first question."""
        return Conversation(
            id=uuid4().hex, owner=owner, setup=deepcopy(setup) if setup else Setup()
        )

    def get(self, chat_id: str, owner: str = "") -> Conversation:
        """A visitor gets only their own; the workspace's user gets any."""
        chat = self._chats.get(chat_id)
        if owner and chat.owner != owner:
            raise NotFoundError("That conversation does not exist. It may have been deleted.")
        return chat

    def recent(self, owner: str = "", limit: int = 20, search: str = "") -> list[Conversation]:
        return self._chats.recent(owner, limit, search.strip())

    def save(self, chat: Conversation) -> None:
        """Keep a change to the conversation's switches."""
        self._chats.update(chat)

    def rename(self, chat: Conversation, title: str) -> None:
        if not title.strip():
            raise UsageError("A conversation needs a title.")
        chat.title = _title(title)
        self._chats.update(chat)

    def delete(self, chat_id: str) -> None:
        if run := self.running(chat_id):
            run.stop()
        self._chats.delete(chat_id)

    def length(self, chat_id: str) -> int:
        """How many questions have been asked."""
        return self._chats.turns(chat_id)

    def turns(self, chat_id: str, last: int | None = None) -> list[list[Reply]]:
        """The replies to each question, or to the `last` few. Those being written are the live objects."""
        run = self.running(chat_id)
        after = 0 if last is None else self._chats.turns(chat_id) - last
        turns: dict[int, list[Reply]] = {}
        for reply in self._chats.replies(chat_id, after):
            if reply.state == "running":  # its process ended before it did
                reply.state = "stopped"
            turns.setdefault(reply.turn, []).append(reply)
        if run:
            turns[run.replies[0].turn] = run.replies
        return list(turns.values())

    def seen(self, reply: Reply) -> list[Seen]:
        """Each request that the model was sent for this reply."""
        return self._chats.seen(reply.id)

    def export(
        self,
        chat: Conversation,
        suffix: str,
        money: wording.Money = units.money,
        zone: tzinfo | None = None,
    ) -> str:
        """The conversation and its sources, as the text of a ".md" or ".html" file."""
        from livectx.chat import export

        return (export.as_html if suffix == ".html" else export.as_markdown)(
            chat, self.turns(chat.id), money, zone
        )

    def file_name(self, chat: Conversation, suffix: str) -> str:
        return ("-".join(re.findall(r"\w+", chat.title.lower()))[:60] or "conversation") + suffix

    # Asking

    def send(
        self,
        chat: Conversation,
        question: str,
        *,
        again: bool = False,
        model: ModelChoice | None = None,
        audience: Audience = "nobody",
        allow_hosted: bool = False,
        today: date | None = None,
    ) -> Run:
        """Start answering, and return at once. With `again`, the answer replaces the conversation's last one."""
        secrets = self._store.secrets
        mask = Mask(
            {name: secrets.get(name) or "" for name in secrets.sources()}
        )  # one may have been pasted in
        question = mask(well_formed(question)).strip()
        if not question:
            raise UsageError("The question is empty.")
        setup = deepcopy(chat.setup)  # a click during the reply is for the next one
        setup.prompt = mask(well_formed(setup.prompt))
        columns = self._lanes(setup, model)
        with self._lock:
            if self.running(chat.id):
                raise ConflictError(
                    "The last question is still being answered. Wait for it, or press Stop."
                )
            chat.title, chat.updated = chat.title or _title(question), time.time()
            self._chats.add(chat)
            turn = max(self._chats.turns(chat.id) + (not again), 1)
            replies = [_reply(chat, turn, question, lane) for lane in columns]
            self._chats.begin(replies)
            self._runs = {chat_id: run for chat_id, run in self._runs.items() if not run.done}
            self._runs[chat.id] = run = Run(replies, audience, allow_hosted=allow_hosted)
        turns = [
            Turn(
                self._store,
                self._pipeline,
                run,
                reply,
                lane,
                setup,
                today or date.today(),
                self._windows,
            )
            for reply, lane in zip(replies, columns, strict=True)
        ]
        run.start([turn.answer() for turn in turns])
        return run

    def running(self, chat_id: str) -> Run | None:
        run = self._runs.get(chat_id)
        return run if run and not run.done else None

    def ask(
        self,
        question: str,
        contexts: Sequence[str] = (),
        values: Mapping[str, Any] | None = None,
        *,
        model: ModelChoice | None = None,
        allow_hosted: bool = False,
    ) -> Reply:
        """One question in a new conversation, waited for. A failure is in the reply's `error`."""
        run = self.send(
            self.new(self.setup(contexts, values)), question, model=model, allow_hosted=allow_hosted
        )
        try:
            run.wait()
        finally:
            run.stop()
        return run.replies[0]

    def setup(self, names: Sequence[str], values: Mapping[str, Any] | None = None) -> Setup:
        """Switches with the named contexts on. Each of `values` goes to the Push contexts that have that variable."""
        contexts = {context.id: context for context in map(self._store.contexts.get, names)}
        setup = Setup(contexts=list(contexts))
        for name, value in (values or {}).items():
            takers = [
                c
                for c in contexts.values()
                if c.mode == "push" and any(i.name == name for i in inputs(c))
            ]
            if not takers:
                raise UsageError(f"None of the Push contexts that are on has a variable '{name}'.")
            for context in takers:
                setup.values.setdefault(context.id, {})[name] = value
        return setup

    def contexts(self, setup: Setup) -> list[Context]:
        """The contexts that are on, less any that have been deleted or broken."""
        return [context for context in map(self._store.contexts.by_id, setup.contexts) if context]

    def require_values(self, setup: Setup) -> None:
        """Raises UsageError if a context would be fetched as Push with a required value still to be typed."""
        for context in self.contexts(setup):
            typed = typed_values(context, setup)
            missing = [
                item.name for item in inputs(context) if item.required and item.name not in typed
            ]
            if missing and (context.mode == "push" or setup.compare == "modes"):
                raise UsageError(
                    f"Type {' and '.join(missing)} under {context.name} in the sidebar, or turn it off."
                )

    def usual_costs(self, contexts: Sequence[Context]) -> dict[str, str]:
        """What each context adds to a message, in words, by id."""
        usual = {key: size.tokens for key, size in self._store.log.usual_sizes(contexts).items()}
        return {
            context.id: wording.usual_cost(context, usual.get(context.id)) for context in contexts
        }

    # Models

    @property
    def model(self) -> ModelChoice:
        """The model in Settings."""
        return self._store.settings.get().model

    def choose(self, choice: ModelChoice, key: str = "") -> None:
        """Make this the model in Settings, and hold its key if one is given."""
        self.keep_key(choice, key)
        self._store.settings.update(model=choice)

    def keep_key(self, choice: ModelChoice, key: str) -> None:
        """Check that the choice is complete, and hold `key`, unless it is empty, for its server."""
        providers.check(choice)
        if key.strip():
            self._store.secrets.set_model_key(providers.key_slot(choice), key)

    def destination(self, choice: ModelChoice) -> providers.Destination:
        providers.check(choice)
        return models.destination(self._store, choice)

    def key_source(self, choice: ModelChoice) -> str:
        """Where the server's key comes from: "workspace", the name of an environment variable, or nowhere."""
        if self._store.secrets.model_key(providers.key_slot(choice)):
            return "workspace"
        return (
            providers.PROVIDERS[choice.provider].key_variable
            if providers.api_key(self._store, choice)
            else ""
        )

    def forget_key(self, choice: ModelChoice) -> None:
        self._store.secrets.set_model_key(providers.key_slot(choice), None)

    def consented(self) -> dict[str, list[str]]:
        """For each hosted destination, the names of the private contexts whose data may go there."""
        found: dict[str, list[str]] = {}
        pairs = self._chats.consented()
        saved = self._store.contexts.by_ids({context_id for _, context_id in pairs})
        for destination, context_id in pairs:
            if context := saved.get(context_id):
                found.setdefault(destination, []).append(context.name)
        return found

    def withdraw_consent(self, destination: str) -> None:
        self._chats.withdraw(destination)

    def model_names(self, choice: ModelChoice, key: str = "") -> list[str]:
        """The models that the choice's server offers. `key` stands in for the saved one."""
        return background.run(models.list_names(self._store, choice, key))

    def try_model(
        self, choice: ModelChoice, key: str = "", progress: models.Progress | None = None
    ) -> models.Trial:
        return _watched(lambda report: models.try_out(self._store, choice, report, key), progress)

    def check_all(
        self, setup: Setup, progress: models.Progress | None = None
    ) -> list[readiness.Finding]:
        columns = self._lanes(setup, None)
        return _watched(
            lambda tell: readiness.check_all(self._store, self._pipeline, columns, setup, tell),
            progress,
        )

    def _lanes(self, setup: Setup, model: ModelChoice | None) -> list[Lane]:
        columns = lanes(setup, self.contexts(setup), model or self.model)
        for lane in columns:
            providers.check(lane.model)
        return columns


def _title(text: str) -> str:
    text = " ".join(well_formed(text).split())
    return text if len(text) <= _TITLE_LENGTH else text[: _TITLE_LENGTH - 1] + "…"


def _reply(chat: Conversation, turn: int, question: str, lane: Lane) -> Reply:
    return Reply(
        id=uuid4().hex,
        chat_id=chat.id,
        turn=turn,
        lane=lane.key,
        heading=lane.heading,
        question=question,
        asked=chat.updated,
        model=providers.label(lane.model),
        offered=len(lane.contexts),
    )


def _watched(
    work: Callable[[models.Progress], Coroutine[Any, Any, T]], progress: models.Progress | None
) -> T:
    """Waits for work on the background loop, and reports its progress on this thread."""
    latest: tuple[str, float | None] = ("Starting", None)

    def report(text: str, fraction: float | None) -> None:
        nonlocal latest
        latest = (text, fraction)

    future = background.submit(work(report))
    while concurrent.futures.wait([future], timeout=0.2).not_done:
        if progress:
            progress(*latest)
    return future.result()
