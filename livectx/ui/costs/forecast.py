"""The month's bill with its assumptions, and below it the comparison of Push and Pull."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from livectx.costs import tables
from livectx.costs.assumptions import Assumptions
from livectx.costs.bill import DATA, HISTORY, PARTS, QUESTIONS, Bill
from livectx.costs.period import Filter
from livectx.costs.statements import bill_csv
from livectx.ui.costs.downloads import csv_button
from livectx.ui.costs.table import show_text_table
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import NumberBox, following, number_box
from livectx.units import Money, number
from livectx.workspace import Workspace

_LABELS = {
    "messages_per_day": "Messages a day",
    "hours_per_day": "Hours in use a day",
    "input_price": "Input, USD a million",
    "output_price": "Output, USD a million",
    "messages_per_conversation": "Messages a conversation",
    "question_tokens": "Tokens a question",
    "answer_tokens": "Tokens an answer",
    "pull_rate": "Pull calls a message",
    "cache_seconds": "Cache, seconds",
}
_HELP = {
    "hours_per_day": "Messages close together hit a cache more often.",
    "input_price": "Leave it empty for the model in Settings, or type another to compare.",
    "cache_seconds": "For Push with a cache, of a context that has none of its own.",
}
_PART_HELP = {
    DATA: "Results, each time that they are sent. A Pull result is sent again with later messages.",
    HISTORY: "Earlier questions and answers, which are sent again with each request.",
    QUESTIONS: "With the instructions, and whatever the model counts beyond livectx's own count.",
}
_MAIN = ("messages_per_day", "hours_per_day", "input_price", "output_price")
_FORMULAS = """
- Push tokens = {messages} messages × (prompt + result)
- Pull tokens = {messages} × (schema + Pull calls × (schema + {conversation} of history and
  question) + result sends × result). A call takes a second request to the model, and its result is
  sent again with later messages.
- Requests = {messages} × requests a call × misses, and in Pull × Pull calls
- Misses = 1 ÷ (1 + the calls with the same values that come while an entry lasts). Values that the
  log shows only once always miss.
- Cost = requests × fee + tokens × {price} a million
"""


def show_forecast(ws: Workspace, basis: Filter, money: Money) -> None:
    headline, inputs = st.container(), st.container()
    with show_errors():
        with inputs:
            assumed = _ask_assumptions(ws.costs.bill(basis=basis))
        bill = ws.costs.bill(assumed, basis)
        with headline:
            _show_total(bill, money)
            if basis.modes or basis.callers or basis.outcomes:
                st.caption("The filters on mode, caller and outcome do not apply to the forecast.")
        _show_lines(bill, money)
        if bill.comparison:
            _show_comparison(bill, money)


def _ask_assumptions(usual: Bill) -> Assumptions:
    """An empty box stands for the value in its placeholder."""
    logged = usual.traffic.messages
    defaults: dict[str, Any] = {name: getattr(usual.assumed, name) for name in _LABELS}
    for name, price in (("input_price", usual.prices.input), ("output_price", usual.prices.output)):
        defaults[name] = None if price is None else price * 1e6
    boxes: dict[str, NumberBox] = {}

    def ask(names: list[str]) -> None:
        for name, column in zip(names, st.columns(5), strict=False):
            hint = "unknown" if defaults[name] is None else number(defaults[name])
            with column:
                boxes[name] = number_box(
                    _LABELS[name],
                    f"costs_{name}",
                    getattr(usual.assumed, name),
                    placeholder=hint,
                    help=_HELP.get(name),
                )

    ask(list(_MAIN))
    use_chats = bool(logged) and st.toggle(
        "Go by the logged chats",
        help="Off: every context is on with every message, and the assumptions below are used.",
        **following("costs_use_chats", True),
    )
    with st.expander("Assumed where the log has no figure", expanded=not use_chats):
        ask([name for name in _LABELS if name not in _MAIN])
    typed = {name: box.read() for name, box in boxes.items()}
    given = {name: value for name, value in typed.items() if value is not None}
    return replace(usual.assumed, use_chats=use_chats, **given)


def _show_total(bill: Bill, money: Money) -> None:
    billed = {line.part for line in bill.lines}
    with st.container(border=True):
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            total = plain(money.at_least(*bill.total()))
            st.metric("**A month, in all**", f"**{total}**", width="content")
            for part in PARTS:
                if part in billed:
                    cost = plain(money.at_least(*bill.total(part)))
                    st.metric(part, cost, help=_PART_HELP.get(part), width="content")
        st.caption(plain(" ".join([bill.summary, *bill.notes])))
    if bill.prices.input == 0:
        st.caption("This model is free to run. Type prices to see what a paid one would cost.")


def _show_lines(bill: Bill, money: Money) -> None:
    rows = tables.lines(bill, money)
    if not rows:
        return
    st.markdown("**The bill, line by line**")
    height = "content" if len(rows) <= 20 else "auto"
    show_text_table(rows, ("Part", "Context", "Basis"), height=height, alt="The bill")
    csv_button("Download the bill", "bill", partial(bill_csv, bill, money))


def _show_comparison(bill: Bill, money: Money) -> None:
    st.markdown("**Push, a cache or Pull?** A month of each context alone, on with every message.")
    first = "Total cost" if bill.total().known else "Tokens"
    measure = st.segmented_control(
        "Show",
        list(tables.MEASURES),
        required=True,
        label_visibility="collapsed",
        **following("costs_measure", first),
    )
    rows = tables.comparison(bill, money, measure or first)
    show_text_table(rows, ("Context", "Now"), alt="Push, a cache or Pull")
    if not all(row.push.offered for row in bill.comparison):
        st.caption("Push is not possible where the model must fill a variable.")
    workings = st.expander("How these are worked out", key="costs_workings", on_change="rerun")
    if workings.open:
        with workings:
            _show_workings(bill, money)


def _show_workings(bill: Bill, money: Money) -> None:
    price = bill.prices.input
    show_text_table(tables.workings(bill, money), ("Context",), alt="The figures of each context")
    st.caption(
        _FORMULAS.format(
            messages=number(bill.assumed.messages),
            conversation=number(bill.traffic.history_tokens + bill.traffic.question_tokens),
            price=plain(money(None if price is None else price * 1e6)),
        )
    )
