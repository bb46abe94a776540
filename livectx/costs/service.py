"""`Workspace.costs`. pandas and the price table are loaded only by what needs them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

from livectx.costs import export
from livectx.costs.period import Filter, Period
from livectx.costs.record import record_usage
from livectx.models.prices import charge
from livectx.store import Store
from livectx.store.settings import ModelChoice
from livectx.units import Money

if TYPE_CHECKING:
    from livectx.costs.forecast import Assumptions, Forecast
    from livectx.costs.report import Books, Report
    from livectx.models import Usage


class Costs:
    def __init__(self, store: Store, is_relayed: Callable[[ModelChoice], bool]) -> None:
        self._store, self._is_relayed = store, is_relayed

    @property
    def money(self) -> Money:
        """Writes an amount of US dollars in the currency that Settings names."""
        settings = self._store.settings.get()
        currency = settings.currency.upper()
        return Money(currency, 1 if currency == "USD" else settings.currency_rate)

    def record(self, usage: "Usage", caller: str) -> None:
        """Log a request to a model that belongs to no conversation."""
        record_usage(self._store, usage, caller=caller)

    def price_per_token(self) -> float | None:
        """USD per input token of the model in Settings; None if unknown."""
        model = self._store.settings.get().model
        cost = charge(model, 1000, 0, hosted=self._is_relayed(model)).input
        return None if cost is None else cost / 1000

    def names(self) -> dict[str, str]:
        """A distinct name for each context that exists or was ever called, by id."""
        from livectx.costs.report import distinct_names

        return distinct_names(self._store)

    def all_time(self, zone: tzinfo = UTC) -> Period | None:
        """From the first call or model request until today; None if there has been neither."""
        self._books.catch_up()
        times = [
            at for blocks in (self._books.calls, self._books.usage) for at in blocks.extent() or ()
        ]
        days = [datetime.fromtimestamp(at, zone).date() for at in times]
        return Period(min(days), max(*days, datetime.now(zone).date()), zone) if days else None

    def report(self, chosen: Filter | None = None, names: dict[str, str] | None = None) -> "Report":
        """Totals, trends and the log, by default of all time. Pass `names()` if you have them already."""
        from livectx.costs.report import Report

        self._books.catch_up()
        chosen = chosen or Filter(self.all_time() or Period.latest(1))
        return Report(self._store, self._books, chosen, self.names() if names is None else names)

    def forecast(self, assumed: "Assumptions", basis: Filter | None = None) -> "list[Forecast]":
        """A month's cost of each saved context, from its calls in the period and contexts of `basis`."""
        from livectx.costs.forecast import forecast

        logged = self.report(basis and Filter(basis.period, basis.contexts), {})
        pulled = self.report(replace(logged.filter, modes=("pull",), callers=("chat",)), {})
        price = self.price_per_token() if assumed.input_price is None else assumed.input_price / 1e6
        return forecast(self._store, logged, pulled, assumed, price)

    def log_csv(self, context_id: str | None = None, limit: int | None = None) -> Iterator[bytes]:
        """The log, newest first, in this machine's time zone."""
        where, parameters = ("context_id = ?", [context_id]) if context_id else ("1", [])
        return export.log_csv(self._store, where, parameters, limit, None)

    def filtered_csv(self, chosen: Filter) -> Iterator[bytes]:
        """The calls that pass, newest first, in the period's time zone."""
        tests = [
            f"{column} IN ({', '.join('?' * len(values))})"
            for column, values in chosen.wanted.items()
        ]
        parameters = [
            *chosen.period.span,
            *(value for values in chosen.wanted.values() for value in values),
        ]
        # Through the index of contexts, each batch would sort all that remain.
        where = " AND +".join(["at >= ? AND at < ?", *tests])
        return export.log_csv(self._store, where, parameters, None, chosen.period.zone)

    @cached_property
    def _books(self) -> "Books":
        from livectx.costs.report import Books

        return Books(self._store)
