"""The dashboard's entry point: navigation and the password gate."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from livectx import background
from livectx.ui.connections.environment import environment_header
from livectx.ui.demo import chrome
from livectx.ui.demo.served import served_language, serves_demo
from livectx.ui.gate import Guard, require_password
from livectx.ui.session import chat_only
from livectx.ui.shell import frame, pages, show_errors, warm_up


def main() -> None:
    frame()
    page = st.navigation(pages(), position="hidden" if chat_only() else "top")
    language = served_language()
    if serves_demo():
        chrome.translate(language)
    require_password(language)
    with show_errors():
        with st.container(key="aside"):
            environment_header()
        page.run()
    warm_up()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    yield
    background.stop()


# Given a function, Streamlit looks for no pages by itself, so every link passes through `main`.
app = st.App(main, middleware=[Middleware(Guard)], lifespan=lifespan)

if __name__ == "__main__":  # as under AppTest
    main()
