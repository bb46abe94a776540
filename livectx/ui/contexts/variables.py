"""The variables that the editor finds, and what can be said of each."""

from functools import cache
from typing import get_args
from zoneinfo import available_timezones

import streamlit as st

from livectx.definition import Input, presets
from livectx.definition.model import VariableType
from livectx.errors import DefinitionError
from livectx.ui.contexts.fields import Fields
from livectx.ui.shell import show_errors
from livectx.ui.text import plain

_TYPES = get_args(VariableType)
_PER_PAGE = 8


def variable_fields(fields: Fields) -> None:
    try:
        found = fields.draft.variables()
    except DefinitionError:
        return  # the editor shows the error under the request
    if not found:
        return
    with st.container(border=True, gap="xsmall"):
        st.markdown("**Variables**")
        page = 1
        if len(found) > _PER_PAGE:
            page = st.pagination(-(-len(found) // _PER_PAGE), key=fields.key("variable_page"))
        for number, item in enumerate(found[(page - 1) * _PER_PAGE : page * _PER_PAGE]):
            _row(fields, item, labelled=number == 0)


def _row(fields: Fields, item: Input, *, labelled: bool) -> None:
    path = f"variables.{item.name}"
    labels = "visible" if labelled else "collapsed"
    name, kind, description, default, more = st.columns(
        [3, 2.6, 5, 2.6, 2.2], vertical_alignment="bottom"
    )
    name.markdown(f"`{item.name}` :gray[:small[{_role(fields, item)}]]")
    with kind:
        fields.choice("Type", f"{path}.type", _TYPES, label_visibility=labels)
    with description:
        hint = item.hint or "What the model should put here"
        fields.text("Description", f"{path}.description", placeholder=hint, label_visibility=labels)
    with default:
        fields.text("Default", f"{path}.default", label_visibility=labels)
    details = more.popover(
        "More", key=fields.key(f"more.{item.name}"), on_change="rerun", width="stretch"
    )
    if details.open:
        with details, st.container(width=460):
            _details(fields, item, path)


def _role(fields: Fields, item: Input) -> str:
    if fields.get(f"variables.{item.name}.compute"):
        return "computed"
    if fields.get("pages.variable") == item.name:
        return "paging"
    return "input" if not item.in_template else "optional" if item.optional else "required"


def _details(fields: Fields, item: Input, path: str) -> None:
    with st.container(horizontal=True):
        fields.items("Allowed values", f"{path}.enum", placeholder="metric, imperial")
        fields.text(
            "Example", f"{path}.example", help="Shown to the model, and the first test value."
        )
    if fields.get(f"{path}.type") == "array":
        with st.container(horizontal=True):
            fields.choice("Type of each item", f"{path}.items", _TYPES)
            fields.text(
                "Separator",
                f"{path}.separator",
                help="Joins the items in a URL. Without one, the key repeats.",
            )
    fields.text(
        "Compute",
        f"{path}.compute",
        code=True,
        placeholder="Empty: the model or a person fills it",
        help="A JavaScript expression over `now`, `message` and `placeholders`. The model never sees this variable.",
    )
    zones = _zones()
    with st.container(horizontal=True):
        st.selectbox("Date format", presets.DATE_FORMATS, key=fields.key("date_format"), width=150)
        here = zones.index(st.context.timezone if st.context.timezone in zones else "UTC")
        st.selectbox("Time zone", zones, here, key=fields.key("zone"))
        st.number_input("Days ago", 0, 36_500, key=fields.key("days"), width=90)
    with st.container(horizontal=True):
        st.button("Use this date", on_click=_use_date, args=(fields, path))
        st.button(
            "Use the user's message",
            on_click=fields.write,
            args=(f"{path}.compute", presets.USER_MESSAGE),
        )
        if not item.in_template:
            st.button(
                f"Remove {plain(item.name)}", on_click=fields.draft.remove_input, args=(item.name,)
            )


def _use_date(fields: Fields, path: str) -> None:
    chosen = (st.session_state[fields.key(name)] for name in ("date_format", "zone", "days"))
    fields.write(f"{path}.compute", presets.date_expression(*chosen))


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


def input_adder(fields: Fields) -> None:
    form = st.form(fields.key("add_input"), clear_on_submit=True, border=False)
    with form.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Extra input",
            placeholder="city",
            help="A variable that stands in no template, for computed variables and the processing function.",
        )
        added = st.form_submit_button("Add input")
    if added:
        with show_errors():
            fields.draft.add_input(name.strip())
            st.rerun()
