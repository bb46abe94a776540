"""From a table that someone wrote to a checked `Context`."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, get_args, get_type_hints

import msgspec
from msgspec.structs import replace

from livectx.definition import address
from livectx.definition.keys import lift_keys
from livectx.definition.model import UNWRITTEN, Auth, Check, Context, Pages, Table, Variable
from livectx.definition.template import Slot
from livectx.definition.values import as_text, convert
from livectx.definition.variables import all_inputs, auth_holes
from livectx.errors import ArgumentError, DefinitionError

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CASES = {
    "mode": str.lower,
    "method": str.upper,
    "read_as": str.lower,
    "type": str.lower,
    "items": str.lower,
}
_PLAIN_WORDS = {
    "`str`": "text",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
}
_PLAIN_WORDS |= {
    "`object`": "a table",
    "`object | null`": "a table",
    "`array`": "a list",
    "Object missing": "Missing",
}


def from_table(table: Mapping[str, Any], of: Context | None = None) -> Context:
    """A checked context from the keys of a definition file. Pasted keys become secrets (see `Context.pasted`).

    `of` is the context that this one is an edit of.
    """
    return lift_keys(as_written(table, of))[0]


def as_written(table: Mapping[str, Any], of: Context | None = None) -> Context:
    """A checked context, with any pasted keys still in its templates."""
    fields = {
        key: value
        for key, value in table.items()
        if key not in ("auth", "pages", "variables", "checks")
    }
    fields["headers"] = _headers(table.get("headers", {}))
    fields["variables"] = {
        unicodedata.normalize("NFC", name): _variable(name, spec)
        for name, spec in _table(table.get("variables", {}), "variables").items()
    }
    if not isinstance(checks := table.get("checks", []), list):
        raise DefinitionError(
            "checks must be a list: write [[checks]], with two brackets, above each one."
        )
    fields["checks"] = [_build(Check, check, "[[checks]]") for check in checks]
    for key, kind in (("auth", Auth), ("pages", Pages)):
        if table.get(key):
            fields[key] = _build(kind, table[key], f"[{key}]")
    context: Context = _build(Context, fields, "")
    context = replace(
        context,
        name=unicodedata.normalize("NFC", " ".join(context.name.split())),
        url=context.url.strip(),
    )
    _check(context)
    return replace(context, **{key: getattr(of, key) for key in UNWRITTEN}) if of else context


def _table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise DefinitionError(f"{where} must be a table.")
    return value


def _build(kind: type[Table], value: Any, where: str) -> Any:
    fields = dict(_table(value, where))
    place = f" in {where}" if where else ""
    known = [key for key in kind.__struct_fields__ if key not in UNWRITTEN]
    for key, item in fields.items():
        if key not in known:
            raise DefinitionError(f"Unknown key '{key}'{place}. {_advice(key, known)}")
        if key in _CASES and kind is not Pages and isinstance(item, str):
            fields[key] = _CASES[key](item.strip())
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        key = path.rstrip("`")
        if problem.startswith("Invalid enum"):
            hint = get_type_hints(kind)[key]
            choices = get_args(get_args(hint)[0]) or get_args(hint)
            raise DefinitionError(f"{key}{place} must be one of: {', '.join(choices)}.") from None
        for code, words in _PLAIN_WORDS.items():
            problem = problem.replace(code, words)
        raise DefinitionError(
            f"{key or 'The definition'}{place}: {problem[0].lower()}{problem[1:]}."
        ) from None


def _advice(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if key in Context.__struct_fields__ and key not in UNWRITTEN:
        return "Move it above the first [table] of the file."
    near = get_close_matches(key.lower(), known, n=1, cutoff=0.5)
    return f"Did you mean '{near[0]}'?" if near else f"The keys are: {', '.join(known)}."


def _headers(table: Any) -> dict[str, str]:
    headers: dict[str, str] = {}
    for written, value in _table(table, "headers").items():
        name = written.strip()
        if not _HEADER_NAME.fullmatch(name):
            raise DefinitionError(
                "A header's name may hold only ASCII letters, digits and dashes, as in X-API-Key."
            )
        if name in Context.__struct_fields__ and name not in (*UNWRITTEN, "auth"):
            raise DefinitionError(
                f"'{name}' stands among the headers. Move it above [headers] or, if it is a header, "
                f"write it as '{name.title()}'."
            )
        if name.lower() in map(str.lower, headers):
            raise DefinitionError(f"The header {name} is given twice.")
        if isinstance(value, Mapping | list):
            raise DefinitionError(f"The header {name} must be text.")
        headers[name] = (
            value.isoformat() if hasattr(value, "isoformat") else as_text(value)
        ).strip()
    return headers


def _variable(name: str, table: Any) -> Variable:
    if not name.isidentifier():
        raise DefinitionError(
            f"'{name}' cannot name a variable. Use letters, digits and underscores."
        )
    spec: Variable = _build(Variable, table, f"[variables.{name}]")
    try:
        element = (
            Variable(type=spec.items or "string")
            if spec.type == "array"
            else Variable(type=spec.type)
        )
        spec = replace(
            spec,
            enum=[convert(f"Each enum value of {name}", element, value) for value in spec.enum],
        )
        given = {
            key: value
            for key in ("default", "example")
            if (value := getattr(spec, key)) is not None
        }
        return replace(
            spec,
            **{key: convert(f"The {key} of {name}", spec, value) for key, value in given.items()},
        )
    except ArgumentError as error:
        raise DefinitionError(str(error)) from None


def _check(context: Context) -> None:
    if (
        not context.name
        or len(context.name) > 200
        or re.search(r"[\x00-\x1f\x7f-\x9f]", context.name)
    ):
        raise DefinitionError("A context needs a name, of at most 200 printable characters.")
    address.check(context.url, context.variables)
    names = [item.name for item in all_inputs(context)]
    if context.pages and context.pages.variable and context.pages.variable not in names:
        cursor = context.pages.variable
        raise DefinitionError(
            f"[pages] names the variable {cursor}, but no template holds {{{cursor}?}}."
        )
    if context.pages and not (context.pages.items.strip() and context.pages.next.strip()):
        raise DefinitionError("[pages] needs both items and next.")
    if auth := context.auth:
        _check_auth(context, auth)


def _check_auth(context: Context, auth: Auth) -> None:
    fields = {
        "basic": ("user", "password"),
        "oauth2": ("token_url", "client_id", "client_secret", "scope"),
    }
    for key in auth.__struct_fields__[1:]:
        if getattr(auth, key) and key not in fields[auth.type]:
            raise DefinitionError(
                f"[auth] of type {auth.type} takes {', '.join(fields[auth.type])}, not {key}."
            )
    if auth.type == "basic" and not (auth.user or auth.password):
        raise DefinitionError("[auth] of type basic needs a user and a password.")
    if auth.type == "oauth2":
        if not (auth.token_url and auth.client_id and auth.client_secret):
            raise DefinitionError(
                "[auth] of type oauth2 needs token_url, client_id and client_secret."
            )
        address.check(auth.token_url.strip(), {}, "token_url")
    if any(isinstance(hole, Slot) for hole in auth_holes(context)):
        raise DefinitionError(
            "[auth] can hold secrets, such as ${PASSWORD}, but no variables. Write a brace as \\{."
        )
    if context.header("Authorization"):
        raise DefinitionError(
            "Both [auth] and an Authorization header are given. Remove one of them."
        )
