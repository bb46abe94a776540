"""What a model is sent and what comes back, in a form that is the same for every provider."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Message:
    """Neighbouring system or user messages are sent as one, with a blank line between them."""

    role: Literal["system", "user", "assistant", "call", "result"]
    text: str
    """For a call, its arguments as JSON."""
    tool: str = ""
    call_id: str = ""
    step: int | None = None
    """Which of the connection's responses with tool calls this repeats, counted from 0."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """As the model wrote them, which may not be valid JSON."""
    id: str


@dataclass(frozen=True)
class Usage:
    """The tokens of one request, and what they cost in USD. An unknown cost is None, never zero."""

    model: str
    input_tokens: int
    """All of them, with those read from and written to the provider's cache."""
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False
    input_cost: float | None = None
    output_cost: float | None = None
    seconds: float = 0

    @property
    def cost(self) -> float | None:
        if self.input_cost is None or self.output_cost is None:
            return None
        return self.input_cost + self.output_cost


@dataclass(frozen=True)
class Response:
    text: str
    calls: list[ToolCall]
    finish: str | None
    """Why it ended, such as "stop", "length" or "content_filter"."""
    usage: Usage | None
    """None if the server counted nothing."""
