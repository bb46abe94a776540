"""The common fields of a context."""

import streamlit as st

from livectx.definition import Context, inputs
from livectx.definition.address import is_relative
from livectx.drafts import Form
from livectx.exchange.promote import Candidate, candidates, promote
from livectx.ui.contexts import state
from livectx.ui.contexts.fields import Fields
from livectx.ui.text import plain
from livectx.ui.widgets import bound
from livectx.workspace import Workspace

_MOST_SUGGESTIONS = 12


def request_fields(ws: Workspace, fields: Fields, context: Context | None) -> None:
    with st.container(horizontal=True, wrap=False):
        fields.text("name", placeholder="City weather", help="People and the model both see it.")
        fields.switch(
            "mode",
            ["push", "pull"],
            format_func=str.title,
            help="**Push**: fetched for every message, and handed to the model. "
            "**Pull**: a tool that the model calls when it needs to, filling in the variables.",
        )
        fields.switch(
            "method", ["GET", "POST"], help="GET is retried after a passing fault; POST never."
        )
    start = "" if fields.get("connection") else "https://api.example.com"
    with st.container(horizontal=True, wrap=False):
        fields.text(
            "url",
            code=True,
            placeholder=f"{start}/weather/{{city:'city name'}}",
            help="`{city}` is a variable, `{city:'hint'}` describes it, `{days?}` is optional, "
            "`${KEY}` is a secret.",
        )
        _choose_connection(ws, fields)
    with st.container():
        if context and context.connection:
            _address(ws, context)
    fields.area(
        "headers",
        code=True,
        placeholder="Authorization: Bearer ${API_KEY}",
        help="One `Name: value` per line. "
        "A key that you paste here moves to the secret store when you save.",
    )
    with st.container(gap="xsmall"):
        if fields.get("method") == "POST" or fields.get("body"):
            fields.area(
                "body",
                code=True,
                placeholder='{"query": "{query}"}',
                help="JSON, a form, XML or text. Values are escaped for the place where they "
                "stand. `\\{` is a brace that starts no variable.",
            )
            advice = fields.draft.form.graphql_advice()
            if advice:
                st.info(plain(advice))


def _choose_connection(ws: Workspace, fields: Fields) -> None:
    chosen = fields.get("connection")
    urls = {connection.name: connection.url for connection in ws.connections.all()}

    def connect(name: str) -> None:
        fields.change(Form.connect, name, urls.get(name, ""), urls.get(chosen, ""))

    if urls or chosen:
        st.selectbox(
            "Connection",
            list(dict.fromkeys(["", *urls, chosen])),
            format_func=lambda name: name or "None",
            width=170,
            help="It gives the address, headers and sign-in. The URL is then a path.",
            **bound(fields.key("connection"), chosen, connect),
        )


def _address(ws: Workspace, context: Context) -> None:
    flat = ws.resolved(context)
    if flat.problem:
        st.warning(plain(flat.problem), icon=":material/link_off:")
    elif is_relative(context.url):
        where = f"In {flat.environment}, this" if flat.environment else "This"
        if ws.env and not flat.environment:
            where = "In every environment, this"
        st.text(f"{where} calls {flat.url[:160]}")
    else:
        st.caption("Only a URL on the connection's own server gets its headers and sign-in.")


def result_fields(fields: Fields) -> None:
    fields.area(
        "notes",
        placeholder="What this data is, and when to use it.",
        help="The model reads this. In Pull mode it decides when the tool is called.",
    )
    with st.container():
        if fields.get("mode") == "push":
            fields.area("prompt", help="Stands before the data.")
    fields.area(
        "process",
        code=True,
        help="The body of a JavaScript function over `data`, `placeholders` and `response`. "
        "The model gets what it returns.",
    )
    with st.container():
        _picks(fields)


def _picks(fields: Fields) -> None:
    picks, most_items = fields.get("picks"), fields.get("most_items")
    kept = []
    if picks:
        kept.append(f"only {plain(', '.join(picks))}")
    if most_items:
        kept.append(f"at most {most_items} items")
    if kept:
        st.caption(f"The result keeps {', and '.join(kept)}. Change that in the Playground.")


def suggestions(fields: Fields, context: Context) -> None:
    """What a valid draft might want next."""
    offered = candidates(context)[:_MOST_SUGGESTIONS]
    if offered:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("Make a variable of:", width="content")
            for candidate in offered:
                st.button(
                    plain(candidate.label),
                    key=fields.key(f"promote.{candidate.key}"),
                    size="small",
                    on_click=_promote,
                    args=(fields, candidate),
                )
    needed = [item.name for item in inputs(context) if item.required]
    if context.mode == "push" and needed:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(
                f"In Push mode you type **{plain(', '.join(needed))}** yourself in the chat. "
                "To let the model fill it in, use Pull."
            )
            st.button("Switch to Pull", size="small", on_click=fields.set, args=("mode", "pull"))


def _promote(fields: Fields, candidate: Candidate) -> None:
    draft = fields.draft
    state.attempt(lambda: draft.become(promote(draft.context(), candidate)))
