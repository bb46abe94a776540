"""Showing text that someone else wrote, so that it stays text."""

import re
from functools import lru_cache

import streamlit as st

from livectx import units
from livectx.shrink import jsontext

PREVIEW_CHARACTERS = 12_000
HEIGHT = 380
_COLOURED_CHARACTERS = 4_000  # colouring is slow in the browser

# No more than needs it: a label's source is also what a screen reader says.
_MARKUP = re.compile(
    r"""[\\`*\[\]<>|~$&:#@{]
      | (?<![^\W_])_ | _(?![^\W_])        # not within a word
      | (?<!\S)[-+=] | (?<=\d)[.)](?!\S)  # lists and rules
      | (?<=www)\. | (?<=material)/""",
    re.VERBOSE | re.IGNORECASE,
)
# Streamlit turns :name: into an emoji, and -> into an arrow, even when they are escaped.
# A word joiner prevents it.
_SHORTHAND = re.compile(r":(?=[\w+-]+:)|(?<!\S)[-<>~](?=[-=>]+(?!\S))")
# It makes a link of an escaped address too. An empty element inside the address prevents that,
# and adds no character to what is copied.
_INSIDE_AN_ADDRESS = re.compile(r"(?=\\://|\\@)|(?<=www)(?=\\\.)", re.IGNORECASE)
_EMPTY_ELEMENT = ":gray[]"


def plain(text: str) -> str:
    """Markdown that shows exactly `text`. For names, errors and values, wherever they stand."""
    text = _SHORTHAND.sub("\\g<0>\u2060", text)
    text = _MARKUP.sub(r"\\\g<0>", text)
    text = _INSIDE_AN_ADDRESS.sub(_EMPTY_ELEMENT, text)
    return text.replace("\n", "  \n")


def text_block(text: str, *, key: str, indent: bool = False, height: int = HEIGHT) -> None:
    """Text of any size: its start, and the whole as a download. `indent` lays JSON out."""
    is_json = jsontext.starts_as_json(text)
    start = _indented(text) if indent and is_json else text[: PREVIEW_CHARACTERS + 1]
    shown = start[:PREVIEW_CHARACTERS]
    is_tall = shown.count("\n") + len(shown) // 70 > height // 24
    language = "json" if is_json and len(shown) < _COLOURED_CHARACTERS else None
    st.code(shown, language=language, wrap_lines=True, height=height if is_tall else "content")
    if len(start) > PREVIEW_CHARACTERS:
        st.download_button(
            f"This is the start. Download all ({units.size(len(text.encode()))})",
            lambda: text,
            file_name=f"{key}.{'json' if is_json else 'txt'}",
            key=f"download_{key}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


@lru_cache(maxsize=4)
def _indented(text: str) -> str:
    return jsontext.pretty(text)[: PREVIEW_CHARACTERS + 1]
