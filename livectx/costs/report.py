"""What the calls and the model requests that pass a filter add up to."""

import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from livectx.costs.period import Filter, Steps
from livectx.costs.record import REST
from livectx.costs.rollup import CALLS, USAGE, Rollup, quarter_of
from livectx.costs.totals import CALL_FIGURES, USAGE_FIGURES, Totals
from livectx.store import Store
from livectx.store.log import is_draft

OTHER = "Other contexts"
CONVERSATION = "Conversation (no context)"

COUNTS = (
    "calls",
    "live",
    "cached",
    "replayed",
    "queries",
    "failed",
    "refused",
    "requests",
    "raw_bytes",
    "bytes",
    "raw_tokens",
    "tokens",
    "saved_tokens",
    "model_tokens",
    "unpriced_tokens",
)
_PERCENTILES = {"p50": 50, "p95": 95}


class Trends(NamedTuple):
    """A row for each step of the period."""

    calls: pd.DataFrame
    cost: pd.DataFrame
    """API and known model cost together."""


class Report:
    """Each part is worked out when it is first asked for. Costs are in USD."""

    def __init__(self, store: Store, chosen: Filter, names: dict[str, str]) -> None:
        self.filter = chosen
        self.names = names
        self._store = store
        self._calls = Rollup(store, CALLS)
        self._usage = Rollup(store, USAGE)
        self._sources = ((self._calls, CALL_FIGURES), (self._usage, USAGE_FIGURES))
        self._calls.catch_up()
        self._usage.catch_up()

    @cached_property
    def totals(self) -> Totals:
        return self._totals(*self.filter.period.span)

    @cached_property
    def before(self) -> Totals:
        """The same over the period before."""
        return self._totals(*self.filter.period.span_before(time.time()))

    @cached_property
    def contexts(self) -> dict[str, Totals]:
        """The totals of each context by its id, costliest first."""
        ranked = sorted(self._by_id.items(), key=lambda item: (-item[1].known_cost, -item[1].calls))
        return {context: totals for context, totals in ranked if context != REST}

    @property
    def conversation(self) -> Totals:
        """The model usage that is no context's: instructions, questions, history and answers."""
        return self._by_id.get(REST, Totals())

    @cached_property
    def steps(self) -> Steps:
        return self.filter.period.steps()

    def name(self, context_id: str) -> str:
        return self.names.get(context_id, context_id)

    def by_context(self, *, latency: bool = True) -> pd.DataFrame:
        """`contexts` as a table. A `model_cost` that is wholly unknown is NaN.

        `latency` adds `p50_ms` and `p95_ms`, for which every call of the period is read.
        """
        totals = self.contexts.values()
        table = pd.DataFrame(
            {name: [getattr(row, name) for row in totals] for name in (*COUNTS, "api_cost")},
            index=list(self.contexts),
        )
        table.insert(0, "context", [self.name(context) for context in self.contexts])
        table["model_cost"] = pd.Series(
            [row.known_model_cost for row in totals], table.index, float
        )
        if latency:
            table = table.join(_percentiles(self._durations, "context_id").add_suffix("_ms"))
        return table

    def leaders(self, count: int) -> list[str]:
        """The ids of the contexts that weigh most, in calls or in cost."""
        calls = self.totals.calls or 1
        cost = self.totals.known_cost or 1

        def weight(context_id: str) -> float:
            totals = self.contexts[context_id]
            return totals.calls / calls + totals.known_cost / cost

        return sorted(self.contexts, key=weight, reverse=True)[:count]

    def over_time(self, contexts: list[str]) -> Trends:
        """A column for each of these contexts, one for the conversation and one for all others."""
        names = {context: self.name(context) for context in contexts} | {REST: CONVERSATION}
        allowed = self.filter.contexts or names
        named = replace(self.filter, contexts=tuple(id_ for id_ in names if id_ in allowed))
        edges, labels = self.steps.edges, self.steps.labels
        place = {context: column for column, context in enumerate(names)}
        sums = np.zeros((len(labels), len(names) + 1, 2))  # by step, column and figure
        for rollup, calls in ((self._calls, "total(entries)"), (self._usage, "0")):
            figures = {"calls": calls, "cost": "total(cost)"}
            for row in rollup.sums(figures, self.filter, edges, ["step"]):
                sums[row["step"], -1] += row["calls"], row["cost"]
            if named.contexts:
                for row in rollup.sums(figures, named, edges, ["context_id", "step"]):
                    sums[row["step"], place[row["context_id"]]] += row["calls"], row["cost"]
        sums[:, -1] -= sums[:, :-1].sum(axis=1)  # the whole, less the named ones
        sums = sums.round(9).clip(min=0)
        columns = [*names.values(), OTHER]
        return Trends(
            calls=pd.DataFrame(sums[..., 0], labels, columns),
            cost=pd.DataFrame(sums[..., 1], labels, columns),
        )

    def latency_over_time(self) -> pd.DataFrame:
        """`p50` and `p95` in milliseconds for each step, of the calls that sent a request."""
        labels = self.steps.labels
        table = _percentiles(self._durations, "step").reindex(range(len(labels)))
        return table.set_axis(labels)

    def sizes(self) -> pd.DataFrame:
        """The mean raw and delivered size of each context's results, largest response first."""
        means = {
            context: (
                totals.raw_bytes / totals.results,
                totals.result_bytes / totals.results,
                totals.raw_tokens / totals.results,
                totals.result_tokens / totals.results,
            )
            for context, totals in self.contexts.items()
            if totals.results
        }
        columns = ["raw_bytes", "bytes", "raw_tokens", "tokens"]
        table = pd.DataFrame(list(means.values()), list(means), columns, dtype=float)
        table.insert(0, "context", [self.name(context) for context in means])
        return table.sort_values("raw_tokens", ascending=False)

    @cached_property
    def _by_id(self) -> dict[str, Totals]:
        found: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for rollup, figures in self._sources:
            for row in rollup.sums(figures, self.filter, self.filter.period.span, ["context_id"]):
                context_id = row.pop("context_id")
                found[context_id].update(row)
        return {context: Totals(**row | {"estimated": True}) for context, row in found.items()}

    def _totals(self, start: float, stop: float) -> Totals:
        last_quarter = quarter_of(stop)
        sums: Counter[str] = Counter()
        for rollup, figures in self._sources:
            rows = rollup.sums(figures, self.filter, (start, last_quarter))
            if last_quarter < stop:
                rows += rollup.sums_of_rows(figures, self.filter, last_quarter, stop)
            for row in rows:
                sums.update(row)
        is_share = sums["input_tokens"] and (self.filter.contexts or self.filter.modes)
        estimated = bool(sums.pop("estimated", 0) or is_share)
        return Totals(**sums, estimated=estimated)

    @cached_property
    def _durations(self) -> pd.DataFrame:
        """Each call that sent a request, with its context, step and `ms`."""
        where, parameters = self.filter.sql()
        query = f"SELECT context_id, at, ms FROM calls WHERE requests AND {where}"
        with self._store.db.read() as connection:
            cursor = connection.execute(query, parameters)
            cursor.row_factory = None
            calls = pd.DataFrame(cursor.fetchall(), columns=["context_id", "at", "ms"])
        calls = calls.astype({"at": float, "ms": float})
        calls["step"] = pd.cut(calls["at"], self.steps.edges, right=False, labels=False)
        return calls


def _percentiles(calls: pd.DataFrame, by: str) -> pd.DataFrame:
    """By nearest rank: the least time that so many percent of a group's calls were within."""
    found = {
        group: np.percentile(times, list(_PERCENTILES.values()), method="inverted_cdf")
        for group, times in calls.groupby(by)["ms"]
    }
    return pd.DataFrame(list(found.values()), list(found), list(_PERCENTILES), dtype=float)


def distinct_names(store: Store) -> dict[str, str]:
    """A name for each context that exists or was ever called, by id. No two are the same."""
    names = {context.id: context.name for context in store.contexts.all()}
    with store.db.read() as connection:
        called = connection.execute("SELECT id, name FROM contexts").fetchall()
    for context_id, name in called:
        names.setdefault(context_id, name + _note(context_id))
    uses = Counter([*names.values(), OTHER, CONVERSATION])
    return {
        context_id: name if uses[name] == 1 else f"{name} [{context_id}]"
        for context_id, name in names.items()
    }


def _note(context_id: str) -> str:
    """What follows the name of a context that is not among the saved ones."""
    if is_draft(context_id):
        return " (unsaved)"
    return " (file)" if context_id.startswith("file:") else " (removed)"
