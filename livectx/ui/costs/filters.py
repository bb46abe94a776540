"""The row of filters."""

from dataclasses import replace
from datetime import date

import streamlit as st

from livectx.costs.period import Filter, Period
from livectx.ui.widgets import following
from livectx.workspace import Workspace

MODES = {"push": "Push", "pull": "Pull", "query": "Query"}
CALLERS = {
    "playground": "Playground",
    "chat": "Chat",
    "cli": "CLI",
    "python": "Python",
    "mcp": "MCP",
    "check": "Check",
    "eval": "Eval",
    "serve": "Server",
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


def choose_filter(ws: Workspace, all_time: Period, names: dict[str, str]) -> Filter:
    options = {"Context": names, "Mode": MODES, "Caller": CALLERS, "Outcome": OUTCOMES}
    for label in ("Environment", "Client"):
        values = ws.costs.values(label.lower())
        if values:
            options[label] = {value: value for value in values} | {"": "(none)"}
    when, *columns = st.columns([3, 4] + [2.6] * (len(options) - 1))
    with when:
        period = _choose_period(all_time)
    chosen = {}
    for column, (label, labels) in zip(columns, options.items(), strict=True):
        picked = column.multiselect(
            label,
            list(labels),
            format_func=labels.__getitem__,
            placeholder="All",
            select_all=False,
            **following(f"costs_{label.lower()}", []),
        )
        chosen[f"{label.lower()}s"] = tuple(picked)
    return Filter(period, **chosen)


def _choose_period(all_time: Period) -> Period:
    # A young log would be one thin bar in 30 days.
    fitting = next(name for name, days in _DAYS.items() if days >= min(all_time.days, 30))
    st.session_state.setdefault("costs_period", fitting)
    name = st.selectbox(
        "Period", [*_DAYS, _ALL_TIME, _CUSTOM], key="costs_period", persist_state="session"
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
