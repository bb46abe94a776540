"""The demo that this process serves, if it was started with one."""

import os

from livectx.definition.demo import Demo
from livectx.errors import UsageError
from livectx.language import Language
from livectx.ui import session

DEMO = "LIVECTX_DEMO"
"""Holds the demo's id."""
LANGUAGE = "LIVECTX_DEMO_LANGUAGE"
"""Its language at the start, in which to say that its file can no longer be read."""


def serves_demo() -> bool:
    return bool(os.environ.get(DEMO))


def served_demo() -> Demo:
    """As its file is now, so that an edit needs no restart."""
    demo = session.workspace().demos.by_id(os.environ[DEMO])
    if not demo:
        raise UsageError(f"demos/{os.environ[DEMO]}.toml was deleted, or can no longer be read.")
    return demo


def served_language() -> Language:
    """English, unless a demo is served."""
    if not serves_demo():
        return Language()
    try:
        return Language(served_demo().language)
    except UsageError:
        return Language(os.environ[LANGUAGE])
