"""Choosing a model, for Settings and for the second column of a comparison."""

from collections.abc import Callable

import streamlit as st
from msgspec.structs import replace

from livectx import Workspace, units
from livectx.errors import UsageError
from livectx.models import embedded, providers
from livectx.models.providers import PROVIDERS
from livectx.store.settings import ModelChoice
from livectx.ui.shell import show_errors
from livectx.ui.text import plain

_OWN_SERVER = ("ollama", "compatible")
_PRICE = "USD per million tokens. Empty: the price table's, if it knows the model."


def model_settings(ws: Workspace) -> None:
    current = ws.models.current
    model_form(ws, current, "model", "Save model", ws.models.choose)
    with show_errors():
        st.caption(
            plain(f"In use: {providers.label(current)}. {ws.models.get(current).destination().sentence}.")
        )
        for destination, names in ws.chat.consented().items():
            st.caption(plain(f"Private contexts that may go to {destination}: {', '.join(names)}."))
            label = "Ask again before sending them"
            st.button(
                label,
                key=f"withdraw.{destination}",
                on_click=ws.chat.withdraw_consent,
                args=(destination,),
            )


def model_form(
    ws: Workspace,
    saved: ModelChoice,
    key: str,
    action: str,
    keep: Callable[[ModelChoice, str], None],
) -> None:
    """The fields of a model. The button labelled `action` passes the choice and any typed API key to `keep`."""
    kinds = list(PROVIDERS)
    provider = st.selectbox(
        "Provider",
        kinds,
        kinds.index(saved.provider) if saved.provider in kinds else 0,
        format_func=lambda kind: PROVIDERS[kind].label,
        key=f"{key}_provider",
        persist_state="session",
    )
    prefix, api_key = f"{key}_{provider}", ""
    choice = saved if provider == saved.provider else ModelChoice(provider=provider)
    if provider == "embedded":
        st.caption(
            f"{embedded.NAME} runs on this machine, with no account. {embedded.TINY_NOTE} For a demo, use a larger "
            f"model through Ollama or a hosted provider. {'' if embedded.installed() else embedded.DOWNLOAD_NOTE}"
        )
    else:
        if provider in _OWN_SERVER:
            choice = _server(choice, prefix)
        api_key = _api_key(ws, choice, prefix)
        choice = _details(_name(ws, choice, api_key, prefix), prefix)
    with st.container(horizontal=True):
        save = st.button(action, type="primary", key=f"{key}_save")
        label = (
            "Download and test" if provider == "embedded" and not embedded.installed() else "Test"
        )
        test = st.button(
            label,
            key=f"{key}_test",
            help="Asks the model one short question that calls for a tool.",
        )
    with show_errors():
        if save:
            keep(choice, api_key)
            st.session_state.model_keys_saved = st.session_state.get("model_keys_saved", 0) + 1
            st.toast(plain(f"Saved {providers.label(choice)}."), icon=":material/check:")
            st.rerun()
        if test:
            _test(ws, choice, api_key)


def _server(choice: ModelChoice, prefix: str) -> ModelChoice:
    url = st.text_input(
        "Server URL",
        choice.base_url,
        key=f"{prefix}_url",
        placeholder=PROVIDERS[choice.provider].base_url or "http://127.0.0.1:8080/v1",
        persist_state="session",
    )
    inside = st.checkbox(
        "This server is inside our network",
        choice.inside_network and url.strip() == choice.base_url,
        key=f"{prefix}_inside_{url.strip()}",  # it is said of one server, and must be said again of another
        help="Private and local-only contexts then go to it without asking.",
        persist_state="session",
    )
    return replace(choice, base_url=url.strip(), inside_network=inside)


def _api_key(ws: Workspace, choice: ModelChoice, prefix: str) -> str:
    try:
        providers.check(choice, named=False)
        source = ws.models.key_source(choice)
    except UsageError:
        source = ""
    hints = {
        "workspace": "Saved. Type another to replace it",
        "": "" if providers.needs_key(choice) else "Optional",
    }
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        typed = st.text_input(
            "API key",
            type="password",
            key=f"{prefix}_key_{st.session_state.get('model_keys_saved', 0)}",  # a saved key leaves the page
            placeholder=hints.get(source, f"Using {source} from the environment"),
            help="Held in secrets.toml, where no context can read it, and sent to this server only.",
            autocomplete="off",
            persist_state="session",
        )
        if source == "workspace":
            st.button(
                "Remove key", key=f"{prefix}_forget", on_click=ws.models.forget_key, args=(choice,)
            )
    return typed


def _name(ws: Workspace, choice: ModelChoice, api_key: str, prefix: str) -> ModelChoice:
    listed, picked = f"{prefix}_names_{choice.base_url}", f"{prefix}_name"
    row = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
    field = row.container()
    if row.button("List models", key=f"{prefix}_list"):
        with show_errors(), st.spinner("Asking the server"):
            st.session_state[listed] = found = ws.models.names(choice, api_key)
            st.caption(f"The server offers {len(found):,} model{'' if len(found) == 1 else 's'}.")
    known = [choice.name, st.session_state.get(picked), *st.session_state.get(listed, [])]
    name = field.selectbox(
        "Model",
        list(dict.fromkeys(filter(None, known))),
        0 if choice.name else None,
        key=picked,
        placeholder="Type a name, or list the server's models",
        accept_new_options=True,
        persist_state="session",
    )
    name = (name or "").strip()
    return choice if name == choice.name else providers.sibling(choice, name)


def _details(choice: ModelChoice, prefix: str) -> ModelChoice:
    prefix = f"{prefix}_{choice.name}"  # another model has another window and price
    with st.expander("Window and prices"):
        left, middle, right = st.columns(3)
        window = left.number_input(
            "Context window",
            min_value=0,
            value=choice.window or None,
            step=1024,
            key=f"{prefix}_window",
            placeholder="Automatic",
            help="In tokens. Data that would overflow it is cut to fit.",
            persist_state="session",
        )
        prices = [
            column.number_input(
                label,
                0.0,
                value=price,
                step=0.1,
                format="%g",
                key=f"{prefix}_{label}",
                placeholder="Table",
                help=_PRICE,
                persist_state="session",
            )
            for column, label, price in (
                (middle, "Input price", choice.input_price),
                (right, "Output price", choice.output_price),
            )
        ]
    return replace(choice, window=window or 0, input_price=prices[0], output_price=prices[1])


def _test(ws: Workspace, choice: ModelChoice, api_key: str) -> None:
    status = st.empty()
    try:
        trial = ws.models.test(
            choice, api_key, lambda text, done: status.progress(done or 0, plain(text))
        )
    finally:
        status.empty()
    answered = f"{providers.label(choice)} answered in {units.duration(trial.ms / 1000)}"
    facts = f"Data is cut to fit a window of {units.tokens(trial.window)}. {trial.destination.sentence}."
    if trial.calls_tools:
        st.success(
            plain(f"{answered} and called the test's tool. {facts}"), icon=":material/check_circle:"
        )
    else:
        text = f"{answered}, but did not call the test's tool. Push contexts will work; Pull may not. {facts}"
        st.warning(plain(text), icon=":material/warning:")
