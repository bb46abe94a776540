"""The one path that every call takes, from every interface."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from livectx import background, tracing
from livectx.call import process, query
from livectx.call.bind import bind
from livectx.call.decode import check_status
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher
from livectx.call.javascript import Engine
from livectx.call.keys import cache_key, replay_key
from livectx.call.mask import Mask
from livectx.call.request import render
from livectx.call.signin import Sessions, SignIn, shown_headers
from livectx.call.source import Source
from livectx.call.state import CallOptions, CallState, RequestCounter
from livectx.call.transport import Pools
from livectx.definition import Context, secret_names
from livectx.definition.auth import EXPRESSIONS
from livectx.errors import ArgumentError, CallError, DeclinedError, NoRecordingError, RefusedError
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens, load_vocabulary
from livectx.store import Store
from livectx.store.log import log_id
from livectx.store.records import Request, Response, Result

_TRACED = (
    *("id", "context", "mode", "caller", "client", "environment", "outcome", "requests", "cost"),
    *("raw_bytes", "raw_tokens", "bytes", "tokens", "truncated"),
)


@dataclass
class _Resources:
    """What belongs to one process and its loop. A forked child makes its own."""

    pools: Pools = field(default_factory=Pools)
    sessions: Sessions = field(default_factory=Sessions)
    engine: Engine = field(default_factory=Engine)
    held: query.HeldResults = field(default_factory=query.HeldResults)
    fetches: dict[str, asyncio.Future[Result | None]] = field(default_factory=dict)
    """By cache key: a call as it stood when its fetch ended, or None if it was stopped."""


class Pipeline:
    """Its coroutines run on `livectx.background`'s loop."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_process: dict[int, _Resources] = {}

    def using(self, store: Store) -> "Pipeline":
        """The same connections, workers and tokens, for a store in another environment."""
        view = copy(self)
        view._store = store
        return view

    async def call(
        self, context: Context, arguments: Mapping[str, Any], options: CallOptions
    ) -> Result:
        """Make and log a call. A failure is a result; only an unusable workspace raises."""
        if context.has_function:
            self._own.engine.warm()
        await self._store.db.open()  # a log that cannot be opened stops the call unsent
        load_vocabulary()  # once, and not on this call's clock
        call = self._begin(context, options)
        counter = RequestCounter(self._store, call.context, call.result.at)
        result = await self._logged(call, lambda: self._run(call, arguments, counter), counter)
        if result.ok and options.scope:
            self.hold(options.scope, result)
        return result

    async def query(self, code: str, source: Result | str | None, options: CallOptions) -> Result:
        """Run and log `query_result` on a result, or on the one that `options.scope` has held.

        Raises ArgumentError if there is no such result.
        """
        if not isinstance(source, Result):
            source = self.held(options.scope, source)
        result = replace(
            _blank_result(source.context, source.context_id, "query", options),
            environment=source.environment,
        )
        call = CallState(Context(source.context, ""), options, result)
        call.show_values({"code": code})
        return await self._logged(
            call, lambda: query.run(call, source, code, self._own.engine), None
        )

    async def query_held(self, arguments: Mapping[str, Any], options: CallOptions) -> Result:
        """`query`, from a model's arguments. An unknown handle is a failure, and not logged."""
        try:
            return await self.query(*query.read_arguments(arguments), options)
        except ArgumentError as error:
            blank = _blank_result(query.QUERY_TOOL.name, "", "query", options)
            return replace(blank, outcome="failed", error=str(error), exception=error)

    def hold(self, scope: str, result: Result) -> str:
        """Let `scope` query a good result, and return its handle."""
        return self._own.held.hold(scope, result)

    def held(self, scope: str, handle: str | None) -> Result:
        """The result that `scope` knows by this handle, or its latest. Raises ArgumentError."""
        return self._own.held.find(scope, handle)

    async def reprocess(self, context: Context, earlier: Result, message: str = "") -> Result:
        """The steps after the fetch, on a response in hand. Nothing is sent or logged."""
        if not earlier.response or not 200 <= earlier.response.status < 300:
            return earlier
        call = self._begin(context, CallOptions(message=message))
        outcome = earlier.outcome if earlier.ok else "ok"
        call.result = replace(earlier, outcome=outcome, error=None, exception=None)
        call.values = earlier.variables
        call.given = frozenset(
            name
            for name, value in earlier.variables.items()
            if name not in context.variables or value != context.variables[name].default
        )
        try:
            if call.context.problem:  # what its connection would redact is unknown
                raise CallError(call.context.problem)
            await process.finish(call, earlier.response, self._own.engine)
        except CallError as error:
            call.fail(error)
        return call.result

    async def compile(self, context: Context) -> None:
        """Raises CallError if the function or any expression of the context is not JavaScript."""
        if context.has_function:
            await self._own.engine.compile_function(context.process)
        expressions = {f"compute of {name}": v.compute for name, v in context.variables.items()}
        expressions["fail_if"] = context.fail_if
        if context.pages:
            expressions |= {"items": context.pages.items, "next": context.pages.next}
        if context.follow:
            expressions["items of [follow]"] = context.follow.items
            expressions["arguments of [follow]"] = context.follow.arguments
        if context.auth:
            expressions |= {key: getattr(context.auth, key) for key in EXPRESSIONS}
        for label, code in expressions.items():
            if code.strip():
                await self._own.engine.compile_expression(code, label)

    async def shown_request(
        self, context: Context, arguments: Mapping[str, Any], message: str = ""
    ) -> Request:
        """The request that these arguments would make, secrets by name. Raises CallError."""
        context = self._store.resolved(context)
        return _shown(context, await bind(context, arguments, message, self._own.engine))

    def sends_same_request(self, context: Context, call: Result) -> bool:
        """Whether the context would send what a logged call sent, given that call's values."""
        context = self._store.resolved(context)
        if context.environment != call.environment:
            return False
        try:
            return _shown(context, call.variables) == call.request
        except CallError:
            return False

    async def close(self) -> None:
        await background.finish_protected()
        await self._own.engine.close()
        await self._own.pools.close()

    @property
    def _own(self) -> _Resources:
        if os.getpid() not in self._by_process:
            self._by_process[os.getpid()] = _Resources()
        return self._by_process[os.getpid()]

    def _begin(self, context: Context, options: CallOptions) -> CallState:
        if not context.id:
            context = replace(context, id=log_id(context))
        context = self._store.resolved(context)
        secrets = {}
        for name in secret_names(context):
            value = context.pasted.get(name) or self._store.secrets.get(name)
            if value:
                secrets[name] = value
        result = _blank_result(context.name, context.id, context.mode, options)
        result = replace(result, environment=context.environment)
        return CallState(context, options, result, Mask.for_call(context, secrets), secrets)

    async def _logged(
        self, call: CallState, steps: Callable[[], Awaitable[None]], counter: RequestCounter | None
    ) -> Result:
        """Take the steps, and log the call however they end: a request may have been paid for."""
        options = call.options
        try:
            if options.client_cap:
                admission = (options.client, options.client_cap, call.result.at)
                await self._store.db.run(self._store.caps.admit, *admission)
            await steps()
        except CallError as error:
            call.fail(error)
        except asyncio.CancelledError:
            call.fail(CallError("The call was stopped before it finished."))
            raise
        except Exception as error:
            call.fail(CallError(f"The call met an unexpected {type(error).__name__}."))
            raise
        finally:
            logged = await background.protected(self._log(call, counter))
        return logged

    async def _log(self, call: CallState, counter: RequestCounter | None) -> Result:
        result = call.result
        requests = counter.sent if counter else 0
        if result.response and not result.raw_tokens:
            text = result.response.text
            call.update(raw_tokens=await background.offloaded(len(text), count_tokens, text))
        call.update(
            requests=requests,
            cost=round(requests * call.context.price_per_call, 12),
            ms=round((time.perf_counter() - call.started) * 1000, 2),
        )
        context, reserved = (call.context, counter.reserved) if counter else (None, 0)
        row = (call.result, context, reserved, call.only_minified, bool(call.options.client_cap))
        logged = await self._store.db.run(self._store.log.add, *row, size=result.raw_bytes)
        _trace(logged)
        return logged

    async def _run(
        self, call: CallState, arguments: Mapping[str, Any], counter: RequestCounter
    ) -> None:
        context, engine = call.context, self._own.engine
        call.show_values(arguments)
        call.given = frozenset(call.result.variables)
        call.values = await bind(context, arguments, call.options.message, engine)
        call.show_values(call.values)
        request = _shown(context, call.values)
        shown = _masked(request, call.mask) if call.secrets else request
        call.update(request=shown)
        if call.options.replay:
            await self._replay(call)
            return
        call.secrets = self._store.secrets.release(context)
        if call.secrets or context.auth or "@" in context.url:
            request = render(context, TemplateValues(call.values, context.variables, call.secrets))
        await _approve(call, shown)
        recorded = call.options.recorded(call) if call.options.recorded else None
        if recorded:
            call.update(outcome="replayed", status=recorded.status, response=recorded)
            check_status(recorded)
            await process.finish(call, _labelled(recorded, call), engine)
        elif context.cache_seconds:
            await self._through_cache(call, request, counter)
        else:
            await process.finish(call, await self._fetch(call, request, counter), engine)

    async def _fetch(self, call: CallState, request: Request, counter: RequestCounter) -> Response:
        context, own = call.context, self._own
        await counter.make_room()  # a wait for the database is not the API's time
        credentials = re.fullmatch(r"Basic (\S+)", request.headers.get("Authorization", ""))
        if credentials:
            call.mask.add("BASIC_AUTH", credentials[1])
        ca_file = self._store.settings.get().ca_file
        fetcher = Fetcher(own.pools, ca_file, call.mask, context.timeout_seconds)
        by_hand = call.options.caller == "playground"
        sign_in = SignIn(context.auth, call.secrets, fetcher, own.sessions, own.engine, by_hand)
        source = Source(
            context, call.values, call.secrets, sign_in, own.engine, counter, call.redactor
        )
        try:
            response = _labelled(await source.get(request), call)
        finally:
            call.update(status=source.status, raw_bytes=source.size, response=source.response)
        call.update(response=response)
        return response

    async def _through_cache(
        self, call: CallState, request: Request, counter: RequestCounter
    ) -> None:
        """Calls with one cache key share a fetch. Each then processes the response for itself."""
        key, fetches = cache_key(call, request), self._own.fetches
        response = None if call.options.fresh else await self._cached(call, key)
        if response:
            call.update(outcome="cached")
            await process.finish(call, _labelled(response, call), self._own.engine)
            return
        shared = asyncio.get_running_loop().create_future()
        fetches.setdefault(key, shared)
        try:
            try:
                response = await self._fetch(call, request, counter)
            except CallError as error:
                call.fail(error)
            shared.set_result(call.result)
            if response:
                await process.finish(call, response, self._own.engine)
            if response and not response.has_gaps:
                entry = (key, response, call.context.cache_seconds)
                await self._store.db.run(self._store.cache.put, *entry, size=response.size)
        finally:
            if not shared.done():
                shared.set_result(None)
            if fetches.get(key) is shared:
                del fetches[key]

    async def _cached(self, call: CallState, key: str) -> Response | None:
        """The response from the cache, or from a fetch under way, whose failure it shares."""
        while True:
            response = self._store.cache.get(key, call.context.cache_seconds)
            if response or key not in self._own.fetches:
                return response
            leader = await asyncio.shield(self._own.fetches[key])
            if leader and leader.exception:
                call.update(status=leader.status)
                raise leader.exception
            if leader:
                return leader.response

    async def _replay(self, call: CallState) -> None:
        key = replay_key(call)
        response = self._store.bodies.recording(call.context.id, key, call.context.environment)
        if not response:
            raise NoRecordingError(
                "Replay is on, and there is no recording for these values and none pinned. "
                "Turn Replay off to call the API, or pin a response in the Playground."
            )
        call.update(outcome="replayed")
        if response.replay_key == key:
            response = _labelled(response, call)
        else:
            call.values = jsontext.loads(response.variables)
        await process.finish(call, response, self._own.engine)


def _blank_result(name: str, context_id: str, mode: str, options: CallOptions) -> Result:
    return Result(
        context=name,
        context_id=context_id,
        mode=mode,
        caller=options.caller,
        chat_id=options.chat_id,
        client=options.client,
        at=time.time(),
    )


def _trace(result: Result) -> None:
    attributes = {f"livectx.{name}": getattr(result, name) for name in _TRACED}
    attributes["http.response.status_code"] = result.status
    tracing.record_span(
        f"call {result.context}", result.ms / 1000, attributes, failed=not result.ok
    )


async def _approve(call: CallState, request: Request) -> None:
    approve = call.options.approve
    if not approve:
        if call.context.confirm and call.options.for_a_model:
            raise RefusedError("This call needs a person's approval, and nobody can be asked here.")
        return
    asked_at = time.perf_counter()
    try:
        approved = await approve(request)
    finally:
        call.started += time.perf_counter() - asked_at
    if not approved:
        raise DeclinedError("The user declined this call. Do not try it again unless they ask.")


def _shown(context: Context, values: dict[str, Any]) -> Request:
    """The request with its secrets by name."""
    if context.problem:
        raise CallError(context.problem)
    request = render(context, TemplateValues(values, context.variables, None))
    if context.auth:
        return replace(request, headers=request.headers | shown_headers(context.auth))
    return request


def _masked(request: Request, mask: Mask) -> Request:
    """Someone may have typed a secret as a value."""
    headers = {name: mask(value) for name, value in request.headers.items()}
    return Request(request.method, mask(request.url), headers, mask(request.body))


def _labelled(response: Response, call: CallState) -> Response:
    """The response, marked as the answer to this call's values."""
    variables = jsontext.dumps(call.result.variables)
    return replace(response, variables=variables, replay_key=replay_key(call))
