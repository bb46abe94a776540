"""What a turn is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Protocol

from msgspec.structs import replace

from livectx.call import CallOptions, Result
from livectx.definition import Context, inputs
from livectx.store.chat_records import Reply
from livectx.store.log import log_id


@dataclass(frozen=True)
class Turn:
    question: str
    contexts: Sequence[Context] = ()
    """Saved or not. Each is used in its own `mode`."""
    history: Sequence[Reply] = ()
    """The earlier turns, oldest first."""
    system: str = ""
    """Stands first in the system message."""
    added_prompt: str = ""
    """Stands between the Push data and the question."""
    values: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Values of variables, by context name. A model's own arguments take their place."""
    options: CallOptions = field(default_factory=CallOptions)
    """For every call: its caller, chat, scope and Replay. The turn adds the rest."""
    today: date = field(default_factory=date.today)
    window: int | None = None
    """The model's window, if an earlier turn has learned it."""
    among: Sequence[Context] = ()
    """The workspace's contexts, so that a tool's name is the same whichever of them are on."""

    def values_for(self, context: Context) -> dict[str, Any]:
        return typed_values(context, self.values.get(context.name, {}))


class CallPath(Protocol):
    """The way to call: a `Pipeline`, or something that stands before one, such as a recorder."""

    async def call(
        self, context: Context, arguments: Mapping[str, Any], options: CallOptions
    ) -> Result: ...

    def hold(self, scope: str, result: Result) -> str: ...

    async def query(self, code: str, source: str, options: CallOptions) -> Result: ...


def identified(context: Context) -> Context:
    """The context with an id of its own, which one that was never saved lacks."""
    return context if context.id else replace(context, id=log_id(context))


def typed_values(context: Context, given: Mapping[str, Any]) -> dict[str, Any]:
    """The values, less those that are empty or for a variable that the context no longer has."""
    names = [item.name for item in inputs(context)]
    return {name: given[name] for name in names if given.get(name) not in (None, "")}
