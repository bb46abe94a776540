"""The responses that each case gets, found without asking a model."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from livectx import background
from livectx.call import CallOptions, Pipeline, Result
from livectx.call.keys import replay_key
from livectx.call.state import CallState
from livectx.definition import Context, inputs
from livectx.evals.matching import allows
from livectx.evals.needs import Sample
from livectx.evals.plan import push_values
from livectx.evals.report import Report
from livectx.evals.service import Evals
from livectx.evals.suite import Case, ExpectedCall
from livectx.shrink import jsontext
from livectx.store.chat_records import Call

Values = dict[str, Any]


def calls_by_question(report: Report | None) -> dict[str, list[Call]]:
    """The good calls that were made with the saved definitions."""
    made: dict[str, list[Call]] = {}
    for outcome in report.score().cases if report else []:
        calls = [call for call in outcome.calls if call.result and call.result.ok]
        made.setdefault(outcome.question, []).extend(call for call in calls if not call.code)
    return made


class Responses:
    """Those of one resolved context. Unless `fetch`, nothing is sent or logged."""

    def __init__(self, pipeline: Pipeline, evals: Evals, context: Context, fetch: bool) -> None:
        self._pipeline = pipeline
        self._evals = evals
        self._context = context
        self._fetch = fetch
        self._samples: dict[str, Sample | None] = {}
        self.failure = ""
        """The error of a call that gave no response to work on."""

    def of(self, case: Case, made: list[Call]) -> list[Sample]:
        """`made` are the case's calls in the latest run."""
        needs_data = case.needed_facts or case.facts is not None
        if self._context.confirm or not needs_data:
            return []
        own = [call.variables for call in made if call.context_id == self._context.id]
        found = [self._sample(values, case.question) for values in self._values(case, own)]
        return [sample for sample in dict.fromkeys(found) if sample]

    def _values(self, case: Case, made: list[Values]) -> Iterator[Values]:
        """Those of each call: as it was made if that was right, and else as the case has them."""
        context = self._context
        expected = [call for call in case.calls or [] if call.context == context.name]
        if context.mode == "push" and not expected:
            expected = [ExpectedCall(context.name)]
        elif case.calls is None:
            yield from made
        required = {item.name for item in inputs(context) if item.required}
        for call in expected:
            right = [values for values in made if _has(values, call.arguments)]
            if right:
                yield right[0]
            elif context.mode == "push" or required <= call.arguments.keys():
                yield push_values(replace(case, calls=[call]), context, context)

    def _sample(self, values: Values, question: str) -> Sample | None:
        uses_message = any("message" in one.compute for one in self._context.variables.values())
        key = jsontext.dumps([values, question if uses_message else ""])
        if key not in self._samples:
            result = self._call(values, question) if self._fetch else self._recording(values)
            self._samples[key] = Sample(self._context, result) if result else None
        return self._samples[key]

    def _call(self, values: Values, question: str) -> Result | None:
        names = [item.name for item in inputs(self._context)]
        arguments = {name: values[name] for name in names if values.get(name) is not None}
        recorder = self._evals.recorder()
        options = CallOptions("eval", question)
        result = background.run(recorder.call(self._context, arguments, options))
        if recorder.fetches[-1].api_answered:
            return result
        self.failure = result.error or ""
        return None

    def _recording(self, values: Values) -> Result | None:
        for result in self.recorded:
            if _has(result.variables, values):
                return background.run(self._pipeline.reprocess(self._context, result))
        return None

    @cached_property
    def recorded(self) -> list[Result]:
        """Those that answer the request as it is defined now, newest first. None is processed."""
        context = self._context
        results = []
        for response in self._evals.recorded(self._context):
            values = jsontext.loads(response.variables)
            result = Result(
                context=context.name,
                context_id=context.id,
                mode=context.mode,
                caller="eval",
                at=response.at,
                variables=values,
                response=response,
            )
            key = replay_key(CallState(context, CallOptions(), result, values=values))
            if response.status < 300 and response.replay_key == key:
                results.append(result)
        return results


def _has(values: Values, allowed: Values) -> bool:
    return all(allows(choices, values.get(name)) for name, choices in allowed.items())
