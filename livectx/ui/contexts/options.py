"""The fields that stay folded away until they are wanted."""

from typing import get_args

import streamlit as st

from livectx.definition import presets
from livectx.definition.keys import free_name, suggested_name
from livectx.definition.model import Format
from livectx.drafts import Form
from livectx.drafts.paging import start_paging, stop_paging
from livectx.ui.contexts.fields import Fields
from livectx.ui.contexts.variables import input_adder
from livectx.ui.session import workspace
from livectx.ui.widgets import following

_SIGN_INS = {"": "None, or a header", "basic": "Basic", "oauth2": "OAuth2 client credentials"}
_A_SECRET = (
    "Paste it, or name a secret as `${NAME}`. "
    "A pasted value moves to the secret store when you save."
)


def option_fields(fields: Fields) -> None:
    sections = {
        "Sign-in": (_sign_in, "auth"),
        "Format and errors": (_reading, "read_as charset fail_if compact"),
        "Paging": (_paging, "pages"),
        "Cache, price and caps": (
            _spending,
            "cache_seconds price_per_call max_calls_per_day max_calls_per_month",
        ),
        "Limits and safety": (_limits, "max_tokens timeout_seconds confirm local_only not_secrets"),
    }
    chosen = st.pills(
        "More options",
        list(sections),
        label_visibility="collapsed",
        **following(fields.key("options"), None),
    )
    written = fields.draft.form.fields.keys()
    in_use = [name for name, (_, keys) in sections.items() if written & keys.split()]
    with st.container():
        if chosen:
            draw, _ = sections[chosen]
            with st.container(border=True, gap="xsmall"):
                draw(fields)
        if in_use:
            st.caption(f"In use: {'; '.join(in_use).lower()}")


def _sign_in(fields: Fields) -> None:
    fields.radio("auth.type", _SIGN_INS, "Sign-in")
    kind = fields.get("auth.type")
    with st.container(horizontal=True):
        if kind == "basic":
            fields.text("auth.user")
            fields.text("auth.password", type="password", help=_A_SECRET)
        elif kind == "oauth2":
            fields.text("auth.token_url", code=True, placeholder="https://id.example.com/token")
            fields.text("auth.scope", placeholder="Optional", width=160)
        else:
            for preset in presets.HEADERS:
                st.button(
                    f"{preset} header",
                    icon=":material/add:",
                    on_click=fields.change,
                    args=(_add_header, preset),
                )
    if kind == "oauth2":
        with st.container(horizontal=True):
            fields.text("auth.client_id")
            fields.text("auth.client_secret", type="password", help=_A_SECRET)


def _add_header(form: Form, preset: str) -> None:
    name, template = presets.HEADERS[preset]
    held = workspace().secrets.sources()  # their names belong to other APIs
    secret = free_name(suggested_name(form.get("url"), preset), held.__contains__)
    form.add_header(name, template % secret)


def _reading(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "`auto`: JSON or text. `xml` (RSS too) gives objects, `csv` rows, `html` Markdown."
        fields.choice("read_as", get_args(Format), width=130, help=about)
        about = "For an API that does not declare its own, such as `euc-kr` or `shift_jis`."
        fields.text("charset", placeholder="As the API says", help=about)
        fields.toggle("compact", help="Write a JSON result in a shorter form that loses nothing.")
    fields.text(
        "fail_if",
        code=True,
        placeholder='data.code !== "00" && data.message',
        help="For an API that reports errors inside HTTP 200. If this JavaScript expression is "
        "truthy, the call fails; a string is the reason.",
    )
    input_adder(fields)


def _paging(fields: Fields) -> None:
    def start(form: Form, kind: str) -> None:
        start_paging(form, kind, fields.draft.single_page())

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for kind in presets.PAGING:
            st.button(kind, size="small", on_click=fields.change, args=(start, kind))
        if not fields.get("pages"):
            return
        st.button(
            "No paging", size="small", type="tertiary", on_click=fields.change, args=(stop_paging,)
        )
    about = "A JavaScript expression: this page's list. The function gets all the lists, joined."
    fields.text("pages.items", code=True, help=about)
    about = "A JavaScript expression that is empty on the last page."
    fields.text("pages.next", code=True, help=about)
    with st.container(horizontal=True):
        about = "The variable that takes Next. Leave it empty if Next is a link."
        fields.text("pages.variable", code=True, help=about)
        fields.number("pages.max")


def _spending(fields: Fields) -> None:
    with st.container(horizontal=True):
        about = "Serve the same request from the cache for this long. Test Connection passes it by."
        fields.number("cache_seconds", placeholder="No cache", help=about)
        about = "What the API charges for each request, retries and pages included."
        fields.number("price_per_call", placeholder="Free", help=about)
    with st.container(horizontal=True):
        fields.number("max_calls_per_day", placeholder="No cap", help="Days are UTC.")
        fields.number("max_calls_per_month", placeholder="No cap", help="Months are UTC.")
    if fields.draft.saved:
        today, month = workspace().calls.requests_sent(fields.draft.saved)
        st.caption(f"Requests so far: {today:,} today, {month:,} this month.")


def _limits(fields: Fields) -> None:
    with st.container(horizontal=True):
        fields.number("max_tokens", help="A longer result is cut to fit. 0: no limit.")
        fields.number("timeout_seconds", help="For the whole call, retries and pages included.")
    about = "Headers, parameters and fields that look like keys but are not, and so stay as typed."
    fields.items("not_secrets", help=about)
    with st.container(horizontal=True):
        fields.toggle("confirm", help="A person approves each call that a model asks for.")
        fields.toggle("local_only", help="This data never goes to a hosted model or over MCP.")
