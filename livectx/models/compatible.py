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
            for choice in chunk.choices or []:
                if str(choice.finish_reason) == "error":
                    raise ModelError("The model's server ended the answer with an error. Retry.")
                if choice.delta:
                    self._keep_reasoning(getattr(choice.delta, _DETAILS, None))
                    for call in choice.delta.tool_calls or []:
                        _write_arguments_as_text(call)
                        call.index = numbering.index(call)
            yield chunk

    def _keep_reasoning(self, details: list[Any] | None) -> None:
        """Gateways need these back with a tool's result."""
        if details:
            kept = self.provider_details or {}
            self.provider_details = kept | {_DETAILS: kept.get(_DETAILS, []) + details}


def _write_arguments_as_text(call: ChoiceDeltaToolCall) -> None:
    """Some servers send them as an object."""
    if call.function and not isinstance(call.function.arguments, str | None):
        call.function.arguments = json.dumps(call.function.arguments, ensure_ascii=False)


class _Numbering:
    """Tells streamed tool calls apart when a server repeats their `index` or leaves it out."""

    def __init__(self) -> None:
        self._by_id: dict[str, int] = {}
        self._by_index: dict[int | None, int] = {}  # None stands for the latest call
        self._arguments: list[str] = []  # of each call, so far

    def index(self, piece: ChoiceDeltaToolCall) -> int:
        number = self._continued_call(piece)
        if number is None:
            number = len(self._arguments)
            self._arguments.append("")
        if piece.id:
            self._by_id[piece.id] = number
        self._by_index[piece.index] = self._by_index[None] = number
        if piece.function:
            self._arguments[number] += piece.function.arguments or ""
        return number

    def _continued_call(self, piece: ChoiceDeltaToolCall) -> int | None:
        """The call that `piece` goes on with. Clears a name or an id that would mislead."""
        number = self._by_id.get(piece.id) if piece.id else self._by_index.get(piece.index)
        function = piece.function
        if function is None:
            return number
        if function.name and number is not None:
            if function.arguments and _is_json(self._arguments[number]):
                piece.id = None  # the call before is complete, so this is another
                return None
            function.name = None  # the server repeats the name in every piece
        elif not function.name and number is None:
            piece.id = None  # the server makes a new id for every piece
            return self._by_index.get(piece.index)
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
        details = (message.provider_details or {}).get(_DETAILS)
        if mapped and details:
            cast(dict[str, Any], mapped)[_DETAILS] = details
        return mapped
