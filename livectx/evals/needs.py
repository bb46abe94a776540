"""Which facts the cases need from which responses, and whether a definition still gives them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from livectx import background
from livectx.call import Pipeline, Result
from livectx.call.read import read
from livectx.definition import Context
from livectx.definition.values import as_text
from livectx.errors import CallError
from livectx.evals.matching import Wanted, holds_fact, normal_data, quoted
from livectx.evals.suite import Case


@dataclass(eq=False)
class Sample:
    """A response of a saved context, as that context processes it."""

    context: Context
    result: Result

    @cached_property
    def text(self) -> str:
        """All that it holds, before and after processing, ready for matching."""
        texts = [self.result.processed.text if self.result.processed else ""]
        if self.result.response:
            with suppress(CallError):
                texts.append(read(self.result.response, self.context.read_as).text)
        return normal_data("\n".join(texts))


@dataclass(frozen=True, eq=False)
class Need:
    """The facts that one case takes from one response."""

    case: Case
    sample: Sample
    facts: list[Wanted]


def needs_of(case: Case, samples: Sequence[Sample]) -> list[Need]:
    """One for each of the case's responses. A context that it names has first claim to a fact."""
    named = {call.context for call in case.calls or []}
    needs = [Need(case, sample, []) for sample in samples]
    for fact in case.needed_facts:
        holding = [need for need in needs if holds_fact(need.sample.text, fact)]
        expected = [need for need in holding if need.sample.context.name in named]
        for need in expected or holding:
            need.facts.append(fact)
    return needs


def unmet_cases(cases: Sequence[Case], needs: Sequence[Need]) -> list[Case]:
    """Those with a fact that is in none of their responses."""
    met = {(need.case.question, quoted(fact)) for need in needs for fact in need.facts}
    return [
        case
        for case in cases
        if any((case.question, quoted(fact)) not in met for fact in case.needed_facts)
    ]


def plain_values(value: Any) -> Iterator[str]:
    """Every text, number and truth value in parsed JSON, as text."""
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from plain_values(member)
    elif value is not None:
        yield as_text(value)


class Delivery:
    """What one definition, perhaps unsaved, gives the model for each need. Nothing is sent."""

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self._pipeline = pipeline
        self._context = context
        self._results: dict[tuple[Sample, str], Result] = {}

    def is_cut(self, need: Need) -> bool:
        """Whether the result is fitted to each question, which takes much longer."""
        return self._processed(need.sample, "").truncated

    def result(self, need: Need) -> Result:
        return self._processed(need.sample, need.case.question if self.is_cut(need) else "")

    def lost(self, need: Need) -> list[Wanted]:
        result = self.result(need)
        text = normal_data(result.text) if result.ok else ""
        return [fact for fact in need.facts if not holds_fact(text, fact)]

    def _processed(self, sample: Sample, question: str) -> Result:
        if (sample, question) not in self._results:
            processing = self._pipeline.reprocess(self._context, sample.result, question)
            self._results[sample, question] = background.run(processing)
        return self._results[sample, question]
