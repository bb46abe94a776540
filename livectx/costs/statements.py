"""A report and a bill as plain rows, for JSON and CSV. Amounts are in the chosen currency."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from livectx.costs.bill import Bill, Line
from livectx.costs.export import to_csv
from livectx.costs.forecast import WAYS, Forecast, Month
from livectx.costs.report import CONVERSATION, COUNTS, Report
from livectx.costs.totals import Totals
from livectx.units import Money

Row = dict[str, Any]


def report_json(report: Report, money: Money) -> Row:
    period = report.filter.period
    return {
        "first_day": period.first.isoformat(),
        "last_day": period.last.isoformat(),
        "currency": money.currency,
        "rate": money.rate,
        "totals": _figures(report.totals, money),
        "contexts": [
            {"context": report.name(context_id)} | _figures(totals, money)
            for context_id, totals in report.contexts.items()
        ],
        "conversation": _figures(report.conversation, money),
    }


def report_csv(report: Report, money: Money) -> Iterator[bytes]:
    """A row for each context and one for the conversation, which add up to the last."""
    whole = report_json(report, money)
    rows = [
        *whole["contexts"],
        {"context": CONVERSATION} | whole["conversation"],
        {"context": "Total"} | whole["totals"],
    ]
    heading = {key: whole[key] for key in ("currency", "rate", "first_day", "last_day")}
    return _csv([row | heading for row in rows])


def bill_json(bill: Bill, money: Money) -> Row:
    total = bill.total()
    return {
        "currency": money.currency,
        "rate": money.rate,
        "total": money.convert(total.known),
        "complete": total.complete,
        "model": bill.prices.model_id,
        "measured_messages": bill.traffic.messages,
        "assumptions": asdict(bill.assumed),
        "notes": bill.notes,
        "lines": [_line(line, money) for line in bill.lines],
        "comparison": [_comparison(row, money) for row in bill.comparison],
    }


def bill_csv(bill: Bill, money: Money) -> Iterator[bytes]:
    total = bill.total()
    blank = dict.fromkeys(_line(Line("", "", None, 0, 0, None, ""), money))
    last = {"part": "Total", "cost": money.convert(total.known), "basis": " ".join(bill.notes)}
    rows = [*(_line(line, money) for line in bill.lines), blank | last]
    return _csv([row | {"currency": money.currency} for row in rows])


def _figures(totals: Totals, money: Money) -> Row:
    total_cost = None if totals.unpriced_tokens else totals.known_cost
    return {name: getattr(totals, name) for name in COUNTS} | {
        "api_cost": money.convert(totals.api_cost),
        "model_cost": money.convert(totals.known_model_cost),
        "total_cost": money.convert(total_cost),
    }


def _line(line: Line, money: Money) -> Row:
    return {
        "part": line.part,
        "context": line.context,
        "unit": line.unit,
        "each": line.each,
        "times": line.times,
        "messages": line.messages,
        "amount": line.amount,
        "price": money.convert(line.price),
        "cost": money.convert(line.cost),
        "basis": line.basis,
    }


def _comparison(row: Forecast, money: Money) -> Row:
    months = {way: _month(getattr(row, way), money) for way in WAYS}
    return row._asdict() | {"context": row.context.name, "now": row.way} | months


def _month(month: Month, money: Money) -> Row | None:
    if not month.offered:
        return None
    costs = {
        name: money.convert(getattr(month, name)) for name in ("api_cost", "model_cost", "cost")
    }
    return month._asdict() | costs


def _csv(rows: list[Row]) -> Iterator[bytes]:
    return to_csv(list(rows[0]), (list(row.values()) for row in rows))
