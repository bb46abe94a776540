"""Smallest that works and Suggest Notes: each makes a proposal, to score and to apply."""

from functools import partial

import streamlit as st

from livectx import units
from livectx.definition import inputs
from livectx.errors import LivectxError, NotFoundError
from livectx.evals import Plan, Suite
from livectx.evals.proposal import Proposal
from livectx.evals.smallest import Smallest, saving
from livectx.models.model import Progress
from livectx.ui.evals.desk import Desk, count
from livectx.ui.evals.running import estimate_text, plan_of
from livectx.ui.text import plain
from livectx.workspace import Workspace


def tuning_tab(ws: Workspace, suite: Suite, desk: Desk) -> None:
    smallest, notes = st.columns(2, border=True)
    with smallest:
        _smallest(ws, suite, desk)
    with notes:
        _notes(ws, suite, desk)


def _smallest(ws: Workspace, suite: Suite, desk: Desk) -> None:
    def search(progress: Progress) -> None:
        desk.search = None
        desk.search = ws.tuning.smallest(suite, progress)

    st.markdown("**Smallest that works**")
    st.caption(
        "Finds the fewest fields that keep every case's facts, and what identifies their records. "
        "No model is asked. A question unlike your cases may need a field that it leaves out."
    )
    start = partial(desk.start, "smallest", search)
    st.button("Find the smallest", icon=":material/compress:", on_click=start)
    desk.show_status("smallest")
    found = desk.search
    if not found:
        return
    for one in found.found:
        _picks(one)
    for name, reason in found.reasons.items():
        st.caption(f"**{plain(name)}** stays as it is. {plain(reason)}")
    if found.unmet:
        st.markdown(
            f":orange[No response holds the facts of {count(len(found.unmet), 'case')}, such as "
            f"“{plain(found.unmet[0].question)}”. Give such a case its arguments, or run it first.]"
        )
    if found.proposal:
        _decide(ws, suite, desk, found.proposal, f"{saving(found.found)} of data, ")


def _picks(found: Smallest) -> None:
    sizes = f"{found.tokens_before:,} to {units.tokens(found.tokens_after)} over its cases"
    st.markdown(f"**{plain(found.context.name)}**: {saving([found])} &nbsp; :gray[{sizes}]")
    st.code(", ".join(found.picks), language=None, wrap_lines=True)
    caution = f"This rests on only {count(found.cases, 'case')}."
    if found.context.has_function:
        caution += " These picks take the place of its function."
    st.markdown(f":orange[{caution}]")


def _notes(ws: Workspace, suite: Suite, desk: Desk) -> None:
    def suggest(progress: Progress) -> None:
        desk.notes = None
        desk.notes = ws.tuning.suggest_notes(
            suite, allow_hosted=desk.allow_hosted, progress=progress
        )

    st.markdown("**New Notes**")
    st.caption(
        "The model rewrites Notes and variables' descriptions from half of the latest run's wrong "
        "calls. The other cases score what it wrote."
    )
    start = partial(desk.start, "notes", suggest)
    st.button("Suggest Notes", icon=":material/lightbulb:", on_click=start)
    desk.show_status("notes")
    proposal = desk.notes
    if not proposal:
        return
    for context in proposal.contexts:
        keys = proposal.variant.contexts.get(context.name, {})
        if "notes" in keys:
            _rewritten(f"Notes of {context.name}", context.notes, keys["notes"])
        for item in inputs(context):
            variable = keys.get("variables", {}).get(item.name)
            if variable:
                title = f"{item.name} of {context.name}"
                _rewritten(title, item.description, variable["description"])
    shown = "; ".join(proposal.shown)
    st.caption(f"It was shown these cases, so they do not count in its score: {plain(shown)}")
    _decide(ws, suite, desk, proposal, "On the cases that it was not shown: ")


def _rewritten(title: str, old: str, new: str) -> None:
    st.markdown(f"**{plain(title)}** :violet-badge[Model-written]")
    st.code(new, language=None, wrap_lines=True)
    st.caption(f"In place of: {plain(old) or 'nothing'}")


def _decide(ws: Workspace, suite: Suite, desk: Desk, proposal: Proposal, lead: str) -> None:
    place = proposal.variant.name

    def plan() -> Plan:
        return plan_of(ws, ws.tuning.with_proposal(ws.evals.get(suite.name), proposal), desk)

    def score() -> None:
        proposal.run_id = ws.evals.start(plan()).report.id
        desk.run_id = 0

    is_scored = _proofs(ws, proposal, lead)
    with st.container(horizontal=True, vertical_alignment="center"):
        if proposal.applied:
            names = ", ".join(context.name for context in proposal.applied)
            st.markdown(f":green[:material/check:] Saved {plain(names)}.")
            st.button("Undo", **desk.action(place, "undo", partial(ws.tuning.undo, proposal)))
        elif not ws.evals.running(suite):
            scoring = desk.action(place, "score", score)
            st.button("Score it", type="secondary" if is_scored else "primary", **scoring)
            st.button("Apply", **desk.action(place, "apply", partial(ws.tuning.apply, proposal)))
            try:
                st.caption(estimate_text(ws, plan()))
            except LivectxError as error:
                st.markdown(f":orange[{plain(str(error))}]")
    desk.show_status(place)


def _proofs(ws: Workspace, proposal: Proposal, lead: str) -> bool:
    """Returns whether it has been scored."""
    try:
        report = ws.evals.report(proposal.run_id)
    except NotFoundError:
        return False
    if report.state == "running":
        st.caption("It is being scored.")
        return False
    for proof in proposal.proofs(report):
        text = f"**{plain(lead)}{proof}**  \nAsked of {plain(proof.score.model)}."
        if not proof.errors:
            text += f" {plain(str(proof.difference))}"
        is_sound = proof.score.passed and not proof.errors and not proof.difference.lost
        if is_sound:
            st.info(text)
        else:
            st.warning(text)
    return True
