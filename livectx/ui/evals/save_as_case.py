"""Save as case, under an answer in Chat."""

import streamlit as st
from msgspec.structs import replace

from livectx.chat import Reply
from livectx.errors import UsageError
from livectx.evals import Suite
from livectx.evals.from_answer import case_from_reply
from livectx.evals.spreadsheet import as_case, as_row
from livectx.ui.chat.state import View
from livectx.ui.evals.cases import HEADINGS
from livectx.ui.evals.suites import open_next
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following

_NEW = ""


@st.dialog("Save as case", width="medium")
def save_as_case(view: View, reply: Reply) -> None:
    ws = view.ws
    turns = ws.chat.turns(view.chat.id)
    earlier = [turn[0].question for turn in turns if turn[0].turn < reply.turn]
    row = as_row(case_from_reply(reply))
    key = f"save_as_case.{reply.id}"
    st.caption("This is what happened. If the answer was wrong, change it to what is right.")
    for column in ("question", "calls", "arguments", "contains"):
        label, hint = HEADINGS[column]
        box = st.text_area if "\n" in row[column] else st.text_input
        row[column] = box(label, help=hint, **following(f"{key}.{column}", row[column])) or ""
    if not earlier or not st.checkbox("It needs the messages before it", key=f"{key}.earlier"):
        earlier = []

    names = [context.name for context in ws.chat.contexts(view.chat.setup)]
    names += [call.context for call in reply.calls if ws.by_id(call.context_id)]
    suite = _choose_suite(ws.evals.scan()[0], list(dict.fromkeys(names)), key)
    if st.button("Save case", type="primary"):
        with show_errors():
            if not suite.name.strip():
                raise UsageError("Give the new suite a name.")
            if not suite.id:
                suite = replace(suite, system=view.chat.setup.system)
            saved = ws.tuning.add_cases(suite, [replace(as_case(row), earlier=earlier)], names)
            open_next(saved.id)
            st.toast(plain(f"Saved in {saved.name}. Run it on Evals."), icon=":material/check:")
            st.rerun()


def _choose_suite(suites: list[Suite], contexts: list[str], key: str) -> Suite:
    """It starts at one that has the conversation's contexts, and else at a new one."""
    by_id = {suite.id: suite for suite in suites}
    alike = [suite.id for suite in suites if set(suite.contexts) == set(contexts)]
    chosen = st.selectbox(
        "Suite",
        [*by_id, _NEW],
        format_func=lambda suite_id: by_id[suite_id].name if suite_id else "A new suite",
        **following(f"{key}.suite", alike[0] if alike else _NEW),
    )
    if not chosen:
        name = " and ".join(contexts[:2]) or "My cases"
        return Suite(st.text_input("Its name", **following(f"{key}.name", name)) or "", contexts)
    missing = [name for name in contexts if name not in by_id[chosen].contexts]
    if missing:
        st.caption(f"This turns on {plain(', '.join(missing))} for all of that suite's cases.")
    return by_id[chosen]
