"""The row of filters."""

from dataclasses import replace
from datetime import date

import streamlit as st

from livectx.costs.period import Filter, Period

MODES = {"push": "Push", "pull": "Pull"}
CALLERS = {
    "playground": "Playground",
    "chat": "Chat",
    "cli": "CLI",
    "python": "Python",
    "mcp": "MCP",
    "check": "Check",
}
OUTCOMES = {
    "ok": "Live",
    "cached": "Cached",
    "replayed": "Replayed",
    "failed": "Failed",
    "refused": "Refused",
}

_ALL_TIME = "All time"
_CUSTOM = "Choose dates"
_DAYS = {"Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90}


def choose_filter(all_time: Period, names: dict[str, str]) -> Filter:
    if (linked := st.query_params.pop("context", None)) in names:
        st.session_state["costs_context"] = [linked]
    when, *columns = st.columns([3, 4, 2.2, 2.6, 2.6])
    with when:
        period = _choose_period(all_time)
    chosen = [
        column.multiselect(
            label,
            list(options),
            format_func=options.__getitem__,
            placeholder="All",
            select_all=False,
            key=f"costs_{label.lower()}",
            persist_state="session",
        )
        for column, (label, options) in zip(
            columns,
            {"Context": names, "Mode": MODES, "Caller": CALLERS, "Outcome": OUTCOMES}.items(),
            strict=True,
        )
    ]
    return Filter(period, *map(tuple, chosen))


def _choose_period(all_time: Period) -> Period:
    fitting = sum(
        all_time.days > days for days in (1, 7)
    )  # a young log would be one thin bar in 30 days
    name = st.selectbox(
        "Period", [*_DAYS, _ALL_TIME, _CUSTOM], fitting, key="costs_period", persist_state="session"
    )
    if name == _ALL_TIME:
        return all_time
    period = Period.latest(_DAYS.get(name, 30), all_time.zone)
    if name != _CUSTOM:
        return period
    days = st.date_input(
        "Dates",
        (period.first, period.last),
        min_value=date(2000, 1, 1),
        format="YYYY-MM-DD",
        label_visibility="collapsed",
        key="costs_dates",
        persist_state="session",
    )
    return replace(period, first=min(days), last=max(days)) if days else period
