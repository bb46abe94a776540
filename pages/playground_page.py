import streamlit as st

from livectx.ui import session
from livectx.ui.playground import fields, outcome, source
from livectx.ui.playground.bench import bench_for
from livectx.ui.playground.checks import checks_panel
from livectx.ui.playground.function import function_editor, numbered_code
from livectx.ui.result import show_processed, show_raw, show_request, show_status
from livectx.ui.values import message_input, value_inputs

ws = session.workspace()
contexts = {context.id: context for context in ws.contexts()}

st.subheader("Playground", anchor=False, help="Fetch once, see where the tokens go, and cut them.")
if not contexts:
    st.info("There is no context to test yet.")
    st.page_link(session.CONTEXTS, label="Add a context", icon=":material/add:")
    st.stop()

with st.container():
    source.follow_link(ws, contexts)
top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    context = source.choose_context(contexts)
bench = bench_for(ws, context)
source.open_latest(bench)

with st.container(horizontal=True, vertical_alignment="bottom"):
    values = value_inputs(
        context, f"playground.values.{context.id}", bench.fetched.variables if bench.fetched else {}
    )
    message = message_input(context, f"playground.values.{context.id}")
    if st.button("Test Connection", type="primary", icon=":material/bolt:", key="playground.test"):
        with st.spinner("Calling"):
            bench.test(values, message)
with top:
    source.history(bench)
    if st.button("Edit", icon=":material/edit:"):
        st.switch_page(session.CONTEXTS, query_params={"context": context.id})

result = bench.result()
work, gets = st.columns([3, 2.2], gap="medium")
with work:
    with st.container():
        if result:
            show_request(result)
        fields.suggest_reading(bench)
    besides = "Tool schema" if context.mode == "pull" else "Prompt"
    names = ["Raw response", "Where the tokens go", "Pick fields", "Function", "Checks", besides]
    raw, chart, picker, function, checks, instructions = st.tabs(
        names, key="playground.tab", on_change="rerun"
    )
    with raw:
        if not result:
            st.info(
                "Press Test Connection to fetch a response. Everything after that works on it with no new call."
            )
        elif raw.open:
            show_raw(result, "response")
    for tab, draw in (
        (chart, fields.token_chart),
        (picker, fields.field_picker),
        (function, function_editor),
        (checks, lambda bench: checks_panel(bench, values, result)),
        (instructions, outcome.instructions),
    ):
        if tab.open:
            with tab:
                draw(bench)

with gets:
    outcome.controls(bench, result)
    if result:
        with st.container():
            show_status(result)
            numbered_code(bench, result)
        if result.ok:
            outcome.savings(bench, result)
        show_processed(result, "result")
