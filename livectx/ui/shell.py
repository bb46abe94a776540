"""What surrounds every page."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import streamlit as st
from streamlit.navigation.page import Page

from livectx.errors import LivectxError
from livectx.paths import SHIPPED
from livectx.shrink.tokens import load_vocabulary
from livectx.ui import session
from livectx.ui.text import plain

# Streamlit has no options for these. A widget whose key starts with "code" holds code; "row", a line of a list.
_STYLE = """<style>
[class*="st-key-code"] textarea, [class*="st-key-code"] input {
  font-family: "Source Code Pro", monospace; font-size: 0.87rem;
}
[data-testid="stMarkdownContainer"] { word-break: keep-all; overflow-wrap: anywhere; }
[class*="st-key-row"] button > div { justify-content: flex-start; text-align: left; }
[class*="st-key-row"] button p span { font-size: 0.8em !important; opacity: 0.7; }
[data-testid="stCode"] .token.string { color: light-dark(#166534, #86d9a0) !important; }
[data-testid="stCode"] .token.property { color: light-dark(#075985, #7cc7f0) !important; }
div:has(> .st-key-footer) {
  position: sticky; bottom: 0; z-index: 5; padding: 0.6rem 0;
  background: light-dark(#ffffff, #11171a); border-top: 1px solid #8884;
}
div:has(> [class*="st-key-unseen"]) { display: none; }
</style>"""
# After the first click, another button may stand under the pointer: the next call's Approve, or Check all for Stop.
_NO_DOUBLE_CLICKS = """
window.oneClick ??= (event) => {
  if (event.detail > 1 && event.target.closest('[data-testid="stButton"]')) event.stopImmediatePropagation();
};
window.addEventListener("click", window.oneClick, true);
"""


def pages() -> list[Page]:
    if session.chat_only():
        return [
            st.Page(session.CHAT, title="Chat", default=True),
            st.Page(session.CHAT, title="Chat", url_path="chat"),
        ]
    return [
        st.Page(session.CONTEXTS, title="Contexts", icon=":material/hub:", default=True),
        st.Page(
            session.PLAYGROUND, title="Playground", icon=":material/science:", url_path="playground"
        ),
        st.Page(session.CHAT, title="Chat", icon=":material/forum:", url_path="chat"),
        st.Page(session.COSTS, title="Costs", icon=":material/monitoring:", url_path="costs"),
        st.Page(
            session.SETTINGS, title="Settings", icon=":material/settings:", url_path="settings"
        ),
    ]


def frame() -> None:
    """Comes before the navigation, which would otherwise fetch a page's icon from a font service as the favicon."""
    mark = _logo().replace("0 0 128 32", "-2 0 32 32")
    st.set_page_config(page_title="livectx", page_icon=mark, layout="wide")
    st.logo(_logo())
    st.html(_STYLE)
    run_script("clicks", _NO_DOUBLE_CLICKS)


def run_script(name: str, code: str) -> None:
    """Run JavaScript of our own in the browser. It must hold no one else's text."""
    st.container(key=f"unseen-{name}").html(
        f"<script>{{{code}}}</script>", unsafe_allow_javascript=True
    )


@cache
def _logo() -> str:
    return (SHIPPED / "data" / "logo.svg").read_text("utf-8")


@cache
def warm_up() -> None:
    """Once the first page is out, load what the first click would otherwise wait for."""

    def load() -> None:
        load_vocabulary()
        for module in ("httpcore", "pandas", "pyarrow", "livectx.chat.service"):
            import_module(module)

    timer = threading.Timer(0.5, load)
    timer.daemon = True
    timer.start()


@contextmanager
def show_errors() -> Iterator[None]:
    """Show a LivectxError here, in place of the rest of the block."""
    try:
        yield
    except LivectxError as error:
        st.error(plain(str(error)), icon=":material/error:")
