"""What each context costs: totals, trends, the log and a forecast."""

import streamlit as st

from livectx.ui import session
from livectx.ui.costs.charts import show_size_and_latency, show_trends
from livectx.ui.costs.downloads import download_menu
from livectx.ui.costs.filters import choose_filter
from livectx.ui.costs.forecast import show_forecast
from livectx.ui.costs.headline import show_headline, show_waste
from livectx.ui.costs.log import show_log
from livectx.ui.costs.table import show_contexts, show_means

ws = session.workspace()
heading = st.container(horizontal=True, vertical_alignment="center")
heading.subheader("Costs", anchor=False)
all_time = ws.costs.all_time(session.viewer_zone())

if not all_time:
    st.info(
        "Nothing has been called yet. Every call, from any page, the command line, Python or MCP, "
        "is counted here with its size, time and cost. Make the first:",
        icon=":material/monitoring:",
    )
    st.page_link(
        session.PLAYGROUND, label="Test a context in the Playground", icon=":material/science:"
    )
    st.page_link(session.CHAT, label="Ask a question in Chat", icon=":material/forum:")
    st.stop()

with st.spinner("Adding up the log"):
    ws.costs.catch_up()
names = ws.costs.names()
chosen = choose_filter(ws, all_time, names)
report = ws.costs.report(chosen, names)
money = ws.costs.money
with heading:
    download_menu(ws, report)
show_headline(report, money)

# Only the open tab is drawn. Streamlit forgets which that is when the visitor leaves the page.
state = st.session_state
if "costs_tab" not in state:
    state["costs_tab"] = state.get("costs_last_tab", "Overview")
state["costs_last_tab"] = state["costs_tab"]
overview, sizes, contexts, log, forecast = tabs = st.tabs(
    ["Overview", "Size and latency", "By context", "Log", "Forecast"],
    key="costs_tab",
    on_change="rerun",
)
with next((tab for tab in tabs if tab.open), overview):
    if forecast.open:
        show_forecast(ws, chosen, money)
    elif log.open:
        show_log(ws, report, money)
    elif not (report.totals.calls or report.totals.model_tokens):
        st.info(
            "No call passes these filters. Choose a longer period, or clear a filter.",
            icon=":material/filter_alt:",
        )
    elif sizes.open:
        show_size_and_latency(report)
        show_means(report)
    elif contexts.open:
        show_contexts(report, money)
    else:
        show_trends(report, money)
        show_waste(report, money)
