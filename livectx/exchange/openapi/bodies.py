"""An operation's request body as a template, and what its responses say of how to read them."""

import json
import re
from contextlib import suppress
from typing import Any

from livectx.definition.body_kind import CONTENT_TYPES
from livectx.definition.model import Format
from livectx.definition.template import escape
from livectx.exchange.offer import Unsupported
from livectx.exchange.openapi.document import Document, Node, flag, listed, node, prose, text
from livectx.exchange.openapi.draft import Draft
from livectx.exchange.openapi.parameters import Parameters, joined
from livectx.exchange.openapi.schemas import Schemas, Shape

_UPLOAD = "It uploads a file, which a context cannot do."
_JSON = re.compile(r"[^;]*[/+]json\b|(\*|application)/\*$", re.IGNORECASE)
_BINARY = re.compile(
    r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip|x-protobuf|vnd\.openxml)"
)
_FORMATS: dict[str, Format] = {"xml": "xml", "csv": "csv", "html": "html"}


class Bodies:
    def __init__(self, draft: Draft, document: Document, schemas: Schemas) -> None:
        self._draft, self._document, self._schemas = draft, document, schemas
        self._parameters = Parameters(draft, document, schemas)

    def add(self, operation: Node, parameters: list[Node], method: str) -> None:
        body = self._from_swagger(operation, parameters) or self._document.resolve(
            operation.get("requestBody")
        )
        content = {kind: node(media) for kind, media in node(body.get("content")).items()}
        if not content or (method == "GET" and not flag(body.get("required"))):
            return
        kind = min(content, key=_preference)
        media = content[kind]
        shape = self._schemas.shape(media.get("schema"))
        if shape.is_file:
            raise Unsupported(_UPLOAD)
        if _JSON.match(kind):
            kind = CONTENT_TYPES["json"] if "*" in kind else kind
            self._draft.body = self._json(shape, body, media)
        elif kind.lower().startswith(CONTENT_TYPES["form"]):
            self._draft.body = self._form(shape, body, media)
        elif _preference(kind) == 3:
            spec = self._schemas.variable(
                Shape(["string"], facts=shape.facts), body | media, required=True
            )
            self._draft.body = self._draft.slot("body", spec, required=True)
        elif _BINARY.match(kind) or "octet-stream" in kind or self._holds_file(shape):
            raise Unsupported(_UPLOAD)
        else:
            raise Unsupported(
                f"Its body must be {prose(kind, 80)}. JSON, form and plain text bodies are imported."
            )
        self._draft.set_header("Content-Type", escape(kind))

    def _from_swagger(self, operation: Node, parameters: list[Node]) -> Node:
        """Swagger 2's `body` and `formData` parameters, as the request body of OpenAPI 3."""
        kinds = [
            text(kind)
            for kind in listed(operation.get("consumes", self._document.root.get("consumes")))
        ]
        for body in parameters:
            if body["in"] == "body":
                return body | {
                    "content": {kind: {"schema": body.get("schema")} for kind in kinds or ["*/*"]}
                }
        if not (
            fields := {field["name"]: field for field in parameters if field["in"] == "formdata"}
        ):
            return {}
        if any(self._parameters.shape(field).is_file for field in fields.values()):
            raise Unsupported(_UPLOAD)
        required = [name for name, field in fields.items() if flag(field.get("required"))]
        media = {"schema": {"properties": fields, "required": required}, "encoding": fields}
        kinds = [kind for kind in kinds if "form" in kind] or [CONTENT_TYPES["form"]]
        return {"required": bool(required), "content": dict.fromkeys(kinds, media)}

    def _json(self, shape: Shape, body: Node, media: Node) -> str:
        fields = self._schemas.fields(shape) if shape.type == "object" else []
        if not fields:
            whole = (
                shape if shape.types or shape.enum or "items" in shape.facts else Shape(["object"])
            )
            required = flag(body.get("required"))
            spec = self._schemas.variable(whole, body | media, required=required)
            return self._draft.slot("body", spec, required=required)
        examples = node(media.get("example") or shape.facts.get("example"))
        members = []
        for name, part, required in fields:
            if self._parameters.is_key(name, part, required=required):
                value = f'"{self._draft.secret(name)}"'
            else:
                spec = self._schemas.variable(
                    part, {"example": examples.get(name)}, required=required
                )
                value = self._draft.slot(name, spec, required=required)
            members.append(f"  {escape(json.dumps(text(name), ensure_ascii=False))}: {value}")
        return "{\n" + ",\n".join(members) + "\n}"

    def _form(self, shape: Shape, body: Node, media: Node) -> str:
        if not shape.properties and flag(body.get("required")) and shape.type != "object":
            raise Unsupported("The document does not name the fields of its form.")
        pairs: dict[str, str] = {}
        for name, part, required in self._schemas.fields(shape):
            if part.is_file and required:
                raise Unsupported(_UPLOAD)
            rules = node(node(media.get("encoding")).get(name))
            if not part.is_file:
                pairs |= self._parameters.pairs(name, part, rules, required=required)
        return joined(pairs)

    def _holds_file(self, shape: Shape) -> bool:
        parts = [part for _, part, _ in self._schemas.fields(shape)]
        return any(
            part.is_file or self._schemas.shape(part.facts.get("items")).is_file for part in parts
        )

    def read_as(self, operation: Node) -> Format:
        """Also asks for JSON, where the API offers it among other things."""
        kinds = [
            text(kind)
            for kind in listed(operation.get("produces", self._document.root.get("produces")))
        ]
        for status, response in node(operation.get("responses")).items():
            if status.startswith("2"):
                with suppress(Unsupported):  # the request does not depend on it
                    kinds += node(self._document.resolve(response).get("content"))
        if kinds and all(map(_BINARY.match, kinds)):
            raise Unsupported(f"It answers with {prose(kinds[0], 80)}, which a model cannot read.")
        if not (
            kinds := [
                kind for kind in kinds if kind and "*" not in kind and not _BINARY.match(kind)
            ]
        ):
            return "auto"
        kind = min(kinds, key=_preference)
        self._draft.set_header("Accept", escape(kind))
        return _FORMATS.get(re.split("[/+]", kind.partition(";")[0].strip().lower())[-1], "auto")


def _preference(kind: Any) -> int:
    kind = text(kind).lower()
    is_text = re.match(r"text/(?!xml)|application/(graphql|sql|sparql|yaml|x-yaml)", kind)
    tests = [
        kind.startswith(CONTENT_TYPES["json"]),
        _JSON.match(kind),
        kind.startswith(CONTENT_TYPES["form"]),
        is_text,
    ]
    return next((rank for rank, passed in enumerate(tests) if passed), len(tests))
