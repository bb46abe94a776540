"""Chat: ask a model with live contexts on, see what each answer rests on, and make a demo."""

import streamlit as st

from livectx.ui import session
from livectx.ui.chat import browser, frame, sidebar
from livectx.ui.chat.state import View
from livectx.ui.chat.transcript import Transcript, shown_turns
from livectx.ui.demo import panel

ws = session.workspace()
view = View.current(ws, session.visitor() if session.chat_only() else "")
demo = view.demo
contexts = sorted(map(ws.resolved, ws.contexts()), key=ws.is_sample)  # the user's own come first
run = ws.chat.running(view.chat.id)
turns = shown_turns(view)
has_columns = any(len(replies) > 1 for replies in turns)
browser.prepare(wide=bool(demo or has_columns or view.chat.setup.compare))

with st.sidebar:
    sidebar.new_chat(view)
    if not demo:
        sidebar.toggles(view, contexts)
    if not view.visitor:
        panel.listing(view, demo)
    sidebar.conversations(view)

with st.container():
    if demo:
        panel.panel(view, demo)
    elif turns:
        frame.title(view)
        Transcript(view).draw(turns, run)
    else:
        frame.welcome(view, contexts)

if not demo:
    frame.composer(view, run)
