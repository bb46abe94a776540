"""What every page needs: the workspace, the visitor, and links to the other pages."""

import hashlib
import os
import re
import secrets
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import streamlit as st

from livectx.drafts import Drafts
from livectx.paths import default_home
from livectx.workspace import Workspace

CHAT_ONLY = "LIVECTX_CHAT_ONLY"
_ENVIRONMENT = "environment"
_last_chosen: dict[str, str] = {}
_COOKIE = "livectx_visitor"
_COOKIE_SECONDS = 30 * 86_400

# For `st.page_link` and `st.switch_page`.
CONTEXTS = "pages/contexts_page.py"
PLAYGROUND = "pages/playground_page.py"
CHAT = "pages/chat_page.py"
EVALS = "pages/evals_page.py"
DEMO = "pages/demo_page.py"
COSTS = "pages/costs_page.py"
SETTINGS = "pages/settings_page.py"


def workspace() -> Workspace:
    """The workspace in this tab's environment. All visitors share its workers and tokens."""
    home = default_home()
    if _ENVIRONMENT not in st.session_state:
        st.session_state[_ENVIRONMENT] = _last_chosen.get(visitor(), _open(home).env)
    return _in_environment(home, st.session_state[_ENVIRONMENT])


def choose_environment(name: str) -> None:
    """For this tab, and for those that this browser opens or reloads from now on."""
    st.session_state[_ENVIRONMENT] = _last_chosen[visitor()] = name


@cache
def _in_environment(home: Path, name: str) -> Workspace:
    opened = _open(home)
    return opened if name == opened.env else opened.in_environment(name)


@cache
def _open(home: Path) -> Workspace:
    return Workspace(home)


def drafts() -> Drafts:
    """This browser's drafts, which the editor and the Playground share."""
    return workspace().drafts.of(visitor())


def visitor() -> str:
    """Stands for this browser. It is a cookie and not part of the address, which people pass on."""
    return hashlib.sha256(_visitor_token().encode()).hexdigest()


def visitor_cookie() -> str:
    return f"{_COOKIE}={_visitor_token()}; path=/; max-age={_COOKIE_SECONDS}; SameSite=Strict"


def _visitor_token() -> str:
    if "visitor" not in st.session_state:
        kept = str(st.context.cookies.get(_COOKIE))
        is_valid = re.fullmatch("[0-9a-f]{32}", kept)
        st.session_state.visitor = kept if is_valid else secrets.token_hex(16)
    return str(st.session_state.visitor)


def chat_only() -> bool:
    """Whether the Chat page is served alone, for an audience."""
    return os.environ.get(CHAT_ONLY) == "1"


def viewer_zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "")
    except (KeyError, ValueError, OSError):  # a browser can hide its zone, or know a newer one
        minutes = st.context.timezone_offset
        return timezone(timedelta(minutes=-minutes)) if minutes else UTC
