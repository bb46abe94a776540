"""A connection to one model, for one turn."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from livectx.models import pricing
from livectx.models.destination import Destination, ServerFacts, locate
from livectx.models.errors import NoToolsError
from livectx.models.messages import Message, Response, ToolSpec, Usage

if TYPE_CHECKING:
    from livectx.models.model import Model
    from livectx.models.server import Server
    from livectx.models.wire import Wire

ASSUMED_WINDOW = 128_000

# How the common chat templates begin a tool call, which the server should have parsed.
_CALL_MARKUP = re.compile(
    r"<\|?tool_call\|?>\s*[{\[<]|<function=\w|\[TOOL_CALLS\]|<\|python_tag\|>"
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_NO_PARSER = (
    "The server left a tool call in the answer as text: it lacks a chat template or a parser for "
    "this model's tool calls. llama.cpp needs --jinja and a template with tool calls; vLLM needs "
    "--enable-auto-tool-choice and --tool-call-parser."
)


@dataclass
class ModelConnection:
    """Use it as an async context manager."""

    model: "Model"
    destination: Destination
    window: int
    """How many tokens the model takes, input and output together."""
    _facts: ServerFacts
    _server: "Server"
    _wire: "Wire"

    @classmethod
    async def open(cls, model: "Model", server: "Server") -> Self:
        with server.explained():
            wire = await asyncio.to_thread(_load_wire, model, server)
            facts = await model.inspect(server)
            window = model.choice.window
            if not window and not facts.relay:
                window = await model.served_window(server) or 0
        window = window or wire.listed_window or ASSUMED_WINDOW
        server.sent = ""
        return cls(model, locate(model, facts), window, facts, server, wire)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.http.aclose()

    @property
    def calls_tools(self) -> bool:
        return self._facts.calls_tools

    @property
    def sent(self) -> str:
        """The body of the latest request; empty if none went out."""
        return self._server.sent

    def declare(self, stays_here: bool) -> None:
        """Store the owner's answer to `destination.question`, and go by it."""
        self.model.declare(stays_here)
        self.destination = locate(self.model, self._facts)

    async def ask(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec] = (),
        on_text: Callable[[str], None] | None = None,
        limit: int = 0,
    ) -> Response:
        """Send one request. `on_text` gets the answer as it arrives; `limit` caps its tokens."""
        self._server.sent = ""
        with self._server.explained():
            response, billed = await self._wire.ask(messages, tools, on_text, limit)
        if tools and _has_unparsed_call(response):
            raise NoToolsError(self.model.label, _NO_PARSER)
        if response.usage is None:
            return response
        usage = pricing.priced(response.usage, self.model, self.destination, billed)
        return replace(response, usage=usage)

    def estimate(self, input_tokens: int, output_tokens: int) -> Usage:
        """The priced usage of a request that the server did not count."""
        usage = Usage(self.model.id, input_tokens, output_tokens, estimated=True)
        return pricing.priced(usage, self.model, self.destination)


def _load_wire(model: "Model", server: "Server") -> "Wire":
    """Importing pydantic-ai takes seconds, so this runs off the event loop."""
    from livectx.models.wire import Wire

    return Wire(model, server)


def _has_unparsed_call(response: Response) -> bool:
    if response.calls or response.finish == "length":  # no server parses half a call
        return False
    return _CALL_MARKUP.search(_CODE.sub("", response.text)) is not None
