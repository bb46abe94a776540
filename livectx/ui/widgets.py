"""Inputs that show what is stored, and hand over what is shown.

Left to itself, Streamlit loses values in four ways:

- An input without a key is identified by its arguments. Once its `value` changes it is another
  input, and what is typed into the old one is dropped.
- An input with a key ignores later changes to `value`.
- `st.number_input` keeps its last value when it is emptied or out of range, and drops commas.
- A select box with `accept_new_options` forgets a name that is not ended with Enter.

So an input has a fixed key and no `value`, and takes its options from `following` or `bound`.
Numbers go in a `number_box`, and free names in a text input.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from livectx.drafts.numbers import number_text, parse_number
from livectx.errors import UsageError


def following(key: str, value: object) -> dict[str, Any]:
    """Options for an input that is read later, as by a Save button.

    It shows `value` at first and whenever `value` changes, and otherwise keeps what was typed.
    """
    state = st.session_state
    last_drawn = state.setdefault("widgets.following", {})
    if key in state and key in last_drawn:
        old_value, old_text = last_drawn[key]
        # A save changes `value` after the input is drawn, so the next edit arrives with that news.
        just_edited = state[key] != old_text
        if value != old_value and not just_edited:
            state[key] = value
    else:
        state[key] = value
    last_drawn[key] = (value, state[key])
    return _kept(key)


def bound(key: str, value: object, store: Callable[[Any], object]) -> dict[str, Any]:
    """Options for an input that always shows `value`, and passes each change to `store`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return _kept(key) | {"on_change": lambda: store(current(key))}


def current(key: str) -> Any:
    """An input's value, for a callback.

    `st.session_state[key]` ends the run if a newer one waits, and the change would be lost.
    """
    return st.session_state.to_dict()[key]


def _kept(key: str) -> dict[str, Any]:
    # A run can be cut short before the browser hears of a new value. Only an input that persists
    # is then sent it again.
    return {"key": key, "persist_state": "session"}


@dataclass(frozen=True)
class NumberBox:
    label: str
    key: str
    whole: bool
    least: float

    def read(self) -> Any:
        """The number in the box now, or None if it is empty. Raises UsageError."""
        return parse_number(current(self.key), self.label, whole=self.whole, least=self.least)


def number_box(
    label: str,
    key: str,
    value: float | None,
    *,
    whole: bool = False,
    least: float = 0,
    **options: Any,
) -> NumberBox:
    """An input that is `following` a number. Say in its `placeholder` what an empty one means."""
    options |= following(key, number_text(value))
    box = NumberBox(label, key, whole, least)
    try:
        box.read()
    except UsageError:
        options["icon"] = ":material/error:"
    st.text_input(label, autocomplete="off", **options)
    return box
