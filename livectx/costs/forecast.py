"""What each context would cost in a month: in Push, in Push with a cache, and in Pull."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from livectx.costs.report import GOOD, Report
from livectx.definition import Context
from livectx.definition.tool import tool
from livectx.errors import UsageError
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens
from livectx.store import Store
from livectx.store.database import Database

DAYS = 30
ENOUGH_MESSAGES = 10
"""A Pull context's own call rate is used once it has been offered with this many messages."""
_SAMPLE = 30


@dataclass(frozen=True)
class Assumptions:
    messages_per_day: float = 1000
    hours_per_day: float = 8
    """The messages come at random within this many hours."""
    cache_seconds: float = 300
    """For a context that has no cache of its own."""
    pull_rate: float = 0.2
    """Calls per message, for a context whose own rate the log does not show."""
    input_price: float | None = None
    """USD per million input tokens, in place of the price of the model in Settings."""

    def __post_init__(self) -> None:
        amounts = (self.messages_per_day, self.cache_seconds, self.pull_rate, self.input_price or 0)
        if not (all(amount >= 0 for amount in amounts) and 0 < self.hours_per_day <= 24):
            raise UsageError(
                "No assumption can be negative, and the hours a day must be above 0 and at most 24."
            )


class Month(NamedTuple):
    requests: float
    tokens: float
    api_cost: float
    model_cost: float | None
    over_cap: bool
    """Whether the context's caps would refuse some of these requests."""

    @property
    def cost(self) -> float | None:
        return None if self.model_cost is None else self.api_cost + self.model_cost


class Forecast(NamedTuple):
    context: Context
    tokens_per_call: float
    cache_seconds: float
    cache_hit_rate: float
    pull_rate: float
    pull_rate_logged: bool
    push: Month
    cached: Month
    pull: Month


def forecast(
    store: Store, logged: Report, pulled: Report, assumed: Assumptions, price: float | None
) -> list[Forecast]:
    """For each context with a good call in `logged`. `pulled` covers Pull in chats; `price` is USD per token."""
    sums, contexts = logged.call_sums, store.contexts.all()
    usual, (start, _) = store.log.usual_sizes(contexts), logged.filter.period.span
    columns = (
        sums.of("rows", *GOOD),
        sums.of("tokens", *GOOD),
        sums.of("rows", "ok"),
        sums.of("requests", "ok"),
    )
    figures = dict(
        zip(sums.contexts, zip(*(column.tolist() for column in columns), strict=True), strict=True)
    )
    offers = dict(
        zip(pulled.usage_sums.contexts, pulled.usage_sums.of("messages").tolist(), strict=True)
    )
    pulls = dict(zip(pulled.call_sums.contexts, pulled.call_sums.of("rows").tolist(), strict=True))
    messages, made = assumed.messages_per_day * DAYS, []
    for context in contexts:
        good, delivered, live, sent = figures.get(context.id, (0, 0, 0, 0))
        if not good:
            continue
        tokens, requests = delivered / good, sent / live if live else 1
        if (
            size := usual.get(context.id)
        ) and size.since > start:  # the period's mean is of an older definition
            tokens = size.tokens
        offered = tool(context)
        schema = _tokens(jsontext.dumps(offered.as_openai()["function"]))
        lead = _tokens(f"{context.prompt}\n{context.name}: {context.notes}")
        seconds = context.cache_seconds or assumed.cache_seconds
        varies = offered.schema["properties"] or context.variables
        misses = _miss_rate(_values(store.db, context.id, good) if varies else (), seconds, assumed)
        is_logged = offers.get(context.id, 0) >= ENOUGH_MESSAGES
        rate = pulls.get(context.id, 0) / offers[context.id] if is_logged else assumed.pull_rate
        push = _month(context, messages * requests, messages * (lead + tokens), price)
        cached = _month(context, push.requests * misses, push.tokens, price)
        # A call takes one more request to the model, which carries the schema again.
        pull = _month(
            context, push.requests * rate, messages * (schema + rate * (schema + tokens)), price
        )
        made.append(
            Forecast(context, tokens, seconds, 1 - misses, rate, is_logged, push, cached, pull)
        )
    return sorted(made, key=lambda row: (-(row.push.cost or row.push.api_cost), -row.push.tokens))


_tokens = lru_cache(maxsize=4096)(count_tokens)


def _month(context: Context, requests: float, tokens: float, price: float | None) -> Month:
    over_cap = (
        0 < context.max_calls_per_day < requests / DAYS
        or 0 < context.max_calls_per_month < requests
    )
    return Month(
        requests,
        tokens,
        requests * context.price_per_call,
        None if price is None else tokens * price,
        over_cap,
    )


@lru_cache(maxsize=4096)
def _values(db: Database, context_id: str, _calls: float) -> tuple[int, ...]:
    """How often each set of values came in the context's latest good calls. Read again when `_calls` changes."""
    query = "SELECT variables FROM calls WHERE context_id = ? AND error IS NULL ORDER BY id DESC LIMIT ?"
    with db.read() as connection:
        return tuple(
            Counter(row[0] for row in connection.execute(query, (context_id, _SAMPLE))).values()
        )


def _miss_rate(values: tuple[int, ...], seconds: float, assumed: Assumptions) -> float:
    """After a miss, the calls with the same values hit until it expires. Values seen only once never hit."""
    busy = assumed.hours_per_day * 3600
    days, rest = divmod(seconds, 86_400)
    calls_while_fresh = assumed.messages_per_day * (days + min(rest / busy, 1))
    if len(values) <= 1:
        return 1 / (1 + calls_while_fresh)
    shares = [(count / sum(values), count > 1) for count in values]
    return sum(share / (1 + calls_while_fresh * share * recurs) for share, recurs in shares)
