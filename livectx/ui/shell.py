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
from livectx.ui import markup, session
from livectx.ui.demo.served import serves_demo
from livectx.ui.text import plain


def pages() -> list[Page]:
    if session.chat_only():
        only = session.DEMO if serves_demo() else session.CHAT
        return [
            st.Page(only, title="Chat", default=True),
            st.Page(only, title="Chat", url_path="chat"),
        ]
    return [
        st.Page(session.CONTEXTS, title="Contexts", icon=":material/hub:", default=True),
        st.Page(
            session.PLAYGROUND, title="Playground", icon=":material/science:", url_path="playground"
        ),
        st.Page(session.CHAT, title="Chat", icon=":material/forum:", url_path="chat"),
        st.Page(session.EVALS, title="Evals", icon=":material/fact_check:", url_path="evals"),
        st.Page(session.COSTS, title="Costs", icon=":material/monitoring:", url_path="costs"),
        st.Page(
            session.SETTINGS, title="Settings", icon=":material/settings:", url_path="settings"
        ),
    ]


def frame() -> None:
    """Call this before the navigation, which would otherwise fetch a favicon from the web."""
    mark = _logo().replace("0 0 128 32", "-2 0 32 32")
    st.set_page_config(page_title="livectx", page_icon=mark, layout="wide")
    st.logo(_logo())
    st.html(markup.STYLE)
    run_script("input", markup.NO_DOUBLE_CLICKS + markup.KEEP_UNSENT_TYPING)
    run_script("visitor", f'document.cookie = "{session.visitor_cookie()}"')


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
        for module in ("httpcore2", "pandas", "pyarrow", "livectx.chat"):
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
