"""A definition while it is being edited, when it need not be valid."""

import re
from contextlib import suppress
from functools import cache
from typing import Any, Self

import msgspec
from msgspec import Struct

from livectx.definition import (
    Auth,
    Context,
    Follow,
    Input,
    Pages,
    Variable,
    from_table,
    graphql_advice,
    to_table,
)
from livectx.definition.address import joined
from livectx.definition.variables import all_inputs
from livectx.drafts.labels import label, labelled
from livectx.drafts.numbers import parse_number
from livectx.drafts.text import headers_text, parse_headers, parse_pairs
from livectx.errors import DefinitionError, UsageError

UNNAMED = "Untitled"

_TABLES: dict[str, type[Struct]] = {
    "auth": Auth,
    "pages": Pages,
    "follow": Follow,
    "variables": Variable,
}
_WHOLE = (
    "max_tokens",
    "most_items",
    "max_calls_per_day",
    "max_calls_per_month",
    "pages.max",
    "follow.max",
)
_NUMBERS = (*_WHOLE, "timeout_seconds", "cache_seconds", "price_per_call")
_LEAST = {"pages.max": 1, "follow.max": 1, "timeout_seconds": 0.001}
_TEMPLATES = ("url", "headers", "body")
_CODE = ("process", "fail_if", "pages.items", "pages.next", "follow.items", "follow.arguments")
_PAIRS = ("auth.headers", "auth.form", "auth.send")


class Form(Struct):
    """The keys of a definition, each reached by a path such as `auth.user`.

    Headers and the like are one text. A number may be given as typed, and stays text while it
    is wrong.
    """

    fields: dict[str, Any] = {}
    slots: list[str] = []
    """The variables in the templates, when those could last be read."""
    set_aside: dict[str, Any] = {}
    """Tables that are out of use, in case they are wanted again: another sign-in's, say."""
    is_override: bool = False
    """These are an environment's keys, which override those of its connection."""

    @classmethod
    def of_table(cls, table: dict[str, Any]) -> Self:
        form = cls(dict(table))
        for path in ("headers", *_PAIRS):
            if isinstance(form.get(path), dict):
                form.put(path, headers_text(form.get(path)))
        return form

    @classmethod
    def of(cls, context: Context) -> Self:
        form = cls.of_table(to_table(context))
        if context.name == UNNAMED and not context.revision:
            form.put("name", None)
        form.find_slots()
        return form

    def get(self, path: str) -> Any:
        """The value, or the key's default."""
        value: Any = self.fields
        for key in path.split("."):
            value = value.get(key) if value else None
        return default(path) if value is None else value

    def set(self, path: str, value: Any) -> None:
        """Change a key, and what must follow it. None resets it."""
        if path in _NUMBERS and isinstance(value, str):
            with suppress(UsageError):
                value = _number(path, value)
        if path == "auth.type":
            self._switch_sign_in(value)
            return
        table_path, _, key = path.rpartition(".")
        if table_path.startswith("variables.") and key in ("type", "items"):
            self.put(f"{table_path}.schema", None)  # it described the old type
        if path == "pages.items":
            before, after = (f"({items or ''} ?? [])" for items in (self.get(path), value))
            self.put("pages.next", self.get("pages.next").replace(before, after))
        self.put(path, value)
        if path in _TEMPLATES:
            self._follow_templates()

    def put(self, path: str, value: Any) -> None:
        """Change a key and nothing else."""
        parent_path, _, key = path.rpartition(".")
        table = dict(self.get(parent_path) or {}) if parent_path else self.fields
        is_blank = value == "" and default(path) is None
        inherits = path == "timeout_seconds" and (self.is_override or self.get("connection"))
        if value is None or is_blank or (value == default(path) and not inherits):
            table.pop(key, None)
        else:
            table[key] = value
        if parent_path:
            # An empty table still declares a variable that stands in no template.
            group, _, name = parent_path.partition(".")
            is_extra_input = group == "variables" and name and name not in self.slots
            self.put(parent_path, table if table or is_extra_input else None)

    def connect(self, connection: str, base: str, old_base: str) -> None:
        """Change the connection, whose URL is `base`. The context's own URL becomes a path."""
        url = self.get("url").strip()
        if not connection:
            url = joined(old_base, url) if old_base else url
        elif base and url.startswith(base.rstrip("/") + "/"):
            url = url.removeprefix(base.rstrip("/"))
        self.put("connection", connection)
        self.set("url", url)

    def add_header(self, name: str, value: str) -> None:
        headers = parse_headers(self.get("headers"))
        others = {key: text for key, text in headers.items() if key.lower() != name.lower()}
        self.set("headers", headers_text(others | {name: value}))

    def add_input(self, name: str) -> None:
        """Declare a variable that stands in no template."""
        if not name.isidentifier():
            raise DefinitionError("A variable's name has only letters, digits and underscores.")
        if name not in self.slots:
            self.put(f"variables.{name}", self.get(f"variables.{name}") or {})

    def variables(self) -> list[Input]:
        """The variables so far, without their details. Raises DefinitionError."""
        return all_inputs(self._outline())

    def graphql_advice(self) -> str | None:
        """What to do if the braces of a GraphQL body were taken for variables."""
        try:
            return graphql_advice(self._outline())
        except DefinitionError:
            return None

    def _outline(self) -> Context:
        return Context(
            "",
            self.get("url"),
            body=self.get("body"),
            headers=parse_headers(self.get("headers")),
            variables=dict.fromkeys(self.get("variables") or {}, Variable()),
        )

    def find_slots(self) -> None:
        with suppress(DefinitionError):
            self.slots = [item.name for item in self.variables() if item.in_template]

    def context(self, of: Context | None = None, *, named: bool = False) -> Context:
        """The checked context. Raises DefinitionError, in the form's own labels."""
        if not self.get("url").strip():
            raise DefinitionError("Enter the URL of the endpoint.")
        name = self.get("name").strip()
        table = self.table() | {"name": name if name or named else UNNAMED}
        try:
            return from_table(table, of=of)
        except DefinitionError as error:
            raise labelled(error) from None

    def table(self) -> dict[str, Any]:
        """The keys as a file has them. Raises DefinitionError for text that cannot be read."""
        form = Form(dict(self.fields))
        if self.get("headers"):
            form.put("headers", parse_headers(self.get("headers")))
        for path in _PAIRS:
            if self.get(path):
                form.put(path, parse_pairs(self.get(path), label(path)))
        try:
            for path in _NUMBERS:
                if isinstance(self.get(path), str):
                    _number(path, self.get(path))
        except UsageError as error:
            raise DefinitionError(str(error)) from None
        if self.get("follow"):  # an empty key has a plainer error than a missing one
            form.fields["follow"] = {"items": "", "url": ""} | self.get("follow")
        return form.fields

    def _switch_sign_in(self, kind: str | None) -> None:
        if self.get("auth"):
            self.set_aside[f"auth.{self.get('auth.type')}"] = self.get("auth")
        self.put("auth", self.set_aside.get(f"auth.{kind}", {"type": kind}) if kind else None)

    def _follow_templates(self) -> None:
        """What is said of a variable leaves with it, returns with it, and survives a rename."""
        before = self.slots
        self.find_slots()
        removed = [name for name in before if name not in self.slots]
        added = [name for name in self.slots if name not in before]
        if len(removed) == len(added) == 1 and self.get(f"variables.{added[0]}") is None:
            self._rename(removed[0], added[0])
            return
        for name in removed:
            self.set_aside[f"variables.{name}"] = self.get(f"variables.{name}")
            self.put(f"variables.{name}", None)
        for name in added:
            path = f"variables.{name}"
            self.put(path, self.get(path) or self.set_aside.pop(path, None) or None)

    def _rename(self, old: str, new: str) -> None:
        variables = _renamed(self.get("variables") or {}, old, new)
        self.put("variables", variables or None)
        if self.get("pages.variable") == old:
            self.put("pages.variable", new)
        for path in (*_CODE, *(f"variables.{name}.compute" for name in variables)):
            self.put(path, re.sub(rf"(?<=\bplaceholders\.){old}\b", new, self.get(path)))
        for check in self.get("checks") or []:
            if "variables" in check:
                check["variables"] = _renamed(check["variables"], old, new)


def default(path: str) -> Any:
    """What a key is when it is not written. None for a table."""
    group, *within = path.split(".")
    if path in ("headers", *_PAIRS):
        return ""
    if not within:
        return _defaults(Context).get(group)
    if group == "variables" and len(within) == 1:
        return None
    return _defaults(_TABLES[group]).get(within[-1])


@cache
def _defaults(table: type[Struct]) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for field in msgspec.structs.fields(table):
        if field.required:
            defaults[field.name] = ""
        elif field.default_factory is list:
            defaults[field.name] = []
        elif field.default is not msgspec.NODEFAULT:
            defaults[field.name] = field.default
    return defaults


def _number(path: str, text: str) -> float | None:
    return parse_number(text, label(path), whole=path in _WHOLE, least=_LEAST.get(path, 0))


def _renamed(table: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in table.items()}
