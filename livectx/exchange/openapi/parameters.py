"""An operation's parameters, as variables in its path, query, headers and cookies."""

import re
from urllib.parse import quote

from msgspec.structs import replace

from livectx.definition import Variable
from livectx.definition.keys import is_credential
from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, prose, text
from livectx.exchange.openapi.draft import Draft
from livectx.exchange.openapi.schemas import Schemas, Shape

_SEPARATORS = {"csv": ",", "ssv": " ", "tsv": "\t", "pipes": "|", "multi": ""}
_SEPARATORS |= {"spaceDelimited": " ", "pipeDelimited": "|"}
_PLACES = ("path", "query", "header", "cookie", "body", "formdata")
_NOT_PARAMETERS = ("accept", "content-type", "content-length", "accept-encoding", "host")


def gather(document: Document, *levels: Node) -> list[Node]:
    """The path's parameters and the operation's, which override them."""
    found = {}
    for level in levels:
        for parameter in map(document.resolve, listed(level.get("parameters"))):
            name, place = text(parameter.get("name")), text(parameter.get("in")).strip().lower()
            if name and place not in _PLACES:
                raise Unsupported(
                    f"Its parameter {prose(name, 60)} is in '{prose(place, 20)}', which is not supported."
                )
            found[place, name.lower() if place == "header" else name] = parameter | {
                "name": name,
                "in": place,
            }
    return [
        parameter for parameter in found.values() if parameter["name"] or parameter["in"] == "body"
    ]


def joined(pairs: dict[str, str]) -> str:
    """A query or a form."""
    return "&".join(f"{quote(name, safe='[]$:,/@')}={template}" for name, template in pairs.items())


class Parameters:
    def __init__(self, draft: Draft, document: Document, schemas: Schemas) -> None:
        self._draft, self._document, self._schemas = draft, document, schemas

    def shape(self, parameter: Node) -> Shape:
        if content := node(parameter.get("content")):
            inner = self._schemas.shape(node(next(iter(content.values()))).get("schema"))
            return (
                Shape(["string"], facts={"description": "A JSON array"})
                if inner.type == "array"
                else inner
            )
        return self._schemas.shape(parameter.get("schema", parameter))

    def path(self, path: str, parameters: list[Node]) -> str:
        declared = {
            parameter["name"]: parameter for parameter in parameters if parameter["in"] == "path"
        }
        slots: dict[str, str] = {}
        pieces = re.split(r"\{([^{}]+)\}", path)
        for index in range(1, len(pieces), 2):
            name = (
                pieces[index]
                if pieces[index] in declared
                else re.split("[=:]", pieces[index])[0].strip("+*?")
            )
            if name not in slots:
                slots[name] = self._in_path(name, declared.get(name, {}))
            is_after_dollar = pieces[index - 1].endswith("$") and slots[name].startswith("{")
            pieces[index] = f"{{{slots[name]}}}" if is_after_dollar else slots[name]
        pieces[::2] = [
            piece.replace("\\", "%5C").replace("{", "%7B").replace("}", "%7D")
            for piece in pieces[::2]
        ]
        return "".join(pieces)

    def _in_path(self, name: str, parameter: Node) -> str:
        shape, style, explode = (
            self.shape(parameter),
            parameter.get("style"),
            flag(parameter.get("explode")),
        )
        spec = self._schemas.variable(shape, parameter, required=True)
        if "content" not in parameter and (
            shape.type == "object" or (explode and style == "matrix" and spec.items)
        ):
            raise Unsupported(
                f"Its path parameter {prose(name, 60)} is written in a style that is not supported."
            )
        if shape.type == "array":
            separator = (
                "."
                if style == "label" and explode
                else _SEPARATORS.get(text(parameter.get("collectionFormat")))
            )
            spec = replace(spec, separator=separator or ",")
        prefix = {"label": ".", "matrix": f";{quote(name)}="}.get(text(style), "")
        return prefix + self._draft.slot(name, spec, required=True)

    def add(self, parameter: Node) -> None:
        """A parameter of the query, the headers or the cookies. One that security has filled is passed over."""
        draft, name, place = self._draft, parameter["name"], parameter["in"]
        required = flag(parameter.get("required"))
        if place == "query" and name not in draft.query:
            draft.query |= self.pairs(name, self.shape(parameter), parameter, required=required)
        elif (
            place == "header" and not draft.has_header(name) and name.lower() not in _NOT_PARAMETERS
        ):
            draft.set_header(name, self._plain(parameter, required=required))
        elif place == "cookie" and name not in draft.cookies:
            if required:
                draft.cookies[name] = self._plain(parameter, required=True)
            else:
                draft.notices.append(f"The optional cookie {prose(name, 60)} was left out.")

    def _plain(self, parameter: Node, *, required: bool) -> str:
        name, shape = parameter["name"], self.shape(parameter)
        if _is_text(shape) and is_credential(name, "a long value" if required else "short"):
            return self._draft.secret(name)
        spec = self._schemas.variable(shape, parameter, required=required)
        return self._draft.slot(
            name, self._separated(spec, parameter | {"explode": False}), required=required
        )

    def pairs(
        self, name: str, shape: Shape, rules: Node, *, required: bool, depth: int = 0
    ) -> dict[str, str]:
        """The fields of a query or a form for one parameter. An object gives one for each of its properties."""
        if self.is_key(name, shape, required=required or rules.get("in") == "query"):
            return {name: self._draft.secret(name)}
        spec = self._schemas.variable(shape, rules, required=required)
        is_deep = rules.get("style") == "deepObject"
        if "content" in rules or "contentType" in rules or "object" not in (spec.type, spec.items):
            wire = f"{name}[]" if is_deep and spec.items and not name.endswith("[]") else name
            return {wire: self._draft.slot(name, self._separated(spec, rules), required=required)}
        if shape.properties and depth < 2 and (is_deep or flag(rules.get("explode", True))):
            pairs: dict[str, str] = {}
            for key, part, needed in self._schemas.fields(shape):
                wire = f"{name}[{key}]" if is_deep else key
                needed = needed and required
                pairs |= self.pairs(
                    wire, part, {"style": rules.get("style")}, required=needed, depth=depth + 1
                )
            return pairs
        if required:
            raise Unsupported(
                f"It needs {prose(name, 60)}, a nested value that a query or a form cannot be given."
            )
        self._draft.notices.append(
            f"The optional {prose(name, 60)} was left out: it is a nested value."
        )
        return {}

    @staticmethod
    def is_key(name: str, shape: Shape, *, required: bool) -> bool:
        """Whether a field is the API's key, though the document does not list it under security."""
        is_named = re.search(
            r"(api|access|service|subscription|auth|client)_?-?(key|token|secret)$", name.lower()
        )
        return required and _is_text(shape) and bool(is_named)

    def _separated(self, spec: Variable, rules: Node) -> Variable:
        if spec.type != "array":
            return spec
        if self._document.is_swagger:
            return replace(
                spec, separator=_SEPARATORS.get(text(rules.get("collectionFormat")), ",")
            )
        style = text(rules.get("style")) or "form"
        explodes = flag(rules.get("explode", style in ("form", "deepObject")))
        return replace(spec, separator="" if explodes else _SEPARATORS.get(style, ","))


def cookie_header(cookies: dict[str, str]) -> str:
    return "; ".join(f"{escape(name)}={template}" for name, template in cookies.items())


def _is_text(shape: Shape) -> bool:
    return shape.type == "string" and not shape.enum
