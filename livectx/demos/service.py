"""`Workspace.demos`: keeping, rehearsing and reporting demos."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import tzinfo
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from livectx.call.mask import Mask
from livectx.chat import Chat, Conversation, Reply, Setup
from livectx.costs.service import Costs
from livectx.definition import Context
from livectx.definition.demo import Demo
from livectx.demos import values
from livectx.demos.rehearsal import Finding, is_korean, judge
from livectx.engine import typed_values
from livectx.errors import DefinitionError, UsageError
from livectx.evals import Evals
from livectx.models import Models
from livectx.store import Store
from livectx.store.chats import Chats
from livectx.store.definitions import Broken
from livectx.store.demos import DemoFiles


class Demos:
    def __init__(self, store: Store, chat: Chat, costs: Costs, evals: Evals) -> None:
        self._store = store
        self._chat = chat
        self._costs = costs
        self._evals = evals
        self._files = DemoFiles(store.home)
        self._chats = Chats(store.db)

    # Files

    def scan(self) -> tuple[list[Demo], list[Broken]]:
        """The demos by name, and the files that cannot be used."""
        return self._files.scan()

    def get(self, demo: str | Demo) -> Demo:
        """The demo of this name, in any letter case. Raises NotFoundError."""
        return self._files.get(demo) if isinstance(demo, str) else demo

    def by_id(self, demo_id: str) -> Demo | None:
        """None if it was deleted or its file is broken."""
        return self._files.by_id(demo_id)

    def save(self, demo: Demo) -> Demo:
        """Raises ConflictError if the name is taken, or if the file changed since it was read."""
        mask = Mask.for_writing(self._store.secrets.values())  # the file is meant for git

        def masked(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: masked(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(masked, value))
            return mask(value) if isinstance(value, str) else value

        texts = {key: masked(getattr(demo, key)) for key in ("questions", "system", "values")}
        return self._files.save(replace(demo, **texts))

    def save_conversation(self, chat: Conversation) -> Demo:
        """A new demo with its contexts, values and prompts, and its questions as starters."""
        setup = chat.setup
        contexts = self._chat.contexts(setup)
        questions = [replies[0].question for replies in self._chat.turns(chat.id)]
        typed = {
            context.name: typed_values(context, setup.values.get(context.id, {}))
            for context in contexts
            if context.mode == "push"
        }
        demo = Demo(
            name=self._files.free_name(chat.title or "Demo"),
            contexts=[context.name for context in contexts],
            questions=questions,
            system=f"{setup.system.strip()}\n\n{setup.prompt.strip()}".strip(),
            language="ko" if any(map(is_korean, questions)) else "en",
            values={name: own for name, own in typed.items() if own},
        )
        return self.save(demo)

    def delete(self, demo: str | Demo) -> None:
        """Remove its file, its rehearsal and its audience's conversations. Pins stay."""
        demo = self.get(demo)
        self._files.delete(demo)
        self._delete_conversations(f"demo/{demo.id}/")

    # Giving one

    def contexts(self, demo: Demo) -> list[Context]:
        """Raises DefinitionError if one is missing or broken."""
        try:
            found = [self._store.contexts.get(name) for name in demo.contexts]
        except UsageError as error:
            raise DefinitionError(f"The demo '{demo.name}' cannot be given. {error}") from None
        return list({one.id: self._store.resolved(one) for one in found}.values())

    def pushed(self, demo: Demo) -> list[Context]:
        """Its Push contexts, less any that is missing or broken."""
        found = []
        for name in demo.contexts:
            with suppress(UsageError):
                found.append(self._store.resolved(self._store.contexts.get(name)))
        return [context for context in found if context.mode == "push"]

    def with_contexts(self, demo: Demo, names: list[str]) -> Demo:
        """The demo with these contexts, and without the values that none of them takes."""
        demo = replace(demo, contexts=names)
        return replace(demo, values=values.used(demo, self.pushed(demo)))

    def setup(self, demo: str | Demo) -> Setup:
        """The switches of the demo's conversations. Raises DefinitionError if it has a fault."""
        demo = self.get(demo)
        contexts = self.contexts(demo)
        pushed = self.pushed(demo)
        setup = Setup(
            contexts=[context.id for context in contexts],
            values={context.id: values.of(demo, context) for context in pushed},
            system=demo.system,
        )
        used = values.used(demo, pushed)
        problems = [
            f"Its values have '{name}', which does not match its Push contexts' variables."
            for name, value in demo.values.items()
            if used.get(name) != value
        ]
        for name, missing in self._chat.missing_values(setup).items():
            problems.append(f"{name} needs a value for {' and '.join(missing)}.")
        if problems:
            raise DefinitionError(" ".join([f"The demo '{demo.name}' cannot be given.", *problems]))
        return setup

    def owner(self, demo: Demo, visitor: str) -> str:
        """Whose a visitor's conversations are. Another demo's or environment's hold other data."""
        return f"demo/{demo.id}/visitor/{self._store.environment}/{visitor}"

    def conversations(self, demo: str | Demo, limit: int = 50) -> list[Conversation]:
        """The latest that were held before an audience, in this environment."""
        return self._chats.of_group(self.owner(self.get(demo), ""), limit)

    # Rehearsing

    def rehearse(
        self, demo: str | Demo, progress: Callable[[int], object] | None = None
    ) -> list[Finding]:
        """Ask each starter as a new visitor would, past the cache, and pin the responses.

        `progress` is called on this thread, a few times a second, with the number answered so far.
        """
        demo = self.get(demo)
        setup = self.setup(demo)
        if not demo.questions:
            raise UsageError("The demo has no starters to rehearse.")
        owner = self._rehearser(demo)
        self._delete_conversations(f"demo/{demo.id}/rehearsal/")
        for number, question in enumerate(demo.questions):
            chat = self._chat.new(setup, owner)
            run = self._chat.send(chat, question, audience="visitor", fresh=True)
            try:
                while not run.done:
                    if progress:
                        progress(number)
                    for ask in run.asks:
                        ask.decide(False)
                    run.wait(0.2)
            finally:
                run.stop()
                run.wait(5)
            self._pin(run.replies[0])
        return self.rehearsal(demo)

    def rehearsal(self, demo: str | Demo) -> list[Finding]:
        """The latest. Empty if there is none since the demo, its contexts or the model changed."""
        demo = self.get(demo)
        chats = self._chats.of_group(self._rehearser(demo))
        if not chats:
            return []
        contexts = self.contexts(demo)
        pins = {one.id: self._store.bodies.pins(one.id, one.environment) for one in contexts}
        replies = [self._chat.turns(chat.id)[0][0] for chat in reversed(chats)]
        asked = zip_longest(demo.questions, replies[: len(demo.questions)])
        findings = [judge(question, reply, pins) for question, reply in asked]
        called = {call.context_id for reply in replies for call in reply.calls}
        untried = ["No starter called this context, so it was not tried."]
        unused = [one for one in contexts if one.id not in called]
        return findings + [Finding(context.name, "warning", untried) for context in unused]

    def report(
        self,
        demo: str | Demo,
        conversation: Conversation | None = None,
        *,
        messages_per_day: float = 1000,
        data: bool = False,
        zone: tzinfo | None = None,
    ) -> str:
        """One HTML page, on a conversation or the rehearsal. With `data`, it has the sources'."""
        from livectx.demos.report import Report

        demo = self.get(demo)
        if conversation:
            turns = self._chat.turns(conversation.id)
        else:
            turns = [[finding.reply] for finding in self.rehearsal(demo) if finding.reply]
        if not turns:
            raise UsageError("There are no answers to report. Rehearse the demo first.")
        model = Models(self._store).get()
        report = Report(demo, self.contexts(demo), model, turns, zone)
        sections = [
            report.answers(data=data),
            report.score(self._evals, self._store.environment),
            report.bill(self._costs, messages_per_day),
            report.data_flow(),
        ]
        return report.page(sections)

    def _rehearser(self, demo: Demo) -> str:
        """Whose the rehearsal's conversations are. It changes with whatever they rest on."""
        contexts = [(one.id, one.revision, one.url) for one in self.contexts(demo)]
        model = Models(self._store).current
        basis = (demo.questions, demo.system, demo.values, contexts, model, self._store.environment)
        return f"demo/{demo.id}/rehearsal/{hashlib.sha256(repr(basis).encode()).hexdigest()}"

    def _pin(self, reply: Reply) -> None:
        for call in reply.calls:
            if call.result and call.result.ok and not call.code:
                with suppress(UsageError):  # its response was not stored, which `judge` tells
                    self._store.bodies.pin(call.context_id, call.result.id)

    def _delete_conversations(self, owners: str) -> None:
        for chat in self._chats.of_group(owners):
            self._chat.delete(chat.id)
