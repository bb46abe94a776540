"""Answers that open to their stage, their reason and what the model saw."""

from collections import Counter
from functools import partial

import streamlit as st

from livectx.chat import markup
from livectx.evals import MENDS, Outcome, Report
from livectx.ui import session
from livectx.ui.evals.desk import count
from livectx.ui.text import plain, text_block
from livectx.workspace import Workspace

_AT_A_TIME = 10


def column_name(report: Report, variant: str, model: str) -> str:
    return f"{variant} · {model}" if len(report.models) > 1 else variant


def outcome_list(ws: Workspace, report: Report, case: int | None) -> None:
    """Every answer to one case, or else the failures."""
    if case is None:
        outcomes = [outcome for outcome in report.outcomes if not outcome.passed]
        stages = Counter(outcome.stage for outcome in outcomes)
        tally = ", ".join(f"{stages[stage]:,} at {stage}" for stage in MENDS if stages[stage])
        if outcomes:
            st.markdown(f"**{count(len(outcomes), 'failure')}** &nbsp; :gray[{tally}]")
    else:
        outcomes = [outcome for outcome in report.outcomes if outcome.case == case]
        st.markdown(f"**{plain(report.cases[case].question)}**")
    key = f"evals.listed.{report.id}"
    listed = st.session_state.get(key, _AT_A_TIME)
    st.html(f"<style>{markup.STYLE}</style>")
    with st.container(gap="xsmall"):
        for outcome in outcomes[:listed]:
            row = st.expander(
                _title(report, outcome), key=f"{key}.{outcome.number}", on_change="rerun"
            )
            if row.open:
                with row:
                    _details(ws, report, outcome)
    if len(outcomes) > listed:
        more = partial(st.session_state.update, {key: listed + 3 * _AT_A_TIME})
        st.button(f"Show more ({len(outcomes) - listed:,})", type="tertiary", on_click=more)


def _title(report: Report, outcome: Outcome) -> str:
    badge = ":green-badge[passed]"
    if outcome.stage:
        colour = "orange" if outcome.stage == "error" else "red"
        badge = f":{colour}-badge[{outcome.stage}]"
    place = column_name(report, outcome.variant, outcome.model)
    if report.repeat > 1:
        place += f", repeat {outcome.repeat}"
    question = " ".join(outcome.question.split())[:120]
    return f"{badge} {plain(question)} &nbsp; :gray[{plain(place)}]"


def _details(ws: Workspace, report: Report, outcome: Outcome) -> None:
    mend = f"  \n:gray[{MENDS[outcome.stage]}]" if outcome.stage else ""
    st.markdown(plain(outcome.reason) + mend)
    if outcome.stage not in (None, "error", "answer"):
        _links(ws, report, outcome)
    if outcome.answer:
        st.caption("The answer")
        text_block(outcome.answer, key=f"answer-{outcome.number}", height=200)
    parts = ws.evals.seen(report, outcome)
    if parts:
        st.caption("What the model saw")
        st.html(markup.request(parts))
    elif outcome.usage.requests:
        st.caption("What the model saw is kept only for the latest runs, and if bodies are stored.")


def _links(ws: Workspace, report: Report, outcome: Outcome) -> None:
    """To where the contexts of a failure are mended."""
    names = [call.context for call in outcome.calls]
    names += [call.context for call in report.cases[outcome.case].calls or []]
    page = session.PLAYGROUND if outcome.stage == "processing" else session.CONTEXTS
    with st.container(horizontal=True):
        for context in ws.contexts():
            if context.name in names:
                st.page_link(
                    page,
                    label=f"Open {plain(context.name)}",
                    icon=":material/edit:",
                    query_params={"context": context.id},
                )
