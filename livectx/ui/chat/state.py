"""The conversation that this browser tab has open, and whose it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from typing import Any

import streamlit as st

from livectx import Workspace
from livectx.chat import Conversation, Reply, Setup
from livectx.definition.demo import Demo
from livectx.engine import Audience
from livectx.errors import LivectxError, NotFoundError, UsageError
from livectx.language import ENGLISH, Language
from livectx.ui import session
from livectx.ui.widgets import bound
from livectx.units import Money


@dataclass
class View:
    """What every piece of the page works on."""

    ws: Workspace
    chat: Conversation
    visitor: str
    """Stands for one visitor's browser. It is empty for the workspace's owner."""
    money: Money
    zone: tzinfo
    language: Language

    @classmethod
    def current(cls, ws: Workspace, visitor: str, language: Language = ENGLISH) -> "View":
        """The conversation that the address names, else the one that was open, else a new one."""
        _ = language.gettext
        chat: Conversation | None = st.session_state.get("chat")
        wanted = st.query_params.get("chat")
        if wanted and not (chat and chat.id == wanted):
            try:
                chat = ws.chat.get(wanted, visitor)
            except NotFoundError:
                missing = _("That conversation does not exist. It may have been deleted.")
                st.toast(missing, icon=":material/search_off:")
                del st.query_params["chat"]
        chat = chat or ws.chat.new(owner=visitor)
        view = cls(ws, chat, visitor, ws.costs.money, session.viewer_zone(), language)
        view.catch_up()
        if view.chat.started and wanted != view.chat.id:
            st.query_params["chat"] = view.chat.id
        return view

    @property
    def audience(self) -> Audience:
        return "visitor" if self.visitor else "owner"

    @property
    def demo(self) -> Demo | None:
        """The one that the builder has open, in place of the conversation."""
        wanted = st.query_params.get("demo")
        return self.ws.demos.by_id(wanted) if wanted and not self.visitor else None

    @property
    def problem(self) -> LivectxError | None:
        """Why the last action failed. It stays until the next, as a run may be cut short."""
        return st.session_state.get("chat_problem")

    def forget_problem(self) -> None:
        st.session_state.chat_problem = None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """For a widget's callback: a failure becomes `problem`."""
        self.forget_problem()
        try:
            yield
        except LivectxError as error:
            st.session_state.chat_problem = error

    def open(self, chat: Conversation) -> None:
        self.chat = st.session_state.chat = chat
        self.forget_problem()
        st.query_params.from_dict({"chat": chat.id} if chat.started else {})

    def open_demo(self, demo: Demo) -> None:
        self.forget_problem()
        st.query_params["demo"] = demo.id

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

    def send(self, question: str, retry_of: Reply | None = None, *, replay: bool = False) -> None:
        """For a widget's callback. With `replay`, Replay is turned on first."""
        with self.reporting():
            self.catch_up()
            self.chat.setup.replay |= replay
            self.prepare()
            today = datetime.now(self.zone).date()
            self.ws.chat.send(
                self.chat, question, retry_of=retry_of, audience=self.audience, today=today
            )

    def prepare(self) -> None:
        """Make the conversation's switches ready for a question, or raise why they are not."""
        for name, missing in self.ws.chat.missing_values(self.chat.setup).items():
            raise UsageError(
                f"Type {' and '.join(missing)} under {name} in the sidebar, or turn it off."
            )

    def change(self, edit: Callable[[Setup, Any], object], new: object) -> None:
        """Have `edit` put a new value among the stored switches."""
        with self.reporting():
            chat = self._latest()
            edit(chat.setup, new)
            self.ws.chat.save(chat)

    def bind(
        self, name: str, value: object, edit: Callable[[Setup, Any], object]
    ) -> dict[str, Any]:
        """Options for a widget that shows a switch's `value`, and passes new ones to `edit`."""
        # With one key for all, the browser would carry a value over into the next conversation.
        return bound(f"{name}.{self.chat.id}", value, partial(self.change, edit))

    def bind_switch(self, name: str) -> dict[str, Any]:
        value = getattr(self.chat.setup, name)
        return self.bind(f"chat_{name}", value, lambda setup, new: setattr(setup, name, new))

    def _latest(self) -> Conversation:
        return self.ws.chat.get(self.chat.id, self.visitor) if self.chat.started else self.chat
