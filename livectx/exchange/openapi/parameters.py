"""An operation's parameters, as variables in its path, query, headers and cookies."""

import re
from urllib.parse import quote

from msgspec.structs import replace

from livectx.definition import Variable
from livectx.definition.keys import is_credential
from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, prose, text
from livectx.exchange.openapi.parts import RequestParts
from livectx.exchange.openapi.schemas import Schema, Schemas
from livectx.exchange.openapi.variables import json_variable, text_variable

_SIGNS_IN = re.compile(
    r"\b(api|app|your)\b|apikey|auth|access|secret|token|credential|subscription|licen[cs]e"
    r"|application|developer|account|인증",
    re.IGNORECASE,
)
_SEPARATORS = {
    "csv": ",",
    "ssv": " ",
    "tsv": "\t",
    "pipes": "|",
    "multi": "",
    "spaceDelimited": " ",
    "pipeDelimited": "|",
}
_PLACES = ("path", "query", "header", "cookie", "body", "formdata")
_NOT_PARAMETERS = ("accept", "content-type", "content-length", "accept-encoding", "host")
_LITERAL_IN_PATH = str.maketrans({"\\": "%5C", "{": "%7B", "}": "%7D"})


def gather(document: Document, *levels: Node) -> list[Node]:
    """The path's parameters and the operation's, which override them."""
    found = {}
    for level in levels:
        for parameter in map(document.resolve, listed(level.get("parameters"))):
            name = text(parameter.get("name"))
            place = text(parameter.get("in")).strip().lower()
            if name and place not in _PLACES:
                raise Unsupported(
                    f"Its parameter {prose(name, 60)} is in '{prose(place, 20)}', "
                    "which is not supported."
                )
            if name or place == "body":
                key = name.lower() if place == "header" else name
                found[place, key] = parameter | {"name": name, "in": place}
    return list(found.values())


def joined(pairs: dict[str, str]) -> str:
    """A query or a form."""
    return "&".join(f"{quote(name, safe='[]$:,/@')}={template}" for name, template in pairs.items())


def cookie_header(cookies: dict[str, str]) -> str:
    return "; ".join(f"{escape(name)}={template}" for name, template in cookies.items())


def is_key(name: str, schema: Schema, *, in_body: bool = False) -> bool:
    """Whether a field is the API's key, though the document does not list it under security.

    In a body, `key` and `token` are mostly data, so the name must make a key of any value.
    """
    is_free_text = schema.type == "string" and not schema.enum
    return is_free_text and is_credential(name, "any" if in_body else None)


def _is_key_of_data(name: str, parameter: Node) -> bool:
    """A parameter named just `key` is data if it is described, and not as a credential."""
    description = prose(parameter.get("description"), 300)
    return name.lower() == "key" and bool(description) and not _SIGNS_IN.search(description)


class Parameters:
    def __init__(self, request: RequestParts, document: Document, schemas: Schemas) -> None:
        self._request = request
        self._document = document
        self._schemas = schemas

    def schema(self, parameter: Node) -> Schema:
        for media in node(parameter.get("content")).values():
            return self._schemas.fold(node(media).get("schema"))
        return self._schemas.fold(parameter.get("schema", parameter))

    def path(self, path: str, parameters: list[Node]) -> str:
        declared = {item["name"]: item for item in parameters if item["in"] == "path"}
        slots: dict[str, str] = {}
        pieces = re.split(r"\{([^{}]+)\}", path)
        for index in range(1, len(pieces), 2):
            name = pieces[index]
            if name not in declared:  # as in {name=projects/*} or {+path}
                name = re.split("[=:]", name)[0].strip("+*?")
            if name not in slots:
                slots[name] = self._in_path(name, declared.get(name, {}))
            reads_as_secret = pieces[index - 1].endswith("$") and slots[name].startswith("{")
            pieces[index] = f"{{{slots[name]}}}" if reads_as_secret else slots[name]
        pieces[::2] = [piece.translate(_LITERAL_IN_PATH) for piece in pieces[::2]]
        return "".join(pieces)

    def add(self, parameter: Node) -> None:
        """A parameter of the query, the headers or the cookies, unless security has filled it."""
        request = self._request
        name = parameter["name"]
        place = parameter["in"]
        required = flag(parameter.get("required"))
        if place == "query" and name not in request.query:
            request.query |= self.pairs(name, self.schema(parameter), parameter, required=required)
        elif place == "header":
            if not request.has_header(name) and name.lower() not in _NOT_PARAMETERS:
                request.set_header(name, self._in_header(parameter, required=required))
        elif place == "cookie" and name not in request.cookies:
            if required:
                request.cookies[name] = self._in_header(parameter, required=True)
            else:
                request.notices.append(f"The optional cookie {prose(name, 60)} was left out.")

    def pairs(
        self, name: str, schema: Schema, rules: Node, *, required: bool, depth: int = 0
    ) -> dict[str, str]:
        """The fields of a query or a form for one parameter. An object may give several."""
        in_body = rules.get("in") != "query"
        is_secret = is_key(name, schema, in_body=in_body) and not _is_key_of_data(name, rules)
        if is_secret and (required or not in_body):
            return {name: self._request.secret(name)}
        spec = self._variable(schema, rules, required=required)
        is_deep = rules.get("style") == "deepObject"
        if _is_json(schema, rules) or "object" not in (spec.type, spec.items):
            needs_brackets = is_deep and "array" in schema.types and not name.endswith("[]")
            wire_name = f"{name}[]" if needs_brackets else name
            return {wire_name: self._request.slot(name, spec, required=required)}
        if schema.properties and depth < 2 and (is_deep or flag(rules.get("explode", True))):
            pairs: dict[str, str] = {}
            inherited = {key: rules.get(key) for key in ("style", "allowReserved")}
            for part in self._schemas.properties(schema):
                wire_name = f"{name}[{part.name}]" if is_deep else part.name
                needed = required and part.required
                pairs |= self.pairs(
                    wire_name, part.schema, inherited, required=needed, depth=depth + 1
                )
            return pairs
        if required:
            raise Unsupported(
                f"It needs {prose(name, 60)}, a nested value that a query or a form "
                "cannot be given."
            )
        self._request.notices.append(
            f"The optional {prose(name, 60)} was left out: it is a nested value."
        )
        return {}

    def _in_path(self, name: str, parameter: Node) -> str:
        style = text(parameter.get("style"))
        explode = flag(parameter.get("explode"))
        schema = self.schema(parameter)
        spec = self._variable(schema, parameter, required=True)
        is_exploded_matrix = explode and style == "matrix" and spec.items
        if not _is_json(schema, parameter) and (spec.type == "object" or is_exploded_matrix):
            raise Unsupported(
                f"Its path parameter {prose(name, 60)} is written in a style that is not supported."
            )
        if "array" in schema.types:
            separator = _SEPARATORS.get(text(parameter.get("collectionFormat"))) or ","
            spec = replace(spec, separator="." if style == "label" and explode else separator)
        prefix = {"label": ".", "matrix": f";{quote(name)}="}.get(style, "")
        return prefix + self._request.slot(name, spec, required=True)

    def _in_header(self, parameter: Node, *, required: bool) -> str:
        name = parameter["name"]
        schema = self.schema(parameter)
        if is_key(name, schema):
            return self._request.secret(name)
        spec = self._variable(schema, parameter | {"explode": False}, required=required)
        return self._request.slot(name, spec, required=required)

    def _variable(self, schema: Schema, rules: Node, *, required: bool) -> Variable:
        if _is_json(schema, rules):
            spec = json_variable(self._schemas, schema, rules, required=required)
            # A form repeats its key for each item of a list, where `content` is one JSON text.
            return replace(spec, nullable=False, as_json="content" in rules)
        may_be_list = "array" in schema.types
        is_one_or_several = may_be_list and len(schema.types) > 1 and "object" not in schema.types
        variable = json_variable if is_one_or_several else text_variable
        return replace(
            variable(self._schemas, schema, rules, required=required),
            nullable=False,
            allow_reserved=flag(rules.get("allowReserved")),
            separator=self._separator(rules) if may_be_list else "",
        )

    def _separator(self, rules: Node) -> str:
        if self._document.is_swagger:
            return _SEPARATORS.get(text(rules.get("collectionFormat")), ",")
        style = text(rules.get("style")) or "form"
        explodes = flag(rules.get("explode", style in ("form", "deepObject")))
        return "" if explodes else _SEPARATORS.get(style, ",")


def _is_json(schema: Schema, rules: Node) -> bool:
    """Whether a list or an object is sent as JSON text. A form does so unless it names a style."""
    if not {"array", "object"} & set(schema.types):
        return False
    if "content" in rules:
        return True
    has_style = any(key in rules for key in ("style", "explode", "allowReserved"))
    return "in" not in rules and not has_style
