"""The calls that one reply makes: Push before the model is asked, Pull when it asks for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from livectx.call import CallOptions, Pipeline
from livectx.chat import prompt
from livectx.chat.run import Ask, Run
from livectx.definition import Context
from livectx.definition.model import Mode
from livectx.definition.tool import Tool
from livectx.definition.variables import inputs
from livectx.errors import RefusedError
from livectx.shrink import jsontext
from livectx.shrink.tokens import well_formed
from livectx.store.chat_records import Call, Part, Reply, Setup
from livectx.store.records import Request


class Caller:
    def __init__(self, pipeline: Pipeline, run: Run, reply: Reply, setup: Setup) -> None:
        self._pipeline, self._run, self._reply, self._setup = pipeline, run, reply, setup

    async def push(self, context: Context) -> Part:
        # Fetched as Push only for a comparison, a context is still one that nobody meant to be called unasked.
        approval = (
            "It asks for approval of each call."
            if context.confirm and context.mode == "pull"
            else ""
        )
        return prompt.pushed(
            context, await self._call(context, "push", typed_values(context, self._setup), approval)
        )

    async def pull(
        self, tools: Sequence[Tool], name: str, given: object, call_id: str, risks: dict[str, str]
    ) -> Part:
        """Answers one tool call. `risks` has, by context id, any reason of privacy to ask for approval."""
        tool = next((tool for tool in tools if tool.name == name), None)
        if tool is None:
            self._notice(
                f"The model asked for a tool that does not exist ({name[:80]}), and was told so."
            )
            known = (
                f"The tools are: {', '.join(tool.name for tool in tools)}."
                if tools
                else "Answer without tools."
            )
            return Part(
                "result",
                "Correction",
                f"There is no tool named '{name}'. {known}",
                tool=name,
                call_id=call_id,
            )
        context = tool.context
        try:
            arguments = tool.arguments(_object(given))
        except (ValueError, RecursionError) as error:
            self._notice(
                f"The model's arguments for {context.name} could not be read, and it was told so."
            )
            text = f"The arguments are not a valid JSON object ({error}). Call the tool again."
            return Part("result", "Correction", text, tool=name, call_id=call_id)
        if (
            context.mode == "push"
        ):  # a tool only for a comparison: typed values fill what the model left out
            arguments = typed_values(context, self._setup) | {
                k: v for k, v in arguments.items() if v is not None
            }
        approval = risks.get(context.id) or (
            "It asks for approval of each call." if context.confirm else ""
        )
        return prompt.returned(
            await self._call(context, "pull", arguments, approval), name, call_id
        )

    async def _call(
        self, context: Context, mode: Mode, arguments: Mapping[str, Any], approval: str
    ) -> Call:
        async def approve(request: Request) -> bool:
            if self._run.audience == "nobody":
                raise RefusedError(
                    f"This call needs a person's approval, and nobody can be asked here. {approval}"
                )
            question = f"Call {context.name}? {approval}"
            return await self._run.ask(
                Ask("approval", question, str(request), "Approve", "Decline")
            )

        call = Call(
            context=context.name,
            context_id=context.id,
            mode=mode,
            arguments=jsontext.dumps(dict(arguments)),
        )
        self._reply.calls.append(call)
        self._run.changed(
            self._reply, "Fetching live data" if mode == "push" else f"Calling {context.name}"
        )
        options = CallOptions(
            caller="chat",
            message=self._reply.question,
            chat_id=self._reply.chat_id,
            replay=self._setup.replay,
            approve=approve if approval else None,
        )
        result = await self._pipeline.call(replace(context, mode=mode), arguments, options)
        call.arguments = jsontext.dumps(result.variables)  # masked, and with defaults
        call.fetched = None if result.age is None else result.at - result.age
        call.recording = result.recording
        call.substitute = bool(
            result.replayed and result.response and result.response.variables != call.arguments
        )
        call.result = replace(
            result, request=None, response=None, variables={}, processed=None, exception=None
        )
        return call

    def _notice(self, text: str) -> None:
        if (text := well_formed(text)) not in self._reply.notices:
            self._reply.notices.append(text)


def typed_values(context: Context, setup: Setup) -> dict[str, Any]:
    """What was typed beside the context's toggle, for the variables that it still has."""
    values = setup.values.get(context.id, {})
    return {
        item.name: values[item.name]
        for item in inputs(context)
        if values.get(item.name) not in (None, "")
    }


def _object(given: object) -> dict[str, Any]:
    value = (jsontext.loads(given) if given.strip() else None) if isinstance(given, str) else given
    if not isinstance(value, dict | None):
        raise ValueError("they are another kind of value")
    return value or {}
