"""Save, Discard and Undo, and what stands in their way. It stays in view."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from livectx.definition import Context, secret_names
from livectx.drafts import Draft
from livectx.ui.contexts import state
from livectx.ui.text import plain
from livectx.workspace import Workspace


def footer(
    ws: Workspace, draft: Draft, context: Context | None, problem: str, save_label: str = "Save"
) -> None:
    """The buttons use callbacks, which have run even if the user leaves the page at once."""
    with st.container(gap="xsmall"):
        error = state.refusal() or problem
        if error:
            st.error(plain(error), icon=":material/error:")
        _conflict(draft)
        _moved_keys(ws, draft)
    with st.container(horizontal=True, vertical_alignment="center"):
        save = _action(draft, "save", partial(_save, draft))
        st.button(save_label, type="primary", icon=":material/check:", **save)
        if draft.can_undo:
            undo = _action(draft, "undo", draft.undo)
            st.button("Undo", type="tertiary", icon=":material/undo:", **undo)
        if draft.changed:
            st.button("Discard changes", type="tertiary", **_action(draft, "drop", draft.discard))
        news = state.announcement()
        if news:
            st.markdown(f":green[:material/check:] {news}")
        elif context and context.pasted.keys() & secret_names(context) and draft.changed:
            st.caption("This holds a key. Saving moves it to the secret store.")


def _action(draft: Draft, name: str, action: Callable[[], object]) -> dict[str, Any]:
    return {"key": f"action.{draft.id}.{name}", "on_click": state.attempt, "args": (action,)}


def _save(draft: Draft, overwrite: bool = False) -> None:
    was_new = draft.is_new
    saved = draft.save(overwrite=overwrite)
    if was_new:
        state.show(saved.id)
    state.announce(f"Saved {plain(saved.name)}.")


def _conflict(draft: Draft) -> None:
    if not (draft.is_gone or draft.conflicts):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if draft.is_gone:
            st.warning(
                "This context was deleted elsewhere, or its file is broken. Your edits are kept."
            )
        else:
            st.warning(f"Also changed elsewhere: {plain(', '.join(draft.conflicts))}.")
            st.button("Take theirs", **_action(draft, "theirs", draft.take_theirs))
        st.button("Save mine anyway", **_action(draft, "mine", partial(_save, draft, True)))


def _moved_keys(ws: Workspace, draft: Draft) -> None:
    def restore(name: str) -> None:
        if draft.saved:
            ws.not_a_secret(draft.saved, name)
            draft.moved_keys.remove(name)

    if draft.changed or not draft.saved:
        return
    still_used = secret_names(draft.saved)  # a key may have gone on to a connection
    for name in [name for name in draft.moved_keys if name in still_used]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(f"A key moved to the secret store as `${{{name}}}`.", icon=":material/key:")
            undo = _action(draft, f"restore.{name}", partial(restore, name))
            st.button("Undo: it is not a key", **undo)
