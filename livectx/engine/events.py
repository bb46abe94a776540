"""What happens in a turn, and how that adds up to a reply."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from livectx.call import Result
from livectx.engine.history import EARLIER
from livectx.models import Usage
from livectx.shrink.tokens import count_tokens
from livectx.store.chat_records import (
    Call,
    ModelRequest,
    NoticeKind,
    Part,
    Provenance,
    Reply,
    State,
    UsageTotals,
)


@dataclass(frozen=True)
class Working:
    """What the turn is waiting for. `fraction` is given when progress can be measured."""

    text: str
    fraction: float | None = None


@dataclass(frozen=True)
class DataAdmitted:
    """From now on, the answer may hold data from these contexts."""

    provenance: list[Provenance]


@dataclass(frozen=True)
class CallStarted:
    """A call is about to be made. A turn's calls are numbered from 0."""

    number: int
    call: Call


@dataclass(frozen=True)
class CallEnded:
    """`result` is the whole of it, with the request, the response and the text before any cut."""

    number: int
    call: Call
    result: Result


@dataclass(frozen=True)
class CallChanged:
    """A call was approved, or its result was cut to suit the model."""

    number: int
    call: Call


@dataclass(frozen=True)
class TextWritten:
    text: str


@dataclass(frozen=True)
class TextWithdrawn:
    """The last `length` characters were a tool call that the server left in the text."""

    length: int


@dataclass(frozen=True)
class Share:
    """One context's part of a request to a model."""

    context_id: str
    mode: str
    """The mode that it was used in, which may not be the one it is saved with."""
    tokens: int
    description_tokens: int = 0
    """Those of `tokens` that are its tool's schema, or the text before its Push data."""


@dataclass(frozen=True)
class ModelAsked:
    """A request to the model has ended. `usage` is None if the server refused it."""

    request: ModelRequest
    usage: Usage | None

    @property
    def shares(self) -> list[Share]:
        by_context: dict[str, list[Part]] = {}
        for part in self.request.parts:
            if part.context_id:
                by_context.setdefault(part.context_id, []).append(part)
        return [_share(context_id, parts) for context_id, parts in by_context.items()]

    @property
    def history_tokens(self) -> int:
        """Those of the earlier questions, calls and answers."""
        return sum(part.tokens for part in self.request.parts if part.source == EARLIER)


@dataclass(frozen=True)
class WindowLearned:
    """The server named a smaller window than was assumed. Later turns can start from it."""

    tokens: int


@dataclass(frozen=True)
class Noticed:
    """Something that the person should know of the answer."""

    text: str
    kind: NoticeKind


@dataclass(frozen=True)
class Ended:
    """The last event of every turn. `ms` leaves out a model's download and start."""

    state: State
    error: str | None
    ms: float
    failure: Exception | None = None
    """What `error` tells of, for code that acts on its kind."""


Event = (
    Working
    | DataAdmitted
    | CallStarted
    | CallEnded
    | CallChanged
    | TextWritten
    | TextWithdrawn
    | ModelAsked
    | WindowLearned
    | Noticed
    | Ended
)
Emit = Callable[[Event], None]


def apply(reply: Reply, event: Event) -> Reply:
    """The reply as it stands after the event."""
    match event:
        case DataAdmitted(provenance):
            return replace(reply, provenance=list(dict.fromkeys(reply.provenance + provenance)))
        case CallStarted(_, call):
            return replace(reply, calls=[*reply.calls, call])
        case CallEnded(number, call) | CallChanged(number, call):
            calls = list(reply.calls)
            calls[number] = call
            return replace(reply, calls=calls)
        case TextWritten(text):
            return replace(reply, answer=reply.answer + text)
        case TextWithdrawn(length):
            return replace(reply, answer=reply.answer[: len(reply.answer) - length])
        case ModelAsked(_, usage) if usage:
            return replace(reply, usage=_added(reply.usage, usage))
        case Noticed(text, kind) if text not in reply.notices:
            kinds = [*reply.notice_kinds, kind]
            return replace(reply, notices=[*reply.notices, text], notice_kinds=kinds)
        case Ended(state, error, ms):
            return replace(reply, state=state, error=error, ms=ms)
    return reply


def _added(totals: UsageTotals, usage: Usage) -> UsageTotals:
    return UsageTotals(
        input_tokens=totals.input_tokens + usage.input_tokens,
        output_tokens=totals.output_tokens + usage.output_tokens,
        cached_tokens=totals.cached_tokens + usage.cached_tokens,
        requests=totals.requests + 1,
        estimated=totals.estimated or usage.estimated,
        cost=None if totals.cost is None or usage.cost is None else totals.cost + usage.cost,
    )


def _share(context_id: str, parts: list[Part]) -> Share:
    tokens = sum(part.tokens for part in parts)
    for part in parts:
        if part.role == "user":
            return Share(context_id, "push", tokens, count_tokens(part.lead))
    schema = sum(part.tokens for part in parts if part.role == "tool")
    return Share(context_id, "pull", tokens, schema)
