"""Advice for minified GraphQL, where `owner{name}` and `{name:"oak"}` read as variables."""

import re
from urllib.parse import unquote_plus

from livectx.definition import quotes
from livectx.definition.body_kind import body_kind
from livectx.definition.model import Context
from livectx.definition.template import MARK, Slot, Template
from livectx.errors import DefinitionError

_QUERY_MEMBER = re.compile(rf'"query"\s*:\s*({quotes.JSON_STRING.pattern})', re.DOTALL)
_QUERY_FIELD = re.compile(r"(?:^|&)query=([^&]*)")
_OPERATION = re.compile(
    r"\s*(?:\{\s*\w|(?:query|mutation|subscription|fragment)\b[\w\s]*[({@\x00])"
)
# A field's name or the end of its arguments, which a selection may follow.
_BEFORE_SELECTION = re.compile(r"[\w)]\s*(?=\x00)")


def graphql_advice(context: Context) -> str | None:
    """How to keep braces literal, if an undeclared variable looks like part of a GraphQL query."""
    try:
        names = [slot.name for slot in _suspects(context) if slot.name not in context.variables]
    except DefinitionError:
        return None
    if not names:
        return None
    name = names[0]
    return (
        f"In the GraphQL query, {{{name}}} is read as a variable. If it is GraphQL, "
        f"put a space or a backslash at its brace: {{ {name}}} or \\{{{name}}}."
    )


def _suspects(context: Context) -> list[Slot]:
    url = quotes.in_url(context.url)
    kind = body_kind(context)
    body = quotes.in_text(context.body, kind)
    if kind == "json":
        queries = [quotes.unescaped(text[1:-1]) for text in _QUERY_MEMBER.findall(body.skeleton)]
    else:
        queries = _query_fields(body.skeleton) or [body.skeleton]
    return _read_as_variables(body, queries) + _read_as_variables(
        url.template, _query_fields(url.query or "")
    )


def _query_fields(pairs: str) -> list[str]:
    return [unquote_plus(value) for value in _QUERY_FIELD.findall(pairs)]


def _read_as_variables(template: Template, queries: list[str]) -> list[Slot]:
    """The variables that stand where a selection would, or whose hint could be an input object."""
    slots = []
    for query in filter(_OPERATION.match, queries):
        selections = {found.end() for found in _BEFORE_SELECTION.finditer(query)}
        for mark in MARK.finditer(query):
            hole = template.holes[int(mark[1])]
            if not isinstance(hole, Slot) or hole.quotes or hole.optional:
                continue
            if hole.hint or mark.start() in selections:
                slots.append(hole)
    return slots
