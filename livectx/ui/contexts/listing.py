"""The searchable list of contexts."""

import math

import streamlit as st

from livectx.definition import Context
from livectx.definition.model import name_key
from livectx.drafts import Draft
from livectx.store.contexts import Broken
from livectx.ui import session
from livectx.ui.contexts import state
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import following

PER_PAGE = 12
_MOST_BROKEN = 10
_SAMPLE_SUITE = "samples"


def context_list(contexts: list[Context], broken: list[Broken], draft: Draft | None) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        st.button("New", icon=":material/add:", width="stretch", on_click=state.show_new)
        st.button(
            "Import",
            icon=":material/download:",
            width="stretch",
            on_click=state.show,
            args=(state.IMPORT,),
        )
    query = _search_box(len(contexts)) if len(contexts) > PER_PAGE else ""
    words = name_key(query).split()
    found = [context for context in contexts if _matches(context, words)]
    open_id = draft.id if draft else ""
    with st.container(gap="xxsmall"):
        unsaved = {other.id: other for other in session.drafts().unsaved()}
        _drafts_with_no_file(contexts, unsaved | ({draft.id: draft} if draft else {}), open_id)
        rows = st.container(gap="xxsmall")
    for context in _page_of(found, open_id, query):
        marks = context.mode.title() + (", unsaved" if context.id in unsaved else "")
        with rows:
            list_row(context.id, context.name, marks, open_id)
    if contexts and not found:
        st.caption("No context has that in its name, URL or notes.")
    _samples(contexts)
    for file in broken[:_MOST_BROKEN]:
        st.warning(plain(file.error), title=plain(file.path.name))
    if len(broken) > _MOST_BROKEN:
        more = len(broken) - _MOST_BROKEN
        st.caption(f"{more:,} more files cannot be used. `livectx list` names them all.")


def _search_box(count: int) -> str:
    query = st.text_input(
        "Search",
        type="search",
        live=True,
        placeholder=f"Search {count:,} contexts",
        label_visibility="collapsed",
        **following("contexts.search", ""),
    )
    return str(query)


def _matches(context: Context, words: list[str]) -> bool:
    if not words:
        return True
    text = name_key(
        f"{context.name} {context.mode} {context.connection} {context.url} {context.notes}"
    )
    return all(word in text for word in words)


def _drafts_with_no_file(contexts: list[Context], drafts: dict[str, Draft], open_id: str) -> None:
    saved_ids = {context.id for context in contexts}
    for draft in drafts.values():
        if draft.id not in saved_ids:
            list_row(draft.id, draft.get("name").strip() or "New context", "Draft", open_id)


def _page_of(found: list[Context], open_id: str, query: str) -> list[Context]:
    """The list turns to the open context whenever that moves or changes."""
    if len(found) <= PER_PAGE:
        return found
    ids = [context.id for context in found]
    position = ids.index(open_id) if open_id in ids else 0
    page = st.pagination(
        math.ceil(len(found) / PER_PAGE),
        default=position // PER_PAGE + 1,
        max_visible_pages=5,
        key=f"contexts.page.{query}.{open_id}.{position}",
    )
    return found[(page - 1) * PER_PAGE : page * PER_PAGE]


def list_row(draft_id: str, name: str, marks: str, open_id: str) -> None:
    st.button(
        f"{plain(name)} &nbsp;:small[{marks}]" if marks else plain(name),
        key=f"row.{draft_id}",
        type="primary" if draft_id == open_id else "secondary",
        width="stretch",
        wrap=True,
        on_click=state.show,
        args=(draft_id,),
    )


def _samples(contexts: list[Context]) -> None:
    samples = list(filter(session.workspace().is_sample, contexts))
    if samples and st.button("Remove the samples", type="tertiary", size="small"):
        _confirm_removal(samples)


@st.dialog("Remove the samples?")
def _confirm_removal(samples: list[Context]) -> None:
    ws = session.workspace()
    names = [sample.name for sample in samples]
    all_suites, _ = ws.evals.scan()
    suites = [suite for suite in all_suites if suite.id == _SAMPLE_SUITE]
    suites = [suite for suite in suites if set(suite.contexts) <= set(names)]
    deleted = ", ".join(names + [f"the eval suite {suite.name}" for suite in suites])
    st.markdown(f"This deletes {plain(deleted)}, with any changes that you made to them.")
    if st.button("Remove them", type="primary"):
        with show_errors():
            for suite in suites:
                ws.evals.delete(suite)
            for sample in samples:
                ws.delete(sample)
                session.drafts().forget(sample.id)
            state.announce("Removed the samples.")
            st.rerun()
