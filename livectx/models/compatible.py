"""Chat Completions as servers really speak it, which is not always as OpenAI wrote it down."""

import json
from collections.abc import AsyncIterator
from typing import Any, cast

from openai.types.chat import ChatCompletionChunk, ChatCompletionMessageParam
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from livectx.errors import ModelError

MUST_FINISH = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
"""A stream that ends without a finish reason was cut short."""

_DETAILS = "reasoning_details"


def chat_completions(name: str, access: dict[str, Any]) -> OpenAIChatModel:
    provider = OpenAICompatibleProvider("compatible", **access)
    return CompatibleModel(name, provider=provider, profile=MUST_FINISH)


class _Stream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        numbering = _Numbering()
        async for chunk in super().validate_chunks():
            if any(str(choice.finish_reason) == "error" for choice in chunk.choices or []):
                raise ModelError("The model's server ended the answer with an error. Retry.")
            for delta in (choice.delta for choice in chunk.choices or [] if choice.delta):
                for call in delta.tool_calls or []:
                    call.index = numbering.index(call)
                    if call.function and not isinstance(call.function.arguments, str | None):
                        call.function.arguments = json.dumps(
                            call.function.arguments, ensure_ascii=False
                        )
                if details := getattr(delta, _DETAILS, None):
                    kept = self.provider_details or {}
                    self.provider_details = {**kept, _DETAILS: [*kept.get(_DETAILS, []), *details]}
            yield chunk


class _Numbering:
    """Tells streamed tool calls apart when a server repeats their `index` or leaves it out."""

    def __init__(self) -> None:
        self._count = 0
        self._by_id: dict[str, int] = {}
        self._open: dict[int | None, int] = {}
        self._arguments: dict[int, str] = {}

    def index(self, call: ChoiceDeltaToolCall) -> int:
        function = call.function
        number = self._by_id.get(call.id) if call.id else self._open.get(call.index)
        if function and function.name and number is not None:
            if function.arguments and _is_json(self._arguments[number]):
                number, call.id = None, None  # the call before is complete: this is another
            else:
                function.name = None  # repeated in every piece
        elif function and not function.name and number is None:
            number, call.id = self._open.get(call.index), None  # a new id for every piece
        if number is None:
            number, self._count = self._count, self._count + 1
            self._arguments[number] = ""
        if call.id:
            self._by_id[call.id] = number
        self._open[call.index] = self._open[None] = number
        piece = function.arguments if function else None
        self._arguments[number] += (
            piece if isinstance(piece, str) else "{}" if piece is not None else ""
        )
        return number


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


class CompatibleModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam | None:
        mapped = super()._map_model_response(message)
        if mapped and (details := (message.provider_details or {}).get(_DETAILS)):
            cast(dict[str, Any], mapped)[_DETAILS] = details
        return mapped
