"""Requests and responses, to and from pydantic-ai's types. Importing this takes seconds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from livectx.models import failures
from livectx.models.messages import Message, Response, ToolCall, ToolSpec, Usage
from livectx.shrink import jsontext

if TYPE_CHECKING:
    from livectx.models.model import Model
    from livectx.models.server import Server

_NO_KEY = "none"  # given no key at all, the libraries take one from the environment


class Wire:
    def __init__(self, model: "Model", server: "Server") -> None:
        self._model = model
        self._client = model.client(
            {"base_url": server.url, "api_key": server.key or _NO_KEY, "http_client": server.http}
        )
        self._steps: list[ai.ModelResponse] = []
        self.listed_window = self._client.context_window

    async def ask(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        on_text: Callable[[str], None] | None,
        limit: int,
    ) -> tuple[Response, float | None]:
        """The response, with its usage unpriced, and what the server says that it charged."""
        settings = self._model.request_settings(has_tools=bool(tools))
        if limit:
            settings["max_tokens"] = limit
        parameters = ModelRequestParameters(function_tools=[_definition(tool) for tool in tools])
        async with model_request_stream(
            self._client,
            self._history(messages),
            model_settings=settings,
            model_request_parameters=parameters,
        ) as stream:
            async for event in stream:
                text = _new_text(event)
                if text and on_text:
                    on_text(text)
            answer = stream.get()

        # The vendors' own libraries end a stream that was cut short without an error.
        if answer.finish_reason is None and self._model.has_own_library:
            raise failures.dropped(self._model.server_name)
        if answer.tool_calls:
            self._steps.append(answer)
        calls = [_tool_call(part) for part in answer.tool_calls]
        response = Response(answer.text or "", calls, answer.finish_reason, self._usage(answer))
        billed = None if answer.usage.cost is None else float(answer.usage.cost)
        return response, billed

    def _usage(self, answer: ai.ModelResponse) -> Usage | None:
        counted = answer.usage
        if not counted.input_tokens:
            return None
        return Usage(
            self._model.id,
            counted.input_tokens,
            counted.output_tokens,
            counted.cache_read_tokens,
            counted.cache_write_tokens,
        )

    def _history(self, messages: Sequence[Message]) -> list[ai.ModelMessage]:
        history: list[ai.ModelMessage] = []
        for by_model, neighbours in groupby(messages, _is_by_model):
            group = list(neighbours)
            step = group[0].step
            if not by_model:
                history.append(ai.ModelRequest(list(_request_parts(group))))
            elif step is not None:  # as it came, with any reasoning and signatures
                history.append(self._steps[step])
            else:
                history.append(ai.ModelResponse([_response_part(message) for message in group]))
        return history


def _is_by_model(message: Message) -> bool:
    return message.role in ("assistant", "call")


def _definition(tool: ToolSpec) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name,
        description=tool.description,
        parameters_json_schema=tool.schema,
        strict=False,
    )


def _request_parts(messages: list[Message]) -> Iterator[ai.ModelRequestPart]:
    for role, group in groupby(messages, lambda message: message.role):
        if role == "result":
            for message in group:
                yield ai.ToolReturnPart(message.tool, message.text, message.call_id)
        else:
            text = "\n\n".join(message.text for message in group)
            yield ai.SystemPromptPart(text) if role == "system" else ai.UserPromptPart(text)


def _response_part(message: Message) -> ai.ModelResponsePart:
    if message.role == "call":
        return ai.ToolCallPart(message.tool, message.text, message.call_id)
    return ai.TextPart(message.text)


def _new_text(event: ai.ModelResponseStreamEvent) -> str:
    if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
        return event.part.content
    if isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
        return event.delta.content_delta
    return ""


def _tool_call(part: ai.ToolCallPart) -> ToolCall:
    arguments = part.args or {}
    text = arguments if isinstance(arguments, str) else jsontext.dumps(arguments)
    return ToolCall(part.tool_name, text, part.tool_call_id)
