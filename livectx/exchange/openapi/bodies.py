"""An operation's request body as a template, and how its responses are to be read."""

import json
import re
from contextlib import suppress

from livectx.definition.body_kind import CONTENT_TYPES
from livectx.definition.model import Format
from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, prose, text
from livectx.exchange.openapi.parameters import Parameters, is_key, joined
from livectx.exchange.openapi.parts import RequestParts
from livectx.exchange.openapi.schemas import Schema, Schemas
from livectx.exchange.openapi.variables import json_variable, text_variable

_UPLOAD = "It uploads a file, which a context cannot do."
_PLAIN_JSON = re.compile(CONTENT_TYPES["json"], re.IGNORECASE)
_JSON = re.compile(r"[^;]*[/+]json\b|(\*|application)/\*$", re.IGNORECASE)
_FORM = re.compile(CONTENT_TYPES["form"], re.IGNORECASE)
_TEXT = re.compile(r"text/(?!xml)|application/(graphql|sql|sparql|yaml|x-yaml)", re.IGNORECASE)
_BINARY = re.compile(
    r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip|x-protobuf|vnd\.openxml)"
)
_PREFERRED = (_PLAIN_JSON, _JSON, _FORM, _TEXT)
_FORMATS: dict[str, Format] = {"xml": "xml", "csv": "csv", "html": "html"}


class RequestBody:
    def __init__(self, request: RequestParts, document: Document, schemas: Schemas) -> None:
        self._request = request
        self._document = document
        self._schemas = schemas
        self._parameters = Parameters(request, document, schemas)

    def add(self, operation: Node, parameters: list[Node], method: str) -> None:
        body = self._from_swagger(operation, parameters)
        body = body or self._document.resolve(operation.get("requestBody"))
        content = node(body.get("content"))
        if not content or (method == "GET" and not flag(body.get("required"))):
            return
        kind = _preferred(list(content))
        media = node(content[kind])
        schema = self._schemas.fold(media.get("schema"))
        if schema.is_file:
            raise Unsupported(_UPLOAD)
        if _JSON.match(kind):
            kind = CONTENT_TYPES["json"] if "*" in kind else kind
            self._request.body = self._json(schema, body, media)
        elif _FORM.match(kind):
            self._request.body = self._form(schema, body, media)
        elif _TEXT.match(kind):
            plain = Schema(["string"], keywords=schema.keywords)
            spec = text_variable(self._schemas, plain, body | media, required=True)
            self._request.body = self._request.slot("body", spec, required=True)
        elif _BINARY.match(kind) or "octet-stream" in kind or self._holds_file(schema):
            raise Unsupported(_UPLOAD)
        else:
            raise Unsupported(
                f"Its body must be {prose(kind, 80)}. "
                "JSON, form and plain text bodies are imported."
            )
        self._request.set_header("Content-Type", escape(kind))

    def _from_swagger(self, operation: Node, parameters: list[Node]) -> Node:
        """Swagger 2's `body` and `formData` parameters, as the request body of OpenAPI 3."""
        kinds = _media_types(self._document, operation, "consumes")
        for body in parameters:
            if body["in"] == "body":
                media = {"schema": body.get("schema")}
                return body | {"content": dict.fromkeys(kinds or ["*/*"], media)}
        fields = {field["name"]: field for field in parameters if field["in"] == "formdata"}
        if not fields:
            return {}
        if any(self._parameters.schema(field).is_file for field in fields.values()):
            raise Unsupported(_UPLOAD)
        required = [name for name, field in fields.items() if flag(field.get("required"))]
        media = {"schema": {"properties": fields, "required": required}, "encoding": fields}
        kinds = [kind for kind in kinds if "form" in kind] or [CONTENT_TYPES["form"]]
        return {"required": bool(required), "content": dict.fromkeys(kinds, media)}

    def _json(self, schema: Schema, body: Node, media: Node) -> str:
        properties = self._schemas.properties(schema) if schema.types == ["object"] else []
        if not properties:
            required = flag(body.get("required"))
            spec = json_variable(self._schemas, schema, body | media, required=required)
            return self._request.slot("body", spec, required=required)
        examples = node(media.get("example") or schema.keywords.get("example"))
        members = []
        for name, part, required in properties:
            if required and is_key(name, part, in_body=True):
                value = f'"{self._request.secret(name)}"'
            else:
                owner = {"example": examples.get(name)}
                spec = json_variable(self._schemas, part, owner, required=required)
                value = self._request.slot(name, spec, required=required)
            key = escape(json.dumps(text(name), ensure_ascii=False))
            members.append(f"  {key}: {value}")
        return "{\n" + ",\n".join(members) + "\n}"

    def _form(self, schema: Schema, body: Node, media: Node) -> str:
        if flag(body.get("required")) and "object" not in schema.types:
            raise Unsupported("The document does not name the fields of its form.")
        pairs: dict[str, str] = {}
        for name, part, required in self._schemas.properties(schema):
            if not part.is_file:
                rules = node(node(media.get("encoding")).get(name))
                pairs |= self._parameters.pairs(name, part, rules, required=required)
            elif required:
                raise Unsupported(_UPLOAD)
        return joined(pairs)

    def _holds_file(self, schema: Schema) -> bool:
        parts = [item.schema for item in self._schemas.properties(schema)]
        return any(part.is_file or self._schemas.items(part).is_file for part in parts)


def response_format(request: RequestParts, document: Document, operation: Node) -> Format:
    """The context's `read_as`. Also asks for JSON, where the API offers it among other things."""
    kinds = _media_types(document, operation, "produces")
    for status, response in node(operation.get("responses")).items():
        if status.startswith("2"):
            with suppress(Unsupported):  # the request does not depend on it
                kinds += node(document.resolve(response).get("content"))
    if kinds and all(map(_BINARY.match, kinds)):
        raise Unsupported(f"It answers with {prose(kinds[0], 80)}, which a model cannot read.")
    readable = [kind for kind in kinds if kind and "*" not in kind and not _BINARY.match(kind)]
    if not readable:
        return "auto"
    kind = _preferred(readable)
    request.set_header("Accept", escape(kind))
    suffix = re.split("[/+]", kind.partition(";")[0].strip().lower())[-1]
    return _FORMATS.get(suffix, "auto")


def _media_types(document: Document, operation: Node, key: str) -> list[str]:
    """Swagger 2's `consumes` or `produces`, of the operation or else of the document."""
    return [text(kind) for kind in listed(operation.get(key, document.root.get(key)))]


def _preferred(kinds: list[str]) -> str:
    for pattern in _PREFERRED:
        for kind in kinds:
            if pattern.match(kind):
                return kind
    return kinds[0]
