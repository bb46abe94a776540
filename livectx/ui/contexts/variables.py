"""The variables that the editor finds, and what can be said of each."""

import math
from functools import cache
from typing import get_args
from zoneinfo import available_timezones

import streamlit as st

from livectx.definition import Input, presets
from livectx.definition.model import VariableType
from livectx.drafts import Form
from livectx.errors import DefinitionError
from livectx.ui.contexts.fields import Fields
from livectx.ui.text import plain
from livectx.ui.widgets import NumberBox, current, following, number_box

_TYPES = get_args(VariableType)
_ESCAPES = {"": "Automatic", "backslash": "With a backslash", "double": "Doubled", "none": "As is"}
_PER_PAGE = 8


def variable_fields(fields: Fields) -> None:
    try:
        found = fields.draft.form.variables()
    except DefinitionError:
        return  # the editor shows the error
    if not found:
        return
    with st.container(border=True, gap="xsmall"):
        page = 1
        if len(found) > _PER_PAGE:
            page = st.pagination(math.ceil(len(found) / _PER_PAGE), key=fields.key("variable_page"))
        for item in found[(page - 1) * _PER_PAGE : page * _PER_PAGE]:
            _row(fields, item)


def _row(fields: Fields, item: Input) -> None:
    path = f"variables.{item.name}"
    with st.container(gap="xxsmall"):
        st.markdown(f"Variable `{item.name}` :gray[:small[{_role(fields, item)}]]")
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            fields.choice(f"{path}.type", _TYPES, label_visibility="collapsed", width=115)
            hint = item.hint or "Description, for the model"
            fields.text(f"{path}.description", placeholder=hint, label_visibility="collapsed")
            fields.text(
                f"{path}.default", placeholder="Default", label_visibility="collapsed", width=110
            )
            details = st.popover("More", key=fields.key(f"more.{item.name}"), on_change="rerun")
    if details.open:
        with details, st.container(width=460, gap="xsmall"):
            _values(fields, path)
            _compute(fields, item, path)


def _role(fields: Fields, item: Input) -> str:
    if fields.get(f"variables.{item.name}.compute"):
        return "computed"
    if fields.get("pages.variable") == item.name:
        return "paging"
    has_default = fields.get(f"variables.{item.name}.default") is not None
    if has_default or (item.optional and item.in_template):
        return "optional"
    return "required"


def _values(fields: Fields, path: str) -> None:
    with st.container(horizontal=True):
        fields.items(f"{path}.enum", placeholder="metric, imperial")
        fields.text(f"{path}.example", help="Shown to the model, and the first test value.")
    with st.container(horizontal=True):
        about = "A regular expression that the value must match. The model sees it."
        fields.text(f"{path}.pattern", code=True, placeholder="^[A-Z]{3}$", help=about)
        about = "How a quote in the value is written, where the variable stands between quotes."
        fields.choice(f"{path}.escape", _ESCAPES, help=about)
    if fields.get(f"{path}.type") == "array":
        with st.container(horizontal=True):
            types = {"": "Any"} | {name: name for name in _TYPES}
            fields.choice(f"{path}.items", types, "Type of each item")
            about = "Joins the items in a URL. Without one, the key repeats."
            fields.text(f"{path}.separator", help=about)


def _compute(fields: Fields, item: Input, path: str) -> None:
    fields.text(
        f"{path}.compute",
        code=True,
        placeholder="Empty: the model or a person fills it",
        help="A JavaScript expression over `now`, `message` and `placeholders`. "
        "The model never sees this variable.",
    )
    zones = _zones()
    here = st.context.timezone if st.context.timezone in zones else "UTC"
    with st.container(horizontal=True):
        options = following("editor.date_format", presets.DATE_FORMATS[0])
        st.selectbox("Date format", presets.DATE_FORMATS, width=150, **options)
        st.selectbox("Time zone", zones, **following("editor.zone", here))
        days = number_box("Days ago", "editor.days", None, whole=True, placeholder="0", width=90)
    with st.container(horizontal=True):
        st.button("Use this date", on_click=fields.change, args=(_use_date, path, days))
        st.button(
            "Use the user's message",
            on_click=fields.set,
            args=(f"{path}.compute", presets.USER_MESSAGE),
        )
        if not item.in_template:
            st.button(f"Remove {plain(item.name)}", on_click=fields.set, args=(path, None))


def _use_date(form: Form, path: str, days: NumberBox) -> None:
    date_format, zone = current("editor.date_format"), current("editor.zone")
    form.set(f"{path}.compute", presets.date_expression(date_format, zone, days.read() or 0))


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


def input_adder(fields: Fields) -> None:
    key = fields.key("extra_input")

    def add(form: Form) -> None:
        form.add_input(current(key).strip())
        st.session_state[key] = ""

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Extra input",
            placeholder="city",
            help="A variable that stands in no template, "
            "for computed variables and the processing function.",
            **following(key, ""),
        )
        st.button("Add input", on_click=fields.change, args=(add,))
