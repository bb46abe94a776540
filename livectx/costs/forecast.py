"""What each context would cost in a month: in Push, in Push with a cache, and in Pull."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from livectx.costs.assumptions import DAYS, Assumptions
from livectx.costs.profile import Profile
from livectx.costs.traffic import Traffic
from livectx.definition import Context
from livectx.engine import Overhead
from livectx.store.caps import Quota, quotas

__all__ = ["WAYS", "Assumptions", "Forecast", "Month", "compare", "cost_of", "over_a_cap"]

WAYS = {"push": "Push", "cached": "Push with a cache", "pull": "Pull"}


class Month(NamedTuple):
    """A figure is None if it is unknown, and all are if the context cannot work this way."""

    requests: float | None = None
    tokens: float | None = None
    api_cost: float | None = None
    model_cost: float | None = None
    cache_hit_rate: float | None = None
    over_cap: bool = False
    """Whether the context's caps would refuse some of these requests."""

    @property
    def offered(self) -> bool:
        return self.requests is not None

    @property
    def cost(self) -> float | None:
        if self.api_cost is None or self.model_cost is None:
            return None
        return self.api_cost + self.model_cost


class Forecast(NamedTuple):
    """One context by itself, on with every message."""

    context: Context
    push: Month
    cached: Month
    pull: Month
    tokens_per_call: float | None
    requests_per_call: float
    prompt_tokens: int
    """With the Notes."""
    schema_tokens: int
    cache_seconds: float
    pull_rate: float
    pull_rate_logged: bool
    pull_result_sends: float
    """For each message."""

    @property
    def way(self) -> str:
        """The key in `WAYS` of how the context works now."""
        has_cache = self.context.mode == "push" and self.context.cache_seconds
        return "cached" if has_cache else self.context.mode


def compare(profile: Profile, traffic: Traffic, price: float | None) -> Forecast:
    """`price` is USD per input token."""
    context, assumed, size = profile.context, traffic.assumed, profile.result_tokens
    overhead = Overhead(context)
    prompt, schema = overhead.push_tokens, overhead.pull_tokens

    def month(calls: float, cache_seconds: float, fixed_tokens: float, sends: float) -> Month:
        hit_rate = profile.hit_rate(calls, cache_seconds, assumed)
        requests = assumed.messages * calls * (1 - hit_rate) * profile.requests_per_call
        tokens = None
        if size is not None or not sends:
            tokens = assumed.messages * (fixed_tokens + sends * (size or 0))
        return Month(
            requests,
            tokens,
            requests * context.price_per_call,
            cost_of(tokens, price),
            hit_rate,
            bool(over_a_cap([(context, requests)])),
        )

    seconds = context.cache_seconds or assumed.cache_seconds
    use = traffic.use(context, "pull", schema)
    # A call takes one more request to the model, with the schema and the conversation again.
    second_request = schema + traffic.question_tokens + traffic.history_tokens
    pull_tokens = schema + use.calls * second_request
    return Forecast(
        context,
        push=month(1, 0, prompt, 1) if profile.can_push else Month(),
        cached=month(1, seconds, prompt, 1) if profile.can_push else Month(),
        pull=month(use.calls, context.cache_seconds, pull_tokens, use.result_sends),
        tokens_per_call=size,
        requests_per_call=profile.requests_per_call,
        prompt_tokens=prompt,
        schema_tokens=schema,
        cache_seconds=seconds,
        pull_rate=use.calls,
        pull_rate_logged=use.measured,
        pull_result_sends=use.result_sends,
    )


def cost_of(amount: float | None, price: float | None) -> float | None:
    if amount == 0 or price == 0:
        return 0
    return None if amount is None or price is None else amount * price


def over_a_cap(requests_a_month: Sequence[tuple[Context, float]]) -> list[Context]:
    """Those whose own cap, or their connection's for them together, would refuse requests."""
    totals: defaultdict[str, float] = defaultdict(float)
    for context, requests in requests_a_month:
        for quota in quotas(context):
            totals[quota.id] += requests

    def is_exceeded(quota: Quota) -> bool:
        total = totals[quota.id]
        return 0 < quota.per_day < total / DAYS or 0 < quota.per_month < total

    return [context for context, _ in requests_a_month if any(map(is_exceeded, quotas(context)))]
