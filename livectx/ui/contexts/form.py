"""The common fields of a context."""

import streamlit as st

from livectx.definition import Context, inputs
from livectx.exchange.promote import Candidate, candidates, promote
from livectx.ui.contexts.fields import Fields
from livectx.ui.shell import show_errors
from livectx.ui.text import plain

_MODES = {
    "push": "Fetched for every message, and handed to the model.",
    "pull": "A tool that the model calls when it needs to, filling in the variables.",
}


def request_fields(fields: Fields) -> None:
    name, mode = st.columns([3, 2])
    with name:
        fields.text(
            "Name",
            "name",
            placeholder="City weather",
            help="Unique. People and the model both see it.",
        )
    with mode:
        help_text = " ".join(f"**{key.title()}**: {text}" for key, text in _MODES.items())
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            fields.switch("Mode", "mode", list(_MODES), format_func=str.title, help=help_text)
            st.caption(_MODES[fields.get("mode")])
    with st.container(horizontal=True):
        fields.switch(
            "HTTP Method",
            "method",
            ["GET", "POST"],
            help="GET is retried after a passing fault; POST never.",
        )
        fields.text(
            "URL Endpoint",
            "url",
            code=True,
            placeholder="https://api.example.com/weather/{city:'city name'}",
            help="`{city}` is a variable, `{city:'hint'}` describes it, `{days?}` is optional, `${KEY}` is a secret.",
        )
    headers, body = st.columns(2)
    with headers:
        fields.area(
            "Request Headers",
            "headers",
            code=True,
            placeholder="Authorization: Bearer ${API_KEY}",
            help="One `Name: value` per line. A key that you paste here moves to the secret store when you save.",
        )
    with body:
        fields.area(
            "Request Body",
            "body",
            code=True,
            placeholder='{"query": "{query}"}',
            help="JSON, a form, XML or text, usually with POST. Values are escaped for the place where they stand.",
        )


def model_fields(fields: Fields) -> None:
    notes, prompt = st.columns(2)
    with notes:
        fields.area(
            "Notes",
            "notes",
            placeholder="What this data is, and when to use it.",
            help="The model reads this. In Pull mode it describes the tool, and decides when the tool is called.",
        )
    with prompt:
        fields.area(
            "Prompt",
            "prompt",
            disabled=fields.get("mode") == "pull",
            help="Stands before the data in Push mode. Pull mode has no Prompt.",
        )
    fields.area(
        "Processing Function",
        "process",
        code=True,
        help="The body of a JavaScript function over `data`, `placeholders` and `response`. The model gets what it "
        "returns. The Playground can write it for you.",
    )


def suggestions(fields: Fields, context: Context) -> None:
    """What a valid draft might want next."""
    needed = [item.name for item in inputs(context) if item.required]
    if context.mode == "push" and needed:
        with st.container(horizontal=True, vertical_alignment="center"):
            names = plain(", ".join(needed))
            st.info(
                f"In Push mode you type **{names}** yourself in the chat. To let the model fill it in, use Pull."
            )
            st.button("Switch to Pull", on_click=fields.write, args=("mode", "pull"))
    if offered := candidates(context)[:12]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("Make a variable of:", width="content")
            for candidate in offered:
                key = fields.key(f"promote.{candidate.key}")
                st.button(
                    plain(candidate.label),
                    key=key,
                    size="small",
                    on_click=_promote,
                    args=(fields, candidate),
                )


def _promote(fields: Fields, candidate: Candidate) -> None:
    with show_errors():
        fields.draft.become(promote(fields.draft.context(named=False), candidate))
        fields.refresh()
