"""Setting a run up, what it will take, and its progress."""

from functools import partial

import streamlit as st
from msgspec.structs import replace

from livectx import units
from livectx.definition import Context
from livectx.definition.model import name_key
from livectx.drafts.numbers import parse_number
from livectx.errors import LivectxError, UsageError
from livectx.evals import Plan, Run, Suite, Variant
from livectx.evals.spreadsheet_draft import CaseTable
from livectx.evals.usual import draft_variant, usual_variants
from livectx.models import ModelChoice
from livectx.ui import session
from livectx.ui.chat.model_settings import model_form
from livectx.ui.evals.cases import download_note, table_of
from livectx.ui.evals.desk import Desk, count
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import bound
from livectx.workspace import Workspace


def run_panel(ws: Workspace, suite: Suite, desk: Desk, table: CaseTable) -> None:
    run = ws.evals.running(suite)
    with st.container(border=True):
        if run:
            _progress(ws, run)
            return
        with show_errors():
            _setup(ws, suite, desk, table)
        desk.show_status("run")


def plan_of(ws: Workspace, suite: Suite, desk: Desk) -> Plan:
    """With the options that are set. Raises UsageError."""
    return ws.evals.plan(
        suite,
        models=[ws.models.current, *desk.more_models],
        repeat=int(parse_number(desk.repeat, "Repeats", whole=True, least=1) or 1),
        live=desk.live,
        max_cost=parse_number(desk.max_cost, "Cost limit"),
        allow_hosted=desk.allow_hosted,
    )


def estimate_text(ws: Workspace, plan: Plan) -> str:
    estimate = ws.evals.estimate(plan)
    tokens = units.tokens(estimate.input_tokens + estimate.output_tokens)
    models = " and ".join(model.label for model in plan.models)
    price = "at an unknown price"
    if estimate.cost is not None:
        price = f"for about {ws.costs.money(estimate.cost)}" if estimate.cost else "at no cost"
    text = f"About {count(estimate.requests, 'request')} to {models}: {tokens}, {price}."
    if plan.max_cost is not None:
        text += f" It stops at {units.Money()(plan.max_cost)}."
    return plain(text)


def _setup(ws: Workspace, suite: Suite, desk: Desk, table: CaseTable) -> None:
    def start() -> None:
        edits = table_of(ws, suite)
        latest = edits.save() if edits.changed else ws.evals.get(suite.name)
        if not latest.cases:
            raise UsageError("Add a case first, under Cases.")
        ws.evals.start(plan_of(ws, _with_chosen(ws, latest, desk), desk))
        desk.run_id = 0
        desk.tab = "Results"

    _variants(ws, suite, desk)
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Save and run" if table.changed else "Run"
        running = desk.action("run", "start", start)
        st.button(label, type="primary", icon=":material/play_arrow:", **running)
        _options(ws, desk)
        try:
            edited = table.edited_suite() if table.changed else suite
            if edited.cases:
                st.caption(estimate_text(ws, plan_of(ws, _with_chosen(ws, edited, desk), desk)))
        except LivectxError as error:
            st.markdown(f":orange[{plain(str(error))}]")
    _consent(ws, desk)
    download_note(ws)


def _offered(ws: Workspace, suite: Suite) -> tuple[list[Variant], str]:
    """The file's variants, the usual ones and the drafts; and why a draft is not among them."""
    contexts = ws.tuning.contexts(suite)
    variants = usual_variants(contexts)
    problem = ""
    try:
        variants += filter(None, [draft_variant(_drafts_of(contexts))])
    except LivectxError as error:
        problem = f"The unsaved draft cannot run: {error}"
    taken = {name_key(variant.name) for variant in suite.variants}
    return suite.variants + [one for one in variants if name_key(one.name) not in taken], problem


def _drafts_of(contexts: list[Context]) -> list[tuple[Context, Context]]:
    saved = {context.id: context for context in contexts}
    drafts = session.drafts()
    opened = [draft for draft in drafts.unsaved() if draft.id in saved]
    for draft in opened:
        draft.refresh()
    return [(saved[draft.id], draft.context()) for draft in opened]


def _chosen_names(suite: Suite, desk: Desk) -> list[str]:
    return [one.name for one in suite.variants] if desk.variants is None else desk.variants


def _with_chosen(ws: Workspace, suite: Suite, desk: Desk) -> Suite:
    names = _chosen_names(suite, desk)
    return replace(suite, variants=[one for one in _offered(ws, suite)[0] if one.name in names])


def _variants(ws: Workspace, suite: Suite, desk: Desk) -> None:
    offered, problem = _offered(ws, suite)
    names = [variant.name for variant in offered]
    chosen = [name for name in _chosen_names(suite, desk) if name in names]
    choose = partial(setattr, desk, "variants")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.pills(
            "Variants",
            names,
            selection_mode="multi",
            help="They run beside the saved definitions, which are the variant current.",
            format_func=plain,
            **bound(desk.key("variants"), chosen, choose),
        )
        if len(chosen) < len(names):
            st.button("Add the usual variants", size="small", on_click=choose, args=(names,))
    with st.container():
        if problem:
            st.markdown(f":orange[{plain(problem)}]")


def _options(ws: Workspace, desk: Desk) -> None:
    with st.popover("Options", icon=":material/tune:"):
        st.text_input(
            "Repeats",
            placeholder="1",
            help="Ask each case several times, to see how steady it is.",
            **desk.bind("repeat"),
        )
        st.text_input("Cost limit (USD)", placeholder="None", **desk.bind("max_cost"))
        st.checkbox(
            "Fetch the responses anew",
            help="Otherwise each is recorded on first use, and reused.",
            **desk.bind("live"),
        )
    if st.button("Add a model", type="tertiary", icon=":material/add:"):
        _add_model(ws, desk)
    for number, choice in enumerate(desk.more_models):
        others = [other for other in desk.more_models if other != choice]
        st.button(
            plain(ws.models.unchecked(choice).label),
            icon=":material/close:",
            help="Leave this model out",
            key=desk.key(f"model.{number}"),
            on_click=setattr,
            args=(desk, "more_models", others),
        )


def _consent(ws: Workspace, desk: Desk) -> None:
    """A server that passes data on may be found out only by a run, which then needs this too."""
    models = [ws.models.unchecked(choice) for choice in (ws.models.current, *desk.more_models)]
    if any(model.has_server for model in models):
        st.checkbox(
            "Allow private data to go to a hosted model",
            help="As --allow-hosted does, for runs and suggestions. Local-only data never goes.",
            **desk.bind("allow_hosted"),
        )


@st.dialog("Another model to ask", width="medium")
def _add_model(ws: Workspace, desk: Desk) -> None:
    def keep(choice: ModelChoice, key: str) -> None:
        ws.models.keep_key(choice, key)
        if choice not in (ws.models.current, *desk.more_models):
            desk.more_models.append(choice)

    model_form(ws, ws.models.current, "evals.model", "Add this model", keep)


@st.fragment(run_every=0.5)
def _progress(ws: Workspace, run: Run) -> None:
    """Only watches: the run goes on whatever happens to this page."""
    if run.done:
        st.rerun()
    report = run.report
    done, total = run.progress
    passed = sum(outcome.passed for outcome in report.outcomes)
    text = f"{done:,} of {total:,} asked, {passed:,} right, {ws.costs.money(report.spent)} spent"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(done / total, plain(text))
        st.button("Stop", icon=":material/stop:", on_click=run.stop)
    activity = run.activity
    if activity and activity.fraction is not None:
        st.progress(activity.fraction, plain(activity.text))
    else:
        st.caption("The run goes on if you leave this page.")
