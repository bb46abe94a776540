"""The conversation that this browser tab has open, and whose it is."""

import hashlib
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from typing import Any

import streamlit as st

from livectx import Workspace, units
from livectx.chat.run import Audience
from livectx.chat.wording import Money
from livectx.errors import LivectxError, NotFoundError
from livectx.store.chat_records import Conversation, Setup
from livectx.ui.session import chat_only, showing, viewer_zone
from livectx.ui.shell import run_script
from livectx.ui.text import plain

INPUT = "chat_input"
_COOKIE = "livectx_visitor"


@dataclass
class View:
    """What every piece of the page works on."""

    ws: Workspace
    chat: Conversation
    owner: str
    money: Money
    zone: tzinfo

    def open(self, chat: Conversation) -> None:
        st.session_state.chat = chat
        st.query_params.pop("chat", None)

    def start_over(self) -> None:
        """A new conversation, with the switches of this one."""
        with suppress(NotFoundError):
            self.chat = self._latest()
        self.open(self.ws.chat.new(self.chat.setup, self.owner))

    def catch_up(self) -> None:
        """Take in what another tab has done to this conversation."""
        if self.chat.title:
            try:
                self.chat = st.session_state.chat = self._latest()
            except NotFoundError:
                self.chat = self.ws.chat.new(self.chat.setup, self.owner)
                self.open(self.chat)

    def _latest(self) -> Conversation:
        """A conversation is stored, and has a title, from its first question on."""
        return self.ws.chat.get(self.chat.id, self.owner) if self.chat.title else self.chat

    def send(self, question: str, *, again: bool = False) -> None:
        """For a widget's callback. What cannot be sent goes back into the box."""
        audience: Audience = "visitor" if self.owner else "owner"
        try:
            self.catch_up()
            self.ws.chat.require_values(self.chat.setup)
            self.ws.chat.send(
                self.chat,
                question,
                again=again,
                audience=audience,
                today=datetime.now(self.zone).date(),
            )
        except LivectxError as error:
            st.session_state.chat_error = str(error)
            if not again:
                st.session_state[INPUT] = question

    def bind(
        self, name: str, value: object, change: Callable[[Setup, Any], object]
    ) -> dict[str, Any]:
        """Options that make a widget show `value`, a switch of the conversation, and pass edits to `change`."""
        key = f"{name}.{self.chat.id}"  # or the browser would carry a value over into the next conversation

        def changed() -> None:
            try:
                chat = self._latest()
                change(chat.setup, st.session_state[key])
                self.ws.chat.save(chat)
            except LivectxError as error:
                st.session_state.chat_error = str(error)

        return showing(key, value) | {"on_change": changed}

    def bind_switch(self, name: str) -> dict[str, Any]:
        return self.bind(
            f"chat_{name}",
            getattr(self.chat.setup, name),
            lambda setup, value: setattr(setup, name, value),
        )


def current_view(ws: Workspace) -> View:
    """The conversation that the address names, else the one that was open, else a new one."""
    owner = _visitor() if chat_only() else ""
    chat: Conversation | None = st.session_state.get("chat")
    wanted = st.query_params.get("chat")
    if wanted and not (chat and chat.id == wanted):
        try:
            chat = ws.chat.get(wanted, owner)
        except NotFoundError as error:
            st.toast(plain(str(error)), icon=":material/search_off:")
            del st.query_params["chat"]
    st.session_state.chat = chat = chat or ws.chat.new(owner=owner)
    settings = ws.settings.get()
    money = partial(units.money, currency=settings.currency, rate=settings.currency_rate)
    view = View(ws, chat, owner, money, viewer_zone())
    view.catch_up()
    if view.chat.title and wanted != view.chat.id:
        st.query_params["chat"] = view.chat.id
    return view


def _visitor() -> str:
    """Stands for this browser. It is a cookie and not part of the address, which people pass on."""
    if "visitor" not in st.session_state:
        kept = st.context.cookies.get(_COOKIE)
        st.session_state.visitor = (
            kept if re.fullmatch("[0-9a-f]{32}", str(kept)) else secrets.token_hex(16)
        )
    token: str = st.session_state.visitor
    cookie = f"{_COOKIE}={token}; path=/; max-age={30 * 86_400}; SameSite=Strict"
    run_script("cookie", f'document.cookie = "{cookie}"')
    return hashlib.sha256(token.encode()).hexdigest()
