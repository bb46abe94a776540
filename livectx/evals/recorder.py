"""The way that an eval calls: a response is recorded on first use, and then reused."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import msgspec
from msgspec.structs import replace

from livectx.call import CallOptions, Pipeline, Request, Response, Result
from livectx.call.state import CallState
from livectx.definition import Context
from livectx.definition.model import DEFAULT_PROCESS
from livectx.engine import StopTurn
from livectx.errors import ArgumentError, RefusedError
from livectx.shrink import jsontext
from livectx.store import Store
from livectx.store.recordings import Recordings

_ABOUT_THE_REQUEST = (400, 404, 410, 422)
"""The failures that the same request would meet again. Others are not recorded."""


@dataclass(frozen=True)
class Fetch:
    """One call of a context."""

    context: Context
    result: Result
    api_answered: bool
    """The response is good, though its processing may have failed."""
    withheld: bool = False
    """It needs approval, so it was not sent."""


@dataclass
class Recorder:
    """A `CallPath` that notes each call in `fetches`."""

    store: Store
    pipeline: Pipeline
    recordings: Recordings
    today: date
    """The date that the model is told."""
    not_before: float = 0
    """Older recordings are made anew."""
    fetches: list[Fetch] = field(default_factory=list)

    async def call(
        self, context: Context, arguments: Mapping[str, Any], options: CallOptions
    ) -> Result:
        """Raises StopTurn in place of sending a `confirm` context."""
        key = ""

        def recorded(call: CallState) -> Response | None:
            nonlocal key
            key = _key(call)
            response = self.recordings.get(key)
            if not response or response.at < self.not_before:
                return None
            then = jsontext.loads(response.variables)
            call.values |= {name: then[name] for name in _dated(context) if name in then}
            return response

        approve = _withhold if context.confirm else options.approve
        options = dataclasses.replace(options, recorded=recorded, fresh=True, approve=approve)
        result = await self.pipeline.call(context, arguments, options)
        if context.confirm and not isinstance(result.exception, ArgumentError):
            self.fetches.append(Fetch(context, result, api_answered=False, withheld=True))
            raise StopTurn

        api_answered = result.ok or await self._is_good_unprocessed(context, result)
        response = result.response
        if response and not result.replayed and _is_lasting(response, api_answered):
            entry = (key, context, response)
            await self.store.db.run(self.recordings.put, *entry, size=response.size)
        result = self._with_date(result)
        self.fetches.append(Fetch(context, result, api_answered))
        return result

    def hold(self, scope: str, result: Result) -> str:
        return self.pipeline.hold(scope, result)

    async def query(self, code: str, source: str, options: CallOptions) -> Result:
        return await self.pipeline.query(code, source, options)

    async def _is_good_unprocessed(self, context: Context, result: Result) -> bool:
        """A response with no `replay_key` is a page or a part of a fetch that failed."""
        if not result.response or not result.response.replay_key:
            return False
        plain = replace(context, process=DEFAULT_PROCESS, picks=[], most_items=0, max_tokens=0)
        return (await self.pipeline.reprocess(replace(plain, compact=False), result)).ok

    def _with_date(self, result: Result) -> Result:
        """The model reads the same whether the response was fetched now or recorded."""
        if not result.ok or not result.response:
            return result
        caveats = [caveat for caveat in result.caveats if caveat != result.recording]
        fetched = date.fromtimestamp(result.response.at)
        if fetched != self.today:
            caveats.insert(0, f"This data was fetched on {fetched.isoformat()}.")
        return replace(result, caveats=tuple(caveats))


async def _withhold(_: Request) -> bool:
    raise RefusedError("This context asks for approval of each call, so an eval does not send it.")


def _is_lasting(response: Response, api_answered: bool) -> bool:
    if api_answered:
        return not response.has_gaps
    return response.status in _ABOUT_THE_REQUEST


def _dated(context: Context) -> set[str]:
    """The variables that are computed from the time or from chance, or from such a one."""
    dated: set[str] = set()
    for name, variable in context.variables.items():
        if set(re.findall(r"\w+", variable.compute)) & {"now", "Date", "random", *dated}:
            dated.add(name)
    return dated


def _key(call: CallState) -> str:
    """All that decides the response, but for the time at which it is asked for."""
    context = call.context
    dated = _dated(context)
    values = {name: value for name, value in call.values.items() if name not in dated}
    parts: list[object] = [context.id, context.environment, call.secrets, context.auth]
    parts += [context.charset, context.redact, context.pages, context.follow]
    if not dated:
        parts.append(call.result.request)
    if dated or context.pages or context.follow:
        variables = {
            name: replace(variable, description="", example=None)
            for name, variable in context.variables.items()
        }
        parts += [context.method, context.url, context.headers, context.body]
        parts += [repr(variables), jsontext.dumps(values)]
    if any("message" in context.variables[name].compute for name in dated):
        parts.append(call.options.message)
    if context.pages or context.follow or context.redact:  # reading is then part of the fetch
        parts += [context.read_as, context.fail_if]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
