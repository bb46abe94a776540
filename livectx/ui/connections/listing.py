"""The connections under the list of contexts. A workspace that needs none shows nothing."""

from functools import partial

import streamlit as st

from livectx.connections import Gathering
from livectx.definition import Context
from livectx.ui.contexts import state
from livectx.ui.contexts.listing import list_row
from livectx.ui.text import plain
from livectx.workspace import Workspace

_MOST_OFFERS = 3


def connection_list(ws: Workspace, open_id: str) -> None:
    connections, broken = ws.connections.scan()
    if connections or broken:
        st.markdown("**Connections**")
        with st.container(gap="xxsmall"):
            for connection in connections:
                count = len(connection.environments)
                marks = f"{count} environment{'' if count == 1 else 's'}" if count else ""
                list_row(state.CONNECTION + connection.id, connection.name, marks, open_id)
            st.button(
                "Add a connection",
                type="tertiary",
                size="small",
                on_click=state.show,
                args=(state.CONNECTION,),
            )
        for file in broken:
            st.warning(plain(file.error), title=plain(f"connections/{file.path.name}"))
    for gathering in ws.connections.gatherings()[:_MOST_OFFERS]:
        _offer(ws, gathering)


def gather(ws: Workspace, contexts: list[Context]) -> None:
    """For a callback."""

    def move() -> None:
        connection = ws.connections.gather(contexts)
        state.show(state.CONNECTION + connection.id)
        state.announce(f"Made the connection {plain(connection.name)}.")

    state.attempt(move)


def _offer(ws: Workspace, gathering: Gathering) -> None:
    names = ", ".join(context.name for context in gathering.contexts[:10])
    with st.container(gap="xxsmall"):
        st.caption(f"{len(gathering.contexts)} contexts share {plain(gathering.host)}.")
        st.button(
            "Gather into a connection",
            key=f"gather.{gathering.contexts[0].id}",
            size="small",
            help=f"Keeps the address and sign-in of {plain(names)} in one place.",
            on_click=partial(gather, ws, gathering.contexts),
        )
