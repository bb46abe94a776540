"""Where a response's tokens go, and picking the fields to keep."""

import heapq
from collections.abc import Callable
from typing import Any

import streamlit as st

from livectx.shrink.picker import Picks
from livectx.ui.playground.bench import Bench, Fields
from livectx.ui.session import showing

_BARS = 14
_MOST_ROWS = 2000


def token_chart(bench: Bench) -> None:
    if not (fields := _fields(bench)):
        return
    top = heapq.nlargest(_BARS, fields.weights, key=lambda weight: weight.tokens)
    share = sum(weight.share for weight in top)
    heaviest = f"The heaviest {len(top)} of {len(fields.weights):,} fields take {share:.0%} of the tokens. "
    st.caption(heaviest * (len(fields.weights) > _BARS) + "Choose what to keep under Pick fields.")
    bars = [
        {"value": w.tokens, "label": {"formatter": f"{w.tokens:,} · {w.share:.0%}"}} for w in top
    ]
    names = [weight.name if len(weight.name) <= 42 else "…" + weight.name[-41:] for weight in top]
    chart = {
        "animation": False,
        "tooltip": {"show": False},
        "grid": {"left": 8, "right": 110, "top": 4, "bottom": 4},
        "xAxis": {"type": "value", "show": False},
        "yAxis": {"type": "category", "inverse": True, "data": names, "axisTick": {"show": False}},
        "series": [
            {
                "type": "bar",
                "data": bars,
                "color": "#14978a",
                "label": {"show": True, "position": "right"},
            }
        ],
    }
    st.echarts_chart(chart, height=30 * len(top) + 20, alt="The fields that take the most tokens")


def field_picker(bench: Bench) -> None:
    if not (fields := _fields(bench)):
        return
    weights = fields.weights[:_MOST_ROWS]
    picks = bench.picks(fields)
    rows = [row for row, weight in enumerate(weights) if weight.path in picks.paths]
    key = f"playground.fields.{bench.fetched and bench.fetched.id}.{bench.draft.read_as}"
    state = st.session_state

    def keep(rows: list[int]) -> None:
        bench.pick(
            fields, Picks(frozenset(weights[row].path for row in rows), bench.picks(fields).limit)
        )

    with st.container(horizontal=True):
        names = _key_showing(f"{key}.names", rows, lambda value: value)
        st.multiselect(
            "Fields to keep",
            range(len(weights)),
            default=rows,
            format_func=lambda row: weights[row].name,
            key=names,
            on_change=lambda: keep(state[names]),
            placeholder="All of them. Search here, or tick below",
            filter_mode="contains",
            wrap=False,
        )
        st.number_input(
            "Most items",
            min_value=1,
            step=1,
            value=None,
            **showing(f"{key}.limit", picks.limit or None),
            on_change=lambda: bench.pick(
                fields, Picks(bench.picks(fields).paths, state[f"{key}.limit"] or 0)
            ),
            placeholder="All",
            help="Keep only this many items from the start of each main list.",
            width=150,
        )
    with st.container():
        if bench.hand_written and picks != Picks():
            _ask_to_replace(bench, fields, picks)
        st.caption(
            f"{len(rows):,} of {len(weights):,} ticked. Your picks are written as code under Function."
        )
    widest = max(weight.share for weight in weights) * 100
    table = _key_showing(f"{key}.table", rows, lambda value: value["selection"]["rows"])
    st.dataframe(
        [
            {"Field": w.name, "Tokens": w.tokens, "Share": w.share * 100, "Sample": w.sample}
            for w in weights
        ],
        height=min(len(weights) + 1, 15) * 30 + 8,
        row_height=30,
        hide_index=True,
        column_config={
            "Field": st.column_config.TextColumn(width=250),
            "Tokens": st.column_config.NumberColumn(format="localized", width=65),
            "Share": st.column_config.ProgressColumn(format="%.1f%%", max_value=widest, width=110),
            "Sample": st.column_config.TextColumn(width=200),
        },
        key=table,
        on_select=lambda: keep(state[table]["selection"]["rows"]),
        selection_default={"selection": {"rows": rows}},
        alt="Fields and their tokens. Tick those to keep",
    )
    if len(fields.weights) > _MOST_ROWS:
        st.caption(f"These are the first {_MOST_ROWS:,} of {len(fields.weights):,} fields.")


def _key_showing(name: str, rows: list[int], rows_of: Callable[[Any], list[int]]) -> str:
    """The key for a widget that must show these rows. One that shows others is replaced by a new widget.

    Were its value set instead, the browser could still send the old one, which would undo a quick second pick.
    """
    state = st.session_state
    key = f"{name}.{state.setdefault(name, 0)}"
    if key in state and sorted(rows_of(state[key])) != rows:
        state[name] += 1
    return f"{name}.{state[name]}"


def _ask_to_replace(bench: Bench, fields: Fields, picks: Picks) -> None:
    st.warning(
        "The function was written or edited by hand. Replace it with one that keeps these fields?"
    )
    with st.container(horizontal=True):
        st.button("Replace my function", on_click=lambda: bench.pick(fields, picks, overwrite=True))
        st.button("Keep my function", on_click=lambda: bench.pick(fields, Picks()))


def suggest_reading(bench: Bench) -> None:
    """Offer the `read_as` that suits the response in hand."""
    if bench.fetched and (suited := bench.ws.suggested_format(bench.draft, bench.fetched)):
        name = "JSON or text" if suited == "auto" else suited.upper()
        gain = (
            "turns it into much shorter Markdown"
            if suited == "html"
            else "lets you pick its fields"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"This response looks like {name}. Reading it as such {gain}.")
            st.button(f"Read as {name}", on_click=bench.edit, args=("read_as", suited))


def _fields(bench: Bench) -> Fields | None:
    if not (fields := bench.fields()):
        st.info(
            "Fields appear here once there is a successful response that is read as JSON, XML or CSV."
        )
    return fields
