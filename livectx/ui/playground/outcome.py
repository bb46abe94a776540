"""What the model gets, why, and what that saves."""

from typing import Any

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.definition import Context
from livectx.drafts import Draft
from livectx.engine.overhead import Overhead
from livectx.shrink.tokens import count_tokens
from livectx.ui.contexts.fields import Fields
from livectx.ui.result import show_processed, show_status
from livectx.ui.text import plain, text_block
from livectx.ui.widgets import following
from livectx.workspace import Workspace

_MESSAGES = 1000
_RESULT_HEIGHT = 300


def question_row(fields: Fields, message: str) -> str:
    """What a large result is fitted to. Returns the question, by default the user's `message`."""
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        question = st.text_input(
            "Question",
            placeholder=message or "What a user might ask",
            help="A result over the token limit is fitted to the question. Nothing is sent.",
            autocomplete="off",
            **following(fields.key("question"), ""),
        )
        fields.number(
            "max_tokens", width=110, help="A longer result is fitted to this. 0 is no limit."
        )
    return str(question or "").strip() or message


def compact_toggle(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        fields.toggle("compact")
        st.caption(
            "In tests it took 2.7 times fewer tokens, but a small model got 40 of 60 answers "
            "right, against 54 without it."
        )


def show_outcome(
    ws: Workspace, draft: Draft, result: Result, values: dict[str, Any], question: str
) -> None:
    with st.container(gap="xsmall"):
        if draft.out_of_date:
            st.warning("Out of date: the request has changed since this response. Test again.")
        elif not draft.was_fetched_for(values):
            st.warning("Out of date: this response is for other values. Test again.")
        show_status(result)
    if result.ok:
        _savings(ws, result)
        with st.container():
            _reasons(result, question)
    show_processed(result, "result", _RESULT_HEIGHT)
    if result.ok and result.caveats:
        added = count_tokens("\n".join([*result.caveats, ""]))
        st.caption(f"What stands before the data adds {units.tokens(added)}.")


def _reasons(result: Result, question: str) -> None:
    if result.kept:
        with st.expander("What was kept, and why", expanded=bool(question)):
            lines = [f"- {plain(kept.part)}: :gray[{plain(kept.reason)}]" for kept in result.kept]
            st.markdown("\n".join(lines))
    elif question and not result.truncated:
        st.caption("This fits the token limit, so the model gets all of it for any question.")


def _savings(ws: Workspace, result: Result) -> None:
    """Before and after, in tokens, bytes and money."""
    row = st.container(horizontal=True, gap="medium")
    row.metric(
        "Tokens",
        f"{result.tokens:,}",
        _change(result),
        delta_color="inverse",
        delta_arrow="off",
        width="content",
        delta_description=f"from {result.raw_tokens:,}",
        help="Counted in o200k_base: exact for recent OpenAI models, an estimate for others.",
    )
    raw_size = f"from {units.size(result.raw_bytes)}"
    size = units.size(result.bytes)
    row.metric("Size", size, raw_size, "off", delta_arrow="off", width="content")
    price = ws.costs.price_per_token()
    if price:
        before = f"from {ws.costs.money(price * result.raw_tokens * _MESSAGES)}"
    else:
        before = "no price set" if price is None else "the model is free"
    row.metric(
        f"Per {_MESSAGES:,} messages",
        plain(ws.costs.money(None if price is None else price * result.tokens * _MESSAGES)),
        plain(before),
        "off",
        delta_arrow="off",
        width="content",
        help="What these tokens cost as input to the model in Settings, at one call per message.",
    )


def _change(result: Result) -> str | None:
    if not result.raw_tokens:
        return None
    percent = round(100 * result.tokens / result.raw_tokens) - 100
    return f"{max(percent, -99):+}%" if percent else "0%"


def instructions(context: Context) -> None:
    """What the model gets from this context besides the data."""
    overhead = Overhead(context)
    if context.mode == "pull":
        text, tokens, when = overhead.pull_text, overhead.pull_tokens, "called or not"
    else:
        text, tokens, when = overhead.push_text, overhead.push_tokens, "before the data"
    st.caption(
        f"**{units.tokens(tokens)}**, sent with every message, {when}. "
        "Edit it on the Contexts page."
    )
    text_block(text, key="instructions", indent=context.mode == "pull")
