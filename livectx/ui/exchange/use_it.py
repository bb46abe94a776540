"""The Use it panel: a context as a file, a command, code, a tool schema or an MCP server."""

from typing import Literal

import streamlit as st

from livectx.definition import Context, secret_names
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def use_it_panel(ws: Workspace, context: Context) -> None:
    with show_errors():
        warning = ws.exchange.key_warning(context)
        if warning:
            st.warning(plain(warning), icon=":material/key:")
    mcp, curl, python, openai, anthropic, file = st.tabs(
        ["MCP", "curl", "Python", "OpenAI", "Anthropic", "Export"]
    )
    with mcp, show_errors():
        _mcp(ws, context)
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
    names = [name for name in secret_names(context) if sources.get(name) == "environment"]
    if names:
        variables = " and ".join(f"LIVECTX_SECRET_{name}" for name in names)
        st.caption(f"Add {plain(variables)} to `env`: a client does not pass on your environment.")


def _curl(ws: Workspace, context: Context) -> None:
    _code(ws.exchange.as_curl(context), "bash")
    about = "The request with example values, for bash or zsh. It gives the raw response."
    secrets = secret_names(context)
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
