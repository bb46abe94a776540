"""Where a response's tokens go, and picking the fields to keep."""

import heapq
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import streamlit as st

from livectx.definition import Context
from livectx.drafts import Draft
from livectx.drafts.picks import (
    fields_of,
    picks_with_ticks,
    rows_by_pick,
    set_picking,
    unpack_picker_code,
)
from livectx.drafts.reading import data_of, suggested_format
from livectx.drafts.responses import has_body
from livectx.errors import CallError
from livectx.shrink.fields import FieldWeight
from livectx.ui.contexts.fields import Fields
from livectx.ui.text import plain
from livectx.ui.widgets import bound, current

_BARS = 14
_LONGEST_NAME = 42
_MOST_ROWS = 2000
_WEIGHTS = "playground.weights"
_NO_FIELDS = "Fields appear here once a successful response is read as JSON, XML or CSV."


def weights_in_hand(draft: Draft, context: Context | None) -> list[FieldWeight]:
    """The fields of the response in hand, worked out once."""
    call, context = draft.fetched, context or draft.saved
    if not (call and context and has_body(call)):
        return []
    source = (call.id, call.at, context.read_as)
    known_source, weights = st.session_state.get(_WEIGHTS, (None, []))
    if source != known_source:
        weights = []
        with suppress(CallError):  # the result says why
            data = data_of(context, call)
            weights = fields_of(data, xml=context.read_as == "xml") if data else []
        st.session_state[_WEIGHTS] = (source, weights)
    return list(weights)


def token_chart(weights: list[FieldWeight]) -> None:
    if not weights:
        st.info(_NO_FIELDS)
        return
    top = heapq.nlargest(_BARS, weights, key=lambda weight: weight.tokens)
    caption = "Choose what to keep under Pick fields."
    if len(weights) > _BARS:
        share = sum(weight.share for weight in top)
        heaviest = f"The heaviest {len(top)} of {len(weights):,} fields"
        caption = f"{heaviest} take {share:.0%} of the tokens. {caption}"
    st.caption(caption)
    bars = [
        {"value": weight.tokens, "label": {"formatter": f"{weight.tokens:,} · {weight.share:.0%}"}}
        for weight in top
    ]
    names = [_shortened(weight.name) for weight in top]
    labels = {"show": True, "position": "right"}
    chart = {
        "animation": False,
        "tooltip": {"show": False},
        "grid": {"left": 8, "right": 110, "top": 4, "bottom": 4},
        "xAxis": {"type": "value", "show": False},
        "yAxis": {"type": "category", "inverse": True, "data": names, "axisTick": {"show": False}},
        "series": [{"type": "bar", "data": bars, "color": "#14978a", "label": labels}],
    }
    st.echarts_chart(chart, height=30 * len(top) + 20, alt="The fields that take the most tokens")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def field_picker(fields: Fields, context: Context | None, all_weights: list[FieldWeight]) -> None:
    weights = all_weights[:_MOST_ROWS]
    form = deepcopy(fields.draft.form)
    unpack_picker_code(form)
    picks = list(dict.fromkeys(form.get("picks")))
    rows_of = rows_by_pick(picks, weights)
    ticked = sorted({row for rows in rows_of.values() for row in rows})
    key = fields.key(f"picks.{hash(tuple(weight.name for weight in weights))}")

    def keep(names: list[str]) -> None:
        fields.change(set_picking, "picks", names)

    with st.container(horizontal=True):
        _search_box(f"{key}.names", picks, weights, keep)
        _most_items(fields, form.get("most_items"))
    with st.container(gap="xsmall"):
        if picks and context and context.has_function:
            _function_notice(fields)
        if weights:
            st.caption(_tally(len(ticked), len(all_weights), rows_of))
        else:
            st.info(_NO_FIELDS)
    if weights:
        _table(
            f"{key}.table",
            weights,
            ticked,
            lambda rows: keep(picks_with_ticks(picks, weights, rows)),
        )


def _search_box(
    name: str, picks: list[str], weights: list[FieldWeight], keep: Callable[[list[str]], None]
) -> None:
    key = _key_showing(name, picks, list)
    st.multiselect(
        "Fields to keep",
        list(dict.fromkeys([*(weight.name for weight in weights), *picks])),
        default=picks,
        key=key,
        on_change=lambda: keep(current(key)),
        placeholder="All of them. Search here, or tick below",
        filter_mode="contains",
        wrap=False,
    )


def _most_items(fields: Fields, value: int | str) -> None:
    def store(text: str) -> None:
        fields.change(set_picking, "most_items", text)

    st.text_input(
        "Most items",
        placeholder="All",
        help="Keep only this many rows from the start. The model is told how many there were.",
        icon=":material/error:" if isinstance(value, str) else None,
        autocomplete="off",
        width=130,
        **bound(fields.key("most_items"), str(value or ""), store),
    )


def _function_notice(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Your function runs after the picks, and sees only these fields.")
        st.button("Remove the function", size="small", on_click=fields.set, args=("process", None))


def _tally(ticked: int, total: int, rows_of: dict[str, list[int]]) -> str:
    tally = f"{ticked:,} of {total:,} ticked."
    if total > _MOST_ROWS:
        tally += f" The table has the first {_MOST_ROWS:,}."
    absent = [pick for pick, rows in rows_of.items() if not rows]
    if absent:
        tally += f" Also picked, and not in the table: {plain(', '.join(absent))}."
    return tally


def _table(
    name: str, weights: list[FieldWeight], ticked: list[int], tick: Callable[[list[int]], None]
) -> None:
    def selected(value: Any) -> list[int]:
        return sorted(value["selection"]["rows"])

    key = _key_showing(name, ticked, selected)
    widest = max(weight.share for weight in weights) * 100
    st.dataframe(
        {
            "Field": [weight.name for weight in weights],
            "Tokens": [weight.tokens for weight in weights],
            "Share": [weight.share * 100 for weight in weights],
            "Sample": [weight.sample for weight in weights],
        },
        height=min(len(weights) + 1, 15) * 30 + 8,
        row_height=30,
        hide_index=True,
        column_config={
            "Field": st.column_config.TextColumn(width=250),
            "Tokens": st.column_config.NumberColumn(format="localized", width=65),
            "Share": st.column_config.ProgressColumn(format="%.1f%%", max_value=widest, width=110),
            "Sample": st.column_config.TextColumn(width=200),
        },
        key=key,
        on_select=lambda: tick(selected(current(key))),
        selection_default={"selection": {"rows": ticked}},
        alt="Fields and their tokens. Tick those to keep",
    )


def _key_showing(name: str, wanted: list[Any], shown: Callable[[Any], list[Any]]) -> str:
    """The key for a widget that must show `wanted`. One that shows anything else is replaced.

    Were its value set instead, the browser could still send the old one, and so undo a quick
    second pick.
    """
    state = st.session_state
    key = f"{name}.{state.setdefault(name, 0)}"
    if key in state and shown(state[key]) != wanted:
        state[name] += 1
    return f"{name}.{state[name]}"


def suggest_reading(fields: Fields, context: Context) -> None:
    """Offer the `read_as` that suits the response in hand."""
    result = fields.draft.fetched
    suited = suggested_format(context, result) if result else None
    if not suited:
        return
    name = "JSON or text" if suited == "auto" else suited.upper()
    gain = "turns it into much shorter Markdown" if suited == "html" else "lets you pick its fields"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"This response looks like {name}. Reading it as such {gain}.")
        st.button(f"Read as {name}", on_click=fields.set, args=("read_as", suited))
