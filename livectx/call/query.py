"""`query_result`: JavaScript over the whole of a result that a model saw only part of."""

import re
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from livectx.background import offloaded
from livectx.call import process
from livectx.call.javascript import Engine
from livectx.call.read import Data
from livectx.call.state import CallState
from livectx.definition.tool import ToolSchema
from livectx.definition.tool_names import RESERVED
from livectx.errors import ArgumentError
from livectx.shrink import jsontext
from livectx.shrink.fit import Question
from livectx.store.records import Processed, Result

HELD_CHARACTERS = 128_000_000
HELD_PER_SCOPE = 200

_CHARACTERS_PER_ENTRY = 2_000
_NO_CODE = "`code` must be JavaScript, such as: return data.length"
_FENCED = re.compile(r"\s*```\w*\n(.*?)```\s*", re.DOTALL)


QUERY_TOOL = ToolSchema(
    RESERVED,
    "Count, filter or look up records in the whole of a result that was cut to fit.",
    {
        "type": "object",
        "properties": {
            "code": {
                "type": "string",
                "description": "The body of a JavaScript function over `data`, the whole result. "
                "It must return the answer.",
            },
            "result": {
                "type": "string",
                "description": "The handle in the result's notice. Default: the latest.",
            },
        },
        "required": ["code"],
    },
)


def read_arguments(given: Mapping[str, Any]) -> tuple[str, str]:
    """A model's code and handle. A misnamed handle is refused: it would give another result."""
    if not given.keys() <= QUERY_TOOL.schema["properties"].keys():
        raise ArgumentError(f"{QUERY_TOOL.name} takes only code and result.")
    code = given.get("code")
    if not isinstance(code, str):
        raise ArgumentError(_NO_CODE)
    return code, str(given.get("result") or "")


class HeldResults:
    """The latest results of each conversation or client, in memory. The oldest make way."""

    def __init__(self) -> None:
        self._scopes: OrderedDict[str, dict[str, Result]] = OrderedDict()
        self._characters = 0

    def hold(self, scope: str, result: Result) -> str:
        """Keep a good result for `scope` to query, and return its handle."""
        assert result.processed
        handle = result.processed.handle
        held = self._scopes.setdefault(scope, {})
        self._scopes.move_to_end(scope)
        if handle in held:
            self._characters -= _weight(held.pop(handle))
        held[handle] = replace(result, text="", request=None, response=None, kept=())
        self._characters += _weight(result)
        if len(held) > HELD_PER_SCOPE:
            self._drop_one(scope)
        while self._characters > HELD_CHARACTERS:
            self._drop_one(next(iter(self._scopes)))
        return handle

    def find(self, scope: str, handle: str | None) -> Result:
        """Without a handle: the latest result of the context that was last cut."""
        held = self._scopes.get(scope)
        if not held:
            raise ArgumentError("There is no result to query. Fetch the data again first.")
        if handle:
            if handle not in held:
                raise ArgumentError(
                    f"No result has the handle '{handle[:40]}'. Use the one in its notice, "
                    "or fetch the data again."
                )
            return held[handle]
        newest_first = list(reversed(held.values()))
        last_cut = next((result for result in newest_first if result.truncated), newest_first[0])
        return next(result for result in newest_first if result.context_id == last_cut.context_id)

    def _drop_one(self, scope: str) -> None:
        """The oldest that the model has seen whole, or else the oldest. Never the newest of two."""
        held = self._scopes[scope]
        older = list(held)[:-1] or list(held)
        handle = next((handle for handle in older if not held[handle].truncated), older[0])
        self._characters -= _weight(held.pop(handle))
        if not held:
            del self._scopes[scope]


def _weight(result: Result) -> int:
    assert result.processed
    return len(result.processed.text) + _CHARACTERS_PER_ENTRY


async def run(call: CallState, source: Result, code: str, engine: Engine) -> None:
    """Give the call what `code` makes of the whole of `source`."""
    whole = source.processed
    assert whole
    if not code.strip():
        raise ArgumentError(_NO_CODE)
    fenced = _FENCED.fullmatch(code)
    try:
        text = await engine.query(
            fenced[1] if fenced else code, Data(whole.text, whole.is_json), call.console
        )
    finally:
        call.update(console=call.console)
    is_json = await offloaded(len(text), jsontext.is_json, text)
    answer = Processed(text, is_json, whole.max_tokens)
    fitted = await offloaded(len(text), lambda: answer.fit(whole.max_tokens, question=Question()))
    process.deliver(call, fitted, tuple(filter(None, [*source.caveats, whole.note])))
    call.update(processed=answer)
