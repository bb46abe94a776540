"""The headline figures, each against the period before, and the waste that the log proves."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import streamlit as st

from livectx import units
from livectx.costs.report import Report
from livectx.costs.totals import Totals
from livectx.costs.waste import waste
from livectx.ui.text import plain
from livectx.units import Money

_MOST_FINDINGS = 4
_NO_CHANGE = "no change"
_HELP = {
    "Requests sent": "Requests to an API, with retries and pages. A cache hit sends none.",
    "Error rate": "Calls that failed or were refused.",
    "Tokens saved": "Raw responses less what was delivered, by processing, compacting and cutting.",
    "API cost": "Requests sent, times each context's price per call at the time.",
    "Model cost": "Reported usage at the price of the time. For some contexts or one mode it is "
    "their share of the input, which is an estimate. You can set a model's price in Settings.",
}
Colour = Literal["normal", "inverse", "off"]


class _Figure(NamedTuple):
    value: str
    change: str | None = None
    colour: Colour = "off"
    """`normal` if more is better, `inverse` if less is."""


def show_headline(report: Report, money: Money) -> None:
    now, before = report.totals, report.before

    def figure(name: str, write: Callable[[int], str] = _count, colour: Colour = "off") -> _Figure:
        value = getattr(now, name)
        return _Figure(write(value), _change(value, getattr(before, name)), colour)

    figures = {
        "Calls": figure("calls"),
        "Requests sent": figure("requests"),
        "Error rate": _error_rate(now.error_rate, before.error_rate),
        "Cache hits": figure("cached", colour="normal"),
        "Raw size": figure("raw_bytes", units.size),
        "Delivered": figure("bytes", units.size),
        "Tokens delivered": figure("tokens"),
        "Tokens saved": figure("saved_tokens", colour="normal"),
        "API cost": figure("api_cost", money, "inverse"),
        "Model cost": _Figure("–") if report.filter.outcomes else _model_cost(now, before, money),
    }
    with st.container(border=True, horizontal=True, horizontal_alignment="distribute"):
        for label, (value, change, colour) in figures.items():
            is_flat = change == _NO_CHANGE
            st.metric(
                label,
                plain(value),
                change,
                "off" if is_flat else colour,
                delta_arrow="off" if is_flat else "auto",
                help=_HELP.get(label),
                width="content",
            )
    st.caption(_footnote(report, money))


def show_waste(report: Report, money: Money) -> None:
    found = waste(report)
    if not found:
        return
    lines = ["**Waste that the log shows**"]
    for item in found[:_MOST_FINDINGS]:
        name = plain(report.name(item.context_id).strip())
        cost = f"That cost {plain(money(item.cost))}. " if item.cost else ""
        lines.append(f"- **{name}**: {item.finding} {cost}:gray[{item.advice}]")
    more = len(found) - _MOST_FINDINGS
    if more > 0:
        lines.append(f"- :gray[And {more:,} more. Choose a context to see its own.]")
    st.markdown("\n".join(lines))


def _footnote(report: Report, money: Money) -> str:
    period, totals = report.filter.period, report.totals
    days = [f"{day:%b} {day.day}, {day.year}" for day in sorted({period.first, period.last})]
    notes = [f"{' to '.join(days)}, {period.zone} time."]
    if report.before.calls or report.before.model_tokens:
        earlier = "day" if period.days == 1 else f"{period.days:,} days"
        notes.append(f"Changes are against the {earlier} before.")
    else:
        notes.append("The period before has nothing to compare with.")
    if report.filter.outcomes:
        notes.append("Model cost cannot be split by outcome.")
    if totals.unpriced_tokens:
        notes.append(
            f"{totals.unpriced_tokens:,} model tokens had no known price. Set one in Settings."
        )
    if money.currency != "USD":
        notes.append(f"1 USD = {money.rate:,.10g} {money.currency}.")
    return plain(" ".join(notes))


def _model_cost(now: Totals, before: Totals, money: Money) -> _Figure:
    amount = money.at_least(now.model_cost, complete=not now.unpriced_tokens)
    if now.estimated and now.model_cost:
        amount = f"≈ {amount}"
    if now.unpriced_tokens or before.unpriced_tokens:
        return _Figure(amount)
    return _Figure(amount, _change(now.model_cost, before.model_cost), "inverse")


def _count(number: int) -> str:
    for unit, scale in ((" bn", 1e9), ("M", 1e6)):
        if abs(number) >= max(scale, 1e7):
            return f"{number / scale:,.1f}{unit}"
    return f"{number:,}"


def _error_rate(now: float | None, before: float | None) -> _Figure:
    if now is None:
        return _Figure("–")
    rate = "<0.1%" if 0 < now < 0.0005 else f"{now:.1%}"
    change = None if before is None else _signed((now - before) * 100, " pts")
    return _Figure(rate, change, "inverse")


def _change(now: float, before: float) -> str | None:
    return _signed((now - before) / abs(before) * 100, "%") if before else None


def _signed(amount: float, unit: str) -> str:
    if abs(amount) < 0.05:
        return _NO_CHANGE
    decimals = 1 if abs(amount) < 10 else 0
    return f"{amount:+,.{decimals}f}{unit}"
