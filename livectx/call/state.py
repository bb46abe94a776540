"""A call while it is under way."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from livectx.call.mask import Mask
from livectx.call.redact import Redactor
from livectx.definition import Context
from livectx.errors import CallError, RefusedError
from livectx.shrink import jsontext
from livectx.shrink.fit import Question
from livectx.shrink.tokens import well_formed
from livectx.store import Store
from livectx.store.caps import quotas
from livectx.store.records import Caller, Request, Response, Result


@dataclass(frozen=True)
class CallOptions:
    caller: Caller = "python"
    message: str = ""
    """The user's latest message, for `compute`, and to fit a large result to."""
    earlier: str = ""
    """The turn before, for a message that names no record by itself."""
    scope: str = ""
    """The conversation or client that may query the result. Without one, nobody may."""
    chat_id: str | None = None
    client: str = ""
    """The name of the key that a served call came with."""
    client_cap: int = 0
    """The most calls a day of that key."""
    fresh: bool = False
    """Do not answer from the cache."""
    replay: bool = False
    """Answer from a recording, and call no API."""
    approve: Callable[[Request], Awaitable[bool]] | None = None
    """Asked before anything is sent. Without it, a model cannot call a `confirm` context."""
    recorded: "Callable[[CallState], Response | None] | None" = None
    """Asked just before a request would be sent, for a response to use in its place."""
    today: date = field(default_factory=date.today)
    """What "yesterday" in the message is counted from."""

    @property
    def for_a_model(self) -> bool:
        """Whether the call is made for a model, and not by a person who asked for it."""
        return self.caller in ("chat", "mcp", "eval", "serve")


class RequestCounter:
    """Counts a call's requests toward its price and its caps."""

    def __init__(self, store: Store, context: Context, at: float) -> None:
        self._store = store
        self._context = context
        self._at = at
        self.sent = 0
        self.reserved = 0

    async def make_room(self) -> None:
        """Have the caps hold a place for the next request. Raises CapError."""
        is_capped = any(quota.per_day or quota.per_month for quota in quotas(self._context))
        if is_capped and self.reserved <= self.sent:
            await self._store.db.run(self._store.caps.reserve, self._context, self._at)
            self.reserved += 1

    async def reserve(self) -> None:
        await self.make_room()
        self.sent += 1

    def release(self) -> None:
        self.sent -= 1


@dataclass
class CallState:
    context: Context
    options: CallOptions
    result: Result
    """What is known so far. Each step replaces it."""
    mask: Mask = field(default_factory=lambda: Mask({}))
    secrets: dict[str, str] = field(default_factory=dict)
    given: frozenset[str] = frozenset()
    """The variables that the caller gave a value for."""
    values: dict[str, Any] = field(default_factory=dict)
    console: list[str] = field(default_factory=list)
    only_minified: bool = False
    """The result's text is the response's JSON minified, so the log need not store both."""
    started: float = field(default_factory=time.perf_counter)

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.context)

    @property
    def question(self) -> Question:
        variables = self.result.variables
        arguments = {name: value for name, value in variables.items() if name in self.given}
        return Question(self.options.message, arguments, self.options.earlier, self.options.today)

    def update(self, **fields: Any) -> None:
        self.result = replace(self.result, **fields)

    def show_values(self, values: Mapping[str, Any]) -> None:
        """Put these values in the result. Someone may have typed a secret as one."""
        shown = {self.mask(str(name)): self._shown(value) for name, value in values.items()}
        self.update(variables=shown)

    def fail(self, error: CallError) -> None:
        message = self.mask.error(well_formed(str(error)))
        error.args = (message,)
        error.__context__ = error.__cause__ = None
        self.update(
            outcome="refused" if isinstance(error, RefusedError) else "failed",
            error=message,
            exception=error.with_traceback(None),
            text="",
            notice="",
            caveats=(),
            tokens=0,
            bytes=0,
            truncated=False,
            processed=None,
            kept=(),
        )

    def _shown(self, value: Any) -> Any:
        try:
            text = jsontext.dumps(value)
        except (TypeError, ValueError, RecursionError):
            return f"<{type(value).__name__}>"
        masked = self.mask(text)
        return value if masked == text else masked.strip('"')
