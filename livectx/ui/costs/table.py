"""The table of contexts."""

from typing import Any

import streamlit as st

from livectx.costs.report import Report
from livectx.ui.costs.money import Money


def count_column(label: str, help: str | None = None, unit: str = "") -> Any:
    return st.column_config.NumberColumn(label, format=f"%,.0f{unit}", help=help)


def show_contexts(report: Report, money: Money) -> None:
    table = report.by_context()
    table[["api_cost", "model_cost"]] *= money.rate
    table["errors"] = table["failed"] + table["refused"]
    columns = {
        "context": st.column_config.TextColumn("Context", pinned=True),
        "calls": count_column("Calls"),
        "requests": count_column("Requests"),
        "errors": count_column("Errors", "Calls that failed or were refused."),
        "cached": count_column("Cache hits"),
        "tokens": count_column("Tokens delivered"),
        "saved_tokens": count_column("Tokens saved"),
        "p50_ms": count_column("p50", "The median time of the calls that sent a request.", " ms"),
        "p95_ms": count_column(
            "p95", "95% of the calls that sent a request took at most this long.", " ms"
        ),
        "api_cost": money.column("API cost", table["api_cost"]),
    }
    if not report.filter.outcomes:
        columns["model_cost"] = money.column("Model cost, est.", table["model_cost"])
        if (table["unpriced_tokens"] > 0).any():
            columns["unpriced_tokens"] = count_column(
                "Unpriced tokens", "Sent to a model whose price was unknown."
            )
    st.dataframe(
        table[list(columns)],
        column_config=columns,
        hide_index=True,
        placeholder="unknown",
        alt="Contexts",
    )
    st.caption(
        "A context's model cost is an estimate: its share of the input, each time that its text or its tool schema "
        "was sent. Questions and answers belong to no context, so the shares add up to less than the whole."
    )
