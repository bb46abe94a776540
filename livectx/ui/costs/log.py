"""The log, a page at a time, and one call opened from it."""

import math
from datetime import datetime, tzinfo

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.costs.report import Report
from livectx.errors import NotFoundError
from livectx.shrink import jsontext
from livectx.ui import session
from livectx.ui.costs.filters import CALLERS, MODES, OUTCOMES
from livectx.ui.costs.table import show_text_table
from livectx.ui.result import show_result
from livectx.ui.shell import show_errors
from livectx.ui.text import plain, text_block
from livectx.ui.widgets import following
from livectx.workspace import Workspace

_PAGE = 20
_WORDS = ("Time", "Context", "Caller", "Outcome", "Values or error")


def show_log(ws: Workspace, report: Report, money: units.Money) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Search the log",
            placeholder="Search for a value, error, status or call number",
            label_visibility="collapsed",
            icon=":material/search:",
            width=420,
            **following("costs_search", ""),
        ).strip()
        calls = ws.costs.calls(report.filter, search)
        count = calls.count() if search else report.totals.calls
        found = "1 call" if count == 1 else f"{count:,} calls"
        if search:
            found += " of any date, within the other filters"
        st.caption(f"{found}. Click a row to open it." if count else f"{found}.")
    if not count:
        return
    # The table's own toolbar would search and export this page only.
    table = st.container(key="no-toolbar")
    page = 1
    if count > _PAGE:
        key = f"costs_page_{hash((report.filter, search))}"
        page = st.pagination(math.ceil(count / _PAGE), key=key, persist_state="session")
    with table:
        _show_page(page, calls.page(page, _PAGE), report, money)
    call_id = st.session_state.pop("costs_call", None)
    if call_id:
        _show_call(ws, call_id, report.filter.period.zone)


def _show_page(page: int, results: list[Result], report: Report, money: units.Money) -> None:
    state = st.session_state
    key = f"costs_log_{page}_{state.setdefault('costs_opened', 0)}"

    def open_row() -> None:
        """It looks among the rows that were on screen: newer calls may have moved them since."""
        for row, _ in state[key]["selection"]["cells"]:
            state["costs_call"] = results[row].id
            state["costs_opened"] += 1

    show_text_table(
        [_row(result, report, money) for result in results],
        _WORDS,
        height="content",
        key=key,
        on_select=open_row,
        selection_mode="single-cell",
        alt="Calls",
    )


def _row(result: Result, report: Report, money: units.Money) -> dict[str, str]:
    values = jsontext.dumps(result.variables) if result.variables else ""
    detail = result.error or values
    name = report.name(result.context_id)
    return {
        "No.": f"{result.id:,}",
        "Time": _moment(result, report.filter.period.zone),
        "Context": f"{name} ({result.environment})" if result.environment else name,
        "Caller": f"{CALLERS[result.caller]}, {MODES[result.mode]}",
        "Outcome": f"{OUTCOMES[result.outcome]} {result.status or ''}".strip(),
        "Took": units.duration(result.ms / 1000),
        "Size": f"{units.size(result.raw_bytes)} → {units.size(result.bytes)}",
        "Tokens": f"{result.raw_tokens:,} → {result.tokens:,}",
        "API cost": money(result.cost),
        "Values or error": detail if len(detail) <= 120 else f"{detail[:120]}…",
    }


def _moment(result: Result, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(result.at, zone):%Y-%m-%d %H:%M:%S}"


@st.dialog("Call", width="large")
def _show_call(ws: Workspace, call_id: int, zone: tzinfo | None) -> None:
    with show_errors():
        result = ws.calls.get(call_id)
        facts = [f"No. {call_id:,}", _moment(result, zone), MODES[result.mode]]
        facts += filter(None, [CALLERS[result.caller], result.environment, result.client])
        st.markdown(f"**{plain(result.context.strip())}** &nbsp; :gray[{plain(' · '.join(facts))}]")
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
            _show_without_bodies(result)


def _show_without_bodies(result: Result) -> None:
    if result.variables:
        text_block(jsontext.dumps(result.variables), key=f"call-{result.id}-values")
    if result.text:
        text_block(result.text, key=f"call-{result.id}-answer")
    elif result.status:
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
