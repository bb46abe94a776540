"""The charts. Names reach them only as data, and stay text."""

from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from livectx import units
from livectx.costs.report import CONVERSATION, OTHER, Report

_COLOURS = ("#14978a", "#e8923a", "#4f86e0", "#d65f8a", "#8d6fd1", "#a3ab2f")
_GREYS = {OTHER: "#93a1a8", CONVERSATION: "#5c6b73"}
_HEIGHT = 270
_LARGEST = 8
# Steps are labelled here, in the viewer's zone, so the browser has no dates to interpret.
_STEP = {
    "field": "step",
    "type": "ordinal",
    "sort": None,
    "axis": {"title": None, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 14},
}


def show_trends(report: Report, money: units.Money) -> None:
    unit, totals = report.steps.unit, report.totals
    leaders = report.leaders(len(_COLOURS))
    trends = report.over_time(leaders)
    colours = dict(zip(map(report.name, leaders), _COLOURS, strict=False)) | _GREYS
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(f"**Calls by {unit}**")
        calls = _stack(trends.calls, colours, "{:,.0f}".format)
        _bars(calls, "Calls", {"format": ",d", "tickMinStep": 1})
        drawn = set(calls["context"])
    with right:
        st.markdown(f"**Cost by {unit}**, in {money.currency}")
        if totals.api_cost or totals.model_cost:
            cost = _stack(trends.cost, colours, money, money.rate)
            axis = {"format": "$,~r" if money.currency == "USD" else ",~r"}
            _bars(cost, "API and model cost", axis)
            drawn |= set(cost["context"])
        else:
            finding = "No known cost" if totals.unpriced_tokens else "Nothing cost money"
            st.info(
                f"{finding} here. If an API charges, give its context a price per call. "
                "The Forecast tab shows what a paid model would cost.",
                icon=":material/savings:",
            )
    _legend({name: colour for name, colour in colours.items() if name in drawn})


def show_size_and_latency(report: Report) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Raw against delivered size**")
        _sizes(report.sizes().head(_LARGEST))
    with right:
        st.markdown(f"**Latency by {report.steps.unit}**")
        _latency(report.latency_over_time())


def _stack(
    table: pd.DataFrame, colours: dict[str, str], say: Callable[[float], str], scale: float = 1
) -> pd.DataFrame:
    """A row for each bar. The first series keeps its empty steps, to hold their places."""
    series = [
        (name, values)
        for name, values in zip(table.columns, table.to_numpy().T, strict=True)
        if values.any()
    ]
    rows = [
        (step, name, colours[name], rank, value * scale, say(value))
        for rank, (name, values) in enumerate(series)
        for step, value in zip(table.index.tolist(), values.tolist(), strict=True)
        if value or not rank
    ]
    return pd.DataFrame(rows, columns=["step", "context", "colour", "rank", "value", "text"])


def _bars(rows: pd.DataFrame, title: str, axis: dict[str, Any]) -> None:
    encoding = {
        "x": _STEP,
        "y": {
            "field": "value",
            "type": "quantitative",
            "axis": {"title": None, "tickCount": 5} | axis,
        },
        "color": {"field": "colour", "type": "nominal", "scale": None},
        "order": {"field": "rank", "type": "quantitative"},
        "tooltip": _tooltip(context="Context", step="When", text=title),
    }
    _draw(rows, {"type": "bar", "aria": False}, encoding, f"{title} over time, by context")


def _sizes(sizes: pd.DataFrame) -> None:
    if sizes.empty:
        st.caption("None of these calls succeeded.")
        return
    rows = [
        (
            row["context"],
            stage,
            row[tokens],
            f"{units.tokens(row[tokens])}, {units.size(row[size])}",
        )
        for row in sizes.to_dict("records")
        for stage, tokens, size in (
            ("Raw", "raw_tokens", "raw_bytes"),
            ("Delivered", "tokens", "bytes"),
        )
    ]
    encoding = {
        "y": {
            "field": "context",
            "type": "nominal",
            "sort": None,
            "axis": {"title": None, "labelLimit": 170},
        },
        "yOffset": {"field": "series", "type": "nominal", "sort": None},
        "x": {
            "field": "value",
            "type": "quantitative",
            "axis": {"title": "Mean tokens a call", "tickCount": 5},
        },
        "color": _two_colours({"Raw": _GREYS[OTHER], "Delivered": _COLOURS[0]}),
        "tooltip": _tooltip(context="Context", series="Size", text="Mean"),
    }
    table = pd.DataFrame(rows, columns=["context", "series", "value", "text"])
    _draw(
        table,
        {"type": "bar"},
        encoding,
        "Raw and delivered tokens of the contexts with the largest responses",
    )


def _latency(latency: pd.DataFrame) -> None:
    if latency["p50"].isna().all():
        st.caption("None of these calls sent a request.")
        return
    rows = latency.reset_index(names="step").melt("step", var_name="series")
    rows["text"] = [units.duration(ms / 1000) for ms in rows["value"].fillna(0)]
    encoding = {
        "x": _STEP | {"scale": {"domain": latency.index.tolist()}},
        "y": {
            "field": "value",
            "type": "quantitative",
            "axis": {"title": "Milliseconds", "tickCount": 5},
        },
        "color": _two_colours({"p50": _COLOURS[0], "p95": _COLOURS[1]}),
        "tooltip": _tooltip(step="When", series="Percentile", text="Time"),
    }
    _draw(
        rows,
        {"type": "line", "point": True},
        encoding,
        "Median and 95th percentile of the calls that sent a request",
    )


def _two_colours(colours: dict[str, str]) -> dict[str, Any]:
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {
        "field": "series",
        "type": "nominal",
        "scale": scale,
        "legend": {"orient": "top", "title": None, "offset": 4},
    }


def _legend(colours: dict[str, str]) -> None:
    """One for both charts. Outside them, a filter does not change their specifications."""
    items = "".join(
        f'<span><span style="color: {colour}">●</span> {escape(name)}</span>'
        for name, colour in colours.items()
    )
    style = "display: flex; flex-wrap: wrap; gap: 0.2rem 1.2rem; font-size: 0.875rem"
    st.html(f'<div style="{style}">{items}</div>')


def _tooltip(**titles: str) -> list[dict[str, str]]:
    return [{"field": field, "type": "nominal", "title": title} for field, title in titles.items()]


def _draw(rows: pd.DataFrame, mark: dict[str, Any], encoding: dict[str, Any], alt: str) -> None:
    st.vega_lite_chart(
        rows, {"mark": mark, "encoding": encoding}, width="stretch", height=_HEIGHT, alt=alt
    )
