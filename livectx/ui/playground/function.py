"""Code that runs on the response in hand: the processing function, and a query of its result."""

from typing import get_args

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.definition.model import Format
from livectx.drafts.picks import unpack_picker_code
from livectx.shrink.picker_code import read_picker_code
from livectx.ui.contexts import state
from livectx.ui.contexts.fields import Fields
from livectx.ui.text import plain, text_block
from livectx.ui.widgets import current, following
from livectx.workspace import Workspace

_ANSWER = "playground.answer"


def function_editor(fields: Fields, result: Result | None) -> None:
    fields.area(
        "process",
        code=True,
        height=260,
        help="The body of a JavaScript function over `data`, `placeholders` and `response`. "
        "It runs after the picks, and the model gets what it returns.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.choice("read_as", get_args(Format), "Read the response as", width=180)
        st.button("Run", icon=":material/play_arrow:")  # leaving the box is what sends the edit
        st.caption("Or press Ctrl+Enter. It runs on the response in hand, with no new API call.")
    code = fields.get("process")
    if read_picker_code(code):
        st.caption("Until it is edited, this runs as the picks under Pick fields.")
        st.button("Replace it with those picks", on_click=fields.change, args=(unpack_picker_code,))
    elif result and not result.ok and "\n" in code.strip():
        st.code(code, language="javascript", line_numbers=True)  # an error names its line


def query_panel(ws: Workspace, fields: Fields, result: Result | None) -> None:
    if not (result and result.ok):
        st.info("Once there is a good result, you can query it here as a model would.")
        return
    key = f"code.{fields.key('query')}"

    def run() -> None:
        answer = ws.query(result, current(key), caller="playground")
        st.session_state[_ANSWER] = (result.processed, current(key), answer)

    st.text_area(
        "Query",
        placeholder="return Object.keys(data)",
        help="JavaScript over `data`, the whole result after the picks and the function. "
        "A model does this with the tool query_result.",
        **following(key, ""),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Run query", icon=":material/play_arrow:", on_click=state.attempt, args=(run,))
        st.caption("It sees the whole result, however much was cut. No request is sent.")
    source, code, answer = st.session_state.get(_ANSWER, (None, "", None))
    if answer and source == result.processed and code == current(key):
        _answer(fields, key, code, answer)


def _answer(fields: Fields, key: str, code: str, answer: Result) -> None:
    def adopt() -> None:
        if current(key) == code:  # else the box was edited with this very click
            fields.draft.adopt_query(code, answer)
            st.session_state[key] = ""
            state.announce("The query is now part of the function. Save to keep it.")

    if answer.error:
        st.error(plain(answer.error), icon=":material/error:")
    else:
        st.markdown(f"**Answer** &nbsp; :gray[{units.tokens(answer.tokens)}]")
        text_block(answer.for_model, key="query-answer", height=240)
        st.button(
            "Make it the processing function",
            help="The model then gets this answer on every call. Picks and a function that "
            "you have already run before it.",
            on_click=state.attempt,
            args=(adopt,),
        )
    if answer.console:
        st.caption("console.log")
        text_block("\n".join(answer.console), key="query-console", height=160)
