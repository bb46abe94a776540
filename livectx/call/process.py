"""From a masked response to the text that the model gets: read, fail_if, pick, process, fit."""

import asyncio
import re
from typing import Any

from livectx import units
from livectx.background import QUICK_BYTES, offloaded
from livectx.call.javascript import Engine
from livectx.call.picks import apply_picks
from livectx.call.read import NO_DATA, Data, read
from livectx.call.read_check import check_fields
from livectx.call.state import CallState
from livectx.definition import Context
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.shrink.fit import Fitted
from livectx.shrink.tokens import count_tokens, well_formed
from livectx.store.records import Processed, Response, Result


def scope(response: Response, values: dict[str, Any]) -> dict[str, Any]:
    """What JavaScript sees besides `data`."""
    return {
        "placeholders": values,
        "response": {"status": response.status, "headers": response.headers},
    }


async def check_fail_if(
    context: Context, scope: dict[str, Any], data: Data, engine: Engine
) -> None:
    """An empty body is a success, unless the expression faults the status or the headers."""
    expression = context.fail_if.strip().rstrip(";")
    if not expression:
        return
    code = f"(reason => typeof reason === 'string' ? reason : !!reason)(( {expression}\n))"
    if data is NO_DATA:
        if not re.search(r"(?<![.\w])response\b", expression):
            return
        code = f"(() => {{ try {{ return {code} }} catch {{}} }})()"
    reason = await engine.evaluate(code, "fail_if", scope, data)
    if reason is True:
        reason = f"fail_if is true of this response: {data.text[:500]}"
    if reason:
        raise CallError(f"The API reported an error: {reason[:500]}")


async def finish(call: CallState, response: Response, engine: Engine) -> None:
    """Give the call's result its text and sizes, from its response."""
    if response.redacted != tuple(call.context.redact):  # it was recorded before `redact` changed
        response = await offloaded(response.size, call.redactor.response, response)
    call.update(response=response, status=response.status, raw_bytes=response.size)
    size = len(response.text)
    counting = None
    if size > QUICK_BYTES:  # counting lets other threads run
        counting = asyncio.get_running_loop().run_in_executor(None, count_tokens, response.text)
    try:
        data = await offloaded(size, read, response, call.context.read_as)
        processed, cuts = await _process(call, response, data, engine)
    finally:
        call.update(console=list(map(call.mask, call.console)))
    tokens = None
    if processed.text != response.text:
        tokens = await offloaded(len(processed.text), count_tokens, processed.text)
    raw_tokens = await counting if counting else count_tokens(response.text)
    call.update(raw_tokens=raw_tokens)
    tokens = raw_tokens if tokens is None else tokens
    fitted = await offloaded(len(processed.text), _fit, call, processed, tokens)
    deliver(call, fitted, (*response.caveats, *data.caveats, *cuts))
    call.update(processed=processed)
    call.only_minified = data.minified and fitted.text is data.text


def deliver(call: CallState, fitted: Fitted, caveats: tuple[str, ...]) -> None:
    """Make `fitted` the call's result. The model and the person are both told `caveats`."""
    result = call.result
    caveats = tuple(map(well_formed, caveats))
    call.update(
        text=fitted.text,
        tokens=fitted.tokens,
        bytes=len(fitted.text) if fitted.text.isascii() else len(fitted.text.encode()),
        truncated=fitted.truncated,
        kept=fitted.kept,
        caveats=tuple(filter(None, [result.recording, _cache_age(result), *caveats])),
        notice=well_formed(" ".join(filter(None, [result.recording, fitted.notice, *caveats]))),
    )


async def _process(
    call: CallState, response: Response, data: Data, engine: Engine
) -> tuple[Processed, tuple[str, ...]]:
    """The whole result, and the caveats on the rows that `most_items` left out."""
    context = call.context
    visible = scope(response, call.values)
    if not response.pages and not (context.follow and response.is_read):  # else it was checked
        await check_fail_if(context, visible, data if response.text else NO_DATA, engine)
    is_empty = not response.text or response.text.isspace()
    cuts: tuple[str, ...] = ()
    if any(context.all_picks) and not is_empty:
        data, cuts = await offloaded(len(data.text), apply_picks, context, data)
    if is_empty:
        text = f"The API answered with success (HTTP {response.status}) and no content."
    elif context.has_function:
        check_fields(context.process, data)
        text = await engine.function(context.process, visible, data, call.console)
    else:
        text = data.text
    if context.has_function or context.read_as in ("xml", "csv", "html"):
        text = call.mask(text)  # reading or processing may have decoded a disguised secret
    if context.redact and context.read_as in ("xml", "html"):
        text = await offloaded(len(text), call.redactor.text, text)
    if text is data.text and data.is_json:
        is_json = jsontext.starts_as_json(text)
    else:
        is_json = await offloaded(len(text), jsontext.is_json, text)
    processed = Processed(
        text,
        is_json,
        context.max_tokens,
        compact=context.compact,
        partial=response.more or bool(cuts),
        note=_paging_note(response),
    )
    return processed, cuts


def _fit(call: CallState, processed: Processed, tokens: int) -> Fitted:
    can_query = call.options.scope or not call.options.for_a_model
    return processed.fit(
        processed.max_tokens,
        question=call.question,
        handle=processed.handle if can_query else "",
        tokens=tokens,
    )


def _paging_note(response: Response) -> str:
    if not response.more:
        return ""
    pages = "1 page" if response.pages == 1 else f"{response.pages} pages"
    return f"Paging stopped at its limit of {pages}, so the list may be incomplete."


def _cache_age(result: Result) -> str:
    if not result.cached or result.age is None:
        return ""
    age = "under 1 s" if result.age < 1 else units.duration(result.age)
    return f"This data is from the cache, and is {age} old."
