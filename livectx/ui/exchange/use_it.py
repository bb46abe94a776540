"""The Use it panel: a context as a file, a command, code, a tool schema or an MCP server."""

import streamlit as st

from livectx.definition import Context, secret_names
from livectx.ui.shell import show_errors
from livectx.ui.text import plain
from livectx.workspace import Workspace


def use_it_panel(ws: Workspace, context: Context) -> None:
    exchange, secrets = ws.exchange, secret_names(context)
    mcp, curl, python, openai, anthropic, file = st.tabs(
        ["MCP", "curl", "Python", "OpenAI", "Anthropic", "Export"]
    )
    with mcp, show_errors():
        _code(exchange.as_mcp_config([context]), "json")
        st.caption(
            "Paste this into an MCP client's configuration, then restart the client. Add names to `args` to serve more "
            "contexts. Their results go to the client's model, and their calls show on the Costs page."
        )
        sources = ws.secrets.sources()
        if variables := [
            f"LIVECTX_SECRET_{name}" for name in secrets if sources.get(name) == "environment"
        ]:
            st.caption(
                f"Add {plain(' and '.join(variables))} to `env`: a client does not pass on your environment."
            )
    with curl, show_errors():
        _code(exchange.as_curl(context), "bash")
        needs = f" Set {plain(' and '.join(secrets))} in your shell first." if secrets else ""
        st.caption(
            f"The request with example values, for bash or zsh. It gives the raw response.{needs}"
        )
    with python, show_errors():
        _code(exchange.as_python(context), "python")
        st.caption("`result.text` is what a model gets. In async code, use `await ws.acall(...)`.")
    for tab, style in ((openai, "openai"), (anthropic, "anthropic")):
        with tab, show_errors():
            _code(
                exchange.as_schema([context], "openai" if style == "openai" else "anthropic"),
                "json",
            )
            st.caption(
                "Pass this as `tools`. Answer the model with `ws.call_tool(name, arguments).for_model`."
            )
    with file, show_errors():
        text = exchange.export([context])
        _code(text, "toml")
        name = f"{context.id or 'context'}.toml"
        st.download_button(
            "Download",
            text,
            name,
            "application/toml",
            on_click="ignore",
            icon=":material/download:",
        )
        st.caption(
            "It holds the names of secrets and never their values, so it is safe to share or commit."
        )


def _code(text: str, language: str) -> None:
    is_tall = text.count("\n") + len(text) // 80 > 20
    st.code(
        text,
        language if len(text) < 8000 else None,
        wrap_lines=True,
        height=440 if is_tall else "content",
    )
