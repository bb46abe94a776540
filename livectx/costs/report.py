"""What the calls and the model requests that pass a filter add up to."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from livectx.costs.blocks import Array, Blocks, Figure, Source
from livectx.costs.period import DIMENSIONS, Filter, Steps
from livectx.costs.selection import Selection, Sums
from livectx.costs.usage import REST
from livectx.store import Store
from livectx.store.log import is_draft
from livectx.store.records import Result

GOOD = ("ok", "cached", "replayed")
OTHER = "Other contexts"
CONVERSATION = "Conversation (no context)"

_COST = Figure("CAST(coalesce(cost, 0) * 1e12 + 0.5 AS INTEGER)", "f8", 1e12)
_CALLS = Source(
    "calls",
    DIMENSIONS,
    summed={
        name: Figure(name, "u4")
        for name in ("requests", "raw_bytes", "raw_tokens", "bytes", "tokens")
    }
    | {"cost": _COST, "repeated": Figure("repeated", "u1"), "truncated": Figure("truncated", "u1")},
    others={
        "ms": Figure(
            "CASE WHEN requests THEN CAST(ms * 100 + 0.5 AS INTEGER) ELSE -1 END", "f4", 100
        )
    },
)
_USAGE = Source(
    "model_usage",
    ("context_id", "mode", "caller", "'ok'"),
    summed={
        "tokens": Figure("input_tokens + output_tokens", "f8"),
        "unpriced_tokens": Figure("(cost IS NULL) * max(input_tokens + output_tokens, 1)", "f8"),
        "cost": _COST,
        "estimated": Figure("estimated", "u1"),
        "messages": Figure("opens_message", "u1"),
    },
    others={},
)


class Books:
    """The call log and the models' usage, ready to be summed."""

    def __init__(self, store: Store) -> None:
        self.calls, self.usage = Blocks(store.db, _CALLS), Blocks(store.db, _USAGE)

    def catch_up(self) -> None:
        self.calls.catch_up()
        self.usage.catch_up()


@dataclass(frozen=True)
class Totals:
    calls: int
    requests: int
    failed: int
    refused: int
    cached: int
    tokens: int
    """Delivered."""
    saved_tokens: int
    """Raw less delivered, over the calls that succeeded. Negative if processing made the text longer."""
    api_cost: float
    model_cost: float
    """Of the requests whose price was known."""
    model_tokens: int
    unpriced_tokens: int
    """Those of `model_tokens` whose price was unknown. Unless it is 0, `model_cost` is not the whole cost."""
    estimated: bool
    """Whether `model_cost` holds contexts' shares, or usage that a server did not report."""

    @property
    def error_rate(self) -> float | None:
        return (self.failed + self.refused) / self.calls if self.calls else None


class Report:
    """Each part is worked out when it is first asked for. Costs are in USD."""

    def __init__(self, store: Store, books: Books, chosen: Filter, names: dict[str, str]) -> None:
        self._store, self._books, self.filter, self.names = store, books, chosen, names
        self._calls, self._usage = self._select(chosen.period.span)

    @cached_property
    def call_sums(self) -> Sums:
        return self._calls.sums()

    @cached_property
    def usage_sums(self) -> Sums:
        return self._usage.sums()

    @cached_property
    def totals(self) -> Totals:
        return self._totals(self.call_sums, self.usage_sums)

    @cached_property
    def before(self) -> Totals:
        """The same over the period before."""
        calls, usage = self._select(self.filter.period.span_before(time.time()))
        return self._totals(calls.sums(), usage.sums())

    @cached_property
    def steps(self) -> Steps:
        return self.filter.period.steps()

    def by_context(self) -> pd.DataFrame:
        """A row for each context, by id, costliest first. A `model_cost` that is wholly unknown is NaN."""
        table = self._figures.drop(REST, errors="ignore")
        ids = list(self._books.calls.labels["context_id"].numbers)
        ms = {ids[number]: pair for number, pair in self._calls.percentiles("ms", (50, 95)).items()}
        pairs = np.array([ms.get(context, (np.nan, np.nan)) for context in table.index]).reshape(
            -1, 2
        )
        table = table.assign(
            context=[self.name(context) for context in table.index],
            p50_ms=pairs[:, 0],
            p95_ms=pairs[:, 1],
            order=table["api_cost"] + table["model_cost"],
            model_cost=table["model_cost"].mask(
                (table["unpriced_tokens"] > 0) & (table["model_cost"] == 0)
            ),
        )
        return table.sort_values(["order", "calls"], ascending=False).drop(columns="order")

    def leaders(self, count: int) -> list[str]:
        """The ids of the contexts that weigh most, in calls or in cost."""
        weights: Counter[str] = Counter()
        for sums, figure, whole in (
            (self.call_sums, "rows", self.totals.calls),
            (self.call_sums, "cost", self.totals.api_cost + self.totals.model_cost),
            (self.usage_sums, "cost", self.totals.api_cost + self.totals.model_cost),
        ):
            weights.update(
                dict(zip(sums.contexts, (sums.of(figure) / (whole or 1)).tolist(), strict=True))
            )
        del weights[REST]
        return [context for context, _ in weights.most_common(count)]

    def calls_over_time(self, contexts: list[str]) -> pd.DataFrame:
        """A row for each step; a column for each of these contexts, and one for all others."""
        columns = [*map(self.name, contexts), OTHER]
        return pd.DataFrame(
            self._calls.over_time(None, self.steps.edges, contexts), self.steps.labels, columns
        )

    def cost_over_time(self, contexts: list[str]) -> pd.DataFrame:
        """API and known model cost together, like `calls_over_time`, with a column for the rest of the conversation."""
        cost = sum(
            source.over_time("cost", self.steps.edges, [*contexts, REST])
            for source in (self._calls, self._usage)
        )
        names = [*map(self.name, contexts)]
        return pd.DataFrame(cost, self.steps.labels, [*names, CONVERSATION, OTHER])[
            [*names, OTHER, CONVERSATION]
        ]

    def latency_over_time(self) -> pd.DataFrame:
        """`p50` and `p95` in milliseconds for each step, of the calls that sent a request."""
        found = self._calls.percentiles("ms", (50, 95), self.steps.edges)
        rows = [found.get(step, (np.nan, np.nan)) for step in range(len(self.steps.labels))]
        return pd.DataFrame(np.array(rows), self.steps.labels, ["p50", "p95"])

    def sizes(self, count: int) -> pd.DataFrame:
        """The mean raw and delivered size of a good call, for the contexts with the largest responses."""
        sums = self.call_sums
        good = sums.of("rows", *GOOD)
        means = {
            name: sums.of(name, *GOOD) / np.maximum(good, 1)
            for name in ("raw_tokens", "tokens", "raw_bytes", "bytes")
        }
        return pd.DataFrame(means, [*map(self.name, sums.contexts)])[good > 0].nlargest(
            count, "raw_tokens"
        )

    def log(self, page: int, size: int) -> list[Result]:
        """A page of the calls, newest first, without their bodies. The first page is 1."""
        ids = self._calls.ids((page - 1) * size, size)
        return self._store.log.select(f"id IN ({', '.join('?' * len(ids))})", *ids)

    def name(self, context_id: str) -> str:
        return self.names.get(context_id, context_id)

    @cached_property
    def _figures(self) -> pd.DataFrame:
        calls = pd.DataFrame(_call_figures(self.call_sums), self.call_sums.contexts)
        usage = pd.DataFrame(_usage_figures(self.usage_sums), self.usage_sums.contexts)
        return calls.join(usage, how="outer").fillna(0)

    def _select(self, span: tuple[float, float]) -> tuple[Selection, Selection]:
        wanted = self.filter.wanted
        # A request to a model has no outcome: one can carry the data of several calls, or of none.
        usage = Selection(self._books.usage, (0, 0) if self.filter.outcomes else span, wanted)
        return Selection(self._books.calls, span, wanted), usage

    def _totals(self, calls: Sums, usage: Sums) -> Totals:
        figures = {
            name: values.sum().item()
            for name, values in (_call_figures(calls) | _usage_figures(usage)).items()
        }
        is_share = bool(usage.contexts and (self.filter.contexts or self.filter.modes))
        counts = {
            name: round(value) for name, value in figures.items() if not name.endswith("cost")
        }
        return Totals(
            **counts,
            api_cost=figures["api_cost"],
            model_cost=figures["model_cost"],
            estimated=is_share or bool(usage.of("estimated").any()),
        )


def _call_figures(sums: Sums) -> dict[str, Array]:
    return {
        "calls": sums.of("rows"),
        "requests": sums.of("requests"),
        "failed": sums.of("rows", "failed"),
        "refused": sums.of("rows", "refused"),
        "cached": sums.of("rows", "cached"),
        "tokens": sums.of("tokens"),
        "saved_tokens": sums.of("raw_tokens", *GOOD) - sums.of("tokens", *GOOD),
        "api_cost": sums.of("cost"),
    }


def _usage_figures(sums: Sums) -> dict[str, Array]:
    return {
        "model_cost": sums.of("cost"),
        "model_tokens": sums.of("tokens"),
        "unpriced_tokens": sums.of("unpriced_tokens"),
    }


def distinct_names(store: Store) -> dict[str, str]:
    """A name for each context that exists or was ever called, by id. No two are the same."""
    saved = {context.id: context.name for context in store.contexts.all()}
    with store.db.read() as connection:
        known = dict(connection.execute("SELECT id, name FROM contexts").fetchall())
    for context_id, name in known.items():
        suffix = (
            " (unsaved)"
            if is_draft(context_id)
            else " (file)"
            if context_id.startswith("file:")
            else " (removed)"
        )
        saved.setdefault(context_id, name + suffix)
    uses = Counter([*saved.values(), OTHER, CONVERSATION])
    return {
        context_id: name if uses[name] == 1 else f"{name} [{context_id}]"
        for context_id, name in saved.items()
    }
