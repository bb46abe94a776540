"""From a table that someone wrote to a checked `Context`."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, get_args

from msgspec.structs import replace

from livectx.definition import address, auth, json_schema, patterns, tool_names
from livectx.definition.keys import lift_keys
from livectx.definition.model import (
    UNWRITTEN,
    Auth,
    Check,
    Context,
    Follow,
    Pages,
    Variable,
    VariableType,
)
from livectx.definition.tables import KeyPath, as_table, build, key_error
from livectx.definition.template import Slot, parse
from livectx.definition.values import as_text, convert
from livectx.definition.variables import all_inputs
from livectx.errors import ArgumentError, DefinitionError
from livectx.shrink.paths import parse_path
from livectx.shrink.personal import KINDS

ANY_BASE = "https://connection.invalid"
"""Stands for a connection's URL while a context is checked by itself."""

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_ALSO_HEADERS = (*UNWRITTEN, "auth", "charset", "connection")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def from_table(table: Mapping[str, Any], of: Context | None = None) -> Context:
    """A checked context from the keys of a definition file.

    Pasted keys become secrets (see `Context.pasted`). `of` is the context that this is an edit of.
    """
    context, _ = lift_keys(as_written(table, of))
    return context


def as_written(table: Mapping[str, Any], of: Context | None = None) -> Context:
    """A checked context, with any pasted keys still in its templates."""
    fields = dict(table)
    fields["headers"] = _headers(table.get("headers", {}))
    fields["variables"] = {
        unicodedata.normalize("NFC", name): _variable(name, spec)
        for name, spec in as_table(table.get("variables", {}), ("variables",)).items()
    }
    fields["checks"] = _checks(table.get("checks", []))
    for key, kind in (("auth", Auth), ("pages", Pages), ("follow", Follow)):
        fields[key] = build(kind, table[key], (key,)) if table.get(key) else None
    context = build(Context, fields)
    context = replace(
        context,
        name=unicodedata.normalize("NFC", " ".join(context.name.split())),
        url=context.url.strip(),
        connection=" ".join(context.connection.split()),
        tool_name=context.tool_name.strip(),
        charset=context.charset.strip(),
    )
    _check_names(context)
    _check_templates(context)
    _check_picks(context.picks)
    whole = under_base(context, ANY_BASE) if context.connection else context
    _check_url(whole)
    if context.charset:
        _check_charset(context.charset)
    if context.pages:
        _check_pages(context, context.pages)
    if whole.auth:
        auth.check(whole.auth, whole)
    if context.follow:
        _check_follow(context.follow)
    for entry in context.redact:
        _check_redaction(entry)
    if of is None:
        return context
    return replace(context, **{key: getattr(of, key) for key in UNWRITTEN})


def under_base(context: Context, base: str) -> Context:
    """The context with each of its relative URLs put after `base`."""
    sign_in, follow = context.auth, context.follow
    if sign_in:
        sign_in = replace(
            sign_in,
            url=address.joined(base, sign_in.url.strip()),
            token_url=address.joined(base, sign_in.token_url.strip()),
        )
    if follow:
        follow = replace(follow, url=address.joined(base, follow.url.strip()))
    return replace(context, url=address.joined(base, context.url), auth=sign_in, follow=follow)


def is_name(text: str) -> bool:
    name = " ".join(text.split())
    return 0 < len(name) <= 200 and not _CONTROL_CHARACTER.search(name)


def _check_url(context: Context) -> None:
    if context.connection and not re.match(r"https?://|\$?\{", context.url, re.IGNORECASE):
        raise key_error(("url",), "With a connection, write a path, such as /search?q={q}.")
    address.check(context.url, context.variables)


def _checks(tables: Any) -> list[Check]:
    if not isinstance(tables, list):
        raise key_error(("checks",), "Write [[checks]], with two brackets, above each one.")
    return [build(Check, table, ("checks",)) for table in tables]


def _headers(table: Any) -> dict[str, str]:
    path = ("headers",)
    headers: dict[str, str] = {}
    for written, value in as_table(table, path).items():
        name = written.strip()
        if not _HEADER_NAME.fullmatch(name):
            raise DefinitionError(
                "A header's name may hold only ASCII letters, digits and dashes, as in X-API-Key.",
                path,
            )
        if name in Context.__struct_fields__ and name not in _ALSO_HEADERS:
            raise DefinitionError(
                f"'{name}' stands among the headers. Move it above [headers] or, "
                f"if it is a header, write it as '{name.title()}'.",
                path,
            )
        if name.lower() in map(str.lower, headers):
            raise DefinitionError(f"The header {name} is given twice.", path)
        if isinstance(value, Mapping | list):
            raise DefinitionError(f"The header {name} must be text.", path)
        text = value.isoformat() if hasattr(value, "isoformat") else as_text(value)
        headers[name] = text.strip()
    return headers


def _variable(name: str, table: Any) -> Variable:
    path = ("variables", name)
    if not name.isidentifier():
        raise DefinitionError(
            f"'{name}' cannot name a variable. Use letters, digits and underscores.", path
        )
    fields = dict(as_table(table, path))
    if "schema" in fields:
        fields["schema"] = _schema(fields["schema"], (*path, "schema"))
    spec = build(Variable, fields, path)
    if spec.pattern:
        _check_pattern(spec.pattern, (*path, "pattern"))

    if spec.schema and "type" not in table:
        declared = spec.schema.get("type")
        spec = replace(spec, type=declared if declared in get_args(VariableType) else "any")

    def converted(key: str, kind: Variable, value: Any) -> Any:
        subject = "Each enum value" if key == "enum" else f"The {key}"
        try:
            # The schema is checked at the call, so that loading a file needs no validator.
            return convert(f"{subject} of {name}", replace(kind, schema={}), value)
        except ArgumentError as error:
            raise DefinitionError(str(error), (*path, key)) from None

    element_type = (spec.items or "string") if spec.type == "array" else spec.type
    element = Variable(type=element_type, pattern=spec.pattern)
    spec = replace(spec, enum=[converted("enum", element, value) for value in spec.enum])
    if spec.default is not None:
        spec = replace(spec, default=converted("default", spec, spec.default))
    if spec.example is not None:
        spec = replace(spec, example=converted("example", spec, spec.example))
    return spec


def _schema(written: Any, path: KeyPath) -> Any:
    """From JSON text or a table."""
    try:
        schema = json.loads(written if isinstance(written, str) else json.dumps(written))
    except (TypeError, ValueError, RecursionError) as error:
        raise key_error(path, f"This is not valid JSON: {error}.") from None
    keyword = json_schema.unsupported_keyword(schema)
    if keyword:
        raise key_error(path, f"A variable's schema cannot use {keyword}.")
    return schema


def _check_pattern(pattern: str, path: KeyPath) -> None:
    reason = patterns.syntax_error(pattern)
    if reason:
        raise key_error(path, f"This is not a regular expression: {reason}.")


def _check_names(context: Context) -> None:
    if not is_name(context.name):
        raise DefinitionError(
            "A context needs a name, of at most 200 printable characters.", ("name",)
        )
    if context.tool_name == tool_names.RESERVED:
        raise key_error(("tool_name",), f"{tool_names.RESERVED} is livectx's own tool.")
    if context.tool_name and not tool_names.VALID.fullmatch(context.tool_name):
        raise key_error(
            ("tool_name",),
            "Use up to 64 ASCII letters, digits, underscores and dashes, and start with a letter.",
        )


def _check_templates(context: Context) -> None:
    _holds_variable(context.url, ("url",))
    _holds_variable(context.body, ("body",))
    for text in context.headers.values():
        _holds_variable(text, ("headers",))


def _holds_variable(text: str, path: KeyPath) -> bool:
    """Raises DefinitionError, with `path`, if the template is not valid."""
    try:
        return any(isinstance(hole, Slot) for hole in parse(text).holes)
    except DefinitionError as error:
        raise DefinitionError(str(error), path) from None


def _check_picks(picks: list[str]) -> None:
    try:
        for text in picks:
            parse_path(text)
    except ValueError as error:
        advice = 'Write it as in items[].name, rates.* or rows[]["a.b"].'
        raise key_error(("picks",), f"{error}. {advice}") from None


def _check_charset(charset: str) -> None:
    from w3lib.encoding import resolve_encoding

    try:
        # This also refuses the codecs that are no text encodings, such as base64.
        b"a".decode(resolve_encoding(charset) or charset, errors="replace")
    except (LookupError, ValueError):
        problem = f"'{charset}' is not a known charset. Examples: utf-8, euc-kr, windows-1252."
        raise key_error(("charset",), problem) from None


def _check_pages(context: Context, pages: Pages) -> None:
    cursor = pages.variable
    if cursor and cursor not in [item.name for item in all_inputs(context)]:
        raise key_error(("pages", "variable"), f"No URL, header or body holds {{{cursor}?}}.")
    for key in ("items", "next"):
        if not getattr(pages, key).strip():
            raise key_error(("pages", key), "Paging needs this expression.")


def _check_follow(follow: Follow) -> None:
    if not follow.items.strip():
        raise key_error(("follow", "items"), "A follow-up needs this expression.")
    _holds_variable(follow.url, ("follow", "url"))
    if not follow.url.strip().startswith(("/", "http", "{", "$")):
        raise key_error(("follow", "url"), "Write a path on the same server, such as /page/{id}.")


def _check_redaction(entry: str) -> None:
    try:
        parse_path(entry)
    except ValueError:
        problem = f"'{entry}' is neither {', '.join(KINDS)} nor a path such as issues[].reporter."
        raise key_error(("redact",), problem) from None
