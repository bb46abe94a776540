"""Matching a value against its variable's `pattern`, in bounded time."""

import re
from functools import lru_cache
from typing import Any

_TIMEOUT_SECONDS = 0.25
_ESCAPE_SET_OR_DOLLAR = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$", re.DOTALL)


def anchored(pattern: str) -> str:
    """The pattern for JSON Schema, which searches. One with no anchor means the whole value."""
    if pattern.startswith("^") or pattern.endswith("$"):
        return pattern
    return f"^(?:{pattern})$"


def syntax_error(pattern: str) -> str | None:
    """Why this is no regular expression, or None if it is one."""
    import regex

    try:
        regex.compile(pattern)
        _compiled(pattern)
    except (regex.error, ValueError, RecursionError) as error:
        return str(error)
    return None


def matches(pattern: str, text: str) -> bool:
    """A text that makes the pattern backtrack past the timeout does not match."""
    try:
        return _compiled(pattern).search(text, timeout=_TIMEOUT_SECONDS) is not None
    except TimeoutError:
        return False


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    import regex

    # Python's `$` also matches before a final line break. JSON Schema's does not.
    strict = _ESCAPE_SET_OR_DOLLAR.sub(
        lambda found: r"\Z" if found[0] == "$" else found[0], anchored(pattern)
    )
    return regex.compile(strict)
