"""Turning a fixed value in a query, a form or a JSON body into a variable."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote_plus

from msgspec.structs import replace

from livectx.definition import Context, Variable
from livectx.definition.address import URL
from livectx.definition.body_kind import body_kind
from livectx.definition.keys import is_credential
from livectx.definition.model import VariableType
from livectx.definition.template import blanked, parse
from livectx.definition.values import as_text
from livectx.definition.variables import all_inputs
from livectx.errors import ConflictError
from livectx.exchange.names import variable_name
from livectx.shrink import jsontext

Place = Literal["url", "body"]

_PAIR = re.compile(r"(?:^|&)(?P<field>[^&=]++)=(?P<value>[^&\r\n]*)")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|-?[0-9][0-9.eE+-]*+|true|false)"
_JSON = re.compile(
    rf"(?P<field>{_STRING})\s*:\s*(?P<value>{_SCALAR}|\[\s*{_SCALAR}(?:\s*,\s*{_SCALAR})*+\s*\])?"
    rf"|{_STRING}|[{{}}]"
)
_EXACT = re.compile(r"true|false|0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,7}[1-9]")
_TYPES: dict[type, VariableType] = {str: "string", bool: "boolean", int: "integer", list: "array"}


@dataclass(frozen=True)
class Candidate:
    """A fixed value that could be a variable."""

    key: str
    """Unique among one context's candidates."""
    label: str
    field: str
    value: Any
    place: Place
    span: tuple[int, int]
    repeats: tuple[tuple[int, int], ...] = ()
    """Where a query gives the same key again. The variable is then a list of them all."""


def candidates(context: Context) -> list[Candidate]:
    """In the order in which they stand. Secrets and values that hold a variable are left out."""
    url = URL.match(blanked(context.url))
    found: list[Candidate] = []
    if url and url["query"]:
        found += _pairs("url", context.url, *url.span("query"))
    kind = body_kind(context)
    if kind == "json":
        found += _members(context.body)
    elif kind == "form":
        found += _pairs("body", context.body, 0, len(context.body))
    exempt = {field.lower() for field in context.not_secrets}
    return [
        item
        for item in found
        if item.field.lower() in exempt or not is_credential(item.field, as_text(item.value))
    ]


def promote(context: Context, candidate: Candidate) -> Context:
    """The context with a typed variable in the value's place, and the value as its example."""
    if candidate not in candidates(context):
        raise ConflictError(f"{candidate.label} is no longer in the request.")
    name = variable_name(candidate.field, {item.name for item in all_inputs(context)})
    text: str = getattr(context, candidate.place)
    for start, end in reversed(candidate.repeats):
        text = text[:start] + text[end:]
    start, end = candidate.span
    slot = f"{{{name}}}"
    if text[start] == '"' and candidate.place == "body" and body_kind(context) == "json":
        slot = f'"{slot}"'
    text = text[:start] + slot + text[end:]
    value = candidate.value
    items = _type(value[0]) if isinstance(value, list) else None
    variables = context.variables | {name: Variable(type=_type(value), example=value, items=items)}
    return replace(context, variables=variables, **{candidate.place: text})


def _type(value: Any) -> VariableType:
    return _TYPES.get(type(value), "number")


def _candidate(
    place: Place, path: str, field: str, value: Any, *spans: tuple[int, int]
) -> Candidate:
    shown = " ".join(as_text(value).split()) or '""'
    if len(shown) > 30:
        shown = shown[:29] + "…"
    label = f"{path} = {shown}"
    return Candidate(f"{place}:{spans[0][0]}", label, field, value, place, spans[0], spans[1:])


def _pairs(place: Place, text: str, start: int, end: int) -> Iterator[Candidate]:
    by_field: dict[str, list[re.Match[str]]] = {}
    for found in _PAIR.finditer(blanked(text)[start:end]):
        by_field.setdefault(found["field"], []).append(found)
    for written, pairs in by_field.items():
        if any("\x00" in pair[0] or not pair["value"] for pair in pairs):
            continue
        texts = [unquote_plus(parse(pair["value"]).skeleton) for pair in pairs]
        if any("\ufffd" in text for text in texts):
            continue  # not UTF-8, so a variable could not send the same bytes
        values = list(map(_typed, texts))
        if _is_mixed(values):
            values = texts
        spans = [pairs[0].span("value"), *(pair.span() for pair in pairs[1:])]
        field = unquote_plus(written).strip()
        value = values if len(values) > 1 else values[0]
        spans = [(start + left, start + right) for left, right in spans]
        yield _candidate(place, field, field, value, *spans)


def _is_mixed(value: Any) -> bool:
    return isinstance(value, list) and len({_type(item) for item in value}) > 1


def _typed(text: str) -> Any:
    """A number or a boolean, if it would be sent as the same text. `02134` stays a string."""
    if not _EXACT.fullmatch(text):
        return text
    value = jsontext.loads(text)
    return text if isinstance(value, jsontext.Number) else value


def _members(body: str) -> Iterator[Candidate]:
    parents: list[str] = []
    field = ""
    for found in _JSON.finditer(blanked(body)):
        if found[0] == "{":
            parents.append(field)
            field = ""
        elif found[0] == "}":
            field = parents.pop() if parents else ""
        elif found["field"] and "\x00" not in found[0]:
            try:
                field = jsontext.loads(parse(found["field"]).skeleton)
                value = jsontext.loads(parse(found["value"] or "null").skeleton)
            except ValueError:
                continue
            if value is not None and not _is_mixed(value):
                path = ".".join(filter(None, [*parents, field]))
                yield _candidate("body", path, field, value, found.span("value"))
