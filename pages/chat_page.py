"""Chat: ask a model with live contexts on, and see what each answer rests on."""

import streamlit as st

from livectx.ui.chat import browser, frame, sidebar
from livectx.ui.chat.state import current_view
from livectx.ui.chat.transcript import shown_turns, transcript
from livectx.ui.session import workspace

ws = workspace()
view = current_view(ws)
contexts = sorted(map(ws.resolved, ws.contexts()), key=ws.is_sample)  # the user's own come first
run = ws.chat.running(view.chat.id)
turns = shown_turns(view)
has_columns = any(len(replies) > 1 for replies in turns)
browser.prepare(wide=has_columns or bool(view.chat.setup.compare))

with st.sidebar:
    st.button("New chat", icon=":material/edit_square:", width="stretch", on_click=view.start_over)
    sidebar.toggles(view, contexts)
    sidebar.conversations(view)

with st.container():
    if turns:
        frame.title(view)
        transcript(view, turns, run)
    else:
        frame.welcome(view, contexts)

frame.composer(view, run)
