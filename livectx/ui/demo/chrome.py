"""Streamlit has its own words only in English. For an audience they are translated or hidden."""

import json

import streamlit as st

from livectx.language import Language
from livectx.ui import markup
from livectx.ui.shell import run_script


def translate(language: Language) -> None:
    _ = language.gettext
    words = {
        "Connection error": _("The connection was lost. Trying again…"),
        "Page not found": _("That page does not exist. This is the demo."),
        "Skip to main content": _("Skip to main content"),
        "Close": _("Close"),
        "Send message": _("Send message"),
        "Show password": _("Show password"),
        "Hide password": _("Hide password"),
        "Sidebar": _("Sidebar"),
        "Collapse sidebar": _("Collapse sidebar"),
        "Expand sidebar": _("Expand sidebar"),
    }
    st.html(markup.HIDE_OWN_WORDS)
    constants = f"const code = '{language.code}', words = {json.dumps(words)};"
    run_script("chrome", constants + markup.TRANSLATE_OWN_WORDS)
