"""Conversations: they keep what the engine's turns yield, and give each turn its history."""

from livectx.chat import failures, links, markup, wording
from livectx.chat.lanes import COMPARISONS
from livectx.chat.run import OpenAsk, Run
from livectx.chat.service import Chat
from livectx.chat.starters import starters
from livectx.store.chat_records import Call, Conversation, Reply, Setup

__all__ = [
    "COMPARISONS",
    "Call",
    "Chat",
    "Conversation",
    "OpenAsk",
    "Reply",
    "Run",
    "Setup",
    "failures",
    "links",
    "markup",
    "starters",
    "wording",
]
