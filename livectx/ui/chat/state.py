"""The conversation that this browser tab has open, and whose it is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

import streamlit as st

from livectx import Workspace
from livectx.chat import Conversation, Reply, Setup
from livectx.engine import Audience
from livectx.errors import LivectxError, NotFoundError, UsageError
from livectx.ui import session
from livectx.ui.text import plain
from livectx.ui.widgets import bound
from livectx.units import Money

INPUT = "chat_input"


@dataclass
class View:
    """What every piece of the page works on."""

    ws: Workspace
    chat: Conversation
    visitor: str
    """Stands for one visitor's browser. It is empty for the workspace's owner."""
    money: Money
    zone: tzinfo

    @property
    def audience(self) -> Audience:
        return "visitor" if self.visitor else "owner"

    def open(self, chat: Conversation) -> None:
        self.chat = st.session_state.chat = chat
        if chat.started:
            st.query_params["chat"] = chat.id
        else:
            st.query_params.pop("chat", None)

    def start_over(self) -> None:
        """A new conversation, with the switches of this one."""
        with suppress(NotFoundError):
            self.chat = self._latest()
        self.open(self.ws.chat.new(self.chat.setup, self.visitor))
        self.ws.chat.save(self.chat)

    def catch_up(self) -> None:
        """Take in what another tab has done to this conversation."""
        try:
            self.chat = st.session_state.chat = self._latest()
        except NotFoundError:
            self.start_over()

    def send(self, question: str, retry_of: Reply | None = None) -> None:
        """For a widget's callback. What cannot be sent goes back into the box."""
        try:
            self.catch_up()
            self._require_values()
            today = datetime.now(self.zone).date()
            self.ws.chat.send(
                self.chat, question, retry_of=retry_of, audience=self.audience, today=today
            )
        except LivectxError as error:
            st.session_state.chat_error = str(error)
            if not retry_of:
                st.session_state[INPUT] = question

    def bind(
        self, name: str, value: object, change: Callable[[Setup, Any], object]
    ) -> dict[str, Any]:
        """Options for a widget that shows a switch's `value`, and passes edits to `change`."""

        def store(new: object) -> None:
            try:
                chat = self._latest()
                change(chat.setup, new)
                self.ws.chat.save(chat)
            except LivectxError as error:
                st.session_state.chat_error = str(error)

        # With one key for all, the browser would carry a value over into the next conversation.
        return bound(f"{name}.{self.chat.id}", value, store)

    def bind_switch(self, name: str) -> dict[str, Any]:
        value = getattr(self.chat.setup, name)
        return self.bind(f"chat_{name}", value, lambda setup, new: setattr(setup, name, new))

    def _latest(self) -> Conversation:
        return self.ws.chat.get(self.chat.id, self.visitor) if self.chat.started else self.chat

    def _require_values(self) -> None:
        for name, missing in self.ws.chat.missing_values(self.chat.setup).items():
            raise UsageError(
                f"Type {' and '.join(missing)} under {name} in the sidebar, or turn it off."
            )


def current_view(ws: Workspace) -> View:
    """The conversation that the address names, else the one that was open, else a new one."""
    visitor = session.visitor() if session.chat_only() else ""
    chat: Conversation | None = st.session_state.get("chat")
    wanted = st.query_params.get("chat")
    if wanted and not (chat and chat.id == wanted):
        try:
            chat = ws.chat.get(wanted, visitor)
        except NotFoundError as error:
            st.toast(plain(str(error)), icon=":material/search_off:")
            del st.query_params["chat"]
    chat = chat or ws.chat.new(owner=visitor)
    view = View(ws, chat, visitor, ws.costs.money, session.viewer_zone())
    view.catch_up()
    if view.chat.started and wanted != view.chat.id:
        st.query_params["chat"] = view.chat.id
    return view
