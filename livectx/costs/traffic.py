"""What the average message sends: measured from the logged chats, or else assumed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from livectx.costs.assumptions import Assumptions
from livectx.costs.period import Filter
from livectx.costs.record import REST
from livectx.costs.rollup import CALLS, USAGE, Rollup
from livectx.costs.totals import CALL_FIGURES, USAGE_FIGURES, Totals
from livectx.definition import Context
from livectx.engine import instructions
from livectx.shrink.tokens import count_tokens
from livectx.store import Store

_SENT_FIGURES = {measure: f"sum({measure})" for measure in USAGE.measures}


class Chats:
    """The sums of the chats in a period, by context and mode."""

    def __init__(self, store: Store, basis: Filter) -> None:
        chosen = replace(basis, callers=("chat",))
        span = basis.period.span
        by = ["context_id", "mode"]
        usage = Rollup(store, USAGE)
        self.sent: dict[tuple[str, str], Mapping[str, Any]] = {
            (row["context_id"], row["mode"]): row
            for row in usage.sums(_SENT_FIGURES, chosen, span, by)
        }
        self.called = {
            (row.pop("context_id"), row.pop("mode")): Totals(**row)
            for row in Rollup(store, CALLS).sums(CALL_FIGURES, chosen, span, by)
        }
        self.by_model = {
            row.pop("model"): Totals(**row)
            for row in usage.sums(USAGE_FIGURES, chosen, span, ["model"])
        }

    def messages(self, context_id: str = REST, mode: str = "") -> int:
        """How many messages a context was on with in a mode; by default, how many there were."""
        return int(self.sent.get((context_id, mode), {}).get("opens_message", 0))

    def calls(self, context_id: str, mode: str) -> Totals:
        return self.called.get((context_id, mode), Totals())


class Use(NamedTuple):
    """What a context does for each message that it is on with."""

    calls: float
    description_sends: float
    """How often its tool schema, or its Prompt and Notes, go to the model."""
    result_sends: float
    """How often a result of it does. A Pull result is sent again with the later messages."""
    measured: bool


@dataclass
class Traffic:
    chats: Chats
    contexts: Sequence[Context]
    assumed: Assumptions

    def __post_init__(self) -> None:
        self.messages = self.chats.messages() if self.assumed.use_chats else 0
        """How many logged messages it is measured from; 0 if all is assumed."""
        if self.messages:
            self._measure()
        else:
            self._assume()

    def share(self, context: Context) -> float:
        """The share of messages that the context is on with."""
        if not self.messages:
            return 1
        messages = sum(self.chats.messages(context.id, mode) for mode in ("push", "pull"))
        return min(messages / self.messages, 1)

    def use(self, context: Context, mode: str, description_tokens: int) -> Use:
        calls = self._calls(context, mode)
        messages = self._messages_with(context, mode)
        if not messages:
            later_requests = self.assumed.earlier_messages * self.requests
            sends = self.requests if mode == "push" else calls * (1 + later_requests)
            return Use(calls, self.requests, sends, measured=False)

        sent = self.chats.sent[context.id, mode]
        # Format 1 did not record descriptions. And a model can count fewer tokens than livectx.
        described = sent["description_tokens"] + sent["undescribed"] * description_tokens
        billed = min(described, sent["input_tokens"])
        descriptions = sent["entries"] * billed / max(described, 1)
        called = self.chats.calls(context.id, mode)
        if called.result_tokens:
            results = (sent["input_tokens"] - billed) * called.results / called.result_tokens
        else:
            results = sent["entries"] if mode == "push" else 0
        scale = self.requests / self._logged_requests / messages
        return Use(calls, descriptions * scale, results * scale, measured=True)

    def _measure(self) -> None:
        rest = self.chats.sent[REST, ""]
        self._logged_requests: float = rest["entries"] / self.messages
        logged_modes = {key for key in self.chats.sent if key != (REST, "")}
        unchanged = logged_modes <= {(context.id, context.mode) for context in self.contexts}
        self.requests = self._logged_requests if unchanged else self._expected_requests()
        """To the model, for each message."""
        self.history_tokens: float = rest["history_tokens"] / rest["entries"]
        """In each request."""
        self.question_tokens: float = rest["input_tokens"] / rest["entries"] - self.history_tokens
        """In each request, with the instructions."""
        self.answer_tokens: float = rest["output_tokens"] / self.messages
        """For each message."""

    def _assume(self) -> None:
        assumed = self.assumed
        has_tools = any(context.mode == "pull" for context in self.contexts)
        system_text = instructions(date.today(), has_tools=has_tools)
        exchange_tokens = assumed.question_tokens + assumed.answer_tokens
        self.requests = self._expected_requests()
        self.history_tokens = assumed.earlier_messages * exchange_tokens
        self.question_tokens = assumed.question_tokens + count_tokens(system_text)
        self.answer_tokens = assumed.answer_tokens

    def _expected_requests(self) -> float:
        """One, and a second whenever the model calls any tool."""
        calls_none = math.prod(
            1 - self.share(context) * min(self._calls(context, "pull"), 1)
            for context in self.contexts
            if context.mode == "pull"
        )
        return 2 - calls_none

    def _calls(self, context: Context, mode: str) -> float:
        if mode == "push":
            return 1
        messages = self._messages_with(context, mode)
        if not messages:
            return self.assumed.pull_rate
        return self.chats.calls(context.id, mode).calls / messages

    def _messages_with(self, context: Context, mode: str) -> int:
        return self.chats.messages(context.id, mode) if self.messages else 0
