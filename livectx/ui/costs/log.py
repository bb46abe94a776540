"""The log, a page at a time, and one call opened from it."""

import io
from datetime import datetime, tzinfo

import pandas as pd
import streamlit as st

from livectx import units
from livectx.costs.period import Filter
from livectx.costs.report import Report
from livectx.errors import NotFoundError
from livectx.shrink import jsontext
from livectx.ui import session
from livectx.ui.costs.filters import CALLERS, MODES, OUTCOMES
from livectx.ui.costs.money import Money
from livectx.ui.costs.table import count_column
from livectx.ui.result import show_result
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace

_PAGE = 20


def export_button(ws: Workspace, chosen: Filter) -> None:
    def whole() -> io.BytesIO:
        file = io.BytesIO()
        file.writelines(ws.costs.filtered_csv(chosen))
        return file

    st.download_button(
        "Export CSV",
        whole,
        file_name=f"livectx-calls-{chosen.period.first}-to-{chosen.period.last}.csv",
        mime="text/csv",
        on_click="ignore",
        icon=":material/download:",
        help="Every call that passes the filters.",
    )


def show_log(ws: Workspace, report: Report, money: Money) -> None:
    calls, zone, state = report.totals.calls, report.filter.period.zone, st.session_state
    if not calls:
        st.caption("The model was used, but no context was called.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{calls:,} call{'s' * (calls != 1)}, newest first. Click a row to open it.")
        page = (
            st.pagination(-(-calls // _PAGE), key=f"costs_page_{hash(report.filter)}")
            if calls > _PAGE
            else 1
        )
    results = report.log(page, _PAGE)
    rows = pd.DataFrame(
        {
            "Time": f"{datetime.fromtimestamp(result.at, zone):%Y-%m-%d %H:%M:%S}",
            "Context": report.name(result.context_id),
            "Mode": MODES[result.mode],
            "Caller": CALLERS[result.caller],
            "Outcome": OUTCOMES[result.outcome],
            "Status": str(result.status or ""),
            "ms": result.ms,
            "raw": result.raw_tokens,
            "tokens": result.tokens,
            "cost": result.cost * money.rate,
            "Values or error": (
                result.error or (jsontext.dumps(result.variables) if result.variables else "")
            )[:120],
        }
        for result in results
    )
    key = f"costs_log_{state.get('costs_opened', 0)}"

    def open_row() -> None:
        """It looks among the rows that were on screen: newer calls may have moved them since."""
        for row, _ in state[key]["selection"]["cells"]:
            state["costs_call"] = results[row].id
            state["costs_opened"] = state.get("costs_opened", 0) + 1

    columns = {
        "ms": count_column("Took", unit=" ms"),
        "raw": count_column("Raw tokens"),
        "tokens": count_column("Delivered"),
        "cost": money.column("API cost", rows["cost"]),
    }
    st.dataframe(
        rows,
        column_config=columns,
        hide_index=True,
        height="content",
        key=key,
        on_select=open_row,
        selection_mode="single-cell",
        alt="Calls",
    )
    if call_id := state.pop("costs_call", None):
        _show_call(ws, call_id, zone)


@st.dialog("Call", width="large")
def _show_call(ws: Workspace, call_id: int, zone: tzinfo) -> None:
    with show_errors():
        result = ws.logged(call_id)
        moment = f"{datetime.fromtimestamp(result.at, zone):%Y-%m-%d %H:%M:%S}"
        facts = f"No. {call_id:,} · {moment} · {MODES[result.mode]} · {CALLERS[result.caller]}"
        st.markdown(f"**{plain(result.context.strip())}** &nbsp; :gray[{facts}]")
        with st.container(horizontal=True):
            if ws.by_id(result.context_id):
                link = {"context": result.context_id, "call": str(call_id)}
                st.page_link(
                    session.PLAYGROUND,
                    label="Open in Playground",
                    icon=":material/science:",
                    query_params=link,
                )
            if result.chat_id:
                _link_to_chat(ws, result.chat_id)
        show_result(result, key=f"call-{call_id}")
        if not (result.request or result.response):
            if result.variables:
                st.code(jsontext.dumps(result.variables)[:4000], language="json", wrap_lines=True)
            if result.status:
                st.caption(
                    f"Raw: {units.size(result.raw_bytes)}, {units.tokens(result.raw_tokens)}. "
                    f"Delivered: {units.size(result.bytes)}, {units.tokens(result.tokens)}. "
                    "The request and the response are not stored. Settings says how many are kept."
                )


def _link_to_chat(ws: Workspace, chat_id: str) -> None:
    try:
        title = ws.chat.get(chat_id).title
    except NotFoundError:
        st.caption("Its chat was deleted.")
    else:
        label = plain(f"Open the chat: {' '.join(title.split())[:60]}")
        st.page_link(
            session.CHAT, label=label, icon=":material/forum:", query_params={"chat": chat_id}
        )
