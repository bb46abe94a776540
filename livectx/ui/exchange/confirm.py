"""What the Import panel's tabs share: the questions before an import, and emptying inputs."""

import streamlit as st

from livectx.definition import Context
from livectx.exchange.offer import Offer
from livectx.exchange.review import Review
from livectx.ui.text import plain
from livectx.workspace import Workspace

_SHOWN = 8


def input_key(tab: str) -> str:
    return f"import-{tab}-{st.session_state.get(f'import.{tab}.version', 0)}"


def clear_inputs(tab: str) -> None:
    """The tab's widgets get new keys, so what was pasted into them leaves the page."""
    st.session_state[f"import.{tab}.version"] = st.session_state.get(f"import.{tab}.version", 0) + 1


def secrets_allowed(review: Review, tab: str) -> bool:
    """True if none of the secrets held is used, or the person agreed to exactly these uses."""
    if not review.exposures:
        return True
    lines = "\n".join(f"- {plain(str(exposure))}" for exposure in review.exposures)
    st.warning(f"This uses secrets that you already hold.\n{lines}", icon=":material/key:")
    return st.checkbox("Let it use them", key=f"{input_key(tab)}-allow-{hash(lines)}")


def save_button(ws: Workspace, offer: Offer, contexts: list[Context], tab: str) -> list[Context]:
    """Asks what has to be asked. Gives the saved contexts once the person has pressed Import."""
    bundle = ws.exchange.bundle(offer, contexts)
    review = ws.exchange.review(*bundle)
    for connection in bundle.connections:
        about = f"The address and sign-in go into the connection **{plain(connection.name)}**"
        if connection.environments:
            about += f", with the environments {plain(', '.join(connection.environments))}"
        st.caption(f"{about}.")
    overwrite = False
    if review.taken:
        more = f" and {len(review.taken) - _SHOWN:,} more" if review.taken[_SHOWN:] else ""
        question = f"You already have {', '.join(map(plain, review.taken[:_SHOWN]))}{more}."
        key = f"{input_key(tab)}-taken-{hash(tuple(review.taken))}"
        choice = st.radio(question, ["Keep both", "Replace mine"], horizontal=True, key=key)
        overwrite = choice == "Replace mine"
    allowed = secrets_allowed(review, tab)
    if review.missing:
        st.caption(f"Secrets to enter after the import: {plain(', '.join(review.missing))}.")
    label = f"Import {len(contexts):,} context{'' if len(contexts) == 1 else 's'}"
    is_ready = bool(contexts) and allowed
    if not st.button(label, type="primary", disabled=not is_ready, key=f"import-{tab}-save"):
        return []
    with st.spinner("Saving…"):
        named = bundle if overwrite else ws.exchange.kept_apart(bundle)
        return ws.exchange.add(*named, overwrite=overwrite, allow_secrets=allowed)
