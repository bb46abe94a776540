"""The forecast, with its assumptions."""

import pandas as pd
import streamlit as st

from livectx.costs.forecast import DAYS, ENOUGH_MESSAGES, Assumptions, Forecast
from livectx.costs.period import Filter
from livectx.ui.costs.money import Money
from livectx.ui.costs.table import count_column
from livectx.ui.text import plain
from livectx.workspace import Workspace

_WAYS = {"push": "Push", "cached": "Push with a cache", "pull": "Pull"}
_SHOWN = {"Total cost": "cost", "API cost": "api_cost", "Model cost": "model_cost"}
_COUNTED = {"Requests": "requests", "Tokens": "tokens"}
_METHOD = f"""
A month is {DAYS} days. Sizes are the means of the period's good calls, or the latest ones if the context
was changed since; prices are today's.
**Push** fetches and sends the data with every message. **A cache** saves requests, not tokens; values that the log
shows only once are taken to miss it. **Pull** sends the tool's schema with every message, and the data only when the
model calls. Its call rate comes from the log after {ENOUGH_MESSAGES} messages in chats.
Left out: questions, answers, earlier messages that are sent again, and a provider's discount for cached prompts.
"""


def show_forecast(ws: Workspace, basis: Filter, money: Money) -> None:
    assumed = _assumptions(ws.costs.price_per_token())
    if not (rows := ws.costs.forecast(assumed, basis)):
        st.info(
            "A forecast needs a successful call of a saved context in this period. Make one in the Playground.",
            icon=":material/info:",
        )
        return
    is_priced = any(row.push.cost or row.push.api_cost for row in rows)
    options = _SHOWN | _COUNTED
    default = (
        "Tokens" if not is_priced else "API cost" if rows[0].push.cost is None else "Total cost"
    )
    shown = (
        st.segmented_control("For a month, show", list(options), default=default, required=True)
        or default
    )
    scale = money.rate if shown in _SHOWN else 1
    table = pd.DataFrame(
        {way: [getattr(getattr(row, way), options[shown]) for row in rows] for way in _WAYS},
        dtype=float,
    )
    with st.container(border=True, horizontal=True):
        for way, label in _WAYS.items():
            total = None if table[way].isna().any() else float(table[way].sum())
            st.metric(
                f"All in {label}", plain(money.text(total)) if shown in _SHOWN else f"{total:,.0f}"
            )
    table *= scale
    columns = {
        "context": st.column_config.TextColumn("Context", pinned=True),
        "now": st.column_config.TextColumn("Now"),
        **{
            way: money.column(label, table[way]) if shown in _SHOWN else count_column(label)
            for way, label in _WAYS.items()
        },
        "tokens": count_column("Tokens a call"),
        "seconds": count_column(
            "Cache", "The context's own cache time, or else the assumed one.", " s"
        ),
        "hits": count_column("Cache hits", unit="%%"),
        "rate": st.column_config.TextColumn("Pull calls a message"),
        "caps": st.column_config.TextColumn(
            "Over its cap in", help="Some of these calls would be refused."
        ),
    }
    table = table.join(pd.DataFrame(map(_basis, rows)))
    if not table["caps"].any():
        del columns["caps"]
    st.dataframe(
        table[list(columns)],
        column_config=columns,
        hide_index=True,
        placeholder="unknown",
        alt="Forecast",
    )
    st.caption(_METHOD)


def _basis(row: Forecast) -> dict[str, object]:
    context = row.context
    return {
        "context": context.name,
        "now": _WAYS[
            "cached" if context.mode == "push" and context.cache_seconds else context.mode
        ],
        "tokens": row.tokens_per_call,
        "seconds": row.cache_seconds,
        "hits": row.cache_hit_rate * 100,
        "rate": f"{row.pull_rate:.2f}, {'logged' if row.pull_rate_logged else 'assumed'}",
        "caps": ", ".join(label for way, label in _WAYS.items() if getattr(row, way).over_cap),
    }


def _assumptions(price: float | None) -> Assumptions:
    usual, columns = Assumptions(), iter(st.columns(5))

    def ask(
        label: str, value: float, least: int, most: int, step: int, help: str | None = None
    ) -> int:
        return next(columns).number_input(
            label,
            least,
            most,
            round(value),
            step,
            help=help,
            key=f"costs_{label}",
            persist_state="session",
        )

    messages = ask("Messages a day", usual.messages_per_day, 0, 10**9, 100)
    hours = ask(
        "Hours in use a day",
        usual.hours_per_day,
        1,
        24,
        1,
        "Messages close together hit a cache more often.",
    )
    seconds = ask(
        "Cache, seconds",
        usual.cache_seconds,
        0,
        10**8,
        60,
        "For a context that has no cache of its own.",
    )
    percent = ask(
        "Messages that need it, %",
        usual.pull_rate * 100,
        0,
        100,
        5,
        "For Pull, until the log shows a rate.",
    )
    own = next(columns).number_input(
        "USD per million tokens",
        min_value=0.0,
        max_value=1e6,
        value=None,
        step=0.5,
        format="%g",
        placeholder="unknown" if price is None else f"{price * 1e6:g} (your model)",
        help="The model's input price. Leave it empty for the model in Settings, or type another to compare.",
        key="costs_price",
        persist_state="session",
    )
    return Assumptions(messages, hours, seconds, percent / 100, own)
