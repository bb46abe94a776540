"""Editing the processing function, which runs again on the response in hand."""

from typing import get_args

import streamlit as st

from livectx.call import Result
from livectx.definition.model import Format
from livectx.ui.playground.bench import Bench, bound


def function_editor(bench: Bench) -> None:
    st.text_area(
        "Processing Function",
        height=340,
        help="A JavaScript function body. It sees `data`, `placeholders` and `response`, and returns what the model "
        "gets. `console.log` is shown under the result.",
        **bound(bench, "process", prefix="code"),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Read the response as", get_args(Format), width=180, **bound(bench, "read_as"))
        st.button(
            "Run", icon=":material/play_arrow:"
        )  # leaving the text area is what sends the edit
        st.caption("Or press Ctrl+Enter. It runs on the response in hand, with no new API call.")


def numbered_code(bench: Bench, result: Result) -> None:
    """The function with line numbers, which the editor lacks, when an error names a line."""
    if "function failed on line" in (result.error or ""):
        st.code(bench.draft.process, language="javascript", line_numbers=True)
