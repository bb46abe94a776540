"""Who may reach the dashboard."""

import hmac
import os
import secrets
import threading
import time
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from livectx.language import Language
from livectx.network import is_loopback_only
from livectx.ui.shell import run_script

PASSWORD = "LIVECTX_PASSWORD"

# Whatever text reaches a page, the browser fetches nothing from elsewhere, and no other site can
# frame it.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
)
_SIGN_IN_SECONDS = 12 * 3_600
_guessing = threading.Lock()
_sign_ins: dict[str, float] = {}
"""When each browser's token expires. They are kept in memory, so a restart ends them all."""


class Guard:
    """Refuses what another site could make a browser send: a foreign Host or a foreign Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_welcome(scope):
            await self._app(scope, receive, with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            refusal = (
                "Open livectx at localhost. "
                f"To serve it under another name or address, set {PASSWORD}."
            )
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


def _is_welcome(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    try:
        name = urlsplit(f"//{host}").hostname or ""
        same_origin = urlsplit(headers.get("origin", f"//{host}")).netloc.lower() == host
    except ValueError:
        return False
    client, _ = scope.get("client") or ("127.0.0.1", 0)
    from_here = is_loopback_only(name) and is_loopback_only(client)
    return same_origin and (from_here or bool(os.environ.get(PASSWORD)))


def require_password(language: Language) -> None:
    """Stops the page until the visitor has given the password, if there is or must be one."""
    password = os.environ.get(PASSWORD)
    if not password and not is_loopback_only(st.get_option("server.address") or "0.0.0.0"):
        st.error(f"Other machines can reach this address. Set {PASSWORD} and start livectx again.")
        st.stop()
    if not password:
        return
    # A host's cookies go to all of its ports.
    cookie = f"livectx_sign_in_{st.get_option('server.port')}"
    token = str(st.context.cookies.get(cookie))
    if _sign_ins.get(token, 0) > time.time():
        st.session_state.setdefault("sign_in", token)
    if "sign_in" not in st.session_state:
        _sign_in_form(password, language)
        st.stop()
    setting = f"{cookie}={st.session_state.sign_in}; path=/; SameSite=Strict"
    secure = 'location.protocol === "https:" ? "; Secure" : ""'
    run_script("sign-in", f'document.cookie = "{setting}" + ({secure})')


def _sign_in_form(password: str, language: Language) -> None:
    _ = language.gettext
    with st.container(horizontal_alignment="center"), st.form("sign_in_form", width=380):
        st.subheader(_("Sign in"), anchor=False)
        given = st.text_input(_("Password"), type="password", autocomplete="current-password")
        if not st.form_submit_button(_("Sign in"), type="primary"):
            return
        with _guessing:  # one wrong guess a second, over all visitors
            if hmac.compare_digest(given.encode(), password.encode()):
                st.session_state.sign_in = secrets.token_hex(16)
                _sign_ins[st.session_state.sign_in] = time.time() + _SIGN_IN_SECONDS
                st.rerun()
            time.sleep(1)
        st.error(_("That is not the password."))
