"""The tools that a model is offered in a turn, and the answers to its calls of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from livectx.call import QUERY_TOOL
from livectx.call.query import read_arguments
from livectx.definition.tool import Tool
from livectx.engine.calls import Calls
from livectx.engine.events import Emit, Noticed, Working
from livectx.engine.overhead import tool_text
from livectx.engine.results import Results, Slot
from livectx.engine.turn import Turn
from livectx.errors import ArgumentError
from livectx.models import ToolCall
from livectx.shrink import jsontext
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Part


class _Mistake(Exception):
    """A tool call that cannot be made. The message tells the model how to mend it."""


class Toolbox:
    def __init__(
        self, tools: Sequence[Tool], turn: Turn, calls: Calls, results: Results, emit: Emit
    ) -> None:
        self.tools = {tool.name: tool for tool in tools}
        """Those of the Pull contexts."""
        self._turn = turn
        self._calls = calls
        self._results = results
        self._emit = emit

    def offers(self, names: Sequence[str] | None) -> list[Part]:
        return [
            Part("tool", tool.context.name, tool_text(tool), tool.context.id)
            for tool in self.tools.values()
            if names is None or tool.name in names
        ]

    async def use(self, wanted: ToolCall, risks: Mapping[str, str]) -> Slot:
        """Answer one tool call. `risks` has, by context id, any reason of privacy to ask first."""
        try:
            if wanted.name in self.tools:
                return await self._pull(self.tools[wanted.name], wanted, risks)
            if wanted.name == QUERY_TOOL.name and self._results.queryable():
                return await self._query(wanted)
            raise self._unknown(wanted.name)
        except _Mistake as mistake:
            text = well_formed(str(mistake))
            return Slot(_reply_to(wanted, "Correction", text=text))

    async def _pull(self, tool: Tool, wanted: ToolCall, risks: Mapping[str, str]) -> Slot:
        context = tool.context
        arguments = tool.arguments(self._read(wanted, context.name))
        for name, value in self._turn.values_for(context).items():
            if arguments.get(name) is None:
                arguments[name] = value
        self._emit(Working(f"Calling {context.name}"))
        made = await self._calls.call(context, arguments, risks[context.id])
        return self._results.slot(_reply_to(wanted, context.name, context.id), made)

    async def _query(self, wanted: ToolCall) -> Slot:
        """Only results that this model may see have a handle here, so privacy holds for queries."""
        try:
            code, handle = read_arguments(self._read(wanted, QUERY_TOOL.name))
        except ArgumentError as error:
            raise _Mistake(str(error)) from None
        known = self._results.queryable()
        queried = known.get(handle) if handle else self._results.latest()
        if not queried:
            choices = ", ".join(f"{name} ({call.context})" for name, call in known.items())
            raise _Mistake(f"Give `result`, one of the results that were cut: {choices}.")
        self._emit(Working(f"Querying {queried.context}"))
        made = await self._calls.query(well_formed(code), queried)
        return self._results.slot(_reply_to(wanted, queried.context, queried.context_id), made)

    def _read(self, wanted: ToolCall, subject: str) -> dict[str, Any]:
        try:
            value = jsontext.loads(wanted.arguments.strip() or "null")
            if not isinstance(value, dict | None):
                raise ValueError("they are another kind of value")
        except (ValueError, RecursionError) as error:
            notice = f"The model's arguments for {subject} could not be read, and it was told so."
            self._emit(Noticed(notice, "corrected"))
            raise _Mistake(
                f"The arguments are not a valid JSON object ({error}). Call the tool again."
            ) from None
        return value or {}

    def _unknown(self, name: str) -> _Mistake:
        notice = f"The model asked for a tool that does not exist ({name[:80]}), and was told so."
        self._emit(Noticed(well_formed(notice), "corrected"))
        names = list(self.tools)
        if self._results.queryable():
            names.append(QUERY_TOOL.name)
        advice = f"The tools are: {', '.join(names)}." if names else "Answer without tools."
        return _Mistake(f"There is no tool named '{name}'. {advice}")


def query_offer() -> Part:
    function = {
        "name": QUERY_TOOL.name,
        "description": QUERY_TOOL.description,
        "parameters": QUERY_TOOL.schema,
    }
    return Part("tool", "Results that were cut", jsontext.dumps(function))


def _reply_to(wanted: ToolCall, source: str, context_id: str = "", text: str = "") -> Part:
    return Part(
        "result", source, text, context_id, tool=well_formed(wanted.name), call_id=wanted.id
    )
