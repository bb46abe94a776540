"""From a masked response to the text that the model gets: read, fail_if, process, compact, fit."""

import asyncio
import re
from collections.abc import Callable
from typing import Any, TypeVar

from livectx.call.javascript import Engine
from livectx.call.mask import Mask
from livectx.call.read import NO_DATA, STRUCTURE, Data, as_json, read
from livectx.definition import Context
from livectx.errors import CallError
from livectx.shrink.fit import Fitted, fit
from livectx.shrink.tokens import count_tokens
from livectx.store.records import Response, Result

T = TypeVar("T")

_QUICK_BYTES = 64_000
_GARBLED = "Some characters could not be decoded: the API's text is not in the charset that it declares (or UTF-8)."


async def offloaded(size: int, work: Callable[..., T], *arguments: Any) -> T:
    """Large work runs in a thread, so that other calls go on. Small work is done before a thread would start."""
    return await asyncio.to_thread(work, *arguments) if size > _QUICK_BYTES else work(*arguments)


def scope(response: Response, values: dict[str, Any]) -> dict[str, Any]:
    return {
        "placeholders": values,
        "response": {"status": response.status, "headers": response.headers},
    }


async def check_fail_if(
    context: Context, scope: dict[str, Any], data: Data, engine: Engine
) -> None:
    """An empty body is a success, unless the expression finds fault with the status or the headers."""
    is_empty = data is NO_DATA
    if not context.fail_if.strip() or (
        is_empty and not re.search(r"(?<![.\w])response\b", context.fail_if)
    ):
        return
    code = f"(reason => typeof reason === 'string' ? reason : !!reason)(( {context.fail_if.rstrip().rstrip(';')}\n))"
    if is_empty:
        code = f"(() => {{ try {{ return {code} }} catch {{}} }})()"
    if reason := await engine.evaluate(code, "fail_if", scope, data):
        said = (
            reason if isinstance(reason, str) else f"fail_if is true of this response: {data.text}"
        )
        raise CallError(f"The API reported an error: {said[:500]}")


async def finish(
    context: Context, result: Result, values: dict[str, Any], engine: Engine, mask: Mask
) -> None:
    """Fill in the result's text and sizes from its response."""
    response = result.response
    assert response is not None
    size = len(response.text)
    # Counting releases the GIL, so a large response is counted while it is read and processed.
    loop = asyncio.get_running_loop()
    counting = (
        loop.run_in_executor(None, count_tokens, response.text) if size > _QUICK_BYTES else None
    )
    try:
        data = await offloaded(size, read, response, context.read_as)
        if not response.pages:
            await check_fail_if(
                context, scope(response, values), data if response.text else NO_DATA, engine
            )
        text, is_json = data.text, data.is_json
        if not response.text or response.text.isspace():
            text, is_json = (
                f"The API answered with success (HTTP {response.status}) and no content.",
                False,
            )
        elif context.has_function:
            text, is_json = (
                await engine.function(
                    context.process, scope(response, values), data, result.console
                ),
                False,
            )
        if context.has_function or context.read_as in ("xml", "csv", "html"):
            text = mask(text)  # reading or processing may have decoded a secret that was disguised
    finally:
        result.raw_tokens = await counting if counting else count_tokens(response.text)
    known = result.raw_tokens if text == response.text else None
    fitted = await offloaded(len(text), _fit, context, response, text, is_json, known)
    result.text, result.tokens, result.truncated = fitted.text, fitted.tokens, fitted.truncated
    result.minified = (
        context.read_as == "auto"
        and data.is_json
        and not response.pages
        and fitted.text is data.text
    )
    result.bytes = len(fitted.text) if fitted.text.isascii() else len(fitted.text.encode())
    garbled = _GARBLED if "\ufffd" in response.text else ""
    result.notice = " ".join(filter(None, [result.recording, fitted.notice, garbled]))


def _fit(
    context: Context, response: Response, text: str, is_json: bool, tokens: int | None
) -> Fitted:
    structured = bool(STRUCTURE.match(text)) and (is_json or as_json(text) is not None)
    note = (
        f"More pages exist: only the first {response.pages} were fetched." if response.more else ""
    )
    compacted = structured and context.compact
    return fit(
        text, context.max_tokens, is_json=structured, compacted=compacted, tokens=tokens, note=note
    )
