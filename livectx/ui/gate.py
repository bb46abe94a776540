"""Who may reach the dashboard."""

import hmac
import os
import threading
import time
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from livectx.network import is_loopback_only

PASSWORD = "LIVECTX_PASSWORD"

# Whatever text reaches a page, the browser fetches nothing from elsewhere, and no other site can frame it.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'"
)
_guessing = threading.Lock()


class Guard:
    """Refuses what another web site could make a browser send: a foreign Host (DNS rebinding) or a foreign Origin."""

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
            refusal = f"Open livectx at localhost. To serve it under another name or address, set {PASSWORD}."
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


def _is_welcome(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "").lower()
    try:
        name = urlsplit(f"//{host}").hostname or ""
        same_origin = urlsplit(headers.get("origin", f"//{host}")).netloc.lower() == host
    except ValueError:
        return False
    from_here = is_loopback_only(name) and is_loopback_only(
        (scope.get("client") or ["127.0.0.1"])[0]
    )
    return same_origin and (from_here or bool(os.environ.get(PASSWORD)))


def require_password() -> None:
    """Stops the page until the visitor has given the password, if there is one or there has to be."""
    password = os.environ.get(PASSWORD)
    if not password and not is_loopback_only(st.get_option("server.address") or "0.0.0.0"):
        st.error(f"Other machines can reach this address. Set {PASSWORD} and start livectx again.")
        st.stop()
    if not password or st.session_state.get("signed_in"):
        return
    with st.container(horizontal_alignment="center"), st.form("sign_in", width=380):
        st.subheader("Sign in", anchor=False)
        given = st.text_input("Password", type="password", autocomplete="current-password")
        if st.form_submit_button("Sign in", type="primary"):
            with _guessing:  # one wrong guess a second, over all visitors
                st.session_state.signed_in = hmac.compare_digest(given.encode(), password.encode())
                time.sleep(0 if st.session_state.signed_in else 1)
            if st.session_state.signed_in:
                st.rerun()
            st.error("That is not the password.")
    st.stop()
