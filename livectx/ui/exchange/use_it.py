"""The Use it panel: a context as a file, a command, code, a tool schema or an MCP server."""

from typing import Literal

import streamlit as st

from livectx.definition import Context, secret_names
from livectx.exchange import clients
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def use_it_panel(ws: Workspace, context: Context) -> None:
    with show_errors():
        warning = ws.exchange.key_warning(context)
        if warning:
            st.warning(plain(warning), icon=":material/key:")
    labels = ["MCP", "Remote MCP", "Open WebUI", "Msty", "curl", "Python", "OpenAI", "Anthropic"]
    mcp, remote, webui, msty, curl, python, openai, anthropic, file = st.tabs([*labels, "Export"])
    with mcp, show_errors():
        _mcp(ws, context)
    with remote, show_errors():
        _start_serving(ws, context)
        _code(clients.remote_mcp_config(), "json")
    with webui, show_errors():
        _start_serving(ws, context)
        st.markdown("In Open WebUI's admin settings, add an OpenAPI tool server with this URL:")
        _code(clients.SERVER, "text")
        st.caption(
            "Choose Bearer auth, and paste the key. From Docker, write `host.docker.internal` "
            "for `127.0.0.1`; on Linux, serve with `--host` set to an address that Docker reaches."
        )
    with msty, show_errors():
        _msty(ws, context)
    with curl, show_errors():
        _curl(ws, context)
    with python, show_errors():
        _code(ws.exchange.as_python(context), "python")
        st.caption("`result.text` is what a model gets. In async code, use `await ws.acall(...)`.")
    with openai, show_errors():
        _schema(ws, context, "openai")
    with anthropic, show_errors():
        _schema(ws, context, "anthropic")
    with file, show_errors():
        _file(ws, context)


def _mcp(ws: Workspace, context: Context) -> None:
    _code(ws.exchange.as_mcp_config([context]), "json")
    st.caption(
        "Paste this into an MCP client's configuration, then restart the client. "
        "Add names to `args` to serve more contexts. "
        "Their results go to the client's model, and their calls show on the Costs page."
    )
    sources = ws.secrets.sources()
    used = secret_names(ws.resolved(context))
    names = [name for name in used if sources.get(name) == "environment"]
    if names:
        variables = " and ".join(f"LIVECTX_SECRET_{name}" for name in names)
        st.caption(f"Add {plain(variables)} to `env`: a client does not pass on your environment.")


def _start_serving(ws: Workspace, context: Context) -> None:
    _code(ws.exchange.serve_commands(context), "bash")
    st.caption("The first command prints the key, once. In a clone, `./run` stands for `livectx`.")


def _msty(ws: Workspace, context: Context) -> None:
    form = ws.exchange.as_msty(context)
    st.text(form.advice)
    for label, value in form.fields.items():
        if value:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(label, width=150)
                _code(value, "text")


def _curl(ws: Workspace, context: Context) -> None:
    _code(ws.exchange.as_curl(context), "bash")
    about = "The request with example values, for bash or zsh. It gives the raw response."
    secrets = secret_names(ws.resolved(context))
    if secrets:
        about += f" Set {plain(' and '.join(secrets))} in your shell first."
    st.caption(about)


def _schema(ws: Workspace, context: Context, style: Literal["openai", "anthropic"]) -> None:
    _code(ws.exchange.as_schema([context], style), "json")
    st.caption(
        "Pass this as `tools`. Answer the model with `ws.call_tool(name, arguments).for_model`."
    )


def _file(ws: Workspace, context: Context) -> None:
    text = ws.exchange.export([context])
    _code(text, "toml")
    st.download_button(
        "Download",
        text,
        f"{context.id or 'context'}.toml",
        "application/toml",
        on_click="ignore",
        icon=":material/download:",
    )
    st.caption("A secret stands in it by its name. Whoever imports it enters their own value.")


def _code(text: str, language: str) -> None:
    is_tall = text.count("\n") + len(text) // 80 > 20
    st.code(
        text,
        language if len(text) < 8000 else None,
        wrap_lines=True,
        height=440 if is_tall else "content",
    )
