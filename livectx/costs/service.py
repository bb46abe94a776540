"""`Workspace.costs`. pandas and the price table are loaded only by what needs them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING

from livectx.call import Pipeline
from livectx.costs import export
from livectx.costs.assumptions import Assumptions
from livectx.costs.log import Calls
from livectx.costs.period import Filter, Period, conditions
from livectx.costs.prices import prices_of
from livectx.costs.record import record_usage
from livectx.definition import Context
from livectx.models import Models, Usage
from livectx.store import Store
from livectx.units import Money

if TYPE_CHECKING:
    from livectx.costs.bill import Bill
    from livectx.costs.forecast import Forecast
    from livectx.costs.report import Report
    from livectx.costs.rollup import Rollup

_EXTENT = """SELECT (SELECT min(at) FROM calls), (SELECT max(at) FROM calls),
    (SELECT min(at) FROM model_usage), (SELECT max(at) FROM model_usage)"""


class Costs:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store = store
        self._pipeline = pipeline

    @property
    def money(self) -> Money:
        """Writes an amount of US dollars in the currency that Settings names."""
        settings = self._store.settings.get()
        currency = settings.currency.upper()
        return Money(currency, 1 if currency == "USD" else settings.currency_rate)

    def record(self, usage: Usage, caller: str) -> None:
        """Log a request to a model that belongs to no conversation."""
        record_usage(self._store, usage, caller=caller)

    def price_per_token(self) -> float | None:
        """USD per input token of the model in Settings; None if unknown."""
        return prices_of(Models(self._store), {}).input

    def names(self) -> dict[str, str]:
        """A distinct name for each context that exists or was ever called, by id."""
        from livectx.costs.report import distinct_names

        return distinct_names(self._store)

    def catch_up(self) -> None:
        """Add up what was logged since the last report. `report` and `bill` do that themselves."""
        for rollup in self._rollups():
            rollup.catch_up()

    def values(self, label: str) -> list[str]:
        """The values that the log holds of `environment` or `client`."""
        self.catch_up()
        return sorted({value for rollup in self._rollups() for value in rollup.values(label)})

    def all_time(self, zone: tzinfo | None = UTC) -> Period | None:
        """From the first call or model request until today; None if there has been neither."""
        with self._store.db.read() as connection:
            times = connection.execute(_EXTENT).fetchone()
        days = [datetime.fromtimestamp(at, zone).date() for at in times if at is not None]
        return Period(min(days), max(*days, datetime.now(zone).date()), zone) if days else None

    def report(self, chosen: Filter | None = None, names: dict[str, str] | None = None) -> "Report":
        """Totals and trends, by default of all time. Pass `names()` if you have them already."""
        from livectx.costs.report import Report

        return Report(self._store, chosen or self._everything(), names or self.names())

    def calls(self, chosen: Filter, search: str = "") -> Calls:
        """The log. `search` finds a value, an error, a status or a call's number, of any date."""
        return Calls(self._store, chosen, search)

    def bill(
        self,
        assumed: Assumptions | None = None,
        basis: Filter | None = None,
        contexts: list[Context] | None = None,
    ) -> "Bill":
        """A month of the workspace, or of one with only `contexts`, by the log in `basis`."""
        from livectx.costs.bill import Bill

        assumed = assumed or Assumptions()
        return Bill(self._store, self._pipeline, assumed, basis or self._everything(), contexts)

    def forecast(self, assumed: Assumptions, basis: Filter | None = None) -> "list[Forecast]":
        """A month of each context by itself: in Push, in Push with a cache, and in Pull."""
        return self.bill(assumed, basis).comparison

    def log_csv(self, context_id: str | None = None, limit: int | None = None) -> Iterator[bytes]:
        """The log, newest first, in this machine's time zone."""
        where, parameters = conditions({"context_id": (context_id,)} if context_id else {})
        return export.table_csv(
            self._store, export.CALLS, where, parameters, money=self.money, limit=limit
        )

    def filtered_csv(self, chosen: Filter) -> Iterator[bytes]:
        """The calls that pass, newest first, in the period's time zone."""
        return self._csv(export.CALLS, chosen)

    def usage_csv(self, chosen: Filter) -> Iterator[bytes]:
        """The same of the requests to models, which have no outcome to filter by."""
        return self._csv(export.MODEL_USAGE, replace(chosen, outcomes=()))

    def _rollups(self) -> "list[Rollup]":
        from livectx.costs.rollup import CALLS, USAGE, Rollup

        return [Rollup(self._store, CALLS), Rollup(self._store, USAGE)]

    def _csv(self, select: str, chosen: Filter) -> Iterator[bytes]:
        where, parameters = chosen.sql()
        return export.table_csv(
            self._store, select, where, parameters, money=self.money, zone=chosen.period.zone
        )

    def _everything(self) -> Filter:
        return Filter(self.all_time() or Period.latest(1))
