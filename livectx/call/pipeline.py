"""The one path that every call takes, from every interface."""

import asyncio
import hashlib
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from livectx.call import process
from livectx.call.bind import bind
from livectx.call.escaping import TemplateValues
from livectx.call.fetch import Fetcher
from livectx.call.javascript import Engine
from livectx.call.mask import Mask
from livectx.call.oauth import TOKEN, Tokens
from livectx.call.request import render
from livectx.call.source import Source
from livectx.call.transport import Connections
from livectx.definition import Context, secret_names
from livectx.errors import CallError, RefusedError
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens, load_vocabulary, well_formed
from livectx.store import Store
from livectx.store.log import DRAFT_ID
from livectx.store.records import Caller, Request, Response, Result


@dataclass(frozen=True)
class CallOptions:
    caller: Caller = "python"
    message: str = ""
    """The user's latest message, for `compute`."""
    chat_id: str | None = None
    fresh: bool = False
    """Do not answer from the cache."""
    replay: bool = False
    """Answer from a recording, and call no API."""
    approve: Callable[[Request], Awaitable[bool]] | None = None
    """Asked before anything is sent. Without it, a model's call of a `confirm` context is refused."""


@dataclass
class _Call:
    context: Context
    options: CallOptions
    result: Result
    started: float = field(default_factory=time.perf_counter)
    mask: Mask = field(default_factory=lambda: Mask({}))
    values: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    reserved: int = 0


@dataclass
class _Count:
    call: _Call
    store: Store

    async def reserve(self) -> None:
        call, context = self.call, self.call.context
        is_capped = context.max_calls_per_day or context.max_calls_per_month
        if is_capped and call.result.requests == call.reserved:
            self.store.log.reserve(context)
            call.reserved += 1
        call.result.requests += 1

    def release(self) -> None:
        self.call.result.requests -= 1


class Pipeline:
    """Its coroutines run on `livectx.background`'s loop."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._connections = Connections()
        self._tokens = Tokens()
        self._engine = Engine()
        self._in_flight: dict[str, asyncio.Future[Result | None]] = {}

    async def call(
        self, context: Context, arguments: Mapping[str, Any], options: CallOptions
    ) -> Result:
        """Make and log a call. A failure is a result; only an unusable workspace raises."""
        with self._store.db.read():
            pass  # a log that cannot be opened stops the call before anything is sent
        if context.has_function:
            await self._engine.warm()
        load_vocabulary()  # once, and not on this call's clock
        call = self._begin(context, options)
        try:
            await self._run(call, arguments)
        except CallError as error:
            _fail(call, error)
        except asyncio.CancelledError:
            _fail(call, CallError("The call was stopped before it finished."))
            self._log(call)
            raise
        except Exception as error:  # a request may have gone out, and been paid for
            _fail(call, CallError(f"The call met an unexpected {type(error).__name__}."))
            self._log(call)
            raise
        await process.offloaded(call.result.raw_bytes, self._log, call)
        return call.result

    async def reprocess(self, context: Context, earlier: Result) -> Result:
        """Run the steps after the fetch again, on a response in hand. No request is sent and nothing is logged."""
        if not earlier.response or not 200 <= earlier.response.status < 300:
            return earlier
        outcome = earlier.outcome if earlier.ok else "ok"
        call = self._begin(context, CallOptions())
        call.result = replace(earlier, outcome=outcome, error=None, console=[])
        try:
            await process.finish(context, call.result, earlier.variables, self._engine, call.mask)
        except CallError as error:
            _fail(call, error)
        _mask_console(call)
        return call.result

    async def shown_request(
        self, context: Context, arguments: Mapping[str, Any], message: str = ""
    ) -> Request:
        """The request that these arguments would make, secrets by name. Raises CallError."""
        return _shown(context, await bind(context, arguments, message, self._engine))

    async def close(self) -> None:
        await self._engine.close()
        await self._connections.close()

    def _begin(self, context: Context, options: CallOptions) -> _Call:
        result = Result(
            context=context.name,
            context_id=context.id or DRAFT_ID,
            mode=context.mode,
            caller=options.caller,
            chat_id=options.chat_id,
            at=time.time(),
        )
        found = {
            name: context.pasted.get(name) or self._store.secrets.get(name)
            for name in secret_names(context)
        }
        secrets = {name: value for name, value in found.items() if value}
        return _Call(context, options, result, mask=Mask(secrets), secrets=secrets)

    async def _run(self, call: _Call, arguments: Mapping[str, Any]) -> None:
        context, result = call.context, call.result
        result.variables = _loggable(arguments, call.mask)
        call.values = await bind(context, arguments, call.options.message, self._engine)
        result.variables = _loggable(call.values, call.mask)
        shown = _shown(context, call.values)
        result.request = _masked(shown, call.mask) if call.secrets else shown
        if call.options.replay:
            return await self._replay(call)
        if missing := [name for name in secret_names(context) if name not in call.secrets]:
            raise CallError(
                f"The secret {' and '.join(missing)} is not set. Add it in Settings, with "
                f"`livectx secret set {missing[0]}`, or as LIVECTX_SECRET_{missing[0]} in the environment."
            )
        request = (
            render(context, TemplateValues(call.values, context.variables, call.secrets))
            if _signs_in(context)
            else shown
        )
        await _approve(call, result.request)
        if not context.cache_seconds:
            return await self._live(call, request)
        return await self._through_cache(call, request)

    async def _live(self, call: _Call, request: Request) -> None:
        context, result = call.context, call.result

        if credentials := re.fullmatch(r"Basic (\S+)", request.headers.get("Authorization", "")):
            call.mask.add("BASIC_AUTH", credentials[1])
        fetcher = Fetcher(
            self._connections,
            self._store.settings.get().ca_file,
            call.mask,
            context.timeout_seconds,
        )
        count = _Count(call, self._store)
        source = Source(
            context, call.values, call.secrets, fetcher, self._tokens, self._engine, count
        )
        try:
            response = await source.get(request)
        finally:
            result.status, result.raw_bytes = source.status, source.size
            result.response = source.response
        await self._finish(call, _labelled(response, call))

    async def _through_cache(self, call: _Call, request: Request) -> None:
        context, result = call.context, call.result
        paging = context.pages and [
            context.pages,
            context.read_as,
            context.fail_if,
            jsontext.dumps(call.values),
        ]
        key = _digest([result.context_id, request, call.secrets, context.auth, paging])
        while not call.options.fresh:
            response = self._store.cache.get(key, context.cache_seconds)
            if not response and key in self._in_flight:
                if not (leader := await asyncio.shield(self._in_flight[key])):
                    continue  # it was stopped
                if not leader.ok:
                    result.status = leader.status
                    raise (RefusedError if leader.outcome == "refused" else CallError)(leader.error)
                response = leader.response
            if not response:
                break
            result.outcome = "cached"
            return await self._finish(call, _labelled(response, call))

        shared: asyncio.Future[Result | None] = asyncio.get_running_loop().create_future()
        self._in_flight.setdefault(key, shared)
        try:
            await self._live(call, request)
            assert result.response
            await process.offloaded(
                result.raw_bytes, self._store.cache.put, key, result.response, context.cache_seconds
            )
            shared.set_result(result)
        except CallError as error:
            _fail(call, error)
            shared.set_result(result)
        finally:
            if not shared.done():
                shared.set_result(None)
            if self._in_flight.get(key) is shared:
                del self._in_flight[key]
        return None

    async def _replay(self, call: _Call) -> None:
        if not (
            response := self._store.bodies.recording(call.result.context_id, _replay_key(call))
        ):
            raise RefusedError(
                "Replay is on, and there is no recording for these values and none pinned. "
                "Turn Replay off to call the API, or pin a response in the Playground."
            )
        call.result.outcome = "replayed"
        if response.replay_key == _replay_key(call):
            response = _labelled(response, call)
        else:
            call.values = jsontext.loads(response.variables)
        await self._finish(call, response)

    async def _finish(self, call: _Call, response: Response) -> None:
        call.result.response, call.result.status, call.result.raw_bytes = (
            response,
            response.status,
            response.size,
        )
        await process.finish(call.context, call.result, call.values, self._engine, call.mask)

    def _log(self, call: _Call) -> None:
        result = call.result
        if result.response and not result.raw_tokens:
            result.raw_tokens = count_tokens(result.response.text)
        _mask_console(call)
        result.cost = round(result.requests * call.context.price_per_call, 12)
        result.ms = round((time.perf_counter() - call.started) * 1000, 2)
        self._store.log.add(call.context, result, call.reserved)


async def _approve(call: _Call, request: Request) -> None:
    context, options = call.context, call.options
    if options.approve:
        asked_at = time.perf_counter()
        try:
            if not await options.approve(request):
                raise RefusedError(
                    "The user declined this call. Do not try it again unless they ask."
                )
        finally:
            call.started += time.perf_counter() - asked_at
    elif context.confirm and context.mode == "pull" and options.caller in ("chat", "mcp"):
        raise RefusedError("This call needs a person's approval, and nobody can be asked here.")


def _signs_in(context: Context) -> bool:
    """Whether the request that is sent differs from the one that is shown."""
    return bool(secret_names(context) or context.auth or "@" in context.url)


def _shown(context: Context, values: dict[str, Any]) -> Request:
    request = render(context, TemplateValues(values, context.variables, None))
    if context.auth and context.auth.type == "oauth2":
        return replace(
            request, headers=request.headers | {"Authorization": f"Bearer ***{TOKEN}***"}
        )
    return request


def _masked(request: Request, mask: Mask) -> Request:
    """Someone may have typed a secret as a value."""
    headers = {name: mask(value) for name, value in request.headers.items()}
    return Request(request.method, mask(request.url), headers, mask(request.body))


def _loggable(values: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    def loggable(value: Any) -> Any:
        try:
            text = jsontext.dumps(value)
        except (TypeError, ValueError, RecursionError):
            return f"<{type(value).__name__}>"
        return value if (masked := mask(text)) == text else masked.strip('"')

    return {mask(str(name)): loggable(value) for name, value in values.items()}


def _fail(call: _Call, error: CallError) -> None:
    result = call.result
    result.outcome = "refused" if isinstance(error, RefusedError) else "failed"
    result.error = call.mask(well_formed(str(error)))
    result.text, result.notice, result.tokens, result.bytes, result.truncated = "", "", 0, 0, False


def _mask_console(call: _Call) -> None:
    call.result.console = [call.mask(line) for line in call.result.console]


def _labelled(response: Response, call: _Call) -> Response:
    """The response, marked as the answer to this call's values."""
    return replace(
        response, variables=jsontext.dumps(call.result.variables), replay_key=_replay_key(call)
    )


def _replay_key(call: _Call) -> str:
    """The same for the same templates and values, leaving out values that are computed from the time."""
    context = call.context
    dated = [
        name
        for name, spec in context.variables.items()
        if re.search(r"\b(now|Date)\b", spec.compute)
    ]
    values = sorted(
        (name, jsontext.dumps(value)) for name, value in call.values.items() if name not in dated
    )
    return _digest(
        [context.method, context.url, context.headers, context.body, context.pages, values]
    )[:24]


def _digest(parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
