"""The contexts' toggles, and the list of conversations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from livectx.chat import Conversation, Setup
from livectx.definition import Context, Input, inputs
from livectx.definition.model import name_key
from livectx.definition.values import as_text
from livectx.ui import session
from livectx.ui.chat.state import View
from livectx.ui.text import plain
from livectx.ui.widgets import bound

_CONTEXTS_SHOWN = 8
_CHATS_SHOWN = 10
_BADGES = {"push": ":blue-badge[Push]", "pull": ":violet-badge[Pull]"}
_MODES = (
    "**Push** is fetched for every message. "
    "**Pull** is a tool that the model calls when it needs to."
)


def new_chat(view: View) -> None:
    _ = view.language.gettext
    icon = ":material/edit_square:"
    st.button(_("New chat"), icon=icon, width="stretch", on_click=view.start_over)


def toggles(view: View, contexts: list[Context]) -> None:
    st.subheader("Contexts", anchor=False, help=_MODES)
    if not contexts:
        st.caption("There are no contexts yet.")
        if not view.visitor:
            st.page_link(session.CONTEXTS, label="Add one", icon=":material/add:")
        return
    own = [context for context in contexts if not view.ws.is_sample(context)]
    samples = [context for context in contexts if view.ws.is_sample(context)]
    _list(view, own or samples)
    if own and samples:
        in_use = any(sample.id in view.chat.setup.contexts for sample in samples)
        with st.expander("Samples", expanded=in_use):
            _list(view, samples)


def _list(view: View, contexts: list[Context]) -> None:
    found = contexts
    if len(contexts) > _CONTEXTS_SHOWN:
        words = name_key(_search("Find a context", "chat_find_context"))
        found = [context for context in contexts if words in name_key(context.name)]
    ids = {context.id for context in found[:_CONTEXTS_SHOWN]}.union(view.chat.setup.contexts)
    shown = [context for context in contexts if context.id in ids]
    costs = view.ws.chat.usual_costs(shown)
    for context in shown:
        _toggle(view, context, costs[context.id])
    hidden = [context for context in found if context.id not in ids]
    if hidden:
        st.caption(f"{len(hidden):,} more. Type a name to find them.")
    elif not found:
        st.caption("No context has that in its name.")


def conversations(view: View) -> None:
    _ = view.language.gettext
    limit = st.session_state.get("chats_listed", _CHATS_SHOWN)
    recent = view.ws.chat.recent(view.visitor, limit + 1)
    if not recent:
        return
    st.subheader(_("Conversations"), anchor=False)
    if len(recent) > _CHATS_SHOWN or limit > _CHATS_SHOWN:
        words = _search(_("Find a conversation"), "chat_find_chat")
        recent = view.ws.chat.recent(view.visitor, limit + 1, words)
    with st.container(gap=None, key="chat-list"):
        for chat in recent[:limit]:
            _conversation(view, chat)
        if len(recent) > limit:
            more = partial(st.session_state.update, chats_listed=limit + 2 * _CHATS_SHOWN)
            st.button(_("Older"), type="tertiary", icon=":material/expand_more:", on_click=more)


def _conversation(view: View, chat: Conversation) -> None:
    label = plain(chat.title)
    if chat.id == view.chat.id and not view.demo:
        label = f":primary[**{label}**]"
    open_it = partial(view.open, chat)
    st.button(label, key=f"open_{chat.id}", type="tertiary", wrap=False, on_click=open_it)


def _search(label: str, key: str) -> str:
    return st.text_input(
        label, key=key, placeholder=label, label_visibility="collapsed", icon=":material/search:"
    )


def _toggle(view: View, context: Context, cost: str) -> None:
    setup = view.chat.setup
    is_on = context.id in setup.contexts
    marks = [_BADGES[context.mode]]
    if context.local_only:
        marks.append(":gray-badge[Local only]")
    if context.confirm:
        marks.append(":orange-badge[Asks first]")
    if is_on and view.ws.calls.pins(context):
        marks.append(":orange-badge[Pinned]")
    options = view.bind(f"on_{context.id}", is_on, lambda setup, on: setup.switch(context.id, on))
    with st.container(gap=None):
        st.toggle(plain(context.name), **options)
        st.markdown(f":small[{' '.join(marks)} :gray[{cost}]]")
    if is_on and (context.mode == "push" or setup.compare == "modes"):
        for item in inputs(context):
            _value(view, context, item)


def _value(view: View, context: Context, item: Input) -> None:
    def keep(setup: Setup, value: object) -> None:
        setup.values.setdefault(context.id, {})[item.name] = value

    key = f"value_{context.id}.{item.name}.{view.chat.id}"
    value = view.chat.setup.values.get(context.id, {}).get(item.name)
    label = f"{item.name}, for the Push column" if context.mode == "pull" else item.name
    value_box(item, label, key, value, partial(view.change, keep))


def value_box(
    item: Input, label: str, key: str, value: object, store: Callable[[object], object]
) -> None:
    """An input for a Push variable, which shows `value` and passes each change to `store`."""
    typed = "" if value is None else as_text(value)
    options: dict[str, Any] = {"placeholder": _hint(item), "help": plain(item.description) or None}
    choices = [as_text(choice) for choice in item.spec.enum]
    if item.spec.type == "boolean":
        choices = ["true", "false"]
    if choices and item.spec.type != "array":
        options |= bound(f"{key}:choice", typed if typed in choices else None, store)
        st.selectbox(plain(label), choices, index=None, **options)
    else:
        st.text_input(plain(label), **options, **bound(key, typed, store))


def _hint(item: Input) -> str:
    if item.required:
        return "required"
    return "optional" if item.spec.default is None else as_text(item.spec.default)
