"""The fields that stay folded away until they are wanted."""

from typing import get_args

import streamlit as st

from livectx.definition import presets
from livectx.definition.keys import free_name, suggested_name
from livectx.definition.model import Format
from livectx.ui.contexts.fields import Fields
from livectx.ui.contexts.variables import input_adder
from livectx.ui.session import workspace
from livectx.ui.shell import show_errors

_SIGN_INS = {"none": "None, or a header", "basic": "Basic", "oauth2": "OAuth2 client credentials"}
_A_SECRET = "Paste it, or name a secret as `${NAME}`. A pasted value moves to the secret store when you save."


def option_fields(fields: Fields) -> None:
    sections = {
        "Sign-in": (_sign_in, ("auth",)),
        "Format and errors": (_reading, ("read_as", "fail_if", "compact")),
        "Paging": (_paging, ("pages",)),
        "Cache, price and caps": (
            _spending,
            ("cache_seconds", "price_per_call", "max_calls_per_day", "max_calls_per_month"),
        ),
        "Limits and safety": (
            _limits,
            ("max_tokens", "timeout_seconds", "confirm", "local_only", "not_secrets"),
        ),
    }
    in_use = [name for name, (_, keys) in sections.items() if any(map(fields.draft.has, keys))]
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.pills(
            "More options", list(sections), key=fields.key("options"), label_visibility="collapsed"
        )
        st.caption(f"In use: {', '.join(in_use).lower()}" if in_use else "")
    if chosen:
        with st.container(border=True):
            sections[chosen][0](fields)


def _sign_in(fields: Fields) -> None:
    kind = fields.get("auth.type") or "none"
    key = fields.key(f"sign_in.{fields.editing.version}")

    def change() -> None:
        fields.write(
            "auth", None if st.session_state[key] == "none" else {"type": st.session_state[key]}
        )

    st.radio(
        "Sign-in",
        _SIGN_INS,
        list(_SIGN_INS).index(kind),
        _SIGN_INS.get,
        key,
        on_change=change,
        horizontal=True,
    )
    with st.container(horizontal=True):
        if kind == "none":
            for preset in presets.HEADERS:
                st.button(
                    f"{preset} header",
                    icon=":material/add:",
                    on_click=_add_header,
                    args=(fields, preset),
                )
        elif kind == "basic":
            fields.text("User", "auth.user")
            fields.text("Password", "auth.password", type="password", help=_A_SECRET)
        else:
            fields.text(
                "Token URL",
                "auth.token_url",
                code=True,
                placeholder="https://id.example.com/oauth/token",
            )
            fields.text("Scope", "auth.scope", placeholder="Optional")
    if kind == "oauth2":
        with st.container(horizontal=True):
            fields.text("Client ID", "auth.client_id")
            fields.text("Client secret", "auth.client_secret", type="password", help=_A_SECRET)


def _add_header(fields: Fields, preset: str) -> None:
    name, template = presets.HEADERS[preset]
    # Never the name of a secret that is held already: it belongs to another API.
    secret = free_name(
        suggested_name(fields.get("url"), preset), workspace().secrets.sources().__contains__
    )
    with show_errors():
        fields.draft.add_header(name, template % secret)
        fields.refresh()


def _reading(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "`auto`: JSON or text. `xml` (RSS and Atom too) gives objects, `csv` rows, `html` Markdown."
        fields.choice("Read as", "read_as", get_args(Format), width=130, help=about)
        fields.text(
            "Fail if",
            "fail_if",
            code=True,
            placeholder='data.code !== "00" && data.message',
            help="For an API that reports errors inside HTTP 200. If this JavaScript expression is truthy, the call "
            "fails; a string is the reason.",
        )
        fields.toggle(
            "Compact", "compact", help="Write a JSON result in a shorter form that loses nothing."
        )
    input_adder(fields)


def _paging(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Page by:", width="content")
        for kind in presets.PAGING:
            st.button(kind, size="small", on_click=_start_paging, args=(fields, kind))
        if fields.get("pages"):
            st.button(
                "No paging",
                size="small",
                type="tertiary",
                on_click=fields.write,
                args=("pages", None),
            )
    if not fields.get("pages"):
        return
    with st.container(horizontal=True):
        about = "A JavaScript expression: this page's list. The processing function gets all the lists, joined."
        fields.text("Items", "pages.items", code=True, help=about)
        fields.text(
            "Next",
            "pages.next",
            code=True,
            help="A JavaScript expression that is empty on the last page.",
        )
    with st.container(horizontal=True):
        about = "The variable that takes Next. Leave it empty if Next is a link."
        fields.text("Paging variable", "pages.variable", code=True, help=about)
        fields.number("Most pages", "pages.max", least=1, default=5)


def _start_paging(fields: Fields, kind: str) -> None:
    table = presets.paging(kind, fields.get("pages.items") or "data.items")
    with show_errors():
        if (name := table.get("variable")) and name not in [
            item.name for item in fields.draft.variables()
        ]:
            fields.write("url", presets.with_parameter(fields.get("url"), name))
        fields.write("pages", table)


def _spending(fields: Fields) -> None:
    with st.container(horizontal=True):
        about = "Serve the same request from the cache for this long. 0: never. Test Connection passes it by."
        fields.number("Cache (seconds)", "cache_seconds", step=30.0, format="%g", help=about)
        about = "What the API charges for each request, retries and pages included."
        fields.number("Price per call (USD)", "price_per_call", step=0.001, format="%g", help=about)
        fields.number("Most calls a day", "max_calls_per_day", help="0: no cap. Days are UTC.")
        fields.number(
            "Most calls a month", "max_calls_per_month", help="0: no cap. Months are UTC."
        )
    if (base := fields.draft.base) and base.id:
        today, month = workspace().requests_sent(base)
        st.caption(f"Requests so far: {today:,} today, {month:,} this month.")


def _limits(fields: Fields) -> None:
    with st.container(horizontal=True):
        fields.number(
            "Most tokens",
            "max_tokens",
            step=1000,
            help="A longer result is cut to fit. 0: no limit.",
        )
        about = "For the whole call, retries and pages included."
        fields.number(
            "Timeout (seconds)", "timeout_seconds", least=0.1, step=5.0, format="%g", help=about
        )
        about = "Headers, parameters and fields that look like keys but are not, and so stay in the definition."
        fields.items("Not secrets", "not_secrets", help=about)
    with st.container(horizontal=True):
        fields.toggle(
            "Ask before each call",
            "confirm",
            help="A person approves each call that a model asks for.",
        )
        fields.toggle(
            "Local models only",
            "local_only",
            help="This data never goes to a hosted model or over MCP.",
        )
