"""The first stage at which a case went wrong."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from livectx.call import QUERY_TOOL
from livectx.call.read import read
from livectx.definition import Context
from livectx.engine import EmptyAnswerError, EndlessCallsError
from livectx.errors import ArgumentError, CallError
from livectx.evals.matching import Wanted, allows, holds, holds_fact, normal, normal_data, quoted
from livectx.evals.recorder import Fetch
from livectx.evals.report import MENDS, Stage
from livectx.evals.suite import Case, ExpectedCall
from livectx.evals.transcript import Step, Transcript
from livectx.shrink import jsontext


class Fault(NamedTuple):
    stage: Stage
    reason: str


@dataclass
class Examination:
    """One case, held against what happened when it was asked."""

    case: Case
    saved: list[Context]
    contexts: list[Context]
    """The same contexts, as the variant has them."""
    tool_names: dict[str, str]
    """The id of each Pull context, by its tool's name."""
    turn: Transcript
    earlier: list[Transcript]

    def first_fault(self) -> Fault | None:
        reply, withheld = self.turn.reply, self.turn.withheld
        was_asked = isinstance(self.turn.failure, EndlessCallsError | EmptyAnswerError)
        if reply.state == "failed" and not was_asked:
            return Fault("error", reply.error or "")
        if reply.state == "stopped" and not withheld:
            return Fault("error", "The turn was stopped.")
        if withheld and not self.turn.steps:
            name = withheld[0].context.name
            return Fault("error", f"{name} is Push and asks for approval, so no eval can use it.")
        faults = [*self._wrong_calls(), *self._failed_calls()]
        if not withheld:
            faults += [*self._lost_facts(), *self._wrong_answer()]
        return min(faults, key=lambda fault: list(MENDS).index(fault.stage), default=None)

    # Calls and arguments

    @cached_property
    def _expected(self) -> list[tuple[str, ExpectedCall]]:
        """Each with its context's id."""
        ids = {context.name: context.id for context in self.saved}
        return [(ids[call.context], call) for call in self.case.calls or []]

    @cached_property
    def _pulls(self) -> list[Fetch]:
        return [fetch for fetch in self.turn.fetches if fetch.context.mode == "pull"]

    @cached_property
    def _free(self) -> set[str]:
        """The Pull contexts whose calls the case does not judge, by id."""
        pulled = set(self.tool_names.values())
        if self.case.calls is None:
            return pulled
        needs_no_data = self.case.facts is None and not (self.case.contains or self.case.judge)
        if needs_no_data and not self.case.calls:
            return set()
        saved_as_push = {context.id for context in self.saved if context.mode == "push"}
        return (pulled & saved_as_push) - {context_id for context_id, _ in self._expected}

    def _wrong_calls(self) -> Iterator[Fault]:
        if isinstance(self.turn.failure, EndlessCallsError):
            yield Fault("call", "The model kept calling tools, and never answered.")
        if self.case.calls is None:
            for fetch in self.turn.withheld:
                yield Fault(
                    "call",
                    f"The model called {fetch.context.name}, which asks for approval, so the case "
                    "ended with no answer. If that call is right, name it in `calls`.",
                )
            return
        expected = [pair for pair in self._expected if pair[0] in self.tool_names.values()]
        allowed = self._free | {context_id for context_id, _ in expected}
        called = [fetch.context for fetch in self._pulls] + self._garbled
        for context_id, call in expected:
            if context_id not in [context.id for context in called]:
                instead = ", ".join(dict.fromkeys(context.name for context in called)) or "nothing"
                yield Fault("call", f"The model did not call {call.context}. It called {instead}.")
        for context in called:
            if context.id not in allowed:
                yield Fault("call", f"The model called {context.name}, which was not needed.")
        for name in self._refused_tools:
            if name not in self.tool_names and name != QUERY_TOOL.name:
                yield Fault("call", f"The model called a tool that does not exist: {name}.")
        for context_id in dict(expected):
            wanted = [call for key, call in expected if key == context_id]
            made = [fetch for fetch in self._pulls if fetch.context.id == context_id]
            yield from _wrong_arguments(wanted, made)

    @cached_property
    def _refused_tools(self) -> list[str]:
        """The tools of the calls that could not be made: unknown, or with unreadable arguments."""
        results = [part for part in self.turn.last.parts if part.role == "result"]
        return [part.tool for part in results if not part.context_id]

    @property
    def _garbled(self) -> list[Context]:
        ids = [self.tool_names.get(name) for name in self._refused_tools]
        return [context for context in self.contexts if context.id in ids]

    def _failed_calls(self) -> Iterator[Fault]:
        """A failure counts unless the model mended it, or the case shows that it did no harm."""
        good = [fetch for fetch in self.turn.fetches if _is_good(fetch)]
        good_ids = {fetch.context.id for fetch in good}
        expected_ids = {context_id for context_id, _ in self._expected}
        facts = self.case.needed_facts
        has_facts = bool(facts) and all(self._was_delivered(fact) for fact in facts)
        for fetch in self.turn.fetches:
            context = fetch.context
            if context.id in good_ids:
                continue
            if context.id in expected_ids or not (has_facts or self._needs_only_pull(context)):
                yield _failure(fetch)

    def _needs_only_pull(self, failed: Context) -> bool:
        """Whether a Push failure is beside the point, as the facts were in an expected response."""
        facts = self.case.needed_facts
        return failed.mode == "push" and bool(facts) and all(map(self._expected_sources, facts))

    # Facts

    @cached_property
    def _delivered(self) -> list[tuple[str, str]]:
        """The text of each good result in the model's last request, after its context's id."""
        errors = [call.result.error for call in self.turn.reply.calls if call.result]
        parts = [
            part
            for part in self.turn.last.data
            if not any(error and part.text.endswith(error) for error in errors)
        ]
        return [(part.context_id, normal_data(part.text)) for part in parts]

    @cached_property
    def _responses(self) -> list[tuple[Context, str]]:
        """All that each good response held. Push data of earlier turns is no longer sent."""
        earlier = [fetch for turn in self.earlier for fetch in turn.fetches]
        fetches = self.turn.fetches + [fetch for fetch in earlier if fetch.context.mode == "pull"]
        return [(fetch.context, _whole_text(fetch)) for fetch in fetches if fetch.api_answered]

    def _expected_sources(self, fact: Wanted) -> list[Context]:
        """The expected contexts whose responses hold the fact."""
        expected_ids = {context_id for context_id, _ in self._expected}
        responses = [pair for pair in self._responses if pair[0].id in expected_ids]
        return [context for context, text in responses if holds_fact(text, fact)]

    def _was_delivered(self, fact: Wanted) -> bool:
        """If an expected context had the fact, the same text from another one is a coincidence."""
        senders = {context_id for context_id, text in self._delivered if holds_fact(text, fact)}
        if not senders or self._is_echo(fact):
            return False
        if senders & {context_id for context_id, _ in self._expected}:
            return True
        return not self._expected or not self._expected_sources(fact)

    def _is_echo(self, fact: Wanted) -> bool:
        """The notice on a result that was cut quotes the question, as in "Nothing matches X"."""
        asked = normal("\n".join([*self.case.earlier, self.case.question]))
        if not holds(asked, fact):
            return False
        return not any(holds_fact(text, fact) for _, text in self._responses)

    def _lost_facts(self) -> Iterator[Fault]:
        has_no_source = not self.turn.fetches and not self._free
        if self.case.facts is None and has_no_source and not self._delivered:
            return
        for fact in self.case.needed_facts:
            if not self._was_delivered(fact):
                yield self._loss_of(fact)

    def _loss_of(self, fact: Wanted) -> Fault:
        sources = self._expected_sources(fact)
        sources += [context for context, text in self._responses if holds_fact(text, fact)]
        if sources:
            reason = f"The response of {sources[0].name} holds {quoted(fact)}"
            return Fault("processing", f"{reason}, and what the model got does not.")
        failed = [fetch for fetch in self.turn.fetches if not _is_good(fetch)]
        if failed and len(failed) == len(self.turn.fetches):
            return _failure(failed[0])
        if self._free and not self._pulls and not failed:
            stage: Stage = "arguments" if self._garbled else "call"
            return Fault(stage, f"The model made no call, so it had no data with {quoted(fact)}.")
        names = ", ".join(dict.fromkeys(context.name for context, _ in self._responses))
        reason = f"No response holds {quoted(fact)}. The responses came from: {names or 'nothing'}."
        if self.case.facts is None:
            reason += " If the answer is worked out, say in `facts` what the data must hold."
        return Fault("api", reason)

    # The answer

    def _wrong_answer(self) -> Iterator[Fault]:
        if isinstance(self.turn.failure, EmptyAnswerError):
            yield Fault("answer", "The model's answer is empty.")
        for wanted in self.case.contains:
            if not any(self._says(step, wanted) for step in self.turn.steps):
                yield Fault("answer", f"The answer lacks {quoted(wanted)}.")
        answer = normal(self.turn.reply.answer)
        for unwanted in self.case.excludes:
            if holds(answer, unwanted):
                yield Fault("answer", f"The answer holds {quoted(unwanted)}, which it must not.")

    def _says(self, step: Step, wanted: Wanted) -> bool:
        """Words before a call, as in "I will check for rain", count only if data bears them out."""
        if not holds(normal(step.text), wanted):
            return False
        if step is self.turn.last:
            return True
        return any(holds_fact(normal_data(part.text), wanted) for part in step.data)


def _wrong_arguments(wanted: list[ExpectedCall], made: list[Fetch]) -> Iterator[Fault]:
    """For one context. A call that failed does no harm if the model then made the right one."""
    name = wanted[0].context
    if not made:
        yield Fault("arguments", f"The model's arguments for {name} were not valid JSON.")
        return
    unmet = _unmet(wanted, made)
    strays = [fetch for fetch in made if not any(_meets(fetch, call) for call in wanted)]
    if unmet and len(made) < len(wanted):
        yield Fault("call", f"The model did not call {name} with {_shown(unmet[0].arguments)}.")
    elif unmet:
        given = _shown((strays or made)[0].result.variables)
        expected = _shown(unmet[0].arguments)
        yield Fault("arguments", f"The model called {name} with {given}, and not {expected}.")
    else:
        for fetch in filter(_is_good, strays):
            given = _shown(fetch.result.variables)
            yield Fault("call", f"The model also called {name} with {given}, which was not needed.")
        for call in _unmet(wanted, list(filter(_is_good, made))):
            failed = [fetch for fetch in made if _meets(fetch, call) and not _is_good(fetch)]
            yield _failure(failed[-1] if failed else next(f for f in made if not _is_good(f)))


def _unmet(wanted: list[ExpectedCall], made: list[Fetch]) -> list[ExpectedCall]:
    """The expected calls that are left when each is paired with a call of its own."""
    paired: dict[int, ExpectedCall] = {}

    def pair(call: ExpectedCall, tried: set[int]) -> bool:
        for number, fetch in enumerate(made):
            if number not in tried and _meets(fetch, call):
                tried.add(number)
                if number not in paired or pair(paired[number], tried):
                    paired[number] = call
                    return True
        return False

    return [call for call in wanted if not pair(call, set())]


def _meets(fetch: Fetch, call: ExpectedCall) -> bool:
    given = fetch.result.variables
    return all(allows(allowed, given.get(name)) for name, allowed in call.arguments.items())


def _is_good(fetch: Fetch) -> bool:
    return fetch.result.ok or fetch.withheld


def _failure(fetch: Fetch) -> Fault:
    name, result = fetch.context.name, fetch.result
    if isinstance(result.exception, ArgumentError):
        return Fault("arguments", f"{name} refused {_shown(result.variables)}. {result.error}")
    if fetch.api_answered:
        return Fault("processing", f"The response of {name} was not processed. {result.error}")
    return Fault("api", f"The call of {name} failed. {result.error} {result.recording}".strip())


def _whole_text(fetch: Fetch) -> str:
    """The response as it came, as it was read, and as the function left it."""
    response, processed = fetch.result.response, fetch.result.processed
    assert response
    texts = [response.text, processed.text if processed else ""]
    with suppress(CallError):
        texts.append(read(response, fetch.context.read_as).text)
    return normal_data("\n".join(dict.fromkeys(texts)))


def _shown(arguments: dict[str, Any]) -> str:
    return jsontext.dumps(arguments)
