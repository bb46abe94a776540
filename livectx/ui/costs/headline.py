"""The headline figures, each against the period before, and the waste that the log proves."""

from typing import Literal

import streamlit as st

from livectx.costs.report import Report, Totals
from livectx.costs.waste import waste
from livectx.ui.costs.money import Money
from livectx.ui.text import plain

_MOST_FINDINGS = 4
_HELP = {
    "Requests sent": "Requests that went to an API, retries and pages included. A cache hit sends none.",
    "Error rate": "Calls that failed or were refused.",
    "Tokens saved": "Raw responses less what was delivered: the work of processing, compacting and cutting.",
    "API cost": "Requests sent, times each context's price per call at the time.",
    "Model cost": "Reported usage at the price of the time. For some contexts or one mode it is their share of the "
    "input, which is an estimate. You can set a model's price in Settings.",
}
Colour = Literal["normal", "inverse", "off"]


def show_headline(report: Report, money: Money) -> None:
    now, before = report.totals, report.before
    rates = now.error_rate, before.error_rate
    points = None if rates[0] is None or rates[1] is None else (rates[0] - rates[1]) * 100
    is_priced = not (now.unpriced_tokens or before.unpriced_tokens)
    figures: list[tuple[str, str, str | None, Colour]] = [
        ("Calls", _count(now.calls), _change(now.calls, before.calls), "off"),
        ("Requests sent", _count(now.requests), _change(now.requests, before.requests), "off"),
        (
            "Error rate",
            _rate(now.error_rate),
            None if points is None else _signed(points, " pts"),
            "inverse",
        ),
        ("Cache hits", _count(now.cached), _change(now.cached, before.cached), "normal"),
        ("Tokens delivered", _count(now.tokens), _change(now.tokens, before.tokens), "off"),
        (
            "Tokens saved",
            _count(now.saved_tokens),
            _change(now.saved_tokens, before.saved_tokens),
            "normal",
        ),
        ("API cost", money.text(now.api_cost), _change(now.api_cost, before.api_cost), "inverse"),
        (
            "Model cost",
            "–" if report.filter.outcomes else _model_cost(now, money),
            _change(now.model_cost, before.model_cost) if is_priced else None,
            "inverse",
        ),
    ]
    with st.container(border=True, horizontal=True, horizontal_alignment="distribute"):
        for label, value, change, colour in figures:
            flat = change is not None and change[0] not in "+-"
            st.metric(
                label,
                plain(value),
                change,
                "off" if flat else colour,
                delta_arrow="off" if flat else "auto",
                help=_HELP.get(label),
                width="content",
            )
    st.caption(_footnote(report, money))


def show_waste(report: Report, money: Money) -> None:
    if not (found := waste(report)):
        return
    lines = [
        f"- **{plain(report.name(item.context_id).strip())}**: {item.finding} "
        + (f"That cost {plain(money.text(item.cost))}. " if item.cost else "")
        + f":gray[{item.advice}]"
        for item in found[:_MOST_FINDINGS]
    ]
    if len(found) > _MOST_FINDINGS:
        lines.append(
            f"- :gray[And {len(found) - _MOST_FINDINGS:,} more. Choose a context to see its own.]"
        )
    st.markdown("\n".join(["**Waste that the log shows**", *lines]))


def _footnote(report: Report, money: Money) -> str:
    period, totals = report.filter.period, report.totals
    last = f"{period.last:%b} {period.last.day}, {period.last.year}"
    days = (
        last
        if period.days == 1
        else f"{period.first:%b} {period.first.day}, {period.first.year} to {last}"
    )
    notes = [f"{days}, {period.zone} time."]
    if report.before.calls or report.before.model_tokens:
        notes.append(
            f"Changes are against the {'day' if period.days == 1 else f'{period.days:,} days'} before."
        )
    else:
        notes.append("The period before has nothing to compare with.")
    if report.filter.outcomes:
        notes.append("Model cost cannot be split by outcome.")
    if totals.unpriced_tokens:
        notes.append(
            f"{totals.unpriced_tokens:,} model tokens had no known price; set one in Settings for later use."
        )
    if money.currency != "USD":
        notes.append(f"1 USD = {money.rate:,.10g} {money.currency}.")
    return plain(" ".join(notes))


def _model_cost(totals: Totals, money: Money) -> str:
    if totals.unpriced_tokens and not totals.model_cost:
        return money.text(None)
    amount = ("≈ " if totals.estimated and totals.model_cost else "") + money.text(
        totals.model_cost
    )
    return f"{amount} + unknown" if totals.unpriced_tokens else amount


def _count(number: int) -> str:
    for unit, scale in (("B", 1e9), ("M", 1e6)):
        if abs(number) >= max(scale, 1e7):
            return f"{number / scale:,.1f}{unit}"
    return f"{number:,}"


def _rate(rate: float | None) -> str:
    if rate is None:
        return "–"
    return "<0.1%" if 0 < rate < 0.0005 else f"{rate:.1%}"


def _change(now: float, before: float) -> str | None:
    return _signed((now - before) / abs(before) * 100, "%") if before else None


def _signed(amount: float, unit: str) -> str:
    return (
        "no change" if abs(amount) < 0.05 else f"{amount:+,.{1 if abs(amount) < 10 else 0}f}{unit}"
    )
