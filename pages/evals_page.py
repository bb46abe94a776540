"""Evals: does the model call the right context, and is its answer still right?"""

import streamlit as st

from livectx.ui import session
from livectx.ui.evals.cases import cases_tab
from livectx.ui.evals.desk import desk_of
from livectx.ui.evals.results import results_tab
from livectx.ui.evals.running import run_panel
from livectx.ui.evals.suites import choose_suite
from livectx.ui.evals.tuning import tuning_tab
from livectx.ui.text import plain

ws = session.workspace()
suites, broken = ws.evals.scan()

st.subheader(
    "Evals",
    anchor=False,
    help="Ask a model your questions, and see which stage lost each wrong answer.",
)
with st.container():
    for file in broken:
        st.error(plain(str(file)), icon=":material/error:")
    if not suites:
        st.info(
            "A suite is a list of questions, with what a right answer looks like. Make one here, "
            "or press Save as case under an answer in Chat."
        )
suite = choose_suite(ws, suites)
if not suite:
    st.stop()

desk = desk_of(ws, suite)
table = ws.tuning.table(suite, session.visitor())
desk.tab = desk.tab or ("Results" if ws.evals.reports(suite, limit=1) else "Cases")
run_panel(ws, suite, desk, table)

binding = desk.bind("tab")
cases, results, tuning = st.tabs(
    ["Cases", "Results", "Tuning"], key=binding["key"], on_change=binding["on_change"]
)
if cases.open:
    with cases:
        cases_tab(ws, suite, desk, table)
if results.open:
    with results:
        results_tab(ws, suite, desk)
if tuning.open:
    with tuning:
        tuning_tab(ws, suite, desk)
