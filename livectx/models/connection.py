"""A line to one model, through pydantic-ai. Importing this takes seconds, so it is imported on first use."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import httpx2
from pydantic_ai import messages as m
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from livectx.errors import LivectxError
from livectx.models import embedded, failures, ollama, providers
from livectx.models.transport import http_client
from livectx.store.chat_records import Part
from livectx.store.settings import ModelChoice

ASSUMED_WINDOW = 128_000
_NO_KEY = "none"  # given no key at all, the client libraries take one from the environment
_PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
_PLAIN_HEADERS |= {"anthropic-beta", "anthropic-version"}
_OWN_LIBRARY = ("anthropic", "gemini", "openai")


@dataclass(frozen=True)
class Response:
    """What the model said to one request."""

    text: str
    calls: list[m.ToolCallPart]
    finish: str | None
    input_tokens: int
    output_tokens: int
    cached_tokens: int


class Connection:
    """Use it as an async context manager, for one turn."""

    def __init__(self, choice: ModelChoice, url: str, key: str, ca_file: str) -> None:
        self.choice = choice
        self.destination = providers.destination(choice)
        self.calls_tools = True
        self.sent = ""
        """The body of the latest request."""
        self._url, self._key = url, key
        self._responses: list[m.ModelResponse] = []
        self._http = http_client(url, ca_file)
        self._http.event_hooks["request"].append(self._before_sending)
        with self._explained():
            self._model, self._settings = self._build()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def inspect(self) -> None:
        """Asks the server what only it knows: whether it relays to a cloud, and whether the model calls tools."""
        if providers.is_ollama(self.choice):
            with self._explained():
                facts = await ollama.facts(self._http, self._url, self.choice.name)
            self.destination = providers.destination(self.choice, facts.relay)
            self.calls_tools = facts.calls_tools

    async def window(self) -> int:
        """How many tokens the model takes, input and output together."""
        if self.choice.provider == "embedded":
            return embedded.WINDOW
        if self.choice.window:
            return self.choice.window
        if providers.is_ollama(self.choice) and not self.destination.hosted:
            with self._explained():
                return await ollama.window(self._http, self._url, self.choice.name)
        return self._model.context_window or ASSUMED_WINDOW

    async def names(self) -> list[str]:
        """The models that the server offers."""
        client: Any = getattr(self._model, "client")  # noqa: B009  (each kind of model has one; their base has none)
        with self._explained():
            if self.choice.provider == "gemini":
                found = [model async for model in await client.aio.models.list()]
                chatty = (
                    model for model in found if "generateContent" in (model.supported_actions or [])
                )
                return sorted(model.name.removeprefix("models/") for model in chatty)
            return sorted([model.id async for model in client.models.list()])

    async def ask(
        self, parts: Sequence[Part], on_text: Callable[[str], None], limit: int = 0
    ) -> Response:
        """Sends one request, and passes the answer's text to `on_text` as it arrives. `limit` caps its tokens."""
        parameters = ModelRequestParameters(
            function_tools=[_tool(part) for part in parts if part.role == "tool"]
        )
        settings = self._settings | ModelSettings(max_tokens=limit) if limit else self._settings
        self.sent = ""
        with self._explained():
            async with model_request_stream(
                self._model,
                self._messages(parts),
                model_settings=settings,
                model_request_parameters=parameters,
            ) as stream:
                async for event in stream:
                    if isinstance(event, m.PartStartEvent) and isinstance(event.part, m.TextPart):
                        on_text(event.part.content)
                    elif isinstance(event, m.PartDeltaEvent) and isinstance(
                        event.delta, m.TextPartDelta
                    ):
                        on_text(event.delta.content_delta)
                response = stream.get()
        if response.finish_reason is None and self.choice.provider in _OWN_LIBRARY:
            raise failures.dropped(providers.server_name(self.choice))
        if response.tool_calls:
            self._responses.append(response)
        usage = response.usage
        return Response(
            response.text or "",
            response.tool_calls,
            response.finish_reason,
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_tokens,
        )

    def _messages(self, parts: Sequence[Part]) -> list[m.ModelMessage]:
        messages: list[m.ModelMessage] = []
        spoken = (part for part in parts if part.role != "tool")
        for by_model, group in groupby(spoken, lambda part: part.role in ("assistant", "call")):
            run = list(group)
            if not by_model:
                messages.append(m.ModelRequest(list(_request_parts(run))))
            elif run[0].step is not None:  # as it came, with any reasoning and signatures
                messages.append(self._responses[run[0].step])
            else:
                messages.append(m.ModelResponse([_response_part(part) for part in run]))
        return messages

    def _build(self) -> tuple[Model, ModelSettings]:
        """Each provider's library is imported only if it is used."""
        name, key = self.choice.name, self._key or _NO_KEY
        access: dict[str, Any] = {"base_url": self._url, "api_key": key, "http_client": self._http}
        if self.choice.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(**access)), {}
        if self.choice.provider == "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(**access)), {}
        if self.choice.provider == "openai":
            from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
            from pydantic_ai.providers.openai import OpenAIProvider

            model = OpenAIResponsesModel(name, provider=OpenAIProvider(**access))
            return model, OpenAIResponsesModelSettings(openai_store=False)

        from pydantic_ai.profiles.openai import OpenAIModelProfile

        strict = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
        if self.choice.provider == "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            return OpenRouterModel(name, provider=OpenRouterProvider(**access), profile=strict), {}

        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        from livectx.models.compatible import CompatibleModel

        provider = OpenAICompatibleProvider("compatible", **access)
        if self.choice.provider == "embedded":
            steady = ModelSettings(temperature=0, max_tokens=embedded.WINDOW // 8)
            return CompatibleModel(embedded.NAME, provider=provider, profile=strict), steady
        return CompatibleModel(name, provider=provider, profile=strict), {}

    async def _before_sending(self, request: httpx2.Request) -> None:
        self.sent = request.content.decode()
        if self.choice.provider in _OWN_LIBRARY and providers.needs_key(self.choice):
            return
        # The libraries add keys and account ids from the environment, which are meant for their vendors alone.
        for name in set(request.headers) - _PLAIN_HEADERS:
            if not self._key or request.headers[name].removeprefix("Bearer ") != self._key:
                del request.headers[name]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The boundary: three vendors' libraries, on any server's bytes, can raise anything."""
        try:
            yield
        except LivectxError:
            raise
        except Exception as error:
            server, model = providers.server_name(self.choice), providers.label(self.choice)
            raise failures.explain(error, server, model, self._key) from None


def _tool(part: Part) -> ToolDefinition:
    spec = json.loads(part.text)
    return ToolDefinition(
        name=spec["name"],
        description=spec["description"],
        parameters_json_schema=spec["parameters"],
        strict=False,
    )


def _request_parts(parts: list[Part]) -> Iterator[m.ModelRequestPart]:
    for role, group in groupby(parts, lambda part: part.role):
        if role == "result":
            yield from (m.ToolReturnPart(part.tool, part.whole, part.call_id) for part in group)
        else:
            text = "\n\n".join(part.whole for part in group)
            yield m.SystemPromptPart(text) if role == "system" else m.UserPromptPart(text)


def _response_part(part: Part) -> m.ModelResponsePart:
    return (
        m.ToolCallPart(part.tool, part.text, part.call_id)
        if part.role == "call"
        else m.TextPart(part.text)
    )
