"""The tables of contexts."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from livectx import units
from livectx.costs.report import Report
from livectx.ui.text import plain


class Column(NamedTuple):
    label: str
    write: Callable[[Any], str] = "{:,.0f}".format
    help: str | None = None


def _milliseconds(ms: float) -> str:
    return units.duration(ms / 1000)


_SIZES = {
    "raw_bytes": Column("Raw size", units.size),
    "bytes": Column("Delivered", units.size),
    "raw_tokens": Column("Raw tokens"),
    "tokens": Column("Delivered tokens"),
}
_LATENCY = {
    "p50_ms": Column("p50", _milliseconds, "The median time of the calls that sent a request."),
    "p95_ms": Column("p95", _milliseconds, "95% of those calls took at most this long."),
}
_ONLY_IF_ANY = ("replayed", "queries", "unpriced_tokens")


def show_contexts(report: Report, money: units.Money) -> None:
    table = report.by_context(latency=False)
    columns = {
        "calls": Column("Calls"),
        "live": Column("Live"),
        "cached": Column("Cached"),
        "replayed": Column("Replayed"),
        "queries": Column("Queries", help="Answers of query_result, which sends no request."),
        "failed": Column("Failed"),
        "refused": Column("Refused"),
        "requests": Column("Requests"),
        **_SIZES,
        "api_cost": Column("API cost", money),
        "model_cost": Column("Model cost", money),
        "unpriced_tokens": Column("Unpriced tokens", help="Sent to a model of unknown price."),
    }
    for name in _ONLY_IF_ANY:
        if not table[name].any():
            del columns[name]
    if report.filter.outcomes:
        del columns["model_cost"]
    _show(table, columns, "Contexts", missing="unknown")
    rest = report.conversation
    if rest.model_tokens:
        cost = money.at_least(rest.model_cost, complete=not rest.unpriced_tokens)
        st.caption(
            "A context's model cost is an estimate: its share of the input, each time that its "
            "text or its tool schema was sent. Questions, history and answers belong to no "
            f"context. Their cost: {plain(cost)}."
        )


def show_means(report: Report) -> None:
    st.markdown("**The mean size of a result, and the time of a call**")
    table = report.by_context()[["context", *_LATENCY]].join(report.sizes()[list(_SIZES)])
    _show(table, _SIZES | _LATENCY, "Sizes and times", missing="–")


def _show(table: pd.DataFrame, columns: Mapping[str, Column], alt: str, missing: str) -> None:
    """Figures are written as everywhere else, and still sort as numbers."""
    writers: dict[str, Any] = {name: column.write for name, column in columns.items()}
    config = {
        name: st.column_config.NumberColumn(column.label, help=column.help)
        for name, column in columns.items()
    }
    st.dataframe(
        table[["context", *columns]].style.format(writers, na_rep=missing),
        column_config={"context": st.column_config.TextColumn("Context", pinned=True)} | config,
        hide_index=True,
        placeholder=missing,
        alt=alt,
    )


def show_text_table(rows: list[dict[str, str]], words: tuple[str, ...], **options: Any) -> None:
    """Every column but `words` holds figures, and is aligned to the right."""
    config = {
        name: st.column_config.TextColumn(alignment="left" if name in words else "right")
        for name in rows[0]
    }
    st.dataframe(rows, column_config=config, hide_index=True, **options)
