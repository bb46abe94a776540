import streamlit as st

from livectx.errors import DefinitionError
from livectx.ui import session
from livectx.ui.contexts.fields import Fields
from livectx.ui.contexts.footer import footer
from livectx.ui.evals.lost_facts import lost_facts
from livectx.ui.playground import outcome, source
from livectx.ui.playground.personal import offer_redaction
from livectx.ui.playground.tabs import work_tabs
from livectx.ui.shell import show_errors
from livectx.ui.text import plain

ws = session.workspace()
contexts = ws.contexts()

st.subheader("Playground", anchor=False, help="Fetch once, see where the tokens go, and cut them.")
with st.container():
    draft = source.opened(ws, contexts)
if not draft:
    st.info("There is no context to test yet.")
    st.page_link(session.CONTEXTS, label="Add a context", icon=":material/add:")
    st.stop()

fields = Fields(draft)
held = draft.fetched
context, problem = None, ""
try:
    context = draft.context()
except DefinitionError as error:
    problem = str(error)

with st.container(horizontal=True, vertical_alignment="bottom"):
    source.choose_context(contexts, draft)
    source.history(ws, draft)
    if st.button("Edit", icon=":material/edit:"):
        st.switch_page(session.CONTEXTS, query_params={"context": draft.id})

work, gets = st.columns([3, 2.2], gap="medium")
with work:
    values, message = source.test_row(ws, draft, context)
with gets:
    question = outcome.question_row(fields, message)
    result = draft.result(question) if context else None
    waiting = st.container()
    lost_facts(ws, context)
    with st.container():
        if result:
            outcome.show_outcome(ws, draft, result, values, question)
    outcome.compact_toggle(fields)
with work:
    with st.container(gap="xsmall"):
        offer_redaction(fields, result)
    work_tabs(ws, fields, context, values, result)

with st.container(key="footer", gap="xsmall"):
    with st.container():
        if draft.changed:
            st.caption(f"Not saved yet: {plain(', '.join(draft.changes))}.")
    footer(ws, draft, context, problem, save_label="Save to context")

with waiting, show_errors(), st.spinner("Calling the API"):
    draft.wait()
if draft.fetched is not held:  # a test ended after the page was drawn
    st.rerun()
