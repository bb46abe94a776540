"""Asking one case through the engine, and noting all that its verdict rests on."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

import msgspec

from livectx.engine import Call, Event, Reply, apply
from livectx.engine.events import Ended, ModelAsked, TextWritten
from livectx.evals.recorder import Fetch
from livectx.shrink import jsontext
from livectx.store.chat_records import CallResult, Part


@dataclass(frozen=True)
class Step:
    """One request to the model, and the text that came of it."""

    parts: list[Part]
    text: str

    @property
    def data(self) -> list[Part]:
        """The parts that hold results: those of Push, of Pull and of queries."""
        return [part for part in self.parts if part.context_id and part.role in ("user", "result")]


@dataclass
class Transcript:
    """One turn."""

    reply: Reply
    steps: list[Step] = field(default_factory=list)
    fetches: list[Fetch] = field(default_factory=list)
    failure: Exception | None = None

    async def follow(self, events: AsyncIterator[Event], watch: Callable[[Event], None]) -> None:
        text = ""
        async for event in events:
            self.reply = apply(self.reply, event)
            watch(event)
            match event:
                case TextWritten():
                    text += event.text
                case ModelAsked():
                    self.steps.append(Step(event.request.parts, text))
                    text = ""
                case Ended():
                    self.failure = event.failure

    @property
    def last(self) -> Step:
        return self.steps[-1] if self.steps else Step([], "")

    @property
    def withheld(self) -> list[Fetch]:
        return [fetch for fetch in self.fetches if fetch.withheld]

    @property
    def calls(self) -> list[Call]:
        """Those that ended, and those that were withheld."""
        return [call for call in self.reply.calls if call.result] + [
            _as_call(fetch) for fetch in self.withheld
        ]


def _as_call(fetch: Fetch) -> Call:
    context, result = fetch.context, fetch.result
    return Call(
        context=context.name,
        context_id=context.id,
        mode=context.mode,
        arguments=jsontext.dumps(result.variables),
        result=msgspec.convert(result, CallResult, from_attributes=True),
    )
