"""A month of the workspace as it is configured, line by line."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, get_args

from livectx import samples, units
from livectx.call import Pipeline
from livectx.costs.assumptions import DAYS, Assumptions
from livectx.costs.forecast import Forecast, compare, cost_of, over_a_cap
from livectx.costs.period import Filter
from livectx.costs.prices import prices_of
from livectx.costs.profile import Profile, latest_calls, profile, reprocessed_size
from livectx.costs.report import Report
from livectx.costs.totals import Totals
from livectx.costs.traffic import Chats, Traffic
from livectx.definition import Context
from livectx.engine import Overhead
from livectx.models import Models
from livectx.store import Store
from livectx.store.log import UsualSize
from livectx.store.records import Caller

DATA = "Data"
PROMPTS = "Prompts and Notes"
SCHEMAS = "Tool schemas"
HISTORY = "History"
QUESTIONS = "Questions"
ANSWERS = "Answers"
FEES = "API fees"
PARTS = (DATA, PROMPTS, SCHEMAS, HISTORY, QUESTIONS, ANSWERS, FEES)


class Line(NamedTuple):
    """It costs `each` × `times` × `messages` × `price`."""

    part: str
    context: str
    """Its name; empty for the conversation's own parts."""
    each: float | None
    """Tokens, or for API fees requests. None if unknown."""
    times: float
    """For each of `messages`."""
    messages: float
    """Those of the month that the context is on with; for a served context, its calls."""
    price: float | None
    """USD for one token or request."""
    basis: str

    @property
    def unit(self) -> str:
        return "requests" if self.part == FEES else "tokens"

    @property
    def amount(self) -> float | None:
        """Tokens or requests in the month."""
        return None if self.each is None else self.each * self.times * self.messages

    @property
    def cost(self) -> float | None:
        return cost_of(self.amount, self.price)


class Sum(NamedTuple):
    known: float
    """In USD."""
    complete: bool
    """False if a price or a size is unknown, so that the cost is more than `known`."""


class Bill:
    """From the period, environments and clients of `basis`. It lists the contexts of `basis`."""

    def __init__(
        self,
        store: Store,
        pipeline: Pipeline,
        assumed: Assumptions,
        basis: Filter,
        contexts: list[Context] | None = None,
    ) -> None:
        self.assumed = assumed
        self._store = store
        self._pipeline = pipeline
        self._basis = basis
        self._is_of_one_chat = contexts is not None
        logged = Filter(basis.period, environments=basis.environments, clients=basis.clients)
        callers = tuple(caller for caller in get_args(Caller) if caller != "eval")
        self._called = Report(store, replace(logged, callers=callers), {}).contexts
        self._served = Report(store, replace(logged, callers=("serve",)), {})
        self._chats = Chats(store, logged)
        in_use = [store.resolved(one) for one in store.contexts.all() if self._is_in_use(one)]
        in_use = in_use if contexts is None else contexts
        self._contexts = [c for c in in_use if c.id in basis.contexts or not basis.contexts]
        self.traffic = Traffic(self._chats, in_use, assumed)
        billed = self._chats.by_model if assumed.use_chats else {}
        self.prices = prices_of(Models(store), billed).overridden(assumed)

    @cached_property
    def lines(self) -> list[Line]:
        """In the order of `PARTS`, and within a part costliest first."""
        lines = list(self._conversation_lines())
        for item in self._profiles:
            lines += self._context_lines(item)
        lines += self._served_lines()
        lines = [line for line in lines if line.times and line.messages and line.each != 0]
        lines.sort(key=lambda line: (line.cost or 0, line.amount or 0), reverse=True)
        return sorted(lines, key=lambda line: PARTS.index(line.part))

    def total(self, part: str | None = None) -> Sum:
        costs = [line.cost for line in self.lines if part in (None, line.part)]
        return Sum(sum(cost or 0 for cost in costs), None not in costs)

    @cached_property
    def comparison(self) -> list[Forecast]:
        """Each context in each way that it could work, costliest as it is now first."""
        rows = [compare(item, self.traffic, self.prices.input) for item in self._profiles]

        def weight(row: Forecast) -> tuple[float, float]:
            month = getattr(row, row.way)
            return month.cost or month.api_cost, month.tokens or 0

        return sorted(rows, key=weight, reverse=True)

    @property
    def summary(self) -> str:
        """What the total rests on."""
        assumed, measured = self.assumed, self.traffic.messages
        volume = f"{units.number(assumed.messages_per_day)} messages a day for {DAYS} days"
        if measured:
            logged = "message" if measured == 1 else f"{measured:,} messages"
            traffic = f"{volume}, like the {logged} in the log."
        else:
            traffic = f"{volume}, as assumed, with every context on."
        if assumed.input_price is not None and assumed.output_price is not None:
            return traffic
        billed = ", at the mean input price that those paid" if self.prices.as_billed else ""
        return f"{traffic} Model: {self.prices.label or 'none chosen'}{billed}."

    @cached_property
    def notes(self) -> list[str]:
        """What the total leaves out, and where a cap would refuse calls."""
        unused = [
            context.name
            for context in self._contexts
            if not self.traffic.share(context) and context.id not in self._served.contexts
        ]
        unsized = [line.context for line in self.lines if line.each is None]
        by_name = {context.name: context for context in self._contexts}
        fees = [line for line in self.lines if line.part == FEES]
        requests = [(by_name[line.context], line.amount or 0) for line in fees]
        capped = [context.name for context in over_a_cap(requests)]
        other_models = [
            model_id
            for model_id, totals in self._chats.by_model.items()
            if totals.model_cost and model_id != self.prices.model_id
        ]
        lists = {
            "Not in the bill, as no logged message had them on": unused,
            "Of unknown size until their next successful call": unsized,
            "Over a cap, which would refuse some of the calls billed here": capped,
            "The logged chats paid for another model": other_models,
        }
        notes = [f"{reason}: {_some(names)}." for reason, names in lists.items() if names]
        if self.prices.input is None or self.prices.output is None:
            notes.append("The model's price is unknown.")
        return notes

    def _is_in_use(self, context: Context) -> bool:
        is_sample = f"//{samples.HOST}/" in context.url
        return not is_sample or context.id in self._called or context.id in self._basis.contexts

    @cached_property
    def _profiles(self) -> list[Profile]:
        usual_sizes = self._store.log.usual_sizes(self._contexts)
        return [self._profile(context, usual_sizes.get(context.id)) for context in self._contexts]

    def _profile(self, context: Context, usual: UsualSize | None) -> Profile:
        store = self._store
        any_calls = self._called.get(context.id, Totals())
        if usual is None:
            size = reprocessed_size(store, self._pipeline, context)
            return profile(store, context, any_calls, size)
        calls = self._chats.calls(context.id, context.mode)
        start, _ = self._basis.period.span
        if usual.since > start or not calls.results:
            calls = latest_calls(store, context, usual.since)
        if not calls.results:
            return profile(store, context, any_calls, usual.tokens)
        return profile(store, context, calls, calls.result_tokens / calls.results)

    def _conversation_lines(self) -> Iterator[Line]:
        traffic, prices, messages = self.traffic, self.prices, self.assumed.messages
        basis = "measured" if traffic.messages else "assumed"
        for part, tokens, times, price in (
            (HISTORY, traffic.history_tokens, traffic.requests, prices.input),
            (QUESTIONS, traffic.question_tokens, traffic.requests, prices.input),
            (ANSWERS, traffic.answer_tokens, 1, prices.output),
        ):
            yield Line(part, "", tokens, times, messages, price, basis)

    def _context_lines(self, item: Profile) -> Iterator[Line]:
        context, price = item.context, self.prices.input
        name = context.name
        overhead = Overhead(context)
        if context.mode == "push":
            part, description = PROMPTS, overhead.push_tokens
        else:
            part, description = SCHEMAS, overhead.pull_tokens
        use = self.traffic.use(context, context.mode, description)
        share = self.traffic.share(context)
        messages = self.assumed.messages * share
        basis = "measured" if use.measured else "assumed"
        yield Line(part, name, description, use.description_sends, messages, price, basis)
        yield Line(DATA, name, item.result_tokens, use.result_sends, messages, price, basis)

        hit_rate = item.hit_rate(share * use.calls, context.cache_seconds, self.assumed)
        if hit_rate:
            basis = f"{units.number(100 - hit_rate * 100)}% miss the cache"
        misses = use.calls * (1 - hit_rate)
        fee = context.price_per_call
        yield Line(FEES, name, item.requests_per_call, misses, messages, fee, basis)

    def _served_lines(self) -> Iterator[Line]:
        """The API fees of `livectx serve` at its logged rate. Its clients pay for their models."""
        if self._is_of_one_chat or not self._served.contexts:
            return
        where, parameters = self._served.filter.sql()
        with self._store.db.read() as connection:
            query = f"SELECT at FROM calls WHERE {where} ORDER BY at LIMIT 1"
            (first,) = connection.execute(query, parameters).fetchone()
        _, end = self._basis.period.span
        days = max((min(end, time.time()) - first) / 86_400, 1)
        for context in self._contexts:
            served = self._served.contexts.get(context.id)
            if served and served.calls:
                basis = f"served: {served.calls:,} calls in {units.number(days)} days"
                each, calls = served.requests / served.calls, served.calls / days * DAYS
                yield Line(FEES, context.name, each, 1, calls, context.price_per_call, basis)


def _some(names: list[str], most: int = 8) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
