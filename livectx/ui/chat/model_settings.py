"""Choosing a model, for Settings and for the second column of a comparison."""

from collections.abc import Callable

import streamlit as st
from msgspec.structs import replace

from livectx import Workspace, units
from livectx.errors import UsageError
from livectx.models import PROVIDERS, Model, ModelChoice
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.ui.widgets import NumberBox, following, number_box

_PRICE_HELP = "USD per million tokens. Empty: the price table's, if it knows the model."
_SAVES = "model_form.saves"


def model_settings(ws: Workspace) -> None:
    model_form(ws, ws.models.current, "model", "Save model", ws.models.choose)
    with show_errors():
        model = ws.models.get()
        st.caption(plain(f"In use: {model.label}. {model.destination().sentence}."))
    for destination, names in ws.chat.consented().items():
        st.caption(plain(f"Private contexts that may go to {destination}: {', '.join(names)}."))
        st.button(
            "Ask again before sending them",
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
    """The fields of a model. The button `action` passes the choice and any typed key to `keep`."""
    provider = st.selectbox(
        "Provider",
        list(PROVIDERS),
        format_func=lambda name: PROVIDERS[name].title,
        **following(f"{key}.provider", saved.provider if saved.provider in PROVIDERS else None),
    )
    if provider is None:
        return
    prefix = f"{key}.{provider}"
    if provider != saved.provider:
        saved = ModelChoice(provider)

    api_key = ""
    if PROVIDERS[provider].has_server:
        choice = _server(ws, saved, prefix)
        api_key = _api_key(ws, choice, prefix)
        choice = replace(choice, name=_name(ws, saved.name, choice, api_key, prefix))
    else:
        choice = _model_file(ws, saved, prefix)
    # Another model has another window and other prices.
    is_saved = (choice.name, choice.base_url) == (saved.name, saved.base_url)
    numbers = _window_and_prices(saved if is_saved else ModelChoice(), prefix)

    with st.container(horizontal=True):
        save = st.button(action, type="primary", key=f"{key}.save")
        test = st.button(
            "Download and try" if ws.models.unchecked(choice).download_note else "Try the model",
            key=f"{key}.test",
            help="Asks the model one short question that calls for a tool.",
        )
    if not save and not test:
        return
    with show_errors():
        window, input_price, output_price = (box.read() for box in numbers)
        choice = replace(
            choice, window=window or 0, input_price=input_price, output_price=output_price
        )
        model = ws.models.get(choice)
        if test:
            _test(ws, model, api_key)
            return
        if model.can_be_declared and choice.inside_network != _was_ticked(ws, saved, choice):
            model.declare(choice.inside_network)
        keep(model.choice, api_key)
        st.session_state[_SAVES] = st.session_state.get(_SAVES, 0) + 1
        st.toast(plain(f"Saved {model.label}."), icon=":material/check:")
        st.rerun()


def _model_file(ws: Workspace, saved: ModelChoice, prefix: str) -> ModelChoice:
    name = st.text_input(
        "Model file",
        placeholder=ws.models.unchecked(ModelChoice(saved.provider)).label,
        help="The path of a GGUF file, or OWNER/REPO/FILE.gguf on Hugging Face.",
        **following(f"{prefix}.name", saved.name),
    )
    choice = ModelChoice(saved.provider, name.strip())
    model = ws.models.unchecked(choice)
    notes = ["It runs on this machine, with no account.", model.caution, model.download_note]
    if model.caution:
        notes.append(
            "For a demo, name a larger GGUF file here: its path, or OWNER/REPO/FILE.gguf on "
            "Hugging Face."
        )
    st.caption(plain(" ".join(filter(None, notes))))
    return choice


def _server(ws: Workspace, saved: ModelChoice, prefix: str) -> ModelChoice:
    url = st.text_input(
        "Server URL",
        placeholder=PROVIDERS[saved.provider].default_url or "http://127.0.0.1:8080/v1",
        **following(f"{prefix}.url", saved.base_url),
    )
    choice = ModelChoice(saved.provider, base_url=url.strip())
    model = _with_usable_server(ws, choice)
    if model is None or model.is_official:
        return choice
    if model.can_be_declared:
        label = "This server runs its models on this machine"
    elif not model.on_loopback:
        label = "This server is inside our network"
    else:
        return choice
    ticked = st.checkbox(
        label,
        help="Private and local-only contexts then go to it without asking. "
        "Leave it off for a gateway to a hosted provider.",
        # It is said of one server, and must be said again of another.
        **following(f"{prefix}.inside.{model.server_id}", _was_ticked(ws, saved, choice)),
    )
    return replace(choice, inside_network=ticked)


def _was_ticked(ws: Workspace, saved: ModelChoice, choice: ModelChoice) -> bool:
    """What is stored of the server that `choice` names."""
    inside = saved.inside_network and saved.base_url == choice.base_url
    model = ws.models.unchecked(replace(choice, inside_network=inside))
    return bool(model.declared_local) if model.on_loopback else inside


def _with_usable_server(ws: Workspace, choice: ModelChoice) -> Model | None:
    model = ws.models.unchecked(choice)
    try:
        model.check_server()
    except UsageError:
        return None
    return model


def _api_key(ws: Workspace, choice: ModelChoice, prefix: str) -> str:
    model = _with_usable_server(ws, choice)
    source = model.key_source if model else ""
    if source == "workspace":
        hint = "Saved. Type another to replace it"
    elif source:
        hint = f"Using {source} from the environment"
    else:
        hint = "" if model and model.needs_key else "Optional"
    # A new input after each save takes the key off the page.
    saves = st.session_state.get(_SAVES, 0)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        typed: str = st.text_input(
            "API key",
            type="password",
            placeholder=hint,
            help="Held in secrets.toml, where no context can read it. Sent to this server only.",
            autocomplete="off",
            **following(f"{prefix}.key.{saves}", ""),
        )
        if source == "workspace":
            st.button(
                "Remove key", key=f"{prefix}.forget", on_click=ws.models.forget_key, args=(choice,)
            )
    return typed


def _name(ws: Workspace, saved: str, server: ModelChoice, api_key: str, prefix: str) -> str:
    state = st.session_state
    name_key = f"{prefix}.name"
    offered_key = f"{prefix}.offered.{server.base_url}"
    picked_key = f"{prefix}.picked"

    def copy_the_pick() -> None:
        state[name_key] = state[picked_key] or state[name_key]
        state[picked_key] = None

    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        name: str = st.text_input(
            "Model",
            placeholder="Type a name, or list the server's models",
            autocomplete="off",
            **following(name_key, saved),
        )
        listing = st.button("List models", key=f"{prefix}.list")
    if listing:
        with show_errors(), st.spinner("Asking the server"):
            state[offered_key] = ws.models.names(server, api_key)
    if offered_key in state:
        st.selectbox(
            "Models on this server",
            state[offered_key],
            index=None,
            key=picked_key,
            placeholder=f"Choose from {len(state[offered_key]):,}",
            on_change=copy_the_pick,
        )
    return name.strip()


def _window_and_prices(saved: ModelChoice, prefix: str) -> list[NumberBox]:
    left, middle, right = st.expander("Window and prices").columns(3)
    with left:
        window = number_box(
            "Context window",
            f"{prefix}.window",
            saved.window or None,
            whole=True,
            placeholder="Automatic",
            help="In tokens. Data that would overflow it is cut to fit.",
        )
    with middle:
        input_price = _price_box("Input price", f"{prefix}.input", saved.input_price)
    with right:
        output_price = _price_box("Output price", f"{prefix}.output", saved.output_price)
    return [window, input_price, output_price]


def _price_box(label: str, key: str, price: float | None) -> NumberBox:
    return number_box(label, key, price, placeholder="Automatic", help=_PRICE_HELP)


def _test(ws: Workspace, model: Model, api_key: str) -> None:
    status = st.empty()
    try:
        trial = ws.models.test(
            model.choice, api_key, lambda text, done: status.progress(done or 0, plain(text))
        )
    finally:
        status.empty()
    ws.costs.record(trial.usage, caller="check")

    answered = f"{model.label} answered in {units.duration(trial.ms / 1000)}"
    window = units.tokens(trial.window)
    facts = f"Data is cut to fit a window of {window}. {trial.destination.sentence}."
    if trial.calls_tools:
        text = f"{answered} and called the test's tool. {facts}"
        st.success(plain(text), icon=":material/check_circle:")
    else:
        text = (
            f"{answered}, but did not call the test's tool. Push contexts will work; Pull may not. "
            f"{trial.no_tools_cause} {facts}"
        )
        st.warning(plain(text), icon=":material/warning:")
