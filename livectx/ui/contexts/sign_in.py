"""The fields of a sign-in, for a context or a connection."""

from typing import get_args, get_type_hints

import streamlit as st

from livectx.definition import Auth, presets
from livectx.definition.keys import free_name, suggested_name
from livectx.drafts import Form
from livectx.ui.contexts.fields import FormFields
from livectx.ui.session import workspace

_TYPES = {
    "basic": "Basic",
    "oauth2": "OAuth2 client credentials",
    "login": "Login",
    "hmac": "HMAC signature",
    "aws": "AWS",
}
_A_SECRET = (
    "Paste it, or name a secret as `${NAME}`. "
    "A pasted value moves to the secret store when you save."
)
_A_PATH = "With a connection, a path such as `/login` follows the environment."


def sign_in_fields(fields: FormFields, without: str = "None, or a header") -> None:
    """`without` is what it means to choose no type."""
    fields.radio("auth.type", {"": without} | _TYPES, "Sign-in")
    draw = {"basic": _basic, "oauth2": _oauth2, "login": _login, "hmac": _hmac, "aws": _aws}
    draw.get(fields.get("auth.type"), _header_presets)(fields)


def _header_presets(fields: FormFields) -> None:
    with st.container(horizontal=True):
        for preset in presets.HEADERS:
            st.button(
                f"{preset} header",
                icon=":material/add:",
                on_click=fields.change,
                args=(_add_header, preset),
            )


def _add_header(form: Form, preset: str) -> None:
    name, template = presets.HEADERS[preset]
    held = workspace().secrets.sources()  # their names belong to other APIs
    site = form.get("connection") or form.get("url")
    secret = free_name(suggested_name(site, preset), held.__contains__)
    form.add_header(name, template % secret)


def _secret(fields: FormFields, path: str, placeholder: str | None = None) -> None:
    fields.text(path, type="password", help=_A_SECRET, placeholder=placeholder)


def _basic(fields: FormFields) -> None:
    with st.container(horizontal=True):
        fields.text("auth.user")
        _secret(fields, "auth.password")


def _oauth2(fields: FormFields) -> None:
    with st.container(horizontal=True):
        example = "https://id.example.com/token"
        fields.text("auth.token_url", code=True, placeholder=example, help=_A_PATH)
        fields.text("auth.scope", placeholder="Optional", width=160)
    with st.container(horizontal=True):
        fields.text("auth.client_id")
        _secret(fields, "auth.client_secret")
    about = "One `name: value` per line, for the token request. Auth0 wants an `audience`."
    example = "audience: https://api.example.com"
    fields.area("auth.form", code=True, placeholder=example, help=about)


def _login(fields: FormFields) -> None:
    with st.container(horizontal=True):
        example = "https://api.example.com/login"
        fields.text("auth.url", code=True, placeholder=example, help=_A_PATH)
        fields.switch("auth.method", ["GET", "POST"])
    example = '{"id": "reports", "password": "${PASSWORD}"}'
    about = "JSON or a form. A pasted password moves to the secret store when you save."
    fields.area("auth.body", code=True, placeholder=example, help=about)
    fields.area("auth.headers", code=True, placeholder="Optional. Name: value")
    with st.container(horizontal=True):
        about = "JavaScript over the login's `data` and `response`. Empty: its cookies are sent."
        fields.text("auth.token", code=True, placeholder="Such as data.token", help=about)
        about = "JavaScript that gives seconds. Empty: the token is used until it is rejected."
        fields.text("auth.expires_in", code=True, placeholder="Optional", help=about)
    about = "The headers of each call, one per line, with `{token}` in one of them."
    fields.area("auth.send", code=True, placeholder="Authorization: Bearer {token}", help=about)


def _hmac(fields: FormFields) -> None:
    hints = get_type_hints(Auth)
    with st.container(horizontal=True):
        _secret(fields, "auth.key")
        fields.choice("auth.digest", get_args(hints["digest"]), width=120)
        fields.choice("auth.encoding", get_args(hints["encoding"]), width=120)
    about = "JavaScript over `timestamp` and `request`: its `method`, `target`, `headers`, `body`."
    example = r'Such as request.method + " " + request.target + "\n" + timestamp'
    fields.area("auth.message", code=True, placeholder=example, help=about)
    fields.text("auth.timestamp", code=True, placeholder="now.getTime()", help="JavaScript.")
    about = "The headers of each call, one per line, with `{signature}` and `{timestamp}`."
    example = "Such as X-Signature: {signature}"
    fields.area("auth.send", code=True, placeholder=example, help=about)


def _aws(fields: FormFields) -> None:
    with st.container(horizontal=True):
        _secret(fields, "auth.access_key")
        _secret(fields, "auth.secret_key")
    with st.container(horizontal=True):
        fields.text("auth.region", placeholder="Such as us-east-1")
        fields.text("auth.service", placeholder="Such as execute-api")
        _secret(fields, "auth.session_token", placeholder="Optional")
